"""Fixtures for the end-to-end tests. docs/contributing.md describes them."""

import os
from contextlib import ExitStack, closing, contextmanager

import pytest
from psycopg import sql
from support import INGOT, Address, DuckDBProject, PgBouncer, PostgresProject, Project, Server
from support.postgres import create_database, drop_database

CITUS_URL = os.environ.get("INGOT_TEST_CITUS_URL")
NO_CITUS = "INGOT_TEST_CITUS_URL names no Citus coordinator"
CITUS = pytest.param("citus", marks=pytest.mark.skipif(not CITUS_URL, reason=NO_CITUS))


def pytest_sessionstart():
    if not INGOT.exists():
        pytest.exit(f"{INGOT} is missing: run tests/run, or set INGOT_BUILD_DIR", returncode=2)


def pytest_terminal_summary(terminalreporter):
    reasons = [report.longrepr[-1] for report in terminalreporter.stats.get("skipped", [])]
    for reason in sorted(set(reasons)):
        why = reason.removeprefix("Skipped: ")
        terminalreporter.write_line(f"{reasons.count(reason)} tests did not run: {why}")


@pytest.fixture(scope="session")
def shared_server():
    """The server behind `project`. Other tests use it too, so never stop it."""
    with Server() as server:
        yield server


@pytest.fixture
def new_database(shared_server):
    """A function that makes an empty database and returns its Address."""
    with ExitStack() as cleanup:

        def create():
            database = create_database(shared_server.address)
            cleanup.callback(drop_database, shared_server.address, database)
            return database

        yield create


@pytest.fixture
def project(tmp_path, new_database):
    """A project on a fresh PostgreSQL database."""
    with closing(PostgresProject(tmp_path / "project", new_database())) as made:
        yield made


@pytest.fixture
def duckdb_project(tmp_path):
    with closing(DuckDBProject(tmp_path / "duckdb_project")) as made:
        yield made


@pytest.fixture
def bare_project(tmp_path):
    """A project that names no connection: for offline commands, and for the private server."""
    with closing(Project(tmp_path / "bare_project")) as made:
        yield made
    if (made.path / ".ingot" / "postgres").exists():
        made.run("db", "stop", expect=None)


@contextmanager
def citus_database(coordinator):
    """A database belongs to one node, so it is made on each, and the workers are added anew."""
    with coordinator.connect() as connection:
        nodes = "SELECT * FROM citus_get_active_worker_nodes()"
        workers = [
            coordinator.but(host=host, port=port) for host, port in connection.execute(nodes)
        ]
    with ExitStack() as cleanup:
        database = create_database(coordinator)
        for node in [*workers, coordinator]:
            if node != coordinator:
                node.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(database.dbname)))
            cleanup.callback(drop_database, node, database)
            node.but(dbname=database.dbname).execute("CREATE EXTENSION citus")
        with database.connect() as connection:
            connection.execute(
                "SELECT citus_set_coordinator_host(%s, %s)", [database.host, int(database.port)]
            )
            for node in workers:
                connection.execute("SELECT citus_add_node(%s, %s::int)", [node.host, node.port])
            connection.execute(f"ALTER DATABASE {database.dbname} SET citus.shard_count = 4")
        yield database


@pytest.fixture
def citus_project(tmp_path):
    """A project on a fresh database of the Citus cluster."""
    if not CITUS_URL:
        pytest.skip(NO_CITUS)
    with citus_database(Address.from_url(CITUS_URL)) as database:
        with closing(PostgresProject(tmp_path / "citus_project", database, "citus")) as made:
            yield made


@pytest.fixture(params=["postgres", "duckdb", CITUS])
def any_project(request):
    """Runs the test once on each engine."""
    name = "project" if request.param == "postgres" else f"{request.param}_project"
    return request.getfixturevalue(name)


@pytest.fixture
def pgbouncer(project):
    """Puts PgBouncer, in transaction mode with a small pool, between Ingot and `project`."""
    with PgBouncer(project.address) as pooler:
        project.connect_through(pooler.address)
        yield pooler


@pytest.fixture
def own_server():
    """A server for this test alone, which it may stop and restart."""
    with Server() as server:
        yield server


@pytest.fixture
def restartable_project(tmp_path, own_server):
    """A project on `own_server`, which is also its `server`."""
    with closing(PostgresProject(tmp_path / "own_project", own_server.address)) as made:
        made.server = own_server
        yield made
