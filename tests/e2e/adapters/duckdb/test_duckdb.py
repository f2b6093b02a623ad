"""Where DuckDB differs from PostgreSQL. What the two share is tested on `any_project`."""

import json
import os
import resource
import signal
import subprocess
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest
from support import REPOSITORY, DuckDB, DuckDBProject, wait_until

ENDLESS = "SELECT count(*) AS n FROM range(1000000000000000) WHERE hash(range) = 1"
MERGE = "materialized incremental, incremental_strategy merge, unique_key [id]"
SNAPSHOT = "materialized snapshot, unique_key [id], snapshot_strategy check, check_columns [*]"


@pytest.fixture
def duck(duckdb_project):
    return duckdb_project


def indexes_of(project):
    return project.sql("SELECT index_name, is_unique FROM duckdb_indexes() ORDER BY 1")


def types_of(project, table):
    return {row[0]: row[1] for row in project.sql(f"DESCRIBE {table}")}


def test_the_adbc_declarations_match_the_official_header(tmp_path):
    official = os.environ.get("INGOT_TEST_ADBC_INCLUDE")
    if not official:
        pytest.skip("INGOT_TEST_ADBC_INCLUDE names no folder that holds arrow-adbc/adbc.h")
    folders = [official, REPOSITORY / "runtime" / "include", REPOSITORY / "plugins" / "kit"]
    source, program = Path(__file__).with_name("adbc_layout.c"), tmp_path / "layout"

    subprocess.run(["cc", *(f"-I{path}" for path in folders), "-o", program, source], check=True)
    subprocess.run([program], check=True)


def test_a_missing_library_says_how_to_get_it(duck):
    duck.model("one", "SELECT 1 AS n")
    duck.configure('connections.main.library = "lib/absent.so"')

    duck.run("compile")
    result = duck.run("build", expect=2)

    assert "lib/absent.so" in result.stderr and "fetch-duckdb" in result.stderr


def test_a_file_that_another_program_holds_is_named_with_its_holder(duck):
    duck.model("one", "SELECT 1 AS n")
    with duck.connect():
        result = duck.run("build", expect=2)
    assert f'warehouse.duckdb" is locked by another process (PID {os.getpid()})' in result.stderr


def test_two_runs_at_once_take_turns(duck):
    duck.model("log", "SELECT 1 AS n", "materialized sink")
    duck.model("fresh", "SELECT 1 AS n")
    duck.model("history", "SELECT 1 AS id, 1 AS n", SNAPSHOT)
    for process in [duck.start("build") for _ in range(3)]:
        process.finish()
    assert [len(duck.sql(f"FROM {name}")) for name in ("log", "fresh", "history")] == [3, 1, 1]


def test_two_connections_to_one_file_are_refused(duck):
    duck.configure("""
        connections.again.database = "./warehouse.duckdb"
        targets.dev.connection = "main"
    """)
    duck.model("copied", "SELECT 1 AS n", "materialized sink, catalog again")
    assert "two connections name" in duck.run("build", expect=(1, 2)).stderr


def test_extensions_are_never_downloaded(duck):
    setting = "SELECT current_setting('autoinstall_known_extensions') AS enabled"
    assert json.loads(duck.run("query", setting, "--format", "json").stdout) == [{"enabled": False}]
    assert "does not download" in duck.run("query", "INSTALL './absent'", expect=1).stderr


def test_a_schema_may_have_the_name_of_the_file(duck):
    duck.configure('targets.dev.schema = "warehouse"')
    duck.model("base", "SELECT 1 AS id", f'{MERGE}, columns (id (description "The key."))')
    duck.model("over", 'SELECT id FROM __ref("base")', "materialized view")
    duck.build()
    duck.build()
    assert duck.sql("FROM warehouse.warehouse.over") == [(1,)]

    duck.model("over", 'SELECT id FROM __ref("base")\nWHERE missing', "materialized view")
    assert duck.build(expect=1).model("over")["error"]["line"] == 3


def test_many_workers_share_the_file(duck):
    for number in range(24):
        duck.model(f"m{number}", f"SELECT {number} AS id", f"schema s{number % 3}, {MERGE}")
    duck.build("--concurrency", "8")
    duck.build("--concurrency", "8")
    assert duck.sql("SELECT count(*) FROM duckdb_tables() WHERE table_name LIKE 'm%'") == [(24,)]


