"""A materialized view follows all that its query depends on, and repairs its edited rows."""

import pytest
from support.loading import bag
from support.views import VIEW, add_totals, create_orders, refresh, totals

RIGHT = {1: 3, 2: 7, 3: 11}
RATE = "CREATE OR REPLACE FUNCTION rate() RETURNS int IMMUTABLE LANGUAGE sql RETURN"
GROSS = "CREATE FUNCTION gross(n int) RETURNS int IMMUTABLE LANGUAGE"

# An expression, what it needs, and a change to something that the query does not name.
CHANGES = {
    "callee": ("gross(qty)", f"{RATE} 2; {GROSS} sql RETURN qty_of(n) * rate()", f"{RATE} 3"),
    "argument": (
        "scaled(qty)",
        "CREATE FUNCTION scaled(n int, by int = 2) RETURNS int IMMUTABLE RETURN n * by",
        "CREATE OR REPLACE FUNCTION scaled(n int, by int = 3) RETURNS int IMMUTABLE RETURN n * by",
    ),
    "configuration": (
        "to_tsvector('mine', 'running ' || qty)",
        "CREATE TEXT SEARCH CONFIGURATION mine (COPY = english)",
        "ALTER TEXT SEARCH CONFIGURATION mine ALTER MAPPING FOR asciiword WITH simple",
    ),
    "default_configuration": (
        "to_tsvector('running ' || qty)",
        "SELECT 1",
        "DO $$BEGIN EXECUTE format('ALTER TEXT SEARCH CONFIGURATION %s DROP MAPPING FOR asciiword',"
        " get_current_ts_config()); END$$",
    ),
    "dictionary": (
        "to_tsvector('plain', 'the ' || qty)",
        """CREATE TEXT SEARCH DICTIONARY words (TEMPLATE = simple);
        CREATE TEXT SEARCH CONFIGURATION plain (COPY = simple);
        ALTER TEXT SEARCH CONFIGURATION plain ALTER MAPPING FOR asciiword WITH words""",
        "ALTER TEXT SEARCH DICTIONARY words (STOPWORDS = english)",
    ),
    "field": (
        "to_jsonb(ROW(qty)::wrapped)",
        "CREATE TYPE wrapped AS (old int)",
        "ALTER TYPE wrapped RENAME ATTRIBUTE old TO new",
    ),
}


def refreshes(project):
    return {m["name"]: m["refresh"] for m in project.run("refresh", "--json").json["models"]}


def test_a_view_follows_what_its_query_depends_on_at_any_depth(project):
    create_orders(project)
    project.sql("CREATE FUNCTION qty_of(n int) RETURNS int IMMUTABLE RETURN n")
    for name, (expression, setup, _) in CHANGES.items():
        project.sql(setup)
        project.model(name, f'SELECT id, {expression} AS x FROM __source("orders")', VIEW)
    project.build()
    project.sql(f"{RATE} 2; UPDATE orders SET qty = 9 WHERE id = 1")
    assert refreshes(project) == dict.fromkeys(CHANGES, "incremental")
    for name, (expression, _, change) in CHANGES.items():
        project.sql(change)
        found = refreshes(project)
        assert found[name] == "full" and (found["callee"] == "none" or name == "callee")
        assert bag(project, f'"{name}"', "id, x::text") == bag(
            project, "orders", f"id, ({expression})::text"
        )


def test_a_function_of_the_project_is_followed_to_what_it_calls(project):
    create_orders(project)
    project.sql(f"{RATE} 2; {GROSS} sql RETURN n * rate()")
    for name, body in [("inner_one", "gross(n)"), ("outer_one", '__udf("inner_one")(n)')]:
        header = "FUNCTION (arguments (n INTEGER), returns INTEGER);"
        project.write(f"functions/sql/{name}.sql", f"{header}\n{body}")
    query = 'SELECT id AS customer, __udf("outer_one")(qty) AS qty FROM __source("orders")'
    project.model("totals", query, VIEW)
    project.build()
    assert project.build().model("totals")["refresh"] == "none"
    project.sql(f"{RATE} 3")
    assert refresh(project)["refresh"] == "full"
    assert totals(project) == {n: n * 3 for n in range(1, 7)}


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("plpgsql AS 'BEGIN RETURN n * (SELECT rate FROM rates); END'", "cannot be followed"),
        ("sql AS 'SELECT n * rate FROM rates'", "cannot be followed"),
        ("sql RETURN n * (SELECT rate FROM rates)", "reads a table"),
    ],
)
def test_a_function_that_may_hide_a_change_makes_every_refresh_full(project, body, reason):
    create_orders(project)
    project.sql(f"CREATE TABLE rates AS SELECT 2 AS rate; {GROSS} {body}")
    project.sql("CREATE FUNCTION above(n int) RETURNS int IMMUTABLE RETURN gross(n)")
    policy = "incremental" if "followed" in reason else "auto"
    query = 'SELECT id AS customer, above(qty) AS qty FROM __source("orders")'
    project.model("totals", query, f"{VIEW}, refresh_policy {policy}")
    project.build()
    project.sql("UPDATE rates SET rate = 3")
    assert reason in refresh(project)["reason"]
    assert totals(project) == {n: n * 3 for n in range(1, 7)}


def test_a_function_of_an_extension_is_trusted(project):
    create_orders(project)
    project.sql("CREATE EXTENSION citext")
    query = """SELECT id, strpos(qty::text::citext, '1'::citext) AS x FROM __source("orders")"""
    project.model("totals", query, VIEW)
    project.build()
    assert refresh(project)["refresh"] == "none"


def test_rows_that_are_changed_by_hand_are_repaired(project):
    create_orders(project)
    add_totals(project)
    project.build()
    for edit in [
        "UPDATE totals SET qty = 0 WHERE customer = 2",
        "DELETE FROM totals WHERE customer = 2",
        "INSERT INTO totals VALUES (9, 9)",
        "ALTER TABLE totals DISABLE TRIGGER USER; UPDATE totals SET qty = 0",
    ]:
        project.sql(edit)
        assert project.run("plan", "--json").model("totals")["refresh"] == "full"
        assert "outside a refresh" in refresh(project)["reason"]
        assert totals(project) == RIGHT
    project.sql("UPDATE orders SET qty = qty; GRANT SELECT (qty) ON totals TO PUBLIC")
    project.sql("DELETE FROM totals WHERE false")
    assert [refresh(project)["refresh"] for _ in range(2)] == ["incremental", "none"]


def test_an_edit_that_commits_after_a_refresh_is_repaired_by_the_next(project):
    create_orders(project)
    add_totals(project)
    project.build()
    with project.connect() as editor, editor.transaction():
        editor.execute("UPDATE totals SET qty = 0 WHERE customer = 2")
        project.sql("UPDATE orders SET qty = qty WHERE customer = 1")
        assert refresh(project)["refresh"] == "incremental"
    assert refresh(project)["refresh"] == "full"
    assert totals(project) == RIGHT


def test_rows_that_an_unlogged_view_loses_in_a_crash_are_repaired(restartable_project):
    project = restartable_project
    create_orders(project)
    add_totals(project)
    project.build()
    project.sql("ALTER TABLE totals SET UNLOGGED")
    assert [refresh(project)["refresh"] for _ in range(2)] == ["full", "none"]
    project.sql("CHECKPOINT")
    project.server.restart()
    assert totals(project) == {}
    assert "lost its rows" in refresh(project)["reason"]
    assert totals(project) == RIGHT
