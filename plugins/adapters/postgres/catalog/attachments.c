#include "catalog/attachments.h"

#include "catalog/catalog.h"
#include "wire/error.h"
#include "wire/query.h"

#include <stdlib.h>

static const postgres_attachment_parts all_parts = {.attachments = true, .views = true};

static const ingot_rows *ask(ingot_connection *connection, const ingot_relation *relation,
                             postgres_attachment_parts parts, const char *digest)
{
    const char *sql = postgres_attachments_query(connection->scope, parts);
    postgres_reuse_plans(connection, true);
    const ingot_rows *rows =
        POSTGRES_ASK(connection, sql, relation->schema, relation->name, digest);
    postgres_reuse_plans(connection, false);
    return rows;
}

const ingot_rows *postgres_queue_attachments(ingot_connection *connection,
                                             const ingot_relation *relation)
{
    return ask(connection, relation, all_parts, NULL);
}

void postgres_confirm_attachments(ingot_connection *connection,
                                  const postgres_attachments *attached)
{
    ask(connection, attached->relation, attached->parts, attached->digest);
}

void postgres_confirm_absence(ingot_connection *connection, const ingot_relation *destination)
{
    POSTGRES_ASK(connection,
                 "SELECT " POSTGRES_ASSERT(POSTGRES_RELATION_OID " IS NULL", POSTGRES_CHANGED),
                 destination->schema, destination->name);
}

static void identify(ingot_relation *relation, const ingot_value *fact)
{
    relation->kind = postgres_kind(ingot_get_text(fact, "kind", ""));
    relation->identity = ingot_get_text(fact, "identity", NULL);
}

static void add_edge(ingot_scope *scope, postgres_attachments *attached, ingot_map *by_identity,
                     const ingot_value *fact)
{
    const char *identity = ingot_get_text(fact, "identity", "");
    postgres_view *view = ingot_map_get(scope, by_identity, identity);
    if (view == NULL) {
        view = INGOT_NEW(scope, postgres_view);
        view->relation = ingot_new_relation(scope, ingot_get_text(fact, "schema", ""),
                                            ingot_get_text(fact, "name", ""));
        identify(view->relation, fact);
        view->replaceable = ingot_get_boolean(fact, "replaceable", false);
        ingot_map_put(scope, by_identity, identity, view);
        INGOT_PUSH(scope, attached->views, view);
    }
    INGOT_PUSH(scope, view->sources, ingot_get_text(fact, "source", ""));
    if (ingot_get(fact, "columns") != NULL) {
        view->direct = true;
        view->columns = ingot_get_names(scope, fact, "columns");
    }
}

static int compare_views(const void *first, const void *second)
{
    const postgres_view *left = *(postgres_view *const *)first;
    const postgres_view *right = *(postgres_view *const *)second;
    if (left->height != right->height) {
        return left->height < right->height ? -1 : 1;
    }
    return strcmp(left->relation->identity, right->relation->identity);
}

/* Sorts views so that each comes before those that it reads. A view's height depends only on its
 * readers, so the order is the same from whichever table it was reached. The passes are limited
 * because views can be made to read each other in a circle. */
static void order_views(ingot_scope *scope, postgres_views *views, const ingot_map *by_identity)
{
    bool raised = true;
    for (size_t pass = 0; raised && pass < views->count; pass++) {
        raised = false;
        for (size_t i = views->count; i-- > 0;) {
            const postgres_view *reader = views->items[i];
            for (size_t j = 0; j < reader->sources.count; j++) {
                postgres_view *source = ingot_map_get(scope, by_identity, reader->sources.items[j]);
                if (source != NULL && source->height <= reader->height) {
                    source->height = reader->height + 1;
                    raised = true;
                }
            }
        }
    }
    if (views->count > 1) {
        qsort(views->items, views->count, sizeof *views->items, compare_views);
    }
}

static ingot_values *list_for(postgres_attachments *attached, const char *kind)
{
    if (ingot_equal(kind, "index")) {
        return &attached->indexes;
    }
    if (ingot_equal(kind, "setting")) {
        return &attached->settings;
    }
    if (ingot_equal(kind, "grant")) {
        return &attached->grants;
    }
    return ingot_equal(kind, "comment") ? &attached->comments : &attached->unmovable;
}

ingot_status postgres_read_attachments(ingot_scope *scope, const ingot_relation *relation,
                                       const ingot_rows *rows, postgres_attachments *attached)
{
    ingot_map *views = ingot_new_map(scope);
    *attached = (postgres_attachments){
        .relation = ingot_new_relation(scope, relation->schema, relation->name),
        .parts = all_parts};

    for (size_t row = 0; row < rows->count; row++) {
        const char *kind = ingot_cell(rows, row, POSTGRES_FACT_KIND);
        ingot_value *fact = NULL;
        INGOT_TRY(ingot_from_json(scope, ingot_cell(rows, row, POSTGRES_FACT_JSON), &fact));
        if (ingot_equal(kind, "relation")) {
            identify(attached->relation, fact);
            attached->relation->comment = ingot_get_text(fact, "comment", NULL);
            attached->owner = ingot_get_text(fact, "owner", NULL);
            attached->hides_rows = ingot_get_boolean(fact, "hides_rows", false);
            attached->checks_reader = ingot_get_boolean(fact, "checks_reader", false);
            attached->digest = ingot_cell(rows, row, POSTGRES_FACT_DIGEST);
        } else if (ingot_equal(kind, "view")) {
            add_edge(scope, attached, views, fact);
        } else {
            ingot_values *facts = list_for(attached, kind);
            INGOT_PUSH(scope, *facts, fact);
        }
    }
    order_views(scope, &attached->views, views);
    return INGOT_OK;
}

