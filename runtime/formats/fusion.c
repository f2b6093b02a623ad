#include "formats/fusion.h"

#include "base/error.h"
#include "base/text.h"
#include "sql/lexer.h"
#include "sql/place.h"

piece *piece_new(ingot_scope *scope, const char *name, ingot_place place, void *owner)
{
    piece *self = INGOT_NEW(scope, piece);
    *self = (piece){.name = text_lower(scope, name), .place = place, .owner = owner};
    return self;
}

void piece_store(ingot_scope *scope, piece *self, const char *function, const char *name)
{
    self->reference = ingot_sql(scope, "%s(%I)", function, name);
}

const sql_template *fusion_text(ingot_scope *scope, const char *text, ingot_place place)
{
    template_writer writer = template_start(scope);
    template_write(&writer, text, strlen(text), place, true);
    return template_finish(&writer);
}

void fusion_write(template_writer *writer, const char *text, ingot_place place)
{
    template_write(writer, text, strlen(text), place, false);
}

static void write_bracketed(template_writer *writer, const sql_template *query, ingot_place place)
{
    fusion_write(writer, "(\n", place);
    template_write_part(writer, query, 0, query->length);
    fusion_write(writer, "\n)", place);
}

/* The query without the semicolon that may end it. */
static ingot_status only_statement(ingot_scope *scope, const sql_template *sql, ingot_place place,
                                   const sql_template **statement)
{
    template_list statements = {0};
    INGOT_TRY(template_split(scope, sql, &statements));
    if (statements.count == 0) {
        return ingot_fail_at(scope, place, "missing_query", "the query is empty");
    }
    if (statements.count > 1) {
        const sql_template *second = statements.items[1];
        const size_t offset = (size_t)(lexer_next_code(second->text).start - second->text);
        ingot_fail_at(scope, template_place(second, offset), "second_statement",
                      "a query must be one statement");
        return ingot_hint(scope, "remove this one, or give it a name of its own");
    }
    *statement = statements.items[0];
    return INGOT_OK;
}

ingot_status fusion_wrap(ingot_scope *scope, const char *before, const sql_template *query,
                         const char *after, ingot_place place, const sql_template **wrapped)
{
    INGOT_TRY(only_statement(scope, query, place, &query));
    template_writer writer = template_start(scope);
    fusion_write(&writer, before, place);
    write_bracketed(&writer, query, place);
    fusion_write(&writer, after, place);
    *wrapped = template_finish(&writer);
    return INGOT_OK;
}

/* Returns the SQL that replaces a table's name. It keeps the old name as an alias, so that the rest
 * of the query still works. */
static const char *stand_in(ingot_scope *scope, const sql_template *sql, const mention *name,
                            const piece *meant)
{
    const char *alias = name->parts.items[name->parts.count - 1];
    if (meant->reference == NULL && name->parts.count == 1 && ingot_equal(alias, meant->name)) {
        return NULL;
    }
    const sql_hole hole = {HOLE_REFERENCE, name->offset, name->length, meant->name, alias};
    return template_stand_in(scope, sql, &hole,
                             meant->reference != NULL ? meant->reference
                                                      : ingot_sql(scope, "%I", meant->name));
}

ingot_status piece_link(ingot_scope *scope, piece *self, piece_resolver resolve, void *argument)
{
    if (self->sql == NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(only_statement(scope, self->sql, self->place, &self->sql));
    const sql_template *sql = self->unlinked = self->sql;
    self->resolve = resolve;
    self->resolver_argument = argument;
    const mention_list mentions = mentions_find(scope, sql->text);
    template_writer writer = template_start(scope);
    size_t copied = 0;
    for (size_t i = 0; i < mentions.count; i++) {
        const mention *name = &mentions.items[i];
        const ingot_place place = template_place(sql, name->offset);
        piece *meant = NULL;
        INGOT_TRY(error_locate(scope, resolve(argument, self, name, &meant), place));
        if (meant == NULL) {
            continue;
        }
        INGOT_PUSH(scope, self->inputs, meant);
        const char *replacement = stand_in(scope, sql, name, meant);
        if (replacement != NULL) {
            template_write_part(&writer, sql, copied, name->offset);
            fusion_write(&writer, replacement, place);
            copied = name->offset + name->length;
        }
    }
    template_write_part(&writer, sql, copied, sql->length);
    self->sql = template_finish(&writer);
    return INGOT_OK;
}

typedef struct walk {
    ingot_scope *scope;
    ingot_map *entered; /* fused pieces by name, and stored ones by reference */
    ingot_map *finished;
    piece_list *upstream; /* each after those that it reads */
} walk;

static ingot_status visit_inputs(walk *self, const piece *reader)
{
    ingot_scope *scope = self->scope;
    for (size_t i = 0; i < reader->inputs.count; i++) {
        piece *input = reader->inputs.items[i];
        const char *key = input->reference != NULL ? input->reference : input->name;
        const piece *known = ingot_map_get(scope, self->entered, key);
        if (known != NULL && known != input) {
            ingot_fail_at(scope, input->place, "duplicate_name",
                          "one query reads two views that are both named \"%s\"", key);
            return ingot_hint(scope, "rename this one, or the one at %s",
                              place_format(scope, known->place));
        }
        if (known != NULL && ingot_map_get(scope, self->finished, key) == NULL) {
            ingot_fail_at(scope, reader->place, "cycle",
                          "\"%s\" and \"%s\" read each other in a cycle", reader->name, key);
            return ingot_hint(scope, "have one of them read something else");
        }
        if (known == NULL) {
            ingot_map_put(scope, self->entered, key, input);
            INGOT_TRY(input->reference == NULL ? visit_inputs(self, input) : INGOT_OK);
            ingot_map_put(scope, self->finished, key, input);
            INGOT_PUSH(scope, *self->upstream, input);
        }
    }
    return INGOT_OK;
}

ingot_status piece_find_upstream(ingot_scope *scope, const piece *self, piece_list *upstream)
{
    *upstream = (piece_list){0};
    walk graph = {scope, ingot_new_map(scope), ingot_new_map(scope), upstream};
    return visit_inputs(&graph, self);
}

const sql_template *piece_join(ingot_scope *scope, const piece *self, const piece_list *upstream)
{
    template_writer writer = template_start(scope);
    for (size_t i = 0; i < upstream->count; i++) {
        const piece *fused = upstream->items[i];
        if (fused->reference == NULL) {
            const char *opening = writer.text.length == 0 ? "WITH " : ",\n";
            fusion_write(&writer, ingot_sql(scope, "%s%I AS ", opening, fused->name), fused->place);
            write_bracketed(&writer, fused->sql, fused->place);
        }
    }
    const ingot_token first = lexer_next_code(self->sql->text);
    if (writer.text.length > 0 && (token_is(first, "with") || token_is(first, "("))) {
        /* Its own WITH clause stays apart, where its names may hide those of the pieces. */
        fusion_write(&writer, "\nSELECT * FROM ", self->place);
        write_bracketed(&writer, self->sql, self->place);
        fusion_write(&writer, ingot_sql(scope, " AS %I", self->name), self->place);
    } else {
        fusion_write(&writer, writer.text.length > 0 ? "\n" : "", self->place);
        template_write_part(&writer, self->sql, 0, self->sql->length);
    }
    return template_finish(&writer);
}

ingot_status piece_fuse(ingot_scope *scope, const piece *self, const sql_template **sql,
                        piece_list *upstream)
{
    INGOT_TRY(piece_find_upstream(scope, self, upstream));
    *sql = piece_join(scope, self, upstream);
    return INGOT_OK;
}
