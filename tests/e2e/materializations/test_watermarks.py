"""What an incremental_append adds at its watermark, outside it, and without one."""

import random
import shutil
from collections import Counter

import pytest
from support import DuckDB
from support.loading import RAW, Source, bag, day, failure, values

ALL = f"SELECT * FROM {RAW}"
COLUMNS = "id int, v text, ts timestamp"
SINK = "materialized sink, write_strategy (mode incremental_append, watermark_column ts)"


class Feed:
    """A project whose sinks write to its own engine, to the other one, or to files."""

    def __init__(self, request):
        source, self.to = request.param.split("-")
        fixtures = {"postgres": "project", "duckdb": "duckdb_project"}
        self.project = project = request.getfixturevalue(fixtures[source])
        self.destination, self.header = project, SINK
        if self.to == source:
            return
        if self.to in fixtures:
            self.destination = other = request.getfixturevalue(fixtures[self.to])
            connection = (
                {"database": str(other.database)} if self.to == "duckdb" else other.address.options
            )
            connection = {"adapter": self.to, **connection}
        else:
            connection = {"adapter": "filesystem", "path": "out", "format": self.to}
        project.settings["connections"]["other"] = connection
        project.configure(f'targets.dev = {{connection = "main", schema = "{project.schema}"}}')
        self.header += f", catalog other, schema {self.destination.schema}"

    def sink(self, name="s", query=ALL, more=""):
        self.project.model(name, query, f"{self.header}, {more}")

    def rows(self, name="s", columns="id"):
        if self.to in ("postgres", "duckdb"):
            return bag(self.destination, name, columns)
        [folder] = self.project.path.glob(f"out/**/{name}")
        with DuckDB() as reader:
            return Counter(reader.sql(f"SELECT {columns} FROM '{folder}/*.{self.to}'"))

    def ids(self, name="s"):
        return sorted(number for (number,) in self.rows(name).elements())


@pytest.fixture(params=["postgres-postgres", "duckdb-duckdb", "duckdb-postgres", "postgres-csv"])
def feed(request):
    return Feed(request)


def test_a_late_row_at_the_watermark_is_added_once_whatever_reads_the_clock(feed):
    raw = Source(feed.project, COLUMNS, [(1, "a", day(1)), (2, "a", day(2)), (0, "a", None)])
    extras = {"plain": "1", "clock": "now()", "text": "CAST(now() AS text)", "chance": "random()"}
    for name, extra in extras.items():
        feed.sink(name, f"SELECT {extra} AS extra, * FROM {RAW}")
    feed.project.build()
    raw.add((3, "a", day(2)), (2, "a", day(2)))
    feed.project.build()
    assert {m["rows_affected"] for m in feed.project.build().json["models"]} == {0}
    raw.add((4, "a", day(2)), (5, "a", day(3)), (6, "a", day(1)))
    feed.project.build()
    for name in ("plain", "clock", "text", "chance"):
        assert feed.ids(name) == [0, 1, 2, 2, 3, 4, 5], name


def test_a_row_at_the_watermark_that_only_changed_is_not_new(feed):
    raw = Source(feed.project, COLUMNS, [(1, "new", day(1))])
    feed.sink()
    feed.sink("keyed", f"SELECT v, id, ts FROM {RAW}", "unique_key [id]")
    feed.project.build()
    for states in (["paid"], ["sent", "paid"], ["sent", "sent", "new"]):
        raw.hold(*[(number, state, day(1)) for number, state in enumerate(states, 1)])
        result = feed.project.build()
        assert "1 taken as changed" in result.model("s")["warnings"][0]
        assert "warnings" not in result.model("keyed")
    for name in ("s", "keyed"):
        assert feed.rows(name, "id, v") == Counter([(1, "new"), (2, "paid"), (3, "new")])


def test_rows_that_take_the_place_of_others_at_the_watermark_are_new(any_project):
    raw = Source(any_project, COLUMNS, [(1, "a", day(1)), (2, "a", day(1))])
    any_project.model("s", ALL, SINK)
    any_project.model("keyed", f"SELECT v, id, ts FROM {RAW}", SINK)
    any_project.build()
    any_project.model("keyed", f"SELECT v, id, ts FROM {RAW}", f"{SINK}, unique_key [id]")
    for batch in ([3, 4], [5]):
        raw.hold(*[(number, "a", day(1)) for number in batch])
        result = any_project.build()
        assert f"{len(batch)} added as new" in result.model("s")["warnings"][0]
        assert "warnings" not in result.model("keyed")
    assert "warnings" not in any_project.build().model("s")
    assert values(any_project, "s") == values(any_project, "keyed") == [1, 2, 3, 4, 5]


