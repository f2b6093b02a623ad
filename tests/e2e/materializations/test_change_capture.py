"""Change capture never gets in a writer's way, and knows when it may have missed something."""

import pytest
from support import wait_until
from support.views import (
    VIEW,
    add_totals,
    capture_triggers,
    change_logs,
    create_orders,
    declare_sources,
    refresh,
    totals,
)


@pytest.fixture
def captured(project):
    create_orders(project)
    add_totals(project)
    project.build()
    return project


def expected(project):
    return dict(project.sql("SELECT customer, sum(qty) FROM orders GROUP BY 1"))


def test_every_way_of_writing_is_captured(captured):
    writer = captured.role("writer")
    captured.sql(f"GRANT ALL ON orders TO {writer}")
    connection = captured.connect(writer)
    with connection.cursor().copy("COPY orders FROM STDIN") as copy:
        copy.write("7\t4\t1\n")
    connection.execute("""INSERT INTO orders VALUES (1, 5, 1), (8, 6, 1)
        ON CONFLICT (id) DO UPDATE SET customer = excluded.customer""")
    connection.execute("""MERGE INTO orders USING (VALUES (3), (9)) AS v (id) ON orders.id = v.id
        WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (9, 7, 1)""")
    captured.sql("SET session_replication_role = replica; DELETE FROM orders WHERE id = 5")
    assert refresh(captured)["refresh"] == "incremental"
    assert totals(captured) == {1: 2, 2: 4, 3: 6, 4: 1, 5: 1, 6: 1, 7: 1}


WRITE = "UPDATE orders SET qty = qty + 1"
INTERRUPTIONS = [
    f"DROP TABLE {{log}}; {WRITE}",
    f"{WRITE}; TRUNCATE {{log}}",
    f"DROP FUNCTION {{log}} CASCADE; {WRITE}",
    f"ALTER TABLE orders DISABLE TRIGGER USER; {WRITE}; ALTER TABLE orders ENABLE TRIGGER USER",
    f"ALTER TABLE orders RENAME customer TO c; {WRITE}; ALTER TABLE orders RENAME c TO customer",
    "ALTER TABLE orders ALTER qty TYPE int USING qty * 2",
    "ALTER TABLE orders ALTER customer TYPE bigint; INSERT INTO orders VALUES (7, 1e12, 1)",
    f"ALTER TABLE orders DROP customer; {WRITE}; ALTER TABLE orders ADD customer int DEFAULT 1",
    f"""ALTER TABLE orders RENAME TO old; CREATE TABLE orders AS TABLE old; {WRITE};
        DELETE FROM old""",
]


def test_tampering_breaks_no_writer_and_forces_one_full_refresh(captured):
    writer = captured.connect()
    for statements in INTERRUPTIONS:
        for statement in statements.format(log=change_logs(captured)[0]).split(";"):
            writer.execute(statement)
        assert refresh(captured)["refresh"] == "full", statements
        assert totals(captured) == expected(captured)
        writer.execute(WRITE)
        assert refresh(captured)["refresh"] == "incremental", statements
        assert totals(captured) == expected(captured)
    assert capture_triggers(captured) == 3

    writer.execute("DROP SCHEMA _ingot CASCADE")
    writer.execute(WRITE)


def test_partitions_that_come_and_go_are_noticed(project):
    project.sql("""
        CREATE TABLE orders (id int, customer int, qty int) PARTITION BY LIST (id);
        CREATE TABLE one PARTITION OF orders FOR VALUES IN (1);
        CREATE TABLE rest PARTITION OF orders DEFAULT PARTITION BY LIST (qty);
        CREATE TABLE leaf PARTITION OF rest DEFAULT;
        INSERT INTO orders VALUES (1, 1, 1), (2, 2, 2)""")
    declare_sources(project, "orders")
    add_totals(project)
    project.build()
    for statements, kind in [
        ("INSERT INTO rest VALUES (3, 3, 3); INSERT INTO leaf VALUES (4, 4, 4)", "incremental"),
        ("UPDATE orders SET id = 1, customer = 9 WHERE id = 2", "incremental"),
        ("CREATE TABLE five PARTITION OF orders FOR VALUES IN (5)", "full"),
        ("INSERT INTO five VALUES (5, 5, 5)", "incremental"),
        ("ALTER TABLE orders DETACH PARTITION one", "full"),
        ("DELETE FROM one", "none"),
    ]:
        project.sql(statements)
        assert refresh(project)["refresh"] == kind, statements
        assert totals(project) == expected(project)


