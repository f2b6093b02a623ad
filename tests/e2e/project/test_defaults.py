"""Audits, hooks, indexes and config add up from the defaults to the header."""

import pytest
from support.python import STAGE_AND_PROMOTE, materialization

DEFAULTS = """
[defaults]
audits = [{expression_is_true = {name = "project", expression = "n > 0"}}]
post_hooks = "INSERT INTO log VALUES ('project')"
[path_defaults.marts]
audits = [{row_count = {name = "folder", min = 1}}]
post_hooks = ["INSERT INTO log VALUES ('folder')"]
"""
OWN = "audits unique (column n), post_hooks [\"INSERT INTO log VALUES ('unique')\"]"
SAME = """audits [expression_is_true (expression "n > 0", name project)],
    post_hooks [inline_sql("INSERT INTO log VALUES ('folder')")]"""


def what_ran(project, *flags):
    project.sql("CREATE OR REPLACE TABLE log (word TEXT)")
    audits = [audit["name"] for audit in project.build(*flags).model("m").get("audits", [])]
    assert audits == [word for (word,) in project.sql("SELECT word FROM log ORDER BY rowid")]
    return audits


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("", ["project", "folder"]),
        (OWN, ["project", "folder", "unique"]),
        (SAME, ["project", "folder"]),
        ("audits [], post_hooks null", []),
        (f"inherit false, {OWN}", ["unique"]),
        ("inherit false", []),
    ],
)
def test_audits_and_hooks_add_up(duckdb_project, header, expected):
    duckdb_project.configure(DEFAULTS)
    duckdb_project.model("marts/m", "SELECT 1 AS n", header)

    assert what_ran(duckdb_project) == expected


def test_a_folder_clears_what_is_above_it_and_inherit_leaves_other_defaults(duckdb_project):
    duckdb_project.configure(DEFAULTS)
    duckdb_project.configure('[path_defaults.marts]\naudits = []\npost_hooks = []\nalias = "x"')
    for header in (OWN, f"inherit false, {OWN}"):
        duckdb_project.model("marts/m", "SELECT 1 AS n", header)
        assert what_ran(duckdb_project) == ["unique"]
    assert duckdb_project.sql("SELECT table_name FROM duckdb_tables() WHERE table_name = 'm'") == []


def test_indexes_add_up_and_a_header_redefines_one_by_its_name(project):
    project.configure('defaults.indexes = [{columns = ["a"]}, {name = "named", columns = ["b"]}]')
    header = "indexes [(columns a, unique false), (name named, columns [c]), (columns [d])]"
    project.model("m", "SELECT 1 AS a, 2 AS b, 3 AS c, 4 AS d", header)
    project.build()

    indexes = project.sql("SELECT right(indexdef, 3) FROM pg_indexes WHERE tablename = 'm'")
    assert sorted(indexes) == [("(a)",), ("(c)",), ("(d)",)]


def test_config_merges_by_key(duckdb_project):
    duckdb_project.configure("defaults.config = {a = 1, b = 1}")
    check = "assert ctx.config == {'a': 1, 'b': 2, 'c': 2}, ctx.config"
    materialization(duckdb_project, f"{check}\n{STAGE_AND_PROMOTE}")
    duckdb_project.model("m", "SELECT 1 AS n", "materialized custom, config (b 2, c 2)")

    assert duckdb_project.build().model("m")["status"] == "success"


def test_a_sqlbuild_header_replaces_its_defaults_also_after_an_import(duckdb_project):
    project = duckdb_project
    project.configure(DEFAULTS)
    project.model("marts/m", "SELECT 1 AS n", OWN)
    project.configure(f'connections.main.database = "{project.database}"')
    (project.path / "ingot.toml").rename(project.path / "sqlbuild_project.toml")
    assert what_ran(project) == ["unique"]

    project.run("import", "--to", "imported")
    assert what_ran(project, "--project-dir", "imported") == ["unique"]


COLUMNS = """
[defaults]
columns = {id = {audits = ["unique"], nullable = false}}
[path_defaults.marts]
columns = [{name = "id", type = "BIGINT"}]
"""
TWICE = "SELECT 1 AS id, 2 AS x UNION ALL SELECT 1, 3"


@pytest.mark.parametrize(
    "own", ['(x (description "An x"))', "(ID (audits [not_null]))", "[x, id]", "(id INTEGER)"]
)
def test_a_models_columns_keep_the_checks_of_the_defaults(any_project, own):
    any_project.configure(COLUMNS)
    any_project.model("marts/twice", TWICE, f"columns {own}")
    any_project.model("marts/blank", "SELECT CAST(NULL AS INTEGER) AS id, 2 AS x", f"columns {own}")
    result = any_project.build(expect=1)

    assert 'audit "unique"' in result.model("twice")["error"]["message"]
    assert result.model("blank")["error"]["code"] == "contract_violation"


@pytest.mark.parametrize(
    ("header", "audits", "kind"),
    [
        ("columns (id (audits [not_null, unique]))", ["unique", "not_null"], "BIGINT"),
        ("columns (id (audits [], type SMALLINT))", [], "SMALLINT"),
        ("columns []", [], "INTEGER"),
        ("inherit false, columns (id (audits [not_null]))", ["not_null"], "INTEGER"),
    ],
)
def test_a_column_merges_by_key_and_its_audits_add_up(duckdb_project, header, audits, kind):
    duckdb_project.configure(COLUMNS)
    duckdb_project.model("marts/m", "SELECT 1 AS id", header)
    built = duckdb_project.build().model("m")

    assert [audit["name"] for audit in built.get("audits", [])] == audits
    assert duckdb_project.sql("SELECT typeof(id) FROM m") == [(kind,)]


def test_columns_replace_those_of_the_defaults_where_the_project_says_so(duckdb_project):
    duckdb_project.configure(f'settings.defaults_mode = "replace"\n{COLUMNS}')
    duckdb_project.model("marts/m", TWICE, "columns [x]")
    duckdb_project.build()

    assert duckdb_project.sql("SELECT count(*) FROM m") == [(2,)]
