/* The signature of a native function, as in "(int32, text) -> double". */
#pragma once

#include <ingot/toolkit.h>

typedef enum native_type {
    NATIVE_BOOL,
    NATIVE_INT32,
    NATIVE_INT64,
    NATIVE_DOUBLE,
    NATIVE_TEXT,
} native_type;

typedef struct signature {
    const char *text;
    INGOT_LIST(native_type) parameters;
    native_type result;
} signature;

/* `function` is the name for messages. */
ingot_status signature_parse(ingot_scope *scope, const char *function, const char *text,
                             signature *parsed);
const char *native_type_name(native_type type);