def test_a_renamed_enum_label_is_noticed(project):
    project.sql("""CREATE TYPE mood AS ENUM ('sad', 'fine'); CREATE TABLE days (mood mood);
        INSERT INTO days VALUES ('sad')""")
    declare_sources(project, "days")
    project.model("totals", "SELECT mood, min(mood::text) AS word FROM days GROUP BY 1", VIEW)
    project.build()
    project.sql("INSERT INTO days VALUES ('fine')")
    assert refresh(project)["refresh"] == "incremental"
    project.sql("ALTER TYPE mood RENAME VALUE 'sad' TO 'low'")
    refresh(project)
    assert project.sql("SELECT word FROM totals ORDER BY 1") == [("fine",), ("low",)]


def test_one_table_serves_views_that_refresh_at_different_times(captured):
    add_totals(captured, name="other")
    captured.build()
    captured.sql("DELETE FROM orders WHERE id = 1")
    refresh(captured, "--select", "totals")
    captured.sql("DELETE FROM orders WHERE id = 3")
    assert refresh(captured, name="other")["refresh"] == "incremental"
    assert totals(captured, "other") == totals(captured) == {1: 2, 2: 4, 3: 11}
    assert [captured.sql(f"TABLE {log}") for log in change_logs(captured)] == [[], []]


@pytest.mark.parametrize("flags", [[], ["--full-refresh"]])
def test_a_write_that_commits_after_a_refresh_is_kept_for_the_next(captured, flags):
    slow = captured.connect()
    with slow.transaction():
        slow.execute("DELETE FROM orders WHERE id = 1")
        captured.sql("DELETE FROM orders WHERE id = 3")
        refresh(captured, *flags)
        assert totals(captured) == {1: 3, 2: 4, 3: 11}
    assert refresh(captured)["refresh"] == "incremental"
    assert totals(captured) == {1: 2, 2: 4, 3: 11}


