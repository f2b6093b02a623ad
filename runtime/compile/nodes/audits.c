#include "compile/nodes/audits.h"

#include <ingot/tokens.h>

#include "base/text.h"
#include "sql/header.h"
#include "sql/lexer.h"
#include "sql/literal.h"

#define NAMING_OPTIONS                                                                             \
    INGOT_OPTION("name", INGOT_OPTION_TEXT), INGOT_OPTION("description", INGOT_OPTION_TEXT),       \
        INGOT_OPTION("severity", INGOT_OPTION_TEXT, .choices = "error warn"),                      \
        INGOT_OPTION("run_scope", INGOT_OPTION_TEXT, .choices = "final delta_and_final delta")
#define COMMON_OPTIONS NAMING_OPTIONS, INGOT_OPTION("column", INGOT_OPTION_TEXT)
#define REQUIRED(name, type, hint) INGOT_OPTION(name, type, .required = true, .help = (hint))

static const ingot_option common_options[] = {COMMON_OPTIONS, INGOT_END_OF_OPTIONS};
static const ingot_option accepted_values_options[] = {
    COMMON_OPTIONS, REQUIRED("values", INGOT_OPTION_SEQUENCE, "list the values that are allowed"),
    INGOT_END_OF_OPTIONS};
static const ingot_option relationships_options[] = {
    COMMON_OPTIONS, REQUIRED("to", INGOT_OPTION_TEXT, "name the model, seed or source"),
    REQUIRED("field", INGOT_OPTION_TEXT, "name the column that must hold each value"),
    INGOT_END_OF_OPTIONS};
static const ingot_option expression_options[] = {
    COMMON_OPTIONS, REQUIRED("expression", INGOT_OPTION_TEXT, "give a condition in quotes"),
    INGOT_END_OF_OPTIONS};
static const ingot_option combination_options[] = {
    NAMING_OPTIONS, REQUIRED("columns", INGOT_OPTION_NAMES, "list the columns of the key"),
    INGOT_END_OF_OPTIONS};
static const ingot_option row_count_options[] = {
    NAMING_OPTIONS, INGOT_OPTION("min", INGOT_OPTION_INTEGER),
    INGOT_OPTION("max", INGOT_OPTION_INTEGER), INGOT_END_OF_OPTIONS};

static const ingot_option generic_file_options[] = {
    NAMING_OPTIONS, INGOT_OPTION("defaults", INGOT_OPTION_MAPPING), INGOT_END_OF_OPTIONS};
static const ingot_option singular_file_options[] = {
    NAMING_OPTIONS, INGOT_OPTION("enabled", INGOT_OPTION_BOOLEAN), INGOT_END_OF_OPTIONS};

typedef struct builtin {
    const char *name;
    const ingot_option *options;
    audit_kind kind;
    bool needs_column;
} builtin;

static const builtin builtins[] = {
    {"not_null", common_options, AUDIT_NOT_NULL, true},
    {"unique", common_options, AUDIT_UNIQUE, true},
    {"accepted_values", accepted_values_options, AUDIT_ACCEPTED_VALUES, true},
    {"relationships", relationships_options, AUDIT_RELATIONSHIPS, true},
    {"expression_is_true", expression_options, AUDIT_EXPRESSION, false},
    {"unique_combination", combination_options, AUDIT_UNIQUE, false},
    {"row_count", row_count_options, AUDIT_ROW_COUNT, false},
};

struct generic_audit {
    const definition *definition;
    const ingot_value *header; /* checked; NULL if it is invalid */
    option_list options;
    bool is_expanded;
};

/* One entry of an `audits` list. */
typedef struct usage {
    const char *word;
    ingot_place place;
    ingot_value *arguments;
    const char *column; /* that it is listed under, or NULL */
} usage;

