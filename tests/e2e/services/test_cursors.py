"""Cursor windows and microbatches."""

import signal
from datetime import UTC, date, datetime, timedelta

import pytest
from support import wait_until
from support.loading import RAW, Source, bag, column_types, day, failure, values

ALL = f"SELECT * FROM {RAW}"
DAILY = "materialized incremental, incremental_strategy delete_insert, cursor ts, cursor_grain day"
BATCHED = f"{DAILY}, incremental_mode microbatch, batch_size 1d"
NUMBERED = f"SELECT id, ts, CAST(v AS int) AS v FROM {RAW}"


def window(result, name):
    bounds = result.model(name)["window"]
    return bounds["start"], bounds["end"]


def test_an_hourly_aggregate_follows_its_input(any_project):
    raw = Source(any_project, "id int, seen timestamp", [(1, day(1, 9.2)), (2, day(1, 10.1))])
    any_project.model(
        "m",
        f"SELECT date_trunc('hour', seen) AS activity_hour, count(*) AS n FROM {RAW} GROUP BY 1",
        "materialized incremental, incremental_strategy delete_insert, cursor activity_hour,"
        " cursor_type timestamp, cursor_grain hour, unique_key [activity_hour]",
    )
    any_project.build()
    raw.add((3, day(1, 10.5)), (4, day(1, 12)), (5, day(1, 9.9)))
    assert window(any_project.build(), "m") == ("2020-04-01 10:00:00", "2020-04-01 13:00:00")
    assert bag(any_project, "m") == {(day(1, 9), 1): 1, (day(1, 10), 2): 1, (day(1, 12), 1): 1}


def test_an_empty_start_a_missed_week_and_late_rows_are_caught_up(any_project):
    raw = Source(any_project, "id int, ts timestamp")
    any_project.model("whole", ALL, f"{DAILY}, lookback 1d")
    any_project.model("batched", ALL, BATCHED)
    any_project.model("appended", ALL, BATCHED.replace("delete_insert", "append"))
    any_project.build()
    for rows in (
        [(1, day(1))],
        [(n, day(n, 5)) for n in range(2, 7)],
        [(7, day(5)), (8, day(6, 5))],
    ):
        raw.add(*rows)
        any_project.build()
    for name in ("whole", "batched", "appended"):
        assert values(any_project, name) == list(range(1, 9))


def test_a_row_from_the_future_freezes_nothing_and_costs_one_batch(any_project):
    raw = Source(any_project, "id int, ts timestamp", [(1, datetime(2099, 1, 1))])
    today = datetime.now(UTC).replace(tzinfo=None, hour=0, minute=0, second=0, microsecond=0)
    any_project.model("batched", ALL, BATCHED)
    strict = "incremental_strategy append, cursor ts, append_cursor_inclusive false"
    any_project.model("strict", ALL, f"materialized incremental, {strict}")
    assert any_project.build().model("batched")["batches"] == 1
    for key in (2, 3):
        raw.add((key, today + timedelta(microseconds=key)))
        assert any_project.run("plan", "--json").model("batched")["batches"] == 2
        assert any_project.build().model("batched")["batches"] == 2
    assert values(any_project, "batched") == values(any_project, "strict") == [1, 2, 3]


def test_the_window_waits_for_the_slowest_input_unless_told_not_to(any_project):
    Source(any_project, "id int, ts timestamp", [(n, day(n)) for n in range(1, 6)])
    slow = Source(any_project, "loaded date", name="slow")
    query = f'{ALL} WHERE (SELECT count(*) FROM __source("slow")) >= 0'
    inputs = "cursor_inputs (raw ts, slow (column loaded, roles [watermark]))"
    any_project.model("waits", query, f"{DAILY}, {inputs}")
    any_project.model("hurries", query, f"{DAILY}, {inputs}, cursor_watermark_mode any")
    any_project.build()
    assert values(any_project, "waits") == []
    slow.add((day(3).date(),), (date(2099, 1, 1),))
    any_project.build()
    assert values(any_project, "waits") == [1, 2, 3]
    assert values(any_project, "hurries") == [1, 2, 3, 4, 5]


