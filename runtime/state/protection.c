#include "state/protection.h"

#include <stdlib.h>

#include "state/ownership.h"
#include "state/records.h"

/* The row count in an error message stops at this number, so that the error is not delayed. */
enum { MOST_COUNTED = 1000000 };

static bool says(const ingot_value *mapping, const char *key)
{
    return ingot_get_boolean(mapping, key, false);
}

static bool has_trait(const node *model, uint32_t traits)
{
    return (model->traits & traits) != 0;
}

static bool adds_rows(const node *model)
{
    return has_trait(model, INGOT_ACCUMULATES | INGOT_KEEPS_HISTORY);
}

static bool was_published(const ingot_value *record)
{
    return ingot_get(record, "materialization") != NULL;
}

static bool changes_kind(const ingot_value *record, const node *model)
{
    return was_published(record) && !ingot_is(record, "materialization", model->materialized);
}

/* The records of release 0.1 lack `accumulated`. In that release, only these two built-ins
 * accumulated rows. */
static bool is_accumulated(const ingot_value *record)
{
    return ingot_get_boolean(record, "accumulated",
                             ingot_is(record, "materialization", "incremental") ||
                                 ingot_is(record, "materialization", "sink"));
}

/* Whether the model would start again without rows that earlier runs gathered. */
static bool discards_gathered_rows(const ingot_value *record, const node *model)
{
    if (says(record, "history")) {
        return false;
    }
    if (changes_kind(record, model)) {
        return is_accumulated(record) || says(record, "written_in_place");
    }
    /* Replacing the rows of another's table takes --adopt, which already says that they may go. */
    return says(record, "accumulated") && !adds_rows(model) && !says(record, "foreign");
}

static bool is_own(const attempt *what)
{
    return what->endpoint == what->asker->endpoint && ownership_is_at(what->asker, what->relation);
}

/* Whether the relation is someone else's, so that the model may not overwrite it. A model that was
 * once allowed to overwrite a table may go on doing so, even though it did not create it. Release
 * 0.1 did not mark tables as foreign, so one that it added rows to may only be refilled. */
static bool is_foreign(const attempt *what)
{
    const ingot_value *record = what->record;
    const bool was_added_to = is_accumulated(record) || says(record, "history");
    const bool goes_on = ingot_is(record, "materialization", what->asker->materialized) &&
                         !says(record, "foreign") &&
                         (what->intent != INTENT_REPLACE || !was_added_to);
    return !says(record, "created") && !goes_on && !what->options->adopt;
}

static obstacle decide_for_destination(const attempt *what)
{
    const ingot_value *record = what->record;
    const node *model = what->asker;
    const bool other_kind = changes_kind(record, model);
    if (ingot_get(record, "project") != NULL && !what->options->adopt &&
        !state_is_ours(record, &what->compiled->project->settings)) {
        return OBSTACLE_OTHER_TARGET;
    }
    if (says(record, "history") && (other_kind || !has_trait(model, INGOT_KEEPS_HISTORY)) &&
        !what->options->allow_history_loss) {
        return OBSTACLE_HISTORY;
    }
    const bool is_table = what->relation->kind == INGOT_TABLE;
    if (what->intent == INTENT_BUILD && is_table && adds_rows(model)) {
        return OBSTACLE_NONE;
    }
    if (is_table &&
        (has_trait(model, INGOT_NEVER_REBUILT) || (other_kind && says(record, "never_rebuilt")))) {
        return OBSTACLE_NEVER_REBUILT;
    }
    if (is_foreign(what)) {
        return OBSTACLE_FOREIGN;
    }
    return is_table && discards_gathered_rows(record, model) && !what->options->full_refresh
               ? OBSTACLE_ACCUMULATED
               : OBSTACLE_NONE;
}

/* Any relation that no node names and no model has built is a plugin's own side table. */
static obstacle decide_for_side_table(const attempt *what)
{
    const bool is_built = what->relation->kind != INGOT_ABSENT && was_published(what->record) &&
                          !says(what->record, "remade");
    return is_built || ownership_find_named(what->compiled, what->endpoint, what->relation) != NULL
               ? OBSTACLE_OTHER_NODE
               : OBSTACLE_NONE;
}

