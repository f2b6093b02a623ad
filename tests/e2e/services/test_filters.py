"""Which mentions of an incremental model's inputs are filtered, and why the others are not."""

import re
from collections import Counter

import pytest
from support import wait_until
from support.loading import Source, bag

HEADER = "materialized incremental, incremental_strategy delete_insert, cursor c"
TABLE = "id int, k int, ts timestamp, tz timestamptz, d date, n bigint, note text"

TS, TZ, D, N = (f'the cursor follows from "{name}"' for name in ("ts", "tz", "d", "n"))
OTHER = "the cursor does not come from it"
NULLABLE = "it is on the nullable side of a join"
UNORDERED = "the cursor is not an order-keeping function of its column"
WINDOW = "a window is not partitioned by the cursor"
DISTINCT_ON = "DISTINCT ON is not keyed by the cursor"
SUB_SELECT = "it is read in a sub-select of an expression"
LIMIT = "it is read under LIMIT or OFFSET"
ROLLUP = "it is read under ROLLUP, CUBE or GROUPING SETS"
SAMPLE = "it is read under a sample"
UNION = "it is read under UNION, INTERSECT or EXCEPT"
TWICE = 'its CTE "x" is read more than once'
DAY = "date_trunc('day', ts)"


def unsure(name):
    return f'it is not certain which column "{name}" is'


