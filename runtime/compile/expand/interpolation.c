#include "compile/expand/interpolation.h"

#include <ctype.h>

#include "base/text.h"
#include "sql/literal.h"

/* The string or quoted name that a variable appears inside. */
typedef struct enclosure {
    char quote;       /* doubled when a value has it; 0 between dollar quotes */
    bool backslashes; /* an E'' string */
} enclosure;

static ingot_scope *scope_of(const scan *self)
{
    return self->expander->scope;
}

/* Writes a value as SQL. A list becomes its items with commas between them, and a map becomes
 * JSON. */
static const char *render(ingot_scope *scope, const ingot_value *value, bool quoted)
{
    if (value->type == INGOT_SEQUENCE) {
        ingot_buffer items = ingot_new_buffer(scope);
        for (size_t i = 0; i < value->items.count; i++) {
            ingot_append(&items, i == 0 ? "" : ", ");
            ingot_append(&items, render(scope, value->items.items[i], quoted));
        }
        return items.text;
    }
    if (value->type == INGOT_CALL && !quoted) {
        const ingot_value arguments = {.type = INGOT_SEQUENCE, .items = value->items};
        return ingot_format(scope, "%s(%s)", value->text,
                            render(scope, &arguments, text_starts_with(value->text, "__")));
    }
    const char *text = value->type == INGOT_MAPPING ? ingot_to_json(scope, value) : value->text;
    return quoted || text == NULL ? ingot_sql(scope, "%L", text) : text;
}

static const char *escape(ingot_scope *scope, const char *text, const enclosure *within)
{
    const bool always_escapes = ingot_dialect_has(scope->dialect, INGOT_BACKSLASH_ESCAPES);
    ingot_buffer escaped = ingot_new_buffer(scope);
    for (const char *at = text; *at != '\0'; at++) {
        if (*at == within->quote || (within->backslashes && *at == '\\')) {
            ingot_append_bytes(&escaped, within->backslashes && always_escapes ? "\\" : at, 1);
        }
        ingot_append_bytes(&escaped, at, 1);
    }
    return escaped.text;
}

static void write_value(scan *self, const ingot_value *value, bool quoted, const enclosure *within,
                        ingot_place place)
{
    ingot_scope *scope = scope_of(self);
    template_writer *writer = &self->output->writer;
    const char *text = render(scope, value, false);
    if (!scan_admit(self, text, place)) {
        return;
    }
    text = within != NULL ? escape(scope, text, within)
           : quoted       ? render(scope, value, true)
                          : text;
    template_write(writer, text, strlen(text), place, false);
}

static ingot_status lookup_context(const scan *self, const char *key, ingot_place place,
                                   const ingot_value **value)
{
    ingot_scope *scope = scope_of(self);
    const node *hooked = self->piece->hooked;
    if (hooked == NULL) {
        return ingot_fail_at(scope, place, "misplaced_context",
                             "@@CTX:%s can be used only in hooks", key);
    }
    const ingot_settings *settings = &self->expander->names.compiled->project->settings;
    const char *keys[] = {"destination.qualified",
                          "destination.schema",
                          "destination.table",
                          "model.name",
                          "run.id",
                          "run.target"};
    const char *texts[] = {hooked->relation->sql, hooked->relation->schema, hooked->relation->name,
                           hooked->name,          settings->run_id,         settings->target};
    for (size_t i = 0; i < INGOT_COUNT(keys); i++) {
        if (strcmp(keys[i], key) == 0) {
            *value = ingot_new_text(scope, texts[i]);
            return INGOT_OK;
        }
    }
    ingot_fail_at(scope, place, "unknown_var", "unknown context key \"%s\"", key);
    return ingot_suggest(scope, key, &(ingot_names){keys, INGOT_COUNT(keys), 0});
}

static const char *substitute(scan *self, const char *start, const char *end, const char *name,
                              bool quoted, const enclosure *within)
{
    const ingot_place place = scan_replace(self, start, end);
    const ingot_value *value = NULL;
    const ingot_status status =
        text_starts_with(name, "CTX:")
            ? lookup_context(self, name + strlen("CTX:"), place, &value)
            : substitution_lookup(self->expander->values, name, place, &value);
    scan_check(self, status);
    if (status == INGOT_OK) {
        write_value(self, value, quoted, within, place);
    }
    return end;
}

