"""The PostgreSQL adapter: connecting, state, errors and types."""

from urllib.parse import quote

import pytest
from support import wait_until


def test_a_role_that_may_create_no_schema_builds_in_its_own(project):
    role = project.role("builder")
    project.sql(f"""
        CREATE SCHEMA mine AUTHORIZATION {role};
        REVOKE TEMPORARY ON DATABASE {project.address.dbname} FROM PUBLIC;
    """)
    project.connect_through(project.address.but(user=role))
    project.configure('[targets.dev]\nschema = "mine"')
    project.model(
        "counts", "SELECT 1 AS n", "materialized incremental, incremental_strategy append"
    )
    project.model("shown", 'SELECT n FROM __ref("counts")', "materialized view")

    refused = project.run("build", expect=2)
    assert "state_schema" in refused.stderr
    assert "GRANT CREATE ON DATABASE" in refused.stderr

    project.configure('[settings]\nstate_schema = "mine"')
    project.build()
    project.build()
    assert project.sql("TABLE mine.shown") == [(1,), (1,)]


def test_another_role_s_state_names_the_grant_that_is_missing(project):
    project.model("counts", "SELECT 1 AS n")
    project.build()
    project.connect_through(project.address.but(user=project.role()))

    assert 'GRANT USAGE ON SCHEMA "_ingot"' in project.run("build", expect=2).stderr


def test_workers_create_one_schema_together(project):
    for name in "abcd":
        project.model(name, "SELECT 1 AS n FROM pg_sleep(0.05)", 'schema "New Place"')

    project.build("--concurrency", "4")

    assert len(project.sql("SELECT FROM pg_tables WHERE schemaname = 'New Place'")) == 4


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://{user}:{encoded}@{host}/postgres",
        "postgresql://{user}:{plain}@{host}/postgres",
        "postgresql:/{user}:{encoded}@{host}/postgres",
        "postgresql://{user}:{encoded}@{host}/postgres?nonsense=1",
    ],
)
def test_a_password_is_in_no_error(project, url):
    password = "hunter/two@three"
    parts = {
        "user": project.role(password="another"),
        "plain": password,
        "encoded": quote(password, safe=""),
        "host": quote(project.address.host, safe=""),
    }
    project.settings["connections"]["main"] = {"url": url.format(**parts)}
    project.configure("")
    project.model("counts", "SELECT 1 AS n")

    result = project.run("build", "--verbose", expect=2)

    assert "error" in result.stderr
    assert "hunter" not in result.stdout + result.stderr
    assert "three" not in result.stdout + result.stderr


def test_a_mistyped_connection_key_is_refused_with_its_spelling(project):
    project.configure('[connections.main]\ndbnme = "shop"')
    project.model("counts", "SELECT 1 AS n")

    assert 'did you mean "dbname"' in project.run("build", expect=2).stderr


@pytest.mark.parametrize(
    "header", ["materialized table", "materialized view", "columns (a (type text))"]
)
def test_an_error_points_past_wide_characters_at_the_user_s_line(project, header):
    project.model("broken", f"SELECT '{'ü' * 40}' AS a,\n  missing AS b,\n  1 AS c", header)

    error = project.build(expect=1).model("broken")["error"]

    assert (error["line"], error["column"], error["sqlstate"]) == (3, 3, "42703")


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("varchar(2)", "'{}'"),
        ("CHAR(2)", "'{}'"),
        ('"character varying(2)[]"', "ARRAY['{}']"),
        ("code", "'{}'"),
        ('"code[]"', "ARRAY['{}']"),
    ],
)
def test_a_declared_length_never_cuts_text(project, declared, value):
    project.sql("CREATE DOMAIN code AS varchar(2)")
    header = f"columns (c (type {declared}))"
    project.model("codes", f"SELECT {value.format('ab')} AS c", header)
    project.build()
    stored = project.sql("SELECT c::text FROM codes")

    project.model("codes", f"SELECT {value.format('xyz')} AS c", header)

    assert "too long" in project.build(expect=1).model("codes")["error"]["message"]
    assert project.sql("SELECT c::text FROM codes") == stored


def test_a_domain_or_enum_column_is_no_change_of_schema(project):
    project.sql("CREATE DOMAIN code AS varchar(2); CREATE TYPE mood AS ENUM ('calm')")
    project.model(
        "moods",
        "SELECT 'ab'::code AS c, 'calm'::mood AS m, ARRAY['calm'::mood] AS all_moods",
        "materialized incremental, incremental_strategy merge, unique_key m, on_schema_change fail",
    )

    project.build()
    project.build()

    assert len(project.sql("TABLE moods")) == 1


