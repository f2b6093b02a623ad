"""A password or a secret, however it is given, is in nothing that Ingot prints or leaves behind."""

import json
import re
from urllib.parse import quote

import pytest

# Every piece that an engine, a URL, JSON or Python could split off or spell anew holds the mark.
MARK = "zq9"
PASSWORD = f"{MARK}a'{MARK}b\"{MARK}c\\{MARK}d/{MARK}e@{MARK}f é{MARK}g%"
SECRET = f"{MARK}H'{MARK}i\"{MARK}j\\{MARK}k é{MARK}l\t{MARK}m\n{MARK}n{'-' * 64}{MARK}o"


def assert_no_leak(texts):
    leaks = {
        line: where
        for where, text in texts.items()
        for line in re.findall(f"(?im)^.*{MARK}.*", text)
    }
    assert not leaks, "\n".join(f"{where}: {line}" for line, where in leaks.items())


def printed(project, commands, expect):
    texts = {}
    for command in commands:
        result = project.run(*command, "--verbose", expect=expect)
        texts[" ".join(command)] = result.stdout + result.stderr
    return texts


def left_behind(project, *folders):
    files = [file for folder in folders for file in (project.path / folder).rglob("*")]
    return {str(file): file.read_text(errors="replace") for file in files if file.is_file()}


FAILING = {
    "cast": ("SELECT CAST(@@'key' AS INTEGER) AS n", ""),
    "list": ("SELECT CAST(@@'key' AS INTEGER[]) AS n", ""),
    "syntax": ("SELECT 1 AS n @@'key'", ""),
    "column": ('SELECT "${key}"', ""),
    "bare": ("SELECT ${secret:api/token}", ""),
    "hook": ("SELECT 1 AS n", "pre_hooks [\"SELECT CAST(@@'key' AS DATE)\"]"),
    "audit": (
        "SELECT @@'key' AS n, to_json(CAST(@@'key' AS TEXT)) AS j, ARRAY[@@'key'] AS a",
        "audits [expression_is_true (expression \"n <> @@'key'\")]",
    ),
    "repeated": (
        "SELECT @@'key' AS n FROM (VALUES (1), (2)) AS twice (i)",
        "materialized incremental, incremental_strategy merge, unique_key n",
    ),
    "python": ("SELECT 1 AS n", 'materialized careless, config (key "${key}")'),
}
CARELESS = """
import json
def materialize(ctx):
    key = ctx.config["key"]
    print(key, repr(key), ascii(key), json.dumps(key), key.encode())
    ctx.log(key)
    raise KeyError(key)
"""


def test_a_secret_in_sql_is_masked_when_all_goes_well_and_when_it_does_not(any_project):
    project = any_project
    project.configure('settings.secrets_dir = "vault"\nvars.key = "${secret:api/key}"')
    project.write("vault/api/key", f"{SECRET}\n")
    project.env["INGOT_SECRET_API_TOKEN"] = f"{MARK}Token{'_' * 64}"
    project.write("materializations/careless.py", CARELESS)
    for name, (query, header) in FAILING.items():
        project.model(name, query, header)
    kinds = {
        "built": "table",
        "fresh": "materialized_view",
        "feed": "sink, write_strategy (mode incremental_append, watermark_column n)",
    }
    texts = {}
    for n in (1, 2):
        for name, kind in kinds.items():
            project.model(name, f"SELECT {n} AS n, length(@@'key') AS size", f"materialized {kind}")
        form = ["--json"] * (n - 1)
        texts |= printed(project, [["plan", *form], ["build", *form]], expect=1)
    texts |= printed(project, [["check"], ["audit"]], expect=1)
    texts |= printed(project, [["compile"], ["report"], ["refresh"], ["ls", "--json"]], expect=0)
    texts |= printed(project, [["query", "SELECT CAST(@@'key' AS INTEGER)"]], expect=1)
    texts["state"] = str(project.sql("SELECT * FROM _ingot.ingot_state"))

    assert project.sql("SELECT size FROM built") == [(len(SECRET),)]
    assert_no_leak(texts | left_behind(project, "target", ".ingot"))


