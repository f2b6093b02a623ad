"""Old snapshots, standbys and subscribers keep whole rows while a table is changed in place."""

from contextlib import closing

import pytest
from support import Server, Standby, wait_until
from support.postgres import create_database
from support.replication import PUBLISHER_SETTINGS, SUBSCRIBER_SETTINGS, PublishedProject

TEN = "SELECT {} FROM generate_series(1, 10) AS i"
FEEDBACK = "SELECT 1 FROM pg_stat_replication WHERE backend_xmin IS NOT NULL"
TOTAL = "SELECT count(*), sum(amount) FROM marts.{}"


@pytest.fixture(scope="module")
def servers():
    with Server(PUBLISHER_SETTINGS) as publisher, Server(SUBSCRIBER_SETTINGS) as subscriber:
        yield publisher, subscriber


@pytest.fixture
def published(tmp_path, servers):
    publisher, subscriber = servers
    addresses = create_database(publisher.address), create_database(subscriber.address)
    with closing(PublishedProject(tmp_path, *addresses, subscriber.log)) as project:
        yield project


def old_snapshot(session):
    session.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    return session


def refer_to(project, table, action=""):
    project.sql(f"""CREATE TABLE marts.{table}_child
            (id int REFERENCES marts.{table} (id) {action});
        INSERT INTO marts.{table}_child VALUES (1), (2);
        ALTER TABLE marts.{table}_child OWNER TO {project.builder}""")


def test_an_old_snapshot_sees_the_values_of_a_column_that_a_refill_adds(published):
    names = ["keyless", "keyed", "referred"]
    for name in names:
        published.model(name, TEN.format("i AS id, i AS amt"))
    published.build()
    published.sql("""ALTER TABLE marts.keyed ADD PRIMARY KEY (id);
        ALTER TABLE marts.referred ADD PRIMARY KEY (id)""")
    refer_to(published, "referred")
    published.subscribe("TABLE marts.keyless, marts.keyed")
    for name in names:
        published.model(name, TEN.format("i AS id, i * 10 AS amount"))
        published.on_replica(f"ALTER TABLE marts.{name} ADD amount int")
    session = old_snapshot(published.connect())

    published.build("--allow-published-ddl")

    for name in names:
        assert session.execute(TOTAL.format(name)).fetchone() == (10, 550), name
    published.check_subscriber()


@pytest.mark.parametrize("amount", ["i AS amount, 1 AS extra", "i::bigint AS amount"])
def test_a_table_that_cannot_be_frozen_waits_for_old_snapshots(published, amount):
    published.model("t", TEN.format("i AS id, i AS amount"))
    published.build()
    published.sql("ALTER TABLE marts.t ADD PRIMARY KEY (id)")
    refer_to(published, "t")
    published.subscribe()
    published.configure('[settings]\nlock_wait = "100ms"')
    published.model("t", TEN.format(f"i AS id, {amount}"))
    published.on_replica("ALTER TABLE marts.t ADD extra int, ALTER amount TYPE bigint")
    session = old_snapshot(published.connect())

    error = published.build("--allow-published-ddl", expect=1).model("t")["error"]

    assert "older snapshot" in error["detail"]
    assert session.execute(TOTAL.format("t")).fetchone() == (10, 55)
    session.execute("COMMIT")
    published.build("--allow-published-ddl")
    published.check_subscriber()


def test_an_exclusive_lock_waits_for_the_snapshots_on_a_standby(published, servers):
    published.model("indexed", TEN.format("i AS id, i AS amount"), "indexes [(columns [id])]")
    published.model("keyless", TEN.format("i AS id, i AS amount"))
    published.build()
    published.sql("CREATE PUBLICATION feed FOR TABLE marts.keyless")
    names = ["indexed", "keyless"]
    for name in names:
        published.model(name, TEN.format("i AS id, 1 AS amount"))
    with Standby(servers[0]) as standby:
        standby.catch_up()
        session = published.address.but(host=standby.address.host).connect()
        session.execute("ALTER SYSTEM SET wal_receiver_status_interval = 1")
        session.execute("SELECT pg_reload_conf()")
        old_snapshot(session).execute("TABLE marts.indexed; TABLE marts.keyless")
        wait_until(lambda: published.sql(FEEDBACK), "feedback")

        published.configure('[settings]\nlock_wait = "100ms"')
        refused = published.build(expect=1)

        standby.catch_up()
        for name in names:
            assert "standby" in refused.model(name)["error"]["detail"]
            assert session.execute(TOTAL.format(name)).fetchone() == (10, 55)
        session.close()
        published.configure('[settings]\nlock_wait = "60s"')
        published.build()
    assert [published.sql(TOTAL.format(name)) for name in names] == [[(10, 10)]] * 2


