/*
 * The caller and the adapter may each have been built for an older ABI, with shorter structs. Two
 * kinds of column are not lengthened: those for an operation that takes no connection, and those of
 * a statement's rows. The latter are not copied, since the adapter may keep private data after
 * them.
 */
#include "connection/sized_operations.h"

#include "base/full_size.h"
#include "connection/link.h"

#define ADAPTER (((const engine_link *)connection)->adapter)
#define FULL(given) FULL_SIZE(connection->scope, given)

/* Defines an operation that takes one struct, and may answer in it. */
#define WITH_ANSWER(name, operation, type)                                                         \
    static ingot_status name(ingot_connection *connection, __typeof__(type) *given)                \
    {                                                                                              \
        __typeof__(given) full = FULL(given);                                                      \
        const ingot_status status = ADAPTER->operation(connection, full);                          \
        TAKE_ANSWER(connection->scope, given, full);                                               \
        return status;                                                                             \
    }

/* Defines an operation that takes a list of structs, and may answer in each. */
#define WITH_ANSWERS(name, operation, type)                                                        \
    static ingot_status name(ingot_connection *connection, const __typeof__(type) *given)          \
    {                                                                                              \
        __typeof__(type) full = *given;                                                            \
        FULL_SIZE_ITEMS(connection->scope, &full);                                                 \
        const ingot_status status = ADAPTER->operation(connection, &full);                         \
        for (size_t i = 0; i < full.count; i++) {                                                  \
            TAKE_ANSWER(connection->scope, given->items[i], full.items[i]);                        \
        }                                                                                          \
        return status;                                                                             \
    }

/* Defines an operation that only reads one struct. */
#define READING(name, operation, type)                                                             \
    static ingot_status name(ingot_connection *connection, const __typeof__(type) *given)          \
    {                                                                                              \
        return ADAPTER->operation(connection, FULL(given));                                        \
    }

WITH_ANSWER(sized_claim, claim, ingot_claim)
WITH_ANSWER(sized_prepare, prepare, ingot_publication)
WITH_ANSWER(sized_import_rows, import_rows, ingot_staging)
WITH_ANSWERS(sized_inspect, inspect, ingot_relations)
READING(sized_write_record, write_record, ingot_record)
READING(sized_define_function, define_function, ingot_function)
READING(sized_refresh_native_view, refresh_native_view, ingot_relation)

static ingot_status sized_read_records(ingot_connection *connection, const char *kind,
                                       const ingot_relation *destination, ingot_records *records)
{
    INGOT_TRY(ADAPTER->read_records(connection, kind, FULL(destination), records));
    FULL_SIZE_ITEMS(connection->scope, records);
    return INGOT_OK;
}

static ingot_status sized_find_blockers(ingot_connection *connection,
                                        const ingot_relation *relation, const char **blockers)
{
    return ADAPTER->find_blockers(connection, FULL(relation), blockers);
}

static ingot_status sized_describe(ingot_connection *connection, const char *query,
                                   ingot_columns *columns)
{
    INGOT_TRY(ADAPTER->describe(connection, query, columns));
    FULL_SIZE_ITEMS(connection->scope, columns);
    return INGOT_OK;
}

static ingot_status sized_resolve(ingot_connection *connection, const char *sql,
                                  ingot_relation **relation)
{
    INGOT_TRY(ADAPTER->resolve(connection, sql, relation));
    *relation = FULL(*relation);
    return INGOT_OK;
}

static ingot_status sized_list_dependents(ingot_connection *connection,
                                          const ingot_relation *relation, ingot_relations *views)
{
    INGOT_TRY(ADAPTER->list_dependents(connection, FULL(relation), views));
    FULL_SIZE_ITEMS(connection->scope, views);
    return INGOT_OK;
}

static ingot_status sized_stage(ingot_connection *connection, ingot_staging *staging,
                                const ingot_rows **result)
{
    ingot_staging *full = FULL(staging);
    const ingot_status status = ADAPTER->stage(connection, full, result);
    TAKE_ANSWER(connection->scope, staging, full);
    return status;
}

