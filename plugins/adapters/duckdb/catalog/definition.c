#include "catalog/definition.h"

#include <ingot/tokens.h>

#include "change/attachments.h"

/* Reading */

/* The token, or all from a bracket to the one that closes it. */
static ingot_token read_term(ingot_scope *scope, ingot_token first)
{
    if (ingot_token_in(first, "(")) {
        ingot_scanner inside = ingot_scan(scope, ingot_token_end(first));
        ingot_skip_to(&inside, ")");
        first.length = (size_t)(ingot_token_end(inside.token) - first.start);
    }
    return first;
}

static ingot_token next_term(ingot_scope *scope, ingot_token term)
{
    return read_term(scope, ingot_token_after(scope, term));
}

/* Leaves `*term` at the comma or the bracket that ends the element. DuckDB quotes a column's name
 * if it is a keyword. */
static duckdb_element read_element(ingot_scope *scope, ingot_token *term)
{
    const bool is_column = !ingot_token_in(*term, "check primary unique foreign");
    const bool is_key = ingot_token_in(*term, "primary unique");
    duckdb_element element = {.name = is_column ? ingot_token_name(scope, *term) : NULL};
    ingot_buffer text = ingot_new_buffer(scope);
    ingot_token previous = {.start = term->start};

    for (; term->kind != INGOT_TOKEN_END && !ingot_token_in(*term, ", )");
         previous = *term, *term = next_term(scope, *term)) {
        const char *gap = previous.start + previous.length;
        const bool ends_key = ingot_token_in(previous, "primary") && ingot_token_in(*term, "key");
        if (!is_key && !ends_key && !ingot_token_in(*term, "primary unique")) {
            ingot_append_bytes(&text, gap, (size_t)(term->start + term->length - gap));
        }
        if (ingot_token_in(previous, "default")) {
            element.default_value = ingot_copy_bytes(scope, term->start, term->length);
        } else if (ingot_token_in(previous, "check as")) {
            element.formula = ingot_copy_bytes(scope, term->start, term->length);
        }
    }
    element.text = text.text;
    return element;
}

duckdb_elements duckdb_read_definition(ingot_scope *scope, const char *definition)
{
    duckdb_elements elements = {0};
    ingot_token term = ingot_first_token(scope, definition != NULL ? definition : "");

    while (term.kind != INGOT_TOKEN_END && !ingot_token_in(term, "(")) {
        term = ingot_token_after(scope, term);
    }
    while (ingot_token_in(term, "( ,")) {
        term = next_term(scope, term);
        INGOT_PUSH(scope, elements, read_element(scope, &term));
    }
    return elements;
}

ingot_names duckdb_generated_columns(ingot_scope *scope, const duckdb_elements *elements)
{
    ingot_names names = {0};
    for (size_t i = 0; i < elements->count; i++) {
        if (elements->items[i].name != NULL && elements->items[i].formula != NULL) {
            INGOT_PUSH(scope, names, elements->items[i].name);
        }
    }
    return names;
}

bool duckdb_has_formulas(const duckdb_elements *elements)
{
    bool found = false;
    for (size_t i = 0; i < elements->count; i++) {
        found |= elements->items[i].formula != NULL;
    }
    return found;
}

bool duckdb_has_column_rules(const duckdb_elements *elements, const ingot_relation *table)
{
    bool found = false;
    for (size_t i = 0; i < elements->count; i++) {
        found |= elements->items[i].default_value != NULL;
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        found |= table->columns.items[i]->not_null;
    }
    return found;
}

/* Writing */

const char *duckdb_write_definition(ingot_scope *scope, const ingot_relation *table,
                                    const duckdb_elements *elements)
{
    ingot_buffer list = ingot_new_buffer(scope);
    for (size_t i = 0; i < elements->count; i++) {
        if (*elements->items[i].text != '\0') {
            ingot_separate(&list, ", ");
            ingot_append(&list, elements->items[i].text);
        }
    }
    return ingot_sql(scope, "CREATE TABLE %s (%s)", table->sql, list.text);
}

duckdb_elements duckdb_carry_formulas(ingot_connection *connection, const duckdb_elements *old,
                                      const ingot_relation *before, const duckdb_elements *fresh,
                                      const ingot_relation *after)
{
    ingot_scope *scope = connection->scope;
    duckdb_elements carried = {0};
    ingot_relation grown = {0};

    for (size_t i = 0; i < after->columns.count; i++) {
        INGOT_PUSH(scope, grown.columns, after->columns.items[i]);
    }
    for (size_t i = 0; i < fresh->count; i++) {
        INGOT_PUSH(scope, carried, fresh->items[i]);
    }
    for (size_t i = 0; i < old->count; i++) {
        const duckdb_element element = old->items[i];
        if (element.formula == NULL) {
            continue;
        }
        const char *lost = duckdb_find_lost_column(scope, element.formula, before, &grown);
        if (lost != NULL) {
            ingot_connection_log(connection, INGOT_LOG_WARNING,
                                 "%s was dropped, because column \"%s\" is gone", element.text,
                                 lost);
            continue;
        }
        if (element.name != NULL && ingot_find_column(&after->columns, element.name) != NULL) {
            ingot_connection_log(connection, INGOT_LOG_WARNING,
                                 "column \"%s\" is no longer generated, because the query gives it",
                                 element.name);
            continue;
        }
        INGOT_PUSH(scope, carried, element);
        if (element.name != NULL) {
            INGOT_PUSH(scope, grown.columns, INGOT_MAKE(scope, ingot_column, .name = element.name));
        }
    }
    return carried;
}

void duckdb_restore_column_rules(ingot_connection *connection, const duckdb_elements *old,
                                 const ingot_relation *before, const ingot_relation *after)
{
    ingot_scope *scope = connection->scope;

    for (size_t i = 0; i < old->count; i++) {
        const duckdb_element element = old->items[i];
        if (element.name == NULL || element.formula != NULL ||
            ingot_find_column(&after->columns, element.name) == NULL) {
            continue;
        }
        const ingot_column *column = ingot_find_column(&before->columns, element.name);
        const char *alter = ingot_sql(scope, "ALTER TABLE %s ALTER %I", after->sql, element.name);
        if (element.default_value != NULL) {
            ingot_queue(connection,
                        ingot_sql(scope, "%s SET DEFAULT %s", alter, element.default_value));
        }
        if (column->not_null) {
            ingot_queue(connection, ingot_sql(scope, "%s SET NOT NULL", alter));
        }
    }
}
