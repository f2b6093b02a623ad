#include "compile/expand/macros.h"

#include <ctype.h>

#include "base/text.h"
#include "compile/expand/python_literal.h"
#include "sql/lexer.h"
#include "sql/literal.h"

typedef struct parser {
    macros *macros;
    ingot_scope *scope;
    macro_call *call;
    int depth;
} parser;

static ingot_status parse_value(parser *self, ingot_value **value);

size_t macros_name_length(const char *at)
{
    size_t length = 0;
    while (isalpha((unsigned char)at[length]) || at[length] == '_' ||
           (unsigned char)at[length] >= 0x80 ||
           (length > 0 && isdigit((unsigned char)at[length]))) {
        length++;
    }
    return length;
}

const char *macros_called_name(ingot_scope *scope, const char *at)
{
    at += text_starts_with(at, "@py.") ? strlen("@py.") : 1;
    const size_t length = macros_name_length(at);
    return length > 0 && at[length + strspn(at + length, " \t")] == '('
               ? ingot_copy_bytes(scope, at, length)
               : NULL;
}

static ingot_status load(macros *self)
{
    ingot_scope *scope = self->scope;
    const project *read = self->request->project;
    if (!self->loaded && read->macro_files.count > 0) {
        ingot_value *context = ingot_new_value(scope, INGOT_MAPPING);
        ingot_put_text(scope, context, "adapter_name", read->connection->adapter);
        ingot_put_text(scope, context, "target_name", read->settings.target);
        ingot_put(scope, context, "vars", read->vars);
        if (python_load_macros(self->request->interpreter, scope, &read->macro_files, context,
                               &self->python_names) != INGOT_OK) {
            self->failure = scope->error;
        }
    }
    self->loaded = true;
    scope->error = self->failure;
    return self->failure == NULL ? INGOT_OK : INGOT_FAILED;
}

static ingot_names native_names(const macros *self)
{
    const native_functions *functions = self->compiled->functions;
    return functions == NULL ? (ingot_names){0} : functions_names(functions);
}

static bool is_native(const macros *self, const char *name)
{
    const ingot_names native = native_names(self);
    return ingot_contains(&native, name);
}

bool macros_exist(macros *self, const char *name)
{
    return is_native(self, name) || load(self) != INGOT_OK ||
           ingot_contains(&self->python_names, name);
}

static ingot_status find_python_macro(macros *self, const char *name)
{
    ingot_scope *scope = self->scope;
    INGOT_TRY(load(self));
    if (ingot_contains(&self->python_names, name)) {
        return INGOT_OK;
    }
    const ingot_names native = native_names(self);
    const char *nearest = text_nearest(scope, name, &self->python_names);
    nearest = nearest != NULL ? nearest : text_nearest(scope, name, &native);
    ingot_fail(scope, "unknown_macro", "unknown macro \"%s\"", name);
    return nearest != NULL ? ingot_hint(scope, "did you mean \"%s\"?", nearest)
                           : ingot_hint(scope, "define it in macros/*.py or under [functions]; for "
                                               "the operator @, put a space after it");
}

/* A macro's result is SQL, and a native function's is a value. */
static ingot_status run(macros *self, const char *name, const ingot_values *arguments,
                        ingot_value **result, bool *is_sql)
{
    ingot_scope *scope = self->scope;
    *is_sql = !is_native(self, name);
    if (!*is_sql) {
        for (size_t i = 0; i < arguments->count; i++) {
            if (arguments->items[i]->key != NULL) {
                return ingot_fail(scope, "macro_syntax",
                                  "native function \"%s\" takes its arguments by position", name);
            }
        }
        return functions_call(self->compiled->functions, scope, name, arguments, result);
    }
    INGOT_TRY(find_python_macro(self, name));
    const char *sql = NULL;
    INGOT_TRY(python_call_macro(self->request->interpreter, scope, name, arguments, &sql));
    *result = ingot_new_text(scope, sql);
    return INGOT_OK;
}

static ingot_place here(parser *self, size_t length)
{
    return place_track(&self->call->places, self->call->at, length);
}

