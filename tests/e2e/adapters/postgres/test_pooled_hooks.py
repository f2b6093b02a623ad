"""Behind a pooler, a hook has the effect that it has on a direct connection, or is refused."""

import pytest
from support.postgres import PgBouncer

FUNCTIONS = """
    CREATE FUNCTION put(t text) RETURNS text LANGUAGE sql
        AS $$SELECT set_config('app.tenant', t, false)$$;
    CREATE FUNCTION login(t text) RETURNS text LANGUAGE sql AS $$SELECT put(t)$$;
    CREATE TABLE visits (t text);
    CREATE FUNCTION on_visit() RETURNS trigger LANGUAGE plpgsql
        AS $$BEGIN PERFORM login(NEW.t); RETURN NEW; END$$;
    CREATE TRIGGER on_visit BEFORE INSERT ON visits FOR EACH ROW EXECUTE FUNCTION on_visit();
    CREATE FUNCTION put_any(k text) RETURNS text LANGUAGE sql
        AS $$SELECT set_config('app.' || k, 'acme', false)$$;
    CREATE FUNCTION lock_up() RETURNS void LANGUAGE sql AS $$SELECT pg_advisory_lock(7)$$;
    CREATE TABLE rates AS SELECT 1 AS rate
"""
HELD = """
    SELECT (SELECT count(*) FROM pg_prepared_statements WHERE from_sql),
           (SELECT count(*) FROM pg_cursors WHERE is_holdable),
           (SELECT count(*) FROM pg_listening_channels()),
           (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()),
           (SELECT count(*) FROM pg_class WHERE relpersistence = 't'),
           (SELECT setting::int FROM pg_settings WHERE name = 'client_connection_check_interval')
"""


@pytest.fixture
def pooler(project):
    """It has one server connection, so that another client meets what Ingot leaves there."""
    project.sql(f"ALTER DATABASE {project.address.dbname} SET timezone = 'America/New_York'")
    project.sql(FUNCTIONS)
    with PgBouncer(project.address, pool_size=1) as running:
        project.connect_through(running.address)
        yield running


def before(*statements):
    return "pre_hooks [" + ", ".join(f'"{statement}"' for statement in statements) + "]"


def test_one_models_time_zone_does_not_change_anothers(project, pooler):
    zone = "SELECT current_setting('TimeZone') AS zone"
    project.model("a", zone, before("SET TIME ZONE 'Europe/Paris'"))
    project.model("b", f'{zone} FROM __ref("a")', before("SELECT 1"))
    project.model("c", f'{zone} FROM __ref("b")', before("SET TIME ZONE 'America/New_York'"))
    project.build("--concurrency", "1")
    assert project.sql("SELECT * FROM a, b, c") == [("Europe/Paris", "UTC", "America/New_York")]


@pytest.mark.parametrize(
    "hooks",
    [
        ["SELECT login('acme')"],
        ["INSERT INTO visits VALUES ('acme')"],
        ["BEGIN", "SET app.client = 'acme'", "COMMIT"],
    ],
)
def test_a_setting_is_followed_however_it_is_made(project, pooler, hooks):
    both = "concat(current_setting('app.tenant', true), current_setting('app.client', true))"
    project.model("a", f"SELECT {both} AS tenant", before(*hooks))
    project.model("b", f'SELECT {both} AS tenant FROM __ref("a")', before("SELECT 1"))
    project.build("--concurrency", "1")
    assert project.sql("SELECT * FROM a, b") == [("acme", "")]


@pytest.mark.parametrize("what", ["ROLE", "SESSION AUTHORIZATION"])
def test_hooks_may_act_as_a_role_with_no_right_to_the_state(project, pooler, what):
    loader = project.role("loader")
    project.sql(f"CREATE TABLE log (who text); GRANT INSERT ON log TO {loader}")
    hooks = before(f"SET {what} {loader}", "INSERT INTO log SELECT current_user", f"RESET {what}")
    project.model("m", "SELECT CAST(current_user AS text) AS who", hooks)
    project.build("--concurrency", "1")
    assert project.sql("SELECT * FROM log, m") == [(loader, project.address.user)]


def test_what_cannot_follow_the_model_is_refused_and_leaves_nothing(project, pooler):
    refused = {
        "CREATE TEMP TABLE rates AS SELECT 2 AS rate": "temporary table rates",
        "PREPARE p AS SELECT 1": "prepared statement",
        "DO $$BEGIN EXECUTE 'PREPARE q AS SELECT 1'; END$$": "prepared statement q",
        "DECLARE c CURSOR WITH HOLD FOR SELECT 1": "cursor c",
        "LISTEN news": "LISTEN news",
        "SELECT pg_advisory_lock(7)": "advisory lock",
        "SELECT lock_up()": "advisory lock",
        "SELECT setseed(0.5)": "seed",
        "SELECT put_any('tenant')": "name is computed",
    }
    for i, hook in enumerate(refused):
        project.model(f"m{i}", "SELECT rate FROM rates", before(hook))
    result = project.build("--concurrency", "1", expect=1)
    for i, name in enumerate(refused.values()):
        error = result.model(f"m{i}")["error"]
        assert name in error["message"] and "directly" in error["hint"]
        assert project.sql(f"SELECT to_regclass('m{i}')") == [(None,)]
    with pooler.address.connect(options="") as other_client:
        assert other_client.execute(HELD).fetchall() == [(0,) * 6]


def test_what_ends_with_its_transaction_or_is_another_clients_is_no_obstacle(project, pooler):
    with pooler.address.connect(options="") as other_client:
        other_client.execute("PREPARE theirs AS SELECT 1; SELECT pg_advisory_lock(9)")
        scratch = "CREATE TEMP TABLE scratch ON COMMIT DROP AS SELECT 2 AS rate"
        hooks = before("BEGIN", scratch, "INSERT INTO rates TABLE scratch", "COMMIT")
        project.model("m", "SELECT sum(rate) AS total FROM rates", hooks)
        project.build("--concurrency", "1")
        assert other_client.execute(HELD).fetchall() == [(1, 0, 0, 1, 0, 0)]
    assert project.sql("TABLE m") == [(3,)]
