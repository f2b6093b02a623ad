"""Small projects that a test writes, builds, and then checks in the database."""

import json
import shutil
import subprocess
import textwrap
import tomllib

from psycopg import sql

from .build import INGOT, REPOSITORY, Process
from .duckdb import DuckDB
from .postgres import unique_name


def to_toml(value):
    if isinstance(value, dict):
        entries = (f"{json.dumps(key)} = {to_toml(item)}" for key, item in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(to_toml, value)) + "]"
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return json.dumps(value, ensure_ascii=False)


def toml_lines(table, path=()):
    tables = {key: value for key, value in table.items() if isinstance(value, dict)}
    if path and (len(tables) < len(table) or not table):
        yield "\n[" + ".".join(path) + "]"
    bare = {key: key if key.isidentifier() and key.isascii() else json.dumps(key) for key in table}
    yield from (f"{bare[key]} = {to_toml(table[key])}" for key in table if key not in tables)
    for key, value in tables.items():
        yield from toml_lines(value, (*path, bare[key]))


def merge(settings, changes):
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(settings.get(key), dict):
            merge(settings[key], value)
        else:
            settings[key] = value


class Project:
    """A folder with an ingot.toml that names no connection."""

    engine = "private"
    schema = "public"
    spreads = False  # its models lie on the workers of a cluster

    def __init__(self, path):
        self.path = path
        self.program = INGOT
        self.env = {}  # for every run
        self.settings = {"name": "test"}
        self.processes = []
        self.configure("")

    def write(self, path, text):
        """Writes text or bytes exactly as given, and returns the file."""
        file = self.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def model(self, name, sql, header=""):
        """Writes models/<name>.sql. A header takes the first line, and the query follows it."""
        opening = f"MODEL ({header});\n" if header else ""
        return self.write(f"models/{name}.sql", f"{opening}{sql}\n")

    def configure(self, toml_text):
        """Merges TOML into `settings`, key by key, and writes them to ingot.toml."""
        merge(self.settings, tomllib.loads(textwrap.dedent(toml_text)))
        self.write("ingot.toml", "\n".join(toml_lines(self.settings)) + "\n")

    def start(self, *args, env=None, **options):
        """Starts the program in the project. `options` go to subprocess.Popen."""
        options.setdefault("cwd", self.path)
        process = Process([self.program, *args], {**self.env, **(env or {})}, **options)
        self.processes.append(process)
        return process

    def run(self, *args, expect=0, env=None, input=None, **options):
        __tracebackhide__ = True
        if input is not None:
            options["stdin"] = subprocess.PIPE
        return self.start(*args, env=env, **options).finish(expect, input)

    def build(self, *args, expect=0, env=None, **options):
        __tracebackhide__ = True
        return self.run("build", "--json", *args, expect=expect, env=env, **options)

    def close(self):
        for process in self.processes:
            process.abandon()


class PostgresProject(Project):
    """Its connection `main` leads to a database of its own, as a superuser."""

    def __init__(self, path, address, engine="postgres"):
        super().__init__(path)
        self.engine = engine
        self.address = address
        self.connections = []
        self.connect_through(address)

    def connect_through(self, address):
        """Points Ingot at `address`, such as a pooler or another user. `sql` stays direct."""
        self.settings.setdefault("connections", {})["main"] = address.options
        self.configure("")

    def connect(self, user=None, **options):
        """A psycopg connection in autocommit, closed when the test ends."""
        connection = self.address.but(user=user or self.address.user).connect(**options)
        self.connections.append(connection)
        return connection

    def sql(self, text, parameters=None):
        """Runs statements in a session of their own, and returns the last one's rows."""
        with self.address.connect() as connection:
            cursor = connection.execute(text, parameters)
            while cursor.nextset():
                pass
            return cursor.fetchall() if cursor.description is not None else []

    def role(self, stem="reader", password=None, options=""):
        """Creates a role that may log in, and returns its name, which starts with `stem`."""
        name = unique_name(stem)
        statement = sql.SQL("CREATE ROLE {} LOGIN " + options).format(sql.Identifier(name))
        if password is not None:
            statement += sql.SQL(" PASSWORD {} IN ROLE with_password").format(password)
        self.sql(statement)
        return name

    def spread(self, table, by=None):
        """Lays a hand-made table out like the models, which matters only on Citus."""

    def close(self):
        super().close()
        for connection in self.connections:
            connection.close()


class DuckDBProject(Project):
    """Its connection `main` leads to the file `database`."""

    engine = "duckdb"
    schema = "main"

    def __init__(self, path):
        super().__init__(path)
        self.database = path / "warehouse.duckdb"
        self.configure(f'adapter = "duckdb"\n[connections.main]\ndatabase = "{self.database.name}"')

    def connect(self):
        """Use it in a `with` statement: Ingot cannot open the file meanwhile."""
        return DuckDB(self.database)

    def sql(self, text):
        with self.connect() as database:
            return database.sql(text)


def copy_example(project):
    """Makes the project a copy of examples/shop that keeps its own connection."""
    shop = REPOSITORY / "examples" / "shop"
    leftovers = shutil.ignore_patterns(".ingot", "target", "ingot.local.toml")
    shutil.copytree(shop, project.path, ignore=leftovers, dirs_exist_ok=True)
    project.configure((shop / "ingot.toml").read_text())
