"""Where the host's bookkeeping meets hooks, shared tables and changes made by hand."""

import pytest
from support import plugin_folder


def pruned(project):
    relations = project.run("prune", "--yes", "--json").json["relations"]
    return [(relation["name"], relation["status"]) for relation in relations]


def test_prune_knows_two_connections_to_one_database(project):
    project.settings["connections"]["other"] = project.address.options
    project.configure('[targets.dev]\nconnection = "main"')
    project.model("orders", "SELECT 1 AS id")
    project.model("sent", "SELECT 2 AS id", "materialized sink, catalog other")
    retired = project.model("retired", "SELECT 3 AS id")
    project.build()
    retired.unlink()

    assert pruned(project) == [("retired", "dropped")]
    assert project.sql("SELECT * FROM orders, sent") == [(1, 2)]


def test_prune_follows_an_engine_that_ignores_case(duckdb_project):
    duckdb_project.model("orders", "SELECT 1 AS id", "alias Orders")
    duckdb_project.build()
    duckdb_project.model("orders", "SELECT 1 AS id")

    assert pruned(duckdb_project) == []
    assert duckdb_project.sql("SELECT id FROM orders") == [(1,)]


def test_writing_to_a_table_made_again_by_hand_does_not_make_it_ours(project):
    model = project.model("sent", "SELECT 1 AS id", "materialized sink")
    project.build()
    project.sql("DROP TABLE sent; CREATE TABLE sent AS SELECT 7 AS id")
    project.build()
    model.unlink()

    assert pruned(project) == [("sent", "kept")]
    assert project.sql("SELECT id FROM sent ORDER BY id") == [(1,), (7,)]


def test_a_model_does_not_replace_the_table_of_a_source(any_project):
    any_project.sql("CREATE TABLE orders AS SELECT 1 AS id, 'kept' AS note")
    any_project.write("sources/raw.yml", "sources:\n  - {name: raw_orders, table: orders}\n")
    any_project.model("orders", 'SELECT id FROM __source("raw_orders")')

    error = any_project.build(expect=1).model("orders")["error"]

    assert error["code"] == "not_ours" and "raw_orders" in error["detail"]
    assert any_project.sql("SELECT * FROM orders") == [(1, "kept")]
    any_project.build("--adopt")
    any_project.build()
    assert any_project.sql("SELECT * FROM orders") == [(1,)]


def test_sinks_of_one_table_keep_each_others_grants_indexes_and_comments(project):
    reader = project.role()
    sink = "materialized sink, table events"
    fittings = f'grants (select ["{reader}"]), indexes [(columns [id])], description "Events."'
    state = f"""SELECT has_table_privilege('{reader}', 'events', 'SELECT'),
                       (SELECT count(*) FROM pg_indexes WHERE tablename = 'events'),
                       obj_description('events'::regclass)"""
    project.model("web", "SELECT 1 AS id", f"{sink}, {fittings}")
    project.model("store", "SELECT 2 AS id", sink)

    project.build("-s", "web")
    project.build("-s", "store")
    assert project.sql(state) == [(True, 1, "Events.")]

    project.model("web", "SELECT 1 AS id", sink)
    project.build("-s", "store")
    assert project.sql(state) == [(False, 0, None)]


def test_a_model_sees_the_destination_that_its_pre_hook_made(any_project):
    hook = "CREATE TABLE IF NOT EXISTS sent (id int, note text DEFAULT 'mine')"
    any_project.model("sent", "SELECT 1 AS id", f'materialized sink, pre_hooks ["{hook}"]')
    any_project.build()

    assert any_project.sql("SELECT * FROM sent") == [(1, "mine")]


def test_a_model_starts_afresh_when_its_pre_hook_drops_the_destination(any_project):
    header = "materialized incremental, incremental_strategy append"
    any_project.model("log", "SELECT 1 AS id", f'{header}, pre_hooks ["DROP TABLE IF EXISTS log"]')
    any_project.build()
    any_project.build()

    assert any_project.sql("SELECT * FROM log") == [(1,)]


@pytest.mark.parametrize("kind", ["pre_hooks", "post_hooks"])
def test_hooks_may_not_leave_a_transaction_open(any_project, kind):
    hooks = '"BEGIN", "CREATE TABLE notes (id int)"'
    any_project.model("orders", "SELECT 1 AS id", f"{kind} [{hooks}]")

    error = any_project.build(expect=1).model("orders")["error"]

    assert error["code"] == "hook_failed" and "left a transaction open" in error["message"]
    any_project.model("orders", "SELECT 1 AS id", f'{kind} [{hooks}, "COMMIT"]')
    any_project.build()
    assert any_project.sql("SELECT count(*) FROM notes") == [(0,)]


