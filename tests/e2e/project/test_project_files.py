"""Settings, files as people save them, secrets, and the limits on input."""

import resource

import pytest
from support import BUILD
from support.build import environment

PASSWORD = "tr0ub4dor&3"
FILES = {
    "ingot.toml": 'name = "p"\n[vars]\ncity = "Zürich"\n',
    "sources/s.yml": "sources:\n  - name: s\n    expression: |\n      SELECT 'é'\n      AS e\n",
    "rules.json": '{\n\t"e <> \'\'": {"action": "drop"}\n}\n',
    "models/m.sql": "-- é\nMODEL (\n\texpectations_file rules.json\n);\n"
    "SELECT '${city}\n' FROM __source('s')\n",
}


def first_error(project, *args, **options):
    return project.run("compile", "--json", *args, expect=2, **options).json["error"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
        lambda text: text.rstrip().encode(),
    ],
    ids=["mark", "crlf", "cr", "utf-16", "utf-16-be", "no-final-newline"],
)
def test_files_compile_however_they_were_saved(bare_project, save):
    for path, text in FILES.items():
        bare_project.write(path, save(text))
    for leftover in (".m.sql", "#m.sql", "m.sql~", "m.sql.swp", "~$m.sql", ".hidden/m.sql"):
        bare_project.write(f"models/{leftover}", b"\0")
    bare_project.run("compile")
    assert (bare_project.path / "target/compiled/models/m.sql").read_bytes().decode() == (
        "SELECT 'Zürich\n' FROM (\nSELECT 'é'\nAS e\n) AS \"s\"\n"
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("SELECT\n'é'".encode("cp1252"), "not UTF-8"),
        (b"SELECT\n1\0", "NUL"),
        ("SELECT\n1".encode("utf-16") + b"x", "not valid UTF-16"),
    ],
)
def test_text_in_no_known_encoding_is_refused_with_its_line(bare_project, content, cause):
    bare_project.write("models/m.sql", content)
    error = first_error(bare_project)
    assert cause in error["message"]
    assert (error["file"], error["line"]) == ("models/m.sql", 2)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, 'missing key "name"'),
        ('name = "p"\nname = "q"', 2, "invalid TOML"),
        ('name = "p"\n[setings]', 2, 'unknown key "setings"'),
        ('name = "p"\n[settings]\nlock_wait = 60', 3, "must be a duration"),
        ('name = "p"\n[settings]\nconcurrency = 0', 3, "from 1"),
        ('name = "p"\nadapter = "postgress"', 2, 'unknown adapter "postgress"'),
        ('name = "p"\ndefault_target = "prd"\n[targets.prod]', 2, 'unknown target "prd"'),
        ('name = "p"\n[targets.a]\n[targets.b]', 2, "several targets"),
        ('name = "p"\n[connections.a]\n[connections.b]', 3, "which connection"),
        ('name = "p"\n[targets.a]\nconnection = "main"', 3, 'unknown connection "main"'),
        ('name = "p"\n[connections.a]\nhost = "${ENV:NOT_SET_ANYWHERE}"', 3, "is not set"),
        ('name = "p"\n[vars]\na = "${secret:../x}"', 3, "invalid secret name"),
    ],
)
def test_bad_settings_are_refused_with_their_line(bare_project, text, line, cause):
    bare_project.write("ingot.toml", text)
    error = first_error(bare_project)
    assert cause in error["message"]
    assert (error["file"], error["line"]) == ("ingot.toml", line)


def test_no_break_spaces_are_spaces_in_code_and_named_elsewhere(bare_project):
    bare_project.write("models/m.sql", "MODEL (  tags [a]);SELECT 'a b' AS c".replace(" ", "\xa0"))
    bare_project.run("compile")
    written = (bare_project.path / "target/compiled/models/m.sql").read_text()
    assert written == "SELECT 'a\xa0b' AS c\n"

    bare_project.write("ingot.local.toml", '\nname\xa0= "p"')
    assert "line 2 has a no-break space" in first_error(bare_project)["hint"]


