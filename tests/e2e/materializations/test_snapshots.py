"""Snapshots: both strategies, deletions, historical input, and the policies that guard history."""

from datetime import UTC, datetime

import pytest
from support.loading import RAW, Source, bag, column_types, day, failure, refusals, values

ALL = f"SELECT * FROM {RAW}"
SNAPSHOT = "materialized snapshot, unique_key [id]"
STAMPED = f"{SNAPSHOT}, snapshot_strategy timestamp, updated_at ts"
CHECKED = f"{SNAPSHOT}, snapshot_strategy check, check_columns [*]"
COLUMNS = "id int, v text, ts timestamp"


def versions(project, name, columns="v, valid_from, valid_to"):
    return project.sql(f"SELECT {columns} FROM {name} ORDER BY id, valid_from, valid_to")


def test_only_a_strictly_newer_timestamp_opens_a_version(any_project):
    raw = Source(any_project, COLUMNS, [(1, "a", day(1, 10))])
    any_project.model("s", ALL, STAMPED)
    any_project.build()
    for row, written in [(("b", day(1, 9)), 0), (("c", day(1, 10)), 0), (("d", day(2)), 2)]:
        raw.hold((1, *row))
        assert any_project.build().model("s")["rows_affected"] == written
    assert versions(any_project, "s") == [("a", day(1, 10), day(2)), ("d", day(2), None)]


@pytest.mark.on_citus(layout="reference")
def test_a_row_that_leaves_and_returns_has_two_versions_with_a_gap(any_project):
    row = (None, "a", day(1))
    raw = Source(any_project, COLUMNS, [row])
    for name, header in [("stamped", STAMPED), ("checked", CHECKED)]:
        any_project.model(name, ALL, f"{header}, invalidate_hard_deletes true")
    any_project.model("kept", ALL, CHECKED)
    for rows in ([row], [], [], [row], [row]):
        raw.hold(*rows)
        any_project.build()
    for name in ("stamped", "checked"):
        (_, opened, closed), (_, reopened, end) = versions(any_project, name)
        assert opened < closed < reopened and end is None
    assert versions(any_project, "kept", "v, valid_to") == [("a", None)]


def test_no_version_ends_before_it_starts(any_project):
    future = datetime(2099, 1, 1)
    raw = Source(any_project, COLUMNS, [(1, "a", future)])
    any_project.model("s", ALL, f"{STAMPED}, invalidate_hard_deletes true")
    for rows in ([(1, "a", future)], [], [(1, "b", day(1))]):
        raw.hold(*rows)
        any_project.build()
    assert versions(any_project, "s") == [("a", future, future), ("b", future, None)]


def test_a_check_compares_any_type_with_one_reading_of_the_clock(any_project):
    rows = [(1, "{}", None, 0), (2, "{}", None, 0), (3, None, 1.5, 0)]
    raw = Source(any_project, "id int, doc json, f double precision, noise int", rows)
    names = 'valid_from_column "From", valid_to_column "to"'
    any_project.model(
        "s", ALL, f"{SNAPSHOT}, snapshot_strategy check, check_columns [doc, F], {names}"
    )
    any_project.build()
    started = datetime.now(UTC)
    raw.hold((1, "[]", None, 0), (2, "{}", 2.5, 0), (3, None, 1.5, 9))
    assert any_project.build().model("s")["rows_affected"] == 4
    moments = any_project.sql(
        'SELECT "to" FROM s WHERE "to" IS NOT NULL'
        ' UNION SELECT "From" FROM s WHERE "to" IS NULL AND id < 3'
    )
    assert len(moments) == 1 and moments[0][0] >= started


def test_a_repeated_key_or_a_null_timestamp_is_named_and_writes_nothing(any_project):
    raw = Source(any_project, COLUMNS, [(7, "a", day(1)), (7, "b", day(2))])
    any_project.model("s", ALL, STAMPED)
    assert "id = 7" in failure(any_project, "s")["message"]
    assert column_types(any_project, "s") == {}
    raw.hold((1, "a", day(1)))
    any_project.build()
    for key, last in [(7, (7, "b", day(3))), (1, (1, "b", day(3))), (1, (2, "b", None))]:
        raw.hold((key, "c", day(2)), last)
        assert f"id = {last[0]}" in failure(any_project, "s")["message"]
    assert versions(any_project, "s") == [("a", day(1), None)]


