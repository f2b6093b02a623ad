/*
 * CREATE OR REPLACE keeps a function whose arguments differ, and calls may then still choose it. So
 * each earlier definition that is not replaced in place is retired:
 *
 *   1. It is renamed, so that its name means the new function alone.
 *   2. The views that call it are made again, and so call the new one.
 *   3. It is dropped. If something still needs it, a later build tries again.
 *
 * A function is Ingot's if its body ends with Ingot's mark. The first release left no mark, so
 * until a name has a marked function, its bodies are known by their form.
 */
#include "publish/functions.h"

#include "catalog/function_traits.h"
#include "catalog/names.h"
#include "change/lock_timeout.h"
#include "publish/alter.h"
#include "publish/publish_view.h"
#include "readers/dumps.h"
#include "wire/error.h"
#include "wire/query.h"

#include <ingot/tokens.h>

/* $1 is the schema, $2 the name, and $3 the comment of a function that was retired from it. */
enum { OID, ARGUMENTS, NAME, BODY };
static const char own_query[] =
    "WITH candidate AS (\n"
    "    SELECT *, strpos(prosrc, '" POSTGRES_FUNCTION_MARK "') > 0 AS is_marked FROM pg_proc\n"
    "    WHERE pronamespace = to_regnamespace(quote_ident($1)) AND prokind = 'f'\n"
    "      AND pg_has_role(proowner, 'USAGE')\n"
    "      AND (proname = $2 OR obj_description(oid, 'pg_proc') = $3))\n"
    "SELECT oid, pg_get_function_identity_arguments(oid), proname, prosrc FROM candidate\n"
    "WHERE is_marked OR proname <> $2\n"
    "   OR (prosrc ~ '^SELECT CAST\\(\\(.*\\) AS .*\\)$' AND provolatile = 'v'\n"
    "       AND proparallel = 'u' AND NOT proisstrict AND NOT prosecdef AND proconfig IS NULL\n"
    "       AND NOT EXISTS (SELECT FROM candidate WHERE is_marked))\n"
    "ORDER BY oid";

enum { VIEW_SCHEMA, VIEW_NAME, VIEW_QUERY };
static const char views_query[] =
    "SELECT (SELECT nspname FROM pg_namespace WHERE oid = relnamespace), relname,\n"
    "       rtrim(pg_get_viewdef(oid), ';')\n"
    "FROM pg_class\n"
    "WHERE relkind = 'v' AND oid = ANY (ARRAY(\n"
    "    SELECT ev_class FROM pg_depend JOIN pg_rewrite ON pg_rewrite.oid = objid\n"
    "    WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_proc'::regclass\n"
    "      AND refobjid = $1::oid))\n"
    "ORDER BY oid";

/* An earlier definition. */
typedef struct predecessor {
    const char *oid;
    const char *arguments;
    const char *name;
    const char *body;
    const ingot_rows *views; /* that call it, as they read before it was renamed */
} predecessor;

typedef struct definition {
    ingot_connection *connection;
    const ingot_function *function;
    const char *body;
    const char *statement;
    const char *retired_comment;
    INGOT_LIST(predecessor) predecessors;
} definition;

static const char *function_type(const char *type)
{
    return strcasecmp(type, "string") == 0 ? "text" : type;
}

/* The planner can put a plain expression in the place of a call. A volatile one must be worked out
 * only once, which takes a subquery. */
static const char *checked_result(ingot_scope *scope, const ingot_function *function,
                                  bool is_volatile)
{
    const char *expression = ingot_sql(scope, "%Q", function->expression);
    if (!INGOT_HAS(function, check) || function->check == NULL) {
        return expression;
    }
    if (is_volatile) {
        return ingot_sql(scope, "(SELECT %s FROM (SELECT %s AS " INGOT_RESULT ") AS given)",
                         function->check, expression);
    }
    return ingot_replace_tokens(scope, function->check, INGOT_RESULT, expression);
}

/* The mark differs whenever the function may give other results, even through one that it calls. */
static ingot_status write_statement(definition *self)
{
    ingot_scope *scope = self->connection->scope;
    const ingot_function *function = self->function;
    ingot_buffer arguments = ingot_new_buffer(scope);
    for (size_t i = 0; i < function->arguments.count; i++) {
        const ingot_column *argument = function->arguments.items[i];
        ingot_separate(&arguments, ", ");
        ingot_append_sql(&arguments, "%I %s", argument->name, function_type(argument->type));
    }
    const char *returns = function_type(function->returns);
    const char *signature =
        ingot_sql(scope, "(%s) RETURNS %s LANGUAGE sql", arguments.text, returns);
    const char *result = ingot_sql(scope, "CAST(%Q AS %s)", function->expression, returns);
    postgres_function_traits traits;
    INGOT_TRY(postgres_find_function_traits(self->connection, function->name, signature, result,
                                            &traits));

    result = ingot_sql(scope, "CAST(%s AS %s)", checked_result(scope, function, traits.is_volatile),
                       returns);
    const uint64_t hash = ingot_hash(
        scope, ingot_format(scope, "%s %s %s", signature, traits.clauses, traits.callees));
    self->body = ingot_format(scope, "SELECT %s" POSTGRES_FUNCTION_MARK "%016llx */", result,
                              (unsigned long long)hash);
    /* A body in a string is bound when called, so it ties no table down. */
    self->statement = ingot_sql(scope, "CREATE OR REPLACE FUNCTION %s%s %s AS %L",
                                function->name->sql, signature, traits.clauses, self->body);
    return INGOT_OK;
}

