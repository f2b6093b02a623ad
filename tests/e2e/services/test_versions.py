"""A model's version: what goes into it, and that it follows what is in the database."""

import json

from support.loading import RAW, Source, day, values

UP = 'SELECT * FROM __ref("up")'
FOLLOWER = "materialized incremental, unique_key [id], cursor ts, replay_on_change full"
DOUBLE = "FUNCTION (arguments (n INTEGER), returns INTEGER);\nn * 2"
PYTHON = """
from ingot import MaterializationResult, Option

from ._factor import FACTOR

OPTIONS = [Option("flavour")]


def materialize(ctx):
    ctx.promote(ctx.stage(f"SELECT id * {FACTOR} AS id FROM ({ctx.sql}) AS q"))
    return MaterializationResult(ctx.destination)
"""


def source(project):
    return Source(project, "id int, ts timestamp, v int", [(n, day(n), 10) for n in (1, 2, 3)])


def version(project, name, *args):
    return project.run("plan", "--json", *args).model(name)["version"]


def edit_records(project, change):
    where = "kind = 'destination'"
    for name, text in project.sql(
        f"SELECT relation_name, document FROM _ingot.ingot_state WHERE {where}"
    ):
        document = json.dumps(change(json.loads(text))).replace("'", "''")
        project.sql(
            f"UPDATE _ingot.ingot_state SET document = '{document}'"
            f" WHERE {where} AND relation_name = '{name}'"
        )


def forget_versions(project):
    """Leaves the state as the first release wrote it."""
    added = "version logic setup unique_key parents live upstream built writes earlier".split()

    def strip(record):
        record.get("state", {}).get("incremental", {}).pop("seen", None)
        return {key: value for key, value in record.items() if key not in added}

    edit_records(project, strip)
    project.sql("DELETE FROM _ingot.ingot_state WHERE kind = 'function'")


def test_only_what_can_change_a_value_changes_the_version(duckdb_project):
    project = duckdb_project
    source(project)
    query = f"SELECT id, ts, v FROM {RAW}"
    base = "materialized incremental, cursor ts"

    def of(sql=query, more=""):
        project.model("m", sql, f"{base}, {more}")
        return version(project, "m")

    first = of()
    assert of(f"select ID,ts,\n  V -- the value\nfrom {RAW};") == first
    for more in (
        'description "x", tags [a], audits [row_count (min 1)], indexes [(columns [id])]',
        'post_hooks ["SELECT 1"], schema other, alias another, config (a 1)',
        "lookback 3d, incremental_mode microbatch, batch_size 1d, replay_on_change full",
        'cursor_start 2020-01-01, columns (v (description "x", nullable false))',
    ):
        assert of(more=more) == first, more
    others = [
        of(query.replace(", v", ", v + 1 AS v")),
        of(more="columns (v (type BIGINT))"),
        of(more="unique_key [id]"),
        of(more="incremental_strategy append"),
    ]
    project.configure('[settings]\ntimezone = "Europe/Paris"')
    assert len({first, of(), *others}) == 6


def test_a_version_is_the_same_in_every_schema_and_selection(any_project):
    source(any_project)
    any_project.write("functions/sql/twice.sql", DOUBLE)
    any_project.write("seeds/names.csv", "id,name\n1,a\n")
    any_project.model(
        "up", f'SELECT id, ts, __udf("twice")(v) AS v FROM {RAW}', "materialized view"
    )
    any_project.model("m", f'{UP} JOIN __seed("names") USING (id)', FOLLOWER)
    home = any_project.sql("SELECT current_schema()")[0][0]
    any_project.write("sources/raw.yml", f"sources: [{{name: raw, schema: {home}}}]")
    any_project.configure('default_target = "a"\ntargets = {a.schema = "a", b.schema = "b"}')
    planned = version(any_project, "m")
    for args in ([], ["-s", "m"], ["--target", "b"], ["-s", "m", "--target", "b"]):
        assert any_project.build(*args).model("m")["version"] == planned, args


def test_a_seeds_columns_count_and_its_rows_do_not(duckdb_project):
    duckdb_project.model("m", 'SELECT * FROM __seed("names")')
    versions = []
    for text in ("id,name\n1,a\n", "id,name\n1.5,b\n2,c\n", "id,label\n1,a\n"):
        duckdb_project.write("seeds/names.csv", text)
        versions.append(duckdb_project.build().model("m")["version"])
    assert versions[0] == versions[1] != versions[2]


def test_a_function_counts_at_any_depth(any_project):
    source(any_project)
    any_project.write("functions/sql/twice.sql", DOUBLE)
    any_project.write("functions/sql/gross.sql", DOUBLE.replace("n * 2", '__udf("twice")(n) + 1'))
    any_project.model("m", f'SELECT id, ts, __udf("gross")(v) AS v FROM {RAW}', FOLLOWER)
    any_project.build()
    assert any_project.build().model("m")["action"] == "merge"
    any_project.write("functions/sql/twice.sql", DOUBLE.replace("2", "3"))
    assert any_project.build().model("m")["reason"] == 'function "gross" changed'
    assert values(any_project, "m", "v") == [31, 31, 31]


