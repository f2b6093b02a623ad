"""Rivet's SQL means what it does in DuckDB, and Lakehouse Plumber's what it does in Spark."""

import json
import os
import subprocess
from datetime import date
from decimal import Decimal

import pytest
from test_lakehouse import CHECK, LOAD, as_lakehouse, flowgroup, ids, write
from test_rivet import as_rivet, postgres_catalog, sink, sql_joint, write_profile

OTHER = os.environ.get("INGOT_TEST_OTHER_PYTHON")
needs_sqlglot = pytest.mark.skipif(
    not OTHER, reason="INGOT_TEST_OTHER_PYTHON names no second version of Python"
)

SAMPLES = """
    CREATE TABLE samples (id int, x int, y int, f float8, s text, d date, t timestamp, l int[]);
    INSERT INTO samples VALUES
        (1, 7, 2, 2.5, 'a\\bc', '2024-01-31', '2024-02-01 23:59:58.5', ARRAY[10, 20]),
        (2, -7, 2, -3.75, 'Z', '2024-03-03', '2024-03-01 00:00:01', ARRAY[30, 40]),
        (3, NULL, 0, NULL, NULL, NULL, NULL, NULL)
"""


def with_sqlglot(project):
    project.env["VIRTUAL_ENV"] = os.path.dirname(os.path.dirname(OTHER))
    return project


@pytest.fixture(scope="session")
def empty_environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", folder], check=True)
    return str(folder)


@pytest.fixture
def rivet(project, empty_environment):
    """On PostgreSQL, without sqlglot."""
    project.env["VIRTUAL_ENV"] = empty_environment
    project.sql(SAMPLES)
    sql_joint(project, "sources/samples.sql", type="source", catalog="warehouse")
    return as_rivet(project)


@pytest.fixture
def lakehouse(any_project, empty_environment):
    any_project.env["VIRTUAL_ENV"] = empty_environment
    any_project.sql(SAMPLES)
    return as_lakehouse(any_project)


def select_each(expressions):
    items = ", ".join(f"{expression} AS c{i}" for i, expression in enumerate(expressions))
    return f"SELECT id, {items} FROM samples"


def by_expression(expressions, rows):
    plain = [[float(cell) if isinstance(cell, Decimal) else cell for cell in row] for row in rows]
    return {text: [row[i + 1] for row in plain] for i, text in enumerate(expressions)}


def assert_as_in_duckdb(rivet, duckdb_project, expressions):
    query = select_each(expressions)
    sink(rivet, "result", query)
    rivet.build()
    duckdb_project.sql(SAMPLES)
    expected = by_expression(expressions, duckdb_project.sql(query + " ORDER BY id"))
    assert by_expression(expressions, rivet.sql("TABLE result ORDER BY id")) == expected


def test_sql_that_means_the_same_needs_no_sqlglot(rivet, duckdb_project):
    expressions = [
        "-x * 2 + id % 2 - 1.5",
        "CASE WHEN x IS NOT NULL AND id NOT IN (2, 4) THEN 'it''s \\' ELSE s || '/' END",
        "concat(s, NULL, 'x') /* a / b */",
        "greatest(x, y, NULL)",
        "CAST(f AS int) + f::decimal(4, 1)",
        "s NOT LIKE 'a%' OR x BETWEEN 1 AND 9",
        "substr(s, 2, 2)",
        "extract(year FROM d + INTERVAL '1 year')",
        "row_number() OVER (ORDER BY x)",
        "sum(x) FILTER (WHERE id > 1) OVER (ORDER BY x DESC NULLS LAST ROWS 1 PRECEDING)",
        '(SELECT count(*) FROM samples a LEFT JOIN "samples" b USING (x) WHERE a.id <= samples.id)',
    ]
    assert_as_in_duckdb(rivet, duckdb_project, expressions)


DUCKDB_ONLY = [
    "x / 2",
    "x // y",
    "f // 2",
    "round(x / 4, 1)",
    "round(f)",
    "ifnull(x, 0)",
    "rank() OVER (ORDER BY x DESC)",
    "s LIKE 'a\\b%'",
    "s NOT LIKE s",
    "substr(s, -2)",
    "substr(s, id - 2, 2)",
    "l[1]",
    "CAST(f * 0.0001 AS decimal)",
    "year(d)",
    "dayofweek(d)",
    "extract(second FROM t)",
    "date_part('second', t)",
    "date_diff('day', t, d)",
    "d + INTERVAL (id) DAY",
    "(ifnull(x, NULL) IS NOT NULL = false)",
]


