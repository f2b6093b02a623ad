"""Compiling offline: headers, defaults, references, audits' edges, and errors with their places."""

import json
import os

import pytest

SOURCES = "sources:\n  - {name: raw, schema: landing, table: orders}\n"


def compiled(project, name, *args, **options):
    project.run("compile", *args, **options)
    return (project.path / f"target/compiled/models/{name}.sql").read_text().strip()


def errors(project, *args, **options):
    return project.run("compile", "--json", *args, expect=2, **options).json["errors"]


def listed(project, *args):
    return {entry["name"]: entry for entry in project.run("ls", "--json", *args).json["models"]}


def test_references_become_quoted_qualified_names(bare_project):
    bare_project.write("sources/raw.yml", SOURCES)
    bare_project.write("seeds/codes.csv", "a\n1\n")
    bare_project.model("first", "SELECT 1", "schema 'Odd \"s', alias uno")
    bare_project.model("m", "SELECT * FROM __ref('first'), __source(\"raw\"), __SEED( 'codes' );")
    assert compiled(bare_project, "m") == (
        'SELECT * FROM "Odd ""s"."uno", "landing"."orders", "public"."codes"'
    )
    assert listed(bare_project)["m"]["parents"] == ["first", "raw", "codes"]


@pytest.mark.parametrize(
    ("written", "expanded"),
    [
        ("${n}, @@n, @@'n', 1-${n}", "-5, -5, '-5', 1- -5"),
        ("'${q}', '@@q', @@'q', E'${q}', $$${q}$$", r"'a''\', 'a''\', 'a''\', E'a''\\', $$a'\$$"),
        ("t_${ENV:STAGE}, @@ENV:STAGE, @@'ENV:STAGE'", "t_dev, dev, 'dev'"),
        ("x IN (@@'list'), ARRAY[${list}]", "x IN ('1', '2.50'), ARRAY[1, 2.50]"),
        ("'$${n}', $${n}, x$${n}", "'${n}', ${n}, x${n}"),
        ("${a.b}, '${other:x}', $${\"a\": 1}$$, $${n}$$", None),
        ("a @> b, a <@ b, a<@f(b), doc@@query, doc @@to_tsquery('a'), j @? p, @ -5, @x", None),
        ("'me@example.com', 'a@@b', '__ref(\"x\")', \"@m(1)\", $q$ @m(1); $q$", None),
        ("1 /* ${nope} __ref('x') ; */ + -- @@nope @m()\n2", None),
    ],
)
def test_substitution_in_sql(bare_project, written, expanded):
    bare_project.write(
        "ingot.toml", 'name = "p"\n[vars]\nn = -5\nq = "a\'\\\\"\nlist = [1, 2.50]\n'
    )
    bare_project.model("m", f"SELECT {written}; -- the end")
    assert compiled(bare_project, "m", env={"STAGE": "dev"}) == f"SELECT {expanded or written}"


def test_later_layers_of_vars_win(bare_project):
    bare_project.configure("""
        vars = { a = "project", b = "project", c = "project", d = "project" }
        targets.dev.Vars = { b = "target", c = "target", d = "target" }
    """)
    bare_project.write("ingot.local.toml", 'vars = { c = "local", d = "local" }')
    bare_project.model("m", "SELECT ${a}, ${b}, ${c}, ${d}")
    assert compiled(bare_project, "m", "--vars", '{"d": "flag"}') == (
        "SELECT project, target, local, flag"
    )


def test_later_layers_of_defaults_win_and_tags_are_joined(bare_project):
    bare_project.configure("""
        defaults = { tags = ["all"], schema = "base", incremental_strategy = "append" }
        [path_defaults.staging]
        materialized = "view"
        tags = "staging"
        [path_defaults.staging.eu]
        schema = "europe"
    """)
    bare_project.model("top", "SELECT 1")
    bare_project.model("staging/eu/deep", "SELECT 1", "tags [own, all]")
    bare_project.model("staging/own", "SELECT 1", "materialized table, schema null")
    bare_project.model("staging/bare", "SELECT 1", "tags null")
    found = {
        name: (entry["materialized"], entry["schema"], entry["tags"])
        for name, entry in listed(bare_project).items()
    }
    assert found == {
        "top": ("table", "base", ["all"]),
        "deep": ("view", "europe", ["all", "staging", "own"]),
        "bare": ("view", "base", []),
        "own": ("table", "public", ["all", "staging"]),
    }


