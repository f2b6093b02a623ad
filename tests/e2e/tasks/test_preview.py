"""`check`, `plan` and `prune`."""

import pytest

KINDS = {
    "as_view": "materialized view",
    "as_table": "materialized table",
    "as_merge": "materialized incremental, incremental_strategy merge, unique_key [id]",
    "as_batches": """materialized incremental, incremental_strategy delete_insert, cursor day,
        cursor_type timestamp, cursor_grain day, incremental_mode microbatch, batch_size 1d""",
    "as_snapshot": """materialized snapshot, unique_key [id], snapshot_strategy check,
        check_columns [*], snapshot_full_refresh allow""",
    "as_sink": "materialized sink, write_strategy (mode merge, key_columns [id])",
    "as_kept_fresh": "materialized materialized_view",
}


def every_kind(project, extra=""):
    project.write("seeds/events.csv", "id,day\n1,2026-01-01\n2,2026-01-03\n")
    for name, header in KINDS.items():
        project.model(name, f'SELECT id, day{extra} FROM __seed("events")', header)


def contents(project):
    """Every relation with its rows."""
    tables = project.sql("""
        SELECT table_schema, table_name FROM information_schema.tables
        WHERE table_schema NOT IN ('pg_catalog', 'information_schema')
          AND table_name NOT LIKE 'citus%' ORDER BY 1, 2""")
    return {
        table: sorted(project.sql('SELECT * FROM "{}"."{}"'.format(*table)), key=str)
        for table in tables
    }


def actions(result):
    return {model["name"]: model["action"] for model in result.json["models"]}


def test_plan_predicts_the_following_build_of_every_built_in(any_project):
    added = ", 1 AS added"
    for extra, flags in [("", []), ("", []), (added, []), (added, ["--full-refresh"])]:
        every_kind(any_project, extra)
        is_new_shape = extra and not flags
        before = is_new_shape and contents(any_project)
        planned = any_project.run("plan", "--json", *flags)
        if is_new_shape:
            any_project.run("check")
            assert contents(any_project) == before

        assert actions(planned) == actions(any_project.build(*flags))


def test_plan_explains_what_changed(project):
    reader = project.role()
    project.model("m", "SELECT 1 AS id,\n  2 AS gone")
    assert project.run("plan", "--json").model("m")["reason"] == "first run"
    project.build()
    project.sql("CREATE SCHEMA reports; CREATE VIEW reports.outside AS SELECT id FROM m")
    project.model("m", "SELECT 1 AS id,\n  3 AS fresh", f"grants (select [{reader}])")
    planned = project.run("plan", "--json").model("m")

    assert planned["reason"] == "the query changed"
    assert planned["diff"].splitlines() == [" SELECT 1 AS id,", "-  2 AS gone", "+  3 AS fresh"]
    assert [(f["kind"], f["column_name"]) for f in planned["schema_findings"]] == [
        ("column_added", "fresh"),
        ("column_removed", "gone"),
    ]
    assert planned["grant_changes"] == [{"action": "grant", "privilege": "select", "role": reader}]
    assert planned["outside_views"] == ["reports.outside"]
    assert "+  3 AS fresh" in project.run("plan").stdout


def test_plan_expects_a_refresh_exactly_where_the_build_first_writes_an_input(project):
    project.sql("CREATE TABLE raw AS SELECT 1 AS id")
    project.write("sources/raw.yml", "sources: [{name: raw, change_capture: true}]")
    project.model("merged", "SELECT max(id) AS id FROM raw", KINDS["as_merge"])
    project.model("shown", 'SELECT id FROM __source("raw")', KINDS["as_view"])
    inputs = {"after_merge": "merged", "after_view": "shown", "after_those": "after_view"}
    for name, read in inputs.items():
        query = f'SELECT id, count(*) AS n FROM __ref("{read}") GROUP BY id'
        project.model(name, query, KINDS["as_kept_fresh"])
    project.build()

    planned = actions(project.run("plan", "--json"))
    assert [planned[name] for name in inputs] == ["refresh", "none", "none"]
    project.sql("INSERT INTO raw VALUES (2)")
    assert actions(project.run("plan", "--json")) == actions(project.build())


