"""Python code that goes wrong fails its own model, at its own line, and harms nothing else."""

import signal

import pytest
from support import wait_until
from support.python import STAGE_AND_PROMOTE, custom_model, materialization, place, write_python

FILE = "materializations/custom.py"
MISHAPS = {
    "raises": ("raise ValueError('half way')", "ValueError: half way", 5),
    "exits": ("__import__('sys').exit(0)", "sys.exit(0)", 5),
    "fails_in_a_library": ("__import__('json').loads('{')", "JSONDecodeError", 5),
    "sends_bad_sql": ("ctx.execute_sql('SELECT nonesuch')", "nonesuch", 5),
    "commits_by_hand": ("ctx.execute_sql('SELECT 1; commit')", "cannot send commit", 5),
    "ends_by_hand": ("ctx.execute_sql('SELECT 1; END')", "cannot send END", 5),
    "sends_a_nul": ("ctx.execute_sql('SELECT $1', ['a\\0b'])", "NUL", 5),
    "names_no_placeholder": ("ctx.render(typo='1')", '"typo"', 5),
    "keeps_no_json": ("ctx.state['when'] = {1}", "ctx.state['when']", 3),
    "promotes_nothing": ("ctx.promote('nonesuch')", "does not exist", 5),
}


def test_a_mishap_half_way_rolls_back_and_fails_that_model_alone(project):
    project.model("healthy", "SELECT 1 AS id")
    for name, (statement, _, _) in MISHAPS.items():
        project.sql(f"CREATE TABLE {name} AS SELECT 1 AS id")
        body = f"""
            with ctx.transaction():
                ctx.execute_sql(f"DELETE FROM {{ctx.destination}}"); print("said by {name}")
                {statement}
        """
        materialization(project, body, name)
        project.model(name, "SELECT 2 AS id", f"materialized {name}")

    result = project.build("--adopt", expect=1)

    assert result.model("healthy")["status"] == "success"
    for name, (_, complaint, line) in MISHAPS.items():
        error = result.model(name)["error"]
        assert complaint in error["message"]
        assert place(error) == (f"materializations/{name}.py", line)
        assert "published" not in str(error) and result.model(name)["log"] == [f"said by {name}"]
        assert project.sql(f"SELECT id FROM {name}") == [(1,)]


@pytest.mark.parametrize(
    "body",
    [
        STAGE_AND_PROMOTE,
        "ctx.execute_sql(f'CREATE TABLE {ctx.destination} AS {ctx.render(n=5)}')",
    ],
)
def test_an_error_in_the_models_sql_points_at_the_model(project, body):
    custom_model(project, body, "SELECT @@@n AS id,\n  nonesuch", "placeholders (n 1)")
    assert place(project.build(expect=1).model("made")["error"]) == ("models/made.sql", 3)


def test_an_engines_error_can_be_caught(project):
    body = f"""
        try:
            ctx.execute_sql("SELECT 1 / 0")
        except IngotError as error:
            assert error.sqlstate == "22012"
            {STAGE_AND_PROMOTE}
    """
    custom_model(project, body)
    project.build()
    assert project.sql("SELECT id FROM made") == [(1,)]


@pytest.mark.parametrize(
    "afterwards",
    [
        "pass",
        'ctx.adapter.relation_exists(name="other")',
        'ctx.adapter.query_column_names("SELECT 1")',
        STAGE_AND_PROMOTE,
    ],
)
def test_going_on_after_a_lost_connection_fails_that_model_alone(project, afterwards):
    body = f"""
        try:
            ctx.execute_sql("SELECT pg_terminate_backend(pg_backend_pid())")
        except IngotError:
            {afterwards}
    """
    custom_model(project, body)
    project.model("other", "SELECT 1 AS id")

    result = project.build("--concurrency", "1", expect=1)

    assert result.model("made")["error"]["code"] == "connection_lost"
    assert project.sql("SELECT id, to_regclass('made') FROM other") == [(1, None)]


def test_a_function_with_a_body_of_statements_is_no_transaction(project):
    body = """
        ctx.execute_sql("CREATE FUNCTION two() RETURNS int BEGIN ATOMIC SELECT 2; END")
        ctx.promote(ctx.stage("SELECT two() AS id"))
    """
    custom_model(project, body)
    project.build()
    assert project.sql("SELECT id FROM made") == [(2,)]


def test_building_nothing_is_a_warning_and_a_namesakes_rows_do_not_count(project):
    project.sql("CREATE SCHEMA side; CREATE TABLE side.made (id int)")
    custom_model(project, 'ctx.execute_sql(f"INSERT INTO side.made TABLE {ctx.stage(ctx.sql)}")')
    result = project.build()
    assert 'nothing was built, so "public"."made" does not exist' in result.stderr
    assert not result.model("made").get("rows_affected")
    custom_model(project, 'ctx.execute_sql(f"CREATE TABLE made AS {ctx.sql}")')
    assert "nothing was built" not in project.build().stderr


