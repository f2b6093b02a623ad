"""Where a swap would shed something, the same table is refilled."""

import random
from collections import Counter

import psycopg
import pytest

ROWS = "SELECT id, {0} AS cents FROM generate_series(1, {1}) AS id"

TRIGGER = """
    CREATE FUNCTION on_write() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {0}; END $$;
    CREATE TRIGGER watchful BEFORE INSERT ON prices FOR EACH ROW EXECUTE FUNCTION on_write();
"""

NO_TRIGGERS = pytest.mark.on_citus(skip="a distributed table takes no triggers")
PARTITIONED = pytest.mark.on_citus(layout="distributed")
MARKS = {"trigger": NO_TRIGGERS, "parent": PARTITIONED, "partitions": PARTITIONED}

ATTACHMENTS = {
    "policy": "CREATE POLICY cheap ON prices USING (cents < 9)",
    "row security": "ALTER TABLE prices ENABLE ROW LEVEL SECURITY",
    "trigger": TRIGGER.format("RETURN new"),
    "outbound key": "ALTER TABLE prices ADD FOREIGN KEY (id) REFERENCES parts",
    "native view": "CREATE MATERIALIZED VIEW frozen AS TABLE prices",
    "bound function": ""
    "CREATE FUNCTION total() RETURNS bigint RETURN (SELECT sum(cents) FROM prices)",
    "row type": "CREATE TABLE archive (price prices)",
    "statistics": "CREATE STATISTICS together ON id, cents FROM prices",
    "publication": "ALTER TABLE prices ADD PRIMARY KEY (id); "
    "CREATE PUBLICATION feed FOR TABLE prices",
    "keyless publication": "CREATE PUBLICATION feed FOR TABLES IN SCHEMA public",
    "parent": "ALTER TABLE every_price ATTACH PARTITION prices FOR VALUES FROM (0) TO (10)",
    "partitions": "DROP TABLE prices; "
    "CREATE TABLE prices (id int, cents int) PARTITION BY HASH (id);"
    "CREATE TABLE piece PARTITION OF prices FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
}


def attach(project, name):
    if name == "outbound key":
        project.sql("CREATE TABLE parts (id int PRIMARY KEY)")
        project.sql("INSERT INTO parts SELECT generate_series(1, 9)")
        project.spread("parts")
    elif name == "parent":
        project.sql("CREATE TABLE every_price (id int, cents int) PARTITION BY RANGE (id)")
        project.spread("every_price", by="id")
    project.sql(ATTACHMENTS[name])
    if name == "partitions":
        project.spread("prices", by="id")


def identity(project):
    return project.sql("SELECT 'prices'::regclass::oid")


def rebuild(project, query, expect=0):
    project.model("prices", query)
    return project.run("build", expect=expect)


@pytest.fixture
def prices(project):
    rebuild(project, ROWS.format(5, 2))
    return project


def rows(project):
    return project.sql("SELECT * FROM prices ORDER BY id")


@pytest.mark.parametrize(
    "attachment",
    [pytest.param(name, marks=MARKS.get(name, ())) for name in ATTACHMENTS],
)
def test_a_table_with_an_attachment_stays_the_same_object(prices, attachment):
    attach(prices, attachment)
    before = identity(prices)

    rebuild(prices, ROWS.format(6, 3))

    assert identity(prices) == before
    assert rows(prices) == [(1, 6), (2, 6), (3, 6)]
    assert (
        prices.sql("SELECT FROM pg_tables WHERE tablename LIKE '%ingot%' AND schemaname = 'public'")
        == []
    )


def test_a_policy_and_a_native_view_still_work_after_a_refill(prices):
    for attachment in ("policy", "row security", "native view"):
        attach(prices, attachment)
    prices.sql("GRANT SELECT ON prices TO PUBLIC")

    rebuild(prices, "SELECT id, 5 * id AS cents FROM generate_series(1, 3) AS id")

    assert prices.connect(prices.role()).execute("TABLE prices").fetchall() == [(1, 5)]
    assert prices.sql("REFRESH MATERIALIZED VIEW frozen; SELECT sum(cents) FROM frozen") == [(30,)]


