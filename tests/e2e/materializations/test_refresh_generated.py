"""Random nestings of every operator equal their query after each refresh.

INGOT_TEST_SEED gives another set of queries.
"""

import os
import random

from support.views import VIEW, declare_sources

SEED = int(os.environ.get("INGOT_TEST_SEED", "1"))
TABLES = ["t0", "t1", "t2"]
COLUMNS = ["a", "b", "c"]
JOINS = ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]


def expression(chance, columns):
    one, other = chance.choice(columns), chance.choice(columns)
    return chance.choice([one, one, one, one, f"{one} % 3", f"coalesce({one}, {other}, 0)"])


def condition(chance, columns):
    one, other = chance.choice(columns), chance.choice(columns)
    return chance.choice(
        [f"{one} > 0", f"({one} IS NULL OR {other} < 4)", f"{one} IS DISTINCT FROM {other} + 1"]
    )


def select(chance, outputs, rest):
    shuffled = chance.sample(outputs, 3)
    named = (f"({output})::int AS {name}" for output, name in zip(shuffled, COLUMNS, strict=True))
    return f"SELECT {', '.join(named)} {rest}"


def join(chance, depth):
    """A FROM clause of two or three relations, and its columns."""
    sql, columns = f"{relation(chance, depth)} AS r0", [f"r0.{name}" for name in COLUMNS]
    for alias in ["r1", "r2"][: chance.randint(1, 2)]:
        new = [f"{alias}.{name}" for name in COLUMNS]
        on = f"ON {chance.choice(columns)} = {chance.choice(new)}"
        on += chance.choice(["", "", f" AND {condition(chance, columns + new)}"])
        sql += f" {chance.choice(JOINS)} {relation(chance, depth)} AS {alias} {on}"
        columns += new
    return sql, columns


def query(chance, depth):
    """Three integer columns, a, b and c, whose values SQL does not leave open."""
    kind = chance.choice(["project", "project", "group", "distinct", "window", "first", "set"])
    if kind == "set":
        operator = chance.choice(["UNION ALL", "UNION ALL", "UNION", "EXCEPT", "INTERSECT ALL"])
        return f"({query(chance, depth - 1)}) {operator} ({query(chance, depth - 1)})"
    source, columns = f"{relation(chance, depth - 1)} AS r", COLUMNS
    if chance.random() < 0.4:
        source, columns = join(chance, depth - 1)
    elif chance.random() < 0.2:
        source += f" {chance.choice(JOINS)} {relation(chance, depth - 1)} AS s (a, d, e) USING (a)"
        columns = [*COLUMNS, "d", "e"]
    rest = f"FROM {source} WHERE {chance.choice(['true', condition(chance, columns)])}"
    x, y, z = (expression(chance, columns) for _ in range(3))
    if kind == "group":
        having = chance.choice(["", "HAVING count(*) > 1"])
        second = chance.choice([y, "count(*)"])
        return select(chance, [x, second, f"max({z})"], f"{rest} GROUP BY {x}, {y} {having}")
    if kind == "window":
        return select(chance, [y, chance.choice([x, z]), f"min({z}) OVER (PARTITION BY {x})"], rest)
    if kind == "first":
        order = ", ".join([x, *columns])
        return select(chance, [x, y, z], f"{rest} ORDER BY {order}").replace(
            "SELECT", f"SELECT DISTINCT ON ({x})", 1
        )
    plain = select(chance, [x, y, z], rest)
    return plain.replace("SELECT", "SELECT DISTINCT", 1) if kind == "distinct" else plain


def relation(chance, depth):
    if depth <= 0 or chance.random() < 0.4:
        return chance.choice(TABLES)
    return f"({query(chance, depth)})"


def test_generated_queries_equal_their_views(project):
    chance = random.Random(SEED)
    connection = project.connect()

    def insert(table):
        row = [chance.choice([None, *range(9)]) for _ in COLUMNS]
        connection.execute(f"INSERT INTO {table} VALUES (%s, %s, %s)", row)

    for table in TABLES:
        connection.execute(f"CREATE TABLE {table} (a int, b int, c int)")
        for _ in range(8):
            insert(table)
    declare_sources(project, *TABLES)
    queries = {f"view_{number}": query(chance, 3) for number in range(30)}
    for name, sql in queries.items():
        project.model(name, sql, VIEW)
    built = project.build()
    provable = [name for name in queries if built.model(name)["reason"] == "first build"]
    assert len(provable) > len(queries) / 3

    for _ in range(4):
        for table in chance.sample(TABLES, chance.randint(1, 3)):
            if chance.random() < 0.7:
                insert(table)
            if chance.random() < 0.7:
                victim = f"SELECT ctid FROM {table} OFFSET {chance.randrange(8)} LIMIT 1"
                connection.execute(f"DELETE FROM {table} WHERE ctid = ({victim})")
        result = project.run("refresh", "--json")
        for name in provable:
            assert result.model(name)["refresh"] != "full", result.model(name)["reason"]
            stored, fresh = f"TABLE {name}", f"({queries[name]})"
            both = f"({stored} EXCEPT ALL {fresh}) UNION ALL ({fresh} EXCEPT ALL {stored})"
            assert connection.execute(both).fetchall() == [], queries[name]