def test_a_first_version_without_a_start_is_named_and_not_lost(any_project):
    raw = Source(any_project, COLUMNS, [(1, "a", None)])
    any_project.model("s", ALL, f"{CHECKED}, updated_at ts, initial_valid_from updated_at")
    assert "id = 1" in failure(any_project, "s")["message"]
    raw.hold((1, "a", day(1)))
    any_project.build()
    raw.add((2, "a", None))
    assert "id = 2" in failure(any_project, "s")["message"]


def test_a_mistyped_check_column_is_refused_by_name(any_project):
    Source(any_project, COLUMNS, [(1, "a", day(1))])
    any_project.model("old", ALL, CHECKED)
    any_project.build()
    for name in ("s", "old"):
        any_project.model(name, ALL, CHECKED.replace("*", "v, tss"))
    any_project.model("clash", f"SELECT id, ts AS valid_to FROM {RAW}", CHECKED)
    for _ in range(2):
        result = any_project.build(expect=1)
        assert all('"tss"' in result.model(name)["error"]["message"] for name in ("s", "old"))
        assert '"valid_to"' in result.model("clash")["error"]["message"]
    assert column_types(any_project, "s") == {}
    assert versions(any_project, "old", "v, valid_to") == [("a", None)]


def test_an_edited_header_keeps_one_current_row_a_key_or_says_how_to_migrate(any_project):
    raw = Source(any_project, COLUMNS, [(1, "a", day(1)), (2, "a", day(1))])
    any_project.model("s", ALL, CHECKED)
    any_project.build()
    raw.hold((1, "b", day(2)))

    any_project.model("s", ALL, CHECKED.replace("[id]", "[v]"))
    assert "migrate" in failure(any_project, "s")["hint"]
    any_project.model("s", ALL, f"{CHECKED}, valid_to_column ended")
    assert "RENAME COLUMN" in failure(any_project, "s")["hint"]

    any_project.sql("ALTER TABLE s RENAME COLUMN valid_to TO ended")
    any_project.model("s", ALL, f"{STAMPED}, valid_to_column ended")
    any_project.build()
    assert bag(any_project, "s WHERE ended IS NULL", "id, v") == {(1, "b"): 1, (2, "a"): 1}
    assert any_project.sql("SELECT * FROM s WHERE ended < valid_from") == []


def test_historical_input_loads_many_versions_in_one_run(any_project):
    pictures = [(1, "a", day(1), day(2)), (2, "a", day(1), day(2)), (1, "a", day(1), day(4))]
    pictures += [(1, "b", day(5), day(6)), (2, "a", day(1), day(6))]
    Source(any_project, f"{COLUMNS}, seen date", [(*row[:3], row[3].date()) for row in pictures])
    deletes = "observed_at seen, invalidate_hard_deletes true"
    any_project.model("checked", ALL, f"{CHECKED}, {deletes}")
    any_project.model("stamped", ALL, f"{STAMPED}, {deletes}, historical_input snapshot")
    changes = f"{STAMPED}, observed_at seen, historical_input changes"
    any_project.model("changed", ALL, f"{changes}, initial_valid_from observed_at")
    any_project.build()
    assert {entry["rows_affected"] for entry in any_project.build().json["models"]} == {0}

    def days(name):
        return [(v, start.day, end and end.day) for v, start, end in versions(any_project, name)]

    assert days("checked") == [("a", 2, 6), ("b", 6, None), ("a", 2, 4), ("a", 6, None)]
    assert days("stamped") == [("a", 1, 5), ("b", 5, None), ("a", 1, 4), ("a", 6, None)]
    assert days("changed") == [("a", 2, 5), ("b", 5, None), ("a", 2, None)]


