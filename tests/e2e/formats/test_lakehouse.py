"""Lakehouse Plumber projects, built as they are."""

import json
from textwrap import dedent

import pytest

RULES = [
    {"name": "qty_positive", "expression": "qty > 0", "failureAction": "drop"},
    {"name": "has_shop", "expression": "shop IS NOT NULL", "failureAction": "warn"},
]
LOAD = {
    "name": "load_sales",
    "type": "load",
    "source": {"type": "sql", "sql": "SELECT * FROM ${catalog}.${raw}.sales"},
    "target": "v_sales",
}
CHECK = {
    "name": "check_sales",
    "type": "transform",
    "transform_type": "data_quality",
    "source": "v_sales",
    "target": "v_checked",
    "expectations_file": "expectations/sales.json",
}


def write(table="summary", source=None, **target):
    target = {"catalog": "${catalog}", "schema": "${gold}", "table": table, **target}
    return {
        "name": f"write_{table}",
        "type": "write",
        **({"source": source} if source else {}),
        "write_target": {"type": "materialized_view", **target},
    }


def flowgroup(project, *actions, name="sales", **fields):
    """JSON is YAML too. Each action takes a line, from line 2 on."""
    head = json.dumps({"pipeline": "retail", "flowgroup": name, **fields})[:-1]
    lines = ",\n".join(json.dumps(action) for action in actions)
    project.write(f"pipelines/{name}.yaml", f'{head}, "actions": [\n{lines}]}}\n')


def as_lakehouse(project):
    project.write("lhp.yaml", 'name: retail\nversion: "1.0"\n')
    project.write(
        "substitutions/dev.yaml",
        "global: {raw: raw, gold: wrong, catalog: dev_catalog}\ndev: {gold: gold}\n",
    )
    project.write("expectations/sales.json", json.dumps({"expectations": RULES}))
    if project.engine != "private":
        project.sql(
            "CREATE SCHEMA raw; CREATE TABLE raw.sales (id int, shop text, qty int); INSERT INTO"
            " raw.sales VALUES (1, 'a', 5), (2, 'a', -1), (3, NULL, 2), (4, NULL, NULL)"
        )
    return project


@pytest.fixture
def lakehouse(project):
    return as_lakehouse(project)


@pytest.fixture
def offline(bare_project):
    return as_lakehouse(bare_project)


def ids(project, table="gold.summary"):
    return [row[0] for row in project.sql(f"SELECT id FROM {table} ORDER BY id")]


def failed_rows(model):
    return {rule["name"]: rule["failed_rows"] for rule in model["expectations"]}


def test_a_view_is_defined_by_sql_by_a_file_or_by_its_source(any_project):
    lakehouse = as_lakehouse(any_project)
    lakehouse.write("sql/ids.sql", "SELECT summary.n AS id FROM ${catalog}.${gold}.summary;\n")
    flowgroup(
        lakehouse,
        write("from_file", sql_path="sql/ids.sql"),
        write(sql="SELECT shop, count(*) AS n FROM v_sales GROUP BY shop"),
        write("from_source", source="v_sales", refresh_policy="full", refresh_schedule="0 2 * * *"),
        LOAD,
    )
    lakehouse.build()
    assert ids(lakehouse, "gold.from_file") == [2, 2]
    assert ids(lakehouse, "gold.from_source") == [1, 2, 3, 4]


def test_a_delta_load_reads_a_table(lakehouse):
    table = {"type": "delta", "database": "${catalog}.${raw}", "table": "Sales"}
    table |= {"select_columns": ["id"], "where_clause": ["id > 1", "qty > 0 OR id = 1"]}
    flowgroup(lakehouse, {**LOAD, "source": table}, write(source="v_sales"))
    lakehouse.build()
    assert lakehouse.sql("TABLE gold.summary") == [(3,)]


def test_a_bare_name_is_a_table_of_the_project_unless_it_is_loaded_to_write_that(lakehouse):
    lakehouse.sql("CREATE TABLE public.sales AS SELECT 9 AS id")
    load = {**LOAD, "source": {"type": "sql", "sql": "SELECT * FROM sales"}}
    flowgroup(lakehouse, load, write("sales", sql="SELECT id + 1 AS id FROM v_sales"))
    flowgroup(lakehouse, write(sql="SELECT * FROM sales"), name="next")
    lakehouse.build()
    assert ids(lakehouse) == [10]