@NO_TRIGGERS
def test_a_trigger_still_fires_after_a_refill(prices):
    prices.sql(TRIGGER.format("ASSERT new.cents > 0, 'no gifts'; RETURN new"))

    rebuild(prices, ROWS.format(6, 1))

    with pytest.raises(psycopg.Error, match="no gifts"):
        prices.sql("INSERT INTO prices VALUES (2, 0)")


def test_a_refill_changes_columns_that_nothing_needs(prices):
    prices.sql(
        "CREATE POLICY low ON prices USING (id < 9); CREATE VIEW costs AS SELECT cents FROM prices"
    )

    rebuild(prices, "SELECT 'new' AS note, 1 AS id, DATE '2026-01-02' AS cents")
    assert prices.sql("SELECT prices::text FROM prices") == [("(1,2026-01-02,new)",)]
    assert prices.sql("SELECT cents::text FROM costs") == [("2026-01-02",)]

    rebuild(prices, "SELECT 1 AS id, DATE '2026-01-03' AS cents")
    assert prices.sql("SELECT prices::text FROM prices") == [("(1,2026-01-03)",)]


@pytest.mark.parametrize(
    ("attachment", "query", "named"),
    [
        ("policy", "SELECT 1 AS id", "cheap"),
        ("policy", "SELECT 1 AS id, 'free' AS cents", "cheap"),
        pytest.param("trigger", "SELECT 1 AS id", "watchful", marks=NO_TRIGGERS),
        ("native view", "SELECT 1 AS id", "frozen"),
        pytest.param(
            "outbound key",
            "SELECT 1 AS cents",
            "prices_id_fkey",
            marks=pytest.mark.on_citus(layout="reference"),
        ),
    ],
)
def test_columns_that_rule_a_refill_out_name_the_object(prices, attachment, query, named):
    attach(prices, attachment)

    assert named in rebuild(prices, query, expect=1).stderr
    assert rows(prices) == [(1, 5), (2, 5)]


@NO_TRIGGERS
@pytest.mark.parametrize("body", ["RETURN NULL", "new.cents := 0; RETURN new"])
def test_a_trigger_that_changes_the_rows_fails_the_model(prices, body):
    prices.sql(TRIGGER.format(body))

    assert "watchful" in rebuild(prices, ROWS.format(6, 2), expect=1).stderr
    assert rows(prices) == [(1, 5), (2, 5)]


def refer(project):
    project.sql("ALTER TABLE prices ADD PRIMARY KEY (id); CREATE TABLE sales (price int)")
    project.spread("sales", by="price")
    project.sql("""
        ALTER TABLE sales ADD FOREIGN KEY (price) REFERENCES prices ON DELETE CASCADE;
        INSERT INTO sales VALUES (2);
    """)


@pytest.fixture
def referred(prices):
    refer(prices)
    return prices


def test_under_a_foreign_key_rows_change_by_key_and_nothing_cascades(referred):
    rebuild(referred, "SELECT id, 6 AS cents FROM generate_series(2, 3) AS id")

    assert rows(referred) == [(2, 6), (3, 6)]
    assert referred.sql("TABLE sales") == [(2,)]
    assert referred.sql("DELETE FROM prices; TABLE sales") == []


def test_a_row_that_is_referred_to_may_not_vanish(referred):
    refused = rebuild(referred, ROWS.format(6, 1), expect=1)

    assert "sales_price_fkey" in refused.stderr
    assert "(id)=(2)" in refused.stderr
    assert rows(referred) == [(1, 5), (2, 5)]
    assert referred.sql("TABLE sales") == [(2,)]


def test_a_repeated_key_under_a_foreign_key_changes_nothing(referred):
    rebuild(referred, "SELECT 2 AS id, 5 AS cents FROM generate_series(1, 2)", expect=1)

    assert rows(referred) == [(1, 5), (2, 5)]


@pytest.mark.on_citus(layout="reference")
def test_rows_that_refer_to_their_own_table_may_change_parents(project):
    tree = "SELECT * FROM (VALUES ({0}, NULL), (2, {0})) AS v (id, parent)"
    rebuild(project, tree.format(1))
    project.sql("""
        ALTER TABLE prices ADD PRIMARY KEY (id);
        ALTER TABLE prices ADD FOREIGN KEY (parent) REFERENCES prices ON DELETE CASCADE
    """)

    rebuild(project, tree.format(3))

    assert rows(project) == [(2, 3), (3, None)]