static obstacle decide_for_pruning(const attempt *what)
{
    const ingot_value *record = what->record;
    if (!says(record, "created") || !was_published(record)) {
        return OBSTACLE_FOREIGN;
    }
    if (says(record, "remade")) {
        return OBSTACLE_REMADE;
    }
    if (ownership_is_named_anywhere(what->compiled, what->endpoint, what->relation, true)) {
        return OBSTACLE_OTHER_NODE;
    }
    if (says(record, "history") && !what->options->allow_history_loss) {
        return OBSTACLE_HISTORY;
    }
    if (says(record, "never_rebuilt")) {
        return OBSTACLE_NEVER_REBUILT;
    }
    return is_accumulated(record) && what->model_has_moved ? OBSTACLE_LEFT_BEHIND : OBSTACLE_NONE;
}

/* Moving a model to another schema leaves its rows behind, so it needs the same flags as discarding
 * them in place. */
static obstacle decide_for_leaving(const attempt *what)
{
    const ingot_value *record = what->record;
    const node *model = what->asker;
    const bool was_its_own =
        state_is_ours(record, &what->compiled->project->settings) &&
        (ingot_is(record, "model", model->name) || has_trait(model, INGOT_SHARES_DESTINATION)) &&
        ownership_find_builder(what->compiled, what->endpoint, what->relation) == NULL;
    if (!was_its_own || what->relation->kind != INGOT_TABLE) {
        return OBSTACLE_NONE;
    }
    const bool may_leave = says(record, "history") ? what->options->allow_history_loss
                                                   : !is_accumulated(record) ||
                                                         (what->options->full_refresh &&
                                                          !has_trait(model, INGOT_NEVER_REBUILT));
    return may_leave ? OBSTACLE_NONE : OBSTACLE_LEFT_BEHIND;
}

obstacle protection_decide(const attempt *what)
{
    if (what->intent == INTENT_LEAVE) {
        return decide_for_leaving(what);
    }
    if (what->asker != NULL && !is_own(what)) {
        return decide_for_side_table(what);
    }
    if (what->relation->kind == INGOT_ABSENT) {
        return OBSTACLE_NONE;
    }
    return what->asker == NULL ? decide_for_pruning(what) : decide_for_destination(what);
}

/* Sets `held` to words such as "3 rows", or to NULL for an empty table. */
static ingot_status count_rows(ingot_connection *connection, const ingot_relation *table,
                               const char **held)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *counted = NULL;
    const ingot_status status =
        ingot_query(connection,
                    ingot_sql(scope, "SELECT count(*) FROM (SELECT 1 FROM %s LIMIT %D) AS held",
                              table->sql, (int64_t)MOST_COUNTED + 1),
                    &counted);
    if (status == INGOT_FAILED) {
        *held = "rows";
        return INGOT_OK;
    }
    INGOT_TRY(status);
    const long long count = strtoll(ingot_cell(counted, 0, 0), NULL, 10);
    *held = count == 0             ? NULL
            : count > MOST_COUNTED ? "more than a million rows"
                                   : ingot_format(scope, "%lld row%s", count, count > 1 ? "s" : "");
    return INGOT_OK;
}

static ingot_status refuse_other_node(ingot_scope *scope, const attempt *what, const char *name)
{
    const node *owner = ownership_find_named(what->compiled, what->endpoint, what->relation);
    ingot_fail(scope, "not_ours",
               "\"%s\" may not replace or drop \"%s\", which belongs to %s \"%s\"",
               what->asker->name, name, owner != NULL ? node_kind_name(owner->kind) : "model",
               owner != NULL ? owner->name : ingot_get_text(what->record, "model", name));
    return ingot_hint(scope, "give the materialization's own table another name%s",
                      owner != NULL ? "" : ", or run \"ingot prune\" if that model is gone");
}

