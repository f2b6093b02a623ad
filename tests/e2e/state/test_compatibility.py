"""What released versions stored, took and printed still works."""

import runpy
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from support import REPOSITORY
from support.postgres import hand_over, ordinary_user, program

FIXTURES = REPOSITORY / "tests/compatibility"
FORMATS = sorted(folder.name for folder in FIXTURES.glob("format-*"))


@pytest.fixture(params=[(e, f) for e in ("project", "duckdb_project") for f in FORMATS], ids=str)
def restored(request):
    """The project of tests/compatibility/record.py, on a database as a release left it."""
    engine, stored = request.param
    project = request.getfixturevalue(engine)
    shutil.copytree(FIXTURES / "project", project.path, dirs_exist_ok=True)
    if project.engine == "duckdb":
        project.sql(f"IMPORT DATABASE '{FIXTURES / stored / 'duckdb'}'")
    else:
        project.sql((FIXTURES / stored / "postgres.sql").read_text())
    return project


def watermarks(project):
    listed = project.run("watermark", "list", "--json").json["watermarks"]
    return {entry["name"]: entry["value"] for entry in listed}


def test_stored_state_carries_on_where_it_stopped(restored):
    assert watermarks(restored) == {"feed": "4"}
    # The batches that were done are not read again, so they keep the amount that they saw.
    restored.sql("UPDATE raw SET amount = 12 WHERE id = 1")
    restored.sql("UPDATE raw SET divisor = '1'")
    restored.sql("INSERT INTO raw VALUES (5, 50, '1')")
    planned = restored.run("plan", "--json").json["models"]
    assert [model["name"] for model in planned if "diff" in model] == []
    restored.build("--select", "batches", "--full-refresh")
    restored.build("--exclude", "batches")

    assert restored.sql("SELECT amount FROM batches ORDER BY id") == [
        (n,) for n in (11, 20, 30, 40, 50)
    ]
    assert restored.sql("SELECT id FROM feed ORDER BY id") == [(n,) for n in range(1, 6)]
    assert restored.sql(
        "SELECT amount, valid_to IS NULL FROM history WHERE id = 1 ORDER BY valid_from"
    ) == [(10, False), (11, False), (12, True)]
    assert restored.sql("SELECT total FROM totals ORDER BY parity") == [(60,), (92,)]
    assert restored.sql("SELECT builds FROM counter") == [(3,)]
    assert restored.sql("SELECT * FROM _ingot.ingot_state WHERE kind = 'working'") == []


@pytest.mark.parametrize("stored", FORMATS)
def test_a_stored_folder_of_files_carries_on_where_it_stopped(duckdb_project, stored):
    project = duckdb_project
    shutil.copytree(FIXTURES / "exporter", project.path, dirs_exist_ok=True)
    shutil.copytree(FIXTURES / stored / "files", project.path / "files")
    assert watermarks(project) == {"feed": "2"}

    project.build("--vars", '{"last": 3}')

    written = f"SELECT id FROM '{project.path}/files/feed/*.csv' ORDER BY id"
    assert project.sql(written) == [(1,), (2,), (3,)]


def test_a_private_database_as_the_first_release_made_it_opens(bare_project):
    shutil.copytree(FIXTURES / "project", bare_project.path, dirs_exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        hand_over(Path(name))
        options = "--no-sync --username=ingot --auth-local=trust --auth-host=reject --encoding=UTF8"
        initdb = [program("initdb"), *options.split(), "--locale=C.UTF-8", f"{name}/data"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, cwd="/", **ordinary_user())
        shutil.move(f"{name}/data", bare_project.path / ".ingot/postgres/data")

    started = bare_project.run("db", "start", "--json").json
    with psycopg.connect(started["url"], user="ingot", dbname="postgres") as connection:
        connection.execute((FIXTURES / FORMATS[0] / "postgres.sql").read_text())

    assert watermarks(bare_project) == {"feed": "4"}
    assert started.keys() >= {"running", "directory", "url", "pid", "pinned"}


def test_every_released_flag_plugin_key_and_json_field_is_still_there(project, bare_project):
    interface = runpy.run_path(str(FIXTURES / "interface.py"))
    released, seen = interface["released"](), interface["observe"](project, bare_project)

    assert "--retry" in released["words of ingot build"]
    assert [
        (subject, fact) for subject in released for fact in released[subject] - seen[subject]
    ] == []


def test_every_released_key_of_a_project_still_compiles(bare_project):
    shutil.copytree(FIXTURES / "keys", bare_project.path, dirs_exist_ok=True)

    assert bare_project.run("compile").stderr == ""
