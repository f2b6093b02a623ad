#include "state/prune.h"

#include "connection/retry.h"
#include "state/ownership.h"
#include "state/protection.h"
#include "state/records.h"
#include "state/working.h"

#define ONLY_DISABLED "its model is only disabled"

typedef struct search {
    ingot_connection *connection;
    ingot_scope *scope;
    const compiled_project *compiled;
    const endpoint *where;
    const run_options *options;
    ingot_map *ours; /* from the SQL name of each destination that we built, to its record */
    orphan_list *orphans;
    size_t earlier; /* how many of them other endpoints gave */
} search;

static bool is_built(const search *self, const ingot_relation *relation)
{
    return ownership_is_named_anywhere(self->compiled, self->where, relation, false);
}

static const char *target_schema(const search *self)
{
    const char *schema = self->compiled->project->schema;
    return schema != NULL ? schema : self->where->adapter->default_schema;
}

/* Whether the schema may be a colleague's. A schema that comes from a var or the environment can
 * differ for each person. If any model has such a schema, then one in which the project now builds
 * nothing may be someone else's. */
static bool may_be_anothers_schema(const search *self, const char *schema)
{
    const substitution *values = self->compiled->project->substitution;
    bool varies = false;
    for (size_t i = 0; i < self->compiled->nodes.count; i++) {
        const node *built = self->compiled->nodes.items[i];
        const char *written = ingot_get_text(built->header, "schema", NULL);
        if (built->kind == NODE_SOURCE && !ingot_get_boolean(built->header, "managed", false)) {
            continue;
        }
        if (ingot_equal(built->relation->schema, schema)) {
            return false;
        }
        varies |= values != NULL && written != NULL && substitution_gave(values, written);
    }
    return varies;
}

/* Whether this project built it for this target, as the target now resolves. A record that does not
 * say what the target's schema was counts only inside that schema. */
static bool was_built_here(const search *self, const ingot_value *record, const char *schema)
{
    const project *loaded = self->compiled->project;
    if (!state_is_ours(record, &loaded->settings)) {
        return false;
    }
    const bool is_inside = ingot_equal(schema, target_schema(self));
    if (ingot_get(record, "target_schema") == NULL) {
        return is_inside;
    }
    return ingot_is(record, "target_schema", loaded->schema != NULL ? loaded->schema : "") &&
           (is_inside || !may_be_anothers_schema(self, schema));
}

/* Whether an earlier connection has shown this very record. */
static bool is_listed(const search *self, const ingot_relation *relation, const char *commit)
{
    for (size_t i = 0; i < self->earlier; i++) {
        const orphan *listed = &self->orphans->items[i];
        if (ingot_equal(listed->commit, commit) &&
            ingot_equal(listed->relation->sql, relation->sql)) {
            return true;
        }
    }
    return false;
}

static bool is_disabled(const search *self, const char *model)
{
    return ingot_map_get(self->scope, self->compiled->disabled, model) != NULL;
}

static const char *reason_to_keep(const search *self, const ingot_value *record,
                                  const ingot_relation *relation)
{
    const node *model =
        ingot_map_get(self->scope, self->compiled->by_name, ingot_get_text(record, "model", ""));
    const bool has_moved = model != NULL && (model->traits & INGOT_ACCUMULATES) != 0;
    switch (protection_decide(&(attempt){.compiled = self->compiled,
                                         .endpoint = self->where,
                                         .intent = INTENT_REPLACE,
                                         .options = self->options,
                                         .relation = relation,
                                         .record = record,
                                         .model_has_moved = has_moved})) {
    case OBSTACLE_NONE:
        return NULL;
    case OBSTACLE_REMADE:
        return "it was made again since Ingot built it";
    case OBSTACLE_OTHER_NODE:
        return "a source of the project names it";
    case OBSTACLE_HISTORY:
        return "it holds history; add --allow-snapshot-full-refresh to drop it";
    case OBSTACLE_NEVER_REBUILT:
        return "its model said `full_refresh false`; drop it by hand if its rows are not needed";
    case OBSTACLE_LEFT_BEHIND:
        return "its model gathered these rows, and is now built elsewhere; drop it by hand if they "
               "are not needed";
    default:
        return "Ingot wrote to it, but did not create it";
    }
}

