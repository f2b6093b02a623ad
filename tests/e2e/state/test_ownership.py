"""Nothing that Ingot did not build, or cannot build again, is destroyed."""

import json

import pytest

QUERY = "SELECT 9 AS id"
INCREMENTAL = "materialized incremental, unique_key [id]"
MERGING_SINK = "materialized sink, write_strategy (mode merge, key_columns [id])"
SNAPSHOT = "materialized snapshot, unique_key [id], snapshot_strategy check, check_columns [*]"
PUBLISH = "ctx.promote(ctx.stage(ctx.sql))"

REPLACERS = {
    "table": "materialized table",
    "view": "materialized view",
    "materialized view": "materialized materialized_view",
    "rebuilt incremental": f"{INCREMENTAL}, full_refresh true",
    "replacing sink": "materialized sink, write_strategy replace",
    "refilling sink": "materialized sink, write_strategy truncate_insert",
    "python": "materialized own",
}


def own_materialization(project, *lines):
    body = "".join(f"    {line}\n" for line in lines)
    project.write("materializations/own.py", f"def materialize(ctx):\n{body}")


def ids(project, table="t"):
    return [row[0] for row in project.sql(f"SELECT id FROM {table} ORDER BY id")]


def refusal(project, *flags, command="build", name="t"):
    document = project.run(command, "--json", *flags, expect=1).json
    (entry,) = (e for e in document["models"] + document.get("sources", []) if e["name"] == name)
    return entry["error"]


def pruned(project, *flags):
    relations = project.run("prune", "--yes", "--json", *flags).json["relations"]
    return {f"{entry['schema']}.{entry['name']}": entry["status"] for entry in relations}


def forget(project, *fields):
    """Leaves the records as release 0.1 wrote them."""
    for name, text in project.sql(
        "SELECT relation_name, document FROM _ingot.ingot_state WHERE kind = 'destination'"
    ):
        record = {key: value for key, value in json.loads(text).items() if key not in fields}
        literal = json.dumps(record).replace("'", "''")
        project.sql(
            f"UPDATE _ingot.ingot_state SET document = '{literal}'"
            f" WHERE kind = 'destination' AND relation_name = '{name}'"
        )


@pytest.fixture
def hand_made(any_project):
    any_project.sql("CREATE TABLE t (id INTEGER); INSERT INTO t VALUES (1), (2), (3)")
    return any_project


@pytest.fixture
def gathered(any_project):
    """An incremental model that holds a row which its query no longer gives."""

    def build(header):
        for number in (1, 2):
            any_project.model("t", f"SELECT {number} AS id", header)
            any_project.build()
        assert ids(any_project) == [1, 2]
        return any_project

    return build


@pytest.mark.parametrize("header", REPLACERS.values(), ids=REPLACERS)
def test_a_hand_made_table_is_replaced_only_with_adopt(hand_made, header):
    own_materialization(
        hand_made,
        "ctx.execute_sql(f'DELETE FROM {ctx.destination}')",
        "ctx.execute_sql(f'INSERT INTO {ctx.destination} {ctx.sql}')",
    )
    hand_made.model("t", QUERY, header)
    for command in ("plan", "build"):
        error = refusal(hand_made, command=command)
        assert "3 rows" in error["message"] and "--adopt" in error["hint"]
    assert ids(hand_made) == [1, 2, 3]

    hand_made.build("--adopt")
    hand_made.build()
    assert ids(hand_made) == [9]


def test_a_seed_spares_a_hand_made_table(hand_made):
    hand_made.write("seeds/t.csv", "id\n9\n")
    assert refusal(hand_made)["code"] == "not_ours"
    assert ids(hand_made) == [1, 2, 3]


