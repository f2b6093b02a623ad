"""What released versions stored, and the fields that they printed, still work."""

import shutil

import pytest
from support import REPOSITORY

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


def test_stored_state_carries_on_where_it_stopped(restored):
    assert "4" in restored.run("watermark", "list").stdout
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


def fields(value, path=""):
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in fields(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {found for item in value for found in fields(item, path)}
    return {f"{path[1:]} {type(value).__name__}"}


def test_the_released_fields_of_a_build_are_still_there(project):
    shutil.copytree(FIXTURES / "project", project.path, dirs_exist_ok=True)
    project.sql("CREATE TABLE raw AS SELECT 1 AS id, 1 AS amount, 'none' AS divisor")
    project.model("audited", "SELECT 1 AS id", "columns (id (audits [unique]))")

    assert fields(project.build(expect=1).json) >= {
        "version int",
        "run_id str",
        "status str",
        *(
            f"models.{field}"
            for field in [
                "name str",
                "materialized str",
                "status str",
                "action str",
                "duration_ms int",
                "rows_affected int",
                "write_path str",
                "refresh str",
                "reason str",
                "audits.name str",
                "audits.column str",
                "audits.outcome str",
                "audits.row_count int",
                "expectations.name str",
                "expectations.action str",
                "expectations.failed_rows int",
                "error.code str",
                "error.message str",
                "error.file str",
                "error.line int",
            ]
        ),
    }
