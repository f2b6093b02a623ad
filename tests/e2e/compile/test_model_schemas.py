"""A target's `model_schemas` places what names a schema of its own, and strands no history."""

import json

import pytest

SNAPSHOT = "materialized snapshot, unique_key [id], snapshot_strategy check, check_columns [n]"
GATHERERS = {
    "snapshot": (SNAPSHOT, "--allow-snapshot-full-refresh"),
    "scd2": (
        "materialized sink, write_strategy (mode scd2, key_columns [id])",
        "--allow-snapshot-full-refresh",
    ),
    "incremental": ("materialized incremental, unique_key [n]", "--full-refresh"),
    "appended": ("materialized sink", "--full-refresh"),
}


def place(project, rule):
    project.configure(f'[targets.dev]\nschema = "me"\nmodel_schemas = "{rule}"')


def tables(project):
    query = """SELECT table_schema || '.' || table_name FROM information_schema.tables
        WHERE table_schema IN ('me', 'books', 'me_books', 'public', 'main', 'preserve')"""
    return {name for (name,) in project.sql(query)}


def gather(project, header):
    """Leaves two rows, of which the query gives one."""
    for n in (1, 2):
        project.model("ledger", f"SELECT 1 AS id, {n} AS n", header)
        project.build()


@pytest.mark.parametrize(
    ("rule", "schema"), [("keep", "books"), ("prefix", "me_books"), ("replace", "me")]
)
def test_models_seeds_sinks_and_functions_move_and_sources_stay(any_project, rule, schema):
    any_project.sql("CREATE SCHEMA books; CREATE TABLE books.raw AS SELECT 1 AS n")
    any_project.write("sources/raw.yml", "sources: [{name: raw, schema: books}]")
    any_project.write("seeds/rates.csv", "rate\n10\n")
    any_project.write("seeds/rates.yml", "seeds: [{name: rates, schema: books}]")
    any_project.write(
        "functions/sql/twice.sql",
        "FUNCTION (schema books, arguments (x INTEGER), returns INTEGER);\nx * 2",
    )
    any_project.configure('[path_defaults.books]\nschema = "books"')
    any_project.model("books/ledger", 'SELECT n, rate FROM __source("raw"), __seed("rates")')
    any_project.model("copy", 'SELECT * FROM __ref("ledger")', "materialized sink, schema books")
    any_project.model("total", 'SELECT __udf("twice")(n) + rate AS total FROM __ref("copy")')
    place(any_project, rule)

    any_project.build()

    moved = {f"{schema}.{name}" for name in ("rates", "ledger", "copy")}
    assert tables(any_project) == {"books.raw", "me.total", *moved}
    assert any_project.sql(f"SELECT total, {schema}.twice(2) FROM me.total") == [(12, 4)]


@pytest.mark.parametrize("kind", GATHERERS)
def test_a_model_is_not_moved_away_from_the_rows_that_it_gathered(any_project, kind):
    header, flag = GATHERERS[kind]
    place(any_project, "keep")
    gather(any_project, f"schema books, {header}")
    place(any_project, "prefix")

    any_project.run("plan", expect=1)
    error = any_project.build(expect=1).model("ledger")["error"]

    assert '2 rows that it gathered behind in "books.ledger"' in error["message"]
    assert flag in error["hint"]
    assert tables(any_project) == {"books.ledger"}
    any_project.build(flag)
    any_project.build()
    assert any_project.sql("SELECT DISTINCT n FROM me_books.ledger") == [(2,)]
    assert any_project.sql("SELECT count(*) FROM books.ledger") == [(2,)]


@pytest.mark.parametrize(
    ("before", "old", "after", "new"),
    [("prefix", "me_books", "keep", "books"), ("replace", "me", "prefix", "me_books")],
)
def test_history_goes_on_in_a_copy_that_is_adopted(any_project, before, old, after, new):
    place(any_project, before)
    gather(any_project, f"schema books, {SNAPSHOT}")
    place(any_project, after)
    any_project.build("--adopt", expect=1)
    any_project.sql(f"CREATE SCHEMA {new}; CREATE TABLE {new}.ledger AS SELECT * FROM {old}.ledger")
    any_project.build("--adopt")
    any_project.model("ledger", "SELECT 1 AS id, 3 AS n", f"schema books, {SNAPSHOT}")
    any_project.build()
    assert any_project.sql(f"SELECT n FROM {new}.ledger ORDER BY n") == [(1,), (2,), (3,)]


