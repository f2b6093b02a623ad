#include "state/working.h"

#include "state/records.h"

#define NAME_PREFIX "_ingot_"

bool working_is_named(const ingot_relation *relation)
{
    return strncmp(relation->name, NAME_PREFIX, strlen(NAME_PREFIX)) == 0;
}

ingot_relation *working_name(ingot_connection *connection, const ingot_relation *destination,
                             int64_t number)
{
    ingot_scope *scope = connection->scope;
    const uint64_t hash =
        ingot_hash(scope, ingot_sql(scope, "%s %s %D", connection->settings->run_id,
                                    destination->sql, number));
    const char *suffix = ingot_format(scope, "_%012llx", (unsigned long long)(hash >> 16));
    const char *stem = ingot_format(scope, NAME_PREFIX "%s", destination->name);
    return ingot_new_relation(scope, destination->schema,
                              ingot_fit_name(scope, stem, suffix, connection->engine->name_limit));
}

ingot_value *working_entry(ingot_scope *scope, const ingot_relation *relation, const char *keep)
{
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "schema", relation->schema);
    ingot_put_text(scope, entry, "name", relation->name);
    ingot_put_text(scope, entry, "kind",
                   relation->kind == INGOT_NATIVE_VIEW ? "native_view" : "table");
    ingot_put_text(scope, entry, "keep", keep);
    ingot_put_text(scope, entry, "sql", relation->schema == NULL ? relation->sql : NULL);
    return entry;
}

ingot_relation *working_relation(ingot_scope *scope, const ingot_value *entry)
{
    ingot_relation *relation = ingot_new_relation(scope, ingot_get_text(entry, "schema", NULL),
                                                  ingot_get_text(entry, "name", ""));
    relation->kind = ingot_is(entry, "kind", "native_view") ? INGOT_NATIVE_VIEW : INGOT_TABLE;
    relation->sql = ingot_copy(scope, ingot_get_text(entry, "sql", relation->sql));
    return relation;
}

ingot_status working_read(ingot_scope *scope, const ingot_records *records, ingot_value **entries)
{
    ingot_value *record = NULL;
    INGOT_TRY(state_parse(scope, records, RECORD_WORKING, &record));
    *entries = ingot_copy_value(scope, ingot_get(record, "relations"));
    *entries = *entries != NULL ? *entries : ingot_new_value(scope, INGOT_SEQUENCE);
    return INGOT_OK;
}

/* Adds the project and target to an entry that outlives its run. A first build that fails leaves no
 * "destination" record to say who owns such relations. */
static ingot_value *signed_entry(const ingot_connection *connection, ingot_value *entry)
{
    ingot_scope *scope = connection->scope;
    if (ingot_get(entry, "keep") == NULL || ingot_get(entry, "project") != NULL) {
        return entry;
    }
    ingot_value *copy = ingot_copy_value(scope, entry);
    ingot_put_text(scope, copy, "project", connection->settings->project);
    ingot_put_text(scope, copy, "target", connection->settings->target);
    return copy;
}

ingot_status working_write(ingot_connection *connection, const ingot_relation *destination,
                           const ingot_value *entries)
{
    ingot_scope *scope = connection->scope;
    ingot_value *lasting = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < entries->items.count; i++) {
        if (ingot_get(entries->items.items[i], "schema") != NULL) {
            INGOT_PUSH(scope, lasting->items, signed_entry(connection, entries->items.items[i]));
        }
    }
    ingot_value *record = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put(scope, record, "relations", lasting);
    return state_write(connection, destination, RECORD_WORKING,
                       lasting->items.count > 0 ? record : NULL);
}

static ingot_status drop_all(ingot_connection *connection, const ingot_relation *destination,
                             const ingot_relations *doomed, const ingot_value *remaining)
{
    bool recorded = false;
    for (size_t i = 0; i < doomed->count; i++) {
        INGOT_TRY(connection->engine->drop(connection, doomed->items[i]));
        recorded |= doomed->items[i]->schema != NULL;
    }
    return recorded ? working_write(connection, destination, remaining) : INGOT_OK;
}

ingot_status working_may_drop(ingot_connection *connection, const ingot_relation *relation,
                              bool *allowed)
{
    const ingot_adapter *engine = connection->engine;
    *allowed = true;
    return engine->may_discard(connection, relation, allowed);
}

static ingot_status clear_once(ingot_connection *connection, const ingot_relation *destination,
                               ingot_value *entries, bool kept_too)
{
    ingot_scope *scope = connection->scope;
    ingot_value *remaining = ingot_new_value(scope, INGOT_SEQUENCE);
    ingot_relations doomed = {0};
    for (size_t i = 0; i < entries->items.count; i++) {
        ingot_value *entry = entries->items.items[i];
        ingot_relation *relation = working_relation(scope, entry);
        bool goes = kept_too || ingot_get(entry, "keep") == NULL;
        INGOT_TRY(goes ? working_may_drop(connection, relation, &goes) : INGOT_OK);
        if (goes) {
            INGOT_PUSH(scope, doomed, relation);
        } else {
            INGOT_PUSH(scope, remaining->items, entry);
        }
    }
    if (doomed.count == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_connection_begin(connection, INGOT_TRANSIENT | INGOT_IMPATIENT));
    INGOT_TRY(
        ingot_connection_end(connection, drop_all(connection, destination, &doomed, remaining)));
    entries->items.count = 0;
    for (size_t i = 0; i < remaining->items.count; i++) {
        entries->items.items[entries->items.count++] = remaining->items.items[i];
    }
    return INGOT_OK;
}

ingot_status working_clear(ingot_connection *connection, const ingot_relation *destination,
                           ingot_value *entries, bool kept_too)
{
    const ingot_status status = clear_once(connection, destination, entries, kept_too);
    /* A second attempt can succeed, because the adapter may only now have learned that some
     * relations cannot be dropped. */
    return status == INGOT_RETRY ? clear_once(connection, destination, entries, kept_too) : status;
}

static ingot_status sweep_destination(ingot_connection *connection, const ingot_record *record)
{
    ingot_scope *scope = connection->scope;
    ingot_claim claim =
        state_new_claim(scope, &(ingot_relation){.schema = record->schema, .name = record->name});
    INGOT_TRY(connection->engine->claim(connection, &claim));

    ingot_value *entries = NULL;
    ingot_status status = working_read(scope, &claim.records, &entries);
    if (status == INGOT_OK) {
        status = working_clear(connection, claim.destination, entries, false);
    }
    return state_release(connection, status);
}

ingot_status working_sweep(ingot_connection *connection)
{
    ingot_records records = {0};
    INGOT_TRY(connection->engine->read_records(connection, RECORD_WORKING, NULL, &records));
    for (size_t i = 0; i < records.count; i++) {
        /* Most failures are ignored. They mean that a live run has the claim, or another role owns
         * the relations, so this run should not clear them. */
        const ingot_status status = sweep_destination(connection, records.items[i]);
        if (status == INGOT_LOST || status == INGOT_CANCELLED) {
            return status;
        }
    }
    return INGOT_OK;
}
