"""The conformance kit passes every built-in, and fails unsafe plugins for the right reasons."""

import pytest
from support.build import plugin_folder

BUILT_INS = ["view", "table", "incremental", "snapshot", "sink", "materialized_view"]
SCHEMAS = "SELECT schema_name FROM information_schema.schemata WHERE schema_name LIKE '%ingot%'"

UNSAFE = {
    "drops_first": """
def materialize(ctx):
    staged = ctx.stage(ctx.sql)
    if any(result.blocking for result in ctx.run_audits(staged)):
        raise ValueError("an audit failed")
    if ctx.existing_relation:
        kind = ctx.existing_relation.relation_type
        with ctx.transaction():
            ctx.execute_sql(f"DROP {kind} {ctx.destination} CASCADE")
    ctx.promote(staged)
""",
    "leaves_debris": """
def materialize(ctx):
    scratch = ctx.qualify_in_destination_schema("scratch_" + ctx.run_id)
    ctx.execute_sql(f"CREATE TABLE {scratch} AS {ctx.sql}")
    staged = ctx.stage(f"SELECT * FROM {scratch}")
    ctx.execute_sql(f"DROP TABLE {scratch}")
    if any(result.blocking for result in ctx.run_audits(staged)):
        raise ValueError("an audit failed")
    ctx.promote(staged)
""",
}


def failures(result):
    return {c["name"]: c["detail"] for c in result.json["checks"] if c["status"] == "failed"}


def require_pass(project, name):
    result = project.run("plugin", "test", name, "--json", expect=None)

    assert failures(result) == {}
    assert result.code == 0
    assert int(result.json["checks"][-1]["detail"].split()[0]) > 30, "faults in the sweep"
    assert project.sql(SCHEMAS) == []


# The table's sweep is left unmarked, so that the sanitizers see the host's every way to fail.
@pytest.mark.parametrize(
    "name", [n if n == "table" else pytest.param(n, marks=pytest.mark.sweep) for n in BUILT_INS]
)
def test_every_built_in_passes(project, name):
    require_pass(project, name)


@pytest.mark.sweep
def test_a_built_in_passes_on_duckdb(duckdb_project):
    require_pass(duckdb_project, "sink")


@pytest.mark.sweep
@pytest.mark.parametrize("name", BUILT_INS)
def test_every_built_in_passes_on_citus(citus_project, name):
    require_pass(citus_project, name)


def run_unsafe(project, name):
    project.write(f"materializations/{name}.py", UNSAFE[name])
    return failures(project.run("plugin", "test", name, "--json", expect=1))


def test_a_plugin_that_drops_its_destination_first_fails(project):
    failed = run_unsafe(project, "drops_first")

    assert "the destination was gone" in failed["fault_sweep"]
    assert set(failed) == {"fault_sweep", "dependent_view", "grant"}


@pytest.mark.sweep
def test_a_plugin_that_only_claims_to_have_audited_fails(project):
    plugins = {"INGOT_PLUGIN_PATH": str(plugin_folder("careless"))}
    result = project.run("plugin", "test", "careless", "--json", expect=1, env=plugins)

    assert failures(result) == {"failing_audit": "rows that failed an audit were published"}


def test_a_plugin_that_leaves_tables_behind_fails(project):
    failed = run_unsafe(project, "leaves_debris")

    assert list(failed) == ["fault_sweep"]
    assert "debris" in failed["fault_sweep"]


@pytest.mark.sweep
def test_a_model_supplies_the_header_and_query_and_is_itself_left_alone(project):
    project.write("seeds/visits.csv", "day,n\n2026-01-01,1\n2026-01-02,2\n2026-01-03,3\n")
    project.model("clean", 'SELECT * FROM __seed("visits")', "materialized view")
    project.model(
        "daily",
        'SELECT day, n, now() AS loaded_at FROM __ref("clean");',
        """materialized incremental, incremental_strategy delete_insert, cursor day,
        cursor_type timestamp, cursor_grain day, post_hooks ["CREATE TABLE public.hooked ()"]""",
    )

    assert (
        failures(project.run("plugin", "test", "incremental", "--model", "daily", "--json")) == {}
    )
    assert project.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == [(0,)]
