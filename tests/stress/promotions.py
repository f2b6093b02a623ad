#!/usr/bin/python3
"""Builds every kind of model, over and over, beside readers, a standby and pg_dump.

    tests/stress/promotions.py [--promotions 1000] [--pgbouncer]

It starts servers of its own, and builds as a role with no special rights. It exits 1 if any read
failed, or was empty or mixed, or if a dump did not restore with all its rows, indexes and views.
"""

import argparse
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psycopg

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support import PgBouncer, PostgresProject, Server, Standby
from support.dumps import Dump, restored

ROWS = 50
KEY = "indexes [(columns [id], unique true)]"
RAW = 'SELECT id, version, CAST(id AS ${type}) AS amount FROM __source("raw")'

MODELS = {
    "crates": "materialized table",
    "pallets": f"materialized table, {KEY}",
    "merged": "materialized incremental, incremental_strategy merge, unique_key [id]",
    "history": "materialized snapshot, unique_key [id], snapshot_strategy check, "
    "check_columns [version], snapshot_full_refresh require_confirmation",
    "refilled": f"materialized sink, write_strategy truncate_insert, {KEY}",
    "replaced": "materialized sink, write_strategy replace",
    "maintained": "materialized materialized_view",
    "native": f"materialized materialized_view, storage native, {KEY}",
    "scripted": f"materialized scripted, {KEY}",
    "enclosed": "materialized enclosed",
}

MATERIALIZATIONS = {
    "scripted": "def materialize(ctx):\n    ctx.promote(ctx.stage(ctx.sql))\n",
    "enclosed": "def materialize(ctx):\n"
    "    with ctx.transaction():\n"
    "        ctx.promote(ctx.stage(ctx.sql))\n",
}

BY_HAND = """
    CREATE SCHEMA reports;
    CREATE VIEW reports.loads AS
        SELECT c.id, c.version, p.version AS other FROM crates AS c JOIN pallets AS p USING (id);
    CREATE VIEW reports.unloads AS
        SELECT p.id, p.version, c.version AS other FROM pallets AS p JOIN crates AS c USING (id);
    CREATE VIEW reports.both_ways AS
        SELECT id, u.version, l.other FROM reports.unloads AS u JOIN reports.loads AS l USING (id);
    CREATE VIEW reports.present AS SELECT id, version FROM history WHERE valid_to IS NULL;
    GRANT USAGE ON SCHEMA reports TO {reader};
    GRANT SELECT ON ALL TABLES IN SCHEMA public, reports TO {reader};
    CREATE UNIQUE INDEX one_crate ON crates (id);
    COMMENT ON TABLE crates IS 'by hand';
"""

REPORTS = ["reports.loads", "reports.unloads", "reports.both_ways", "reports.present"]
READ = [*(name for name in MODELS if name != "history"), "seeded", "shown", *REPORTS]

INDEXES = """SELECT indexdef FROM pg_indexes
    WHERE schemaname = 'public' AND NOT starts_with(tablename, '_ingot_') ORDER BY 1"""

# Who is there, besides the primary's readers. A standby or a dump would hide the other methods.
PHASES = [(), ("dumps",), ("standby",), ("standby", "dumps")]


def judge(session, relation, **options):
    query = f"SELECT count(*), count(DISTINCT version) FROM {relation}"
    try:
        answer = session.execute(query, **options).fetchone()
    except psycopg.Error as error:
        return f"{relation} failed: {error}"
    return "whole" if answer == (ROWS, 1) else f"{relation} gave {answer}"


def read_prepared(session):
    return [judge(session, relation, prepare=True) for relation in READ]


def read_by_fresh_snapshots(session):
    for relation in READ:
        with session.transaction():
            session.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield judge(session, relation)


def read_by_an_old_snapshot(session):
    """Each read gives its locks back, so promotions go on beneath the one snapshot."""
    end = time.monotonic() + random.uniform(0, 0.8)
    with session.transaction():
        session.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        session.execute("SELECT 1")
        while time.monotonic() < end:
            for relation in READ:
                with session.transaction(force_rollback=True):
                    yield judge(session, relation)
    time.sleep(random.uniform(0, 0.8))


