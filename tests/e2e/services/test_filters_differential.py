"""Random incremental models hold their plain query's rows, whichever inputs are filtered."""

import os
import random
import re
from collections import Counter
from contextlib import contextmanager
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from support.loading import Source
from support.query_shapes import COLUMNS, WIDTHS, Shapes

ROUNDS = int(os.environ.get("INGOT_TEST_FILTER_ROUNDS", "2"))
SEED = int(os.environ.get("INGOT_TEST_FILTER_SEED", "1"))
MODELS = 20
ALL_ROWS = "all rows"
TABLE = "id int, k int, v int, tz timestamptz, ts timestamp, d date, n bigint"

# A zone, and an instant at which its clocks changed.
CHANGES = [
    ("America/New_York", "2023-11-05 06:00Z"),  # an hour repeats
    ("America/Sao_Paulo", "2018-11-04 03:00Z"),  # midnight is skipped
    ("UTC", "2024-01-31 00:00Z"),  # none, but the next month is short
    ("America/Havana", "2023-11-05 05:00Z"),  # midnight repeats
    ("Australia/Lord_Howe", "2023-09-30 15:30Z"),  # half an hour is skipped
    ("America/St_Johns", "2010-11-07 02:31Z"),  # a minute after midnight, yesterday comes back
    ("CET", "2023-03-26 01:00Z"),  # the name is also that of a fixed offset
    ("Australia/Lord_Howe", "2023-04-01 15:00Z"),
    ("Pacific/Apia", "2011-12-30 10:00Z"),  # a day is skipped
    ("America/Sao_Paulo", "2018-02-18 02:00Z"),
    ("America/New_York", "2023-03-12 07:00Z"),
]


def arrivals(rng, zone, change, first_id):
    """Three lots of rows, mostly in order, which crowd around the change of the clocks."""
    before = change - timedelta(seconds=1)
    reading = change.replace(tzinfo=None) + before.astimezone(ZoneInfo(zone)).utcoffset()
    centres = [0, 0, 0, 0, -24, 24, 3, -72, -24 * 31, 24 * 29]
    offsets = sorted(
        timedelta(hours=rng.choice(centres), minutes=15 * rng.randint(-8, 8))
        + timedelta(seconds=rng.choice([0, 0, -0.25, 70]))
        for _ in range(36)
    )
    lots = [offsets[:22], offsets[22:29], offsets[29:]]
    for lot in lots[1:]:
        lot += rng.sample(offsets[:29], 2)
    number = first_id
    for lot in lots:
        cursors = [
            (
                change + offset,
                reading + offset,
                (reading + offset).date(),
                offset // timedelta(hours=1),
            )
            for offset in lot
        ]
        endless = rng.choice(["infinity", "-infinity"])
        cursors += [(None, None, None, None), (endless, endless, endless, None)]
        yield [
            (number := number + 1, rng.randint(1, 4), rng.randint(1, 9), *cursor)
            for cursor in cursors
        ]


def write_model(project, rng, name, shape):
    """Returns the plain query that the model must agree with."""
    strategies = ["delete_insert"]
    strategies += [f"merge, unique_key [{shape.key}]"] if shape.key else []
    strategies += ["append"] if shape.only_grows else []
    header = f"materialized incremental, cursor c, incremental_strategy {rng.choice(strategies)}"
    counts = shape.type == "bigint"
    if rng.random() < 0.8:
        sizes = ["2", "50"] if counts else ["30m", "1h", "1h", "6h", "1d", "1d", "3d", "1mo"]
        header += f", incremental_mode microbatch, batch_size {rng.choice(sizes)}"
    if rng.random() < 0.3:
        header += f", lookback {rng.choice(['3'] if counts else ['100m', '1d'])}"
    cursor = "c"
    if not counts and "c, k" not in header and rng.random() < 0.15:
        declared = rng.choice(WIDTHS)
        header += f", columns (c (type {declared}))"
        cursor = f"CAST(c AS {declared}) AS c"
    project.model(name, shape.sql, header)
    plain = re.sub(r'__source\("(\w+)"\)', r"\1", shape.sql)
    return f"SELECT {cursor}, id, k, v FROM ({plain}) AS plain"


@contextmanager
def session(project, zone):
    """A function that runs a statement in the project's time zone, and returns its rows."""
    with project.connect() as connection:

        def run(sql):
            if project.engine == "duckdb":
                return connection.texts(sql)
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []

        run(f"SET TimeZone = '{zone}'")
        yield run


