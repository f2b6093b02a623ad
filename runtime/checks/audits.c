#include "checks/audits.h"

#include <stdlib.h>

#include "base/text.h"
#include "checks/columns.h"
#include "checks/contract.h"

enum { SAMPLE_ROWS = 5 };

static const char *title(ingot_scope *scope, const char *name, const char *column)
{
    return column == NULL ? ingot_format(scope, "\"%s\"", name)
                          : ingot_format(scope, "\"%s\" on column \"%s\"", name, column);
}

ingot_names audit_column_names(ingot_scope *scope, const audit *which)
{
    ingot_names names = {0};
    if (which->kind == AUDIT_UNIQUE) {
        names = ingot_get_names(scope, which->arguments, "columns");
    }
    if (names.count == 0 && which->column != NULL) {
        INGOT_PUSH(scope, names, which->column);
    }
    return names;
}

static const char *comparable(ingot_scope *scope, const ingot_column *column)
{
    return ingot_sql(scope, column->lacks_equality ? "CAST(%I AS %{text})" : "%I", column->name);
}

/* Returns a query for the values that occur more than once. NULLs in a single column are not
 * duplicates; in a combination of columns, NULL counts like any other value. */
static const char *repeats_query(ingot_scope *scope, const ingot_columns *columns, const char *from)
{
    ingot_buffer outputs = ingot_new_buffer(scope);
    ingot_buffer groups = ingot_new_buffer(scope);
    for (size_t i = 0; i < columns->count; i++) {
        const char *value = comparable(scope, columns->items[i]);
        ingot_append_sql(&outputs, "%s AS %I, ", value, columns->items[i]->name);
        ingot_separate(&groups, ", ");
        ingot_append(&groups, value);
    }
    const char *filter =
        columns->count == 1 ? ingot_sql(scope, "WHERE %s IS NOT NULL\n", groups.text) : "";
    return ingot_sql(scope,
                     "SELECT %scount(*) AS occurrences\n"
                     "FROM %s\n"
                     "%sGROUP BY %s\n"
                     "HAVING count(*) > 1",
                     outputs.text, from, filter, groups.text);
}

/* Whether the column is compared with the accepted values as text. The list may then hold a value
 * that the column's enum lacks. */
static bool lists_as_text(const ingot_column *column)
{
    return column->lacks_equality || column->family == INGOT_FAMILY_JSON ||
           column->family == INGOT_FAMILY_OTHER;
}

static const char *listed_value(ingot_scope *scope, const ingot_column *column, const char *text)
{
    return lists_as_text(column) ? ingot_sql(scope, "%L", text)
                                 : ingot_literal(scope, column, text);
}

static const char *unaccepted_condition(ingot_scope *scope, const audit *which,
                                        const ingot_column *column)
{
    const ingot_value *values = ingot_get(which->arguments, "values");
    ingot_buffer list = ingot_new_buffer(scope);
    if (values != NULL && values->text != NULL) {
        ingot_append(&list, listed_value(scope, column, values->text));
    }
    for (size_t i = 0; values != NULL && i < values->items.count; i++) {
        /* A NULL in the list would make NOT IN accept everything. */
        if (values->items.items[i]->type != INGOT_NULL) {
            ingot_separate(&list, ", ");
            ingot_append(&list, listed_value(scope, column, values->items.items[i]->text));
        }
    }
    if (list.length == 0) {
        return ingot_sql(scope, "%I IS NOT NULL", column->name);
    }
    /* Only an adapter whose engine has arrays and ANY gives a column an operator of its own. */
    if (!ingot_equal(ingot_equality(column), "=")) {
        return ingot_sql(scope, "NOT %I %s ANY (CAST(ARRAY[%s] AS %s[]))", column->name,
                         ingot_equality(column), list.text, ingot_base_type(column));
    }
    return ingot_sql(scope,
                     lists_as_text(column) ? "CAST(%I AS %{text}) NOT IN (%s)" : "%I NOT IN (%s)",
                     column->name, list.text);
}

/* As in a foreign key, it is the parent's type that says which values are equal. */
static const char *refers_to(ingot_scope *scope, const ingot_column *column,
                             const ingot_column *field)
{
    const char *parent = ingot_sql(scope, "parent.%I", field->name);
    const char *child = ingot_sql(scope, "child.%I", column->name);
    const char *equality = ingot_equality(field);
    return ingot_sql(scope, "%s %s %s", columns_without_domain(scope, field, parent), equality,
                     ingot_equal(equality, "=")
                         ? columns_without_domain(scope, column, child)
                         : ingot_sql(scope, "CAST(%s AS %s)", child, ingot_base_type(field)));
}

