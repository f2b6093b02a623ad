"""What a plugin does outside a transaction is still published whole, or not at all."""

import pytest
from support import plugin_folder
from support.python import STAGE_AND_PROMOTE, custom_model

GOOD = "SELECT 1 AS n"
NEWER = "SELECT 2 AS n"
BAD = "SELECT CAST(NULL AS INTEGER) AS n"
AUDIT = "columns (n (audits [not_null]))"

DELETE = "ctx.execute_sql(f'DELETE FROM {ctx.destination}')"
INSERT = "ctx.execute_sql(f'INSERT INTO {ctx.destination} {ctx.sql}')"
STEPS = {
    "delete and insert": f"{DELETE}\n{INSERT}",
    "truncate and append": (
        "ctx.execute_sql('TRUNCATE made')\nctx.adapter.append(ctx.destination, ctx.sql)"
    ),
    "two renames": (
        "ctx.adapter.create_table_as('fresh', ctx.sql)\n"
        "ctx.adapter.rename(ctx.destination, 'former')\n"
        "ctx.adapter.rename('fresh', ctx.destination)\n"
        "ctx.adapter.drop('former')"
    ),
    "drop and promote": f"ctx.adapter.drop(ctx.destination)\n{STAGE_AND_PROMOTE}",
    "an empty table first": (
        f"ctx.adapter.create_table_as(ctx.destination, f'{{ctx.sql}} LIMIT 0')\n{INSERT}"
    ),
    "a transaction after a delete": f"{DELETE}\nwith ctx.transaction():\n    {INSERT}",
    "a vacuum between": f"{DELETE}\nctx.execute_sql('VACUUM made')\n{INSERT}",
}


def publish(project, body=STAGE_AND_PROMOTE, query=GOOD, header=AUDIT):
    custom_model(project, body, query, header)
    return project.build().model("made")


def assert_refused(project, body, query=BAD, header=AUDIT, code="audit_failed"):
    custom_model(project, body, query, header)
    made = project.build(expect=1).model("made")
    assert (made["error"]["code"], made.get("published")) == (code, None)
    assert project.sql("SELECT * FROM made") == [(1,)]


def assert_gated(project, body):
    assert_refused(project, body)
    assert "warnings" not in publish(project, body, NEWER)
    assert project.sql("SELECT * FROM made") == [(2,)]


@pytest.mark.parametrize("steps", STEPS)
def test_steps_commit_together_after_the_audits(any_project, steps):
    publish(any_project)
    assert_gated(any_project, STEPS[steps])


def test_an_exception_undoes_the_steps_of_a_model_without_audits(any_project):
    publish(any_project, header="")
    assert_refused(any_project, f"{DELETE}\nraise IngotError('no', code='own')", GOOD, "", "own")


REFILLS = [
    "ctx.adapter.create_table_as('data', ctx.sql)",
    "with ctx.transaction(): ctx.adapter.create_table_as('data', ctx.sql)",
    "ctx.execute_sql('DELETE FROM data'); ctx.adapter.append('data', ctx.sql)",
]


@pytest.mark.parametrize("refill", REFILLS)
def test_the_table_under_a_view_changes_only_after_the_audits(any_project, refill):
    publish(any_project, f"{REFILLS[0]}\nctx.adapter.create_view_as('made', 'SELECT * FROM data')")
    assert_gated(any_project, refill)


REFILL_FUNCTION = (
    "CREATE FUNCTION refill(int) RETURNS int LANGUAGE sql AS 'UPDATE made SET n = $1 RETURNING 1'"
)


@pytest.mark.parametrize(
    ("setup", "body"),
    [
        (REFILL_FUNCTION, "ctx.execute_sql(f'SELECT max(refill(n)) FROM ({ctx.sql}) AS q')"),
        (
            "SELECT 1",
            f"ctx.execute_sql({REFILL_FUNCTION.replace('CREATE', 'CREATE OR REPLACE')!r})\n"
            "ctx.execute_sql('SELECT refill($1)', ctx.execute_sql(ctx.sql).fetchone())",
        ),
        (
            REFILL_FUNCTION,
            "with ctx.transaction():\n"
            "    ctx.execute_sql(f'DO $$BEGIN PERFORM refill(({ctx.sql})); END$$')",
        ),
        (
            "CREATE TABLE part () INHERITS (made); DELETE FROM made; INSERT INTO part VALUES (1)",
            "ctx.execute_sql(f'UPDATE part SET n = ({ctx.sql})')",
        ),
        ("CREATE VIEW door AS TABLE made", "ctx.execute_sql(f'UPDATE door SET n = ({ctx.sql})')"),
    ],
    ids=["function", "new function", "block", "child table", "view"],
)
def test_a_write_that_does_not_name_the_destination_waits_too(project, setup, body):
    publish(project)
    project.sql(setup)
    assert_gated(project, body)


