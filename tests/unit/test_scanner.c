#include <ingot/tokens.h>

#include "unit.h"

TEST(a_scanner_knows_the_verb_of_each_statement)
{
    ingot_buffer verbs = ingot_new_buffer(scope);
    ingot_scanner at = ingot_scan(scope, "-- a;\nSELECT ';', $$;$$; /* ; */ drop \";\"; END");
    for (; ingot_scanning(&at); ingot_advance(&at)) {
        if (ingot_starts_statement(&at)) {
            ingot_separate(&verbs, " ");
            ingot_append(&verbs, ingot_token_text(scope, at.verb));
        }
    }
    ASSERT_TEXT(verbs.text, "SELECT drop END");
    ingot_advance(&at);
    CU_ASSERT_FALSE(ingot_scanning(&at));
}

TEST(skipping_passes_over_brackets_and_stops_with_the_statement)
{
    const char *sql = "f(a, [b, c], {d: 1, e: ')'}), g; h, i";
    ingot_scanner at = ingot_scan(scope, sql);
    CU_ASSERT_TRUE(ingot_skip_to(&at, ","));
    ASSERT_TEXT(ingot_text_since(&at, sql), "f(a, [b, c], {d: 1, e: ')'})");
    ingot_advance(&at);
    CU_ASSERT_FALSE(ingot_skip_to(&at, ","));
    CU_ASSERT_TRUE(ingot_at(&at, ";"));

    at = ingot_scan(scope, sql);
    CU_ASSERT_TRUE(ingot_finish_statement(&at, "B"));
    at = ingot_scan(scope, sql);
    CU_ASSERT_FALSE(ingot_finish_statement(&at, "h"));
}

TEST(a_dotted_name_is_read_without_its_quotes)
{
    const char *sql = "Db . /* x */ \"a\"\".b\".T rest";
    ingot_scanner at = ingot_scan(scope, sql);
    const ingot_names parts = ingot_read_name(&at);
    ASSERT_TEXT(ingot_join(scope, &parts, "|"), "Db|a\".b|T");
    CU_ASSERT_TRUE(ingot_at(&at, "rest"));

    at = ingot_scan(scope, sql);
    const ingot_token schema = ingot_skip_qualifiers(&at);
    CU_ASSERT_TRUE(ingot_token_spells(schema, "a\".b"));
    CU_ASSERT_FALSE(ingot_token_spells(schema, "A\".b"));
    CU_ASSERT_TRUE(ingot_token_spells(at.token, "t"));
    ASSERT_TEXT(ingot_token_folded_name(scope, at.token), "t");
    CU_ASSERT_PTR_NULL(ingot_token_name(scope, ingot_first_token(scope, "\"open")));
}

TEST(only_whole_tokens_of_code_are_replaced)
{
    ASSERT_TEXT(ingot_replace_tokens(scope, "item + items /* item */ 'item' ITEM", "item", "x"),
                "x + items /* item */ 'item' x");
}