def test_a_setting_made_inside_a_hooks_block_does_not_reach_the_next_model(project):
    hook = "DO $$ BEGIN SET timezone = 'Asia/Tokyo'; END $$"
    project.model("first", "SELECT 1 AS id", f'pre_hooks ["{hook}"]')
    project.model("second", """SELECT current_setting('timezone') FROM __ref("first")""")
    project.build("--concurrency", "1")

    assert project.sql("SELECT * FROM second") == [("UTC",)]


def test_a_connection_that_ended_while_it_was_idle_is_made_again(project):
    project.settings["connections"]["other"] = project.address.options
    project.configure('[targets.dev]\nconnection = "main"')
    project.sql("CREATE TABLE raw AS SELECT 1 AS id")
    project.write("sources/raw.yml", "sources:\n  - {name: raw, catalog: other}\n")
    end_the_idle = """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                      WHERE datname = current_database() AND state = 'idle'"""
    project.model("slow", "SELECT 2 AS n FROM pg_sleep(1.1)", f'post_hooks ["{end_the_idle}"]')
    project.model("late", 'SELECT * FROM __source("raw") AS raw, __ref("slow") AS slow')

    project.build("--concurrency", "1")

    assert project.sql("SELECT * FROM late") == [(1, 2)]


def test_a_deferred_audit_that_could_not_run_is_reported_and_retried_alone(project):
    header = "columns (id (audits [relationships (to {}, field id)]))"
    append = "materialized incremental, incremental_strategy append"
    project.model("first", "SELECT 1 AS id", f"{append}, {header.format('second')}")
    project.model("second", "SELECT 1 / 0 AS id", header.format("first"))

    for flags in ([], ["--retry"]):
        result = project.run("build", *flags, expect=1)
        assert 'audit "relationships" did not run' in result.stderr
        assert "after its deferred audits" not in result.stdout

    project.model("second", "SELECT 1 AS id WHERE false", header.format("first"))
    retried = project.build("--retry", expect=1)
    assert retried.model("second")["status"] == "success"
    assert retried.model("first")["audits"][0]["outcome"] == "error"
    assert project.sql("TABLE first") == [(1,)]


def test_a_relationships_field_matches_like_any_column_of_the_header(project):
    audit = "columns (id (audits [relationships (to customers, field {})]))"
    project.model("customers", 'SELECT 1 AS "Id"')
    project.model("orders", "SELECT 1 AS id", audit.format("id"))
    project.run("check")
    assert project.build().model("orders")["audits"][0]["outcome"] == "pass"

    project.model("orders", "SELECT 1 AS id", audit.format("key"))
    assert project.build(expect=1).model("orders")["error"]["code"] == "unknown_column"


def test_a_step_that_ends_the_hosts_transaction_fails_its_model(project):
    project.model("ledger", "SELECT 1 AS id", "materialized unbalanced")

    result = project.build(expect=1, env={"INGOT_PLUGIN_PATH": plugin_folder("faulty_levels")})

    assert result.model("ledger")["error"]["code"] == "plugin_error"


@pytest.mark.sweep
def test_the_kit_stays_out_of_a_catalog_that_the_defaults_name(project, new_database):
    other = new_database()
    project.settings["connections"]["other"] = other.options
    project.configure('[targets.dev]\nconnection = "main"\n[path_defaults.out]\ncatalog = "other"')
    project.model("out/sent", "SELECT 1 AS id", "materialized sink")

    project.run("plugin", "test", "sink", "--model", "sent")

    with other.connect() as connection:
        scratch = "SELECT nspname FROM pg_namespace WHERE nspname LIKE 'ingot_kit%'"
        assert connection.execute(scratch).fetchall() == []


def test_plan_does_not_take_another_sinks_query_for_a_change(project):
    project.model("web", "SELECT 1 AS id", "materialized sink, table events")
    project.model("store", "SELECT 2 AS id", "materialized sink, table events")
    project.build()

    models = project.run("plan", "--json").json["models"]

    assert [model["reason"] for model in models] == ["it runs on every build"] * 2


def test_a_rule_that_drops_rows_may_qualify_its_columns(any_project):
    rule = 'expectations [(name positive, expression "orders.qty > 0", action drop)]'
    any_project.model("orders", "SELECT * FROM (VALUES (1), (-1), (NULL)) AS v (qty)", rule)
    any_project.build()

    assert any_project.sql("SELECT qty FROM orders") == [(1,)]
