#include "project/substitution.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/file.h"
#include "base/secrets.h"
#include "base/text.h"
#include "project/text_file.h"
#include "sql/literal.h"

/* Only so many misspelt vars get a suggestion, since each costs a pass over all the names. */
enum { MOST_SUGGESTIONS = 50 };

typedef enum var_state { VAR_RAW, VAR_RESOLVING, VAR_READY } var_state;

typedef struct var {
    ingot_value *value;
    var_state state;
    const ingot_error *error; /* why it has no value */
} var;

struct substitution {
    ingot_scope *scope;
    ingot_map *vars;
    ingot_names names; /* of the vars, in the order of their first definition */
    const char *secrets_directory;
    ingot_map *secrets_by_name;
    ingot_names secrets;
    ingot_map *results; /* the texts that scalars have become */
    int depth;
    int suggestions;
    size_t produced; /* bytes substituted into the tree at hand */
};

substitution *substitution_new(ingot_scope *scope)
{
    substitution *self = INGOT_NEW(scope, substitution);
    self->scope = scope;
    self->vars = ingot_new_map(scope);
    self->secrets_by_name = ingot_new_map(scope);
    self->results = ingot_new_map(scope);
    return self;
}

void substitution_define(substitution *self, const ingot_value *vars, bool literal)
{
    for (size_t i = 0; vars != NULL && i < vars->items.count; i++) {
        var *defined = INGOT_NEW(self->scope, var);
        defined->value = ingot_copy_value(self->scope, vars->items.items[i]);
        defined->state = literal ? VAR_READY : VAR_RAW;
        if (!substitution_has_var(self, defined->value->key)) {
            INGOT_PUSH(self->scope, self->names, defined->value->key);
        }
        ingot_map_put(self->scope, self->vars, defined->value->key, defined);
    }
}

void substitution_set_secrets_directory(substitution *self, const char *directory)
{
    self->secrets_directory = directory;
}

bool substitution_has_var(const substitution *self, const char *name)
{
    return ingot_map_get(self->scope, self->vars, name) != NULL;
}

ingot_names substitution_secrets(const substitution *self)
{
    return self->secrets;
}

bool substitution_holds_secret(const substitution *self, const char *text)
{
    for (size_t i = 0; i < self->secrets.count; i++) {
        if (secrets_find(text, self->secrets.items[i]) != NULL) {
            return true;
        }
    }
    return false;
}

static const char *secret_variable(ingot_scope *scope, const char *name)
{
    char *variable = ingot_format(scope, "INGOT_SECRET_%s", name);
    for (char *at = variable; *at != '\0'; at++) {
        *at = (char)(isalnum((unsigned char)*at) ? toupper((unsigned char)*at) : '_');
    }
    return variable;
}

static ingot_status read_secret(substitution *self, const char *name, ingot_place place,
                                const char **secret)
{
    ingot_scope *scope = self->scope;
    const ingot_names parts = text_split(scope, name, '/');
    if (parts.count < 2 || name[0] == '/' || ingot_contains(&parts, "..")) {
        ingot_fail_at(scope, place, "unknown_secret", "invalid secret name \"%s\"", name);
        return ingot_hint(scope, "write ${secret:scope/key}");
    }
    const char *variable = secret_variable(scope, name);
    *secret = getenv(variable);
    if (*secret != NULL) {
        return INGOT_OK;
    }
    const char *directory = self->secrets_directory;
    const char *path = directory == NULL ? NULL : path_join(scope, directory, name);
    if (path == NULL || !file_exists(path)) {
        ingot_fail_at(scope, place, "unknown_secret", "secret \"%s\" is not set", name);
        return ingot_hint(
            scope, "set %s, or put it in the file %s", variable,
            path != NULL ? path : ingot_format(scope, "%s under settings.secrets_dir", name));
    }
    if (text_file_read(scope, "", path, secret) != INGOT_OK) {
        /* The error is moved, because its own place would quote the secret. */
        scope->error->place = place;
        return ingot_detail(scope, "in the file of secret \"%s\"", name);
    }
    size_t length = strlen(*secret);
    while (length > 0 && (*secret)[length - 1] == '\n') {
        length--;
    }
    *secret = ingot_copy_bytes(scope, *secret, length);
    return INGOT_OK;
}

static ingot_status lookup_secret(substitution *self, const char *name, ingot_place place,
                                  const ingot_value **value)
{
    *value = ingot_map_get(self->scope, self->secrets_by_name, name);
    if (*value == NULL) {
        const char *secret = NULL;
        INGOT_TRY(read_secret(self, name, place, &secret));
        ingot_conceal(self->scope, secret);
        *value = ingot_new_text(self->scope, secret);
        ingot_map_put(self->scope, self->secrets_by_name, ingot_copy(self->scope, name), *value);
    }
    if ((*value)->text[0] != '\0' && !ingot_contains(&self->secrets, (*value)->text)) {
        INGOT_PUSH(self->scope, self->secrets, (*value)->text);
    }
    return INGOT_OK;
}