def test_a_picture_older_than_those_loaded_is_ignored_with_a_warning(any_project):
    raw = Source(any_project, COLUMNS, [(1, "a", day(1)), (1, "a", day(3))])
    any_project.model("s", ALL, f"{CHECKED}, observed_at ts")
    any_project.build()
    raw.hold((1, "b", day(2)))
    result = any_project.run("build")
    assert "already loaded" in result.stdout + result.stderr
    assert versions(any_project, "s") == [("a", day(1), None)]


def test_a_full_refresh_follows_the_stricter_of_project_and_model(any_project):
    raw = Source(any_project, COLUMNS, [(1, "a", day(1))])
    headers = {
        "plain": STAMPED,
        "historical": f"{STAMPED}, historical_input changes",
        "confirmed": f"{STAMPED}, snapshot_full_refresh require_confirmation",
        "allowed": f"{STAMPED}, snapshot_full_refresh allow",
    }
    for name, header in headers.items():
        any_project.model(name, ALL, header)
    any_project.build()
    raw.hold((1, "b", day(2)))

    def refreshed(*flags):
        result = any_project.build("--full-refresh", *flags, expect=1)
        return {name for name in headers if result.model(name)["status"] == "success"}

    assert refreshed() == {"allowed"}
    assert refreshed("--allow-snapshot-full-refresh") == {"historical", "confirmed", "allowed"}
    assert [values(any_project, name, "v") for name in headers] == [["a"], ["b"], ["b"], ["b"]]
    any_project.configure('[snapshots]\ncurrent_state_full_refresh = "deny"')
    assert refreshed("--allow-snapshot-full-refresh") == {"historical"}


def test_a_schema_change_follows_its_policy(any_project):
    policies = ("append_new_columns", "require_confirmation", "deny")

    def changed(query, *flags):
        for policy in policies:
            any_project.model(policy, query, f"{CHECKED}, snapshot_schema_change {policy}")
        any_project.build(*flags, expect=(0, 1))
        return [policy for policy in policies if "more" in column_types(any_project, policy)]

    changed("SELECT 1 AS id, 1 AS v")
    wider = "SELECT 1 AS id, CAST(1 AS bigint) AS v, 'x' AS more"
    assert changed(wider) == ["append_new_columns"]
    assert changed(wider, "--allow-snapshot-schema-change") == list(policies[:2])
    rows = versions(any_project, "append_new_columns", "v, more, valid_to IS NULL")
    assert rows == [(1, None, False), (1, "x", True)]


def test_audits_see_the_history_before_it_is_published(any_project):
    raw = Source(any_project, COLUMNS, [(1, "a", day(1))])
    audit = "expression_is_true (expression \"v <> 'bad' AND valid_from IS NOT NULL\")"
    any_project.model("s", ALL, f"{STAMPED}, audits [{audit}]")
    any_project.build()
    raw.hold((1, "bad", day(2)))
    assert failure(any_project, "s")["code"] == "audit_failed"
    raw.hold((1, "b", day(2)))
    any_project.build()
    assert values(any_project, "s", "v") == ["a", "b"]


def test_a_header_may_describe_and_audit_the_bounds(any_project):
    raw = Source(any_project, COLUMNS, [(1, "a", day(1))])
    declared = 'columns (id (type bigint), valid_from (description "From.", audits [not_null]))'
    any_project.model("s", ALL, f"{STAMPED}, {declared}")
    any_project.build()
    raw.hold((1, "b", day(2)))
    assert "schema_findings" not in any_project.run("plan", "--json").model("s")
    [audit] = any_project.build().model("s")["audits"]
    assert (audit["column"], audit["outcome"]) == ("valid_from", "pass")
    assert values(any_project, "s", "v") == ["a", "b"]


def test_two_runs_at_once_give_what_one_after_the_other_would(project):
    raw = Source(project, COLUMNS, [(n, "a", day(1)) for n in range(50)])
    slow = f"{ALL} WHERE (SELECT pg_sleep(0.1)::text) IS NOT NULL"
    project.model("s", slow, CHECKED)
    project.model("m", slow, "materialized incremental, incremental_strategy append, cursor ts")
    for total in (50, 100):
        for run in [project.start("build"), project.start("build")]:
            run.finish()
        assert len(values(project, "s")) == len(values(project, "m")) == total
        raw.hold(*[(n, "b", day(2)) for n in range(50)])


