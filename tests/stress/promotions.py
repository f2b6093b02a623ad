#!/usr/bin/python3
"""Promotes two tables under shared views, over and over, while a restricted role reads them.

    tests/stress/promotions.py [--promotions 1000] [--pgbouncer]

It starts a server of its own, and exits 1 if any read failed, or was empty or mixed.
"""

import argparse
import sys
import tempfile
import threading
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support import PgBouncer, PostgresProject, Server

ROWS = 50
TABLES = ("crates", "pallets")

VIEWS = """
    CREATE SCHEMA reports;
    CREATE VIEW reports.loads AS
        SELECT c.id, c.version, p.version AS other FROM crates AS c JOIN pallets AS p USING (id);
    CREATE VIEW reports.unloads AS
        SELECT p.id, p.version, c.version AS other FROM pallets AS p JOIN crates AS c USING (id);
    CREATE VIEW reports.both_ways AS
        SELECT id, u.version, l.other FROM reports.unloads AS u JOIN reports.loads AS l USING (id);
    GRANT USAGE ON SCHEMA reports TO {reader};
    GRANT SELECT ON ALL TABLES IN SCHEMA public, reports TO {reader};
    CREATE UNIQUE INDEX one_crate ON crates (id);
    COMMENT ON TABLE crates IS 'by hand';
"""

READ = [*TABLES, "shown", "reports.loads", "reports.unloads", "reports.both_ways"]


def read_until(done, session, outcomes, isolation):
    """Reads each relation in turn, and counts how each read ended."""
    while not done.is_set():
        for relation in READ:
            query = f"SELECT count(*), count(DISTINCT version) FROM {relation}"
            try:
                if isolation is None:
                    answer = session.execute(query, prepare=True).fetchone()
                else:
                    with session.transaction():
                        session.execute(f"SET TRANSACTION ISOLATION LEVEL {isolation}")
                        answer = session.execute(query).fetchone()
                outcomes["whole" if answer == (ROWS, 1) else f"{relation} gave {answer}"] += 1
            except psycopg.Error as error:
                outcomes[f"{relation} failed: {error}"] += 1


def stress(project, promotions):
    """Returns how many reads ended in each way. All should be "whole"."""
    for table in TABLES:
        project.model(
            table, f"SELECT id, ${{version}} AS version FROM generate_series(1, {ROWS}) id"
        )
    project.model("shown", 'SELECT * FROM __ref("crates")', "materialized view")
    project.build("--vars", '{"version": 0}')
    reader = project.role()
    project.sql(VIEWS.format(reader=reader))

    done = threading.Event()
    tallies = {isolation: Counter() for isolation in (None, "READ COMMITTED", "REPEATABLE READ")}
    readers = [
        threading.Thread(target=read_until, args=(done, project.connect(reader), tally, isolation))
        for isolation, tally in tallies.items()
    ]
    for thread in readers:
        thread.start()
    try:
        for version in range(1, promotions // len(TABLES) + 1):
            project.build("--vars", f'{{"version": {version}}}', "--select", *TABLES)
    finally:
        done.set()
        for thread in readers:
            thread.join()
    assert project.sql("SELECT DISTINCT version, other FROM reports.loads") == [(version, version)]
    assert project.sql("SELECT DISTINCT version FROM shown") == [(version,)]
    assert project.sql(
        "SELECT indexname, obj_description('crates'::regclass) FROM pg_indexes"
        " WHERE tablename = 'crates'"
    ) == [("one_crate", "by hand")]
    return sum(tallies.values(), Counter())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--promotions", type=int, default=1000)
    parser.add_argument("--pgbouncer", action="store_true", help="build through PgBouncer")
    arguments = parser.parse_args()

    with ExitStack() as stack:
        server = stack.enter_context(Server())
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        project = stack.enter_context(closing(PostgresProject(folder, server.address)))
        if arguments.pgbouncer:
            project.connect_through(stack.enter_context(PgBouncer(server.address)).address)
        outcomes = stress(project, arguments.promotions)

    for outcome, count in outcomes.most_common():
        print(f"{count:>9}  {outcome}")
    return 0 if set(outcomes) == {"whole"} else 1


if __name__ == "__main__":
    sys.exit(main())
