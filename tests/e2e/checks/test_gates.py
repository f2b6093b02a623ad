"""Audits and contracts hold, and secrets stay out of the catalog, however a plugin publishes."""

import pytest
from support import plugin_folder
from support.python import STAGE_AND_PROMOTE, custom_model

GOOD = "SELECT 1 AS n"
BAD = "SELECT CAST(NULL AS INTEGER) AS n"
AUDIT = "columns (n (audits [not_null]))"
CONTRACT = "columns (n (nullable false))"

OWN = "own = ctx.qualify_name('own')\nctx.adapter.create_table_as(own, ctx.sql)\n"
PASSED = f"s = ctx.stage({GOOD!r})\naudits = ctx.run_audits(s)\n"
RESULT = "\nreturn MaterializationResult(ctx.destination, audit_results=audits)"
WAYS = {
    "promote": STAGE_AND_PROMOTE,
    "promote after a failure": "s = ctx.stage(ctx.sql)\nctx.run_audits(s)\nctx.promote(s)",
    "promote after another's pass": f"{OWN}ctx.run_audits(own)\n{PASSED}ctx.promote(own)",
    "promote an own table": f"{OWN}ctx.promote(own)",
    "promote in a transaction": f"{OWN}with ctx.transaction():\n    ctx.promote(own)",
    "append after the audit": f"{PASSED}ctx.adapter.append(s, ctx.sql)\nctx.promote(s){RESULT}",
    "update after the audit": (
        f"{PASSED}ctx.execute_sql(f'UPDATE {{s}} SET n = NULL')\nctx.promote(s){RESULT}"
    ),
    "mend and roll back": (
        f"{OWN}with ctx.transaction() as t:\n"
        "    ctx.execute_sql(f'UPDATE {own} SET n = 2')\n"
        "    ctx.run_audits(own)\n"
        "    t.discard()\n"
        "ctx.promote(own)"
    ),
    "create_table_as": "ctx.adapter.create_table_as(ctx.destination, ctx.sql)",
    "create_view_as": "ctx.adapter.create_view_as(ctx.destination, ctx.sql)",
    "swap": f"{OWN}ctx.adapter.swap(ctx.destination, own)",
    "rename": (
        f"{OWN}with ctx.transaction():\n"
        "    ctx.adapter.drop(ctx.destination)\n"
        "    ctx.adapter.rename(own, ctx.destination)"
    ),
    "append": f"{PASSED}ctx.adapter.append(ctx.destination, ctx.sql){RESULT}",
    "merge": "ctx.adapter.merge(ctx.destination, ctx.sql, 'n')",
    "insert": "ctx.execute_sql(f'INSERT INTO {ctx.destination} {ctx.sql}')",
    "insert after the audit": (
        "with ctx.transaction():\n"
        "    audits = ctx.run_audits(ctx.destination)\n"
        f"    ctx.execute_sql(f'insert into MADE {{ctx.sql}}'){RESULT}"
    ),
    "swallow the refusal": f"try:\n    {STAGE_AND_PROMOTE}\nexcept IngotError:\n    pass",
}


def publish_good_rows(project):
    custom_model(project, STAGE_AND_PROMOTE, GOOD)
    project.build()


def error_of(project, *flags):
    return project.build(*flags, expect=1).model("made")["error"]


@pytest.mark.parametrize("way", WAYS)
def test_rows_that_fail_an_audit_are_not_published(any_project, way):
    publish_good_rows(any_project)
    custom_model(any_project, WAYS[way], BAD, AUDIT)

    assert error_of(any_project)["code"] == "audit_failed"
    assert any_project.sql("SELECT n FROM made") == [(1,)]


@pytest.mark.parametrize("way", [way for way in WAYS if way != "swallow the refusal"])
def test_rows_that_break_the_contract_are_not_published(duckdb_project, way):
    publish_good_rows(duckdb_project)
    custom_model(duckdb_project, WAYS[way], BAD, CONTRACT)

    assert error_of(duckdb_project)["code"] == "contract_violation"
    assert duckdb_project.sql("SELECT n FROM made") == [(1,)]


@pytest.mark.parametrize(
    "ending",
    [
        "",
        "ctx.run_audits(ctx.destination)",
        f"ctx.promote(ctx.stage({GOOD!r}))",
        "return MaterializationResult(ctx.destination, audit_results=())",
    ],
)
def test_a_failed_audit_fails_the_model_whatever_follows(duckdb_project, ending):
    publish_good_rows(duckdb_project)
    custom_model(duckdb_project, f"ctx.run_audits(ctx.stage(ctx.sql))\n{ending}", BAD, AUDIT)

    assert error_of(duckdb_project)["code"] == "audit_failed"