static const ingot_rows *ask_for_own(const definition *self)
{
    const ingot_relation *name = self->function->name;
    return POSTGRES_ASK(self->connection, own_query, name->schema, name->name,
                        self->retired_comment);
}

static ingot_status find_predecessors(definition *self)
{
    ingot_connection *connection = self->connection;
    const ingot_rows *own = ask_for_own(self);
    INGOT_TRY(ingot_flush(connection));
    for (size_t row = 0; row < own->count; row++) {
        predecessor found = {ingot_cell(own, row, OID), ingot_cell(own, row, ARGUMENTS),
                             ingot_cell(own, row, NAME), ingot_cell(own, row, BODY)};
        if (ingot_equal(found.name, self->function->name->name) &&
            !ingot_equal(found.body, self->body)) {
            found.views = POSTGRES_ASK(connection, views_query, found.oid);
        }
        INGOT_PUSH(connection->scope, self->predecessors, found);
    }
    return ingot_flush(connection);
}

/* An overload with other argument types is not in the way. */
static ingot_status require_no_foreign_twin(const definition *self)
{
    ingot_scope *scope = self->connection->scope;
    const ingot_function *function = self->function;
    ingot_names types = {0};
    for (size_t i = 0; i < function->arguments.count; i++) {
        INGOT_PUSH(scope, types, function_type(function->arguments.items[i]->type));
    }
    const ingot_rows *twin = POSTGRES_ASK(
        self->connection, "SELECT to_regprocedure($1)::oid",
        ingot_sql(scope, "%s(%s)", function->name->sql, ingot_join(scope, &types, ", ")));
    INGOT_TRY(ingot_flush(self->connection));
    const char *oid = ingot_cell(twin, 0, 0);
    bool is_foreign = oid != NULL;
    for (size_t i = 0; i < self->predecessors.count; i++) {
        is_foreign &= !ingot_equal(self->predecessors.items[i].oid, oid);
    }
    return is_foreign ? ingot_refuse_overwriting(scope, function) : INGOT_OK;
}

static const char *identify(const definition *self, const predecessor *old)
{
    return ingot_sql(self->connection->scope, "%I.%I(%s)", self->function->name->schema, old->name,
                     old->arguments);
}

static void set_aside(const definition *self, predecessor *old)
{
    ingot_scope *scope = self->connection->scope;
    if (!ingot_equal(old->name, self->function->name->name)) {
        return;
    }
    const char *name = postgres_interim_name(scope, old->name, old->oid);
    POSTGRES_QUEUE(self->connection, "ALTER FUNCTION %s RENAME TO %I", identify(self, old), name);
    old->name = name;
    POSTGRES_QUEUE(self->connection, "COMMENT ON FUNCTION %s IS %L", identify(self, old),
                   self->retired_comment);
}

/* Runs the statement so that its failure leaves the transaction usable. */
static ingot_status attempt(ingot_connection *connection, const char *sql)
{
    INGOT_TRY(ingot_connection_begin(connection, 0));
    return ingot_connection_end(connection, ingot_execute(connection, sql));
}

/* The server cannot change a result or an argument's name in place. */
static ingot_status create(definition *self)
{
    ingot_connection *connection = self->connection;
    const ingot_status status = attempt(connection, self->statement);
    if (status != INGOT_FAILED ||
        !postgres_failed_with(connection->scope, SQLSTATE_INVALID_FUNCTION_DEFINITION)) {
        return status;
    }
    connection->scope->error = NULL;
    for (size_t i = 0; i < self->predecessors.count; i++) {
        set_aside(self, &self->predecessors.items[i]);
    }
    return ingot_execute(connection, self->statement);
}

/* A view that does not fit the new function stays as it is, and keeps the old one. */
static ingot_status move_view(ingot_connection *connection, const ingot_rows *views, size_t row)
{
    ingot_scope *scope = connection->scope;
    ingot_relation *view = ingot_new_relation(scope, ingot_cell(views, row, VIEW_SCHEMA),
                                              ingot_cell(views, row, VIEW_NAME));
    view->kind = INGOT_VIEW;
    const ingot_publication publication = {
        .size = sizeof publication,
        .destination = view,
        .staged = INGOT_MAKE(scope, ingot_relation, .kind = INGOT_QUERY,
                             .query = ingot_cell(views, row, VIEW_QUERY)),
        .copy_grants = true,
        .dependents = INGOT_MAKE(scope, ingot_dependents, .drop = false),
    };
    ingot_names warnings = {0};
    INGOT_TRY(ingot_connection_begin(connection, 0));
    ingot_status status = postgres_publish_view(connection, &publication, false, &warnings);
    status =
        ingot_connection_end(connection, status == INGOT_OK ? ingot_flush(connection) : status);
    if (status == INGOT_OK) {
        postgres_log_warnings(connection, &warnings);
    } else if (status == INGOT_FAILED) {
        scope->error = NULL;
        return INGOT_OK;
    }
    return status;
}

