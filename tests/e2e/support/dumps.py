"""Real runs of pg_dump, and the databases that they restore."""

import subprocess
from contextlib import contextmanager

from .build import environment, wait_until
from .postgres import create_database, drop_database, program


class Dump:
    """A pg_dump of the database at `address`, which starts at once."""

    def __init__(self, address):
        self.process = subprocess.Popen(
            [program("pg_dump"), "--no-owner", "--no-acl", "--dbname", address.url],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=environment(),
        )

    def finish(self):
        """Returns its script, and fails if pg_dump did."""
        script, errors = self.process.communicate()
        assert self.process.returncode == 0, errors
        return script


class HeldDump(Dump):
    """One that has listed its tables, and locked only the first, until `finish`."""

    TABLES = "CREATE TABLE IF NOT EXISTS before_gate (); CREATE TABLE IF NOT EXISTS gate ()"

    def __init__(self, address):
        """The database must have had TABLES before any other, since the oldest are locked first."""
        self.gate = address.connect(autocommit=False)
        self.gate.execute("LOCK TABLE gate")
        super().__init__(address)
        waits = "SELECT count(*) FROM pg_locks WHERE relation = 'gate'::regclass AND NOT granted"
        with address.connect() as connection:
            wait_until(lambda: connection.execute(waits).fetchone()[0], "pg_dump")

    def finish(self):
        self.gate.close()
        return super().finish()


@contextmanager
def restored(script, server):
    """A connection to a new database on the server at that address, made from a dump."""
    database = create_database(server)
    try:
        loaded = subprocess.run(
            [
                program("psql"),
                "-Xq1",
                "--set=ON_ERROR_STOP=1",
                "--file=-",
                "--dbname",
                database.url,
            ],
            input=script,
            capture_output=True,
            text=True,
            env=environment(),
        )
        assert loaded.returncode == 0, loaded.stderr
        with database.connect() as connection:
            yield connection
    finally:
        drop_database(server, database)
