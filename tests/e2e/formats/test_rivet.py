"""Rivet projects, built as they are."""

import json
from textwrap import dedent

import pytest

ORDERS = "name: raw_orders\ntype: source\ncatalog: warehouse\ntable: landing.orders\n"


def postgres_catalog(address):
    return {
        "type": "postgres",
        "host": address.host,
        "port": address.port,
        "database": address.dbname,
        "user": "${WAREHOUSE_USER}",
    }


def write_profile(project, catalogs, engine, name="default"):
    engines = [{"name": "main", "type": engine, "catalogs": list(catalogs)}]
    profile = {"catalogs": catalogs, "engines": engines, "default_engine": "main"}
    project.write("profiles.yaml", json.dumps({name: profile}, indent=2))


def as_rivet(project):
    (project.path / "ingot.toml").unlink()
    project.write(
        "rivet.yaml", "profiles: profiles.yaml\nsources: sources\njoints: joints\nsinks: sinks\n"
    )
    if project.engine == "duckdb":
        catalog = {"type": "duckdb", "path": project.database.name}
    else:
        project.env["WAREHOUSE_USER"] = project.address.user
        catalog = postgres_catalog(project.address)
    write_profile(project, {"warehouse": catalog}, catalog["type"])
    project.write("sources/raw_orders.yaml", ORDERS)
    project.sql(
        "CREATE SCHEMA landing; CREATE TABLE landing.orders (id int, day int, total int);"
        " INSERT INTO landing.orders VALUES (1, 1, 10), (2, 2, 20)"
    )
    return project


@pytest.fixture
def rivet(project):
    return as_rivet(project)


def sql_joint(project, path, query="", **annotations):
    lines = [f"-- rivet:{key.rstrip('_')}: {value}\n" for key, value in annotations.items()]
    project.write(path, "".join(lines) + query)


def sink(project, name, query="", **annotations):
    annotations = {"catalog": "warehouse", "write_strategy": "replace", **annotations}
    sql_joint(project, f"sinks/{name}.sql", query, type="sink", **annotations)


def rows(project, table, columns="id, day, total"):
    return project.sql(f"SELECT {columns} FROM {table} ORDER BY {columns}")


FIRST = [(1, 1, 10), (2, 2, 20)]
SECOND = [(2, 2, 25), (3, 3, 30)]
HISTORY = {"valid_from_column": "since", "valid_to_column": "until", "is_current_column": "is_live"}
STRATEGIES = {
    "append": ({}, sorted(FIRST + SECOND)),
    "replace": ({}, SECOND),
    "truncate_insert": ({}, SECOND),
    "merge": ({"key_columns": ["id"]}, [FIRST[0], *SECOND]),
    "delete_insert": ({"partition_by": ["day"]}, [FIRST[0], *SECOND]),
    "incremental_append": ({"watermark_column": "day"}, [*FIRST, SECOND[1]]),
    "scd2": ({"key_columns": ["id"], **HISTORY}, sorted(FIRST + SECOND)),
}


def test_every_strategy_in_every_syntax(rivet):
    python = "from rivet_core.models import Joint\n"
    for mode, (options, _) in STRATEGIES.items():
        strategy = {"mode": mode, **options}
        flow = json.dumps(strategy).replace('"', "")
        sink(rivet, f"sql_{mode}", upstream="raw_orders", write_strategy=flow)
        rivet.write(
            f"sinks/any_{mode}.yaml",
            f"name: {mode}_sink\ntype: sink\nupstream: raw_orders\ncatalog: warehouse\n"
            f"table: yaml_{mode}\nwrite_strategy:\n"
            + "".join(f"  {key}: {value}\n" for key, value in strategy.items()),
        )
        python += (
            f"{mode} = Joint(name='{mode}_api', joint_type='sink', upstream=['raw_orders'],"
            f" catalog='warehouse', table='python_{mode}',"
            f" write_strategy={strategy if options else mode!r})\n"
        )
    rivet.write("sinks/declared.py", python)
    rivet.build()
    rivet.sql("TRUNCATE landing.orders; INSERT INTO landing.orders VALUES (2, 2, 25), (3, 3, 30)")

    result = rivet.build()

    for mode, (_, expected) in STRATEGIES.items():
        assert result.model(f"sql_{mode}")["write_path"] == "native_sql"
        for syntax in ("sql", "yaml", "python"):
            assert rows(rivet, f"{syntax}_{mode}") == expected, (syntax, mode)
    assert rivet.sql("SELECT total FROM sql_scd2 WHERE NOT is_live AND since < until") == [(20,)]
    assert "incremental_append_sink" in rivet.run("watermark", "list").stdout