def test_starting_capture_waits_for_an_open_writer_without_stopping_others(project):
    create_orders(project)
    add_totals(project, "refresh_policy incremental")
    slow = project.connect()
    with slow.transaction():
        slow.execute("DELETE FROM orders WHERE id = 1")
        build = project.start("build")
        wait_until(lambda: project.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        project.sql("SET lock_timeout = '10s'; DELETE FROM orders WHERE id = 3")
    build.finish()
    assert totals(project) == {1: 2, 2: 4, 3: 11}
    assert capture_triggers(project) == 3


def test_auto_builds_without_capture_when_a_writer_stays(project):
    create_orders(project)
    add_totals(project)
    slow = project.connect()
    with slow.transaction():
        slow.execute("DELETE FROM orders WHERE id = 1")
        project.build()
    assert refresh(project)["refresh"] == "full"
    assert totals(project) == {1: 2, 2: 7, 3: 11}
    assert refresh(project)["refresh"] == "none"


def test_capture_takes_no_subtransaction_ids(captured):
    writer = captured.connect()
    with writer.transaction():
        for _ in range(3):
            writer.execute(WRITE)
    query = f"SELECT count(DISTINCT xmin::text) FROM {change_logs(captured)[0]}"
    assert captured.sql(query) == [(1,)]


def test_a_log_is_closed_to_other_roles_and_bears_a_publication(project):
    create_orders(project)
    reader = project.role()
    project.sql(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO {reader}")
    add_totals(project, "columns (customer (type int))")
    project.build()
    (log,) = change_logs(project)
    rights = (
        "SELECT has_table_privilege(%s, %s, 'SELECT'), has_function_privilege(%s, %s, 'EXECUTE')"
    )
    assert project.sql(rights, [reader, log, reader, f"{log}()"]) == [(False, False)]

    project.sql(f"CREATE PUBLICATION logs FOR TABLE {log}; {WRITE}")
    assert refresh(project)["refresh"] == "incremental"


def test_a_source_is_captured_only_by_its_owner_and_only_if_it_says_so(project):
    create_orders(project, capture=False)
    builder = project.role("builder")
    project.sql(f"""GRANT ALL ON orders TO {builder}; GRANT CREATE ON SCHEMA public TO {builder};
        GRANT CREATE ON DATABASE {project.address.dbname} TO {builder}""")
    project.connect_through(project.address.but(user=builder))
    add_totals(project)
    declare_sources(project, "orders")
    assert "not owned" in refresh(project)["reason"]

    project.sql(f"ALTER TABLE orders OWNER TO {builder}")
    refresh(project)
    project.sql(WRITE)
    assert refresh(project)["refresh"] == "incremental"

    declare_sources(project, "orders", capture=False)
    assert "change_capture: true" in refresh(project)["reason"]
    assert (capture_triggers(project), change_logs(project)) == (0, [])


def test_capture_does_not_keep_a_table_model_from_being_swapped(project):
    query = 'SELECT customer, sum(qty) AS qty FROM __ref("orders") GROUP BY 1'
    project.model("orders", "SELECT 1 AS customer, 2 AS qty, 3 AS spare")
    project.model("totals", query, VIEW)
    project.build()
    identity = project.sql("SELECT 'orders'::regclass::oid")
    project.model("orders", "SELECT 5 AS qty, 1::bigint AS customer")
    assert "replaced" in project.build().model("totals")["reason"]
    assert project.sql("SELECT 'orders'::regclass::oid") != identity
    assert totals(project) == {1: 5}


def test_prune_removes_the_capture_of_a_view_that_is_gone(captured):
    add_totals(captured, name="other")
    captured.build()
    (captured.path / "models/other.sql").unlink()
    captured.run("prune")
    assert capture_triggers(captured) == 6
    captured.run("prune", "--yes")
    assert (capture_triggers(captured), len(change_logs(captured))) == (3, 1)
    assert len(change_logs(captured, own=True)) == 1
    captured.sql(WRITE)
    assert refresh(captured)["refresh"] == "incremental"


def test_a_failed_first_build_and_a_plan_leave_no_capture(project):
    create_orders(project)
    add_totals(project, "audits [row_count (min 99)]")
    project.run("plan")
    assert capture_triggers(project) == 0
    project.build(expect=1)
    assert (capture_triggers(project), change_logs(project)) == (0, [])


def test_awkward_names_stay_names(project):
    table, column = '"Odd \'""; $$ %s"', '"fits"", $1 é"'
    project.sql(f"""CREATE TABLE {table} ({column} text, fits int, entry int, "select" int);
        INSERT INTO {table} VALUES ('a', 1, 1, 1)""")
    source = "{name: odd, table: 'Odd ''\"; $$ %s', change_capture: true}"
    project.write("sources/odd.yml", f"sources: [{source}]")
    query = f"""SELECT {column}, fits, entry, "select", count(*) FROM __source("odd")
        WHERE {column} <> ') AND é' GROUP BY 1, 2, 3, 4"""
    project.model("totals", query, VIEW)
    project.build()
    project.sql(f"UPDATE {table} SET {column} = $v$'); --\\$v$")
    assert refresh(project, "--verify")["refresh"] == "incremental"
    assert project.sql("TABLE totals") == [("'); --\\", 1, 1, 1, 1)]
