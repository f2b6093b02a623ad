"""SQLBuild projects, built as they are, and what `ingot import` promises."""

from textwrap import dedent

import pytest

SETTINGS = """\
name = "bakery"
adapter = "{adapter}"
default_target = "prod"
[connection]
{connection}
[settings]
sql_analysis = false
[defaults]
materialized = "table"
[path_defaults."models/staging"]
materialized = "view"
[targets.prod]
schema = "prod"
[targets.dev]
schema = "dev"
[rules]
select = []
"""

FILES = {
    "sqlbuild_local.toml": 'target = "dev"\n[vars]\nbonus = 1\n',
    "sources/raw.yml": """\
        sources:
          - name: raw__sales
            managed: true
            write_strategy: merge
            unique_key: [sale_id]
            columns:
              - {name: sale_id, type: INTEGER}
              - {name: sold_at, type: TIMESTAMP}
              - {name: state, type: VARCHAR}
        """,
    "loaders/sales.py": """\
        from sqlbuild.loaders import loader

        @loader
        def raw__sales(ctx):
            yield {"sale_id": 1, "sold_at": "2026-04-01 09:10:00", "state": "paid"}
            yield {"sale_id": 2, "sold_at": "2026-04-02 10:20:00", "state": "open"}
        """,
    "functions/sql/unused.sql": "FUNCTION (returns table (n INTEGER));\nSELECT 1 AS n\n",
    "models/_macros/money.py": 'def doubled(column):\n    return f"({column} * 2)"\n',
    "functions/sql/is_paid.sql": "FUNCTION (arguments (s STRING), returns BOOLEAN);\ns = 'paid'\n",
    "seeds/states.csv": "state,rank\npaid,1\nopen,2\n",
    "models/staging/stg_sales.sql": 'SELECT * FROM __source("raw__sales")\n',
    "models/totals.sql": """\
        MODEL (materialized table, row_diff_sample_rows 5, audits [row_count (min 1)]);
        SELECT __udf("is_paid")(state) AS paid, @py.doubled("rank") + ${bonus} AS points
        FROM __ref("stg_sales") JOIN __seed("states") USING (state)
        """,
    "models/hourly.sql": """\
        MODEL (
          materialized incremental,
          incremental_strategy delete_insert,
          cursor sale_hour,
          cursor_type timestamp,
          cursor_grain hour,
          unique_key [sale_hour],
        );
        SELECT date_trunc('hour', sold_at) AS sale_hour, count(*) AS sales
        FROM __ref("stg_sales") GROUP BY 1
        """,
    "models/numbered.sql": """\
        MODEL (materialized incremental, incremental_strategy delete_insert,
          cursor sale_id, cursor_type integer, lookback 1m);
        SELECT sale_id FROM __ref("stg_sales")
        """,
    "models/history.sql": """\
        MODEL (
          materialized snapshot,
          unique_key [sale_id],
          snapshot_strategy timestamp,
          updated_at sold_at,
        );
        SELECT sale_id, state, sold_at FROM __source("raw__sales")
        """,
    "models/windowed.sql": """\
        MODEL (
          materialized one_window,
          placeholders (window_start "'2026-04-01'", window_end "'2026-04-05'"),
          config (last_day "2026-04-02"),
        );
        SELECT sale_id FROM __ref("stg_sales")
        WHERE sold_at >= @@@window_start AND sold_at < @@@window_end
        """,
    "materializations/one_window.py": """\
        from sqlbuild.executor.custom.models import MaterializationContext, MaterializationResult

        def materialize(ctx: MaterializationContext) -> MaterializationResult:
            sql = ctx.sql.replace("@@@window_start", ctx.placeholders["window_start"])
            sql = sql.replace("@@@window_end", f"'{ctx.config['last_day']}'")
            ctx.execute_sql(f"DROP TABLE IF EXISTS {ctx.destination}")
            ctx.execute_sql(f"CREATE TABLE {ctx.destination} AS {sql}")
            return MaterializationResult(relation=ctx.destination)
        """,
    "tests/unit/test_totals.sql": "TEST ();\n",
    "tests/unit/test_hourly.sql": "TEST ();\n",
    "tests/scenarios/quiet_day.sql": "SCENARIO ();\n",
}

QUERIES = {
    "SELECT * FROM dev.totals ORDER BY points": [(True, 3), (False, 5)],
    "SELECT count(*), sum(sales)::int FROM dev.hourly": [(2, 2)],
    "SELECT count(*) FROM dev.numbered": [(2,)],
    "SELECT count(*) FROM dev.history WHERE valid_to IS NULL": [(2,)],
    "SELECT * FROM dev.windowed": [(1,)],
    "SELECT table_type FROM information_schema.tables WHERE table_name = 'stg_sales'": [("VIEW",)],
}


def as_sqlbuild(project, files=FILES):
    (project.path / "ingot.toml").unlink()
    options = project.settings.get("connections", {}).get("main", {})
    project.write(
        "sqlbuild_project.toml",
        SETTINGS.format(
            adapter=project.settings.get("adapter", "postgres"),
            connection="\n".join(f"{key} = {value!r}" for key, value in options.items()),
        ),
    )
    for path, text in files.items():
        project.write(path, dedent(text))
    return project


def test_every_kind_of_model_builds_twice_and_again_after_an_import(any_project, tmp_path):
    bakery = as_sqlbuild(any_project)
    warnings = bakery.build().stderr
    for feature in ("unit tests", "scenarios", '"rules"', '"row_diff_sample_rows"'):
        assert warnings.count(f"ignored: {feature}") == 1
    bakery.build()
    assert {query: bakery.sql(query) for query in QUERIES} == QUERIES

    bakery.sql("DROP SCHEMA dev CASCADE")
    bakery.run("import", "--to", tmp_path / "copy")
    assert "ignored" not in bakery.build("--project-dir", tmp_path / "copy").stderr
    assert {query: bakery.sql(query) for query in QUERIES} == QUERIES


