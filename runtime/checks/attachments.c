#include "checks/attachments.h"

#include "checks/contract.h"
#include "state/ownership.h"

bool attachments_matter(const node *model, const ingot_value *record)
{
    bool matter = model->grants.count > 0 || model->grants_mode == GRANTS_EXACT ||
                  model->indexes.count > 0 || model->description != NULL;
    for (size_t i = 0; i < model->columns.count; i++) {
        matter |= model->columns.items[i]->comment != NULL;
    }
    return matter || ingot_get(record, "grants") != NULL || ingot_get(record, "indexes") != NULL ||
           ingot_get(record, "comments") != NULL || ingot_get(record, "awaits_hooks") != NULL ||
           ingot_get(record, "withheld") != NULL;
}

static bool can_index(const ingot_columns *columns, const ingot_index *index)
{
    for (size_t i = 0; i < index->columns.count; i++) {
        if (ingot_find_column(columns, index->columns.items[i]) == NULL) {
            return false;
        }
    }
    return true;
}

const node *attachments_declarer(ingot_scope *scope, const compiled_project *compiled,
                                 const node *model, const ingot_columns *columns)
{
    if ((model->traits & INGOT_SHARES_DESTINATION) == 0) {
        return model;
    }
    node *all = INGOT_NEW(scope, node);
    *all = (node){.endpoint = model->endpoint,
                  .relation = model->relation,
                  .grants_mode = model->grants_mode,
                  .copy_grants = model->copy_grants};
    const node_list writers = ownership_list_writers(scope, compiled, model);
    for (size_t i = 0; i < writers.count; i++) {
        const node *writer = writers.items[i];
        all->description = all->description != NULL ? all->description : writer->description;
        for (size_t j = 0; j < writer->grants.count; j++) {
            INGOT_PUSH(scope, all->grants, writer->grants.items[j]);
        }
        for (size_t j = 0; j < writer->indexes.count; j++) {
            /* Another model's index is left out until the table has the columns that it needs. */
            if (writer == model || can_index(columns, writer->indexes.items[j])) {
                INGOT_PUSH(scope, all->indexes, writer->indexes.items[j]);
            }
        }
        for (size_t j = 0; j < writer->columns.count; j++) {
            if (writer->columns.items[j]->comment != NULL) {
                INGOT_PUSH(scope, all->columns, writer->columns.items[j]);
            }
        }
    }
    return all;
}

bool attachments_are_empty(const ingot_fittings *changes)
{
    return changes->drop_indexes.count == 0 && changes->create_indexes.count == 0 &&
           changes->revoke.count == 0 && changes->grant.count == 0 && changes->comment == NULL &&
           changes->column_comments.count == 0 && changes->usage.count == 0;
}

static void put_unless_empty(ingot_scope *scope, ingot_value *record, const char *key,
                             const ingot_value *value)
{
    ingot_put(scope, record, key, value->items.count > 0 ? value : NULL);
}

/* Returns the comment to set, "" to remove the one that Ingot set, or NULL to change nothing. `key`
 * is the column's name, or "" for the relation itself. */
static const char *diff_comment(ingot_scope *scope, const char *key, const char *declared,
                                const char *present, const ingot_value *before, ingot_value *after)
{
    if (declared == NULL || *declared == '\0') {
        return present != NULL && ingot_is(before, key, present) ? "" : NULL;
    }
    ingot_put_text(scope, after, key, declared);
    return ingot_equal(declared, present) ? NULL : declared;
}

void attachments_diff_comments(ingot_scope *scope, const node *model,
                               const ingot_relation *relation, ingot_value *record,
                               ingot_fittings *changes)
{
    const ingot_value *before = ingot_get(record, "comments");
    ingot_value *after = ingot_new_value(scope, INGOT_MAPPING);
    const ingot_column **declared = contract_match(scope, &model->columns, &relation->columns);

    changes->comment =
        diff_comment(scope, "", model->description, relation->comment, before, after);
    for (size_t i = 0; i < relation->columns.count; i++) {
        const ingot_column *column = relation->columns.items[i];
        const char *comment =
            diff_comment(scope, column->name, declared[i] != NULL ? declared[i]->comment : NULL,
                         column->comment, before, after);
        if (comment != NULL) {
            INGOT_PUSH(scope, changes->column_comments,
                       INGOT_MAKE(scope, ingot_column, .name = column->name, .comment = comment));
        }
    }
    put_unless_empty(scope, record, "comments", after);
}

/* Fills `index` from a declared index, with its columns' real names, and generates a name if it has
 * none. The `signature` is stored, and goes into generated names, so its form may never change. */
static ingot_status resolve_index(ingot_scope *scope, const node *model,
                                  const ingot_index *declared, const ingot_columns *columns,
                                  ingot_index *index, const char **signature)
{
    *index = *declared;
    index->columns = (ingot_names){0};
    for (size_t i = 0; i < declared->columns.count; i++) {
        const ingot_column *column = NULL;
        INGOT_TRY(ingot_require_column(scope, columns, declared->columns.items[i], "indexed",
                                       declared->place, &column));
        INGOT_PUSH(scope, index->columns, column->name);
    }
    const char *spelled =
        ingot_sql(scope, "%s (%N) %D %L %L", model->relation->sql, &index->columns,
                  (int64_t)index->unique, index->method, index->predicate);
    *signature = ingot_digest(scope, spelled);
    index->name_is_generated = index->name == NULL;
    if (index->name_is_generated) {
        const char *stem = ingot_format(scope, "%s_%s", model->relation->name,
                                        ingot_join(scope, &index->columns, "_"));
        index->name = ingot_fit_name(scope, stem, ingot_format(scope, "_%.8s_idx", *signature),
                                     model->endpoint->adapter->name_limit);
    }
    return INGOT_OK;
}

ingot_status attachments_diff_indexes(ingot_scope *scope, const node *model,
                                      const ingot_names *present, const ingot_columns *columns,
                                      ingot_value *record, ingot_fittings *changes)
{
    const ingot_value *before = ingot_get(record, "indexes");
    ingot_value *after = ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; i < model->indexes.count; i++) {
        ingot_index *index = INGOT_NEW(scope, ingot_index);
        const char *signature = NULL;
        INGOT_TRY(resolve_index(scope, model, model->indexes.items[i], columns, index, &signature));
        if (ingot_get(after, index->name) != NULL) {
            continue;
        }
        ingot_put_text(scope, after, index->name, signature);

        /* An existing index of this name is replaced, unless the record shows that it matches the
         * declaration. */
        const bool exists = ingot_contains(present, index->name);
        if (exists && ingot_is(before, index->name, signature)) {
            continue;
        }
        if (exists) {
            INGOT_PUSH(scope, changes->drop_indexes, index->name);
        }
        INGOT_PUSH(scope, changes->create_indexes, index);
    }
    for (size_t i = 0; before != NULL && i < before->items.count; i++) {
        const char *name = before->items.items[i]->key;
        if (ingot_get(after, name) == NULL && ingot_contains(present, name)) {
            INGOT_PUSH(scope, changes->drop_indexes, name);
        }
    }
    put_unless_empty(scope, record, "indexes", after);
    return INGOT_OK;
}
