"""What a rebuild on DuckDB keeps of a table's rules, and of the views that read it."""

import pytest
from support.duckdb import DuckDBError

MERGE = "materialized incremental, incremental_strategy merge, unique_key [id]"


@pytest.fixture
def duck(duckdb_project):
    return duckdb_project


@pytest.fixture
def stock(duck):
    duck.model("stock", "SELECT 1 AS id, 5 AS qty, 9 AS price")
    duck.build()
    return duck


def rebuild(project, query, *flags, expect=0):
    project.model("stock", query)
    return project.run("build", *flags, expect=expect).stderr


@pytest.mark.parametrize("rule", ["", ", CHECK (id > 0)", ", twice int AS (id * 2)"])
def test_not_null_and_defaults_outlive_rebuilds(duck, rule):
    duck.sql(f"""CREATE SEQUENCE ids START 7;
                 CREATE TABLE stock (id int DEFAULT nextval('ids') PRIMARY KEY, gone int NOT NULL,
                     "a, b" text NOT NULL DEFAULT 'x)' UNIQUE, sizes int[] DEFAULT [1, 2]{rule})""")
    query = """SELECT {} AS "a, b", 1::bigint AS id, [3] AS sizes"""
    rebuild(duck, query.format("'y'"))
    rebuild(duck, query.format("'z'"))

    assert "NOT NULL" in rebuild(duck, query.format("NULL::text"), expect=1)

    duck.sql("INSERT INTO stock DEFAULT VALUES")
    assert duck.sql('SELECT id, "a, b", sizes FROM stock') == [(1, "z", [3]), (7, "x)", [1, 2])]
    with pytest.raises(DuckDBError, match="Duplicate"):
        duck.sql("INSERT INTO stock DEFAULT VALUES")


def test_checks_and_generated_columns_outlive_new_columns(duck):
    duck.sql("""CREATE TABLE stock (id int CHECK (id > 0), gone int CHECK (gone > 0),
                                    twice int AS (id * 2), half int AS (gone // 2))""")

    said = rebuild(duck, "SELECT 'a' AS label, 2::bigint AS id")

    assert said.count('column "gone" is gone') == 2
    assert "CHECK" in rebuild(duck, "SELECT 0 AS id", expect=1)
    assert duck.sql("FROM stock") == [("a", 2, 4)]
    rebuild(duck, "SELECT 2 AS id, 5 AS twice")
    assert duck.sql("FROM stock") == [(2, 5)]


def test_a_default_outlives_a_wider_key(duck):
    duck.sql("CREATE TABLE stock (id int PRIMARY KEY, qty int NOT NULL DEFAULT 3)")
    duck.model("stock", "SELECT 1 AS id, 1 AS qty", MERGE)
    duck.build("--adopt")
    duck.model("stock", "SELECT 5000000000 AS id, 2 AS qty", MERGE)
    duck.build()
    duck.sql("INSERT INTO stock (id) VALUES (0)")
    assert duck.sql("FROM stock ORDER BY id") == [(0, 3), (1, 1), (5000000000, 2)]


@pytest.mark.parametrize(
    "helper, query",
    [
        ("", "SELECT qty FROM (SELECT 1 WHERE true) AS one, main.stock"),
        ("", "SELECT qty FROM query_table('st' || 'ock')"),
        ("CREATE MACRO rows_of() AS TABLE FROM stock", "SELECT qty FROM rows_of()"),
        ("CREATE MACRO rows_of(t) AS TABLE FROM query_table(t)", "SELECT qty FROM rows_of(stock)"),
        (
            "CREATE MACRO a() AS (SELECT max(qty) FROM stock); CREATE MACRO bi.b() AS a()",
            "SELECT bi.b()",
        ),
    ],
)
def test_a_view_is_seen_however_it_reaches_the_table(stock, helper, query):
    stock.sql(f"CREATE SCHEMA bi; {helper}; CREATE VIEW bi.outside AS {query}")
    assert stock.run("plan", "--json").model("stock")["outside_views"] == ["bi.outside"]
    assert "bi.outside" in rebuild(stock, "SELECT 1 AS id", expect=1)
    assert stock.sql("FROM bi.outside") == [(5,)]


