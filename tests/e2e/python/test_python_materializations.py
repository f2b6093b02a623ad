"""Python materializations: what their ctx tells them, and what their results mean."""

import pytest
from support.python import STAGE_AND_PROMOTE, custom_model, materialization, place, write_python

AUDITED = """
    staged = ctx.stage(ctx.render())
    results = ctx.run_audits(staged)
    if any(result.blocking for result in results):
        return MaterializationResult(
            ctx.destination, failed=True, error="held back", audit_results=results)
    ctx.promote(staged)
    return MaterializationResult(ctx.destination, audit_results=results)
"""
POSITIVE = 'audits [expression_is_true (name "positive", expression "id > 0")]'


def test_it_stages_audits_and_promotes(any_project):
    custom_model(any_project, AUDITED, "SELECT 1 AS id UNION ALL SELECT 2", POSITIVE)
    made = any_project.build().model("made")
    assert [(audit["name"], audit["outcome"]) for audit in made["audits"]] == [("positive", "pass")]
    assert made["rows_affected"] == 2

    custom_model(any_project, AUDITED, "SELECT -1 AS id", POSITIVE)
    any_project.model("reader", 'SELECT * FROM __ref("made")')
    result = any_project.build(expect=1)
    assert "held back" in result.model("made")["error"]["message"]
    assert result.model("reader")["status"] == "skipped"
    assert any_project.sql("SELECT id FROM made ORDER BY id") == [(1,), (2,)]


def test_ctx_describes_the_model(project):
    project.configure('[vars]\nregion = "eu"\n[targets.dev]\nschema = "Odd Schema"')
    body = """
        assert ctx.config == {"size": 3, "ratio": 0.5, "on": True, "tags": ["a"], "n": {"k": "v"}}
        assert ctx.vars["region"] == "eu" and ctx.unique_key == ("id",)
        assert ctx.declared_columns == (ColumnInfo("id", "BIGINT", False), ColumnInfo("note"))
        assert ctx.destination == '"Odd Schema"."made"' and ctx.destination_name == "made"
        assert ctx.destination_schema == "Odd Schema" and ctx.build_target == "dev"
        assert [*ctx.execute_sql("SELECT current_database()")] == [(ctx.destination_database,)]
        assert ctx.qualify_name('a"b', schema="s") == '"s"."a""b"'
        assert ctx.qualify_in_destination_schema("x") == '"Odd Schema"."x"'
        assert "@@@low" in ctx.sql and ctx.placeholders == {"low": "1.50", "word": "'a'"}
        ctx.promote(ctx.stage(f"SELECT id, note || '{ctx.run_id}' AS note "
                              f"FROM ({ctx.render(word='''$$b$$''')}) AS model"))
    """
    header = """config (size 3, ratio 0.5, on true, tags [a], n (k v)), unique_key [id],
        columns (id (type BIGINT, nullable false), note (description "d")),
        placeholders (low 1.50, word "'a'")"""
    custom_model(project, body, "SELECT @@@low * 2 AS id, @@@word AS note", header)
    run_id = project.build().json["run_id"]
    assert project.sql('SELECT id, pg_typeof(id)::text, note FROM "Odd Schema".made') == [
        (3, "bigint", "b" + run_id)
    ]


def test_ctx_tells_what_changed_since_the_last_build(any_project):
    body = f"""
        kind = ctx.existing_relation and ctx.existing_relation.relation_type
        findings = sorted((str(f.kind), f.column_name, bool(f.expected_type), bool(f.actual_type))
                          for f in ctx.schema_findings)
        with open("seen", "w") as out:
            print(ctx.is_first_run, kind, ctx.is_full_refresh, ctx.query_changed, file=out, end=" ")
            print(findings, file=out)
        {STAGE_AND_PROMOTE}
    """

    def seen(sql, *flags):
        custom_model(any_project, body, sql)
        any_project.build(*flags)
        return (any_project.path / "seen").read_text().strip()

    assert seen("SELECT 1 AS id, 2 AS old") == "True None False False []"
    assert seen("SELECT 1 AS id, /* same */ 2 AS old") == "False table False False []"
    assert seen("SELECT 1 AS id, 2 AS old", "--full-refresh") == "False table True False []"
    assert seen("SELECT CAST(1 AS TEXT) AS id, 2 AS fresh") == (
        "False table False True [('column_added', 'fresh', True, False), "
        "('column_removed', 'old', False, True), ('column_type_changed', 'id', True, True)]"
    )


