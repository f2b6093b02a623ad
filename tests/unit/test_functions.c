#include "plugin/functions.h"
#include "plugin/functions_signature.h"
#include "unit.h"

static const char declarations[] =
    "{\"abs\": {\"library\": \"libc.so.6\", \"signature\": \"(int32) -> int32\"},"
    " \"llabs\": {\"library\": \"libc.so.6\", \"signature\": \"(int64)->int64\"},"
    " \"scale\": {\"library\": \"libm.so.6\", \"symbol\": \"ldexp\","
    "             \"signature\": \" ( double , int32 ) -> double \"},"
    " \"find\": {\"library\": \"libc.so.6\", \"symbol\": \"strstr\","
    "            \"signature\": \"(text, text) -> text\"}}";

/* The result as JSON, or the error's message. */
static const char *call(ingot_scope *scope, const char *name, const char *arguments_json)
{
    ingot_value *declared = NULL;
    ingot_value *arguments = NULL;
    ingot_value *result = NULL;
    const native_functions *functions = NULL;
    const bool called =
        ingot_from_json(scope, declarations, &declared) == INGOT_OK &&
        ingot_from_json(scope, arguments_json, &arguments) == INGOT_OK &&
        functions_bind(scope, "/", declared, NULL, &functions) == INGOT_OK &&
        functions_call(functions, scope, name, &arguments->items, &result) == INGOT_OK;
    return called ? ingot_to_json(scope, result) : scope->error->message;
}

TEST(native_functions_pass_each_type_whole)
{
    ASSERT_TEXT(call(scope, "abs", "[-2147483647]"), "2147483647");
    ASSERT_TEXT(call(scope, "llabs", "[-9007199254740993]"), "9007199254740993");
    ASSERT_TEXT(call(scope, "scale", "[0.1, 0]"), "0.1");
    ASSERT_TEXT(call(scope, "scale", "[0.30000000000000004, 0]"), "0.30000000000000004");
    ASSERT_TEXT(call(scope, "find", "[\"ingot\", \"got\"]"), "\"got\"");
}

TEST(an_integer_stands_for_a_double)
{
    ASSERT_TEXT(call(scope, "scale", "[3, 2]"), "12.0");
}

TEST(a_null_pointer_is_returned_as_null)
{
    ASSERT_TEXT(call(scope, "find", "[\"ingot\", \"x\"]"), "null");
}

TEST(arguments_are_checked_before_the_call)
{
    ASSERT_TEXT(call(scope, "abs", "[]"), "function \"abs\" takes 1 argument, not 0");
    ASSERT_TEXT(call(scope, "abs", "[2147483648]"),
                "argument 1 of function \"abs\" is out of range for int32: 2147483648");
    ASSERT_TEXT(call(scope, "llabs", "[9223372036854775808]"),
                "argument 1 of function \"llabs\" is out of range for int64: 9223372036854775808");
    ASSERT_TEXT(call(scope, "abs", "[1.5]"),
                "argument 1 of function \"abs\" must be int32, not 1.5");
    ASSERT_TEXT(call(scope, "abs", "[true]"),
                "argument 1 of function \"abs\" must be int32, not true");
    ASSERT_TEXT(call(scope, "find", "[\"a\", null]"),
                "argument 2 of function \"find\" must be text, not null");
}

TEST(malformed_signatures_are_refused)
{
    static const char *const malformed[] = {
        "",           "int32 -> text", "(int32,) -> text",  "(int32 int32) -> text",
        "(int32)",    "(int32) ->",    "() -> text, int32", "(int) -> text",
        "() -> void", "(text -> text",
    };
    signature parsed;
    for (size_t i = 0; i < INGOT_COUNT(malformed); i++) {
        CU_ASSERT_EQUAL(signature_parse(scope, "f", malformed[i], &parsed), INGOT_FAILED);
    }
    CU_ASSERT_EQUAL(signature_parse(scope, "f", "() -> bool", &parsed), INGOT_OK);
    CU_ASSERT_EQUAL(parsed.parameters.count, 0);
    CU_ASSERT_EQUAL(parsed.result, NATIVE_BOOL);
}
