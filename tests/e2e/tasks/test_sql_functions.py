"""An edited SQL function takes the place of the earlier one."""

from decimal import Decimal

import pytest

FUNCTIONS = "SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace ORDER BY 1"


def define(project, body, arguments="net INTEGER", returns="NUMERIC(9,2)", name="gross"):
    header = f"FUNCTION (arguments ({arguments}), returns {returns});"
    project.write(f"functions/sql/{name}.sql", f"{header}\n{body}\n")


@pytest.mark.parametrize(
    "change",
    [{"arguments": "net NUMERIC"}, {"returns": "INTEGER"}, {"arguments": "base INTEGER"}],
    ids=["argument type", "result", "argument name"],
)
def test_callers_get_the_edited_function(any_project, change):
    define(any_project, "net * 1.1")
    any_project.model("stored", 'SELECT __udf("gross")(100) AS v')
    any_project.model("shown", 'SELECT __udf("gross")(100) AS v', "materialized view")
    any_project.build()
    any_project.sql("CREATE VIEW theirs AS SELECT gross(100) AS v")
    define(any_project, f"{change.get('arguments', 'net').split()[0]} * 1.2", **change)
    any_project.run("plan")
    any_project.build()
    for relation in ("stored", "shown", "theirs"):
        assert any_project.sql(f"SELECT v FROM {relation}") == [(120,)]
    if any_project.engine == "postgres":
        assert any_project.sql(FUNCTIONS) == [("gross",)]


def test_a_caller_that_no_longer_fits_keeps_the_earlier_function_until_it_goes(project):
    define(project, "net * 1.1")
    project.build()
    project.sql("CREATE VIEW theirs AS SELECT gross(100) AS v")
    define(project, "net * rate", "net INTEGER, rate NUMERIC")
    assert "theirs" in project.run("build").stderr
    assert project.sql("SELECT v, gross(100, 2) FROM theirs") == [(110, 200)]
    project.sql("DROP VIEW theirs")
    project.build()
    assert project.sql(FUNCTIONS) == [("gross",)]


def test_only_ingots_own_overloads_go(project):
    project.sql(
        "CREATE FUNCTION gross(net text) RETURNS text LANGUAGE sql AS 'SELECT net';"
        # This is how the first release wrote a function.
        "CREATE FUNCTION gross(net integer) RETURNS numeric LANGUAGE sql"
        " AS 'SELECT CAST((net * 1.1) AS NUMERIC)'"
    )
    define(project, "net * 1.2", "net NUMERIC")
    project.build()
    assert project.sql("SELECT gross(100), gross(text 'x')") == [(120, "x")]


def test_a_hand_made_function_is_overwritten_only_with_adopt(any_project):
    any_project.sql(
        "CREATE FUNCTION gross(net integer) RETURNS numeric LANGUAGE sql RETURN net * 7"
        if any_project.engine == "postgres"
        else "CREATE MACRO gross(net) AS net * 7"
    )
    define(any_project, "net * 2")
    assert "--adopt" in any_project.run("build", expect=1).stderr
    assert any_project.sql("SELECT gross(1)") == [(7,)]
    any_project.build("--adopt")
    define(any_project, "net * 3")
    any_project.build()
    assert any_project.sql("SELECT gross(1)") == [(3,)]


def test_a_macro_of_the_first_release_needs_no_flag(duckdb_project):
    duckdb_project.sql("CREATE MACRO gross(net) AS CAST((net * 7) AS NUMERIC(9,2))")
    define(duckdb_project, "net * 2")
    duckdb_project.build()
    assert duckdb_project.sql("SELECT gross(1)") == [(2,)]


def test_a_replaced_function_keeps_its_grants(project):
    allowed, other = project.role(), project.role()
    define(project, "net")
    project.build()
    project.sql(
        f"REVOKE ALL ON FUNCTION gross FROM PUBLIC; GRANT ALL ON FUNCTION gross TO {allowed}"
    )
    define(project, "net", "net BIGINT")
    project.build()
    may = "has_function_privilege(%s, 'gross(bigint)', 'EXECUTE')"
    assert project.sql(f"SELECT {may}, {may}", (allowed, other)) == [(True, False)]