@pytest.mark.parametrize("result", ["None", "MaterializationResult('', audit_results=())"])
def test_the_host_audits_the_destination_when_no_results_are_returned(project, result):
    body = f"""
        assert not ctx.run_audits(ctx.stage("SELECT 1 AS id"))[0].blocking
        {STAGE_AND_PROMOTE}
        return {result}
    """
    custom_model(project, body, "SELECT -1 AS id", POSITIVE)
    assert project.build(expect=1).model("made")["error"]["code"] == "audit_failed"


def test_the_results_of_other_rows_do_not_stand_for_those_that_are_published(project):
    body = f"""
        results = ctx.run_audits(ctx.stage("SELECT 1 AS id"))
        {STAGE_AND_PROMOTE}
        return MaterializationResult(ctx.destination, audit_results=results)
    """
    custom_model(project, body, "SELECT -1 AS id", POSITIVE)
    assert project.build(expect=1).model("made")["error"]["code"] == "audit_failed"


def test_a_blocking_result_fails_the_model_by_itself(project):
    body = """
        results = ctx.run_audits(ctx.stage(ctx.sql))
        assert [(r.severity, r.outcome, r.row_count, r.blocking) for r in results] == [
            ("warn", AuditOutcome.WARN, 1, False), ("error", "error", 1, True)]
        assert "id > 0" in results[1].executed_sql
        return MaterializationResult(ctx.destination, audit_results=results)
    """
    header = """audits [expression_is_true (name "small", expression "id < -5", severity warn),
        expression_is_true (name "positive", expression "id > 0")]"""
    custom_model(project, body, "SELECT -1 AS id", header)
    error = project.build(expect=1).model("made")["error"]
    assert (error["code"], place(error)) == ("audit_failed", ("models/made.sql", 2))
    assert '"positive"' in error["message"]


def test_the_host_fits_a_table_that_the_function_made_by_hand(project):
    role = project.role()
    body = 'ctx.execute_sql(f"CREATE TABLE {ctx.destination} AS {ctx.sql}")'
    header = f'grants (select [{role}]), description "Hand made.", indexes [(columns [id])]'
    custom_model(project, body, header=header)
    project.build()
    assert project.connect(role).execute("SELECT id FROM made").fetchall() == [(1,)]
    assert project.sql(
        "SELECT obj_description('made'::regclass) FROM pg_indexes WHERE tablename = 'made'"
    ) == [("Hand made.",)]


@pytest.mark.parametrize("failed", [False, True])
def test_cleanup_relations_are_dropped(any_project, failed):
    body = f"""
        scratch = ctx.qualify_name("scratch")
        ctx.adapter.create_table_as(destination=scratch, sql=ctx.sql)
        {STAGE_AND_PROMOTE}
        return MaterializationResult(ctx.destination, {failed}, cleanup_relations=[scratch, "gone"])
    """
    custom_model(any_project, body)
    any_project.build(expect=int(failed))
    tables = """SELECT table_name FROM information_schema.tables
        WHERE table_schema = current_schema AND table_name NOT LIKE 'citus%'"""
    assert any_project.sql(tables) == [("made",)]


def test_stage_enforces_the_contract(project):
    header = "contract enforced, columns (id (type INTEGER))"
    custom_model(project, STAGE_AND_PROMOTE, "SELECT 1 AS id, 2 AS extra", header)
    assert "extra" in project.build(expect=1).model("made")["error"]["message"]
    assert project.sql("SELECT to_regclass('made')") == [(None,)]