/* A generic audit takes the arguments that its SQL uses. */
static option_list find_arguments(ingot_scope *scope, const char *sql)
{
    option_list options = {0};
    options_add(scope, &options, common_options);
    ingot_map *seen = ingot_new_map(scope);
    for (ingot_token token = ingot_first_token(scope, sql); token.kind != INGOT_TOKEN_END;
         token = ingot_first_token(scope, token_end(token))) {
        const char *name = token.start + 1 + (*token.start == '@' && token.start[1] == '\'');
        const size_t length = *token.start == '@' ? macros_name_length(name) : 0;
        name = length == 0 ? NULL : text_lower(scope, ingot_copy_bytes(scope, name, length));
        if (name != NULL && ingot_map_get(scope, seen, name) == NULL &&
            strcmp(name, "relation") != 0) {
            ingot_map_put(scope, seen, name, name);
            INGOT_PUSH(scope, options,
                       INGOT_MAKE(scope, ingot_option, .name = name, .type = INGOT_OPTION_ANY));
        }
    }
    return options;
}

static const ingot_value *check_file_header(const compiler *self, const definition *file,
                                            const ingot_option *table)
{
    ingot_value *header = file->header == NULL ? ingot_new_value(self->scope, INGOT_MAPPING)
                                               : ingot_copy_value(self->scope, file->header);
    const char *owner = ingot_format(self->scope, "audit \"%s\"", file->name);
    return !file->broken && options_check_table(self->scope, table, owner, header, self->found)
               ? header
               : NULL;
}

void audits_prepare(compiler *self)
{
    ingot_scope *scope = self->scope;
    self->generic_audits = ingot_new_map(scope);
    for (size_t i = 0; i < self->project->definitions.count; i++) {
        const definition *file = self->project->definitions.items[i];
        if (file->kind != DEFINITION_GENERIC_AUDIT) {
            continue;
        }
        const struct generic_audit *first = ingot_map_get(scope, self->generic_audits, file->name);
        if (first != NULL) {
            compiler_check(self, compiler_fail_duplicate(self, first->definition, file));
            continue;
        }
        struct generic_audit *made = INGOT_NEW(scope, struct generic_audit);
        *made = (struct generic_audit){file, check_file_header(self, file, generic_file_options),
                                       find_arguments(scope, file->body == NULL ? "" : file->body)};
        ingot_map_put(scope, self->generic_audits, file->name, made);
        INGOT_PUSH(scope, self->generic_audit_names, file->name);
    }
}

/* `word`, `word (arguments)`, or in YAML and TOML `word: {arguments}`. */
static ingot_status read_usage(ingot_scope *scope, const ingot_value *item, const char *column,
                               usage *used)
{
    const bool is_keyed = item->type == INGOT_MAPPING && item->items.count == 1;
    const ingot_value *arguments = is_keyed ? item->items.items[0] : item;
    *used = (usage){is_keyed ? arguments->key : item->text,
                    is_keyed ? arguments->key_place : item->place};
    if (used->word == NULL ||
        (is_keyed && arguments->type != INGOT_MAPPING && arguments->type != INGOT_NULL)) {
        ingot_fail_at(scope, item->place, "invalid_option", "%s is not an audit",
                      literal_describe(scope, item));
        return ingot_hint(scope,
                          "write `name (argument value)`, or in YAML `- name: {argument: value}`");
    }
    used->arguments = INGOT_MAKE(scope, ingot_value, .type = INGOT_MAPPING, .place = used->place);
    for (size_t i = 0; i < arguments->items.count; i++) {
        INGOT_PUSH(scope, used->arguments->items, arguments->items.items[i]);
    }
    used->column = column;
    return INGOT_OK;
}

/* Looks for a setting where the audit is used, then in the audit's file, then in the project. */
static const char *setting(const compiler *self, const ingot_value *arguments,
                           const ingot_value *file_header, const char *key, const char *project_key)
{
    const ingot_value *settings = ingot_get(self->project->document, "settings");
    const char *fallback =
        project_key == NULL ? "final" : ingot_get_text(settings, project_key, "");
    return ingot_get_text(arguments, key, ingot_get_text(file_header, key, fallback));
}

/* An audit of the relation as a whole would be wrong on a delta, so it runs on one only if it asks
 * to. */
