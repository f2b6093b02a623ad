"""Builds beside logical replication. A real subscriber must stay healthy, and get the same rows."""

from contextlib import ExitStack, closing

import pytest
from support import REPOSITORY, PgBouncer, Server
from support.authoring import build_plugin, install
from support.replication import (
    DDL_OPENING,
    PUBLISHER_SETTINGS,
    SUBSCRIBER_SETTINGS,
    PublishedProject,
)

RAW = '__source("raw")'
ALL = f"SELECT * FROM {RAW}"
KEY = "unique_key [id]"
MERGE = f"materialized incremental, incremental_strategy merge, {KEY}"
WINDOWS = (
    "materialized incremental, incremental_strategy delete_insert, cursor id, cursor_type integer"
)
BATCHES = f"{WINDOWS}, incremental_mode microbatch, batch_size 4"
VIEW = "materialized materialized_view, refresh_policy incremental"

# Each of these holds exactly the rows of `raw` after a build.
MIRRORS = {
    "plain": "materialized table",
    "at_once": "materialized table, promotion immediate",
    "merged": MERGE,
    "replaced_by_key": f"materialized incremental, incremental_strategy delete_insert, {KEY}",
    "windowed": f"{WINDOWS}, lookback 100",
    "batched": f"{BATCHES}, lookback 100",
    "kept_fresh": VIEW,
    "sink_replace": "materialized sink, write_strategy replace",
    "sink_truncate": "materialized sink, write_strategy truncate_insert",
    "sink_merge": "materialized sink, write_strategy (mode merge, key_columns [id])",
    "by_python": "materialized promoted",
}
OTHERS = {
    "viewed": "materialized view",
    "native": "materialized materialized_view, storage native",
    "history": f"materialized snapshot, {KEY}, snapshot_strategy check, check_columns [v]",
    "sink_append": "materialized sink, write_strategy append",
    "sink_history": "materialized sink, write_strategy (mode scd2, key_columns [id])",
}

PYTHON = """
from ingot import MaterializationResult

def materialize(ctx):
    {}
    return MaterializationResult(ctx.destination)
"""
LOADER = """
from ingot import loader

@loader
def loaded(ctx):
    yield from ({"id": n, "v": %d} for n in range(3))
"""


@pytest.fixture(scope="module")
def servers():
    with Server(PUBLISHER_SETTINGS) as publisher, Server(SUBSCRIBER_SETTINGS) as subscriber:
        yield publisher, subscriber


def open_project(path, publisher, subscriber):
    project = PublishedProject(path, publisher.address, subscriber.address, subscriber.log)
    project.sql(f"""CREATE TABLE raw (id int PRIMARY KEY, v int);
        INSERT INTO raw SELECT n, n FROM generate_series(1, 9) AS n;
        ALTER TABLE raw OWNER TO {project.builder}""")
    project.write("sources/raw.yml", "sources: [{name: raw, schema: public, change_capture: true}]")
    return closing(project)


@pytest.fixture
def published(tmp_path, servers):
    with open_project(tmp_path / "project", *servers) as project:
        yield project


@pytest.fixture(params=["direct", "pooled"])
def either_way(request, published):
    with ExitStack() as cleanup:
        if request.param == "pooled":
            pool_up(published, cleanup)
        yield published


@pytest.fixture
def pooled_project(published):
    with ExitStack() as cleanup:
        pool_up(published, cleanup)
        yield published


def pool_up(project, cleanup):
    pooler = cleanup.enter_context(PgBouncer(project.address.but(user=project.builder)))
    project.connect_through(pooler.address)


def change(project):
    project.sql("""UPDATE raw SET v = v + 1 WHERE id % 2 = 0;
                   INSERT INTO raw SELECT max(id) + 1, 0 FROM raw""")


def rows(project, table, columns="id, v"):
    return project.sql(f"SELECT {columns} FROM {table} ORDER BY 1")


def assert_mirrors(project, *names):
    for name in names:
        assert rows(project, f"marts.{name}") == rows(project, "raw"), name
    project.check_subscriber()


def python(project, name, *lines):
    project.write(f"materializations/{name}.py", PYTHON.format("\n    ".join(lines)))


def add_every_kind(project, query, number):
    python(project, "promoted", "ctx.promote(ctx.stage(ctx.sql))")
    for name, header in {**MIRRORS, **OTHERS}.items():
        project.model(name, query, header)
    project.write("seeds/codes.csv", f"id,v\n1,{number}\n2,2\n")
    project.write("loaders/loaded.py", LOADER % number)
    project.write(
        "sources/loaded.yml",
        "sources: [{name: loaded, managed: true, write_strategy: merge, unique_key: [id]}]",
    )