def test_a_comment_and_a_catalog_are_followed(lakehouse, new_database):
    archive = new_database()
    lakehouse.settings["connections"]["archive"] = archive.options
    lakehouse.configure('[targets.dev]\nconnection = "main"')
    flowgroup(lakehouse, LOAD, write(source="v_sales", catalog="archive", comment="All sales."))
    lakehouse.build()
    with archive.connect() as connection:
        query = "SELECT count(*), obj_description('gold.summary'::regclass) FROM gold.summary"
        assert connection.execute(query).fetchall() == [(4, "All sales.")]


@pytest.mark.parametrize(
    "actions",
    [
        [write(sql="SELECT id FROM archive.raw.sales")],
        [write(sql="SELECT id FROM main.raw.sales")],
        [write(source="v_sales", catalog="archive"), LOAD],
        [write("a", sql="SELECT 1"), write("b", sql="SELECT 1", catalog="archive")],
    ],
)
def test_two_catalogs_cannot_share_the_targets_connection(lakehouse, actions):
    flowgroup(lakehouse, *actions)
    assert "cannot both stand for" in lakehouse.run("build", expect=2).stderr


def test_a_catalog_is_part_of_a_tables_name(lakehouse, new_database):
    archive = new_database()
    with archive.connect() as connection:
        connection.execute("CREATE SCHEMA raw; CREATE TABLE raw.sales AS SELECT 9 AS id")
    lakehouse.settings["connections"]["archive"] = archive.options
    lakehouse.configure('[targets.dev]\nconnection = "main"')
    both = "SELECT id FROM DEV_CATALOG.raw.sales UNION ALL SELECT id FROM archive.raw.sales"
    old = write(sql="SELECT 0 AS id", catalog="archive") | {"name": "old"}
    flowgroup(lakehouse, old, write(sql=both), write("copy", sql="SELECT id FROM gold.summary"))
    lakehouse.build()
    assert ids(lakehouse) == ids(lakehouse, "gold.copy") == [1, 2, 3, 4, 9]


def test_with_no_settings_of_its_own_it_uses_the_private_server(offline):
    (offline.path / "ingot.toml").unlink()
    flowgroup(offline, write(sql="SELECT 7 AS id"))
    offline.run("build", cwd=offline.path / "pipelines")
    assert offline.run("query", "TABLE gold.summary", "--format", "csv").stdout == "id\n7\n"


def test_a_view_takes_an_expectations_file_of_its_own(lakehouse):
    own = write(sql="SELECT * FROM raw.sales", expectations_file="expectations/sales.json")
    flowgroup(lakehouse, own)
    assert failed_rows(lakehouse.build().model("summary")) == {"qty_positive": 2, "has_shop": 2}
    assert ids(lakehouse) == [1, 3]


def test_a_fused_action_gives_its_rules_to_a_view_that_stays_incremental(lakehouse):
    lakehouse.write(
        "sources/raw.yml", "sources: [{name: sales, schema: raw, change_capture: true}]"
    )
    test = {"name": "one_each", "type": "test", "test_type": "uniqueness", "source": "v_checked"}
    flowgroup(
        lakehouse,
        LOAD,
        CHECK,
        write(source=["v_checked"], refresh_policy="incremental_strict"),
        {**test, "columns": ["id"]},
    )
    for flags in ([], ["--include-tests"]):
        assert '"check_sales" is fused' in lakehouse.run("plan", *flags).stdout
    assert failed_rows(lakehouse.build().model("summary")) == {"qty_positive": 2, "has_shop": 2}
    lakehouse.sql("INSERT INTO raw.sales VALUES (5, 'b', 1), (6, 'b', 0)")
    assert lakehouse.build("--include-tests").model("summary")["refresh"] == "incremental"
    assert ids(lakehouse) == [1, 3, 5]


PASS_ON = {"name": "pass_on", "type": "transform", "transform_type": "sql", "target": "v_next"}
QUARANTINE = {
    **CHECK,
    "mode": "quarantine",
    "quarantine": {"dlq_table": "${catalog}.ops.rejects", "source_table": "raw.sales"},
}


