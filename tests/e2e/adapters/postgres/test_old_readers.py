"""Old snapshots, standbys and pg_dump do not notice a build.

Every project builds as a role with no special rights, directly and through PgBouncer.
"""

import runpy
from contextlib import ExitStack, closing

import pytest
from support import REPOSITORY, PgBouncer, PostgresProject, Server, Standby, wait_until
from support.dumps import HeldDump, restored
from support.postgres import create_database

ROWS = "SELECT id, {0} AS version FROM generate_series(1, 3) AS id"
KEY = "indexes [(columns [id], unique true)]"
WORKING = "SELECT relname FROM pg_class WHERE relkind = 'r' AND starts_with(relname, '_ingot_')"

IN_PLACE = {
    "merged": "materialized incremental, incremental_strategy merge, unique_key [id]",
    "history": "materialized snapshot, unique_key [id], snapshot_strategy check, check_columns [*]",
    "sunk": "materialized sink, write_strategy (mode merge, key_columns [id])",
}


@pytest.fixture(params=["direct", "pooled"])
def open_project(request, tmp_path):
    with ExitStack() as stack:

        def open_at(database):
            project = stack.enter_context(closing(PostgresProject(tmp_path, database)))
            project.builder = project.role("builder")
            project.sql(f"""
                {HeldDump.TABLES};
                GRANT CREATE ON DATABASE {database.dbname} TO {project.builder};
                GRANT CREATE ON SCHEMA public TO {project.builder}
            """)
            address = database.but(user=project.builder)
            if request.param == "pooled":
                address = stack.enter_context(PgBouncer(address)).address
            project.connect_through(address)
            return project

        yield open_at


@pytest.fixture
def shop(new_database, open_project):
    return open_project(new_database())


@pytest.fixture(scope="module")
def standby():
    with Server() as primary, Standby(primary) as attached:
        yield attached


@pytest.fixture
def mirrored(open_project, standby):
    project = open_project(create_database(standby.primary.address))
    project.model("crates", ROWS.format(1))
    project.build()
    return project


def old_snapshot(session):
    session.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    session.execute("SELECT 1")
    return session


def snapshot_on(standby, project):
    standby.catch_up()
    return old_snapshot(project.address.but(host=standby.address.host).connect())


def versions(session, relation="crates"):
    return [row[0] for row in session.execute(f"SELECT version FROM {relation}")]


def method_of(result, name="crates"):
    return result.model(name)["promotion_method"]


def test_a_frozen_swap_keeps_every_value_and_index_for_an_old_snapshot(shop):
    """The rows take several trips through the client, and aclitem has no binary form."""
    queries = {
        "long": "SELECT id, repeat(md5(id::text), CASE id WHEN 7 THEN 400000 ELSE 40 END) AS note,"
        " 1 / id::float8 AS share FROM generate_series(1, 9000) AS id",
        "odd": "SELECT id, makeaclitem(0, 10, 'SELECT', false) AS acl, 1 / id::float8 AS share,"
        " E'a\\tb\\\\N' AS note FROM generate_series(1, 9) AS id",
    }
    for name in queries:
        shop.model(name, ROWS.format(1), KEY)
    shop.build()
    session = old_snapshot(shop.connect())
    for name, query in queries.items():
        shop.model(name, query, KEY)

    result = shop.build()

    digest = "SELECT count(*), sum(hashtext(t::text)) FROM ({}) AS t"
    session.execute("SET enable_seqscan = off")
    for name, query in queries.items():
        assert method_of(result, name) == "frozen_swap"
        assert "warnings" not in result.model(name)
        seen = session.execute(digest.format(f"TABLE {name}")).fetchall()
        assert seen == shop.sql(digest.format(query))
        assert session.execute(f"SELECT id FROM {name} WHERE id = 5").fetchall() == [(5,)]


def test_a_column_that_is_retyped_in_place_keeps_its_rows_for_an_old_snapshot(shop):
    for name, header in IN_PLACE.items():
        shop.model(name, ROWS.format(1), header)
    shop.model("pinned", ROWS.format(1))
    shop.build()
    shop.sql("CREATE STATISTICS pin ON id, version FROM pinned")
    session = old_snapshot(shop.connect())
    for name, header in {**IN_PLACE, "pinned": ""}.items():
        shop.model(name, ROWS.format("1::bigint"), header)

    assert method_of(shop.build(), "pinned") == "refill"

    for name in [*IN_PLACE, "pinned"]:
        types = session.execute(f"SELECT version, pg_typeof(version)::text FROM {name}").fetchall()
        assert types == [(1, "bigint")] * 3, name


def test_what_a_materialization_attaches_to_its_staged_table_is_not_lost_to_a_refill(shop):
    shop.model("crates", ROWS.format(1))
    shop.build()
    shop.write(
        "materializations/indexed.py",
        "def materialize(ctx):\n"
        "    staged = ctx.stage(ctx.sql)\n"
        "    ctx.adapter.execute(f'CREATE INDEX by_id ON {staged} (id)')\n"
        "    ctx.promote(staged)\n",
    )
    shop.model("crates", ROWS.format(2), "materialized indexed")
    session = old_snapshot(shop.connect())

    assert method_of(shop.build()) == "frozen_swap"

    assert versions(session) == [2, 2, 2]
    assert shop.sql("SELECT indexname FROM pg_indexes WHERE tablename = 'crates'") == [("by_id",)]


