"""examples/partitioned, built against an installed Ingot."""

import pytest
from support import REPOSITORY, wait_until
from support.authoring import assert_passes_kit, build_plugin, install

SAME_ROWS = "(TABLE raw EXCEPT ALL TABLE made) UNION ALL (TABLE made EXCEPT ALL TABLE raw)"


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("partitioned")
    source = REPOSITORY / "examples" / "partitioned"
    return build_plugin(source, folder / "build", install(folder / "prefix"))


@pytest.fixture
def shop(project, plugin):
    project.env["INGOT_PLUGIN_PATH"] = plugin
    project.sql(
        """CREATE TABLE raw AS SELECT id, DATE '2026-01-01' + id AS day, id * 2 AS amount
           FROM generate_series(0, 89) AS id"""
    )
    return project


def build(project, keys="partition_by day", expect=0):
    project.model("made", "SELECT * FROM raw", f"materialized partitioned, {keys}")
    return project.build("--adopt", expect=expect).model("made")


def old_snapshot(project):
    session = project.connect()
    session.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    return session


def writers(project):
    """From each partition to the transactions that wrote its rows."""
    sql = "SELECT tableoid::regclass::text, array_agg(DISTINCT xmin::text) FROM made GROUP BY 1"
    return dict(project.sql(sql))


def test_only_the_partitions_that_changed_are_rewritten(shop):
    assert build(shop)["rows_affected"] == 90
    before = writers(shop)
    assert sorted(before) == ["made__20260101", "made__20260201", "made__20260301"]
    assert build(shop)["partitions_replaced"] == 0

    shop.sql("UPDATE raw SET amount = NULL WHERE day = '2026-02-10'")
    assert build(shop)["rows_affected"] == 28
    assert [name for name, ids in writers(shop).items() if ids != before[name]] == [
        "made__20260201"
    ]
    assert shop.sql(SAME_ROWS) == []


def test_partitions_come_and_go_with_their_rows(shop):
    build(shop)
    shop.sql("DELETE FROM raw WHERE day < '2026-02-01'")
    shop.sql("INSERT INTO raw VALUES (1, '2026-07-04', 1), (2, NULL, 2), (3, 'infinity', 3)")
    session = old_snapshot(shop)
    assert build(shop)["partitions_replaced"] == 2
    assert session.execute("SELECT count(*) FROM made").fetchone() == (90,)
    session.close()
    assert shop.sql(SAME_ROWS) == []

    def is_freed():
        shop.sql("VACUUM made")
        return shop.sql("SELECT pg_relation_size('made__20260101')") == [(0,)]

    wait_until(is_freed, "vacuum")
    build(shop)
    assert shop.sql("SELECT inhrelid::regclass::text FROM pg_inherits ORDER BY 1") == [
        ("made__20260201",),
        ("made__20260301",),
        ("made__20260701",),
        ("made__default",),
    ]
    assert shop.sql(SAME_ROWS) == [] and build(shop)["partitions_replaced"] == 0


@pytest.mark.parametrize(
    "change", ["ALTER amount TYPE bigint", "ALTER amount TYPE text", "RENAME amount TO total"]
)
def test_an_old_snapshot_sees_the_new_rows_when_columns_change(shop, change):
    build(shop)
    shop.sql(f"UPDATE raw SET amount = 1; ALTER TABLE raw {change}")
    session = old_snapshot(shop)

    build(shop)

    rows = session.execute("TABLE made ORDER BY id").fetchall()
    assert rows == shop.sql("TABLE raw ORDER BY id")


def test_a_new_grain_waits_for_old_snapshots(shop):
    build(shop)
    shop.configure('[settings]\nlock_wait = "100ms"')
    session = old_snapshot(shop)
    keys = "partition_by day, partition_grain year"

    assert "older snapshot" in build(shop, keys, expect=1)["error"]["detail"]

    assert session.execute("SELECT count(*) FROM made").fetchone() == (90,)
    session.execute("COMMIT")
    build(shop, keys)
    assert list(writers(shop)) == ["made__20260101"] and shop.sql(SAME_ROWS) == []


def test_a_table_becomes_partitioned_and_changes_shape_under_its_view_and_grant(shop):
    role = shop.role()
    shop.sql(
        f"""CREATE TABLE made AS TABLE raw; CREATE VIEW total AS SELECT sum(id) FROM made;
            GRANT SELECT ON made, total TO {role}"""
    )
    build(shop, "partition_by id, partition_size 50, indexes [(columns [id], unique true)]")
    assert sorted(writers(shop)) == ["made__0", "made__50"]

    shop.sql("ALTER TABLE raw ALTER amount TYPE text, ADD note text; UPDATE raw SET id = id - 1")
    build(shop, "partition_by id, partition_size 100")
    assert sorted(writers(shop)) == ["made__0", "made__minus100"]
    assert shop.sql(SAME_ROWS) == []
    seen = shop.connect(role).execute("SELECT count(*), (TABLE total) FROM made").fetchone()
    assert seen == (90, sum(range(-1, 89)))


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ("partition_by day, columns (amount (audits [unique]))", "audit"),
        ("partition_by dya", '"dya"'),
        ("partition_by id", "partition key"),
    ],
)
def test_a_refused_build_changes_nothing(shop, keys, complaint):
    build(shop)
    before = writers(shop)
    shop.sql("UPDATE raw SET amount = 1")
    assert complaint in build(shop, keys, expect=1)["error"]["message"]
    assert writers(shop) == before


def test_a_table_with_a_policy_is_not_left_unpartitioned_in_silence(shop):
    shop.sql("CREATE TABLE made AS TABLE raw LIMIT 1; ALTER TABLE made ENABLE ROW LEVEL SECURITY")
    assert build(shop, expect=1)["error"]["code"] == "cannot_replace"
    assert shop.sql("SELECT count(*) FROM made") == [(1,)]


@pytest.mark.sweep
def test_it_passes_the_kit(shop):
    assert_passes_kit(shop, "partitioned")
