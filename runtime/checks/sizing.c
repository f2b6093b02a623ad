#include "checks/sizing.h"

#include <stdlib.h>

#include "checks/columns.h"
#include "sql/lexer.h"
#include "sql/loss.h"

enum { MOST_DIGITS = 38 };

typedef struct digits {
    int64_t whole;
    int64_t scale;
} digits;

bool sizing_applies(const ingot_column *written, const ingot_column *resolved)
{
    if (written == NULL || written->type == NULL || strchr(written->type, '(') != NULL ||
        strchr(resolved->type, '(') == NULL) {
        return false;
    }
    const ingot_token word = lexer_next_code(written->type);
    return token_is(word, "NUMERIC") || token_is(word, "DECIMAL") || token_is(word, "DEC");
}

bool sizing_must_measure(ingot_connection *connection, const ingot_column *given,
                         const ingot_column *wanted)
{
    return !ingot_equal(connection->engine->widen(connection->scope, wanted, given), wanted->type);
}

const ingot_column *sizing_prepare(ingot_scope *scope, const ingot_column *given,
                                   const char **value)
{
    if (ingot_scalar_family(given) != INGOT_FAMILY_FLOAT) {
        return given;
    }
    const bool list = given->family == INGOT_FAMILY_LIST;
    const char *type = column_type_like(scope, ingot_sql(scope, "%{varchar}"), given);
    *value = ingot_sql(scope, "CAST(%s AS %s)", *value, type);
    return INGOT_MAKE(scope, ingot_column, .name = given->name, .type = type,
                      .family = list ? INGOT_FAMILY_LIST : INGOT_FAMILY_TEXT,
                      .element_family = list ? INGOT_FAMILY_TEXT : INGOT_FAMILY_OTHER);
}

/* Returns a subquery that gives each value as `item`, with the digits that it needs before the
 * point as `whole`, and after it as `scale`. */
static const char *measured_values(ingot_scope *scope, const char *from, const ingot_column *given,
                                   const ingot_column *wanted)
{
    const char *texts = column_type_like(scope, ingot_sql(scope, "%{varchar}"), wanted);
    const char *rows = ingot_sql(scope, "SELECT CAST(%I AS %s) AS item FROM %s AS measured",
                                 given->name, texts, from);
    for (size_t depth = column_list_depth(scope, wanted); depth > 0; depth--) {
        rows = ingot_sql(scope, "SELECT item FROM %{elements}(%Q, item)", rows);
    }
    return ingot_sql(
        scope,
        "(SELECT item, length(%{ltrim}(%{split_part}(digits, '.', 1), '+-0')) + power AS whole,\n"
        "     length(%{rtrim}(%{split_part}(digits, '.', 2), '0')) - power AS scale\n"
        " FROM (SELECT item, %{split_part}(number, 'e', 1) AS digits,\n"
        "           CAST(%{split_part}(number || 'e0', 'e', 2) AS INTEGER) AS power\n"
        "       FROM (SELECT item, lower(trim(item)) AS number FROM %Q AS items) AS numbers\n"
        "       WHERE %{ltrim}(number, '+-.0123456789e') = '') AS parts) AS sizes",
        rows);
}

static digits digits_of(const char *type)
{
    char *end = NULL;
    const int64_t precision = strtoll(strchr(type, '(') + 1, &end, 10);
    const int64_t scale = *end == ',' ? strtoll(end + 1, NULL, 10) : 0;
    return (digits){precision - scale, scale};
}

static int64_t clamp(int64_t number, int64_t least, int64_t most)
{
    number = number > most ? most : number;
    return number < least ? least : number;
}

ingot_status sizing_measure(ingot_connection *connection, const char *from,
                            const ingot_column *given, ingot_column *wanted)
{
    ingot_scope *scope = connection->scope;
    const char *values = measured_values(scope, from, given, wanted);
    const ingot_rows *rows = NULL;
    INGOT_TRY(ingot_query(
        connection,
        ingot_sql(scope, "SELECT %{greatest}(MAX(whole), 0), %{greatest}(MAX(scale), 0) FROM %s",
                  values),
        &rows));
    const digits needed = {strtoll(ingot_cell(rows, 0, 0), NULL, 10),
                           strtoll(ingot_cell(rows, 0, 1), NULL, 10)};
    const digits present = digits_of(wanted->type);
    const int64_t scale = clamp(present.scale, needed.scale, MOST_DIGITS - needed.whole);
    const int64_t whole = clamp(present.whole, needed.whole, MOST_DIGITS - scale);
    if (whole + scale > MOST_DIGITS) {
        INGOT_TRY(ingot_query(connection,
                              ingot_sql(scope, "SELECT item FROM %s ORDER BY %s DESC LIMIT 1",
                                        values, needed.whole > MOST_DIGITS ? "whole" : "scale"),
                              &rows));
        wanted->type = ingot_format(scope, "a DECIMAL of %d digits in all", MOST_DIGITS);
        return loss_refuse(scope, wanted, rows->count > 0 ? ingot_cell(rows, 0, 0) : "");
    }
    wanted->type = wanted->base_type =
        column_type_like(scope, ingot_sql(scope, "DECIMAL(%D,%D)", whole + scale, scale), wanted);
    return INGOT_OK;
}