static ingot_status orphans_query(ingot_scope *scope, const audit *which,
                                  const ingot_column *column, const audit_subject *subject,
                                  const char **query)
{
    const ingot_column *field = NULL;
    INGOT_TRY(ingot_require_column(scope, &subject->other_columns,
                                   ingot_get_text(which->arguments, "field", column->name),
                                   "related", which->place, &field));
    *query =
        ingot_sql(scope,
                  "SELECT *\n"
                  "FROM (SELECT * FROM %s) AS child\n"
                  "WHERE child.%I IS NOT NULL\n"
                  "  AND NOT EXISTS (SELECT 1 FROM %s AS parent WHERE %s)",
                  subject->from, column->name, subject->other, refers_to(scope, column, field));
    return INGOT_OK;
}

static const char *row_count_query(ingot_scope *scope, const audit *which, const char *from)
{
    return ingot_sql(scope,
                     "SELECT count(*) AS row_count\n"
                     "FROM %s\n"
                     "HAVING count(*) NOT BETWEEN %D AND %D",
                     from, ingot_get_integer(which->arguments, "min", 0),
                     ingot_get_integer(which->arguments, "max", INT64_MAX));
}

ingot_status audit_prepare(ingot_scope *scope, const audit *which, const audit_subject *subject,
                           audit_probe *probe)
{
    const ingot_names names = audit_column_names(scope, which);
    ingot_columns columns = {0};
    const ingot_column *column = &(ingot_column){.name = ""};
    for (size_t i = 0; i < names.count; i++) {
        INGOT_TRY(ingot_require_column(scope, subject->columns, names.items[i], "audited",
                                       which->place, &column));
        INGOT_PUSH(scope, columns, column);
    }
    *probe = (audit_probe){.audit = which};
    switch (which->kind) {
    case AUDIT_NOT_NULL:
        probe->condition = ingot_sql(scope, "%I IS NULL", column->name);
        break;
    case AUDIT_ACCEPTED_VALUES:
        probe->condition = unaccepted_condition(scope, which, column);
        break;
    case AUDIT_EXPRESSION:
        probe->condition = ingot_sql(scope, "NOT %Q", subject->user_sql);
        break;
    case AUDIT_UNIQUE:
        probe->query = repeats_query(scope, &columns, subject->from);
        break;
    case AUDIT_RELATIONSHIPS:
        INGOT_TRY(orphans_query(scope, which, column, subject, &probe->query));
        break;
    case AUDIT_ROW_COUNT:
        probe->query = row_count_query(scope, which, subject->from);
        break;
    case AUDIT_QUERY:
        probe->query = subject->user_sql;
        break;
    }
    if (probe->condition != NULL) {
        probe->query =
            ingot_sql(scope, "SELECT *\nFROM %s\nWHERE %s", subject->from, probe->condition);
    }
    return INGOT_OK;
}

/* Where one probe's count will be. */
typedef struct pending_count {
    const char *sql;
    const ingot_rows *rows;
    size_t column;
} pending_count;

static pending_count *queue_counts(ingot_connection *connection, const audit_probes *probes,
                                   const char *from)
{
    ingot_scope *scope = connection->scope;
    pending_count *counts = ingot_allocate(scope, probes->count * sizeof *counts);
    ingot_buffer filters = ingot_new_buffer(scope);
    for (size_t i = 0; i < probes->count; i++) {
        if (probes->items[i].condition != NULL) {
            ingot_separate(&filters, ",\n       ");
            ingot_append_sql(&filters, "%{count_where}(%s)", probes->items[i].condition);
        }
    }
    pending_count scan = {.sql = ingot_sql(scope, "SELECT %s\nFROM %s", filters.text, from)};
    for (size_t i = 0; i < probes->count; i++) {
        if (probes->items[i].condition != NULL) {
            if (scan.rows == NULL) {
                scan.rows = ingot_queue_query(connection, scan.sql, NULL, 0);
            }
            counts[i] = scan;
            scan.column++;
        } else {
            counts[i].sql =
                ingot_sql(scope, "SELECT count(*) FROM %Q AS bad_rows", probes->items[i].query);
            counts[i].rows = ingot_queue_query(connection, counts[i].sql, NULL, 0);
        }
    }
    return counts;
}

/* Finds the audit that made a statement fail. That is the one whose SQL holds the error's position.
 * With no position, it is the statement's first expression audit, or else its first audit. */
