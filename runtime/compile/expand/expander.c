#include "compile/expand/expander.h"

#include "base/text.h"
#include "compile/expand/interpolation.h"
#include "compile/expand/jinja.h"
#include "sql/literal.h"

expander expander_new(ingot_scope *scope, const compile_request *request,
                      const compiled_project *compiled, diagnostics *found)
{
    substitution *values = request->project->substitution;
    if (values == NULL) {
        values = substitution_new(scope);
        substitution_define(values, request->project->vars, true);
    }
    return (expander){scope, found, values, {scope, compiled}, {scope, request, compiled, values}};
}

expansion expansion_of_body(const definition *source, const char *noun)
{
    return (expansion){.text = source->body == NULL ? "" : source->body,
                       .place = source->body_place,
                       .noun = noun,
                       .marked = source};
}

expansion expansion_of_value(const ingot_value *scalar, const char *noun)
{
    return (expansion){.text = scalar->text, .place = place_inside(scalar), .noun = noun};
}

/* Expands `text` into the same output. */
static void scan_nested(scan *self, const char *text, ingot_place place, bool generated);

/* The name in `__ref("name")`, with its vars substituted; NULL after an error. */
static const char *read_name(scan *self, ingot_token quoted, ingot_place place)
{
    ingot_scope *scope = self->expander->scope;
    ingot_buffer text = ingot_new_buffer(scope);
    for (const char *at = quoted.start + 1; at < token_end(quoted) - 1; at++) {
        at += *at == *quoted.start;
        ingot_append_bytes(&text, at, 1);
    }
    ingot_value name = {
        .size = sizeof name, .type = INGOT_TEXT, .quoted = true, .text = text.text, .place = place};
    if (!substitution_apply(self->expander->values, &name, self->expander->found)) {
        self->output->inserted += substitution_added(self->expander->values);
        self->output->failed = true;
        return NULL;
    }
    if (!scan_count_inserted(self, substitution_added(self->expander->values), place)) {
        return NULL;
    }
    return name.text == NULL ? "" : name.text;
}

static void write_reference(scan *self, const char *name, unsigned kinds, ingot_place place)
{
    const node *named = NULL;
    const ingot_status status = names_find(&self->expander->names, name, kinds, place, &named);
    scan_check(self, status);
    if (status != INGOT_OK) {
        return;
    }
    const ingot_relation *relation = named->relation;
    INGOT_PUSH(self->expander->scope, self->piece->mentions, (mention){named, place});
    if (named->kind == NODE_FUNCTION) {
        template_write(&self->output->writer, relation->sql, strlen(relation->sql), place, false);
    } else {
        const sql_hole hole = {
            .kind = HOLE_REFERENCE, .name = named->name, .alias = relation->name, .place = place};
        template_write_hole(&self->output->writer, hole, relation->sql);
    }
}

static const char *expand_reference(scan *self, ingot_token word, ingot_token argument,
                                    unsigned kinds)
{
    ingot_scope *scope = self->expander->scope;
    const ingot_token closing = lexer_next_code(token_end(argument));
    if ((*argument.start != '"' && *argument.start != '\'') || !token_is(closing, ")")) {
        ingot_fail_at(scope, scan_replace(self, word.start, token_end(word)), "sql_syntax",
                      "%.*s takes one name in quotes", (int)word.length, word.start);
        scan_check(self, ingot_hint(scope, "write %.*s(\"name\")", (int)word.length, word.start));
        return token_end(word);
    }
    const ingot_place place = scan_replace(self, word.start, token_end(closing));
    const char *name = read_name(self, argument, place);
    if (name != NULL) {
        write_reference(self, name, kinds, place);
    }
    return token_end(closing);
}

/* Expands a call such as __ref("orders") and returns its end, or NULL if `word` starts none. */
static const char *expand_builtin(scan *self, ingot_token word)
{
    static const struct {
        const char *word;
        unsigned kinds;
    } references[] = {
        {"__ref", KIND(NODE_MODEL) | KIND(NODE_SEED)},
        {"__source", KIND(NODE_SOURCE)},
        {"__seed", KIND(NODE_SEED)},
        {"__udf", KIND(NODE_FUNCTION)},
    };
    const ingot_token opening = lexer_next_code(token_end(word));
    if (!token_is(opening, "(")) {
        return NULL;
    }
    const ingot_token argument = lexer_next_code(token_end(opening));
    for (size_t i = 0; i < INGOT_COUNT(references); i++) {
        if (token_is(word, references[i].word)) {
            return expand_reference(self, word, argument, references[i].kinds);
        }
    }
    const bool is_start = token_is(word, "__cursor_start");
    if ((!is_start && !token_is(word, "__cursor_end")) || !token_is(argument, ")")) {
        return NULL;
    }
    const sql_hole hole = {.kind = is_start ? HOLE_CURSOR_START : HOLE_CURSOR_END,
                           .place = scan_replace(self, word.start, token_end(argument))};
    template_write_hole(&self->output->writer, hole,
                        is_start ? "__cursor_start()" : "__cursor_end()");
    return token_end(argument);
}

