"""The SQL that the host writes, in PostgreSQL's dialect, DuckDB's, and one that is made up.

After a change to that SQL, run these tests with INGOT_TEST_REWRITE_GOLDEN=1, and read the diff.
"""

import os
import re
from datetime import datetime
from pathlib import Path

import pytest
from support import REPOSITORY, DuckDB, plugin_folder

GOLDEN = Path(__file__).parent / "golden"
RAW = 'SELECT id, label, amount, seen FROM __source("raw")'
WINDOW = (
    "materialized incremental, incremental_strategy delete_insert, cursor seen,"
    " cursor_inputs (raw seen), cursor_grain day"
)
SNAPSHOT = "materialized snapshot, unique_key [id]"
MODELS = {
    "audited": """columns (
        id (audits [not_null, unique, accepted_values (values [1, 2, 3])]),
        label (audits [accepted_values (values [a, "it's", B, c])]))""",
    "contracted": "columns (amount (type INTEGER, nullable false))",
    "merged": "materialized incremental, incremental_strategy merge, unique_key [id]",
    "versioned": f"{SNAPSHOT}, snapshot_strategy check, check_columns [label]",
    "windowed": f"{WINDOW}, lookback 1d",
    "batched": f"{WINDOW}, incremental_mode microbatch, batch_size 1d",
    "sunk": "materialized sink, write_strategy (mode incremental_append, watermark_column seen)",
}
FIRST = [(1, "a", 10, datetime(2020, 1, 1, 8)), (2, "it's", 20, datetime(2020, 1, 2, 8))]
LATER = (3, "c", 30, datetime(2020, 1, 3, 8))

# What at least one of Trino, Spark and Snowflake refuses, or reads in another way.
ONLY_POSTGRES = re.compile(
    r"""(?<![\w{.])(GREATEST|LEAST|greatest|least|ROW|left|md5|MD5)\(
    | generate_series | string_agg\( | string_to_array | unnest\( | (?<!\{)(split_part|date_trunc)\(
    | DATE_TRUNC\( | DATE_PART\( | INTERVAL\ ['%] | AT\ TIME\ ZONE | AS\ MATERIALIZED
    | IS\ (NOT\ )?(TRUE|FALSE) | \w::\w | \bWINDOW\ \w+\ AS | FILTER\ \(""",
    re.VERBOSE,
)
POSTGRES_TYPES = re.compile(r"\bAS (TEXT|VARCHAR|TIMESTAMP|DOUBLE PRECISION|BYTEA)\b")


def fill_source(project, rows):
    values = ", ".join(
        f"({key}, $${label}$$, {amount}.0, TIMESTAMP '{seen}')" for key, label, amount, seen in rows
    )
    project.sql(f"""
        DROP TABLE IF EXISTS raw;
        CREATE TABLE raw AS SELECT * FROM (VALUES {values}) AS v (id, label, amount, seen)""")


def use_adapter(project, adapter):
    project.env["INGOT_PLUGIN_PATH"] = plugin_folder("dialects")
    project.env["SQL_RECORD"] = str(project.path / "record.txt")
    project.configure(f'settings.concurrency = 1\nconnections.main.adapter = "{adapter}"')
    project.write("sources/raw.yml", "sources: [{name: raw}]")


def recorded(project):
    """Each statement once, without what differs from run to run."""
    text = (project.path / "record.txt").read_text()
    text = re.sub(r"([\"`])\w*_ingot_\w*[0-9a-f]{6}\w*\1", r"\1working\1", text)
    text = re.sub(r"'(?!2020)\d{4}-\d\d-\d\d[T ][\d:.]+(Z|\+00)?'", "'now'", text)
    return "".join(dict.fromkeys(re.findall(r"-- .*?;\n\n", text, flags=re.S)))