static ingot_status substitute_tree(substitution *self, ingot_value *value, int depth);

static ingot_status resolve(substitution *self, var *wanted, ingot_place place)
{
    ingot_scope *scope = self->scope;
    if (wanted->state == VAR_RESOLVING) {
        ingot_fail_at(scope, place, "var_cycle", "var \"%s\" refers to itself", wanted->value->key);
        return ingot_hint(scope, "give one of the vars in the cycle a plain value");
    }
    if (wanted->state == VAR_RAW) {
        if (self->depth >= NESTING_LIMIT) {
            return literal_fail_nesting(scope, place);
        }
        wanted->state = VAR_RESOLVING;
        self->depth++;
        wanted->error = substitute_tree(self, wanted->value, 0) == INGOT_OK ? NULL : scope->error;
        self->depth--;
        wanted->state = VAR_READY;
    }
    if (wanted->error != NULL) {
        scope->error = (ingot_error *)wanted->error;
        return INGOT_FAILED;
    }
    return INGOT_OK;
}

ingot_status substitution_lookup(substitution *self, const char *name, ingot_place place,
                                 const ingot_value **value)
{
    ingot_scope *scope = self->scope;
    if (strncasecmp(name, "secret:", strlen("secret:")) == 0) {
        return lookup_secret(self, name + strlen("secret:"), place, value);
    }
    if (strncasecmp(name, "ENV:", strlen("ENV:")) == 0) {
        name += strlen("ENV:");
        if (getenv(name) == NULL) {
            ingot_fail_at(scope, place, "unset_variable", "environment variable \"%s\" is not set",
                          name);
            return ingot_hint(scope, "export %s before running ingot", name);
        }
        *value = ingot_new_text(scope, getenv(name));
        return INGOT_OK;
    }
    var *wanted = ingot_map_get(scope, self->vars, name);
    if (wanted == NULL) {
        ingot_fail_at(scope, place, "unknown_var", "unknown var \"%s\"", name);
        const char *nearest =
            self->suggestions++ < MOST_SUGGESTIONS ? text_nearest(scope, name, &self->names) : NULL;
        return nearest != NULL ? ingot_hint(scope, "did you mean \"%s\"?", nearest)
                               : ingot_hint(scope, "define it under [vars] or with --vars; write "
                                                   "$${ for a literal ${");
    }
    *value = wanted->value;
    return resolve(self, wanted, place);
}

ingot_status substitution_copy(substitution *self, const char *name, ingot_place place,
                               ingot_value **value)
{
    const ingot_value *found = NULL;
    INGOT_TRY(substitution_lookup(self, name, place, &found));
    self->produced = 0;
    INGOT_TRY(literal_weigh(self->scope, found, 0, place, "a var", &self->produced));
    *value = ingot_copy_value(self->scope, found);
    return INGOT_OK;
}

size_t substitution_added(const substitution *self)
{
    return self->produced;
}

static void replace_whole(ingot_scope *scope, ingot_value *value, const ingot_value *replacement)
{
    ingot_value result = *ingot_copy_value(scope, replacement);
    if (value->quoted && literal_is_scalar(&result)) {
        result.type = INGOT_TEXT;
    }
    /* The result counts as unquoted, so that an option can still read it as a number or a
     * boolean. */
    result.quoted = false;
    result.key = value->key;
    result.place = value->place;
    result.key_place = value->key_place;
    *value = result;
}

static ingot_status expand_scalar(substitution *self, ingot_value *value, int depth)
{
    ingot_scope *scope = self->scope;
    ingot_buffer result = ingot_new_buffer(scope);
    const char *copied = value->text;
    for (const char *at = strstr(copied, "${"); at != NULL; at = strstr(at + 2, "${")) {
        const char *end = at + 2 + strcspn(at + 2, "{}\n");
        if (at > copied && at[-1] == '$') {
            ingot_append_bytes(&result, copied, (size_t)(at - 1 - copied));
            copied = at;
            continue;
        }
        if (*end != '}') {
            continue;
        }
        const char *name = ingot_copy_bytes(scope, at + 2, (size_t)(end - at - 2));
        const ingot_value *found = NULL;
        INGOT_TRY(substitution_lookup(self, name, value->place, &found));
        INGOT_TRY(literal_weigh(scope, found, depth, value->place, "a var", &self->produced));
        if (at == value->text && end[1] == '\0' && value->type == INGOT_TEXT) {
            replace_whole(scope, value, found);
            return INGOT_OK;
        }
        if (!literal_is_scalar(found)) {
            return ingot_fail_at(scope, value->place, "invalid_var",
                                 "var \"%s\" is %s, and cannot be part of a text", name,
                                 literal_describe(scope, found));
        }
        ingot_append_bytes(&result, copied, (size_t)(at - copied));
        ingot_append(&result, found->text);
        copied = end + 1;
    }
    ingot_append(&result, copied);
    value->text = result.text;
    return INGOT_OK;
}

