"""What the program prints: errors, progress, rows and the document of --json."""

import csv
import io
import json
import os
import pty
import re
import textwrap

import pytest

BAD_QUANTITIES = "SELECT g AS id, -g AS qty FROM generate_series(1, 7) AS g"


def positive(severity="error"):
    rule = f'expression_is_true (name positive, expression "qty > 0", severity {severity})'
    return f"audits [{rule}]"


def on_terminal(project, *args, expect=0, env=None):
    """All that the program writes when its output is a terminal."""
    ours, theirs = pty.openpty()
    process = project.start(
        *args, env={"TERM": "xterm", **(env or {})}, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    screen = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while piece := terminal.read(4096):
            screen += piece
    process.finish(expect)
    return screen.decode()


def test_an_error_shows_its_line_with_carets_and_a_hint(bare_project):
    bare_project.write(
        "models/orders.sql", "MODEL (\r\n\ttags [日本], unique_keys [id],\r\n);\r\nSELECT 1"
    )
    lines = bare_project.run("compile", expect=2).stderr.splitlines()
    assert lines[0].startswith('error: unknown key "unique_keys"')
    assert lines[1:6] == [
        "  --> models/orders.sql:2:13",
        "   |",
        " 2 |  tags [日本], unique_keys [id],",
        "   |               ^^^^^^^^^^^",
        '  hint: did you mean "unique_key"?',
    ]


def test_a_long_line_is_cut_around_the_error(bare_project):
    bare_project.model("wide", f'SELECT {"1 + " * 5000}1 FROM __ref("missing") {"-" * 5000}')
    lines = bare_project.run("compile", expect=2).stderr.splitlines()
    assert max(map(len, lines)) < 200
    assert "missing" in lines[3][lines[4].index("^") :]


@pytest.mark.parametrize(
    "mistake",
    [
        'password = "hunter2',
        'pasword = "hunter2" x',
        'pw = """\nhunter2 \\q\n"""',
        "url = postgres:/me:hunter2@example/db",
    ],
)
def test_a_line_that_could_hold_a_password_is_not_quoted(bare_project, mistake):
    bare_project.write("ingot.toml", f'name = "test"\n[connections.main]\n{mistake}\n')
    refusal = bare_project.run("compile", "--verbose", "--json", expect=2)
    assert "ingot.toml:" in refusal.stderr
    assert "hunter2" not in refusal.stderr + refusal.stdout


def test_a_failed_audit_shows_its_count_and_five_bad_rows(project):
    project.model("stock", BAD_QUANTITIES, positive())
    project.model("after", 'SELECT * FROM __ref("stock")')
    result = project.run("build", expect=1)
    assert result.stderr.count("7 bad rows") == 1
    assert "and 2 more" in result.stderr
    assert len(re.findall(r"^ +\d +-\d$", result.stderr, re.M)) == 5
    assert [line.split()[:3] for line in result.stdout.splitlines()[:2]] == [
        ["1/2", "failed", "stock"],
        ["2/2", "skipped", "after"],
    ]
    assert "Failed: 0 built, 1 failed (stock), 1 skipped" in result.stdout


def test_each_of_several_failed_audits_shows_its_own_rows(project):
    project.model(
        "stock",
        "SELECT 0 AS qty FROM generate_series(1, 2)",
        f"{positive()}, columns (qty (audits [unique]))",
    )
    shown = project.run("build", expect=1).stderr
    assert re.search(r'audit "positive" found 2 bad rows in "stock"\n +qty\n', shown)
    assert re.search(r'audit "unique" on column "qty" found \d bad rows? in "stock"\n +qty', shown)


def test_the_document_has_the_documented_fields_and_no_others_that_do_not_apply(project):
    project.model("stock", BAD_QUANTITIES, positive("warn"))
    project.model("broken", "SELECT 1 AS one,\n  nothing")
    project.model("after", 'SELECT * FROM __ref("broken")')
    result = project.build(expect=1)
    assert result.json == json.loads((project.path / "target/run_results.json").read_text())
    assert (result.json["version"], result.json["status"]) == (1, "failed")

    stock = result.model("stock")
    assert (stock["materialized"], stock["status"], stock["rows_affected"]) == (
        "table",
        "success",
        7,
    )
    assert "error" not in stock and "expectations" not in stock
    (audit,) = stock["audits"]
    assert len(audit["bad_rows"]) == 5
    assert all(row["qty"] == -row["id"] for row in audit.pop("bad_rows"))
    assert audit == {"name": "positive", "outcome": "warn", "row_count": 7}

    error = result.model("broken")["error"]
    assert (error["file"], error["line"], error["column"]) == ("models/broken.sql", 2, 3)
    assert result.model("after").keys() == {"name", "materialized", "status", "reason"}


def test_data_cannot_carry_control_characters_to_the_terminal(project):
    nasty = "chr(27) || '[2J' || chr(155) || chr(13) || chr(8238)"
    project.model("rows", f"SELECT {nasty} AS note, -1 AS qty", positive())
    project.model("cast", f"SELECT CAST({nasty} AS integer) AS n")
    for args in (["build"], ["build", "--json", "--verbose"], ["query", f"SELECT {nasty}"]):
        result = project.run(*args, expect=(0, 1))
        assert not set(result.stdout + result.stderr) & set("\x1b\x9b\u202e")
        assert r"\x1b[2J\x9b\r\u202e" in result.stdout + result.stderr
    assert "\x1b[2J" not in on_terminal(project, "query", "--format=csv", f"SELECT {nasty}")


def test_quiet_keeps_only_problems_and_verbose_adds_statements(project):
    project.model("stock", BAD_QUANTITIES, positive("warn"))
    quiet = project.run("build", "--quiet")
    assert quiet.stdout == ""
    assert quiet.stderr.startswith('warning: audit "positive"')
    assert "CREATE" not in project.run("build").stderr
    assert "CREATE" in project.run("build", "--verbose").stderr


def test_a_terminal_shows_running_models_and_colour_unless_told_not_to(project):
    project.model("slow", "SELECT 1 AS n FROM pg_sleep(0.4)")
    colour = re.compile(r"\x1b\[[\d;]*m")
    screen = on_terminal(project, "build")
    assert re.search(r"\] 0/1 .*\n  slow  \d", screen)
    assert "] 0/1" not in screen.rpartition("\x1b[J")[2]
    assert colour.search(screen)

    project.model("slow", "SELECT 1 AS n")
    assert not colour.search(on_terminal(project, "build", env={"NO_COLOR": "1"}))
    assert not colour.search(on_terminal(project, "build", "--no-color"))
    assert "\x1b" not in project.run("build").stdout


def test_rows_print_as_a_table_as_csv_and_as_typed_json(any_project):
    query = """SELECT 9007199254740993 AS n, 'a,"b"' AS words, '' AS blank,
        CAST(NULL AS text) AS missing, true AS flag, CAST('NaN' AS float8) AS n"""
    as_csv = any_project.run("query", "--format", "csv", query).stdout
    assert next(csv.reader(io.StringIO(as_csv)))[:3] == ["n", "words", "blank"]
    assert as_csv.splitlines()[1].startswith('9007199254740993,"a,""b""","",,t,')

    (row,) = any_project.run("query", "--format", "json", query).json
    assert list(row.values())[:5] == [9007199254740993, 'a,"b"', "", None, True]
    assert list(row.values())[5].lower() == "nan"

    query = "SELECT * FROM (VALUES ('日本', 5), (NULL, 100)) AS t(name, n) ORDER BY n"
    assert any_project.run("query", query).stdout.startswith(
        textwrap.dedent("""\
            name    n
            ----  ---
            日本    5
            NULL  100
            """)
    )


def test_output_that_cannot_be_written_is_a_failure(project):
    with open("/dev/full", "w") as full:
        project.run("query", "--format", "csv", "SELECT 1", stdout=full, expect=(1, 2))