WIDENINGS = [
    ("1::smallint", "1::bigint", "bigint"),
    ("1::bigint", "1::int", "bigint"),
    ("1::int", "1::numeric(6,2)", "numeric(12,2)"),
    ("1::numeric(8,3)", "1::numeric(6,1)", "numeric(8,3)"),
    ("1::numeric(8,3)", "1::numeric", "numeric"),
    ("1::real", "1::int", "double precision"),
    ("'a'::varchar(2)", "'a'::varchar(5)", "character varying(5)"),
    ("'a'::char(4)", "'a'::varchar(2)", "text"),
    ("'a'::text", "'a'::varchar(5)", "text"),
    ("current_date", "localtimestamp", "timestamp without time zone"),
    ("now()::timestamptz(0)", "now()", "timestamp with time zone"),
    ("ARRAY[1]", "ARRAY[1::bigint]", "bigint[]"),
]


def test_a_column_widens_to_what_holds_both_types(project):
    for side in (0, 1):
        columns = ", ".join(f"{pair[side]} AS c{i}" for i, pair in enumerate(WIDENINGS))
        project.model(
            "wide", f"SELECT {columns}", "materialized incremental, incremental_strategy append"
        )
        project.build()

    types = project.sql("""
        SELECT format_type(atttypid, atttypmod) FROM pg_attribute
        WHERE attrelid = 'wide'::regclass AND attnum > 0 ORDER BY attnum
    """)
    assert types == [(widened,) for _, _, widened in WIDENINGS]


def test_a_small_delta_probes_a_large_table_s_index(project):
    header = (
        "materialized incremental, incremental_strategy merge, unique_key id, "
        "indexes [(columns [id], unique true)]"
    )
    rows = "SELECT id, {0} AS n FROM generate_series(1, 50000, {1}) AS id"
    project.model("big", rows.format(1, 1), header)
    project.build()

    project.model("big", rows.format(2, 10), header)
    project.build()

    assert project.sql("SELECT count(*) FROM big WHERE n = 2") == [(5000,)]
    scans = "SELECT FROM pg_stat_user_tables WHERE relname = 'big' AND idx_scan >= 5000"
    wait_until(lambda: project.sql(scans), "the index scans to be counted")


def test_a_copy_to_or_from_the_client_does_not_hang_a_hook(project):
    project.sql("CREATE TABLE loaded (n int)")
    project.model("out", "SELECT 1 AS n", 'pre_hooks ["COPY (SELECT 1) TO STDOUT"]')
    project.model("into", "SELECT 1 AS n", 'pre_hooks ["COPY loaded FROM STDIN"]')

    result = project.build(expect=1)

    assert [result.model(name)["status"] for name in ("out", "into")] == ["success", "failed"]


def test_a_build_reads_no_more_of_the_catalog_among_thousands_of_views(project):
    project.model("counts", "SELECT 1 AS n", "indexes [(columns [n])]")
    project.model("merged", "SELECT 1 AS n", "materialized incremental, unique_key n")
    project.model("fresh", 'SELECT n FROM __ref("merged")', "materialized materialized_view")
    project.model("viewed", 'SELECT n FROM __ref("counts")', "materialized view")
    project.build()
    session = project.connect()
    for first in range(0, 5000, 500):
        session.execute(";".join(f"CREATE VIEW v{first + i} AS SELECT 1" for i in range(500)))
    session.execute("SELECT pg_stat_force_next_flush()")
    # The catalogs that have a row or more for each view.
    rows_read = """
        SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_sys_tables
        WHERE relname IN ('pg_attribute', 'pg_depend', 'pg_rewrite', 'pg_type')
    """
    others = "SELECT FROM pg_stat_activity WHERE application_name = 'ingot'"
    (before,) = session.execute(rows_read).fetchone()

    project.build("--concurrency", "1")

    wait_until(lambda: not session.execute(others).fetchall(), "the build's session to report")
    assert 0 < session.execute(rows_read).fetchone()[0] - before < 2000


def test_a_pipeline_that_fills_the_socket_both_ways_does_not_deadlock(project):
    project.sql("""CREATE FUNCTION echo(words text) RETURNS boolean LANGUAGE plpgsql
        AS $$ BEGIN RAISE NOTICE '%', words; RETURN false; END $$""")
    project.model("m", "SELECT 1 AS id")
    for number in range(20):
        query = f"""SELECT * FROM __ref("m") WHERE echo('{"x" * 200_000}')"""
        project.write(f"audits/singular/a{number}.sql", f"AUDIT ();\n{query}")

    assert [audit["outcome"] for audit in project.build().model("m")["audits"]] == ["pass"] * 20
