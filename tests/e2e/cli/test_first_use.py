"""What a newcomer meets: slips on the command line, and the documented names as written."""

import pytest

DAYS = "SELECT n AS id, DATE '2020-04-01' + n AS day FROM (VALUES (0), (1), (2)) AS days (n)"


@pytest.mark.parametrize(
    ("cursor", "kind", "early", "late"),
    [("day", "ts", "2020-04-01", "2020-04-02"), ("id", "int", "0", "1")],
)
def test_swapped_cursor_bounds_do_not_empty_a_table(any_project, cursor, kind, early, late):
    def rebuild(start, end, expect):
        bounds = (f"--start-cursor-{kind}", start, f"--end-cursor-{kind}", end)
        return any_project.build("--full-refresh", *bounds, expect=expect).model("m")

    any_project.model("m", DAYS, f"materialized incremental, cursor {cursor}")
    any_project.build()

    assert f"{late} is after" in rebuild(late, early, expect=1)["error"]["message"]
    assert any_project.sql("SELECT count(*) FROM m") == [(3,)]
    rebuild(late, late, expect=0)
    assert any_project.sql("SELECT id FROM m") == [(1,)]


def test_a_bound_that_is_no_time_is_refused_before_anything_runs(project):
    project.model("m", "SELECT 1 AS id")
    result = project.build("--start-cursor-ts", "soon", expect=2)

    assert "--start-cursor-ts" in result.json["error"]["message"]
    assert project.sql("SELECT to_regclass('m')") == [(None,)]


@pytest.mark.parametrize(
    ("words", "field"),
    [("--version", "program"), ("ls --help", "help"), ("plugin new mine --lang python", "files")],
)
def test_json_is_a_versioned_document(bare_project, words, field):
    document = bare_project.run(*words.split(), "--json").json

    assert (document["version"], document["status"]) == (1, "success")
    assert document[field]


def test_a_plan_names_an_outside_view_once(project):
    project.model("m", "SELECT 1 AS id")
    project.build()
    project.sql("CREATE VIEW by_hand AS SELECT id FROM m")

    assert project.run("plan").stdout.count("by_hand") == 1


def test_a_message_may_be_given_by_keyword(project):
    project.write(
        "materializations/mine.py",
        "def materialize(ctx):\n"
        "    ctx.log(msg='staging now')\n"
        "    ctx.on_progress(msg='half way')\n"
        "    ctx.promote(ctx.stage(ctx.sql))\n",
    )
    project.model("m", "SELECT 1 AS id", "materialized mine")

    assert "staging now" in project.run("build").stdout


STORED_KINDS = [
    "table",
    "incremental, incremental_strategy append, cursor id",
    "incremental, incremental_strategy merge, unique_key id",
    "incremental, incremental_strategy delete_insert, cursor id, "
    "incremental_mode microbatch, batch_size 5",
    "snapshot, unique_key id, snapshot_strategy check, check_columns [*]",
    "sink, write_strategy truncate_insert",
    "sink, write_strategy (mode incremental_append, watermark_column id)",
    "materialized_view",
    "materialized_view, storage native",
]


def test_no_kind_publishes_a_bad_row_or_moves_past_it(project):
    audit = 'audits [expression_is_true (expression "qty >= 0")]'
    names = [f"kind_{n}" for n in range(len(STORED_KINDS))]
    project.model("input", "SELECT 1 AS id, 1 AS qty")
    for name, kind in zip(names, STORED_KINDS, strict=True):
        project.model(name, 'SELECT * FROM __ref("input")', f"materialized {kind}, {audit}")
        project.model(f"after_{name}", f'SELECT id FROM __ref("{name}")')
    project.build()

    project.sql("INSERT INTO input VALUES (2, -1)")
    result = project.build("--exclude", "input", expect=1)
    for name in names:
        assert result.model(name)["status"] == "failed"
        assert result.model(f"after_{name}")["status"] == "skipped"
        assert project.sql(f"SELECT id, qty FROM {name}") == [(1, 1)]

    project.sql("UPDATE input SET qty = 2 WHERE id = 2")
    project.build("--retry")
    for name in names:
        assert project.sql(f"SELECT qty FROM {name} WHERE id = 2") == [(2,)]
