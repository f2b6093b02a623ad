#include "views.h"

#include "catalog.h"
#include "fittings.h"
#include "statement.h"
#include "tokens.h"

static bool same_relation(const ingot_relation *left, const ingot_relation *right)
{
    return duckdb_same_name(left->schema, right->schema) &&
           duckdb_same_name(left->name, right->name);
}

/* A bare name is looked for in the view's own schema, and then in the default one. */
static bool stands_for(const ingot_names *parts, const ingot_relation *view,
                       const ingot_relation *relation)
{
    if (parts->count == 0 || !duckdb_same_name(parts->items[parts->count - 1], relation->name)) {
        return false;
    }
    if (parts->count > 1) {
        return duckdb_same_name(parts->items[parts->count - 2], relation->schema) ||
               (parts->count == 2 && duckdb_same_name(relation->schema, "main"));
    }
    return duckdb_same_name(view->schema, relation->schema) ||
           duckdb_same_name(relation->schema, "main");
}

/* Only a name that stands where a table can is taken for one. */
static bool reads(ingot_scope *scope, const ingot_relation *view, const ingot_relation *relation)
{
    const char *plain_start =
        ingot_copy_bytes(scope, relation->name, strcspn(relation->name, "\""));
    if (strcasestr(view->query, plain_start) == NULL) {
        return false;
    }
    bool past_from = false;
    for (ingot_token token = duckdb_first_token(scope, view->query); token.kind != INGOT_TOKEN_END;
         token = duckdb_token_after(scope, token)) {
        past_from =
            duckdb_token_in(token, "from") || (past_from && !duckdb_token_in(token, "where"));
        if (duckdb_token_in(token, "from join") || (past_from && duckdb_token_in(token, ", ("))) {
            ingot_token next = duckdb_token_after(scope, token);
            const ingot_names parts = duckdb_read_name(scope, &next);
            if (stands_for(&parts, view, relation)) {
                return true;
            }
        }
    }
    return false;
}

static ingot_relation *new_view(ingot_scope *scope, const char *schema, const char *name,
                                const char *query)
{
    ingot_relation *view = ingot_new_relation(scope, schema, name);
    view->kind = INGOT_VIEW;
    view->query = ingot_copy(scope, query);
    return view;
}

static ingot_status list_views(ingot_connection *connection, ingot_relations *views)
{
    const ingot_rows *rows = NULL;

    INGOT_TRY(ingot_query(connection,
                          "SELECT schema_name, view_name, sql FROM duckdb_views()\n"
                          "WHERE database_name = current_database() AND NOT internal",
                          &rows));
    for (size_t i = 0; i < rows->count; i++) {
        INGOT_PUSH(connection->scope, *views,
                   new_view(connection->scope, ingot_cell(rows, i, 0), ingot_cell(rows, i, 1),
                            ingot_cell(rows, i, 2)));
    }
    return INGOT_OK;
}

/* The views to look through for those that read `input`. `all` is kept between calls. */
static ingot_status list_candidates(ingot_connection *connection, const ingot_relation *input,
                                    ingot_relations *all, ingot_relations *candidates)
{
    bool known = false;

    INGOT_TRY(duckdb_recall_readers(connection, input, candidates, &known));
    if (!known && all->count == 0) {
        INGOT_TRY(list_views(connection, all));
    }
    *candidates = known ? *candidates : *all;
    return INGOT_OK;
}

ingot_status duckdb_list_dependents(ingot_connection *connection, const ingot_relation *relation,
                                    ingot_relations *views)
{
    ingot_scope *scope = connection->scope;
    ingot_map *seen = ingot_new_map(scope);
    ingot_relations all = {0};

    *views = (ingot_relations){0};
    ingot_map_put(scope, seen, duckdb_relation_key(scope, relation), relation);
    for (size_t next = 0; next <= views->count; next++) {
        const ingot_relation *input = next == 0 ? relation : views->items[next - 1];
        ingot_relations candidates = {0};
        INGOT_TRY(list_candidates(connection, input, &all, &candidates));
        for (size_t i = 0; i < candidates.count; i++) {
            const ingot_relation *view = candidates.items[i];
            const char *key = reads(scope, view, input) ? duckdb_relation_key(scope, view) : NULL;
            if (key != NULL && ingot_map_get(scope, seen, key) == NULL) {
                ingot_map_put(scope, seen, key, view);
                INGOT_PUSH(scope, *views, new_view(scope, view->schema, view->name, view->query));
            }
        }
    }
    return INGOT_OK;
}

