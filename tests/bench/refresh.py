"""Incremental refresh, and what its change capture costs those who write to a source."""

import itertools

from writes import make_events

QUERY = "SELECT customer, count(*) AS orders, sum(amount) AS total FROM {} GROUP BY customer"


def refresh(bench):
    count = bench.scaled(5_000_000)
    make_events(bench, count)
    bench.sql("CREATE INDEX ON events (customer)")
    bench.sources("events", extra=", change_capture: true")
    bench.model(
        "m",
        QUERY.format('__source("events")'),
        "materialized materialized_view, refresh_policy incremental_strict, "
        "indexes [(columns [customer], unique true)]",
    )
    bench.ingot("build")
    bench.sql(f"CREATE MATERIALIZED VIEW floor.m AS {QUERY.format('events')}")
    bench.sql("CREATE UNIQUE INDEX ON floor.m (customer)")
    rounds = itertools.count()

    def change():
        chosen = f"id % {count // 500 + 1} = {next(rounds) + 1}"
        bench.sql(f"UPDATE events SET amount = amount + 1 WHERE {chosen}")
        bench.settle("events")

    row = bench.race(
        f"Materialized view of {count:,} rows, 500 changed",
        lambda: bench.ingot("build"),
        lambda: bench.psql("REFRESH MATERIALIZED VIEW floor.m"),
        change,
    )
    bench.require_equal("m")
    row.remark = f"{1 / row.ratio:.0f} times as fast as a full refresh"
    yield row


def capture(bench):
    make_events(bench, 1000)
    bench.sql("ALTER TABLE events ADD PRIMARY KEY (id)")
    bench.sql("CREATE TABLE floor.events (LIKE events INCLUDING ALL)")
    bench.sources("events", extra=", change_capture: true")
    bench.model("m", QUERY.format('__source("events")'), "materialized materialized_view")
    bench.ingot("build")
    row = (
        "INSERT INTO {} SELECT n, n % 1000, n, 'new', '2026-01-01' FROM generate_series({}, {}) n;"
    )
    bulk = bench.scaled(500_000)

    for title, ranges in [
        ("2,000 single-row commits", [(n, n) for n in range(2000)]),
        (f"one insert of {bulk:,} rows", [(1, bulk)]),
    ]:
        captured, plain = (
            "\n".join(row.format(table, *bounds) for bounds in ranges)
            for table in ("public.events", "floor.events")
        )
        result = bench.race(
            f"A captured source: {title}",
            lambda script=captured: bench.psql(script),
            lambda script=plain: bench.psql(script),
            lambda: bench.sql("TRUNCATE public.events, floor.events"),
        )
        result.mebibytes = None
        result.remark = "floor: without capture"
        yield result
