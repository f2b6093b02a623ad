"""Who may read a model: after its hooks, through its schema, and by whose grant."""

import pytest
from support.access import KINDS, POLICY, PROTECT, ROWS, count_as, grant_by_default, hooks


@pytest.mark.parametrize("kind", KINDS)
def test_nobody_is_let_in_until_the_post_hooks_have_succeeded(project, kind):
    clerk, analyst = project.role("clerk"), project.role("analyst")
    grant_by_default(project, analyst, "WITH GRANT OPTION")
    project.write(
        "materializations/by_hand.py",
        "def materialize(ctx):\n"
        "    ctx.execute_sql(f'CREATE TABLE IF NOT EXISTS {ctx.destination} AS {ctx.sql}')\n",
    )
    project.model(
        "t", ROWS, f"materialized {kind}, grants (select [{clerk}]), {hooks('TABLE gate')}"
    )
    for _ in range(2):
        project.build(expect=1)
        assert project.sql("SELECT count(*) > 0 FROM t") == [(True,)]
        assert (count_as(project, clerk), count_as(project, analyst)) == (None, None)

    project.sql("CREATE TABLE gate ()")
    project.build()
    assert count_as(project, clerk) and count_as(project, analyst)
    passes_on = "SELECT has_table_privilege(%s, 't', 'SELECT WITH GRANT OPTION')"
    assert project.sql(passes_on, [analyst]) == [(True,)]

    project.sql("DROP TABLE gate")
    project.build(expect=1)
    assert count_as(project, clerk) and count_as(project, analyst)


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("extra", ["SELECT 1", "VACUUM t", "BEGIN; SELECT 1; COMMIT"])
def test_a_grant_waits_for_the_hook_that_hides_rows(request, project, pooled, extra):
    if pooled:
        request.getfixturevalue("pgbouncer")
    clerk = project.role("clerk")
    for column, status, seen in ("tennant", 1, None), ("tenant", 0, 1):
        protection = hooks(extra, POLICY.format(column), PROTECT)
        project.model("t", ROWS, f"grants (select [{clerk}]), {protection}")
        project.build(expect=status)
        assert count_as(project, clerk) == seen


def test_a_grant_that_is_declared_later_waits_too(project):
    clerk = project.role("clerk")
    project.model("t", ROWS, hooks("TABLE gate"))
    project.build(expect=1)
    project.model("t", ROWS, f"grants (select [{clerk}]), {hooks('TABLE gate')}")
    project.build(expect=1)
    assert count_as(project, clerk) is None

    project.model("t", ROWS, f"grants (select [{clerk}])")
    project.build()
    assert count_as(project, clerk) == 3


def test_a_shared_table_waits_for_each_of_its_writers(project):
    clerk = project.role("clerk")
    project.model("a", ROWS, "materialized sink, alias t")
    project.model(
        "b", ROWS, f"materialized sink, alias t, grants (select [{clerk}]), {hooks('SELECT')}"
    )
    project.build("--select", "a")
    assert count_as(project, clerk) is None
    project.build("--select", "b")
    assert count_as(project, clerk)


@pytest.mark.parametrize(
    "hook",
    ["DO $$BEGIN EXECUTE 'REVOKE ALL ON t FROM {}'; END$$", "VACUUM t; REVOKE ALL ON t FROM {}"],
)
def test_a_hook_takes_a_default_privilege_away_for_good(project, hook):
    analyst = project.role("analyst")
    grant_by_default(project, analyst)
    project.model("t", ROWS, hooks(hook.format(analyst)))
    project.build()
    assert count_as(project, analyst) is None


def test_a_post_hook_may_leave_another_role_set(project):
    clerk = project.role("clerk")
    project.model("t", ROWS, f"grants (select [{clerk}]), {hooks(f'SET ROLE {clerk}')}")
    project.build()
    assert count_as(project, clerk) == 3


def test_a_grant_comes_with_usage_on_a_schema_that_ingot_made(project):
    clerk = project.role("clerk")
    names = [f"t{i}" for i in range(6)]
    for name in names:
        project.model(name, ROWS, f"schema made, grants (select [{clerk}])")
    project.model("open", ROWS, "schema other, grants (select [public])")
    result = project.build("--concurrency", "6")

    assert [count_as(project, clerk, f"made.{name}") for name in names] == [3] * 6
    assert count_as(project, clerk, "other.open") == 3
    assert not any(model.get("warnings") for model in result.json["models"])


def test_missing_usage_on_another_schema_is_a_warning_on_each_build(project):
    clerk = project.role("clerk")
    project.sql("CREATE SCHEMA theirs")
    project.model("t", ROWS, f"schema theirs, grants (select [{clerk}], insert [{clerk}])")
    for _ in range(2):
        [warning] = project.build().model("t")["warnings"]
    assert count_as(project, clerk, "theirs.t") is None

    project.sql(warning.partition("run ")[2])
    assert not project.build().model("t").get("warnings")
    assert count_as(project, clerk, "theirs.t") == 3


