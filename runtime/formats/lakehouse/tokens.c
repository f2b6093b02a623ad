#include "formats/lakehouse/tokens.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "project/credentials.h"
#include "sql/literal.h"
#include "sql/place.h"

static ingot_status choose_environment(translation *self, const ingot_names *known,
                                       const char **environment)
{
    *environment = translation_target(self);
    const ingot_names targets = tree_keys(self->scope, ingot_get(self->document, "targets"));
    if (*environment == NULL && (targets.count == 1 || known->count == 1)) {
        *environment = targets.count == 1 ? targets.items[0] : known->items[0];
    }
    if (*environment == NULL && ingot_contains(known, "dev")) {
        *environment = "dev";
    }
    if (*environment == NULL && known->count > 0) {
        ingot_fail(self->scope, "ambiguous_target", "the project has several environments");
        return ingot_hint(self->scope, "pass --target with one of: %s",
                          ingot_join(self->scope, known, ", "));
    }
    if (known->count > 0 && !ingot_contains(known, *environment) &&
        !ingot_contains(&targets, *environment)) {
        ingot_fail(self->scope, "unknown_target", "there is no substitutions/%s.yaml",
                   *environment);
        return ingot_suggest(self->scope, *environment, known);
    }
    return INGOT_OK;
}

static bool read_environment(translation *self, const char *environment, tokens *read)
{
    ingot_scope *scope = self->scope;
    const char *file = translation_find_yaml(self, "substitutions", environment);
    ingot_value *document = NULL;
    if (file != NULL && !translation_read_yaml(self, file, &document)) {
        return false;
    }
    *read = (tokens){.translation = self,
                     .values = ingot_new_value(scope, INGOT_MAPPING),
                     .secrets = ingot_get(document, "secrets")};
    project_overlay(scope, read->values, ingot_get(document, "global"));
    project_overlay(scope, read->values, ingot_get(document, environment));
    credentials_conceal(scope, read->values);
    return true;
}

void tokens_add_target(translation *self)
{
    ingot_scope *scope = self->scope;
    ingot_names known = translation_list(self, "substitutions", ".yaml .yml");
    for (size_t i = 0; i < known.count; i++) {
        known.items[i] = path_stem(scope, known.items[i]);
    }
    const char *environment = NULL;
    tokens read;
    if (!translation_check(self, choose_environment(self, &known, &environment)) ||
        environment == NULL || !read_environment(self, environment, &read)) {
        return;
    }
    ingot_put_text(scope, self->document, "default_target", environment);
    ingot_value *targets = tree_ensure(scope, self->document, "targets", INGOT_MAPPING);
    ingot_value *target = tree_ensure(scope, targets, environment, INGOT_MAPPING);
    for (size_t i = 0; i < read.values->items.count && target->type == INGOT_MAPPING; i++) {
        /* Values that hold tokens themselves are left out here, and are expanded only where they
         * are used. */
        const ingot_value *token = read.values->items.items[i];
        ingot_value *vars = tree_ensure(scope, target, "vars", INGOT_MAPPING);
        if (literal_is_scalar(token) && strchr(token->text, '{') == NULL &&
            ingot_get(vars, token->key) == NULL) {
            ingot_put(scope, vars, token->key, token);
        }
    }
}

bool tokens_read(translation *self, tokens *read)
{
    static const char *const reserved[][2] = {{"workspace_env", "WORKSPACE_ENV"},
                                              {"logical_env", "LOGICAL_ENV"}};
    const char *environment = self->project->settings.target;
    if (!read_environment(self, environment, read)) {
        return false;
    }
    project_overlay(self->scope, read->values, self->project->vars);
    for (size_t i = 0; i < INGOT_COUNT(reserved); i++) {
        const char *given = getenv(reserved[i][1]);
        ingot_put_text(self->scope, read->values, reserved[i][0],
                       given != NULL ? given
                                     : ingot_get_text(read->values, reserved[i][0], environment));
    }
    return true;
}

typedef struct expansion {
    const tokens *tokens;
    ingot_scope *scope;
    ingot_buffer text;
    size_t work; /* bytes and tokens so far */
} expansion;

static ingot_status expand(expansion *self, const char *text, ingot_place place, int depth);

static ingot_status append_secret(expansion *self, const char *name, ingot_place place)
{
    const ingot_value *secrets = self->tokens->secrets;
    const char *slash = strchr(name, '/');
    const char *vault = slash != NULL ? ingot_copy_bytes(self->scope, name, (size_t)(slash - name))
                                      : ingot_get_text(secrets, "default_scope", NULL);
    if (vault == NULL) {
        ingot_fail_at(self->scope, place, "unknown_secret", "secret \"%s\" has no scope", name);
        return ingot_hint(self->scope, "write ${secret:scope/%s}, or set secrets.default_scope",
                          name);
    }
    ingot_append_format(&self->text, "${secret:%s/%s}",
                        ingot_get_text(ingot_get(secrets, "scopes"), vault, vault),
                        slash != NULL ? slash + 1 : name);
    return INGOT_OK;
}

