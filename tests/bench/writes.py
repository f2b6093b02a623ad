"""Large keyed writes. Their floors update only the rows that differ, and force index joins."""

import itertools
from datetime import date, timedelta
from functools import partial

from graph import merge_statement

INDEX_JOINS = "SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off;\n"
KEYED = "unique_key [id], indexes [(columns [id], unique true)]"
COLUMNS = ["customer", "amount", "status", "at"]
DAYS = 60
START = date(2026, 1, 1)


def make_events(bench, count):
    bench.sql(f"""
        CREATE TABLE events AS
        SELECT n AS id, n % 100000 AS customer, (n % 997)::bigint AS amount,
               'status ' || n % 4 AS status,
               timestamp '{START}' + (n - 1) * (interval '{DAYS} days' / {count}) AS at
        FROM generate_series(1, {count}) AS n""")
    bench.settle("events")


def changer(bench, table, every):
    """A function that changes one row in `every`, other rows each time."""
    rounds = itertools.count()

    def change():
        bench.sql(f"UPDATE {table} SET amount = amount + 1 WHERE id % {every} = {next(rounds)}")
        bench.settle(table, "ours.m", "floor.m")

    return change


def merge(bench):
    count = bench.scaled(2_000_000)
    make_events(bench, count)
    bench.sql("CREATE VIEW feed AS TABLE events")
    bench.sources("feed")
    header = f"materialized incremental, incremental_strategy merge, {KEYED}"
    bench.model("m", 'SELECT * FROM __source("feed")', header)
    bench.ingot("build")
    bench.sql(f"""
        CREATE TABLE floor.m AS TABLE events; CREATE UNIQUE INDEX ON floor.m (id);
        CREATE TABLE delta AS SELECT * FROM events WHERE id > {count * 9 // 10};
        CREATE OR REPLACE VIEW feed AS TABLE delta""")
    yield bench.race(
        f"Merge {count // 10:,} rows into {count:,}",
        lambda: bench.ingot("build"),
        lambda: bench.psql(INDEX_JOINS + merge_statement("floor.m", "feed", COLUMNS)),
        changer(bench, "delta", 10),
    )
    bench.require_equal("m")


SNAPSHOT_FLOOR = """
BEGIN;
CREATE TEMPORARY TABLE changed AS
SELECT s.* FROM events AS s LEFT JOIN floor.m AS t ON t.id = s.id AND t.valid_to IS NULL
WHERE (t.customer, t.amount, t.status, t.at)
      IS DISTINCT FROM (s.customer, s.amount, s.status, s.at);
ANALYZE changed;
UPDATE floor.m AS t SET valid_to = now() FROM changed AS s WHERE t.id = s.id AND t.valid_to IS NULL;
INSERT INTO floor.m SELECT *, now(), NULL FROM changed;
COMMIT;
"""


def snapshot(bench):
    count = bench.scaled(1_000_000)
    make_events(bench, count)
    bench.sources("events")
    header = "materialized snapshot, unique_key [id], snapshot_strategy check, check_columns [*]"
    bench.model("m", 'SELECT * FROM __source("events")', header)
    bench.ingot("build")
    bench.sql("CREATE TABLE floor.m AS TABLE ours.m")
    yield bench.race(
        f"Check snapshot of {count:,} keys",
        lambda: bench.ingot("build"),
        lambda: bench.psql(SNAPSHOT_FLOOR),
        changer(bench, "events", 100),
    )
    bench.require_equal("m", "id, customer, amount, status, at, valid_to IS NULL")


