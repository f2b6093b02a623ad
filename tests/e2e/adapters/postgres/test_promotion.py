"""A rebuild on PostgreSQL keeps what is attached to the table, and the views that read it."""

import itertools

import psycopg
import pytest
from support.postgres import unique_name

PRICES = "SELECT * FROM (VALUES (1, 'bolt', {0}), (2, 'nut', {0})) AS v (id, name, cents)"


def identity(project, name):
    return project.sql("SELECT %s::regclass::oid", [name])[0][0]


def relations(project):
    rows = project.sql("SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace")
    return sorted(name for (name,) in rows)


def attachments(project, name):
    """All that the catalog says of a relation, apart from its identity."""
    return project.sql(
        """
        SELECT relowner::regrole::text,
               (SELECT array_agg(a::text ORDER BY a::text) FROM unnest(relacl) a),
               reloptions, relpersistence, relreplident, obj_description(c.oid, 'pg_class'),
               (SELECT reloptions FROM pg_class WHERE oid = c.reltoastrelid),
               ARRAY(SELECT (attname, attacl, attnotnull, attstattarget, attstorage,
                             'n_distinct=3' = ANY (attoptions),
                             col_description(c.oid, attnum),
                             (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef
                              WHERE adrelid = c.oid AND adnum = attnum))::text
                     FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),
               ARRAY(SELECT (pg_get_indexdef(indexrelid), indisclustered, indisreplident,
                             obj_description(indexrelid, 'pg_class'))::text
                     FROM pg_index WHERE indrelid = c.oid ORDER BY 1),
               ARRAY(SELECT (conname, pg_get_constraintdef(oid),
                             obj_description(oid, 'pg_constraint'))::text
                     FROM pg_constraint WHERE conrelid = c.oid ORDER BY 1)
        FROM pg_class AS c WHERE oid = %s::regclass
        """,
        [name],
    )


def open_shards(project):
    """Citus asks the reader of a view for rights on the distributed tables under it."""
    if project.spreads:
        project.sql("GRANT SELECT ON prices TO PUBLIC")


@pytest.fixture
def prices(project):
    project.model("prices", PRICES.format(5))
    project.build()
    return project


# What Citus sets on no distributed table.
TUNING = """
    ALTER TABLE prices ALTER cents SET STATISTICS 7, ALTER cents SET (n_distinct = 3),
        ALTER name SET STORAGE EXTERNAL, CLUSTER ON "Prices' key"
"""


def test_a_swap_keeps_all_that_was_attached_by_hand(prices):
    owner, reader = prices.role("owner"), prices.role("night-shift")
    prices.sql(f"""
        ALTER TABLE prices OWNER TO {owner},
            SET (fillfactor = 70, toast.autovacuum_enabled = false), SET UNLOGGED,
            ALTER cents SET NOT NULL, ALTER cents SET DEFAULT 1;
        ALTER TABLE prices ADD CONSTRAINT "Prices' key" PRIMARY KEY (id) WITH (fillfactor = 80);
        ALTER TABLE prices ADD CONSTRAINT one_name UNIQUE (name, id) DEFERRABLE;
        ALTER TABLE prices ADD CONSTRAINT apart EXCLUDE (id WITH =) WHERE (cents > 0);
        ALTER TABLE prices ADD CONSTRAINT positive CHECK (cents > 0);
        CREATE INDEX "by name" ON prices (lower(name) text_pattern_ops DESC) INCLUDE (cents)
            WHERE cents > 1;
        ALTER TABLE prices REPLICA IDENTITY USING INDEX "Prices' key";
        GRANT SELECT ON prices TO "{reader}" WITH GRANT OPTION;
        GRANT UPDATE (cents) ON prices TO PUBLIC;
        REVOKE TRUNCATE ON prices FROM {owner};
        COMMENT ON TABLE prices IS 'It''s a \\ list';
        COMMENT ON COLUMN prices.cents IS 'euro cents';
        COMMENT ON INDEX "by name" IS 'for search';
        COMMENT ON CONSTRAINT positive ON prices IS 'no gifts';
        COMMENT ON CONSTRAINT one_name ON prices IS 'no twins';
        {"" if prices.spreads else TUNING}
    """)
    before, old, names = (
        attachments(prices, "prices"),
        identity(prices, "prices"),
        relations(prices),
    )

    prices.model("prices", PRICES.format(6))
    prices.build()

    assert identity(prices, "prices") != old
    assert prices.sql("SELECT DISTINCT cents FROM prices") == [(6,)]
    assert attachments(prices, "prices") == before
    assert relations(prices) == names
    if not prices.spreads:
        assert prices.sql("SELECT count(*) FROM pg_stats WHERE tablename = 'prices'") == [(3,)]


