"""materialized_view: policies, reasons, storage, and the refresh command."""

import signal
import time

import pytest
from support import wait_until
from support.views import (
    VIEW,
    add_totals,
    change_logs,
    create_orders,
    declare_sources,
    refresh,
    totals,
)

STORAGES = ["table", "native"]


def test_a_refresh_rewrites_only_the_touched_keys(project):
    create_orders(project)
    add_totals(project)
    assert project.build().model("totals")["reason"] == "first build"
    versions = "SELECT xmin::text FROM totals WHERE customer = 3"
    untouched = project.sql(versions)
    assert refresh(project)["refresh"] == "none"

    project.sql("UPDATE orders SET customer = 2 WHERE id = 1")
    planned = project.run("plan", "--json").model("totals")
    assert totals(project) == {1: 3, 2: 7, 3: 11}
    built = project.build().model("totals")
    for key in ("action", "refresh", "reason"):
        assert planned[key] == built[key]
    assert (built["refresh"], built["rows_affected"]) == ("incremental", 4)
    assert totals(project) == {1: 2, 2: 8, 3: 11}
    assert project.sql(versions) == untouched


UNSAFE = {
    "random()": "SELECT id, random() AS r FROM orders",
    "now()": "SELECT id FROM orders WHERE now() > '2020-01-01'",
    "CURRENT_DATE": "SELECT id, current_date AS day FROM orders",
    "'today'": "SELECT id, 'today'::date AS day FROM orders",
    "'now'": "SELECT id, 'now'::text::timestamptz AS at FROM orders",
    "age()": "SELECT id, age(timestamp '2020-01-01') FROM orders",
    "rate() (not declared IMMUTABLE)": "SELECT id, qty * rate() AS qty FROM orders",
    "shifted()": "SELECT id, qty ### 1 AS qty FROM orders",
    "clock_timestamp()": "SELECT id FROM stamped",
    "system column": "SELECT id, xmin::text AS version FROM orders",
    "LIMIT": "SELECT id FROM orders ORDER BY id LIMIT 3",
    'in view "public.top"': "SELECT id FROM top",
    "no GROUP BY": "SELECT sum(qty) FROM orders",
    "PARTITION BY": "SELECT id, rank() OVER (ORDER BY qty) FROM orders",
    "in common": """SELECT id, sum(qty) OVER (PARTITION BY id), max(id) OVER (PARTITION BY qty)
        FROM orders""",
    "ROLLUP": "SELECT customer, sum(qty) FROM orders GROUP BY ROLLUP (customer)",
    "subquery": "SELECT id FROM orders WHERE qty > (SELECT avg(qty) FROM orders)",
    "LATERAL": "SELECT o.id, l.n FROM orders o, LATERAL (SELECT o.id + qty AS n FROM orders) l",
    "recursive": "WITH RECURSIVE r AS (SELECT id FROM orders UNION SELECT 0 FROM r) TABLE r",
    "give it an ORDER BY": "SELECT customer, array_agg(id) FROM orders GROUP BY 1",
    "no output column": "SELECT sum(qty) FROM orders GROUP BY customer",
    "joined only on computed": """SELECT o.id FROM orders o
        JOIN (SELECT customer, max(qty) FROM orders GROUP BY 1) m ON m.max = o.qty""",
    "pg_class": "SELECT id FROM orders JOIN pg_class ON relpages = id",
    "change_capture: true": "SELECT id FROM undeclared",
    "unlogged": "SELECT id FROM fleeting",
    "row security": "SELECT id FROM guarded",
    "native materialized view": "SELECT id FROM frozen",
    "inheritance": "SELECT id FROM ancestor",
    "read its parent": "SELECT id FROM part",
}


def test_what_is_not_proved_safe_is_refreshed_in_full_and_says_why(project):
    create_orders(project)
    project.sql("""
        CREATE FUNCTION rate() RETURNS int STABLE RETURN (SELECT max(id) FROM orders);
        CREATE FUNCTION shifted(a int, b int) RETURNS int VOLATILE RETURN a + b;
        CREATE OPERATOR ### (function = shifted, leftarg = int, rightarg = int);
        CREATE VIEW stamped AS SELECT id FROM orders WHERE clock_timestamp() IS NOT NULL;
        CREATE VIEW top AS SELECT id FROM orders LIMIT 1;
        CREATE TABLE undeclared (id int);
        CREATE UNLOGGED TABLE fleeting (id int);
        CREATE TABLE guarded (id int); ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
        CREATE MATERIALIZED VIEW frozen AS SELECT 1 AS id;
        CREATE TABLE ancestor (id int); CREATE TABLE heir () INHERITS (ancestor);
        CREATE TABLE whole (id int) PARTITION BY LIST (id);
        CREATE TABLE part PARTITION OF whole DEFAULT""")
    declare_sources(project, "orders", "fleeting", "guarded", "frozen", "ancestor", "part")
    for number, query in enumerate(UNSAFE.values()):
        project.model(f"view_{number}", query, VIEW)
    project.build()
    result = project.build()
    for number, words in enumerate(UNSAFE):
        view = result.model(f"view_{number}")
        assert view["refresh"] == "full", words
        assert words in view["reason"]


