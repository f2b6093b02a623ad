#include "plugin/functions_signature.h"

#include <ctype.h>

enum { MOST_PARAMETERS = 127 }; /* what C promises that a function can take */

static const char *const type_names[] = {
    [NATIVE_BOOL] = "bool",     [NATIVE_INT32] = "int32", [NATIVE_INT64] = "int64",
    [NATIVE_DOUBLE] = "double", [NATIVE_TEXT] = "text",
};

typedef struct reader {
    ingot_scope *scope;
    const char *function;
    const char *text;
    const char *next;
} reader;

const char *native_type_name(native_type type)
{
    return type_names[type];
}

static ingot_status fail_malformed(const reader *self)
{
    ingot_fail(self->scope, "invalid_signature",
               "cannot read the signature \"%s\" of function \"%s\"", self->text, self->function);
    return ingot_hint(self->scope, "write it as \"(int32, text) -> double\"");
}

static bool accept_symbol(reader *self, const char *symbol)
{
    self->next += strspn(self->next, " \t");
    const bool present = strncmp(self->next, symbol, strlen(symbol)) == 0;
    self->next += present ? strlen(symbol) : 0;
    return present;
}

static ingot_status read_type(reader *self, native_type *type)
{
    const char *start = self->next + strspn(self->next, " \t");
    for (self->next = start; isalnum((unsigned char)*self->next) || *self->next == '_';) {
        self->next++;
    }
    if (self->next == start) {
        return fail_malformed(self);
    }
    const char *word = ingot_copy_bytes(self->scope, start, (size_t)(self->next - start));
    ingot_names known = {0};
    for (size_t i = 0; i < INGOT_COUNT(type_names); i++) {
        if (ingot_equal(word, type_names[i])) {
            *type = (native_type)i;
            return INGOT_OK;
        }
        INGOT_PUSH(self->scope, known, type_names[i]);
    }
    ingot_fail(self->scope, "invalid_signature",
               "unknown type \"%s\" in the signature of function \"%s\"", word, self->function);
    return ingot_hint(self->scope, "choose from: %s", ingot_join(self->scope, &known, ", "));
}

static ingot_status read_parameters(reader *self, signature *parsed)
{
    if (!accept_symbol(self, "(")) {
        return fail_malformed(self);
    }
    if (accept_symbol(self, ")")) {
        return INGOT_OK;
    }
    do {
        native_type type = NATIVE_BOOL;
        INGOT_TRY(read_type(self, &type));
        INGOT_PUSH(self->scope, parsed->parameters, type);
    } while (parsed->parameters.count < MOST_PARAMETERS && accept_symbol(self, ","));
    return accept_symbol(self, ")") ? INGOT_OK : fail_malformed(self);
}

ingot_status signature_parse(ingot_scope *scope, const char *function, const char *text,
                             signature *parsed)
{
    reader self = {scope, function, text, text};
    *parsed = (signature){.text = text};
    INGOT_TRY(read_parameters(&self, parsed));
    if (!accept_symbol(&self, "->")) {
        return fail_malformed(&self);
    }
    INGOT_TRY(read_type(&self, &parsed->result));
    return self.next[strspn(self.next, " \t")] == '\0' ? INGOT_OK : fail_malformed(&self);
}