def test_a_worker_that_meets_another_s_write_waits_its_turn(duck):
    duck.sql("CREATE TABLE counter AS SELECT 0 AS n; CREATE TABLE merged AS SELECT 1 AS id, 0 AS n")
    changes = "UPDATE counter SET n = n + 1; UPDATE merged SET n = 1"
    duck.model("slow", "SELECT 1", f'pre_hooks ["BEGIN; {changes}; SELECT sleep_ms(600); COMMIT"]')
    late = 'pre_hooks ["SELECT sleep_ms(200)"'
    duck.model("hooked", "SELECT 1", f'{late}, "UPDATE counter SET n = n + 10"]')
    duck.model("merged", "SELECT 1 AS id, 2 AS n", f"{MERGE}, {late}]")

    result = duck.build("--concurrency", "3", "--verbose")

    assert result.stderr.count("MERGE INTO") > 1, "the merge met the hook's transaction"
    assert duck.sql("FROM counter, merged") == [(11, 1, 2)]


def test_a_build_reads_the_catalog_once_however_many_models_it_has(duck):
    fittings = 'description "All.", columns (id (description "Key.")), indexes [(columns [id])]'
    duck.write("seeds/seeded.csv", "id\n1\n")
    duck.model("stored", 'FROM __seed("seeded")', fittings)
    duck.model("viewed", 'FROM __ref("stored")', 'materialized view, description "Seen."')
    duck.model("merged", 'FROM __ref("viewed")', f"{MERGE}, cursor id, cursor_type integer")
    duck.model("history", 'FROM __ref("merged")', f"{SNAPSHOT}, {fittings}")

    for _ in ("a first build", "a later one"):
        assert duck.build("--verbose").stderr.count("FROM duckdb_views()") == 1


@pytest.mark.parametrize(
    "hook",
    [
        "DROP INDEX by_id; CREATE VIEW late AS SELECT n FROM main.crates",
        "DROP INDEX by_id; CREATE VIEW 'late' AS SELECT n FROM \\\"CRATES\\\"",
        "ALTER VIEW early RENAME TO late; EXPLAIN ANALYZE DROP INDEX by_id",
    ],
)
def test_what_a_hook_does_to_the_catalog_is_noticed(duck, hook):
    duck.sql("""CREATE TABLE crates AS SELECT 1 AS id, 2 AS n; CREATE INDEX by_id ON crates (id);
                CREATE VIEW early AS SELECT n FROM crates""")
    duck.model("crates", "SELECT 1 AS id", f'pre_hooks ["{hook}"]')

    assert 'dropped dependent view "main.late"' in duck.build("--drop-dependents", "--adopt").stderr
    assert indexes_of(duck) == []


def test_names_that_differ_in_the_case_of_an_accented_letter_stay_apart(duck):
    watermarked = "materialized sink, write_strategy (mode incremental_append, watermark_column"
    duck.model("upper", "SELECT 1 AS a", f'{watermarked} a), table "É"')
    duck.model("lower", "SELECT 2 AS b", f'{watermarked} b), table "é"')
    duck.build()
    duck.build()
    assert duck.sql('FROM "É", "é"') == [(1, 2)]


def test_a_full_disk_leaves_no_half_made_file(duck):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    duck.model("one", "SELECT 1 AS n")
    duck.run("build", expect=2, preexec_fn=limit_files)
    assert list(duck.path.glob("warehouse*")) == []


def test_an_indexed_incremental_table_widens(duck):
    header = f'{MERGE}, description "Counts.", indexes [(columns [id], unique true, name "by_id")]'
    duck.model("counts", "SELECT 1 AS id, CAST(5 AS int) AS n", header)
    duck.build()
    duck.sql("CREATE INDEX by_hand ON counts (n); CREATE VIEW over AS SELECT n FROM counts")

    duck.model("counts", "SELECT 2 AS id, CAST(5000000000 AS bigint) AS n", header)
    duck.build()

    assert types_of(duck, "counts")["n"] == "BIGINT"
    assert duck.sql("FROM over ORDER BY n") == [(5,), (5_000_000_000,)]
    assert indexes_of(duck) == [("by_hand", False), ("by_id", True)]
    assert duck.sql("SELECT comment FROM duckdb_tables() WHERE table_name = 'counts'") == [
        ("Counts.",)
    ]