def test_batches_are_not_skipped_for_want_of_rows_in_a_mere_watermark(any_project):
    Source(any_project, "id int, ts timestamp", [(n, day(n)) for n in (1, 3, 5, 7)])
    Source(any_project, "done timestamp", [(day(5),)], name="loads")
    query = f'{ALL} WHERE EXISTS (SELECT 1 FROM __source("loads"))'
    inputs = "cursor_inputs (loads (column done, roles [watermark]))"
    any_project.model("m", query, f"{BATCHED}, {inputs}, cursor_start 2020-01-01")
    assert any_project.build().model("m")["batches"] == 3
    assert values(any_project, "m") == [1, 3, 5, 7]


@pytest.mark.on_citus(by="ts")
def test_an_ordered_filter_is_obeyed_and_the_bounds_reach_the_query(any_project):
    raw = Source(any_project, "id int, ts timestamp", [(n, day(n)) for n in (1, 2, 3)])
    query = (
        "SELECT ts, count(*) OVER () AS read, __cursor_start() AS low, __cursor_end() AS high"
        f" FROM {RAW}"
    )
    ordered = "cursor_inputs (raw (column ts, roles [filter, watermark]))"
    limits = "cursor_start 2020-04-02, cursor_end 2020-04-06"
    any_project.model("m", query, f"{DAILY}, {ordered}, {limits}")
    any_project.build()
    raw.add(*[(n, day(n)) for n in (4, 5, 6)])
    any_project.build()
    assert any_project.sql("SELECT * FROM m ORDER BY ts") == [
        (day(2), 2, day(2), day(4)),
        *[(day(n), 3, day(3), day(6)) for n in (3, 4, 5)],
    ]


def test_the_bounds_have_the_type_of_the_cursor(any_project):
    Source(any_project, "id int, d date", [(3, day(1).date())])
    for column in ("id", "d"):
        query = f"{ALL} WHERE {column} >= __cursor_start() - 1"
        any_project.model(f"by_{column}", query, f"materialized incremental, cursor {column}")
    any_project.build()
    assert values(any_project, "by_id") == values(any_project, "by_d") == [3]


def test_a_backfill_takes_inclusive_bounds_from_the_command_line(any_project):
    raw = Source(
        any_project, "id bigint, ts timestamp, v int", [(n, day(n, 9), 0) for n in range(1, 6)]
    )
    any_project.model("timed", ALL, BATCHED.replace("grain day", "grain hour"))
    any_project.model("counted", ALL, "materialized incremental, cursor id")
    any_project.build()
    raw.hold(*[(n, day(n, 9), 1) for n in (1, 2, 4, 5)])
    any_project.build(
        *("--start-cursor-ts", "2020-04-02", "--end-cursor-ts", "2020-04-03"),
        *("--start-cursor-int", "2", "--end-cursor-int", "3"),
    )
    expected = {(1, 0): 1, (2, 1): 1, (4, 0): 1, (5, 0): 1}
    assert bag(any_project, "timed", "id, v") == bag(any_project, "counted", "id, v") == expected


@pytest.mark.on_citus(layout="reference")
def test_an_integer_cursor_keeps_every_digit(any_project):
    top = 2**63 - 1
    raw = Source(any_project, "id bigint", [(-3,), (top - 10,), (top - 9,)])
    header = "materialized incremental, cursor id, incremental_mode microbatch, batch_size 4"
    any_project.model("m", ALL, header)
    any_project.build()
    raw.add((top - 12,), (top - 14,), (top,))
    assert window(any_project.build(), "m") == (str(top - 13), str(top + 1))
    assert values(any_project, "m") == [-3, top - 12, top - 10, top - 9, top]