def test_a_macro_that_a_hook_defines_is_followed(stock):
    hook = "CREATE MACRO m() AS TABLE FROM stock; CREATE VIEW outside AS SELECT qty FROM m()"
    stock.model("stock", "SELECT 1 AS id", f'pre_hooks ["{hook}"]')
    assert "outside" in stock.run("build", expect=1).stderr


def test_a_view_that_only_has_the_name_is_no_dependent(stock):
    file = stock.write("gone.csv", "stock\n1\n")
    stock.sql(f"""CREATE SCHEMA bi; CREATE TABLE bi.stock AS SELECT 1 AS qty;
                  CREATE VIEW bi.own AS SELECT qty FROM bi.stock;
                  CREATE VIEW inner_one AS WITH stock AS (SELECT 1) FROM stock;
                  CREATE VIEW stale AS SELECT stock FROM '{file}'""")
    file.unlink()
    assert stock.run("plan", "--json").model("stock").get("outside_views", []) == []
    rebuild(stock, "SELECT 1 AS id")


@pytest.mark.parametrize(
    "view",
    [
        "AS SELECT b FROM stock AS s (a, b)",
        "(a, b) AS FROM stock",
        "AS SELECT b FROM (FROM plain) AS s (a, b)",
        "AS WITH s (a, b) AS (FROM stock) SELECT b FROM s",
        "AS WITH s AS (FROM stock) SELECT b FROM s AS t (a, b)",
        "AS SELECT b FROM rows_of() AS s (a, b)",
        "AS SELECT second()",
        "AS SELECT #2 FROM stock",
        "AS FROM stock ORDER BY 2 LIMIT 1",
        "AS SELECT 0 AS a, 0 AS b, 0 AS c UNION ALL FROM stock UNION ALL SELECT 1, 1, 1",
    ],
)
def test_a_view_that_counts_columns_stops_them_from_moving(stock, view):
    stock.sql(f"""CREATE VIEW plain AS FROM stock; CREATE MACRO rows_of() AS TABLE FROM stock;
                  CREATE MACRO second() AS (SELECT b FROM stock AS s (a, b));
                  CREATE VIEW counting {view}; CREATE VIEW reader AS FROM counting""")
    rows = stock.sql("FROM counting")
    moved = "SELECT 1 AS id, 9 AS price, 5 AS qty"

    assert "main.counting" in rebuild(stock, moved, expect=1)

    assert stock.sql("FROM counting") == rows
    rebuild(stock, moved, "--drop-dependents")
    assert stock.sql("SELECT view_name FROM duckdb_views() WHERE NOT internal") == [("plain",)]


def test_columns_may_move_where_no_view_counts_them(stock):
    stock.sql("""CREATE VIEW a (x) AS FROM stock;
                 CREATE VIEW b (x, y) AS SELECT price, qty FROM stock ORDER BY 2;
                 CREATE VIEW c AS SELECT qty, z FROM stock, (VALUES (1, 2)) AS given (y, z);
                 CREATE VIEW d AS FROM stock UNION ALL BY NAME SELECT 1 AS qty""")
    rebuild(stock, "SELECT 1 AS id, 9 AS price, 5 AS qty, 0 AS more")
    assert stock.sql("SELECT a.x, b.x, b.y, c.qty FROM a, b, c") == [(1, 9, 5, 5)]


@pytest.mark.parametrize("work", ["UPDATE {} SET id = 2", "CREATE INDEX own ON {} (id)"])
def test_rules_outlive_a_plugin_that_works_on_its_staged_table(duck, work):
    duck.sql("CREATE TABLE stock (id int NOT NULL, qty int DEFAULT 3)")
    duck.write(
        "materializations/busy.py",
        f"""
def materialize(ctx):
    staged = ctx.stage(ctx.sql)
    with ctx.adapter.transaction():
        ctx.adapter.execute({work!r}.format(staged))
        ctx.promote(staged)
""",
    )
    duck.model("stock", "SELECT 2 AS id, 1 AS qty", "materialized busy")
    duck.build()
    duck.sql("INSERT INTO stock (id) VALUES (4)")
    assert duck.sql("FROM stock ORDER BY id") == [(2, 1), (4, 3)]
    with pytest.raises(DuckDBError, match="NOT NULL"):
        duck.sql("INSERT INTO stock DEFAULT VALUES")