def logged_ddl(result):
    entries = result.json["models"] + result.json.get("sources", [])
    warnings = [warning for entry in entries for warning in entry.get("warnings", [])]
    return "\n".join(w.split("need this DDL:\n")[1] for w in warnings if "need this DDL" in w)


def truncations(result):
    return {
        entry["name"]
        for entry in result.json["models"]
        if any("truncated" in warning for warning in entry.get("warnings", []))
    }


@pytest.mark.parametrize(
    ("what", "pooled", "query"),
    [
        ("ALL TABLES", False, ALL),
        ("TABLES IN SCHEMA marts", True, f"SELECT *, json_build_array(id) AS j FROM {RAW}"),
        ("TABLE " + ", ".join(f"marts.{name}" for name in [*MIRRORS, "history"]), False, ALL),
    ],
    ids=["all", "schema, pooled, with json", "by name"],
)
def test_every_kind_reaches_a_subscriber(published, what, pooled, query):
    with ExitStack() as cleanup:
        if pooled:
            pool_up(published, cleanup)
        add_every_kind(published, query, 0)
        published.build()
        published.subscribe(what)
        # Only a publication of all tables covers the change logs, which cost one full refresh.
        first = [()] if what == "ALL TABLES" else []
        rounds = [*first, (), ("--full-refresh", "--exclude", "history")]
        for number, flags in enumerate(rounds, 2 - len(first)):
            change(published)
            add_every_kind(published, query, number)
            result = published.build(*flags)
            assert_mirrors(published, *MIRRORS)
            assert result.model("plain")["promotion_method"] == "refill"
            assert "publication feed" in result.model("plain")["promotion_reason"]
            assert bool(truncations(result)) == ("json" in query)
            assert number != 2 or result.model("kept_fresh")["refresh"] == "incremental"
        assert rows(published, "marts.codes") == [(1, 3), (2, 2)]
        assert rows(published, "marts.loaded") == [(0, 3), (1, 3), (2, 3)]


def test_a_first_build_waits_for_the_ddl_that_a_plan_lists(pooled_project):
    project = pooled_project
    project.subscribe()
    add_every_kind(project, ALL, 0)
    refusal = project.run("build", expect=(1, 2))
    assert 'CREATE TABLE IF NOT EXISTS "_ingot".ingot_state' in refusal.stderr
    assert project.sql("SELECT to_regnamespace('_ingot')") == [(None,)]
    assert "ingot_state" in project.run("plan", expect=1).stderr

    project.on_replica(logged_ddl(project.run("plan", "--json", "--allow-published-ddl")))
    # What a loader or a plugin makes is known only once it has run.
    project.on_replica("CREATE TABLE marts.by_python (id int, v int)")
    project.on_replica("CREATE TABLE marts.loaded (id bigint, v bigint)")
    project.build("--allow-published-ddl")
    project.catch_up()
    project.refresh_subscription()
    assert_mirrors(project, *MIRRORS)
    unlogged = (
        "SELECT count(*) FROM pg_class WHERE relpersistence = 'u' AND relname !~ 'capture_|toast'"
    )
    assert project.sql(unlogged) == [(0,)]

    change(project)
    assert project.build().model("kept_fresh")["refresh"] == "incremental"
    assert_mirrors(project, *MIRRORS)


def test_new_tables_are_refused_and_a_plan_foresees_it(published):
    published.model("old", "SELECT 1 AS n", "materialized view")
    published.build()
    published.subscribe("TABLES IN SCHEMA marts")
    add_every_kind(published, ALL, 0)
    published.model("old", ALL)
    result = published.build(expect=1)
    plan = published.run("plan", "--json", expect=1)
    for name in [*MIRRORS, "history", "sink_history", "codes", "loaded", "old"]:
        error = result.model(name)["error"]
        assert error["code"] == "published_ddl", name
        assert f'CREATE TABLE "marts"."{name}" (' in error["detail"]
        if name not in ("loaded", "by_python"):
            assert plan.model(name)["error"]["detail"].lower() == error["detail"].lower()
    assert published.sql("SELECT tablename FROM pg_publication_tables") == [("beat",)]

    published.on_replica("DROP VIEW marts.old")
    published.build_with_ddl("old", "--select", "old")
    assert_mirrors(published, "old")