static const char *expand_macro(scan *self, const char *at)
{
    ingot_scope *scope = self->expander->scope;
    const char *name = self->generated ? NULL : macros_called_name(scope, at);
    const bool ends_operator = at > self->text && strchr("<^", at[-1]) != NULL;
    if (name == NULL || (ends_operator && !macros_exist(&self->expander->macros, name))) {
        return NULL;
    }
    const ingot_place place = scan_replace(self, at, strchr(at, '('));
    macro_call call = {at, self->places, self->piece->arguments, self->piece->dry_run};
    const char *sql = NULL;
    const ingot_status status = macros_expand(&self->expander->macros, &call, &sql);
    scan_check(self, status);
    self->pending = call.at;
    self->output->inserted += call.added;
    if (status == INGOT_OK && scan_admit(self, sql, place)) {
        scan_nested(self, sql, place, true);
    }
    return call.at;
}

static const char *expand_at_sign(scan *self, const char *at)
{
    if (at[1] == '@') {
        return interpolate_at_signs(self, at);
    }
    argument_sql nested = {0};
    const char *end = interpolate_audit_argument(self, at, &nested);
    if (nested.text != NULL) {
        scan_nested(self, nested.text, nested.place, nested.generated);
    }
    return end != NULL ? end : expand_macro(self, at);
}

/* DuckDB writes {{a: 1}: 2} for a map with a struct as its key. */
static bool opens_jinja(const char *at)
{
    if (!text_starts_with(at, "{{")) {
        return false;
    }
    const ingot_token word = lexer_next_code(at + strlen("{{"));
    return word.kind == INGOT_TOKEN_WORD && !token_is(lexer_next_code(token_end(word)), ":");
}

/* Reports markup that was pasted with the SQL from a page or another tool, and returns its end. */
static const char *refuse_markup(scan *self, const char *at)
{
    ingot_scope *scope = self->expander->scope;
    const bool is_fence = text_starts_with(at, "```");
    if (!is_fence && !opens_jinja(at)) {
        return NULL;
    }
    const char *end = at + strspn(at, is_fence ? "`" : "{");
    ingot_fail_at(scope, scan_replace(self, at, end), "sql_syntax", "%s is not SQL",
                  is_fence ? "a Markdown fence" : "Jinja");
    scan_check(self,
               ingot_set_hint(scope, is_fence ? "remove its line"
                                              : "write __ref(\"model\"), ${var} or @macro()"));
    return end;
}

/* Expands what the token starts, and returns where to go on. */
static const char *expand_token(scan *self, ingot_token token)
{
    const char *at = token.start;
    const char *end = *at == '@'                     ? expand_at_sign(self, at)
                      : at[0] == '_' && at[1] == '_' ? expand_builtin(self, token)
                      : *at == '`' || *at == '{'     ? refuse_markup(self, at)
                                                     : NULL;
    if (end != NULL) {
        self->previous = (ingot_token){.kind = INGOT_TOKEN_NUMBER};
        return end;
    }
    if (token.kind == INGOT_TOKEN_STRING || token.kind == INGOT_TOKEN_QUOTED_NAME) {
        if (!self->generated && jinja_find(at, token.length) != NULL) {
            jinja_warn(self->expander->scope, scan_replace(self, at, at), self->expander->found);
        }
        interpolate_quoted(self, token);
    } else if (*at == ';') {
        /* Each statement starts a span, so that splitting many of them stays linear. */
        scan_replace(self, at, at);
    }
    self->previous = token;
    return *at == '@' ? at + strspn(at, "@") : token_end(token);
}

static void run_scan(scan *self)
{
    const char *at = self->text;
    while (*at != '\0' && scan_goes_on(self)) {
        /* This comes before the lexer, which would take an escaped "$${" for a dollar quote. */
        const char *end = *at == '$' ? interpolate_dollar(self, at) : NULL;
        if (end != NULL) {
            self->previous = (ingot_token){.kind = INGOT_TOKEN_NUMBER};
            at = end;
            continue;
        }
        const ingot_token token = ingot_next_token(self->expander->scope, at);
        const bool is_code = token.kind != INGOT_TOKEN_SPACE && token.kind != INGOT_TOKEN_COMMENT;
        at = is_code ? expand_token(self, token) : token_end(token);
        if (self->nested && token.kind == INGOT_TOKEN_COMMENT && *at == '\0') {
            /* A final comment must not swallow what follows the inserted text. */
            const ingot_place place = scan_replace(self, at, at);
            template_write(&self->output->writer, "\n", 1, place, false);
        }
    }
    scan_replace(self, at, at);
}