@needs_sqlglot
def test_duckdbs_sql_gives_duckdbs_values_on_postgres(rivet, duckdb_project):
    assert_as_in_duckdb(with_sqlglot(rivet), duckdb_project, DUCKDB_ONLY)


def test_without_sqlglot_what_may_differ_is_refused(rivet):
    queries = [select_each([expression]) for expression in DUCKDB_ONLY] + [
        "SELECT * FROM samples ANTI JOIN raw_orders USING (id)",
        "SELECT * FROM samples ORDER BY x DESC LIMIT 1",
        "SELECT INTERVAL '1' WEEK",
        "SELECT 1e3, 2 ^ 3",
        "SELECT " + "(" * 5000 + "1" + ")" * 5000,
    ]
    for i, query in enumerate(queries):
        sink(rivet, f"q{i}", query)
    errors = rivet.build(expect=2).json["errors"]
    assert {error["file"] for error in errors} == {f"sinks/q{i}.sql" for i in range(len(queries))}
    assert {(error["code"], error["line"]) for error in errors} == {("other_dialect", 4)}
    assert all("sqlglot" in e["detail"] and "--dialect postgres" in e["hint"] for e in errors)


def test_the_systems_sqlglot_is_right_or_counts_as_missing(rivet):
    """Debian 12's is too old to divide rightly."""
    del rivet.env["VIRTUAL_ENV"]
    sink(rivet, "result", "SELECT x / y AS ratio FROM samples WHERE id = 1")
    result = rivet.build(expect=None).json
    if "errors" in result:
        assert "or later, not " in result["errors"][0]["detail"]
    else:
        assert rivet.sql("TABLE result") == [(3.5,)]


@pytest.mark.parametrize("way", ["flag", "variable", "joint"])
def test_sql_may_be_declared_the_engines_own(rivet, way):
    own = {"dialect": "postgres"} if way == "joint" else {}
    sink(rivet, "result", "SELECT x / y AS ratio FROM samples WHERE id = 1", **own)
    flags = ["--dialect", "postgres"] if way == "flag" else []
    rivet.build(*flags, env={"INGOT_DIALECT": "postgres" if way == "variable" else ""})
    assert rivet.sql("TABLE result") == [(3,)]


def test_a_retry_keeps_the_dialect(rivet):
    sink(rivet, "result", "SELECT x / y AS ratio FROM samples WHERE x IS NOT NULL")
    rivet.sql("UPDATE samples SET y = 0")
    rivet.build("--dialect", "postgres", expect=1)
    rivet.sql("UPDATE samples SET y = 2")
    rivet.build("--retry")
    assert rivet.sql("TABLE result ORDER BY 1") == [(-3,), (3,)]


@needs_sqlglot
def test_filters_fused_joints_and_checks_are_translated_and_so_imported(rivet, tmp_path):
    with_sqlglot(rivet).write(
        "sources/samples.sql",
        "-- rivet:type: source\n-- rivet:catalog: warehouse\n-- rivet:filter: x / y > 3\n",
    )
    rivet.write(
        "joints/halves.sql", "SELECT id, x, y, X / Y AS ratio, '${kept}' AS s FROM Samples; -- end"
    )
    checks = (
        "-- rivet:assert: expression(sql=x / y = 3.5)\n"
        "-- rivet:assert: custom(sql=SELECT 1 FROM result r, halves h WHERE r.x / r.y <> h.ratio)\n"
    )
    sink(rivet, "result", checks, upstream="halves")
    expected = [(1, 7, 2, 3.5, "${kept}")]
    rivet.build()
    assert rivet.sql("TABLE result") == expected

    rivet.sql("DROP TABLE result")
    rivet.run("import", "--to", tmp_path / "copy")
    del rivet.env["VIRTUAL_ENV"]
    rivet.build("--project-dir", tmp_path / "copy")
    assert rivet.sql("TABLE result") == expected