def test_an_index_and_a_comment_commit_with_updated_rows(duck):
    duck.model("counts", "SELECT 1 AS id, 5 AS n", MERGE)
    duck.build()
    comments = 'description "All.", columns (n (description "How many."))'
    duck.model("counts", "SELECT 1 AS id, 6 AS n", f"{MERGE}, {comments}")
    duck.build()
    index = 'indexes [(columns [n], name "by_n")]'
    duck.model("counts", "SELECT 1 AS id, 7 AS n", f"{MERGE}, {comments}, {index}")
    duck.build()

    assert duck.sql("FROM counts WHERE n = 7") == [(1, 7)]
    assert indexes_of(duck) == [("by_n", False)]
    assert duck.sql("SELECT comment FROM duckdb_columns() WHERE column_name = 'n'") == [
        ("How many.",)
    ]


SWAPS = """
def materialize(ctx):
    staged = ctx.stage(ctx.sql)
    ctx.promote(staged) if ctx.is_first_run else ctx.adapter.swap(ctx.destination, staged)
"""


def test_indexed_tables_are_swapped_side_by_side(duck):
    duck.write("materializations/swaps.py", SWAPS)
    for name in "abcd":
        duck.model(name, "SELECT ${n} AS id", "materialized swaps, indexes [(columns [id])]")
    for n in (1, 2):
        duck.build("--concurrency", "4", "--vars", json.dumps({"n": n}))

    assert duck.sql("FROM a, b, c, d") == [(2, 2, 2, 2)]
    assert duck.sql("SELECT list(table_name ORDER BY table_name) FROM duckdb_indexes()") == [
        (list("abcd"),)
    ]


def test_a_key_is_deleted_and_inserted_again_under_a_unique_index(duck):
    header = """materialized incremental, incremental_strategy delete_insert, unique_key [id],
                indexes [(columns [id], unique true)]"""
    for value in (1, 2):
        duck.model("latest", f"SELECT 1 AS id, {value} AS n", header)
        duck.build()
    duck.model("latest", "SELECT 1 AS id, unnest([3, 4]) AS n", header)
    duck.build(expect=1)
    assert duck.sql("FROM latest") == [(1, 2)]


def test_a_rebuild_keeps_keys_indexes_and_comments_made_by_hand(duck):
    duck.sql("""CREATE TABLE prices (id int PRIMARY KEY, code text UNIQUE, gone int);
                CREATE INDEX by_code ON prices (lower(code)); CREATE INDEX by_gone ON prices (gone);
                COMMENT ON COLUMN prices.code IS 'it''s'""")
    duck.model("prices", "SELECT CAST(1 AS bigint) AS id, 'a' AS code")

    assert '"by_gone" was dropped' in duck.run("build").stderr

    assert indexes_of(duck) == [("by_code", False), ("prices_code_key", True)]
    assert duck.sql("SELECT comment FROM duckdb_columns() WHERE column_name = 'code'") == [
        ("it's",)
    ]
    duck.model("prices", "SELECT 1 AS id, unnest(['a', 'b']) AS code")
    duck.build(expect=1)
    assert duck.sql("FROM prices") == [(1, "a")]


def test_a_refill_under_a_foreign_key_tells_equal_intervals_apart(duck):
    duck.sql("""CREATE TABLE terms (id int PRIMARY KEY, a INTERVAL NOT NULL, b STRUCT(i INTERVAL));
                CREATE TABLE things (term int REFERENCES terms (id));
                INSERT INTO terms VALUES (1, '30 days', {i: '30 days'});
                INSERT INTO things VALUES (1)""")
    for term in ("1 month", "30 days"):
        duck.model(
            "terms", f"SELECT 1 AS id, INTERVAL '{term}' AS a, {{i: INTERVAL '{term}'}} AS b"
        )
        duck.build("--adopt")
        assert duck.sql("SELECT a::TEXT, b.i::TEXT FROM terms") == [(term, term)]


