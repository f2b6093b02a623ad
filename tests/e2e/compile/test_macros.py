"""Python macros."""

import pytest
from support.python import write_python

MONEY = """
    from textwrap import dedent

    def cents(column, scale=2):
        print("expanding", column)
        return f"round({column} / 100.0, {scale})"

    def show(ctx, *values, **named):
        text = repr((ctx.adapter_name, ctx.target_name, ctx.vars, values, named))
        return "'" + text.replace("'", "") + "'"

    def broken():
        return 1 / 0

    def silent():
        pass

    def _hidden():
        return "1"
"""


def test_macros_expand_nest_and_keep_their_prints_out_of_the_result(project):
    write_python(project, "macros/finance/money.py", MONEY)
    project.model("made", 'SELECT @cents(@cents("12345"), scale=1) AS euros')
    result = project.build()
    assert result.json["status"] == "success" and "expanding 12345" in result.stderr
    assert project.sql("SELECT euros::text FROM made") == [("1.2",)]
    printed = project.run("query", 'SELECT @cents("50") AS x', "--format", "csv").stdout
    assert printed.split() == ["x", "0.50"]


def test_a_macro_gets_python_values_and_its_context(project):
    write_python(project, "macros/money.py", MONEY)
    project.configure('[vars]\nregion = "eu"\n[targets.dev]\nschema = "public"')
    project.model("made", 'SELECT @show(1, -2.5, None, [True, "a"], k={"a": 1}) AS shown')
    project.build()
    assert project.sql("SELECT shown FROM made") == [
        ("(postgres, dev, {region: eu}, (1, -2.5, None, [True, a]), {k: {a: 1}})",)
    ]


@pytest.mark.parametrize(
    ("call", "complaint", "where"),
    [
        ("@broken()", "ZeroDivisionError", "macros/money.py:12"),
        ("@silent()", "returned None", "macros/money.py:14"),
        ("@cents()", "'column'", "models/made.sql:2"),
        ("@_hidden()", "_hidden", "models/made.sql:2"),
        ('@dedent("1")', "dedent", "models/made.sql:2"),
    ],
)
def test_a_fault_is_shown_where_it_can_be_mended(bare_project, call, complaint, where):
    write_python(bare_project, "macros/money.py", MONEY)
    bare_project.model("made", f"SELECT\n{call}")
    stderr = bare_project.run("compile", expect=2).stderr
    assert complaint in stderr and where in stderr


def test_python_ends_as_it_does_by_itself(bare_project):
    source = """
        import atexit, gc, logging
        assert gc.isenabled()
        atexit.register(logging.info, "at exit")
        never_closed = open("notes", "w")
        never_closed.write("kept")
        def one():
            return 1
    """
    write_python(bare_project, "macros/notes.py", source)
    bare_project.model("made", "SELECT @one()")
    assert "at exit" in bare_project.run("compile").stderr
    assert (bare_project.path / "notes").read_text() == "kept"


def test_a_macro_defined_twice_shows_both_files(bare_project):
    for name in ("a", "b"):
        bare_project.write(f"macros/{name}.py", "def one():\n    return '1'\n")
    bare_project.model("made", "SELECT @one()")
    stderr = bare_project.run("compile", expect=2).stderr
    assert "macros/a.py" in stderr and "macros/b.py" in stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_macro_file_may_be_saved_by_any_editor(bare_project, encoding):
    bare_project.write("macros/v1.2.py", "def word():\r\n\treturn \"'é'\"".encode(encoding))
    bare_project.model("made", "SELECT @word()")
    bare_project.run("compile", env={"LANG": "C", "LC_ALL": "C"})
    [compiled] = (bare_project.path / "target" / "compiled").rglob("made.sql")
    assert "SELECT 'é'" in compiled.read_text()