def test_a_row_in_the_future_is_written_once_and_moves_no_watermark(feed):
    raw = Source(feed.project, COLUMNS, [(2, "a", "2999-01-01")])
    for name, arrived in [("s", [(1, "a", day(1))]), ("s", []), ("t", [(3, "a", day(2))])]:
        shutil.rmtree(feed.project.path / "models", ignore_errors=True)
        feed.sink(name, more="table s")
        feed.project.build()
        raw.add(*arrived)
    raw.add((4, "a", "2999-01-01"), (5, "a", "2998-01-01"))
    assert feed.project.build().model("t")["watermark"] == str(day(2))
    feed.project.build()
    assert feed.ids() == [1, 2, 3, 4, 5]


def test_a_watermark_in_the_future_is_pointed_out(any_project):
    Source(any_project, COLUMNS, [(1, "a", day(1))])
    any_project.model("s", ALL, SINK)
    any_project.build()
    any_project.run("watermark", "set", "s", "2999-01-01 00:00:00")
    assert "in the future" in any_project.build().model("s")["warnings"][0]


@pytest.mark.on_citus(skip="its sources are not plain tables")
@pytest.mark.parametrize("at_first_build", [True, False])
@pytest.mark.parametrize("feed", ["postgres-postgres", "postgres-duckdb"], indirect=True)
def test_a_row_that_commits_late_is_added_unless_the_table_was_drained(feed, at_first_build):
    project = feed.project
    raw = Source(project, "id int, ts int", [(1, 1)])
    project.model("copy", ALL)
    feed.sink()
    feed.sink("drained")
    feed.sink("indirect", 'SELECT * FROM __ref("copy")')
    feed.sink("keyed", f"SELECT id, ts / 2 AS ts FROM {RAW}", "unique_key [id]")
    if not at_first_build:
        project.build()
    with project.connect() as slow:
        slow.execute(f"BEGIN; {raw.insertion([(2, 2)])}")
        for number in (3, 4):
            raw.add((number, number))
            project.build()
        feed.destination.sql("DELETE FROM drained WHERE id = 3")
        slow.execute("COMMIT")
    raw.add((5, 5))
    result = project.build("--exclude", "copy")
    assert "1 left out" in result.model("drained")["warnings"][0]
    for _ in range(2):
        assert not any("warnings" in built for built in project.build().json["models"])
    assert feed.ids("drained") == [1, 4, 5]
    for name in ("s", "indirect", "keyed"):
        assert feed.ids(name) == [1, 2, 3, 4, 5], name


def test_rows_without_a_finite_watermark_are_added_once_and_never_deleted(feed):
    raw = Source(feed.project, "id int, ts float8", [(1, 1), (2, None), (2, None), (3, "Infinity")])
    feed.sink()
    feed.project.build()
    raw.hold((4, 2), (5, None), (2, None), (3, "Infinity"), (6, "-Infinity"), (7, "NaN"))
    feed.project.build()
    raw.add((2, None), (8, 3))
    assert float(feed.project.build().model("s")["watermark"]) == 3
    assert feed.ids() == [1, 2, 2, 3, 4, 5, 6, 7, 8]


def test_a_renamed_sink_reads_its_watermark_from_its_table(feed):
    raw = Source(feed.project, COLUMNS, [(1, "a", day(1)), (2, "a", day(2)), (0, "a", None)])
    for number, name in enumerate(["a", "b", "a"], 3):
        shutil.rmtree(feed.project.path / "models", ignore_errors=True)
        feed.sink(name, more="table t")
        raw.add((number, "late", day(number - 1)), (number * 10, "a", day(number)))
        feed.project.build()
    assert feed.ids("t") == [0, 1, 2, 3, 4, 5, 30, 40, 50]


