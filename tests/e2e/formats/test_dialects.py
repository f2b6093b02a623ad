"""Rivet's SQL means what it does in DuckDB, and Lakehouse Plumber's what it does in Spark."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from decimal import Decimal

import pytest
from support.build import BUILD, REPOSITORY
from support.dialect_samples import (
    DUCKDB,
    DUCKDB_QUERIES,
    POSTGRES_AND_DUCKDB,
    REFUSED,
    SAMPLES,
    SPARK,
    SPARK_QUERIES,
)
from test_lakehouse import CHECK, LOAD, as_lakehouse, flowgroup, ids, write
from test_rivet import as_rivet, postgres_catalog, sink, sql_joint, write_profile

OTHER = os.environ.get("INGOT_TEST_OTHER_PYTHON")
needs_sqlglot = pytest.mark.skipif(
    not OTHER, reason="INGOT_TEST_OTHER_PYTHON names no second version of Python"
)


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


def plain(rows):
    """The engines differ in a number's type, and in the last digits of a float."""
    return [
        tuple(round(float(cell), 9) if isinstance(cell, Decimal | float) else cell for cell in row)
        for row in rows
    ]


def unordered(rows):
    return Counter(repr([float(c) if type(c) is int else c for c in row]) for row in plain(rows))


def by_expression(expressions, rows):
    return {text: [row[i + 1] for row in plain(rows)] for i, text in enumerate(expressions)}


def assert_as_in_duckdb(rivet, duckdb_project, expressions, queries=()):
    query = select_each(expressions)
    sink(rivet, "result", query)
    for i, other in enumerate(queries):
        sink(rivet, f"q{i}", other)
    rivet.build()
    duckdb_project.sql(SAMPLES)
    expected = by_expression(expressions, duckdb_project.sql(query + " ORDER BY id"))
    assert by_expression(expressions, rivet.sql("TABLE result ORDER BY id")) == expected
    for i, other in enumerate(queries):
        assert unordered(rivet.sql(f"TABLE q{i}")) == unordered(duckdb_project.sql(other)), other


