"""Plain C functions, called from SQL and from Python."""

import shutil

import pytest
from support import plugin_folder
from support.python import custom_model, place

FUNCTIONS = """
    [functions.fiscal_start]
    library = "lib/libfiscal.so"
    symbol = "fiscal_start"
    signature = "(int32, int32) -> text"
    free = "fiscal_free"
    [functions.fiscal_agree]
    library = "lib/libfiscal.so"
    signature = "(bool, bool) -> bool"
    [functions.fiscal_echo]
    library = "lib/libfiscal.so"
    signature = "(text) -> text"
    [functions.root]
    library = "libm.so.6"
    symbol = "sqrt"
    signature = "(double) -> double"
"""


def declare(project):
    (project.path / "lib").mkdir()
    shutil.copy(plugin_folder("fiscal") / "fiscal.so", project.path / "lib" / "libfiscal.so")
    project.configure(FUNCTIONS)


def test_sql_calls_them_with_no_python(project):
    declare(project)
    project.configure('[settings]\npython = "no/such/python"')
    calls = """@fiscal_start(2026, 2) AS a, @fiscal_agree(False, False) AS b,
        @fiscal_echo("it's") AS c, @root(9) = 3.0 AS d, @quarter_start(2026, 1) AS e"""
    project.model("made", f"SELECT {calls}")
    project.build(env={"INGOT_PLUGIN_PATH": plugin_folder("fiscal")})
    assert project.sql("SELECT a, b::bool, c, d, e FROM made") == [
        ("2026-05-01", True, "it's", True, "2026-02-01")
    ]


def test_python_calls_the_same_ones(project):
    declare(project)
    body = """
        call = ctx.functions
        assert call.fiscal_start(2026, 2) == "2026-05-01" and call.fiscal_echo("é") == "é"
        assert call.fiscal_agree(True, False) is False and repr(call.root(4)) == "2.0"
        call.fiscal_start(2**31, 1)
    """
    custom_model(project, body)
    error = project.build(expect=1).model("made")["error"]
    assert "out of range for int32" in error["message"]
    assert place(error) == ("materializations/custom.py", 6)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ('signature = "(int, int) -> text"', 'unknown type "int"'),
        ('signature = "int32 -> text"', "cannot read the signature"),
        ('signature = "(int32, int32) -> int64"', "returns no text"),
        ('symbol = "fiscal_begin"', '"lib/libfiscal.so" has no symbol "fiscal_begin"'),
        ('library = "lib/gone.so"', 'cannot load the library "lib/gone.so"'),
        ('libary = "x"', 'did you mean "library"'),
    ],
)
def test_a_wrong_declaration_names_its_line_and_remedy(bare_project, change, complaint):
    declare(bare_project)
    bare_project.configure(f"[functions.fiscal_start]\n{change}")
    bare_project.model("made", "SELECT @fiscal_start(2026, 2)")
    line = (bare_project.path / "ingot.toml").read_text().splitlines().index(change) + 1
    stderr = bare_project.run("compile", expect=2).stderr
    assert complaint in stderr and f"ingot.toml:{line}:" in stderr and "hint:" in stderr


def test_a_wrong_call_points_at_the_model(bare_project):
    declare(bare_project)
    bare_project.model("made", 'SELECT\n@fiscal_start(2026, "two")')
    stderr = bare_project.run("compile", expect=2).stderr
    assert "models/made.sql:2" in stderr and "(int32, int32) -> text" in stderr
