"""PostgreSQL servers and poolers that the tests start, and that end with them.

Each listens only on a socket in a folder of its own. Under root they run as an ordinary user.
"""

import ctypes
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import threading
import uuid
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from .build import environment, wait_until

PR_SET_PDEATHSIG = 1

SETTINGS = """
listen_addresses = ''
fsync = off
full_page_writes = off
shared_buffers = 32MB
max_connections = 200
jit = off
timezone = 'UTC'
"""

# Only members of with_password are asked for one.
AUTHENTICATION = """
local all +with_password scram-sha-256
local all all trust
local replication postgres trust
"""


def program(name):
    """A server program: from INGOT_TEST_PG_BIN, or else of the newest version installed."""
    if "INGOT_TEST_PG_BIN" in os.environ:
        return Path(os.environ["INGOT_TEST_PG_BIN"]) / name
    servers = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(servers, key=lambda path: float(path.parts[-3]), default=shutil.which("initdb"))
    assert newest, "PostgreSQL's server is not installed: tests/run installs it"
    return Path(newest).parent / name


def ordinary_user():
    """Options for subprocess that leave root behind; none if we are not root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def hand_over(folder):
    """Gives a folder, with all in it, to the user of ordinary_user."""
    if owner := ordinary_user():
        for path in [folder, *folder.rglob("*")]:
            os.lchown(path, owner["user"], owner["group"])


def unique_name(stem):
    return f"{stem}_{uuid.uuid4().hex[:10]}"


@dataclass(frozen=True)
class Address:
    """Where a database is, and as whom to enter it."""

    host: str
    port: int = 5432
    dbname: str = "postgres"
    user: str = "postgres"
    password: str = None

    @classmethod
    def from_url(cls, url):
        given = conninfo_to_dict(url)
        return cls(**{name: given[name] for name in cls.__annotations__ if name in given})

    @property
    def options(self):
        return {name: value for name, value in vars(self).items() if value is not None}

    @property
    def url(self):
        password = "" if self.password is None else f":{quote(self.password, safe='')}"
        host = quote(self.host, safe="")
        return f"postgresql://{quote(self.user)}{password}@{host}:{self.port}/{quote(self.dbname)}"

    def but(self, **changes):
        return replace(self, **changes)

    def connect(self, **options):
        """A psycopg connection, in autocommit unless `options` says otherwise."""
        defaults = {"autocommit": True, "prepare_threshold": None, "options": "-c timezone=UTC"}
        return psycopg.connect(**{**self.options, **defaults, **options})

    def execute(self, statement):
        with self.connect() as connection:
            connection.execute(statement)

    def answers(self):
        try:
            self.connect(options="").close()
        except psycopg.OperationalError:
            return False
        return True


class Daemon:
    """A child process with a private folder and a log."""

    def __init__(self):
        # A socket's path must be short, and pytest's own folders are closed to other users.
        self.folder = Path(tempfile.mkdtemp(prefix="ingot-test-", dir="/tmp"))
        self.log = self.folder / "log"
        self.process = None

    def launch(self, command, address, parting_signal):
        # Even a killed test run leaves no server. The kernel ties this to the calling thread.
        prctl = ctypes.CDLL(None).prctl
        tied = threading.current_thread() is threading.main_thread()
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env=environment(),
                start_new_session=True,
                preexec_fn=(lambda: prctl(PR_SET_PDEATHSIG, int(parting_signal))) if tied else None,
                **ordinary_user(),
            )
        wait_until(lambda: self.process.poll() is not None or address.answers(), command[0])
        assert self.process.poll() is None, self.log.read_text()

    def halt(self, stop_signal):
        if self.process is not None:
            self.process.send_signal(stop_signal)
            self.process.wait()
            self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Server(Daemon):
    """A PostgreSQL server. `settings` are further lines of postgresql.conf."""

    def __init__(self, settings=""):
        super().__init__()
        self.settings = settings
        self.data = self.folder / "data"
        self.address = Address(str(self.folder))

    def create(self):
        hand_over(self.folder)
        subprocess.run(
            [program("initdb"), "--no-sync", "--username=postgres", "--auth=trust"]
            + ["--encoding=UTF8", "--locale=C.UTF-8", self.data],
            check=True,
            stdout=subprocess.DEVNULL,
            cwd="/",
            env=environment(),
            **ordinary_user(),
        )
        (self.data / "pg_hba.conf").write_text(AUTHENTICATION)
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.write(SETTINGS + self.settings)

    def start(self):
        is_new = not self.data.exists()
        if is_new:
            self.create()
        command = [program("postgres"), "-D", self.data, "-k", self.folder, "-p", "5432"]
        self.launch(command, self.address, signal.SIGQUIT)
        if is_new:
            self.address.execute("CREATE ROLE with_password")

    def stop(self, mode="immediate"):
        """An immediate stop is a crash: the next start recovers."""
        self.halt({"fast": signal.SIGINT, "immediate": signal.SIGQUIT}[mode])

    def restart(self, mode="immediate"):
        self.stop(mode)
        self.start()


class Standby(Server):
    """A hot standby of `primary`. Its feedback keeps vacuum from cancelling its queries."""

    def __init__(self, primary):
        super().__init__()
        self.primary = primary

    def start(self):
        hand_over(self.folder)
        subprocess.run(
            [program("pg_basebackup"), "--no-sync", "--checkpoint=fast", "--write-recovery-conf"]
            + ["--dbname", self.primary.address.url, "--pgdata", self.data],
            check=True,
            cwd="/",
            env=environment(),
            **ordinary_user(),
        )
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.write("hot_standby_feedback = on\n")
        super().start()
        wait_until(lambda: self.ask_primary("SELECT count(*) FROM pg_stat_replication"), "a sender")

    def stop(self, mode="immediate"):
        super().stop(mode)
        wait_until(lambda: not self.ask_primary("SELECT count(*) FROM pg_stat_replication"))

    def ask_primary(self, query):
        with self.primary.address.connect() as connection:
            return connection.execute(query).fetchone()[0]

    def catch_up(self):
        """Waits until it shows all that the primary has committed."""
        position = self.ask_primary("SELECT pg_logical_emit_message(true, 'test', '')")
        replayed = "SELECT pg_last_wal_replay_lsn() >= %s::pg_lsn"
        with self.address.connect() as connection:
            wait_until(
                lambda: connection.execute(replayed, [position]).fetchone()[0], "the standby"
            )


def create_database(address):
    """A new, empty database on the server at `address`."""
    name = unique_name("test")
    address.execute(f"CREATE DATABASE {name} STRATEGY file_copy")
    return address.but(dbname=name)


def drop_database(address, database):
    address.execute(
        sql.SQL("DROP DATABASE {} WITH (FORCE)").format(sql.Identifier(database.dbname))
    )


class PgBouncer(Daemon):
    """A pooler in transaction mode, before one database. `address` leads through it."""

    def __init__(self, database, pool_size=4):
        super().__init__()
        self.address = database.but(host=str(self.folder), port=6432)
        (self.folder / "users").write_text(f'"{database.user}" "{database.password or ""}"\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n"
            f"{database.dbname} = host={database.host} port={database.port}\n"
            f"[pgbouncer]\n"
            f"unix_socket_dir = {self.folder}\n"
            f"listen_port = {self.address.port}\n"
            f"auth_type = trust\n"
            f"auth_file = {self.folder / 'users'}\n"
            f"pool_mode = transaction\n"
            f"default_pool_size = {pool_size}\n"
        )
        hand_over(self.folder)

    def start(self):
        pgbouncer = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        assert pgbouncer, "PgBouncer is not installed: tests/run installs it"
        self.launch([pgbouncer, self.folder / "pgbouncer.ini"], self.address, signal.SIGKILL)

    def stop(self):
        self.halt(signal.SIGKILL)
