#include "publish/views.h"

#include "catalog/catalog.h"
#include "catalog/names.h"
#include "catalog/shape.h"
#include "change/objects.h"
#include "change/privileges.h"
#include "citus/limits.h"
#include "publish/carry_over.h"
#include "publish/meaning.h"
#include "wire/error.h"
#include "wire/query.h"

typedef enum outcome {
    UNTOUCHED, /* it is still the same object, whether or not it was defined anew */
    RECREATED, /* its columns changed: the old object is set aside until its readers have left it */
    DROPPED,
    UNFIT,
} outcome;

typedef struct bound_view {
    const postgres_view *view;
    const char *definition;
    const char *options; /* a WITH clause, or "" */
    const char *path;    /* the search path for `definition`; NULL if that is a replacement */
    const char *meaning;
    const char *blank; /* a query with the same columns that reads nothing */
    bool affected;     /* by the change itself, and not only through another view */
    outcome outcome;
    const ingot_relation *old;
} bound_view;

struct postgres_rebinding {
    ingot_connection *connection;
    const postgres_attachments *attached;
    ingot_dependents *dependents;
    INGOT_LIST(bound_view *) views; /* in the order of `attached->views` */
    ingot_map *by_identity;
    ingot_relations unfit;
    ingot_names reasons;
    ingot_names warnings;
};

/* clang-format off */
#define WITH_OPTIONS(c) "coalesce(' WITH (' || " POSTGRES_OPTIONS(c) " || ')', '')"

static const char remember_query[] =
    "SELECT FROM (\n"
    "    SELECT json_agg(json_build_object(\n"
    "        'identity', c.oid, 'path', " POSTGRES_VIEW_PATH("c.oid") ",\n"
    "        'meaning', " POSTGRES_MEANING("c.oid") ",\n"
    "        'sql', format('CREATE OR REPLACE VIEW %s%s AS %s', c.oid::regclass,\n"
    "                      " WITH_OPTIONS("c") ", pg_get_viewdef(c.oid))))::text\n"
    "    FROM pg_class AS c WHERE c.oid = ANY ($1)\n"
    ") AS views (list), set_config('ingot.views', list, true)";

static const char repoint_block[] =
    "DO $$\n"
    "DECLARE\n"
    "    path text := current_setting('search_path');\n"
    "    view json;\n"
    "BEGIN\n"
    "    FOR view IN SELECT json_array_elements(current_setting('ingot.views')::json) LOOP\n"
    "        PERFORM set_config('search_path', view ->> 'path', true);\n"
    "        EXECUTE view ->> 'sql';\n"
    "    END LOOP;\n"
    "    PERFORM set_config('search_path', path, true);\n"
    "EXCEPTION WHEN syntax_error_or_access_rule_violation THEN\n"
    "    RAISE invalid_text_representation USING MESSAGE = '" POSTGRES_REPOINTING_FAILED "';\n"
    "END $$";

static const char confirm_meanings_query[] =
    "SELECT " POSTGRES_ASSERT("(" POSTGRES_LOST_MEANING("v.identity", "v.meaning") ") IS NULL",
                              POSTGRES_REPOINTING_FAILED) "\n"
    "FROM json_to_recordset(current_setting('ingot.views')::json) AS v (identity oid, meaning json)";

static const char lost_meaning_query[] = "SELECT " POSTGRES_LOST_MEANING("$1::regclass", "$2::json");

enum { VIEW_IDENTITY, VIEW_DEFINITION, VIEW_OPTIONS, VIEW_PATH, VIEW_MEANING, VIEW_BLANK };
static const char definitions_query[] =
    "SELECT c.oid, rtrim(pg_get_viewdef(c.oid), ';'), " WITH_OPTIONS("c") ",\n"
    "       " POSTGRES_VIEW_PATH("c.oid") ", " POSTGRES_MEANING("c.oid") ",\n"
    "       (SELECT concat('SELECT ', string_agg(format('NULL::%s AS %I', " POSTGRES_FULL_TYPE("a") ",\n"
    "                                                   a.attname), ', ' ORDER BY a.attnum))\n"
    "        FROM pg_attribute AS a WHERE a.attrelid = c.oid)\n"
    "FROM pg_class AS c WHERE c.oid = ANY ($1)";
/* clang-format on */

const ingot_relation *postgres_find_replacement(const ingot_dependents *dependents,
                                                const ingot_relation *view)
{
    for (size_t i = 0; dependents != NULL && i < dependents->replacements.count; i++) {
        const ingot_relation *replacement = dependents->replacements.items[i];
        if (ingot_equal(replacement->schema, view->schema) &&
            ingot_equal(replacement->name, view->name)) {
            return replacement;
        }
    }
    return NULL;
}

static bool names_any(const postgres_view *view, const ingot_names *columns)
{
    return postgres_first_shared(&view->columns, columns) != NULL;
}