def test_rows_that_break_a_kept_key_fail_under_its_own_name(prices):
    prices.sql("CREATE UNIQUE INDEX one_price ON prices (id, cents)")
    prices.model("prices", "SELECT 1 AS id, 'bolt' AS name, 9 AS cents FROM generate_series(1, 2)")

    assert '"one_price' in prices.build(expect=1).model("prices")["error"]["message"]
    assert prices.sql("SELECT DISTINCT cents FROM prices") == [(5,)]
    assert relations(prices) == ["one_price", "prices"]


def test_an_index_whose_column_is_gone_is_dropped_with_a_warning(prices):
    prices.sql("""
        CREATE INDEX by_id ON prices (id);
        CREATE INDEX cheap ON prices (id) WHERE cents < 9;
        GRANT SELECT (cents) ON prices TO PUBLIC;
    """)
    prices.model("prices", "SELECT 1 AS id")

    result = prices.run("build")

    assert 'dropped index "cheap"' in result.stdout + result.stderr
    assert relations(prices) == ["by_id", "prices"]


def test_views_at_any_depth_and_in_any_schema_show_the_new_rows(prices):
    reader = prices.role()
    prices.sql(f"""
        CREATE SCHEMA "other side";
        CREATE VIEW "other side".low WITH (security_barrier) AS SELECT id, cents FROM prices;
        CREATE VIEW high AS SELECT p.cents + l.cents AS total
            FROM prices p JOIN "other side".low l USING (id);
        CREATE VIEW top AS SELECT max(total) FROM high;
        GRANT SELECT ON high TO {reader};
        COMMENT ON VIEW "other side".low IS 'kept';
    """)
    views = ['"other side".low', "high", "top"]
    before = [(identity(prices, view), attachments(prices, view)) for view in views]

    prices.model("prices", "SELECT 'new' AS extra, 7 AS cents, 1 AS id")
    prices.build()

    assert prices.sql("SELECT * FROM top") == [(14,)]
    assert [(identity(prices, view), attachments(prices, view)) for view in views] == before


def test_views_follow_a_column_to_its_new_type(prices):
    reader = prices.role()
    open_shards(prices)
    prices.sql(f"""
        CREATE VIEW low WITH (security_barrier) AS SELECT id, cents FROM prices;
        CREATE VIEW high AS SELECT cents FROM low;
        ALTER VIEW high OWNER TO {prices.role("owner")};
        GRANT SELECT ON low TO PUBLIC;
        GRANT SELECT (cents) ON high TO {reader};
        COMMENT ON COLUMN low.cents IS 'kept';
    """)
    before = [attachments(prices, view) for view in ("low", "high")]

    prices.model("prices", PRICES.format(2**40))
    prices.build()

    assert prices.connect(reader).execute("SELECT max(cents) FROM high").fetchall() == [(2**40,)]
    assert [attachments(prices, view) for view in ("low", "high")] == before
    assert relations(prices) == ["high", "low", "prices"]