@pytest.mark.parametrize(
    ("decorator", "key", "expected"),
    [
        ("@loader", "", None),
        ("@loader(write_strategy='append')", ", write_strategy: table", None),
        ("@loader(write_strategy='append')", "", [1, 2, 3, 9]),
        ("@loader", ", write_strategy: append", [1, 2, 3, 9]),
    ],
)
def test_a_loader_adds_to_a_hand_made_table_but_does_not_replace_it(
    hand_made, decorator, key, expected
):
    hand_made.write("sources/t.yml", f"sources: [{{name: t, managed: true{key}}}]")
    hand_made.write(
        "loaders/t.py",
        f"from ingot import loader\n{decorator}\ndef t(ctx):\n    return [{{'id': 9}}]\n",
    )
    hand_made.build(expect=0 if expected else 1)
    assert ids(hand_made) == (expected or [1, 2, 3])


@pytest.mark.parametrize("header", ["materialized view", INCREMENTAL, "materialized sink"])
def test_a_hand_made_view_is_not_replaced(any_project, header):
    any_project.sql("CREATE VIEW t AS SELECT 1 AS id")
    any_project.model("t", QUERY, header)
    assert "a view that Ingot did not build" in refusal(any_project)["message"]
    assert ids(any_project) == [1]


def test_a_hand_made_view_is_not_replaced_along_with_the_table_beneath_it(any_project):
    any_project.model("base", "SELECT 1 AS id, 2 AS n")
    any_project.build()
    any_project.sql("CREATE VIEW t AS SELECT n AS id FROM base")
    any_project.model("base", "SELECT 1 AS id")
    any_project.model("t", 'SELECT id FROM __ref("base")', "materialized view")
    any_project.build(expect=1)
    assert ids(any_project) == [2]


def test_an_empty_table_that_was_made_beforehand_is_filled(any_project):
    any_project.sql("CREATE TABLE t (id INTEGER)")
    any_project.model("t", QUERY, REPLACERS["refilling sink"])
    any_project.build()
    any_project.build()
    assert ids(any_project) == [9]


@pytest.mark.parametrize("header", [INCREMENTAL, MERGING_SINK])
def test_a_table_that_is_only_added_to_stays_foreign(hand_made, header):
    hand_made.model("t", QUERY, header)
    hand_made.build("--adopt")
    for replacing in (INCREMENTAL, REPLACERS["table"], REPLACERS["refilling sink"]):
        hand_made.model("t", QUERY, replacing)
        assert refusal(hand_made, "--full-refresh")["code"] == "not_ours"
    (hand_made.path / "models/t.sql").unlink()
    assert list(pruned(hand_made).values()) == ["kept"]
    assert ids(hand_made) == [1, 2, 3, 9]


def test_a_sink_that_the_first_release_ran_goes_on_refilling(hand_made):
    hand_made.model("t", QUERY, REPLACERS["refilling sink"])
    hand_made.build("--adopt")
    forget(hand_made, "accumulated", "target_schema")
    hand_made.model("t", "SELECT 8 AS id", REPLACERS["refilling sink"])
    hand_made.build()
    assert ids(hand_made) == [8]


def test_a_restored_table_builds_without_a_flag_and_is_not_pruned(project):
    project.model("t", QUERY, INCREMENTAL)
    project.model("u", QUERY, INCREMENTAL)
    project.build()
    for name in "tu":
        project.sql(f"ALTER TABLE {name} RENAME TO x; CREATE TABLE {name} AS TABLE x; DROP TABLE x")
    project.build()
    project.build("--full-refresh", "--select", "t")
    for name in "tu":
        (project.path / f"models/{name}.sql").unlink()
    assert pruned(project) == {"public.t": "dropped", "public.u": "kept"}


@pytest.mark.parametrize("maker", ["hook", "python"])
def test_a_table_that_a_failed_first_run_made_is_not_taken_for_anothers(any_project, maker):
    create = "CREATE TABLE IF NOT EXISTS t AS SELECT 1 AS id"
    own_materialization(
        any_project, f"with ctx.transaction(): ctx.execute_sql('{create}')", PUBLISH
    )
    header = f'pre_hooks ["{create}"]' if maker == "hook" else "materialized own"
    any_project.model("t", "SELECT no_such_column AS id", header)
    any_project.build(expect=1)
    assert ids(any_project) == [1]
    any_project.model("t", QUERY, header)
    any_project.build()
    assert ids(any_project) == [9]