@needs_sqlglot
def test_a_joint_is_translated_for_the_engine_of_each_reader(rivet):
    catalogs = {"warehouse": postgres_catalog(rivet.address)}
    write_profile(with_sqlglot(rivet), catalogs, "postgres")
    profiles = json.loads((rivet.path / "profiles.yaml").read_text())
    profiles["default"]["engines"].append({"name": "local", "type": "duckdb", "catalogs": []})
    rivet.write("profiles.yaml", json.dumps(profiles))
    query = "SELECT x / y AS ratio FROM samples WHERE id = 1"
    sql_joint(rivet, "joints/ducks.sql", query)
    sql_joint(rivet, "joints/whole.sql", query.replace("x / y", "7 / 2"), dialect="postgres")
    sql_joint(rivet, "joints/sparks.sql", 'SELECT "text" AS s FROM `Ducks`', dialect="spark")
    for engine in ("main", "local"):
        query = "SELECT ducks.ratio, whole.ratio AS whole, s FROM ducks, whole, sparks"
        sink(rivet, f"on_{engine}", query, engine=engine)
    rivet.build()
    assert rivet.sql("TABLE on_main") == rivet.sql("TABLE on_local") == [(3.5, 3, "text")]


SPARK_ONLY = {
    "x / y": [3.5, -3.5, None],
    "id / y": [0.5, 1, None],
    "x div 2": [3, -3, None],
    "CAST(f AS DECIMAL(4, 2)) div 2": [1, -1, None],
    "id ^ 1": [0, 3, 2],
    '"s"': ["s", "s", "s"],
    "`X`": [7, -7, None],
    "'it\\'s\\n'": ["it's\n"] * 3,
    "concat(s, '!')": ["a\\bc!", "Z!", None],
    "CAST(f AS INT)": [2, -3, None],
    "CAST(id > 1 AS INT)": [0, 1, 1],
    "CAST('9007199254740993' AS BIGINT)": [9007199254740993] * 3,
    "CAST(f AS DECIMAL)": [3, -4, None],
    "round(f)": [3, -4, None],
    "rank() OVER (ORDER BY x)": [3, 2, 1],
    "rank() OVER (ORDER BY x DESC)": [1, 2, 3],
    "s LIKE 'a\\\\\\\\b%'": [True, False, None],
    "substring(s, 0, 2)": ["a\\", "Z", None],
    "substring(s, -1)": ["c", "Z", None],
    "l[0]": [10, 30, None],
    "x <=> NULL": [False, False, True],
    "year(d) * 100 + month(d)": [202401, 202403, None],
    "dayofweek(d)": [4, 1, None],
    "extract(second FROM t)": [58.5, 1, None],
    "weekday(d) * 10 + date_part('dow', d)": [24, 61, None],
    "left(s, 1 - id)": ["", "", None],
    "size(array(x, y))": [2, 2, 2],
    "count_if(x > 0) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 PRECEDING)": [0, 1, 0],
    "substr(sha2('a', 256), 1, 4)": ["ca97"] * 3,
    "datediff(t, d)": [1, -2, None],
    "add_months(d, 1)": [date(2024, 2, 29), date(2024, 4, 3), None],
    "date_add(d, id)": [date(2024, 2, 1), date(2024, 3, 5), None],
}


@needs_sqlglot
def test_sparks_sql_gives_sparks_values(lakehouse):
    flowgroup(with_sqlglot(lakehouse), write(sql=select_each(SPARK_ONLY)))
    lakehouse.build()
    rows = lakehouse.sql("SELECT * FROM gold.summary ORDER BY id")
    assert by_expression(SPARK_ONLY, rows) == SPARK_ONLY


def test_without_sqlglot_sparks_own_sql_is_refused(lakehouse):
    doubtful = [*SPARK_ONLY, "'it''s'", "10L", "user", "trim('a', s)"]
    if lakehouse.engine == "duckdb":
        doubtful.remove("rank() OVER (ORDER BY x DESC)")
    views = [write(f"v{i}", sql=select_each([text])) for i, text in enumerate(doubtful)]
    flowgroup(lakehouse, *views)
    errors = lakehouse.build(expect=2).json["errors"]
    assert [(error["code"], error["line"]) for error in errors] == [
        ("other_dialect", line + 2) for line in range(len(views))
    ]