/* Moves to the next character of code, and returns it. */
static char peek(parser *self)
{
    const char **at = &self->call->at;
    *at += strspn(*at, " \t\r\n");
    while (**at == '#' || text_starts_with(*at, "--") || text_starts_with(*at, "/*")) {
        *at = **at == '#' ? strchrnul(*at, '\n') : token_end(lexer_next(*at));
        *at += strspn(*at, " \t\r\n");
    }
    return **at;
}

static ingot_status fail_syntax(parser *self, const char *expected)
{
    ingot_fail_at(self->scope, here(self, 0), "macro_syntax", "expected %s in a macro's arguments",
                  expected);
    return ingot_hint(self->scope, "arguments are Python literals or other macro calls, so a "
                                   "column's name needs quotes");
}

/* The `name=` of a keyword argument or the `"key":` of a dict; NULL if the item has neither. */
static ingot_status parse_key(parser *self, const ingot_value *container, const char **key)
{
    const char **at = &self->call->at;
    if (container->type == INGOT_MAPPING) {
        ingot_value *written = NULL;
        INGOT_TRY(parse_value(self, &written));
        if (!literal_is_scalar(written) || peek(self) != ':') {
            return fail_syntax(self, "a key and \":\"");
        }
        *key = written->text;
        ++*at;
    } else if (container->type == INGOT_CALL) {
        const size_t length = macros_name_length(*at);
        const char *sign = *at + length + strspn(*at + length, " \t");
        if (length > 0 && *sign == '=') {
            *key = ingot_copy_bytes(self->scope, *at, length);
            *at = sign + 1;
        }
    }
    return INGOT_OK;
}

/* Parses the items from an opening bracket to its closing one. `has_comma` tells a tuple from a
 * value in brackets. */
static ingot_status parse_items(parser *self, ingot_value *container, bool *has_comma)
{
    const char opening = *self->call->at;
    const char *closing = opening == '(' ? ")" : opening == '[' ? "]" : "}";
    if (++self->depth > NESTING_LIMIT) {
        return literal_fail_nesting(self->scope, here(self, 1));
    }
    self->call->at++;
    while (peek(self) != *closing) {
        const ingot_place start = here(self, 0);
        const char *key = NULL;
        ingot_value *item = NULL;
        INGOT_TRY(parse_key(self, container, &key));
        INGOT_TRY(parse_value(self, &item));
        item->key = key;
        item->key_place = start;
        INGOT_PUSH(self->scope, container->items, item);
        if (peek(self) == ',') {
            *has_comma = true;
            self->call->at++;
        } else if (peek(self) != *closing) {
            return fail_syntax(self, ingot_format(self->scope, "\",\" or \"%s\"", closing));
        }
    }
    self->call->at++;
    self->depth--;
    return literal_check_keys(self->scope, container);
}

static ingot_status rehearse(macros *self, const char *name, ingot_value **result)
{
    *result = ingot_new_value(self->scope, INGOT_NULL);
    if (is_native(self, name)) {
        return INGOT_OK;
    }
    return find_python_macro(self, name);
}

static ingot_status parse_call(parser *self, const char *name, ingot_value **result, bool *is_sql)
{
    const char *opening = strchr(self->call->at, '(');
    const ingot_place place = here(self, (size_t)(opening - self->call->at));
    ingot_value *call = ingot_new_value(self->scope, INGOT_CALL);
    bool has_comma = false;
    self->call->at = opening;
    INGOT_TRY(parse_items(self, call, &has_comma));
    const ingot_status status = self->call->dry_run
                                    ? rehearse(self->macros, name, result)
                                    : run(self->macros, name, &call->items, result, is_sql);
    error_locate(self->scope, status, place);
    return status;
}

static ingot_status parse_brackets(parser *self, ingot_value **value)
{
    const char opening = *self->call->at;
    bool has_comma = false;
    *value = ingot_new_value(self->scope, opening == '{' ? INGOT_MAPPING : INGOT_SEQUENCE);
    INGOT_TRY(parse_items(self, *value, &has_comma));
    if (opening == '(' && !has_comma && (*value)->items.count == 1) {
        *value = (*value)->items.items[0];
    }
    return INGOT_OK;
}

static ingot_status count_added(parser *self)
{
    self->call->added += substitution_added(self->macros->values);
    return self->call->added <= TEXT_LIMIT
               ? INGOT_OK
               : literal_fail_expansion(self->scope, here(self, 0), "a macro's call");
}