ENCODED = quote(PASSWORD, safe="")
# The keys that give the password. USER stands for the role.
ROUTES = {
    "keyword": {"password": PASSWORD},
    "environment": {"password": "${ENV:GIVEN}"},
    "secret file": {"password": "${secret:db/password}"},
    "url": {"url": f"postgresql://USER:{ENCODED}@/"},
    "url parameter": {"url": f"postgresql://USER@/?password={ENCODED}"},
    "url from the environment": {"url": "${ENV:GIVEN_URL}"},
    "sqlbuild": {"password": PASSWORD},
    "rivet": {"password": PASSWORD},
}
QUOTING = "SELECT CAST(word AS INTEGER) AS n FROM public.words"


def write_route(project, route, role):
    keys = project.address.but(user=role).options | ROUTES[route]
    keys = {key: str(value).replace("USER", role) for key, value in keys.items()}
    project.env |= {"GIVEN": PASSWORD, "GIVEN_URL": f"postgresql://{role}:{ENCODED}@/"}
    project.write("vault/db/password", PASSWORD)
    project.settings |= {"connections": {"main": keys}, "settings": {"secrets_dir": "vault"}}
    project.configure("")
    if route == "rivet":
        keys |= {"type": "postgres", "database": keys.pop("dbname")}
        engine = {"name": "engine", "type": "postgres", "catalogs": ["main"]}
        profile = {"catalogs": {"main": keys}, "engines": [engine], "default_engine": "engine"}
        project.write("profiles.yaml", json.dumps({"default": profile}))
        project.write("rivet.yaml", "profiles: profiles.yaml\nsinks: models\n")
        marks = "-- rivet:type: sink\n-- rivet:catalog: main\n-- rivet:table: public.quoting\n"
        project.model("quoting", marks + QUOTING)
        (project.path / "ingot.toml").unlink()
        return
    project.model("quoting", QUOTING)
    if route == "sqlbuild":
        project.settings.pop("settings")
        project.configure('adapter = "postgres"')
        (project.path / "ingot.toml").rename(project.path / "sqlbuild_project.toml")


@pytest.mark.parametrize("route", ROUTES)
def test_a_password_is_masked_by_whichever_route_it_came(project, route):
    role = project.role(password=PASSWORD, options="SUPERUSER")
    project.sql("CREATE TABLE words (word text)")
    write_route(project, route, role)
    texts = printed(project, [["build"]], expect=0)

    # The engine's error quotes this row, so the password would show if it were not known.
    project.sql("INSERT INTO words VALUES (%s)", [PASSWORD])
    texts |= printed(project, [["build", "--json"]], expect=1)
    assert 'for type integer: "*****"' in texts["build --json"]
    commands = [["report"]]
    if route in ("sqlbuild", "rivet"):
        commands += [["import", "--to", "imported", "--json"]]
    if route == "keyword":
        commands += [[name, "--json"] for name in "compile ls check audit refresh prune".split()]
        commands += [["plan"], ["watermark", "list"], ["plugin", "list"]]
    texts |= printed(project, commands, expect=0)
    texts["state"] = str(project.sql("TABLE _ingot.ingot_state"))

    project.sql(f"ALTER ROLE {role} PASSWORD 'another'")
    texts |= printed(project, [["plan", "--json"]], expect=2)
    assert "password authentication failed" in texts["plan --json"]

    if (local := project.path / "imported/ingot.local.toml").exists():
        assert local.stat().st_mode & 0o077 == 0
        local.unlink()
    assert_no_leak(texts | left_behind(project, "target", ".ingot", "imported"))


