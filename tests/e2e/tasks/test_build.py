"""Building a graph: order, failures, hooks, state and the command line."""

import json
import shutil

import pytest
from support import BUILD, INGOT, wait_until


def statuses(result):
    return {model["name"]: model["status"] for model in result.json["models"]}


def chain(project, middle='SELECT * FROM __ref("first")'):
    project.model("first", "SELECT 1 AS id")
    project.model("middle", middle)
    project.model("last", 'SELECT * FROM __ref("middle")', "materialized view")
    project.model("aside", "SELECT 2 AS id")


def test_models_are_built_in_order_and_reported(any_project):
    chain(any_project)
    result = any_project.build()

    assert any_project.sql("SELECT id FROM last") == [(1,)]
    assert result.json["version"] == 1
    assert result.json["status"] == "success"
    assert result.model("middle")["rows_affected"] == 1
    assert result.model("last")["materialized"] == "view"
    assert "rows_affected" not in result.model("last")
    assert json.loads((any_project.path / "target/run_results.json").read_text()) == result.json


@pytest.mark.on_citus(skip="the header that spreads a model would move the error's line")
def test_a_failure_skips_its_descendants_and_nothing_else(any_project):
    chain(any_project, 'SELECT id,\n  missing\nFROM __ref("first")')
    result = any_project.build(expect=1)

    assert statuses(result) == {
        "first": "success",
        "middle": "failed",
        "last": "skipped",
        "aside": "success",
    }
    error = result.model("middle")["error"]
    assert (error["file"], error["line"]) == ("models/middle.sql", 2)
    assert "models/middle.sql:2:3" in result.stderr


def test_a_failure_passes_through_a_model_that_is_not_selected(project):
    chain(project)
    project.build()
    project.model("first", "SELECT 1 / 0 AS id")

    assert statuses(project.build("-s", "first", "last", expect=1)) == {
        "first": "failed",
        "last": "skipped",
    }


def test_an_error_is_placed_through_expansions_and_wide_characters(project):
    project.configure('[vars]\nlong = "1 AS a,\\n2 AS b,\\n3 AS c"')
    project.model("m", "SELECT ${long},\n'żółć', nope", "columns (a (type BIGINT))")

    assert "models/m.sql:3:9" in project.build(expect=1).stderr


def test_independent_models_run_at_the_same_time(project):
    # Each waits for the other to have begun, so one worker would never finish.
    project.sql("""
        CREATE SEQUENCE arrivals;
        CREATE FUNCTION meet() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
            PERFORM nextval('arrivals');
            WHILE (SELECT last_value FROM arrivals) < 2 LOOP PERFORM pg_sleep(0.01); END LOOP;
            RETURN 1;
        END $$""")
    project.configure('[settings]\nstatement_timeout = "30s"')
    project.model("left_side", "SELECT meet()")
    project.model("right_side", "SELECT meet()")

    assert {m["worker"] for m in project.build("--concurrency", "2").json["models"]} == {0, 1}


@pytest.mark.on_citus(skip="the first table of a co-location group holds up the others")
def test_fail_fast_cancels_what_runs_and_starts_nothing_more(project):
    project.model("broken", "SELECT 1 / (random() * 0)::int AS n FROM pg_sleep(0.2)")
    project.model("slow", "SELECT 1 AS n FROM pg_sleep(600)")
    project.model("later", 'SELECT * FROM __ref("slow")')

    assert statuses(project.build("--fail-fast", expect=1)) == {
        "broken": "failed",
        "slow": "skipped",
        "later": "skipped",
    }
    assert project.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == [(0,)]


def test_retry_builds_only_what_was_left_undone(any_project):
    chain(any_project, 'SELECT missing FROM __ref("first")')
    assert "no earlier build" in any_project.build("--retry", expect=2).stderr
    any_project.build("--full-refresh", expect=1)
    chain(any_project)

    retried = any_project.build("--retry")
    assert statuses(retried) == {"middle": "success", "last": "success"}
    assert retried.json["flags"] == {"full_refresh": True}
    assert any_project.build("--retry").json["models"] == []