static void copy_grants(ingot_connection *connection, const char *from, const char *to)
{
    postgres_queue_generated(
        connection,
        ingot_sql(connection->scope,
                  "SELECT format('REVOKE ALL ON FUNCTION %%s FROM PUBLIC', %L::regprocedure)\n"
                  "FROM pg_proc WHERE oid = %L AND proacl IS NOT NULL\n"
                  "UNION ALL\n"
                  "SELECT format('GRANT EXECUTE ON FUNCTION %%s TO %%s', %L::regprocedure,\n"
                  "              coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))\n"
                  "FROM pg_proc, aclexplode(proacl) WHERE oid = %L",
                  to, from, to, from));
}

static ingot_status retire(const definition *self, const predecessor *old)
{
    ingot_connection *connection = self->connection;
    ingot_scope *scope = connection->scope;
    INGOT_TRY(ingot_flush(connection));
    for (size_t row = 0; old->views != NULL && row < old->views->count; row++) {
        INGOT_TRY(move_view(connection, old->views, row));
    }
    postgres_protect_dumps(connection, NULL);
    const ingot_status status =
        attempt(connection, ingot_sql(scope, "DROP FUNCTION %s", identify(self, old)));
    if (status != INGOT_FAILED ||
        !postgres_failed_with(scope, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST)) {
        return status;
    }
    ingot_connection_log(
        connection, INGOT_LOG_WARNING,
        "an earlier definition is kept as %s, until what calls it is made again: %s",
        identify(self, old), scope->error->detail ? scope->error->detail : "");
    scope->error = NULL;
    return INGOT_OK;
}

/* An index holds what the earlier body gave. */
static void rebuild_indexes(ingot_connection *connection, const char *function)
{
    postgres_queue_generated(
        connection,
        ingot_sql(connection->scope,
                  "SELECT DISTINCT format('REINDEX INDEX %%s', objid::regclass)\n"
                  "FROM pg_depend JOIN pg_class ON pg_class.oid = objid AND relkind = 'i'\n"
                  "WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_proc'::regclass\n"
                  "  AND refobjid = %L",
                  function));
}

static ingot_status retire_predecessors(definition *self, const char *oid)
{
    ingot_connection *connection = self->connection;
    for (size_t i = 0; i < self->predecessors.count; i++) {
        predecessor *old = &self->predecessors.items[i];
        if (!ingot_equal(old->oid, oid)) {
            set_aside(self, old);
        }
    }
    if (self->function->is_trial) {
        return INGOT_OK;
    }
    postgres_start_short_lock_timeout(connection);
    for (size_t i = 0; i < self->predecessors.count; i++) {
        const predecessor *old = &self->predecessors.items[i];
        if (!ingot_equal(old->oid, oid)) {
            if (old->views != NULL) {
                copy_grants(connection, old->oid, oid);
            }
            INGOT_TRY(retire(self, old));
        } else if (!ingot_equal(old->body, self->body)) {
            rebuild_indexes(connection, oid);
        }
    }
    postgres_end_short_lock_timeout(connection);
    return INGOT_OK;
}

ingot_status postgres_define_function(ingot_connection *connection, const ingot_function *function)
{
    definition self = {connection, function};
    self.retired_comment =
        ingot_sql(connection->scope, "An earlier definition of %s, which Ingot will drop.",
                  function->name->sql);
    INGOT_TRY(write_statement(&self));
    INGOT_TRY(find_predecessors(&self));
    if (self.predecessors.count == 1 && ingot_equal(self.predecessors.items[0].body, self.body) &&
        ingot_equal(self.predecessors.items[0].name, function->name->name)) {
        return INGOT_OK;
    }
    if (function->spares_others) {
        INGOT_TRY(require_no_foreign_twin(&self));
    }
    INGOT_TRY(create(&self));
    if (self.predecessors.count == 0) {
        return INGOT_OK;
    }
    const ingot_rows *own = ask_for_own(&self);
    INGOT_TRY(ingot_flush(connection));
    for (size_t row = 0; row < own->count; row++) {
        if (ingot_equal(ingot_cell(own, row, NAME), function->name->name) &&
            ingot_equal(ingot_cell(own, row, BODY), self.body)) {
            INGOT_TRY(retire_predecessors(&self, ingot_cell(own, row, OID)));
        }
    }
    return INGOT_OK;
}
