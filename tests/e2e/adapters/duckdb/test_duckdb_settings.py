"""What a hook sets on DuckDB, where paths start, and the formats that rows are kept and read in."""

import pytest
from support import DuckDB

FIRST = "SELECT v FROM (VALUES (1), (NULL)) AS given (v) ORDER BY v LIMIT 1"
LIMITS = "SELECT current_setting('threads') AS threads, current_setting('memory_limit') AS memory"


@pytest.fixture
def duck(duckdb_project):
    return duckdb_project


def before(*statements):
    return f"""pre_hooks ["{"; ".join(statements)}"]"""


@pytest.mark.parametrize("verb", ["SET", "SET GLOBAL", "set session", "PRAGMA"])
def test_a_setting_holds_for_its_model_and_no_later_one(duck, verb):
    duck.model("own", FIRST, before(f"{verb} default_null_order = 'nulls_first'"))
    duck.model("later", f'SELECT later.v FROM ({FIRST}) AS later, __ref("own")')
    duck.build()
    assert duck.sql("FROM own, later") == [(None, 1)]


def test_no_setting_reaches_a_model_that_runs_at_the_same_time(duck):
    duck.configure('[connections.main]\nthreads = 2\nmemory_limit = "512MiB"')
    probe = f"{LIMITS}, 7 / 2 AS half"
    pauses = [f"INSERT INTO seen {probe} WHERE sleep_ms(10) IS NULL"] * 20
    duck.sql(f"CREATE TABLE seen AS {probe} LIMIT 0")
    changes = ["SET threads = 1", "PRAGMA memory_limit='256MiB'", "SET integer_division = true"]
    duck.model("own", probe, before(*changes, *["SELECT sleep_ms(10)"] * 20))
    duck.model("other", probe, before(*pauses))
    duck.model("later", f'{probe} FROM __ref("own")')

    duck.build("--concurrency", "2")

    assert duck.sql("FROM own") == [(1, "256.0 MiB", 3)]
    assert duck.sql("FROM seen UNION FROM other UNION FROM later") == [(2, "512.0 MiB", 3.5)]


def test_a_reset_returns_to_what_the_project_says(duck):
    duck.configure('settings.timezone = "Asia/Tokyo"\nconnections.main.threads = 3')
    hook = before("SET TIME ZONE 'UTC'", "SET threads = 1", "RESET TimeZone", "RESET threads")
    duck.model("own", "SELECT current_setting('TimeZone') AS z, current_setting('threads') n", hook)
    duck.build()
    assert duck.sql("FROM own") == [("Asia/Tokyo", 3)]


def test_a_variable_and_a_schema_in_use_end_with_their_model(duck):
    probe = "SELECT CAST(getvariable('n') AS int) AS n, current_schema() AS place"
    duck.model("own", probe, before("SET VARIABLE n = 1", "CREATE SCHEMA aside", "USE aside"))
    duck.model("later", f'{probe} FROM __ref("own")')
    duck.build("--concurrency", "1")
    assert duck.sql("FROM own, later") == [(1, "aside", None, "main")]


def test_a_model_is_never_built_in_another_database(duck):
    use = "ATTACH IF NOT EXISTS 'other.duckdb'; USE other"
    duck.model("early", "SELECT 1 AS n", before(use))
    duck.model("late", "SELECT 1 AS n", f'post_hooks ["{use}; CREATE TABLE log (n int)"]')

    result = duck.build(expect=1)

    assert "left in use" in result.model("early")["error"]["message"]
    assert result.model("late")["status"] == "success"
    with DuckDB(duck.path / "other.duckdb") as other:
        assert other.sql("SELECT table_name FROM duckdb_tables()") == [("log",)]


@pytest.mark.parametrize(
    "statement", ["SET enable_external_access = false", "SET threads = 0", "SET no_such = 1"]
)
def test_a_setting_that_cannot_be_kept_to_its_model_fails_that_alone(duck, statement):
    duck.write("n.csv", "n\n1\n")
    duck.model("a", "SELECT 1 AS n", before(statement))
    duck.model("b", "FROM 'n.csv'")
    result = duck.build("--concurrency", "1", expect=1)
    assert result.model("a")["error"]["code"] == "hook_failed"
    assert duck.sql("FROM b") == [(1,)]


def test_the_order_that_a_hook_asks_for_leaves_the_columns_in_theirs(duck):
    duck.sql("CREATE TABLE sunk (a int, b text); CREATE VIEW named (x) AS FROM sunk")
    hook = before("SET default_order = 'desc'", "CALL pragma_version()")
    duck.model("sunk", "SELECT 1 AS a, 'x' AS b", hook)
    duck.build()
    assert duck.sql("FROM named") == [(1, "x")]


def test_settings_of_arrow_output_change_nothing_that_is_read(duck):
    hook = (
        "SET arrow_output_version = '1.5'; SET produce_arrow_string_view = true; "
        "SET GLOBAL arrow_output_list_view = true; PRAGMA arrow_large_buffer_size = true; "
        "RESET arrow_lossless_conversion; SET errors_as_json = false"
    )
    query = f"SELECT repeat('a', 20) AS t, ['b'] AS l, 1.5 AS d, {2**127 - 1} AS h"
    duck.configure("""connections.files = {adapter = "filesystem", path = "out"}
                      targets.dev.connection = "main\"""")
    duck.model("own", query, f'pre_hooks ["{hook}"], columns (t (audits [not_null]))')
    duck.model("sent", 'SELECT t, l, d FROM __ref("own")', "materialized sink, catalog files")

    duck.build()

    assert duck.sql("FROM own") == duck.sql(query)
    assert duck.sql(f"FROM '{duck.path}/out/sent/*.parquet'") == duck.sql("SELECT t, l, d FROM own")


def test_paths_start_at_the_project(duck, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (elsewhere / "n.csv").write_text("n\n2\n")
    duck.write("n.csv", "n\n1\n")
    duck.model("own", "FROM 'n.csv'", """post_hooks ["COPY own TO 'copy.csv'"]""")

    duck.build("--project-dir", duck.path, cwd=elsewhere)

    assert (duck.path / "copy.csv").read_text() == "n\n1\n"
    assert [file.name for file in elsewhere.iterdir()] == ["n.csv"]


@pytest.mark.parametrize("header", ["", "materialized sink", "materialized view"])
def test_a_variant_is_stored_and_shown(duck, header):
    duck.model("loose", "SELECT 42::VARIANT AS v, [{'a': 'b'}::VARIANT] AS l", header)
    duck.build()
    duck.build()
    assert duck.sql("SELECT DISTINCT variant_typeof(v), v::int FROM loose") == [("INT32", 42)]
    assert "42" in duck.run("query", "FROM loose").stdout


def test_a_file_of_an_older_format_is_upgraded_only_on_request(duck):
    version = "SELECT tags['storage_version'] FROM duckdb_databases() WHERE path IS NOT NULL"
    duck.sql("CREATE TABLE kept AS SELECT 1 AS n")
    duck.model("loose", "SELECT 42::VARIANT AS v")
    assert "storage_version" in duck.build(expect=1).model("loose")["error"]["hint"]
    assert duck.sql(version) == [("v1.0.0+",)]

    duck.configure('connections.main.storage_version = "v1.5.0"')
    duck.build()

    assert duck.sql("SELECT n, v::int FROM kept, loose") == [(1, 42)]


def test_an_error_in_a_setting_points_at_its_value(duck):
    file = duck.model("own", "SELECT 1 AS n", before("SELECT 1", "SET default_order = f()"))
    error = duck.build(expect=1).model("own")["error"]
    assert error["column"] == file.read_text().index("f()") + 1