def test_a_query_on_a_standby_keeps_its_lock_and_its_rows(mirrored, standby):
    with closing(snapshot_on(standby, mirrored)) as session:
        versions(session)
        mirrored.model("crates", ROWS.format(2))

        for result in (mirrored.run("plan", "--json"), mirrored.build()):
            assert method_of(result) == "refill"
            assert "standby" in result.model("crates")["promotion_reason"]

        standby.catch_up()
        assert versions(session) == [1, 1, 1]
        session.execute("COMMIT")
        assert versions(session) == [2, 2, 2]


def test_a_snapshot_on_a_standby_sees_new_columns_and_new_tables(mirrored, standby):
    with closing(snapshot_on(standby, mirrored)) as session:
        mirrored.model("crates", ROWS.format("2::bigint"))
        mirrored.model("pallets", ROWS.format(2))

        assert method_of(mirrored.build()) == "frozen_swap"

        standby.catch_up()
        assert versions(session) == versions(session, "pallets") == [2, 2, 2]


def test_a_standby_that_nobody_reads_is_no_reason_to_refill(mirrored):
    mirrored.configure("[settings]\nstandby_readers = false")
    mirrored.model("crates", ROWS.format(2))

    assert method_of(mirrored.build()) == "swap"
    assert versions(mirrored.connect()) == [2, 2, 2]


def test_a_dump_is_whole_after_builds_between_its_listing_and_its_locks(shop, shared_server):
    shop.model("crates", ROWS.format(1), KEY)
    shop.model("shown", 'SELECT * FROM __ref("crates")', "materialized view")
    shop.build()
    dump = HeldDump(shop.address)
    shop.model("crates", ROWS.format(2), KEY)
    shop.model("pallets", ROWS.format(2))

    for result in (shop.run("plan", "--json"), shop.build()):
        assert method_of(result) == "refill"
        assert "pg_dump" in result.model("crates")["promotion_reason"]

    assert shop.sql(WORKING) == []
    assert versions(shop.connect(), "shown") == versions(shop.connect(), "pallets") == [2, 2, 2]
    with restored(dump.finish(), shared_server.address) as copy:
        assert versions(copy, "shown") == [1, 1, 1]
        indexes = copy.execute("SELECT count(*) FROM pg_indexes WHERE tablename = 'crates'")
        assert indexes.fetchall() == [(1,)]


def test_what_would_break_a_dump_waits_for_it_until_lock_wait(shop, shared_server):
    def write_models(version, header, shown):
        shop.model("crates", ROWS.format(version))
        shop.model("merged", ROWS.format(version), IN_PLACE["merged"])
        shop.model("indexed", ROWS.format(1), header)
        shop.model("shown", shown, "materialized view")

    write_models(1, KEY, ROWS.format(1))
    shop.build()
    dump = HeldDump(shop.address)
    shop.configure('[settings]\nlock_wait = "50ms"')
    write_models("2::bigint", "", 'SELECT * FROM __ref("pallets")')
    shop.model("pallets", ROWS.format(2))

    refused = shop.build(expect=1)

    names = ("crates", "merged", "indexed", "shown")
    for name in names:
        assert "pg_dump" in refused.model(name)["error"]["message"], name
    with restored(dump.finish(), shared_server.address) as copy:
        assert [versions(copy, name) for name in names] == [[1, 1, 1]] * 4
    shop.configure('[settings]\nlock_wait = "60s"')
    shop.build()
    assert versions(shop.connect()) == versions(shop.connect(), "shown") == [2, 2, 2]


def test_a_working_table_that_a_dump_has_listed_is_left_for_a_later_run(shop, shared_server):
    shop.write(
        "materializations/paused.py",
        "def materialize(ctx):\n"
        "    staged = ctx.stage(ctx.sql)\n"
        "    ctx.adapter.execute('SELECT pg_advisory_xact_lock(7)')\n"
        "    ctx.promote(staged)\n",
    )
    shop.model("crates", ROWS.format(1), "materialized paused")
    shop.build()
    shop.model("crates", ROWS.format(2), "materialized paused")
    pause = shop.connect()
    pause.execute("SELECT pg_advisory_lock(7)")
    build = shop.start("build", "--json")
    listed = wait_until(lambda: shop.sql(WORKING), "the staging table")
    dump = HeldDump(shop.address)
    pause.close()

    assert method_of(build.finish()) == "refill"
    shop.build()

    assert shop.sql(WORKING) == listed
    assert versions(shop.connect()) == [2, 2, 2]
    with restored(dump.finish(), shared_server.address) as copy:
        assert versions(copy) == [1, 1, 1]
    dumps = "SELECT FROM pg_stat_activity WHERE application_name = 'pg_dump'"
    wait_until(lambda: not shop.sql(dumps), "the dump's session to end")
    shop.build()
    assert shop.sql(WORKING) == []


def test_no_read_or_dump_suffers_from_promotions_of_every_kind_of_model():
    stress = runpy.run_path(REPOSITORY / "tests" / "stress" / "promotions.py")["stress"]

    work = stress(promotions=66, phases=[(), ("standby", "dumps")])

    lookers = ("reads on the primary", "reads on the standby", "dumps")
    assert set(work.outcomes) == {(who, "whole") for who in lookers}
