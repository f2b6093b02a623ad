"""What a session is set to: for users' SQL, for Ingot's own reading, and after a hook."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
from support import PgBouncer

DEFAULTS = {
    "usual": [],
    "german": ["datestyle = German", "intervalstyle = sql_standard", "bytea_output = escape"],
    "short": [
        "datestyle = 'SQL, DMY'",
        "intervalstyle = postgres_verbose",
        "extra_float_digits = 0",
    ],
}
VALUES = (
    "date '2026-02-01' AS day, timestamptz '2026-02-01 10:00Z' AS moment, "
    "interval '-1 day -90 minutes' AS span, ARRAY[interval '1 day', NULL] AS spans, "
    "bytea 'a\\001' AS bytes"
)
SHOWN = f"SELECT concat(v, 0.1::float8 + 0.2) AS shown FROM (SELECT {VALUES}) AS v"


@pytest.fixture(params=["direct", "pooled"])
def route(request, project):
    """A function that gives the database its defaults, and returns the project that leads there."""

    def connect(*settings):
        for setting in ["timezone = UTC", *settings]:
            project.sql(f"ALTER DATABASE {project.address.dbname} SET {setting}")
        if request.param == "pooled":
            request.getfixturevalue("pgbouncer")
        return project

    return connect


def python_model(project, body, header=""):
    lines = "".join(f"    {line}\n" for line in body)
    project.write(
        "materializations/probe.py",
        f"import datetime\n\ndef materialize(ctx):\n{lines}    ctx.promote(ctx.stage(ctx.sql))\n",
    )
    project.model("probed", "SELECT 1 AS n", f"materialized probe, {header}")


@pytest.mark.parametrize("defaults", DEFAULTS)
def test_values_become_the_text_that_any_client_gets(route, defaults):
    routed = route(*DEFAULTS[defaults])
    [(expected,)] = routed.sql(SHOWN)
    routed.model("stored", SHOWN)
    routed.model("viewed", SHOWN, "materialized view")
    routed.model("added", SHOWN, "materialized incremental, incremental_strategy append")
    routed.build()
    routed.build()

    shown = routed.sql("TABLE stored UNION TABLE viewed UNION TABLE added")
    assert shown == [(expected,)]
    assert routed.run("query", "--json", SHOWN).json == [{"shown": expected}]


@pytest.mark.parametrize("defaults", DEFAULTS)
@pytest.mark.parametrize("by", ["database", "hook"])
def test_python_reads_the_same_values_in_any_format(route, defaults, by):
    hooks = ", ".join(f'"SET {setting}"' for setting in DEFAULTS[defaults] if by == "hook")
    routed = route(*(DEFAULTS[defaults] if by == "database" else []))
    routed.sql(f"CREATE TABLE kept AS SELECT {VALUES} LIMIT 0")
    statements = [
        f"SELECT {VALUES}, 0.1::float8 + 0.2, n::numeric FROM generate_series(2, 1, -1) AS n;",
        f"INSERT INTO kept SELECT {VALUES} RETURNING *",
    ]
    body = [f"rows = [tuple(row) for sql in {statements!r} for row in ctx.execute_sql(sql)]"]
    body += ["span = ctx.adapter.render_literal(datetime.timedelta(hours=-1))"]
    body += ["rows += [tuple(row) for row in ctx.execute_sql(f'SELECT {span}')]"]
    body += [f"open({str(routed.path / 'read')!r}, 'w').write(repr(rows))"]
    python_model(routed, body, f"pre_hooks [{hooks}]")
    routed.build()

    moment = datetime(2026, 2, 1, 10, tzinfo=UTC)
    span = -timedelta(days=1, minutes=90)
    values = (date(2026, 2, 1), moment, span, [timedelta(days=1), None], b"a\x01")
    rows = [(*values, 0.1 + 0.2, Decimal(n)) for n in (2, 1)] + [values, (timedelta(hours=-1),)]
    assert (routed.path / "read").read_text() == repr(rows)


def test_cursors_and_definitions_survive_a_style_that_does_not_read_back(route):
    # India's IST is read back as Israel's.
    project = route(*DEFAULTS["short"])
    project.configure('[settings]\ntimezone = "Asia/Kolkata"')
    project.sql("CREATE TABLE events AS SELECT timestamptz '2026-02-01 10:00Z' AS at")
    project.model("copied", "SELECT at, 0.1::float8 + 0.2 AS x FROM events")
    header = (
        "materialized incremental, incremental_strategy append, cursor at, cursor_type timestamp"
    )
    project.write("sources/events.yml", "sources:\n  - name: events\n    schema: public\n")
    project.model("added", 'SELECT * FROM __source("events")', header)
    project.build()
    project.sql(
        "ALTER TABLE copied ADD CHECK (at >= '2026-02-01 10:00Z');"
        "CREATE VIEW late AS SELECT count(*) FROM copied"
        " WHERE at > '2026-02-01 10:00Z' AND x = '0.30000000000000004';"
        "INSERT INTO events VALUES ('2026-02-01 11:00Z')"
    )
    project.build()
    assert project.sql("TABLE late UNION ALL SELECT count(*) FROM added") == [(1,), (2,)]


SETTINGS = (
    "SELECT current_setting('work_mem') AS memory, current_user::text AS who, "
    "coalesce(current_setting('app.tenant', true), '') AS tenant, "
    "current_setting('TimeZone') AS zone"
)


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("way", ["statements", "function"])
def test_what_a_hook_sets_lasts_for_its_model_and_no_longer(project, pooled, way):
    role = project.role("admin", options="SUPERUSER")
    sets = (
        f"SET work_mem = '77MB'; SET app.tenant = 'acme'; SET TimeZone = 'Japan'; SET ROLE {role}"
    )
    project.sql(f"CREATE FUNCTION enter() RETURNS void LANGUAGE plpgsql AS $$BEGIN {sets}; END$$")
    hook = sets if way == "statements" else "SELECT enter()"
    project.model("first", SETTINGS, f'pre_hooks ["{hook}"]')
    project.model("second", f'{SETTINGS} FROM __ref("first")')
    [before] = project.sql(SETTINGS)

    with PgBouncer(project.address, pool_size=1) as pooler:
        if pooled:
            project.connect_through(pooler.address)
        project.build("--concurrency", "1")
        with pooler.address.connect(options="") as other_client:
            assert other_client.execute(SETTINGS).fetchall() == [before]

    assert project.sql("TABLE first") == [("77MB", role, "acme", "Japan")]
    assert project.sql("TABLE second") == [(*before[:3], "UTC")]


def test_a_hook_s_local_setting_and_reset_are_heeded(route):
    routed = route()
    hooks = "SET work_mem = '77MB'; RESET work_mem; SELECT set_config('app.tenant', 'acme', true)"
    routed.model("m", SETTINGS, f'pre_hooks ["{hooks}"]')
    routed.build()
    assert routed.sql("SELECT memory, tenant FROM m") == [("4MB", "")]


@pytest.mark.parametrize("hook", ["{}", "BEGIN; {}; COMMIT"])
def test_a_hook_is_read_committed(route, hook):
    routed = route("default_transaction_isolation = serializable")
    routed.sql("CREATE TABLE seen (level text)")
    hook = hook.format("INSERT INTO seen SELECT current_setting('transaction_isolation')")
    routed.model("m", "SELECT 1 AS n", f'post_hooks ["{hook}"]')
    routed.build()
    assert routed.sql("TABLE seen") == [("read committed",)]


def test_a_hook_s_transaction_fails_as_a_whole(route):
    routed = route()
    routed.sql("CREATE TABLE kept AS SELECT 1 AS n")
    hook = "BEGIN; DELETE FROM kept; INSERT INTO kept VALUES (1 / 0); COMMIT"
    routed.model("m", "SELECT 1 AS n", f'pre_hooks ["{hook}"]')
    routed.build(expect=1)
    assert routed.sql("TABLE kept") == [(1,)]


@pytest.mark.parametrize(
    "setting", ["standard_conforming_strings = off", "client_encoding = LATIN1"]
)
def test_a_hook_may_not_change_how_text_is_read(route, setting):
    routed = route()
    routed.model("a", "SELECT 1 AS n", f'pre_hooks ["SET {setting}"]')
    routed.model("b", "SELECT 'é\\b' AS text")
    result = routed.build("--concurrency", "1", expect=1)
    assert "must stay" in result.model("a")["error"]["message"]
    assert routed.sql("TABLE b") == [("é\\b",)]


def test_idle_timeouts_spare_a_connection_that_waits_for_another(project, new_database):
    far = new_database()
    for setting in ("idle_session_timeout", "idle_in_transaction_session_timeout"):
        project.sql(f"ALTER DATABASE {far.dbname} SET {setting} = '200ms'")
    project.settings["connections"]["far"] = far.options
    project.configure('default_target = "dev"\n[targets.dev]\nconnection = "main"')
    project.model("sent", "SELECT 1 AS n FROM pg_sleep(0.5)", "materialized sink, catalog far")
    project.build()
    project.sql(f"ALTER DATABASE {far.dbname} RESET ALL")
    with far.connect() as connection:
        assert connection.execute("TABLE sent").fetchall() == [(1,)]


def test_a_connection_s_files_are_found_from_the_project(project):
    role = project.role("keeper", password="made-up", options="SUPERUSER")
    project.write("keys/pass", f"*:*:*:{role}:made-up\n").chmod(0o600)
    project.connect_through(project.address.but(user=role))
    project.configure('[connections.main]\npassfile = "keys/pass"')
    project.model("m", "SELECT current_user::text AS who")
    project.build(cwd=project.path / "models")
    assert project.sql("TABLE m") == [(role,)]


def test_a_merge_sees_digits_that_the_database_does_not_print(route):
    project = route(*DEFAULTS["short"])
    header = "materialized incremental, incremental_strategy merge, unique_key [id]"
    for x in ("0.3::float8", "0.1::float8 + 0.2"):
        project.model("lists", f"SELECT 1 AS id, ARRAY[{x}] AS v", header)
        project.model("points", f"SELECT 1 AS id, point({x}, 0) AS v", header)
        project.build()
    changed = "SELECT v[1] > 0.3::float8 FROM lists UNION ALL SELECT v[0] > 0.3::float8 FROM points"
    assert project.sql(changed) == [(True,), (True,)]


def test_text_that_crosses_to_another_database_reads_back(route, new_database):
    project, far = route(*DEFAULTS["german"]), new_database()
    project.settings["connections"]["far"] = far.options
    project.configure('default_target = "dev"\n[targets.dev]\nconnection = "main"')
    query = "SELECT daterange('2026-02-01', NULL) AS days, date '2026-02-01'::text AS shown"
    project.model("sent", query, "materialized sink, catalog far")
    project.build()
    with far.connect() as connection:
        rows = connection.execute("SELECT days::text, shown FROM sent").fetchall()
    assert rows == [("[2026-02-01,)", "01.02.2026")]
