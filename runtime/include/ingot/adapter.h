/*
 * Adapters: all that only one engine understands.
 *
 * The host decides what should happen, and writes SELECTs in the adapter's dialect. An adapter
 * offers coarse operations, so that each of an engine's algorithms stays in one place. Apart from
 * `execute`, they send their statements through the connection (connection.h), and may leave writes
 * queued when a transaction is open.
 *
 * Every operation is required unless it is said to be optional, or that it may be NULL.
 *
 * Ownership: results and errors go to `connection->scope`. What the host passes lives for the call.
 *
 * Threads: `open` and `close` are called once for each named connection. Each worker then has a
 * connection of its own, and only `cancel` is called from another thread.
 */
#ifndef INGOT_ADAPTER_H
#define INGOT_ADAPTER_H

#include <ingot/arrow.h>
#include <ingot/connection.h>
#include <ingot/dialect.h>
#include <ingot/option.h>

/* What an adapter can do. A model that needs more is refused before anything runs. */
enum {
    INGOT_CAN_QUERY = 1U << 0, /* run models; without it, the adapter only receives sinks */
    INGOT_CAN_SAVEPOINT = 1U << 1,
    INGOT_CAN_GRANT = 1U << 2,
    INGOT_CAN_INDEX = 1U << 3,
    INGOT_CAN_INDEX_PARTLY = 1U << 4, /* an index's `where` and `type` */
    INGOT_CAN_UPDATE = 1U << 5,       /* merge, update and refill */
    INGOT_CAN_NATIVE_VIEW = 1U << 6,
    INGOT_CAN_CAPTURE = 1U << 7,
    INGOT_CAN_READ_FILES = 1U << 8,
    INGOT_IGNORES_CASE = 1U << 9, /* names that differ only in case are one name, even quoted */
};

/* One of Ingot's own stored documents. A destination has at most one of each kind. */
typedef struct ingot_record {
    size_t size;
    const char *kind;
    const char *schema;
    const char *name;
    const char *document; /* JSON; writing NULL deletes the record */
    /* When read: the `identity` that the destination had as the record was written, or NULL. */
    const char *identity;
    /* When written: the document tells nothing new but that this transaction committed, and may
     * be left out if the transaction has written nothing else and the identity is the same. */
    bool only_marks_commit;
} ingot_record;

typedef INGOT_LIST(const ingot_record *) ingot_records;

/* The right to build one destination, and what is known of it once that right is held. */
typedef struct ingot_claim {
    size_t size;
    ingot_relation *destination; /* in: named; out: inspected */
    ingot_records records;       /* out: all of the destination's */
    const char *holder;          /* out, with INGOT_RETRY: who has it, for a message */
} ingot_claim;

enum {
    INGOT_STAGE_TABLE = 0,       /* to be published, so stored like its destination */
    INGOT_STAGE_DELTA = 1,       /* to be read by a write and dropped: cheap, and with statistics */
    INGOT_STAGE_NATIVE_VIEW = 2, /* to be published as the engine's own materialized view */
};

/* A working relation to create and fill. No other role may read it. */
typedef struct ingot_staging {
    size_t size;
    /* In: named. Out: `kind` and `rows`. The adapter may shorten `name`, and gives a delta that it
     * makes temporary a NULL `schema`; it then sets `sql` anew. */
    ingot_relation *relation;
    int32_t purpose;
    const char *query;               /* the rows, for `stage` */
    struct ArrowArrayStream *stream; /* the rows, for `import_rows`, which releases it */
    /* Empty, or every column in order. One with a `type` is converted to it as it is written; a
     * value that does not fit is an error, and text is never cut. A stream's text is parsed. */
    ingot_columns columns;
    const ingot_relation *destination; /* inspected */
    const ingot_value *header;         /* the model's, for the adapter's own keys */
    /* Header keys may name models: from each such name to a mapping with `schema` and `name`. */
    const ingot_value *named_models;
} ingot_staging;

