"""Every query shape, under random changes, equals its query after an incremental refresh.

INGOT_TEST_SEED and INGOT_TEST_ROUNDS give a longer run, or another one.
"""

import os
import random
import signal
import threading

import psycopg
import pytest
from support import wait_until
from support.views import VIEW, declare_sources

SEED = int(os.environ.get("INGOT_TEST_SEED", "1"))
ROUNDS = int(os.environ.get("INGOT_TEST_ROUNDS", "8"))

TABLES = """
    CREATE TABLE sale (
        id serial PRIMARY KEY, shop int, item varchar(8), qty int, price numeric, at timestamptz,
        tags text[]);
    CREATE TABLE shop (shop int, region text, size bigint);
    CREATE TABLE refund (id serial, shop int, item varchar(8), qty int) PARTITION BY HASH (id);
    CREATE TABLE refund_0 PARTITION OF refund FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE refund_1 PARTITION OF refund FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    CREATE VIEW big_sale AS SELECT *, qty * 2 AS doubled FROM sale WHERE qty > 2;
    CREATE VIEW open_shop AS SELECT shop, upper(region) AS region FROM shop WHERE size > 0;
    CREATE VIEW shop_total (shop, total) AS SELECT shop, sum(doubled) FROM big_sale GROUP BY 1;
"""

SHAPES = {
    "projection": "SELECT id, qty + 1 AS more, to_json(item) AS item FROM sale WHERE qty % 2 = 0",
    "duplicates": "SELECT shop, item FROM sale WHERE qty > 1 OR item IS NULL",
    "grouped": """SELECT shop, count(*) AS n, min(qty), max(price), round(avg(qty), 3) AS mean,
        count(DISTINCT item) AS items, string_agg(item, ',' ORDER BY item) AS list,
        percentile_disc(0.5) WITHIN GROUP (ORDER BY qty) AS median,
        sum(qty) FILTER (WHERE qty > 3) AS large FROM sale GROUP BY shop""",
    "filtered_groups": "SELECT shop, item, sum(qty) FROM sale GROUP BY 1, 2 HAVING sum(qty) > 4",
    "hidden_group": "SELECT shop, sum(qty) FROM sale GROUP BY shop, item",
    "computed_group": """SELECT date_trunc('day', at) AS day, CASE WHEN qty > 3 AND shop > 2
        THEN 'a' ELSE lower(item) END AS kind, count(*) FROM sale GROUP BY 1, 2""",
    "numeric_group": "SELECT price, count(*) FROM sale GROUP BY price",
    "unique_rows": "SELECT DISTINCT shop, item FROM sale",
    "first_rows": "SELECT DISTINCT ON (shop) shop, id, qty FROM sale ORDER BY shop, qty, id",
    "windows": """SELECT id, shop, sum(qty) OVER (PARTITION BY shop ORDER BY id) AS running,
        rank() OVER w FROM sale WINDOW w AS (PARTITION BY item, shop ORDER BY qty)""",
    "hidden_partition": "SELECT id, sum(qty) OVER (PARTITION BY item) FROM sale",
    "latest_then_grouped": """SELECT item, count(*) FROM (SELECT *, row_number() OVER
        (PARTITION BY shop ORDER BY id DESC) AS n FROM sale) AS s WHERE n <= 2 GROUP BY item""",
    "window_on_groups": """SELECT shop, item, sum(sum(qty)) OVER (PARTITION BY shop) AS total
        FROM sale GROUP BY shop, item""",
    "union_all": """SELECT 'sale' AS kind, shop, qty FROM sale
        UNION ALL SELECT 'refund', shop, -qty FROM refund UNION ALL SELECT 'none', 0, 0""",
    "grouped_union": """SELECT shop, sum(qty) FROM (SELECT shop, qty FROM sale
        UNION ALL SELECT size, 1 FROM shop) AS both_tables GROUP BY shop""",
    "set_operations": """SELECT shop, item FROM sale EXCEPT ALL SELECT shop, item FROM refund
        UNION SELECT shop, region FROM shop""",
    "inner_join": "SELECT s.id, s.qty, h.region FROM sale s JOIN shop h ON h.shop = s.shop",
    "grouped_join": "SELECT region, sum(qty) FROM sale JOIN shop USING (shop) GROUP BY region",
    "three_tables": """SELECT h.region, r.item, count(*) FROM sale s, shop h, refund r
        WHERE s.shop = h.shop AND r.item = s.item AND r.qty < s.qty GROUP BY 1, 2""",
    "self_join": """SELECT a.item, sum(b.qty) FROM sale a JOIN sale b ON a.qty = b.shop
        GROUP BY a.item""",
    "lookup": """SELECT s.id, h.region FROM sale s
        LEFT JOIN shop h ON h.shop = s.shop AND h.size > 1""",
    "grouped_lookup": """SELECT coalesce(h.region, '?') AS region, sum(s.qty) FROM sale s
        LEFT JOIN open_shop h USING (shop) GROUP BY 1""",
    "chained_lookups": """SELECT r.item, count(*) FROM sale s LEFT JOIN shop h USING (shop)
        LEFT JOIN refund r ON r.qty = h.size GROUP BY 1""",
    "anti_join": """SELECT s.id FROM sale s LEFT JOIN refund r USING (shop, item)
        WHERE r.id IS NULL""",
    "right_join": """SELECT s.item, count(h.shop) FROM sale s RIGHT JOIN shop h ON s.shop = h.size
        GROUP BY 1""",
    "full_join": """WITH sold AS (SELECT shop, sum(qty) AS sold FROM sale GROUP BY 1),
        back (shop, back) AS (SELECT shop, sum(qty) FROM refund GROUP BY 1)
        SELECT * FROM sold FULL JOIN back USING (shop)""",
    "grouped_full_join": """SELECT h.region, r.item, count(*) FROM shop h
        FULL JOIN refund r ON r.shop = h.shop GROUP BY 1, 2""",
    "above_average": """SELECT s.id FROM sale s JOIN (SELECT shop, avg(qty) FROM sale GROUP BY 1) a
        ON a.shop = s.shop AND s.qty > a.avg""",
    "through_views": """SELECT h.region, max(t.total) FROM open_shop h
        LEFT JOIN shop_total t ON t.shop = h.shop GROUP BY 1""",
    "unnested": """SELECT s.shop, t.tag, v.n FROM sale s, unnest(s.tags) AS t (tag),
        (VALUES (1), (2)) AS v (n) WHERE s.qty > v.n""",
}

