"""An incremental model follows what happens above it, and loses no rows by that."""

import pytest
from support.loading import RAW, Source, bag, day, failure, values

ALL = f"SELECT * FROM {RAW}"
UP = 'SELECT * FROM __ref("up")'
MERGED = "materialized incremental, unique_key [id], cursor ts"
REPLACED = "materialized incremental, cursor ts, cursor_grain day"
BATCHED = f"{REPLACED}, incremental_mode microbatch, batch_size 1d"
DAILY = "SELECT CAST(ts AS date) AS day, sum(v) AS v FROM {} GROUP BY 1"


def source(project, days=5):
    return Source(
        project, "id int, ts timestamp, v int", [(n, day(n, 12), 10) for n in range(1, days + 1)]
    )


def start(result, name):
    return result.model(name)["window"]["start"][:10]


def chain(project, top):
    """`top`, then a table and a view, of which the last is `up`."""
    project.model("top", ALL, top)
    project.model("copy", 'SELECT id, ts AS at_time, v FROM __ref("top")')
    project.model("up", 'SELECT id, at_time AS ts, v FROM __ref("copy")', "materialized view")


def test_a_rebuild_upstream_is_followed_at_any_depth_and_in_a_later_run(any_project):
    source(any_project)
    chain(any_project, MERGED)
    any_project.model("m", UP, f"{MERGED}, replay_on_change full")
    any_project.model("bounded", UP, f"{MERGED}, replay_on_change bounded-2d")
    any_project.model("forward", UP, f"{MERGED}, replay_on_change forward")
    any_project.build()
    any_project.sql("UPDATE raw SET v = 7")
    any_project.build("-s", "top", "--full-refresh")
    assert any_project.build("-s", "m").model("m")["action"] == "merge"  # the table lags behind

    assert any_project.run("plan", "--json").model("m")["action"] == "replace"
    result = any_project.build()
    assert result.model("m")["reason"] == 'model "top" was rebuilt'
    assert "was rebuilt" in result.model("forward")["warnings"][0]
    tables = [values(any_project, name, "v").count(7) for name in ("m", "bounded", "forward")]
    assert tables == [5, 3, 1]
    again = any_project.build()
    assert again.model("m")["action"] == "merge"
    assert "warnings" not in again.model("forward")


def test_a_model_that_is_rebuilt_on_every_run_is_only_new_data(any_project):
    source(any_project)
    any_project.model("up", ALL, f"{MERGED}, full_refresh true")
    any_project.model("m", UP, f"{MERGED}, replay_on_change full")
    any_project.build()
    assert any_project.build().model("m")["action"] == "merge"


@pytest.mark.parametrize(
    "header",
    [
        f"{MERGED}, replay_on_change full",
        f"{BATCHED}, replay_on_change full",
        f"{REPLACED}, replay_on_change bounded-9d",
        "materialized incremental, unique_key [id], replay_on_change full",
        "materialized incremental, cursor id, replay_on_change full",
    ],
)
def test_a_replay_from_upstream_empties_no_period(any_project, header):
    source(any_project)
    any_project.model("up", ALL, "materialized view")
    any_project.model("m", UP, header)
    any_project.build()
    any_project.sql("DELETE FROM raw WHERE id < 3")
    any_project.model("up", f"SELECT id, ts, v * 2 AS v FROM {RAW}", "materialized view")
    for _ in range(2):
        error = failure(any_project, "m")
        assert (error["code"], "2 stored rows" in error["detail"]) == ("replay_loses_rows", True)
        assert "--full-refresh" in error["hint"] and "forward" in error["hint"]
        assert values(any_project, "m", "v") == [10] * 5
    any_project.build("--full-refresh")
    assert values(any_project, "m", "v") == [20] * 3


def test_a_replay_from_upstream_may_drop_rows_within_a_period(any_project):
    source(any_project).add((9, day(2), 0))
    any_project.model("up", ALL, "materialized view")
    any_project.model("m", UP, f"{REPLACED}, replay_on_change full")
    any_project.model("numbered", UP, "materialized incremental, cursor id, replay_on_change full")
    any_project.build()
    any_project.model("up", f"{ALL} WHERE v > 0", "materialized view")
    any_project.build()
    assert values(any_project, "m") == values(any_project, "numbered") == [1, 2, 3, 4, 5]