@pytest.mark.parametrize(
    "header", ["materialized table", f"{MERGE}, on_schema_change sync_all_columns"]
)
def test_columns_change_on_the_subscriber_first(published, header):
    published.model("t", ALL, header)
    published.build()
    published.subscribe()
    steps = [
        ('v, v * 2 AS "it\'s"', 'ADD COLUMN "it\'s" integer;'),
        ('v, v * 3000000000 AS "it\'s"', 'ALTER COLUMN "it\'s" TYPE bigint USING "it\'s"::bigint;'),
    ]
    for columns, ddl in steps:
        change(published)
        published.model("t", f"SELECT id, {columns} FROM {RAW}", header)
        foreseen = published.run("plan", "--json", expect=1).model("t")["error"]["detail"]
        assert published.build_with_ddl("t") == f'ALTER TABLE "marts"."t" {ddl}'
        assert foreseen == f'{DDL_OPENING}ALTER TABLE "marts"."t" {ddl}'
        assert_mirrors(published, "t")

    # The subscriber keeps a dropped column, which must not keep it from finding rows.
    published.model("t", ALL, header)
    for _ in range(2):
        change(published)
        published.build()
        assert_mirrors(published, "t")


def test_a_required_column_goes_only_once_the_subscriber_can_do_without(published):
    published.model("t", f"SELECT *, 1 AS extra FROM {RAW}")
    published.build()
    published.sql("ALTER TABLE marts.t ADD PRIMARY KEY (id), ALTER extra SET NOT NULL")
    published.subscribe("TABLE marts.t")
    published.model("t", ALL)
    change(published)
    assert published.build_with_ddl("t").endswith('ALTER COLUMN "extra" DROP NOT NULL;')
    assert_mirrors(published, "t")


def test_what_no_subscriber_receives_is_not_refused(published):
    published.sql("CREATE PUBLICATION unheard FOR ALL TABLES")
    published.model("t", ALL, MERGE)
    published.build()
    published.sql("DROP PUBLICATION unheard")
    published.subscribe("TABLE marts.t (id, v)")
    published.model("t", f"SELECT *, 1 AS unlisted FROM {RAW}", MERGE)
    published.model("elsewhere", ALL)
    for _ in range(2):
        change(published)
        result = published.build()
    assert result.model("elsewhere")["promotion_method"] == "swap"
    published.catch_up()
    assert published.on_replica("TABLE marts.t ORDER BY 1") == rows(published, "raw")


def test_a_consumer_that_follows_ddl_gets_a_new_tables_rows(published):
    published.sql("CREATE PUBLICATION feed FOR ALL TABLES")
    published.sql("SELECT pg_create_logical_replication_slot('follower', 'test_decoding')")
    try:
        published.configure('[settings]\npublished_ddl = "allow"')
        published.model("t", ALL)
        published.build()
        stream = published.sql(
            "SELECT data FROM pg_logical_slot_get_changes('follower', NULL, NULL)"
        )
    finally:
        published.sql("SELECT pg_drop_replication_slot('follower')")
    changes = [line for (line,) in stream if line.startswith("table marts.")]
    assert changes == [
        "table marts.t: TRUNCATE: (no-flags)",
        *(f"table marts.t: INSERT: id[integer]:{n} v[integer]:{n}" for n in range(1, 10)),
    ]


def test_prune_tells_of_the_subscribers_copy_and_a_new_table_replaces_its_rows(published):
    model = published.model("t", ALL, VIEW)
    published.model("stays", ALL)
    published.build()
    published.subscribe()
    model.unlink()
    assert "keep their copy" in published.run("prune", "--yes").stderr
    change(published)
    published.check_subscriber()
    published.model("t", ALL, VIEW)
    published.build("--allow-published-ddl")
    assert_mirrors(published, "t", "stays")