def test_retry_does_not_take_an_older_build_for_one_that_was_killed(project):
    project.model("m", "SELECT 1 AS id")
    project.build()
    project.model("m", "SELECT 1 AS id FROM pg_sleep(600)")
    killed = project.start("build")
    wait_until(
        lambda: project.sql(
            "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' "
            "AND datname = current_database()"
        )
    )
    killed.abandon()
    project.model("m", "SELECT 2 AS id")

    assert "cut off" in project.build("--retry", expect=2).stderr
    project.build()
    project.build("--retry")


def test_hooks_run_around_the_model(any_project):
    any_project.sql("CREATE TABLE journal (step INT, entry TEXT)")
    any_project.model(
        "m",
        "SELECT count(*) AS seen FROM journal",
        """pre_hooks ["INSERT INTO journal VALUES (1, 'before')"],
        post_hooks [inline_sql("INSERT INTO journal
            SELECT 2, CAST(seen AS TEXT) FROM @@CTX:destination.qualified")]""",
    )
    any_project.build()

    assert any_project.sql("SELECT entry FROM journal ORDER BY step") == [("before",), ("1",)]


def test_a_failing_pre_hook_stops_the_model(any_project):
    any_project.model("m", "SELECT 1 AS id")
    any_project.build()
    any_project.model("m", "SELECT 2 AS id", 'pre_hooks ["SELECT nope"]')

    assert "pre-hook" in any_project.build(expect=1).model("m")["error"]["message"]
    assert any_project.sql("SELECT id FROM m") == [(1,)]


def test_a_failing_post_hook_says_that_the_data_was_published(any_project):
    any_project.model("m", "SELECT 2 AS id", 'post_hooks ["SELECT nope"]')

    assert "published" in any_project.build(expect=1).model("m")["error"]["message"]
    assert any_project.sql("SELECT id FROM m") == [(2,)]


@pytest.mark.on_citus(layout="reference")
def test_a_hooks_settings_do_not_reach_the_next_model(project):
    project.model("one", "SELECT current_setting('work_mem') AS m", "pre_hooks ['SET work_mem=77']")
    project.model("two", "SELECT current_setting('work_mem') AS m FROM __ref(\"one\")")
    project.build("--concurrency", "1")

    assert project.sql("SELECT one.m, two.m FROM one, two") == [("77kB", "4MB")]


@pytest.mark.on_citus(layout="reference")
def test_keep_staging_keeps_rejected_rows_until_the_model_succeeds(project):
    staged = "SELECT tablename FROM pg_tables WHERE tablename LIKE '\\_ingot%'"
    project.model("m", "SELECT NULL::int AS id", "columns (id (audits [not_null]))")
    project.build(expect=1)
    assert project.sql(staged) == []

    result = project.build("--keep-staging", expect=1)
    [(kept,)] = project.sql(staged)
    assert kept in result.stderr
    project.build(expect=1)
    assert project.sql(f"SELECT * FROM {kept}") == [(None,)]

    project.model("m", "SELECT 1 AS id")
    project.build()
    assert project.sql(staged) == []


def test_state_in_a_newer_format_is_refused(any_project):
    any_project.model("m", "SELECT 1 AS id")
    any_project.build()
    any_project.sql(
        """UPDATE _ingot.ingot_state SET document = '{"version": 2}' WHERE kind = 'format'"""
    )
    any_project.model("m", "SELECT 2 AS id")

    assert "upgrade Ingot" in any_project.build(expect=2).stderr
    assert any_project.sql("SELECT id FROM m") == [(1,)]


def test_a_mistake_in_the_project_leaves_the_database_untouched(project):
    project.model("good", "SELECT 1 AS id")
    project.model("bad", "SELECT 1", "materialised view")

    assert project.build(expect=2).json["errors"][0]["file"] == "models/bad.sql"
    assert project.sql("SELECT to_regclass('good'), to_regnamespace('_ingot')") == [(None, None)]


