#include "unit.h"

#include "sql/header.h"
#include "sql/place.h"

/* The header as JSON, or the error with its place. */
static const char *parsed(ingot_scope *scope, const char *text)
{
    sql_file file;
    if (header_parse(scope, text, place_of_file("m.sql"), "MODEL", &file) != INGOT_OK) {
        return ingot_format(scope, "%s %s", place_format(scope, scope->error->place),
                            scope->error->message);
    }
    return ingot_to_json(scope, file.header);
}

TEST(words_are_typed_and_quoted_values_stay_text)
{
    ASSERT_TEXT(
        parsed(scope, "MODEL (a true b null c -3 d 1.50 e 2026-04-01 f 0042 g '7' h [* 1d])"),
        "{\"a\":true,\"b\":null,\"c\":-3,\"d\":1.50,\"e\":\"2026-04-01\",\"f\":\"0042\","
        "\"g\":\"7\",\"h\":[\"*\",\"1d\"]}");
}

TEST(a_backslash_escapes_only_a_quote_or_a_backslash)
{
    ASSERT_TEXT(parsed(scope, "MODEL (a \"\\\"\\d\\\\\nx\", b 'it\\'s')"),
                "{\"a\":\"\\\"\\\\d\\\\\\nx\",\"b\":\"it's\"}");
}

TEST(comments_and_letter_case_do_not_matter)
{
    ASSERT_TEXT(parsed(scope, "-- one\n/* two */ model ( -- three\n Tags /* four */ [A] ) ;"),
                "{\"tags\":[\"A\"]}");
}

TEST(a_word_with_arguments_is_a_call)
{
    ASSERT_TEXT(parsed(scope, "MODEL (audits [unique row_count (min 1)] to __ref(\"a\"))"),
                "{\"audits\":[\"unique\",{\"row_count\":{\"min\":1}}],\"to\":{\"__ref\":[\"a\"]}}");
}

TEST(a_type_is_kept_as_written)
{
    ASSERT_TEXT(parsed(scope, "MODEL (columns (a (type DECIMAL(10, 2)[] nullable false),"
                              " \"B c\" (type TIMESTAMP(3) WITH TIME ZONE), d))"),
                "{\"columns\":{\"a\":{\"type\":\"DECIMAL(10, 2)[]\",\"nullable\":false},"
                "\"B c\":{\"type\":\"TIMESTAMP(3) WITH TIME ZONE\"},\"d\":{}}}");
    ASSERT_TEXT(parsed(scope, "MODEL (columns (a DECIMAL(10,2) b INTERVAL DAY TO SECOND(3)"
                              " day INT ARRAY time DOUBLE PRECISION))"),
                "{\"columns\":{\"a\":\"DECIMAL(10,2)\",\"b\":\"INTERVAL DAY TO SECOND(3)\","
                "\"day\":\"INT ARRAY\",\"time\":\"DOUBLE PRECISION\"}}");
}

TEST(a_substitution_is_part_of_its_word)
{
    ASSERT_TEXT(parsed(scope, "MODEL (schema raw_${ENV:STAGE}_x)"),
                "{\"schema\":\"raw_${ENV:STAGE}_x\"}");
}

TEST(the_body_knows_where_it_starts)
{
    sql_file file;
    CU_ASSERT_EQUAL_FATAL(
        header_parse(scope, "MODEL (\n a 'é'); SELECT 1", place_of_file("m"), "MODEL", &file),
        INGOT_OK);
    ASSERT_TEXT(file.body, " SELECT 1");
    ASSERT_TEXT(place_format(scope, file.body_place), "m:2:9");
    CU_ASSERT_EQUAL(header_parse(scope, "SELECT 1", INGOT_NOWHERE, "MODEL", &file), INGOT_OK);
    CU_ASSERT_FALSE(file.has_header);
}

TEST(a_malformed_header_is_refused_at_the_mistake)
{
    ASSERT_TEXT(parsed(scope, "MODEL (a 1,\n A 2)"), "m.sql:2:2 key \"a\" is repeated");
    ASSERT_TEXT(parsed(scope, "MODEL (a 'x)"), "m.sql:1:10 a string is never closed");
    ASSERT_TEXT(parsed(scope, "MODEL (a [1"), "m.sql:1:10 a bracket is never closed");
    ASSERT_TEXT(parsed(scope, "MODEL (a: 1)"), "m.sql:1:9 unexpected \":\" in the header");
    ASSERT_TEXT(parsed(scope, "MODEL (a = 1)"), "m.sql:1:10 unexpected \"=\" in the header");
    ASSERT_TEXT(parsed(scope, "MODEL (a, b 1)"), "m.sql:1:8 key \"a\" has no value");
}
