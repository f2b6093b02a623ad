"""A file sink that reads its own folder, or one that another program began, alters no value."""

import pytest
from test_filesystem import connect_files, write

AWKWARD = ["", None, " x ", "#1", "007", "NULL", "a\r\nb", "a\rb", '"', "1,5", "\\N", "10-11-12"]


def read_back(project):
    project.model("copied", 'FROM __ref("sales")')
    project.build("--select", "copied")
    return project.sql("FROM mart.copied")


@pytest.mark.parametrize("file_format", ["csv", "json"])
@pytest.mark.parametrize("others", ["", ", 1 AS n"])
def test_text_survives_being_written_again(duckdb_project, file_format, others):
    project = connect_files(duckdb_project, file_format)
    project.sql("CREATE TABLE given (v TEXT)")
    for value in AWKWARD:
        project.sql(f"INSERT INTO given VALUES ({'NULL' if value is None else f'$${value}$$'})")
    write(project, f"SELECT v{others} FROM main.given", "append")
    write(project, f"SELECT 'new' AS v{others}, 2 AS added", "append")
    assert [row[0] for row in read_back(project)] == [*AWKWARD, "new"]


def test_another_program_s_values_are_not_guessed_at(duckdb_project):
    project = connect_files(duckdb_project, "csv")
    old = b"sim,day,v,n\r\n89000000000000000011,01/02/2026,1.10,1\r\n#2,03/04/2026,1.1,2\r\n"
    project.write("out/mart/sales/old.csv", old)
    write(project, "SELECT '007' AS sim, 'x' AS day, '2' AS v, 3 AS n", "append")
    rows = read_back(project)
    assert sorted((*row[:3], str(row[3])) for row in rows) == [
        ("#2", "03/04/2026", "1.1", "2"),
        ("007", "x", "2", "3"),
        ("89000000000000000011", "01/02/2026", "1.10", "1"),
    ]


def test_another_program_s_column_takes_the_model_s_type_only_if_that_loses_nothing(duckdb_project):
    project = connect_files(duckdb_project, "csv")
    project.write("out/mart/sales/old.csv", "n,zip,cost\n1,01067,0.125\n")
    write(project, "SELECT 2 AS n, 10115 AS zip, 2.50 AS cost", "append")
    assert sorted(read_back(project)) == [(1, "01067", "0.125"), (2, "10115", "2.50")]


def test_files_with_another_delimiter_are_not_added_to(duckdb_project):
    project = connect_files(duckdb_project, "csv")
    project.write("out/mart/sales/old.csv", "a;b\n1;2\n")
    error = write(project, "SELECT 3 AS a, 4 AS b", "append", expect=1)["error"]
    assert "commas do not separate" in error["message"]


def test_a_json_sink_that_began_without_rows_can_be_a_source(duckdb_project):
    project = connect_files(duckdb_project, "json")
    write(project, "SELECT 1 AS n WHERE false", "append")
    write(project, "SELECT 2 AS n", "append")
    project.write("sources/raw.yml", "sources: [{name: raw, path: out/mart/sales, format: json}]")
    project.model("copied", 'FROM __source("raw")')
    project.build("--select", "copied")
    assert project.sql("FROM mart.copied") == [(2,)]