@pytest.mark.parametrize(
    "mending",
    [
        "ctx.execute_sql(f'UPDATE {s} SET n = 2')\nctx.run_audits(s)",
        "ctx.execute_sql(f'UPDATE {s} SET n = 2')",
        "s = ctx.stage(f'SELECT coalesce(n, 2) AS n FROM {s}')",
        "s = ctx.stage(f'SELECT coalesce(n, 2) AS n FROM ({ctx.sql}) AS q')\nctx.run_audits(s)",
    ],
)
def test_a_pass_on_mended_rows_clears_a_failure(any_project, mending):
    body = f"s = ctx.stage(ctx.sql)\nctx.run_audits(s)\n{mending}\nctx.promote(s)"
    custom_model(any_project, body, BAD, AUDIT)
    made = any_project.build().model("made")

    assert [audit["outcome"] for audit in made["audits"]] == ["pass"]
    assert any_project.sql("SELECT n FROM made") == [(2,)]


@pytest.mark.parametrize(
    "start",
    [
        "ctx.execute_sql(f'CREATE TABLE IF NOT EXISTS {ctx.destination} (n INTEGER)')",
        "ctx.adapter.drop(ctx.destination)\n"
        "ctx.execute_sql(f'CREATE TABLE {ctx.destination} AS {ctx.sql} LIMIT 0')",
    ],
)
def test_a_table_that_is_filled_in_steps_is_counted_when_it_is_whole(any_project, start):
    body = f"""{start}
ctx.execute_sql(f'DELETE FROM {{ctx.destination}}')
for _ in range(3):
    ctx.adapter.append(ctx.destination, ctx.sql)"""
    for least, status in ((3, 0), (3, 0), (4, 1)):
        custom_model(any_project, body, GOOD, f"{AUDIT}, audits [row_count (min {least})]")
        any_project.build(expect=status)
        assert any_project.sql("SELECT count(*) FROM made") == [(3,)]


def test_rows_that_were_audited_and_left_alone_are_audited_once(duckdb_project):
    body = "s = ctx.stage(ctx.sql)\nctx.run_audits(s)\nctx.execute_sql(f'FROM {s}')\nctx.promote(s)"
    custom_model(duckdb_project, body, GOOD, AUDIT)

    result = duckdb_project.run("build", "--verbose")
    assert (result.stdout + result.stderr).count('"n" IS NULL') == 1


def test_promote_casts_an_own_table_to_the_contract_and_refuses_other_columns(any_project):
    header = "contract enforced, columns (n (type DECIMAL(10,2)))"
    custom_model(any_project, f"{OWN}ctx.promote(own)", "SELECT 1.239 AS n", header)
    any_project.build()
    tables = "SELECT table_name FROM information_schema.tables WHERE table_name = 'own'"
    assert any_project.sql(tables) == []

    for query in ("SELECT 2 AS n, 3 AS extra", "SELECT 2 AS other"):
        custom_model(any_project, f"{OWN}ctx.promote(own)", query, header)
        assert error_of(any_project)["code"] == "contract_violation"
    assert any_project.sql("SELECT CAST(n AS TEXT) FROM made") == [("1.24",)]


@pytest.mark.parametrize(
    ("use", "status"),
    [
        ("pass", 1),
        ("ctx.run_audits(s)", 1),
        ("ctx.adapter.drop(s)", 1),
        ("ctx.execute_sql('CREATE TABLE notes AS SELECT 1 AS n')", 1),
        ("ctx.execute_sql(f'SELECT * FROM {s}')", 0),
        ("ctx.adapter.create_table_as(ctx.qualify_name('elsewhere'), f'SELECT * FROM {s}')", 0),
    ],
)
def test_staged_rows_must_be_read_or_published(any_project, use, status):
    publish_good_rows(any_project)
    custom_model(any_project, f"s = ctx.stage(ctx.sql)\n{use}", "SELECT 2 AS n", AUDIT)

    made = any_project.build(expect=status).model("made")
    assert status == 0 or "neither read nor published" in made["error"]["message"]


def use_careless(project, query, header):
    project.env["INGOT_PLUGIN_PATH"] = str(plugin_folder("careless"))
    project.model("made", query, f"materialized careless, {header}")


@pytest.mark.parametrize(
    ("mistake", "query", "header", "code"),
    [
        ("none", BAD, AUDIT, "audit_failed"),
        ("returns", BAD, AUDIT, "audit_failed"),
        ("returns", GOOD, AUDIT, "plugin_error"),
        ("adds_to_staged", GOOD, AUDIT, "audit_failed"),
        ("adds_to_destination", GOOD, AUDIT, "audit_failed"),
        ("adds_to_destination", GOOD, CONTRACT, "contract_violation"),
        ("stages_raw", BAD, CONTRACT, "contract_violation"),
    ],
)
def test_a_c_plugin_is_held_to_the_same(any_project, mistake, query, header, code):
    use_careless(any_project, GOOD, header)
    any_project.build()
    use_careless(any_project, query, f"mistake {mistake}, {header}")

    assert error_of(any_project)["code"] == code
    assert any_project.sql("SELECT n FROM made") == [(1,)]


