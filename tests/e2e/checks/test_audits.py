"""Audits, declared types and contracts."""

import pytest

ROWS = """SELECT * FROM (VALUES (1, 'open', 5, 1), (1, 'lost', -1, 9), (NULL, NULL, NULL, NULL))
    AS t (id, status, qty, parent)"""


def audits_of(result, model="m"):
    return [
        (audit["name"], audit.get("column"), audit["outcome"], audit["row_count"])
        for audit in result.model(model)["audits"]
    ]


@pytest.mark.on_citus(layout="reference")
def test_each_built_in_audit_counts_its_bad_rows(any_project):
    any_project.model("parents", "SELECT 1 AS id")
    any_project.model(
        "m",
        ROWS,
        """columns (
            ID (audits [not_null, unique]),
            status (audits [accepted_values (values [open, "it's"], severity warn), unique]),
            parent (audits [relationships (to __ref("parents"), field id)]),
        ),
        audits [
            expression_is_true (name positive, expression "qty > 0 -- why"),
            unique_combination (columns [id, status]),
            row_count (min 1, max 2),
        ]""",
    )

    assert sorted(audits_of(any_project.build(expect=1)), key=str) == [
        ("accepted_values", "status", "warn", 1),
        ("not_null", "ID", "error", 1),
        ("positive", None, "error", 1),
        ("relationships", "parent", "error", 1),
        ("row_count", None, "error", 1),
        ("unique", "ID", "error", 1),
        ("unique", "status", "pass", 0),
        ("unique_combination", None, "pass", 0),
    ]


@pytest.mark.parametrize("kind", ["table", "view"])
@pytest.mark.on_citus(by="qty")
def test_a_failing_audit_keeps_the_old_rows_and_skips_descendants(any_project, kind):
    header = f'materialized {kind}, audits [expression_is_true (expression "qty >= 0")]'
    any_project.model("m", "SELECT 1 AS qty", header)
    any_project.model("child", 'SELECT * FROM __ref("m")')
    any_project.build()
    any_project.model("m", "SELECT -n AS qty FROM generate_series(1001, 1009) AS t (n)", header)
    result = any_project.build(expect=1)

    assert any_project.sql("SELECT qty FROM m") == [(1,)]
    assert result.model("child")["status"] == "skipped"
    assert "9 bad rows" in result.stderr
    assert result.stderr.count("-100") == 5

    any_project.build("--no-audits")
    assert any_project.sql("SELECT count(*) FROM child") == [(9,)]


@pytest.mark.parametrize("kind", ["table", "view"])
@pytest.mark.on_citus(layout="reference")
def test_immediate_promotion_audits_afterwards(project, kind):
    project.configure('[settings]\ntable_promotion_mode = "immediate"')
    project.model(
        "m", "SELECT NULL::int AS id", f"materialized {kind}, columns (id (audits [not_null]))"
    )

    assert "published" in project.build(expect=1).model("m")["error"]["message"]
    assert project.sql("SELECT id FROM m") == [(None,)]


def test_an_immediate_table_cannot_declare_types(bare_project):
    bare_project.model("m", "SELECT 1 AS id", "promotion immediate, columns (id (type INT))")

    assert "promotion staged" in bare_project.run("compile", expect=2).stderr


def test_an_audit_whose_sql_breaks_fails_the_model_at_any_severity(any_project):
    any_project.model(
        "m",
        "SELECT 1 AS id",
        """columns (id (audits [not_null])),
        audits [expression_is_true (name typo, expression "idd > 0", severity warn)]""",
    )
    error = any_project.build(expect=1).model("m")["error"]

    assert "typo" in error["message"]
    assert (error["file"], error["line"]) == ("models/m.sql", 2)


def test_generic_and_singular_audits_see_the_new_rows(any_project):
    any_project.write(
        "audits/generic/at_most.sql", "AUDIT ();\nSELECT * FROM @relation WHERE @column > @most"
    )
    any_project.write(
        "audits/singular/totals_agree.sql",
        'AUDIT ();\nSELECT m.n FROM __ref("m"), __ref("base") WHERE m.n <> base.n',
    )
    any_project.model("base", "SELECT 3 AS n")
    header = "columns (n (audits [at_most (most 3)]))"
    any_project.model("m", 'SELECT n FROM __ref("base")', header)
    any_project.build()
    any_project.model("m", 'SELECT n + 1 AS n FROM __ref("base")', header)

    assert sorted(audits_of(any_project.build(expect=1))) == [
        ("at_most", "n", "error", 1),
        ("totals_agree", None, "error", 1),
    ]
    assert any_project.sql("SELECT n FROM m") == [(3,)]