def test_a_built_in_is_only_its_shared_object(project, tmp_path):
    prefix = tmp_path / "prefix"
    shutil.copytree(BUILD / "lib/ingot/plugins", prefix / "lib/ingot/plugins")
    (prefix / "bin").mkdir()
    project.program = shutil.copy(INGOT, prefix / "bin")
    project.model("m", "SELECT 1 AS id")
    project.build(env={"PATH": "/nonexistent"})

    (prefix / "lib/ingot/plugins/table.so").unlink()
    assert 'unknown materialization "table"' in project.build(expect=2).stderr


@pytest.mark.on_citus(by="n")
def test_typed_source_columns_are_cast_when_read(any_project):
    any_project.sql("CREATE TABLE raw AS SELECT '41' AS id, 'long text' AS note")
    any_project.write(
        "sources/raw.yml",
        """sources:
  - {name: raw, columns: [{name: id, type: BIGINT}, {name: note, type: VARCHAR(4)}]}
  - {name: inline, expression: "SELECT 1 AS step"}
""",
    )
    any_project.model(
        "m", 'SELECT raw.id + i.step AS n, note FROM __source("raw"), __source("inline") i'
    )
    any_project.build()

    assert any_project.sql("SELECT * FROM m") == [(42, "long text")]


def test_query_prints_rows_in_each_format(any_project):
    any_project.model("m", "SELECT 1 AS id, 'a,b' AS note")
    any_project.build()
    select = 'SELECT * FROM __ref("m")'

    assert "a,b" in any_project.run("query", select).stdout
    assert any_project.run("query", select, "--format", "csv").stdout == 'id,note\n1,"a,b"\n'
    assert any_project.run("query", select, "--format", "json").json == [{"id": 1, "note": "a,b"}]
    assert "nope" in any_project.run("query", "-- a comment\nSELECT nope", expect=1).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "no command"),
        (["biuld"], 'did you mean "build"'),
        (["build", "--full-refres"], 'did you mean "--full-refresh"'),
        (["build", "--concurrency", "0"], "above 0"),
        (["build", "--target"], "needs a value"),
        (["build", "orders"], "--select orders"),
        (["ls", "--adopt"], "does not take --adopt"),
        (["plugin", "describe"], "too few"),
        (["plugin", "describe", "tabel"], 'did you mean "table"'),
        (["query", "SELECT 1", "--format", "xml"], "unknown format"),
    ],
)
def test_a_wrong_command_line_is_explained(bare_project, words, message):
    assert message in bare_project.run(*words, expect=2).stderr


def test_flags_may_come_before_the_command(bare_project, tmp_path):
    bare_project.model("a", "SELECT 1")
    bare_project.model("b", "SELECT 1")
    listed = bare_project.run("--project-dir", bare_project.path, "-s", "a", "ls", cwd=tmp_path)

    assert listed.stdout.split()[0] == "a"
    assert len(listed.stdout.splitlines()) == 1


def test_every_command_has_help(bare_project):
    overview = bare_project.run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = [line.split()[0] for line in overview.splitlines()]

    assert {"build", "check", "plan", "prune", "plugin", "query"} <= set(commands)
    for command in commands:
        assert f"Usage: ingot {command}" in bare_project.run(command, "--help").stdout


def test_plugins_are_listed_and_described_outside_a_project(bare_project, tmp_path):
    listed = bare_project.run("plugin", "list", "--json", cwd=tmp_path).json["plugins"]
    described = bare_project.run("plugin", "describe", "incremental", "--json", cwd=tmp_path).json

    assert {"table", "view", "postgres", "duckdb"} <= {plugin["name"] for plugin in listed}
    options = {option["name"]: option for option in described["options"]}
    assert options["on_schema_change"]["default"] == "append_new_columns"
    assert "merge" in options["incremental_strategy"]["choices"]