def test_every_error_is_reported_with_its_place_and_the_nearest_spelling(bare_project):
    bare_project.model("orders", "SELECT 1", "\n  materialized table,\n  unique_keys [id]\n")
    bare_project.model("b", 'SELECT ${nope}\nFROM __ref("ordres")')
    bare_project.model("c", "SELECT 1", "description 'open")
    bare_project.model("d", 'SELECT * FROM __ref("c")')
    result = bare_project.run("compile", expect=2)
    assert result.stderr.count("error:") == 4
    for expected in (
        "models/orders.sql:3:3",
        'did you mean "unique_key"?',
        "models/b.sql:1:8",
        "models/b.sql:2:6",
        'did you mean "orders"?',
        "models/c.sql:1:20",
    ):
        assert expected in result.stderr
    assert not (bare_project.path / "target").exists()


MISTAKES = {
    "two": ("", "SELECT 1;\nSELECT 2", "second statement"),
    "empty": ("", "-- nothing", "is empty"),
    "escape": ("", "SELECT 1) AS a, (SELECT 2", 'has no "("'),
    "itself": ("", "SELECT * FROM __ref('itself')", "cycle: itself -> itself"),
    "kind": ("", "SELECT * FROM __ref('raw')", "is a source, not a model"),
    "to_off": ("", "SELECT * FROM __ref('off')", '"off" is disabled'),
    "macro": ("", "SELECT @nope(1)", 'unknown macro "nope"'),
    "var": ("", "SELECT @@nope", 'unknown var "nope"'),
    "env": ("", "SELECT ${ENV:NOT_SET_ANYWHERE}", "is not set"),
    "context": ("", "SELECT @@CTX:model.name", "only in hooks"),
    "hole": ("", "SELECT @@@since", "takes no @@@placeholders"),
    "bound": ("", "SELECT __cursor_start()", "takes no __cursor_start()"),
    "plugin": ("materialized tabel", "SELECT 1", 'unknown materialization "tabel"'),
    "choice": ("grants_mode exakt", "SELECT 1", 'invalid value "exakt"'),
    "quoted": ("copy_grants 'false'", "SELECT 1", "must be true or false"),
    "privilege": ("grants ('select on x' [a])", "SELECT 1", "unknown key"),
    "cast": ("columns (a (type 'int); DROP TABLE x'))", "SELECT 1", "is not a type"),
    "method": ("indexes [(columns [a], type 'gin (b)')]", "SELECT 1", "not a type of index"),
    "view_index": ("materialized view, indexes [(columns [a])]", "SELECT 1", "takes no indexes"),
    "contract": ("contract enforced", "SELECT 1", "declares no columns"),
    "early": ("promotion immediate, columns (a (type int))", "SELECT 1", "immediate"),
    "audit": ("audits [not_nul]", "SELECT 1", 'unknown audit "not_nul"'),
    "no_column": ("audits [unique]", "SELECT 1", "needs a column"),
    "no_values": ("columns (a (audits [accepted_values]))", "SELECT 1", 'missing key "values"'),
    "hook": ("pre_hooks [(a 1)]", "SELECT 1", "a hook must be SQL"),
    "rules": ("expectations [(name a, expression x), (name a, expression y)]", "SELECT 1", "repe"),
    "own_rule": ("expectations [(expression 'TABLE __ref(\"own_rule\")')]", "SELECT 1", "itself"),
    "no_rules": ("expectations_file rules.yml", "SELECT 1", '"rules.yml" is empty'),
    "blank": ("expectations [(expression x, action null)]", "SELECT 1", "action is blank"),
    "dollars": ("", "SELECT $$${ENV:SIGN}${ENV:SIGN}, 2 AS b --$$", "would end the string"),
    "backslash": ("", "SELECT E'\\${ENV:QUOTE}, 2 AS b --'", "would end the string"),
    "fence": ("", "```sql\nSELECT 1", "Markdown fence"),
    "jinja": ("", "SELECT MAP {{a: 1}: 2} FROM {{ ref('fine') }}", "Jinja"),
    "misspelt": ("", "MODLE (tags a);\nSELECT 1", 'unknown header "MODLE"'),
    "long": (f"alias {'é' * 32}", "SELECT 1", "64 bytes long"),
    "twin": ("alias fine", "SELECT 1", "both write public.fine"),
    "far": ("connection nowhere", "SELECT 1", 'unknown connection "nowhere"'),
}


