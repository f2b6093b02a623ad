"""Distributed models. All but the first two tests need INGOT_TEST_CITUS_URL."""

import re
import signal

import pytest
from support import wait_until
from support.citus import SHARDS
from support.loading import RAW, Source, values

EVENTS = "SELECT id, id % 10 AS customer, {0} AS n FROM generate_series(1, {1}) AS id"
MERGE = "materialized incremental, incremental_strategy merge, unique_key id"
SNAPSHOT = (
    "materialized snapshot, unique_key [id, customer], snapshot_strategy check, check_columns [n]"
)


def test_without_citus_the_keys_are_reported_once_as_having_no_effect(project):
    project.model("a", "SELECT 1 AS id", "distributed_by id")
    project.model("b", "SELECT 1 AS id", "distributed_by id, colocate_with a")
    project.model("c", "SELECT 1 AS id", "reference_table true")

    result = project.run("build")

    assert (result.stdout + result.stderr).count("no effect") == 1
    assert project.sql("TABLE a UNION ALL TABLE b UNION ALL TABLE c") == [(1,)] * 3


@pytest.mark.parametrize(
    ("header", "explanation"),
    [
        (f"{MERGE}, distributed_by n", "leaves out the distribution column"),
        (
            "distributed_by n, indexes [(columns [id], unique true)]",
            "leaves out the distribution column",
        ),
        ("distributed_by id, colocate_with absent", "absent"),
        ("colocate_with other", "needs distributed_by"),
        ("distributed_by id, reference_table true", "cannot be combined"),
        ("materialized materialized_view, storage native, distributed_by id", "native"),
    ],
)
def test_a_distribution_that_cannot_work_is_explained_at_compile_time(
    bare_project, header, explanation
):
    bare_project.model("other", "SELECT 1 AS id")
    bare_project.model("events", "SELECT 1 AS id, 1 AS n", header)

    assert explanation in bare_project.run("compile", expect=2).stderr


def layout(project, name):
    """The table's distribution column and co-location group; None for a local table."""
    rows = project.sql(
        "SELECT distribution_column, colocation_id FROM citus_views.citus_tables "
        "WHERE table_name = %s::regclass",
        [name],
    )
    return rows[0] if rows else None


KINDS = {
    "built": "materialized table",
    "merged": MERGE,
    "replaced": "materialized incremental, incremental_strategy delete_insert, unique_key id",
    "windowed": "materialized incremental, incremental_strategy delete_insert, cursor id, "
    "cursor_type integer, lookback 100",
    "appended": "materialized incremental, incremental_strategy append, cursor n",
    "history": SNAPSHOT + ", invalidate_hard_deletes true",
    "stored": "materialized materialized_view",
    "sunk": "materialized sink, write_strategy truncate_insert",
    "upserted": "materialized sink, write_strategy (mode merge, key_columns [id])",
    "partitioned": "materialized sink, write_strategy (mode delete_insert, partition_by customer)",
    "tracked": "materialized sink, write_strategy (mode scd2, key_columns [id])",
}


@pytest.mark.parametrize("source", ["distributed_by id", "materialized table"])
@pytest.mark.parametrize("keys", ["distributed_by id", "reference_table true", "tags [local]"])
def test_every_kind_is_laid_out_as_declared(citus_project, source, keys):
    project = citus_project
    for name, header in KINDS.items():
        project.model(
            name,
            'SELECT * FROM __ref("events")',
            f"{header}, {keys}, columns (id (audits [not_null]))",
        )
    for n in (1, 2):
        project.model("events", EVENTS.format(n, 10 + n), source)
        project.build()

    column = {"distributed_by id": "id", "reference_table true": "<none>"}.get(keys)
    for name in KINDS:
        kept = 11 if name in ("appended", "history", "tracked") else 0
        counts = project.sql(
            f"SELECT count(*) FILTER (WHERE n = 1), count(*) FILTER (WHERE n = 2) FROM {name}"
        )
        assert counts == [(kept, 12)], name
        assert (layout(project, name) or [None])[0] == column, name


