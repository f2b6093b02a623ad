#include "unit.h"

#include "sql/place.h"
#include "sql/template.h"

/* `before`, a reference to "s"."t" written as 10 characters, and `after`, all on line 3. */
static const sql_template *around_reference(ingot_scope *scope, const char *before,
                                            const char *after)
{
    const int32_t column = 1 + (int32_t)strlen(before);
    template_writer writer = template_start(scope);
    template_write(&writer, before, strlen(before), (ingot_place){"m", 3, 1}, true);
    template_write_hole(
        &writer, (sql_hole){HOLE_REFERENCE, .name = "t", .alias = "t", .place = {"m", 3, column}},
        "\"s\".\"t\"");
    template_write(&writer, after, strlen(after), (ingot_place){"m", 3, column + 10}, true);
    return template_finish(&writer);
}

static const char *stand_in(void *scope, const sql_template *sql, const sql_hole *hole)
{
    return template_stand_in(scope, sql, hole, "(q)");
}

static const char *replaced(ingot_scope *scope, const char *after)
{
    return template_fill(scope, around_reference(scope, "FROM ", after), stand_in, scope)->text;
}

static const char *place_of(ingot_scope *scope, const sql_template *sql, const char *word)
{
    return place_format(scope, template_place(sql, (size_t)(strstr(sql->text, word) - sql->text)));
}

TEST(a_stand_in_gets_an_alias_only_if_the_query_gives_none)
{
    ASSERT_TEXT(replaced(scope, ""), "FROM (q) AS \"t\"");
    ASSERT_TEXT(replaced(scope, " -- x\nleft join u"), "FROM (q) AS \"t\" -- x\nleft join u");
    ASSERT_TEXT(replaced(scope, " AS a"), "FROM (q) AS a");
    ASSERT_TEXT(replaced(scope, " \"where\""), "FROM (q) \"where\"");
    ASSERT_TEXT(replaced(scope, ".id"), "FROM \"t\".id");
}

TEST(places_survive_filling)
{
    const sql_template *sql = template_fill(
        scope, around_reference(scope, "FROM ", " WHERE é\n AND oops"), stand_in, scope);
    CU_ASSERT_EQUAL(sql->holes.count, 0);
    ASSERT_TEXT(place_of(scope, sql, "AS"), "m:3:6");
    ASSERT_TEXT(place_of(scope, sql, "WHERE"), "m:3:17");
    ASSERT_TEXT(place_of(scope, sql, "oops"), "m:4:6");
}

TEST(statements_are_split_at_semicolons_in_code)
{
    template_list parts = {0};
    const sql_template *sql = around_reference(scope, "SELECT ';'; TABLE ", "; -- done;\n;");
    CU_ASSERT_EQUAL_FATAL(template_split(scope, sql, &parts), INGOT_OK);
    CU_ASSERT_EQUAL_FATAL(parts.count, 2);
    ASSERT_TEXT(parts.items[0]->text, "SELECT ';'");
    ASSERT_TEXT(parts.items[1]->text, "TABLE \"s\".\"t\"");
    CU_ASSERT_EQUAL_FATAL(parts.items[1]->holes.count, 1);
    CU_ASSERT_EQUAL(parts.items[1]->holes.items[0].offset, strlen("TABLE "));
    ASSERT_TEXT(place_of(scope, parts.items[1], "TABLE"), "m:3:13");
}

TEST(sql_that_could_swallow_its_wrapper_is_refused)
{
    const char *const texts[] = {"a) OR (b", "(a", "'a", "\"a", "a /* b", "$x$ a"};
    for (size_t i = 0; i < INGOT_COUNT(texts); i++) {
        template_list parts = {0};
        CU_ASSERT_EQUAL(
            template_split(scope, template_of_text(scope, texts[i], INGOT_NOWHERE), &parts),
            INGOT_FAILED);
    }
}
