"""`replay_on_change check`: an edit may not give a table two meanings."""

import pytest
from support.loading import RAW, Source, bag, day, failure, values

ALL = f"SELECT id, ts, v FROM {RAW}"
UP = 'SELECT * FROM __ref("up")'
MERGED = "materialized incremental, unique_key [id], cursor ts"
REPLACED = "materialized incremental, cursor ts"
APPENDED = f"{MERGED}, incremental_strategy append"
BATCHED = f"{REPLACED}, incremental_mode microbatch, batch_size 1d"
ONE_ROW = ALL.replace(", v", ", CASE WHEN id = 2 THEN 99 ELSE v END AS v")
HARMLESS = f"SELECT id, ts, v + 0 AS v FROM {RAW}"
OLDER = "rows of an older version"


def source(project):
    return Source(project, "id int, ts timestamp, v int", [(n, day(n), 10) for n in range(1, 9)])


def edit(project, before, after, header=MERGED, between=None):
    source(project)
    project.model("m", before, header)
    project.build()
    if between:
        project.sql(between)
    project.model("m", after, header)


def refused(project, name="m"):
    error = failure(project, name)
    assert error["code"] == "logic_changed", error
    return error


def warns(project):
    return "warnings" in project.build().model("m")


@pytest.mark.parametrize("header", [MERGED, BATCHED])
def test_an_edit_that_changes_one_stored_value_fails_until_a_choice_is_made(any_project, header):
    edit(any_project, ALL, ONE_ROW, header)
    any_project.sql("INSERT INTO raw VALUES (9, '2020-04-09', 10)")
    for _ in range(2):
        error = refused(any_project)
        assert "stored v = 10; now v = 99" in error["detail"]
        assert all(word in error["hint"] for word in ("--full-refresh", "bounded-", "forward"))
        assert values(any_project, "m", "v") == [10] * 8
    any_project.model("m", ONE_ROW, f"{header}, replay_on_change forward")
    assert warns(any_project)
    any_project.model("m", ONE_ROW, header)
    assert not warns(any_project)


@pytest.mark.parametrize("header", [REPLACED, APPENDED])
def test_a_harmless_edit_passes_in_silence(any_project, header):
    edit(any_project, ALL, HARMLESS, header, "INSERT INTO raw VALUES (20, '2020-04-02', 1)")
    result = any_project.build().model("m")
    assert "warnings" not in result and "older_version" not in result


@pytest.mark.parametrize(
    "between",
    ["UPDATE raw SET v = 11 WHERE id = 2", "UPDATE raw SET v = 11", "DELETE FROM raw WHERE id < 7"],
)
def test_changed_or_purged_data_is_no_evidence(any_project, between):
    edit(any_project, ALL, HARMLESS, between=between)
    assert warns(any_project)
    assert len(values(any_project, "m")) == 8


def test_changed_data_in_one_column_hides_no_change_in_another(any_project):
    edit(
        any_project,
        ALL.replace(", v", ", v, id AS w"),
        ALL.replace(", v", ", v, CASE WHEN id = 2 THEN 0 ELSE id END AS w"),
        between="UPDATE raw SET v = 11",
    )
    assert "id = 2: stored w = 2; now w = 0" in refused(any_project)["detail"]


def test_a_new_filter_is_a_change_and_a_wider_one_leaves_a_warning(any_project):
    edit(any_project, f"{ALL} WHERE id <> 3", f"{ALL} WHERE id NOT IN (2, 3)")
    assert "id = 2: a stored row is no longer given" in refused(any_project)["detail"]
    any_project.model("m", ALL, MERGED)
    assert warns(any_project)


def test_values_that_change_places_are_a_change(any_project):
    pairs = f"SELECT ts, n AS shop, {{}} AS v FROM {RAW}, (VALUES (1), (2)) AS shops (n)"
    edit(any_project, pairs.format("n"), pairs.format("3 - n"), REPLACED)
    refused(any_project)


