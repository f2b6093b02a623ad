#include "connection/own_dialect.h"

typedef struct wrapped_adapter {
    ingot_adapter public;
    const ingot_adapter *inner;
} wrapped_adapter;

/* This lists each operation that takes a connection and returns a status, with the types of its
 * other parameters. */
#define OPERATIONS(X0, X1, X2, X3)                                                                 \
    X0(connect)                                                                                    \
    X1(execute, const ingot_statements *)                                                          \
    X1(begin, uint32_t)                                                                            \
    X0(commit)                                                                                     \
    X0(rollback)                                                                                   \
    X1(open_state, bool)                                                                           \
    X3(read_records, const char *, const ingot_relation *, ingot_records *)                        \
    X1(write_record, const ingot_record *)                                                         \
    X1(claim, ingot_claim *)                                                                       \
    X0(release)                                                                                    \
    X2(find_blockers, const ingot_relation *, const char **)                                       \
    X2(describe, const char *, ingot_columns *)                                                    \
    X1(inspect, const ingot_relations *)                                                           \
    X2(resolve, const char *, ingot_relation **)                                                   \
    X2(list_dependents, const ingot_relation *, ingot_relations *)                                 \
    X1(ensure_schema, const char *)                                                                \
    X2(stage, ingot_staging *, const ingot_rows **)                                                \
    X1(prepare, ingot_publication *)                                                               \
    X1(publish, ingot_publication *)                                                               \
    X2(fit, const ingot_relation *, const ingot_fittings *)                                        \
    X1(alter, const ingot_alteration *)                                                            \
    X2(write, const ingot_dml *, const ingot_rows **)                                              \
    X1(drop, const ingot_relation *)                                                               \
    X2(rename, const ingot_relation *, const ingot_relation *)                                     \
    X1(define_function, const ingot_function *)                                                    \
    X2(export_rows, const char *, struct ArrowArrayStream *)                                       \
    X1(import_rows, ingot_staging *)                                                               \
    X1(list_transactions, ingot_value **)                                                          \
    X2(may_discard, const ingot_relation *, bool *)                                                \
    X2(parse, const char *, ingot_value **)

/* The other operations need no wrapper. They are only called for a model's destination, whose
 * dialect the scope already uses. */

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in brackets. */
#define WRAP(name, parameters, arguments)                                                          \
    static ingot_status own_##name parameters                                                      \
    {                                                                                              \
        const ingot_dialect *outer = connection_use_dialect(connection);                           \
        const ingot_adapter *inner = ((const wrapped_adapter *)connection->engine)->inner;         \
        const ingot_status status = inner->name arguments;                                         \
        ingot_use_dialect(connection->scope, outer);                                               \
        return status;                                                                             \
    }
#define WRAP0(name) WRAP(name, (ingot_connection * connection), (connection))
#define WRAP1(name, A) WRAP(name, (ingot_connection * connection, A a), (connection, a))
#define WRAP2(name, A, B) WRAP(name, (ingot_connection * connection, A a, B b), (connection, a, b))
#define WRAP3(name, A, B, C)                                                                       \
    WRAP(name, (ingot_connection * connection, A a, B b, C c), (connection, a, b, c))
/* NOLINTEND(bugprone-macro-parentheses) */

OPERATIONS(WRAP0, WRAP1, WRAP2, WRAP3)

/* An operation that the adapter lacks stays NULL. */
#define REPLACE(name, ...) self->public.name = adapter->name != NULL ? own_##name : NULL;

const ingot_adapter *own_dialect_adapter(ingot_scope *scope, const ingot_adapter *adapter)
{
    wrapped_adapter *self = INGOT_NEW(scope, wrapped_adapter);
    *self = (wrapped_adapter){*adapter, adapter};
    self->public.size = sizeof self->public;
    OPERATIONS(REPLACE, REPLACE, REPLACE, REPLACE)
    return &self->public;
}
