"""Distributed models. All but the first two tests need INGOT_TEST_CITUS_URL."""

import re

import pytest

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
        ""
        "SELECT distribution_column, colocation_id FROM citus_views.citus_tables "
        "WHERE table_name = %s::regclass",
        [name],
    )
    return rows[0] if rows else None


KINDS = {
    "built": "materialized table",
    "merged": MERGE,
    "replaced": "materialized incremental, incremental_strategy delete_insert, unique_key id",
    "windowed": ""
    "materialized incremental, incremental_strategy delete_insert, cursor id, "
    "cursor_type integer, lookback 100",
    "appended": ""
    "materialized incremental, incremental_strategy append, cursor n, cursor_type integer",
    "history": SNAPSHOT + ", invalidate_hard_deletes true",
    "stored": "materialized materialized_view",
    "sunk": "materialized sink, write_strategy truncate_insert",
    "upserted": "materialized sink, write_strategy (mode merge, key_columns [id])",
    "partitioned": ""
    "materialized sink, write_strategy (mode delete_insert, partition_by [customer])",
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


def test_a_colocated_build_and_merge_move_no_rows_through_the_coordinator(citus_project):
    project = citus_project
    beside = "distributed_by id, colocate_with events"
    project.model("events", EVENTS.format(1, 100), "distributed_by id")
    project.build()
    project.sql("SELECT update_distributed_table_colocation('events', colocate_with => 'none')")
    project.model(
        "built",
        'SELECT id, n::text AS n FROM __ref("events")',
        f"{beside}, columns (n (type varchar(3)))",
    )
    project.model("merged", 'SELECT id, n FROM __ref("events")', f"{MERGE}, {beside}")
    project.build()
    for setting in (
        "session_preload_libraries = auto_explain",
        "auto_explain.log_min_duration = 0",
        "auto_explain.log_level = notice",
    ):
        project.sql(f"ALTER DATABASE {project.address.dbname} SET {setting}")

    result = project.run("build", "--verbose", "--select", "built merged")

    plans = (result.stdout + result.stderr).split("Query Text: ")[1:]
    writes = [plan for plan in plans if re.match(r'(INSERT|MERGE) INTO "public"', plan)]
    assert len(writes) == 3
    for plan in writes:
        assert "Citus Adaptive" in plan
        assert "method:" not in plan
        assert "Subplan" not in plan


@pytest.mark.parametrize(
    "query",
    [
        "SELECT nullif(id, 3) AS id FROM generate_series(1, 5) AS id",
        'SELECT nullif(id, 3) AS id FROM __ref("events")',
        ""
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


def test_losing_a_worker_in_mid_build_leaves_the_old_table_whole(citus_project):
    project = citus_project
    project.model("events", EVENTS.format(1, 20), "distributed_by id")
    project.model("copied", 'SELECT id, n FROM __ref("events")', "distributed_by id")
    project.build()

    fatal = "n + pg_terminate_backend(pg_backend_pid())::int"
    project.model("copied", f'SELECT id, {fatal} AS n FROM __ref("events")', "distributed_by id")
    project.build("--select", "copied", expect=1)
    assert project.sql("SELECT count(*), max(n) FROM copied") == [(20, 1)]

    project.model("copied", 'SELECT id, n + 1 AS n FROM __ref("events")', "distributed_by id")
    project.build()
    assert project.sql("SELECT count(*), min(n) FROM copied") == [(20, 2)]
    assert project.sql("SELECT count(*) FROM citus_views.citus_tables") == [(2,)]


def test_workers_compute_in_the_project_s_time_zone(citus_project):
    project = citus_project
    project.configure('[settings]\ntimezone = "Asia/Tokyo"')
    project.model(
        "events", "SELECT 1 AS id, timestamptz '2026-01-01 20:00Z' AS at", "distributed_by id"
    )
    project.model(
        "days", 'SELECT id, at::date::text AS day FROM __ref("events")', "distributed_by id"
    )

    project.build()

    assert project.sql("SELECT day FROM days") == [("2026-01-02",)]