def test_declared_options_are_header_keys(project):
    source = """
        '''Keeps the first rows.'''
        from ingot import Option

        OPTIONS = [
            Option("keep", int, default=2, help="How many."),
            Option("direction", choices=["asc", "desc"], required=True),
            Option("labels", list, default=["a b", 1]),
        ]

        def materialize(ctx):
            assert ctx.options["labels"] == ["a b", 1]
            order, keep = ctx.options["direction"], ctx.options["keep"]
            ctx.promote(ctx.stage(f"{ctx.sql} ORDER BY id {order} LIMIT {keep:d}"))
    """
    write_python(project, "materializations/top.py", source)
    query = "SELECT generate_series(1, 5) AS id"
    project.model("made", query, "materialized top, direction desc")
    project.build()
    assert project.sql("SELECT id FROM made ORDER BY id") == [(4,), (5,)]

    described = project.run("plugin", "describe", "top").stdout
    assert "Keeps the first rows." in described and "How many." in described
    for header, complaint in [
        ("direction asc, kep 1", 'did you mean "keep"'),
        ("direction asc, keep many", "whole number"),
        ("direction up", '"up"'),
        ("keep 1", '"direction"'),
    ]:
        project.model("made", query, f"materialized top, {header}")
        stderr = project.run("compile", expect=2).stderr
        assert complaint in stderr and "models/made.sql:1" in stderr


def test_models_run_in_parallel_while_they_wait_for_the_database(project):
    project.sql("CREATE TABLE arrived (name text)")
    body = f"""
        ctx.execute_sql("INSERT INTO arrived VALUES ($1)", [ctx.destination_name])
        ctx.execute_sql('''DO $$ BEGIN
            WHILE (SELECT count(*) FROM arrived) < 2 LOOP PERFORM pg_sleep(0.01); END LOOP;
        END $$''')
        {STAGE_AND_PROMOTE}
    """
    materialization(project, body)
    project.configure('[settings]\nstatement_timeout = "60s"')
    for name in ("left", "right"):
        project.model(name, "SELECT 1 AS id", "materialized custom")
    assert project.build("--concurrency", "2").json["status"] == "success"


def test_project_files_import_each_other_and_hide_no_package(project):
    project.write("lib/numbers.py", "ONE = 1\n")
    project.write("materializations/_shared.py", "TWO = 2\n")
    source = """
        import json
        from lib.numbers import ONE
        from ._shared import TWO

        def materialize(ctx):
            ctx.promote(ctx.stage(f"SELECT {json.dumps(ONE + TWO)} AS id"))
    """
    write_python(project, "materializations/json.py", source)
    project.model("made", "SELECT 1", "materialized json")
    project.build()
    assert project.sql("SELECT id FROM made") == [(3,)]
    assert list(project.path.rglob("__pycache__")) == []


def test_code_written_for_sqlbuild_finds_its_imports(any_project):
    source = """
        from sqlbuild._native import MacroContext
        from sqlbuild.adapter.contract.models import ColumnInfo, RelationInfo
        from sqlbuild.adapter.contract.types import FrameworkType as Contract
        from sqlbuild.adapter.shared.types import FrameworkType as Shared
        from sqlbuild.adapter.types import FrameworkType
        from sqlbuild.compiler.auditing.types import AuditOutcome, AuditSeverity
        from sqlbuild.executor.auditing.models import AuditExecutionResult
        from sqlbuild.executor.custom.models import MaterializationContext, MaterializationResult

        def materialize(ctx: MaterializationContext) -> MaterializationResult:
            handles = {"connection": ctx.connection, "statement_recorder": ctx.statement_recorder}
            aside = ctx.qualify_in_destination_schema("aside")
            text = ctx.adapter.render_framework_type(FrameworkType.STRING)
            sql = ctx.sql.replace("@@@id", f"CAST(7 AS {text})")
            ctx.adapter.create_table_as(destination=aside, sql=sql, **handles)
            results = ctx.run_audits(aside)
            assert results[0].outcome.value == "pass" and Contract is Shared is FrameworkType
            with ctx.adapter.transaction(ctx.connection):
                ctx.adapter.rename(ctx.connection, origin=aside, destination=ctx.destination)
            return MaterializationResult(
                relation=ctx.destination, cleanup_relations=(aside,), audit_results=results)
    """
    write_python(any_project, "materializations/ported.py", source)
    header = "materialized ported, placeholders (id 1), columns (id (audits [not_null]))"
    any_project.model("made", "SELECT @@@id AS id", header)
    any_project.build()
    assert any_project.sql("SELECT id FROM made") == [("7",)]