def test_a_seed_is_distributed(citus_project):
    citus_project.write("seeds/codes.csv", "id,code\n1,a\n2,b\n")
    citus_project.write("seeds/codes.yml", "seeds:\n  - {name: codes, distributed_by: id}\n")

    citus_project.build()
    citus_project.build()

    assert layout(citus_project, "codes")[0] == "id"
    assert citus_project.sql("SELECT count(*) FROM codes") == [(2,)]


def test_a_reference_table_may_have_the_longest_name(citus_project):
    name = "n" * 63
    for n in (1, 2):
        citus_project.model(
            name, f"SELECT {n} AS id", "reference_table true, indexes [(columns [id])]"
        )
        citus_project.build()
        citus_project.sql(f"CREATE OR REPLACE VIEW shown AS TABLE {name}")

    assert citus_project.sql("TABLE shown") == [(2,)]


def test_a_rebuild_keeps_the_group_the_views_the_grants_and_the_indexes(citus_project):
    project = citus_project
    name = "events_with_a_name_so_long_that_its_shards_must_shorten_it_too"
    project.model(name, EVENTS.format(1, 20), "distributed_by id")
    project.model("shown", f'SELECT * FROM __ref("{name}")', "materialized view")
    project.build()
    project.sql(f"SELECT update_distributed_table_colocation('{name}', colocate_with => 'none')")
    project.sql(f"GRANT SELECT ON {name} TO PUBLIC")
    project.sql(f"ALTER TABLE {name} ADD CONSTRAINT one_event PRIMARY KEY (id)")
    project.sql(f"CREATE INDEX by_customer ON {name} (customer)")
    before = layout(project, name)

    project.model(name, EVENTS.format(2**40, 20), "distributed_by id")
    project.build()
    project.build()

    assert layout(project, name) == before
    assert project.sql("SELECT DISTINCT n FROM shown") == [(2**40,)]
    assert project.sql(f"SELECT has_table_privilege('public', '{name}', 'SELECT')") == [(True,)]
    indexes = project.sql(
        "SELECT indexname FROM pg_indexes WHERE tablename = %s ORDER BY 1", [name]
    )
    assert indexes == [("by_customer",), ("one_event",)]


def test_a_new_distribution_rebuilds_a_snapshot_with_its_history(citus_project):
    project = citus_project
    layouts = [
        "tags [local]",
        "distributed_by id",
        "distributed_by customer",
        "reference_table true",
        "tags [local]",
    ]
    for n, (keys, column) in enumerate(
        zip(layouts, [None, "id", "customer", "<none>", None], strict=True), 1
    ):
        project.model("history", EVENTS.format(n, 5), f"{SNAPSHOT}, {keys}")
        project.build()
        project.sql("CREATE OR REPLACE VIEW shown AS TABLE history")

        assert (layout(project, "history") or [None])[0] == column
        assert project.sql("SELECT count(*), count(valid_to) FROM shown") == [(5 * n, 5 * n - 5)]


def test_a_move_to_a_new_distribution_publishes_nothing_of_a_build_that_fails(citus_project):
    project = citus_project
    query = "SELECT id, {} AS n FROM generate_series(1, 5) AS id"
    header = f"{KINDS['windowed']}, replay_on_change bounded-1d, copy_grants false"
    project.model("events", query.format(1), header)
    project.build()
    project.sql("GRANT SELECT ON events TO PUBLIC")

    project.model(
        "events", query.format("2 / (SELECT min(n) FROM divisor)"), f"{header}, distributed_by id"
    )
    project.sql("CREATE TABLE divisor AS SELECT 0 AS n")
    assert "rows_affected" not in project.build(expect=1).model("events")

    assert layout(project, "events")[0] == "id"
    assert project.sql("SELECT has_table_privilege('public', 'events', 'SELECT')") == [(True,)]
    assert (
        project.run("plan", "--json", "--select", "events").model("events")["reason"]
        == "query changed"
    )


def test_what_citus_refuses_for_a_distributed_table_is_left_behind_with_a_warning(citus_project):
    project = citus_project
    project.model("events", EVENTS.format(1, 5))
    project.build()
    project.sql("""
        ALTER TABLE events ADD PRIMARY KEY (id), CLUSTER ON events_pkey, ALTER id SET DEFAULT 0,
            ALTER n SET DEFAULT 7, ALTER n SET STATISTICS 9""")

    project.model("events", EVENTS.format(2, 5), "distributed_by id")
    result = project.run("build")

    assert sorted(re.findall(r"did not keep `(.*?)`", result.stdout + result.stderr)) == [
        "ALTER COLUMN id SET DEFAULT 0",
        "ALTER COLUMN n SET STATISTICS 9",
        "CLUSTER ON events_pkey",
    ]
    assert project.sql("INSERT INTO events (id) VALUES (6) RETURNING n") == [(7,)]