static ingot_status consider(search *self, const ingot_record *stored)
{
    ingot_value *record = NULL;
    ingot_relation *relation = ingot_new_relation(self->scope, stored->schema, stored->name);
    INGOT_TRY(
        state_parse(self->scope, &(ingot_records){&stored, 1, 0}, RECORD_DESTINATION, &record));
    if (!was_built_here(self, record, relation->schema)) {
        return INGOT_OK;
    }
    const char *commit = ingot_get_text(record, "commit", NULL);
    if (ownership_find_builder(self->compiled, self->where, relation) != NULL) {
        ingot_map_put(self->scope, self->ours, relation->sql, record);
        return INGOT_OK;
    }
    if (is_built(self, relation) || is_listed(self, relation, commit)) {
        return INGOT_OK;
    }
    ingot_map_put(self->scope, self->ours, relation->sql, record);
    INGOT_TRY(
        self->connection->engine->inspect(self->connection, &(ingot_relations){&relation, 1, 0}));
    protection_note_found(self->scope, record, &(ingot_records){&stored, 1, 0}, relation);
    const char *model = ingot_get_text(record, "model", relation->name);
    INGOT_PUSH(self->scope, *self->orphans,
               (orphan){.endpoint = self->where,
                        .relation = relation,
                        .kind = ingot_get_text(record, "materialization", "table"),
                        .model = model,
                        .commit = commit,
                        .kept = is_disabled(self, model) ? ONLY_DISABLED
                                                         : reason_to_keep(self, record, relation)});
    return INGOT_OK;
}

static ingot_status consider_staging(search *self, const ingot_record *stored)
{
    ingot_scope *scope = self->scope;
    const ingot_relation *destination = ingot_new_relation(scope, stored->schema, stored->name);
    const ingot_value *record = ingot_map_get(scope, self->ours, destination->sql);
    const char *model = ingot_get_text(record, "model", stored->name);
    ingot_value *entries = NULL;
    if (is_built(self, destination) ||
        (record == NULL && !ingot_equal(destination->schema, target_schema(self)))) {
        return INGOT_OK;
    }
    INGOT_TRY(working_read(scope, &(ingot_records){&stored, 1, 0}, &entries));
    for (size_t i = 0; i < entries->items.count; i++) {
        const ingot_relation *relation = working_relation(scope, entries->items.items[i]);
        if (state_is_ours(entries->items.items[i], self->connection->settings) &&
            !is_listed(self, relation, NULL)) {
            INGOT_PUSH(scope, *self->orphans,
                       (orphan){.endpoint = self->where,
                                .relation = relation,
                                .staged_for = destination,
                                .kind = "staging",
                                .model = model,
                                .kept = is_disabled(self, model) ? ONLY_DISABLED : NULL});
        }
    }
    return INGOT_OK;
}

static bool needs_capture(const search *self, const ingot_change_log *log)
{
    const node *view = ownership_find_builder(self->compiled, self->where, log->view);
    return view != NULL && (view->traits & INGOT_USES_CAPTURE) != 0 &&
           ownership_allows_capture(self->compiled, self->where, log->table);
}

static ingot_status find_captures(search *self)
{
    const ingot_capture *capture = self->connection->engine->capture;
    ingot_change_logs logs = {0};
    if (capture != NULL) {
        INGOT_TRY(capture->list(self->connection, NULL, &logs));
    }
    for (size_t i = 0; i < logs.count; i++) {
        const ingot_change_log *log = logs.items[i];
        const ingot_value *record = ingot_map_get(self->scope, self->ours, log->view->sql);
        if (record != NULL && !needs_capture(self, log)) {
            INGOT_PUSH(self->scope, *self->orphans,
                       (orphan){.endpoint = self->where,
                                .relation = log->table,
                                .log = log,
                                .kind = "change_capture",
                                .model = ingot_get_text(record, "model", log->view->name)});
        }
    }
    return INGOT_OK;
}