def batches(bench):
    count = bench.scaled(2_000_000)
    make_events(bench, count)
    bench.sql("CREATE INDEX ON events (at)")
    bench.sources("events")
    bench.model(
        "m",
        'SELECT * FROM __source("events")',
        f"""materialized incremental, incremental_strategy merge, {KEYED},
        cursor at, cursor_type timestamp, cursor_grain day,
        incremental_mode microbatch, batch_size 1d""",
    )
    days = [START + timedelta(number) for number in range(DAYS + 1)]
    script = INDEX_JOINS + ";".join(
        merge_statement(
            "floor.m", f"(SELECT * FROM events WHERE at >= '{a}' AND at < '{b}')", COLUMNS
        )
        for a, b in itertools.pairwise(days)
    )

    def empty_targets():
        bench.sql("""DROP TABLE IF EXISTS ours.m, floor.m;
            CREATE TABLE floor.m (LIKE events); CREATE UNIQUE INDEX ON floor.m (id)""")

    yield bench.race(
        f"{DAYS} daily batches of {count:,} rows, empty target",
        lambda: bench.ingot("build"),
        lambda: bench.psql(script),
        empty_targets,
    )
    bench.require_equal("m")
    yield bench.race(
        f"{DAYS} daily batches over a full target",
        lambda: bench.ingot("build", "--start-cursor-ts", days[0], "--end-cursor-ts", days[-2]),
        lambda: bench.psql(script),
        changer(bench, "events", 100),
    )
    bench.require_equal("m")


SHAPES = {
    "a daily aggregate": (
        "SELECT date_trunc('day', at) AS at, status, count(*) AS n, sum(amount) AS amount"
        " FROM {events} GROUP BY 1, 2"
    ),
    "a join to a lookup": (
        "SELECT e.at, e.id, e.amount, c.name FROM {events} AS e"
        " LEFT JOIN {customers} AS c ON c.id = e.customer"
    ),
}


def shapes(bench):
    """Queries whose input must be proved safe to filter. The floor filters it by hand."""
    count = bench.scaled(2_000_000)
    make_events(bench, count)
    bench.sql("""CREATE INDEX ON events (at);
        CREATE TABLE customers AS SELECT n AS id, 'customer ' || n AS name, now() AS at
        FROM generate_series(0, 9999) AS n""")
    bench.settle("customers")
    bench.sources("events", "customers")
    days = [START + timedelta(number) for number in range(DAYS + 1)]
    header = "materialized incremental, cursor at, incremental_mode microbatch, batch_size 1d"
    for shape, query in SHAPES.items():
        sources = {name: f'__source("{name}")' for name in ("events", "customers")}
        bench.model("m", query.format(**sources), header)
        empty = query.format(events="events", customers="customers") + " LIMIT 0"
        script = ";".join(
            "INSERT INTO floor.m "
            + query.format(
                events=f"(SELECT * FROM events WHERE at >= '{a}' AND at < '{b}')"
                + ("" if "AS e" in query else " AS e"),
                customers="customers",
            )
            for a, b in itertools.pairwise(days)
        )
        reset = f"DROP TABLE IF EXISTS ours.m, floor.m; CREATE TABLE floor.m AS {empty}"
        yield bench.race(
            f"{DAYS} daily batches of {shape}",
            lambda: bench.ingot("build"),
            partial(bench.psql, script),
            partial(bench.sql, reset),
        )
        bench.require_equal("m")


def wide_append(bench):
    bench.sources("wide")
    header = "materialized incremental, incremental_strategy append, cursor id"
    bench.model("m", 'SELECT * FROM __source("wide")', header)
    for width in (100, 1600):
        columns = ", ".join(f"{n} AS c{n}" for n in range(1, width))
        bench.sql(f"""DROP TABLE IF EXISTS wide, ours.m, floor.m;
            CREATE TABLE wide AS SELECT 1 AS id, {columns}; CREATE TABLE floor.m AS TABLE wide""")
        bench.ingot("build")
        row = bench.race(
            f"Append one row with no key, {width:,} columns",
            lambda: bench.ingot("build"),
            lambda: bench.psql(
                "INSERT INTO floor.m SELECT * FROM wide WHERE id > (SELECT max(id) FROM floor.m)"
            ),
            lambda: bench.sql("INSERT INTO wide (id) SELECT max(id) + 1 FROM wide"),
        )
        row.remark = "compare the two widths"
        yield row
        bench.require_equal("m")
