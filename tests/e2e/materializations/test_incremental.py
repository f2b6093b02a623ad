"""Incremental models: the three strategies, keys, schema changes and rebuilds."""

from collections import Counter
from decimal import Decimal

import pytest
from support.loading import RAW, Source, bag, column_types, day, failure, refusals, values

ALL = f"SELECT * FROM {RAW}"
MERGE = "materialized incremental, incremental_strategy merge, unique_key [id]"
APPEND = "materialized incremental, incremental_strategy append"


def test_a_null_key_matches_a_null_key(any_project):
    raw = Source(any_project, "a int, b text, v int", [(1, None, 5)])
    for strategy in ("merge", "delete_insert"):
        header = f"materialized incremental, incremental_strategy {strategy}, unique_key [a, b]"
        any_project.model(strategy + "d", ALL, header)
    any_project.build()
    assert any_project.build().model("merged")["rows_affected"] == 0
    raw.hold((1, None, 6))
    any_project.build()
    assert bag(any_project, "merged") == bag(any_project, "delete_insertd") == {(1, None, 6): 1}


def test_a_repeated_key_fails_a_merge_and_is_named(any_project):
    raw = Source(any_project, "id int, v int", [(7, 1), (7, 2)])
    any_project.model("m", ALL, MERGE)
    assert "id = 7" in failure(any_project, "m")["message"]
    assert column_types(any_project, "m") == {}

    raw.hold((1, 1))
    any_project.build()
    for key in (7, 1):
        raw.hold((key, 2), (key, 3), (2, 2))
        assert f"id = {key}" in failure(any_project, "m")["message"]
    assert bag(any_project, "m") == {(1, 1): 1}


def test_a_merge_writes_only_what_differs_and_leaves_excluded_columns(any_project):
    raw = Source(any_project, "id int, doc json, seen int", [(1, "[1]", 1), (2, "[2]", 1)])
    any_project.model("m", ALL, f"{MERGE}, merge_exclude_columns [seen]")
    any_project.build()
    raw.hold((1, "[1]", 2), (2, "[3]", 2), (3, None, 2))
    result = any_project.build().model("m")
    assert (result["action"], result["rows_affected"]) == ("merge", 2)
    assert any_project.sql("SELECT * FROM m ORDER BY id") == [
        (1, [1], 1),
        (2, [3], 1),
        (3, None, 2),
    ]


@pytest.mark.on_citus(layout="reference")
def test_a_merge_finds_dense_and_scattered_keys_alike(any_project):
    raw = Source(any_project, "id bigint, v int", [(key, 0) for key in (None, -9, 1, 2, 3, 2**62)])
    any_project.model("m", ALL, MERGE)
    any_project.build()
    for v, keys in enumerate([(2, 3, 4), (-9, 1, 2**62), (None, 1, 2)], 1):
        raw.hold(*[(key, v) for key in keys])
        any_project.build()
    rows = [(None, 3), (-9, 2), (1, 3), (2, 3), (3, 1), (4, 1), (2**62, 2)]
    assert bag(any_project, "m") == Counter(rows)


def test_a_failed_audit_of_the_result_leaves_the_target_unchanged(any_project):
    raw = Source(any_project, "id int", [(1,)])
    any_project.model("m", ALL, f"{APPEND}, columns (id (audits [unique]))")
    any_project.build()
    raw.hold((1,), (2,))
    any_project.model(
        "m", f"SELECT *, 1 AS more FROM {RAW}", f"{APPEND}, columns (id (audits [unique]))"
    )
    assert failure(any_project, "m")["code"] == "audit_failed"
    assert bag(any_project, "m") == {(1,): 1}


def test_a_type_widens_never_narrows_and_its_view_and_index_survive(any_project):
    header = f"{MERGE}, indexes [(columns [id], unique true, name m_id)]"
    query = (
        "SELECT {} AS id, CAST('x' AS {}) AS note, CAST({} AS {}) AS n, CAST(1.125 AS {}) AS cost"
    )
    any_project.model("m", query.format(1, "text", 1, "int", "numeric(8,3)"), header)
    any_project.build()
    any_project.sql("CREATE VIEW counts AS SELECT n FROM m")
    before = column_types(any_project, "m")

    any_project.model("m", query.format(2, "varchar(5)", 2**40, "bigint", "numeric(6,1)"), header)
    any_project.build()
    assert column_types(any_project, "m") == {**before, "n": "bigint"}
    assert values(any_project, "counts", "n") == [1, 2**40]
    assert values(any_project, "m", "cost") == [Decimal("1.1"), Decimal("1.125")]
    assert any_project.sql("SELECT indexname FROM pg_indexes WHERE tablename = 'm'") == [("m_id",)]


