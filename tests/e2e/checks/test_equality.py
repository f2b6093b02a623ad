"""Keys match by their type's own equality, and other columns differ when their stored values do."""

import pytest

MERGE = "materialized incremental, unique_key [id]"
CHECK = "materialized snapshot, unique_key [id], snapshot_strategy check, check_columns [*]"
SCD2 = "materialized sink, write_strategy (mode scd2, key_columns [id])"
SOURCE = 'SELECT * FROM __source("raw")'

# Each is a type, and two values of it that are equal and yet unlike.
ALIKE = {
    "postgres": [
        ("ext.citext", "'Acme'", "'acme'"),
        ("citext_list", "'{Acme}'", "'{acme}'"),
        ("text COLLATE loose", "'Acme'", "'acme'"),
        ("text[] COLLATE loose", "'{Acme}'", "'{acme}'"),
        ("interval", "'30 days'", "'1 month'"),
        ("interval[]", "'{24 hours}'", "'{1 day}'"),
        ("numeric", "1.1", "1.10"),
        ("numeric[]", "'{1.1}'", "'{1.10}'"),
        ("double precision", "'0'", "'-0'"),
        ("jsonb", "'[1.0]'", "'[1.00]'"),
        ("numrange", "'[1,2)'", "'[1.0,2)'"),
    ],
    "duckdb": [
        ("VARCHAR COLLATE NOCASE", "'Acme'", "'acme'"),
        ("INTERVAL", "'30 days'", "'1 month'"),
        ("INTERVAL[]", "['24 hours']", "['1 day']"),
        ("STRUCT(wait INTERVAL)", "{wait: '30 days'}", "{wait: '1 month'}"),
    ],
}


def declare_source(project):
    project.write("sources/raw.yml", "sources:\n  - {name: raw, table: raw}\n")


@pytest.fixture
def loose(any_project):
    """A project with types whose equality is loose. citext lies off the search path."""
    if any_project.engine == "citus":
        pytest.skip("on Citus, the tests cannot create extensions")
    if any_project.engine == "postgres":
        any_project.sql(
            "CREATE SCHEMA ext; CREATE EXTENSION citext SCHEMA ext;"
            "CREATE DOMAIN citext_list AS ext.citext[];"
            "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2',"
            " deterministic = false)"
        )
    any_project.caseless = (
        "ext.citext" if any_project.engine == "postgres" else "VARCHAR COLLATE NOCASE"
    )
    declare_source(any_project)
    return any_project


def test_a_value_that_is_equal_and_yet_unlike_is_a_change(loose):
    pairs = ALIKE[loose.engine]
    names = [f"c{i}" for i in range(len(pairs))]
    columns = ", ".join(f"{name} {pair[0]}" for name, pair in zip(names, pairs, strict=True))
    firsts = ", ".join(pair[1] for pair in pairs)
    rows = ", ".join(f"({i}, {firsts})" for i in range(len(pairs) + 1))
    loose.sql(f"CREATE TABLE raw (id int, {columns}); INSERT INTO raw VALUES {rows}")
    for name, header in {"merged": MERGE, "checked": CHECK, "versions": SCD2}.items():
        loose.model(name, SOURCE, header)
    loose.build()
    for i in range(len(pairs)):
        values = ", ".join(pair[2 if at == i else 1] for at, pair in enumerate(pairs))
        loose.sql(f"DELETE FROM raw WHERE id = {i}; INSERT INTO raw VALUES ({i}, {values})")

    assert loose.build().model("merged")["rows_affected"] == len(pairs)
    loose.build()
    texts = "SELECT " + ", ".join(f"CAST({name} AS VARCHAR)" for name in names)
    expected = loose.sql(f"{texts} FROM raw ORDER BY id")
    assert loose.sql(f"{texts} FROM merged ORDER BY id") == expected
    for history in ("checked", "versions"):
        assert loose.sql(f"{texts} FROM {history} WHERE valid_to IS NULL ORDER BY id") == expected
        assert loose.sql(f"SELECT count(*) FROM {history}") == [(2 * len(pairs) + 1,)]


def test_a_wider_stored_column_opens_no_version(project):
    project.model("prices", "SELECT 1 AS id, CAST(1.10 AS numeric) AS price", CHECK)
    project.build()
    project.model("prices", "SELECT 1 AS id, CAST(1.1 AS numeric(5,1)) AS price", CHECK)
    project.build()
    assert project.sql("SELECT count(*) FROM prices") == [(1,)]