def test_a_column_leaves_a_table_and_its_model_view_in_one_edit(prices):
    prices.model("named", 'SELECT id, name, cents FROM __ref("prices")', "materialized view")
    prices.build()
    prices.sql("GRANT SELECT ON named TO PUBLIC; CREATE VIEW ids AS SELECT id FROM named")
    open_shards(prices)

    prices.model("prices", "SELECT 3 AS id, 'cog' AS name")
    prices.model("named", 'SELECT id, name FROM __ref("prices")', "materialized view")
    prices.build()

    assert prices.connect(prices.role()).execute("TABLE named").fetchall() == [(3, "cog")]
    assert prices.sql("TABLE ids") == [(3,)]


def test_a_hand_made_view_that_needs_a_dropped_column_refuses_the_build(prices):
    prices.sql("""
        CREATE VIEW costs AS SELECT cents FROM prices;
        CREATE VIEW total AS SELECT sum(cents) FROM costs;
        CREATE VIEW ids AS SELECT id FROM prices;
    """)
    prices.model("prices", "SELECT 3 AS id")

    refused = prices.run("build", expect=1)
    assert "public.costs" in refused.stderr
    assert "--drop-dependents" in refused.stderr
    assert prices.sql("TABLE total") == [(10,)]
    assert relations(prices) == ["costs", "ids", "prices", "total"]

    dropped = prices.run("build", "--drop-dependents")
    assert "public.costs" in dropped.stdout + dropped.stderr
    assert "public.total" in dropped.stdout + dropped.stderr
    assert relations(prices) == ["ids", "prices"]
    assert prices.sql("TABLE ids") == [(3,)]


@pytest.mark.parametrize("columns", ["1 AS id, 2 AS more", "'x' AS first, 1::bigint AS id"])
def test_a_view_model_keeps_its_options_and_readers_whatever_its_columns(project, columns):
    project.model("shown", "SELECT 0 AS id", "materialized view")
    project.build()
    project.sql("""
        ALTER VIEW shown SET (security_barrier);
        GRANT SELECT ON shown TO PUBLIC;
        CREATE VIEW ids AS SELECT id FROM shown;
    """)

    project.model("shown", f"SELECT {columns}", "materialized view")
    project.build()

    assert project.sql("TABLE ids") == [(1,)]
    assert project.connect(project.role()).execute("SELECT id FROM shown").fetchall() == [(1,)]
    assert attachments(project, "shown")[0][2] == ["security_barrier=true"]


KINDS = {
    "view": ("materialized view", "v"),
    "table": ("materialized table", "r"),
    "incremental": (
        "materialized incremental, incremental_strategy delete_insert, unique_key k",
        "r",
    ),
    "snapshot": (
        "materialized snapshot, unique_key k, snapshot_strategy check, check_columns [n]",
        "r",
    ),
    "sink": ("materialized sink, write_strategy (mode merge, key_columns [k])", "r"),
    "stored": ("materialized materialized_view", "r"),
    "native": ("materialized materialized_view, storage native", "m"),
}


def test_every_kind_becomes_every_other_and_keeps_its_grant_and_view(project):
    pairs = {f"{old}_to_{new}": (old, new) for old, new in itertools.permutations(KINDS, 2)}
    reader = project.role()
    for name, (old, _) in pairs.items():
        project.model(name, "SELECT 1 AS k, 1 AS n", KINDS[old][0])
    project.build()
    for name, (_, new) in pairs.items():
        project.sql(f"""
            GRANT SELECT ON {name} TO {reader};
            CREATE VIEW on_{name} AS SELECT k, n FROM {name}""")
        project.model(name, "SELECT 1 AS k, 2 AS n", KINDS[new][0])

    project.build("--allow-snapshot-full-refresh", "--full-refresh")

    session = project.connect(reader)
    for name, (_, new) in pairs.items():
        assert session.execute(f"SELECT k, n FROM {name}").fetchall() == [(1, 2)], name
        assert project.sql(f"TABLE on_{name}") == [(1, 2)], name
        kind = project.sql("SELECT relkind FROM pg_class WHERE relname = %s", [name])
        assert kind == [(KINDS[new][1],)], name
    assert len(relations(project)) == 2 * len(pairs)


