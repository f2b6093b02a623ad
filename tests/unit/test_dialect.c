#include <ingot/dialect.h>

#include "unit.h"

static const ingot_dialect odd = {
    .size = sizeof odd,
    .flags = INGOT_BACKTICK_NAMES | INGOT_BACKSLASH_ESCAPES | INGOT_RAW_STRINGS |
             INGOT_NO_ESCAPE_STRINGS | INGOT_NO_DOLLAR_QUOTES | INGOT_FLAT_COMMENTS |
             INGOT_SLASH_COMMENTS,
    .text = "STRING",
    .greatest = "top({'k': 1}, [{*}])",
    .days_between = "(0-{2}+{1})",
};

TEST(names_and_values_are_quoted_as_the_dialect_says)
{
    ASSERT_TEXT(ingot_sql(scope, "%I %L", "a\"`b", "it's \\"), "\"a\"\"`b\" 'it''s \\'");
    ingot_use_dialect(scope, &odd);
    ASSERT_TEXT(ingot_sql(scope, "%I %L", "a\"`b", "it's \\"), "`a\"``b` 'it\\'s \\\\'");
}

TEST(a_new_scope_has_its_parents_dialect)
{
    ingot_use_dialect(scope, &odd);
    ingot_scope *inner = ingot_open_scope(scope);
    ASSERT_TEXT(ingot_sql(inner, "%{text}"), "STRING");
    ingot_close_scope(inner);
}

TEST(templates_nest_and_fall_back_on_postgresqls)
{
    ingot_use_dialect(scope, &odd);
    ASSERT_TEXT(
        ingot_sql(scope, "%{greatest}(f(1, ',)'),\n %{least}(%I, %D)) > %s", "x", (int64_t)2, "y"),
        "top({'k': 1}, [f(1, ',)'), LEAST(`x`, 2)]) > y");
    ASSERT_TEXT(ingot_sql(scope, "%{days_between}(a, %D)", (int64_t)-1), "(0- -1+a)");
}

TEST(an_argument_of_a_template_stays_text)
{
    ASSERT_TEXT(ingot_sql(scope, "%{rtrim}(%s, %L)", "a, b) {2} %s", "{1}"),
                "rtrim(a, b) {2} %s, '{1}')");
}

TEST(a_shorter_dialect_is_not_read_past_its_end)
{
    ingot_dialect shorter = odd;
    shorter.size = offsetof(ingot_dialect, varchar);
    ingot_use_dialect(scope, &shorter);
    ASSERT_TEXT(ingot_sql(scope, "%{text} %{greatest}(1, 2)"), "STRING GREATEST(1, 2)");
}

TEST(the_lexer_follows_the_dialect)
{
    static const struct {
        const char *sql;
        const char *first;
        int32_t kind;
    } cases[] = {
        {"`a``'b` x", "`a``'b`", INGOT_TOKEN_QUOTED_NAME},
        {"\"a\\\"b\" x", "\"a\\\"b\"", INGOT_TOKEN_STRING},
        {"'a\\'b' x", "'a\\'b'", INGOT_TOKEN_STRING},
        {"r'a\\' 'b'", "r'a\\'", INGOT_TOKEN_STRING},
        {"e'a'", "e", INGOT_TOKEN_WORD},
        {"$$ a $$", "$", INGOT_TOKEN_SYMBOL},
        {"/* a /* b */ c */", "/* a /* b */", INGOT_TOKEN_COMMENT},
        {"// it's\nx", "// it's", INGOT_TOKEN_COMMENT},
    };
    for (size_t i = 0; i < INGOT_COUNT(cases); i++) {
        ingot_use_dialect(scope, &odd);
        const ingot_token token = ingot_next_token(scope, cases[i].sql);
        ASSERT_TEXT(ingot_copy_bytes(scope, token.start, token.length), cases[i].first);
        CU_ASSERT_EQUAL(token.kind, cases[i].kind);
        ingot_use_dialect(scope, NULL);
        CU_ASSERT_NOT_EQUAL(ingot_next_token(scope, cases[i].sql).length, token.length);
    }
}