ingot_status prune_find(ingot_connection *connection, const compiled_project *compiled,
                        const endpoint *where, const run_options *options, orphan_list *orphans)
{
    ingot_scope *scope = connection->scope;
    search self = {connection,           scope,   compiled,      where, options,
                   ingot_new_map(scope), orphans, orphans->count};
    ingot_records records = {0};
    INGOT_TRY(state_open(connection, false));
    INGOT_TRY(connection->engine->read_records(connection, RECORD_DESTINATION, NULL, &records));
    for (size_t i = 0; i < records.count; i++) {
        INGOT_TRY(consider(&self, records.items[i]));
    }
    ingot_records working = {0};
    INGOT_TRY(connection->engine->read_records(connection, RECORD_WORKING, NULL, &working));
    for (size_t i = 0; i < working.count; i++) {
        INGOT_TRY(consider_staging(&self, working.items[i]));
    }
    return find_captures(&self);
}

static ingot_status refuse_if_read(ingot_connection *connection, const ingot_relation *relation)
{
    ingot_relations views = {0};
    INGOT_TRY(connection->engine->list_dependents(connection, relation, &views));
    if (views.count == 0) {
        return INGOT_OK;
    }
    ingot_fail(connection->scope, "dependent_views", "view \"%s\" still reads \"%s\"",
               ingot_display(connection->scope, views.items[0]),
               ingot_display(connection->scope, relation));
    return ingot_hint(connection->scope, "change or drop the view first");
}

static ingot_status drop_once(ingot_connection *connection, const orphan *doomed,
                              const ingot_relation *relation)
{
    if (doomed->log != NULL) {
        return connection->engine->capture->remove(connection, doomed->log);
    }
    if (relation->kind != INGOT_ABSENT) {
        INGOT_TRY(refuse_if_read(connection, relation));
        INGOT_TRY(connection->engine->drop(connection, relation));
    }
    return state_write(connection, relation, RECORD_DESTINATION, NULL);
}

static ingot_status drop_staging(ingot_connection *connection, const ingot_claim *claim)
{
    ingot_value *working = NULL;
    INGOT_TRY(working_read(connection->scope, &claim->records, &working));
    retry waiting = retry_start(connection);
    ingot_status status = INGOT_OK;
    do {
        status = working_clear(connection, claim->destination, working, true);
        if (status == INGOT_OK && working->items.count > 0) {
            ingot_fail(connection->scope, "lock_timeout",
                       "a backup that is running may need the working tables of \"%s\"",
                       ingot_display(connection->scope, claim->destination));
            ingot_hint(connection->scope,
                       "run again when it has ended, or raise settings.lock_wait");
            status = INGOT_RETRY;
        }
    } while (retry_again(&waiting, &status));
    return status;
}

static ingot_status drop_claimed(ingot_connection *connection, const orphan *doomed,
                                 const ingot_claim *claim)
{
    ingot_value *record = NULL;
    if (doomed->staged_for != NULL) {
        return drop_staging(connection, claim);
    }
    INGOT_TRY(state_parse(connection->scope, &claim->records, RECORD_DESTINATION, &record));
    if (doomed->log == NULL) {
        if (!ingot_equal(ingot_get_text(record, "commit", NULL), doomed->commit) ||
            !ingot_equal(claim->destination->identity, doomed->relation->identity)) {
            return ingot_fail(connection->scope, "not_ours", "another run has just changed \"%s\"",
                              ingot_display(connection->scope, doomed->relation));
        }
        INGOT_TRY(drop_staging(connection, claim));
    }
    retry waiting = retry_start(connection);
    ingot_status status = INGOT_OK;
    do {
        INGOT_TRY(ingot_connection_begin(connection, INGOT_IMPATIENT));
        status =
            ingot_connection_end(connection, drop_once(connection, doomed, claim->destination));
    } while (retry_again(&waiting, &status));
    return status;
}

ingot_status prune_drop(ingot_connection *connection, const orphan *doomed)
{
    const ingot_relation *destination = doomed->log != NULL          ? doomed->log->view
                                        : doomed->staged_for != NULL ? doomed->staged_for
                                                                     : doomed->relation;
    ingot_claim claim = state_new_claim(connection->scope, destination);
    INGOT_TRY(state_claim(connection, &claim));
    return state_release(connection, drop_claimed(connection, doomed, &claim));
}
