"""A name that Python code puts together means the relation that it spells, or is refused."""

import pytest
from support.python import STAGE_AND_PROMOTE, custom_model, materialization


def error_of(project, name="made"):
    return project.build(expect=1).model(name)["error"]


@pytest.mark.parametrize(
    "statement",
    [
        "ctx.execute_sql(f'DELETE FROM {log}_old')",
        "ctx.execute_sql(f'DELETE FROM {log}old')",
        "ctx.adapter.drop(f'{log}_old')",
        "ctx.execute_sql(f'DELETE FROM {ctx.destination}old')",
    ],
)
def test_a_quoted_name_that_runs_into_a_word_is_refused(any_project, statement):
    any_project.sql("CREATE TABLE log AS SELECT 1 AS id")
    custom_model(any_project, f"{STAGE_AND_PROMOTE}\nlog = ctx.qualify_name('log')\n{statement}")
    assert "runs straight into" in error_of(any_project)["message"]
    assert any_project.sql("SELECT * FROM log, made") == [(1, 1)]


@pytest.mark.parametrize("name", ["order", "Daily Sales"])
def test_the_destination_takes_a_suffix_whatever_its_name_and_the_sql_around_it(any_project, name):
    body = rf"""
        {STAGE_AND_PROMOTE}
        old = f"{{ctx.destination}}_Old"
        ctx.adapter.create_table_as(old, "SELECT 2 AS id UNION ALL SELECT 3")
        ctx.execute_sql(f"SELECT $$'$$, E'\\''; DELETE FROM {{old}} WHERE id < 3 AND '' = ''")
        assert ctx.execute_sql(f"SELECT $${{old}}$$").fetchone() == (old,)
    """
    materialization(any_project, body)
    any_project.model(name, "SELECT 1 AS id", "materialized custom")
    any_project.build()
    assert any_project.sql(f'SELECT * FROM "{name}", "{name}_Old"') == [(1, 3)]


@pytest.mark.parametrize(
    "old",
    [
        "f'{ctx.destination}_old'",
        "ctx.qualify_name(ctx.destination_name + '_old')",
        "f'{ctx.destination_schema}.{ctx.destination_name}_old'",
    ],
)
def test_a_name_is_never_cut_back_to_the_destinations(project, old):
    name = "n" * 63
    materialization(project, f"{STAGE_AND_PROMOTE}\nctx.execute_sql('DELETE FROM ' + {old})")
    project.model(name, "SELECT 1 AS id", "materialized custom")
    assert "67 bytes long" in error_of(project, name)["message"]
    assert project.sql(f"TABLE {name}") == [(1,)]


def test_a_qualified_name_stays_qualified_and_any_other_is_text(any_project):
    any_project.sql("CREATE SCHEMA ops; CREATE TABLE ops.log (id int)")
    body = f"""
        log = ctx.qualify_in_destination_schema("ops.log")
        ctx.execute_sql(f"INSERT INTO {{log}} VALUES (1)")
        ctx.adapter.append(ctx.qualify_name('"ops"."log"'), "SELECT 2 AS id")
        assert ctx.qualify_name(ctx.destination) == ctx.destination
        assert ctx.qualify_name("a.b", schema="s") == '"s"."a.b"'
        for name in ("v1.5", "ops.log; --"):
            assert ctx.qualify_name(name) == f'"{{ctx.destination_schema}}"."{{name}}"'
        {STAGE_AND_PROMOTE}
    """
    custom_model(any_project, body)
    any_project.build()
    assert any_project.sql("SELECT id FROM ops.log ORDER BY id") == [(1,), (2,)]
