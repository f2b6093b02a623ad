"""What a build leaves in run_results.json, and what --retry makes of it."""

import json

import pytest
from support import wait_until


def results(project):
    return json.loads((project.path / "target/run_results.json").read_text())


@pytest.fixture
def stuck(duckdb_project):
    """Its model fails until the table `ready` exists."""
    duckdb_project.configure('[vars]\nday = "default"\nregion = "default"')
    duckdb_project.model("m", "SELECT @@'day' AS day, @@'region' AS region FROM ready")
    return duckdb_project


def unstick(project):
    project.sql("CREATE TABLE ready AS SELECT 1 AS n")


def test_a_retry_repeats_the_vars_under_those_that_it_is_given(stuck):
    stuck.build("--vars", '{"day": "asked", "region": "eu"}', expect=1)
    stuck.build("--retry", expect=1)
    unstick(stuck)
    stuck.build("--retry", "--vars", '{"region": "us"}')

    assert stuck.sql("TABLE m") == [("asked", "us")]


@pytest.mark.parametrize("key", ["password", "API_TOKEN"])
def test_vars_with_a_secret_are_not_stored_and_must_be_given_again(stuck, key):
    given = f'{{"day": "asked", "{key}": "\\u0068unter2-hunter2"}}'
    stuck.build("--vars", given, expect=1)
    assert "unter2" not in json.dumps(results(stuck))
    unstick(stuck)

    assert "--vars" in stuck.build("--retry", expect=2).json["error"]["hint"]
    stuck.build("--retry", "--vars", given)
    assert stuck.sql("TABLE m") == [("asked", "default")]


@pytest.mark.parametrize(
    "flags", [["--select", "nothing"], ["--no-such-flag"], ["--target", "nowhere"], ["--vars", "{"]]
)
def test_a_refusal_takes_the_place_of_an_earlier_success(duckdb_project, flags):
    duckdb_project.model("m", "SELECT 1 AS n")
    duckdb_project.build()
    refused = duckdb_project.build(*flags, expect=2)

    assert results(duckdb_project) == refused.json
    assert refused.json["status"] == "failed"
    assert "nothing to retry" in duckdb_project.build("--retry", expect=2).stderr
    assert "graph alone" in duckdb_project.run("report").stdout


def test_a_retry_outlives_refusals(stuck):
    stuck.model("other", "SELECT 1 AS n")
    stuck.build("--vars", '{"day": "asked"}', expect=1)
    stuck.model("other", "SELECT 1 AS n", "misspelt 1")
    stuck.build("--retry", expect=2)
    stuck.build(expect=2)
    stuck.model("other", "SELECT 1 AS n")
    unstick(stuck)

    assert [model["name"] for model in stuck.build("--retry").json["models"]] == ["m"]
    assert stuck.sql("TABLE m") == [("asked", "default")]


def test_a_kill_leaves_no_earlier_success(project):
    project.model("m", "SELECT 1 AS n")
    project.build()
    project.model("m", "SELECT 1 AS n FROM pg_sleep(600)")
    killed = project.start("build")
    wait_until((project.path / "target/.unfinished").exists)
    killed.abandon()

    assert results(project)["status"] == "failed"
    assert results(project)["error"]["code"] == "unfinished"
    project.build("--select", "nothing", expect=2)
    assert "cut off" in project.build("--retry", expect=2).stderr


def test_a_narrowed_retry_leaves_the_other_failures_for_the_next(any_project):
    project = any_project
    for name in "abc":
        project.model(name, "SELECT n FROM ready")
    project.model("from_c", 'SELECT n FROM __ref("c")')
    project.build(expect=1)
    unstick(project)

    for flags, left in (("--select a", "b c from_c"), ("--exclude c+", "c from_c")):
        entries = project.build("--retry", *flags.split()).json["left_to_retry"]
        assert sorted(entry["name"] for entry in entries) == left.split()
    project.build("--retry", "--select", "misspelt", expect=2)

    last = project.build("--retry").json
    assert [model["name"] for model in last["models"]] == ["c", "from_c"]
    assert "left_to_retry" not in last
    assert project.sql("SELECT n FROM from_c") == [(1,)]


def add_hooked_sink(project, query="SELECT 1 AS n", hook="INSERT INTO journal VALUES ('after')"):
    hooks = f"""pre_hooks ["INSERT INTO begun VALUES (1)"], post_hooks ["{hook}"]"""
    project.model("s", query, f"materialized sink, {hooks}")


@pytest.fixture
def hooked(any_project):
    """Its sink is published, and then fails for want of the table `journal`."""
    any_project.sql("CREATE TABLE begun (n int)")
    add_hooked_sink(any_project)
    any_project.model("reader", 'SELECT * FROM __ref("s")')
    any_project.build(expect=1)
    return any_project


def test_a_retry_runs_only_the_post_hooks_of_a_model_that_was_published(hooked):
    hooked.build("--retry", expect=1)
    add_hooked_sink(hooked, hook="CREATE TABLE journal AS SELECT 'mended' AS said")
    result = hooked.build("--retry").model("s")

    assert result["action"] == "post_hooks" and "post_hooks_due" not in result
    assert hooked.sql("SELECT * FROM s, begun, reader, journal") == [(1, 1, 1, "mended")]


@pytest.mark.parametrize("change", ["query", "table"])
def test_a_retry_builds_a_model_that_is_no_longer_as_it_was_published(hooked, change):
    hooked.sql("CREATE TABLE journal (said text)")
    if change == "query":
        add_hooked_sink(hooked, "SELECT 2 AS n")
    else:
        hooked.sql("DROP TABLE s")
    hooked.build("--retry")

    assert hooked.sql("SELECT n FROM s ORDER BY n") == (
        [(1,), (2,)] if change == "query" else [(1,)]
    )
