#include "state/records.h"

#include "connection/retry.h"

#define RECORD_FORMAT "format"

enum { FORMAT_VERSION = 1 };

ingot_status state_parse(ingot_scope *scope, const ingot_records *records, const char *kind,
                         ingot_value **document)
{
    *document = ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; i < records->count; i++) {
        const ingot_record *record = records->items[i];
        if (ingot_equal(record->kind, kind) &&
            (ingot_from_json(scope, record->document, document) != INGOT_OK ||
             (*document)->type != INGOT_MAPPING)) {
            ingot_fail(scope, "invalid_state", "the stored %s record of \"%s.%s\" is damaged", kind,
                       record->schema, record->name);
            return ingot_hint(scope, "restore its row in the table ingot_state, or delete it");
        }
    }
    return INGOT_OK;
}

static ingot_record new_record(ingot_scope *scope, const ingot_relation *destination,
                               const char *kind, const ingot_value *document)
{
    return (ingot_record){
        .size = sizeof(ingot_record),
        .kind = kind,
        .schema = destination->schema,
        .name = destination->name,
        .document = document == NULL ? NULL : ingot_to_json(scope, document),
    };
}

ingot_status state_write(ingot_connection *connection, const ingot_relation *destination,
                         const char *kind, const ingot_value *document)
{
    const ingot_record record = new_record(connection->scope, destination, kind, document);
    return connection->engine->write_record(connection, &record);
}

ingot_status state_mark_commit(ingot_connection *connection, const ingot_relation *destination,
                               const ingot_value *document)
{
    ingot_record record = new_record(connection->scope, destination, RECORD_DESTINATION, document);
    record.only_marks_commit = true;
    return connection->engine->write_record(connection, &record);
}

static ingot_status write_format(ingot_connection *connection)
{
    ingot_scope *scope = connection->scope;
    ingot_value *format = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put(scope, format, "version", ingot_new_integer(scope, FORMAT_VERSION));
    INGOT_TRY(ingot_connection_begin(connection, 0));
    return ingot_connection_end(connection,
                                state_write(connection, &(ingot_relation){.schema = "", .name = ""},
                                            RECORD_FORMAT, format));
}

ingot_status state_open(ingot_connection *connection, bool create)
{
    ingot_scope *scope = connection->scope;
    ingot_records records = {0};
    ingot_value *format = NULL;
    INGOT_TRY(connection->engine->open_state(connection, create));
    INGOT_TRY(connection->engine->read_records(connection, RECORD_FORMAT, NULL, &records));
    INGOT_TRY(state_parse(scope, &records, RECORD_FORMAT, &format));

    const int64_t version = ingot_get_integer(format, "version", 0);
    if (version > FORMAT_VERSION) {
        ingot_fail(scope, "newer_state",
                   "the state in schema \"%s\" has format %lld, and this Ingot knows format %d",
                   connection->settings->state_schema, (long long)version, FORMAT_VERSION);
        return ingot_hint(scope, "upgrade Ingot: a newer release has written to this database");
    }
    return version == 0 && create ? write_format(connection) : INGOT_OK;
}

ingot_claim state_new_claim(ingot_scope *scope, const ingot_relation *named)
{
    return (ingot_claim){.size = sizeof(ingot_claim),
                         .destination = ingot_new_relation(scope, named->schema, named->name)};
}

ingot_status state_release(ingot_connection *connection, ingot_status status)
{
    ingot_error *cause = connection->scope->error;
    const ingot_status released =
        status == INGOT_LOST ? status : connection->engine->release(connection);
    if (status == INGOT_OK) {
        return released;
    }
    connection->scope->error = cause;
    return status;
}

ingot_status state_claim(ingot_connection *connection, ingot_claim *claim)
{
    ingot_scope *scope = connection->scope;
    retry waiting = retry_start(connection);
    ingot_status status = connection->engine->claim(connection, claim);
    while (retry_again(&waiting, &status)) {
        status = connection->engine->claim(connection, claim);
    }
    if (status != INGOT_RETRY) {
        return status;
    }
    ingot_fail(scope, "lock_timeout", "another run is still building \"%s\"",
               ingot_display(scope, claim->destination));
    if (claim->holder != NULL) {
        ingot_detail(scope, "held by %s", claim->holder);
    }
    return ingot_hint(scope, "wait for that run to end, or raise settings.lock_wait");
}

const ingot_value *state_get_kept(const ingot_value *record, const char *materialization)
{
    return ingot_get(ingot_get(record, "state"), materialization);
}

void state_set_kept(ingot_scope *scope, ingot_value *record, const char *materialization,
                    const ingot_value *kept)
{
    ingot_value *all = ingot_copy_value(scope, ingot_get(record, "state"));
    all = all != NULL ? all : ingot_new_value(scope, INGOT_MAPPING);
    ingot_put(scope, all, materialization, kept);
    ingot_put(scope, record, "state", all->items.count > 0 ? all : NULL);
}

bool state_describes(const ingot_records *records, const ingot_relation *relation)
{
    for (size_t i = 0; relation->kind != INGOT_ABSENT && i < records->count; i++) {
        const ingot_record *record = records->items[i];
        if (ingot_equal(record->kind, RECORD_DESTINATION)) {
            return record->identity == NULL || ingot_equal(record->identity, relation->identity);
        }
    }
    return false;
}

bool state_is_ours(const ingot_value *record, const ingot_settings *settings)
{
    return ingot_is(record, "project", settings->project) &&
           ingot_is(record, "target", settings->target);
}
