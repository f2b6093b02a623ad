#include "connection/guarded.h"

#include "base/full_size.h"
#include "connection/default_operations.h"
#include "connection/link.h"
#include "connection/own_dialect.h"
#include "connection/sized_operations.h"

static const ingot_adapter *adapter_of(const ingot_connection *connection)
{
    return ((const engine_link *)connection)->adapter;
}

static ingot_status ask(ingot_connection *connection, const ingot_relation *relation,
                        bool keeps_table)
{
    const borrower *user = ((const engine_link *)connection)->borrower;
    return user->guard == NULL ? INGOT_OK
                               : user->guard(user->argument, connection, relation, keeps_table);
}

static ingot_status publish(ingot_connection *connection, ingot_publication *publication)
{
    ingot_publication *full = FULL_SIZE(connection->scope, publication);
    INGOT_TRY(ask(connection, full->destination, full->keep_object));
    INGOT_TRY(ask(connection, full->staged, false));
    const ingot_status status = adapter_of(connection)->publish(connection, full);
    TAKE_ANSWER(connection->scope, publication, full);
    return status;
}

static ingot_status drop(ingot_connection *connection, const ingot_relation *relation)
{
    relation = FULL_SIZE(connection->scope, relation);
    INGOT_TRY(ask(connection, relation, false));
    return adapter_of(connection)->drop(connection, relation);
}

static ingot_status rename_relation(ingot_connection *connection, const ingot_relation *relation,
                                    const ingot_relation *to)
{
    relation = FULL_SIZE(connection->scope, relation);
    to = FULL_SIZE(connection->scope, to);
    INGOT_TRY(ask(connection, relation, false));
    INGOT_TRY(ask(connection, to, false));
    return adapter_of(connection)->rename(connection, relation, to);
}

const ingot_adapter *guarded_adapter(ingot_scope *scope, const ingot_adapter *adapter)
{
    ingot_adapter *guarded = INGOT_CLONE(scope, ingot_adapter, adapter);
    sized_operations_install(scope, guarded);
    default_operations_install(guarded);
    guarded->publish = publish;
    guarded->drop = drop;
    guarded->rename = rename_relation;
    return own_dialect_adapter(scope, guarded);
}
