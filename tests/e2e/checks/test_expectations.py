"""Expectations: row rules that count, drop or fail, on materialized views and on tables."""

import json

import pytest
from support.views import VIEW, add_totals, create_orders, refresh, totals

KINDS = ["materialized_view", "table"]
ROWS = "SELECT * FROM (VALUES (1, 5), (2, -1), (3, NULL), (4, 500)) AS v (id, qty)"
POSITIVE = '(name positive, expression "qty > 0", action drop)'
SMALL = '(name small, expression "qty < 100")'


def counts(result):
    return {rule["name"]: (rule["action"], rule["failed_rows"]) for rule in result["expectations"]}


@pytest.mark.parametrize("kind", KINDS)
def test_warn_keeps_drop_removes_and_null_fails_both(any_project, kind):
    any_project.model("stock", ROWS, f"materialized {kind}, expectations [{POSITIVE}, {SMALL}]")
    result = any_project.build().model("stock")
    assert counts(result) == {"positive": ("drop", 2), "small": ("warn", 2)}
    assert any_project.sql("SELECT * FROM stock ORDER BY id") == [(1, 5), (4, 500)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_failed_rule_changes_nothing(any_project, kind):
    header = f'materialized {kind}, expectations [(name sane, expression "qty > 0", action fail)]'
    any_project.model("stock", "SELECT 1 AS id, 7 AS qty", header)
    any_project.build()
    any_project.model("stock", ROWS, header)
    result = any_project.build(expect=1).model("stock")
    assert "sane" in result["error"]["message"]
    assert counts(result) == {"sane": ("fail", 2)}
    assert any_project.sql("SELECT * FROM stock") == [(1, 7)]


MAPPED = {"qty > 0": {"action": "drop", "name": "positive"}, "qty < 100": {"name": "small"}}
LISTED = """
- {name: positive, constraint: "qty > 0", type: expect_or_drop}
- {name: small, expression: "qty < 100", failureAction: warn, message: Too many.}
"""


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("rules.json", json.dumps(MAPPED)),
        ("rules.json", json.dumps({"expectations": MAPPED})),
        ("rules.yml", LISTED),
        ("rules.yaml", "expectations:" + LISTED),
    ],
    ids=["map", "nested map", "list", "nested list"],
)
def test_rules_come_from_a_file_in_either_shape(project, file, text):
    project.write(f"quality/{file}", text)
    project.model("stock", ROWS, f'{VIEW}, expectations_file "quality/{file}"')
    assert counts(project.build().model("stock")) == {"positive": ("drop", 2), "small": ("warn", 2)}
    assert project.sql("SELECT id FROM stock ORDER BY id") == [(1,), (4,)]


@pytest.mark.parametrize(
    ("header", "named"),
    [
        (f"expectations [{SMALL}, {SMALL}]", "small"),
        ('expectations [(name n, expression "true", action ignore)]', "ignore"),
        ('expectations_file "nowhere.yml"', "nowhere.yml"),
        ('refresh_schedule "61 * * * *"', "61"),
        ("storage native, refresh_policy incremental", "native"),
    ],
)
def test_a_wrong_header_is_a_compile_error_with_its_place(bare_project, header, named):
    bare_project.model("stock", ROWS, f"{VIEW}, {header}")
    error = bare_project.run("compile", expect=2).stderr
    assert "models/stock.sql:1:" in error
    assert named in error.splitlines()[0]


def test_rows_enter_and_leave_by_a_drop_rule_incrementally(project):
    create_orders(project)
    add_totals(project, 'expectations [(name large, expression "qty > 5", action drop)]')
    project.build()
    assert totals(project) == {2: 7, 3: 11}

    project.sql("UPDATE orders SET qty = 9 WHERE id = 1; DELETE FROM orders WHERE id = 4")
    result = refresh(project, "--verify")
    assert (result["refresh"], counts(result)) == ("incremental", {"large": ("drop", 1)})
    assert totals(project) == {1: 11, 3: 11}


def test_a_failed_rule_loses_no_captured_change(project):
    create_orders(project)
    rule = '(name sane, expression "qty > 0", action fail)'
    add_totals(project, f"refresh_policy incremental_strict, expectations [{rule}]")
    project.build()
    project.sql("UPDATE orders SET qty = 10 WHERE id = 1; UPDATE orders SET qty = -9 WHERE id = 3")
    assert "sane" in refresh(project, expect=1)["error"]["message"]
    assert totals(project) == {1: 3, 2: 7, 3: 11}

    project.sql("UPDATE orders SET qty = 1 WHERE id = 3")
    assert refresh(project)["refresh"] == "incremental"
    assert totals(project) == {1: 12, 2: 5, 3: 11}


def test_a_changed_rule_applies_to_every_row(project):
    create_orders(project)
    add_totals(project, "refresh_policy incremental_strict")
    project.build()
    rule = '(name large, expression "qty > 5", action drop)'
    add_totals(project, f"refresh_policy incremental_strict, expectations [{rule}]")
    assert refresh(project)["refresh"] == "full"
    assert totals(project) == {2: 7, 3: 11}


@pytest.mark.parametrize(("action", "kind"), [("warn", "none"), ("drop", "full"), ("fail", "full")])
def test_only_a_rule_that_decides_must_be_deterministic(project, action, kind):
    create_orders(project)
    add_totals(project, f'expectations [(name n, expression "random() < qty", action {action})]')
    project.build()
    assert refresh(project)["refresh"] == kind


def test_a_native_view_applies_its_rules_on_every_refresh(project):
    create_orders(project)
    sane = '(name sane, expression "qty < 100", action fail)'
    add_totals(project, f"storage native, expectations [{POSITIVE}, {sane}]")
    project.build()
    project.sql("UPDATE orders SET qty = -9 WHERE id = 1")
    assert counts(refresh(project)) == {"positive": ("drop", 1), "sane": ("fail", 0)}
    assert totals(project) == {2: 7, 3: 11}

    project.sql("UPDATE orders SET qty = 900 WHERE id = 3")
    refresh(project, expect=1)
    assert totals(project) == {2: 7, 3: 11}
