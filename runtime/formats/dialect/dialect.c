#include "formats/dialect/dialect.h"

#include <ingot/tokens.h>

#include <stdlib.h>

#include "base/text.h"
#include "sql/lexer.h"

const char *dialect_choose(const translation *self, const char *name, const char *usual)
{
    static const char *const synonyms[][2] = {{"postgresql", "postgres"}, {"databricks", "spark"}};
    if (name == NULL) {
        name = ingot_get_text(self->request->arguments, "dialect", getenv("INGOT_DIALECT"));
    }
    name = name != NULL && name[0] != '\0' ? text_lower(self->scope, name) : usual;
    for (size_t i = 0; i < INGOT_COUNT(synonyms); i++) {
        name = ingot_equal(name, synonyms[i][0]) ? synonyms[i][1] : name;
    }
    return name;
}

const char *dialect_of_connection(const translation *self, const char *connection)
{
    for (size_t i = 0; i < self->project->connections.count; i++) {
        const connection_definition *candidate = self->project->connections.items[i];
        if (ingot_equal(candidate->name, connection)) {
            const component *found =
                registry_find(self->plugins, COMPONENT_ADAPTER, candidate->adapter);
            return found != NULL ? ((const ingot_adapter *)found->descriptor)->dialect : NULL;
        }
    }
    return NULL;
}

bool dialect_is_lexable(const char *dialect)
{
    return ingot_equal(dialect, "duckdb") || ingot_equal(dialect, "postgres");
}

static ingot_status give_remedy(ingot_scope *scope, dialect_pair dialects, const char *hint)
{
    return ingot_hint(scope,
                      "%s; or, if the project's SQL is written for %s, pass --dialect %s or set "
                      "INGOT_DIALECT",
                      hint != NULL ? hint : "write it with what docs/dialects.md lists",
                      dialects.to, dialects.to);
}

/* The scope's error says why the SQL was not translated. */
static ingot_status refuse(ingot_scope *scope, dialect_pair dialects, ingot_token doubt,
                           ingot_place place)
{
    const ingot_error cause = *scope->error;
    const char *subject =
        doubt.kind == INGOT_TOKEN_END
            ? "the end of this SQL"
            : ingot_format(scope, "the SQL at `%.*s`", (int)doubt.length, doubt.start);
    ingot_fail_at(scope, place, "other_dialect", "%s is %s's, and may mean something else on %s",
                  subject, dialects.from, dialects.to);
    ingot_detail(scope, "it could not be translated: %s", cause.message);
    return give_remedy(scope, dialects, cause.hint);
}

static ingot_status refuse_construct(ingot_scope *scope, dialect_pair dialects,
                                     const sql_template *sql, ingot_token doubt,
                                     const ingot_value *answer)
{
    const char *word = ingot_get_text(answer, "word", "");
    ingot_token token = doubt;
    while (token.kind != INGOT_TOKEN_END && !token_is(token, word)) {
        token = ingot_token_after(scope, token);
    }
    const char *start = token.kind != INGOT_TOKEN_END ? token.start : doubt.start;
    ingot_fail_at(scope, template_place(sql, (size_t)(start - sql->text)), "other_dialect",
                  "%s is not translated from %s to %s", ingot_get_text(answer, "refused", ""),
                  dialects.from, dialects.to);
    ingot_detail(scope, "Only what is known to give the same values is translated.");
    return give_remedy(scope, dialects, ingot_get_text(answer, "hint", NULL));
}

/* PostgreSQL adds reals in single precision, and the other engines in double. A real times 1 is a
 * double, and any other number is itself. `sql` is portable, so its brackets are few and paired. */