RANKED = "indexes [(columns [id], unique true), (columns [rank], unique true)]"


def test_unique_values_move_between_rows_under_a_foreign_key(published):
    actions = {"plain": "", "cascading": "ON DELETE CASCADE", "strict": "ON DELETE RESTRICT"}
    for name in actions:
        published.model(name, TEN.format("i AS id, i AS rank"), RANKED)
    published.build()
    published.sql("ALTER TABLE marts.plain ALTER rank SET NOT NULL")
    for name, action in actions.items():
        refer_to(published, name, action)
        published.model(name, TEN.format("i AS id, 11 - i AS rank"), RANKED)
    published.subscribe()

    published.build()

    for name in actions:
        ranks = published.sql(f"SELECT rank FROM marts.{name} ORDER BY id")
        assert ranks == [(rank,) for rank in range(10, 0, -1)]
        assert published.sql(f"TABLE marts.{name}_child ORDER BY 1") == [(1,), (2,)]
        published.model(name, TEN.format("i AS id, 1 AS rank"), RANKED)
    for model in published.build(expect=1).json["models"]:
        assert "duplicate key" in model["error"]["message"]
    published.check_subscriber()


def test_a_merge_that_moves_unique_values_names_a_strategy_that_can(published):
    header = f"materialized incremental, unique_key [id], {RANKED}"
    published.model("t", TEN.format("i AS id, i AS rank"), header)
    published.build()
    reversed_ranks = TEN.format("i AS id, 11 - i AS rank")
    published.model("t", reversed_ranks, header)
    assert "delete_insert" in published.build(expect=1).model("t")["error"]["hint"]

    published.model("t", reversed_ranks, f"{header}, incremental_strategy delete_insert")
    published.build()

    assert published.sql("SELECT rank FROM marts.t WHERE id = 1") == [(10,)]


def test_a_subscriber_without_a_key_loses_the_right_one_of_two_equal_rows(published):
    pairs = {
        "numbers": ("1.0", "1.00", "numeric"),
        "spans": ("'1 day'", "'24 hours'", "interval"),
        "zeros": ("'0'", "'-0'", "float8"),
    }

    def build(both):
        for name, (first, second, kind) in pairs.items():
            values = [first, second] if both else [first]
            rows = ", ".join(f"({value}::{kind})" for value in [*values, "'2'", "'3'", "'4'"])
            published.model(name, f"SELECT * FROM (VALUES {rows}) AS v (a)")
        return published.build()

    build(both=True)
    published.subscribe()
    assert build(both=True).model("numbers")["rows_affected"] == 0

    build(both=False)

    published.check_subscriber()


@pytest.mark.parametrize("keys", ["", ', expectations [(name low, expression "id < 9")]'])
def test_a_full_refresh_of_a_native_view_locks_nobody_out_unless_it_binds_anew(published, keys):
    header = "materialized materialized_view, storage native, indexes [(columns [id], unique true)]"
    create = f"""CREATE TABLE raw AS {TEN.format("i AS id, i AS amount")};
        GRANT SELECT ON raw TO {published.builder}"""
    published.sql(create)
    published.configure('[settings]\nlock_wait = "1s"')
    published.model("t", "SELECT * FROM public.raw", header + keys)
    published.build()
    published.sql("UPDATE raw SET amount = 1")
    session = old_snapshot(published.connect())
    session.execute("TABLE marts.t")

    result = published.build("--full-refresh")

    assert not keys or result.model("t")["expectations"][0]["failed_rows"] == 2
    assert session.execute(TOTAL.format("t")).fetchone() == (10, 55)
    session.execute("COMMIT")
    assert published.sql(TOTAL.format("t")) == [(10, 10)]
    published.sql(f"ALTER TABLE raw RENAME TO backup; {create}")
    published.build("--full-refresh")
    assert published.sql(TOTAL.format("t")) == [(10, 55)]
