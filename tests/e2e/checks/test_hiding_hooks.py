"""On a later build too, no role reads what a post-hook is about to hide."""

import threading

import pytest
from support.access import KINDS, POLICY, PROTECT, ROWS, count_as, grant_by_default, hooks

PEOPLE = "SELECT 1 AS id, 'secret' AS ssn"
MASK = "UPDATE t SET ssn = NULL"


@pytest.fixture(params=["direct", "pooled"])
def routed(request, project):
    if request.param == "pooled":
        request.getfixturevalue("pgbouncer")
    return project


def seen_during_build(project, role, name="t"):
    """Every value that the role reads meanwhile. A failure to read is among them."""
    seen, done, reader = set(), threading.Event(), project.connect(role)

    def read():
        while not done.wait(0.005):
            try:
                seen.update(*reader.execute(f"SELECT * FROM {name}").fetchall())
            except Exception as error:
                seen.add(repr(error))

    thread = threading.Thread(target=read)
    thread.start()
    try:
        project.build()
    finally:
        done.set()
        thread.join()
    return seen - {None}


@pytest.mark.parametrize("kind", KINDS[:-1])
def test_access_that_is_new_waits_for_the_post_hooks(project, kind):
    clerk, analyst = project.role("clerk"), project.role("analyst")
    project.model("t", ROWS, f"materialized {kind}, grants (select [{clerk}])")
    project.build()
    both = f"grants (select [{clerk}, {analyst}])"
    project.model("t", ROWS, f"materialized {kind}, {both}, {hooks('TABLE gate')}")
    project.build(expect=1)
    assert count_as(project, clerk) and count_as(project, analyst) is None

    project.sql("CREATE TABLE gate ()")
    project.build()
    assert count_as(project, clerk) and count_as(project, analyst)


def test_a_rebuild_without_its_grants_holds_back_only_what_is_new(project):
    clerk, analyst = project.role("clerk"), project.role("analyst")
    header = f"copy_grants false, grants (select [{clerk}])"
    project.model("t", ROWS, header)
    project.build()
    grant_by_default(project, analyst)
    project.model("t", ROWS, f"{header}, {hooks('TABLE gate')}")
    project.build(expect=1)
    assert (count_as(project, clerk), count_as(project, analyst)) == (3, None)

    project.sql("CREATE TABLE gate ()")
    project.build()
    assert (count_as(project, clerk), count_as(project, analyst)) == (3, 3)


@pytest.mark.parametrize(
    ("kind", "hiding"),
    [
        ("table", ["ALTER TABLE @@CTX:destination.qualified DROP COLUMN ssn"]),
        ("table", ["VACUUM t", "BEGIN", "SELECT mask()", "COMMIT"]),
        ("incremental, incremental_strategy append", [MASK]),
        ("by_hand", [MASK]),
    ],
)
def test_a_reader_never_sees_what_a_hook_hides(routed, kind, hiding):
    clerk = routed.role("clerk")
    routed.sql(f"CREATE FUNCTION mask() RETURNS void LANGUAGE plpgsql AS $$BEGIN {MASK}; END$$")
    routed.write(
        "materializations/by_hand.py",
        "def materialize(ctx):\n"
        "    ctx.execute_sql(f'CREATE TABLE IF NOT EXISTS t AS {ctx.sql}')\n"
        "    ctx.execute_sql(f'INSERT INTO t {ctx.sql}')\n",
    )
    post_hooks = hooks("SELECT pg_sleep(0.15)", *hiding, "ANALYZE t")
    routed.model("t", PEOPLE, f"materialized {kind}, grants (select [{clerk}]), {post_hooks}")
    routed.build()
    assert seen_during_build(routed, clerk) == {1}


def test_a_reader_of_a_view_over_the_table_does_not_either(project):
    clerk = project.role("clerk")
    project.model("t", PEOPLE, hooks("SELECT pg_sleep(0.15)", MASK))
    project.model("v", 'SELECT * FROM __ref("t")', f"materialized view, grants (select [{clerk}])")
    project.build()
    assert seen_during_build(project, clerk, "v") == {1}


def test_when_such_a_hook_fails_the_old_relation_stays(routed):
    clerk = routed.role("clerk")
    grants = f"grants (select [{clerk}])"
    routed.model("t", "SELECT 1 AS tenant", f"materialized view, {grants}")
    routed.build()
    for column, status, rows in ("tennant", 1, 1), ("tenant", 0, 3):
        routed.model("t", ROWS, f"{grants}, {hooks(POLICY.format(column), PROTECT)}")
        routed.build(expect=status)
        assert (count_as(routed, clerk), routed.sql("SELECT count(*) FROM t")) == (1, [(rows,)])


def test_a_hook_takes_back_a_declared_grant_on_every_build(routed):
    clerk, analyst = routed.role("clerk"), routed.role("analyst")
    grants = f"grants (select [{clerk}, {analyst}])"
    routed.model("t", ROWS, f"{grants}, {hooks(f'REVOKE ALL ON t FROM {analyst}')}")
    for _ in range(2):
        routed.build()
        assert (count_as(routed, clerk), count_as(routed, analyst)) == (3, None)


def test_each_hook_runs_once_and_with_the_settings_before_it(routed):
    clerk = routed.role("clerk")
    routed.sql("CREATE TABLE log (entry text)")
    note = "INSERT INTO log VALUES (current_setting('app.step'))"
    post_hooks = hooks("SET app.step = 'a'", note, MASK, note)
    routed.model("t", PEOPLE, f"grants (select [{clerk}]), {post_hooks}")
    routed.build()
    routed.build()
    assert routed.sql("TABLE log") == [("a",)] * 4


def test_a_hook_that_cannot_share_the_transaction_is_refused_with_the_remedy(project):
    clerk = project.role("clerk")
    project.sql("CREATE PROCEDURE tidy() LANGUAGE plpgsql AS $$BEGIN COMMIT; END$$")
    grants = f"grants (select [{clerk}])"
    project.model("t", PEOPLE, grants)
    project.build()
    newer = PEOPLE.replace("1", "2")
    for obstacle in ["CALL tidy()"], ["BEGIN", "DELETE FROM t", "ROLLBACK"]:
        project.model("t", newer, f"{grants}, {hooks(MASK, *obstacle)}")
        assert '"COMMIT"' in project.build(expect=1).model("t")["error"]["hint"]
        assert project.sql("TABLE t") == [(1, "secret")]

    project.model("t", newer, f"{grants}, {hooks(MASK, 'COMMIT', 'CALL tidy()')}")
    project.build()
    assert project.sql("TABLE t") == [(2, None)]


def test_such_hooks_may_act_as_another_role(routed):
    clerk, cleaner = routed.role("clerk"), routed.role("cleaner")
    post_hooks = hooks(f"SET ROLE {cleaner}", MASK, "RESET ROLE")
    routed.model("t", PEOPLE, f"grants (select [{clerk}], update [{cleaner}]), {post_hooks}")
    for _ in range(2):
        routed.build()
        assert routed.sql("TABLE t") == [(1, None)]