def test_a_password_that_is_a_common_word_breaks_neither_verdicts_nor_a_retry(project):
    project.connect_through(project.address.but(password="pass"))
    project.model("passes", "SELECT 1 / 0 AS n", "columns (n (audits [unique]))")
    project.build(expect=1)
    project.model("passes", "SELECT 1 AS n", "columns (n (audits [unique]))")

    assert project.build("--retry").model("passes")["audits"][0]["outcome"] == "pass"


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_masking_leaves_the_rows_of_a_query_alone(project, form):
    project.connect_through(project.address.but(password="1234"))
    shown = project.run("query", "--format", form, "SELECT 9123456 AS a1234, '1234.50' AS b").stdout

    assert all(text in shown for text in ("a1234", "9123456", "1234.50"))


def test_a_short_secret_is_masked_in_any_letter_case(any_project):
    any_project.env["INGOT_SECRET_A_B"] = "Zq7Kx"
    any_project.model("folded", "SELECT ${secret:a/b} AS n")
    any_project.model("raised", "SELECT CAST(upper('${secret:a/b}') AS INTEGER) AS n")
    result = any_project.build("--verbose", expect=1)

    assert "*****" in result.model("raised")["error"]["message"]
    assert "zq7kx" not in (result.stdout + result.stderr).lower()


def test_masking_alters_neither_comments_nor_names(any_project):
    project = any_project
    project.configure(
        """
        name = "shop"
        targets.default.connection = "main"
        [connections.other]
        adapter = "postgres"
        host = "127.0.0.1"
        password = "shop"
        """
    )
    column = 'shop_id (description "A shop", audits [unique (severity warn)])'
    rows = "SELECT 1 AS shop_id, 'shop' AS name FROM (VALUES (1), (2)) AS twice (i)"
    audit = "audits [expression_is_true (expression false, severity warn)]"
    project.model("shop_orders", rows, f'description "Of the shop", columns ({column}), {audit}')
    result = project.build()

    comments = "SELECT description FROM pg_description WHERE description LIKE '% shop'"
    assert sorted(project.sql(comments)) == [("A shop",), ("Of the shop",)]
    audits = result.model("shop_orders")["audits"]
    assert (result.json["project"], audits[0]["column"]) == ("shop", "shop_id")
    assert audits[1]["bad_rows"][0] == {"shop_id": 1, "name": "*****"}
    assert project.run("ls").stdout == "shop_orders\n"


KEY = "${secret:a/b}"


@pytest.mark.parametrize(
    "hook",
    [
        f"ALTER TABLE m ALTER h SET DEFAULT md5('{KEY}')",
        f"ALTER TABLE m ADD CHECK (h <> '{KEY}')",
        f"CREATE POLICY p ON m USING (h <> '{KEY}')",
        f"CREATE TABLE t (h text, g text GENERATED ALWAYS AS (h || '{KEY}') STORED)",
        f"CREATE TYPE e AS ENUM ('{KEY}')",
        f"ALTER ROLE r SET app.key = '{KEY}'",
        f"DO $$ BEGIN EXECUTE 'CREATE VIEW v AS SELECT ''{KEY}'' AS h'; END $$",
        f"DO $$ DECLARE k text := '{KEY}'; BEGIN EXECUTE 'COMMENT ON TABLE m IS ' || k; END $$",
    ],
)
def test_a_hook_cannot_put_a_secret_in_any_definition(bare_project, hook):
    bare_project.env["INGOT_SECRET_A_B"] = f"{MARK}pepper"
    bare_project.model("m", "SELECT 'a' AS h", f'post_hooks ["{hook}"]')

    assert "a secret cannot be part of" in bare_project.run("compile", expect=2).stderr


def test_a_hook_may_put_a_secret_in_rows_and_in_a_store_for_credentials(any_project):
    any_project.env["INGOT_SECRET_A_B"] = f"{MARK}pepper"
    store = (
        f"CREATE SECRET s (TYPE http, BEARER_TOKEN '{KEY}')"
        if any_project.engine == "duckdb"
        else f"ALTER ROLE {any_project.role()} PASSWORD '{KEY}'"
    )
    rows = f"CREATE TABLE t AS SELECT length('{KEY}') AS n"
    any_project.model("m", "SELECT 1 AS n", f'post_hooks ["{store}", "{rows}"]')
    any_project.build()

    assert any_project.sql("SELECT n FROM t") == [(9,)]