def test_a_function_is_as_immutable_and_parallel_safe_as_its_body(project):
    project.sql(
        "CREATE TABLE rates AS SELECT 2 AS rate; CREATE SEQUENCE serial;"
        "CREATE VIEW dice AS SELECT random() AS roll"
    )
    bodies = {
        "arithmetic": ("net * 1.2", "is"),
        "spelled": ("length(CAST(net AS text))", "is"),
        "nested": ('__udf("arithmetic")(net)', "is"),
        "dated": ("length(CAST(date '2024-01-01' + net AS text))", "ss"),
        "clocked": ("extract(year FROM current_date)", "ss"),
        "worded": ("date 'today' - date '2024-01-01'", "ss"),
        "looked_up": ("(SELECT rate FROM rates)", "ss"),
        "rolled": ("(SELECT roll FROM dice)", "vr"),
        "counted": ("nextval('serial')", "vu"),
    }
    for name, (body, _) in bodies.items():
        define(project, body, name=name)
    project.build()
    found = project.sql(
        "SELECT proname, provolatile::text || proparallel::text FROM pg_proc"
        " WHERE pronamespace = 'public'::regnamespace"
    )
    assert dict(found) == {name: traits for name, (_, traits) in bodies.items()}


def test_what_stores_a_functions_results_follows_an_edit_of_one_that_it_calls(project):
    project.sql("CREATE TABLE raw AS SELECT 100 AS net")
    project.write("sources/raw.yml", "sources:\n  - {name: raw, change_capture: true}\n")
    define(project, "net * 1.1", name="inner_rate")
    define(project, '__udf("inner_rate")(net)')
    query = 'SELECT net, __udf("gross")(net) AS v FROM __source("raw")'
    project.model("kept", query, "materialized materialized_view")
    project.build()
    project.sql("CREATE INDEX ON raw (gross(net))")
    define(project, "net * 1.2", name="inner_rate")
    project.build()
    assert project.sql("SELECT v FROM kept") == [(120,)]
    by_index = "SET enable_seqscan = off; SELECT net FROM raw WHERE gross(net) = 120"
    assert project.sql(by_index) == [(100,)]


def test_a_bare_numeric_result_keeps_its_digits(any_project):
    define(any_project, "net * 0.00042", returns="NUMERIC")
    any_project.model("stored", 'SELECT __udf("gross")(1) AS v')
    any_project.build()
    assert any_project.sql("SELECT v FROM stored") == [(Decimal("0.00042"),)]


@pytest.mark.parametrize(
    ("argument", "returns", "fits", "result", "lost"),
    [
        ("TEXT", "VARCHAR(3)", "'abc'", "abc", "'abcdef'"),
        ("NUMERIC", "INTEGER", "2.0", "2", "2.6"),
        ("TEXT", "TIMESTAMP", "'2024-07-01'", "2024-07-01 00:00:00", "'2024-07-01 10:00:00-05'"),
    ],
)
def test_a_result_is_not_cut_to_its_type(any_project, argument, returns, fits, result, lost):
    define(any_project, "net", f"net {argument}", returns)
    any_project.model("stored", f'SELECT __udf("gross")({fits}) AS v')
    any_project.build()
    any_project.model("stored", f'SELECT __udf("gross")({lost}) AS v')
    error = any_project.build(expect=1).model("stored")["error"]
    assert (error["code"], lost.strip("'") in error["message"]) == ("lossy_conversion", True)
    assert any_project.sql("SELECT CAST(v AS text) FROM stored") == [(result,)]


def test_a_checked_result_is_worked_out_once(any_project):
    any_project.sql("CREATE SEQUENCE serial")
    define(any_project, "concat(net, nextval('serial'))", "net TEXT", "VARCHAR(3)")
    any_project.model("stored", """SELECT __udf("gross")('A') AS v FROM generate_series(1, 2)""")
    any_project.build()
    assert any_project.sql("SELECT v FROM stored ORDER BY v") == [("A1",), ("A2",)]


def test_a_checked_result_stays_immutable(project):
    define(project, "extract(year FROM net)", "net DATE", "INTEGER")
    project.build()
    project.sql(
        "CREATE TABLE days AS SELECT date '2024-01-01' AS d; CREATE INDEX ON days (gross(d))"
    )
    assert project.sql("SELECT gross(d) FROM days") == [(2024,)]


@pytest.mark.parametrize("type", ["BIGINT", "NUMERIC", "DOUBLE PRECISION"])
def test_an_argument_has_the_room_of_its_type(any_project, type):
    define(any_project, "net * 100000", f'net "{type}"', "BIGINT")
    any_project.model("stored", 'SELECT __udf("gross")(100000) AS v')
    any_project.build()
    assert any_project.sql("SELECT v FROM stored") == [(10**10,)]