bool postgres_views_need_rebinding(const postgres_attachments *attached,
                                   const ingot_names *changed_columns,
                                   const ingot_dependents *dependents)
{
    for (size_t i = 0; i < attached->views.count; i++) {
        const postgres_view *view = attached->views.items[i];
        if ((view->direct && !view->replaceable) || names_any(view, changed_columns) ||
            postgres_find_replacement(dependents, view->relation) != NULL) {
            return true;
        }
    }
    return false;
}

/* An array of the replaceable views' identifiers. */
static const char *identities(ingot_scope *scope, const postgres_attachments *attached,
                              bool direct_only)
{
    ingot_buffer list = ingot_new_buffer(scope);
    for (size_t i = 0; i < attached->views.count; i++) {
        const postgres_view *view = attached->views.items[i];
        if (view->replaceable && (view->direct || !direct_only)) {
            ingot_separate(&list, ",");
            ingot_append(&list, view->relation->identity);
        }
    }
    return ingot_format(scope, "{%s}", list.text);
}

/* The first DO of a session loads a library, which readers should not have to wait for. */
void postgres_warm_up_views(ingot_connection *connection, const postgres_attachments *attached)
{
    if (attached->views.count > 0) {
        ingot_queue(connection, "DO $$ BEGIN END $$");
    }
}

/* The definitions wait on the server, in a setting that ends with the transaction. They are read
 * only under the lock, since before it another promotion may take a table from under them. */
void postgres_remember_views(ingot_connection *connection, const postgres_attachments *attached)
{
    if (attached->views.count > 0) {
        POSTGRES_ASK(connection, remember_query, identities(connection->scope, attached, true));
    }
}

void postgres_repoint_views(ingot_connection *connection, const postgres_attachments *attached)
{
    if (attached->views.count > 0) {
        postgres_queue_own(connection, repoint_block);
        postgres_ask(connection, confirm_meanings_query, NULL, 0);
    }
}

const ingot_relation *postgres_set_aside(ingot_connection *connection,
                                         const ingot_relation *relation)
{
    ingot_scope *scope = connection->scope;
    ingot_relation *aside = ingot_new_relation(
        scope, relation->schema, postgres_interim_name(scope, relation->name, relation->identity));
    aside->kind = relation->kind;
    POSTGRES_QUEUE(connection, "ALTER %s %s RENAME TO %I", postgres_keyword(relation->kind),
                   relation->sql, aside->name);
    return aside;
}

ingot_status postgres_create_view_in_place(ingot_connection *connection,
                                           const postgres_attachments *attached, const char *query,
                                           bool copy_grants, ingot_names *warnings)
{
    ingot_scope *scope = connection->scope;
    ingot_relation *view = INGOT_CLONE(scope, ingot_relation, attached->relation);
    view->kind = INGOT_VIEW;

    POSTGRES_QUEUE(connection, "CREATE VIEW %s AS %Q", view->sql, query);
    if (copy_grants) {
        postgres_revoke_defaults(connection, view);
    }
    const ingot_rows *rows = postgres_queue_columns(connection, view);
    INGOT_TRY(ingot_flush(connection));

    const postgres_replacement replacement = {view, postgres_first_column(scope, rows),
                                              copy_grants};
    const postgres_carry_over carried = postgres_plan_carry_over(scope, attached, &replacement);
    INGOT_TRY(postgres_run_early_steps(connection, &carried, &(postgres_steps){0}));
    postgres_queue_all(connection, &carried.after_swap);
    for (size_t i = 0; i < carried.losses.count; i++) {
        INGOT_PUSH(scope, *warnings, carried.losses.items[i]);
    }
    return INGOT_OK;
}

static bool reads_a_view_that_is(const postgres_rebinding *rebinding, const bound_view *reader,
                                 outcome wanted)
{
    for (size_t i = 0; i < reader->view->sources.count; i++) {
        const bound_view *source = ingot_map_get(
            rebinding->connection->scope, rebinding->by_identity, reader->view->sources.items[i]);
        if (source != NULL && source->outcome == wanted) {
            return true;
        }
    }
    return false;
}

/* Drops a view and all that read it, each by name, so that nothing else goes with them. */
static void drop_with_readers(postgres_rebinding *rebinding, bound_view *first, const char *reason)
{
    ingot_scope *scope = rebinding->connection->scope;
    INGOT_LIST(const ingot_relation *) dropped = {0};
    for (size_t i = rebinding->views.count; i-- > 0;) {
        bound_view *bound = rebinding->views.items[i];
        if (bound == first ||
            (bound->outcome != DROPPED && reads_a_view_that_is(rebinding, bound, DROPPED))) {
            bound->outcome = DROPPED;
            INGOT_PUSH(scope, dropped, bound->view->relation);
            INGOT_PUSH(scope, rebinding->warnings,
                       ingot_format(scope, "dropped view %s: %s",
                                    ingot_display(scope, bound->view->relation),
                                    bound == first ? reason : "it read a view that was dropped"));
        }
    }
    for (size_t i = dropped.count; i-- > 0;) {
        postgres_drop(rebinding->connection, dropped.items[i]);
    }
}