/* Changes to what is attached to a relation. Drops and revokes come first. */
typedef struct ingot_fittings {
    size_t size;
    ingot_names drop_indexes;
    ingot_indexes create_indexes;
    ingot_grants revoke;
    ingot_grants grant;
    const char *comment;           /* NULL leaves it alone; "" removes it */
    ingot_columns column_comments; /* likewise, by each one's `name` and `comment` */

    /* Since ABI 1.1 */
    ingot_grants usage; /* declared grants whose roles may be unable to use the relation's schema */
} ingot_fittings;

/* How a change to a relation's columns treats the views that read it. */
typedef struct ingot_dependents {
    size_t size;
    ingot_relations replacements; /* in: views to re-create from their `query` */
    bool drop;                    /* in: drop the views that no longer fit, and log their names */
    ingot_relations unfit;        /* out, with INGOT_FAILED: the views that stood in the way */
} ingot_dependents;

/* How a table is published. It never grows. */
typedef struct ingot_method {
    const char *name; /* "swap", "frozen_swap" or "refill"; NULL if the adapter does not say */
    const char *reason;
} ingot_method;

/* Makes a staged table or native view, or a query as a view, take the destination's place. */
typedef struct ingot_publication {
    size_t size;
    const ingot_relation *destination; /* named; `kind` may be out of date */
    const ingot_relation *staged;      /* gone afterwards; one of kind INGOT_QUERY makes a view */
    bool copy_grants;                  /* keep the owner and the grants */
    bool keep_object;                  /* refill the present table instead of replacing it */
    ingot_names drop_indexes;          /* not to be carried over */
    ingot_indexes indexes;             /* to exist afterwards, beside those carried over */
    ingot_dependents *dependents;
    const ingot_value *header;
    void *adapter_data; /* for `prepare` to leave to `publish` */

    /* Since ABI 1.1. `publish` may set each. */
    ingot_method method;
    int64_t rows;       /* that were written; it starts as the staged relation's */
    bool leaves_staged; /* for the host to drop, since `may_discard` forbids that now */
} ingot_publication;

typedef struct ingot_alteration {
    size_t size;
    const ingot_relation *table;
    ingot_columns add;
    ingot_names drop;
    ingot_columns retype; /* indexes, and views that still bind, survive */
    ingot_dependents *dependents;
    /* The host sets it: the indexes that the same build drops from a replicated table. */
    ingot_names drop_indexes;
} ingot_alteration;

enum {
    INGOT_INSERT = 0, /* adds `columns` of the source */
    INGOT_DELETE = 1, /* removes rows that pass `filter` and, given a source, `match` one of its */
    INGOT_UPDATE = 2, /* sets `update_columns` of rows that pass `filter` and `match` */
    INGOT_MERGE = 3,  /* updates matching rows where `differs`, and inserts the rest */
};

/* One DML statement. Its conditions call the two sides `target` and `source`. */
typedef struct ingot_dml {
    size_t size;
    int32_t kind;
    const ingot_relation *target;
    const ingot_relation *source; /* stored or INGOT_QUERY; its `rows` guides the plan */
    ingot_names columns;
    ingot_names update_columns;
    ingot_names keys; /* the columns that `match` joins on */
    const char *match;
    const char *differs;
    const char *filter; /* on `target` alone; NULL for all rows */
} ingot_dml;

/* What it inserts: source.a, source.b */
static inline const char *ingot_dml_values(ingot_scope *scope, const ingot_dml *dml)
{
    ingot_buffer list = ingot_new_buffer(scope);
    for (size_t i = 0; i < dml->columns.count; i++) {
        ingot_separate(&list, ", ");
        ingot_append_sql(&list, "source.%I", dml->columns.items[i]);
    }
    return list.text;
}

/* What it updates: a = source.a, b = source.b */
static inline const char *ingot_dml_assignments(ingot_scope *scope, const ingot_dml *dml)
{
    ingot_buffer list = ingot_new_buffer(scope);
    for (size_t i = 0; i < dml->update_columns.count; i++) {
        const char *name = dml->update_columns.items[i];
        ingot_separate(&list, ", ");
        ingot_append_sql(&list, "%I = source.%I", name, name);
    }
    return list.text;
}