def test_an_error_in_a_helper_shows_its_callers(project):
    project.write("lib/dates.py", "def parse():\n    return {}['day']\n")
    custom_model(project, "lib.dates.parse()", imports="import lib.dates")
    stderr = project.run("build", expect=1).stderr
    assert "lib/dates.py:2" in stderr and f"{FILE}:3" in stderr and "ingot/_" not in stderr


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("return 'done'", "returned a str"),
        ("return MaterializationResult(ctx.destination, failed=True)", "reported a failure"),
        ("ctx.transaction().__enter__()", "transaction open"),
    ],
)
def test_a_wrong_ending_points_at_the_function(project, body, complaint):
    custom_model(project, body)
    error = project.build(expect=1).model("made")["error"]
    assert complaint in error["message"] and place(error) == (FILE, 2)


def test_a_failure_after_a_write_says_that_data_was_published(project):
    project.sql("CREATE TABLE made (id int)")
    write = "with ctx.transaction(): ctx.execute_sql('insert into made values (1)')"
    custom_model(project, f"{write}\nraise KeyError")
    assert "published" in project.run("build", expect=1).stderr
    assert project.sql("SELECT id FROM made") == [(1,)]


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("x = 1\ndef materialize(ctx)\n", f"{FILE}:2"),
        ("\n\nimport nonesuch\n", f"{FILE}:3"),
        ("import sys\nsys.exit(0)\n", f"{FILE}:2"),
        ("def materialise(ctx): pass\n", 'defines no function "materialize"'),
        ("async def materialize(ctx): pass\n", "plain function"),
        ("OPTIONS = {'a': complex}\ndef materialize(ctx): pass\n", "invalid OPTIONS"),
    ],
)
def test_a_file_that_does_not_load_is_refused_before_anything_runs(bare_project, source, complaint):
    bare_project.write(FILE, source)
    bare_project.model("made", "SELECT 1", "materialized custom")
    result = bare_project.build(expect=2)
    assert complaint in result.stderr and FILE in result.stderr and result.json


def test_output_goes_to_the_models_log_and_hides_secrets(project):
    project.configure('[vars]\ntoken = "${secret:api/token}"')
    body = f"""
        print("printed", ctx.vars["token"], end="")
        print(" whole", file=sys.stderr)
        logging.info("by logging")
        ctx.logger.warning("by the %s", "logger")
        ctx.log("by log")
        ctx.log.debug("by debug")
        ctx.on_progress("working", 1, 2)
        os.system("echo by a child")
        {STAGE_AND_PROMOTE}
        sys.stdout.write("unfinished \\0 \\ud800")
    """
    custom_model(project, body, imports="import logging, os, sys")
    result = project.build("--verbose", env={"INGOT_SECRET_API_TOKEN": "hunter2hunter2"})
    assert result.json["status"] == "success"
    for text in ("by logging", "by the logger", "by log", "by debug", "by a child", "unfinished"):
        assert text in result.stderr
    assert any("printed" in line and "whole" in line for line in result.stderr.splitlines())
    assert "hunter2" not in result.stdout + result.stderr


def test_a_ctx_raises_on_another_thread_and_after_its_call(project):
    source = f"""
        from concurrent.futures import ThreadPoolExecutor

        earlier = []

        def materialize(ctx):
            if earlier:
                earlier[0].execute_sql("SELECT 1")
            with ThreadPoolExecutor() as pool:
                error = pool.submit(ctx.execute_sql, "SELECT 1").exception()
            assert "another thread" in str(error)
            earlier.append(ctx)
            {STAGE_AND_PROMOTE}
    """
    write_python(project, FILE, source)
    project.model("first", "SELECT 1 AS id", "materialized custom")
    project.model("second", 'SELECT * FROM __ref("first")', "materialized custom")
    result = project.build(expect=1)
    assert result.model("first")["status"] == "success"
    error = result.model("second")["error"]
    assert "has ended" in error["message"] and place(error) == (FILE, 7)


def test_a_signal_ends_models_that_loop_sleep_or_query(project):
    waits = {
        "loops": "while True: pass",
        "sleeps": "time.sleep(3600)",
        "queries": "ctx.execute_sql('SELECT pg_sleep(3600)')",
        "swallows": "while True:\n                    with suppress(Exception): sum(range(99))",
    }
    for name, wait in waits.items():
        body = f"""
            ctx.stage(ctx.sql)
            try:
                open("{name}.started", "w").close()
                {wait}
            finally:
                open("{name}.ended", "w").close()
        """
        materialization(project, body, name, "import signal, time; from contextlib import suppress")
        project.model(name, "SELECT 1 AS id", f"materialized {name}")

    process = project.start("build", "--json")
    wait_until(lambda: len(list(project.path.glob("*.started"))) == len(waits), "the models")
    process.send_signal(signal.SIGINT)
    result = process.finish(expect=130)

    assert {result.model(name)["error"]["code"] for name in waits} == {"cancelled"}
    assert len(list(project.path.glob("*.ended"))) == len(waits)
    assert project.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []


def test_fail_fast_ends_a_model_that_is_busy_in_python(any_project):
    body = """
        ctx.stage(ctx.sql)
        if ctx.model_name == "busy":
            open("started", "w").close()
        while ctx.model_name == "busy" or not os.path.exists("started"):
            ctx.adapter.query_column_names(ctx.sql), sum(range(9999))
        raise KeyError
    """
    materialization(any_project, body, imports="import os")
    for name in ("busy", "failing"):
        any_project.model(name, "SELECT 1 AS id", "materialized custom")
    result = any_project.build("--fail-fast", "--concurrency", "2", expect=1)
    assert [result.model(name)["status"] for name in ("busy", "failing")] == ["skipped", "failed"]