static void reject(postgres_rebinding *rebinding, bound_view *bound, const char *reason)
{
    ingot_scope *scope = rebinding->connection->scope;
    if (rebinding->dependents != NULL && rebinding->dependents->drop) {
        drop_with_readers(rebinding, bound, reason);
        return;
    }
    bound->outcome = UNFIT;
    INGOT_PUSH(scope, rebinding->unfit, bound->view->relation);
    INGOT_PUSH(scope, rebinding->reasons,
               ingot_format(scope, "%s: %s", ingot_display(scope, bound->view->relation), reason));
}

const char *postgres_why_irreplaceable(const postgres_view *view)
{
    return view->relation->kind == INGOT_NATIVE_VIEW
               ? "a materialized view cannot follow the change"
               : "this role may not replace it";
}

static ingot_status report_unfit(const postgres_rebinding *rebinding)
{
    ingot_scope *scope = rebinding->connection->scope;
    if (rebinding->unfit.count == 0) {
        return INGOT_OK;
    }
    if (rebinding->dependents != NULL) {
        rebinding->dependents->unfit = rebinding->unfit;
    }
    return ingot_fail(scope, POSTGRES_DEPENDENT_VIEWS, "%s",
                      ingot_join(scope, &rebinding->reasons, "; "));
}

static ingot_status read_definitions(postgres_rebinding *rebinding)
{
    ingot_connection *connection = rebinding->connection;
    const ingot_rows *rows = POSTGRES_ASK(
        connection, definitions_query, identities(connection->scope, rebinding->attached, false));
    INGOT_TRY(ingot_flush(connection));
    for (size_t row = 0; row < rows->count; row++) {
        bound_view *bound = ingot_map_get(connection->scope, rebinding->by_identity,
                                          ingot_cell(rows, row, VIEW_IDENTITY));
        const ingot_relation *replacement =
            postgres_find_replacement(rebinding->dependents, bound->view->relation);
        bound->definition =
            replacement != NULL ? replacement->query : ingot_cell(rows, row, VIEW_DEFINITION);
        bound->options = ingot_cell(rows, row, VIEW_OPTIONS);
        bound->path = replacement != NULL ? NULL : ingot_cell(rows, row, VIEW_PATH);
        bound->meaning = ingot_cell(rows, row, VIEW_MEANING);
        bound->blank = ingot_cell(rows, row, VIEW_BLANK);
    }
    return INGOT_OK;
}

/* The server refuses to change a column that a view names. */
static ingot_status detach_affected(postgres_rebinding *rebinding)
{
    for (size_t i = rebinding->views.count; i-- > 0;) {
        bound_view *bound = rebinding->views.items[i];
        if (!bound->affected || bound->outcome == DROPPED) {
            continue;
        }
        if (bound->view->replaceable) {
            POSTGRES_QUEUE(rebinding->connection, "CREATE OR REPLACE VIEW %s AS %s",
                           bound->view->relation->sql, bound->blank);
        } else {
            reject(rebinding, bound, postgres_why_irreplaceable(bound->view));
        }
    }
    return report_unfit(rebinding);
}

