/* Predicts, for a plan, whether a build will be refused. It reports only what is certain, and
 * leaves any doubt to the build. */
#include "catalog/attachments.h"
#include "catalog/shape.h"
#include "publish/meaning.h"
#include "publish/publish.h"
#include "publish/refill.h"
#include "publish/views.h"
#include "replication/coverage.h"
#include "replication/ddl.h"
#include "state/records.h"
#include "wire/error.h"
#include "wire/query.h"

typedef struct prediction {
    ingot_connection *connection;
    const ingot_forecast *forecast;
    postgres_attachments attached;
    ingot_names removed;
    ingot_names retyped;
    bool stays;             /* the table is refilled or altered, so no column moves */
    bool moves;             /* some columns would be at other positions */
    ingot_buffer stand_ins; /* WITH clauses for the relation and its views, as they will be */
    ingot_names reasons;
} prediction;

static ingot_status check_rights(ingot_connection *connection, const ingot_forecast *forecast)
{
    static const char may_create[] =
        "SELECT coalesce(has_schema_privilege(to_regnamespace(quote_ident($1))::oid, 'CREATE'),\n"
        "                has_database_privilege(current_database(), 'CREATE')), current_user";
    ingot_scope *scope = connection->scope;
    const ingot_relation *destination = forecast->destination;
    for (size_t i = 0; i < forecast->grants.count; i++) {
        /* This fails, as the grant will, for a role that does not exist. */
        POSTGRES_ASK(connection, "SELECT pg_has_role($1::name, 'USAGE')",
                     forecast->grants.items[i]->role);
    }
    const ingot_rows *allowed = destination->kind == INGOT_ABSENT
                                    ? POSTGRES_ASK(connection, may_create, destination->schema)
                                    : NULL;
    INGOT_TRY(ingot_flush(connection));
    if (allowed == NULL || postgres_boolean(allowed, 0, 0)) {
        return INGOT_OK;
    }
    ingot_fail(scope, "permission_denied", "role \"%s\" may not create %s",
               ingot_cell(allowed, 0, 1), ingot_display(scope, destination));
    return ingot_hint(scope, "grant it CREATE on the schema, or on the database for a new schema");
}

/* A first build also creates the state table, which a publication may cover. */
static ingot_status check_subscribers(ingot_connection *connection, const ingot_forecast *forecast)
{
    const ingot_rows *publications = postgres_queue_publications(connection, forecast->destination);
    INGOT_TRY(ingot_flush(connection));
    postgres_read_publications(connection, publications);
    if (postgres_session_of(connection)->publications.cover_state &&
        postgres_state_table(connection) == NULL) {
        INGOT_TRY(postgres_admit_new_state(connection));
    }
    return postgres_foresee_ddl(connection, forecast);
}

static ingot_status compare_columns(prediction *self)
{
    ingot_scope *scope = self->connection->scope;
    const ingot_columns *before = &self->forecast->destination->columns;
    const ingot_columns *after = &self->forecast->columns;
    const ingot_names names = ingot_column_names(scope, after);
    for (size_t i = 0; i < before->count; i++) {
        const ingot_column *column = before->items[i];
        self->moves |= i >= names.count || !ingot_equal(names.items[i], column->name);
        if (!ingot_contains(&names, column->name)) {
            INGOT_PUSH(scope, self->removed, column->name);
        } else if (!ingot_equal(ingot_find_column(after, column->name)->type, column->type)) {
            INGOT_PUSH(scope, self->retyped, column->name);
        }
    }
    return self->stays && self->forecast->replaces && self->removed.count > 0
               ? postgres_foresee_removal(self->connection, &self->attached, &self->removed)
               : INGOT_OK;
}

static void add_stand_in(prediction *self, const char *name, const char *query)
{
    ingot_separate(&self->stand_ins, ",\n");
    ingot_append_sql(&self->stand_ins, "%I AS %Q", name, query);
}

/* With their schemas on the search path, definitions name the relation and its views bare. So a
 * WITH clause can take the place of each. */
static void start_stand_ins(prediction *self)
{
    ingot_scope *scope = self->connection->scope;
    ingot_names schemas = {0};
    INGOT_PUSH(scope, schemas, self->attached.relation->schema);
    for (size_t i = 0; i < self->attached.views.count; i++) {
        INGOT_PUSH(scope, schemas, self->attached.views.items[i]->relation->schema);
    }
    POSTGRES_ASK(self->connection,
                 "SELECT set_config('search_path', concat_ws(', ', $1::text,\n"
                 "                  nullif(current_setting('search_path'), '')), true)",
                 ingot_sql(scope, "%N", &schemas));

    add_stand_in(self, self->attached.relation->name, self->forecast->query);
}

/* clang-format off */
enum { DEFINITION, IS_VISIBLE, IS_POSITIONAL };
static const char view_query[] =
    "SELECT rtrim(pg_get_viewdef($1::oid), ';'), pg_table_is_visible($1::oid),\n"
    "       " POSTGRES_NAMES_BY_POSITION("$1::oid", "$2::oid");
static const char path_query[] = "SELECT set_config('search_path', " POSTGRES_VIEW_PATH("$1::oid") ", true)";
/* clang-format on */