def test_another_targets_history_and_a_plain_table_hold_nothing_back(any_project):
    any_project.configure('default_target = "prod"\n[targets.prod]')
    gather(any_project, f"schema books, {SNAPSHOT}")
    any_project.model("plain", "SELECT 1 AS id", "schema books")
    place(any_project, "keep")
    any_project.build("--target", "dev", "--select", "plain")
    place(any_project, "replace")
    any_project.build("--target", "dev")
    assert tables(any_project) == {"books.ledger", "books.plain", "me.ledger", "me.plain"}


def test_sinks_of_two_schemas_are_not_poured_into_one_table(bare_project):
    for schema in ("a", "b"):
        bare_project.model(schema, "SELECT 1 AS n", f"materialized sink, schema {schema}, table t")
    place(bare_project, "replace")
    assert "both write me.t" in bare_project.run("compile", expect=2).stderr


def test_a_new_project_keeps_development_out_of_a_models_own_schema(bare_project):
    (bare_project.path / "ingot.toml").unlink()
    bare_project.run("init")
    bare_project.model("ledger", "SELECT 1 AS n", "schema books")
    [model] = bare_project.run("ls", "--json", "--select", "ledger").json["models"]
    assert model["schema"] == "public_books"


def as_sqlbuild(project, target="", connection="", local=None):
    options = "".join(
        f"{key} = {json.dumps(value)}\n"
        for key, value in project.settings["connections"]["main"].items()
    )
    (project.path / "ingot.toml").unlink(missing_ok=True)
    project.write(
        "sqlbuild_project.toml",
        f'name = "test"\nadapter = "{project.engine.replace("citus", "postgres")}"\n'
        f"[connection]\n{options}{connection}\n" + (f"[targets.dev]\n{target}\n" if target else ""),
    )
    if local is not None:
        project.write("sqlbuild_local.toml", f"[targets.dev]\n{local}\n")


@pytest.mark.parametrize(
    ("settings", "own", "other"),
    [
        ({"target": 'schema = "me"'}, "me", "me"),
        ({"target": 'schema = "preserve"\ndatabase = "preserve"'}, "books", None),
        ({"target": 'schema = "me_${CTX:model.schema}"'}, "me_books", "me"),
        ({"target": 'schema = "preserve"', "local": 'schema = "me"'}, "me", "me"),
        ({"target": 'schema = "me"', "local": 'schema = "preserve"'}, "books", None),
        ({"target": 'schema = "me"', "local": 'model_schemas = "keep"'}, "books", "me"),
        ({"target": 'schema = "preserve"', "connection": 'schema = "me"'}, "books", "me"),
        ({"connection": 'schema = "me"'}, "books", "me"),
    ],
)
def test_a_sqlbuild_target_places_its_models_also_once_imported(
    any_project, tmp_path, settings, own, other
):
    as_sqlbuild(any_project, **settings)
    any_project.model("own", "SELECT 1 AS n", "schema books")
    any_project.model("other", "SELECT 1 AS n")
    expected = {f"{own}.own", f"{other or any_project.schema}.other"}
    any_project.build()
    assert tables(any_project) == expected
    any_project.run("import", "--to", tmp_path / "copy")
    any_project.build("--project-dir", tmp_path / "copy")
    assert tables(any_project) == expected


@pytest.mark.parametrize(("target", "own"), [("me", "schema books,"), ("preserve", "")])
def test_history_is_not_stranded_where_a_sqlbuild_target_used_to_put_it(any_project, target, own):
    any_project.configure(f'[targets.dev]\nschema = "{target}"')
    gather(any_project, own + SNAPSHOT)
    as_sqlbuild(any_project, f'schema = "{target}"')
    assert any_project.build(expect=1).model("ledger")["error"]["code"] == "rows_at_risk"
    assert len(tables(any_project)) == 1


def test_a_template_that_reads_more_of_the_model_is_refused(project):
    as_sqlbuild(project, 'schema = "${CTX:model.name}"')
    assert "this template as a schema" in project.run("build", expect=2).stderr
