"""Names and values stay text in SQL, in paths and in documents, whatever characters they hold."""

import json
import re

import pytest

# Short, since PostgreSQL cuts a name at 63 bytes. A file's name holds all of it but the slashes.
ODD = "/../'\";--\\%s%I$1$$\né日"
STEM = ODD.replace("/", "")
KEY, AMOUNT, NOTE = (f"{column}{ODD}" for column in ("id", "n", "note"))


def quoted(text):
    """As a string of a header."""
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def name(text):
    """As a name in SQL, or a field of CSV."""
    return '"' + text.replace('"', '""') + '"'


def literal(text):
    return "'" + text.replace("'", "''") + "'"


K, A, N = map(quoted, (KEY, AMOUNT, NOTE))
CURSOR = f"cursor {K}, cursor_type integer"
KINDS = {
    "view": "view",
    "table": "table, expectations [(name {odd}, expression {positive}, action drop)]",
    "merge": f"incremental, incremental_strategy merge, unique_key [{K}, {N}]",
    "append": f"incremental, incremental_strategy append, {CURSOR}",
    "batch": f"incremental, incremental_strategy delete_insert, {CURSOR}, "
    "incremental_mode microbatch, batch_size 1",
    "history": f"snapshot, unique_key [{K}], snapshot_strategy check, check_columns [{A}, {N}], "
    f"valid_from_column {quoted('from' + ODD)}, valid_to_column {quoted('to' + ODD)}",
    "fresh": "materialized_view",
    "replace": "sink, write_strategy replace",
    "refill": "sink, write_strategy truncate_insert",
    "upsert": f"sink, write_strategy (mode merge, key_columns [{N}])",
    "parts": f"sink, write_strategy (mode delete_insert, partition_by [{N}])",
    "feed": f"sink, write_strategy (mode incremental_append, watermark_column {N})",
    "scd2": f"sink, write_strategy (mode scd2, key_columns [{N}])",
    "python": f"by_hand, unique_key [{N}]",
}
BY_HAND = """
from ingot import ColumnInfo
def materialize(ctx):
    adapter, key, spare = ctx.adapter, ctx.unique_key, ctx.qualify_name(ctx.vars["odd"])
    if ctx.is_first_run:
        return ctx.promote(ctx.stage(ctx.sql))
    adapter.create_table_as(f"{ctx.destination}_new", ctx.sql)
    adapter.rename(f"{ctx.destination}_new", spare)
    adapter.add_columns(spare, [ColumnInfo(ctx.vars["odd"], "TEXT")])
    adapter.drop_columns(spare, [ctx.vars["odd"]])
    adapter.delete_insert(spare, ctx.sql, key)
    adapter.merge(ctx.destination, f"SELECT * FROM {spare}", key)
    adapter.drop(spare)
"""
SCHEMA, TARGET, CONNECTION = (f"{what}{ODD}" for what in ("schema", "target", "connection"))


def write_seed(project, count):
    rows = "".join(f"{n},{n},{name(f'{ODD}{n}')}\n" for n in range(1, count + 1))
    project.write(f"seeds/seed{STEM}.csv", f"{name(KEY)},{name(AMOUNT)},{name(NOTE)}\n{rows}")


def write_model(project, kind, header, extra=""):
    positive = quoted(f"{name(AMOUNT)} > 0")
    header = header.replace("{odd}", quoted(ODD)).replace("{positive}", positive)
    index = f"indexes [(name {quoted(f'{kind}_index{ODD}')}, columns [{N}]), (columns [{A}])],"
    project.model(
        f"{kind}{STEM}",
        f"SELECT {name(KEY)}, {name(AMOUNT)}, {name(NOTE)} FROM __source({name('source' + ODD)})"
        f"\nWHERE '${{odd}}' = @@'odd' AND @@'odd' = {literal(ODD)}",
        f"""materialized {header}, alias {quoted(kind + ODD)}, {extra}
        tags [{quoted(ODD)}], description {quoted(ODD)}, {"" if kind == "view" else index}
        columns ({K} (type INTEGER, nullable false, audits [unique (name {quoted(ODD)})]),
          {N} (description {quoted(ODD)}, audits [
            accepted_values (values [{", ".join(quoted(f"{ODD}{n}") for n in (1, 2, 3))}]),
            relationships (to {quoted("seed" + STEM)}, field {N}),
            begins (with {quoted(ODD)})]))""",
    )