@pytest.mark.parametrize(
    ("command", "expected"), [(["set", "log", "1"], FIRST), (["reset", "log"], [FIRST[0], *FIRST])]
)
def test_a_table_that_rivet_filled_needs_a_watermark(any_project, command, expected):
    rivet = as_rivet(any_project)
    rivet.sql("CREATE TABLE log AS SELECT * FROM landing.orders WHERE day = 1")
    strategy = "{mode: incremental_append, watermark_column: day}"
    sink(rivet, "log", upstream="raw_orders", write_strategy=strategy)
    rivet.run("plan", expect=1)
    assert "watermark set log" in rivet.build(expect=1).model("log")["error"]["hint"]
    rivet.run("watermark", *command)
    rivet.build()
    rivet.build()
    assert rows(rivet, "log") == expected


def test_a_table_that_the_sink_replaces_needs_no_watermark(any_project):
    any_project.model("log", "SELECT 1 AS day")
    any_project.build()
    strategy = "write_strategy (mode incremental_append, watermark_column day)"
    any_project.model("log", "SELECT 2 AS day", f"materialized sink, {strategy}")
    any_project.build()
    assert any_project.sql("SELECT day FROM log") == [(2,)]


def test_a_sink_appends_unless_it_says_otherwise(rivet):
    query = "SELECT * FROM raw_orders\n-- rivet:write_strategy: replace\n"
    sql_joint(rivet, "sinks/log.sql", query, type="sink", catalog="warehouse")
    warnings = rivet.build().stderr
    assert "ignored: annotations below" in warnings and "sinks/log.sql:4" in warnings
    rivet.build()
    assert len(rows(rivet, "log")) == 4


def test_a_strategy_without_its_option_names_it_and_the_line(rivet):
    needy = {mode: next(iter(options)) for mode, (options, _) in STRATEGIES.items() if options}
    for mode in needy:
        rivet.write(
            f"sinks/{mode}.py",
            f"from rivet_core.models import Joint\n\npeople = Joint(\n    name='{mode}',\n"
            "    joint_type='sink', upstream=['raw_orders'], catalog='warehouse',\n"
            f"    write_strategy='{mode}',\n)\n",
        )
    errors = rivet.run("build", expect=2).stderr.split("error:")
    for mode, option in needy.items():
        assert any(option in error and f"sinks/{mode}.py:6" in error for error in errors), mode


def test_sql_joints_are_fused_and_not_stored(any_project):
    rivet = as_rivet(any_project)
    rivet.write("joints/big.sql", "SELECT raw_orders.* FROM raw_orders WHERE total > 10; -- end")
    rivet.write(
        "joints/labelled.yaml",
        "sql: |\n  WITH big AS (SELECT id, total + 1 AS total FROM Big)\n"
        "  SELECT id, total, '${kept}' AS label FROM big\n",
    )
    sink(
        rivet,
        "report",
        "WITH n AS (SELECT 1 AS day)\n"
        'SELECT b.id, n.day, l.total, l.label FROM "big" b JOIN labelled l USING (id), n',
        table="marts.report",
    )

    rivet.build()

    assert rivet.sql("SELECT * FROM marts.report") == [(2, 1, 21, "${kept}")]
    stored = "SELECT 1 FROM information_schema.tables WHERE table_name IN ('big', 'labelled')"
    assert rivet.sql(stored) == []