def test_wrong_combinations_of_keys_are_compile_errors(bare_project):
    cases = {
        SNAPSHOT: "snapshot_strategy",
        "materialized snapshot, snapshot_strategy check, check_columns [a]": "unique_key",
        f"{SNAPSHOT}, snapshot_strategy timestamp": "updated_at",
        f"{SNAPSHOT}, snapshot_strategy check": "check_columns",
        f"{STAMPED}, check_columns [a]": "check_columns",
        CHECKED.replace("*", "*, a"): "*",
        f"{CHECKED}, historical_input snapshot": "observed_at",
        f"{STAMPED}, historical_input changes, invalidate_hard_deletes true": "hard_deletes",
        f"{CHECKED}, initial_valid_from updated_at": "updated_at",
        f"{CHECKED}, valid_to_column valid_from": "one name",
    }
    for (case, words), error in zip(cases.items(), refusals(bare_project, cases), strict=True):
        assert error and words in error["message"] and error["line"] == 1, case


def passed_over(project):
    models = project.build().json["models"]
    assert all(("rows_passed_over" in model) == ("warnings" in model) for model in models)
    return {model["name"]: model.get("rows_passed_over", 0) for model in models}


def test_rows_behind_a_time_in_the_future_are_counted(any_project):
    future = datetime(2204, 1, 1)
    raw = Source(any_project, COLUMNS, [(1, "a", future), (None, "a", future), (3, "a", day(1))])
    any_project.model("s", ALL, f"{STAMPED}, invalidate_hard_deletes true")
    assert passed_over(any_project) == passed_over(any_project) == {"s": 0}
    raw.hold((1, "b", day(2)), (None, "b", day(2)), (3, "b", day(2)))
    assert passed_over(any_project) == passed_over(any_project) == {"s": 2}
    current = bag(any_project, "s WHERE valid_to IS NULL", "id, v")
    assert current == {(1, "a"): 1, (None, "a"): 1, (3, "b"): 1}


def test_history_that_comes_out_of_order_is_counted_and_history_that_is_repeated_is_not(
    any_project,
):
    rows = [(1, "a", 1), (None, "a", 1), (1, "a", 3), (1, "b", 5), (None, "b", 5)]
    raw = Source(any_project, COLUMNS, [(key, v, day(number)) for key, v, number in rows])
    headers = {
        "pictures": f"{CHECKED}, observed_at ts, invalidate_hard_deletes true",
        "stamped_pictures": f"{STAMPED}, observed_at ts",
        "changes": f"{CHECKED}, observed_at ts, historical_input changes",
        "stamped_changes": f"{STAMPED}, historical_input changes",
    }
    for name, header in headers.items():
        any_project.model(name, ALL, header)
    assert passed_over(any_project) == passed_over(any_project) == dict.fromkeys(headers, 0)
    raw.add((1, "c", day(2)), (None, "a", day(3)), (3, "a", day(5)), (1, "d", day(6)))
    assert passed_over(any_project) == {
        "pictures": 3,
        "stamped_pictures": 3,
        "changes": 1,
        "stamped_changes": 2,
    }


def test_a_checked_column_that_leaves_the_query_opens_one_version(any_project):
    Source(any_project, COLUMNS, [(1, "a", day(1)), (2, None, day(1))])
    headers = {
        "every": CHECKED,
        "named": CHECKED.replace("*", "ts, v"),
        "sunk": "materialized sink, write_strategy (mode scd2, key_columns [id])",
        "unchecked": CHECKED.replace("*", "ts"),
        "stamped": STAMPED,
    }
    for columns in ("*", "id, ts", "id, ts"):
        for name, header in headers.items():
            header = header if columns == "*" else header.replace("ts, v", "ts")
            any_project.model(name, f"SELECT {columns} FROM {RAW}", header)
        any_project.build()
    for name in headers:
        opened = [] if name in ("unchecked", "stamped") else [(1, None)]
        assert versions(any_project, name, "id, v") == [(1, "a"), *opened, (2, None)], name