class Stress:
    def __init__(self, project, server, spare_server):
        self.project, self.server, self.spare_server = project, server, spare_server
        self.outcomes = Counter()  # by who looked, and what they found: all should find "whole"
        self.methods = Counter()
        self.version = 0
        self.tally_lock = threading.Lock()
        self.builder, self.reader = project.role("builder"), project.role()
        self.dumper = project.role("dumper", options="IN ROLE pg_read_all_data")
        project.connect_through(project.address.but(user=self.builder))

    def set_up(self):
        project = self.project
        project.sql(f"""
            GRANT CREATE ON DATABASE {project.address.dbname} TO {self.builder};
            GRANT CREATE ON SCHEMA public TO {self.builder};
            SET ROLE {self.builder};
            CREATE TABLE raw AS SELECT id, 0 AS version FROM generate_series(1, {ROWS}) AS id
        """)
        project.write("sources/raw.yml", "sources: [{name: raw, change_capture: true}]")
        for name, source in MATERIALIZATIONS.items():
            project.write(f"materializations/{name}.py", source)
        for name, header in MODELS.items():
            project.model(name, RAW, header)
        project.model("shown", 'SELECT id, version FROM __ref("crates")', "materialized view")
        self.build()
        project.sql(f"SET ROLE {self.builder};" + BY_HAND.format(reader=self.reader))
        self.indexes = project.sql(INDEXES)
        self.methods.clear()

    def build(self):
        """Of four builds, one widens a column everywhere, and one narrows it in a full refresh."""
        self.version += 1
        wide = self.version % 4 in (2, 3)
        rows = "".join(f"{id},{self.version}\n" for id in range(ROWS))
        self.project.write("seeds/seeded.csv", f"id,version\n{rows}")
        self.project.sql(f"UPDATE raw SET version = {self.version}")
        arguments = ["--vars", f'{{"type": "{"bigint" if wide else "integer"}"}}']
        if self.version % 4 == 0:
            arguments += ["--full-refresh", "--allow-snapshot-full-refresh"]
        results = self.project.build(*arguments).json["models"]
        self.methods.update(r["promotion_method"] for r in results if "promotion_method" in r)

    def dump_and_restore(self):
        try:
            script = Dump(self.project.address.but(user=self.dumper)).finish()
            with restored(script, self.spare_server.address) as copy:
                faults = {judge(copy, relation) for relation in READ} - {"whole"}
                if copy.execute(INDEXES).fetchall() != self.indexes:
                    faults.add("other indexes")
        except AssertionError as error:
            faults = {str(error)}
        time.sleep(random.uniform(0, 0.5))
        return faults or ["whole"]

    @contextmanager
    def repeating(self, who, work, *arguments):
        """Runs `work` in a thread, at least once and until the block ends, and counts its words."""
        done = threading.Event()

        def repeat():
            is_last = False
            while not is_last:
                try:
                    found = list(work(*arguments))
                except psycopg.Error as error:
                    found = [f"failed: {error}"]
                with self.tally_lock:
                    self.outcomes.update((who, outcome) for outcome in found)
                is_last = done.wait(0.01)

        thread = threading.Thread(target=repeat)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def start_readers(self, stack, who, address):
        for read in (read_prepared, read_by_fresh_snapshots, read_by_an_old_snapshot):
            session = stack.enter_context(address.but(user=self.reader).connect())
            stack.enter_context(self.repeating(who, read, session))

    def run_phase(self, present, promotions):
        with ExitStack() as stack:
            self.start_readers(stack, "reads on the primary", self.project.address)
            if "standby" in present:
                standby = stack.enter_context(Standby(self.server))
                standby.catch_up()
                address = self.project.address.but(host=standby.address.host)
                self.start_readers(stack, "reads on the standby", address)
            if "dumps" in present:
                stack.enter_context(self.repeating("dumps", self.dump_and_restore))
            while self.methods.total() < promotions:
                self.build()

    def run(self, promotions, phases):
        self.set_up()
        for number, present in enumerate(phases, 1):
            self.run_phase(present, promotions * number / len(phases))
        for relation in READ:
            assert self.project.sql(f"SELECT DISTINCT version FROM {relation}") == [(self.version,)]
        assert self.project.sql(INDEXES) == self.indexes
        assert self.project.sql("SELECT obj_description('crates'::regclass)") == [("by hand",)]


def stress(promotions, pooled=False, phases=PHASES):
    with ExitStack() as stack:
        server, spare_server = stack.enter_context(Server()), stack.enter_context(Server())
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        project = stack.enter_context(closing(PostgresProject(folder, server.address)))
        work = Stress(project, server, spare_server)
        if pooled:
            pooler = PgBouncer(server.address.but(user=work.builder))
            project.connect_through(stack.enter_context(pooler).address)
        work.run(promotions, phases)
    return work


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--promotions", type=int, default=1000)
    parser.add_argument("--pgbouncer", action="store_true", help="build through PgBouncer")
    arguments = parser.parse_args()

    work = stress(arguments.promotions, arguments.pgbouncer)
    for method, count in work.methods.most_common():
        print(f"{count:>9}  promotions by {method}")
    for (who, outcome), count in sorted(work.outcomes.items()):
        print(f"{count:>9}  {who}: {outcome}")
    return 0 if {outcome for _, outcome in work.outcomes} == {"whole"} else 1


if __name__ == "__main__":
    sys.exit(main())