def test_an_engine_error_points_into_the_fused_joint(rivet):
    sql_joint(rivet, "joints/clean.sql", "SELECT id,\n  totl\nFROM raw_orders", type="sql")
    sink(rivet, "report", upstream="clean")
    error = rivet.build(expect=1).model("report")["error"]
    assert (error["file"], error["line"]) == ("joints/clean.sql", 3)


def test_a_checkpoint_is_written_and_then_read(rivet):
    sql_joint(
        rivet,
        "joints/saved.sql",
        "SELECT id, random() AS luck FROM raw_orders",
        type="checkpoint",
        catalog="warehouse",
        table="stage.saved_orders",
        write_strategy="replace",
    )
    sink(rivet, "report", "SELECT saved.id, luck FROM saved")
    assert rivet.build().model("saved")["write_path"] == "native_sql"
    assert rows(rivet, "report", "id, luck") == rows(rivet, "stage.saved_orders", "id, luck")


def test_a_source_may_filter_and_compute(rivet):
    rivet.write(
        "sources/raw_orders.yaml", ORDERS + "columns: [id, twice: total * 2]\nfilter: day > 1\n"
    )
    sink(rivet, "report", upstream="raw_orders")
    rivet.build()
    assert rivet.sql("SELECT * FROM report") == [(2, 40)]


def test_rows_cross_catalogs_and_engines(rivet):
    catalogs = {
        "warehouse": postgres_catalog(rivet.address),
        "lake": {"type": "filesystem", "options": {"path": "./lake", "format": "csv"}},
    }
    write_profile(rivet, catalogs, "duckdb", name="laptop")
    rivet.write("lake/days.csv", "day,label\n1,mon\n2,tue\n")
    sql_joint(rivet, "sources/days.sql", "SELECT * FROM days", type="source", catalog="lake")
    sql_joint(
        rivet,
        "joints/named.sql",
        "SELECT id, label FROM raw_orders JOIN days USING (day)",
        assert_="unique(id)",
    )
    sink(rivet, "report", upstream="named")
    sink(rivet, "export", upstream="named", catalog="lake")

    result = rivet.build("--target", "laptop")

    assert result.model("report")["write_path"] == "arrow_fallback"
    assert rows(rivet, "report", "id, label") == [(1, "mon"), (2, "tue")]
    exported = "".join(file.read_text() for file in (rivet.path / "lake").glob("export/*.csv"))
    assert "2,tue" in exported


def file_sink(rivet, strategy, **options):
    lake = {"type": "filesystem", "path": "./lake", **options}
    write_profile(rivet, {"warehouse": postgres_catalog(rivet.address), "lake": lake}, "postgres")
    sink(rivet, "kept", upstream="raw_orders", catalog="lake", write_strategy=strategy)


def lines_of(folder):
    return sorted(line for f in folder.glob("*.csv") for line in f.read_text().splitlines()[1:])


@pytest.mark.parametrize("options", [{}, {"format": "csv"}])
@pytest.mark.parametrize(("strategy", "old"), [("append", ["0,0,5"]), ("replace", [])])
def test_a_file_sink_carries_on_once_rivets_file_is_in_its_folder(rivet, strategy, old, options):
    file_sink(rivet, strategy, **options)
    file = rivet.write("lake/kept.csv", '"id","day","total"\n0,0,5\n')
    assert 'into the folder "./lake/kept"' in rivet.run("build", expect=2).stderr
    assert list(file.parent.iterdir()) == [file]

    folder = file.with_suffix("")
    folder.mkdir()
    file.rename(folder / file.name)
    rivet.build("--adopt")

    assert lines_of(folder) == [*old, "1,1,10", "2,2,20"]