static ingot_status sized_fit(ingot_connection *connection, const ingot_relation *relation,
                              const ingot_fittings *fittings)
{
    return ADAPTER->fit(connection, FULL(relation), FULL(fittings));
}

static ingot_status sized_alter(ingot_connection *connection, const ingot_alteration *alteration)
{
    const ingot_alteration *full = FULL(alteration);
    const ingot_status status = ADAPTER->alter(connection, full);
    if (alteration->dependents != NULL) {
        TAKE_ANSWER(connection->scope, alteration->dependents, full->dependents);
    }
    return status;
}

static ingot_status sized_write(ingot_connection *connection, const ingot_dml *dml,
                                const ingot_rows **result)
{
    return ADAPTER->write(connection, FULL(dml), result);
}

static ingot_status sized_needs_rebuild(ingot_connection *connection, const ingot_staging *staging,
                                        const char **reason)
{
    return ADAPTER->needs_rebuild(connection, FULL(staging), reason);
}

/* Change capture */

WITH_ANSWERS(sized_inspect_logs, capture->inspect, ingot_change_logs)
WITH_ANSWERS(sized_hold, capture->hold, ingot_change_logs)
READING(sized_analyze, capture->analyze, ingot_change_log)
READING(sized_install, capture->install, ingot_change_log)
READING(sized_remove, capture->remove, ingot_change_log)

static ingot_status sized_bind(ingot_connection *connection, const char *query,
                               ingot_binding *binding)
{
    ingot_binding *full = FULL(binding);
    const ingot_status status = ADAPTER->capture->bind(connection, query, full);
    TAKE_ANSWER(connection->scope, binding, full);
    return status;
}

static ingot_status sized_inspect_view(ingot_connection *connection, const ingot_relation *view,
                                       const ingot_value *header, const char **obstacle,
                                       const char **epoch)
{
    return ADAPTER->capture->inspect_view(connection, FULL(view), header, obstacle, epoch);
}

static ingot_status sized_list(ingot_connection *connection, const ingot_relation *view,
                               ingot_change_logs *logs)
{
    INGOT_TRY(ADAPTER->capture->list(connection, FULL(view), logs));
    FULL_SIZE_ITEMS(connection->scope, logs);
    return INGOT_OK;
}

static ingot_status sized_forget(ingot_connection *connection, const ingot_change_log *log,
                                 const char *mark)
{
    return ADAPTER->capture->forget(connection, FULL(log), mark);
}

/* An operation that the adapter lacks stays NULL. */
#define REPLACE(table, name) ((table)->name = (table)->name != NULL ? sized_##name : NULL)

static const ingot_capture *sized_capture(ingot_scope *scope, const ingot_capture *original)
{
    ingot_capture *capture = INGOT_CLONE(scope, ingot_capture, original);
    capture->bind = sized_bind;
    capture->inspect_view = sized_inspect_view;
    capture->inspect = sized_inspect_logs;
    capture->list = sized_list;
    capture->hold = sized_hold;
    capture->analyze = sized_analyze;
    capture->forget = sized_forget;
    capture->install = sized_install;
    capture->remove = sized_remove;
    return capture;
}

void sized_operations_install(ingot_scope *scope, ingot_adapter *engine)
{
    engine->read_records = sized_read_records;
    engine->write_record = sized_write_record;
    engine->claim = sized_claim;
    engine->find_blockers = sized_find_blockers;
    engine->describe = sized_describe;
    engine->inspect = sized_inspect;
    engine->resolve = sized_resolve;
    engine->list_dependents = sized_list_dependents;
    engine->stage = sized_stage;
    engine->fit = sized_fit;
    engine->write = sized_write;
    engine->import_rows = sized_import_rows;
    REPLACE(engine, prepare);
    REPLACE(engine, alter);
    REPLACE(engine, define_function);
    REPLACE(engine, needs_rebuild);
    REPLACE(engine, refresh_native_view);
    engine->capture = engine->capture != NULL ? sized_capture(scope, engine->capture) : NULL;
}
