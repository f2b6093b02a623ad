#include "catalog/readers.h"

#include "catalog/catalog.h"
#include "session/error.h"
#include "session/link.h"
#include "session/names.h"

bool duckdb_may_name(ingot_scope *scope, const char *sql, const char *name)
{
    const char *plain_start = ingot_copy_bytes(scope, name, strcspn(name, "\"'"));

    if (strcasestr(sql, plain_start) == NULL && strcasestr(sql, "query") == NULL) {
        return false;
    }
    for (ingot_token token = ingot_first_token(scope, sql); token.kind != INGOT_TOKEN_END;
         token = ingot_token_after(scope, token)) {
        const char *word = ingot_token_name(scope, token);
        const bool computes =
            duckdb_same_name(word, "query") || duckdb_same_name(word, "query_table");
        if (duckdb_same_name(word, name) ||
            (computes && ingot_token_in(ingot_token_after(scope, token), "(")) ||
            (token.kind == INGOT_TOKEN_STRING &&
             strcasestr(ingot_token_text(scope, token), plain_start) != NULL)) {
            return true;
        }
    }
    return false;
}

static const char *full_name(const ingot_connection *connection, const ingot_relation *relation)
{
    return ingot_sql(connection->scope, "%I.%I.%I", connection->database_name, relation->schema,
                     relation->name);
}

static ingot_status bind_aside(ingot_connection *connection, const ingot_relation *view,
                               ingot_rows *rows)
{
    return duckdb_run_aside(
        connection, ingot_sql(connection->scope, "DESCRIBE FROM %s", full_name(connection, view)),
        rows);
}

/* Binding a view over a missing file would fail the open transaction, so the second link tries
 * first. A view that does not bind there may depend on this session's uncommitted work, so it is
 * tried here too. */
static ingot_status bind_candidate(ingot_connection *connection, ingot_relation *view)
{
    ingot_scope *scope = connection->scope;
    ingot_error *earlier = scope->error;
    ingot_rows rows = {0};

    INGOT_TRY(ingot_pause(connection, 0));
    const ingot_status status = bind_aside(connection, view, &rows);
    const bool is_in_doubt = duckdb_failed_to_bind(scope, status);
    scope->error = earlier;
    view->columns = duckdb_read_description(scope, status == INGOT_OK ? &rows : NULL);
    return is_in_doubt ? duckdb_bind_view(connection, view) : INGOT_OK;
}

ingot_status duckdb_list_candidates(ingot_connection *connection, const ingot_relation *relation,
                                    ingot_relations *candidates)
{
    ingot_scope *scope = connection->scope;
    ingot_relations left = {0};

    *candidates = (ingot_relations){0};
    INGOT_TRY(duckdb_cache_get_stored_queries(connection, &left));
    for (size_t next = 0; next <= candidates->count; next++) {
        const char *name = next == 0 ? relation->name : candidates->items[next - 1]->name;
        for (size_t i = 0; i < left.count; i++) {
            const ingot_relation *stored = left.items[i];
            if (stored == NULL || !duckdb_may_name(scope, stored->query, name)) {
                continue;
            }
            left.items[i] = NULL;
            ingot_relation *candidate = INGOT_CLONE(scope, ingot_relation, stored);
            candidate->columns = (ingot_columns){0};
            if (candidate->kind == INGOT_VIEW && !duckdb_same_relation(candidate, relation)) {
                INGOT_TRY(bind_candidate(connection, candidate));
            }
            if (candidate->kind == INGOT_QUERY || candidate->columns.count > 0) {
                INGOT_PUSH(scope, *candidates, candidate);
            }
        }
    }
    return INGOT_OK;
}

/* Puts a view that reads itself, and so never binds, in the relation's place. Dropping it would not
 * do, since a name may then find a table of another schema. */
static ingot_status break_relation(ingot_connection *connection, const ingot_relation *relation)
{
    const char *name = full_name(connection, relation);
    return duckdb_run_aside(connection,
                            ingot_sql(connection->scope,
                                      "DROP %s %s;\n"
                                      "CREATE VIEW %s AS SELECT 1;\n"
                                      "CREATE OR REPLACE VIEW %s AS FROM %s",
                                      duckdb_kind_word(relation), name, name, name, name),
                            NULL);
}

/* Breaks the relation in a transaction that is rolled back, and lists the views that stop binding.
 * If DuckDB does not allow that, as under a foreign key, every candidate counts. */
ingot_status duckdb_list_dependents(ingot_connection *connection, const ingot_relation *relation,
                                    ingot_relations *views)
{
    ingot_scope *scope = connection->scope;
    ingot_relations candidates = {0};
    ingot_relation *present = NULL;

    *views = (ingot_relations){0};
    INGOT_TRY(duckdb_list_candidates(connection, relation, &candidates));
    if (candidates.count == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(duckdb_look_up(connection, relation, &present));
    INGOT_TRY(duckdb_run_aside(connection, "BEGIN", NULL));
    ingot_error *earlier = scope->error;
    const bool is_broken = break_relation(connection, present) == INGOT_OK;
    for (size_t i = 0; present->kind != INGOT_ABSENT && i < candidates.count; i++) {
        if (candidates.items[i]->kind == INGOT_VIEW &&
            (!is_broken || bind_aside(connection, candidates.items[i], NULL) != INGOT_OK)) {
            INGOT_PUSH(scope, *views, candidates.items[i]);
        }
    }
    scope->error = earlier;
    return duckdb_run_aside(connection, "ROLLBACK", NULL);
}