def test_a_file_sink_has_the_format_of_the_files_beside_it_and_keeps_that(rivet, tmp_path):
    file_sink(rivet, "append")
    rivet.write("lake/days.csv", "day\n1\n")
    rivet.build()
    for name in "ab":
        rivet.write(f"lake/{name}.json", "{}")
    rivet.build()
    rivet.run("import", "--to", tmp_path / "copy")
    rivet.build("--project-dir", tmp_path / "copy")
    assert lines_of(rivet.path / "lake" / "kept") == ["1,1,10"] * 3 + ["2,2,20"] * 3


def test_rivets_file_is_not_left_beside_a_folder_of_another_format(rivet):
    file_sink(rivet, "append")
    rivet.build()
    file = rivet.write("lake/kept.csv", "id,day,total\n0,0,5\n")
    assert "`format: csv`" in rivet.run("build", expect=2).stderr

    aside = file.rename(rivet.path / file.name)
    file_sink(rivet, "append", format="csv")
    rivet.build()
    aside.rename(rivet.path / "lake" / "kept" / file.name)
    rivet.build()

    assert lines_of(rivet.path / "lake" / "kept") == ["0,0,5"] + ["1,1,10"] * 3 + ["2,2,20"] * 3


def test_a_catalog_that_is_one_file_is_not_made_a_folder(rivet):
    file_sink(rivet, "append", path="out.csv")
    assert "path is one file" in rivet.run("build", expect=2).stderr


BROKEN_BY_A_BAD_ROW = [
    "not_null(id, total)",
    "unique(id)",
    "unique(id, day)",
    "row_count(min=1, max=2)",
    "accepted_values(column=total, values=[10, 20])",
    "expression(sql=coalesce(total, 0) >= 10)",
    "custom(sql=SELECT id, day FROM report GROUP BY id, day HAVING count(*) > 1)",
    "relationship(column=total, to=known.total)",
]


def test_each_assertion_guards_the_write(rivet):
    rivet.write("joints/known.sql", "SELECT 10 AS total UNION ALL SELECT 20")
    lines = "".join(f"-- rivet:assert: {check}\n" for check in BROKEN_BY_A_BAD_ROW)
    sink(rivet, "report", lines, upstream="raw_orders")
    rivet.build()
    rivet.sql("INSERT INTO landing.orders VALUES (2, 2, NULL), (2, 2, 99)")

    audits = rivet.build(expect=1).model("report")["audits"]

    assert [audit["outcome"] for audit in audits].count("error") == len(BROKEN_BY_A_BAD_ROW)
    assert rows(rivet, "report") == FIRST


def test_an_assertion_judges_the_new_rows_and_an_audit_the_table(rivet):
    appending = {"upstream": "raw_orders", "write_strategy": "append"}
    sink(rivet, "asserted", assert_="unique(id)", **appending)
    sink(rivet, "audited", audit="unique(id)", **appending)
    rivet.build()
    rivet.build(expect=1)
    assert (len(rows(rivet, "asserted")), len(rows(rivet, "audited"))) == (4, 2)
    rivet.sql("INSERT INTO landing.orders VALUES (1, 3, 30)")
    assert rivet.build(expect=1).model("asserted")["status"] == "failed"


def test_an_assertion_on_a_fused_joint_stops_its_sinks(rivet):
    rivet.write(
        "joints/clean.sql", "SELECT *, now() - day * INTERVAL '1 day' AS at FROM raw_orders"
    )
    sink(rivet, "report", "SELECT id FROM clean")
    check = "assertions:\n  - {type: freshness, column: at, max_age: 12h, severity: %s}\n"
    rivet.write("quality/clean.yaml", check % "error")
    assert rivet.build(expect=1).model("report")["status"] == "skipped"
    rivet.write("quality/clean.yaml", check % "warning")
    rivet.build()
    assert rows(rivet, "report", "id") == [(1,), (2,)]