def test_each_schema_policy_treats_an_added_and_a_removed_column_its_own_way(any_project):
    policies = {
        "append_new_columns": {(1, "a", None): 1, (2, None, "b"): 1},
        "sync_all_columns": {(1, None): 1, (2, "b"): 1},
        "ignore": {(1, "a"): 1, (2, None): 1},
        "fail": {(1, "a"): 1},
    }
    for query in ("SELECT 1 AS id, 'a' AS gone", "SELECT 'b' AS fresh, 2 AS id"):
        for policy in policies:
            any_project.model(f"m_{policy}", query, f"{MERGE}, on_schema_change {policy}")
        result = any_project.build(expect=(0, 1))
    message = result.model("m_fail")["error"]["message"]
    assert '"fresh" is new' in message and '"gone" is gone' in message
    assert {policy: bag(any_project, f"m_{policy}") for policy in policies} == policies


def test_a_type_that_cannot_widen_is_refused(any_project):
    any_project.model("m", "SELECT 1 AS id, DATE '2020-01-01' AS v", MERGE)
    any_project.build()
    any_project.model("m", "SELECT 2 AS id, 5 AS v", MERGE)
    error = failure(any_project, "m")
    assert error["code"] == "incompatible_type" and '"v"' in error["message"]
    assert values(any_project, "m") == [1]


def test_declared_columns_match_by_name_and_text_is_never_cut(any_project):
    header = (
        f"{APPEND}, contract enforced,"
        " columns (code (type varchar(2)), lo (type int), hi (type int))"
    )
    any_project.model("m", "SELECT 'a' AS code, 1 AS lo, 2 AS hi", header)
    any_project.build()
    any_project.model("m", "SELECT 4 AS hi, 3 AS lo, 'ab' AS code", header)
    any_project.build()
    any_project.model("m", "SELECT 6 AS hi, 5 AS lo, 'abc' AS code", header)
    assert "too long" in failure(any_project, "m")["message"]
    assert bag(any_project, "m") == {("a", 1, 2): 1, ("ab", 3, 4): 1}


def test_delete_insert_replaces_every_row_of_a_key_without_a_nested_loop(project):
    """Row by row, this would compare 200,000 million pairs, and the run would be cut off."""
    project.configure('[settings]\nstatement_timeout = "60s"')
    query = "SELECT i % 100 AS a, NULLIF(i % 199, 0) AS b, {} AS v FROM generate_series(1, {}) AS i"
    header = "materialized incremental, incremental_strategy delete_insert, unique_key [a, b]"
    project.model("m", query.format(1, 1_000_000), header)
    project.build()
    project.model("m", query.format(2, 400_000) + " WHERE i % 100 < 50", header)
    project.build()
    assert project.sql("SELECT v, count(*) FROM m GROUP BY v ORDER BY v") == [
        (1, 500_000),
        (2, 200_000),
    ]


def test_a_rebuild_follows_the_flag_the_header_and_a_changed_query(any_project):
    headers = {
        "plain": "",
        "never": "full_refresh false",
        "always": "full_refresh true",
        "replayed": "replay_on_change full",
    }

    def build(query, *args):
        for name, header in headers.items():
            any_project.model(name, query, f"{APPEND}, {header}")
        plan = any_project.run("plan", "--json", *args)
        result = any_project.build(*args)
        for name in headers:
            assert plan.model(name)["action"] == result.model(name)["action"]
        return result, [values(any_project, name) for name in headers]

    assert build("SELECT 1 AS id")[1] == [[1], [1], [1], [1]]
    assert build("SELECT 1 AS id -- the same query")[1] == [[1, 1], [1, 1], [1], [1, 1]]
    changed, rows = build("SELECT 2 AS id")
    assert rows == [[1, 1, 2], [1, 1, 2], [2], [2]]
    assert "the query changed" in changed.stderr + changed.stdout
    assert build("SELECT 2 AS id", "--full-refresh")[1] == [[2], [1, 1, 2, 2], [2], [2]]


def test_an_append_counts_duplicates_and_adds_a_late_tie_once(any_project):
    rows = [("a", day(1)), ("b", day(2)), ("b", day(2)), (None, day(2))]
    raw = Source(any_project, "v text, ts timestamp", rows)
    any_project.model("m", ALL, f"{APPEND}, cursor ts")
    any_project.model("strict", ALL, f"{APPEND}, cursor ts, append_cursor_inclusive false")
    any_project.build()
    assert any_project.build().model("m")["rows_affected"] == 0
    late = [("b", day(2)), ("c", day(2))]
    raw.add(*late, ("d", day(3)))
    any_project.build()
    any_project.build()
    assert bag(any_project, "m") == Counter([*rows, *late, ("d", day(3))])
    assert bag(any_project, "strict") == Counter([*rows, ("d", day(3))])