def test_plan_says_when_a_materialization_cannot_say(project):
    project.write("materializations/mine.py", "def materialize(ctx):\n    raise SystemExit\n")
    project.model("m", "SELECT 1 AS id", "materialized mine")

    assert project.run("plan", "--json").model("m")["action"] == "unknown"


def test_check_reports_every_error_on_an_empty_database(any_project):
    any_project.write("seeds/people.csv", "id,name\n1,Ada\n")
    any_project.model(
        "named",
        'SELECT id, name, 1 AS extra FROM __seed("people")',
        "contract enforced, columns (id (),\n name (),\n missing ())",
    )
    any_project.model("typo", 'SELECT id,\n  nmae\nFROM __ref("named")')
    any_project.model("beyond", 'SELECT * FROM __ref("typo")')
    any_project.model(
        "audited",
        'SELECT name FROM __ref("named")',
        """materialized view, columns (name (type DATE)),
        audits [expression_is_true (expression "id > 0")]""",
    )
    result = any_project.run("check", "--json", expect=1)

    def places(name):
        found = result.model(name)
        return sorted((e["file"], e["line"]) for e in found.get("errors", [found.get("error")]))

    assert places("named") == [("models/named.sql", 1), ("models/named.sql", 3)]
    assert places("typo") == [("models/typo.sql", 2)]
    assert places("audited") == [("models/audited.sql", 1), ("models/audited.sql", 2)]
    assert result.model("beyond")["status"] == "skipped"
    assert contents(any_project) == {}


def test_check_binds_against_new_inputs_and_reads_no_rows(any_project):
    any_project.model("base", "SELECT 1 AS old_name")
    any_project.model("m", 'SELECT old_name FROM __ref("base")')
    any_project.build()
    any_project.sql("CREATE TABLE raw AS SELECT 'no number' AS x")
    any_project.model("base", "SELECT CAST(x AS INT) AS new_name FROM raw")

    assert any_project.run("check", "--json", expect=1).model("base")["status"] == "success"
    any_project.run("check", "-s", "m")


def test_check_handles_more_models_than_one_transaction_could_lock(restartable_project):
    project = restartable_project
    project.sql("ALTER SYSTEM SET max_locks_per_transaction = 10")
    project.sql("ALTER SYSTEM SET max_connections = 10")
    project.server.restart("fast")
    project.model("m0", "SELECT 1 AS id")
    for number in range(1, 1500):
        project.model(f"m{number}", f'SELECT id FROM __ref("m{number - 1}")')

    assert len(project.run("check", "--json").json["models"]) == 1500


def pruned(result):
    return {(entry["name"], entry["kind"]): entry["status"] for entry in result.json["relations"]}


def remove_models(project, *names):
    for name in names:
        (project.path / f"models/{name}.sql").unlink()


def test_prune_drops_only_what_this_project_built_and_no_longer_names(any_project):
    any_project.sql("CREATE TABLE by_hand AS SELECT 1 AS id")
    any_project.model("stays", "SELECT 1 AS id")
    any_project.model("base", "SELECT 1 AS id")
    any_project.model("above", 'SELECT * FROM __ref("base")', "materialized view")
    any_project.model("feeds", "SELECT 2 AS id", "materialized sink, table by_hand")
    any_project.model("history", "SELECT 1 AS id, 2 AS n", KINDS["as_snapshot"])
    any_project.build()
    remove_models(any_project, "base", "above", "feeds", "history")
    before = contents(any_project)

    assert pruned(any_project.run("prune", "--json"))["base", "table"] == "unused"
    assert contents(any_project) == before
    assert pruned(any_project.run("prune", "--yes", "--json")) == {
        ("base", "table"): "dropped",
        ("above", "view"): "dropped",
        ("by_hand", "sink"): "kept",
        ("history", "snapshot"): "kept",
    }
    any_project.run("prune", "--yes", "--allow-snapshot-full-refresh")
    assert {name for _, name in contents(any_project)} == {"by_hand", "stays", "ingot_state"}