def test_audits_that_would_close_a_cycle_run_after_both_are_published(any_project):
    for name, other, rows in [("a", "b", "(1)"), ("b", "a", "(1), (2)")]:
        any_project.model(
            name,
            f"SELECT * FROM (VALUES {rows}) AS t (id)",
            f'columns (id (audits [relationships (to __ref("{other}"), field id)]))',
        )
    result = any_project.build(expect=1)

    assert audits_of(result, "b") == [("relationships", "id", "error", 1)]
    assert "cycle" in result.stderr


@pytest.mark.on_citus(layout="reference")
def test_source_audits_run_before_the_models_that_read_the_source(any_project):
    any_project.sql("CREATE TABLE raw AS SELECT CAST(NULL AS INT) AS id")
    any_project.write(
        "sources/raw.yml", "sources: [{name: raw, columns: [{name: id, audits: [not_null]}]}]"
    )
    any_project.model("m", 'SELECT * FROM __source("raw")')
    result = any_project.build("-s", "m", expect=1)

    assert audits_of(result, "raw") == [("not_null", "id", "error", 1)]
    assert result.model("m")["status"] == "skipped"


def test_the_audit_command_looks_at_what_exists(any_project):
    header = "columns (id (audits [unique]))"
    any_project.model("m", "SELECT 1 AS id", header)
    any_project.model("child", 'SELECT * FROM __ref("m")', header)
    assert "ingot build" in any_project.run("audit", expect=1).stderr
    any_project.build()
    any_project.run("audit")
    any_project.sql("INSERT INTO m VALUES (1)")
    result = any_project.run("audit", "--json", expect=1)

    assert audits_of(result) == [("unique", "id", "error", 1)]
    assert audits_of(result, "child") == [("unique", "id", "pass", 0)]


def test_row_wise_audits_share_one_scan(project):
    project.model(
        "m",
        "SELECT 1 AS a, 2 AS b",
        """columns (a (audits [not_null, accepted_values (values [1])]), b (audits [not_null])),
        audits [expression_is_true (expression "a < b")]""",
    )
    statements = project.build("--verbose").stderr

    assert statements.count("count(*) FILTER") == 4
    assert statements.count("SELECT count(*) FILTER") == 1


CONTRACT = """contract enforced,
    columns (code (type VARCHAR(2)), lo (type INT, nullable false), hi (type BIGINT))"""


def test_contract_columns_match_by_name_and_are_cast(any_project):
    any_project.model("m", "SELECT 9 AS hi, '1' AS lo, 'ab' AS code", CONTRACT)
    any_project.build()

    assert any_project.sql("SELECT code, lo, hi FROM m") == [("ab", 1, 9)]


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("SELECT 9 AS hi, 1 AS lo, 'abc' AS code", "long"),
        ("SELECT 9 AS hi, NULL AS lo, 'ab' AS code", '"lo"'),
        ("SELECT 9 AS hi, 'x' AS lo, 'ab' AS code", "x"),
        ("SELECT 9 AS high, 1 AS lo, 'ab' AS code", '"hi"'),
        ("SELECT 9 AS hi, 1 AS lo, 'ab' AS code, 0 AS extra", '"extra"'),
    ],
)
def test_a_broken_contract_changes_nothing(any_project, query, named):
    any_project.model("m", "SELECT 'ok' AS code")
    any_project.build()
    any_project.model("m", query, CONTRACT)

    assert named in any_project.build(expect=1).model("m")["error"]["message"]
    assert any_project.sql("SELECT * FROM m") == [("ok",)]


def test_a_declared_column_must_exist_even_without_a_type(any_project):
    any_project.model("m", "SELECT 1 AS amount", 'columns (amuont (description "In euros."))')

    assert 'did you mean "amount"' in any_project.build(expect=1).stderr


def test_a_views_types_are_compared_as_the_engine_resolves_them(any_project):
    any_project.model("m", "SELECT 1 AS id", "materialized view, columns (id (type INT4))")
    any_project.build()
    any_project.model("m", "SELECT 2 AS id", "materialized view, columns (id (type BIGINT))")

    assert any_project.build(expect=1).model("m")["error"]["code"] == "contract_violation"
    assert any_project.sql("SELECT id FROM m") == [(1,)]


def test_an_unknown_type_is_an_error_at_its_column(any_project):
    any_project.model("m", "SELECT 1 AS id", "columns (\n  id (type BIGIMT))")
    error = any_project.build(expect=1).model("m")["error"]

    assert (error["code"], error["line"]) == ("unknown_type", 2)


@pytest.mark.parametrize(("scope", "status"), [("delta", 0), ("delta_and_final", 1), ("final", 1)])
def test_the_run_scope_says_whether_old_rows_are_judged_too(project, scope, status):
    project.model(
        "m",
        "SELECT 1 AS id",
        f"""materialized incremental, incremental_strategy append,
        columns (id (audits [unique (run_scope {scope})]))""",
    )
    project.build()
    project.build(expect=status)

    assert project.sql("SELECT count(*) FROM m") == [(2 - status,)]
