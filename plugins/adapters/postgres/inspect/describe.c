/*
 * The protocol describes a column by the identifier of its type, so names are looked up, and those
 * of built-in types are remembered. It also describes a domain as the type beneath it, which takes
 * a second query to see through; a database without domains is spared that. Finding out reads every
 * type that users made, so it waits until a session has described a few queries.
 */
#include "catalog/catalog.h"
#include "citus/limits.h"
#include "inspect/inspect.h"
#include "syntax/parse.h"
#include "wire/builtin_types.h"
#include "wire/query.h"

enum { VOID_TYPE = 2278, FEW_DESCRIPTIONS = 4 };

/* clang-format off */
static const char type_query[] =
    "SELECT " POSTGRES_TYPE_CELLS("t", "$2::integer") " FROM pg_type AS t WHERE t.oid = $1::oid";
/* clang-format on */

static const char domains_query[] =
    "SELECT EXISTS (SELECT FROM pg_type WHERE oid >= 16384 AND typtype = 'd')";

static postgres_result_column *described(const ingot_rows *rows, size_t index)
{
    return (postgres_result_column *)rows->columns.items[index];
}

/* The protocol reports a domain as its base type, but an array of a domain as a type of its own. So
 * each column is wrapped in an array and described again. */
static ingot_status reveal_domains(ingot_connection *connection, const char *query,
                                   const ingot_rows *empty)
{
    ingot_scope *scope = connection->scope;
    ingot_buffer aliases = ingot_new_buffer(scope);
    ingot_buffer arrays = ingot_new_buffer(scope);
    for (size_t i = 0; i < empty->columns.count; i++) {
        ingot_separate(&aliases, ", ");
        ingot_append_format(&aliases, "c%zu", i);
        ingot_separate(&arrays, ", ");
        ingot_append_format(&arrays,
                            described(empty, i)->type == VOID_TYPE ? "c%zu" : "ARRAY[c%zu]", i);
    }
    const ingot_rows *wrapped = ingot_queue_query(
        connection,
        ingot_sql(scope, "SELECT %s FROM %Q AS query (%s)", arrays.text, query, aliases.text), NULL,
        POSTGRES_BIND_ONLY);
    INGOT_TRY(ingot_flush(connection));

    for (size_t i = 0; i < empty->columns.count; i++) {
        postgres_result_column *column = described(empty, i);
        const Oid array = described(wrapped, i)->type;
        if (array == column->type || postgres_element_type(array) == column->type) {
            continue;
        }
        const ingot_rows *element =
            POSTGRES_ASK(connection, "SELECT typelem FROM pg_type WHERE oid = $1",
                         ingot_format(scope, "%u", array));
        INGOT_TRY(ingot_flush(connection));
        if (element->count > 0 && (Oid)postgres_integer(element, 0, 0) != column->type) {
            column->type = (Oid)postgres_integer(element, 0, 0);
            column->modifier = -1;
        }
    }
    return INGOT_OK;
}

static const char *type_key(ingot_scope *scope, const postgres_result_column *column)
{
    return ingot_format(scope, "%u %d", column->type, column->modifier);
}

static void remember_type(postgres_session *session, const postgres_result_column *column)
{
    ingot_column *copy = INGOT_NEW(session->scope, ingot_column);
    *copy = column->column;
    copy->name = NULL;
    copy->type = ingot_copy(session->scope, copy->type);
    ingot_map_put(session->scope, session->types, type_key(session->scope, column), copy);
}

static ingot_status name_types(ingot_connection *connection, const ingot_rows *empty)
{
    ingot_scope *scope = connection->scope;
    postgres_session *session = postgres_session_of(connection);
    const ingot_rows **answers = ingot_allocate(scope, empty->columns.count * sizeof *answers);

    for (size_t i = 0; i < empty->columns.count; i++) {
        postgres_result_column *column = described(empty, i);
        const ingot_column *known = ingot_map_get(scope, session->types, type_key(scope, column));
        if (known == NULL) {
            answers[i] =
                POSTGRES_ASK(connection, type_query, ingot_format(scope, "%u", column->type),
                             ingot_format(scope, "%d", column->modifier));
        } else {
            const char *name = column->column.name;
            column->column = *known;
            column->base = column->type;
            column->column.name = name;
            column->column.type = ingot_copy(scope, known->type);
        }
    }
    INGOT_TRY(ingot_flush(connection));

    for (size_t i = 0; i < empty->columns.count; i++) {
        postgres_result_column *column = described(empty, i);
        if (answers[i] == NULL) {
            continue;
        }
        if (answers[i]->count == 0) {
            return ingot_fail(scope, "conflict", "the type of column \"%s\" was dropped meanwhile",
                              column->column.name);
        }
        column->base = postgres_read_type(scope, &column->column, answers[i], 0, 0);
        if (column->type < POSTGRES_FIRST_INSTALLED_OID) {
            remember_type(session, column);
        }
    }
    return INGOT_OK;
}

ingot_status postgres_describe(ingot_connection *connection, const char *query,
                               ingot_columns *columns)
{
    postgres_session *session = postgres_session_of(connection);
    const ingot_rows *domains = NULL;

    if (session->has_domains == POSTGRES_UNKNOWN && ++session->descriptions > FEW_DESCRIPTIONS) {
        domains = ingot_queue_query(connection, domains_query, NULL, 0);
    }
    const ingot_rows *shadows = postgres_queue_shadows(connection);
    /* Running the query, unlike only binding it, also checks privileges. */
    const ingot_rows *empty = ingot_queue_query(
        connection, ingot_sql(connection->scope, "SELECT * FROM %Q AS query LIMIT 0", query), NULL,
        citus_honours_limit_zero(connection) ? 0 : POSTGRES_BIND_ONLY);
    INGOT_TRY(ingot_flush(connection));
    postgres_keep_shadows(connection, shadows);
    if (domains != NULL) {
        session->has_domains = postgres_boolean(domains, 0, 0) ? POSTGRES_YES : POSTGRES_NO;
    }
    if (session->has_domains != POSTGRES_NO && empty->columns.count > 0) {
        INGOT_TRY(reveal_domains(connection, query, empty));
    }
    INGOT_TRY(name_types(connection, empty));
    *columns = empty->columns;
    return INGOT_OK;
}
