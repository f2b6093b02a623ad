"""Sinks into folders of Parquet, CSV and JSON files."""

import csv
import json
from datetime import date
from decimal import Decimal

import pytest
from support import DuckDB

FORMATS = ["parquet", "csv", "json"]
SINK = "materialized sink, catalog files"
BY_REGION = "(mode delete_insert, partition_by [region])"


def connect_files(project, file_format="parquet"):
    project.configure(f"""
        connections.files = {{adapter = "filesystem", path = "out", format = "{file_format}"}}
        targets.dev = {{connection = "main", schema = "mart"}}
    """)
    project.folder = project.path / "out" / "mart" / "sales"
    return project


@pytest.fixture
def files(duckdb_project):
    return connect_files(duckdb_project)


def write(project, query, strategy, header="", expect=0, flags=()):
    sink = f"materialized sink, catalog files, write_strategy {strategy}, {header}"
    project.model("sales", query, sink)
    return project.build(*flags, expect=expect).model("sales")


def regions(*rows):
    return f"SELECT * FROM (VALUES {', '.join(rows)}) AS given (region, n)"


def read(project, columns="*", file_format="parquet"):
    with DuckDB() as reader:
        pattern = f"{project.folder}/**/*.{file_format}"
        return reader.sql(f"SELECT {columns} FROM read_{file_format}('{pattern}') ORDER BY ALL")


def contents(project):
    found = (project.path / "out").rglob("*")
    return {
        str(file.relative_to(project.path)): file.read_bytes() for file in found if file.is_file()
    }


def parts(project):
    return sorted(str(file.relative_to(project.folder)) for file in project.folder.rglob("part-*"))


@pytest.mark.parametrize("file_format", FORMATS)
def test_rows_from_postgres_are_replaced_and_appended(project, file_format):
    connect_files(project, file_format)
    query = "SELECT {} AS id, DATE '2026-01-02' AS day, 'a,\"é\"' AS label"

    write(project, query.format(1), "replace")
    write(project, query.format(2), "replace")
    result = write(project, query.format(3), "append", "columns (id (audits [unique]))")

    assert read(project, "*", file_format) == [(id, date(2026, 1, 2), 'a,"é"') for id in (2, 3)]
    assert (result["write_path"], result["rows_affected"]) == ("arrow_fallback", 1)
    assert parts(project) == [f"part-0000{number}.{file_format}" for number in (1, 2)]


def test_text_formats_are_what_other_programs_read(files):
    query = "SELECT 9007199254740993 AS id, 'a,\n\"b\"' AS label, NULL AS nothing, '' AS blank"
    write(connect_files(files, "csv"), query, "replace")
    with (files.folder / "part-00001.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [
            ["id", "label", "nothing", "blank"],
            ["9007199254740993", 'a,\n"b"', "", ""],
        ]

    write(connect_files(files, "json"), query, "append")

    row = {"id": 9007199254740993, "label": 'a,\n"b"', "nothing": None, "blank": ""}
    assert [json.loads((files.folder / part).read_text()) for part in parts(files)] == [row, row]


@pytest.mark.parametrize("file_format", FORMATS)
def test_delete_insert_replaces_the_partitions_present_and_the_null_one(files, file_format):
    connect_files(files, file_format)
    write(files, regions("('eu', 1)", "('us', 2)", "(NULL, 3)", "(NULL, 4)"), BY_REGION)
    untouched = (files.folder / "region=us" / f"part-00001.{file_format}").stat().st_ino

    result = write(files, regions("('eu', 5)", "(NULL, 6)"), BY_REGION)

    assert read(files, "n, region", file_format) == [(2, "us"), (5, "eu"), (6, None)]
    assert result["rows_affected"] == 5
    assert (files.folder / "region=us" / f"part-00001.{file_format}").stat().st_ino == untouched


def test_a_partition_value_or_a_table_name_stays_inside_the_folder(files):
    values = ["../../up", "..", "/", "", "NULL", "a=b c%2F*é"]
    query = regions(*(f"('{value}', 1)" for value in values))
    allowed = f"columns (region (audits [not_null, unique, accepted_values (values {values})]))"
    for _ in range(2):
        write(files, query, BY_REGION, f'table "../[x]", {allowed}')

    folder = files.path / "out" / "mart" / "%2E.%2F[x]"
    assert {file.parent.parent for file in files.path.rglob("*.parquet")} == {folder}
    assert len(list(folder.rglob("*.parquet"))) == len(values)


@pytest.mark.parametrize("strategy", ["replace", "append", BY_REGION])
def test_a_failure_leaves_every_file_as_it_was(files, strategy):
    unique = "columns (n (audits [unique]))"
    write(files, regions("('eu', 1)"), strategy, unique)
    before = contents(files)

    clashing = regions("('us', 1)", *["('us', 1)"] * (strategy == "replace"))
    write(files, clashing, strategy, unique, expect=1)
    breaking = (
        "SELECT 'us' AS region, if(range < 300000, range, error('no')) AS n FROM range(300001)"
    )
    write(files, breaking, strategy, expect=1)

    assert contents(files) == before