def test_another_targets_variables_need_not_be_set(bare_project):
    bare_project.configure("""
        default_target = "dev"
        settings.concurrency = "${ENV:WORKERS}"
        connections = { dev = {}, prod = { password = "${secret:prod/password}" } }
        targets.dev = { connection = "dev", schema = "shared" }
        targets.prod = { connection = "prod", schema = "${ENV:NOT_SET_ANYWHERE}" }
    """)
    bare_project.env["WORKERS"] = "2"
    bare_project.write("ingot.local.toml", '[targets.dev]\nschema = "mine"')
    bare_project.model("m", "SELECT 1")
    (model,) = bare_project.run("ls", "--format", "json").json["models"]
    assert (model["connection"], model["schema"]) == ("dev", "mine")

    bare_project.model("m", "SELECT 1", "connection prod")
    assert "INGOT_SECRET_PROD_PASSWORD" in first_error(bare_project)["hint"]


@pytest.mark.parametrize(
    "line",
    [
        f"password = {PASSWORD}",
        f'password = "{PASSWORD}',
        f'password = "{PASSWORD}" # é'.encode("cp1252"),
        f'password = "{PASSWORD}${{nope}}"',
        f'[settings]\npasword = "{PASSWORD}"',
        f'url = "postgresql://me:{PASSWORD}@${{nope}}/db"',
        f'url = "postgresql:/me:{PASSWORD}@host/db" oops',
        f'[targets]\ndev = {{ password = "{PASSWORD}" oops }}',
    ],
)
def test_an_error_in_the_settings_never_shows_a_password(bare_project, line):
    line = line if isinstance(line, bytes) else line.encode()
    bare_project.write("ingot.toml", b'name = "p"\n[connections.main]\n' + line)
    result = bare_project.run("compile", "--json", "--verbose", expect=2)
    assert "tr0ub4dor" not in result.stdout + result.stderr


def test_a_secret_reaches_the_engine_and_nothing_else(project):
    project.configure('settings.secrets_dir = "vault"\nvars.key = "k-${secret:api/key}"')
    project.write("vault/api/key", PASSWORD + "\r\n")
    project.model("m", "SELECT md5('${key}' || '${secret:api/other-key}') AS digest")
    project.env["INGOT_SECRET_API_OTHER_KEY"] = "s3cond'0ne"
    results = [project.run("compile"), project.build("--verbose"), project.run("ls", "--json")]
    assert project.sql("SELECT digest = md5(%s) FROM m", [f"k-{PASSWORD}s3cond'0ne"]) == [(True,)]

    written = [file.read_text() for file in (project.path / "target").rglob("*.*")]
    for text in [*written, *(result.stdout + result.stderr for result in results)]:
        assert "tr0ub4dor" not in text
        assert "s3cond" not in text


def test_a_secret_is_refused_wherever_the_engine_would_store_it(bare_project):
    bare_project.env["INGOT_SECRET_A_B"] = PASSWORD
    bare_project.configure('vars.key = "${secret:a/b}"')
    bare_project.write("sources/s.yml", "sources:\n- name: s\n  expression: SELECT '${key}'")
    bare_project.write("functions/sql/f.sql", "FUNCTION (returns TEXT); @@'key'")
    bare_project.model("comment", "SELECT 1", "description 'a ${key}'")
    bare_project.model("direct", "SELECT '${secret:a/b}'", "materialized view")
    bare_project.model("indirect", "SELECT * FROM __source('s')", "materialized view")
    result = bare_project.run("compile", "--json", expect=2)
    assert [error["code"] for error in result.json["errors"]] == ["stored_secret"] * 4
    assert "tr0ub4dor" not in result.stdout + result.stderr


def lines(pattern, count):
    """The pattern for each number from 1 as {0}, with the number before it as {1}."""
    return "\n".join(pattern.format(i + 1, i) for i in range(count))


def doubling(first, step, count=40):
    return first + "\n" + lines(step, count)