static void scan_nested(scan *self, const char *text, ingot_place place, bool generated)
{
    scan inner = {.expander = self->expander,
                  .piece = self->piece,
                  .output = self->output,
                  .text = text,
                  .pending = text,
                  .places = {text, place},
                  .nested = true,
                  .generated = generated,
                  .origin = place};
    run_scan(&inner);
}

static bool expand(expander *self, expansion *piece, template_list *statements)
{
    scan_output output = {.writer = template_start(self->scope),
                          .earlier_errors = self->found->errors.count};
    scan outer = {.expander = self,
                  .piece = piece,
                  .output = &output,
                  .text = piece->text,
                  .pending = piece->text,
                  .places = {piece->text, piece->place}};
    run_scan(&outer);
    return !output.failed &&
           diagnostics_collect(
               self->found, self->scope,
               template_split(self->scope, template_finish(&output.writer), statements));
}

/* Refuses placeholders and cursor bounds. Only a model's query is given values for them later. */
static ingot_status refuse_open_spots(ingot_scope *scope, const expansion *piece,
                                      const sql_template *sql)
{
    const bool is_query = piece->marked != NULL && piece->marked->kind == DEFINITION_MODEL;
    for (size_t i = 0; !is_query && i < sql->holes.count; i++) {
        const sql_hole *hole = &sql->holes.items[i];
        if (hole->kind == HOLE_PLACEHOLDER || hole->kind == HOLE_CURSOR_START ||
            hole->kind == HOLE_CURSOR_END) {
            return ingot_fail_at(scope, hole->place, "misplaced_placeholder",
                                 "%.*s can be used only in a model's query", (int)hole->length,
                                 sql->text + hole->offset);
        }
    }
    return INGOT_OK;
}

void expand_many(expander *self, expansion *piece, template_list *statements)
{
    const size_t first = statements->count;
    expand(self, piece, statements);
    for (size_t i = first; i < statements->count; i++) {
        diagnostics_collect(self->found, self->scope,
                            refuse_open_spots(self->scope, piece, statements->items[i]));
    }
}

static ingot_status check_one(ingot_scope *scope, const expansion *piece,
                              const template_list *statements)
{
    if (statements->count == 0) {
        return ingot_fail_at(scope, piece->place, "sql_syntax", "%s is empty", piece->noun);
    }
    if (statements->count > 1) {
        const sql_template *second = statements->items[1];
        const size_t start = (size_t)(lexer_next_code(second->text).start - second->text);
        ingot_fail_at(scope, template_place(second, start), "second_statement",
                      "%s has a second statement", piece->noun);
        return ingot_hint(scope, "keep one; a model runs others as pre_hooks or post_hooks");
    }
    return refuse_open_spots(scope, piece, statements->items[0]);
}

const sql_template *expand_one(expander *self, expansion *piece)
{
    template_list statements = {0};
    const bool valid =
        expand(self, piece, &statements) &&
        diagnostics_collect(self->found, self->scope, check_one(self->scope, piece, &statements));
    return valid ? statements.items[0] : NULL;
}

const sql_template *expander_relink(const expander *self, const sql_template *sql,
                                    const node *subject)
{
    template_writer writer = template_start(self->scope);
    size_t copied = 0;
    for (size_t i = 0; i < sql->holes.count; i++) {
        sql_hole hole = sql->holes.items[i];
        const node *named =
            hole.kind != HOLE_REFERENCE
                ? NULL
                : ingot_map_get(self->scope, self->names.compiled->by_name, hole.name);
        if (named == NULL || (named != subject && hole.length == strlen(named->relation->sql) &&
                              text_starts_with(sql->text + hole.offset, named->relation->sql))) {
            continue;
        }
        template_write_part(&writer, sql, copied, hole.offset);
        copied = hole.offset + hole.length;
        hole.kind = named == subject ? HOLE_SUBJECT : HOLE_REFERENCE;
        hole.alias = named->relation->name;
        template_write_hole(&writer, hole, named->relation->sql);
    }
    if (copied == 0) {
        return sql;
    }
    template_write_part(&writer, sql, copied, sql->length);
    return template_finish(&writer);
}
