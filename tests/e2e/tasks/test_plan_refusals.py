"""`plan` fails where the build will, and only there."""

import pytest

BEFORE = "SELECT 1 AS a, 2 AS b"


def agree(project, *flags, status):
    """Returns what the plan said."""
    said = project.run("plan", *flags, expect=status).stderr
    project.build(*flags, expect=status)
    return said


@pytest.mark.parametrize("kind", ["table", "view"])
@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("SELECT 1 AS a", 1),
        ("SELECT 1 AS a, DATE '2026-01-01' AS b", 1),
        ("SELECT 2 AS b", 0),
        ("SELECT 1 AS a, 2.5 AS b, 3 AS c", 0),
    ],
)
def test_an_outside_view_is_tried_on_the_new_columns(any_project, kind, query, status):
    any_project.model("x", BEFORE, f"materialized {kind}")
    any_project.build()
    any_project.sql("CREATE VIEW board AS SELECT b FROM x")
    any_project.sql("CREATE VIEW halves AS SELECT b / 2 AS half FROM board")

    any_project.model("x", query, f"materialized {kind}")
    any_project.run("plan", expect=status)
    assert any_project.sql("SELECT * FROM x") == [(1, 2)]
    assert ("no longer fit" in agree(any_project, status=status)) == bool(status)
    agree(any_project, "--drop-dependents", status=0)


def test_a_view_model_stands_in_the_way_only_if_it_is_not_selected(any_project):
    for column in "ba":
        any_project.model("x", f"SELECT 1 AS {column}")
        any_project.model("v", f'SELECT {column} AS n FROM __ref("x")', "materialized view")
        agree(any_project, "--select", "x", status=int(column == "a"))
        agree(any_project, status=0)


def test_a_column_that_an_incremental_model_would_drop(any_project):
    header = "materialized incremental, incremental_strategy append, on_schema_change "
    any_project.model("x", BEFORE, header + "sync_all_columns")
    any_project.build()
    any_project.sql("CREATE VIEW board AS SELECT b FROM x")
    for policy, status in ("sync_all_columns", 1), ("append_new_columns", 0):
        any_project.model("x", "SELECT 1 AS a", header + policy)
        agree(any_project, status=status)


def test_an_audit_that_does_not_bind(any_project):
    any_project.model("x", BEFORE, 'audits [expression_is_true (expression "c > 0")]')
    agree(any_project, status=1)


@pytest.mark.parametrize(
    ("attachment", "query", "header", "status"),
    [
        ("CREATE VIEW v AS SELECT p FROM x AS y (p, q)", "SELECT 2 AS b, 1 AS a", "", 1),
        ("CREATE MATERIALIZED VIEW v AS SELECT b FROM x", "SELECT 1 AS a, 2.5 AS b", "", 1),
        ("CREATE POLICY p ON x USING (b = 1)", "SELECT 1 AS a", "", 1),
        ("CREATE POLICY p ON x USING (b = 1)", BEFORE, "materialized view", 1),
        ("CREATE POLICY p ON x USING (b = 1)", "SELECT 2 AS b", "", 0),
        ("ALTER TABLE x ADD id serial; CREATE VIEW v AS SELECT id FROM x", BEFORE, "", 0),
        ("SELECT", BEFORE, "grants (select [no_such_role])", 1),
    ],
)
def test_what_postgresql_would_refuse(project, attachment, query, header, status):
    project.model("x", BEFORE)
    project.build()
    project.sql(attachment)
    project.model("x", query, header)
    agree(project, status=status)


def test_a_schema_that_the_role_may_not_create_in(project):
    builder = project.role("builder")
    project.sql(f"CREATE SCHEMA _ingot AUTHORIZATION {builder}")
    project.connect_through(project.address.but(user=builder))
    project.model("x", BEFORE)
    assert "may not create" in agree(project, status=1)