ingot_status postgres_fetch_attachments(ingot_connection *connection,
                                        const ingot_relation *relation,
                                        postgres_attachments *attached)
{
    const ingot_rows *rows = postgres_queue_attachments(connection, relation);
    INGOT_TRY(ingot_flush(connection));
    INGOT_TRY(postgres_read_attachments(connection->scope, relation, rows, attached));
    return postgres_find_reader_check(connection, attached);
}

static postgres_attachment_parts likely_parts(const ingot_relation *inspected)
{
    const postgres_details *details = inspected->adapter_data;
    if (details == NULL) {
        return all_parts;
    }
    bool attachments = inspected->kind != INGOT_TABLE || details->unlogged ||
                       inspected->indexes.count + inspected->grants.count > 0;
    for (size_t i = 0; i < inspected->columns.count; i++) {
        const ingot_column *column = inspected->columns.items[i];
        attachments |= column->not_null || column->comment != NULL;
    }
    return (postgres_attachment_parts){.attachments = attachments, .views = details->has_readers};
}

const ingot_rows *postgres_queue_likely_attachments(ingot_connection *connection,
                                                    const ingot_relation *inspected)
{
    return ask(connection, inspected, likely_parts(inspected), NULL);
}

ingot_status postgres_finish_likely_attachments(ingot_connection *connection,
                                                const ingot_relation *inspected,
                                                const ingot_rows *rows,
                                                postgres_attachments *attached)
{
    for (size_t row = 0; row < rows->count; row++) {
        if (ingot_equal(ingot_cell(rows, row, POSTGRES_FACT_KIND), "omission")) {
            return postgres_fetch_attachments(connection, inspected, attached);
        }
    }
    INGOT_TRY(postgres_read_attachments(connection->scope, inspected, rows, attached));
    attached->parts = likely_parts(inspected);
    return postgres_find_reader_check(connection, attached);
}

const char *postgres_name_unmovable(ingot_scope *scope, const postgres_attachments *attached,
                                    bool broad_too)
{
    ingot_names names = {0};
    for (size_t i = 0; i < attached->unmovable.count; i++) {
        const ingot_value *object = attached->unmovable.items[i];
        const char *name = ingot_get_text(object, "name", "");
        if ((broad_too || !ingot_get_boolean(object, "broad", false)) &&
            !ingot_contains(&names, name)) {
            INGOT_PUSH(scope, names, name);
        }
    }
    return names.count == 0 ? NULL : ingot_join(scope, &names, ", ");
}

bool postgres_must_stay(const postgres_attachments *attached)
{
    for (size_t i = 0; i < attached->views.count; i++) {
        if (attached->views.items[i]->direct && !attached->views.items[i]->replaceable) {
            return true;
        }
    }
    return attached->unmovable.count > 0;
}

ingot_status postgres_check_replaceable(ingot_scope *scope, const postgres_attachments *attached)
{
    const char *name = ingot_display(scope, attached->relation);
    const char *unmovable = postgres_name_unmovable(scope, attached, false);
    if (attached->relation->kind == INGOT_OTHER_RELATION) {
        ingot_fail(scope, "cannot_replace", "%s exists, and is neither a table nor a view", name);
        return ingot_hint(scope, "drop or rename it, or give the model an `alias`");
    }
    if (unmovable != NULL) {
        ingot_fail(scope, "cannot_replace", "replacing %s would shed %s", name, unmovable);
        return ingot_hint(scope,
                          "keep its kind and columns as they were, or first drop what is named");
    }
    return INGOT_OK;
}

ingot_status postgres_check_storable(ingot_scope *scope, const postgres_attachments *attached)
{
    const ingot_relation *view = attached->relation;
    if (attached->grants.count == 0) {
        return INGOT_OK;
    }
    if (attached->checks_reader) {
        ingot_fail(scope, "cannot_replace", "%s is a security_invoker view with grants",
                   ingot_display(scope, view));
        ingot_detail(scope, "It shows each role only what that role may read. Stored rows would "
                            "show them all that the building role may.");
        return ingot_hint(scope,
                          "keep it a view, or first run: ALTER VIEW %s RESET (security_invoker)",
                          view->sql);
    }
    if (attached->reader_check == NULL) {
        return INGOT_OK;
    }
    ingot_fail(scope, "cannot_replace", "%s is a view with grants that depends on %s",
               ingot_display(scope, view), attached->reader_check);
    ingot_detail(scope, "It may show each reader other rows. Stored rows would show all readers "
                        "those of the building role.");
    return ingot_hint(scope,
                      "keep it a view; or, if its readers may see the stored rows, first revoke "
                      "its grants, and the build gives back those that the model declares");
}

const char *postgres_lost_column(const ingot_value *fact, const ingot_names *columns)
{
    const ingot_value *needed = ingot_get(fact, "columns");
    for (size_t i = 0; needed != NULL && i < needed->items.count; i++) {
        if (!ingot_contains(columns, needed->items.items[i]->text)) {
            return needed->items.items[i]->text;
        }
    }
    return NULL;
}

ingot_status postgres_list_dependents(ingot_connection *connection, const ingot_relation *relation,
                                      ingot_relations *views)
{
    postgres_attachments attached;
    INGOT_TRY(postgres_fetch_attachments(connection, relation, &attached));
    *views = (ingot_relations){0};
    for (size_t i = attached.views.count; i-- > 0;) {
        INGOT_PUSH(connection->scope, *views, attached.views.items[i]->relation);
    }
    return INGOT_OK;
}