@pytest.mark.parametrize(
    "alteration",
    [
        "ctx.execute_sql(f'ALTER TABLE {ctx.destination} ADD COLUMN extra int')",
        "ctx.execute_sql(f'ALTER TABLE {ctx.destination} ALTER n TYPE text')",
        "ctx.adapter.add_columns(ctx.destination, [ColumnInfo('extra', 'int')])",
    ],
)
def test_an_alteration_is_held_to_the_contract(any_project, alteration):
    header = "contract enforced, columns (n (type int))"
    custom_model(any_project, f"{STAGE_AND_PROMOTE}\n{alteration}", GOOD, header)

    assert any_project.build(expect=1).model("made")["error"]["code"] == "contract_violation"
    assert any_project.sql("SELECT * FROM made") == [(1,)]


def test_other_tables_and_whole_transactions_still_commit_at_once(any_project):
    publish(any_project)
    body = f"""ctx.execute_sql('CREATE TABLE log AS SELECT count(*) AS n FROM made')
with ctx.transaction():
    {INSERT}
raise ValueError"""
    custom_model(any_project, body, NEWER, AUDIT)

    assert any_project.build(expect=1).model("made")["published"]
    assert any_project.sql("SELECT sum(n) FROM made UNION ALL SELECT n FROM log") == [(3,), (1,)]


def attempt(sql):
    return f"try: ctx.execute_sql({sql!r})\nexcept IngotError: pass\n"


def test_a_plugin_can_go_on_after_an_error_unless_that_lost_its_changes(any_project):
    publish(any_project)
    invalid = attempt("INSERT INTO made SELECT CAST('x' || n AS INTEGER) FROM (SELECT 1 AS n) AS q")
    publish(any_project, f"{invalid}{DELETE}\n{INSERT}", NEWER)
    assert any_project.sql("SELECT n FROM made") == [(2,)]

    custom_model(any_project, f"{INSERT}\n{invalid}", GOOD)
    has_savepoints = any_project.engine != "duckdb"
    any_project.build(expect=0 if has_savepoints else 1)
    assert any_project.sql("SELECT count(*) FROM made") == [(1 + has_savepoints,)]


@pytest.mark.parametrize(
    "statement",
    ["CREATE INDEX CONCURRENTLY ON made (n)", "DO $$BEGIN CREATE INDEX ON made (n); COMMIT; END$$"],
)
def test_a_statement_that_forbids_a_transaction_runs_after_the_audits(project, statement):
    publish(project)
    assert_gated(project, f"{DELETE}\n{INSERT}\nctx.execute_sql({statement!r})")
    assert project.sql("SELECT count(*) FROM pg_indexes WHERE tablename = 'made'") == [(1,)]


@pytest.mark.parametrize("failed", [True, False])
def test_relations_are_cleaned_up_after_a_rollback(any_project, failed):
    publish(any_project)
    body = f"""ctx.adapter.create_table_as('scratch', ctx.sql)
{INSERT}
return MaterializationResult(ctx.destination, {failed}, cleanup_relations=['scratch'])"""
    assert_refused(any_project, body, code="materialization_failed" if failed else "audit_failed")
    assert not any_project.sql("SELECT 1 FROM pg_tables WHERE tablename = 'scratch'")


def test_the_statements_of_a_c_plugin_commit_together_too(any_project):
    publish(any_project)
    any_project.env["INGOT_PLUGIN_PATH"] = str(plugin_folder("careless"))
    for query, status, rows in ((BAD, 1, [(1,)]), (NEWER, 0, [(2,)])):
        any_project.model("made", query, f"materialized careless, mistake refills_bare, {AUDIT}")
        any_project.build(expect=status)
        assert any_project.sql("SELECT n FROM made") == rows