def test_a_drained_table_is_not_filled_again(any_project):
    raw = Source(any_project, COLUMNS, [(1, "a", day(1)), (2, "a", day(1)), (0, "a", None)])
    any_project.model("s", ALL, SINK)
    any_project.build()
    any_project.sql("DELETE FROM s")
    raw.add((3, "a", day(1)))
    any_project.build()
    any_project.build()
    assert values(any_project, "s") == [3]


def test_a_late_row_is_found_among_many_and_audited(any_project):
    raw = Source(any_project, COLUMNS)
    any_project.sql(
        f"INSERT INTO raw SELECT n, 'a', '{day(1)}' FROM generate_series(1, 30000) t (n)"
    )
    audit = 'audits [expression_is_true (expression "id > 0")]'
    any_project.model("s", f"SELECT *, now() AS seen FROM {RAW}", f"{SINK}, {audit}")
    any_project.build()
    raw.add((-1, "a", day(1)))
    assert failure(any_project, "s")["code"] == "audit_failed"
    any_project.sql("UPDATE raw SET id = 30001 WHERE id = -1; UPDATE raw SET v = 'b' WHERE id = 7")
    any_project.build()
    assert values(any_project, "s") == list(range(1, 30002))


def test_ties_outlive_a_change_of_columns(any_project):
    raw = Source(any_project, COLUMNS, [(1, "a", day(1)), (0, "a", None)])
    queries = ["*", "*, 1 AS more", "CAST(id AS numeric(9, 2)) AS id, ts", "id, ts, v"]
    for number, columns in enumerate(queries, 2):
        raw.add((number, "a", day(1)))
        any_project.model("s", f"SELECT {columns} FROM {RAW}", SINK)
        any_project.build()
    assert values(any_project, "s") == [0, 1, 2, 3, 4, 5]


def test_any_rows_that_arrive_in_order_are_written_once(any_project):
    chance = random.Random(5)
    raw = Source(any_project, COLUMNS)
    any_project.model("s", ALL, SINK)
    today = 1
    for _ in range(8):
        for _ in range(chance.randrange(4)):
            today += chance.random() < 0.2
            raw.add(
                (chance.randrange(3), chance.choice(["", None]), chance.choice([day(today), None]))
            )
        any_project.build()
        assert bag(any_project, "s") == bag(any_project, "raw")


def test_a_restored_table_catches_up_or_says_how(any_project):
    raw = Source(any_project, COLUMNS, [(1, "a", day(1))])
    any_project.model("s", ALL, SINK)
    any_project.build()
    any_project.sql("CREATE TABLE copied AS SELECT * FROM s")
    raw.add((2, "a", day(2)))
    any_project.build()
    any_project.sql("DROP TABLE s; CREATE TABLE s AS SELECT * FROM copied")
    result = any_project.build().model("s")
    if any_project.engine == "duckdb":
        assert f'watermark set s "{day(1)}"' in result["warnings"][0]
        any_project.run("watermark", "set", "s", str(day(1)))
        any_project.build()
    assert values(any_project, "s") == [1, 2]
    any_project.sql("DELETE FROM s WHERE id = 2")
    any_project.build()
    assert values(any_project, "s") == [1]


def test_a_sink_beside_others_starts_from_nothing_and_one_that_follows_them_is_refused(any_project):
    Source(any_project, COLUMNS, [(1, "a", day(2)), (2, "b", day(1))])
    for name in "ab":
        any_project.model(name, f"{ALL} WHERE v = '{name}'", f"{SINK}, table t")
        any_project.build()
    shutil.rmtree(any_project.path / "models")
    any_project.model("c", ALL, f"{SINK}, table t")
    assert failure(any_project, "c")["code"] == "missing_watermark"
    assert values(any_project, "t") == [1, 2]


@pytest.mark.parametrize("feed", ["postgres-duckdb"], indirect=True)
def test_a_text_watermark_follows_the_order_of_the_engine_that_has_the_rows(feed):
    raw = Source(feed.project, 'id int, ts text COLLATE "und-x-icu"', [(1, "a"), (2, "B")])
    feed.sink()
    feed.project.build()
    raw.add((3, "B"), (4, "c"), (5, "D"))
    feed.project.build()
    feed.project.build()
    assert feed.ids() == [1, 2, 3, 4, 5]
