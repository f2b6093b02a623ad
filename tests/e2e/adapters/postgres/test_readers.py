"""What other sessions see of a promotion, and what it does when they are in its way."""

from contextlib import closing

import pytest
from support import PostgresProject, Server, wait_until

ROWS = "SELECT id, {0} AS version FROM generate_series(1, {1}) AS id"


@pytest.fixture
def crates(project):
    project.model("crates", ROWS.format(1, 3))
    project.build()
    project.sql("CREATE VIEW shown AS TABLE crates")
    project.model("crates", ROWS.format(2, 3))
    return project


def versions(session, relation="shown"):
    return session.execute(f"SELECT DISTINCT version FROM {relation}").fetchall()


def wait_for_an_attempt(project):
    waiting = "SELECT FROM pg_locks WHERE NOT granted AND database = (SELECT oid FROM pg_database"
    wait_until(lambda: project.sql(f"{waiting} WHERE datname = current_database())"), "a wait")


def test_short_reads_go_on_while_a_long_transaction_holds_the_promotion_up(crates):
    holder, reader = crates.connect(autocommit=False), crates.connect()
    versions(holder)
    build = crates.start("build")
    wait_for_an_attempt(crates)

    assert [versions(reader) for _ in range(5)] == [[(1,)]] * 5
    assert build.poll() is None

    holder.commit()
    build.finish()
    assert versions(reader) == [(2,)]


@pytest.mark.parametrize("statement", ["TABLE shown", "LOCK crates"])
def test_after_lock_wait_the_blocker_is_named_and_left_alone(crates, statement):
    crates.sql("CREATE INDEX ON crates (id)")
    crates.configure('[settings]\nlock_wait = "100ms"')
    holder = crates.connect(autocommit=False, application_name="dashboard")
    holder.execute(statement)

    refused = crates.run("build", expect=1)

    assert f"process {holder.info.backend_pid}" in refused.stderr
    assert "dashboard" in refused.stderr
    assert versions(holder) == [(1,)]


@pytest.mark.on_citus(skip="a distributed table is swapped")
def test_a_reader_that_keeps_a_swap_from_its_locks_gets_a_refill(crates):
    holder = crates.connect(autocommit=False)
    versions(holder)

    result = crates.build().model("crates")

    assert result["promotion_method"] == "refill"
    assert "readers" in result["promotion_reason"]
    assert versions(holder) == [(2,)]


@pytest.mark.on_citus(skip="a distributed table is swapped")
def test_a_table_under_very_many_views_is_refilled(crates):
    crates.sql(";".join(f"CREATE VIEW shown_{n} AS TABLE crates" for n in range(50)))

    result = crates.build().model("crates")

    assert result["promotion_method"] == "refill"
    assert "51 views" in result["promotion_reason"]
    assert versions(crates.connect(), "shown_49") == [(2,)]


def test_plan_and_build_name_the_same_method(any_project):
    project = any_project
    project.model("crates", ROWS.replace("AS id", "AS g (id)").format(1, 3))

    def methods():
        results = [project.run(command, "--json").model("crates") for command in ("plan", "build")]
        assert results[0]["promotion_reason"] == results[1]["promotion_reason"]
        return [result["promotion_method"] for result in results]

    assert methods() == ["swap", "swap"]
    assert methods() == ["swap", "swap"]
    project.model("crates", "SELECT 1 AS id", "materialized sink, write_strategy truncate_insert")
    project.sql("DROP TABLE crates")
    assert methods() == ["swap", "swap"]
    assert methods() == ["refill", "refill"]


def test_what_is_attached_while_the_promotion_waits_is_kept(crates):
    reader = crates.role()
    holder = crates.connect(autocommit=False)
    versions(holder)
    build = crates.start("build")
    wait_for_an_attempt(crates)

    holder.execute("CREATE VIEW late_view AS TABLE crates")
    holder.execute(f"GRANT SELECT ON crates TO {reader}")
    holder.execute("CREATE INDEX late_index ON crates (id)")
    holder.commit()
    build.finish()

    assert versions(crates.connect(reader), "crates") == [(2,)]
    assert versions(holder, "late_view") == [(2,)]
    assert crates.sql("SELECT tablename FROM pg_indexes WHERE indexname = 'late_index'") == [
        ("crates",)
    ]