def test_immediate_promotion_audits_afterwards_and_takes_no_contract(project):
    local = '[settings]\ntable_promotion_mode = "immediate"\n'
    as_sqlbuild(project, {"sqlbuild_local.toml": local})
    project.model("late", "SELECT -1 AS n", 'audits [expression_is_true (expression "n > 0")]')
    project.build(expect=1)
    assert project.sql("TABLE prod.late") == [(-1,)]
    project.model("late", "SELECT 1 AS n", "contract enforced, columns (n (type INTEGER))")
    assert "immediate" in project.run("build", expect=2).stderr


@pytest.mark.parametrize("kind", ["view", "table"])
def test_a_failed_audit_keeps_the_old_relation(project, kind):
    as_sqlbuild(project, {})
    header = f"materialized {kind}, columns (n (audits [not_null]))"
    project.model("kept", "SELECT 1 AS n", header)
    project.build()
    project.model("kept", "SELECT NULL::int AS n", header)
    project.build(expect=1)
    assert project.sql("TABLE prod.kept") == [(1,)]


def test_only_the_deepest_path_defaults_apply_and_again_after_an_import(project, tmp_path):
    local = """
        [path_defaults."models/staging"]
        schema = "staged"
        tags = ["outer"]
        [path_defaults."models/staging/eu"]
        tags = ["inner"]
        [targets.prod]
        schema = "preserve"
    """
    as_sqlbuild(project, {"sqlbuild_local.toml": local})
    project.model("staging/near", "SELECT 1 AS n")
    project.model("staging/eu/north/far", "SELECT 2 AS n")
    project.run("import", "--to", tmp_path / "copy")
    for folder in (project.path, tmp_path / "copy"):
        for tag, name in (("outer", "near"), ("inner", "far")):
            result = project.build("--project-dir", folder, "--select", f"tag:{tag}")
            assert [model["name"] for model in result.json["models"]] == [name]
        assert project.sql(
            "SELECT table_schema, table_name, table_type FROM information_schema.tables"
            " WHERE table_name IN ('near', 'far') ORDER BY 2"
        ) == [("public", "far", "BASE TABLE"), ("staged", "near", "VIEW")]


def test_a_schema_change_is_backfilled_as_far_as_its_kind_asks(any_project):
    project = as_sqlbuild(any_project, {})
    header = """materialized incremental, cursor id, query_change_backfill forward,
        schema_change_backfill (add_column "bounded(2)", type_change full)"""

    def build(columns):
        project.model("made", f'SELECT id{columns} FROM __ref("ids")', header)
        return project.build().model("made").get("reason")

    project.model("ids", "SELECT unnest(ARRAY[1, 2, 3, 4, 5]) AS id")
    build("")
    assert build(", 1 AS n") == "column added"
    assert build(", 2 AS n") == "query changed"
    assert project.sql("SELECT n FROM prod.made ORDER BY id") == [
        (None,),
        (None,),
        (1,),
        (1,),
        (2,),
    ]
    assert build(", DATE '2026-04-01' AS n") == "column type changed"
    assert project.sql("SELECT count(n) FROM prod.made") == [(5,)]
    assert build(", DATE '2026-04-01' AS n") is None

    header = "materialized incremental, schema_change_backfill (add_colum full)"
    project.model("made", "SELECT 1", header)
    assert 'did you mean "add_column"' in project.run("compile", expect=2).stderr


def test_ingots_own_settings_win(project):
    project.write("sqlbuild_project.toml", "not even TOML")
    project.model("one", "SELECT 1 AS n")
    project.build()
    assert project.sql("TABLE one") == [(1,)]


@pytest.mark.parametrize(
    ("path", "text", "message", "line"),
    [
        ("sqlbuild_local.toml", "[settings]\nvirtual_environments = true", "virtual_env", 2),
        ("sqlbuild_local.toml", '[targets.prod]\ndefer_sources_to = "dev"', "defer_sources_to", 2),
        ("sqlbuild_local.toml", '\n[path_defaults."**"]\ntags = ["a"]', "wildcards", 2),
        ("sqlbuild_local.toml", '[connection]\nadapter = "snowflake"', "snowflake", 2),
        ("models/a.sql", "MODEL (\n  migrate_from old);\nSELECT 1", "migrate_from", 2),
        ("models/schema.yml", "models: []", "YAML files under models/", 1),
        ("functions/python/shout.py", "", "functions in Python", 1),
    ],
)
def test_what_ingot_lacks_is_refused_by_name(bare_project, path, text, message, line):
    as_sqlbuild(bare_project, {path: text})
    bare_project.model("b", 'SELECT __udf("shout")(1)' if "shout" in path else "SELECT 1")
    errors = bare_project.run("compile", expect=2).stderr
    assert message in errors
    assert f"{path}:{line}" in errors


def test_an_import_overwrites_nothing_and_then_writes_nothing(bare_project, tmp_path):
    as_sqlbuild(bare_project)
    taken = tmp_path / "copy" / "seeds" / "states.csv"
    taken.parent.mkdir(parents=True)
    taken.write_text("mine")

    errors = bare_project.run("import", "--to", tmp_path / "copy", expect=2).stderr

    assert "states.csv" in errors
    assert [file for file in (tmp_path / "copy").rglob("*") if file.is_file()] == [taken]
    assert taken.read_text() == "mine"


def test_an_import_needs_a_folder_and_another_tools_project(bare_project, tmp_path):
    assert "--to" in bare_project.run("import", expect=2).stderr
    assert "already" in bare_project.run("import", "--to", tmp_path / "copy", expect=2).stderr