@pytest.mark.parametrize("first", [INCREMENTAL, MERGING_SINK])
@pytest.mark.parametrize("second", ["materialized table", "materialized view", SNAPSHOT])
def test_gathered_rows_are_discarded_only_under_full_refresh(gathered, first, second):
    project = gathered(first)
    project.model("t", "SELECT 9 AS id, 0 AS n", second)
    for command in ("plan", "build"):
        error = refusal(project, "--adopt", command=command)
        assert "2 rows" in error["message"] and "--full-refresh" in error["hint"]
    assert ids(project) == [1, 2]
    project.build("--full-refresh")
    assert ids(project) == [9]


@pytest.mark.parametrize("strategy", ["replace", "truncate_insert"])
def test_a_sink_that_stops_adding_discards_its_rows_only_under_full_refresh(gathered, strategy):
    project = gathered(MERGING_SINK)
    project.model("t", QUERY, f"materialized sink, write_strategy {strategy}")
    assert "`write_strategy`" in refusal(project)["hint"]
    assert ids(project) == [1, 2]
    project.build("--full-refresh")
    project.build()
    assert ids(project) == [9]


def test_rows_that_a_custom_materialization_gathered_are_guarded(any_project, gathered):
    own_materialization(
        any_project,
        "write = ctx.adapter.append if ctx.existing_relation else ctx.adapter.create_table_as",
        "write(ctx.destination, ctx.sql)",
    )
    project = gathered("materialized own")
    project.model("t", QUERY)
    assert refusal(project)["code"] == "rows_at_risk"
    project.build("--full-refresh")
    assert ids(project) == [9]


def test_a_custom_materialization_that_replaces_gathers_nothing(any_project):
    own_materialization(any_project, PUBLISH)
    any_project.model("t", "SELECT 1 AS id", "materialized own")
    any_project.build()
    any_project.build()
    any_project.model("t", QUERY)
    any_project.build()
    assert ids(any_project) == [9]


def test_a_table_in_the_place_of_a_view_of_ingots_is_not_ingots(any_project):
    any_project.model("t", QUERY, "materialized view")
    any_project.build()
    any_project.sql("DROP VIEW t; CREATE TABLE t AS SELECT 1 AS id")
    assert refusal(any_project)["code"] == "not_ours"
    (any_project.path / "models/t.sql").unlink()
    assert list(pruned(any_project).values()) == ["kept"]
    assert ids(any_project) == [1]


def test_prune_keeps_the_gathered_rows_of_a_model_that_has_moved(gathered):
    project = gathered(INCREMENTAL)
    project.model("t", QUERY, f"{INCREMENTAL}, alias moved")
    assert list(pruned(project).values()) == ["kept"]
    assert ids(project) == [1, 2]


def test_rows_that_the_first_release_gathered_are_guarded_too(gathered):
    project = gathered(INCREMENTAL)
    forget(project, "accumulated", "target_schema")
    project.model("t", QUERY)
    assert refusal(project)["code"] == "rows_at_risk"


@pytest.mark.parametrize(
    ("first", "second"), [(INCREMENTAL, MERGING_SINK), (MERGING_SINK, INCREMENTAL)]
)
def test_rows_stay_between_incremental_and_sink(gathered, first, second):
    project = gathered(first)
    project.model("t", QUERY, second)
    project.build()
    assert ids(project) == [1, 2, 9]


@pytest.mark.parametrize(
    "header",
    [
        f"{INCREMENTAL}, full_refresh false, replay_on_change full",
        "materialized table",
        REPLACERS["replacing sink"],
    ],
)
def test_nothing_rebuilds_a_table_under_full_refresh_false(gathered, header):
    project = gathered(f"{INCREMENTAL}, full_refresh false")
    project.model("t", QUERY, header)
    for command in ("plan", "build"):
        error = refusal(project, "--full-refresh", "--adopt", command=command)
        assert "`full_refresh false`" in error["message"]
    (project.path / "models/t.sql").unlink()
    assert list(pruned(project).values()) == ["kept"]
    assert ids(project) == [1, 2]