@pytest.fixture
def odd(any_project):
    """A project in which everything that has a name has an awkward one."""
    project = any_project
    project.settings.update(
        name=f"project{ODD}",
        connections={CONNECTION: project.settings["connections"]["main"]},
        targets={TARGET: {"schema": SCHEMA, "connection": CONNECTION}},
        settings={"state_schema": f"state{ODD}"},
        vars={"odd": ODD},
    )
    project.configure("")
    project.write(
        "audits/generic/begins.sql",
        "AUDIT ();\nSELECT * FROM @relation WHERE NOT starts_with(@column, @'with')",
    )
    project.write("materializations/by_hand.py", BY_HAND)
    source = {"name": f"source{ODD}", "table": f"raw{ODD}", "change_capture": True}
    source["columns"] = [{"name": KEY, "type": "INTEGER", "audits": ["not_null"]}]
    project.write("sources/raw.yml", json.dumps({"sources": [source]}, ensure_ascii=False))
    project.sql(f"""CREATE SCHEMA {name(SCHEMA)};
        CREATE TABLE {relation("raw")} ({name(KEY)} INT, {name(AMOUNT)} INT, {name(NOTE)} TEXT)""")
    return project


def relation(kind):
    return f"{name(SCHEMA)}.{name(kind + ODD)}"


def add_row(project, n):
    project.sql(f"INSERT INTO {relation('raw')} VALUES ({n}, {n}, {literal(f'{ODD}{n}')})")


def rows_of(project, kind):
    return project.sql(f"SELECT {name(KEY)}, {name(NOTE)} FROM {relation(kind)} ORDER BY 1")


def test_every_kind_of_model_takes_any_name_and_value(odd):
    kinds, extra = dict(KINDS), ""
    if odd.engine != "duckdb":
        role = odd.role(ODD)
        extra = f"grants (select [{quoted(role)}]),"
        kinds["native"] = "materialized_view, storage native"
    for kind, header in kinds.items():
        write_model(odd, kind, header, extra)
    write_seed(odd, 2)
    add_row(odd, 1)
    odd.run("check")
    odd.build("--target", TARGET)
    odd.sql(f"CREATE VIEW {relation('outside')} AS SELECT * FROM {relation('table')}")
    add_row(odd, 2)
    odd.run("plan")
    built = odd.build()

    for kind in [*kinds, "outside"]:
        assert rows_of(odd, kind) == [(1, f"{ODD}1"), (2, f"{ODD}2")], kind
    assert built.model(f"table{STEM}")["expectations"][0]["name"] == ODD
    assert ODD in [audit["name"] for audit in built.model(f"merge{STEM}")["audits"]]
    assert odd.run("watermark", "list", "--json").json["watermarks"][0]["value"] == f"{ODD}2"
    if odd.engine == "postgres":
        assert built.model(f"fresh{STEM}")["refresh"] == "incremental"
        fittings = """SELECT obj_description(r), col_description(r, 3),
            has_table_privilege(%s, r, 'SELECT') FROM CAST(%s AS regclass) AS r"""
        for kind in kinds:
            assert odd.sql(fittings, [role, relation(kind)]) == [(ODD, ODD, True)], kind

    odd.run("compile")
    odd.run("report")
    page = (odd.path / "target/report.html").read_text()
    assert json.dumps(f"project{ODD}", ensure_ascii=False) in page
    assert {path.name for path in (odd.path / "target/compiled/models").iterdir()} == {
        f"{kind}{STEM}.sql" for kind in kinds
    }

    odd.sql(f"DROP VIEW {relation('outside')}")
    for model in (odd.path / "models").iterdir():
        model.unlink()
    pruned = odd.run("prune", "--yes", "--allow-snapshot-full-refresh", "--json").json["relations"]
    assert {entry["name"] for entry in pruned if entry["status"] == "dropped"} >= {
        kind + ODD for kind in kinds
    }