@pytest.mark.parametrize("policy", ["incremental", "incremental_strict"])
def test_an_incremental_policy_refuses_a_query_that_cannot_be(project, policy):
    create_orders(project)
    project.model("totals", UNSAFE["random()"], f"{VIEW}, refresh_policy {policy}")
    error = project.build(expect=1).model("totals")["error"]
    assert (error["code"], error["file"]) == ("not_incremental", "models/totals.sql")
    assert "random()" in error["message"]
    assert project.sql("SELECT to_regclass('totals')") == [(None,)]


def test_only_the_strict_policy_refuses_a_full_refresh_that_it_was_not_asked_for(project):
    create_orders(project)
    policies = ["auto", "incremental", "incremental_strict", "full"]
    for policy in policies:
        add_totals(project, f"refresh_policy {policy}", name=f"by_{policy}")
    project.build()
    project.sql("TRUNCATE orders; INSERT INTO orders VALUES (1, 1, 1)")

    result = project.build(expect=1)
    assert "truncated" in result.model("by_incremental_strict")["error"]["message"]
    assert totals(project, "by_incremental_strict") == {1: 3, 2: 7, 3: 11}
    for policy in ("auto", "incremental", "full"):
        assert result.model(f"by_{policy}")["refresh"] == "full"
        assert totals(project, f"by_{policy}") == {1: 1}

    project.build("--full-refresh")
    project.sql("INSERT INTO orders VALUES (2, 1, 1)")
    result = project.build()
    kinds = [result.model(f"by_{policy}")["refresh"] for policy in policies]
    assert kinds == ["incremental", "incremental", "incremental", "full"]


def test_auto_alone_goes_full_when_most_rows_changed(project):
    create_orders(project)
    add_totals(project)
    add_totals(project, "refresh_policy incremental", name="forced")
    project.build()
    # More keys than are ever written out as a list.
    project.sql("INSERT INTO orders SELECT n, nullif(n, 7), 1 FROM generate_series(7, 51000) AS n")
    result = project.run("refresh", "--json", "--verify")
    assert "cheaper" in result.model("totals")["reason"]
    assert result.model("forced")["refresh"] == "incremental"
    assert totals(project, "forced") == totals(project)


def test_a_view_is_full_and_says_so_where_changes_cannot_be_captured(any_project):
    create_orders(any_project)
    if any_project.engine == "citus":
        any_project.sql("SELECT create_distributed_table('orders', 'id')")
    add_totals(any_project)
    any_project.build()
    any_project.sql("DELETE FROM orders WHERE id = 1")
    result = refresh(any_project, "--verify")
    assert totals(any_project) == {1: 2, 2: 7, 3: 11}
    if any_project.engine != "postgres":
        assert result["refresh"] == "full"
        assert any_project.engine in result["reason"].lower()
        add_totals(any_project, "refresh_policy incremental")
        assert "capture" in any_project.run("build", expect=(1, 2)).stderr


def test_on_citus_a_local_view_is_incremental_and_a_distributed_one_is_full(citus_project):
    create_orders(citus_project)
    add_totals(citus_project)
    add_totals(citus_project, "distributed_by customer", name="spread")
    citus_project.build()
    citus_project.sql("DELETE FROM orders WHERE id = 1")
    result = citus_project.run("refresh", "--json", "--verify")
    assert result.model("totals")["refresh"] == "incremental"
    assert "distributed" in result.model("spread")["reason"]
    assert totals(citus_project, "spread") == totals(citus_project) == {1: 2, 2: 7, 3: 11}


@pytest.mark.parametrize("storage", STORAGES)
def test_edited_sql_is_live_after_a_normal_build(project, storage):
    create_orders(project)
    add_totals(project, f"storage {storage}")
    project.build()
    query = "SELECT customer, sum(qty * 2) AS qty FROM orders GROUP BY customer"
    project.model("totals", query, f"{VIEW}, storage {storage}")
    project.build()
    assert totals(project) == {1: 6, 2: 14, 3: 22}