def test_most_rows_differing_is_enough_when_the_old_query_no_longer_runs(any_project):
    edit(
        any_project,
        ALL,
        f"SELECT id, ts, w * 2 AS v FROM {RAW}",
        between="ALTER TABLE raw RENAME v TO w",
    )
    assert "old logic" not in refused(any_project)["detail"]
    any_project.model("m", f"SELECT id, ts, w AS v FROM {RAW}", MERGED)
    assert not warns(any_project)


def test_what_no_run_would_repeat_is_left_out(any_project):
    more = "now() AS loaded, CAST(random() * 1e9 AS bigint) AS dice, current_date AS today"
    header = f"{MERGED}, merge_exclude_columns [first_v]"
    edit(
        any_project,
        f"SELECT id, ts, v, v AS first_v, {more} FROM {RAW}",
        f"SELECT id, ts, v + 0 AS v, v + 1 AS first_v, {more} FROM {RAW}",
        header,
        "UPDATE m SET today = today - 3",
    )
    assert not warns(any_project)


def test_a_float_is_evidence_only_beyond_its_rounding(any_project):
    share = f"SELECT id, ts, CAST(v AS double precision) / {{}} AS share, random() AS r FROM {RAW}"
    edit(any_project, share.format(100), share.format(10))
    assert "id = 1: stored share = 0.1; now share = 1" in refused(any_project)["detail"]
    any_project.model("m", share.format(100.0000001), MERGED)
    assert warns(any_project)
    any_project.sql("UPDATE raw SET v = 77")
    any_project.model("m", share.format("100 + 0"), MERGED)
    assert warns(any_project)


def test_a_new_column_only_warns(any_project):
    edit(any_project, ALL, ALL.replace(" FROM", ", v AS w FROM"))
    assert warns(any_project)


@pytest.mark.parametrize(("header", "kept"), [(MERGED, "id > 2"), (REPLACED, "id = 8")])
def test_rows_that_only_the_new_logic_gives_leave_a_warning(any_project, header, kept):
    edit(any_project, f"{ALL} WHERE {kept}", ALL, header)
    assert warns(any_project)
    assert any_project.build().model("m")["older_version"]


def test_a_join_that_repeats_most_rows_is_a_change(any_project):
    edit(any_project, ALL, f"{ALL}, (VALUES (1), (2)) AS twice (n)", REPLACED)
    assert "is now given more often" in refused(any_project)["detail"]
    any_project.sql("INSERT INTO raw SELECT * FROM raw")
    any_project.model("m", HARMLESS, REPLACED)
    assert not warns(any_project)


def test_a_key_in_the_delta_is_left_out(any_project):
    edit(any_project, ALL, ONE_ROW, between="UPDATE raw SET ts = '2020-04-09' WHERE id = 2")
    assert not warns(any_project)
    assert bag(any_project, "m", "v") == {(10,): 7, (99,): 1}


def test_a_declared_type_that_rounds_is_a_change(any_project):
    query = f"SELECT id, ts, CAST(v + 0.25 AS numeric(9, 2)) AS v FROM {RAW}"
    edit(any_project, query, query)
    any_project.model("m", query, f'{MERGED}, columns (v (type "NUMERIC(12, 4)"))')
    assert not warns(any_project)
    any_project.model("m", query, f'{MERGED}, columns (v (type "NUMERIC(12, 1)"))')
    refused(any_project)


@pytest.mark.parametrize("kind", ["view", "table"])
def test_one_value_changed_two_models_upstream_is_found_in_a_later_run(any_project, kind):
    source(any_project)
    any_project.model("top", ALL, f"materialized {kind}")
    any_project.model("up", 'SELECT * FROM __ref("top")', f"materialized {kind}")
    any_project.model("m", UP, MERGED)
    any_project.build()
    any_project.model("top", ONE_ROW, f"materialized {kind}")
    any_project.build("--exclude", "m")
    assert 'model "up" changed' in refused(any_project)["message"]
    any_project.model("top", HARMLESS, f"materialized {kind}")
    any_project.sql("UPDATE raw SET v = 11")
    assert warns(any_project)