def test_the_watermark_moves_with_the_files(files):
    strategy = "(mode incremental_append, watermark_column n)"
    for count in (2, 2, 3):
        write(files, f"SELECT range AS n FROM range({count})", strategy)
    assert read(files) == [(0,), (1,), (2,)]
    assert len(parts(files)) == 2


def test_new_columns_and_new_partitions_reach_every_file(files):
    write(files, regions("('eu', 1)", "('us', 2)"), "append")
    write(files, "SELECT 'eu' AS region, 5000000000 AS n, true AS late", BY_REGION)

    assert read(files, "n, region, late") == [(2, "us", None), (5_000_000_000, "eu", True)]
    assert parts(files) == ["region=eu/part-00001.parquet", "region=us/part-00001.parquet"]


def test_files_that_were_there_before_are_kept(files):
    files.write("out/mart/sales/README", "mine")
    with DuckDB() as writer:
        writer.sql(f"COPY (SELECT 1 AS n) TO '{files.folder}/old.parquet'")

    write(files, "SELECT 2 AS n", "append")
    assert read(files) == [(1,), (2,)]

    refused = write(files, "SELECT 3 AS n WHERE false", "replace", expect=1)
    assert "--adopt" in refused["error"]["hint"] and read(files) == [(1,), (2,)]
    files.build("--adopt")
    assert read(files) == []
    assert (files.folder / "README").read_text() == "mine"


def test_parquet_neither_rounds_a_sum_nor_cuts_an_interval(files):
    write(files, "SELECT sum(9007199254740993) AS n, INTERVAL 90 MINUTES AS took", "replace")
    assert read(files) == [(Decimal(9007199254740993), "01:30:00")]

    result = write(files, "SELECT INTERVAL 1 MICROSECOND AS took", "replace", expect=1)
    assert '"took"' in result["error"]["message"]


def test_runs_at_once_each_add_their_rows(project):
    connect_files(project)
    project.model("sales", "SELECT 1 AS n", SINK)
    for process in [project.start("build") for _ in range(3)]:
        process.finish()
    assert read(project) == [(1,)] * 3


def test_every_worker_can_write_to_a_schema(files):
    for name in "abc":
        files.model(name, "SELECT 1 AS n FROM range(1) WHERE sleep_ms(50) IS NULL", SINK)
    files.build("--concurrency", "3")
    assert sorted(file.parent.name for file in files.path.rglob("*.parquet")) == ["a", "b", "c"]


def test_models_and_hooks_can_read_a_sink_s_files(files):
    files.model("back", 'SELECT region, n FROM __ref("sales")')
    write(files, regions("('eu', 1)"), BY_REGION)
    write(
        files, regions("('us', 2)"), BY_REGION, """post_hooks ["COPY mart.sales TO 'seen.csv'"]"""
    )
    assert sorted((files.path / "seen.csv").read_text().split()) == ["eu,1", "region,n", "us,2"]
    assert files.sql("FROM mart.back ORDER BY n") == [("eu", 1), ("us", 2)]

    files.run("check")
    assert files.build("--select", "back").model("back")["rows_affected"] == 2


def test_what_a_killed_run_left_is_cleared(files):
    left = files.write("out/.ingot/work-0123456789abcdef/written/1/data.pending", "half")
    write(files, "SELECT 1 AS n", "replace")
    assert not left.exists()


def test_a_mode_that_changes_rows_is_refused_before_anything_runs(files):
    header = "materialized sink, catalog files, write_strategy (mode merge, key_columns [n])"
    files.model("sales", "SELECT 1 AS n", header)
    assert "filesystem" in files.run("build", expect=2).stderr
    assert not (files.path / "out").exists()


def test_prune_removes_the_folder(files):
    write(files, "SELECT 1 AS n", "replace")
    (files.path / "models" / "sales.sql").unlink()
    files.model("other", "SELECT 1 AS n", SINK)
    files.run("prune", "--yes")
    assert not files.folder.exists()


@pytest.mark.parametrize("first, second", [("outer", "inner"), ("inner", "outer")])
def test_the_default_schema_has_no_folder_and_tables_never_nest(files, first, second):
    files.configure('targets.dev.schema = "main"')
    sink = "materialized sink, catalog files, write_strategy replace"
    files.model("outer", "SELECT 1 AS n", f"{sink}, table mart")
    files.model("inner", "SELECT 2 AS n", f"{sink}, schema mart")
    files.build("-s", first)

    assert "hold that of another" in files.run("build", "-s", second, expect=1).stderr

    written = [str(file.relative_to(files.path)) for file in files.path.rglob("*.parquet")]
    assert written == [f"out/mart/{'inner/' * (first == 'inner')}part-00001.parquet"]
