"""What a failed audit holds back, and what it cannot."""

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
    assert not skipped(project.build("--select", "a+", "--exclude", "z"))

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