# A query, in which $a and $b are inputs and `plain` is a table that the project does not know, and
# what is said of each mention.
SHARED = [
    ("SELECT ts AS c FROM $a WHERE k > 0", TS),
    ("SELECT A.TS AS C FROM $a", TS),
    ("SELECT * FROM (SELECT id, tz FROM $a) AS x (id, c)", TZ),
    ("SELECT x.c FROM $a AS x (i, j, l, c)", TZ),
    ("SELECT date_trunc('week', tz AT TIME ZONE 'Asia/Tokyo')::date + 1 AS c FROM $a", TZ),
    ("SELECT date(ts - INTERVAL '3' HOUR) AS c FROM $a", TS),
    ("SELECT INTERVAL '1 month' + d AS c FROM $a", D),
    ("SELECT CAST(n + -5 AS bigint) - 5000000000 AS c FROM $a", N),
    ("SELECT 5 - n AS c FROM $a", UNORDERED),
    ("SELECT n + k AS c FROM $a", UNORDERED),
    ("SELECT coalesce(ts, d) AS c FROM $a", UNORDERED),
    ("SELECT ts + INTERVAL '1 month 1 day' AS c FROM $a", UNORDERED),
    ("SELECT tz AT TIME ZONE note AS c FROM $a", UNORDERED),
    ("SELECT ts::text::date AS c FROM $a", UNORDERED),
    ("SELECT note::date AS c FROM $a", 'its column "note" is not a date, a timestamp or a number'),
    # Joins
    ("SELECT a.ts AS c FROM $a JOIN $b ON a.k = b.k", TS, OTHER),
    ("SELECT b.ts AS c FROM $a, $b", OTHER, TS),
    ("SELECT x.ts AS c FROM $a x LEFT JOIN $a y ON y.id = x.id - 1", TS, OTHER),
    ("SELECT b.ts AS c FROM $a LEFT JOIN $b USING (k)", OTHER, NULLABLE),
    ("SELECT ts AS c FROM $a RIGHT JOIN $b USING (ts)", OTHER, TS),
    ("SELECT a.ts AS c FROM $a FULL JOIN $b USING (k)", NULLABLE, OTHER),
    ("SELECT ts AS c FROM $a FULL JOIN $b USING (ts)", NULLABLE, OTHER),
    ("SELECT ts AS c FROM $a NATURAL JOIN $b", TS, OTHER),
    ("SELECT ts AS c FROM plain NATURAL LEFT JOIN $a", unsure("ts")),
    ("SELECT tz AS c FROM plain JOIN $a USING (k)", TZ),
    ("SELECT plain.ts AS c FROM plain JOIN $a USING (k)", unsure("ts")),
    (
        "SELECT ts AS c FROM $a JOIN (SELECT tz AS ts FROM $b) AS x USING (ts)",
        "the type that USING gives the cursor is not known",
        OTHER,
    ),
    ("SELECT x.c FROM $a, LATERAL (SELECT ts AS c FROM $b WHERE b.k = a.k) AS x", OTHER, TS),
    ("SELECT ts AS c FROM $a WHERE ts > (SELECT min(ts) FROM $a)", TS, SUB_SELECT),
    ("SELECT (SELECT max(ts) FROM $a) AS c", SUB_SELECT),
    # Groups
    (f"SELECT {DAY} AS c, count(*) AS n FROM $a GROUP BY {DAY} HAVING count(*) > 1", TS),
    (f"SELECT {DAY} AS c, k, count(*) AS n FROM $a GROUP BY c, 2", TS),
    (f"SELECT ts AS c FROM (SELECT {DAY} AS ts FROM $a GROUP BY ts) AS x", TS),
    ("SELECT max(ts) AS c FROM $a GROUP BY k", "the cursor is an aggregate of its rows"),
    ("SELECT d AS c, count(*) AS n FROM $a GROUP BY ROLLUP (d)", ROLLUP),
    ("SELECT d AS c FROM $a GROUP BY GROUPING SETS ((d), (k))", ROLLUP),
    ("SELECT DISTINCT d AS c, k FROM $a", D),
    (f"SELECT DISTINCT ON (c, k) {DAY} AS c, id FROM $a", TS),
    (f"SELECT DISTINCT ON (2) id, {DAY} AS c FROM $a", TS),
    ("SELECT DISTINCT ON (k) ts AS c FROM $a", DISTINCT_ON),
    (f"SELECT DISTINCT ON (ts) {DAY} AS ts, ts AS c FROM $a", DISTINCT_ON),
    # Windows
    (f"SELECT {DAY} AS c, sum(n) OVER (PARTITION BY k, {DAY} ORDER BY id) AS n FROM $a", TS),
    (f"SELECT {DAY} AS c, sum(n) OVER w AS n FROM $a WINDOW w AS (PARTITION BY ts::date)", TS),
    (f"SELECT date_trunc('month', ts) AS c, sum(n) OVER (PARTITION BY {DAY}) AS n FROM $a", TS),
    (f"SELECT {DAY} AS c FROM (SELECT *, rank() OVER (PARTITION BY {DAY}) AS r FROM $a) AS x", TS),
    (f"SELECT ts AS c, sum(n) OVER (PARTITION BY {DAY}) AS n FROM $a", WINDOW),
    (
        "SELECT date_trunc('month', ts) AS c,"
        " sum(n) OVER (PARTITION BY date_trunc('week', ts)) AS n FROM $a",
        WINDOW,
    ),
    ("SELECT ts AS c, sum(n) OVER (ORDER BY ts) AS n FROM $a", WINDOW),
    ("SELECT ts AS c, 1 + coalesce(sum(n) OVER (PARTITION BY 1), 0) AS n FROM $a", WINDOW),
    ("SELECT a.ts AS c, rank() OVER (PARTITION BY b.ts) AS n FROM $a, $b", WINDOW, OTHER),
    ("SELECT ts AS c, (SELECT rank() OVER () FROM plain LIMIT 1) AS n FROM $a", TS),
    # CTEs and unions
    ("WITH x AS (SELECT * FROM $a), y (c) AS (SELECT ts FROM x) SELECT * FROM y", TS),
    ("WITH x AS (SELECT * FROM $a) SELECT p.ts AS c FROM x p, x q", TWICE),
    ("WITH x AS (SELECT * FROM $a) SELECT ts AS c FROM x WHERE k IN (SELECT k FROM x)", TWICE),
    (
        "WITH x AS (SELECT * FROM $a)"
        " SELECT * FROM (WITH x AS (SELECT * FROM $b) SELECT ts AS c FROM x) AS y",
        OTHER,
        TS,
    ),
    ("SELECT d AS c FROM $a UNION ALL SELECT tz FROM $b", D, TZ),
    ("SELECT ts AS c FROM $a UNION ALL (SELECT ts FROM $b LIMIT 1)", TS, LIMIT),
    ("SELECT ts AS c FROM $a UNION SELECT ts FROM $b", UNION, UNION),
    ("SELECT ts AS c FROM $a EXCEPT ALL SELECT ts FROM $b", UNION, UNION),
    (
        "SELECT ts AS c FROM $a UNION ALL SELECT ts FROM plain",
        "the type that UNION ALL gives the cursor is not known",
    ),
    ("SELECT ts AS c FROM $a ORDER BY id", TS),
    ("SELECT ts AS c FROM $a OFFSET 1", LIMIT),
]

RECURSIVE = (
    "WITH RECURSIVE x (c) AS (SELECT n FROM $a UNION ALL SELECT c + 1 FROM x WHERE c < 9)"
    " SELECT * FROM x"
)
# The first column is k on one engine, and id on the other.
BY_POSITION = "SELECT c FROM (SELECT * FROM $a JOIN (SELECT 1::int AS k) AS y USING (k)) AS x (c)"