@pytest.mark.on_citus(skip="no column of a distributed table can be made an identity")
def test_generated_columns_are_left_to_the_engine_and_identities_move_on(prices):
    prices.sql("""
        ALTER TABLE prices ALTER id SET NOT NULL, ALTER id ADD GENERATED ALWAYS AS IDENTITY,
            ADD twice int GENERATED ALWAYS AS (cents * 2) STORED
    """)

    rebuild(prices, ROWS.format(6, 3))
    prices.sql("INSERT INTO prices (cents) VALUES (1)")

    assert rows(prices) == [(1, 6, 12), (2, 6, 12), (3, 6, 12), (4, 1, 2)]


@pytest.fixture
def builder(project):
    """A role that owns the target's schema and nothing else."""
    role = project.role("builder")
    project.sql(f"ALTER SCHEMA public OWNER TO {role}")
    project.connect_through(project.address.but(user=role))
    project.configure('[settings]\nstate_schema = "public"')
    rebuild(project, ROWS.format(5, 2))
    return role


def test_another_role_s_view_is_kept_by_a_refill(project, builder):
    project.sql("CREATE SCHEMA theirs; CREATE VIEW theirs.costs AS SELECT cents FROM prices")

    rebuild(project, ROWS.format(6, 1))
    assert project.sql("TABLE theirs.costs") == [(6,)]

    assert "theirs.costs" in rebuild(project, "SELECT 1 AS id", expect=1).stderr


def test_another_role_s_table_is_refilled_with_the_rights_that_it_gives(project, builder):
    project.sql(f"ALTER TABLE prices OWNER TO postgres; GRANT ALL ON prices TO {builder}")

    rebuild(project, ROWS.format(6, 1))

    assert rows(project) == [(1, 6)]
    assert project.sql("SELECT tableowner FROM pg_tables WHERE tablename = 'prices'") == [
        ("postgres",)
    ]


def test_forced_row_security_fails_the_model(project, builder):
    project.sql("""
        ALTER TABLE prices ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE POLICY first_only ON prices USING (id = 1);
    """)

    assert "row security" in rebuild(project, ROWS.format(6, 1), expect=1).stderr
    assert rows(project) == [(1, 5), (2, 5)]


def test_a_referring_table_that_cannot_be_read_loses_no_rows(project, builder):
    refer(project)

    assert "sales_price_fkey" in rebuild(project, ROWS.format(6, 1), expect=1).stderr
    assert project.sql("TABLE sales") == [(2,)]


@pytest.mark.on_citus(skip="a table that is spread is refilled whole")
def test_a_refill_writes_only_the_rows_that_differ(project):
    """The values are equal and yet unlike, or have no equality at all, and rows repeat."""
    choices = [
        ("1.1", "1.10", "NULL"),
        ("'0'::float8", "'-0'::float8"),
        ("'{\"a\":1}'::json", "'{\"a\": 1}'::json"),
        ("interval '30 days'", "interval '1 month'"),
    ]
    dice = random.Random(1)
    project.sql("CREATE TABLE raw (a numeric, b float8, c json, d interval)")
    project.model("kept", "TABLE raw", "materialized sink, write_strategy truncate_insert")
    project.build()

    def contents(table):
        return Counter(project.sql(f"SELECT t::text FROM {table} AS t"))

    for removed, added in [(0, 60), (0, 0), (5, 0), (0, 5), (4, 7), (9, 9), (99, 0)]:
        project.sql(f"DELETE FROM raw WHERE ctid IN (SELECT ctid FROM raw LIMIT {removed})")
        for _ in range(added):
            project.sql(f"INSERT INTO raw VALUES ({', '.join(map(dice.choice, choices))})")
        old, new = contents("kept"), contents("raw")
        places = set(project.sql("SELECT ctid::text, xmin::text FROM kept"))

        result = project.build().model("kept")

        assert contents("kept") == new
        assert result["rows_affected"] == (old - new).total() + (new - old).total()
        untouched = places & set(project.sql("SELECT ctid::text, xmin::text FROM kept"))
        assert len(untouched) == (old & new).total()
