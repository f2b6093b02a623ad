"""A view that is pointed at a new table gives what it gave."""

import pytest

CASELESS = {
    "using": "SELECT count(*) FROM people JOIN guests USING (name)",
    "natural": "SELECT count(*) FROM people NATURAL JOIN guests",
    "in": "SELECT count(*) FROM people WHERE name IN (SELECT name FROM guests)",
    "list": "SELECT count(*) FROM people WHERE name IN ('KIT', 'LOU')",
    "case": "SELECT CASE name WHEN 'KIT' THEN 1 ELSE 0 END FROM people",
    "distinct": "SELECT count(*) FROM people WHERE name IS NOT DISTINCT FROM 'KIT'",
    "nullif": "SELECT count(*) - count(nullif(name, 'KIT')) FROM people",
}


def identity(project, name):
    return project.sql("SELECT %s::regclass::oid", [name])


@pytest.fixture
def people(project):
    project.sql(
        "CREATE SCHEMA ext; CREATE EXTENSION citext SCHEMA ext;"
        "CREATE TABLE guests AS SELECT 'KIT'::ext.citext AS name"
    )
    project.model("people", "SELECT 'kit'::ext.citext AS name, 1 AS age")
    project.build()
    return project


@pytest.mark.parametrize("age", ["2", "2::bigint"], ids=["same columns", "another type"])
def test_operators_off_the_search_path_are_kept_by_a_swap(people, age):
    for name, query in CASELESS.items():
        aged = f"SELECT q.*, age FROM ({query}) AS q (n), people"
        people.sql(f"SET search_path = public, ext; CREATE VIEW by_{name} AS {aged}")
    before = identity(people, "people")
    people.model("people", f"SELECT 'kit'::ext.citext AS name, {age} AS age")
    people.build()

    for name in CASELESS:
        assert people.sql(f"TABLE by_{name}") == [(1, 2)], name
    assert identity(people, "people") != before


def test_a_table_is_refilled_under_a_view_that_would_gain_an_operator(people):
    people.sql(f"CREATE VIEW exact AS {CASELESS['using']}")
    people.sql(f"ALTER DATABASE {people.address.dbname} SET search_path = public, ext")
    people.model("people", "SELECT 'kit'::ext.citext AS name, 2 AS age")
    people.build()
    assert people.sql("SELECT count, age FROM exact, people") == [(0, 2)]


def test_a_table_is_refilled_under_a_view_whose_text_does_not_bind(people):
    query = "SELECT count(*) FROM people WHERE (name, age) >= ('KIT', 2)"
    people.sql(f"SET search_path = public, ext; CREATE VIEW later AS {query}")
    people.model("people", "SELECT 'kit'::ext.citext AS name, 2 AS age")
    people.build()
    assert people.sql("TABLE later") == [(1,)]


POSITIONAL = [
    "SELECT d - c AS balance FROM books AS x (d, c)",
    'SELECT "d }" - c AS balance FROM books AS "x (" ("d }", c)',
    "SELECT d - c AS balance FROM (books CROSS JOIN (SELECT) AS nothing) AS x (d, c)",
]


@pytest.mark.parametrize("kind", ["table", "view"])
@pytest.mark.parametrize("view", POSITIONAL)
def test_columns_do_not_move_under_a_positional_alias(project, kind, view):
    project.model("books", "SELECT 5 AS debit, 2 AS credit", f"materialized {kind}")
    project.build()
    project.sql(f"CREATE VIEW balance AS {view}")

    project.model("books", "SELECT 2 AS credit, 5 AS debit", f"materialized {kind}")
    error = project.build(expect=1).model("books")["error"]
    assert error["code"] == "dependent_views" and "position" in error["detail"]
    assert project.sql("TABLE balance") == [(3,)]

    project.model("books", "SELECT 9 AS debit, 2 AS credit", f"materialized {kind}")
    project.build()
    assert project.sql("TABLE balance") == [(7,)]


def test_a_column_is_added_behind_a_positional_alias(project):
    project.model("books", "SELECT 5 AS debit, 2 AS credit")
    project.build()
    project.sql(f"CREATE VIEW balance AS {POSITIONAL[0]}")
    project.model("books", "SELECT 6 AS debit, 2 AS credit, 0 AS fee")
    project.build()
    assert project.sql("TABLE balance") == [(4,)]


def test_a_model_s_positional_alias_follows_its_own_sql(project):
    for columns, aliases in (
        ("5 AS debit, 2 AS credit", "d, c"),
        ("2 AS credit, 6 AS debit", "c, d"),
    ):
        project.model("books", f"SELECT {columns}")
        query = f'SELECT d - c AS balance FROM __ref("books") AS x ({aliases})'
        project.model("balance", query, "materialized view")
        project.build()
    assert project.sql("TABLE balance") == [(4,)]