@pytest.mark.parametrize("dialect", ["postgres", "duckdb", "odd"])
def test_the_hosts_sql_is_the_golden_files_and_gives_the_right_rows(request, dialect):
    project = request.getfixturevalue("project" if dialect == "postgres" else "duckdb_project")
    use_adapter(project, dialect if dialect == "odd" else f"recorded_{dialect}")
    for name, header in MODELS.items():
        project.model(name, RAW, header)
    for rows in (FIRST, [*FIRST, LATER]):
        fill_source(project, rows)
        project.build()
    for name in MODELS:
        assert project.sql(f"SELECT id, label, amount, seen FROM {name} ORDER BY id") == rows, name

    record = recorded(project)
    if dialect == "odd":
        assert not ONLY_POSTGRES.search(record)
        assert not re.search(r'"\w+"', re.sub(r"'(\\.|[^'\\])*'", "", record))
    if os.environ.get("INGOT_TEST_REWRITE_GOLDEN"):
        (GOLDEN / f"{dialect}.sql").write_text(record)
    assert record == (GOLDEN / f"{dialect}.sql").read_text()


def test_an_audit_fails_and_values_stay_text_in_another_dialect(duckdb_project):
    project = duckdb_project
    use_adapter(project, "odd")
    project.configure("""vars.word = "it's" """)
    query = r"SELECT CAST(NULL AS INTEGER) AS `a;b`, 'x\'; (${word}' AS label"
    project.model("nulls", query, 'columns ("a;b" (audits [not_null]))')
    assert "audit_failed" in project.build(expect=1).stdout
    project.model("nulls", query, "materialized table")
    project.build()
    assert project.sql("SELECT * FROM nulls") == [(None, "x'; (it's")]


def test_the_hosts_sources_write_no_sql_that_only_postgresql_takes():
    """It sees the paths that the models above do not take."""
    # The dialect, what reads other tools' SQL, and what only `parse` or `capture` leads to.
    exempt = ("sql/dialect.c", "/formats/", "/cursor/proof/", "materialized_view/keys.c")
    found = []
    for folder in ("runtime", "plugins/materializations", "python/bridge"):
        for path in (REPOSITORY / folder).rglob("*.[ch]"):
            code = re.sub(r"/\*.*?\*/|'\\?\"'", "", path.read_text(), flags=re.S)
            found += [
                f"{path.name}: {text}"
                for text in re.findall(r'"(?:[^"\\\n]|\\.)*"', code)
                if ONLY_POSTGRES.search(text) or POSTGRES_TYPES.search(text)
                if not any(part in path.as_posix() for part in exempt)
            ]
    assert found == []


@pytest.mark.parametrize(("home", "away"), [("main", "odd"), ("odd", "main")])
def test_a_sink_writes_each_engines_sql_in_its_own_dialect(project, home, away):
    project.env["INGOT_PLUGIN_PATH"] = plugin_folder("dialects")
    project.configure(f"""
        connections.main.adapter = "recorded_postgres"
        connections.odd = {{adapter = "odd", database = "odd.duckdb"}}
        settings.concurrency = 1
        targets.dev = {{connection = "{home}", schema = "public"}}
    """)
    header = (
        "materialized sink, write_strategy (mode incremental_append, watermark_column label),"
        f" catalog {away}, columns (id (type INTEGER, audits [not_null]))"
    )
    project.model("sunk", 'SELECT * FROM __ref("words")', header)
    rows = [(1, "it's"), (2, "later")]
    first = (1, r"'it\'s'" if home == "odd" else "'it''s'")
    for written in ([first], [first, (2, "'later'")]):
        query = " UNION ALL ".join(f"SELECT {n}.0 AS id, {word} AS label" for n, word in written)
        project.model("words", query, "materialized table")
        project.run("plan")
        project.build()
    project.run("prune")
    read = "SELECT * FROM public.sunk ORDER BY id"
    if away == "main":
        assert project.sql(read) == rows
    else:
        with DuckDB(project.path / "odd.duckdb") as database:
            assert database.sql(read) == rows