EXCESSES = {
    "large-model": ("models/m.sql", lambda: " " * (16 * 2**20 + 1)),
    "large-settings": ("ingot.local.toml", lambda: " " * (16 * 2**20 + 1)),
    "large-yaml": ("sources/s.yml", lambda: " " * (16 * 2**20 + 1)),
    "deep-header": ("models/m.sql", lambda: "MODEL (config " + "(a " * 100_000),
    "deep-macro": ("models/m.sql", lambda: "SELECT @m(" + "[" * 100_000),
    "deep-yaml": ("sources/s.yml", lambda: "[" * 100_000),
    "deep-toml": ("ingot.local.toml", lambda: "a = " + "[" * 100_000),
    "dotted-key": ("ingot.local.toml", lambda: "a." * 1_000_000 + "a = 1"),
    "aliases": ("sources/s.yml", lambda: doubling("a0: &a0 x", "a{0}: &a{0} [*a{1}, *a{1}]")),
    "text-vars": (
        "ingot.local.toml",
        lambda: doubling("[vars]\na0='x'", "a{0}='${{a{1}}}${{a{1}}}'"),
    ),
    "list-vars": (
        "ingot.local.toml",
        lambda: doubling("[vars]\na0=1", "a{0}=['${{a{1}}}', '${{a{1}}}']"),
    ),
    "vars-in-sql": ("models/m.sql", lambda: "SELECT " + "${wide}" * 100_000),
    "vars-in-macro": ("models/m.sql", lambda: "SELECT @m(" + "${wide}, '${wide}'," * 50_000 + ")"),
    "vars-in-entries": (
        "sources/s.yml",
        lambda: "sources:\n" + lines("- {{name: s{0}, description: '${{wide}}'}}", 60_000),
    ),
    "wide-sources": (
        "sources/s.yml",
        lambda: doubling(
            "sources:\n- name: s0",
            "- name: s{0}\n  expression: TABLE __source('s{1}') UNION TABLE __source('s{1}')",
        ),
    ),
    "deep-sources": (
        "sources/s.yml",
        lambda: doubling(
            "sources:\n- name: s0", "- name: s{0}\n  expression: TABLE __source('s{1}')", 70
        ),
    ),
    "long-name": ("models/m.sql", lambda: f"MODEL (alias {'x' * 1_000_000}); SELECT 1"),
}


def cap_resources():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    if "INGOT_SANITIZE:STRING=\n" in (BUILD / "CMakeCache.txt").read_text():
        resource.setrlimit(resource.RLIMIT_AS, (512 * 2**20, 512 * 2**20))


# A sanitizer reserves terabytes of address space, and pads each allocation. AddressSanitizer can
# cap resident memory itself; under ThreadSanitizer only the time is capped.
CAPPED = {
    "preexec_fn": cap_resources,
    "env": {"ASAN_OPTIONS": environment()["ASAN_OPTIONS"] + ":hard_rss_limit_mb=1536"},
}


@pytest.mark.parametrize("name", EXCESSES)
def test_input_past_a_limit_is_refused_within_bounded_resources(bare_project, name):
    path, make = EXCESSES[name]
    bare_project.configure(f'vars.wide = "{"x" * 10_000}"')
    bare_project.write(path, make())
    error = first_error(bare_project, **CAPPED)
    assert (error["code"], error["file"]) == ("limit_exceeded", path)


def test_a_flood_of_errors_in_one_file_does_not_hide_those_of_another(bare_project):
    columns = ", ".join(f"c{i} (typ INT)" for i in range(20_000))
    bare_project.model("a", "SELECT 1", f"columns ({columns})")
    bare_project.model("b", "SELECT ${nope}")
    result = bare_project.run("compile", "--json", expect=2, **CAPPED)
    files = [error["file"] for error in result.json["errors"]]
    assert files == ["models/a.sql"] * 100 + ["models/b.sql"]
    assert "only 100 errors of a file are shown" in result.stderr


def test_many_files_are_each_read_and_written_with_their_own_errors(bare_project):
    for i in range(600):
        bare_project.model(f"m{i}", f"SELECT {i}")
    bare_project.run("compile")
    written = (bare_project.path / "target/compiled/models").iterdir()
    assert {file.stem: file.read_text() for file in written} == {
        f"m{i}": f"SELECT {i}\n" for i in range(600)
    }
    broken = [f"models/m{i}.sql" for i in range(100, 600, 7)]
    for path in broken:
        bare_project.write(path, "MODEL (")
    result = bare_project.run("compile", "--json", expect=2)
    assert [error["file"] for error in result.json["errors"]] == broken


def test_a_chain_ten_thousand_deep_is_ordered(bare_project):
    for i in range(10_000):
        bare_project.model(f"m{i}", f"TABLE __ref('m{i + 1}')")
    bare_project.model("m10000", "SELECT 1")
    names = bare_project.run("ls", "-s", "+m0", **CAPPED).stdout.split()
    assert names == [f"m{i}" for i in range(10_000, -1, -1)]