def rows(run, table, condition):
    """The condition is kept from the planner, which could otherwise make the same mistake twice."""
    texts = ", ".join(f"CAST({column} AS text)" for column in ("c", "id", "k", "v"))
    found = run(f"SELECT CASE WHEN {condition} THEN '1' END, {texts} FROM {table}")
    return Counter(row[1:] for row in found if row[0])


def differences(run, name, window, reached):
    """The rows that the table lacks, and those that it should not have. Whatever window a run
    reports, it must have written the rows from the greatest cursor that there was before it."""
    plain = f"plain_{name}"
    inside = "TRUE"
    if window != ALL_ROWS:
        inside = f"c >= '{window['start']}' AND c < '{window['end']}'" if window else "FALSE"
    due = f"({inside}) OR c >= '{reached}'" if reached else inside
    return (
        list(rows(run, plain, due) - rows(run, name, due)),
        list(rows(run, name, inside) - rows(run, plain, inside)),
    )


def compare(project, zone, queries, windows, reached):
    """Returns the greatest finite cursor of each query."""
    faults, greatest = [], {}
    with session(project, zone) as run:
        for name, query in queries.items():
            run(f"CREATE TEMP TABLE plain_{name} AS {query}")
            lacking, surplus = differences(run, name, windows[name], reached.get(name))
            if lacking or surplus:
                text = (project.path / "models" / f"{name}.sql").read_text()
                faults.append(
                    f"{name} in {zone}, window {windows[name]}:\n{text}"
                    f"lacks {lacking}\nhas {surplus}"
                )
            finite = "CAST(c AS text) NOT LIKE '%infinity'"
            [(greatest[name],)] = run(
                f"SELECT CAST(max(c) AS text) FROM plain_{name} WHERE {finite}"
            )
    assert not faults, "\n\n".join(faults)
    return greatest


def windows_of(result, names):
    return {name: result.model(name).get("window") for name in names}


@pytest.mark.parametrize("turn", range(ROUNDS))
def test_random_models_hold_their_query_s_rows(any_project, turn):
    project = any_project
    rng = random.Random(f"{SEED} {turn}")
    zone, instant = CHANGES[turn % len(CHANGES)]
    change = datetime.fromisoformat(instant)
    project.configure(f'[settings]\ntimezone = "{zone}"')
    lots = [arrivals(rng, zone, change, first_id) for first_id in (0, 1000)]
    sources = [
        Source(project, TABLE, next(lot), name)
        for lot, name in zip(lots, ("events", "more_events"), strict=True)
    ]
    # Batches are found in another way where there is an index.
    for column in rng.sample(list(COLUMNS.values()), 2):
        project.sql(f"CREATE INDEX by_{column} ON events ({column})")
    long_ago = datetime(2001, 1, 1)
    lookups = [
        (k, k, 10 * k, long_ago, long_ago, long_ago.date(), -5000, long_ago) for k in (1, 2, 3, 5)
    ]
    Source(project, f"{TABLE}, c timestamp", lookups, "lookup")
    shapes = Shapes(rng, project.engine, [zone, zone, "UTC", "Asia/Kathmandu"])
    made = {f"m{number}": shapes.make() for number in range(MODELS)}
    queries = {name: write_model(project, rng, name, shape) for name, shape in made.items()}

    first = project.build()
    reached = compare(project, zone, queries, dict.fromkeys(made, ALL_ROWS), {})
    for _ in range(2):
        for source, lot in zip(sources, lots, strict=True):
            source.add(*next(lot))
        reached = compare(project, zone, queries, windows_of(project.build(), made), reached)

    timed = {name: queries[name] for name in made if made[name].type != "bigint"}
    start = change + timedelta(minutes=5 * rng.randint(-24, 12))
    end = start + timedelta(minutes=5 * rng.randint(1, 24))
    backfill = project.build(
        "--select",
        *timed,
        "--start-cursor-ts",
        start.isoformat(),
        "--end-cursor-ts",
        end.isoformat(),
    )
    compare(project, zone, timed, windows_of(backfill, timed), {})
    # The shapes must try both answers of the proof.
    answers = {read["filtered"] for name in made for read in first.model(name)["input_filters"]}
    assert answers == {True, False}