@pytest.mark.on_citus(skip="batches are found by a scan")
def test_an_index_finds_the_batches_that_a_scan_would(project):
    project.configure('[settings]\ntimezone = "Europe/Berlin"')
    hours = (-25, -1, 0, 1, 46, 47, 95, 24 * 40, 24 * 400)
    numbers = (-(2**62), -5, -4, 0, 3, 4, 9, 2**63 - 2, 2**63 - 1)
    moments = [datetime(2020, 3, 27, 23, tzinfo=UTC) + timedelta(hours=n) for n in hours]
    rows = [(n, n / 2**60, at, at.date()) for n, at in zip(numbers, moments, strict=True)]
    cursors = ["n 4", "f 2", "at 1d", "at 5h", "at 1mo", "d 2d", "d 1y"]
    for source in ("bare", "indexed"):
        Source(project, "n bigint, f numeric, at timestamptz, d date", rows, source)
        for number, (column, size) in enumerate(map(str.split, cursors)):
            header = f"cursor {column}, incremental_mode microbatch, batch_size {size}"
            query = f'SELECT * FROM __source("{source}")'
            project.model(f"{source}_{number}", query, f"materialized incremental, {header}")
    project.sql(";".join(f"CREATE INDEX ON indexed ({name})" for name in ("n", "f", "at", "d")))
    result = project.build("--verbose")
    assert result.stderr.count("WITH RECURSIVE firsts") == len(cursors)
    for number, cursor in enumerate(cursors):
        bare, indexed = (result.model(f"{source}_{number}") for source in ("bare", "indexed"))
        assert (indexed["batches"], indexed["rows_affected"]) == (bare["batches"], 9), cursor


def test_a_strict_append_loses_no_fraction_past_a_decimal_cursor(any_project):
    raw = Source(any_project, "id int, epoch numeric(9,1)", [(1, 5.3)])
    strict = "incremental_strategy append, cursor epoch, append_cursor_inclusive false"
    any_project.model("m", ALL, f"materialized incremental, {strict}")
    any_project.build()
    raw.add((2, 5.3), (3, 5.7), (4, 7))
    any_project.build()
    assert values(any_project, "m") == [1, 3, 4]


def test_a_cursor_follows_the_declared_type_of_its_column(any_project):
    raw = Source(any_project, "id int, n text", [(1, "8"), (2, "9")])
    header = "materialized incremental, cursor n, columns (n (type integer))"
    any_project.model("whole", ALL, header)
    any_project.model("batched", ALL, f"{header}, incremental_mode microbatch, batch_size 2")
    any_project.build()
    raw.add((3, "10"))
    assert window(any_project.build(), "whole") == ("9", "11")
    assert values(any_project, "whole") == values(any_project, "batched") == [1, 2, 3]


def test_days_and_months_follow_the_time_zone(any_project):
    any_project.configure('[settings]\ntimezone = "Europe/Berlin"')
    start = datetime(2020, 3, 27, 23, tzinfo=UTC)
    Source(any_project, "seen timestamptz", [(start + timedelta(hours=n),) for n in range(24 * 5)])
    for name, grain, size, kind in [
        ("days", "day", "1d", "timestamptz"),
        ("dates", "day", "2d", "date"),
        ("months", "month", "1mo", "timestamptz"),
        ("hours", "hour", "36h", "timestamptz"),
    ]:
        any_project.model(
            name,
            f"SELECT CAST(date_trunc('{grain}', seen) AS {kind}) AS ts, count(*) AS n"
            f" FROM {RAW} GROUP BY 1",
            f"materialized incremental, cursor ts, cursor_grain {grain}, cursor_inputs (raw seen),"
            f" incremental_mode microbatch, batch_size {size}",
        )
    for _ in range(2):
        any_project.build()
        counts = {
            name: [n for (n,) in any_project.sql(f"SELECT n FROM {name} ORDER BY ts")]
            for name in ("days", "dates", "months", "hours")
        }
        assert counts["days"] == counts["dates"] == [24, 23, 24, 24, 24, 1]
        assert counts["months"] == [95, 25] and counts["hours"] == [1] * 120


def test_an_infinite_date_is_no_watermark(any_project):
    Source(any_project, "id int, ts timestamp", [(1, day(1))])
    any_project.sql("INSERT INTO raw VALUES (2, 'infinity'), (3, '-infinity')")
    any_project.model(
        "sunk",
        ALL,
        "materialized sink, write_strategy (mode incremental_append, watermark_column ts)",
    )
    assert any_project.build().model("sunk")["watermark"] == str(day(1))
    assert values(any_project, "sunk") == [1, 2, 3]