@pytest.mark.parametrize(
    ("actions", "reason"),
    [
        ([LOAD, {**CHECK, "readMode": "stream"}, write(source="v_checked")], "reads a stream"),
        ([{**LOAD, "readMode": "stream"}, CHECK, write(source="v_checked")], "reads a stream"),
        ([LOAD, CHECK, write(source="v_checked"), write("b", source="v_checked")], "2 actions"),
        ([LOAD, CHECK, write(sql="SELECT * FROM v_checked")], "its own sql"),
        ([LOAD, CHECK, write(source=["v_checked", "v_sales"])], "other sources"),
        (
            [LOAD, CHECK, {**PASS_ON, "sql": "SELECT * FROM v_checked"}, write(source="v_next")],
            "not a write",
        ),
    ],
)
def test_the_plan_says_why_an_action_is_not_fused(lakehouse, actions, reason):
    flowgroup(lakehouse, *actions)
    plan = lakehouse.run("plan").stdout
    assert "is not fused" in plan
    assert reason in plan
    lakehouse.build()
    assert ids(lakehouse) == [1, 3]


def test_a_views_own_rules_see_only_the_rows_that_survive(lakehouse):
    lakehouse.write("expectations/own.yaml", '"id = 1": {action: drop, name: first_only}\n')
    own = write(source="v_checked", expectations_file="expectations/own.yaml")
    flowgroup(lakehouse, LOAD, CHECK, own)
    assert "its own expectations_file" in lakehouse.run("plan").stdout

    model = lakehouse.build().model("summary")

    assert failed_rows(model) == {"first_only": 1}
    assert [(a["name"], a["outcome"], a["row_count"]) for a in model["audits"]] == [
        ("has_shop", "warn", 2)
    ]
    lakehouse.write("expectations/sales.json", '{"qty > 0": {"action": "fail"}}')
    lakehouse.sql("DELETE FROM raw.sales WHERE id = 1")
    lakehouse.build(expect=1)
    assert ids(lakehouse) == [1]


def test_a_quarantine_keeps_rejected_rows_with_their_rules(any_project):
    lakehouse = as_lakehouse(any_project)
    flowgroup(lakehouse, LOAD, QUARANTINE, write(source="v_checked"))
    assert "quarantine mode" in lakehouse.run("plan").stdout
    lakehouse.build()
    lakehouse.build()
    assert ids(lakehouse) == [1]
    assert lakehouse.sql("SELECT id, _dlq_failed_rules FROM ops.rejects ORDER BY id") == [
        (2, "qty_positive"),
        (3, "has_shop"),
        (4, "qty_positive, has_shop"),
    ]


def test_actions_may_share_a_quarantine(any_project):
    lakehouse = as_lakehouse(any_project)
    flowgroup(lakehouse, LOAD, QUARANTINE, write(source="v_checked"))
    narrow = {**LOAD, "target": "v_other", "source": {"type": "sql", "sql": "SELECT 0 qty, 1 shop"}}
    flowgroup(lakehouse, narrow, {**QUARANTINE, "source": "v_other", "target": "v_x"}, name="b")
    lakehouse.build()
    quantities = lakehouse.sql("SELECT _row_data ->> 'qty' FROM ops.rejects ORDER BY 1 NULLS LAST")
    assert quantities == [("-1",), ("0",), ("2",), (None,)]


def test_every_kind_of_token_is_substituted(lakehouse):
    lakehouse.write(
        "substitutions/prod.yaml",
        "prod: {catalog: c, gold: 'gold_${logical_env}'}\nsecrets: {scopes: {db: vault}}\n",
    )
    lakehouse.write(
        "config/pipeline_config.yaml",
        "project_defaults: {configuration: {retail.since: early}}\n---\n"
        "pipeline: retail\nconfiguration: {retail.since: late}\n",
    )
    lakehouse.write(
        "sql/tokens.sql",
        "SELECT '%{what}', '${retail.since}' AS b, '${other.key} ${hiveconf:x}' AS c,\n"
        "  length('${secret:db/pepper}') AS d, '{1,2}' AS e",
    )
    view = write("%{what}_view", sql_path="sql/tokens.sql", refresh_policy="full")
    flowgroup(lakehouse, view, variables={"what": "shop"})

    lakehouse.build("--target", "prod", env={"INGOT_SECRET_VAULT_PEPPER": "cayenne"})

    assert lakehouse.sql("TABLE gold_prod.shop_view") == [
        ("shop", "late", "${other.key} ${hiveconf:x}", 7, "{1,2}")
    ]


TEMPLATE = """\
name: top
presets: [gold]
parameters:
  - {name: table, required: true}
  - {name: columns, default: [id]}
  - {name: floor}
actions:
  - name: "write_{{ table }}"
    type: write
    write_target: {type: materialized_view, table: "{{ table }}", sql_path: sql/top.sql}
"""