@pytest.mark.parametrize(
    ("path", "text", "line", "message"),
    [
        ("joints/score.py", "import absent\ndef transform(rows): ...\n", 1, '"score", which trans'),
        ("joints/score.yaml", "upstream: raw_orders\ntype: python\n", 2, "rows in Python"),
        ("joints/a.sql", "-- rivet:upstream: raw_ordrs\nSELECT 1", 1, 'mean "raw_orders"'),
        ("joints/a.sql", "\n-- rivet:tabel: x\nSELECT 1", 2, 'mean "table"'),
        ("joints/a.sql", "-- rivet:tags: [a\nSELECT 1", 2, "invalid syntax"),
        ("joints/a.sql", "SELECT 1;\nSELECT 2", 2, "one statement"),
        ("joints/a.sql", "-- rivet:name: raw_orders\nSELECT 1", 1, "two joints"),
        ("sinks/a.yaml", "type: sink\ncatalog: nowhere\nsql: SELECT 1\n", 2, "no catalog"),
        ("sinks/a.yaml", "catalog: warehouse\ntype: sink\n", 1, "one upstream"),
    ],
)
def test_a_mistake_is_refused_with_its_place(bare_project, path, text, line, message):
    (bare_project.path / "ingot.toml").unlink()
    bare_project.write("rivet.yaml", "profiles: profiles.yaml\n")
    write_profile(bare_project, {"warehouse": {"type": "duckdb", "path": "a.duckdb"}}, "duckdb")
    bare_project.write("sources/raw_orders.yaml", ORDERS)
    bare_project.write(path, text)
    errors = bare_project.run("compile", expect=2).stderr
    assert message in errors
    assert f"{path}:{line}" in errors


def test_joints_that_read_each_other_are_refused(rivet):
    rivet.write("joints/a.sql", "SELECT * FROM b")
    rivet.write("joints/b.sql", "SELECT * FROM a")
    sink(rivet, "report", upstream="a")
    assert "cycle" in rivet.run("compile", expect=2).stderr


def test_an_engine_that_ingot_lacks_is_refused_by_name(rivet):
    write_profile(rivet, {"warehouse": postgres_catalog(rivet.address)}, "pyspark")
    errors = rivet.run("build", expect=2).stderr
    assert 'engine type "pyspark"' in errors
    assert "profiles.yaml:" in errors


def test_an_imported_project_builds_the_same_rows(rivet, tmp_path):
    catalogs = {
        "warehouse": {**postgres_catalog(rivet.address), "password": "tangerine-47"},
        "lake": {"type": "filesystem", "path": "lake"},
    }
    write_profile(rivet, catalogs, "postgres")
    rivet.write("lake/days.csv", "day,label\n1,mon\n2,tue\n")
    sql_joint(rivet, "sources/days.sql", type="source", catalog="lake", table="days.csv")
    rivet.write(
        "joints/named.yaml",
        dedent("""\
            sql: |
              SELECT id, label || ' "${x}" \\' AS label
              FROM raw_orders JOIN days USING (day)
            quality:
              assertions:
                - {type: accepted_values, column: id, values: [1, 2]}
                - {type: custom, sql: SELECT * FROM named WHERE id < 0}
            """),
    )
    sink(
        rivet,
        "report",
        upstream="named",
        description='Says "${hi}"',
        write_strategy="{mode: merge, key_columns: [id]}",
        assert_="expression(sql=label <> '\\')",
    )
    rivet.build()
    original = rows(rivet, "report", "id, label")
    rivet.sql("DROP TABLE report")

    copy = tmp_path / "copy"
    rivet.run("import", "--to", copy)
    rivet.build("--project-dir", copy)

    assert rows(rivet, "report", "id, label") == original != []
    assert "${ENV:WAREHOUSE_USER}" in (copy / "ingot.toml").read_text()
    assert "tangerine" not in (copy / "ingot.toml").read_text()
    assert (copy / "ingot.local.toml").stat().st_mode & 0o077 == 0
