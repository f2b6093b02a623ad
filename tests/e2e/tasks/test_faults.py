"""Every built-in under seeded faults. INGOT_TEST_FAULT_ROUNDS asks for more rounds than CI runs.

Each round adds a generation of rows to the source and builds under one fault. Every destination
must then be wholly at the old generation or wholly at the new, and at the new if Ingot said so.
After one more build all are at the new, with nothing left behind.

A fault is timed by the build's own progress, so that it lands inside it on a machine of any speed.
It returns the results of its builds, and whether it did land.
"""

import os
import random
import re
import resource
import select
import signal
import socket
import subprocess
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress

import pytest
from support import DuckDB, PostgresProject, Server
from support.build import PATIENCE_SECONDS
from support.destinations import Destinations, every_model, some_models
from support.postgres import create_database, drop_database, ordinary_user

ENGINES = ["postgres", "duckdb"]
STARTING_SECONDS = 0.1
REPORT = re.compile(r"^ *\d+/\d+ +(\w+) +(\w+)", re.MULTILINE)


def reported(result):
    return [name for word, name in REPORT.findall(result.stdout) if word in ("ok", "warned")]


def start_and_follow(site, chance, most_models):
    """Starts a build, and returns once it is in the middle of some model, with what it has said."""
    build = site.project.start("build")
    wanted, heard = chance.randint(0, most_models), ""
    started = time.monotonic()
    while len(REPORT.findall(heard)) < wanted:
        assert select.select([build.stdout], [], [], PATIENCE_SECONDS)[0], "the build hung"
        more = os.read(build.stdout.fileno(), 1 << 16).decode()
        assert more, build.finish(expect=None)
        heard += more
    each_model = (time.monotonic() - started) / wanted if wanted > 0 else STARTING_SECONDS
    time.sleep(chance.uniform(0, each_model))
    return build, heard


def kill(site, chance):
    build, heard = start_and_follow(site, chance, len(site.models) - 3)
    build.send_signal(chance.choice([signal.SIGKILL] * 4 + [signal.SIGTERM]))
    result = build.finish(expect=(0, 143, -signal.SIGKILL, -signal.SIGTERM))
    result.stdout = heard + result.stdout
    return [result], len(reported(result)) < len(site.models)


