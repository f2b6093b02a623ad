"""A declared scale or precision rounds. Any other loss fails, and names the column and a value."""

from decimal import Decimal

import pytest
from support.duckdb import DuckDB

# The stored type, a value that it holds, one that it would lose, and how that one is shown.
COMMON = [
    ("integer", "2.0", "19.99", "19.99"),
    ("integer", "CAST(2 AS float8)", "CAST(2.5 AS float8)", "2.5"),
    ("integer", "CAST('2' AS text)", "CAST('2.5' AS text)", "2.5"),
    ("numeric(6,1)", "9.90", "9.99", "9.99"),
    ("numeric(6,2)", "CAST(19.99 AS float8)", "CAST(0.125 AS float8)", "0.125"),
    ("numeric(6,2)", "CAST('1.5' AS text)", "CAST('1.555' AS text)", "1.555"),
    ("numeric(30,2)", "CAST('1e2' AS text)", "CAST('12345678901234567.891' AS text)", "1234"),
    ("real", "CAST(0.5 AS float8)", "CAST(16777217 AS float8)", "16777217"),
    ("float8", "19.99", "0.1234567890123456789", "0.1234567890123456789"),
    ("float8", "9007199254740992", "9007199254740993", "9007199254740993"),
    ("boolean", "1", "5", "5"),
    ("date", "timestamp '2024-01-01'", "timestamp '2024-01-01 23:59:00'", "2024-01-01 23:59"),
    ("date", "CAST('2024-01-01' AS text)", "CAST('2024-01-01 23:59:00' AS text)", "2024-01-01 23"),
    (
        "timestamp(0)",
        "timestamp '2024-01-01 00:00:01'",
        "timestamp '2024-01-01 00:00:01.5'",
        "2024",
    ),
    ("time", "CAST(NULL AS timestamp)", "timestamp '2024-01-01 10:00:00'", "2024"),
    ("integer[]", "ARRAY[1.0, NULL]", "ARRAY[1.0, 2.5]", ""),
    ("numeric(6,1)[]", "ARRAY[1.50]", "ARRAY[1.55]", ""),
]
PARTICULAR = {
    "postgres": [
        ("varchar(3)", "CAST('ab ' AS text)", "CAST('ab   ' AS text)", "ab   "),
        ("varchar(3)[]", "ARRAY['ab ']", "ARRAY['ab   ']", ""),
        ("char(3)", "CAST('ab ' AS text)", "CAST('abcd' AS text)", "abcd"),
        ("name", "repeat('x', 63)", "repeat('x', 64)", "xxx"),
        ("short", "CAST('ab' AS text)", "CAST('abc' AS text)", "abc"),
        ("time", "CAST(NULL AS timetz)", "timetz '10:00+02'", "10:00:00+02"),
        ("interval day", "interval '1 day'", "interval '1 day 1 hour'", ""),
    ],
    "duckdb": [
        ("TIMESTAMP", "TIMESTAMP_NS '2024-01-01'", "TIMESTAMP_NS '2024-01-01 0:0:0.000000001'", ""),
        ("STRUCT(a INTEGER)", "{a: 1.0}", "{a: 1.5}", ""),
        ("STRUCT(a INTEGER)", "{a: 1, b: CAST(NULL AS INTEGER)}", "{a: 1, b: 2}", ""),
    ],
}


def assert_refused(result, model, column, value):
    error = result.model(model)["error"]
    assert error["code"] == "lossy_conversion", error
    assert error["message"].startswith(f'column "{column}" has the value \'{value}'), error


def test_a_sink_takes_only_what_the_tables_types_hold(any_project):
    cases = COMMON + PARTICULAR.get(any_project.engine, [])
    if any_project.engine == "postgres":
        any_project.sql("CREATE DOMAIN short AS varchar(2)")
    any_project.sql(";".join(f"CREATE TABLE t{i} (v {case[0]})" for i, case in enumerate(cases)))
    for position, expect in ((1, 0), (2, 1)):
        for i, case in enumerate(cases):
            any_project.model(f"t{i}", f"SELECT {case[position]} AS v", "materialized sink")
        result = any_project.build(expect=expect)
    for i, case in enumerate(cases):
        assert_refused(result, f"t{i}", "v", case[3])
        assert any_project.sql(f"SELECT count(*) FROM t{i}") == [(1,)]


