"""Timing Ingot beside a floor, in alternating runs on one server."""

import os
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass

from support import INGOT, PostgresProject
from support.build import environment
from support.postgres import create_database, drop_database, program

# The tests' server gives up durability for speed. This one has PostgreSQL's defaults.
DEFAULT_SETTINGS = """
fsync = on
full_page_writes = on
shared_buffers = 128MB
jit = on
"""
PROFILE_SETTINGS = """
shared_preload_libraries = 'pg_stat_statements'
pg_stat_statements.track_planning = on
pg_stat_statements.max = 50000
"""
# Statements that differ only in a model's or a working table's name count as one.
PROFILE = r"""
SELECT round(sum(total_plan_time + total_exec_time)), sum(calls),
       left(regexp_replace(regexp_replace(query, '(_ingot_|m\d+_)\w+', 'm', 'g'),
                           '\s+', ' ', 'g'), 36)
FROM pg_stat_statements GROUP BY ROLLUP (3) ORDER BY 1 DESC LIMIT 9"""


@dataclass
class Timing:
    seconds: float
    mebibytes: float


@dataclass
class Row:
    """One line of the report. `ours` and `floor` are medians, in seconds."""

    workload: str
    ours: float
    floor: float = None
    mebibytes: float = None
    remark: str = ""

    @property
    def ratio(self):
        return self.ours / self.floor if self.floor else None


def timed(command, folder):
    """GNU time measures the memory, since a child of Python would start with Python's peak."""
    peak = folder / "peak"
    started = time.perf_counter()
    done = subprocess.run(
        ["/usr/bin/time", "--format=%M", f"--output={peak}", *map(str, command)],
        cwd=folder,
        env=environment(),
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - started
    if done.returncode != 0:
        raise SystemExit(f"{command} failed:\n{done.stdout}\n{done.stderr}")
    return Timing(seconds, int(peak.read_text()) / 1024)


class Bench(PostgresProject):
    """A project on a database of its own. Ingot builds in `ours`, and the floor in `floor`."""

    def __init__(self, folder, server, rounds, scale, profiles):
        super().__init__(folder, create_database(server))
        self.server = server
        self.rounds = rounds
        self.scale = scale
        self.profiles = profiles
        self.configure('[targets.bench]\nschema = "ours"\n[settings]\nconcurrency = 2')
        self.sql("CREATE SCHEMA floor")
        if profiles:
            self.sql("CREATE EXTENSION pg_stat_statements")

    def close(self):
        super().close()
        drop_database(self.server, self.address)
        shutil.rmtree(self.path)

    def scaled(self, count):
        return int(count * self.scale)

    def sources(self, *names, extra=""):
        entries = ", ".join(f"{{name: {name}, schema: public{extra}}}" for name in names)
        self.write("sources/raw.yml", f"sources: [{entries}]")

    def ingot(self, *args):
        return timed([INGOT, *args, "--quiet"], self.path)

    def psql_command(self, address=None):
        url = (address or self.address).url
        return [program("psql"), "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", url]

    def psql(self, script, address=None):
        file = self.write("floor.psql", script)
        return timed([*self.psql_command(address), "--file", file], self.path)

    def settle(self, *tables):
        """Keeps one run's vacuuming and dirty pages from being charged to the next."""
        for table in tables:
            self.sql(f"VACUUM ANALYZE {table}")
        self.sql("CHECKPOINT")

    def checksum(self, table, columns="t"):
        total = f"sum(hashtextextended(ROW({columns})::text, 0))"
        return self.sql(f"SELECT count(*), {total} FROM {table} AS t")

    def require_equal(self, name, columns="t"):
        ours, floor = (self.checksum(f"{schema}.{name}", columns) for schema in ("ours", "floor"))
        if ours != floor or ours[0][0] == 0:
            raise SystemExit(f"the rows of {name} differ: {ours} and {floor}")

    def profile(self, side):
        """Prints where the server's time went, and how much of its own the client used."""
        self.sql("SELECT pg_stat_statements_reset()")
        before = os.times()
        timing = side()
        after = os.times()
        user, system = (after[field] - before[field] for field in (2, 3))
        print(f"{timing.seconds:.3f} s; client: {user:.2f} s user, {system:.2f} s system")
        for milliseconds, calls, statement in self.sql(PROFILE):
            print(f"{milliseconds:8.0f} ms {calls:6} calls  {statement or '(all)'}")
        return timing

    def race(self, workload, ours, floor, before=lambda: None):
        """Each round calls `before`, then both sides, which take turns at going first."""
        timings = {ours: [], floor: []}
        for number in range(self.rounds):
            before()
            for side in (ours, floor) if number % 2 == 0 else (floor, ours):
                self.settle()
                timings[side].append(self.profile(side) if self.profiles else side())
        return Row(
            workload,
            median_seconds(timings[ours]),
            median_seconds(timings[floor]),
            max(timing.mebibytes for timing in timings[ours]),
        )


def median_seconds(timings):
    return statistics.median(timing.seconds for timing in timings)
