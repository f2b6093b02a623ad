"""A hook that adds a key or an index works on every build, and leaves one."""

import pytest

T = "@@CTX:destination.qualified"
EVERYWHERE = [
    f"ALTER TABLE {T} ADD PRIMARY KEY (n)",
    f"alter table {T} add constraint main_key primary key (N, word)",
    f"CREATE INDEX by_word ON {T} (word)",
    f"CREATE UNIQUE INDEX by_word ON {T} /* any case */ (lower(WORD), n)",
]
ON_POSTGRES = [
    f"ALTER TABLE ONLY {T} ADD UNIQUE (n)",
    f"ALTER TABLE {T} ADD CONSTRAINT one_word UNIQUE (word) INCLUDE (n) DEFERRABLE",
    f"ALTER TABLE {T} ALTER word SET NOT NULL, ADD PRIMARY KEY (n, word), ALTER n SET DEFAULT 0",
    f"ALTER TABLE {T} DROP CONSTRAINT IF EXISTS k, ADD CONSTRAINT k UNIQUE (n)",
    f"ALTER TABLE {T} ADD EXCLUDE (n WITH =)",
    f"CREATE INDEX ON {T} (n)",
    f"CREATE INDEX CONCURRENTLY ON {T} USING btree (n DESC) WHERE word IN ('a', '100%')",
    f"CREATE UNIQUE INDEX i ON {T} (n); ALTER TABLE {T} ADD CONSTRAINT k PRIMARY KEY USING INDEX i",
    f"BEGIN; CREATE INDEX ON {T} (n); COMMIT",
]


def count_indexes(project):
    if project.engine != "duckdb":
        return project.sql("SELECT count(*) FROM pg_index WHERE indrelid = 't'::regclass")[0][0]
    keys = "FROM duckdb_constraints() WHERE table_name = 't' AND constraint_type = 'PRIMARY KEY'"
    indexes = "FROM duckdb_indexes() WHERE table_name = 't'"
    return project.sql(f"SELECT (SELECT count(*) {keys}) + (SELECT count(*) {indexes})")[0][0]


def build(project, hook, n=1, header="", expect=0):
    project.model("t", f"SELECT {n} AS n, 'w{n}' AS word", f'post_hooks ["{hook}"], {header}')
    return project.build(expect=expect)


@pytest.mark.parametrize("hook", EVERYWHERE)
@pytest.mark.parametrize("header", ["", "materialized incremental, incremental_strategy append"])
def test_a_key_is_added_once(any_project, hook, header):
    for n in range(3):
        build(any_project, hook, n, header)
        assert count_indexes(any_project) == 1


@pytest.mark.parametrize("hook", ON_POSTGRES)
@pytest.mark.parametrize("pooled", [False, True])
def test_every_form_of_postgresql_s_is_added_once(request, project, hook, pooled):
    if pooled:
        request.getfixturevalue("pgbouncer")
    for n in range(2):
        build(project, hook, n)
        assert count_indexes(project) == 1
    assert project.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [("t",)]


def test_foreign_keys_and_checks_are_added_once(project):
    project.sql("CREATE TABLE parent (n int PRIMARY KEY); INSERT INTO parent VALUES (1)")
    for _ in range(3):
        build(project, f"ALTER TABLE {T} ADD FOREIGN KEY (n) REFERENCES parent, ADD CHECK (n > 0)")
    assert project.sql("SELECT count(*) FROM pg_constraint WHERE conrelid = 't'::regclass") == [
        (2,)
    ]


def test_a_different_index_is_not_taken_for_the_one_that_is_there(any_project):
    build(any_project, f"CREATE INDEX a ON {T} (n, word)")
    build(any_project, f"CREATE INDEX b ON {T} (word, n); CREATE UNIQUE INDEX c ON {T} (n, word)")
    assert count_indexes(any_project) == 3

    taken = build(any_project, f"CREATE INDEX a ON {T} (word)", expect=1)
    assert "already exists" in taken.model("t")["error"]["message"]
    faulty = build(any_project, f"CREATE INDEX d ON {T} (wrod)", expect=1).model("t")["error"]
    assert (faulty["code"], "wrod" in faulty["message"]) == ("hook_failed", True)