def use_template(project, sql, **parameters):
    project.write("templates/top.yaml", TEMPLATE)
    project.write(
        "presets/gold.yaml", "defaults: {write_actions: {materialized_view: {schema: '${gold}'}}}"
    )
    project.write("sql/top.sql", sql)
    flowgroup(project, use_template="top", template_parameters=parameters)


def test_a_template_renders_its_actions_and_their_files(lakehouse):
    sql = "SELECT {{ columns | join(', ') }} FROM ${raw}.sales{# all, or: #}\n"
    use_template(
        lakehouse, sql + "{% if floor %}WHERE qty > {{ floor }}{% endif %}", table="a", floor=2
    )
    lakehouse.build()
    assert lakehouse.sql("TABLE gold.a") == [(1,)]


@pytest.mark.parametrize(
    ("sql", "parameters", "expected"),
    [
        ("SELECT 1\n{{ tabel }}", {"table": "a"}, ["tabel", "sql/top.sql:2"]),
        ("SELECT 1\n\n{% if %}", {"table": "a"}, ["cannot render", "sql/top.sql:3"]),
        ("SELECT 1", {}, ['parameter "table"', "pipelines/sales.yaml:1"]),
    ],
)
def test_a_template_error_has_its_place(offline, sql, parameters, expected):
    use_template(offline, sql, **parameters)
    errors = offline.run("compile", expect=2).stderr
    assert all(text in errors for text in expected), errors


def test_operational_metadata_is_added_once_and_a_clock_forces_a_full_refresh(lakehouse):
    lakehouse.write(
        "sources/raw.yml", "sources: [{name: sales, schema: raw, change_capture: true}]"
    )
    stamped = {**CHECK, "operational_metadata": ["_ingestion_timestamp"]}
    flowgroup(
        lakehouse, LOAD, stamped, write(source="v_checked"), operational_metadata=["_pipeline_name"]
    )
    lakehouse.build()
    lakehouse.sql("INSERT INTO raw.sales VALUES (5, 'b', 1)")
    assert lakehouse.build().model("summary")["refresh"] == "full"
    assert lakehouse.sql(
        "SELECT _pipeline_name, count(*), count(DISTINCT _ingestion_timestamp) FROM gold.summary"
        " GROUP BY 1"
    ) == [("retail", 3, 1)]


FAILING_TESTS = {
    "uniqueness": {"columns": ["shop"], "filter": "shop IS NOT NULL"},
    "completeness": {"required_columns": ["id", "qty"]},
    "range": {"column": "qty", "min_value": 0},
    "row_count": {"source": ["v_sales", "v_checked"], "tolerance": 1},
    "referential_integrity": {
        "reference": "${catalog}.raw.sales",
        "source_columns": ["qty"],
        "reference_columns": ["id"],
    },
    "all_lookups_found": {
        "lookup_table": "v_checked",
        "lookup_columns": ["id"],
        "lookup_result_columns": ["id"],
    },
    "custom_sql": {"sql": "SELECT * FROM v_sales WHERE qty < 0"},
    "custom_expectations": {"expectations": [{"expression": "qty > 0"}]},
}


def test_test_actions_are_audits_only_when_asked_for(lakehouse):
    tests = [
        {"name": kind, "type": "test", "test_type": kind, "source": "v_sales", **fields}
        for kind, fields in FAILING_TESTS.items()
    ]
    flowgroup(lakehouse, LOAD, CHECK, write(source="v_sales"), *tests)
    assert lakehouse.build().stderr.count("ignored: test actions") == 1

    audits = lakehouse.build("--include-tests", expect=1).model("summary")["audits"]
    assert {audit["name"] for audit in audits if audit["outcome"] == "error"} == set(FAILING_TESTS)

    lakehouse.sql("DELETE FROM raw.sales; INSERT INTO raw.sales VALUES (1, 'a', 1)")
    lakehouse.build("--include-tests")
    assert ids(lakehouse) == [1]