OWN = {
    "postgres": [
        ('SELECT "C" AS x, c FROM (SELECT tz AS "C", ts AS c FROM $a) AS y', TS),
        ("SELECT date_trunc('day', tz, 'Asia/Tokyo') AS c FROM $a", TZ),
        ("SELECT ts AS c FROM $a TABLESAMPLE BERNOULLI (50)", SAMPLE),
        ("SELECT ts AS c FROM $a FETCH FIRST ROW ONLY", LIMIT),
        (
            "SELECT ts AS c, rank() OVER (v) AS n FROM $a"
            " WINDOW w AS (PARTITION BY ts), v AS (w ORDER BY id)",
            TS,
        ),
        (RECURSIVE, TWICE),
        (BY_POSITION, 'the cursor follows from "k"'),
    ],
    "duckdb": [
        ('SELECT "TS" AS c FROM $a', TS),
        (
            "SELECT datetrunc('days', ts + INTERVAL 2 HOUR) AS c, sum(n) AS n FROM $a GROUP BY ALL",
            TS,
        ),
        (f"SELECT {DAY} AS c FROM $a QUALIFY rank() OVER (PARTITION BY c ORDER BY id) = 1", TS),
        ("SELECT ts AS c FROM $a QUALIFY rank() OVER (PARTITION BY k ORDER BY id) = 1", WINDOW),
        ("SELECT ts AS x, x AS c FROM $a", unsure("x")),
        ("SELECT TRY_CAST(n AS tinyint) AS c FROM $a", UNORDERED),
        ("SELECT * EXCLUDE (k) FROM (SELECT k, ts AS c FROM $a)", TS),
        ("SELECT ts AS c FROM (SELECT * REPLACE (tz AS ts) FROM $a)", TZ),
        ("SELECT ts AS c FROM (SELECT * RENAME (tz AS ts, ts AS tz) FROM $a)", unsure("ts")),
        ("SELECT ts AS c FROM (SELECT COLUMNS('t.') FROM $a)", unsure("ts")),
        ("SELECT ts AS c FROM (SELECT plain.*, a.ts FROM plain, $a)", unsure("ts")),
        ("SELECT ts AS c FROM (SELECT unnest({'ts': d}), ts FROM $a)", unsure("ts")),
        ("SELECT ts AS c FROM (SELECT b.ts, a.ts FROM $a, $b)", OTHER, TS),
        ("SELECT d_1 AS c FROM (SELECT d, ts AS d, tz AS d_1 FROM $a)", unsure("d_1")),
        ("SELECT ts AS c FROM $a ANTI JOIN $b USING (k)", TS, OTHER),
        ("SELECT a.ts AS c FROM $a ASOF JOIN $b ON a.ts >= b.ts", TS, OTHER),
        (
            "SELECT b.ts AS c FROM $a ASOF JOIN $b ON a.ts >= b.ts",
            OTHER,
            "it is on the right of an ASOF join",
        ),
        ("SELECT a.ts AS c FROM $a POSITIONAL JOIN plain", "it is read under a POSITIONAL join"),
        ("SELECT ts AS c FROM $a USING SAMPLE 5", SAMPLE),
        ("SELECT ts AS c FROM $a PIVOT (sum(n) FOR k IN (1))", "it is read under PIVOT or UNPIVOT"),
        (
            "SELECT ts AS c FROM $a UNION ALL BY NAME SELECT 1 AS k",
            "it is read under UNION BY NAME",
        ),
        (
            "WITH x AS (SELECT * FROM $a) SELECT x.ts AS c FROM x, query_table('x') AS y",
            '"query_table" may read its CTE "x"',
        ),
        (RECURSIVE, "it is read under a recursive CTE"),
        (BY_POSITION, 'the cursor follows from "id"'),
    ],
}


def with_sources(query):
    return re.sub(r"\$(\w)", r'__source("\1")', query)


def expect_reasons(project, cases):
    for name in "ab":
        Source(project, TABLE, name=name)
    for number, (query, *_) in enumerate(cases):
        project.model(f"m{number}", with_sources(query), HEADER)
    planned = project.run("plan", "--json")
    found = []
    for number, (query, *_) in enumerate(cases):
        filters = planned.model(f"m{number}")["input_filters"]
        assert all(read["filtered"] == ("follows from" in read["reason"]) for read in filters)
        found.append((query, *(read["reason"] for read in filters)))
    assert found == cases, [case for case in found if case not in cases]


def test_each_mention_is_filtered_or_says_why_not(any_project):
    any_project.sql("CREATE TABLE plain (k int, ts timestamp)")
    expect_reasons(any_project, SHARED + OWN[any_project.engine])


def test_a_user_s_overload_is_not_taken_for_the_built_in(project):
    project.sql(
        "CREATE FUNCTION date_trunc(text, date) RETURNS date RETURN DATE '2020-01-01';"
        "CREATE FUNCTION back(date, bigint) RETURNS date RETURN $1 - mod($2, 7)::int;"
        "CREATE OPERATOR + (LEFTARG = date, RIGHTARG = bigint, FUNCTION = back)"
    )
    cases = [
        ("SELECT date_trunc('day', d) AS c FROM $a", '"date_trunc" may not be the built-in'),
        ("SELECT pg_catalog.date_trunc('day', d) AS c FROM $a", D),
        ("SELECT d + 5000000000 AS c FROM $a", '"+" may not be the built-in'),
        ("SELECT d - 1 AS c FROM $a", D),
    ]
    expect_reasons(project, cases)


