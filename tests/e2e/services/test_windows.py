"""An incremental run writes its query's rows, and deletes only what the inputs vouch for."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from support.loading import RAW, Source, bag, day, values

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


def filtered(result, name):
    return [read["filtered"] for read in result.model(name)["input_filters"]]


def assert_right(project, name, query):
    plain = query.replace('__source("', "").replace('__ref("', "").replace('")', "")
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


def test_a_date_may_be_stored_as_a_timestamp(any_project):
    raw = Source(any_project, "id int, ts date", [(1, day(1).date()), (2, "infinity")])
    names = each_strategy(any_project, ALL, "cursor ts, columns (ts (type timestamp))")
    any_project.build()
    raw.add((3, day(1).date()), (4, day(3).date()))
    any_project.build()
    for name in names:
        assert_right(any_project, name, f"SELECT id, CAST(ts AS timestamp) AS ts FROM {RAW}")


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


def test_a_watermark_covers_the_whole_of_its_own_period(any_project):
    raw = Source(any_project, "id int, ts timestamp")
    any_project.model(
        "days", f"SELECT date_trunc('day', ts) AS d, count(*) AS n FROM {RAW} GROUP BY 1"
    )
    queries = {
        "joined": f"SELECT ts, n FROM {RAW} JOIN __ref(\"days\") ON d = date_trunc('day', ts)",
        "united": f'SELECT ts, 0 AS n FROM {RAW} UNION ALL SELECT d, n FROM __ref("days")',
    }
    header = "cursor ts, cursor_inputs (raw ts, days d)"
    for name, query in queries.items():
        model(any_project, name, query, header)
        hourly = f"{header}, incremental_mode microbatch, batch_size 6h, lookback 0"
        model(any_project, f"{name}_in_batches", query, hourly)
    for arrived in ([(1, day(1, 9)), (2, day(2, 15))], [(3, day(2, 23))], [(4, day(3, 1))]):
        raw.add(*arrived)
        result = any_project.build()
        assert filtered(result, "joined") == [True, False]
        assert filtered(result, "united") == [True, True]
        for name, query in queries.items():
            assert_right(any_project, name, query)
            assert_right(any_project, f"{name}_in_batches", query)


SLOW = 'SELECT * FROM __source("slow")'
BOTH = f"{ALL} UNION ALL {SLOW}"


def test_the_branches_of_a_union_each_keep_their_own_pace(any_project):
    raw = Source(any_project, "id int, ts timestamp", [(1, day(1)), (2, day(9))])
    slow = Source(any_project, "id int, ts timestamp", name="slow")
    queries = dict.fromkeys(each_strategy(any_project, BOTH), BOTH)
    others = {
        "days": f"SELECT CAST(ts AS date) AS ts, count(*) AS n FROM ({BOTH}) AS x GROUP BY 1",
        "half_proved": f"({ALL} LIMIT 99) UNION ALL {SLOW}",
        "twice": f"{SLOW} UNION ALL SELECT id, ts + INTERVAL '30 days' FROM ({SLOW}) AS x",
    }
    for name, query in others.items():
        model(any_project, name, query, "cursor ts")
    any_project.build()
    # The first row of the slow one, a later time of that day, a tie, and a later day.
    for number, time in enumerate([day(2, 5), day(2, 7), day(2, 7), day(4)]):
        slow.add((100 + number, time))
        raw.add((10 + number, day(10 + number)))
        result = any_project.build()
        assert filtered(result, "days") == [True, True]
        for name, query in (queries | others).items():
            assert_right(any_project, name, query)
    assert result.model("merged")["window"]["reread_from"] == str(day(2, 7))
    assert "reread_from" not in any_project.build().model("merged")["window"]


def test_a_slower_branch_has_its_own_lookback_and_may_change_in_place(any_project):
    Source(any_project, "id int, ts timestamp, v int", [(1, day(20), 1)])
    rows = [(2, day(4), 1), (3, day(5), 1)]
    slow = Source(any_project, "id int, ts timestamp, v int", rows, name="slow")
    model(any_project, "m", BOTH, "cursor ts, lookback 2d")
    any_project.build()
    for rows in ([(2, day(4), 1), (3, day(5), 2)], [(2, day(4), 2), (3, day(5), 2)]):
        slow.hold(*rows)
        any_project.build()
        assert_right(any_project, "m", BOTH)


def test_a_run_that_stops_behind_its_window_goes_on_there(any_project):
    Source(any_project, "id int, ts timestamp", [(1, day(9))])
    slow = Source(any_project, "id int, ts timestamp", [(2, day(1))], name="slow")
    for name, strategy in STRATEGIES.items():
        model(any_project, name, BOTH, f"cursor ts, {strategy}, {BATCHES}, lookback 0")
    any_project.build()
    slow.add((3, day(2)), (4, day(4)), (5, day(6)))
    any_project.build("--max-microbatches", "2")
    assert values(any_project, "merged") == [1, 2, 3]
    any_project.build()
    assert all(values(any_project, name) == [1, 2, 3, 4, 5] for name in STRATEGIES)


def test_reading_a_slower_branch_again_drops_no_stored_row(any_project):
    raw = Source(any_project, "id int, ts timestamp", [(1, day(3)), (2, day(3)), (3, day(4))])
    slow = Source(any_project, "id int, ts timestamp", [(4, day(1))], name="slow")
    raw.add((5, day(9)))
    names = each_strategy(any_project, BOTH)
    any_project.build()
    raw.hold((2, day(3)), (5, day(9)))
    slow.add((6, day(2)))
    any_project.build()
    for name in names:
        assert values(any_project, name) == [1, 2, 3, 4, 5, 6], name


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


def build_as_another_role(project):
    """That role cannot see when the test's transactions began."""
    role = project.role("builder")
    project.sql(f"GRANT ALL ON raw TO {role}; GRANT ALL ON SCHEMA public TO {role}")
    project.sql(f'GRANT CREATE ON DATABASE "{project.address.dbname}" TO {role}')
    project.connect_through(project.address.but(user=role))


