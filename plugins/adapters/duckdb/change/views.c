#include "change/views.h"

#include "catalog/catalog.h"
#include "change/attachments.h"
#include "change/positions.h"
#include "session/names.h"

ingot_status duckdb_define_view(ingot_connection *connection, const ingot_relation *before,
                                const char *query)
{
    ingot_relation *view = ingot_new_relation(connection->scope, before->schema, before->name);

    view->kind = INGOT_VIEW;
    ingot_queue(connection,
                ingot_sql(connection->scope, "CREATE OR REPLACE VIEW %s AS %Q", view->sql, query));
    INGOT_TRY(duckdb_require_no_renaming(connection, view, query));
    duckdb_restore_comments(connection, before, view);
    return duckdb_cache_put(connection, view);
}

static const ingot_relation *find_relation(const ingot_relations *among,
                                           const ingot_relation *named)
{
    for (size_t i = 0; i < among->count; i++) {
        if (duckdb_same_relation(among->items[i], named)) {
            return among->items[i];
        }
    }
    return NULL;
}

/* `candidates` has a view before those that read it, which is the order to replace them in. */
static ingot_status replace_views(ingot_connection *connection, const ingot_relations *candidates,
                                  const ingot_relations *replacements)
{
    for (size_t i = 0; i < candidates->count; i++) {
        const ingot_relation *replacement = find_relation(replacements, candidates->items[i]);
        ingot_relation *before = NULL;
        if (replacement != NULL && candidates->items[i]->kind == INGOT_VIEW) {
            INGOT_TRY(duckdb_look_up(connection, replacement, &before));
            INGOT_TRY(duckdb_define_view(connection, before, replacement->query));
        }
    }
    return INGOT_OK;
}

/* Adds the views that no longer bind to `broken`, and notes how the others' columns have moved. */
static ingot_status find_unbound(ingot_connection *connection, const ingot_relations *candidates,
                                 duckdb_moves *moves, ingot_relations *broken)
{
    for (size_t i = 0; i < candidates->count; i++) {
        ingot_relation *view = candidates->items[i];
        if (view->kind != INGOT_VIEW || find_relation(broken, view) != NULL) {
            continue;
        }
        ingot_relation *now = INGOT_CLONE(connection->scope, ingot_relation, view);
        INGOT_TRY(duckdb_bind_view(connection, now));
        if (now->columns.count == 0) {
            INGOT_PUSH(connection->scope, *broken, view);
        } else {
            duckdb_note_move(moves, view->name, &view->columns, &now->columns);
        }
    }
    return INGOT_OK;
}

/* Adds the views that still bind, but would now read other columns by position. A view that has
 * just been replaced is skipped, since its model was written for the new columns. */
static ingot_status find_shifted(ingot_connection *connection, const ingot_relations *candidates,
                                 const ingot_relations *replaced, duckdb_moves *moves,
                                 ingot_relations *broken)
{
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < candidates->count; i++) {
            ingot_relation *candidate = candidates->items[i];
            const bool is_view = candidate->kind == INGOT_VIEW;
            bool is_shifted = false;
            if (is_view != (pass == 1) ||
                (is_view && (find_relation(broken, candidate) != NULL ||
                             find_relation(replaced, candidate) != NULL))) {
                continue;
            }
            INGOT_TRY(duckdb_uses_moved_column(connection, moves, candidate, &is_shifted));
            if (is_shifted && is_view) {
                INGOT_PUSH(connection->scope, *broken, candidate);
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
            follows |= duckdb_may_name(scope, broken->items[i]->query, broken->items[j]->name);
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

/* A view that reads a dropped one breaks in its turn. */
static ingot_status drop_broken(ingot_connection *connection, const ingot_relations *candidates,
                                duckdb_moves *moves, ingot_relations *broken)
{
    ingot_scope *scope = connection->scope;

    for (size_t dropped = 0; dropped < broken->count;) {
        for (; dropped < broken->count; dropped++) {
            ingot_queue(connection, ingot_sql(scope, "DROP VIEW %s", broken->items[dropped]->sql));
            ingot_connection_log(connection, INGOT_LOG_WARNING, "dropped dependent view \"%s\"",
                                 ingot_display(scope, broken->items[dropped]));
        }
        INGOT_TRY(find_unbound(connection, candidates, moves, broken));
    }
    return INGOT_OK;
}

ingot_status duckdb_check_views(ingot_connection *connection, const ingot_relation *before,
                                const ingot_relations *candidates, ingot_dependents *dependents)
{
    ingot_scope *scope = connection->scope;
    duckdb_moves *moves = duckdb_new_moves(scope);
    ingot_dependents none = {0};
    ingot_relations broken = {0};
    ingot_columns columns = {0};

    if (candidates->count == 0) {
        return INGOT_OK;
    }
    dependents = dependents != NULL ? dependents : &none;
    INGOT_TRY(duckdb_describe(connection, ingot_sql(scope, "FROM %s", before->sql), &columns));
    duckdb_note_move(moves, before->name, &before->columns, &columns);
    INGOT_TRY(replace_views(connection, candidates, &dependents->replacements));
    INGOT_TRY(find_unbound(connection, candidates, moves, &broken));
    INGOT_TRY(find_shifted(connection, candidates, &dependents->replacements, moves, &broken));
    return broken.count > 0 && !dependents->drop
               ? refuse(scope, before, &broken, dependents)
               : drop_broken(connection, candidates, moves, &broken);
}
