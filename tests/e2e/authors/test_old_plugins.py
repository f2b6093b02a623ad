"""The plugins in tests/abi, which were written for ABI 1.0, under this host and its built-ins.

Any build checks their rows. The `asan` build also sees every access past one of their structs.
"""

import re

import pytest
from support import REPOSITORY, DuckDB, plugin_folder
from support.destinations import Destinations, every_model

pytestmark = pytest.mark.every_case

TABLES = [
    "ingot_toolkit",
    "ingot_connection_services",
    "ingot_ctx",
    "ingot_services",
    "ingot_write_services",
    "ingot_cursor_services",
]

QUERY = 'SELECT * FROM __source("raw")'
HEADERS = {
    "whole": "materialized old_table",
    "merged": "materialized old_merge, unique_key [id]",
    "piled": "materialized old_append",
    "versioned": "materialized old_history, unique_key [id]",
    "batched": "materialized old_batches",
    "by_adapter": "materialized old_by_adapter",
}
FIRST = [(1, 1, "a"), (2, 2, "b"), (3, 4, "c"), (4, None, "d")]
SECOND = [(2, 2, "B"), (3, 4, "C"), (4, None, "d"), (5, 7, "e")]


def frozen_services():
    text = "".join(path.read_text() for path in (REPOSITORY / "tests/frozen/ingot").glob("*.h"))
    return {
        f"{table}.{function}"
        for table in TABLES
        for function in re.findall(
            r"^    \w[\w *]+\(\*(\w+)\)\(",
            re.search(rf"struct {table} {{(.*?)\n}}", text, flags=re.S)[1],
            flags=re.M,
        )
    }


def use_old_adapters(project):
    for connection in project.settings["connections"].values():
        connection["adapter"] = f"old_{connection.get('adapter', project.engine)}"
    project.configure("")


def fill_source(project, rows, more=""):
    values = ", ".join(map(str, rows)).replace("None", "NULL")
    project.sql(f"""
        DROP TABLE IF EXISTS raw;
        CREATE TABLE raw AS SELECT * {more} FROM (VALUES {values}) AS v (id, step, label)""")


@pytest.fixture(params=["project", "duckdb_project"])
def old_project(request):
    project = request.getfixturevalue(request.param)
    folders = (plugin_folder(name) for name in ("old_materializations", "old_adapters"))
    project.env["INGOT_PLUGIN_PATH"] = ":".join(map(str, folders))
    project.write("sources/raw.yml", "sources: [{name: raw}]")
    return project


@pytest.mark.parametrize("adapter", ["built_in", "old"])
def test_old_materializations_use_every_service_and_get_the_right_rows(old_project, adapter):
    project = old_project
    reader = project.role() if project.engine == "postgres" else None
    if adapter == "old":
        use_old_adapters(project)
    for name, header in HEADERS.items():
        keys = f", reader {reader}" if reader else ""
        project.model(name, QUERY, f"{header}{keys}, columns (id (audits [not_null]))")

    def rows(name, where="TRUE"):
        return project.sql(f"SELECT id, step, label FROM {name} WHERE {where} ORDER BY id, label")

    fill_source(project, FIRST)
    project.run("plan")
    first = project.build()
    assert {name: rows(name) for name in HEADERS} == dict.fromkeys(HEADERS, FIRST) | {
        "whole": FIRST[1:],
        "batched": FIRST[:3],
    }

    fill_source(project, SECOND, ", 1 AS added")
    second = project.build()
    assert rows("whole") == rows("by_adapter") == rows("versioned", "until IS NULL") == SECOND
    assert rows("versioned", "until IS NOT NULL") == FIRST[:3]
    assert rows("merged") == FIRST[:1] + SECOND
    assert sorted(rows("piled"), key=str) == sorted(FIRST + SECOND, key=str)
    assert rows("batched") == [*FIRST[:2], SECOND[1], SECOND[3]]
    assert project.sql("SELECT by_adapter_next(1)") == [(2,)]
    if reader:
        assert project.connect(reader).execute("SELECT count(*) FROM by_adapter").fetchone() == (4,)

    assert [build.model("whole")["power"] for build in (first, second)] == [2, 4]
    assert first.model("batched")["bounds"] == ["1..3", "3..5"]
    assert second.model("batched")["bounds"] == ["4..6", "6..8"]
    assert second.model("by_adapter")["rows_affected"] == len(SECOND)
    results = first.json["models"] + second.json["models"]
    assert {key for result in results for key in result if "." in key} == frozen_services()


@pytest.mark.parametrize("home", ["postgres", "duckdb"])
def test_the_built_ins_get_the_right_rows_from_old_adapters(project, home):
    project.env["INGOT_PLUGIN_PATH"] = plugin_folder("old_adapters")
    with DuckDB() as reader:
        site = Destinations(project, home, every_model(home), reader)
        use_old_adapters(project)
        for _ in range(2):
            site.add_generation()
            project.run("plan")
            site.build_and_require_new()
    project.run("prune")


def test_columns_grants_and_views_follow_an_edit_through_an_old_adapter(old_project):
    project = old_project
    use_old_adapters(project)
    reader = project.role() if project.engine == "postgres" else None
    shared = "indexes [(columns [id])], columns (id (type BIGINT, description 'the key'))"
    shared += f", grants (select [{reader}])" if reader else ""
    headers = {
        "whole": "materialized table",
        "merged": "materialized incremental, incremental_strategy merge, unique_key [id]",
        "versioned": "materialized snapshot, unique_key [id], snapshot_strategy check,"
        " check_columns [label]",
        "refreshed": "materialized materialized_view",
    }
    project.write("functions/sql/same.sql", "FUNCTION (arguments (n INTEGER), returns INTEGER);\nn")
    project.model(
        "above",
        'SELECT __udf("same")(CAST(id AS INTEGER)) AS id FROM __ref("whole")',
        "materialized view",
    )
    for name, header in headers.items():
        project.model(name, QUERY, f"{header}, {shared}")
    project.sql("CREATE TABLE raw AS SELECT 1 AS id, CAST(1 AS SMALLINT) AS step, 'a' AS label")
    project.build()
    project.sql("""
        ALTER TABLE raw ALTER step TYPE BIGINT; ALTER TABLE raw ADD added INTEGER;
        INSERT INTO raw VALUES (2, 5000000000, 'b', 7)""")
    project.run("check")
    project.run("plan")
    project.build()

    read = (lambda sql: project.connect(reader).execute(sql).fetchall()) if reader else project.sql
    for name in headers:
        assert read(f"SELECT id, step, label, added FROM {name} ORDER BY id") == [
            (1, 1, "a", None),
            (2, 5000000000, "b", 7),
        ]
    assert project.sql("SELECT id FROM above ORDER BY id") == [(1,), (2,)]