def test_sql_that_means_the_same_needs_no_sqlglot(rivet, duckdb_project):
    expressions = [
        "-x * 2 + id % 2 - 1.5",
        "CASE WHEN x IS NOT NULL AND id NOT IN (2, 4) THEN 'it''s \\' ELSE s || '/' END",
        "coalesce(s, NULL, 'x') /* a / b */",
        "sum(r) OVER (ORDER BY id)",
        "(SELECT SUM(DISTINCT abs(r) + r) - sum((id)) FROM samples)",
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


@needs_sqlglot
def test_duckdbs_sql_gives_duckdbs_values_on_postgres(rivet, duckdb_project):
    expressions = POSTGRES_AND_DUCKDB + DUCKDB
    assert_as_in_duckdb(with_sqlglot(rivet), duckdb_project, expressions, DUCKDB_QUERIES)


@needs_sqlglot
def test_postgres_sql_gives_postgres_values_on_duckdb(project, duckdb_project):
    expressions = [*POSTGRES_AND_DUCKDB, "x / 2", "f / 2"]
    for engine in project, duckdb_project:
        engine.sql(SAMPLES)
    flowgroup(with_sqlglot(as_lakehouse(duckdb_project)), write(sql=select_each(expressions)))
    duckdb_project.build("--dialect", "postgres")
    rows = duckdb_project.sql("SELECT * FROM gold.summary ORDER BY id")
    expected = project.sql(select_each(expressions) + " ORDER BY id")
    assert by_expression(expressions, rows) == by_expression(expressions, expected)


@pytest.mark.parametrize(
    ("dialect", "samples"),
    [("duckdb", [*DUCKDB, *DUCKDB_QUERIES]), ("spark", [*SPARK, *SPARK_QUERIES]), ("postgres", [])],
)
def test_every_translated_function_has_a_sample_and_is_documented(dialect, samples):
    script = f"from ingot._sql.functions import RULES; print(*RULES['{dialect}'])"
    folder = BUILD / "lib" / "ingot" / "python"
    keys = subprocess.check_output([sys.executable, "-Bc", script], cwd=folder, text=True)
    names = {word for word in keys.split() if word.isidentifier()}
    page = (REPOSITORY / "docs" / "dialects.md").read_text()
    assert len(names) > 50
    assert names - set(re.findall(r"\w+", " ".join(samples + POSTGRES_AND_DUCKDB).lower())) == set()
    assert names - set(re.findall(r"`(\w+)`", page)) == set()


@needs_sqlglot
@pytest.mark.parametrize("expression", ["strptime(s, '%Y')", "substr(s, -3, 2)", "concat(l, l)"])
def test_a_value_that_a_rule_cannot_keep_fails_the_model(rivet, expression):
    sink(with_sqlglot(rivet), "result", select_each([expression]))
    assert rivet.build(expect=1).model("result")["error"]["code"] == "sql_error"


def test_without_sqlglot_what_may_differ_is_refused(rivet):
    queries = [select_each([expression]) for expression in DUCKDB] + [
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


@needs_sqlglot
def test_sparks_sql_gives_sparks_values(lakehouse):
    others = [write(f"q{i}", sql=query) for i, query in enumerate(SPARK_QUERIES)]
    flowgroup(with_sqlglot(lakehouse), write(sql=select_each(SPARK)), *others)
    lakehouse.build()
    rows = lakehouse.sql("SELECT * FROM gold.summary ORDER BY id")
    assert by_expression(SPARK, rows) == SPARK
    for i, expected in enumerate(SPARK_QUERIES.values()):
        assert unordered(lakehouse.sql(f"SELECT * FROM gold.q{i}")) == unordered(expected)


def test_without_sqlglot_sparks_own_sql_is_refused(lakehouse):
    doubtful = [*SPARK, "'it''s'", "10L", "user", "trim('a', s)"]
    if lakehouse.engine == "duckdb":
        doubtful.remove("rank() OVER (ORDER BY x DESC)")
    views = [write(f"v{i}", sql=select_each([text])) for i, text in enumerate(doubtful)]
    flowgroup(lakehouse, *views)
    errors = lakehouse.build(expect=2).json["errors"]
    assert [(error["code"], error["line"]) for error in errors] == [
        ("other_dialect", line + 2) for line in range(len(views))
    ]


@needs_sqlglot
def test_duckdbs_sql_that_is_not_on_the_list_is_refused_by_name(rivet):
    for i, query in enumerate(REFUSED["duckdb"]):
        sink(with_sqlglot(rivet), f"q{i}", query)
    errors = {error["file"]: error for error in rivet.build(expect=2).json["errors"]}
    for i, name in enumerate(REFUSED["duckdb"].values()):
        error = errors[f"sinks/q{i}.sql"]
        assert (error["code"], error["line"]) == ("other_dialect", 4)
        assert name in error["message"] and "--dialect postgres" in error["hint"]


@needs_sqlglot
def test_sparks_sql_that_is_not_on_the_list_is_refused_by_name(lakehouse):
    views = [write(f"q{i}", sql=query) for i, query in enumerate(REFUSED["spark"])]
    flowgroup(with_sqlglot(lakehouse), *views)
    errors = lakehouse.build(expect=2).json["errors"]
    for error, name in zip(errors, REFUSED["spark"].values(), strict=True):
        assert name in error["message"]


@needs_sqlglot
def test_a_refusal_points_at_its_function(rivet):
    sink(with_sqlglot(rivet), "result", "SELECT x / 2 AS half,\n  age(d, t) AS age FROM samples")
    [error] = rivet.build(expect=2).json["errors"]
    assert (error["line"], error["column"]) == (5, 3)


@needs_sqlglot
@pytest.mark.parametrize(
    ("dialect", "query"),
    [
        ("spark", "SELECT 1 +* )"),
        ("klingon", "SELECT 1"),
    ],
)
def test_what_cannot_be_read_is_refused(rivet, dialect, query):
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