@pytest.mark.parametrize("storage", STORAGES)
def test_one_build_gives_both_a_new_index_and_a_new_row(project, storage):
    create_orders(project)
    add_totals(project, f"storage {storage}")
    project.build()
    project.sql("INSERT INTO orders VALUES (7, 4, 1)")
    add_totals(project, f"storage {storage}, indexes [(columns [customer], unique true, name ix)]")
    project.build()
    assert totals(project)[4] == 1
    assert project.sql("SELECT indexname FROM pg_indexes WHERE tablename = 'totals'") == [("ix",)]


@pytest.mark.parametrize("storage", STORAGES)
def test_a_failed_audit_shows_readers_nothing(project, storage):
    create_orders(project)
    add_totals(project, f'storage {storage}, audits [expression_is_true (expression "qty >= 0")]')
    project.build()
    project.sql("INSERT INTO orders VALUES (7, 4, -1), (8, 1, 1)")
    refresh(project, expect=1)
    assert totals(project) == {1: 3, 2: 7, 3: 11}
    project.sql("DELETE FROM orders WHERE id = 7")
    refresh(project)
    assert totals(project) == {1: 4, 2: 7, 3: 11}


def test_a_native_view_with_a_unique_index_is_refreshed_under_an_open_reader(project):
    create_orders(project)
    project.configure('[settings]\nlock_wait = "1s"')
    add_totals(project, "storage native, indexes [(columns [customer], unique true)]")
    project.build()
    assert project.sql("SELECT matviewname FROM pg_matviews") == [("totals",)]
    project.sql("DELETE FROM orders WHERE customer > 1")
    reader = project.connect()
    with reader.transaction():
        reader.execute("SELECT * FROM totals")
        assert refresh(project, "--verify")["refresh"] == "full"
    assert totals(project) == {1: 3}


def test_a_changed_view_function_or_zone_underneath_starts_afresh(project):
    create_orders(project)
    scale = "CREATE OR REPLACE FUNCTION scale_up(n int) RETURNS int IMMUTABLE RETURN n * {}"
    staged = 'SELECT customer, scale_up(qty) AS qty FROM __source("orders") WHERE id > {}'
    project.sql(scale.format(1))
    project.model("staged", staged.format(0), "materialized view")
    query = 'SELECT customer, sum(qty) AS qty FROM __ref("staged") GROUP BY 1'
    project.model("totals", query, f"{VIEW}, refresh_policy incremental_strict")
    project.build()
    assert project.build().model("totals")["refresh"] == "none"

    project.model("staged", staged.format(4), "materialized view")
    project.build()
    assert totals(project) == {3: 11}
    project.sql(scale.format(10))
    refresh(project)
    assert totals(project) == {3: 110}
    project.configure('[settings]\ntimezone = "Asia/Tokyo"')
    assert refresh(project)["refresh"] == "full"


def test_views_follow_an_incremental_model_and_each_other(project):
    create_orders(project, capture=False)
    merge = "materialized incremental, incremental_strategy merge, unique_key [id]"
    project.model("merged", 'SELECT * FROM __source("orders")', merge)
    query = 'SELECT customer, sum(qty) AS qty FROM __ref("merged") GROUP BY 1'
    project.model("totals", query, VIEW)
    project.model("large", 'SELECT * FROM __ref("totals") WHERE qty > 5', VIEW)
    project.build()
    project.sql("UPDATE orders SET qty = 20 WHERE id = 1")
    assert project.build().model("large")["refresh"] == "incremental"
    assert totals(project, "large") == {1: 22, 2: 7, 3: 11}


def test_a_key_with_a_declared_type_is_matched_as_it_is_stored(project):
    create_orders(project)
    query = "SELECT customer / 2.0 AS customer, qty > 0 AS sold FROM orders"
    project.model("totals", query, f"{VIEW}, columns (customer (type NUMERIC(5,0)))")
    project.build()
    project.sql("DELETE FROM orders WHERE id = 1")
    assert refresh(project, "--verify")["refresh"] == "incremental"
    assert project.sql("SELECT customer FROM totals ORDER BY 1") == [(1,), (1,), (1,), (2,), (2,)]


def test_a_rule_may_name_its_view(project):
    create_orders(project)
    rule = 'expectations [(name large, expression "totals.qty > 3", action drop)]'
    add_totals(project, f"refresh_policy incremental, {rule}")
    project.build()
    project.sql("DELETE FROM orders WHERE id = 4")
    assert refresh(project, "--verify")["refresh"] == "incremental"
    assert totals(project) == {3: 11}


