"""A file sink that reads its own folder, or one that another program began, alters no value."""

import json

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


DELICATE = [
    "1234567890123456.78",
    "CAST('33.3333333333333333' AS DECIMAL(38,16))",
    "CAST('-0.5' AS DECIMAL(20,20))",
    "170141183460469231731687303715884105727",
    r"CAST('\xC3\xA9\x5Cx41\x00' AS BLOB)",
    r"""CAST('{"n":12345678901234567890.123,"-1 \"2":[1.10,-1e400,"3",null]}' AS JSON)""",
    """CAST('"text"' AS JSON)""",
    "[CAST('1.10' AS JSON), NULL]",
    "CAST([] AS JSON[])",
    r"[{'a''b': 1234567890123456.78, 'c/d': '\xFF'::BLOB, e: CAST('[0.10]' AS JSON)}, NULL]",
    "MAP {1: CAST('1.10' AS JSON), 2: NULL}",
    "MAP {'k': 1234567890123456.78}",
    "CAST([1234567890123456.78, 1] AS DECIMAL(18,2)[2])",
    "[CAST('-inf' AS DOUBLE), CAST('nan' AS DOUBLE), 1e-300]",
    "{n: 1, t: 'a 1.10 \"b\" -', ns: TIMESTAMP_NS '2024-01-01 10:00:00.123456789'}",
    "CAST('b' AS ENUM('a', 'b'))",
    "INTERVAL '1 month 3 seconds'",
    "'7'",
]


def test_json_gives_back_every_value_and_keeps_it_when_written_again(duckdb_project):
    project = connect_files(duckdb_project, "json")
    values = ", ".join(f'{value} AS "v.{n}"' for n, value in enumerate(DELICATE))
    project.sql(f"CREATE TABLE given AS SELECT 1 AS json, {values}")
    project.sql("INSERT INTO given (json) VALUES (2)")
    types = [(name, type) for name, type, *_ in project.sql("DESCRIBE given")]
    declared = (f"{json.dumps(name)} (type {json.dumps(type)})" for name, type in types)
    header = f"columns ({', '.join(declared)})"
    write(project, "FROM main.given", "append", header)
    (file,) = project.folder.glob("*.json")
    first = file.read_text().splitlines()
    assert '"n":12345678901234567890.123' in first[0]
    assert [json.loads(line)["json"] for line in first] == [1, 2]

    write(project, "SELECT *, 0 AS added FROM main.given WHERE false", "append", header)
    assert file.read_text().splitlines() == [line[:-1] + ',"added":null}' for line in first]
    project.model("copied", 'SELECT * EXCLUDE (added) FROM __ref("sales")')
    project.build("--select", "copied")
    texts = "SELECT COLUMNS(*)::VARCHAR FROM {} ORDER BY 1"
    assert project.sql(texts.format("mart.copied")) == project.sql(texts.format("given"))


def test_json_gives_back_postgresql_s_values(project):
    project.configure('connections.files = {adapter = "filesystem", path = "out", format = "json"}')
    project.configure('targets.dev.connection = "main"')
    values = """100 / 3.0 AS a, 'é'::bytea AS b, '{"n": 12345678901234567890.123}'::jsonb AS c"""
    write(project, f"SELECT 1 AS id, {values}", "append")
    write(project, f"SELECT 2 AS id, {values}, 0 AS added", "append")
    project.model("copied", 'SELECT * FROM __ref("sales")')
    project.build("--select", "copied")
    same = f"SELECT id FROM copied s JOIN (SELECT {values}) v USING (a, b) WHERE s.c::jsonb = v.c"
    assert sorted(project.sql(same)) == [(1,), (2,)]


def test_another_program_s_json_is_not_guessed_at(duckdb_project):
    project = connect_files(duckdb_project, "json")
    old = '[{"n": 1, "day": "10-11-12", "cost": 1234567890123456.78, "x": 1.50, "o": {"a": 1},\n'
    project.write("out/mart/sales/old.json", old + ' "sim": 89000000000000000011.5}]')
    new = "2 AS n, 'x' AS day, 2234567890123456.78 AS cost, 2.5::DOUBLE AS x, {a: 2} AS o, 3 AS sim"
    write(project, f"SELECT {new}", "append", 'columns (o (type "STRUCT(a INTEGER)"))')
    read_back(project)
    assert project.sql(
        "SELECT n, day, cost::TEXT, x, o, sim::TEXT FROM mart.copied ORDER BY n"
    ) == [
        (1, "10-11-12", "1234567890123456.78", 1.5, "{'a': 1}", "89000000000000000011.5"),
        (2, "x", "2234567890123456.78", 2.5, "{'a': 2}", "3"),
    ]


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
