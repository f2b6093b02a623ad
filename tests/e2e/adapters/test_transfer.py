"""Rows that cross between connections as Arrow arrive unchanged, or not at all."""

import signal
from decimal import Decimal

import pytest
from support import DuckDB, wait_until

COPYING = """SELECT 1 FROM pg_stat_activity
    WHERE datname = current_database() AND state = 'active' AND query LIKE 'COPY (%'"""

# Each type's extremes, as PostgreSQL reads them. A row of NULLs is added to every one.
EXTREMES = {
    "boolean": ["true", "false"],
    "smallint": ["-32768", "32767", "0"],
    "integer": ["-2147483648", "2147483647"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "real": ["3.4028235e38", "1e-45", "NaN", "-Infinity", "-0"],
    "double precision": ["1.7976931348623157e308", "5e-324", "NaN", "Infinity", "0.1"],
    "numeric(38,0)": ["9" * 38, "-" + "9" * 38, "0", "10000"],
    "numeric(38,38)": ["0." + "9" * 38, "-0." + "0" * 37 + "1", "0"],
    "numeric(9,3)": ["999999.999", "-0.001", "100000", "12.5"],
    "text": ["", "null", "\\N", "tab\tline\nreturn\r'\"\\", "é漢😀", "x" * 100_000],
    "bytea": ["\\x", "\\x00ff5c27"],
    "date": ["4713-01-01 BC", "5874897-12-31", "infinity", "-infinity", "1969-12-31"],
    "time": ["00:00:00", "23:59:59.999999", "24:00:00"],
    "timestamp": ["4713-01-01 BC", "294246-12-31 23:59:59.999999", "infinity", "-infinity"],
    "timestamptz": ["1969-12-31 23:59:59.999999+14", "2026-03-29 01:30+02", "-infinity"],
    "interval": ["178000000 years", "-1 month 2147483647 days -0.000001 s", "2562046 hours", "0"],
    "uuid": ["00000000-0000-0000-0000-000000000000", "ffffffff-0123-4567-89ab-cdefffffffff"],
    "json": ['{"b": 1,  "a": [9007199254740993], "b": 2}', "null", '"é"'],
    "jsonb": ['{"a": 1.10}', "[]"],
    "integer[]": ["{}", "{NULL}", "{1,NULL,-2147483648}"],
    "bigint[]": ["{{1,2},{NULL,4}}", "{}", "{{5}}"],
    "text[]": ['{"",NULL,"NULL","a,b","\\""}'],
    "varchar(3)[]": ["{abc}"],
    "numeric(5,2)[]": ["{1.50,-999.99}"],
    "boolean[]": ["{t,NULL,f}"],
    "uuid[]": ["{ffffffff-0123-4567-89ab-cdefffffffff}"],
    "jsonb[]": ['{"[1]",NULL}'],
    "timestamptz[]": ["{infinity,2026-01-01}"],
    "interval[]": ["{1 day,NULL}"],
}
EVERY_COLUMN = ", ".join(f'CAST("{name}" AS text)' for name in EXTREMES)


@pytest.fixture
def linked(project, new_database):
    """Target `dev` is on PostgreSQL and `duck` on DuckDB; `other` is a second PostgreSQL."""
    project.other = new_database()
    project.settings["connections"]["other"] = project.other.options
    project.configure("""
        default_target = "dev"
        connections.duck = {adapter = "duckdb", database = "lake.duckdb"}
        targets.dev = {connection = "main", schema = "public"}
        targets.duck = {connection = "duck", schema = "public"}
    """)
    return project


def send(project, query, to, header="write_strategy replace", expect=0, target="dev"):
    project.model("sent", query, f"materialized sink, catalog {to}, {header}")
    return project.build("-s", "sent", "--target", target, "--adopt", expect=expect)


def send_from_duckdb(project, query, **options):
    return send(project, query, "main", target="duck", **options)


def in_duckdb(project, query):
    with DuckDB(project.path / "lake.duckdb") as database:
        return database.sql(query)


def in_other(project, query):
    with project.other.connect() as connection:
        return connection.execute(query).fetchall()


def message_of(result):
    return result.model("sent")["error"]["message"]


def load_extremes(project):
    definitions = ", ".join(f'"{name}" {name}' for name in EXTREMES)
    project.sql(f"CREATE TABLE extremes (id int, {definitions})")
    with project.connect().cursor().copy("COPY extremes FROM STDIN") as copy:
        for row in range(max(map(len, EXTREMES.values())) + 1):
            copy.write_row([row, *((values[row:] or [None])[0] for values in EXTREMES.values())])
    return project.sql(f"SELECT {EVERY_COLUMN} FROM extremes ORDER BY id")


def test_every_listed_type_survives_a_round_trip_through_duckdb(linked):
    expected = load_extremes(linked)

    there = send(linked, "SELECT * FROM extremes", "duck")
    back = send_from_duckdb(linked, "SELECT * FROM public.sent")

    assert linked.sql(f"SELECT {EVERY_COLUMN} FROM sent ORDER BY id") == expected
    assert there.model("sent")["write_path"] == "arrow_fallback"
    assert "as text" not in there.stderr + back.stderr + there.stdout + back.stdout
    types = dict(row[:2] for row in in_duckdb(linked, "DESCRIBE public.sent"))
    assert [types[name] for name in ("uuid", "jsonb", "numeric(9,3)", "bigint[]", "interval")] == [
        "UUID",
        "JSON",
        "DECIMAL(9,3)",
        "BIGINT[][]",
        "INTERVAL",
    ]


def test_duckdb_reads_the_values_that_postgres_meant(linked):
    send(
        linked,
        """SELECT DATE '1969-07-20' AS d, TIMESTAMPTZ '2026-01-02 03:04:05.6+02' AS t,
                  CAST(-1234.5 AS numeric(9,3)) AS n, INTERVAL '14 months 3 days 1.5 s' AS i,
                  UUID '00112233-4455-6677-8899-aabbccddeeff' AS u""",
        "duck",
    )
    assert in_duckdb(linked, "SELECT COLUMNS(*)::VARCHAR FROM public.sent") == [
        (
            "1969-07-20",
            "2026-01-02 01:04:05.6+00",
            "-1234.500",
            "1 year 2 months 3 days 00:00:01.5",
            "00112233-4455-6677-8899-aabbccddeeff",
        )
    ]


def test_between_two_postgres_databases_the_types_arrive_too(linked):
    expected = load_extremes(linked)
    types = """SELECT format_type(atttypid, atttypmod) FROM pg_attribute
               WHERE attrelid = '{}'::regclass AND attnum > 0 ORDER BY attnum"""

    send(linked, "SELECT * FROM extremes", "other")

    assert in_other(linked, f"SELECT {EVERY_COLUMN} FROM sent ORDER BY id") == expected
    assert in_other(linked, types.format("sent")) == linked.sql(types.format("extremes"))


def test_decimals_of_no_fixed_scale_keep_every_digit_in_postgres(linked):
    values = ["0", "1.50", "-0.00001", "1" + "0" * 60 + ".5", "NaN", "Infinity", "-Infinity"]
    send(linked, f"SELECT unnest(CAST(ARRAY{values} AS numeric[])) AS n", "other")
    assert in_other(linked, "SELECT CAST(n AS text) FROM sent") == [(value,) for value in values]


def test_a_decimal_of_no_fixed_scale_widens_in_duckdb_as_its_values_need(linked):
    for value in ("7", "1.25", "0.33333333333333333333", "3"):
        send(linked, f"SELECT CAST({value} AS numeric) AS n", "duck", "write_strategy append")
    assert in_duckdb(linked, "SELECT n FROM public.sent ORDER BY n") == [
        (Decimal(value),) for value in ("0.33333333333333333333", "1.25", "3", "7")
    ]


def test_the_integers_that_only_duckdb_has_arrive_whole(linked):
    values = {"TINYINT": -128, "UTINYINT": 255, "USMALLINT": 2**16 - 1, "UINTEGER": 2**32 - 1}
    values |= {"UBIGINT": 2**64 - 1, "HUGEINT": -(2**127), "UHUGEINT": 2**128 - 1}
    columns = ", ".join(f"CAST('{value}' AS {name}) AS {name}_" for name, value in values.items())
    send_from_duckdb(linked, f"SELECT {columns}, CAST([1, 2] AS INTEGER[2]) AS pair")
    assert linked.sql("SELECT * FROM sent") == [(*values.values(), [1, 2])]


def test_any_other_type_is_carried_as_text_with_a_warning(linked):
    there = send(linked, "SELECT point(1, 2) AS spot", "duck")
    back = send_from_duckdb(linked, "SELECT {'a': 1} AS record, CAST('x' AS ENUM('x')) AS tag")

    assert in_duckdb(linked, "FROM public.sent") == [("(1,2)",)]
    assert linked.sql("SELECT * FROM sent") == [("{'a': 1}", "x")]
    assert 'column "spot" of type point is carried as text' in there.stderr + there.stdout
    assert '"record"' in back.stderr and '"tag"' in back.stderr


@pytest.mark.parametrize(
    "target, value",
    [
        ("dev", "CAST('NaN' AS numeric(5,2))"),
        ("dev", "CAST('NaN' AS numeric)"),
        ("dev", "CAST(1e38 AS numeric)"),
        ("dev", "TIMESTAMP '294276-01-01'"),
        ("dev", "INTERVAL '3000000 hours'"),
        ("dev", "CAST('[0:1]={1,2}' AS int[])"),
        ("dev", "CAST(unnest(ARRAY['{1}', '{{1}}']) AS int[])"),
        ("duck", "'a' || chr(0)"),
        ("duck", "DATE '5000-01-01 (BC)'"),
        ("duck", "TIMESTAMP_NS '2026-01-01 00:00:00.000000001'"),
        ("duck", "[[1], [2, 3]]"),
        ("duck", "[INTERVAL 3000000 HOURS]"),
    ],
)
def test_a_value_that_cannot_cross_fails_and_names_its_column(linked, target, value):
    to = "duck" if target == "dev" else "main"
    result = send(linked, f"SELECT 1 AS id, {value} AS awkward", to, target=target, expect=1)

    assert '"awkward"' in message_of(result)
    tables = "SELECT table_name FROM information_schema.tables WHERE table_schema = 'public'"
    assert linked.sql(tables) + in_duckdb(linked, tables) == []


@pytest.mark.parametrize("target, to", [("dev", "duck"), ("dev", "other"), ("duck", "other")])
def test_a_stream_that_breaks_half_way_changes_neither_rows_nor_watermark(linked, target, to):
    read = in_duckdb if to == "duck" else in_other
    options = {"header": "write_strategy (mode incremental_append, watermark_column id)"}
    options["target"] = target
    query = """SELECT id, CAST(CASE WHEN id = {} THEN 'x' || id ELSE '1' END AS int) AS n
               FROM generate_series(1, {}) AS series (id)"""
    send(linked, query.format(0, 10), to, **options)

    broken = send(linked, query.format(150_000, 200_000), to, expect=1, **options)

    assert "x150000" in message_of(broken)
    assert read(linked, "SELECT count(*) FROM public.sent") == [(10,)]
    send(linked, query.format(0, 5000), to, **options)
    assert read(linked, "SELECT count(*), count(DISTINCT id) FROM public.sent") == [(5000, 5000)]


@pytest.mark.parametrize("target, to", [("dev", "duck"), ("duck", "other")])
def test_declared_types_are_enforced_at_the_destination(linked, target, to):
    read = in_duckdb if to == "duck" else in_other
    header = "write_strategy replace, columns (code (type VARCHAR(2)), n (type BIGINT))"

    send(linked, "SELECT 'ab' AS code, 2.00 AS n", to, header, target=target)
    send(linked, "SELECT 'abc' AS code, 3 AS n", to, header, target=target, expect=1)

    assert read(linked, "SELECT code, CAST(n AS text) FROM public.sent") == [("ab", "2")]


@pytest.mark.parametrize("target, to", [("dev", "duck"), ("duck", "main")])
def test_an_error_in_the_query_points_at_its_line(linked, target, to):
    result = send(linked, "SELECT 1 AS id,\n  missing", to, target=target, expect=1)
    assert result.model("sent")["error"]["line"] == 3


def test_no_rows_still_make_a_table(linked):
    send(linked, "SELECT 1 AS id, ARRAY['a'] AS tags, 1.5 AS n WHERE false", "duck")
    send_from_duckdb(linked, "FROM public.sent")
    assert linked.sql("SELECT id, tags, n FROM sent") == []


def test_a_refused_value_ends_a_query_that_has_far_more_rows(linked):
    query = """SELECT CASE WHEN id = 500000 THEN 'NaN' ELSE 1.5 END::numeric(9, 1) AS n
               FROM (SELECT generate_series(1, 10000000000) AS id) AS endless"""

    result = send(linked, query, "duck", expect=1)

    assert "NaN" in message_of(result)
    assert linked.sql(COPYING) == []


def test_the_server_s_warnings_during_a_transfer_are_passed_on(linked):
    linked.sql("""
        CREATE FUNCTION noisy(id int) RETURNS int LANGUAGE plpgsql
        AS $$ BEGIN
            IF id % 4000 = 0 THEN RAISE WARNING 'at row %', id; END IF;
            RETURN id;
        END $$""")

    result = send(linked, "SELECT noisy(id) FROM generate_series(1, 12000) AS id", "duck")

    assert result.model("sent")["warnings"] == ["at row 4000", "at row 8000", "at row 12000"]


def test_an_interrupt_ends_a_transfer(linked):
    query = "SELECT generate_series(1, 10000000000) AS id, pg_sleep(0.0001) IS NULL AS slow"
    linked.model("sent", query, "materialized sink, catalog duck")
    process = linked.start("build")
    wait_until(lambda: linked.sql(COPYING))

    process.send_signal(signal.SIGINT)

    process.finish(expect=130)
    assert linked.sql(COPYING) == []
    assert in_duckdb(linked, "FROM duckdb_tables() WHERE schema_name = 'public'") == []


def test_rows_cross_through_a_pooler(linked, pgbouncer):
    send(linked, "SELECT generate_series(1, 5000) AS id", "duck")
    send_from_duckdb(linked, "FROM public.sent")
    assert linked.sql("SELECT count(*), sum(id) FROM sent") == [(5000, 12_502_500)]