@pytest.mark.on_citus(skip="its sources are not plain tables")
@pytest.mark.parametrize("at_first_build", [True, False])
@pytest.mark.parametrize("privileged", [True, False])
def test_a_row_that_commits_late_is_loaded_by_a_later_run(project, at_first_build, privileged):
    Source(project, "id bigserial, ts timestamptz default now()")
    insert = "INSERT INTO raw DEFAULT VALUES"
    if not privileged:
        build_as_another_role(project)
    project.model("copy", ALL)
    counted = f"SELECT *, count(*) OVER () > 0 AS some FROM {RAW}"
    exact = "incremental_mode microbatch, batch_size 1s, lookback 0"
    headers = {
        "merged": (ALL, "cursor ts, unique_key [id]"),
        "replaced": (ALL, "cursor ts"),
        "appended": (ALL, "cursor ts, unique_key [id], incremental_strategy append"),
        "numbered": (ALL, "cursor id"),
        "keyless": (ALL, "cursor id, incremental_strategy append"),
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


@pytest.mark.on_citus(skip="its sources are not plain tables")
def test_a_late_commit_waits_for_the_tables_that_were_built_without_it(project):
    Source(project, "id bigserial, ts timestamptz default now()")
    insert = "INSERT INTO raw DEFAULT VALUES"
    project.model("copy", ALL)
    project.model("up", 'SELECT * FROM __ref("copy")', "materialized view")
    model(project, "m", 'SELECT * FROM __ref("up")', "cursor id, unique_key [id]")
    model(project, "direct", f'{ALL} WHERE EXISTS (SELECT FROM __ref("up"))', "cursor id")
    project.sql(insert)
    project.build()
    with project.connect() as slow:
        slow.execute(f"BEGIN; {insert}")
        project.sql(insert)
        project.build("-s", "copy")
        project.build("-s", "direct")
        slow.execute("COMMIT")
    project.build("-s", "m", "-s", "direct")
    assert (values(project, "m"), values(project, "direct")) == ([1, 3], [1, 2, 3])
    project.build()
    assert values(project, "m") == [1, 2, 3]
    assert "reread_from" not in project.build().model("m")["window"]


def test_an_append_without_a_key_reads_again_without_repeating_a_changed_row(project):
    raw = Source(project, "id int, v int", [(1, 0)])
    model(project, "m", ALL, f"cursor id, {STRATEGIES['appended']}")
    project.build()
    with project.connect() as slow:
        slow.execute(f"BEGIN; {raw.insertion([(2, 0)])}")
        raw.add((3, 0), (4, 0))
        project.build()
        slow.execute("UPDATE raw SET v = 1 WHERE id = 3; COMMIT")
    assert "passed over" in project.build().model("m")["warnings"][0]
    assert values(project, "m") == [1, 2, 3, 4]


@pytest.mark.parametrize("found_by", ["clock", "xmin"])
def test_a_late_commit_is_found_without_reading_everything(project, found_by):
    Source(project, "id int, ts timestamptz", [(1, day(1))])
    # A view has no xmin, so only the start of the transaction can tell where its rows are.
    project.sql("CREATE VIEW seen AS SELECT * FROM raw")
    project.write("sources/seen.yml", "sources: [{name: seen}]")
    source = '__source("seen")' if found_by == "clock" else RAW
    if found_by == "xmin":
        build_as_another_role(project)
    queries = {
        "plain": f"SELECT * FROM {source}",
        "shifted": f"SELECT id, ts - INTERVAL '3 days' AS ts FROM {source}",
        "counted": f"SELECT date_trunc('second', ts) AS ts, count(*) AS n FROM {source} GROUP BY 1",
    }
    for name, query in queries.items():
        model(project, name, query, "cursor ts")

    with project.connect() as slow:
        slow.execute("BEGIN; INSERT INTO raw VALUES (2, now())")
        project.sql("SELECT pg_sleep(1.1); INSERT INTO raw VALUES (3, clock_timestamp())")
        project.build()
        slow.execute("COMMIT")
    result = project.build()

    for name, query in queries.items():
        assert filtered(result, name) == [True]
        assert_right(project, name, query)
        assert datetime.fromisoformat(result.model(name)["window"]["reread_from"]).year > 2020


def test_reading_again_for_a_late_commit_drops_no_stored_row(project):
    raw = Source(project, "id int, ts timestamp", [(1, day(1))])
    names = [name for name in each_strategy(project, ALL) if "appended" not in name]
    totals = f"SELECT CAST(ts AS date) AS ts, count(*) AS n FROM {RAW} GROUP BY 1"
    model(project, "totals", totals, "cursor ts")
    with project.connect() as slow:
        slow.execute(f"BEGIN; {raw.insertion([(2, day(2))])}")
        raw.add((3, day(3)), (4, day(4)), (5, day(4)), (6, day(9)))
        project.build()
        project.sql("DELETE FROM raw WHERE id IN (1, 3, 4)")
        slow.execute("COMMIT")
    result = project.build()

    for name in names:
        assert result.model(name)["window"]["reread_from"] == str(day(2)), name
        assert values(project, name) == [1, 2, 3, 4, 5, 6], name
    assert values(project, "totals", "extract(day FROM ts)") == [1, 2, 3, 4, 9]