SHOPS = [None, *range(12)]
ITEMS = [None, "", "a", "A", "it's", 'b"\\', "c,d", "é"]
VALUES = {
    "sale": {
        "shop": SHOPS,
        "item": ITEMS,
        "qty": [None, *range(8)],
        "price": [None, "1.0", "1.00", "2.5", "7", "NaN"],
        "at": [None, *(f"2026-04-0{day} {hour}:00+02" for day in (1, 2, 3) for hour in (1, 13))],
        "tags": [None, "{}", "{x}", "{x,y,NULL}"],
    },
    "shop": {"shop": SHOPS, "region": [None, *"nNsew"], "size": [None, *range(5)]},
    "refund": {"shop": SHOPS, "item": ITEMS, "qty": [None, *range(8)]},
}


def insert(connection, chance, table):
    values = [chance.choice(choices) for choices in VALUES[table].values()]
    marks = ", ".join(["%s"] * len(values))
    connection.execute(f"INSERT INTO {table} ({', '.join(VALUES[table])}) VALUES ({marks})", values)


def change(connection, chance, table):
    """Inserts a row, or updates or deletes one or a few."""
    kind = chance.choice(["insert", "insert", "update", "update", "delete"])
    if kind == "insert":
        insert(connection, chance, table)
        return
    column = chance.choice(list(VALUES[table]))
    if table == "refund":
        table = chance.choice(["refund", "refund_0", "refund_1"])
    some = f"""ctid IN (SELECT ctid FROM {table} ORDER BY md5(ctid::text || {chance.random()})
        LIMIT {chance.randint(1, 2)})"""
    if kind == "delete":
        connection.execute(f"DELETE FROM {table} WHERE {some}")
    else:
        value = chance.choice(VALUES[table.split("_")[0]][column])
        connection.execute(f"UPDATE {table} SET {column} = %s WHERE {some}", [value])


