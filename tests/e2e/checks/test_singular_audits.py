"""What a failed audit holds back, and what it cannot."""

import pytest

AGREE = 'SELECT * FROM __ref("{}") EXCEPT SELECT * FROM __ref("{}")'


def read(project, **parents):
    for name, parent in parents.items():
        project.model(name, f'SELECT * FROM __ref("{parent}")')


def skipped(result):
    return {model["name"] for model in result.json["models"] if model["status"] == "skipped"}


def test_a_failed_audit_holds_back_all_descendants_but_those_that_it_needs(any_project):
    project = any_project
    project.model("a", "SELECT 1 AS n")
    project.model("apart", "SELECT 1 AS n")
    project.model("z", 'SELECT n + 1 AS n FROM __ref("between")')
    read(project, between="a", from_a="a", deep="from_a", from_between="between", from_z="z")
    project.write("audits/singular/agree.sql", AGREE.format("a", "z"))

    failed = project.build(expect=1)
    assert skipped(failed) == {"from_a", "deep", "from_between", "from_z"}
    assert failed.model("between")["status"] == failed.model("apart")["status"] == "success"

    read(project, z="between")
    project.build("--retry")
    assert project.sql("SELECT * FROM deep") == [(1,)]


def test_nothing_else_is_held_back(duckdb_project):
    project = duckdb_project
    project.model("a", "SELECT 1 AS n")
    project.model("z", "SELECT 2 AS n")
    read(project, from_a="a")
    audit = AGREE.format("a", "z")
    project.write("audits/singular/agree.sql", audit)
    assert not skipped(project.build("--no-audits"))
    assert not skipped(project.build("--select", "from_a"))

    project.write("audits/singular/agree.sql", f"AUDIT (severity warn);\n{audit}")
    assert not skipped(project.build())


def test_audits_that_would_each_hold_the_other_back_both_run(duckdb_project):
    project = duckdb_project
    project.model("a", "SELECT 1 AS n")
    read(project, x="a", y="a", from_x="x", from_y="y")
    for name in "xy":
        project.write(f"audits/singular/{name}_agrees.sql", AGREE.format("a", name))
    built = project.build()
    assert [len(built.model(name)["audits"]) for name in "xy"] == [1, 1]

    for name, other in ("xy", "yx"):
        project.model(name, 'SELECT n + 1 AS n FROM __ref("a")')
        read(project, **{other: "a"})
        assert {"from_x", "from_y"} <= skipped(project.build(expect=1))


def test_the_error_of_a_views_audit_says_when_its_rows_are_live(any_project):
    project = any_project
    project.model("base", "SELECT CAST(NULL AS INTEGER) AS n")
    header = "materialized view, columns (n (audits [not_null]))"
    project.model("shown", 'SELECT * FROM __ref("base")', header)
    assert "live" not in project.build(expect=1).model("shown")["error"]["message"]

    project.build("--no-audits")
    assert "rows are live" in project.build(expect=1).model("shown")["error"]["message"]


def write_shop(project, order=1, payment="1"):
    project.model("orders", f"SELECT {order} AS n")
    project.model("payments", f"SELECT {payment} AS n", "columns (n (audits [unique]))")
    read(project, report="orders")
    project.write("audits/singular/paid.sql", AGREE.format("orders", "payments"))


def outcomes(entry):
    return {audit["name"]: audit["outcome"] for audit in entry.get("audits", [])}


def test_an_audit_runs_when_any_model_that_it_names_is_selected(any_project):
    project = any_project
    write_shop(project)
    project.build()
    write_shop(project, order=2, payment="2")

    for flags in (["--select", "+report"], ["--retry"]):
        result = project.build(*flags, expect=1)
        assert outcomes(result.model("payments")) == {"paid": "error"}
        assert skipped(result) == {"report"}
    assert project.sql("SELECT * FROM report, payments") == [(1, 1)]
    for name in ("orders", "payments"):
        audited = project.run("audit", "--json", "--select", name, expect=1)
        assert outcomes(audited.model("payments"))["paid"] == "error"

    project.sql("UPDATE payments SET n = 2")
    project.build("--retry")
    assert project.sql("SELECT * FROM report") == [(2,)]


@pytest.mark.parametrize("failing", ["payments", "ledger"])
def test_an_audit_that_a_failure_keeps_from_running_holds_back_the_same(any_project, failing):
    project = any_project
    project.model("ledger", "SELECT 1 AS n")
    write_shop(project, payment='(SELECT n FROM __ref("ledger"))')
    project.build()
    project.model("orders", "SELECT 2 AS n")
    project.model(failing, "SELECT n FROM ready")

    result = project.build(expect=1)
    assert result.model("payments")["missed_audits"] == ["paid"]
    assert project.sql("SELECT * FROM report") == [(1,)]
    assert "report" not in skipped(project.build("--no-audits", expect=1))


@pytest.mark.parametrize("selector", ["+report", "payments"])
def test_an_audit_of_a_model_that_was_never_built_is_reported_as_missed(any_project, selector):
    write_shop(any_project)
    result = any_project.build("--select", selector)

    assert result.model("payments")["missed_audits"] == ["paid"]
    assert 'audit "paid" did not run' in result.model("payments")["warnings"][0]
    assert any_project.sql(f"SELECT * FROM {selector.lstrip('+')}") == [(1,)]
