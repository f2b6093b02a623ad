#include "unit.h"

#include "plugin/options.h"
#include "project/substitution.h"
#include "project/toml.h"
#include "project/yaml.h"
#include "sql/place.h"

static ingot_value *yaml(ingot_scope *scope, const char *text)
{
    ingot_value *value = NULL;
    return yaml_parse_value(scope, text, place_of_file("f"), &value) == INGOT_OK ? value : NULL;
}

static ingot_value *toml(ingot_scope *scope, const char *text)
{
    ingot_value *value = NULL;
    return toml_parse(scope, text, "f", &value) == INGOT_OK ? value : NULL;
}

/* The document after substitution as JSON, or the first error. */
static const char *substituted(ingot_scope *scope, const char *vars, const char *document)
{
    diagnostics found = {0};
    substitution *values = substitution_new(scope);
    ingot_value *value = yaml(scope, document);
    substitution_define(values, yaml(scope, vars), false);
    return substitution_apply(values, value, &found) ? ingot_to_json(scope, value)
                                                     : found.errors.items[0]->message;
}

TEST(yaml_keeps_ambiguous_scalars_as_text)
{
    ASSERT_TEXT(ingot_to_json(scope, yaml(scope, "[no, 0042, 1:30, '1', 1, True, ~, !!str 2]")),
                "[\"no\",\"0042\",\"1:30\",\"1\",1,true,null,\"2\"]");
}

TEST(yaml_aliases_are_copied_and_merged)
{
    ASSERT_TEXT(ingot_to_json(scope, yaml(scope, "a: &x {p: 1, q: 2}\nb: {<<: *x, q: 3}")),
                "{\"a\":{\"p\":1,\"q\":2},\"b\":{\"q\":3,\"p\":1}}");
    CU_ASSERT_PTR_NULL(yaml(scope, "a: &x [*x]"));
}

TEST(a_repeated_yaml_key_is_refused_at_the_second)
{
    CU_ASSERT_PTR_NULL_FATAL(yaml(scope, "a:\n  b: 1\n  b: 2"));
    ASSERT_TEXT(place_format(scope, scope->error->place), "f:3:3");
}

TEST(toml_keeps_the_order_digits_and_places_of_the_file)
{
    const ingot_value *document =
        toml(scope, "z = ['é', 1_0.50]\nday = 2026-04-01 09:30:00\n[t]\na = 0x10");
    ASSERT_TEXT(ingot_to_json(scope, document),
                "{\"z\":[\"é\",10.50],\"day\":\"2026-04-01 09:30:00\",\"t\":{\"a\":16}}");
    ASSERT_TEXT(place_format(scope, ingot_place_of(ingot_get(document, "t"), "a")), "f:4:5");
}

TEST(a_letter_beyond_ascii_outside_quotes_is_a_syntax_error)
{
    CU_ASSERT_PTR_NULL_FATAL(toml(scope, "a = 1\ngröße = 2"));
    ASSERT_TEXT(place_format(scope, scope->error->place), "f:2:3");
}

TEST(passwords_in_toml_are_concealed_wherever_they_stand)
{
    toml(scope, "pasword = 'one1'\nurl = 'postgresql://u:t@o%212@h/d?password=three3'\n"
                "dsn = \"host=h password='fo ur' user=u\"");
    toml(scope, "password = five5");
    ASSERT_TEXT(ingot_redact(scope, "one1 t@o!2 three3 fo ur five5 host"),
                "***** ***** ***** ***** ***** host");
}

TEST(values_that_only_resemble_passwords_are_not_concealed)
{
    toml(scope, "pass_rate = 'high'\nmin_password = 8\npassport = 'red'\npassword = '${ENV:P}'");
    ASSERT_TEXT(ingot_redact(scope, "high 8 red ${ENV:P}"), "high 8 red ${ENV:P}");
}

TEST(a_whole_substitution_takes_the_type_of_its_var)
{
    ASSERT_TEXT(substituted(scope, "{n: 3, l: [a, b], s: 'x${n}'}",
                            "- ${n}\n- '${n}'\n- ${l}\n- ${s}-${n}\n- $${n}"),
                "[3,\"3\",[\"a\",\"b\"],\"x3-3\",\"${n}\"]");
}

TEST(a_value_is_not_substituted_a_second_time)
{
    ASSERT_TEXT(substituted(scope, "{a: '$${b}', b: 1}", "- ${a}\n- x${a}"),
                "[\"${b}\",\"x${b}\"]");
}

TEST(vars_that_refer_to_each_other_are_refused)
{
    ASSERT_TEXT(substituted(scope, "{a: '${b}', b: '${a}'}", "${a}"), "var \"a\" refers to itself");
}

TEST(options_are_given_their_spelling_types_and_defaults)
{
    static const ingot_option table[] = {
        INGOT_OPTION("mode", INGOT_OPTION_TEXT, .choices = "fast safe"),
        INGOT_OPTION("strict", INGOT_OPTION_BOOLEAN),
        INGOT_OPTION("steps", INGOT_OPTION_SEQUENCE),
        INGOT_OPTION("size", INGOT_OPTION_INTEGER, .fallback = "5"),
        INGOT_END_OF_OPTIONS,
    };
    diagnostics found = {0};
    ingot_value *good = yaml(scope, "{Mode: SAFE, strict: yes, steps: one}");
    CU_ASSERT_TRUE(options_check_table(scope, table, "it", good, &found));
    ASSERT_TEXT(ingot_to_json(scope, good),
                "{\"mode\":\"safe\",\"strict\":true,\"steps\":[\"one\"],\"size\":5}");

    ingot_value *bad = yaml(scope, "{mode: save, strict: 'true', sise: 1}");
    CU_ASSERT_FALSE(options_check_table(scope, table, "it", bad, &found));
    CU_ASSERT_EQUAL_FATAL(found.errors.count, 3);
    ASSERT_TEXT(found.errors.items[0]->hint, "did you mean \"safe\"?");
    ASSERT_TEXT(found.errors.items[1]->hint, "remove the quotes");
    ASSERT_TEXT(found.errors.items[2]->hint, "did you mean \"size\"?");
}