def test_a_distribution_column_that_would_widen_is_explained(citus_project):
    citus_project.model("events", "SELECT 1 AS id", f"{MERGE}, distributed_by id")
    citus_project.build()
    citus_project.model("events", f"SELECT {2**40} AS id", f"{MERGE}, distributed_by id")
    assert "without `distributed_by`" in citus_project.run("build", expect=1).stderr

    for keys in ("", "distributed_by id"):
        citus_project.model("events", f"SELECT {2**40} AS id", f"{MERGE}, {keys}")
        citus_project.build()
    assert citus_project.sql("SELECT id FROM events ORDER BY id") == [(1,), (2**40,)]


@pytest.mark.parametrize(
    "header", ["materialized table", "materialized materialized_view, storage native"]
)
def test_a_view_that_the_workers_have_becomes_local_under_its_readers(citus_project, header):
    project = citus_project
    project.model("shown", "SELECT 1 AS id", "materialized view")
    project.build()
    project.sql("""
        CREATE VIEW low WITH (security_barrier) AS TABLE shown;
        CREATE VIEW high AS TABLE low;
        GRANT SELECT ON high TO PUBLIC""")

    project.model("shown", "SELECT 2 AS id", header)
    project.build()

    assert project.connect(project.role()).execute("TABLE high").fetchall() == [(2,)]
    assert project.sql("SELECT reloptions FROM pg_class WHERE relname = 'low'") == [
        (["security_barrier=true"],)
    ]


def coordinator_s_part(project, name):
    """Builds a model, and returns the plans of its statements that reached the workers."""
    result = project.run("build", "--verbose", "--select", name)
    logged = re.split(r"duration: .*plan:", result.stdout + result.stderr)[1:]
    return [plan for plan in logged if "Custom Scan (Citus" in plan and "Text: EXPLAIN" not in plan]


def moves_rows(plan):
    """Citus names a method or a subplan for rows that do not stay where they lie. Else the
    coordinator gets what its scan returns, and an aggregate gives it one row a shard."""
    received = re.findall(r"Custom Scan \(Citus.*(?:actual.* rows=(\d+)|never executed)", plan)
    assert received, plan
    return "method:" in plan or "Subplan" in plan or any(int(n or 0) > SHARDS for n in received)


def test_a_colocated_build_and_merge_move_no_rows_through_the_coordinator(citus_project):
    project = citus_project
    beside = "distributed_by id, colocate_with events"
    columns = "columns (id (audits [not_null, unique]), n (type varchar(3)))"
    query = 'SELECT id, n::text AS n FROM __ref("events")'
    project.model("events", EVENTS.format(1, 100), "distributed_by id")
    project.build()
    project.sql("SELECT update_distributed_table_colocation('events', colocate_with => 'none')")
    project.model("built", query, f"{beside}, {columns}")
    project.model("merged", query, f"{MERGE}, {beside}, {columns}")
    other = 'SELECT id, id AS other FROM __ref("events")'
    project.model("gathered", other, f"{beside}, columns (other (audits [unique]))")
    project.build()
    project.sql("UPDATE events SET n = 2; INSERT INTO events VALUES (101, 1, 2)")
    for setting in (
        "session_preload_libraries = auto_explain",
        "auto_explain.log_min_duration = 0",
        "auto_explain.log_analyze = on",
        "auto_explain.log_level = notice",
    ):
        project.sql(f"ALTER DATABASE {project.address.dbname} SET {setting}")

    for name, write in [("built", "Insert on"), ("merged", "Merge on")]:
        plans = coordinator_s_part(project, name)
        assert any(write in plan for plan in plans), plans
        assert [plan for plan in plans if moves_rows(plan)] == []
        assert project.sql(f"SELECT count(*) FROM {name} WHERE n = '2'") == [(101,)]
    assert any(map(moves_rows, coordinator_s_part(project, "gathered")))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT nullif(id, 3) AS id FROM generate_series(1, 5) AS id",
        'SELECT nullif(id, 3) AS id FROM __ref("events")',
        'SELECT few.id FROM __ref("events") AS e '
        'LEFT JOIN (SELECT * FROM __ref("events") WHERE id < 3) AS few USING (id)',
    ],
)
def test_a_null_in_the_distribution_column_is_explained(citus_project, query):
    citus_project.model("events", EVENTS.format(1, 5), "distributed_by id")
    citus_project.model("holey", query, "distributed_by id")

    error = citus_project.build(expect=1).model("holey")["error"]

    assert 'distribution column "id"' in error["message"]
    assert citus_project.sql("SELECT to_regclass('holey')") == [(None,)]