@pytest.mark.parametrize("builder", ["superuser", "owner"])
@pytest.mark.parametrize("depth", [1, 2])
def test_a_delegated_grant_goes_with_the_one_that_allowed_it(project, builder, depth):
    if builder == "owner":
        owner = project.role("builder")
        project.sql(f"ALTER DATABASE {project.address.dbname} OWNER TO {owner}")
        project.connect_through(project.address.but(user=owner))
    chain = [project.role("link") for _ in range(depth + 1)]
    project.model("t", ROWS)
    project.build()
    for grantor, grantee in zip(["NONE", *chain], chain, strict=False):
        project.sql(f"SET ROLE {grantor}; GRANT SELECT ON t TO {grantee} WITH GRANT OPTION")
    [(before,)] = project.sql("SELECT 't'::regclass::oid")

    project.model("t", ROWS + " LIMIT 2")
    project.build()
    assert count_as(project, chain[-1]) == 2
    swapped = project.sql("SELECT 't'::regclass::oid") != [(before,)]
    assert swapped == (builder == "superuser" and depth == 1)
    project.sql(f"REVOKE SELECT ON t FROM {chain[0]} CASCADE")
    assert count_as(project, chain[-1]) is None


def test_exact_grants_end_a_delegated_one(project):
    lead, listed, unlisted = (project.role(name) for name in ("lead", "listed", "unlisted"))
    project.model("t", ROWS)
    project.build()
    project.sql(
        f"GRANT SELECT ON t TO {lead} WITH GRANT OPTION;"
        f"SET ROLE {lead}; GRANT SELECT ON t TO {listed}, {unlisted}"
    )
    project.model("t", ROWS, f"grants_mode exact, grants (select [{lead}, {listed}])")
    project.build()
    assert [count_as(project, role) for role in (lead, listed, unlisted)] == [3, 3, None]


@pytest.mark.parametrize("kind", ["table", "materialized_view, storage native"])
def test_a_view_that_checks_its_reader_is_not_turned_into_rows(project, kind):
    clerk = project.role("clerk")
    project.model("t", ROWS, f"materialized view, grants (select [{clerk}])")
    project.build()
    project.sql("ALTER VIEW t SET (security_invoker)")

    project.model("t", ROWS, f"materialized {kind}, grants (select [{clerk}])")
    if kind == "table":
        assert "security_invoker" in project.run("plan", expect=1).stderr
    error = project.build(expect=1).model("t")["error"]
    assert project.sql("SELECT relkind FROM pg_class WHERE relname = 't'") == [("v",)]

    project.sql(error["hint"].partition("run: ")[2])
    project.build()


FUNCTIONS = """
    CREATE FUNCTION me() RETURNS text LANGUAGE plpgsql AS $$BEGIN RETURN session_user; END$$;
    CREATE FUNCTION is_me(who text) RETURNS boolean LANGUAGE sql AS $$SELECT who = me()$$;
    CREATE VIEW mine AS SELECT current_role AS who;
    CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql RETURN n * 2
"""
READER_CHECKS = {
    "current_user <> 'x'": "current_user",
    "pg_has_role('pg_monitor', 'USAGE')": "pg_has_role",
    "has_table_privilege('pg_class', 'SELECT')": "has_table_privilege",
    "current_setting('app.tenant', true) IS NULL": "current_setting",
    "NOT is_me('x')": "session_user",
    "EXISTS (TABLE mine)": "current_role",
    "twice(\"user\") > 0 AND 'a user' <> ''": None,
}


def test_a_view_that_asks_who_reads_it_is_not_turned_into_rows(project):
    clerk = project.role("clerk")
    project.sql(FUNCTIONS)

    def declare(kind):
        for i, check in enumerate(READER_CHECKS):
            query = f'SELECT * FROM generate_series(1, 3) AS "user" WHERE {check}'
            project.model(f"t{i}", query, f"materialized {kind}, grants (select [{clerk}])")

    declare("view")
    project.build()
    declare("table")
    assert "depends on current_user" in project.run("plan", expect=1).stderr
    result = project.build(expect=1)
    for i, cause in enumerate(READER_CHECKS.values()):
        kind = project.sql(f"SELECT relkind FROM pg_class WHERE relname = 't{i}'")
        assert kind == [("v" if cause else "r",)]
        assert not cause or result.model(f"t{i}")["error"]["message"].endswith(cause)

    project.sql(f"REVOKE ALL ON ALL TABLES IN SCHEMA public FROM {clerk}")
    project.build()
    assert count_as(project, clerk, "t0") == 3


def test_a_plan_lists_the_usage_that_the_build_will_grant(project):
    clerk = project.role("clerk")
    project.sql("CREATE SCHEMA theirs")
    for schema in "made", "theirs":
        project.model(schema, ROWS, f"schema {schema}, grants (select [{clerk}])")

    def planned():
        models = project.run("plan", "--json").json["models"]
        return [c for model in models for c in model.get("grant_changes", []) if "schema" in c]

    usage = {"action": "grant", "privilege": "usage", "role": clerk, "schema": "made"}
    for _ in range(2):
        assert planned() == [usage]
        project.build()
        assert planned() == []
        assert count_as(project, clerk, "made.made") == 3
        project.sql(f"REVOKE USAGE ON SCHEMA made FROM {clerk}")