def test_a_row_that_fails_an_audit_reaches_no_reader_whatever_the_kind(project):
    headers = {name: header for name, (header, _) in KINDS.items()} | {
        "appended": "materialized incremental, incremental_strategy append, cursor k",
        "marked": "materialized sink, write_strategy (mode incremental_append, watermark_column k)",
    }
    audit = 'audits [expression_is_true (expression "n >= 0")]'

    def build(rows, expect):
        for name, header in headers.items():
            query = f"SELECT k AS k, n FROM (VALUES {rows}) AS v (k, n)"
            project.model(f"{name}_model", query, f"{header}, {audit}")
        return project.build(expect=expect)

    for name in headers:
        project.model(f"{name}_child", f'SELECT k FROM __ref("{name}_model")', "materialized view")
    build("(1, 1)", 0)
    failed = build("(1, 1), (2, 1), (3, -1)", 1)
    for name in headers:
        assert failed.model(f"{name}_model")["error"]["code"] == "audit_failed", name
        assert failed.model(f"{name}_child")["status"] == "skipped", name
        assert project.sql(f"SELECT k, n FROM {name}_model") == [(1, 1)], name

    build("(1, 1), (2, 1), (3, 1)", 0)
    for name in headers:
        assert project.sql(f"SELECT k FROM {name}_child ORDER BY k") == [(1,), (2,), (3,)], name


@pytest.mark.on_citus(skip="a distributed table takes no tablespace")
def test_a_tablespace_is_kept_for_the_table_and_for_each_index(prices):
    space = unique_name("space")
    session = prices.connect()
    session.execute("SET allow_in_place_tablespaces = on")
    session.execute(f"CREATE TABLESPACE {space} LOCATION ''")
    prices.sql(f"""
        CREATE INDEX there ON prices (id) TABLESPACE {space};
        CREATE INDEX here ON prices (name);
        ALTER TABLE prices ADD CONSTRAINT keyed PRIMARY KEY (id) USING INDEX TABLESPACE {space};
        ALTER TABLE prices SET TABLESPACE {space}""")
    old = identity(prices, "prices")

    prices.build()

    assert identity(prices, "prices") != old
    assert prices.sql(
        "SELECT relname FROM pg_class JOIN pg_tablespace AS t ON t.oid = reltablespace"
        " WHERE spcname = %s AND relnamespace = 'public'::regnamespace ORDER BY 1",
        [space],
    ) == [("keyed",), ("prices",), ("there",)]


def test_a_change_of_kind_that_would_shed_something_is_refused(prices):
    prices.sql("CREATE POLICY only_bolts ON prices USING (name = 'bolt')")
    prices.model("prices", PRICES.format(6), "materialized view")

    assert "only_bolts" in prices.build(expect=1).model("prices")["error"]["message"]
    assert prices.sql("SELECT DISTINCT cents FROM prices") == [(5,)]


def test_the_longest_names_that_differ_in_their_last_byte_stay_apart(project):
    names = ["n" * 62 + last for last in "ab"]
    for name in names:
        project.model(name, f"SELECT '{name[-1]}' AS own", "indexes [(columns [own])]")
    project.build()
    for name in names:
        project.sql(f"CREATE VIEW on_{name[-1]} AS TABLE {name}")

    project.build("--concurrency", "2")

    assert project.sql("TABLE on_a UNION ALL TABLE on_b") == [("a",), ("b",)]


def test_default_privileges_reach_a_first_build_but_never_a_staging_table(project):
    reader = project.role()
    project.sql(f"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {reader}")
    project.model("counts", "SELECT 1 AS id, 1 AS n", "columns (n (audits [not_null]))")
    project.build()
    session = project.connect(reader)
    assert session.execute("TABLE counts").fetchall() == [(1, 1)]

    project.sql(f"REVOKE SELECT ON counts FROM {reader}")
    project.build()
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        session.execute("TABLE counts")

    project.model("counts", "SELECT 1 AS id, NULL::int AS n", "columns (n (audits [not_null]))")
    project.build("--keep-staging", expect=1)
    (staging,) = set(relations(project)) - {"counts"}
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        session.execute(f'TABLE "{staging}"')


