"""Fixtures for the end-to-end tests. docs/contributing.md describes them."""

import os
import zlib
from collections import defaultdict
from contextlib import ExitStack, closing

import pytest
from support import INGOT, DuckDBProject, PgBouncer, PostgresProject, Project, Server
from support.citus import CITUS_URL, DISTRIBUTED, LOCAL, NO_CITUS, CitusProject, citus_database
from support.postgres import create_database, drop_database

CITUS = pytest.param("citus", marks=pytest.mark.skipif(not CITUS_URL, reason=NO_CITUS))

# In these, `project` too is tried on Citus, and there every model is spread over the workers.
SPREAD_SUITES = {
    "test_audits",
    "test_build",
    "test_cursors",
    "test_incremental",
    "test_promotion",
    "test_readers",
    "test_refill",
    "test_sinks",
    "test_snapshots",
}


def pytest_sessionstart():
    if not INGOT.exists():
        pytest.exit(f"{INGOT} is missing: run tests/run, or set INGOT_BUILD_DIR", returncode=2)


def pytest_generate_tests(metafunc):
    if metafunc.module.__name__ in SPREAD_SUITES and "project" in metafunc.fixturenames:
        metafunc.parametrize("project", ["postgres", CITUS], indirect=True)


def pytest_collection_modifyitems(config, items):
    """Under INGOT_TEST_ONE_CASE, each test runs with one set of its parameters, never Citus's."""
    if not os.environ.get("INGOT_TEST_ONE_CASE"):
        return
    cases = defaultdict(list)
    for item in items:
        if "citus" not in item.nodeid:
            is_apart = item.get_closest_marker("every_case")
            cases[item.nodeid if is_apart else item.nodeid.partition("[")[0]].append(item)
    # The name picks the case, so that the engines take turns and every worker picks the same.
    kept = {group[zlib.crc32(name.encode()) % len(group)] for name, group in cases.items()}
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]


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
def project(request, tmp_path):
    """A project on a fresh PostgreSQL database."""
    if getattr(request, "param", None) == "citus":
        yield request.getfixturevalue("citus_project")
        return
    database = request.getfixturevalue("new_database")()
    with closing(PostgresProject(tmp_path / "project", database)) as made:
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


@pytest.fixture(scope="session")
def shared_citus_database():
    if not CITUS_URL:
        pytest.skip(NO_CITUS)
    with citus_database() as database:
        yield database


@pytest.fixture
def citus_project(request, tmp_path, shared_citus_database):
    """A project on an empty database of the Citus cluster. The mark `on_citus` may give its
    options, which are CitusProject's, or the reason to `skip` the test."""
    options = {"layout": LOCAL}
    if request.module.__name__ in SPREAD_SUITES:
        options["layout"] = os.environ.get("INGOT_TEST_CITUS_LAYOUT", DISTRIBUTED)
    for mark in request.node.iter_markers("on_citus"):
        options.update(mark.kwargs)
    if "skip" in options:
        pytest.skip(f"on Citus, {options['skip']}")
    with closing(
        CitusProject(tmp_path / "citus_project", shared_citus_database, **options)
    ) as made:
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