def test_a_text_with_a_nul_is_given_whole(duck):
    query = "SELECT 'a' || chr(0) || 'b' || chr(0) AS s"
    assert duck.run("query", "--format", "csv", query).stdout == "s\na\0b\0\n"
    assert duck.run("query", "--format", "json", query).json == [{"s": "a\0b\0"}]
    assert r"a\x00b\x00" in duck.run("query", query).stdout
    duck.write(
        "materializations/looking.py",
        "def materialize(ctx):\n"
        "    assert ctx.execute_sql(ctx.sql).fetchall()[0][0] == 'a\\0b\\0'\n"
        "    ctx.promote(ctx.stage(ctx.sql))\n",
    )
    duck.model("m", query, "materialized looking")
    duck.build()


def test_a_table_under_a_foreign_key_is_refilled(duck):
    duck.sql("""CREATE TABLE kinds (id int PRIMARY KEY, label text);
                CREATE TABLE things (kind int REFERENCES kinds (id));
                INSERT INTO kinds VALUES (1, 'old'), (2, 'unused');
                INSERT INTO things VALUES (1)""")
    duck.model("kinds", "SELECT unnest([1, 3]) AS id, 'new' AS label")
    duck.build("--adopt")

    for query in ("SELECT 3 AS id, 'x' AS label", "SELECT 1 AS id, unnest(['x', 'y']) AS label"):
        duck.model("kinds", query)
        duck.build(expect=1)
    duck.model("kinds", "SELECT 1 AS id")
    assert '"things"' in duck.run("build", expect=1).stderr

    assert duck.sql("FROM kinds ORDER BY id") == [(1, "new"), (3, "new")]


def test_a_view_that_would_break_stops_the_rebuild(duck):
    duck.model("crates", "SELECT 1 AS id, 2 AS weight")
    duck.build()
    duck.sql("""CREATE SCHEMA bi; CREATE VIEW bi.plain AS FROM main.crates;
                CREATE VIEW bi.heavy AS SELECT weight FROM bi.plain""")
    duck.model("crates", "SELECT 1 AS id")

    assert "bi.heavy" in duck.run("build", expect=1).stderr
    assert duck.sql("FROM bi.heavy") == [(2,)]

    assert "bi.heavy" in duck.run("build", "--drop-dependents").stderr
    assert duck.sql("SELECT view_name FROM duckdb_views() WHERE NOT internal") == [("plain",)]


@pytest.mark.parametrize(
    "declared, value",
    [("VARCHAR(2)", "'abc'"), ('"character varying(2)[]"', "['abc']"), ("INT", "'1.5'")],
)
def test_a_value_is_never_cut_or_rounded_to_its_declared_type(duck, declared, value):
    duck.model("typed", f"SELECT {value} AS v", f"columns (v (type {declared}))")
    assert '"v"' in duck.build(expect=1).model("typed")["error"]["message"]


def test_a_seed_keeps_every_digit(duck):
    duck.write("seeds/rates.csv", "id,rate\n1,0.123456789012345678\n2,12345678901234567890.5\n")
    duck.write("seeds/rates.yml", "seeds: [{name: rates, columns: [{name: rate, type: NUMERIC}]}]")
    duck.build()
    assert duck.sql("SELECT rate FROM rates ORDER BY id") == [
        (Decimal("0.123456789012345678"),),
        (Decimal("12345678901234567890.5"),),
    ]


@pytest.mark.parametrize("fault", ["missing", "FROM FROM"])
def test_an_error_points_at_its_line_past_wide_characters(duck, fault):
    duck.model("faulty", f"SELECT '{'漢' * 40}' AS a,\n  1 AS b,\n  {fault}\n\n\n-- {'x' * 99}")
    assert duck.build(expect=1).model("faulty")["error"]["line"] == 3


def test_results_are_written_as_postgres_writes_them(duck, project):
    query = """SELECT true AS a, CAST(0.1 AS real) AS b, CAST(-0.50 AS decimal(5,2)) AS c,
        DATE '1969-12-31' AS d, TIMESTAMP '1969-12-31 23:59:59.5' AS e, TIME '01:02:03.04' AS f,
        TIMESTAMPTZ '2026-07-01 00:00:00+00' AS g, INTERVAL '14 months -3 days 3661.5 seconds' AS h,
        ARRAY['a', 'b "c"', NULL, '', 'null'] AS i, CAST('ab' AS bytea) AS j,
        CAST('00112233-4455-6677-8899-aabbccddeeff' AS uuid) AS k, CAST('NaN' AS float8) AS l,
        CAST('infinity' AS date) AS m, sum(CAST(9223372036854775807 AS bigint)) AS n"""
    for zone in ("UTC", "Europe/Berlin"):
        outputs = []
        for each in (duck, project):
            each.configure(f'settings.timezone = "{zone}"')
            outputs.append(each.run("query", query, "--format", "csv").stdout)
        assert outputs[0] == outputs[1]