def test_a_replay_that_a_backfill_put_off_still_empties_no_period(any_project):
    source(any_project)
    any_project.model("up", ALL, "materialized view")
    any_project.model("m", UP, f"{REPLACED}, replay_on_change bounded-9d")
    any_project.build()
    any_project.model("up", f"{ALL} WHERE id > 1", "materialized view")
    any_project.build("--start-cursor-ts", "2020-04-04")
    assert failure(any_project, "m")["code"] == "replay_loses_rows"


def test_a_new_key_must_tell_the_stored_rows_apart(any_project):
    Source(any_project, "id int, line int, v int", [(1, 1, 5), (1, 2, 6)])

    def keyed(key):
        header = f"materialized incremental, unique_key [{key}], replay_on_change full"
        any_project.model("m", ALL, header)

    keyed("id, line")
    any_project.build()
    any_project.sql("DELETE FROM raw WHERE line = 1")
    keyed("id")
    for _ in range(2):
        assert "id = 1" in str(failure(any_project, "m"))
    keyed("line")
    assert any_project.build().model("m")["action"] == "merge"
    assert values(any_project, "m", "v") == [5, 6]

    any_project.model(
        "m", f"SELECT *, 1 AS part FROM {RAW}", "materialized incremental, unique_key [line, part]"
    )
    assert failure(any_project, "m")["code"] == "key_changed"


def test_changes_are_followed_across_connections(project):
    raw = source(project)
    project.configure('connections.duck = {adapter = "duckdb", database = "lake.duckdb"}')
    project.configure('default_target = "a"\ntargets.a.connection = "main"')
    project.model("up", ALL, f"{MERGED}, lookback 7d, connection duck")
    project.model("m", UP, f"{MERGED}, replay_on_change full")
    project.build()
    raw.add((9, day(2), 5))
    project.build("-s", "up")
    project.build("-s", "m")
    assert values(project, "m") == [1, 2, 3, 4, 5, 9]
    project.build("-s", "up", "--full-refresh")
    assert project.build("-s", "m").model("m")["reason"] == 'model "up" was rebuilt'


@pytest.mark.parametrize("top", [MERGED, REPLACED, BATCHED])
def test_a_late_row_upstream_is_reached_through_tables_views_and_a_grouping(any_project, top):
    raw = source(any_project)
    chain(any_project, f"{top}, lookback 7d")
    any_project.model("m", DAILY.format('__ref("up")'), "materialized incremental, cursor day")
    any_project.model("last", 'SELECT * FROM __ref("m")', "materialized incremental, cursor day")
    any_project.build()
    assert start(any_project.build(), "last") == "2020-04-05"
    raw.add((9, day(2, 15), 5))
    result = any_project.build()
    assert [start(result, name) for name in ("m", "last")] == ["2020-04-02"] * 2
    assert values(any_project, "last", "v") == [10, 10, 10, 10, 15]
    assert start(any_project.build(), "last") == "2020-04-05"


def test_writes_of_many_runs_wait_for_a_model_that_lags(duckdb_project):
    project = duckdb_project
    raw = source(project)
    project.model("up", ALL, f"{BATCHED}, lookback 3d")
    project.model("m", UP, REPLACED)
    project.build()
    raw.add((99, day(3), 1), *((n, day(n), 1) for n in range(6, 50)))
    project.build("-s", "up")
    project.build("-s", "m", "--start-cursor-ts", "2020-04-04", "--end-cursor-ts", "2020-04-04")
    assert start(project.build("-s", "m"), "m") == "2020-04-03"
    assert bag(project, "m") == bag(project, "raw")


def test_a_backfill_upstream_is_reached_by_another_column(any_project):
    raw = Source(
        any_project,
        "id int, ts timestamp, placed date",
        [(n, day(n + 10), day(n).date()) for n in (1, 2, 3, 4)],
    )
    any_project.model("up", ALL, MERGED)
    any_project.model("m", UP, "materialized incremental, cursor placed")
    any_project.build()
    raw.add((9, day(13), day(2).date()))
    any_project.build(
        "-s", "up", "--start-cursor-ts", "2020-04-13", "--end-cursor-ts", "2020-04-13"
    )
    assert start(any_project.run("plan", "--json", "-s", "m"), "m") == "2020-04-02"
    assert start(any_project.build(), "m") == "2020-04-02"
    assert values(any_project, "m") == [1, 2, 3, 4, 9]