/* Keeps those of `views` that bind, or those that do not. */
static ingot_status sift(ingot_connection *connection, const ingot_relations *views, bool binding,
                         ingot_relations *kept)
{
    *kept = (ingot_relations){0};
    for (size_t i = 0; i < views->count; i++) {
        const char *sql = ingot_sql(connection->scope, "DESCRIBE FROM %s", views->items[i]->sql);
        const ingot_rows *rows = NULL;
        INGOT_TRY(duckdb_probe(connection, sql, &rows));
        if ((rows != NULL) == binding) {
            INGOT_PUSH(connection->scope, *kept, views->items[i]);
        }
    }
    return INGOT_OK;
}

ingot_status duckdb_find_working_views(ingot_connection *connection, const ingot_relation *relation,
                                       ingot_relations *views)
{
    ingot_relations all = {0};

    INGOT_TRY(duckdb_list_dependents(connection, relation, &all));
    return sift(connection, &all, true, views);
}

ingot_status duckdb_define_view(ingot_connection *connection, const ingot_relation *before,
                                const char *query)
{
    ingot_relation *view = new_view(connection->scope, before->schema, before->name, query);

    ingot_queue(connection,
                ingot_sql(connection->scope, "CREATE OR REPLACE VIEW %s AS %Q", view->sql, query));
    INGOT_TRY(duckdb_require_no_renaming(connection, view, query));
    duckdb_restore_comments(connection, before, view);
    return duckdb_remember(connection, view);
}

static ingot_status replace_view(ingot_connection *connection, const ingot_relation *replacement)
{
    ingot_relation *before = NULL;

    INGOT_TRY(duckdb_look_up(connection, replacement, &before));
    return duckdb_define_view(connection, before, replacement->query);
}

/* `views` has a view before those that read it, which is the order to replace them in. */
static ingot_status replace_views(ingot_connection *connection, const ingot_relations *views,
                                  const ingot_relations *replacements)
{
    for (size_t i = 0; i < views->count; i++) {
        for (size_t j = 0; j < replacements->count; j++) {
            if (same_relation(views->items[i], replacements->items[j])) {
                INGOT_TRY(replace_view(connection, replacements->items[j]));
            }
        }
    }
    return INGOT_OK;
}

/* A view that reads a broken one is left out, since mending that one may mend it too. */
static ingot_status refuse(ingot_scope *scope, const ingot_relation *relation,
                           const ingot_relations *broken, ingot_dependents *dependents)
{
    ingot_names names = {0};

    dependents->unfit = (ingot_relations){0};
    for (size_t i = 0; i < broken->count; i++) {
        bool follows = false;
        for (size_t j = 0; j < i; j++) {
            follows |= reads(scope, broken->items[i], broken->items[j]);
        }
        if (!follows) {
            INGOT_PUSH(scope, dependents->unfit, broken->items[i]);
            INGOT_PUSH(scope, names, ingot_display(scope, broken->items[i]));
        }
    }
    ingot_fail(scope, "dependent_views", "views no longer fit the new columns of \"%s\": %s",
               ingot_display(scope, relation), ingot_join(scope, &names, ", "));
    return ingot_hint(scope, "change or drop those views, or pass --drop-dependents");
}

ingot_status duckdb_check_views(ingot_connection *connection, const ingot_relation *relation,
                                const ingot_relations *views, ingot_dependents *dependents)
{
    ingot_scope *scope = connection->scope;
    ingot_dependents none = {0};
    ingot_relations broken = {0};

    dependents = dependents != NULL ? dependents : &none;
    INGOT_TRY(replace_views(connection, views, &dependents->replacements));
    INGOT_TRY(sift(connection, views, false, &broken));
    if (broken.count > 0 && !dependents->drop) {
        return refuse(scope, relation, &broken, dependents);
    }
    for (size_t i = 0; i < broken.count; i++) {
        ingot_queue(connection, ingot_sql(scope, "DROP VIEW %s", broken.items[i]->sql));
        ingot_connection_log(connection, INGOT_LOG_WARNING, "dropped dependent view \"%s\"",
                             ingot_display(scope, broken.items[i]));
    }
    return INGOT_OK;
}
