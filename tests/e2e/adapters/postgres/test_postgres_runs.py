"""Runs on PostgreSQL that overlap, are stopped or killed, or go through PgBouncer."""

import signal

import pytest
from support import wait_until

# A model's query waits here for as long as a test holds the gate.
GATED = "SELECT {0} AS n FROM pg_advisory_xact_lock_shared(7)"
APPEND = "materialized incremental, incremental_strategy append"
EXPIRE = """
    UPDATE _ingot.ingot_state SET document = document::jsonb || '{"expires": "2000-01-01"}'
    WHERE kind = 'lease'
"""


@pytest.fixture(params=["direct", "pgbouncer"])
def routed(request, project):
    if request.param == "pgbouncer":
        request.getfixturevalue("pgbouncer")
    return project


def close_gate(project):
    gate = project.connect()
    gate.execute("SELECT pg_advisory_lock(7)")
    return gate


def count_at_gate(project):
    return project.sql("""
        SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event = 'advisory'
    """)[0][0]


def start_at_gate(project, *args, queries=1):
    process = project.start("build", *args)
    wait_until(lambda: count_at_gate(project) == queries, "the gate")
    return process


def tables(project):
    rows = project.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")
    return [name for (name,) in rows]


def test_runs_at_once_give_what_one_after_the_other_would(routed):
    routed.model("log", "SELECT 1 AS n FROM pg_sleep(0.05)", APPEND)
    routed.model("fresh", "SELECT 1 AS n")
    routed.model(
        "history",
        "SELECT 1 AS id, 1 AS n",
        "materialized snapshot, unique_key id, snapshot_strategy check, check_columns [n]",
    )

    for process in [routed.start("build") for _ in range(3)]:
        process.finish()

    assert [len(routed.sql(f"TABLE {name}")) for name in tables(routed)] == [1, 1, 3]


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_the_queries_and_changes_nothing(routed, number, status):
    for name in "abc":
        routed.model(name, GATED.format("${n}"))
    routed.build("--vars", '{"n": 1}')
    close_gate(routed)
    process = start_at_gate(routed, "--vars", '{"n": 2}', queries=3)

    process.send_signal(number)
    process.finish(expect=status)

    assert count_at_gate(routed) == 0
    assert [routed.sql(f"TABLE {name}") for name in tables(routed)] == [[(1,)]] * 3
    assert routed.sql("SELECT FROM _ingot.ingot_state WHERE kind = 'lease'") == []


AUDIT_AT_GATE = (
    'audits [expression_is_true (expression "(SELECT true FROM pg_advisory_xact_lock_shared(7))")]'
)


def test_the_next_run_clears_what_a_killed_one_left_but_not_a_live_one_s(routed):
    routed.model("slow", "SELECT 1 AS n", AUDIT_AT_GATE)
    routed.model("quick", "SELECT 1 AS n")
    gate = close_gate(routed)
    process = start_at_gate(routed, "--select", "slow")
    (staging,) = tables(routed)

    routed.build("--select", "quick")
    assert staging in tables(routed)

    process.kill()
    process.wait()
    gate.close()
    routed.sql(EXPIRE)
    routed.build()
    assert tables(routed) == ["quick", "slow"]


def test_a_killed_run_s_query_does_not_run_on(project):
    project.model("slow", GATED.format(1))
    close_gate(project)

    start_at_gate(project).kill()

    wait_until(lambda: count_at_gate(project) == 0, "the query to end")


def test_after_a_crash_of_the_server_the_next_run_succeeds(restartable_project):
    project = restartable_project
    project.model("slow", "SELECT ${n} AS n", AUDIT_AT_GATE)
    project.build("--vars", '{"n": 1}')
    close_gate(project)
    process = start_at_gate(project, "--vars", '{"n": 2}')

    project.server.restart()
    process.finish(expect=1)
    assert project.sql("TABLE slow") == [(1,)]

    project.build("--vars", '{"n": 3}')
    assert project.sql("TABLE slow") == [(3,)]
    assert tables(project) == ["slow"]


@pytest.mark.parametrize("rival", ["direct", "pooled"])
def test_a_lease_outlasts_its_time_while_its_holder_s_query_runs(project, pgbouncer, rival):
    project.model("log", GATED.format(1), APPEND)
    gate = close_gate(project)
    holder = start_at_gate(project)
    project.sql(EXPIRE)

    if rival == "direct":
        project.connect_through(project.address)
    project.configure('[settings]\nlock_wait = "100ms"')
    assert "another run" in project.run("build", expect=1).stderr

    gate.close()
    holder.finish()
    assert project.sql("TABLE log") == [(1,)]