def test_a_test_of_a_table_judges_its_new_rows(lakehouse):
    flowgroup(lakehouse, LOAD, write(source="v_sales"))
    test = {"name": "whole", "type": "test", "test_type": "completeness"}
    flowgroup(
        lakehouse,
        {**test, "source": "dev_catalog.gold.summary", "required_columns": ["id"]},
        name="t",
    )
    lakehouse.build("--include-tests")
    lakehouse.sql("INSERT INTO raw.sales VALUES (NULL, 'z', 1)")
    lakehouse.build("--include-tests", expect=1)
    assert ids(lakehouse) == [1, 2, 3, 4]


TWICE = "expectations/twice.yaml"


@pytest.mark.parametrize(
    ("actions", "message", "place"),
    [
        ([write(sql_path="sql/since.sql")], "${since} (LHP-CFG-010)", "sql/since.sql:2:8"),
        ([write(sql="SELECT 1", expectations_file=TWICE)], "LHP-VAL-071", f"{TWICE}:2"),
        (
            [{**CHECK, "expectations_file": TWICE}, write(source="v_checked")],
            "LHP-VAL-071",
            f"{TWICE}:2",
        ),
        ([{**write(source="v_sales"), "expectations_file": TWICE}], "LHP-CFG-073", None),
        ([write(type="streaming_table", expectations_file=TWICE)], "LHP-CFG-001", None),
        ([write(type="sink", expectations_file=TWICE)], "LHP-CFG-001", None),
        ([write(sql="SELECT 1", sql_path="sql/since.sql")], "exactly one of", None),
        ([write(sql="SELECT 1", source="v_sales")], "exactly one of", None),
        ([write()], "exactly one of", None),
        ([write(sql="SELECT 1", refresh_policy="eager")], "incremental_strict", None),
        ([write(source="v_sales", type="streaming_table")], '"streaming_table"', None),
        ([write(source="v_sales", row_filter="f ON (id)")], '"row_filter"', None),
        ([write(sql="SELECT * FROM stream(v_sales)")], "stream(...)", None),
        ([{**LOAD, "source": {"type": "cloudfiles"}}], 'load type "cloudfiles"', None),
        ([{**PASS_ON, "transform_type": "python"}], 'transform type "python"', None),
        ([{**LOAD, "target": "v", "operational_metadata": ["_source_file"]}], "no SQL equiv", None),
        ([LOAD], 'make the view "v_sales"', None),
    ],
)
def test_a_mistake_is_refused_with_its_place(offline, actions, message, place):
    offline.write("sql/since.sql", "SELECT 1 WHERE\n  1 < '${since}'")
    offline.write("config/pipeline_config.yaml", "pipeline: retail\nconfiguration: {since: 1}\n")
    offline.write(TWICE, '"qty > 0": {name: sane}\n"qty < 9": {name: sane}\n')
    flowgroup(offline, LOAD, *actions)
    errors = offline.run("compile", expect=2).stderr
    assert message in errors
    assert (place or "pipelines/sales.yaml:3") in errors


def test_an_engine_error_points_at_the_line_of_the_action(lakehouse):
    lakehouse.write(
        "pipelines/sales.yaml",
        dedent("""\
            pipeline: retail
            flowgroups:
              - flowgroup: one
                actions:
                  - name: load
                    type: load
                    target: v_sales
                    source:
                      type: sql
                      sql: |
                        SELECT id,
                          qtty FROM raw.sales
              - flowgroup: two
                actions:
                  - name: write
                    type: write
                    write_target: {type: materialized_view, table: t, sql: SELECT id FROM v_sales}
            """),
    )
    error = lakehouse.build(expect=1).model("t")["error"]
    assert (error["file"], error["line"]) == ("pipelines/sales.yaml", 12)


def test_an_imported_project_builds_the_same_rows(lakehouse, tmp_path):
    flowgroup(lakehouse, LOAD, CHECK, write(source="v_checked", comment='The "good" ones.'))
    flowgroup(lakehouse, LOAD, QUARANTINE, write("strict", source="v_checked"), name="b")
    flowgroup(lakehouse, LOAD, CHECK, write("own", sql="SELECT id FROM v_checked"), name="c")
    tables = ["gold.summary", "gold.strict", "gold.own", "ops.rejects"]
    lakehouse.build()
    original = [ids(lakehouse, table) for table in tables]
    lakehouse.sql("DROP SCHEMA gold, ops CASCADE")

    lakehouse.run("import", "--to", tmp_path / "copy")
    lakehouse.build("--project-dir", tmp_path / "copy")

    assert [ids(lakehouse, table) for table in tables] == original
    assert original == [[1, 3], [1], [1, 3], [2, 3, 4]]