@needs_sqlglot
@pytest.mark.parametrize(
    ("dialect", "query"),
    [
        ("spark", "SELECT l[id] FROM samples"),
        ("spark", "SELECT regexp_replace(s, '(a)', '$1') FROM samples"),
        ("spark", "SELECT '\\u00e9'"),
        ("spark", "SELECT 1 +* )"),
        ("duckdb", "SELECT l[-1] FROM samples"),
        ("duckdb", "SELECT * FROM samples ANTI JOIN raw_orders USING (id)"),
        ("duckdb", "SELECT * FROM samples QUALIFY row_number() OVER () = 1"),
        ("duckdb", "SELECT * FROM range(3) AS r (n)"),
        ("duckdb", "SELECT s SIMILAR TO 'a.*' FROM samples"),
        ("duckdb", "SELECT date_diff('month', d, t) FROM samples"),
        ("klingon", "SELECT 1"),
    ],
)
def test_what_sqlglot_would_get_wrong_is_refused(rivet, dialect, query):
    sink(with_sqlglot(rivet), "result", query, dialect=dialect)
    [error] = rivet.build(expect=2).json["errors"]
    assert (error["code"], error["line"]) == ("other_dialect", 5)
    assert "install" not in error["hint"]


@needs_sqlglot
def test_rules_loads_tests_and_metadata_are_translated(lakehouse):
    table = {"type": "delta", "schema": "raw", "table": "sales", "where_clause": ['shop <> "z"']}
    table["select_columns"] = ["id", "qty", "qty / 2 AS user", "${secret:db/number} / 2 AS half"]
    rules = [{"name": "odd", "expression": "qty / 2 = 2.5", "failureAction": "drop"}]
    lakehouse.write("expectations/sales.json", json.dumps({"expectations": rules}))
    third = {"expression": "F.expr('id / 4')", "applies_to": ["materialized_view"]}
    lakehouse.write("lhp.yaml", json.dumps({"operational_metadata": {"columns": {"part": third}}}))
    test = {"name": "halved", "type": "test", "test_type": "custom_sql"}
    test |= {"sql": "SELECT * FROM `${catalog}`.gold.Summary"}
    test |= {"expectations": [{"expression": "qty / 2 = user"}]}
    view = write(source="v_checked", refresh_policy="full") | {"operational_metadata": ["part"]}
    flowgroup(with_sqlglot(lakehouse), {**LOAD, "source": table}, CHECK, view, test)

    result = lakehouse.build("--include-tests", env={"INGOT_SECRET_DB_NUMBER": "987654321"})

    assert [audit["outcome"] for audit in result.model("summary")["audits"]] == ["pass"]
    assert lakehouse.sql("SELECT * FROM gold.summary") == [(1, 5, 2.5, 493827160.5, 0.25)]


@needs_sqlglot
def test_a_translated_view_still_refreshes_incrementally(project):
    lakehouse = with_sqlglot(as_lakehouse(project))
    lakehouse.write("sources/s.yml", "sources: [{name: sales, schema: raw, change_capture: true}]")
    flowgroup(lakehouse, write(sql="SELECT id, qty / 2 AS half FROM raw.Sales WHERE qty / 2 > 1"))
    lakehouse.build()
    lakehouse.sql("INSERT INTO raw.sales VALUES (5, 'b', 3)")
    assert lakehouse.build().model("summary")["refresh"] == "incremental"
    assert ids(lakehouse) == [1, 5]


@needs_sqlglot
def test_a_view_that_was_translated_for_one_engine_is_not_run_on_another(project):
    lakehouse = with_sqlglot(as_lakehouse(project))
    lakehouse.configure(
        '[connections.local]\nadapter = "duckdb"\ndatabase = "l.duckdb"\n'
        '[targets.dev]\nconnection = "main"'
    )
    load = {**LOAD, "source": {"type": "sql", "sql": "SELECT 7 / 2 AS id"}}
    flowgroup(lakehouse, load, write("a", "v_sales", catalog="local"), write("b", "v_sales"))
    assert "was translated for duckdb" in lakehouse.run("build", expect=2).stderr
