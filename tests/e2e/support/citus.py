"""Databases on a Citus cluster that is already running, and projects that spread their models."""

import os
import re
from contextlib import ExitStack, contextmanager

from psycopg import sql

from .postgres import Address, create_database, drop_database
from .project import PostgresProject

CITUS_URL = os.environ.get("INGOT_TEST_CITUS_URL")
NO_CITUS = "INGOT_TEST_CITUS_URL names no Citus coordinator"

SHARDS = 2

LOCAL = "local"
REFERENCE = "reference"
DISTRIBUTED = "distributed"

STAR = re.compile(r"(?<=SELECT )\*")
STATEMENT = re.compile(r"""(?=[^\s;])(?:\$\$.*?\$\$|'[^']*'|"[^"]*"|[^;])+""", re.DOTALL)

# Making a database on every node costs more than most tests do, so one is emptied between them.
LEFTOVERS = """
SELECT format('DROP PUBLICATION %I', pubname) FROM pg_publication
UNION ALL
SELECT format('ALTER DEFAULT PRIVILEGES REVOKE ALL ON TABLES FROM %s', grantee::regrole)
FROM pg_default_acl, aclexplode(defaclacl) WHERE defaclnamespace = 0 AND grantee <> defaclrole
GROUP BY grantee
UNION ALL
SELECT format('DROP SCHEMA %I CASCADE', nspname) FROM pg_namespace
WHERE nspname !~ '^(pg_|citus|columnar|information_schema$)'"""

OTHER_SESSIONS = """
SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()
  AND state <> 'idle'"""


def workers_of(database):
    with database.connect() as connection:
        nodes = connection.execute("SELECT * FROM citus_get_active_worker_nodes() ORDER BY 1, 2")
        return [database.but(host=host, port=port) for host, port in nodes]


@contextmanager
def citus_database():
    """A database belongs to one node, so it is made on each, and the workers are added anew."""
    coordinator = Address.from_url(CITUS_URL)
    workers = workers_of(coordinator)
    with ExitStack() as cleanup:
        database = create_database(coordinator)
        for node in [*workers, coordinator]:
            if node != coordinator:
                node.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(database.dbname)))
            cleanup.callback(drop_database, node, database)
            # Citus puts views of its own in `public`, and would be dropped with it.
            for statement in (
                "CREATE EXTENSION citus",
                "ALTER SCHEMA public RENAME TO citus_views",
            ):
                node.but(dbname=database.dbname).execute(statement)
        with database.connect() as connection:
            connection.execute(
                "SELECT citus_set_coordinator_host(%s, %s)", [database.host, int(database.port)]
            )
            for node in workers:
                connection.execute("SELECT citus_add_node(%s, %s::int)", [node.host, node.port])
        yield database


class CitusProject(PostgresProject):
    """A project that leaves its database empty again.

    Unless `layout` is LOCAL, it adds the keys that spread them to its models, and spreads its
    sources. A model is distributed `by` that column, or else by the one that `column_for` finds,
    and is a reference table if there is none or if its key leaves that column out.
    """

    def __init__(self, path, address, layout=LOCAL, by=None, local_sources=False):
        super().__init__(path, address, "citus")
        self.layout = layout
        self.spreads = layout != LOCAL
        self.by = by
        self.local_sources = local_sources
        self.models = {}
        self.columns = {}  # by model: an edit does not move it
        self.roles = []
        self.sql(f"""
            ALTER DATABASE {address.dbname} SET citus.shard_count = {SHARDS};
            CREATE SCHEMA public;
            GRANT USAGE ON SCHEMA public TO PUBLIC""")

    def sql(self, text, parameters=None):
        """Citus hands a worker the whole text of some statements, so each is sent by itself."""
        if parameters is not None or not isinstance(text, str):
            return super().sql(text, parameters)
        with self.address.connect() as connection:
            cursors = [connection.execute(one) for one in STATEMENT.findall(text)]
            return cursors[-1].fetchall() if cursors and cursors[-1].description is not None else []

    def spread(self, table, by=None):
        if self.layout == DISTRIBUTED and by:
            self.sql("SELECT create_distributed_table(%s, %s)", [table, by])
        elif self.spreads:
            self.sql("SELECT create_reference_table(%s)", [table])

    def role(self, *args, **options):
        self.roles.append(super().role(*args, **options))
        return self.roles[-1]

    def model(self, name, sql, header=""):
        self.models[name] = (sql, header)
        return super().model(name, sql, header)

    def start(self, *args, **options):
        if self.spreads:
            source_columns = [self.spread_source(file.stem) for file in self.path.glob("sources/*")]
            for name, (query, header) in self.models.items():
                self.spread_model(name, query, header, " ".join(source_columns))
        self.models.clear()
        return super().start(*args, **options)

    def spread_source(self, name):
        """Spreads the table of that name if it is still local, and returns its columns' names."""
        rows = self.sql(
            """SELECT attname, attrelid IN (SELECT logicalrelid FROM pg_dist_partition)
            FROM pg_attribute WHERE attrelid = to_regclass(%s) AND attnum > 0 ORDER BY attnum""",
            [name],
        )
        columns = [column for column, _ in rows]
        if rows and not rows[0][1] and not self.local_sources:
            self.spread(name, next((c for c in (self.by, "id") if c in columns), None))
        return " ".join(columns)

    def spread_model(self, name, query, header, source_columns):
        if re.search(r"materialized view|storage native|distributed_by|reference_table", header):
            return
        if self.layout == DISTRIBUTED:
            found = self.by or column_for(STAR.sub(source_columns or "id", query), header)
            self.columns.setdefault(name, found)
        column = self.columns.get(name)
        fits = column and column in (key_of(header) or [column])
        keys = f"distributed_by {column}" if fits else "reference_table true"
        super().model(name, query, f"{keys}, {header}")

    def close(self):
        super().close()
        with self.address.connect() as connection:
            connection.execute(OTHER_SESSIONS)
            connection.execute(f"ALTER DATABASE {self.address.dbname} RESET ALL")
            for (statement,) in connection.execute(LEFTOVERS).fetchall():
                connection.execute(statement)
            for role in self.roles:
                connection.execute(sql.SQL("DROP ROLE {}").format(sql.Identifier(role)))


def key_of(header):
    found = re.search(r"(?:unique_key|key_columns) (\[.*?\]|\w+)", header)
    return re.findall(r"\w+", found[1]) if found else []


def column_for(query, header):
    """The first column of the model's key, else `id`, else the first that the query names."""
    named = re.findall(r"\b(id)\b", query) + re.findall(r"\bAS (\w+)(?:,|\s+FROM|$)", query)
    return next(iter(key_of(header) + named), None)