def test_a_run_whose_lease_was_taken_commits_nothing(project, pgbouncer):
    project.model("log", GATED.format(1), APPEND)
    gate = close_gate(project)
    process = start_at_gate(project, "--json")

    project.sql("DELETE FROM _ingot.ingot_state WHERE kind = 'lease'")
    gate.close()

    assert process.finish(expect=1).model("log")["error"]["code"] == "claim_lost"
    assert tables(project) == []


def test_every_kind_gives_the_same_rows_through_a_small_pool(routed):
    by_n = "cursor n, cursor_type integer"
    latest = {
        "shown": "view",
        "built": "table",
        "merged": "incremental, incremental_strategy merge, unique_key id",
        "swapped": "incremental, incremental_strategy delete_insert, unique_key id",
        "stored": "materialized_view",
        "native": "materialized_view, storage native",
        "refilled": "sink, write_strategy truncate_insert",
        "replaced": "sink, write_strategy replace",
        "scripted": "scripted",
    }
    both = {
        "appended": f"incremental, incremental_strategy append, {by_n}",
        "batched": f"incremental, incremental_strategy merge, unique_key n, {by_n}, "
        "incremental_mode microbatch, batch_size 1",
        "fed": "sink, write_strategy (mode incremental_append, watermark_column n)",
        "history": "snapshot, unique_key id, snapshot_strategy check, check_columns [n]",
    }
    routed.write(
        "materializations/scripted.py", "def materialize(ctx):\n    ctx.promote(ctx.stage(ctx.sql))"
    )
    for name, kind in (latest | both).items():
        routed.model(name, 'SELECT id, n FROM __seed("numbers")', f"materialized {kind}")
    routed.model("captured", 'SELECT id, n FROM __ref("merged")', "materialized materialized_view")
    for n in (1, 2):
        routed.write("seeds/numbers.csv", f"id,n\n1,{n}\n")
        result = routed.build("--concurrency", "7")

    assert result.model("captured")["refresh"] == "incremental"
    for name in [*latest, *both, "captured"]:
        expected = [(1,), (2,)] if name in both else [(2,)]
        assert routed.sql(f"SELECT n FROM {name} ORDER BY n") == expected, name


def test_the_session_s_settings_hold_whatever_the_database_s_are(routed):
    for setting in (
        "timezone = 'Asia/Tokyo'",
        "standard_conforming_strings = off",
        "default_transaction_isolation = 'serializable'",
    ):
        routed.sql(f"ALTER DATABASE {routed.address.dbname} SET {setting}")
    routed.configure('[settings]\ntimezone = "Europe/Paris"')
    text = "concat_ws(' ', timestamptz '2026-01-02 00:00Z', interval '1 day', 'a\\b')"
    expected = "2026-01-02 01:00:00+01 1 day a\\b"
    hooks = f'pre_hooks ["CREATE TABLE hooked AS SELECT {text}"], post_hooks ["VACUUM hooked"]'
    routed.model("built", f"SELECT {text} AS shown", hooks)

    routed.build()

    assert routed.sql("TABLE built UNION ALL TABLE hooked") == [(expected,), (expected,)]
    assert expected in routed.run("query", f"SELECT {text}").stdout


def test_the_statement_timeout_fails_a_slow_model(routed):
    routed.configure('[settings]\nstatement_timeout = "300ms"')
    routed.model("slow", GATED.format(1))
    close_gate(routed)

    assert "statement timeout" in routed.build(expect=1).model("slow")["error"]["message"]


def test_a_hook_s_reset_leaves_the_project_s_time_zone(project):
    project.configure('[settings]\ntimezone = "Asia/Tokyo"')
    project.model("m", "SELECT current_setting('TimeZone') AS zone", 'pre_hooks ["RESET ALL"]')
    project.build()
    assert project.sql("TABLE m") == [("Asia/Tokyo",)]


@pytest.mark.parametrize("hook", ["DISCARD ALL", "SELECT pg_advisory_unlock_all()"])
def test_a_model_whose_hook_released_its_claim_publishes_nothing(project, hook):
    project.model("a", "SELECT 1 AS id", f'pre_hooks ["{hook}"]')
    project.model("b", "SELECT 1 AS id", f'post_hooks ["{hook}"]')
    project.model("c", 'SELECT * FROM __ref("b")')
    result = project.build("--concurrency", "1", expect=1)

    assert result.model("a")["error"]["code"] == "claim_lost"
    assert project.sql("SELECT to_regclass('a'), id FROM c") == [(None, 1)]