def test_without_a_key_few_rows_are_deleted_and_many_truncate(published):
    published.sql("INSERT INTO raw SELECT n, n FROM generate_series(10, 12000) AS n")
    headers = {"plain": "materialized table", "merged": MERGE, "fresh": f"{VIEW}_strict"}
    for name, header in {**headers, "keyed": MERGE}.items():
        published.model(name, ALL, header)
    published.sql("CREATE PUBLICATION early FOR ALL TABLES")
    published.build()
    published.sql("""DROP PUBLICATION early;
        ALTER TABLE marts.keyed ADD PRIMARY KEY (id), REPLICA IDENTITY DEFAULT""")
    published.subscribe("TABLES IN SCHEMA marts")
    for condition, truncated in [("id < 50", set()), ("true", set(headers)), ("id < 9", set())]:
        published.sql(f"UPDATE raw SET v = v + 1 WHERE {condition}")
        reader = published.connect()
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        assert truncations(published.build()) == truncated
        for name in headers:
            assert reader.execute(f"SELECT count(*) FROM marts.{name}").fetchone() == (12000,), name
        reader.close()
        assert_mirrors(published, *headers, "keyed")


def test_a_truncate_that_would_not_be_published_is_never_used(published):
    published.model("plain", ALL)
    published.model("pointed", f"SELECT *, ARRAY[point(id, v)] AS p FROM {RAW}")
    published.build()
    published.subscribe(options="WITH (publish = 'insert, update, delete')")
    published.build()
    change(published)
    assert published.build(expect=1).model("pointed")["error"]["code"] == "no_replica_identity"
    assert_mirrors(published, "plain")


def test_a_key_that_only_the_publisher_has_halts_nobody(published):
    published.model("first", ALL)
    published.build()
    published.subscribe()
    hook = 'post_hooks ["ALTER TABLE marts.{} ADD PRIMARY KEY (id)"]'
    published.model("t", ALL, hook.format("t"))
    published.model("j", f"SELECT *, json_build_array(v) AS j FROM {RAW}", hook.format("j"))
    published.on_replica(published.refused_ddl("j"))
    published.build_with_ddl("t")
    change(published)
    published.build()
    assert_mirrors(published, "t", "j")


def test_a_sink_leaves_the_replica_identity_of_anothers_table_alone(published):
    published.sql(
        f"CREATE TABLE marts.t (id int, v int); ALTER TABLE marts.t OWNER TO {published.builder}"
    )
    published.model("t", ALL, OTHERS["sink_append"])
    published.subscribe("TABLE marts.t")
    published.build()
    assert_mirrors(published, "t")
    published.build()
    assert published.sql("SELECT relreplident FROM pg_class WHERE relname = 't'") == [("d",)]


def test_ddl_in_hooks_and_plugins_is_refused_alike(either_way):
    project = either_way
    project.model("t", ALL)
    project.build()
    project.subscribe()
    for hook, ddl in [
        ("CREATE TABLE marts.copy AS TABLE raw", '"marts"."copy" ("id" integer, "v" integer);'),
        ("SELECT id INTO marts.ids FROM raw", '"marts"."ids" ("id" integer);'),
        ("DO 'BEGIN ALTER TABLE marts.t ADD note text; END'", 'ADD COLUMN "note" text;'),
    ]:
        project.model("t", ALL, f'post_hooks ["{hook}"]')
        assert project.build(expect=1).model("t")["error"]["detail"].endswith(ddl)
    harmless = "CREATE TABLE IF NOT EXISTS marts.t (); CREATE UNLOGGED TABLE marts.u AS TABLE raw"
    project.model("t", ALL, f'post_hooks ["{harmless}", "DO \'BEGIN COMMIT; END\'"]')
    project.build()
    assert_mirrors(project, "t", "u")


@pytest.mark.parametrize(
    "step",
    [
        "ctx.adapter.rename(staged, ctx.destination)",
        "ctx.execute_sql(f'ALTER TABLE {staged} RENAME TO t')",
        "ctx.execute_sql(f'CREATE TABLE {ctx.destination} AS TABLE {staged}')",
    ],
)
def test_a_plugin_that_replaces_its_table_by_hand_leaves_no_stale_rows(published, step):
    python(
        published,
        "by_hand",
        "staged = ctx.stage(ctx.sql)",
        "with ctx.transaction():",
        "    ctx.adapter.drop(ctx.destination, if_exists=True)",
        f"    {step}",
    )
    published.model("t", ALL, "materialized by_hand")
    published.build()
    published.subscribe()
    change(published)
    published.build()
    assert ("marts", "t") in published.sql(
        "SELECT schemaname, tablename FROM pg_publication_tables"
    )
    assert_mirrors(published, "t")