@pytest.mark.parametrize(
    ("other", "header", "explanation"),
    [
        ("tags [local]", "distributed_by id, colocate_with other", "not a distributed table"),
        ("distributed_by id", "distributed_by name, colocate_with other", "one type"),
        ("distributed_by id", "distributed_by nmae", 'did you mean "name"'),
    ],
)
def test_a_distribution_that_the_columns_rule_out_is_explained(
    citus_project, other, header, explanation
):
    citus_project.model("other", "SELECT 1 AS id", other)
    citus_project.model("events", "SELECT 1 AS id, 'a' AS name", header)

    assert explanation in citus_project.run("build", expect=1).stderr


def test_a_distributed_table_under_a_foreign_key_is_refilled(citus_project):
    project = citus_project
    project.model("events", EVENTS.format(1, 5), "distributed_by id")
    project.build()
    project.sql("ALTER TABLE events ADD PRIMARY KEY (id)")
    project.sql("CREATE TABLE notes (id int); SELECT create_distributed_table('notes', 'id')")
    project.sql("ALTER TABLE notes ADD FOREIGN KEY (id) REFERENCES events ON DELETE CASCADE")
    project.sql("INSERT INTO notes VALUES (2)")

    project.model("events", EVENTS.format(2, 3), "distributed_by id")
    project.build()
    assert project.sql("SELECT count(*), min(n) FROM events") == [(3, 2)]
    assert project.sql("TABLE notes") == [(2,)]

    project.model("events", EVENTS.format(2, 3), "reference_table true")
    assert "notes_id_fkey" in project.run("build", expect=1).stderr


WAITING = """SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock'"""


def lock_a_shard(project, table, mode):
    """Returns the worker, and its session that holds the lock."""
    shard, host, port = project.sql(
        "SELECT shard_name, nodename, nodeport FROM citus_shards WHERE table_name = %s::regclass",
        [table],
    )[0]
    worker = project.address.but(host=host, port=port)
    project.connections.append(session := worker.connect(autocommit=False))
    session.execute("SET citus.enable_manual_changes_to_shards = on")
    session.execute(f"LOCK {shard} IN {mode} MODE")
    return worker, session


@pytest.mark.parametrize(
    ("header", "table", "mode"),
    [
        pytest.param("materialized table", "events", "ACCESS EXCLUSIVE", id="staging"),
        pytest.param("materialized table", "copied", "ACCESS SHARE", id="swap"),
        pytest.param(MERGE, "copied", "SHARE", id="merge"),
    ],
)
def test_losing_a_worker_in_mid_build_leaves_the_old_table_whole(
    citus_project, header, table, mode
):
    project = citus_project
    project.model("events", EVENTS.format(1, 20), "distributed_by id")
    project.model("copied", 'SELECT id, n FROM __ref("events")', f"{header}, distributed_by id")
    project.build()
    project.sql("UPDATE events SET n = 2; CREATE VIEW shown AS TABLE copied")

    worker, holder = lock_a_shard(project, table, mode)
    build = project.start("build", "--select", "copied")
    # The coordinator cannot tell this from a worker that stops.
    with worker.connect() as session:
        ending = f"SELECT pg_terminate_backend(pid) FROM ({WAITING}) AS waiting"
        wait_until(lambda: session.execute(ending) and build.poll() is not None, "the build's end")
    build.finish(expect=1)
    holder.close()
    assert project.sql("SELECT n, count(*) FROM shown GROUP BY n") == [(1, 20)]

    project.build("--select", "copied")
    assert project.sql("SELECT n, count(*) FROM shown GROUP BY n") == [(2, 20)]
    assert project.sql("SELECT count(*) FROM citus_views.citus_tables") == [(2,)]


