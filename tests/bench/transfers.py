"""Rows that pass through Ingot's own process: seeds, CSV sources, and sinks to another engine."""

import shlex
import time

from harness import Timing, timed
from support import DuckDB
from writes import make_events


def seed(bench):
    count = bench.scaled(1_000_000)
    make_events(bench, count)
    bench.write("seeds/m.csv", "")
    bench.psql("\\copy events TO 'seeds/m.csv' CSV HEADER")
    script = """BEGIN; DROP TABLE IF EXISTS floor.m;
        CREATE TABLE floor.m (id bigint, customer bigint, amount bigint, status text, at timestamp);
        \\copy floor.m FROM 'seeds/m.csv' CSV HEADER
        COMMIT;"""
    yield bench.race(
        f"Seed of {count:,} rows", lambda: bench.ingot("build"), lambda: bench.psql(script)
    )
    bench.require_equal("m")


def csv_source(bench):
    count = bench.scaled(1_000_000)
    make_events(bench, count)
    bench.psql("\\copy events TO 'events.csv' CSV HEADER")
    bench.configure("""
        connections.duck = {adapter = "duckdb", database = "built.duckdb"}
        targets.bench.connection = "duck"
    """)
    bench.write("sources/raw.yml", "sources: [{name: events, path: events.csv}]")
    bench.model("m", 'SELECT * FROM __source("events")', "materialized table")
    types = (
        "id: 'INTEGER', customer: 'INTEGER', amount: 'INTEGER', status: 'TEXT', \"at\": 'TIMESTAMP'"
    )
    load = f"""CREATE TABLE m AS FROM read_csv('{bench.path}/events.csv',
        auto_detect = false, header = true, columns = {{{types}}})"""

    def floor():
        started = time.perf_counter()
        with DuckDB(bench.path / "floor.duckdb") as engine:
            engine.sql(load)
        return Timing(time.perf_counter() - started, 0)

    def start_afresh():
        for file in bench.path.glob("*.duckdb"):
            file.unlink()

    def checksum(file, table):
        with DuckDB(bench.path / file) as engine:
            return engine.sql(f"SELECT count(*), bit_xor(hash(t))::TEXT FROM {table} AS t")

    yield bench.race(
        f"CSV source of {count:,} rows", lambda: bench.ingot("build"), floor, start_afresh
    )
    if checksum("built.duckdb", "ours.m") != checksum("floor.duckdb", "m"):
        raise SystemExit("the rows of m differ")


def transfer(bench):
    count = bench.scaled(5_000_000)
    make_events(bench, count)
    bench.configure("""
        [connections.duck]
        adapter = "duckdb"
        database = "there.duckdb"
        [targets.bench]
        connection = "main"
    """)
    bench.sources("events")
    sink = "materialized sink, write_strategy replace"
    bench.model("there", 'SELECT * FROM __source("events")', f"{sink}, catalog duck")
    bench.model("m", 'SELECT * FROM __ref("there")', f"{sink}, connection duck, catalog main")
    psql = shlex.join(map(str, bench.psql_command()))
    pipe = (
        f"{psql} -c '\\copy events TO STDOUT' | "
        f"{psql} -c 'CREATE TABLE floor.m (LIKE events)' -c '\\copy floor.m FROM STDIN'"
    )

    def there_and_back():
        legs = [bench.ingot("build", "--select", name) for name in ("there", "m")]
        return Timing(sum(leg.seconds for leg in legs), max(leg.mebibytes for leg in legs))

    def start_afresh():
        bench.sql("DROP TABLE IF EXISTS ours.m, floor.m")
        (bench.path / "there.duckdb").unlink(missing_ok=True)

    row = bench.race(
        f"{count:,} rows to DuckDB and back",
        there_and_back,
        lambda: timed(["sh", "-c", pipe], bench.path),
        start_afresh,
    )
    bench.require_equal("m")
    row.remark = "floor: one copy from PostgreSQL to itself"
    yield row