@pytest.mark.parametrize(
    "strategy",
    [
        "truncate_insert",
        "(mode merge, key_columns [id])",
        "(mode delete_insert, partition_by [id])",
        "(mode scd2, key_columns [id])",
    ],
)
def test_every_strategy_refuses_to_round_unless_it_is_asked_to(any_project, strategy):
    any_project.sql(
        "CREATE TABLE paid (id int, amount int, valid_from timestamptz, valid_to timestamptz,"
        " is_current boolean)"
    )
    header = f"materialized sink, write_strategy {strategy}"
    any_project.model("paid", "SELECT 1 AS id, 10.7 AS amount", header)
    assert_refused(any_project.build("--adopt", expect=1), "paid", "amount", "10.7")
    assert any_project.sql("SELECT * FROM paid") == []
    any_project.model(
        "paid", "SELECT 1 AS id, 10.7 AS amount", f"{header}, on_schema_change ignore"
    )
    any_project.build("--adopt")
    assert any_project.sql("SELECT amount FROM paid") == [(11,)]


def test_an_instant_loses_its_zone_only_in_utc(any_project):
    any_project.sql("CREATE TABLE seen (moment timestamp)")
    query = "SELECT timestamptz '2024-01-01 12:00:00+00' AS moment"
    any_project.model("seen", query, "materialized sink")
    any_project.build()
    any_project.configure('[settings]\ntimezone = "Europe/Paris"')
    assert_refused(any_project.build(expect=1), "seen", "moment", "2024-01-01 13:00:00+01")


MERGING = """
def materialize(ctx):
    if ctx.is_first_run:
        ctx.promote(ctx.stage(ctx.sql))
    else:
        ctx.adapter.merge(ctx.destination, ctx.sql, "id")
"""


def test_a_plugins_write_rounds_only_to_a_declared_type_and_drops_no_column(any_project):
    any_project.write("materializations/merging.py", MERGING)
    header = "materialized merging, columns (price (type DECIMAL(6,1)))"
    for columns, expect in [("1 AS n", 0), ("2.0 AS n", 0), ("2.5 AS n", 1)]:
        any_project.model("stock", f"SELECT 1 AS id, 1.26 AS price, {columns}", header)
        result = any_project.build(expect=expect)
    assert_refused(result, "stock", "n", "2.5")
    any_project.model("stock", "SELECT 1 AS id, 1.26 AS price, 3 AS n, 'x' AS note", header)
    assert '"note"' in any_project.build(expect=1).model("stock")["error"]["message"]
    assert any_project.sql("SELECT price, n FROM stock") == [(Decimal("1.3"), 2)]


def test_a_column_does_not_become_an_integer_by_rounding(any_project):
    any_project.write(
        "materializations/retyping.py",
        "from ingot import ColumnInfo\n"
        "def materialize(ctx):\n"
        "    staged = ctx.stage(ctx.sql)\n"
        "    ctx.adapter.alter_column_types(staged, [ColumnInfo('n', 'INTEGER')])\n"
        "    ctx.promote(staged)\n",
    )
    any_project.model("whole", "SELECT 2.5 AS n", "materialized retyping")
    assert_refused(any_project.build(expect=1), "whole", "n", "2.5")


def test_a_declared_integer_takes_no_fraction(any_project):
    declared = "columns (n (type INTEGER), rate (type DECIMAL(4,1)))"
    any_project.write(
        "sources/raw.yml", "sources:\n  - {name: raw, columns: [{name: n, type: INTEGER}]}\n"
    )
    any_project.sql("CREATE TABLE raw (n numeric(4,1)); INSERT INTO raw VALUES (2.0)")
    query = "SELECT 1 AS id, n, 0.26 AS rate FROM raw"
    any_project.model("whole", query, declared)
    any_project.model("merged", query, f"materialized incremental, unique_key [id], {declared}")
    any_project.model("read", 'SELECT n FROM __source("raw")')
    any_project.build()
    any_project.sql("UPDATE raw SET n = 2.6")
    result = any_project.build(expect=1)
    for model in ("whole", "merged", "read"):
        assert_refused(result, model, "n", "2.6")
    assert any_project.sql("SELECT n, rate FROM whole") == [(2, Decimal("0.3"))]


def test_a_declared_length_cuts_no_spaces(any_project):
    any_project.model("codes", "SELECT 'ab ' AS code", "columns (code (type VARCHAR(3)))")
    any_project.build()
    any_project.model("codes", "SELECT 'ab   ' AS code", "columns (code (type VARCHAR(3)))")
    assert '"code"' in any_project.build(expect=1).model("codes")["error"]["message"]


def test_a_typed_source_keeps_a_materialized_view_incremental(project):
    project.sql("CREATE TABLE raw AS SELECT CAST(i AS text) AS n FROM generate_series(1, 50) AS i")
    project.write(
        "sources/raw.yml",
        "sources:\n  - {name: raw, change_capture: true, columns: [{name: n, type: INTEGER}]}\n",
    )
    header = "materialized materialized_view, refresh_policy incremental_strict"
    project.model("counts", 'SELECT n, count(*) FROM __source("raw") GROUP BY n', header)
    project.build()
    project.sql("INSERT INTO raw VALUES ('7')")
    project.build()
    assert project.sql("SELECT count FROM counts WHERE n = 7") == [(2,)]