@pytest.mark.on_citus(skip="the index is built on the workers, past the gate")
def test_what_is_attached_between_the_survey_and_the_lock_is_kept(crates):
    """The index is rebuilt after the survey, and waits at the gate."""
    crates.sql("""
        CREATE FUNCTION gated(id int) RETURNS int IMMUTABLE LANGUAGE sql
            AS 'SELECT id FROM pg_advisory_xact_lock_shared(7)';
        CREATE INDEX slow ON crates (gated(id));
    """)
    gate = crates.connect()
    gate.execute("SELECT pg_advisory_lock(7)")
    build = crates.start("build")
    wait_for_an_attempt(crates)

    gate.execute("""
        GRANT SELECT ON crates TO PUBLIC;
        DROP INDEX slow;
        CREATE INDEX late ON crates (id);
        CREATE VIEW late_view AS TABLE crates;
    """)
    gate.execute("SELECT pg_advisory_unlock(7)")
    build.finish()

    assert versions(crates.connect(crates.role()), "crates") == [(2,)]
    assert versions(gate, "late_view") == [(2,)]
    assert crates.sql("SELECT indexname FROM pg_indexes WHERE tablename = 'crates'") == [("late",)]


def test_an_autovacuum_is_made_to_give_way(tmp_path):
    settings = """
        autovacuum_naptime = 1s
        autovacuum_vacuum_cost_delay = 100ms
        autovacuum_vacuum_cost_limit = 1
        deadlock_timeout = 100ms
    """
    with Server(settings) as server, closing(PostgresProject(tmp_path, server.address)) as project:
        project.configure('[settings]\nlock_wait = "20s"')
        project.model("crates", ROWS.format(1, 100_000))
        project.build()
        vacuuming = "SELECT FROM pg_stat_progress_vacuum WHERE relid = 'crates'::regclass"
        wait_until(lambda: project.sql(vacuuming), "an autovacuum")

        project.model("crates", ROWS.format(2, 3))
        project.build()

        assert project.sql("SELECT DISTINCT version FROM crates") == [(2,)]
        assert "canceling autovacuum task" in server.log.read_text()


def old_snapshot(project):
    session = project.connect()
    session.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    session.execute("SELECT 1")
    return session


@pytest.mark.on_citus(skip="no snapshot spans the nodes")
def test_a_snapshot_older_than_the_new_rows_still_sees_the_old_ones(crates):
    session = old_snapshot(crates)

    crates.build()

    assert versions(session) == [(1,)]
    assert versions(crates.connect()) == [(2,)]


@pytest.mark.on_citus(skip="no snapshot spans the nodes")
def test_an_older_snapshot_sees_the_new_rows_when_the_columns_change(crates):
    session = old_snapshot(crates)
    crates.model("crates", "SELECT 1 AS id, 2 AS version, 3 AS more")

    result = crates.build().model("crates")

    assert result["promotion_method"] == "frozen_swap"
    assert f"process {session.info.backend_pid}" in result["promotion_reason"]
    assert versions(session) == [(2,)]


def test_a_promotion_inside_a_plugin_s_transaction_is_as_careful(crates):
    crates.write(
        "materializations/enclosed.py",
        "def materialize(ctx):\n"
        "    with ctx.transaction():\n"
        "        ctx.promote(ctx.stage(ctx.sql))\n",
    )
    crates.model("crates", "SELECT 1 AS id, 2 AS version, 3 AS more", "materialized enclosed")
    crates.configure('[settings]\nlock_wait = "100ms"')
    holder = crates.connect(autocommit=False)
    versions(holder)
    assert f"process {holder.info.backend_pid}" in crates.run("build", expect=1).stderr

    holder.commit()
    crates.build()
    assert versions(holder) == [(2,)]
