"""An incremental model follows what happens above it, and loses no rows by that."""

import pytest
from loading import RAW, Source, day, failure, values

ALL = f"SELECT * FROM {RAW}"
UP = 'SELECT * FROM __ref("up")'
MERGED = "materialized incremental, unique_key [id], cursor ts"
REPLACED = "materialized incremental, cursor ts, cursor_grain day"
BATCHED = f"{REPLACED}, incremental_mode microbatch, batch_size 1d"
DAILY = "SELECT CAST(ts AS date) AS day, sum(v) AS v FROM {} GROUP BY 1"


def source(project, days=5):
    return Source(
        project, "id int, ts timestamp, v int", [(n, day(n, 12), 10) for n in range(1, days + 1)]
    )


def start(result, name):
    return result.model(name)["window"]["start"][:10]


def chain(project, top):
    """`top`, then a table and a view, of which the last is `up`."""
    project.model("top", ALL, top)
    project.model("copy", 'SELECT id, ts AS at_time, v FROM __ref("top")')
    project.model("up", 'SELECT id, at_time AS ts, v FROM __ref("copy")', "materialized view")


def test_a_rebuild_upstream_is_followed_at_any_depth_and_in_a_later_run(any_project):
    source(any_project)
    chain(any_project, MERGED)
    any_project.model("m", UP, f"{MERGED}, replay_on_change full")
    any_project.model("bounded", UP, f"{MERGED}, replay_on_change bounded-2d")
    any_project.model("forward", UP, f"{MERGED}, replay_on_change forward")
    any_project.build()
    any_project.sql("UPDATE raw SET v = 7")
    any_project.build("-s", "top", "--full-refresh")
    assert any_project.build("-s", "m").model("m")["action"] == "merge"  # the table lags behind

    assert any_project.run("plan", "--json").model("m")["action"] == "replace"
    result = any_project.build()
    assert result.model("m")["reason"] == 'model "top" was rebuilt'
    assert "was rebuilt" in result.model("forward")["warnings"][0]
    tables = [values(any_project, name, "v").count(7) for name in ("m", "bounded", "forward")]
    assert tables == [5, 3, 1]
    again = any_project.build()
    assert again.model("m")["action"] == "merge"
    assert "warnings" not in again.model("forward")


def test_a_model_that_is_rebuilt_on_every_run_is_only_new_data(any_project):
    source(any_project)
    any_project.model("up", ALL, f"{MERGED}, full_refresh true")
    any_project.model("m", UP, f"{MERGED}, replay_on_change full")
    any_project.build()
    assert any_project.build().model("m")["action"] == "merge"


@pytest.mark.parametrize(
    "header",
    [
        f"{MERGED}, replay_on_change full",
        f"{BATCHED}, replay_on_change full",
        f"{REPLACED}, replay_on_change bounded-9d",
        "materialized incremental, unique_key [id], replay_on_change full",
        "materialized incremental, cursor id, replay_on_change full",
    ],
)
def test_a_replay_from_upstream_empties_no_period(any_project, header):
    source(any_project)
    any_project.model("up", ALL, "materialized view")
    any_project.model("m", UP, header)
    any_project.build()
    any_project.sql("DELETE FROM raw WHERE id < 3")
    any_project.model("up", f"SELECT id, ts, v * 2 AS v FROM {RAW}", "materialized view")
    for _ in range(2):
        error = failure(any_project, "m")
        assert (error["code"], "2 stored rows" in error["detail"]) == ("replay_loses_rows", True)
        assert "--full-refresh" in error["hint"] and "forward" in error["hint"]
        assert values(any_project, "m", "v") == [10] * 5
    any_project.build("--full-refresh")
    assert values(any_project, "m", "v") == [20] * 3


def test_a_replay_from_upstream_may_drop_rows_within_a_period(any_project):
    source(any_project).add((9, day(2), 0))
    any_project.model("up", ALL, "materialized view")
    any_project.model("m", UP, f"{REPLACED}, replay_on_change full")
    any_project.model("numbered", UP, "materialized incremental, cursor id, replay_on_change full")
    any_project.build()
    any_project.model("up", f"{ALL} WHERE v > 0", "materialized view")
    any_project.build()
    assert values(any_project, "m") == values(any_project, "numbered") == [1, 2, 3, 4, 5]


def test_a_replay_that_a_backfill_put_off_still_empties_no_period(any_project):
    source(any_project)
    any_project.model("up", ALL, "materialized view")
    any_project.model("m", UP, f"{REPLACED}, replay_on_change bounded-9d")
    any_project.build()
    any_project.model("up", f"{ALL} WHERE id > 1", "materialized view")
    any_project.build("--start-cursor-ts", "2020-04-04")
    assert failure(any_project, "m")["code"] == "replay_loses_rows"


def test_a_new_key_must_tell_the_stored_rows_apart(any_project):
    Source(any_project, "id int, line int, v int", [(1, 1, 5), (1, 2, 6)])

    def keyed(key):
        header = f"materialized incremental, unique_key [{key}], replay_on_change full"
        any_project.model("m", ALL, header)

    keyed("id, line")
    any_project.build()
    any_project.sql("DELETE FROM raw WHERE line = 1")
    keyed("id")
    for _ in range(2):
        assert "id = 1" in str(failure(any_project, "m"))
    keyed("line")
    assert any_project.build().model("m")["action"] == "merge"
    assert values(any_project, "m", "v") == [5, 6]

    any_project.model(
        "m", f"SELECT *, 1 AS part FROM {RAW}", "materialized incremental, unique_key [line, part]"
    )
    assert failure(any_project, "m")["code"] == "key_changed"