def test_a_plugins_side_tables_are_replicated_like_its_own(published):
    python(
        published,
        "with_sides",
        "left, right = (ctx.qualify_in_destination_schema(n) for n in ('Left side', 'right'))",
        "ctx.adapter.create_table_as(left, ctx.sql)",
        "ctx.adapter.create_table_as(right, f'SELECT id, -v AS v FROM {left}')",
        "ctx.adapter.swap(left, right)",
        "ctx.adapter.merge(left, 'SELECT 1 AS id, 7 AS v', ['id'])",
        "ctx.promote(ctx.stage(f'TABLE {right}'))",
    )
    published.model("t", ALL, "materialized with_sides")
    published.build()
    published.subscribe()
    change(published)
    published.build()
    assert_mirrors(published, "t", "right")


def test_the_conformance_kit_halts_no_subscriber(published):
    published.model("t", ALL)
    published.build()
    published.subscribe()
    result = published.run("plugin", "test", "table", expect=(1, 2))
    assert "a subscriber would halt" in result.stdout + result.stderr
    published.check_subscriber()


def test_the_python_example_and_its_side_table(published):
    file = "materializations/partition_tracked.py"
    published.write(file, (REPOSITORY / "examples" / "shop" / file).read_text())
    published.subscribe("TABLES IN SCHEMA marts")
    published.model(
        "t",
        f"SELECT *, DATE '2026-04-01' + id AS day FROM {RAW}",
        "materialized partition_tracked, config (tracking_table days, partition_column day)",
    )
    published.on_replica(published.refused_ddl("t"))
    published.on_replica("CREATE TABLE marts.t (id int, v int, day date)")
    published.build("--allow-published-ddl")
    published.refresh_subscription()
    change(published)
    published.build()
    published.check_subscriber()
    published.build("--full-refresh")
    assert_mirrors(published, "t")


def test_the_c_example_and_its_partitions(published, tmp_path):
    source = REPOSITORY / "examples" / "partitioned"
    plugin = build_plugin(source, tmp_path / "build", install(tmp_path / "prefix"))
    published.env["INGOT_PLUGIN_PATH"] = plugin
    published.subscribe("TABLES IN SCHEMA marts")
    published.model("t", ALL, "materialized partitioned, partition_by id, partition_size 5")
    assert published.build_with_ddl("t").count("PARTITION OF marts.t") == 2
    assert_mirrors(published, "t")
    change(published)
    assert published.build_with_ddl("t").count("PARTITION OF marts.t") == 1
    published.sql("DELETE FROM raw WHERE id < 5")
    published.build()
    assert_mirrors(published, "t")
    assert published.on_replica("TABLE marts.t ORDER BY 1") == rows(published, "raw")


def test_a_crash_that_empties_unlogged_tables_loses_no_rows(tmp_path, servers):
    with (
        Server(PUBLISHER_SETTINGS + "synchronous_commit = on\n") as publisher,
        open_project(tmp_path / "project", publisher, servers[1]) as project,
    ):
        project.sql("CREATE PUBLICATION feed FOR ALL TABLES")
        project.model("fresh", ALL, VIEW)
        project.model("batched", f"SELECT id, v FROM {RAW} WHERE id / v = 1", BATCHES)
        project.sql("UPDATE raw SET v = 0 WHERE id = 9")
        project.build(expect=1)
        project.sql("UPDATE raw SET v = 9 WHERE id = 9")
        publisher.restart()
        assert project.build().model("fresh")["refresh"] == "full"
        assert (
            rows(project, "marts.fresh") == rows(project, "marts.batched") == rows(project, "raw")
        )

        project.sql("UPDATE raw SET v = 8 WHERE id = 9")
        publisher.restart("fast")
        assert project.build().model("fresh")["refresh"] == "incremental"
        assert rows(project, "marts.fresh") == rows(project, "raw")


def test_staged_rows_are_not_published_once_the_server_may_have_lost_them(published):
    # Recovery from a crash resets these counters, which is how Ingot tells.
    published.sql(f"GRANT EXECUTE ON FUNCTION pg_stat_reset_shared TO {published.builder}")
    python(
        published,
        "interrupted",
        "staged = ctx.stage(ctx.sql)",
        "ctx.execute_sql(f\"TRUNCATE {staged}; SELECT pg_stat_reset_shared('archiver')\")",
        "ctx.promote(staged)",
    )
    published.model("t", ALL)
    published.build()
    published.sql("CREATE PUBLICATION feed FOR ALL TABLES")
    published.model("t", ALL, "materialized interrupted")
    assert published.build(expect=1).model("t")["error"]["code"] == "staging_lost"
    assert rows(published, "marts.t") == rows(published, "raw")