static const sql_template *widen_sums(ingot_scope *scope, const sql_template *sql)
{
    template_writer writer = template_start(scope);
    INGOT_LIST(bool) brackets = {0}; /* of each open one: whether it is a sum's */
    size_t copied = 0;
    for (ingot_scanner at = ingot_scan(scope, sql->text); ingot_scanning(&at); ingot_advance(&at)) {
        const char *insertion = NULL;
        const char *place = at.token.start;
        if (ingot_at(&at, "(")) {
            const ingot_token next = ingot_peek(&at);
            const bool is_sum =
                ingot_token_in(at.previous, "sum") && !ingot_token_in(next, "select");
            INGOT_PUSH(scope, brackets, is_sum);
            place = ingot_token_end(ingot_token_in(next, "distinct") ? next : at.token);
            insertion = is_sum ? "(" : NULL;
        } else if (ingot_at(&at, ")") && brackets.count > 0) {
            insertion = brackets.items[--brackets.count] ? ") * 1" : NULL;
        }
        if (insertion != NULL) {
            const size_t offset = (size_t)(place - sql->text);
            template_write_part(&writer, sql, copied, offset);
            template_write(&writer, insertion, strlen(insertion), template_place(sql, offset),
                           false);
            copied = offset;
        }
    }
    template_write_part(&writer, sql, copied, sql->length);
    return copied > 0 ? template_finish(&writer) : sql;
}

ingot_status dialect_translate(translation *self, dialect_pair dialects, sql_form form,
                               const sql_template **sql)
{
    ingot_scope *scope = self->scope;
    const char *text = (*sql)->text;
    const ingot_token first = ingot_first_token(scope, text);
    ingot_token doubt;
    if (dialects.from == NULL || dialects.to == NULL || ingot_equal(dialects.from, dialects.to) ||
        first.kind == INGOT_TOKEN_END) {
        return INGOT_OK;
    }
    if (portable_check(scope, dialects, form, text, &doubt)) {
        *sql = ingot_equal(dialects.to, "postgres") ? widen_sums(scope, *sql) : *sql;
        return INGOT_OK;
    }
    ingot_value *arguments = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, arguments, "sql", text);
    ingot_put_text(scope, arguments, "source", dialects.from);
    ingot_put_text(scope, arguments, "target", dialects.to);
    ingot_put(scope, arguments, "is_query", ingot_new_boolean(scope, form == FORM_QUERY));
    ingot_value *translated = NULL;
    if (python_call(self->interpreter, scope, "_dialects", "translate", arguments, &translated) !=
        INGOT_OK) {
        return refuse(scope, dialects, doubt, template_place(*sql, (size_t)(doubt.start - text)));
    }
    if (ingot_get(translated, "refused") != NULL) {
        return refuse_construct(scope, dialects, *sql, doubt, translated);
    }
    *sql = template_of_text(scope, ingot_get_text(translated, "sql", ""),
                            template_place(*sql, (size_t)(first.start - text)));
    return INGOT_OK;
}

ingot_status dialect_translate_items(translation *self, dialect_pair dialects, ingot_place place,
                                     const char **text)
{
    const sql_template *sql = template_of_text(self->scope, *text, place);
    INGOT_TRY(dialect_translate(self, dialects, FORM_ITEMS, &sql));
    *text = sql->text;
    return INGOT_OK;
}

/* Translates a copy of a linked piece to another dialect. sqlglot cannot read references, so it
 * gets the SQL as it was written, and its answer is linked again. */
static ingot_status restate(translation *self, const char *dialect, const piece *original,
                            piece **restated)
{
    piece *copy = *restated = INGOT_NEW(self->scope, piece);
    *copy = *original;
    if (copy->dialect == NULL) {
        return INGOT_OK;
    }
    copy->sql = original->unlinked;
    copy->inputs = (piece_list){0};
    INGOT_TRY(
        dialect_translate(self, (dialect_pair){copy->dialect, dialect}, FORM_QUERY, &copy->sql));
    return piece_link(self->scope, copy, copy->resolve, copy->resolver_argument);
}

ingot_status dialect_fuse(translation *self, const char *connection, const piece *query,
                          const sql_template **sql)
{
    const char *dialect = dialect_of_connection(self, connection);
    piece_list upstream = {0};
    INGOT_TRY(piece_find_upstream(self->scope, query, &upstream));
    for (size_t i = 0; i < upstream.count; i++) {
        if (upstream.items[i]->reference == NULL) {
            INGOT_TRY(restate(self, dialect, upstream.items[i], &upstream.items[i]));
        }
    }
    piece *restated = NULL;
    INGOT_TRY(restate(self, dialect, query, &restated));
    *sql = piece_join(self->scope, restated, &upstream);
    return INGOT_OK;
}