@pytest.mark.parametrize(
    ("kind", "attachment"),
    [("table", ""), ("view", ""), ("table", "CREATE POLICY anyone ON counts USING (true)")],
)
def test_without_copy_grants_a_rebuild_is_like_a_first_build(project, kind, attachment):
    by_default, by_hand, declared = (project.role(stem) for stem in ("default", "hand", "declared"))
    header = f"materialized {kind}, copy_grants false, grants (select [{declared}])"
    project.model("counts", "SELECT 1 AS n", header)
    project.build()
    project.sql(f"""
        ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO {by_default};
        GRANT SELECT (n) ON counts TO {by_hand};
        ALTER TABLE counts OWNER TO {project.role("owner")};
        {attachment}
    """)

    project.build()

    may_read = "SELECT has_column_privilege(%s, 'counts', 'n', 'SELECT')"
    answers = [project.sql(may_read, [role])[0][0] for role in (by_default, by_hand, declared)]
    assert answers == [True, False, True]
    assert attachments(project, "counts")[0][0] == "postgres"


@pytest.mark.parametrize(
    ("mode", "kept"),
    [("managed", {"new", "hand"}), ("add", {"old", "new", "hand"}), ("exact", {"new"})],
)
def test_a_grants_mode_decides_what_is_revoked(project, mode, kept):
    roles = {stem: project.role(stem) for stem in ("old", "new", "hand")}
    project.model(
        "counts", "SELECT 1 AS n", f"grants_mode {mode}, grants (select [{roles['old']}])"
    )
    project.build()
    project.sql(f"GRANT SELECT ON counts TO {roles['hand']}")

    project.model(
        "counts", "SELECT 2 AS n", f"grants_mode {mode}, grants (select [{roles['new']}])"
    )
    project.build()

    may_read = "SELECT has_table_privilege(%s, 'counts', 'SELECT')"
    assert {stem for stem, role in roles.items() if project.sql(may_read, [role])[0][0]} == kept


def test_a_grant_to_a_missing_role_publishes_nothing(prices):
    prices.model("prices", PRICES.format(6), "grants (select [nobody_at_all])")

    assert "nobody_at_all" in prices.build(expect=1).model("prices")["error"]["message"]
    assert prices.sql("SELECT DISTINCT cents FROM prices") == [(5,)]


def test_declared_indexes_are_reconciled_and_hand_made_ones_left(prices):
    indexes = "SELECT indexname, indexdef ~ 'UNIQUE' FROM pg_indexes WHERE tablename = 'prices'"
    prices.sql("CREATE INDEX by_hand ON prices (name)")
    prices.model(
        "prices",
        PRICES.format(5),
        'indexes [(columns [id], name "a"), (columns [cents], name "b")]',
    )
    prices.build()
    assert sorted(prices.sql(indexes)) == [("a", False), ("b", False), ("by_hand", False)]

    prices.model("prices", PRICES.format(5), 'indexes [(columns [id], name "a", unique true)]')
    prices.build()
    assert sorted(prices.sql(indexes)) == [("a", True), ("by_hand", False)]


@pytest.mark.parametrize("successor", ["", "CREATE TABLE prices (LIKE backup1)"])
def test_a_table_that_is_renamed_by_hand_gives_up_its_generated_index_name(project, successor):
    header = "materialized incremental, incremental_strategy append, indexes [(columns [id])]"
    project.model("prices", PRICES.format(5), header)
    project.build()
    indexes = "SELECT indexname FROM pg_indexes WHERE tablename = %s"
    generated = project.sql(indexes, ["prices"])

    for backup in ("backup1", "backup2"):
        project.sql(f"ALTER TABLE prices RENAME TO {backup}; {successor}")
        project.build()

        assert project.sql(indexes, ["prices"]) == generated
        assert len(project.sql(indexes, [backup])) == 1
