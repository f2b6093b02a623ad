"""A project whose database is published, and a real subscriber on another server."""

import subprocess

from .build import environment, wait_until
from .postgres import program, unique_name
from .project import PostgresProject

PUBLISHER_SETTINGS = "wal_level = logical\nwal_writer_delay = 10ms\n"
SUBSCRIBER_SETTINGS = "wal_retrieve_retry_interval = 20ms\n"
# A new pair of databases for each test would cost more than most of the tests.
EMPTYING = """DROP PUBLICATION IF EXISTS feed; DROP SCHEMA IF EXISTS marts, _ingot, public CASCADE;
              CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC"""
DDL_OPENING = "Run this on each subscriber first:\n"

TABLES = """SELECT format('%I.%I', schemaname, tablename) FROM pg_publication_tables
            WHERE pubname = 'feed' ORDER BY 1"""
COLUMNS = """SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
             WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped"""


class PublishedProject(PostgresProject):
    """Builds into the schema `marts` as `builder`, a role with no special rights."""

    schema = "marts"

    def __init__(self, path, address, replica, replica_log):
        super().__init__(path, address)
        self.replica = replica
        self.replica_log = replica_log
        self.log_start = replica_log.stat().st_size
        self.subscription = None
        self.builder = self.role("builder")
        self.sql(f"""GRANT CREATE ON DATABASE {address.dbname} TO {self.builder};
            CREATE SCHEMA marts AUTHORIZATION {self.builder};
            GRANT CREATE ON SCHEMA public TO {self.builder};
            CREATE TABLE beat (n serial PRIMARY KEY)""")
        self.connect_through(address.but(user=self.builder))
        self.configure('default_target = "live"\n[targets.live]\nschema = "marts"')

    def on_replica(self, text):
        with self.replica.connect() as connection:
            cursor = connection.execute(text)
            return cursor.fetchall() if cursor.description is not None else []

    def subscribe(self, what="ALL TABLES", options=""):
        """Copies the schema as it is now, publishes `what`, and waits for the first rows."""
        dump = [program("pg_dump"), "--schema-only", "--no-owner", "--no-acl", self.address.url]
        schema = subprocess.run(
            dump, check=True, capture_output=True, text=True, env=environment()
        ).stdout
        self.on_replica("\n".join(line for line in schema.split("\n") if line[:1] != "\\"))
        beat = "" if what == "ALL TABLES" else ", TABLE beat"
        self.sql(f"CREATE PUBLICATION feed FOR {what}{beat} {options}")
        self.subscription = unique_name("feed")
        self.on_replica(
            f"CREATE SUBSCRIPTION {self.subscription} CONNECTION '{self.address.url}' "
            "PUBLICATION feed"
        )
        self.await_copies()

    def errors(self):
        log = self.replica_log.read_bytes()[self.log_start :].decode()
        return [line for line in log.splitlines() if "ERROR:" in line]

    def await_replica(self, query):
        """Each change on the publisher wakes the subscriber, which otherwise sleeps for long."""

        def holds():
            assert not self.errors(), self.errors()[0]
            return self.on_replica(query)[0][0] or self.sql("INSERT INTO beat DEFAULT VALUES")

        wait_until(holds, "the subscriber")

    def await_copies(self):
        self.await_replica("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel")

    def refresh_subscription(self):
        self.on_replica(f"ALTER SUBSCRIPTION {self.subscription} REFRESH PUBLICATION")
        self.await_copies()

    def catch_up(self):
        """Fails if the subscriber has halted."""
        [(last,)] = self.sql("INSERT INTO beat DEFAULT VALUES RETURNING n")
        self.await_replica(f"SELECT max(n) >= {last} FROM beat")

    def check_subscriber(self):
        """Fails unless it is healthy, and has the publisher's rows in every published table."""
        self.catch_up()
        for (table,) in self.sql(TABLES):
            [(columns,)] = self.sql(COLUMNS, [table])
            rows = f"SELECT ROW({columns})::text FROM {table} ORDER BY 1"
            assert table == "public.beat" or self.on_replica(rows) == self.sql(rows), table

    def refused_ddl(self, name, *args):
        """Builds, expecting that model to be refused, and returns the DDL that it asks for."""
        error = self.build(*args, expect=1).model(name)["error"]
        assert error["code"] == "published_ddl", error
        return error["detail"].removeprefix(DDL_OPENING)

    def build_with_ddl(self, name, *args):
        """Does as a refusal says."""
        ddl = self.refused_ddl(name, *args)
        self.catch_up()
        self.on_replica(ddl)
        self.build("--allow-published-ddl", *args)
        self.catch_up()
        self.refresh_subscription()
        return ddl

    def close(self):
        super().close()
        if self.subscription is not None:
            self.on_replica(f"DROP SUBSCRIPTION {self.subscription}")
        self.sql(EMPTYING)
        self.on_replica(EMPTYING)