/* Binds the definition against the stand-ins. Only the errors that a change of type causes give a
 * `reason`, since the WITH clauses themselves may cause others. */
static ingot_status bind_to_stand_ins(prediction *self, const char *definition, const char **reason)
{
    ingot_connection *connection = self->connection;
    ingot_scope *scope = connection->scope;
    INGOT_TRY(ingot_connection_begin(connection, 0));
    ingot_queue_query(
        connection,
        ingot_sql(scope, "WITH %s\nSELECT FROM %Q AS reader", self->stand_ins.text, definition),
        NULL, POSTGRES_BIND_ONLY);
    const ingot_status status = ingot_connection_end(connection, ingot_flush(connection));
    if (status != INGOT_FAILED) {
        return status;
    }
    const bool certain = postgres_failed_with(scope, SQLSTATE_UNDEFINED_FUNCTION) ||
                         postgres_failed_with(scope, SQLSTATE_DATATYPE_MISMATCH) ||
                         postgres_failed_with(scope, SQLSTATE_CANNOT_COERCE);
    *reason = certain ? scope->error->message : NULL;
    scope->error = NULL;
    return certain ? INGOT_OK : INGOT_FAILED;
}

static ingot_status try_view(prediction *self, const postgres_view *view, const char **reason)
{
    ingot_connection *connection = self->connection;
    const ingot_rows *found = POSTGRES_ASK(connection, view_query, view->relation->identity,
                                           self->attached.relation->identity);
    POSTGRES_ASK(connection, path_query, view->relation->identity);
    INGOT_TRY(ingot_flush(connection));
    if (self->moves && !self->stays && postgres_boolean(found, 0, IS_POSITIONAL)) {
        *reason = POSTGRES_COLUMNS_WOULD_MOVE;
    }
    if (*reason != NULL || self->retyped.count == 0) {
        return INGOT_OK;
    }
    const char *definition = ingot_cell(found, 0, DEFINITION);
    const ingot_status status = bind_to_stand_ins(self, definition, reason);
    if (status == INGOT_OK && *reason == NULL && postgres_boolean(found, 0, IS_VISIBLE)) {
        add_stand_in(self, view->relation->name, definition);
    }
    return status == INGOT_FAILED ? INGOT_OK : status;
}

static ingot_status judge_view(prediction *self, const postgres_view *view)
{
    ingot_scope *scope = self->connection->scope;
    const char *lost = postgres_first_shared(&view->columns, &self->removed);
    const char *reason = NULL;
    if (lost != NULL) {
        reason = ingot_format(scope, "it reads column \"%s\"", lost);
    } else if (view->replaceable) {
        INGOT_TRY(try_view(self, view, &reason));
    } else if (postgres_first_shared(&view->columns, &self->retyped) != NULL) {
        reason = postgres_why_irreplaceable(view);
    }
    if (reason != NULL) {
        INGOT_PUSH(scope, self->forecast->dependents->unfit, view->relation);
        INGOT_PUSH(scope, self->reasons,
                   ingot_format(scope, "%s: %s", ingot_display(scope, view->relation), reason));
    }
    return INGOT_OK;
}

static ingot_status judge_views(prediction *self)
{
    ingot_scope *scope = self->connection->scope;
    start_stand_ins(self);
    for (size_t i = self->attached.views.count; i-- > 0;) {
        const postgres_view *view = self->attached.views.items[i];
        if (postgres_find_replacement(self->forecast->dependents, view->relation) == NULL) {
            INGOT_TRY(judge_view(self, view));
        }
    }
    return self->reasons.count == 0 ? INGOT_OK
                                    : ingot_fail(scope, POSTGRES_DEPENDENT_VIEWS, "%s",
                                                 ingot_join(scope, &self->reasons, "; "));
}

static ingot_status check_kind(prediction *self)
{
    ingot_scope *scope = self->connection->scope;
    const postgres_attachments *attached = &self->attached;
    const int32_t kind = self->forecast->kind;
    self->stays = !self->forecast->replaces ||
                  (kind == INGOT_TABLE && attached->relation->kind == INGOT_TABLE &&
                   postgres_must_stay(attached));
    if (!self->forecast->replaces || kind == attached->relation->kind) {
        return INGOT_OK;
    }
    INGOT_TRY(postgres_check_replaceable(scope, attached));
    return postgres_check_storable(scope, attached);
}

ingot_status postgres_foresee(ingot_connection *connection, const ingot_forecast *forecast)
{
    prediction self = {connection, forecast, .stand_ins = ingot_new_buffer(connection->scope)};
    INGOT_TRY(check_rights(connection, forecast));
    INGOT_TRY(check_subscribers(connection, forecast));
    if (forecast->destination->kind == INGOT_ABSENT || forecast->columns.count == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(postgres_fetch_attachments(connection, forecast->destination, &self.attached));
    INGOT_TRY(check_kind(&self));
    INGOT_TRY(compare_columns(&self));
    if (forecast->dependents->drop || self.attached.views.count == 0 ||
        (!self.moves && self.retyped.count == 0)) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_connection_begin(connection, INGOT_READ_ONLY));
    const ingot_status status = judge_views(&self);
    ingot_connection_rollback(connection);
    return status;
}