static const audit *find_culprit(const audit_probes *probes, const pending_count *counts,
                                 const ingot_error *error)
{
    const audit *culprit = NULL;
    for (size_t i = 0; i < probes->count; i++) {
        const audit_probe *probe = &probes->items[i];
        if (!ingot_equal(counts[i].sql, error->statement)) {
            continue;
        }
        const char *own = probe->condition == NULL ? NULL : strstr(counts[i].sql, probe->condition);
        const bool holds_fault = own != NULL && own - counts[i].sql < error->position;
        const bool likelier = error->position == 0 && probe->audit->kind == AUDIT_EXPRESSION;
        if (culprit == NULL || holds_fault || (likelier && culprit->kind != AUDIT_EXPRESSION)) {
            culprit = probe->audit;
        }
    }
    return culprit;
}

static ingot_status blame(ingot_scope *scope, ingot_status status, const audit *culprit)
{
    if (status == INGOT_FAILED && culprit != NULL) {
        scope->error->code = "audit_error";
        scope->error->message =
            ingot_format(scope, "audit %s could not run: %s",
                         title(scope, culprit->name, culprit->column), scope->error->message);
        /* The error points at the audit's declaration, unless the engine gave a position that can
         * be traced into the audit's own SQL. */
        if (culprit->sql == NULL || scope->error->position == 0) {
            scope->error->place = culprit->place;
        }
    }
    return status;
}

ingot_status audits_run(ingot_connection *connection, const audit_probes *probes, const char *from,
                        ingot_audit_results *results)
{
    ingot_scope *scope = connection->scope;
    const pending_count *counts = queue_counts(connection, probes, from);
    const ingot_status status = ingot_flush(connection);
    if (status != INGOT_OK) {
        return blame(scope, status, find_culprit(probes, counts, scope->error));
    }
    for (size_t i = 0; i < probes->count; i++) {
        const audit *which = probes->items[i].audit;
        ingot_audit_result *result = INGOT_MAKE(
            scope, ingot_audit_result, .name = which->name, .column = which->column,
            .blocks = which->blocks, .sql = probes->items[i].query, .place = which->place,
            .row_count = strtoll(ingot_cell(counts[i].rows, 0, counts[i].column), NULL, 10));
        if (result->row_count > 0) {
            result->outcome = which->blocks ? INGOT_AUDIT_ERROR : INGOT_AUDIT_WARN;
            const char *sample = ingot_sql(scope, "SELECT * FROM %Q AS bad_rows LIMIT %D",
                                           result->sql, (int64_t)SAMPLE_ROWS);
            INGOT_TRY(blame(scope, ingot_query(connection, sample, &result->sample), which));
        }
        INGOT_PUSH(scope, *results, result);
    }
    return INGOT_OK;
}

ingot_status audits_judge(ingot_scope *scope, const char *model, const ingot_audit_results *results)
{
    const ingot_audit_result *first = NULL;
    int64_t others = 0;
    for (size_t i = 0; i < results->count; i++) {
        if (results->items[i]->outcome == INGOT_AUDIT_ERROR) {
            others += first != NULL;
            first = first != NULL ? first : results->items[i];
        }
    }
    if (first == NULL) {
        return INGOT_OK;
    }
    ingot_fail_at(scope, first->place, "audit_failed", "audit %s failed for \"%s\": %s",
                  title(scope, first->name, first->column), model,
                  text_plural(scope, first->row_count, "bad row"));
    if (others > 0) {
        ingot_detail(scope, "%s failed too", text_plural(scope, others, "other audit"));
    }
    return ingot_hint(scope, "mend the rows, or give the audit `severity warn`");
}

static const ingot_rows *copy_rows(ingot_scope *scope, const ingot_rows *rows)
{
    const size_t cells = rows->count * rows->columns.count;
    ingot_rows *copy = INGOT_MAKE(scope, ingot_rows, .columns = columns_copy(scope, &rows->columns),
                                  .count = rows->count, .affected = rows->affected,
                                  .cells = ingot_allocate(scope, (cells + 1) * sizeof(char *)));
    for (size_t i = 0; i < cells; i++) {
        copy->cells[i] = ingot_copy(scope, rows->cells[i]);
    }
    return copy;
}

ingot_audit_result *audit_result_copy(ingot_scope *scope, const ingot_audit_result *result)
{
    ingot_audit_result *copy = INGOT_NEW(scope, ingot_audit_result);
    *copy = *result;
    copy->sql = ingot_copy(scope, result->sql);
    copy->sample = result->sample == NULL ? NULL : copy_rows(scope, result->sample);
    return copy;
}
