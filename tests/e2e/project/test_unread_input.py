"""Input that Ingot would pass over, or misread, is reported; and its hints can be followed."""

import pytest


@pytest.mark.parametrize(
    "path",
    [
        "models/staging/schema.yml",
        "models/rates.csv",
        "models/orders.sql.j2",
        "audits/never_ok.sql",
        "audits/other/never_ok.SQL",
        "functions/with_tax.sql",
        "seeds/rates.tsv",
        "macros/cents.sql",
        "snapshots/customers.sql",
    ],
)
def test_a_file_that_is_not_read_is_reported_once(bare_project, path):
    bare_project.model("m", "SELECT 1 AS n")
    bare_project.write(path, "SELECT 1\n")

    assert bare_project.run("compile").stderr.count(path) == 1


def test_files_that_are_read_or_named_are_not_reported(duckdb_project):
    project = duckdb_project
    project.write("models/rules.yml", "- {name: positive, expression: n > 0, action: drop}\n")
    project.write("models/raw/a.csv", "n\n1\n")
    project.write("sources/raw.yml", "sources:\n  - {name: raw, path: ./models/raw/*.csv}\n")
    project.write("audits/singular/none.sql", 'SELECT * FROM __ref("m") WHERE n < 0')
    project.write(
        "models/m.SQL", 'MODEL (expectations_file "models/rules.yml"); FROM __source("raw")'
    )

    assert "warning" not in project.run("build").stderr
    assert project.sql("TABLE m") == [(1,)]


@pytest.mark.parametrize(
    ("sql", "header"),
    [
        ("""SELECT '{{ var("a") }}' AS a, '{{ b }}' AS b""", ""),
        ("SELECT '{{env_var(1)}}' AS a", ""),
        ("SELECT '{% if x %}1{% endif %}' AS a", ""),
        ('SELECT 1 AS "{{ name }}"', ""),
        ("SELECT 1 AS a", 'schema "{{ target.name }}"'),
        ("SELECT 1 AS a", "post_hooks [\"SELECT '{{ this }}'\"]"),
    ],
)
def test_jinja_in_a_string_is_reported_once(bare_project, sql, header):
    bare_project.model("m", sql, header)

    assert bare_project.run("compile").stderr.count("Jinja") == 1


def test_arrays_json_and_patterns_are_not_taken_for_jinja(bare_project):
    texts = ["{{a,b},{c,d}}", "{{ a, b }}", "{{a},{b}}", '{"a": {"b": 1}}', "{%}", "{%a%}"]
    bare_project.model("m", "SELECT " + ", ".join(f"'{text}'" for text in texts))

    assert "Jinja" not in bare_project.run("compile").stderr


def test_a_nul_in_json_is_refused_and_not_cut(bare_project):
    bare_project.model("m", "SELECT @@'v' AS a")
    for given in (r'{"v": "a\u0000b"}', r'{"v\u0000w": "a"}', r'{"v": ["\\\u0000"]}'):
        assert "NUL" in bare_project.run("compile", "--vars", given, expect=2).stderr
    bare_project.run("compile", "--vars", r'{"v": "a\\u0000b"}')

    bare_project.model("m", "SELECT 1 AS a", 'expectations_file "rules.json"')
    bare_project.write("rules.json", r'[{"name": "n", "expression": "a > 0\u0000 AND false"}]')
    assert "NUL" in bare_project.run("compile", expect=2).stderr


def test_a_suggestion_is_a_command_or_a_flag_that_would_work(bare_project):
    def hint(*words):
        return bare_project.run(*words, "--json", expect=2).json["error"]["hint"]

    assert hint("run") == 'did you mean "build"?'
    assert hint("test") == 'did you mean "audit"?'
    assert hint("refresh", "--dew") == 'did you mean "--due"?'
    assert "--due" not in hint("build", "--dew")
    assert "--due" not in hint("--dew", "build")