def test_a_seeds_integer_takes_no_fraction(any_project):
    any_project.write("seeds/counts.csv", "n\n1\n2.6\n")
    any_project.write(
        "seeds/counts.yml", "seeds:\n  - {name: counts, columns: [{name: n, type: INTEGER}]}\n"
    )
    message = any_project.build(expect=1).model("counts")["error"]["message"]
    assert '"n"' in message
    assert "2.6" in message


@pytest.fixture
def crossing(project):
    project.configure(
        '[targets.default]\nconnection = "main"\n'
        '[connections.other]\nadapter = "duckdb"\ndatabase = "other.duckdb"'
    )
    return project


def test_declared_types_lose_nothing_between_engines(crossing):
    header = "materialized sink, catalog other, columns (n (type INTEGER), rate (type NUMERIC))"
    crossing.model("copy", "SELECT 2.0 AS n, CAST(0.00042 AS numeric(9,5)) AS rate", header)
    crossing.build()
    crossing.model("copy", "SELECT 2.6 AS n, 1 AS rate", header)
    assert_refused(crossing.build(expect=1), "copy", "n", "2.6")
    with DuckDB(crossing.path / "other.duckdb") as database:
        assert database.sql("SELECT * FROM copy") == [(2, Decimal("0.00042"))]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("0.00042", "0.00042"),
        ("CAST(1.5e-7 AS DOUBLE)", "0.00000015"),
        ("CAST(0.1 AS DOUBLE) / 3", "0.03333333333333333"),
        ("'12345678901234567890.12345'", "12345678901234567890.12345"),
        ("9007199254740993", "9007199254740993"),
    ],
)
def test_a_bare_numeric_is_sized_to_its_values(duckdb_project, value, expected):
    duckdb_project.sql(f"CREATE TABLE raw AS SELECT {value} AS rate")
    duckdb_project.write(
        "sources/raw.yml", "sources:\n  - {name: raw, columns: [{name: rate, type: NUMERIC}]}\n"
    )
    duckdb_project.model("own", "SELECT rate FROM raw", "columns (rate (type NUMERIC))")
    duckdb_project.model("listed", "SELECT [rate] AS r FROM raw", "columns (r (type NUMERIC[]))")
    duckdb_project.model(
        "read",
        'SELECT rate FROM __source("raw")',
        "materialized view, columns (rate (type NUMERIC))",
    )
    duckdb_project.build()
    for rows in ("FROM own", "SELECT r[1] FROM listed", "FROM read"):
        assert duckdb_project.sql(rows) == [(Decimal(expected),)]


def test_a_bare_numeric_grows_no_more_than_its_values_need(duckdb_project):
    header = "materialized incremental, unique_key [id], columns (rate (type NUMERIC))"
    for at, (value, stored) in enumerate([("1.5", "18,3"), ("0.00042", "20,5"), ("2", "20,5")]):
        duckdb_project.model("rates", f"SELECT {at} AS id, CAST({value} AS DOUBLE) AS rate", header)
        duckdb_project.build()
        assert duckdb_project.sql("SELECT DISTINCT typeof(rate) FROM rates") == [
            (f"DECIMAL({stored})",)
        ]
    duckdb_project.model("rates", "SELECT 9 AS id, 1e-50 AS rate", header)
    assert_refused(duckdb_project.build(expect=1), "rates", "rate", "1e-50")


def load(project, rows, columns="[]", expect=0):
    project.write(
        "sources/raw.yml", f"sources:\n  - {{name: raw, managed: true, columns: {columns}}}"
    )
    project.write(
        "loaders/raw.py",
        "from datetime import datetime\n"
        "from decimal import Decimal\n"
        "from ingot import loader\n"
        "nan = float('nan')\n"
        "NA = type('NAType', (), {})()\n"
        "NaT = type('NaTType', (datetime,), {})(1, 1, 1)\n"
        f"@loader\ndef raw(ctx):\n    return {rows}\n",
    )
    project.model("read", 'SELECT * FROM __source("raw")')
    return project.build(expect=expect)


@pytest.mark.parametrize(
    "columns",
    ["[]", "[{name: a, type: TEXT}, {name: b, type: INTEGER}, {name: c, type: DOUBLE PRECISION}]"],
)
def test_a_loaders_missing_value_is_null_outside_floats(any_project, columns):
    rows = "[dict(a='nan', b=1, c=0.5), dict(a=nan, b=nan, c=nan), dict(a=NaT, b=NA, c=NA)]"
    load(any_project, rows, columns)
    found = any_project.sql("SELECT a, b, lower(CAST(c AS text)) FROM raw ORDER BY c NULLS LAST")
    assert found == [("nan", 1, "0.5"), (None, None, "nan"), (None, None, None)]