def test_each_kind_of_mistake_gives_one_error_in_its_own_file(bare_project):
    bare_project.write("sources/raw.yml", SOURCES)
    bare_project.write("rules.yml", "# nothing\n")
    bare_project.model("fine", "SELECT 1")
    bare_project.model("off", "SELECT ${nope}", "enabled false, materialized absent")
    for name, (header, sql, _) in MISTAKES.items():
        bare_project.model(name, sql, header)
    found = errors(bare_project, env={"SIGN": "$", "QUOTE": "'"})
    assert sorted(error["file"] for error in found) == sorted(f"models/{n}.sql" for n in MISTAKES)
    for error in found:
        assert MISTAKES[error["file"][len("models/") : -len(".sql")]][2] in error["message"]


def test_a_cycle_is_shown_whole(bare_project):
    for name, parent in ("ab", "bc", "ca", "da"):
        bare_project.model(name, f"SELECT 1\nFROM __ref('{parent}')")
    (error,) = errors(bare_project)
    assert "a -> b -> c -> a" in error["message"]
    assert (error["file"], error["line"]) == ("models/a.sql", 2)


def test_models_sources_and_seeds_share_one_namespace(bare_project):
    bare_project.write("sources/raw.yaml", SOURCES)
    bare_project.model("deep/raw", "SELECT 1")
    result = bare_project.run("compile", expect=2)
    assert "sources/raw.yaml:2" in result.stderr
    assert "models/deep/raw.sql:1" in result.stderr


def test_a_bad_default_is_reported_once(bare_project):
    bare_project.configure('defaults = { grants_mode = "exakt", materialised = "view" }')
    for name in "abc":
        bare_project.model(name, "SELECT 1")
    assert [error["file"] for error in errors(bare_project)] == ["ingot.toml", "ingot.toml"]


def test_a_broken_file_of_sources_is_not_blamed_on_its_readers(bare_project):
    bare_project.write("sources/raw.yml", "sources:\n\t- name: raw\n")
    bare_project.model("m", "SELECT * FROM __source('raw')")
    assert [(error["file"], error["line"]) for error in errors(bare_project)] == [
        ("sources/raw.yml", 2)
    ]


def test_references_in_audits_and_hooks_are_edges(bare_project):
    bare_project.write("audits/generic/within.sql", "AUDIT (); SELECT * FROM @relation, @other")
    bare_project.write("audits/singular/totals.sql", "SELECT * FROM __ref('m'), __ref('d')")
    for name in "abcd":
        bare_project.model(name, "SELECT 1 AS id")
    bare_project.model(
        "m",
        "SELECT 1 AS id",
        """columns (id (audits [relationships (to a, field id), relationships (to m, field id)])),
           audits [within (other __ref("b"))],
           post_hooks ["ANALYZE __ref('m'); ANALYZE __ref('c')"]""",
    )
    assert sorted(listed(bare_project)["m"]["parents"]) == ["a", "b", "c", "d"]


def test_an_adapters_key_that_names_a_model_is_an_edge_for_models_and_seeds(bare_project):
    bare_project.model("a", "SELECT 1 AS id", "distributed_by id")
    bare_project.model("b", "SELECT 1 AS id", "distributed_by id, colocate_with __ref('a')")
    bare_project.write("seeds/s.csv", "id\n1\n")
    bare_project.write("seeds/s.yml", "seeds: [{name: s, distributed_by: id, colocate_with: a}]")
    found = listed(bare_project)
    assert found["b"]["parents"] == found["s"]["parents"] == ["a"]


def test_only_the_audit_that_would_close_a_cycle_is_deferred(bare_project):
    related = "columns (id (audits [relationships (to {}, field id, name {})]))"
    bare_project.model("a", "SELECT * FROM __ref('z')", related.format("z", "upward"))
    bare_project.model("z", "SELECT 1 AS id", related.format("a", "downward"))
    result = bare_project.run("ls")
    assert result.stdout.split() == ["z", "a"]
    assert "downward" in result.stderr
    assert "upward" not in result.stderr


def test_a_generic_audit_checks_its_arguments(bare_project):
    bare_project.write("audits/generic/above.sql", "SELECT * FROM @relation WHERE @column < @floor")
    bare_project.model("a", "SELECT 1", "columns (n (audits [above (flor 1)]))")
    bare_project.model("b", "SELECT 1", "columns (n (audits [above]))")
    first, second = errors(bare_project)
    assert first["hint"] == 'did you mean "floor"?'
    assert (second["file"], second["code"]) == ("models/b.sql", "missing_key")


