"""Stores what this build leaves in each engine, for later builds to open.

Run it once for each released format, and never again for that format:

    PYTHONPATH=tests/e2e /usr/bin/python3 tests/compatibility/record.py format-1
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from support import DuckDBProject, PostgresProject, Project, Server
from support.postgres import program

HERE = Path(__file__).resolve().parent


def live_a_little(project):
    """Leaves closed versions, a watermark, and a rebuild that stopped in its third batch."""
    shutil.copytree(HERE / "project", project.path, dirs_exist_ok=True)
    project.sql("CREATE TABLE raw (id INT, amount INT, divisor TEXT)")
    project.sql("INSERT INTO raw VALUES (1, 10, '1'), (2, 20, '1')")
    project.build()
    project.sql("UPDATE raw SET amount = 11 WHERE id = 1")
    project.sql("INSERT INTO raw VALUES (3, 30, 'none'), (4, 40, '1')")
    project.build("--exclude", "batches")
    project.build("--select", "batches", "--full-refresh", expect=1)


def export_twice(project):
    shutil.copytree(HERE / "exporter", project.path, dirs_exist_ok=True)
    for last in (1, 2):
        project.build("--vars", f'{{"last": {last}}}')


def main():
    folder = HERE / sys.argv[1]
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch, Server() as server:
        live_a_little(PostgresProject(Path(scratch) / "postgres", server.address))
        dump = subprocess.check_output(
            [program("pg_dump"), "--inserts", "--no-owner", server.address.url], text=True
        )
        kept = [line for line in dump.splitlines() if line and not line.startswith(("--", "\\"))]
        (folder / "postgres.sql").write_text("\n".join(kept) + "\n")

        duckdb = DuckDBProject(Path(scratch) / "duckdb")
        live_a_little(duckdb)
        duckdb.sql(f"EXPORT DATABASE '{folder / 'duckdb'}'")
        (folder / "duckdb/load.sql").write_text(
            (folder / "duckdb/load.sql").read_text().replace(f"{folder / 'duckdb'}/", "")
        )

        exporter = Project(Path(scratch) / "exporter")
        export_twice(exporter)
        shutil.copytree(exporter.path / "files/feed", folder / "files/feed")


if __name__ == "__main__":
    main()