/* A SQL function of the project's. */
typedef struct ingot_function {
    size_t size;
    const ingot_relation *name;
    ingot_columns arguments; /* STRING is a text type, here and in `returns` */
    const char *returns;
    const char *expression;
    /* Since ABI 1.1: it is made only for a query to bind to, and will be rolled back. */
    bool is_trial;
    /* Since ABI 1.1; may be NULL. An expression to cast to `returns` instead, in which the word
     * INGOT_RESULT stands for the value of `expression`. It fails where the cast would lose it. */
    const char *check;
    /* Since ABI 1.1: Ingot has no record of it, so it must not overwrite another's function. */
    bool spares_others;
} ingot_function;

static inline ingot_status ingot_refuse_overwriting(ingot_scope *scope,
                                                    const ingot_function *function)
{
    ingot_fail(scope, "not_ours", "\"%s\" is a function that Ingot did not make",
               ingot_display(scope, function->name));
    return ingot_hint(scope, "give its file another name, or add --adopt to overwrite it");
}

#define INGOT_RESULT "__ingot_result"

/* A constraint or an index that a user's statement would add. Each text is as the user wrote it. */
typedef struct ingot_key {
    size_t size;
    const char *table;
    const char *name; /* may be NULL */
    bool is_index;
    bool unique;            /* of an index */
    const char *definition; /* what follows an index's table, or a constraint's name */
} ingot_key;

/* What a build is going to do to a destination. */
typedef struct ingot_forecast {
    size_t size;
    const ingot_relation *destination; /* inspected; it may be absent */
    bool replaces;                     /* by a relation of `kind`; otherwise it may be altered */
    int32_t kind;
    ingot_columns columns;        /* afterwards; empty if they are unknown, or do not change */
    const char *query;            /* a SELECT that has those columns, and reads nothing */
    ingot_grants grants;          /* declared ones, each to a role */
    ingot_dependents *dependents; /* its `replacements` are only named */
    ingot_names drop_indexes;     /* given only if the destination `may_be_replicated` */
} ingot_forecast;

typedef struct ingot_capture ingot_capture;         /* capture.h */
typedef struct ingot_file_reader ingot_file_reader; /* files.h */

struct ingot_adapter {
    size_t size;
    const char *name;
    const char *summary;
    const char *dialect;
    const char *default_schema;
    size_t name_limit; /* in bytes */
    uint64_t capabilities;
    const ingot_option *connection_options; /* NULL if `open` checks them itself */
    const ingot_option *header_options;
    const char *model_options; /* those header options that name a model, separated by spaces */

    /* Offline; each may be NULL. */

    /* Checks the adapter's own keys in a header, at compile time. */
    ingot_status (*check_header)(ingot_scope *scope, const ingot_value *header);
    /* A SELECT over a source's files. `path` is absolute, and `source` is its declaration. */
    ingot_status (*read_files)(ingot_scope *scope, const char *path, const ingot_value *source,
                               const char **query);
    /* Runs "start", "stop", "status" or "url" on the project's private server. The answer has
     * `running`, and `url`, `directory` and `shell` (a client's argument list) where they apply. */
    ingot_status (*manage_server)(ingot_scope *scope, const ingot_settings *settings,
                                  const char *action, ingot_value **answer);

    /* Sessions */

    /* `options` is NULL for the private server. `scope` lives until `close`. */
    ingot_status (*open)(ingot_scope *scope, const ingot_settings *settings,
                         const ingot_value *options, void **database);
    void (*close)(void *database);
    ingot_status (*connect)(ingot_connection *connection);
    /* Rolls back, and gives up claims as a killed client would. Sends nothing through the host. */
    void (*disconnect)(ingot_connection *connection);
    /* Ends the running statement, if any, with INGOT_CANCELLED. */
    void (*cancel)(ingot_connection *connection);
    /* Runs the statements in order, in one round trip if it can, and stops at the first failure. */
    ingot_status (*execute)(ingot_connection *connection, const ingot_statements *statements);
    /* The outermost transaction. `begin` may only queue; `commit` fails unless it committed, and
     * `rollback`, which follows any failure, succeeds when no transaction is open. */
    ingot_status (*begin)(ingot_connection *connection, uint32_t flags);
    ingot_status (*commit)(ingot_connection *connection);
    ingot_status (*rollback)(ingot_connection *connection);