static ingot_status refuse_foreign(ingot_scope *scope, const attempt *what, const char *name,
                                   const char *held)
{
    const node *model = what->asker;
    const node *source = ownership_find_source(what->compiled, model);
    if (held == NULL) {
        ingot_fail(scope, "not_ours", "\"%s\" is %s that Ingot did not build", name,
                   what->relation->kind == INGOT_OTHER_RELATION ? "a relation" : "a view");
    } else {
        ingot_fail(scope, "not_ours", "replacing \"%s\", which Ingot did not build, would lose %s",
                   name, held);
    }
    if (source != NULL) {
        ingot_detail(scope, "it is the table of source \"%s\"", source->name);
    }
    return ingot_hint(
        scope, "give \"%s\" another `schema` or `%s`, or add --adopt to overwrite it", model->name,
        model->kind == NODE_SOURCE || ingot_get(model->header, "write_strategy") ? "table"
                                                                                 : "alias");
}

static ingot_status refuse_rebuild(ingot_scope *scope, const attempt *what, const char *name,
                                   const char *held)
{
    const node *model = what->asker;
    ingot_fail_at(scope, ingot_place_of(model->header, "full_refresh"), "rows_at_risk",
                  "rebuilding \"%s\" would discard %s that `full_refresh false` protects", name,
                  held);
    if (has_trait(model, INGOT_NEVER_REBUILT)) {
        return ingot_hint(scope, "take back what asks for the rebuild, such as a full replay or a "
                                 "new `materialized`; or build once without `full_refresh false`");
    }
    return ingot_hint(scope, "restore the model's header; to discard the rows, drop the table");
}

static ingot_status refuse_discarding(ingot_scope *scope, const attempt *what, const char *name,
                                      const char *held)
{
    const node *model = what->asker;
    const char *key = "materialized";
    if (changes_kind(what->record, model)) {
        ingot_fail_at(scope, ingot_place_of(model->header, key), "rows_at_risk",
                      "building \"%s\" as %s would discard %s that it gathered as %s", name,
                      model->materialized, held,
                      ingot_get_text(what->record, "materialization", ""));
    } else {
        key =
            ingot_get(model->header, "write_strategy") != NULL ? "write_strategy" : "full_refresh";
        ingot_fail_at(scope, ingot_place_of(model->header, key), "rows_at_risk",
                      "replacing the rows of \"%s\" would discard %s that earlier runs gathered",
                      name, held);
    }
    return ingot_hint(scope,
                      "the query may no longer give them all: restore `%s`, or add --full-refresh "
                      "to start again",
                      key);
}

static ingot_status refuse_leaving(ingot_scope *scope, const attempt *what, const char *name,
                                   const char *held)
{
    const node *model = what->asker;
    const char *afresh = says(what->record, "history") ? "add --allow-snapshot-full-refresh"
                         : has_trait(model, INGOT_NEVER_REBUILT) ? "rename or drop the old table"
                                                                 : "add --full-refresh";
    ingot_fail_at(scope, ingot_place_of(model->header, "schema"), "rows_at_risk",
                  "building \"%s\" as \"%s\" would leave %s that it gathered behind in \"%s\"",
                  model->name, ingot_display(scope, model->relation), held, name);
    ingot_detail(scope,
                 "the target's `model_schemas` places it, which is \"replace\" for a SQLBuild "
                 "target that has a schema");
    return ingot_hint(
        scope,
        "to keep it there, set `model_schemas` or `schema` so; to take its rows along, "
        "copy the table and add --adopt; to start again, %s",
        afresh);
}

static ingot_status refuse(ingot_scope *scope, const attempt *what, obstacle found,
                           const char *held)
{
    const ingot_value *record = what->record;
    const node *model = what->asker;
    const char *name = ingot_display(scope, what->relation);
    const ingot_place kind_place = ingot_place_of(model->header, "materialized");
    switch (found) {
    case OBSTACLE_OTHER_TARGET:
        ingot_fail(scope, "not_ours", "\"%s\" was built by project \"%s\" for target \"%s\"", name,
                   ingot_get_text(record, "project", ""), ingot_get_text(record, "target", ""));
        return ingot_hint(scope, "build into another schema, or add --adopt to take it over");
    case OBSTACLE_OTHER_NODE:
        return refuse_other_node(scope, what, name);
    case OBSTACLE_HISTORY:
        ingot_fail_at(scope, kind_place, "history_at_risk",
                      "building \"%s\" as %s would discard the history in its snapshot", name,
                      model->materialized);
        return ingot_hint(scope, "copy the history elsewhere first if it is needed, then add "
                                 "--allow-snapshot-full-refresh");
    case OBSTACLE_ACCUMULATED:
        return refuse_discarding(scope, what, name, held);
    case OBSTACLE_LEFT_BEHIND:
        return refuse_leaving(scope, what, name, held);
    case OBSTACLE_NEVER_REBUILT:
        return refuse_rebuild(scope, what, name, held);
    default:
        return refuse_foreign(scope, what, name, held);
    }
}