def test_the_sign_that_duckdb_gives_a_stored_zero_opens_no_version(duckdb_project):
    zero = "CAST(CASE WHEN id % 2 = 0 THEN '0' ELSE '-0.0' END AS DOUBLE)"
    query = f"SELECT id, {zero} AS a, [{zero}] AS b, {{c: {zero}}} AS c FROM range(5000) r (id)"
    duckdb_project.model("zeros", query, CHECK)
    duckdb_project.build()
    duckdb_project.build()
    assert duckdb_project.sql("SELECT count(*) FROM zeros") == [(5000,)]


def test_a_key_matches_by_its_own_equality(loose):
    loose.sql(f"CREATE TABLE raw (id {loose.caseless}, n int); INSERT INTO raw VALUES ('kit', 1)")
    loose.model("merged", SOURCE, MERGE)
    loose.model("replaced", SOURCE, f"{MERGE}, incremental_strategy delete_insert")
    loose.model("checked", SOURCE, CHECK)
    loose.build()
    for n, change in enumerate(["", "INSERT INTO raw VALUES (NULL, 0)"], 2):
        loose.sql(f"UPDATE raw SET id = '{'KIT' if n == 2 else 'Kit'}', n = {n}; {change}")
        loose.build()
        for table in ("merged", "replaced", "(SELECT * FROM checked WHERE valid_to IS NULL)"):
            assert loose.sql(f"SELECT n FROM {table} AS t WHERE id IS NOT NULL") == [(n,)]
    loose.sql("INSERT INTO raw VALUES ('kiT', 9)")
    assert loose.build(expect=1).model("merged")["error"]["code"] == "duplicate_key"


def test_a_domain_over_an_enum_is_a_key(project):
    declare_source(project)
    project.sql(
        "CREATE TYPE hue AS ENUM ('red'); CREATE DOMAIN tint AS hue;"
        "CREATE TABLE raw (id tint, n int); INSERT INTO raw VALUES ('red', 1)"
    )
    project.model("merged", SOURCE, MERGE)
    project.build()
    project.sql("UPDATE raw SET n = 2")
    project.build()
    assert project.sql("SELECT n FROM merged") == [(2,)]


def test_audits_use_the_columns_own_equality(loose):
    loose.sql(f"CREATE TABLE raw (id {loose.caseless}); INSERT INTO raw VALUES ('kit'), ('KIT')")
    loose.model("twice", SOURCE, "columns (id (audits [unique]))")
    loose.model(
        "child",
        "SELECT 'Kit' AS id",
        "columns (id (audits [relationships (to raw, field id)]))",
    )
    loose.model("listed", SOURCE, "columns (id (audits [accepted_values (values ['kit'])]))")
    result = loose.build(expect=1)
    statuses = [result.model(name)["status"] for name in ("twice", "child", "listed")]
    assert statuses == ["failed", "success", "success"]


@pytest.fixture
def citext(project):
    project.sql("CREATE SCHEMA ext; CREATE EXTENSION citext SCHEMA ext")
    declare_source(project)
    return project


def test_a_refill_sees_a_child_that_spells_its_key_otherwise(citext):
    citext.model("parent", "SELECT CAST('kit' AS ext.citext) AS id")
    citext.build()
    citext.sql(
        "ALTER TABLE parent ADD PRIMARY KEY (id);"
        "CREATE TABLE child (id ext.citext REFERENCES parent ON DELETE CASCADE);"
        "INSERT INTO child VALUES ('KIT')"
    )
    citext.model("parent", "SELECT CAST('nut' AS ext.citext) AS id")
    assert citext.build(expect=1).model("parent")["error"]["code"] == "refill_refused"
    assert citext.sql("SELECT count(*) FROM child") == [(1,)]


def test_a_materialized_view_follows_a_group_and_a_value_of_another_case(citext):
    citext.sql(
        "CREATE TABLE raw (id ext.citext, part int, note ext.citext);"
        "INSERT INTO raw SELECT 'k' || i, 1, 'a' FROM generate_series(1, 200) AS i"
    )
    citext.write("sources/raw.yml", "sources:\n  - {name: raw, change_capture: true}\n")
    header = "materialized materialized_view, refresh_policy incremental_strict"
    citext.model(
        "totals", 'SELECT id, part, count(*) AS n FROM __source("raw") GROUP BY 1, 2', header
    )
    citext.model("copy", SOURCE, header)
    citext.build()
    citext.sql("INSERT INTO raw VALUES ('K1', 1, 'a'); UPDATE raw SET note = 'A' WHERE id = 'k2'")
    citext.build()
    assert citext.sql("SELECT n FROM totals WHERE lower(id) = 'k1'") == [(2,)]
    assert citext.sql("SELECT CAST(note AS text) FROM copy WHERE id = 'k2'") == [("A",)]