def test_an_append_that_reads_the_clock_asks_for_a_key_and_never_duplicates(any_project):
    raw = Source(any_project, "id int, ts timestamp", [(1, day(1))])
    query = f"SELECT *, now() AS loaded_at FROM {RAW}"
    any_project.model("keyless", query, f"{APPEND}, cursor ts")
    any_project.model("keyed", query, f"{APPEND}, cursor ts, unique_key [id]")
    any_project.build()
    for expected in ([1], [1, 2]):
        assert "unique_key" in failure(any_project, "keyless")["message"]
        assert values(any_project, "keyless") == [1]
        assert values(any_project, "keyed") == expected
        raw.add((2, day(1)))


def test_an_append_knows_its_rows_after_a_column_is_added(any_project):
    raw = Source(any_project, "v int, ts timestamp, note text", [(1, day(1), "a")])
    any_project.model("m", f"SELECT v, ts FROM {RAW}", f"{APPEND}, cursor ts")
    any_project.build()
    any_project.model("m", ALL, f"{APPEND}, cursor ts")
    for row in [(2, day(1), "c"), (2, day(1), "b"), (2, day(1), "d")]:
        raw.add(row)
        any_project.build()
    assert bag(any_project, "m", "v, note") == Counter([(1, None), (2, "b"), (2, "c"), (2, "d")])


def test_a_mistyped_column_is_named_before_anything_is_written(any_project):
    Source(any_project, "id int, ts timestamp, note text", [(1, day(1), "a")])
    headers = {
        "key": (f"{APPEND}, unique_key [idd]", '"idd"'),
        "excluded": (f"{MERGE}, merge_exclude_columns [notes]", '"notes"'),
        "absent": (f"{APPEND}, cursor tss", '"tss"'),
        "wordy": (f"{APPEND}, cursor note", '"note"'),
    }
    for name, (header, _) in headers.items():
        any_project.model(name, ALL, header)
    for result in (any_project.run("check", "--json", expect=1), any_project.build(expect=1)):
        for name, (_, column) in headers.items():
            error = result.model(name)["error"]
            assert column in error["message"] and error["file"] == f"models/{name}.sql"
    assert all(column_types(any_project, name) == {} for name in headers)


def test_a_project_s_defaults_are_no_fault_in_a_model_that_they_do_not_suit(project):
    project.configure(
        """
        [defaults]
        lookback = "1m"
        cursor_grain = "day"
        batch_size = "1d"
        merge_exclude_columns = ["loaded_at"]
        """
    )
    project.model("plain", "SELECT 100 AS id", APPEND)
    project.model("counted", "SELECT 100 AS id", f"{APPEND}, cursor id, cursor_type integer")
    project.build()
    assert project.build().model("counted")["window"] == {"start": "40", "end": "101"}


def test_wrong_combinations_of_keys_are_compile_errors(bare_project):
    batches = "cursor ts, incremental_mode microbatch"
    cases = {
        "incremental_strategy merge": "unique_key",
        "incremental_strategy delete_insert": "cursor or a unique_key",
        "merge_exclude_columns [a]": "incremental_strategy merge",
        "unique_key [a], merge_exclude_columns [a]": "both",
        "lookback 1d": "needs `cursor`",
        "incremental_mode microbatch, batch_size 1d": "needs `cursor`",
        "cursor ts, batch_size 1d": "incremental_mode microbatch",
        batches: "batch_size",
        f"{batches}, batch_size 0d": "batch_size",
        f"{batches}, batch_size 1mo6h": "whole number of months",
        f"{batches}, batch_size 10, cursor_type timestamp": "timestamp cursor",
        "cursor n, cursor_type integer, cursor_grain day": "integer cursor",
        "cursor ts, lookback soon": '"soon"',
        "cursor ts, cursor_start yesterday": '"yesterday"',
        "cursor n, cursor_start 10, cursor_end 9": "not after",
        "cursor ts, cursor_inputs (row ts)": '"row" is not an input',
        "cursor ts, cursor_inputs (raw (column ts, roles [filter]))": "watermark",
        "cursor ts, cursor_inputs (raw (column ts, roles [clock]))": "roles",
        "cursor ts, cursor_inputs (raw (roles [filter]))": "needs a column",
        "replay_on_change bounded-3d": "needs a cursor",
        "replay_on_change always": '"always"',
    }
    errors = refusals(bare_project, [f"materialized incremental, {case}" for case in cases])
    for (case, words), error in zip(cases.items(), errors, strict=True):
        assert error and words in error["message"] and error["line"] == 1, case