    /* State and claims */

    /* Makes the store of records if `create`; otherwise a missing one reads as empty. */
    ingot_status (*open_state)(ingot_connection *connection, bool create);
    /* The records of one kind, or of one destination: the other argument is NULL. */
    ingot_status (*read_records)(ingot_connection *connection, const char *kind,
                                 const ingot_relation *destination, ingot_records *records);
    /* Inside a transaction. */
    ingot_status (*write_record)(ingot_connection *connection, const ingot_record *record);
    /* Never waits: INGOT_RETRY if another run or worker has it. A connection holds one at a time.
     * A claim ends with its holder, and no transaction commits under one that has ended. */
    ingot_status (*claim)(ingot_connection *connection, ingot_claim *claim);
    /* May leave a statement queued. */
    ingot_status (*release)(ingot_connection *connection);
    /* Who holds locks on the relation or on its views, for a message; NULL if nobody is found. */
    ingot_status (*find_blockers)(ingot_connection *connection, const ingot_relation *relation,
                                  const char **blockers);

    /* The catalog */

    /* The query's columns, without reading rows. Refuses a second statement. */
    ingot_status (*describe)(ingot_connection *connection, const char *query,
                             ingot_columns *columns);
    /* Fills each relation, by its `schema` and `name`. */
    ingot_status (*inspect)(ingot_connection *connection, const ingot_relations *relations);
    /* The relation that a name written in SQL stands for, inspected; it may be absent. */
    ingot_status (*resolve)(ingot_connection *connection, const char *sql,
                            ingot_relation **relation);
    /* The views that read the relation, at any depth, named. */
    ingot_status (*list_dependents)(ingot_connection *connection, const ingot_relation *relation,
                                    ingot_relations *views);
    /* A type that holds all values of both columns: `present->type` if that does, NULL if none. */
    const char *(*widen)(ingot_scope *scope, const ingot_column *present,
                         const ingot_column *incoming);
    /* A condition that is true when both are equal or both NULL, and can drive a hash join. */
    const char *(*match_nulls)(ingot_scope *scope, const ingot_column *column, const char *left,
                               const char *right);

    /* Changes. The host has opened a transaction for all but `prepare`. */

    /* Needs no right to create when the schema exists, and bears another session creating it. */
    ingot_status (*ensure_schema)(ingot_connection *connection, const char *schema);
    /* Returns rows whose `affected`, once flushed, counts the staged rows; the host sets `rows`. */
    ingot_status (*stage)(ingot_connection *connection, ingot_staging *staging,
                          const ingot_rows **result);
    /* Slow work that needs no lock on the destination: indexes and statistics. May be NULL. */
    ingot_status (*prepare)(ingot_connection *connection, ingot_publication *publication);
    /* One attempt. After a failure the host rolls back, and may call it again. */
    ingot_status (*publish)(ingot_connection *connection, ingot_publication *publication);
    ingot_status (*fit)(ingot_connection *connection, const ingot_relation *relation,
                        const ingot_fittings *fittings);
    /* May be NULL. */
    ingot_status (*alter)(ingot_connection *connection, const ingot_alteration *alteration);
    /* Returns rows whose `affected`, once flushed, counts the rows written. */
    ingot_status (*write)(ingot_connection *connection, const ingot_dml *dml,
                          const ingot_rows **result);
    /* Drops the relation, of its `kind`, if it exists. Never cascades. */
    ingot_status (*drop)(ingot_connection *connection, const ingot_relation *relation);
    /* Renames the relation, of its `kind`, to the schema and name of `to`. */
    ingot_status (*rename)(ingot_connection *connection, const ingot_relation *relation,
                           const ingot_relation *to);
    /* May be NULL. */
    ingot_status (*define_function)(ingot_connection *connection, const ingot_function *function);