def test_a_rebuild_within_bounds_says_that_it_holds_no_more(project):
    Source(project, "id int, ts timestamp", [(n, day(n)) for n in range(1, 4)])
    project.model("m", ALL, DAILY)
    project.build()
    result = project.build("--full-refresh", "--start-cursor-ts", "2020-04-02")

    assert "holds only the rows within" in result.stderr
    assert values(project, "m") == [2, 3]


def test_a_bounded_replay_applies_a_changed_query_to_the_last_days_once(any_project):
    Source(any_project, "id int, ts timestamp", [(n, day(n)) for n in range(1, 7)])
    for version in (1, 2):
        query = f"SELECT *, {version} AS v FROM {RAW}"
        any_project.model("m", query, f"{DAILY}, replay_on_change bounded-2d")
        if version == 2:
            # A backfill in between does not use the replay up.
            any_project.build("--start-cursor-ts", "2020-04-01", "--end-cursor-ts", "2020-04-01")
        any_project.build()
    assert values(any_project, "m", "v") == [1, 1, 2, 2, 2, 2]
    assert window(any_project.build(), "m")[0] == "2020-04-06 00:00:00"


def test_a_rolling_window_runs_up_to_the_time_of_the_run(any_project):
    today = datetime.now(UTC).date()
    any_project.model(
        "m",
        "SELECT __cursor_start() AS ts",
        f"{BATCHED}, microbatch_strategy rolling_window, cursor_start {today - timedelta(days=2)}",
    )
    any_project.build()
    any_project.build()
    days = [moment.date() for moment in values(any_project, "m", "ts")]
    assert days[:3] == [today - timedelta(days=n) for n in (2, 1, 0)]
    assert days[-1] <= datetime.now(UTC).date()


def test_a_failed_batch_stops_the_run_and_the_next_run_resumes_there(any_project):
    def rows(count, value, broken):
        return [(n, day(n), "x" if n == broken else value) for n in range(1, count + 1)]

    raw = Source(any_project, "id int, ts timestamp, v text", rows(5, "1", broken=3))
    # DuckDB divides by zero without an error, so there the day fails in a cast.
    divided = f"SELECT id, ts, replace(v, 'x', '1')::int / (v <> 'x')::int AS v FROM {RAW}"
    query = NUMBERED if any_project.engine == "duckdb" else divided
    any_project.model("m", query, f"{BATCHED}, lookback 9d")
    assert failure(any_project, "m")["file"] == "models/m.sql"
    assert column_types(any_project, "m") == {}
    raw.hold(*rows(5, "2", broken=None))
    result = any_project.build().model("m")
    assert (result["batches"], result["rows_affected"]) == (3, 5)
    assert values(any_project, "m", "v") == [1, 1, 2, 2, 2]

    raw.hold(*rows(5, "3", broken=3))
    any_project.build(expect=1)
    assert values(any_project, "m", "v") == [2, 2, 2, 3, 3]
    raw.hold(*rows(5, "4", broken=None))
    assert any_project.build().model("m")["batches"] == 3
    assert values(any_project, "m", "v") == [3, 3, 4, 4, 4]


def test_a_rebuild_starts_afresh_after_a_changed_query_or_a_failed_audit(any_project):
    rows = [(1, day(1), "-1"), (2, day(2), "x")]
    raw = Source(any_project, "id int, ts timestamp, v text", rows)
    header = f'{BATCHED}, audits [expression_is_true (expression "v >= 0")]'
    any_project.model("m", NUMBERED, header)
    any_project.build(expect=1)
    raw.hold(rows[0], (2, day(2), "2"))
    assert failure(any_project, "m")["code"] == "audit_failed"
    raw.hold((1, day(1), "1"), rows[1])
    any_project.build(expect=1)
    raw.hold((1, day(1), "1"), (2, day(2), "2"))
    any_project.model("m", NUMBERED.replace("AS int)", "AS int) * 10"), header)
    any_project.build()
    assert values(any_project, "m", "v") == [10, 20]
    tables = any_project.sql(
        "SELECT table_name FROM information_schema.columns WHERE column_name = 'v'"
    )
    assert sorted(tables) == [("m",), ("raw",)]


