#include "execute/query/alignment.h"

#include "checks/columns.h"
#include "checks/conversion.h"
#include "checks/sizing.h"
#include "execute/query/evolution.h"

static bool may_lose(const ingot_ctx *ctx)
{
    return ingot_is(ctx->options, "on_schema_change", "ignore");
}

/* Whether the stored column has the very type that the model declares for it. */
static ingot_status has_declared_type(ingot_ctx *ctx, const ingot_column *stored, bool *declared)
{
    const ingot_column *written = ingot_find_column(&ctx->declared_columns, stored->name);
    ingot_columns resolved = {0};
    *declared = false;
    if (written == NULL || written->type == NULL || sizing_applies(written, stored)) {
        return INGOT_OK;
    }
    INGOT_TRY(ctx->adapter->engine->describe(
        ctx->adapter, ingot_sql(ctx->scope, "SELECT CAST(NULL AS %s) AS value", written->type),
        &resolved));
    *declared = ingot_equal(resolved.items[0]->type, stored->type);
    return INGOT_OK;
}

/* Gives, for each of `columns`, an expression for the source's value that fails if the column would
 * lose it. The entry is NULL where no check is needed. */
static ingot_status guard_values(ingot_ctx *ctx, const ingot_relation *source,
                                 const ingot_columns *columns, bool all_declared,
                                 const char ***guarded)
{
    ingot_scope *scope = ctx->scope;
    *guarded = ingot_allocate(scope, (columns->count + 1) * sizeof **guarded);
    for (size_t i = 0; i < columns->count && !may_lose(ctx); i++) {
        const ingot_column *wanted = columns->items[i];
        const ingot_column *given = columns_counterpart(&source->columns, wanted, columns);
        if (given == NULL) {
            continue;
        }
        const char *plain = ingot_sql(scope, "given.%I", given->name);
        const char *value = conversion_to_undeclared(ctx->adapter, given, wanted, plain);
        bool declared = all_declared;
        if (value != plain && !declared) {
            INGOT_TRY(has_declared_type(ctx, wanted, &declared));
        }
        value = declared ? conversion_to_declared(scope, given, wanted, plain) : value;
        (*guarded)[i] = value != plain ? value : NULL;
    }
    return INGOT_OK;
}

/* Returns the type to cast an unchecked value to, or NULL for no cast. Text is never cast to a
 * limited length: the cast would truncate it silently, whereas the write refuses text that is too
 * long. */
static const char *cast_between(ingot_scope *scope, const ingot_column *given,
                                const ingot_column *wanted)
{
    if (ingot_equal(given->type, wanted->type)) {
        return NULL;
    }
    if (wanted->family == INGOT_FAMILY_TEXT) {
        return given->family == INGOT_FAMILY_TEXT ? NULL : ingot_sql(scope, "%{varchar}");
    }
    const bool lists_of_text =
        given->family == INGOT_FAMILY_LIST && given->element_family == INGOT_FAMILY_TEXT &&
        wanted->family == INGOT_FAMILY_LIST && wanted->element_family == INGOT_FAMILY_TEXT;
    return lists_of_text ? NULL : wanted->type;
}

/* `guarded` may be NULL. */
static const ingot_relation *align(ingot_scope *scope, const ingot_relation *relation,
                                   const ingot_columns *columns, const char *const *guarded)
{
    ingot_buffer list = ingot_new_buffer(scope);
    bool aligned = true;
    for (size_t i = 0; i < columns->count; i++) {
        const ingot_column *wanted = columns->items[i];
        const ingot_column *given = columns_counterpart(&relation->columns, wanted, columns);
        const char *type = given == NULL ? wanted->type : cast_between(scope, given, wanted);
        const char *value = given == NULL ? "NULL" : ingot_sql(scope, "given.%I", given->name);
        if (guarded != NULL && guarded[i] != NULL) {
            value = guarded[i];
            type = wanted->type;
        }
        aligned &= type == NULL && given != NULL && ingot_equal(given->name, wanted->name);
        ingot_separate(&list, ", ");
        ingot_append_sql(&list, "%s AS %I",
                         type == NULL ? value : ingot_sql(scope, "CAST(%s AS %s)", value, type),
                         wanted->name);
    }
    if (aligned) {
        return relation;
    }
    const char *query = ingot_sql(scope, "SELECT %s FROM %s AS given", list.text, relation->sql);
    ingot_relation *result = evolution_query(scope, query, relation->rows);
    result->columns = *columns;
    return result;
}

const ingot_relation *alignment_of_table(ingot_scope *scope, const ingot_relation *table,
                                         const ingot_columns *columns)
{
    return align(scope, table, columns, NULL);
}

ingot_status alignment_of_source(ingot_ctx *ctx, const ingot_relation *source,
                                 const ingot_columns *columns, const ingot_relation **aligned)
{
    const char **guarded = NULL;
    INGOT_TRY(guard_values(ctx, source, columns, false, &guarded));
    *aligned = align(ctx->scope, source, columns, guarded);
    return INGOT_OK;
}

ingot_status alignment_require_room(ingot_ctx *ctx, const ingot_relation *source,
                                    const ingot_columns *columns, const ingot_relation *table)
{
    for (size_t i = 0; i < source->columns.count && !may_lose(ctx); i++) {
        const ingot_column *given = source->columns.items[i];
        if (columns_counterpart(columns, given, &source->columns) == NULL) {
            ingot_fail(ctx->scope, "unknown_column", "%s has no column \"%s\" for the rows' values",
                       table->sql, given->name);
            return ingot_hint(ctx->scope, "add the column to the table, or leave it out of the "
                                          "query or of the columns to write");
        }
    }
    return INGOT_OK;
}

ingot_status alignment_check(ingot_ctx *ctx, const ingot_relation *source,
                             const ingot_columns *columns, bool declared)
{
    const char **guarded = NULL;
    ingot_buffer counts = ingot_new_buffer(ctx->scope);
    INGOT_TRY(guard_values(ctx, source, columns, declared, &guarded));
    for (size_t i = 0; i < columns->count; i++) {
        if (guarded[i] != NULL) {
            ingot_separate(&counts, ",\n");
            ingot_append_sql(&counts, "COUNT(%s)", guarded[i]);
        }
    }
    return counts.length == 0
               ? INGOT_OK
               : ingot_execute(ctx->adapter, ingot_sql(ctx->scope, "SELECT %s\nFROM %s AS given",
                                                       counts.text, source->sql));
}
