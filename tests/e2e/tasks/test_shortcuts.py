"""Work that a build on PostgreSQL leaves out when it can, and the cases in which it must not."""

import pytest

MERGE = "materialized incremental, incremental_strategy merge, unique_key [id]"

# Each alone on a table {t}, with a query that is true for as long as the table has it.
COLUMN = "SELECT {} FROM pg_attribute WHERE attrelid = '{{t}}'::regclass AND attname = 'note'"
TABLE = "SELECT {} FROM pg_class WHERE oid = '{{t}}'::regclass"
ATTACHMENTS = {
    "ALTER TABLE {t} SET (fillfactor = 70)": TABLE.format("reloptions IS NOT NULL"),
    "ALTER TABLE {t} SET (toast.autovacuum_enabled = false)": TABLE.format(
        "(SELECT reloptions IS NOT NULL FROM pg_class AS c WHERE c.oid = pg_class.reltoastrelid)"
    ),
    "ALTER TABLE {t} REPLICA IDENTITY FULL": TABLE.format("relreplident = 'f'"),
    "ALTER TABLE {t} ENABLE ROW LEVEL SECURITY": TABLE.format("relrowsecurity"),
    "ALTER TABLE {t} FORCE ROW LEVEL SECURITY": TABLE.format("relforcerowsecurity"),
    "ALTER TABLE {t} ADD CHECK (id > 0)": TABLE.format("relchecks = 1"),
    "ALTER TABLE {t} ADD CHECK (true)": TABLE.format("relchecks = 1"),
    "REVOKE TRUNCATE ON {t} FROM CURRENT_USER": TABLE.format("relacl::text !~ 'D'"),
    "CREATE TABLE {t}_parent (); ALTER TABLE {t} INHERIT {t}_parent": (
        "SELECT count(*) = 1 FROM {t}_parent"
    ),
    "CREATE TYPE {t}_row AS (id int, note text); ALTER TABLE {t} OF {t}_row": TABLE.format(
        "reloftype <> 0"
    ),
    "CREATE FUNCTION {t}_id({t}) RETURNS int RETURN $1.id": "SELECT {t}_id({t}) = 1 FROM {t}",
    "CREATE RULE r AS ON UPDATE TO {t} DO INSTEAD NOTHING": TABLE.format("relhasrules"),
    "CREATE TABLE {t}_log (); CREATE RULE r AS ON UPDATE TO {t}_log DO DELETE FROM {t}": (
        "SELECT count(*) = 1 FROM pg_rules WHERE tablename = '{t}_log'"
    ),
    "ALTER TABLE {t} ALTER note SET DEFAULT ''": COLUMN.format("atthasdef"),
    "ALTER TABLE {t} ALTER note SET STATISTICS 0": COLUMN.format("attstattarget = 0"),
    "ALTER TABLE {t} ALTER note SET STORAGE MAIN": COLUMN.format("attstorage = 'm'"),
    "ALTER TABLE {t} ALTER note SET COMPRESSION pglz": COLUMN.format("attcompression = 'p'"),
    "ALTER TABLE {t} ALTER note SET (n_distinct = 3)": COLUMN.format(
        "'n_distinct=3' = ANY (attoptions)"
    ),
}


def test_a_table_with_a_single_attachment_is_not_taken_for_a_bare_one(project):
    tables = {f"t{number}": case for number, case in enumerate(ATTACHMENTS.items())}
    for name in tables:
        project.model(name, "SELECT 1 AS id, 'a' AS note")
    project.build()
    with project.connect() as connection:
        for name, (attach, _) in tables.items():
            connection.execute(attach.format(t=name))
        project.build()
        for name, (attach, check) in tables.items():
            assert connection.execute(check.format(t=name)).fetchall() == [(True,)], attach


@pytest.fixture
def viewed(project):
    project.sql("CREATE TABLE raw AS SELECT 1 AS id")
    project.model(
        "v", "SELECT count(*) AS n FROM (SELECT DISTINCT * FROM raw) AS r", "materialized view"
    )
    project.build()
    return project


def test_an_unchanged_view_waits_for_no_reader(viewed):
    viewed.configure('[settings]\nlock_wait = "0s"')
    with viewed.connect() as reader, reader.transaction():
        reader.execute("TABLE v")
        viewed.build()
    assert viewed.sql("SELECT viewname FROM pg_views WHERE schemaname = 'public'") == [("v",)]


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE raw ADD note text; INSERT INTO raw VALUES (1, 'other')",
        "ALTER TABLE raw RENAME TO old; CREATE TABLE raw AS VALUES (1), (2)",
        "CREATE OR REPLACE VIEW v AS SELECT 9::bigint AS n; INSERT INTO raw VALUES (2)",
    ],
)
def test_a_view_is_replaced_when_the_same_sql_means_something_else(viewed, change):
    viewed.sql(change)
    viewed.build()
    assert viewed.sql("TABLE v") == [(2,)]


def test_a_commit_awaits_the_disk_unless_it_only_drops_a_delta(viewed):
    viewed.model("m", "TABLE raw", MERGE)
    viewed.build()
    viewed.sql("""
        CREATE FUNCTION tell() RETURNS event_trigger LANGUAGE plpgsql AS $$
        BEGIN RAISE WARNING 'awaits the disk: %', current_setting('synchronous_commit'); END $$;
        CREATE EVENT TRIGGER tell ON sql_drop WHEN TAG IN ('DROP TABLE') EXECUTE FUNCTION tell()""")
    viewed.env["PGOPTIONS"] = "-c synchronous_commit=on"

    assert "awaits the disk: off" in viewed.run("build").stderr
    viewed.sql("INSERT INTO raw VALUES (2)")
    assert "awaits the disk: on" in viewed.run("build").stderr


def test_state_is_written_only_when_there_is_news(viewed):
    viewed.model("m", "TABLE raw", MERGE)
    viewed.build()

    def rewritten_by(change):
        versions = "SELECT relation_name, xmin::text FROM _ingot.ingot_state"
        viewed.sql(change)
        before = set(viewed.sql(versions))
        viewed.build()
        return {name for name, _ in set(viewed.sql(versions)) - before}

    assert rewritten_by("SELECT") == set()
    assert rewritten_by("INSERT INTO raw VALUES (2)") == {"m"}
    assert rewritten_by("DROP TABLE m; CREATE TABLE m AS TABLE raw") == {"m"}