@pytest.mark.parametrize(
    "call",
    [
        "ctx.adapter.create_table_as(other, 'SELECT 0 AS id')",
        "ctx.adapter.create_view_as(other, 'SELECT 0 AS id')",
        "ctx.adapter.drop(other)",
        "ctx.adapter.rename(other, ctx.qualify_name('aside'))",
        "ctx.adapter.drop_columns(other, 'n')",
        "ctx.promote(other)",
    ],
)
def test_a_plugin_destroys_no_source_and_no_other_models_table(any_project, call):
    any_project.sql("CREATE TABLE raw AS SELECT 1 AS id, 2 AS n")
    any_project.write("sources/raw.yml", "sources: [{name: raw}]")
    any_project.model("live", "SELECT 1 AS id, 2 AS n")
    any_project.model("retired", "SELECT 1 AS id, 2 AS n")
    any_project.build()
    (any_project.path / "models/retired.sql").unlink()
    own_materialization(any_project, "other = ctx.qualify_name(ctx.config['other'])", call, PUBLISH)
    others = ("raw", "live", "retired")
    for other in others:
        any_project.model(f"t_{other}", QUERY, f"materialized own, config (other {other})")
    result = any_project.build("--adopt", "--select", "t_*", expect=1)
    for other in others:
        assert result.model(f"t_{other}")["error"]["code"] == "not_ours"
        assert any_project.sql(f"SELECT id, n FROM {other}") == [(1, 2)]


def test_a_plugins_side_tables_are_its_own(any_project):
    any_project.sql("CREATE TABLE t_log AS SELECT 1 AS id")
    own_materialization(
        any_project, "ctx.adapter.create_table_as(ctx.qualify_name('t_log'), ctx.sql)", PUBLISH
    )
    any_project.model("t", QUERY, "materialized own")
    any_project.build()
    any_project.build()
    assert ids(any_project, "t_log") == [9]


@pytest.mark.parametrize(
    ("target", "header"), [("dev_${who}", ""), ("dev", 'schema "dev_${who}"')], ids=str
)
def test_prune_leaves_a_colleagues_schema_alone(any_project, target, header):
    any_project.configure(f'[targets.dev]\nschema = "{target}"')
    any_project.model("stays", QUERY, header)
    any_project.model("goes", QUERY, header)
    for who in ("ann", "bob"):
        any_project.build("--vars", json.dumps({"who": who}))
    (any_project.path / "models/goes.sql").unlink()
    assert pruned(any_project, "--vars", '{"who": "ann"}') == {"dev_ann.goes": "dropped"}
    assert ids(any_project, "dev_bob.goes") == ids(any_project, "dev_bob.stays") == [9]


def test_prune_takes_an_older_record_for_its_own_only_inside_the_targets_schema(any_project):
    any_project.configure('[targets.dev]\nschema = "dev"')
    for name, header in (("inside", ""), ("outside", "schema books")):
        any_project.model(name, QUERY, header)
    any_project.build()
    forget(any_project, "accumulated", "target_schema")
    any_project.model("recent", QUERY, "schema books")
    any_project.build("--select", "recent")
    for model in (any_project.path / "models").iterdir():
        model.unlink()
    assert pruned(any_project) == {"dev.inside": "dropped", "books.recent": "dropped"}


def test_prune_forgets_a_table_that_is_gone_without_claiming_to_drop_it(any_project):
    any_project.model("t", QUERY)
    any_project.build()
    any_project.sql("ALTER TABLE t RENAME TO backup")
    (any_project.path / "models/t.sql").unlink()
    assert pruned(any_project) == {}
    assert any_project.sql("SELECT kind FROM _ingot.ingot_state") == [("format",)]
    assert ids(any_project, "backup") == [9]
