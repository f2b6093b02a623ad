#include "unit.h"

#include "formats/mentions.h"

static const char *tables_of(ingot_scope *scope, const char *sql)
{
    const mention_list mentions = mentions_find(scope, sql);
    ingot_buffer names = ingot_new_buffer(scope);
    for (size_t i = 0; i < mentions.count; i++) {
        ingot_separate(&names, " ");
        ingot_append(&names, ingot_join(scope, &mentions.items[i].parts, "/"));
        ingot_append(&names, mentions.items[i].is_call ? "()" : "");
    }
    return names.text;
}

TEST(tables_are_found_wherever_a_from_clause_names_them)
{
    static const char *const cases[][2] = {
        {"SELECT a, b FROM One x, two AS y JOIN \"Th\"\"ree\" USING (a, b), four ORDER BY a, b",
         "one two Th\"ree four"},
        {"SELECT (SELECT 1 FROM a) FROM (b LEFT JOIN c ON f(b.x, y)), LATERAL (SELECT p, q FROM d) "
         "e",
         "a b c d"},
        {"SELECT * FROM cat . /* here */ sch.t, unnest(a, b) WITH ORDINALITY u, z",
         "cat/sch/t unnest() z"},
        {"FROM a SELECT x, y UNION ALL FROM b", "a b"},
        {"SELECT * FROM a JOIN b ON a.order = ANY(ARRAY[x, y]), c", "a b c"},
        {"SELECT * FROM (VALUES (1), (two)) v", ""},
    };
    for (size_t i = 0; i < INGOT_COUNT(cases); i++) {
        ASSERT_TEXT(tables_of(scope, cases[i][0]), cases[i][1]);
    }
}

TEST(from_does_not_always_name_a_table)
{
    ASSERT_TEXT(tables_of(scope, "SELECT extract(day FROM a), trim(FROM b), 'FROM c' -- FROM d\n"
                                 "WHERE x IS DISTINCT FROM e"),
                "");
}

TEST(a_with_query_hides_a_table_only_where_it_can_be_seen)
{
    ASSERT_TEXT(tables_of(scope, "WITH a AS (SELECT * FROM a), b (x) AS (SELECT * FROM a, c)"
                                 " SELECT * FROM a, b, s.a"),
                "a c s/a");
    ASSERT_TEXT(tables_of(scope, "WITH RECURSIVE a AS (SELECT * FROM a) SELECT * FROM a"), "");
    ASSERT_TEXT(tables_of(scope, "SELECT * FROM (WITH a AS (SELECT 1) SELECT * FROM a) x, a"), "a");
}