def test_a_model_says_when_it_cannot_tell_unless_its_header_does(any_project):
    raw = source(any_project)
    running = 'SELECT ts, sum(v) OVER (ORDER BY ts) AS v FROM __ref("up")'
    any_project.model("up", ALL, f"{MERGED}, lookback 7d")
    any_project.model("blind", running, REPLACED)
    any_project.model("told", running, f"{REPLACED}, cursor_inputs (up ts)")
    any_project.build()
    raw.add((6, day(6), 10))
    assert "warnings" not in any_project.build().model("blind")
    raw.add((9, day(2), 5))
    result = any_project.build()
    assert "cannot tell" in result.model("blind")["warnings"][0]
    assert "warnings" not in result.model("told")
    assert values(any_project, "told", "v") == [10, 15, 25, 35, 45, 55, 65]
    raw.add((10, day(3), 5))
    assert "warnings" not in any_project.build().model("blind")


def test_a_chain_of_microbatches_neither_creeps_nor_warns(any_project):
    raw = source(any_project)
    query = f"SELECT *, now() AS loaded FROM {RAW}"
    for name in "abc":
        any_project.model(name, query, BATCHED)
        query = f'SELECT * FROM __ref("{name}")'
    any_project.build()
    for number in (6, 7, 8):
        raw.add((number, day(number), 1))
        result = any_project.build()
        assert {start(result, name) for name in "abc"} == {f"2020-04-0{number - 2}"}
        assert not any("warnings" in result.model(name) for name in "abc")


def test_following_a_parent_costs_a_round_trip_only_when_it_has_written(project):
    raw = source(project)
    project.model("up", ALL, REPLACED)
    project.model("plain", ALL)
    # The first of each takes on itself what a connection learns once.
    for number in (1, 2):
        project.model(f"follower_{number}", UP, REPLACED)
        project.model(f"reader_{number}", 'SELECT * FROM __ref("plain")', REPLACED)
    project.build()

    def more():
        result = project.build("--concurrency", "1")
        return result.model("follower_2")["round_trips"] - result.model("reader_2")["round_trips"]

    assert more() == 0
    raw.add((6, day(6), 10))
    assert more() <= 1


def test_reaching_back_empties_no_period(any_project):
    raw = source(any_project)
    any_project.model("up", ALL, f"{MERGED}, lookback 7d")
    any_project.model("m", UP, BATCHED + ", lookback 0")
    any_project.build()
    for table in ("raw", "up"):
        any_project.sql(f"DELETE FROM {table} WHERE id = 3")
    raw.add((9, day(2), 5))
    for _ in range(2):
        error = failure(any_project, "m")
        assert "2020-04-03" in error["detail"] and "cursor_start" in error["hint"]
    any_project.model("m", UP, BATCHED + ", lookback 0, cursor_start 2020-04-04")
    any_project.build()
    assert values(any_project, "m") == [1, 2, 3, 4, 5]


def test_reaching_back_keeps_a_row_whose_lookup_is_gone(any_project):
    raw = source(any_project)
    raw.add((9, day(2, 12), 10), (8, day(3), 10))
    known = Source(any_project, "id int", [(n,) for n in range(10)], name="known")
    joined = f'{UP} JOIN __source("known") USING (id)'
    headers = {
        "plain": "materialized incremental, cursor ts",
        "batched": f"{BATCHED}, lookback 0",
        "keyed": f"{MERGED}, incremental_strategy delete_insert",
    }
    any_project.model("up", ALL, f"{MERGED}, lookback 7d")
    for name, header in headers.items():
        any_project.model(name, joined, header)
    any_project.build()
    known.hold(*[(n,) for n in range(8)])
    any_project.sql("UPDATE raw SET v = 11 WHERE id = 1")
    assert "passed over 2 values" in any_project.build().model("plain")["warnings"][0]
    for name in headers:
        assert values(any_project, name) == [1, 2, 3, 4, 5, 8, 9], name
        assert values(any_project, name, "v")[-1] == 11, name


