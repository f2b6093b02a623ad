#include "checks/rules.h"

#include <ingot/tokens.h>

#include <stdlib.h>

#include "base/text.h"

/* The scan returns one count for each expectation, then the number of rows to drop, then one count
 * for each column that allows no NULL. */

const char *rules_keep_condition(ingot_scope *scope, const ingot_expectations *rules)
{
    ingot_buffer condition = ingot_new_buffer(scope);
    for (size_t i = 0; i < rules->count; i++) {
        const ingot_expectation *rule = rules->items[i];
        if (rule->action == INGOT_EXPECT_DROP) {
            ingot_separate(&condition, " AND ");
            ingot_append_sql(&condition, "%{is_true}(%Q)", rule->expression);
        }
    }
    return condition.length > 0 ? condition.text : NULL;
}

bool rules_qualify_names(ingot_scope *scope, const ingot_expectations *rules)
{
    for (ingot_scanner at = ingot_scan(scope, rules_keep_condition(scope, rules));
         ingot_scanning(&at); ingot_advance(&at)) {
        if (ingot_token_is_name(at.previous) && ingot_at(&at, ".")) {
            return true;
        }
    }
    return false;
}

const char *rules_drop_filter(ingot_scope *scope, const node *model,
                              const ingot_expectations *rules, const ingot_columns *columns)
{
    const char *keeps = rules_keep_condition(scope, rules);
    if (!rules_qualify_names(scope, rules)) {
        return ingot_sql(scope, "NOT %Q", keeps);
    }
    /* The subquery gives the row the alias that it has in the scan, so that qualified names
     * resolve. */
    ingot_buffer row = ingot_new_buffer(scope);
    for (size_t i = 0; i < columns->count; i++) {
        ingot_separate(&row, ", ");
        ingot_append_sql(&row, "target.%I AS %I", columns->items[i]->name, columns->items[i]->name);
    }
    return ingot_sql(scope, "NOT (SELECT %s FROM (SELECT %s) AS %I)", keeps, row.text,
                     model->relation->name);
}

const char *rules_scan(ingot_scope *scope, const node *model, const ingot_expectations *rules,
                       const ingot_columns *columns, const char *from)
{
    const char *keeps = rules_keep_condition(scope, rules);
    keeps = keeps != NULL ? keeps : "TRUE";
    bool has_rules = rules->count > 0;

    ingot_buffer counts = ingot_new_buffer(scope);
    for (size_t i = 0; i < rules->count; i++) {
        ingot_append_sql(&counts, "%{count_where}(%{is_not_true}(%Q)),\n       ",
                         rules->items[i]->expression);
    }
    ingot_append_sql(&counts, "%{count_where}(NOT %Q)", keeps);
    for (size_t i = 0; i < model->columns.count; i++) {
        const ingot_column *declared = model->columns.items[i];
        if (declared->not_null) {
            const ingot_column *column = ingot_find_column(columns, declared->name);
            /* A column that the materialization adds later is not here to be looked at. */
            const char *is_null =
                column != NULL ? ingot_sql(scope, "%I IS NULL", column->name) : "FALSE";
            ingot_append_sql(&counts, ",\n       %{count_where}(%s AND %s)", is_null, keeps);
            has_rules = true;
        }
    }
    return has_rules ? ingot_sql(scope, "SELECT %s\nFROM %s AS %I", counts.text, from,
                                 model->relation->name)
                     : NULL;
}

static int64_t count_at(const ingot_rows *counts, size_t column)
{
    return strtoll(ingot_cell(counts, 0, column), NULL, 10);
}

int64_t rules_failed_rows(const ingot_rows *counts, size_t expectation)
{
    return count_at(counts, expectation);
}

int64_t rules_dropped_rows(const node *model, const ingot_rows *counts)
{
    return count_at(counts, model->expectations.count);
}

ingot_status rules_judge(ingot_scope *scope, const node *model, const ingot_rows *counts)
{
    for (size_t i = 0; i < model->expectations.count; i++) {
        const ingot_expectation *rule = model->expectations.items[i];
        if (rule->action == INGOT_EXPECT_FAIL && count_at(counts, i) > 0) {
            ingot_fail_at(scope, rule->place, "expectation_failed",
                          "%s of \"%s\" failed expectation \"%s\"",
                          text_plural(scope, count_at(counts, i), "row"), model->name, rule->name);
            ingot_detail(scope, "%s", rule->message != NULL ? rule->message : rule->expression);
            return ingot_hint(scope, "mend the rows, or give the rule the action drop or warn");
        }
    }
    size_t column = model->expectations.count;
    for (size_t i = 0; i < model->columns.count; i++) {
        const ingot_column *declared = model->columns.items[i];
        if (declared->not_null && count_at(counts, ++column) > 0) {
            ingot_fail_at(scope, declared->place, "contract_violation",
                          "column \"%s\" of \"%s\" is NULL in %s", declared->name, model->name,
                          text_plural(scope, count_at(counts, column), "row"));
            return ingot_hint(scope, "mend the rows, or remove `nullable false`");
        }
    }
    return INGOT_OK;
}