static ingot_status fail_unresolved(const expansion *self, char sigil, const char *name,
                                    ingot_place place)
{
    ingot_scope *scope = self->scope;
    const tokens *known = self->tokens;
    if (sigil == '%') {
        ingot_fail_at(scope, place, "unknown_var", "unknown variable %%{%s}", name);
        return ingot_hint(scope, "define it under the flowgroup's \"variables\"");
    }
    ingot_fail_at(scope, place, "unknown_var", "unresolved token ${%s} (LHP-CFG-010)", name);
    if (ingot_get(known->configuration, name) != NULL) {
        return ingot_hint(scope,
                          "only a dotted key of a pipeline's configuration can be read: "
                          "rename it, as in ${pipeline.%s}",
                          name);
    }
    return ingot_hint(scope, "define it in substitutions/%s.yaml",
                      known->translation->project->settings.target);
}

/* `sigil` is $, %, or 0 for the old {token}. Sets `taken` unless the text is to stay as it is. */
static ingot_status append_token(expansion *self, char sigil, const char *name, ingot_place place,
                                 int depth, bool *taken)
{
    const tokens *known = self->tokens;
    *taken = sigil == '%' || !known->variables_only;
    if (!*taken) {
        return INGOT_OK;
    }
    if (sigil == '$' && text_starts_with(name, "secret:")) {
        return append_secret(self, name + strlen("secret:"), place);
    }
    const bool is_plain = strpbrk(name, ".:/-") == NULL;
    const ingot_value *value = ingot_get(sigil == '%' ? known->variables : known->values, name);
    if (value == NULL && sigil == '$' && !is_plain) {
        value = ingot_get(known->configuration, name);
    }
    if (value == NULL) {
        *taken = false;
        return sigil != 0 && is_plain ? fail_unresolved(self, sigil, name, place) : INGOT_OK;
    }
    if (!literal_is_scalar(value)) {
        return ingot_fail_at(self->scope, place, "invalid_var",
                             "token \"%s\" is %s, and cannot be part of a text", name,
                             literal_describe(self->scope, value));
    }
    if (depth >= NESTING_LIMIT) {
        return ingot_fail_at(self->scope, place, "var_cycle", "token \"%s\" refers to itself",
                             name);
    }
    self->work += strlen(value->text) + sizeof *value;
    if (self->work > TEXT_LIMIT) {
        return literal_fail_expansion(self->scope, place, "a token");
    }
    return expand(self, value->text, value->place.file != NULL ? place_inside(value) : place,
                  depth + 1);
}

static ingot_status expand(expansion *self, const char *text, ingot_place place, int depth)
{
    static const char name_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:/-";
    place_tracker tracker = {text, place};
    const char *copied = text;
    for (const char *brace = strchr(text, '{'); brace != NULL; brace = strchr(brace + 1, '{')) {
        const size_t length = strspn(brace + 1, name_characters);
        if (length == 0 || brace[length + 1] != '}') {
            continue;
        }
        const char *start = brace > copied && strchr("$%", brace[-1]) != NULL ? brace - 1 : brace;
        const char *end = brace + length + 2;
        ingot_append_bytes(&self->text, copied, (size_t)(start - copied));
        bool taken = false;
        INGOT_TRY(append_token(self, (char)(start < brace ? *start : 0),
                               ingot_copy_bytes(self->scope, brace + 1, length),
                               place_track(&tracker, start, (size_t)(end - start)), depth, &taken));
        copied = taken ? end : start;
    }
    ingot_append(&self->text, copied);
    return INGOT_OK;
}

ingot_status tokens_expand(const tokens *self, const char **text, ingot_place place)
{
    if (strchr(*text, '{') == NULL) {
        return INGOT_OK;
    }
    ingot_scope *scope = self->translation->scope;
    expansion job = {self, scope, ingot_new_buffer(scope), 0};
    INGOT_TRY(expand(&job, *text, place, 0));
    *text = job.text.text;
    return INGOT_OK;
}

bool tokens_apply(const tokens *self, ingot_value *value)
{
    bool valid = true;
    for (size_t i = 0; value != NULL && i < value->items.count; i++) {
        valid &= tokens_apply(self, value->items.items[i]);
    }
    if (value != NULL && value->text != NULL) {
        valid &= translation_check(self->translation,
                                   tokens_expand(self, &value->text, place_inside(value)));
    }
    return valid;
}