/* Returns the "}" that closes the `${` at `at`, or NULL unless the text between could be a name. */
static const char *find_brace(const char *at)
{
    const char *end = at + 2;
    while (isalnum((unsigned char)*end) || (unsigned char)*end >= 0x80 ||
           (*end != '\0' && strchr("_-.:/", *end) != NULL)) {
        end++;
    }
    return at[0] == '$' && end > at + 2 && *end == '}' ? end : NULL;
}

static const char *dollar(scan *self, const char *at, const enclosure *within)
{
    if (text_starts_with(at, "$${")) {
        /* In code, $${"a": 1}$$ and $${a}$$ are dollar-quoted strings. */
        const char *brace = find_brace(at + 1);
        if (within == NULL && (brace == NULL || text_starts_with(brace, "}$$"))) {
            return NULL;
        }
        scan_replace(self, at, at + 1);
        return at + strlen("$${");
    }
    const char *brace = at[1] == '{' ? find_brace(at) : NULL;
    if (brace == NULL) {
        return NULL;
    }
    const char *name = ingot_copy_bytes(scope_of(self), at + 2, (size_t)(brace - at - 2));
    const bool is_ours = strncasecmp(name, "ENV:", strlen("ENV:")) == 0 ||
                         strncasecmp(name, "secret:", strlen("secret:")) == 0 ||
                         strpbrk(name, ".:/") == NULL;
    return is_ours ? substitute(self, at, brace + 1, name, false, within) : NULL;
}

const char *interpolate_dollar(scan *self, const char *at)
{
    return self->generated ? NULL : dollar(self, at, NULL);
}

/* The length of `name`, `ENV:NAME` or `CTX:noun.field`. */
static size_t var_name_length(const char *at)
{
    const bool is_context = text_starts_with(at, "CTX:");
    const size_t prefix = is_context || text_starts_with(at, "ENV:") ? strlen("ENV:") : 0;
    const size_t length = prefix + macros_name_length(at + prefix);
    return is_context && at[length] == '.' ? length + 1 + macros_name_length(at + length + 1)
                                           : length;
}

/* `@@` is also an operator, so an unknown name is an error only where no operator could stand. */
static const char *var(scan *self, const char *at, const enclosure *within)
{
    const bool quoted = within == NULL && at[2] == '\'';
    const size_t length = var_name_length(at + 2 + quoted);
    const char *end = at + 2 + quoted + length;
    if (length == 0 || (quoted && *end != '\'')) {
        return NULL;
    }
    const char *name = ingot_copy_bytes(scope_of(self), at + 2 + quoted, length);
    const bool is_known =
        strchr(name, ':') != NULL || substitution_has_var(self->expander->values, name);
    if (!is_known && (within != NULL || scan_follows_value(self) || *end == '(')) {
        return NULL;
    }
    return substitute(self, at, end + quoted, name, quoted, within);
}

static const char *placeholder(scan *self, const char *at, const enclosure *within)
{
    const size_t length = macros_name_length(at + 3);
    const char *name = ingot_copy_bytes(scope_of(self), at + 3, length);
    const bool is_declared = self->piece->placeholders != NULL &&
                             ingot_map_get(scope_of(self), self->piece->placeholders, name) != NULL;
    if (length == 0 || (!is_declared && (within != NULL || scan_follows_value(self)))) {
        return NULL;
    }
    const char *end = at + 3 + length;
    const sql_hole hole = {
        .kind = HOLE_PLACEHOLDER, .name = name, .place = scan_replace(self, at, end)};
    template_write_hole(&self->output->writer, hole, ingot_format(scope_of(self), "@@@%s", name));
    return end;
}

static const char *at_signs(scan *self, const char *at, const enclosure *within)
{
    const size_t count = strspn(at, "@");
    return count == 3                       ? placeholder(self, at, within)
           : count == 2 && !self->generated ? var(self, at, within)
                                            : NULL;
}

const char *interpolate_at_signs(scan *self, const char *at)
{
    return at_signs(self, at, NULL);
}

/* Checks that the string written from `start` on is still one token. A value could end it early
 * inside dollar quotes or after a backslash, where escaping does not help. */
static ingot_status check_enclosed(scan *self, ingot_token token, size_t start, ingot_place place)
{
    const ingot_buffer *written = &self->output->writer.text;
    scan_replace(self, token_end(token), token_end(token));
    const ingot_token result = ingot_next_token(scope_of(self), written->text + start);
    if (self->output->failed ||
        (!result.unterminated && start + result.length == written->length)) {
        return INGOT_OK;
    }
    ingot_fail_at(scope_of(self), place, "invalid_var",
                  "a value would end the string that it is in");
    return ingot_hint(scope_of(self),
                      "use plain quotes, or dollar quotes with another tag, such as $text$");
}