static audit *new_audit(const compiler *self, audit_kind kind, const usage *used,
                        const ingot_value *file_header, bool judges_whole)
{
    const ingot_value *arguments = used->arguments;
    const char *severity =
        setting(self, arguments, file_header, "severity", "default_audit_severity");
    const char *run_scope = setting(self, arguments, file_header, "run_scope",
                                    judges_whole ? NULL : "default_audit_run_scope");
    audit *made = INGOT_NEW(self->scope, audit);
    *made = (audit){
        .kind = kind,
        .name = ingot_get_text(arguments, "name", ingot_get_text(file_header, "name", used->word)),
        .column = ingot_get_text(arguments, "column", used->column),
        .place = used->place,
        .blocks = !ingot_equal(severity, "warn"),
        .on_delta = !ingot_equal(run_scope, "final"),
        .delta_only = ingot_equal(run_scope, "delta"),
        .arguments = arguments,
    };
    return made;
}

static void attach(compiler *self, draft *owner, audit *made, const mention_list *mentions)
{
    ingot_scope *scope = self->scope;
    cross_audit crossing = {made};
    ingot_map *seen = mentions->count == 0 ? NULL : ingot_new_map(scope);
    for (size_t i = 0; i < mentions->count; i++) {
        const node *named = mentions->items[i].named;
        if (named == &owner->node) {
            continue;
        }
        INGOT_PUSH(scope, crossing.mentions, mentions->items[i]);
        if (named->kind != NODE_FUNCTION && ingot_map_get(scope, seen, named->name) == NULL) {
            ingot_map_put(scope, seen, named->name, named);
            INGOT_PUSH(scope, made->inputs, named);
        }
    }
    if (made->sql != NULL) {
        made->sql = expander_relink(&self->expander, made->sql, &owner->node);
    }
    if (crossing.mentions.count > 0) {
        INGOT_PUSH(scope, owner->cross_audits, crossing);
    }
    INGOT_PUSH(scope, owner->node.audits, made);
}

static void expand_for(compiler *self, draft *owner, audit *made, expansion *piece)
{
    ingot_value *arguments = ingot_copy_value(self->scope, made->arguments);
    ingot_put_text(self->scope, arguments, "column", made->column);
    piece->audited = &owner->node;
    piece->arguments = literal_index(self->scope, arguments);
    piece->usage = made->place;
    made->sql = expand_one(&self->expander, piece);
    attach(self, owner, made, &piece->mentions);
}

static void add_generic(compiler *self, draft *owner, struct generic_audit *generic,
                        const usage *used)
{
    ingot_scope *scope = self->scope;
    const char *title = ingot_format(scope, "audit \"%s\"", used->word);
    if (generic->header == NULL ||
        !options_check(scope, &generic->options, title, used->arguments, self->found)) {
        return;
    }
    const ingot_value *defaults = ingot_get(generic->header, "defaults");
    const ingot_map *given = literal_index(scope, used->arguments);
    for (size_t i = 0; defaults != NULL && i < defaults->items.count; i++) {
        ingot_value *fallback = ingot_copy_value(scope, defaults->items.items[i]);
        fallback->key = text_lower(scope, fallback->key);
        if (ingot_map_get(scope, given, fallback->key) == NULL) {
            INGOT_PUSH(scope, used->arguments->items, fallback);
        }
    }
    generic->is_expanded = true;
    expansion piece = expansion_of_body(generic->definition, "the audit");
    expand_for(self, owner, new_audit(self, AUDIT_QUERY, used, generic->header, false), &piece);
}

static ingot_status find_other(compiler *self, audit *made, mention_list *mentions)
{
    ingot_scope *scope = self->scope;
    const ingot_value *to = ingot_get(made->arguments, "to");
    const char *name = to->text;
    /* YAML has no calls, so a reference arrives as text. */
    ingot_value *call = NULL;
    if (text_starts_with(name, "__") && text_ends_with(name, ")") &&
        header_parse_value(scope, name, to->place, &call) == INGOT_OK && call->items.count == 1 &&
        literal_is_scalar(call->items.items[0])) {
        name = call->items.items[0]->text;
    }
    INGOT_TRY(names_find(&self->expander.names, name, ANY_RELATION, to->place, &made->other));
    INGOT_PUSH(scope, *mentions, (mention){made->other, to->place});
    return INGOT_OK;
}