def test_a_parents_own_clock_and_dice_are_left_out(any_project):
    source(any_project)
    more = ", now() AS loaded, CAST(random() * 1e9 AS bigint) AS dice FROM"
    any_project.model("up", ALL.replace(" FROM", more))
    any_project.model("m", UP, MERGED)
    any_project.build()
    any_project.model("up", HARMLESS.replace(" FROM", more))
    assert not warns(any_project)


def test_one_value_changed_by_a_function_is_found(any_project):
    function = "FUNCTION (arguments (n INTEGER), returns INTEGER);\n{}"
    any_project.write("functions/sql/f.sql", function.format("n"))
    query = f'SELECT id, ts, __udf("f")(id) AS v FROM {RAW}'
    edit(any_project, query, query)
    any_project.write("functions/sql/f.sql", function.format("CASE WHEN n = 2 THEN 0 ELSE n END"))
    assert "stored v = 2; now v = 0" in refused(any_project)["detail"]
    listed = (
        "duckdb_functions() WHERE function_name"
        if any_project.engine == "duckdb"
        else "pg_proc WHERE proname"
    )
    assert any_project.sql(f"SELECT 1 FROM {listed} LIKE '_ingot%'") == []


def test_a_parent_that_is_rebuilt_under_its_new_logic_is_found(any_project):
    source(any_project)
    parent = f"{MERGED}, replay_on_change forward"
    any_project.model("up", ALL, parent)
    any_project.model("m", UP, MERGED)
    any_project.build()
    any_project.model("up", ALL.replace(", v", ", v * 2 AS v"), parent)
    any_project.build()
    any_project.build("-s", "up", "--full-refresh")
    assert "was rebuilt" in refused(any_project)["message"]


def test_old_rows_that_break_the_new_query_only_warn(project):
    edit(project, ALL, f"SELECT id, ts, v + 0 / (id - 2) AS v FROM {RAW}")
    assert warns(project)


def test_only_the_latest_rows_are_compared(duckdb_project):
    project = duckdb_project
    Source(project, "id int, v int")
    project.sql("INSERT INTO raw SELECT n, 10 FROM generate_series(1, 100100) AS numbers (n)")
    query = f"SELECT id, CASE WHEN id = {{}} THEN 0 ELSE v END AS v FROM {RAW}"
    header = "materialized incremental, cursor id"
    project.model("m", query.format(0), header)
    project.build()
    project.model("m", query.format(200), header)
    refused(project)
    project.model("m", query.format(50), header)
    assert warns(project)


def test_older_rows_are_mentioned_until_a_rebuild(any_project):
    edit(any_project, ALL, ONE_ROW, f"{MERGED}, replay_on_change forward")
    assert warns(any_project)
    later = any_project.build().model("m")
    assert later["older_version"] and "warnings" not in later
    assert OLDER in any_project.run("plan").stdout

    assert "older_version" not in any_project.build("--full-refresh").model("m")
    assert OLDER not in any_project.run("plan").stdout


def test_a_bounded_replay_leaves_older_rows_only_if_it_is_too_short(any_project):
    edit(any_project, ALL, ONE_ROW, f"{MERGED}, replay_on_change bounded-30d")
    assert "older_version" not in any_project.build().model("m")
    any_project.model("m", ALL, f"{MERGED}, replay_on_change bounded-2d")
    assert any_project.build().model("m")["older_version"]


def test_a_sqlbuild_project_goes_forward_unless_it_asks(bare_project):
    project = bare_project
    settings = 'name = "a"\nadapter = "duckdb"\n[connection]\ndatabase = "a.duckdb"\n'
    project.write("sqlbuild_project.toml", settings)
    (project.path / "ingot.toml").unlink(missing_ok=True)
    query = "SELECT range AS id, {} AS v FROM range(4)"
    header = "materialized incremental, cursor id"
    project.model("plain", "SELECT 1 AS id")
    for value in (1, 2):
        project.model("m", query.format(value), header)
        assert warns(project) == (value == 2)
    project.model("m", query.format(3), f"{header}, replay_on_change check")
    refused(project)