static bool reads_backslashes(const ingot_scope *scope, ingot_token token)
{
    const char first = *token.start;
    const bool is_plain = token.kind == INGOT_TOKEN_STRING && (first == '\'' || first == '"');
    return first == 'e' || first == 'E' ||
           (is_plain && ingot_dialect_has(scope->dialect, INGOT_BACKSLASH_ESCAPES));
}

void interpolate_quoted(scan *self, ingot_token token)
{
    if (token.unterminated || (memmem(token.start, token.length, "${", 2) == NULL &&
                               memmem(token.start, token.length, "@@", 2) == NULL)) {
        return;
    }
    const ingot_place place = scan_replace(self, token.start, token.start);
    const size_t start = self->output->writer.text.length;
    const char *at = token.start;
    const bool has_prefix = isalpha((unsigned char)*at);
    enclosure within = {.backslashes = reads_backslashes(scope_of(self), token)};
    size_t delimiter = 1;
    if (*at == '$') {
        delimiter = strcspn(at + 1, "$") + 2;
    } else {
        within.quote = at[has_prefix];
    }
    const char *end_of_text = token_end(token) - delimiter;
    for (at += delimiter + has_prefix; at < end_of_text && scan_goes_on(self);) {
        const char *end = *at == '@'                       ? at_signs(self, at, &within)
                          : *at == '$' && !self->generated ? dollar(self, at, &within)
                                                           : NULL;
        at = end != NULL ? end : at + (*at == '@' ? strspn(at, "@") : 1);
    }
    scan_check(self, check_enclosed(self, token, start, place));
}

static void write_audit_argument(scan *self, const ingot_value *value, bool quoted,
                                 ingot_place place, argument_sql *nested)
{
    ingot_scope *scope = scope_of(self);
    const bool is_expression = ingot_equal(value->key, "expression") && literal_is_scalar(value);
    if (quoted) {
        ingot_value *copy = ingot_copy_value(scope, value);
        self->output->failed |= is_expression && !substitution_apply(self->expander->values, copy,
                                                                     self->expander->found);
        write_value(self, copy, true, NULL, place);
    } else if (ingot_equal(value->key, "column")) {
        const sql_hole hole = {.kind = HOLE_COLUMN, .name = value->text, .place = place};
        template_write_hole(&self->output->writer, hole, ingot_sql(scope, "%I", value->text));
    } else {
        const char *text = render(scope, value, false);
        if (scan_admit(self, text, place)) {
            *nested = (argument_sql){text, is_expression ? place_inside(value) : value->place,
                                     !is_expression};
        }
    }
}

const char *interpolate_audit_argument(scan *self, const char *at, argument_sql *nested)
{
    ingot_scope *scope = scope_of(self);
    const node *audited = self->piece->audited;
    const bool quoted = at[1] == '\'';
    const size_t length = audited == NULL ? 0 : macros_name_length(at + 1 + quoted);
    if (length == 0 || (quoted && at[2 + length] != '\'')) {
        return NULL;
    }
    const char *end = at + 1 + length + (quoted ? 2 : 0);
    const char *name = ingot_copy_bytes(scope, at + 1 + quoted, length);
    /* An argument's own text may name the column, but no other argument, so nothing recurses. */
    const ingot_value *value =
        !self->nested || strcmp(name, "column") == 0
            ? ingot_map_get(scope, self->piece->arguments, text_lower(scope, name))
            : NULL;
    if (value != NULL) {
        write_audit_argument(self, value, quoted, scan_replace(self, at, end), nested);
    } else if (!quoted && strcmp(name, "relation") == 0) {
        const sql_hole hole = {.kind = HOLE_SUBJECT,
                               .name = audited->name,
                               .alias = audited->relation->name,
                               .place = scan_replace(self, at, end)};
        template_write_hole(&self->output->writer, hole, audited->relation->sql);
    } else if (self->nested || macros_called_name(scope, at) != NULL ||
               (at > self->text && strchr("<^", at[-1]) != NULL)) {
        return NULL;
    } else if (self->piece->dry_run) {
        write_value(self, &(ingot_value){0}, false, NULL, scan_replace(self, at, end));
    } else {
        const ingot_place used = scan_replace(self, at, end);
        ingot_fail_at(scope, self->piece->usage, "missing_key",
                      "missing argument \"%s\" for an audit of \"%s\"", name, audited->name);
        scan_check(self, ingot_hint(scope, "it is used at %s", place_format(scope, used)));
    }
    return end;
}