static ingot_status substitute_scalar(substitution *self, ingot_value *value, int depth)
{
    INGOT_TRY(expand_scalar(self, value, depth));
    if (value->text != NULL) {
        ingot_map_put(self->scope, self->results, value->text, value);
    }
    return INGOT_OK;
}

bool substitution_gave(const substitution *self, const char *text)
{
    return ingot_map_get(self->scope, self->results, text) != NULL;
}

static bool has_substitution(const ingot_value *value)
{
    return value->text != NULL && strstr(value->text, "${") != NULL;
}

static ingot_status substitute_tree(substitution *self, ingot_value *value, int depth)
{
    for (size_t i = 0; i < value->items.count; i++) {
        INGOT_TRY(substitute_tree(self, value->items.items[i], depth + 1));
    }
    return has_substitution(value) ? substitute_scalar(self, value, depth) : INGOT_OK;
}

/* Says what part of a header a value is in, which decides whether it is SQL. */
typedef enum zone { ZONE_PLAIN, ZONE_HEADER, ZONE_RULES, ZONE_SQL } zone;

static zone zone_of(zone outer, const char *key)
{
    if (outer == ZONE_PLAIN || outer == ZONE_SQL || key == NULL) {
        return outer;
    }
    if (strcasecmp(key, "expression") == 0 ||
        (outer == ZONE_RULES && strcasecmp(key, "constraint") == 0)) {
        return ZONE_SQL;
    }
    if (outer == ZONE_RULES || strcasecmp(key, "audits") == 0 || strcasecmp(key, "columns") == 0 ||
        strcasecmp(key, "expectations") == 0) {
        return ZONE_RULES;
    }
    return strcasecmp(key, "pre_hooks") == 0 || strcasecmp(key, "post_hooks") == 0 ? ZONE_SQL
                                                                                   : ZONE_PLAIN;
}

static bool apply(substitution *self, ingot_value *value, zone within, int depth,
                  diagnostics *found)
{
    bool valid = true;
    for (size_t i = 0; i < value->items.count && self->produced <= TEXT_LIMIT; i++) {
        ingot_value *item = value->items.items[i];
        /* A column may be called "expression" too, but that is then a map. */
        const zone inner =
            zone_of(within, item->type == INGOT_MAPPING && within == ZONE_RULES ? NULL : item->key);
        valid &= inner == ZONE_SQL || apply(self, item, inner, depth + 1, found);
        if (!valid && diagnostics_is_full(found, item->place.file)) {
            break;
        }
    }
    return (!has_substitution(value) ||
            diagnostics_collect(found, self->scope, substitute_scalar(self, value, depth))) &&
           valid;
}

bool substitution_apply(substitution *self, ingot_value *value, diagnostics *found)
{
    self->produced = 0;
    return value == NULL || apply(self, value, ZONE_PLAIN, 0, found);
}

bool substitution_apply_to_connection(substitution *self, ingot_value *options, diagnostics *found)
{
    const size_t others = self->secrets.count;
    const bool valid = substitution_apply(self, options, found);
    self->secrets.count = others;
    return valid;
}

bool substitution_apply_to_header(substitution *self, ingot_value *header, diagnostics *found)
{
    self->produced = 0;
    return header == NULL || apply(self, header, ZONE_HEADER, 0, found);
}

ingot_value *substitution_vars(substitution *self, diagnostics *found)
{
    ingot_scope *scope = self->scope;
    ingot_value *vars = ingot_new_value(scope, INGOT_MAPPING);
    self->produced = 0;
    for (size_t i = 0; i < self->names.count && self->produced <= TEXT_LIMIT; i++) {
        var *next = ingot_map_get(scope, self->vars, self->names.items[i]);
        if (diagnostics_is_full(found, next->value->place.file)) {
            continue;
        }
        const ingot_status status = resolve(self, next, next->value->place);
        const bool is_reported =
            found->errors.count > 0 && found->errors.items[found->errors.count - 1] == next->error;
        if (status == INGOT_OK) {
            INGOT_PUSH(scope, vars->items, next->value);
        } else if (is_reported) {
            scope->error = NULL;
        } else {
            diagnostics_collect(found, scope, status);
        }
    }
    return vars;
}