static ingot_status check_builtin(ingot_scope *scope, const builtin *known, const audit *made)
{
    const ingot_value *list =
        ingot_get(made->arguments, known->kind == AUDIT_UNIQUE ? "columns" : "values");
    const ingot_value *least = ingot_get(made->arguments, "min");
    const ingot_value *most = ingot_get(made->arguments, "max");
    if (known->needs_column && made->column == NULL) {
        ingot_fail_at(scope, made->place, "missing_key", "audit \"%s\" needs a column",
                      known->name);
        return ingot_hint(scope, "list it under a column, or write `%s (column NAME)`",
                          known->name);
    }
    if (list != NULL && list->type == INGOT_SEQUENCE && list->items.count == 0) {
        return ingot_fail_at(scope, list->place, "invalid_option",
                             "\"%s\" of audit \"%s\" is empty", list->key, known->name);
    }
    for (size_t i = 0; list != NULL && i < list->items.count; i++) {
        const ingot_value *item = list->items.items[i];
        if (item->type != INGOT_NULL && !literal_is_scalar(item)) {
            return ingot_fail_at(scope, item->place, "invalid_option",
                                 "an accepted value cannot be %s", literal_describe(scope, item));
        }
    }
    if (known->kind == AUDIT_ROW_COUNT && least == NULL && most == NULL) {
        return ingot_fail_at(scope, made->place, "missing_key",
                             "audit \"row_count\" needs `min`, `max` or both");
    }
    if (least != NULL && most != NULL && least->integer > most->integer) {
        return ingot_fail_at(scope, least->place, "invalid_option",
                             "\"min\" of audit \"row_count\" is above its \"max\"");
    }
    return INGOT_OK;
}

static ingot_status add_builtin(compiler *self, draft *owner, const builtin *known, usage *used)
{
    ingot_scope *scope = self->scope;
    used->word = known->name;
    const bool is_plain = used->arguments->items.count == 0 && known->options == common_options;
    if (!is_plain && !options_check_table(scope, known->options,
                                          ingot_format(scope, "audit \"%s\"", known->name),
                                          used->arguments, self->found)) {
        return INGOT_OK;
    }
    audit *made = new_audit(self, known->kind, used, NULL, known->kind == AUDIT_ROW_COUNT);
    if (known->options == combination_options || known->options == row_count_options) {
        made->column = NULL;
    }
    INGOT_TRY(check_builtin(scope, known, made));
    if (known->kind == AUDIT_EXPRESSION) {
        expansion piece =
            expansion_of_value(ingot_get(used->arguments, "expression"), "the expression");
        expand_for(self, owner, made, &piece);
        return INGOT_OK;
    }
    mention_list mentions = {0};
    INGOT_TRY(known->kind == AUDIT_RELATIONSHIPS ? find_other(self, made, &mentions) : INGOT_OK);
    attach(self, owner, made, &mentions);
    return INGOT_OK;
}

static ingot_status add_audit(compiler *self, draft *owner, const ingot_value *item,
                              const char *column)
{
    ingot_scope *scope = self->scope;
    usage used;
    INGOT_TRY(read_usage(scope, item, column, &used));
    struct generic_audit *generic = ingot_map_get(scope, self->generic_audits, used.word);
    if (generic == NULL && self->generic_audit_names.count > 0) {
        generic = ingot_map_get(scope, self->generic_audits, text_lower(scope, used.word));
    }
    if (generic != NULL) {
        add_generic(self, owner, generic, &used);
        return INGOT_OK;
    }
    for (size_t i = 0; i < INGOT_COUNT(builtins); i++) {
        if (strcasecmp(builtins[i].name, used.word) == 0) {
            return add_builtin(self, owner, &builtins[i], &used);
        }
    }
    ingot_names names = {0};
    for (size_t i = 0; i < INGOT_COUNT(builtins) + self->generic_audit_names.count; i++) {
        INGOT_PUSH(scope, names,
                   i < INGOT_COUNT(builtins)
                       ? builtins[i].name
                       : self->generic_audit_names.items[i - INGOT_COUNT(builtins)]);
    }
    ingot_fail_at(scope, used.place, "unknown_audit", "unknown audit \"%s\"", used.word);
    return ingot_suggest(scope, used.word, &names);
}

