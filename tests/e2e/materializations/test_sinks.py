"""Sinks: the seven strategies within and across engines, and watermarks."""

from collections import Counter
from types import SimpleNamespace

import pytest
from support.loading import RAW, Source, bag, column_types, day, failure, refusals, values

ALL = f"SELECT * FROM {RAW}"
COLUMNS = "id int, part text, ts timestamp, v int"
STRATEGIES = {
    "append": "append",
    "replace": "replace",
    "truncate_insert": "(mode truncate_insert)",
    "merge": "(mode merge, key_columns [id])",
    "delete_insert": "(mode delete_insert, partition_by [part])",
    "incremental_append": "(mode incremental_append, watermark_column ts)",
    "scd2": "(mode scd2, key_columns [id])",
}
FIRST = [(1, "a", day(1), 1), (2, "b", day(2), 1), (None, None, day(2), 1), (4, "c", day(1), 1)]
SECOND = [(1, "a", day(1), 1), (2, "a", day(3), 2), (None, None, day(2), 2), (5, "d", day(4), 2)]


def sink(mode, more=""):
    return f"materialized sink, write_strategy {STRATEGIES[mode]}, {more}"


ROUTES = ["postgres-postgres", "duckdb-duckdb", "postgres-duckdb", "duckdb-postgres", "citus-citus"]


@pytest.fixture(params=ROUTES)
def route(request):
    """A `project` whose sinks, with `catalog` in their header, write to `destination`."""
    project, destination = (
        request.getfixturevalue("project" if engine == "postgres" else f"{engine}_project")
        for engine in request.param.split("-")
    )
    if project is destination:
        return SimpleNamespace(project=project, destination=project, catalog="", path="native_sql")
    project.settings["connections"]["other"] = (
        {"adapter": "duckdb", "database": str(destination.database)}
        if destination.engine == "duckdb"
        else {"adapter": "postgres", **destination.address.options}
    )
    project.configure(f'[targets.dev]\nconnection = "main"\nschema = "{project.schema}"')
    catalog = f"catalog other, schema {destination.schema}"
    return SimpleNamespace(
        project=project, destination=destination, catalog=catalog, path="arrow_fallback"
    )


@pytest.mark.on_citus(by="v")
def test_the_seven_strategies_give_the_same_rows_on_every_route(route):
    raw = Source(route.project, COLUMNS, FIRST)
    audit = 'audits [expression_is_true (expression "v >= 0")]'
    for mode in STRATEGIES:
        route.project.model(
            f"to_{mode}", ALL, sink(mode, f"table t_{mode}, {audit}, {route.catalog}")
        )

    def tables():
        return {mode: bag(route.destination, f"t_{mode}", "id, part, ts, v") for mode in STRATEGIES}

    route.project.build()
    assert tables() == dict.fromkeys(STRATEGIES, Counter(FIRST))

    raw.hold((6, "a", day(9), -1))
    assert {m["error"]["code"] for m in route.project.build(expect=1).json["models"]} == {
        "audit_failed"
    }
    assert tables() == dict.fromkeys(STRATEGIES, Counter(FIRST))

    raw.hold(*SECOND)
    result = route.project.build()
    assert {entry["write_path"] for entry in result.json["models"]} == {route.path}
    assert tables() == {
        "append": Counter(FIRST + SECOND),
        "replace": Counter(SECOND),
        "truncate_insert": Counter(SECOND),
        "merge": Counter([*SECOND, FIRST[3]]),
        "delete_insert": Counter([*SECOND, FIRST[1], FIRST[3]]),
        "incremental_append": Counter([*FIRST, SECOND[1], SECOND[3]]),
        "scd2": Counter(FIRST + SECOND[1:]),
    }
    current = bag(
        route.destination, "t_scd2 WHERE is_current AND valid_to IS NULL", "id, part, ts, v"
    )
    closed = bag(
        route.destination,
        "t_scd2 WHERE NOT is_current AND valid_to >= valid_from",
        "id, part, ts, v",
    )
    assert (current, closed) == (Counter([*SECOND, FIRST[3]]), Counter(FIRST[1:3]))

    raw.hold(*SECOND)
    again = route.project.build()
    for mode in ("merge", "incremental_append", "scd2"):
        assert again.model(f"to_{mode}")["rows_affected"] == 0


def test_a_watermark_can_be_listed_set_and_reset(route):
    project = route.project
    Source(project, COLUMNS, [(n, "a", day(n), 0) for n in (1, 2, 3)])
    project.model("s", ALL, sink("incremental_append", route.catalog))

    def watermark():
        [entry] = project.run("watermark", "list", "--json").json["watermarks"]
        return entry["name"], entry["value"]

    assert watermark() == ("s", None)
    project.run("watermark", "set", "s", "2020-04-02")
    project.build()
    assert values(route.destination, "s") == [3]
    assert watermark() == ("s", "2020-04-03 00:00:00")
    assert "not a value" in project.run("watermark", "set", "s", "it's late", expect=2).stderr
    assert 'did you mean "s"' in project.run("watermark", "reset", "ss", expect=2).stderr
    project.run("watermark", "reset", "s")
    project.build()
    assert values(route.destination, "s") == [1, 2, 3, 3]