def test_types_that_only_duckdb_has_are_shown_as_it_writes_them(duck):
    result = duck.run("query", "SELECT {'a': 1} AS s, MAP {1: 2} AS m;", "--format", "csv")
    assert result.stdout.splitlines() == ["s,m", "{'a': 1},{1=2}"]


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_the_queries_and_changes_nothing(duck, number, status):
    duck.sql(";".join(f"CREATE TABLE {name} AS SELECT 1 AS n" for name in "abc"))
    for name in "abc":
        duck.model(name, ENDLESS, f"""pre_hooks ["COPY (SELECT 1) TO '{name}.started'"]""")
    process = duck.start("build", "--concurrency", "3", "--adopt")
    wait_until(lambda: len(list(duck.path.glob("*.started"))) == 3)

    process.send_signal(number)

    process.finish(expect=status)
    assert duck.sql("FROM a, b, c") == [(1, 1, 1)]
    assert duck.sql("SELECT count(*) FROM duckdb_tables() WHERE schema_name = 'main'") == [(3,)]


def test_the_statement_timeout_ends_a_running_query(duck):
    duck.model("slow", ENDLESS)
    duck.configure('settings.statement_timeout = "1s"')
    assert "timeout" in duck.build(expect=1).model("slow")["error"]["message"]


@pytest.mark.parametrize("ending", ["csv", "tsv", "csv.gz", "parquet", "json"])
def test_files_are_sources(duck, ending):
    (duck.path / "it's data").mkdir()
    with DuckDB() as scratch:
        for number in (1, 2):
            file = str(duck.path / "it's data" / f"{number}.{ending}").replace("'", "''")
            scratch.sql(f"COPY (SELECT {number} AS id, 'é,{number}' AS label) TO '{file}'")
    duck.write("sources/raw.yml", f'sources: [{{name: raw, path: "it\'s data/*.{ending}"}}]')
    duck.model("loaded", 'SELECT id, label FROM __source("raw")')

    duck.build()

    assert duck.sql("FROM loaded ORDER BY id") == [(1, "é,1"), (2, "é,2")]


def test_the_project_s_own_path_is_neither_a_pattern_nor_a_partition(tmp_path):
    with closing(DuckDBProject(tmp_path / "label=wrong" / "shop [old] a\\b")) as duck:
        duck.write("data/raw.csv", "label\nright\n")
        duck.write("sources/raw.yml", 'sources: [{name: raw, path: "data/*.csv"}]')
        duck.model("loaded", 'FROM __source("raw")')
        duck.build()
        assert duck.sql("FROM loaded") == [("right",)]

        duck.configure('connections.main.database = "what?.duckdb"')
        assert 'without "?"' in duck.run("build", expect=2).stderr


def test_a_csv_source_is_read_without_loss(duck):
    duck.write("raw.csv", "n,version\n" + "1,1.10\n" * 30_000 + "1.5,1.10\n")
    source = "{name: raw, path: raw.csv, columns: [{name: version, type: TEXT}]}"
    duck.write("sources/raw.yml", f"sources: [{source}]")
    duck.model("loaded", 'SELECT max(n) AS n, max(version) AS version FROM __source("raw")')
    duck.build()
    assert duck.sql("FROM loaded") == [(1.5, "1.10")]


def test_a_source_of_an_unknown_format_is_a_compile_error(duck):
    duck.write("sources/raw.yml", "sources: [{name: raw, path: raw.xlsx}]")
    assert "sources/raw.yml:1" in duck.run("compile", expect=2).stderr


@pytest.mark.parametrize("kind", ["table", "view"])
def test_a_repeated_column_is_refused_and_not_renamed(duck, kind):
    duck.model("twice", "SELECT 1 AS a, 2 AS a_1", f"materialized {kind}")
    duck.build()
    duck.model("twice", "SELECT 3 AS a, 4 AS A", f"materialized {kind}")
    assert duck.build(expect=1).model("twice")["error"]["code"] == "duplicate_column"
    assert duck.sql("FROM twice") == [(1, 2)]