def run_twice(site, chance):
    first, heard = start_and_follow(site, chance, chance.choice([0, len(site.models) // 2]))
    second = site.project.start("build")
    overlaps = first.poll() is None
    results = [first.finish(), second.finish()]
    results[0].stdout = heard + results[0].stdout
    return results, overlaps


def time_out(site, chance):
    """The limit rises for as long as it ends the build before any model has started."""
    limit, results = chance.randint(1, 4), []
    while not results or results[-1].code == 2:
        assert limit < PATIENCE_SECONDS * 10, results[-1]
        site.project.configure(f'settings.statement_timeout = "{limit}ms"')
        results.append(site.project.run("build", expect=(0, 1, 2)))
        limit *= 2
    site.project.configure('settings.statement_timeout = "0s"')
    return results, results[-1].code == 1


def build_with_small_files(site, limit):
    def apply():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    return site.project.run("build", expect=(0, 1, 2), preexec_fn=apply)


def build_with_short_log(site, room):
    project = site.project
    [(written, writer)] = project.sql("""
        SELECT file_offset, pid
        FROM pg_walfile_name_offset(pg_current_wal_insert_lsn()), pg_stat_activity
        WHERE backend_type = 'walwriter'""")
    for process in (project.server.process.pid, writer):
        command = ["prlimit", f"--pid={process}", f"--fsize={written + room}"]
        subprocess.run(command, check=True, cwd="/", **ordinary_user())
    result = project.run("build", expect=(0, 1, 2))
    project.server.restart()
    return result


def fill_disk(site, chance):
    """A limit on the size of files refuses writes as a full disk does, and needs no privileges."""
    if site.home == "postgres" and chance.random() < 2 / 3:
        result = build_with_short_log(site, chance.randint(0, 20_000 * len(site.models)))
    else:
        room = 500 + 1500 * len(site.names_in("duckdb"))
        result = build_with_small_files(site, chance.randint(0, room))
    return [result], result.code == 1


class CommitProxy:
    """Stands before the server, and sets `reached` at the nth COMMIT. It may also `cut` that
    connection, "before" or "after" the server has the COMMIT."""

    def __init__(self, address, nth, cut):
        self.server = f"{address.host}/.s.PGSQL.{address.port}"
        self.address = address.but(port=6543)
        self.path = f"{address.host}/.s.PGSQL.{self.address.port}"
        self.left, self.cut = nth, cut
        self.reached = threading.Event()
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(self.path)
        self.listener.listen()
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                client = self.listener.accept()[0]
                threading.Thread(target=self.serve, args=[client], daemon=True).start()

    def serve(self, client):
        with client, socket.socket(socket.AF_UNIX) as server, suppress(OSError):
            server.connect(self.server)
            answers = threading.Thread(target=self.pump, args=[server, client, False], daemon=True)
            answers.start()
            self.pump(client, server, True)
            answers.join()

    def pump(self, source, sink, from_client):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                cut = from_client and b"COMMIT\0" in data and self.count_down() and self.cut
                if cut:
                    source.shutdown(socket.SHUT_RDWR)
                if cut != "before":
                    sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    def count_down(self):
        self.left -= 1
        is_nth = self.left == 0
        if is_nth:
            self.reached.set()
        return is_nth

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        os.unlink(self.path)


@contextmanager
def commit_proxy(project, nth, cut=None):
    with closing(CommitProxy(project.address, nth, cut)) as proxy:
        project.connect_through(proxy.address)
        yield proxy
    project.connect_through(project.address)


def some_commit(site, chance):
    return chance.randint(1, 2 * len(site.names_in("postgres")))


def lose_commit(site, chance):
    cut = chance.choice(["before", "after"])
    with commit_proxy(site.project, some_commit(site, chance), cut) as proxy:
        return [site.project.run("build", expect=(0, 1, 2))], proxy.reached.is_set()


def crash_server(site, chance):
    server = site.project.server
    with commit_proxy(site.project, some_commit(site, chance)) as proxy:
        build = site.project.start("build")
        while not proxy.reached.wait(0.05) and build.poll() is None:
            pass
        time.sleep(chance.uniform(0, 0.003))
        server.restart()
        result = build.finish(expect=(0, 1, 2))
    return [result], result.code == 1


FAULTS = [kill, crash_server, lose_commit, fill_disk, time_out, run_twice]
ROUNDS = int(os.environ.get("INGOT_TEST_FAULT_ROUNDS", "1"))
SEEDS = range(-(-ROUNDS // (len(ENGINES) * len(FAULTS))))


@pytest.fixture(scope="module")
def server():
    """Its log is written only when a commit waits for that, so a crash loses all that it may."""
    with Server("wal_writer_delay = 10s") as started:
        yield started


@pytest.fixture(scope="module")
def tally(request):
    """Counts the rounds that held, and those in which the fault landed. A long run prints them."""
    held, landed = Counter(), Counter()
    yield held, landed
    if "INGOT_TEST_FAULT_ROUNDS" in os.environ:
        with request.config.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
            print(f"\n{held.total()} rounds held; {landed.total()} disturbed a build under way")
            for key in sorted(held):
                print("{:10}{:14}{:5} held {:5} disturbed".format(*key, held[key], landed[key]))


@pytest.fixture
def crashable(tmp_path, server):
    database = create_database(server.address)
    with closing(PostgresProject(tmp_path / "project", database)) as project:
        project.server = server
        yield project
    drop_database(server.address, database)


@pytest.fixture(scope="module")
def reader():
    with DuckDB() as opened:
        yield opened


@pytest.mark.parametrize("home", ENGINES)
@pytest.mark.parametrize("seed", SEEDS)
def test_faults_leave_every_destination_whole(crashable, reader, tally, home, seed):
    held, landed = tally
    chance = random.Random(f"{home} {seed}")
    models = every_model(home) if seed == 0 else some_models(home, chance)
    site = Destinations(crashable, home, models, reader)
    before = landed.total()
    for fault in chance.sample(FAULTS, len(FAULTS)):
        site.add_generation()
        results, has_landed = fault(site, chance)
        print(f"generation {site.generation}: {fault.__name__}", *results, sep="\n")
        site.require_whole([name for result in results for name in reported(result)])
        site.build_and_require_new()
        held[home, fault.__name__] += 1
        landed[home, fault.__name__] += has_landed
    assert landed.total() > before


def test_what_a_build_reported_outlasts_a_crash_of_the_server(crashable, reader):
    site = Destinations(crashable, "postgres", every_model("postgres"), reader)
    for _ in ("a first build", "a later one"):
        site.add_generation()
        names = reported(site.project.run("build"))
        site.project.server.restart()

        assert sorted(names) == sorted(site.models)
        site.require_whole(names)


WAITS_AT_A_PIPE = """
def materialize(ctx):
    open("pipe").read()
    ctx.promote(ctx.stage(ctx.sql))
"""


def test_a_crash_between_two_statements_is_a_lost_connection(crashable):
    project = crashable
    project.write("materializations/waits.py", WAITS_AT_A_PIPE)
    project.model("waiting", "SELECT 1 AS id", "materialized waits")
    os.mkfifo(project.path / "pipe")
    build = project.start("build", "--json")

    with open(project.path / "pipe", "w"):
        project.server.restart()

    assert build.finish(expect=1).model("waiting")["error"]["code"] == "connection_lost"


@pytest.mark.parametrize("cut", ["before", "after"])
def test_a_commit_without_an_answer_is_looked_up(project, cut):
    project.model("m", "SELECT 1 AS id", "materialized sink, write_strategy append")
    project.build()
    with commit_proxy(project, 1, cut):
        result = project.build(expect=0 if cut == "after" else 1)

    assert "during a commit" in result.stderr
    assert project.sql("SELECT count(*) FROM m") == [(2 if cut == "after" else 1,)]
