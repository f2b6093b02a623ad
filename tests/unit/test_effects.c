#include "sql/effects.h"

#include "unit.h"

TEST(a_statement_has_an_effect_only_on_the_relation_that_it_names)
{
    static const struct {
        const char *sql;
        effect expected;
    } samples[] = {
        {"SELECT 't' -- t", EFFECT_NONE},
        {"INSERT INTO raw.t SELECT 1", EFFECT_NONE},
        {"INSERT INTO log SELECT * FROM m.t FOR UPDATE", EFFECT_READS},
        {"INSERT INTO log VALUES (1) ON CONFLICT (n) DO UPDATE SET t = 1", EFFECT_READS},
        {"CREATE TABLE other AS TABLE t", EFFECT_READS},
        {"CREATE INDEX ON t (n); ANALYZE t; LOCK TABLE t", EFFECT_READS},
        {"ALTER TABLE log RENAME COLUMN n TO t", EFFECT_READS},
        {"COPY t TO STDOUT", EFFECT_READS},
        {"CREATE TABLE IF NOT EXISTS t (n int)", EFFECT_MAY_CREATE},
        {"ALTER TABLE IF EXISTS ONLY t ADD n int", EFFECT_MAY_CHANGE},
        {"DO $$ BEGIN DELETE FROM t; END $$", EFFECT_MAY_CHANGE},
        {"SELECT 1; update /* all */ ONLY \"m\" . T SET n = 1", EFFECT_CHANGES},
        {"WITH gone AS (DELETE FROM db.m.t RETURNING *) SELECT 1", EFFECT_CHANGES},
        {"INSERT OR REPLACE INTO t VALUES (1)", EFFECT_CHANGES},
        {"TRUNCATE other, t", EFFECT_CHANGES},
        {"COPY t (n) FROM STDIN", EFFECT_CHANGES},
        {"CREATE OR REPLACE VIEW t AS SELECT 1", EFFECT_REPLACES},
        {"ALTER TABLE other RENAME TO \"t\"", EFFECT_REPLACES},
        {"DROP TABLE IF EXISTS other, m.t", EFFECT_DROPS},
    };
    for (size_t i = 0; i < INGOT_COUNT(samples); i++) {
        CU_ASSERT_EQUAL(effects_on(scope, samples[i].sql, "m", "t"), samples[i].expected);
    }
    CU_ASSERT_EQUAL(effects_on(scope, "UPDATE \"a\"\"b\" SET n = 1", NULL, "a\"b"), EFFECT_CHANGES);
    CU_ASSERT_EQUAL(effects_on(scope, "UPDATE t.", "m", "t"), EFFECT_NONE);
}

TEST(stored_text_is_that_of_definitions_alone)
{
    CU_ASSERT_STRING_EQUAL(effects_stored_text(scope, "CREATE TABLE t AS SELECT 'CREATE VIEW v'"),
                           "CREATE TABLE t AS");
    CU_ASSERT_PTR_NULL(effects_stored_text(scope, "ALTER ROLE r PASSWORD 'a'; SET b = 'c'"));
    CU_ASSERT_STRING_EQUAL(
        effects_stored_text(scope, "SELECT 1; COMMENT ON TABLE t IS 'a'; SELECT 2"),
        "COMMENT ON TABLE t IS 'a';");
    CU_ASSERT_STRING_EQUAL(
        effects_stored_text(scope, "DO $b$ BEGIN CREATE VIEW v AS TABLE t; END $b$"),
        "CREATE VIEW v AS TABLE t;");
}