ingot_status postgres_start_rebinding(ingot_connection *connection,
                                      const postgres_attachments *attached,
                                      const ingot_names *changed_columns,
                                      ingot_dependents *dependents, postgres_rebinding **rebinding)
{
    ingot_scope *scope = connection->scope;
    postgres_rebinding *started = INGOT_NEW(scope, postgres_rebinding);
    *started = (postgres_rebinding){connection, attached, dependents};
    started->by_identity = ingot_new_map(scope);
    *rebinding = started;

    for (size_t i = 0; i < attached->views.count; i++) {
        bound_view *bound = INGOT_NEW(scope, bound_view);
        bound->view = attached->views.items[i];
        bound->affected =
            changed_columns == NULL ? bound->view->direct : names_any(bound->view, changed_columns);
        INGOT_PUSH(scope, started->views, bound);
        ingot_map_put(scope, started->by_identity, bound->view->relation->identity, bound);
    }
    if (attached->views.count == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(read_definitions(started));
    return changed_columns == NULL ? INGOT_OK : detach_affected(started);
}

/* CREATE OR REPLACE VIEW cannot remove, rename or retype a column. */
bool postgres_view_must_be_recreated(const ingot_connection *connection)
{
    return postgres_failed_with(connection->scope, SQLSTATE_INVALID_TABLE_DEFINITION) ||
           citus_refused_view(connection);
}

static ingot_status redefine(postgres_rebinding *rebinding, bound_view *bound)
{
    POSTGRES_QUEUE(rebinding->connection, "CREATE OR REPLACE VIEW %s%s AS %Q",
                   bound->view->relation->sql, bound->options, bound->definition);
    return ingot_flush(rebinding->connection);
}

static ingot_status recreate(postgres_rebinding *rebinding, bound_view *bound)
{
    ingot_connection *connection = rebinding->connection;
    postgres_attachments attached;
    INGOT_TRY(postgres_fetch_attachments(connection, bound->view->relation, &attached));
    const char *unmovable = postgres_name_unmovable(connection->scope, &attached, false);
    if (unmovable != NULL) {
        return ingot_fail(connection->scope, POSTGRES_DEPENDENT_VIEWS,
                          "its columns would change, which would shed %s", unmovable);
    }
    bound->old = postgres_set_aside(connection, attached.relation);
    INGOT_TRY(postgres_create_view_in_place(connection, &attached, bound->definition, true,
                                            &rebinding->warnings));
    /* Detaching a view takes its options away. */
    return bound->options[0] == '\0' ? ingot_flush(connection) : redefine(rebinding, bound);
}

typedef ingot_status (*view_definer)(postgres_rebinding *, bound_view *);

static ingot_status define_with_meaning(postgres_rebinding *rebinding, bound_view *bound,
                                        view_definer define)
{
    ingot_connection *connection = rebinding->connection;
    const ingot_rows *before = POSTGRES_ASK(
        connection, "SELECT current_setting('search_path'), set_config('search_path', $1, true)",
        bound->path);
    INGOT_TRY(define(rebinding, bound));
    POSTGRES_ASK(connection, "SELECT set_config('search_path', $1, true)",
                 ingot_cell(before, 0, 0));
    const ingot_rows *lost =
        POSTGRES_ASK(connection, lost_meaning_query, bound->view->relation->sql, bound->meaning);
    INGOT_TRY(ingot_flush(connection));
    const char *reason = ingot_cell(lost, 0, 0);
    return reason == NULL ? INGOT_OK
                          : ingot_fail(connection->scope, POSTGRES_DEPENDENT_VIEWS, "%s", reason);
}

static ingot_status try_in_savepoint(postgres_rebinding *rebinding, bound_view *bound,
                                     view_definer define)
{
    ingot_connection *connection = rebinding->connection;
    INGOT_TRY(ingot_connection_begin(connection, 0));
    return ingot_connection_end(connection, bound->path == NULL
                                                ? define(rebinding, bound)
                                                : define_with_meaning(rebinding, bound, define));
}

static ingot_status rebind(postgres_rebinding *rebinding, bound_view *bound)
{
    ingot_scope *scope = rebinding->connection->scope;
    INGOT_TRY(ingot_flush(rebinding->connection));

    ingot_status status = try_in_savepoint(rebinding, bound, redefine);
    if (status == INGOT_FAILED && postgres_view_must_be_recreated(rebinding->connection)) {
        status = try_in_savepoint(rebinding, bound, recreate);
        bound->outcome = status == INGOT_OK ? RECREATED : UNTOUCHED;
    }
    if (status == INGOT_FAILED && (ingot_equal(scope->error->code, POSTGRES_DEPENDENT_VIEWS) ||
                                   postgres_failed_to_bind(scope))) {
        reject(rebinding, bound, scope->error->message);
        status = INGOT_OK;
    }
    if (status == INGOT_OK) {
        scope->error = NULL;
    }
    return status;
}

ingot_status postgres_finish_rebinding(postgres_rebinding *rebinding, ingot_names *warnings)
{
    for (size_t i = rebinding->views.count; i-- > 0;) {
        bound_view *bound = rebinding->views.items[i];
        if (bound->outcome == DROPPED) {
            continue;
        }
        if (reads_a_view_that_is(rebinding, bound, UNFIT)) {
            bound->outcome = UNFIT; /* not reported: it may fit once its source does */
        } else if (bound->affected || reads_a_view_that_is(rebinding, bound, RECREATED)) {
            if (bound->view->replaceable) {
                INGOT_TRY(rebind(rebinding, bound));
            } else {
                reject(rebinding, bound, postgres_why_irreplaceable(bound->view));
            }
        }
    }
    INGOT_TRY(report_unfit(rebinding));

    for (size_t i = 0; i < rebinding->views.count; i++) {
        if (rebinding->views.items[i]->outcome == RECREATED) {
            postgres_drop(rebinding->connection, rebinding->views.items[i]->old);
        }
    }
    for (size_t i = 0; i < rebinding->warnings.count; i++) {
        INGOT_PUSH(rebinding->connection->scope, *warnings, rebinding->warnings.items[i]);
    }
    return INGOT_OK;
}