def test_a_lock_that_is_held_on_a_worker_is_waited_for_only_so_long(citus_project):
    project = citus_project
    project.configure('[settings]\nlock_wait = "100ms"')
    project.model("events", EVENTS.format(1, 20), "distributed_by id")
    project.build()
    lock_a_shard(project, "events", "ACCESS SHARE")

    assert project.build(expect=1).model("events")["error"]["code"] == "lock_timeout"


def test_a_commit_that_missed_a_worker_is_finished_before_its_rows_are_read(citus_project):
    """One worker is held before it prepares, and the other is lost once it has prepared."""
    project = citus_project
    raw = Source(project, "id int", [(0,)])
    header = "materialized incremental, incremental_strategy append, cursor id, distributed_by id"
    project.model("events", f"SELECT * FROM {RAW}", header)
    project.model("copied", 'SELECT * FROM __ref("events")', "distributed_by id")
    project.build()
    project.sql("""
        SET citus.enable_unsafe_triggers = on;
        CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(7); RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER gate AFTER INSERT ON events INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION gate()""")
    held, lost = (
        project.address.but(host=host, port=port)
        for host, port in project.sql(
            "SELECT nodename, nodeport FROM citus_shards WHERE table_name = 'events'::regclass"
        )
    )
    raw.add(*[(n,) for n in range(1, 20)])

    with held.connect() as gate, lost.connect() as witness:
        gate.execute("SELECT pg_advisory_lock(7)")
        build = project.start("build")
        prepared = """SELECT pid FROM pg_stat_activity WHERE datname = current_database()
            AND state = 'idle' AND starts_with(query, 'PREPARE TRANSACTION')
            AND EXISTS (SELECT FROM pg_prepared_xacts WHERE database = datname)"""
        wait_until(lambda: gate.execute(WAITING).fetchone(), "the gate")
        (pid,) = wait_until(lambda: witness.execute(prepared).fetchone(), "a prepared commit")
        witness.execute("SELECT pg_terminate_backend(%s::int, 10000)", [pid])
    assert "failed to commit" in build.finish().stderr

    assert values(project, "copied") == list(range(20))
    project.build()
    assert values(project, "events") == list(range(20))


def test_an_interrupt_ends_the_query_on_the_workers(citus_project):
    project = citus_project
    project.model("events", EVENTS.format(1, 20), "distributed_by id")
    query = "SELECT id FROM __ref(\"events\") WHERE pg_sleep(600 * n)::text = ''"
    project.model("slow", query, "distributed_by id")
    sleeping = """SELECT FROM run_command_on_workers($$SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event = 'PgSleep'$$) WHERE result <> '0'"""
    build = project.start("build")
    wait_until(lambda: project.sql(sleeping), "a query on a worker")

    build.send_signal(signal.SIGINT)

    assert build.finish(expect=None).code != 0
    wait_until(lambda: not project.sql(sleeping), "its end")
    assert project.sql("SELECT count(*) FROM citus_views.citus_tables") == [(1,)]


def test_batches_from_a_local_table_s_index_replace_distributed_rows(citus_project):
    raw = Source(citus_project, "id int PRIMARY KEY", [(1,), (5,), (9,)])
    header = "incremental_strategy delete_insert, cursor id, incremental_mode microbatch"
    citus_project.model(
        "events",
        f"SELECT * FROM {RAW}",
        f"materialized incremental, {header}, batch_size 4, distributed_by id",
    )
    citus_project.build()
    raw.hold((1,), (5,), (10,))

    citus_project.build()

    assert values(citus_project, "events") == [1, 5, 10]