def test_compiled_files_follow_the_project_and_are_rewritten_only_when_changed(bare_project):
    folder = bare_project.path / "target/compiled/models"
    bare_project.model("same", "SELECT 1")
    bare_project.model("changed", "SELECT 1000")
    gone = bare_project.model("old/gone", "SELECT 1")
    bare_project.run("compile")
    os.utime(folder / "same.sql", (0, 0))
    (folder / "link").symlink_to(bare_project.path / "models")
    gone.unlink()
    bare_project.model("changed", "SELECT 2")

    assert compiled(bare_project, "changed") == "SELECT 2"
    assert (folder / "same.sql").stat().st_mtime == 0
    assert not (folder / "old").exists()
    assert (bare_project.path / "models/same.sql").exists()


def test_a_project_without_python_models_selected_starts_no_python(bare_project):
    bare_project.configure('settings.python = "missing/python"')
    bare_project.write("macros/m.py", "def one(): return '1'")
    bare_project.write("materializations/mine.py", "def materialize(ctx): pass")
    bare_project.model("plain", "SELECT 1")
    bare_project.model("custom", "SELECT @@@a", "materialized mine, placeholders (a 1)")
    bare_project.run("compile", "--select", "plain")
    assert "missing/python" in json.dumps(errors(bare_project))


def test_macros_take_python_literals_vars_references_and_other_calls(bare_project):
    bare_project.configure("vars = { n = 3 }")
    bare_project.write(
        "macros/m.py",
        "def show(*args, **named): return f'$x${args!r} {named!r}$x$'\n"
        "def same(sql): return f'{sql} -- kept'\n",
    )
    bare_project.model("a", "SELECT 1")
    bare_project.model(
        "m",
        r"""SELECT @py.show(-1_0, 2.5e1, None, (True,), {'k': ["\u00e9\n)", r'\d']}, @@n, "${n}",
                         z=@same('s'),) FROM @same(__ref("a")) AS a""",
    )
    assert compiled(bare_project, "m") == (
        r"SELECT $x$(-10, 25.0, None, [True], {'k': ['é\n)', '\\d']}, 3, '3') {'z': 's -- kept'}$x$"
        ' FROM "public"."a" -- kept\n AS a'
    )
    assert listed(bare_project)["m"]["parents"] == ["a"]


def test_placeholders_must_agree_with_the_header(bare_project):
    bare_project.write("materializations/mine.py", "def materialize(ctx): pass")
    bare_project.model("m", "SELECT @@@a, @@@b", "materialized mine, placeholders (a 1, c 2)")
    assert [error["code"] for error in errors(bare_project)] == [
        "unused_placeholder",
        "unknown_placeholder",
    ]


def test_a_model_that_needs_more_than_its_adapter_has_is_refused(duckdb_project):
    duckdb_project.configure("""
        targets.dev.connection = "main"
        connections.server = { adapter = "postgres" }
    """)
    duckdb_project.write("sources/s.yml", "sources: [{name: remote, catalog: server}]")
    duckdb_project.model("granted", "SELECT 1", "grants (select [a])")
    duckdb_project.model("seen", "SELECT * FROM __source('remote')", "materialized view")
    duckdb_project.model("copied", "SELECT * FROM __source('remote')")
    assert [(error["file"], error["code"]) for error in errors(duckdb_project)] == [
        ("models/granted.sql", "unsupported"),
        ("models/seen.sql", "unsupported"),
    ]


def test_names_that_differ_in_case_collide_only_where_the_engine_ignores_it(any_project):
    any_project.model("a", "SELECT 1", "alias Orders")
    any_project.model("b", "SELECT 1", "alias orders")
    result = any_project.run("compile", expect=2 if any_project.engine == "duckdb" else 0)
    assert ("both write" in result.stderr) == (any_project.engine == "duckdb")


def test_expanded_sql_hooks_and_audits_run(any_project):
    any_project.configure('vars = { who = "O\'Hara; --", floor = 2 }')
    any_project.write(
        "sources/s.yml",
        "sources:\n  - name: inline\n    expression: |\n      SELECT '${who}' AS who, '3' AS n;\n"
        "    columns: [{name: n, type: DECIMAL(10,2), audits: [not_null]}]\n",
    )
    any_project.write(
        "functions/sql/twice.sql", "FUNCTION (arguments (x INTEGER), returns INTEGER); x * 2"
    )
    any_project.write(
        "audits/generic/at_least.sql",
        "AUDIT (); SELECT * FROM @relation WHERE @column < @floor OR who <> @'who'",
    )
    header = """columns (N (audits [at_least (floor %s, who "${who}")])),
        post_hooks [inline_sql("CREATE TABLE log AS SELECT '@@CTX:model.name' AS m, '${who}' AS w;
            INSERT INTO log SELECT 'rows', who FROM @@CTX:destination.qualified")]"""
    query = """SELECT who, __udf("twice")(CAST(n AS INTEGER)) AS n FROM __source("inline")"""

    any_project.model("m", query, header % "7")
    assert any_project.build(expect=1).model("m")["audits"][0]["outcome"] == "error"
    any_project.model("m", query, header % "${floor}")
    any_project.build()
    assert any_project.sql("SELECT * FROM m") == [("O'Hara; --", 6)]
    assert any_project.sql("SELECT * FROM log ORDER BY m") == [
        ("m", "O'Hara; --"),
        ("rows", "O'Hara; --"),
    ]


