"""Lists what programs rely on: flags, plugins' keys, and the fields of each JSON document.

interface.toml holds what releases have had. Run this to add what is new; it removes nothing:

    PYTHONPATH=tests/e2e /usr/bin/python3 tests/compatibility/interface.py
"""

import re
import shutil
import tempfile
import textwrap
import tomllib
from collections import defaultdict
from pathlib import Path

from support import PostgresProject, Project, Server

HERE = Path(__file__).resolve().parent
RELEASED = HERE / "interface.toml"
PLUGINS = "view table incremental snapshot sink materialized_view postgres duckdb filesystem"


def released():
    sections = tomllib.loads(RELEASED.read_text()) if RELEASED.exists() else {}
    return {subject: set(facts.split()) for subject, facts in sections.items()}


def fields(value, path=""):
    """Each leaf's path and type, such as `models[].name:str`."""
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in fields(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {found for item in value for found in fields(item, f"{path}[]")}
    return {f"{path.removeprefix('.')}:{type(value).__name__}"}


def flags(project):
    overview = project.run("--help").stdout
    for command in ["", *re.findall(r"^  ([a-z]+) ", overview, re.M)]:
        text = project.run(*command.split(), "--help").stdout
        own = text.partition("Flags of every command")[0] if command else text
        listed = re.findall(r"^ +(?:(-\w), )?(--[a-z-]+)( [^ ]+)?  ", own, re.M)
        facts = {f"{flag}{'=' if value else ''}" for _, flag, value in listed}
        facts |= {letter for letter, _, _ in listed if letter}
        usage = re.findall(r"\b[a-z]+\b", own.splitlines()[0].removesuffix("[flags]"))
        yield f"words of ingot {command}".strip(), facts | set(usage[1:])


def keys(project):
    for name in PLUGINS.split():
        described = project.run("plugin", "describe", name, "--json").json
        yield "fields of plugin describe", fields(described)
        for group in ("options", "connection_options"):
            for option in described.get(group, []):
                key = option["name"]
                facts = {f"{key}:{option['type'].replace(' ', '_')}"}
                facts |= {f"{key}={choice}" for choice in option.get("choices", [])}
                facts |= {f"{key}:default={option['default']}"} if "default" in option else set()
                yield f"{group} of {name}", facts


def document(project, subject, line, expect=0):
    return f"fields of {subject}", fields(project.run(*line.split(), "--json", expect=expect).json)


def offline_documents(project):
    yield document(project, "--version", "--version")
    yield document(project, "--help", "--help")
    yield document(project, "db", "db url")
    yield document(project, "init", "init started")
    yield document(project, "plugin list", "plugin list")
    yield document(project, "plugin new", "plugin new mine --lang python")
    project.write("other/sqlbuild_project.toml", 'name = "other"\nadapter = "postgres"\n')
    yield document(project, "import", "import --project-dir other --to imported")
    project.model("wrong", "SELECT 1", "tag [one]")
    yield document(project, "a refusal", "compile", expect=2)


def engine_documents(project):
    shutil.copytree(HERE / "project", project.path, dirs_exist_ok=True)
    project.sql("CREATE TABLE raw AS SELECT 1 AS id, 1 AS amount, '1' AS divisor")
    project.write("functions/sql/same.sql", "FUNCTION (arguments (n INT), returns INT);\nn")
    project.write(
        "sources/more.yml", "sources: [{name: two, table: raw, audits: [row_count: {min: 1}]}]"
    )
    project.model("changed", 'SELECT __udf("same")(id) AS id, 1 AS n FROM __source("two")')
    yield document(project, "build", "build")
    project.sql("CREATE VIEW outside AS SELECT id FROM changed")
    project.model(
        "changed",
        "SELECT 1 AS id, 'one' AS n FROM __source('two') WHERE __udf('same')(1) = 1",
        "description 'New.', tags [one], grants (select [public])",
    )
    for line in ("compile", "ls", "plan", "report", "watermark list", "watermark set feed 1"):
        yield document(project, line.removesuffix(" feed 1"), line)
    yield document(project, "refresh", "refresh --verify")
    assert project.run("query", "--json", "SELECT 1 AS n").json == [{"n": 1}]

    warned = "columns (id (audits [accepted_values (values [2], severity warn)]))"
    cycle = "columns (id (audits [relationships (to {}, field id)]))"
    project.model("warned", "SELECT 1 AS id", warned)
    project.model("hooked", "SELECT 1 AS id", "post_hooks ['SELECT 1 / 0']")
    project.model("wrong", "SELECT 1 AS id", "columns (one (), two ())")
    project.model("first", "SELECT 1 AS id", cycle.format("second"))
    project.model("second", "SELECT CAST('{' AS JSON) AS id", cycle.format("first"))
    project.model("skipped", 'SELECT * FROM __ref("second")')
    project.write("materializations/talking.py", "def materialize(ctx):\n    ctx.log('Hello.')\n")
    project.model("talks", "SELECT 1 AS id", "materialized talking")
    yield document(project, "check", "check", expect=1)
    yield document(project, "build", "build --target default --end-cursor-int 9", expect=1)
    yield document(project, "audit", "audit -s warned")

    project.write("materializations/broken.py", "def materialize(ctx):\n    raise ValueError\n")
    yield document(project, "plugin test", "plugin test broken", expect=1)
    (project.path / "models/feed.sql").unlink()
    project.model("warned", "SELECT 1 AS id", "enabled false")
    yield document(project, "prune", "prune")


def gather(*sources):
    found = defaultdict(set)
    for source in sources:
        for subject, facts in source:
            found[subject] |= facts
    return found


def observe(project, bare_project):
    """`project` is on an empty PostgreSQL database, and `bare_project` names no connection."""
    return gather(
        flags(bare_project),
        keys(bare_project),
        offline_documents(bare_project),
        engine_documents(project),
    )


def main():
    with tempfile.TemporaryDirectory() as scratch, Server() as server:
        folder = Path(scratch)
        seen = observe(PostgresProject(folder / "engine", server.address), Project(folder / "bare"))
    wrapper = textwrap.TextWrapper(100, break_long_words=False, break_on_hyphens=False)
    sections = [
        f'"{subject}" = """\n{wrapper.fill(" ".join(sorted(facts)))}\n"""\n'
        for subject, facts in sorted(gather(released().items(), seen.items()).items())
    ]
    RELEASED.write_text(
        "\n".join(["# Written by interface.py. Nothing may leave it.\n", *sections])
    )


if __name__ == "__main__":
    main()