ingot_status protection_require(ingot_connection *connection, const attempt *what)
{
    const obstacle found = protection_decide(what);
    const char *held = NULL;
    if (found == OBSTACLE_NONE) {
        return INGOT_OK;
    }
    const bool guards_rows = found == OBSTACLE_FOREIGN || found == OBSTACLE_ACCUMULATED ||
                             found == OBSTACLE_NEVER_REBUILT || found == OBSTACLE_LEFT_BEHIND;
    if (guards_rows && what->relation->kind == INGOT_TABLE) {
        INGOT_TRY(count_rows(connection, what->relation, &held));
        if (held == NULL) {
            return INGOT_OK;
        }
    }
    return refuse(connection->scope, what, found, held);
}

static void put_flag(ingot_scope *scope, ingot_value *record, const char *key, bool set)
{
    ingot_put(scope, record, key, set ? ingot_new_boolean(scope, true) : NULL);
}

void protection_note_created(ingot_scope *scope, ingot_value *record)
{
    put_flag(scope, record, "created", true);
    put_flag(scope, record, "remade", false);
    put_flag(scope, record, "foreign", false);
    put_flag(scope, record, "history", false);
    put_flag(scope, record, "never_rebuilt", false);
    put_flag(scope, record, "written_in_place", false);
    ingot_put(scope, record, "accumulated", ingot_new_boolean(scope, false));
}

void protection_note_found(ingot_scope *scope, ingot_value *record, const ingot_records *stored,
                           const ingot_relation *found)
{
    if (found->kind != INGOT_ABSENT && was_published(record) && !state_describes(stored, found)) {
        put_flag(scope, record, "remade", true);
    }
    /* A restore gives a relation another identity, but it never makes a table of a view. */
    if (found->kind == INGOT_TABLE && ingot_is(record, "materialization", "view")) {
        put_flag(scope, record, "created", false);
        put_flag(scope, record, "foreign", true);
    }
}

/* A table that is refreshed by change capture is not marked. It always equals its query, so it
 * holds no rows that a rebuild would lose. */
void protection_note_started(ingot_scope *scope, ingot_value *record, const node *model,
                             const ingot_relation *found)
{
    if (found->kind == INGOT_TABLE && !changes_kind(record, model)) {
        put_flag(scope, record, "written_in_place",
                 !adds_rows(model) && !has_trait(model, INGOT_USES_CAPTURE));
    }
}

void protection_note_promoted(ingot_scope *scope, ingot_value *record, bool kept_table)
{
    if (!kept_table) {
        protection_note_created(scope, record);
    }
    put_flag(scope, record, "written_in_place", false);
}

void protection_note_published(ingot_scope *scope, ingot_value *record, const node *model)
{
    put_flag(scope, record, "history", has_trait(model, INGOT_KEEPS_HISTORY));
    put_flag(scope, record, "never_rebuilt", has_trait(model, INGOT_NEVER_REBUILT));
    put_flag(scope, record, "foreign", !says(record, "created") && adds_rows(model));
    ingot_put(scope, record, "accumulated",
              ingot_new_boolean(scope, has_trait(model, INGOT_ACCUMULATES)));
}

bool protection_is_own_table(const ingot_value *record, const node *model)
{
    return says(record, "created") || (was_published(record) && !adds_rows(model));
}

bool protection_keeps_rows(const ingot_value *record, const node *model)
{
    return changes_kind(record, model) && is_accumulated(record) && !says(record, "history") &&
           has_trait(model, INGOT_ACCUMULATES);
}