def test_a_loaders_declared_numbers_keep_their_values(any_project):
    columns = "[{name: n, type: INTEGER}, {name: rate, type: NUMERIC}, {name: l, type: 'TEXT[]'}]"
    load(any_project, "[dict(n=2.0, rate=0.00042, l=['a', nan])]", columns)
    assert any_project.sql("SELECT * FROM raw") == [(2, Decimal("0.00042"), ["a", None])]
    assert_refused(load(any_project, "[dict(n=2.6)]", columns, expect=1), "raw", "n", "2.6")


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin"])
def test_a_declared_type_without_a_zone_drops_no_offset(any_project, zone):
    any_project.configure(f'settings.timezone = "{zone}"')
    cases = [
        ("TIMESTAMP", "2024-07-01T10:00:00Z", "2024-07-01T10:00:00-05:00"),
        ("TIMESTAMP", "2024-07-01 10:00:00-00:00", "2024-07-01 10:00:00.5+0530"),
        ("TIME", "10:00:00+00", "10:00:00-05"),
    ]
    for which, expect in [(1, 0), (2, 1)]:
        for n, case in enumerate(cases):
            query = f"SELECT CAST('{case[which]}' AS text) AS t"
            any_project.model(f"m{n}", query, f"columns (t (type {case[0]}))")
        result = any_project.build(expect=expect)
    for n, case in enumerate(cases):
        assert_refused(result, f"m{n}", "t", case[2])
        assert any_project.sql(f"SELECT right(CAST(t AS text), 8) FROM m{n}") == [("10:00:00",)]


def test_a_loaders_declared_timestamp_drops_no_offset(any_project):
    columns = "[{name: t, type: TIMESTAMP}]"
    rows = "[dict(t=__import__('datetime').datetime.fromisoformat('2024-07-01T10:00:00{}'))]"
    load(any_project, rows.format("+00:00"), columns)
    result = load(any_project, rows.format("-05:00"), columns, expect=1)
    assert_refused(result, "raw", "t", "2024-07-01 10:00:00-05:00")
    assert any_project.sql("SELECT CAST(t AS text) FROM raw") == [("2024-07-01 10:00:00",)]


def test_a_declared_struct_s_integer_takes_no_fraction(duckdb_project):
    type = "STRUCT(n INTEGER, price DECIMAL(9,1))[]"
    header = f'columns (v (type "{type}"))'
    duckdb_project.model("m", "SELECT [{n: 2.0, price: 1.26}] AS v", header)
    load(duckdb_project, "[dict(v=dict(n=2.0))]", "[{name: v, type: STRUCT(n INTEGER)}]")
    duckdb_project.build("--select", "m")
    duckdb_project.model("m", "SELECT [{n: 2.6, price: 1.26}] AS v", header)
    assert_refused(duckdb_project.build("--select", "m", expect=1), "m", "v", "[{")
    assert duckdb_project.sql("SELECT v[1].n, v[1].price FROM m") == [(2, Decimal("1.3"))]
    rows, columns = "[dict(v=dict(n=2.6))]", "[{name: v, type: STRUCT(n INTEGER)}]"
    assert_refused(load(duckdb_project, rows, columns, expect=1), "raw", "v", "{")


def test_a_declared_decimal_takes_all_of_a_float_s_digits(any_project):
    big = "CAST(1234567890123456 AS float8)"
    any_project.model(
        "m",
        f"SELECT {big} AS a, {big} AS b, CAST(0.1 AS float8) AS c, CAST(1.126 AS float8) AS d",
        "columns (a (type NUMERIC), b (type DEC(20,2)), c (type NUMERIC), d (type DEC(9,2)))",
    )
    any_project.build()
    assert any_project.sql("SELECT * FROM m") == [
        (1234567890123456, 1234567890123456, Decimal("0.1"), Decimal("1.13"))
    ]


def test_a_loaders_float_takes_no_digits_from_other_rows(any_project):
    result = load(any_project, "[dict(n=2**53 + 1), dict(n=0.5)]", expect=1)
    assert_refused(result, "raw", "n", 2**53 + 1)


def test_a_negative_value_after_a_minus_is_no_comment(any_project):
    any_project.configure("[vars]\nn = -3")
    any_project.write("macros/m.py", "def minus():\n    return '-3'\n")
    any_project.model(
        "sums",
        "SELECT 10-${n} AS a, 10-@minus() AS b, 10-@@@p AS c, 'x-${n}' AS d, 'x-@@@p' AS e",
        "materialized plain, placeholders (p '-3')",
    )
    any_project.write(
        "materializations/plain.py", "def materialize(ctx):\n    ctx.promote(ctx.stage(ctx.sql))\n"
    )
    any_project.build()
    assert any_project.sql("SELECT * FROM sums") == [(13, 13, 13, "x--3", "x--3")]