def test_a_merge_commits_without_waiting_for_its_delta_s_drop(citus_project):
    project = citus_project
    header = f"{MERGE}, distributed_by id"
    project.model("events", EVENTS.format(1, 20), header)
    project.build()
    project.sql("""
        CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql
        AS $$ BEGIN RAISE 'no drops today'; END $$;
        CREATE EVENT TRIGGER refuse ON ddl_command_start WHEN TAG IN ('DROP TABLE')
        EXECUTE FUNCTION refuse()""")
    project.model("events", EVENTS.format(2, 20), header)

    try:
        result = project.build()
    finally:
        project.sql("DROP EVENT TRIGGER refuse")

    assert "working tables are left for a later run to drop: no drops today" in result.stderr
    assert project.sql("SELECT n, count(*) FROM events GROUP BY n") == [(2, 20)]
    project.build()
    assert project.sql("SELECT count(*) FROM citus_views.citus_tables") == [(1,)]


def test_a_merge_stops_keeping_connections_to_the_workers(citus_project):
    project = citus_project
    project.sql(f"ALTER DATABASE {project.address.dbname} SET citus.shard_count = 8")
    project.model("events", EVENTS.format(1, 20), f"{MERGE}, distributed_by id")
    project.build()
    kept = "current_setting('citus.max_cached_conns_per_worker')"
    project.model(
        "later",
        'SELECT * FROM __ref("events")',
        f'pre_hooks ["CREATE TABLE seen AS SELECT {kept}"]',
    )

    project.build("--concurrency", "1")

    assert project.sql("TABLE seen") == [("1",)]


def test_workers_compute_in_the_project_s_time_zone(citus_project):
    project = citus_project
    project.configure('[settings]\ntimezone = "Asia/Tokyo"')
    project.model(
        "events", "SELECT 1 AS id, timestamptz '2026-01-01 20:00Z' AS at", "distributed_by id"
    )
    audit = 'audits [expression_is_true (expression "at::date::text = day")]'
    query = 'SELECT *, at::date::text AS day FROM __ref("events")'
    project.model("days", query, f"distributed_by id, {audit}")

    project.build()

    assert project.sql("SELECT day FROM days") == [("2026-01-02",)]


def test_rows_cross_engines_from_and_to_the_workers(citus_project):
    project = citus_project
    project.configure("""
        [settings]
        timezone = "Asia/Tokyo"
        [connections.lake]
        adapter = "duckdb"
        database = "lake.duckdb"
        [targets.dev]
        connection = "main"
        schema = "public"
    """)
    project.model(
        "events", "SELECT 1 AS id, timestamptz '2026-01-01 20:00Z' AS at", "distributed_by id"
    )
    days = 'SELECT id, at::date::text AS day FROM __ref("events")'
    project.model("away", days, "materialized sink, catalog lake, schema main")
    project.model("back", 'SELECT * FROM __ref("away")', f"{MERGE}, distributed_by id")

    project.build()
    project.build("--select", "back")

    assert project.sql("TABLE back") == [(1, "2026-01-02")]
    assert layout(project, "back")[0] == "id"


def test_awkward_names_reach_the_shards_as_they_are(citus_project):
    column = '"Zoë\'s; id"'
    for name, more in [("a", ""), ("b", "colocate_with a")]:
        header = (
            f'alias "{name}\'s; Größe", distributed_by {column}, indexes [(columns [{column}])]'
        )
        citus_project.model(name, f"SELECT 1 AS {column}", f"{header}, {more}")

    citus_project.build()
    citus_project.build()

    assert layout(citus_project, '"a\'s; Größe"') == layout(citus_project, '"b\'s; Größe"')
    assert citus_project.sql(f'SELECT {column} FROM "b\'s; Größe"') == [(1,)]


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["built", "merged", "history", "stored", "tracked"])
def test_a_distributed_model_of_each_built_in_passes_the_kit(citus_project, name):
    header = KINDS[name] if "unique_key" in KINDS[name] else f"{KINDS[name]}, unique_key id"
    citus_project.model(
        "events", "SELECT id, id AS customer, id AS n FROM generate_series(1, 6) AS id"
    )
    citus_project.model(name, 'SELECT * FROM __ref("events")', f"{header}, distributed_by id")

    kind = re.match(r"materialized (\w+)", header)[1]
    checks = citus_project.run("plugin", "test", kind, "--model", name, "--json").json["checks"]

    assert [check for check in checks if check["status"] != "success"] == []
    assert int(checks[-1]["detail"].split()[0]) > 30, "faults in the sweep"