@pytest.mark.parametrize("top", [MERGED, f"{MERGED}, incremental_strategy delete_insert"])
def test_a_row_that_moves_upstream_leaves_its_old_period(any_project, top):
    rows = [(1, 1), (2, 2), (None, 3), (4, 3), (5, 5)]
    Source(
        any_project,
        "id int, ts timestamp, due date, v int",
        [(number, day(n), day(n + 10).date(), 10 * n) for number, n in rows],
    )
    any_project.model("top", ALL, top)
    any_project.model("up", 'SELECT * FROM __ref("top")')
    queries = {
        "daily": (DAILY.format('__ref("up")'), "cursor day"),
        "by_due": ('SELECT due, sum(v) FROM __ref("up") GROUP BY 1', "cursor due"),
        "copied": (UP, "cursor ts"),
        "keyed": (UP, "cursor ts, unique_key [id]"),
    }
    for name, (query, header) in queries.items():
        any_project.model(name, query, f"materialized incremental, {header}")
    any_project.build()
    for number, moved in enumerate(["id = 1", "id IS NULL"], 6):
        any_project.sql(f"UPDATE raw SET ts = '{day(number)}', due = due + 9 WHERE {moved}")
        result = any_project.build()
        assert start(result, "keyed") == f"2020-04-0{number - 1}"
        for name, (query, _) in queries.items():
            plain = query.replace('__ref("up")', "raw")
            assert bag(any_project, name) == bag(any_project, f"({plain}) AS x"), name


def test_an_unfinished_rebuild_goes_on_only_from_the_same_parents(any_project):
    raw = source(any_project)
    any_project.model("top", ALL, f"{MERGED}, lookback 7d")
    any_project.model("up", 'SELECT * FROM __ref("top")', "materialized view")
    any_project.model("m", UP, BATCHED)

    def interrupt():
        any_project.build("-s", "top", "-s", "up")
        any_project.build("-s", "m", "--full-refresh", "--max-microbatches", "2", expect=1)

    def finish():
        log = any_project.build("-s", "m", "--full-refresh").model("m").get("log", [])
        return any("resuming" in line for line in log)

    interrupt()
    any_project.model("up", 'SELECT id, ts, v + 1 AS v FROM __ref("top")', "materialized view")
    any_project.build("-s", "up")
    assert not finish()
    interrupt()
    any_project.sql("UPDATE raw SET v = 1")
    any_project.build("-s", "top", "--full-refresh")
    assert not finish()
    assert values(any_project, "m", "v") == [2] * 5

    # What was written behind the batches that were done is reached by the next run.
    interrupt()
    raw.add((9, day(1), 1))
    any_project.build("-s", "top")
    assert finish()
    any_project.build()
    assert values(any_project, "m") == [1, 2, 3, 4, 5, 9]


def test_a_parents_columns_of_any_type_are_compared_for_its_readers(any_project):
    raw = source(any_project)
    more = "CAST('{\"a\": 1}' AS json) AS j, ARRAY[id] AS a, CAST(v AS real) AS r"
    any_project.model("up", f"SELECT *, {more} FROM {RAW}", f"{MERGED}, lookback 7d")
    any_project.model("m", UP, MERGED)
    any_project.build()
    assert start(any_project.build(), "m") == "2020-04-05"
    raw.add((9, day(2), 5))
    any_project.model("m", f"{UP} WHERE TRUE", MERGED)
    assert "warnings" not in any_project.build().model("m")
    assert values(any_project, "m") == [1, 2, 3, 4, 5, 9]


def test_an_append_reaches_back_only_with_a_key(any_project):
    raw = source(any_project)
    appended = "materialized incremental, incremental_strategy append, cursor ts"
    any_project.model("up", ALL, f"{MERGED}, lookback 7d")
    any_project.model("keyed", UP, f"{appended}, unique_key [id], append_cursor_inclusive false")
    any_project.model("bare", UP, appended)
    any_project.build()
    any_project.sql("UPDATE raw SET v = 11 WHERE id = 3")
    raw.add((9, day(2), 5), (6, day(6), 5))
    assert "without a unique_key" in any_project.build().model("bare")["warnings"][0]
    assert values(any_project, "keyed") == [1, 2, 3, 4, 5, 6, 9]
    assert values(any_project, "bare") == [1, 2, 3, 4, 5, 6]