def test_text_of_equal_numbers_is_not_taken_for_a_key(project):
    project.sql("CREATE TABLE prices (price numeric); INSERT INTO prices VALUES (1.0)")
    declare_sources(project, "prices")
    project.model("totals", "SELECT price::text, count(*) FROM prices GROUP BY prices.price", VIEW)
    project.build()
    project.sql("INSERT INTO prices VALUES (1.00)")
    refresh(project)
    assert project.sql("SELECT count FROM totals") == [(2,)]


def test_a_bad_row_that_came_and_went_does_not_jam_the_view(project):
    create_orders(project)
    project.model("totals", "SELECT 60 / qty AS share, count(*) FROM orders GROUP BY 1", VIEW)
    project.build()
    project.sql("INSERT INTO orders VALUES (7, 1, 0); UPDATE orders SET qty = 1 WHERE id = 7")
    assert "division by zero" in refresh(project)["reason"]
    assert project.sql("SELECT count FROM totals WHERE share = 60") == [(2,)]
    assert refresh(project)["refresh"] == "none"


def test_a_foreign_key_to_the_view_is_never_cascaded(project):
    create_orders(project)
    add_totals(project, "indexes [(columns [customer], unique true)]")
    project.build()
    project.sql("""CREATE TABLE notes (customer int REFERENCES totals (customer) ON DELETE CASCADE);
        INSERT INTO notes VALUES (1); DELETE FROM orders WHERE id = 1""")
    assert "foreign key" in refresh(project)["reason"]
    assert (totals(project)[1], project.sql("TABLE notes")) == (2, [(1,)])


def test_verify_finds_edits_that_left_no_trace_and_a_truncate_is_noticed_anyway(project):
    create_orders(project)
    add_totals(project)
    project.build()
    assert refresh(project, "--verify")["verified"] is True
    project.sql("DELETE FROM totals WHERE customer = 1; INSERT INTO totals TABLE totals")
    project.sql(f"DELETE FROM {change_logs(project, own=True)[0]}")
    assert "1 missing, 2 extra" in refresh(project, "--verify", expect=1)["error"]["message"]

    project.sql("TRUNCATE totals")
    assert refresh(project, "--verify")["refresh"] == "full"
    assert totals(project) == {1: 3, 2: 7, 3: 11}


def refreshed(project, *flags):
    return {view["name"] for view in project.run("refresh", "--json", *flags).json["models"]}


def age_state(project, seconds):
    """Makes every view's last refresh that much older."""
    earlier = f'"refreshed_at":{int(time.time()) - seconds}'
    replaced = rf"""regexp_replace(document, '"refreshed_at":\d+', '{earlier}')"""
    project.sql(f"UPDATE _ingot.ingot_state SET document = {replaced}")


def test_due_takes_only_the_views_whose_time_has_come(any_project):
    create_orders(any_project)
    any_project.model("copy", 'SELECT * FROM __source("orders")')
    add_totals(any_project, name="unscheduled")
    add_totals(any_project, 'refresh_schedule "EVERY 1 HOURS"', name="often")
    add_totals(any_project, 'refresh_schedule "0 0 29 2 *"', name="rarely")
    assert refreshed(any_project, "--due") == {"often", "rarely"}
    assert refreshed(any_project, "--due") == set()
    age_state(any_project, 3600)
    assert refreshed(any_project, "--due") == {"often"}
    assert refreshed(any_project) == {"unscheduled", "often", "rarely"}
    assert refreshed(any_project, "--exclude", "often") == {"unscheduled", "rarely"}
    assert refreshed(any_project, "--due", "--select", "unscheduled") == set()
    for flags in ([], ["--due"]):
        refusal = any_project.run("refresh", "--select", "copy", *flags, expect=2)
        assert "no materialized view" in refusal.stderr


def test_watch_sleeps_until_a_view_is_due_and_ends_on_a_signal(project):
    create_orders(project)
    add_totals(project)
    assert "refresh_schedule" in project.run("refresh", "--watch", expect=2).stderr
    add_totals(project, 'refresh_schedule "EVERY 1 HOURS"')
    project.build()
    project.sql("DELETE FROM orders WHERE customer > 1")
    age_state(project, 3598)
    watcher = project.start("refresh", "--watch")
    wait_until(lambda: totals(project) == {1: 3})
    watcher.send_signal(signal.SIGTERM)
    watcher.finish(expect=143)


def test_a_refresh_is_incremental_through_pgbouncer(project, pgbouncer):
    create_orders(project)
    add_totals(project)
    project.build()
    project.sql("DELETE FROM orders WHERE id = 1")
    assert refresh(project, "--verify")["refresh"] == "incremental"
    assert totals(project) == {1: 2, 2: 7, 3: 11}