def test_sinks_of_one_table_keep_their_own_watermarks_until_it_is_dropped(any_project):
    raw = Source(
        any_project, COLUMNS, [(1, "a", day(1), 0), (2, "b", day(5), 0), (0, "a", None, 0)]
    )
    for part in "ab":
        query = f"{ALL} WHERE part = '{part}'"
        any_project.model(part, query, sink("incremental_append", "table events"))
    any_project.build()
    raw.add((3, "a", day(2), 0), (4, "b", day(2), 0))
    any_project.build()
    assert values(any_project, "events") == [0, 1, 2, 3]
    any_project.sql("DROP TABLE events")
    any_project.build()
    assert values(any_project, "events") == [0, 1, 2, 3, 4]


def test_a_watermark_follows_the_declared_type_of_its_column(any_project):
    raw = Source(any_project, COLUMNS, [(1, "9", day(1, 9), 0)])
    any_project.model("by_day", ALL, sink("incremental_append", "columns (ts (type date))"))
    by_number = sink("incremental_append", "columns (part (type integer))")
    any_project.model("by_number", ALL, by_number.replace("column ts", "column part"))
    any_project.build()
    raw.add((2, "10", day(2, 9), 0))
    any_project.build()
    assert values(any_project, "by_day") == values(any_project, "by_number") == [1, 2]


@pytest.mark.on_citus(by="v")
def test_a_plan_refuses_the_schema_change_that_the_build_would(project):
    Source(project, COLUMNS, FIRST)
    for query in (ALL, f"SELECT *, 1 AS more FROM {RAW}"):
        for mode in STRATEGIES:
            project.model(mode, query, sink(mode, "on_schema_change fail"))
        results = project.run("plan", "--json", expect=(0, 1)), project.build(expect=(0, 1))
        refused = set() if query == ALL else set(STRATEGIES) - {"replace", "truncate_insert"}
        for result in results:
            errors = {m["name"]: m["error"]["code"] for m in result.json["models"] if "error" in m}
            assert errors == dict.fromkeys(refused, "schema_changed")


@pytest.mark.on_citus(by="v")
def test_a_changed_watermark_column_is_refused(any_project):
    Source(any_project, COLUMNS, FIRST)
    any_project.model("s", ALL, sink("incremental_append"))
    any_project.build()
    any_project.model("s", ALL, sink("incremental_append").replace("column ts", "column id"))
    assert "watermark set" in failure(any_project, "s")["hint"]


def test_an_append_matches_a_hand_made_table_by_name_and_keeps_its_types(project):
    project.sql("CREATE TABLE t (n serial, code varchar(2), id int, tag uuid)")
    project.spread("t", by="id")
    tag = "00000000-0000-0000-0000-000000000001"
    query = "SELECT 1::bigint AS id, '{}'::text AS \"CODE\", '{}'::text AS tag, true AS more"
    project.model("t", query.format("ab", tag), "materialized sink")
    before = column_types(project, "t")
    statements = project.run("build", "--verbose").stderr
    assert "INSERT INTO" in statements and '"_ingot_' not in statements
    project.model("t", query.format("abc", tag), "materialized sink")
    project.build(expect=1)
    assert project.sql("SELECT n, code, id, tag::text, more FROM t") == [(1, "ab", 1, tag, True)]
    assert column_types(project, "t") == {**before, "more": "boolean"}


@pytest.mark.on_citus(by="v")
def test_truncate_insert_keeps_the_table_and_an_older_reader_keeps_its_rows(project):
    raw = Source(project, COLUMNS, FIRST)
    project.model("t", ALL, sink("truncate_insert"))
    project.build()
    identity = project.sql("SELECT 't'::regclass::oid")
    reader = project.connect()
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t")
    raw.hold(SECOND[0])
    project.build()
    assert reader.execute("SELECT count(*) FROM t").fetchall() == [(len(FIRST),)]
    assert project.sql("SELECT 't'::regclass::oid") == identity
    assert bag(project, "t") == Counter(SECOND[:1])


def test_scd2_audits_its_current_rows_and_guards_its_history(any_project):
    raw = Source(any_project, "id int, v int", [(1, 1)])
    names = "valid_from_column born, valid_to_column died, is_current_column alive"
    header = f"materialized sink, write_strategy (mode scd2, key_columns id, {names})"
    any_project.model("t", ALL, f"{header}, columns (id (audits [unique]))")
    any_project.build()
    raw.hold((1, 2))
    any_project.build()
    any_project.model("t", ALL, sink("replace"))
    assert "--allow-snapshot-full-refresh" in failure(any_project, "t")["hint"]
    assert bag(any_project, "t", "v, alive, died IS NULL") == {
        (1, False, False): 1,
        (2, True, True): 1,
    }


def test_a_mode_without_its_option_is_a_compile_error(bare_project):
    cases = {
        "merge": "key_columns",
        "(mode scd2)": "key_columns",
        "(mode delete_insert, partition_by [])": "partition_by",
        "incremental_append": "watermark_column",
        "(mode incremental_append, watermark_column [a, b])": "one name",
        "(mode append, key_columns [a])": '"key_columns"',
        "(mode scd2, key_columns [a], is_current_column valid_to)": "must differ",
        "upsert": '"upsert"',
        "[append]": "a mode or a map",
    }
    errors = refusals(bare_project, [f"materialized sink, write_strategy {case}" for case in cases])
    for (case, words), error in zip(cases.items(), errors, strict=True):
        assert error and words in error["message"] and error["line"] == 1, case