def test_errors_hooks_functions_and_loaders_take_any_name_and_value(odd):
    odd.write(f"functions/sql/same{STEM}.sql", "FUNCTION (arguments (x TEXT), returns TEXT);\nx")
    loaded = {"name": "loaded", "table": f"loaded{ODD}", "managed": True}
    loaded |= {"write_strategy": "merge", "unique_key": [KEY]}
    odd.write("sources/loaded.yml", json.dumps({"sources": [loaded]}, ensure_ascii=False))
    odd.write(
        "loaders/loaded.py",
        f"from ingot import loader\n@loader\ndef loaded(ctx):\n    return [{{{KEY!r}: {ODD!r}}}]\n",
    )
    told = "@@'CTX:model.name' AS model, @@'CTX:run.target' AS target"
    hook = f"CREATE TABLE {relation('told')} AS SELECT {told} FROM @@CTX:destination.qualified"
    query = f"SELECT __udf({name('same' + STEM)})({name(KEY)}) AS {name(KEY)}"
    query += ' FROM __source("loaded")'
    header = f"materialized incremental, incremental_strategy merge, unique_key [{K}]"
    odd.model(f"m{STEM}", query, f"{header}, post_hooks [{quoted(hook)}]")
    odd.build()
    assert odd.sql(f"SELECT * FROM {relation('told')}") == [(f"m{STEM}", TARGET)]

    odd.model(f"m{STEM}", f"{query} UNION ALL {query}", header)
    assert ODD in odd.build(expect=1).model(f"m{STEM}")["error"]["message"]
    odd.model(f"m{STEM}", query.replace(" FROM", f", 1 AS {name(NOTE)} FROM"), header)
    odd.build("--retry")
    shown = odd.run("query", "--json", f"SELECT * FROM __ref({name('m' + STEM)})").json
    assert shown == [{KEY: ODD, NOTE: 1}]


def test_rows_cross_between_engines_and_to_files_under_any_name(project):
    root = project.path.rename(project.path.with_name(f"project{STEM}"))
    project.path = root
    project.settings["connections"] |= {
        "duck": {"adapter": "duckdb", "database": f"duck{STEM}.duckdb"},
        "lake": {"adapter": "filesystem", "path": f"lake{STEM}", "format": "json"},
    }
    project.configure('targets.dev.connection = "main"')
    place = f"materialized sink, schema {quoted(SCHEMA)}, table {quoted('t' + ODD)}"
    parts = f"write_strategy (mode delete_insert, partition_by [{K}])"
    query = f"SELECT {literal(ODD)} AS {name(KEY)}, {literal(ODD)} AS {name(NOTE)}"
    project.model(
        "filed", query, f"{place}, catalog lake, {parts}, columns ({N} (audits [unique]))"
    )
    project.write("data/odd.csv", f"{name(KEY)},{name(NOTE)}\n{name(ODD)},{name(ODD)}\n")
    project.write("sources/odd.yml", "sources: [{name: odd, catalog: duck, path: data/odd.csv}]")
    project.model(
        "ducked",
        'SELECT * FROM __source("odd")',
        f"{place}, connection duck, catalog duck, {parts}",
    )
    project.model("back", 'SELECT * FROM __ref("ducked")')
    for _ in range(2):
        project.build()

    assert project.sql(f"SELECT {name(KEY)}, {name(NOTE)} FROM back") == [(ODD, ODD)]
    (file,) = root.parent.rglob("part-*")
    assert len(file.relative_to(root / f"lake{STEM}").parts) == 4
    assert json.loads(file.read_text()) == {NOTE: ODD}