def test_an_engine_error_points_at_the_line_after_expansions(project):
    project.configure('vars = { many = "1 AS a,\\n2 AS b,\\n3 AS c" }')
    project.model("a", "SELECT 1 AS id")
    project.model("m", "SELECT ${many}\nFROM __ref('a')\nWHERE oops = 1", "\n  tags [x]\n")
    error = project.build(expect=1).model("m")["error"]
    assert (error["file"], error["line"]) == ("models/m.sql", 6)


def test_init_writes_a_project_that_builds_and_overwrites_nothing(project):
    project.write("new shop/.gitignore", "mine")
    project.run("init", "new shop")
    (project.path / "ingot.toml").rename(project.path / "new shop/ingot.local.toml")
    project.build("--project-dir", "new shop")
    assert project.sql("SELECT customer, orders FROM customer_totals ORDER BY 1") == [
        ("Ada", 2),
        ("Grace", 1),
    ]
    assert (project.path / "new shop/.gitignore").read_text().startswith("mine\ntarget/\n")
    assert "already exists" in project.run("init", "new shop", expect=2).stderr


def test_functions_and_expectations_read_nodes_as_a_query_does(any_project):
    any_project.write(
        "sources/s.yml",
        """sources:
        - {name: floors, expression: "SELECT '2' AS n", columns: [{name: n, type: INTEGER}]}
        - {name: numbers, expression: "SELECT __udf('lowest')() + i AS n FROM __ref('steps')"}""",
    )
    any_project.write(
        "functions/sql/lowest.sql",
        "FUNCTION (returns INTEGER); (SELECT min(n) - 1 FROM __source('floors'))",
    )
    any_project.model("steps", "SELECT * FROM (VALUES (0), (1), (2), (3)) AS t (i)")
    any_project.model("ceiling", "SELECT 3 AS n")
    rule = "n BETWEEN (SELECT n FROM __source('floors')) AND (SELECT n FROM __ref('ceiling'))"
    any_project.model(
        "m",
        "SELECT n FROM __source('numbers')",
        f'expectations [(expression "{rule}", action drop)]',
    )
    any_project.run("check")
    any_project.run("plan")
    any_project.build()
    assert any_project.sql("SELECT n FROM m ORDER BY n") == [(2,), (3,)]


def test_a_generic_audit_that_nothing_uses_is_checked_without_being_run(bare_project):
    bare_project.write("macros/m.py", "def strict(*args): raise ValueError")
    bare_project.model("off", "SELECT 1", "enabled false")
    audits = {
        "fine": "SELECT @strict(@column, @relation), @'a' FROM @relation, __ref('off') WHERE @b",
        "bracket": "SELECT count(* FROM @relation",
        "macro": "SELECT @strikt(@column) FROM @relation",
        "reference": "SELECT * FROM @relation, __ref('nope')",
    }
    for name, sql in audits.items():
        bare_project.write(f"audits/generic/{name}.sql", f"AUDIT ();\n{sql}")
    assert [(error["file"], error["line"], error["code"]) for error in errors(bare_project)] == [
        ("audits/generic/bracket.sql", 2, "sql_syntax"),
        ("audits/generic/macro.sql", 2, "unknown_macro"),
        ("audits/generic/reference.sql", 2, "unknown_reference"),
    ]


def test_an_edited_source_expression_reaches_the_views_that_read_it(project):
    project.model("plain", "SELECT n FROM __source('s')", "materialized view")
    project.model("kept", "SELECT n FROM __source('s')", "materialized materialized_view")
    for n in (1, 2):
        project.write("sources/s.yml", f"sources: [{{name: s, expression: SELECT {n} AS n}}]")
        project.build()
        assert project.sql("SELECT * FROM plain, kept") == [(n, n)]
