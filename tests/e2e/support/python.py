"""Writes the Python files of a test's project."""

import textwrap

STAGE_AND_PROMOTE = "ctx.promote(ctx.stage(ctx.render()))"


def write_python(project, path, source):
    return project.write(path, textwrap.dedent(source).lstrip("\n"))


def materialization(project, body, name="custom", imports=""):
    """Writes `materialize(ctx)` around `body`, whose first line is line 3 of the file."""
    lines = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    heading = "from ingot import *" + (f"; {imports}" if imports else "")
    project.write(f"materializations/{name}.py", f"{heading}\ndef materialize(ctx):\n{lines}\n")


def custom_model(project, body, sql="SELECT 1 AS id", header="", imports=""):
    """Writes the model `made`, and the materialization `custom` that builds it."""
    materialization(project, body, imports=imports)
    project.model("made", sql, f"materialized custom, {header}")


def place(error):
    return error.get("file"), error.get("line")
