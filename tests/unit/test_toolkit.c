#include "unit.h"

#include "base/clock.h"
#include "sql/lexer.h"

TEST(the_builder_keeps_names_and_values_as_text)
{
    ASSERT_TEXT(ingot_sql(scope, "%I = %L OR %L, %D%%", "a\"b", "it's", NULL, INT64_MIN),
                "\"a\"\"b\" = 'it''s' OR NULL, -9223372036854775808%");
    ASSERT_TEXT(ingot_sql(scope, "NOT %Q", "a -- why"), "NOT (\na -- why\n)");
}

TEST(json_numbers_keep_every_digit)
{
    const char *json = "{\"a\\\"1\":[9007199254740993,-1.50,123456789012345678901234],\"b\":\"7\"}";
    ingot_value *value = NULL;
    CU_ASSERT_EQUAL_FATAL(ingot_from_json(scope, json, &value), INGOT_OK);
    ASSERT_TEXT(ingot_to_json(scope, value), json);
    CU_ASSERT_EQUAL(ingot_from_json(scope, "{\"a\": }", &value), INGOT_FAILED);
}

TEST(secrets_are_masked_in_each_encoding)
{
    ingot_conceal(scope, "p@ss'w");
    ASSERT_TEXT(ingot_redact(scope, "p@ss'w p%40ss%27w 'p@ss''w' p@ss"),
                "***** ***** '*****' p@ss");
}

TEST(a_secret_is_masked_when_escaped_split_cut_or_folded)
{
    ingot_conceal(scope, "é\\'\t!");
    ASSERT_TEXT(ingot_redact(scope, "\\u00e9\\\\'\\t! \\xc3\\xa9\\\\\\'\\t! é\\''''\t! é!"),
                "***** ***** ***** é!");
    ingot_conceal(scope, "First line\r\n  last line\nend");
    ASSERT_TEXT(ingot_redact(scope, "last line, First line, end"), "*****, *****, end");
    ingot_conceal(scope, "Token0123456789abcdef");
    ASSERT_TEXT(ingot_redact(scope, "token0123456789abcdef Token0123456789ab... Token"),
                "***** *****... Token");
}

TEST(a_name_is_cut_between_characters)
{
    ASSERT_TEXT(ingot_fit_name(scope, "aéé", "_x", 6), "aé_x");
}

TEST(the_nearest_spelling_is_suggested)
{
    const ingot_names choices = {(const char *[]){"tags", "unique_key"}, 2, 0};
    ingot_fail(scope, "unknown", "unknown");
    ingot_suggest(scope, "uniqeu_keys", &choices);
    ASSERT_TEXT(scope->error->hint, "did you mean \"unique_key\"?");
    ingot_suggest(scope, "zebra", &choices);
    ASSERT_TEXT(scope->error->hint, "choose from: tags, unique_key");
}

TEST(a_map_finds_each_of_many_keys)
{
    ingot_map *map = ingot_new_map(scope);
    for (int i = 0; i < 1000; i++) {
        const char *key = ingot_format(scope, "%d", i);
        ingot_map_put(scope, map, key, key);
    }
    ASSERT_TEXT(ingot_map_get(scope, map, "0"), "0");
    ASSERT_TEXT(ingot_map_get(scope, map, "999"), "999");
    ASSERT_TEXT(ingot_map_get(scope, map, "1000"), NULL);
}

TEST(durations_chain_their_units)
{
    ingot_duration duration;
    CU_ASSERT_FATAL(duration_parse("1y2mo1w1d12h1m", &duration));
    CU_ASSERT_EQUAL(duration.months, 14);
    CU_ASSERT_EQUAL(duration.days, 8);
    CU_ASSERT_EQUAL(duration.microseconds, INT64_C(43260000000));
    const char *wrong[] = {"", "1", "d", "1x", "-1d", "1d ", "99999999999999999999999y"};
    for (size_t i = 0; i < INGOT_COUNT(wrong); i++) {
        CU_ASSERT_FALSE(duration_parse(wrong[i], &duration));
    }
}

TEST(strings_and_comments_are_single_tokens)
{
    const char *tokens[] = {"'a''b'", "E'a\\'b'", "$x$ $$ $x$", "/* a /* b */ c */", "\"a\"\"b\""};
    for (size_t i = 0; i < INGOT_COUNT(tokens); i++) {
        CU_ASSERT_EQUAL(lexer_next(ingot_format(scope, "%s x", tokens[i])).length,
                        strlen(tokens[i]));
    }
    CU_ASSERT(lexer_next("$x$ open").unterminated);
}

TEST(a_fingerprint_ignores_layout_but_not_values)
{
    const char *plain = lexer_fingerprint(scope, "select 'a' from t");
    ASSERT_TEXT(lexer_fingerprint(scope, "SELECT 'a' -- why\n  FROM t"), plain);
    CU_ASSERT_STRING_NOT_EQUAL(lexer_fingerprint(scope, "select 'A' from t"), plain);
}
