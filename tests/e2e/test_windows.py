"""An incremental run writes its query's rows, and deletes only what the inputs vouch for."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from loading import RAW, Source, bag, day, values

ALL = f"SELECT * FROM {RAW}"
BATCHES = "incremental_mode microbatch, batch_size 1d"
STRATEGIES = {
    "merged": "unique_key [id]",
    "replaced": "incremental_strategy delete_insert",
    "rekeyed": "incremental_strategy delete_insert, unique_key [id]",
    "appended": "incremental_strategy append",
}


def model(project, name, query, header):
    project.model(name, query, f"materialized incremental, {header}")


def each_strategy(project, query, header="cursor ts"):
    """Writes a model for each strategy, batched and not, and returns their names."""
    for name, strategy in STRATEGIES.items():
        model(project, name, query, f"{header}, {strategy}")
        model(project, f"{name}_in_batches", query, f"{header}, {strategy}, {BATCHES}")
    return [*STRATEGIES, *(f"{name}_in_batches" for name in STRATEGIES)]


def assert_right(project, name, query):
    plain = query.replace('__source("', "").replace('")', "")
    as_text = "SELECT CAST(x AS VARCHAR) FROM ({}) AS x"
    stored = Counter(project.sql(as_text.format(f"SELECT * FROM {name}")))
    assert stored == Counter(project.sql(as_text.format(plain))), name


SHAPES = {
    "days": (
        f"SELECT date_trunc('day', ts) AS d, sum(v) AS v FROM {RAW} GROUP BY 1",
        "cursor d, cursor_inputs (raw ts)",
    ),
    "weeks": (
        f"SELECT date_trunc('week', ts) AS d, sum(v) AS v FROM {RAW} GROUP BY 1",
        f"cursor d, cursor_inputs (raw ts), {BATCHES}",
    ),
    "quarters": (
        f"SELECT date_trunc('quarter', ts) AS d, sum(v) AS v FROM {RAW} GROUP BY 1",
        f"cursor d, cursor_grain quarter, {BATCHES}",
    ),
    "totals": (
        f"SELECT id % 2 AS k, sum(v) AS v, max(ts) AS ts FROM {RAW} GROUP BY 1",
        "unique_key [k], cursor ts",
    ),
    "running": (f"SELECT id, ts, sum(v) OVER (ORDER BY ts) AS v FROM {RAW}", "cursor ts"),
    "neighbours": (
        f"SELECT a.id, a.ts, b.id AS b FROM {RAW} AS a JOIN {RAW} AS b ON b.id = a.id - 1",
        f"cursor ts, {BATCHES}",
    ),
    "looked_up": (
        f'SELECT r.id, r.ts AS updated_at, s.name FROM {RAW} AS r JOIN __source("shops") AS s'
        " ON s.id = r.id % 2",
        "unique_key [id], cursor updated_at",
    ),
    "earlier": (f"SELECT id, ts - INTERVAL '5 hours' AS ts FROM {RAW}", "cursor ts"),
    "later": (
        f"SELECT id, ts + INTERVAL '40 hours' AS ts, count(*) OVER () > 0 AS some FROM {RAW}",
        f"cursor ts, cursor_inputs (raw ts), {BATCHES}",
    ),
}


def test_each_shape_of_query_keeps_its_meaning(any_project):
    raw = Source(any_project, "id int, ts timestamp, v int")
    Source(any_project, "id int, name text, updated_at timestamp", name="shops").add(
        (0, "even", day(-90)), (1, "odd", day(-90))
    )
    for name, (query, header) in SHAPES.items():
        model(any_project, name, query, header)
    for arrived in (range(1, 9), [9], [10, 11, 30]):
        raw.add(*[(n, day(-3, 13 * n), 10) for n in arrived])
        any_project.build()
        for name, (query, _) in SHAPES.items():
            assert_right(any_project, name, query)


def test_rows_with_a_null_or_infinite_cursor_are_loaded_once(any_project):
    raw = Source(any_project, "id int, ts timestamp", [(1, day(1)), (2, None), (3, day(3))])
    any_project.sql("INSERT INTO raw VALUES (4, 'infinity'), (5, '-infinity')")
    names = each_strategy(any_project, ALL)
    for arrived in ([], [(6, None), (7, day(5))], [(8, None)]):
        raw.add(*arrived)
        any_project.build()
        for name in names:
            assert_right(any_project, name, ALL)


def test_a_null_cursor_that_gets_a_value_is_brought_up_to_date(any_project):
    raw = Source(any_project, "id int, ts timestamp, v int", [(1, None, 1), (2, None, 1)])
    names = [name for name in each_strategy(any_project, ALL) if "appended" not in name]
    any_project.build("--select", *names)
    for rows in ([(1, day(2), 1), (2, None, 2)], [(1, day(2), 1), (2, day(3), 2)]):
        raw.hold(*rows)
        any_project.build("--select", *names)
        assert all(bag(any_project, name) == Counter(rows) for name in names)


def test_nothing_is_deleted_past_the_inputs_or_when_they_are_empty(any_project):
    rows = [(1, day(1)), (2, day(2)), (3, day(3)), (4, None)]
    raw = Source(any_project, "id int, ts timestamp", rows)
    names = each_strategy(any_project, ALL, "cursor ts, lookback 9d")
    any_project.build()
    for left in ([], [rows[0], rows[3]]):
        raw.hold(*left)
        any_project.build()
        assert all(values(any_project, name) == [1, 2, 3, 4] for name in names)


def test_rows_past_a_single_watermark_are_written_and_kept_up_to_date(any_project):
    raw = Source(any_project, "ts timestamp", [(day(1),)])
    Source(any_project, "d timestamp", [(day(n),) for n in range(1, 6)], name="days")
    query = (
        f'SELECT d, count(ts) AS n FROM __source("days") LEFT JOIN {RAW}'
        " ON date_trunc('day', ts) = d GROUP BY d"
    )
    header = "cursor d, cursor_grain day, cursor_inputs (raw ts)"
    model(any_project, "whole", query, header)
    model(any_project, "batched", query, f"{header}, {BATCHES}, lookback 0")
    for arrived in ([], [(day(1, 5),), (day(2),)], [(day(4),)]):
        raw.add(*arrived)
        any_project.build()
        assert_right(any_project, "whole", query)
        assert_right(any_project, "batched", query)


def test_a_backfill_past_the_end_leaves_no_gap(any_project):
    raw = Source(any_project, "id int, ts timestamp", [(1, day(1))])
    names = each_strategy(any_project, ALL)
    model(
        any_project,
        "strict",
        ALL,
        f"cursor ts, {STRATEGIES['appended']}, append_cursor_inclusive false",
    )
    any_project.build()
    raw.add((2, day(3)), (3, day(8)))
    any_project.build("--start-cursor-ts", "2020-04-08", "--end-cursor-ts", "2020-04-08")
    assert values(any_project, "merged") == [1, 3]
    any_project.build()
    assert all(values(any_project, name) == [1, 2, 3] for name in [*names, "strict"])


@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("America/New_York", datetime(2023, 11, 5, 4, tzinfo=UTC)),
        ("America/Havana", datetime(2023, 11, 5, 3, tzinfo=UTC)),
    ],
)
def test_no_row_is_lost_when_the_clocks_go_back(any_project, zone, start):
    any_project.configure(f'[settings]\ntimezone = "{zone}"')
    raw = Source(any_project, "id int, ts timestamptz")
    models = {
        "instants": (ALL, "cursor ts"),
        "minutes": (ALL, "cursor ts, incremental_mode microbatch, batch_size 30m, lookback 0"),
        "hours": (ALL, "cursor ts, incremental_mode microbatch, batch_size 1h, lookback 0"),
        "days": (ALL, f"cursor ts, {BATCHES}, lookback 0"),
        "local": (f"SELECT id, CAST(ts AS timestamp) AS ts FROM {RAW}", "cursor ts"),
    }
    for grain in ("hour", "day"):
        for kind in ("timestamp", "timestamptz"):
            models[f"{grain}_{kind}"] = (
                f"SELECT date_trunc('{grain}', CAST(ts AS {kind})) AS p, count(*) AS n"
                f" FROM {RAW} GROUP BY 1",
                f"cursor p, cursor_inputs (raw ts), cursor_grain {grain}",
            )
    for name, (query, header) in models.items():
        model(any_project, name, query, header)
    for arrived in (range(8), range(8, 11), range(11, 14), range(14, 21)):
        raw.add(*[(n, start + timedelta(minutes=10 * n)) for n in arrived])
        any_project.build()
        for name, (query, _) in models.items():
            total = "sum(n)" if "count" in query else "count(*)"
            assert any_project.sql(f"SELECT {total} FROM {name}") == [(arrived.stop,)], name


def test_a_query_that_needs_its_table_is_not_filtered(project):
    raw = Source(project, "id int primary key, ts timestamp, v int", [(1, day(1), 1)])
    query = f"SELECT id, ts, v, count(*) AS n FROM {RAW} GROUP BY id, ts"
    model(project, "m", query, "cursor ts")
    project.build()
    raw.add((2, day(2), 2))
    assert not project.build().model("m")["input_filters"][0]["filtered"]
    assert_right(project, "m", query)


def test_an_append_without_a_key_knows_the_rows_of_a_wide_table(any_project):
    columns = ", ".join(f"{n} AS c{n}" for n in range(1200))
    raw = Source(any_project, "id int, v text", [(1, None)])
    model(
        any_project,
        "m",
        f"SELECT id, {columns}, v FROM {RAW}",
        f"cursor id, {STRATEGIES['appended']}",
    )
    any_project.build()
    raw.add((1, "tie"), (2, None))
    any_project.build()
    assert bag(any_project, "m", "id, v") == Counter([(1, None), (1, "tie"), (2, None)])


@pytest.mark.on_citus(skip="its sources are not plain tables")
@pytest.mark.parametrize("at_first_build", [True, False])
@pytest.mark.parametrize("privileged", [True, False])
def test_a_row_that_commits_late_is_loaded_by_a_later_run(project, at_first_build, privileged):
    Source(project, "id bigserial, ts timestamptz default now()")
    insert = "INSERT INTO raw DEFAULT VALUES"
    if not privileged:
        role = project.role("builder")
        project.sql(f"GRANT ALL ON raw TO {role}; GRANT ALL ON SCHEMA public TO {role}")
        project.sql(f'GRANT CREATE ON DATABASE "{project.address.dbname}" TO {role}')
        project.connect_through(project.address.but(user=role))
    project.model("copy", ALL)
    counted = f"SELECT *, count(*) OVER () > 0 AS some FROM {RAW}"
    exact = "incremental_mode microbatch, batch_size 1s, lookback 0"
    headers = {
        "merged": (ALL, "cursor ts, unique_key [id]"),
        "replaced": (ALL, "cursor ts"),
        "appended": (ALL, "cursor ts, unique_key [id], incremental_strategy append"),
        "numbered": (ALL, "cursor id"),
        "batched": (ALL, f"cursor ts, {exact}"),
        "unproved": (counted, "cursor ts"),
        "indirect": ('SELECT * FROM __ref("copy")', "cursor ts"),
    }
    for name, (query, header) in headers.items():
        model(project, name, query, header)
    if not at_first_build:
        project.sql(insert)
        project.build()

    slow = project.connect()
    slow.execute(f"BEGIN; {insert}")
    project.sql("SELECT pg_sleep(1.1)")
    for _ in range(2):
        project.sql(insert)
        result = project.build()
    assert "reread_from" not in result.model("merged")["window"]
    slow.execute("COMMIT")
    project.build()

    for name in headers:
        assert values(project, name) == values(project, "raw"), name
    assert "reread_from" not in project.build().model("merged")["window"]