    /* Arrow. The connection serves nothing else until an exported stream is released. */

    ingot_status (*export_rows)(ingot_connection *connection, const char *query,
                                struct ArrowArrayStream *stream);
    /* As `stage`, and sets the relation's `rows` itself. */
    ingot_status (*import_rows)(ingot_connection *connection, ingot_staging *staging);

    /* Optional */

    /* Whether the table is stored otherwise than `staging`'s header now asks, so that it must be
     * rebuilt: the reason, or NULL. */
    ingot_status (*needs_rebuild)(ingot_connection *connection, const ingot_staging *staging,
                                  const char **reason);
    /* Recomputes a native materialized view in place, without blocking readers if it can. */
    ingot_status (*refresh_native_view)(ingot_connection *connection, const ingot_relation *view);
    const ingot_capture *capture;

    /* Optional, since ABI 1.1 */

    /* Expressions over `value` that are all equal for two values only if those are stored alike.
     * A type's own equality may be looser: it may ignore case, or take 30 days for a month. */
    ingot_names (*distinguish)(ingot_scope *scope, const ingot_column *column, const char *value);
    /* Lets the host judge the files of a source. Without it, `read_files` gives their query. */
    const ingot_file_reader *files;
    /* The transactions that other sessions have open, as a sequence of mappings. Each has an `id`;
     * the time that it `began`, if that shows; `peer`, if the session is Ingot's; and a `horizon`.
     */
    ingot_status (*list_transactions)(ingot_connection *connection, ingot_value **open);
    /* A condition on the inspected table's rows that holds for all that a transaction with this
     * horizon wrote; NULL if there is none. */
    const char *(*written_since)(ingot_scope *scope, const ingot_relation *table,
                                 const char *horizon);
    /* Whether the table already has a key or an index with an equal definition, under any name. */
    ingot_status (*has_key)(ingot_connection *connection, const ingot_key *key, bool *present);
    /* Fails, and changes nothing, if the build is sure to be refused. */
    ingot_status (*foresee)(ingot_connection *connection, const ingot_forecast *forecast);
    /* What `publish` would choose now for a table. Without `replaces`, a refill is asked for. */
    ingot_status (*foresee_method)(ingot_connection *connection, const ingot_forecast *forecast,
                                   ingot_method *method);
    /* Whether a working relation may be dropped now. If not, the host keeps it on record. */
    ingot_status (*may_discard)(ingot_connection *connection, const ingot_relation *working,
                                bool *allowed);
    /* A query as its engine's parser reads it (syntax.h). `*tree` is NULL if it cannot be parsed,
     * which is no failure. The query may name tables that do not exist. */
    ingot_status (*parse)(ingot_connection *connection, const char *query, ingot_value **tree);
    /* Whether `fit` would let the role, NULL for PUBLIC, use the schema, as it cannot now. */
    ingot_status (*foresee_usage)(ingot_connection *connection, const char *schema,
                                  const char *role, bool *granted);
    /* Sees to it that rows can be deleted from a table of Ingot's own that `may_be_replicated`. It
     * is called outside a transaction, before the model runs, and again after INGOT_RETRY. */
    ingot_status (*ready_replication)(ingot_connection *connection, const ingot_relation *table);
    /* The unqualified names through which a statement may change the table without naming it:
     * the functions that can write, and such relations as its partitions. */
    ingot_status (*list_indirect_writers)(ingot_connection *connection, const ingot_relation *table,
                                          ingot_names *functions, ingot_names *tables);
    /* How the engine's SQL is written; NULL for PostgreSQL's way. `dialect` only names it. */
    const ingot_dialect *sql_dialect;
    /* Whether `refresh_native_view` would give what a new view of the query would, and would let
     * readers go on meanwhile. */
    ingot_status (*can_refresh_native_view)(ingot_connection *connection,
                                            const ingot_relation *view, const char *query,
                                            bool *can);
};

#endif