@pytest.fixture
def shapes(project):
    project.sql(TABLES)
    declare_sources(project, *VALUES)
    chance = random.Random(SEED)
    connection = project.connect(options="-c timezone=UTC")
    for table, count in {"sale": 40, "shop": 10, "refund": 15}.items():
        for _ in range(count):
            insert(connection, chance, table)
    for name, query in SHAPES.items():
        project.model(name, query, f"{VIEW}, refresh_policy incremental")
    project.build()
    return connection


def refresh_and_compare(project, connection):
    """Returns how each view was refreshed."""
    result = project.run("refresh", "--json")
    for name, query in SHAPES.items():
        row = "SELECT to_jsonb(r) FROM"
        stored, fresh = f"{row} {name} AS r", f"{row} ({query}) AS r"
        differences = f"({stored} EXCEPT ALL {fresh}) UNION ALL ({fresh} EXCEPT ALL {stored})"
        assert connection.execute(differences).fetchall() == [], (name, result.model(name))
    return {name: result.model(name)["refresh"] for name in SHAPES}


def test_random_changes_are_replayed_incrementally(project, shapes):
    chance = random.Random(SEED)
    incremental = set()
    for _ in range(ROUNDS):
        for table in chance.sample(list(VALUES), chance.randint(1, 3)):
            for _ in range(chance.randint(1, 4)):
                change(shapes, chance, table)
        kinds = refresh_and_compare(project, shapes)
        assert "full" not in kinds.values()
        incremental |= {name for name, kind in kinds.items() if kind == "incremental"}
    assert incremental == set(SHAPES)


def test_a_truncate_refreshes_only_its_readers_in_full(project, shapes):
    chance = random.Random(SEED)
    shapes.execute("TRUNCATE refund_1")
    insert(shapes, chance, "sale")
    expected = {name: "full" if "refund" in SHAPES[name] else "incremental" for name in SHAPES}
    assert refresh_and_compare(project, shapes) == expected

    for table in VALUES:
        insert(shapes, chance, table)
    assert set(refresh_and_compare(project, shapes).values()) == {"incremental"}


def test_writers_and_kills_during_refreshes_lose_nothing(project, shapes):
    stop = threading.Event()
    failures = []

    def write(seed):
        chance = random.Random(seed)
        connection = project.connect()
        while not stop.is_set():
            try:
                # The pause inside makes commits arrive in another order than their writes.
                with connection.transaction(force_rollback=chance.random() < 0.1):
                    change(connection, chance, chance.choice(list(VALUES)))
                    stop.wait(chance.random() * 0.05)
            except psycopg.errors.DeadlockDetected:
                pass
            except psycopg.Error as error:
                failures.append(error)

    writers = [threading.Thread(target=write, args=[SEED * 100 + n]) for n in range(2)]
    for writer in writers:
        writer.start()
    try:
        replacing = "SELECT 1 FROM pg_locks WHERE relation = %s::regclass AND NOT granted"
        for name in random.Random(SEED).sample(list(SHAPES), 2):
            project.run("refresh")
            # Held up at its write, the refresh has read its logs when it is killed.
            with project.connect() as blocker, blocker.transaction():
                for table in VALUES:
                    shapes.execute(f"UPDATE {table} SET shop = shop")
                blocker.execute(f"LOCK TABLE {name} IN SHARE MODE")
                process = project.start("refresh")
                wait_until(lambda name=name: shapes.execute(replacing, [name]).fetchall())
                process.send_signal(signal.SIGKILL)
                process.finish(expect=-signal.SIGKILL)
    finally:
        stop.set()
        for writer in writers:
            writer.join()

    assert failures == []
    assert "full" not in refresh_and_compare(project, shapes).values()
    assert set(refresh_and_compare(project, shapes).values()) == {"none"}