def test_prune_drops_the_kept_staging_of_a_model_that_never_succeeded(any_project):
    any_project.model("m", "SELECT 1 AS id", "audits [row_count (min 2)]")
    any_project.build("--keep-staging", expect=1)
    assert pruned(any_project.run("prune", "--yes", "--json")) == {}
    remove_models(any_project, "m")

    (entry,) = any_project.run("prune", "--yes", "--json").json["relations"]

    assert (entry["kind"], entry["model"], entry["status"]) == ("staging", "m", "dropped")
    assert {name for _, name in contents(any_project)} == {"ingot_state"}
    assert any_project.sql("SELECT kind FROM _ingot.ingot_state") == [("format",)]


@pytest.mark.parametrize("other", ['name = "other"', "[targets.other]"])
def test_prune_leaves_the_work_of_other_projects_and_targets(project, other):
    project.model("m", "SELECT 1 AS id")
    project.model("failing", "SELECT 1 AS id", "audits [row_count (min 2)]")
    project.build("--keep-staging", expect=1)
    remove_models(project, "m", "failing")
    project.configure(other)

    assert pruned(project.run("prune", "--yes", "--json")) == {}
    assert project.sql("SELECT id FROM m") == [(1,)]


def test_prune_spares_what_was_made_again_or_is_still_read(project):
    project.model("remade", "SELECT 1 AS id")
    project.model("wanted", "SELECT 1 AS id")
    project.model("resting", "SELECT 1 AS id")
    project.build()
    project.sql("DROP TABLE remade; CREATE TABLE remade (); CREATE VIEW mine AS TABLE wanted")
    remove_models(project, "remade", "wanted")
    project.model("resting", "SELECT 1 AS id", "enabled false")
    result = project.run("prune", "--yes", "--json", expect=1)

    assert pruned(result) == {
        ("remade", "table"): "kept",
        ("resting", "table"): "kept",
        ("wanted", "table"): "failed",
    }
    assert "public.mine" in result.stderr


def test_prune_removes_change_capture_that_nothing_needs(project):
    triggers = "SELECT count(*) > 0 FROM pg_trigger WHERE tgrelid = 'raw'::regclass"
    project.sql("CREATE TABLE raw AS SELECT 1 AS id")
    project.write("sources/raw.yml", "sources: [{name: raw, change_capture: true}]")
    project.model(
        "m", 'SELECT id, count(*) FROM __source("raw") GROUP BY id', KINDS["as_kept_fresh"]
    )
    project.build()
    assert pruned(project.run("prune", "--yes", "--json")) == {}
    assert project.sql(triggers) == [(True,)]

    remove_models(project, "m")
    assert pruned(project.run("prune", "--yes", "--json"))["raw", "change_capture"] == "dropped"
    assert project.sql(triggers) == [(False,)]
    project.sql("INSERT INTO raw VALUES (2)")


@pytest.mark.parametrize("value", ["1", "DATE '2026-01-02'"])
def test_cursor_bounds_bind_in_the_type_of_the_cursor(any_project, value):
    any_project.model("base", f"SELECT {value} AS step")
    any_project.model(
        "m",
        'SELECT step FROM __ref("base") WHERE step >= __cursor_start() - 1',
        "materialized incremental, incremental_strategy delete_insert, cursor step",
    )
    any_project.run("check")

    assert any_project.build().model("m")["rows_affected"] == 1


def test_plan_finds_no_change_in_types_that_crossed_engines(duckdb_project):
    duckdb_project.configure("""
        [connections.other]
        database = "other.duckdb"
        [targets.dev]
        connection = "main"
    """)
    query = "SELECT [1, 2] AS list, 1.5::FLOAT AS part, {'a': 1} AS nested"
    duckdb_project.model("m", query, "materialized sink, catalog other")
    duckdb_project.build()

    assert "schema_findings" not in duckdb_project.run("plan", "--json").model("m")