SECRET_QUERY = "SELECT md5('salt${secret:a/b}') AS n"
SECRET_CONFIG = 'config (token "${secret:a/b}")'
LEAKS = [
    "ctx.adapter.create_view_as(ctx.destination, ctx.sql)",
    "ctx.adapter.create_view_as(ctx.qualify_name('beside'), ctx.sql)",
    "ctx.execute_sql(f'SELECT 1; CREATE OR REPLACE VIEW beside AS {ctx.sql}')",
    "ctx.execute_sql(f'CREATE FUNCTION f() RETURNS text LANGUAGE sql AS $${ctx.sql}$$')",
    "ctx.execute_sql(f'DO $$ BEGIN CREATE VIEW beside AS {ctx.sql}; END $$')",
    "ctx.execute_sql(f'COMMENT ON SCHEMA public IS {ctx.adapter.render_literal(ctx.sql)}')",
    "ctx.execute_sql(f'CREATE TABLE beside (n text DEFAULT {ctx.sql[7:-6]})')",
    f"ctx.state['config'] = ctx.config\n{STAGE_AND_PROMOTE}",
    f"ctx.state[ctx.config['token'].upper()] = 1\n{STAGE_AND_PROMOTE}",
]


@pytest.mark.parametrize("secret", ["q7", "it's a longer one"])
def test_a_python_plugin_cannot_store_a_secret(project, secret):
    project.env["INGOT_SECRET_A_B"] = secret
    for leak in LEAKS:
        custom_model(project, leak, SECRET_QUERY, SECRET_CONFIG)
        assert error_of(project)["code"] == "stored_secret", leak

    assert project.sql("SELECT viewname FROM pg_views WHERE schemaname = 'public'") == []
    assert project.sql("SELECT to_regproc('f'), to_regclass('made')") == [(None, None)]


@pytest.mark.parametrize("mistake", ["stores_the_query", "keeps_the_query"])
def test_a_c_plugin_cannot_store_a_secret(any_project, mistake):
    any_project.env["INGOT_SECRET_A_B"] = "q7"
    use_careless(any_project, SECRET_QUERY, f"mistake {mistake}")

    assert error_of(any_project)["code"] == "stored_secret"


def test_a_short_secret_is_not_seen_in_other_words(any_project):
    any_project.env["INGOT_SECRET_A_B"] = "q7"
    body = f"ctx.state['id'] = 'aq7a'\n{STAGE_AND_PROMOTE}"
    custom_model(any_project, body, SECRET_QUERY, 'description "bq7b"')

    assert any_project.build().model("made")["status"] == "success"


def test_a_hook_may_use_a_secret_but_not_store_it(bare_project):
    bare_project.env["INGOT_SECRET_A_B"] = "q7"
    hooks = "post_hooks [\"COMMENT ON TABLE m IS '{}'; SELECT '{}'\"]"
    bare_project.model("m", GOOD, hooks.format("plain", "${secret:a/b}"))
    bare_project.run("compile")

    bare_project.model("m", GOOD, hooks.format("${secret:a/b}", "plain"))
    assert "a secret cannot be part of" in bare_project.run("compile", expect=2).stderr


def test_a_connections_password_may_be_a_word_of_a_view(project):
    project.env["INGOT_SECRET_A_B"] = "orders"
    project.configure('connections.main.password = "${secret:a/b}"\nvars.word = "orders"')
    custom_model(project, LEAKS[0], "SELECT @@'word' AS n")
    project.model("plain", "SELECT @@'word' AS n", "materialized view")
    project.build()

    assert project.sql("TABLE made UNION ALL TABLE plain") == [("orders",)] * 2


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE TABLE IF NOT EXISTS made AS {}",
        "CREATE TABLE public . made AS {}",
        "SELECT * INTO made FROM ({}) AS model",
    ],
)
def test_a_first_table_that_fails_its_audit_is_not_left(project, statement):
    custom_model(project, f"ctx.execute_sql({statement!r}.format(ctx.sql))", BAD, AUDIT)

    assert error_of(project)["code"] == "audit_failed"
    assert project.sql("SELECT to_regclass('made')") == [(None,)]


def test_a_declared_length_holds_for_an_own_table(any_project):
    custom_model(
        any_project, WAYS["create_table_as"], "SELECT 'abc' AS n", "columns (n VARCHAR(2))"
    )

    assert "long" in error_of(any_project)["message"]


@pytest.mark.parametrize(
    ("query", "header"),
    [
        ("SELECT md5('${secret:a/b}')", ""),
        ("SELECT * FROM (SELECT md5('${secret:a/b}'))", "materialized custom"),
        (GOOD, "pre_hooks [\"CREATE TABLE t AS SELECT md5('${secret:a/b}')\"]"),
    ],
)
def test_a_column_cannot_be_named_after_a_secret(duckdb_project, query, header):
    duckdb_project.env["INGOT_SECRET_A_B"] = "q7"
    custom_model(duckdb_project, "ctx.execute_sql(f'CREATE TABLE made AS {ctx.sql}')")
    duckdb_project.model("made", query, header)

    assert error_of(duckdb_project)["code"] == "stored_secret"
    assert duckdb_project.sql("FROM duckdb_columns() WHERE column_name LIKE '%q7%'") == []
