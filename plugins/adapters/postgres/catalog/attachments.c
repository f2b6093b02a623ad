#include "catalog/attachments.h"

#include "catalog/attachments_query.h"
#include "catalog/catalog.h"
#include "catalog/reader_checks.h"
#include "wire/error.h"
#include "wire/result.h"

#include <stdlib.h>

static const postgres_survey_parts all_parts = {.attachments = true, .views = true};

static const ingot_rows *ask(ingot_connection *connection, const ingot_relation *relation,
                             postgres_survey_parts parts, const char *digest)
{
    const char *sql = postgres_survey_query(connection->scope, parts);
    postgres_reuse_plans(connection, true);
    const ingot_rows *rows =
        POSTGRES_ASK(connection, sql, relation->schema, relation->name, digest);
    postgres_reuse_plans(connection, false);
    return rows;
}

const ingot_rows *postgres_queue_survey(ingot_connection *connection,
                                        const ingot_relation *relation)
{
    return ask(connection, relation, all_parts, NULL);
}

void postgres_confirm_survey(ingot_connection *connection, const postgres_survey *survey)
{
    ask(connection, survey->relation, survey->parts, survey->digest);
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

static void add_edge(ingot_scope *scope, postgres_survey *survey, ingot_map *by_identity,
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
        INGOT_PUSH(scope, survey->views, view);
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

/* A view's height depends only on its readers, so it is the same whichever table is surveyed. Views
 * can be made to read each other, which the limit on passes bears. */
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

static ingot_values *list_for(postgres_survey *survey, const char *kind)
{
    if (ingot_equal(kind, "index")) {
        return &survey->indexes;
    }
    if (ingot_equal(kind, "setting")) {
        return &survey->settings;
    }
    if (ingot_equal(kind, "grant")) {
        return &survey->grants;
    }
    return ingot_equal(kind, "remark") ? &survey->remarks : &survey->pins;
}

ingot_status postgres_read_survey(ingot_scope *scope, const ingot_relation *relation,
                                  const ingot_rows *rows, postgres_survey *survey)
{
    ingot_map *views = ingot_new_map(scope);
    *survey =
        (postgres_survey){.relation = ingot_new_relation(scope, relation->schema, relation->name),
                          .parts = all_parts};

    for (size_t row = 0; row < rows->count; row++) {
        const char *kind = ingot_cell(rows, row, POSTGRES_FACT_KIND);
        ingot_value *fact = NULL;
        INGOT_TRY(ingot_from_json(scope, ingot_cell(rows, row, POSTGRES_FACT_JSON), &fact));
        if (ingot_equal(kind, "relation")) {
            identify(survey->relation, fact);
            survey->relation->comment = ingot_get_text(fact, "comment", NULL);
            survey->owner = ingot_get_text(fact, "owner", NULL);
            survey->hides_rows = ingot_get_boolean(fact, "hides_rows", false);
            survey->checks_reader = ingot_get_boolean(fact, "checks_reader", false);
            survey->digest = ingot_cell(rows, row, POSTGRES_FACT_DIGEST);
        } else if (ingot_equal(kind, "view")) {
            add_edge(scope, survey, views, fact);
        } else {
            ingot_values *facts = list_for(survey, kind);
            INGOT_PUSH(scope, *facts, fact);
        }
    }
    order_views(scope, &survey->views, views);
    return INGOT_OK;
}

ingot_status postgres_take_survey(ingot_connection *connection, const ingot_relation *relation,
                                  postgres_survey *survey)
{
    const ingot_rows *rows = postgres_queue_survey(connection, relation);
    INGOT_TRY(ingot_flush(connection));
    INGOT_TRY(postgres_read_survey(connection->scope, relation, rows, survey));
    return postgres_find_reader_check(connection, survey);
}

static postgres_survey_parts likely_parts(const ingot_relation *inspected)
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
    return (postgres_survey_parts){.attachments = attachments, .views = details->has_readers};
}

const ingot_rows *postgres_queue_brief_survey(ingot_connection *connection,
                                              const ingot_relation *inspected)
{
    return ask(connection, inspected, likely_parts(inspected), NULL);
}

ingot_status postgres_finish_brief_survey(ingot_connection *connection,
                                          const ingot_relation *inspected, const ingot_rows *rows,
                                          postgres_survey *survey)
{
    for (size_t row = 0; row < rows->count; row++) {
        if (ingot_equal(ingot_cell(rows, row, POSTGRES_FACT_KIND), "omission")) {
            return postgres_take_survey(connection, inspected, survey);
        }
    }
    INGOT_TRY(postgres_read_survey(connection->scope, inspected, rows, survey));
    survey->parts = likely_parts(inspected);
    return postgres_find_reader_check(connection, survey);
}

const char *postgres_name_pins(ingot_scope *scope, const postgres_survey *survey, bool broad_too)
{
    ingot_names names = {0};
    for (size_t i = 0; i < survey->pins.count; i++) {
        const ingot_value *pin = survey->pins.items[i];
        const char *name = ingot_get_text(pin, "name", "");
        if ((broad_too || !ingot_get_boolean(pin, "broad", false)) &&
            !ingot_contains(&names, name)) {
            INGOT_PUSH(scope, names, name);
        }
    }
    return names.count == 0 ? NULL : ingot_join(scope, &names, ", ");
}

bool postgres_must_stay(const postgres_survey *survey)
{
    for (size_t i = 0; i < survey->views.count; i++) {
        if (survey->views.items[i]->direct && !survey->views.items[i]->replaceable) {
            return true;
        }
    }
    return survey->pins.count > 0;
}

ingot_status postgres_check_replaceable(ingot_scope *scope, const postgres_survey *survey)
{
    const char *name = ingot_display(scope, survey->relation);
    const char *pins = postgres_name_pins(scope, survey, false);
    if (survey->relation->kind == INGOT_OTHER_RELATION) {
        ingot_fail(scope, "cannot_replace", "%s exists, and is neither a table nor a view", name);
        return ingot_hint(scope, "drop or rename it, or give the model an `alias`");
    }
    if (pins != NULL) {
        ingot_fail(scope, "cannot_replace", "replacing %s would shed %s", name, pins);
        return ingot_hint(scope,
                          "keep its kind and columns as they were, or first drop what is named");
    }
    return INGOT_OK;
}

ingot_status postgres_check_storable(ingot_scope *scope, const postgres_survey *survey)
{
    const ingot_relation *view = survey->relation;
    if (survey->grants.count == 0) {
        return INGOT_OK;
    }
    if (survey->checks_reader) {
        ingot_fail(scope, "cannot_replace", "%s is a security_invoker view with grants",
                   ingot_display(scope, view));
        ingot_detail(scope, "It shows each role only what that role may read. Stored rows would "
                            "show them all that the building role may.");
        return ingot_hint(scope,
                          "keep it a view, or first run: ALTER VIEW %s RESET (security_invoker)",
                          view->sql);
    }
    if (survey->reader_check == NULL) {
        return INGOT_OK;
    }
    ingot_fail(scope, "cannot_replace", "%s is a view with grants that depends on %s",
               ingot_display(scope, view), survey->reader_check);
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
    postgres_survey survey;
    INGOT_TRY(postgres_take_survey(connection, relation, &survey));
    *views = (ingot_relations){0};
    for (size_t i = survey.views.count; i-- > 0;) {
        INGOT_PUSH(connection->scope, *views, survey.views.items[i]->relation);
    }
    return INGOT_OK;
}