static void add_audits(compiler *self, draft *owner, const ingot_value *list, const char *column)
{
    for (size_t i = 0; list != NULL && i < list->items.count &&
                       !diagnostics_is_full(self->found, list->place.file);
         i++) {
        compiler_check(self, add_audit(self, owner, list->items.items[i], column));
    }
}

void audits_read(compiler *self, draft *made)
{
    for (size_t i = 0; i < made->node.columns.count; i++) {
        add_audits(self, made, made->column_audits.items[i], made->node.columns.items[i]->name);
    }
    add_audits(self, made, draft_entry(made, "audits", INGOT_SEQUENCE), NULL);
}

/* Such an error is no mistake in an unused audit. The models that use it may be disabled along with
 * what it reads, or belong to another environment. */
static bool depends_on_use(const ingot_error *error)
{
    return ingot_equal(error->code, "disabled_reference") ||
           ingot_equal(error->code, "unset_variable") || ingot_equal(error->code, "unknown_secret");
}

static void rehearse(compiler *self, const definition *file)
{
    ingot_scope *scope = self->scope;
    const node nobody = {.name = file->name,
                         .relation = ingot_new_relation(scope, NULL, file->name)};
    expansion piece = expansion_of_body(file, "the audit");
    piece.audited = &nobody;
    piece.arguments = ingot_new_map(scope);
    piece.dry_run = true;
    error_list *errors = &self->found->errors;
    size_t kept = errors->count;
    expand_one(&self->expander, &piece);
    for (size_t i = kept; i < errors->count; i++) {
        errors->items[kept] = errors->items[i];
        kept += !depends_on_use(errors->items[i]);
    }
    errors->count = kept;
}

void audits_check_unused(compiler *self)
{
    for (size_t i = 0; i < self->generic_audit_names.count; i++) {
        const struct generic_audit *generic =
            ingot_map_get(self->scope, self->generic_audits, self->generic_audit_names.items[i]);
        if (!generic->is_expanded && !generic->definition->broken) {
            rehearse(self, generic->definition);
        }
    }
}

static draft *find_most_downstream(const mention_list *mentions, const graph_order *order)
{
    const node *last = NULL;
    for (size_t i = 0; i < mentions->count; i++) {
        const node *named = mentions->items[i].named;
        const int gain =
            last == NULL ? 1 : (named->kind == NODE_MODEL) - (last->kind == NODE_MODEL);
        if (named->kind != NODE_FUNCTION &&
            (gain > 0 ||
             (gain == 0 && order->position[named->index] > order->position[last->index]))) {
            last = named;
        }
    }
    return draft_of(last);
}

static void attach_singular(compiler *self, const definition *file, const graph_order *order)
{
    const ingot_value *header = check_file_header(self, file, singular_file_options);
    if (header == NULL || !ingot_get_boolean(header, "enabled", true)) {
        return;
    }
    const usage used = {file->name, file->place, ingot_new_value(self->scope, INGOT_MAPPING)};
    audit *made = new_audit(self, AUDIT_QUERY, &used, header, true);
    made->singular = true;
    expansion piece = expansion_of_body(file, "the audit");
    made->sql = expand_one(&self->expander, &piece);
    draft *owner = find_most_downstream(&piece.mentions, order);
    if (owner != NULL) {
        attach(self, owner, made, &piece.mentions);
    } else if (made->sql != NULL) {
        ingot_fail_at(self->scope, file->place, "unattached_audit",
                      "audit \"%s\" refers to no model, so it would never run", file->name);
        compiler_check(self, ingot_hint(self->scope, "name what it checks with __ref(\"model\")"));
    }
}

void audits_attach_singular(compiler *self, const graph_order *order)
{
    for (size_t i = 0; i < self->project->definitions.count; i++) {
        const definition *file = self->project->definitions.items[i];
        if (file->kind == DEFINITION_SINGULAR_AUDIT) {
            attach_singular(self, file, order);
        }
    }
}