def test_a_macro_is_an_obstacle_only_if_it_may_hide_something(duckdb_project):
    duckdb_project.sql(
        "CREATE MACRO date_trunc(unit, moment) AS moment - INTERVAL 9 DAY;"
        "CREATE MACRO doubled(value) AS value * 2;"
        "CREATE MACRO total(value) AS sum(value) OVER ();"
        "CREATE MACRO share(value) AS value / total(value);"
        "CREATE TABLE x (k int); CREATE MACRO counted() AS TABLE SELECT count(*) AS rows FROM x"
    )
    cases = [
        (f"SELECT {DAY} AS c FROM $a", '"date_trunc" may not be the built-in'),
        ("SELECT ts AS c, doubled(n) AS n FROM $a", TS),
        ("SELECT ts AS c, share(n) AS n FROM $a", '"share" may hide a window'),
        (
            "WITH x AS (SELECT * FROM $a) SELECT ts AS c, y.rows FROM x, counted() AS y",
            '"counted" may read its CTE "x"',
        ),
    ]
    expect_reasons(duckdb_project, cases)


LOOKUP = "SELECT a.id, a.ts AS c, b.note FROM $a LEFT JOIN $b ON b.id = a.k"
COMMON = [
    "SELECT id, ts AS c FROM $a WHERE k > 0",
    LOOKUP,
    f"SELECT {DAY} AS c, k, count(*) AS n FROM $a GROUP BY 1, 2",
    "SELECT date_trunc('week', tz)::date AS c, sum(n) AS n FROM $a GROUP BY 1",
    "SELECT (tz AT TIME ZONE 'Asia/Tokyo')::date AS c, count(*) AS n FROM $a GROUP BY 1",
    "SELECT id, n + 1 AS c FROM $a",
]


def test_plan_and_verbose_say_which_inputs_are_filtered(any_project):
    for name in "ab":
        Source(any_project, TABLE, name=name)
    any_project.model("m", with_sources(LOOKUP), HEADER)
    for result in (any_project.run("plan"), any_project.run("build", "--verbose")):
        lines = (result.stdout + result.stderr).splitlines()
        assert any("filtered" in line and TS in line for line in lines)
        assert any("whole" in line and OTHER in line for line in lines)


def rows_read(project):
    """From the table a, by scans and through indexes. A session reports them as it ends."""
    others = (
        "SELECT FROM pg_stat_activity WHERE datname = current_database()"
        " AND application_name = 'ingot'"
    )
    wait_until(lambda: not project.sql(others))
    return project.sql(
        "SELECT seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes"
        " WHERE relname = 'a') FROM pg_stat_user_tables WHERE relname = 'a'"
    )[0][0]


@pytest.mark.parametrize("batched", [False, True])
def test_the_common_shapes_read_their_input_through_its_index(project, batched):
    project.configure('[settings]\ntimezone = "Europe/Paris"')
    total = 20000
    fill = (
        "INSERT INTO a SELECT n, n % 3, at, at, at, n FROM generate_series({}, {}) AS n,"
        " LATERAL (SELECT TIMESTAMP '2015-01-01' + n * INTERVAL '3 hours' AS at) AS times"
    )
    Source(project, TABLE, name="a")
    Source(project, "id int, note text", [(1, "one")], name="b")
    project.sql("; ".join(f"CREATE INDEX ON a ({column})" for column in ("ts", "tz", "n")))
    project.sql(f"{fill.format(1, total)}; ANALYZE a")
    for number, query in enumerate(COMMON):
        project.model(f"m{number}", with_sources(query), HEADER)
    project.build()
    for number, query in enumerate(COMMON if batched else []):
        size = "10" if "n + 1" in query else "1d"
        header = f"{HEADER}, incremental_mode microbatch, batch_size {size}"
        project.model(f"m{number}", with_sources(query), header)
    project.sql(fill.format(total + 1, total + 30))

    before = rows_read(project)
    result = project.build()
    assert 30 * len(COMMON) <= rows_read(project) - before < total // 4
    with project.connect() as connection:
        connection.execute("SET TimeZone = 'Europe/Paris'")
        for number, query in enumerate(COMMON):
            assert result.model(f"m{number}")["input_filters"][0]["filtered"]
            plain = connection.execute(query.replace("$", "")).fetchall()
            assert bag(project, f"m{number}") == Counter(plain)