def test_a_python_materialization_counts_with_what_it_imports(project):
    project.write("materializations/scaled.py", PYTHON)
    project.write("materializations/_factor.py", "FACTOR = 2\n")
    project.model("up", "SELECT 1 AS id", "materialized scaled")
    project.model("m", UP)
    first = project.build().model("m")["version"]
    assert project.build("-s", "m").model("m")["version"] == first
    project.write("materializations/_factor.py", "FACTOR = 3\n")
    second = project.build().model("m")["version"]
    project.model("up", "SELECT 1 AS id", "materialized scaled, flavour sweet")
    assert len({first, second, project.build().model("m")["version"]}) == 3


def test_a_secret_is_not_in_the_version_but_a_new_one_is_noticed(any_project):
    source(any_project)
    any_project.model("m", f"SELECT id, ts, md5('${{secret:a/salt}}') AS v FROM {RAW}", FOLLOWER)
    first, second = (
        any_project.build(env={"INGOT_SECRET_A_SALT": salt}).model("m") for salt in ("Zq7K", "Xw2J")
    )
    assert first["version"] == second["version"]
    assert len(set(values(any_project, "m", "v"))) == 1
    assert second["action"] == "replace"


def test_an_edited_parent_counts_once_it_is_built(any_project):
    source(any_project)
    any_project.model("top", f"SELECT * FROM {RAW}")
    any_project.model("up", 'SELECT * FROM __ref("top")', "materialized view")
    any_project.model("m", UP, FOLLOWER)
    any_project.build()
    any_project.model("top", f"SELECT id, ts, v * 2 AS v FROM {RAW}")
    assert any_project.build("-s", "m").model("m")["action"] == "merge"
    assert any_project.build("-s", "up+").model("m")["action"] == "merge"

    # The view follows its table without being built.
    any_project.build("-s", "top")
    assert any_project.run("plan", "--json", "-s", "m").model("m")["action"] == "replace"
    assert any_project.build("-s", "m").model("m")["reason"] == 'model "up" changed'
    assert values(any_project, "m", "v") == [20, 20, 20]
    assert any_project.build().model("m")["action"] == "merge"


def test_a_view_follows_a_function_that_another_run_defined(any_project):
    source(any_project)
    any_project.write("functions/sql/twice.sql", DOUBLE)
    any_project.model("other", 'SELECT __udf("twice")(1) AS id')
    any_project.model(
        "up", f'SELECT id, ts, __udf("twice")(v) AS v FROM {RAW}', "materialized view"
    )
    any_project.model("m", UP, FOLLOWER)
    any_project.build()
    any_project.write("functions/sql/twice.sql", DOUBLE.replace("2", "3"))
    assert any_project.build("-s", "m").model("m")["action"] == "merge"
    any_project.build("-s", "other")
    any_project.build("-s", "m")
    assert values(any_project, "m", "v") == [30, 30, 30]


def test_many_unselected_parents_cost_few_round_trips(project):
    source(project)
    names = [f"p{n}" for n in range(20)]
    for name in names:
        project.model(name, f"SELECT * FROM {RAW}")
    project.model("m", " UNION ALL ".join(f'SELECT * FROM __ref("{name}")' for name in names))
    project.build()
    alone, whole = (project.build(*args).model("m") for args in (["-s", "m"], []))
    assert alone["version"] == whole["version"]
    assert alone["round_trips"] < whole["round_trips"] + 10


def test_a_moved_parent_is_no_change_but_another_source_is(any_project):
    source(any_project)
    any_project.sql("CREATE TABLE other AS SELECT id, ts, 7 AS v FROM raw")
    any_project.model("up", f"SELECT * FROM {RAW}")
    any_project.model("m", UP, FOLLOWER)
    any_project.model("direct", f"SELECT * FROM {RAW}", FOLLOWER)
    any_project.build()
    any_project.model("up", f"SELECT * FROM {RAW}", "schema elsewhere")
    assert any_project.build().model("m")["action"] == "merge"
    any_project.write("sources/raw.yml", "sources: [{name: raw, table: other}]")
    any_project.build()
    assert values(any_project, "direct", "v") == [7, 7, 7]


def test_a_record_without_a_version_gets_one_without_a_replay(any_project):
    source(any_project)
    any_project.write("seeds/names.csv", "id,name\n1,a\n2,b\n3,c\n")
    any_project.model("top", f"SELECT * FROM {RAW}", FOLLOWER)
    query = 'SELECT * FROM __ref("top") JOIN __seed("names") USING (id)'
    any_project.model("up", query)
    any_project.model("m", UP, FOLLOWER)
    any_project.model("edited", UP, FOLLOWER)
    first = any_project.build().model("m")["version"]
    forget_versions(any_project)
    any_project.model("edited", f"{UP} WHERE id > 1", FOLLOWER)
    for args in (["-s", "m"], ["-s", "top"], []):
        result = any_project.build(*args)
        assert {
            entry["action"] for entry in result.json["models"] if entry["name"] in ("m", "top")
        } == {"merge"}
    assert result.model("m")["version"] == first
    assert values(any_project, "edited") == [2, 3]

    # The parent's table is still that of its old query.
    forget_versions(any_project)
    any_project.model("up", f"{query} WHERE id > 0")
    assert any_project.build("-s", "m").model("m")["action"] == "merge"
    assert any_project.run("plan", "--json").model("m")["reason"] == 'model "up" changed'
