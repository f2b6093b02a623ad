"""An input that drops its older rows costs an incremental model none of its own."""

from collections import Counter

from support.loading import RAW, Source, bag, day, failure, values

ALL = f"SELECT * FROM {RAW}"
DATED = f"SELECT id, CAST(ts AS date) AS d FROM {RAW}"
COLUMNS = "id int, ts timestamp, v int"
BATCHES = "incremental_mode microbatch, batch_size 1d"
TOTALS = {"replaced": "", "merged": "unique_key [d]", "batched": BATCHES}


def model(project, name, query, header):
    project.model(name, query, f"materialized incremental, {header}")


def daily(project, rows, header=""):
    for name, more in TOTALS.items():
        query = f"SELECT CAST(ts AS date) AS d, sum(v) AS v FROM ({rows}) AS x GROUP BY 1"
        model(project, name, query, ", ".join(filter(None, ["cursor d", header, more])))


def totals(project, name):
    return {date.day: total for date, total in project.sql(f"SELECT d, v FROM {name}")}


def test_a_landing_table_adds_each_of_its_batches(any_project):
    raw = Source(any_project, "id int, ts timestamp", [(0, None), (1, day(1, 9)), (2, day(1, 11))])
    unproved = f"SELECT *, count(*) OVER () > 0 AS some FROM {RAW}"
    models = {
        "plain": (ALL, "cursor ts"),
        "batched": (ALL, f"cursor ts, {BATCHES}"),
        "keyed": (ALL, "cursor ts, unique_key [id], incremental_strategy delete_insert"),
        "numbered": (ALL, "cursor id, lookback 5"),
        "dated": (DATED, "cursor d"),
        "unproved": (f"{unproved} WHERE id > 0", "cursor ts"),
        "unproved_batches": (f"{unproved} WHERE id > 0", f"cursor ts, {BATCHES}"),
    }
    for name, (query, header) in models.items():
        model(any_project, name, query, header)
    any_project.build()
    for batch in ([(3, day(2, 10))], [(3, day(2, 10))], [], [(4, day(3, 1))]):
        raw.hold(*batch)
        assert not any("warnings" in built for built in any_project.build().json["models"])
    for name in models:
        assert values(any_project, name) == [0, 1, 2, 3, 4]["unproved" in name :], name


def test_a_cursor_that_rises_with_its_group_is_no_loss(any_project):
    raw = Source(any_project, "id int, ts timestamp", [(1, day(1))])
    latest = f"SELECT id, max(ts) AS ts FROM {RAW} GROUP BY id"
    model(any_project, "whole", latest, "cursor ts")
    model(any_project, "batched", latest, f"cursor ts, {BATCHES}")
    any_project.build()
    raw.add((1, day(2)))
    any_project.build()
    assert bag(any_project, "whole") == bag(any_project, "batched") == Counter([(1, day(2))])


def test_a_period_that_lands_in_two_batches_needs_a_key(any_project):
    raw = Source(any_project, "id int, ts timestamp", [(1, day(1, 9))])
    model(any_project, "m", DATED, "cursor d")
    model(
        any_project,
        "restated",
        DATED,
        "cursor d, unique_key [d], incremental_strategy delete_insert",
    )
    any_project.build()
    raw.hold((2, day(1, 10)))
    for _ in range(2):
        assert failure(any_project, "m")["code"] == "key_required"
    assert values(any_project, "restated") == [2]
    model(any_project, "m", DATED, "cursor d, unique_key [id]")
    any_project.build()
    assert values(any_project, "m") == [1, 2]


def test_a_slow_branch_overwrites_no_total_of_a_purged_one(any_project):
    raw = Source(any_project, COLUMNS, [(n, day(n), 100) for n in (1, 2, 9)])
    slow = Source(any_project, COLUMNS, [(n, day(n), 1) for n in (1, 2)], name="slow")
    daily(any_project, f'{ALL} UNION ALL SELECT * FROM __source("slow")')
    any_project.build()
    raw.hold((9, day(9), 100))
    any_project.build()
    slow.add((3, day(3), 1))
    result = any_project.build()
    for name in TOTALS:
        assert totals(any_project, name) == {1: 101, 2: 101, 3: 1, 9: 100}, name
        assert "passed over" in result.model(name)["warnings"][0]


def test_a_lookback_past_the_retention_keeps_a_day_that_is_half_gone(any_project):
    rows = [(n, day(1, 12 * n), 10) for n in range(8)]
    raw = Source(any_project, COLUMNS, rows)
    daily(any_project, ALL, "lookback 9d")
    any_project.build()
    raw.hold(*rows[3:5], *rows[6:], (8, day(4, 13), 1))
    any_project.build()
    for name in TOTALS:
        assert totals(any_project, name) == {1: 20, 2: 20, 3: 10, 4: 21}, name

    # Once the rows are back, every day follows them again.
    raw.hold(*[(number, time, 1) for number, time, _ in rows])
    any_project.build()
    for name in TOTALS:
        assert totals(any_project, name) == dict.fromkeys([1, 2, 3, 4], 2), name


def test_a_backfill_replaces_what_was_purged(any_project):
    raw = Source(any_project, "id int, ts timestamp", [(1, day(1)), (2, day(2))])
    model(any_project, "m", ALL, "cursor ts")
    any_project.build()
    raw.hold((3, day(3)))
    any_project.build("--start-cursor-ts", "2020-04-01")
    assert bag(any_project, "m", "id") == Counter([(3,)])