@pytest.mark.on_citus(by="v")
def test_a_rebuild_settles_a_key_that_recurs_as_batches_in_turn_would(any_project):
    rows = [
        (1, day(1), 1, 1),
        (2, day(1), 1, 1),
        (1, day(2), 2, 2),
        (None, day(2), 2, 2),
        (None, day(3), 3, 3),
    ]
    raw = Source(any_project, "id int, ts timestamp, v int, born int", rows)
    merge = BATCHED.replace("delete_insert", "merge")
    any_project.model("merged", ALL, f"{merge}, unique_key [id], merge_exclude_columns [born]")
    any_project.model("replaced", ALL, f"{BATCHED}, unique_key [id]")
    any_project.build()
    assert set(bag(any_project, "merged", "id, v, born")) == {(1, 2, 1), (2, 1, 1), (None, 3, 2)}
    raw.add((1, day(2, 1), 4, 4))
    assert "id = 1" in failure(any_project, "merged", "--full-refresh")["message"]
    assert values(any_project, "replaced", "v") == [1, 2, 3, 4]


def test_max_microbatches_limits_a_run_and_the_next_goes_on(any_project):
    raw = Source(any_project, "id int, ts timestamp", [(n, day(n)) for n in (1, 2, 3)])
    any_project.model("m", ALL, BATCHED)
    limit = ("--max-microbatches", "2")
    assert failure(any_project, "m", *limit)["code"] == "batch_limit"
    any_project.build(*limit)
    raw.add(*[(n, day(n)) for n in (4, 5, 6)])
    for last in (3, 5, 6):
        any_project.build(*limit)
        assert values(any_project, "m") == list(range(1, last + 1))


def test_an_immediate_rebuild_replaces_the_target_with_its_first_batch(any_project):
    raw = Source(any_project, "id int, ts timestamp, v text", [(n, day(n), "1") for n in (1, 2, 3)])
    any_project.configure('[settings]\ntable_promotion_mode = "immediate"')
    any_project.model("m", NUMBERED, BATCHED)
    any_project.build()
    raw.hold((1, day(1), "2"), (2, day(2), "x"), (3, day(3), "2"))
    any_project.build("--full-refresh", expect=1)
    assert values(any_project, "m", "v") == [2]
    raw.hold(*[(n, day(n), "3") for n in (1, 2, 3)])
    any_project.build()
    assert values(any_project, "m", "v") == [2, 3, 3]


@pytest.mark.on_citus(local_sources=True)
def test_a_killed_full_refresh_leaves_the_old_table_and_the_next_one_finishes(project):
    raw = Source(project, "id int, ts timestamp, v int", [(n, day(n), 1) for n in range(1, 11)])
    waits = "CASE WHEN id = 4 THEN pg_advisory_xact_lock_shared(4)::text ELSE '' END = ''"
    project.model("m", f"{ALL} WHERE {waits}", BATCHED)
    project.build()
    raw.hold(*[(n, day(n), 2) for n in range(1, 11)])

    gate = project.connect()
    gate.execute("SELECT pg_advisory_lock(4)")
    run = project.start("build", "--full-refresh")
    wait_until(lambda: project.sql("SELECT 1 FROM pg_locks WHERE objid = 4 AND NOT granted"))
    run.send_signal(signal.SIGKILL)
    run.wait()
    gate.close()
    assert values(project, "m", "v") == [1] * 10
    assert project.build("--full-refresh").model("m")["batches"] == 7
    assert values(project, "m", "v") == [2] * 10


def test_a_plan_bears_an_input_that_is_not_built_yet(any_project):
    any_project.model("upstream", "SELECT 1 AS id, TIMESTAMP '2020-04-01 05:00' AS ts")
    any_project.model("m", 'SELECT * FROM __ref("upstream")', BATCHED)
    planned = any_project.run("plan", "--json").model("m")
    assert planned["action"] == "create" and "window" not in planned
    any_project.build()
    planned = any_project.run("plan", "--json", "--select", "m")
    assert window(planned, "m") == ("2020-03-31 00:00:00", "2020-04-02 00:00:00")
    assert (planned.model("m")["action"], planned.model("m")["batches"]) == ("delete_insert", 1)
