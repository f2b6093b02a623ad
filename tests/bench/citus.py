"""A co-located build and merge, on the cluster that INGOT_TEST_CITUS_URL names."""

import sys

from harness import Bench
from support import PostgresProject
from support.citus import CITUS_URL, NO_CITUS, citus_database, workers_of
from writes import COLUMNS, KEYED, changer

BESIDE = "distributed_by id, colocate_with events"

BUILD_FLOOR = """
BEGIN;
DROP TABLE IF EXISTS floor.built;
CREATE TABLE floor.built (LIKE ours.events);
SELECT create_distributed_table('floor.built', 'id', colocate_with => 'ours.events');
INSERT INTO floor.built SELECT id, customer, amount * 2, status, at FROM ours.events;
COMMIT;
"""

# Citus takes no assignment of a whole row in a MERGE.
MERGE_FLOOR = f"""
BEGIN;
SET LOCAL citus.propagate_set_commands = 'local';
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = off;
SET LOCAL jit = off;
MERGE INTO floor.m AS t USING delta AS s ON t.id = s.id
WHEN MATCHED AND ({" OR ".join(f"t.{c} IS DISTINCT FROM s.{c}" for c in COLUMNS)})
    THEN UPDATE SET {", ".join(f"{c} = s.{c}" for c in COLUMNS)}
WHEN NOT MATCHED THEN INSERT VALUES (s.id, {", ".join(f"s.{c}" for c in COLUMNS)});
COMMIT;
"""


class ClusterBench(Bench):
    """A bench with the options of another, on a database of the cluster."""

    def __init__(self, bench, database):
        PostgresProject.__init__(self, bench.path, database, "citus")
        self.rounds = bench.rounds
        self.scale = bench.scale
        self.profiles = False
        self.workers = workers_of(database)
        self.configure('[targets.bench]\nschema = "ours"')
        self.sql("CREATE SCHEMA public; CREATE SCHEMA floor")

    def settle(self, *tables):
        super().settle(*tables)
        for worker in self.workers:
            worker.execute("CHECKPOINT")

    def copy_events(self, table, condition="true"):
        self.sql(f"""
            CREATE TABLE {table} (LIKE ours.events);
            SELECT create_distributed_table('{table}', 'id', colocate_with => 'ours.events')""")
        self.sql(f"INSERT INTO {table} SELECT * FROM ours.events WHERE {condition}")


def make_events(bench, count):
    bench.model(
        "events",
        f"""SELECT n AS id, n % 100000 AS customer, (n % 997)::bigint AS amount,
                   'status ' || n % 4 AS status, timestamp '2026-01-01' + n * interval '1s' AS at
            FROM generate_series(1, {count}) AS n""",
        "distributed_by id",
    )
    bench.ingot("build")
    bench.settle("ours.events")


def build(bench, count):
    query = 'SELECT id, customer, amount * 2 AS amount, status, at FROM __ref("events")'
    bench.model("built", query, BESIDE)
    bench.ingot("build", "--select", "built")
    bench.psql(BUILD_FLOOR)
    row = bench.race(
        f"Citus: build {count:,} co-located rows",
        lambda: bench.ingot("build", "--select", "built"),
        lambda: bench.psql(BUILD_FLOOR),
        lambda: bench.settle("ours.built", "floor.built"),
    )
    bench.require_equal("built")
    bench.sql("DROP TABLE ours.built, floor.built")
    return row


def merge(bench, count):
    header = f"materialized incremental, incremental_strategy merge, {KEYED}, {BESIDE}"
    bench.model("m", 'SELECT * FROM __ref("events")', header)
    bench.ingot("build", "--select", "m")
    bench.copy_events("floor.m")
    bench.sql("CREATE UNIQUE INDEX ON floor.m (id)")
    bench.copy_events("delta", f"id > {count * 9 // 10}")
    bench.sources("delta")
    bench.model("m", 'SELECT * FROM __source("delta")', header)
    row = bench.race(
        f"Citus: merge {count // 10:,} rows into {count:,}",
        lambda: bench.ingot("build", "--select", "m"),
        lambda: bench.psql(MERGE_FLOOR),
        changer(bench, "delta", 10),
    )
    bench.require_equal("m")
    return row


def citus(bench):
    if not CITUS_URL:
        print(f"The workload citus did not run: {NO_CITUS}.", file=sys.stderr)
        return
    count = bench.scaled(10_000_000)
    with citus_database() as database:
        cluster = ClusterBench(bench, database)
        make_events(cluster, count)
        yield build(cluster, count)
        yield merge(cluster, count)