/* `${name}`, `@@name` and `@@ENV:NAME` pass the var with its type. */
static ingot_status parse_var(parser *self, ingot_value **value)
{
    const char *name = self->call->at + 2;
    const bool braced = name[-1] == '{';
    const size_t prefix = text_starts_with(name, "ENV:") ? strlen("ENV:") : 0;
    const size_t length =
        braced ? strcspn(name, "}\n") : prefix + macros_name_length(name + prefix);
    if (braced && name[length] != '}') {
        return fail_syntax(self, "\"}\"");
    }
    INGOT_TRY(substitution_copy(self->macros->values, ingot_copy_bytes(self->scope, name, length),
                                here(self, length + 2 + braced), value));
    self->call->at = name + length + braced;
    return count_added(self);
}

static ingot_status parse_audit_argument(parser *self, ingot_value **value)
{
    const size_t length = macros_name_length(self->call->at + 1);
    const char *name = ingot_copy_bytes(self->scope, self->call->at + 1, length);
    const ingot_map *arguments = self->call->audit_arguments;
    *value = arguments == NULL
                 ? NULL
                 : ingot_copy_value(self->scope, ingot_map_get(self->scope, arguments,
                                                               text_lower(self->scope, name)));
    /* Like a reference, @relation is expanded where the macro's result has it. */
    if (*value == NULL && arguments != NULL && strcmp(name, "relation") == 0) {
        *value = ingot_new_text(self->scope, "@relation");
    }
    if (*value == NULL && self->call->dry_run && length > 0) {
        *value = ingot_new_value(self->scope, INGOT_NULL);
    }
    if (*value == NULL) {
        return fail_syntax(self, "a value");
    }
    self->call->at += 1 + length;
    return INGOT_OK;
}

/* A reference is passed as it is written, and expanded where the macro's result has it. */
static ingot_status parse_reference(parser *self, ingot_value **value)
{
    const char *start = self->call->at;
    const ingot_token opening = lexer_next_code(start + macros_name_length(start));
    ingot_token last = lexer_next_code(token_end(opening));
    last = token_is(last, ")") ? last : lexer_next_code(token_end(last));
    if (!token_is(opening, "(") || !token_is(last, ")")) {
        return fail_syntax(self, "a value");
    }
    self->call->at = token_end(last);
    *value = ingot_new_value(self->scope, INGOT_TEXT);
    (*value)->text = ingot_copy_bytes(self->scope, start, (size_t)(token_end(last) - start));
    return INGOT_OK;
}

static ingot_status parse_scalar(parser *self, ingot_value **value)
{
    const ingot_place place = here(self, 0);
    *value = python_literal_read(self->scope, &self->call->at);
    if (*value == NULL) {
        return fail_syntax(self, "a value");
    }
    (*value)->place = place;
    diagnostics found = {0};
    if (!substitution_apply(self->macros->values, *value, &found)) {
        ingot_copy_error(self->scope, found.errors.items[0]);
        return INGOT_FAILED;
    }
    return count_added(self);
}

static ingot_status parse_value(parser *self, ingot_value **value)
{
    const char first = peek(self);
    const char *at = self->call->at;
    if (first == '(' || first == '[' || first == '{') {
        return parse_brackets(self, value);
    }
    if (text_starts_with(at, "${") || text_starts_with(at, "@@")) {
        return parse_var(self, value);
    }
    if (first == '@') {
        const char *name = macros_called_name(self->scope, at);
        bool is_sql = false;
        return name != NULL ? parse_call(self, name, value, &is_sql)
                            : parse_audit_argument(self, value);
    }
    return text_starts_with(at, "__") ? parse_reference(self, value) : parse_scalar(self, value);
}

ingot_status macros_expand(macros *self, macro_call *call, const char **sql)
{
    parser state = {self, self->scope, call, 0};
    ingot_value *result = NULL;
    bool is_sql = false;
    INGOT_TRY(parse_call(&state, macros_called_name(self->scope, call->at), &result, &is_sql));
    *sql = is_sql ? result->text : ingot_sql(self->scope, "%L", result->text);
    return INGOT_OK;
}
