/*
 * A session: one libpq connection, and what has been learned of the server at its other end.
 *
 * Between two calls of the adapter the link is idle, blocking, and outside pipeline mode, so code
 * that speaks the protocol itself (COPY) may use it directly after ingot_announce.
 *
 * Threads: `canceller` and `cancelled` are also used by the thread that cancels.
 */
#pragma once

#include <ingot/plugin.h>
#include <libpq-fe.h>
#include <stdatomic.h>
#include <time.h>

/* The longest name that the server keeps, in bytes. */
enum { POSTGRES_NAME_LIMIT = 63 };

/* The result of a catalog look-up, which is cached until a user's script runs. */
typedef enum postgres_answer { POSTGRES_UNKNOWN, POSTGRES_NO, POSTGRES_YES } postgres_answer;

/* Which dumps a transaction would break: see dumps.h. */
typedef enum postgres_dump_risk {
    POSTGRES_BREAKS_NO_DUMP,
    POSTGRES_BREAKS_AS_NOTED, /* a setting on the server says which */
    POSTGRES_BREAKS_ANY_DUMP,
} postgres_dump_risk;

/* What the last claim found of the database's publications. Connecting finds only `any`. */
typedef struct postgres_publications {
    bool any;
    bool cover_destination; /* every logged table in its schema */
    bool cover_state;       /* every logged table in the state schema */
} postgres_publications;

/* The published tables as they were before a transaction's DDL: see change/ddl_watch.h. */
typedef struct postgres_watch {
    ingot_scope *scope;
    ingot_map *tables; /* their outlines, by their names in SQL */
} postgres_watch;

/* Shared by all workers, and read-only but for `lacks_state`. */
typedef struct postgres_database {
    ingot_names keywords; /* both end with NULL; of two equal keywords the later counts */
    ingot_names values;
    atomic_bool lacks_state;
} postgres_database;

typedef struct postgres_session {
    ingot_scope *scope; /* lives until the disconnect */
    PGconn *link;
    PGcancel *canceller;
    atomic_bool cancelled;

    /* Behind a pooler nothing outlives a transaction, not even the session's settings: open one
     * (ingot_connection_begin) around any statement that is sent past `execute`. */
    bool pooled;
    bool needs_blocks; /* settings take effect only inside a transaction block: see blocks.h */

    /* What a cluster needs of this layer. citus/session.h sets these fields. */
    bool has_workers;            /* the server is a coordinator, and may run a query elsewhere */
    const char *more_settings;   /* rows of (name, value) to apply with Ingot's own settings */
    const char *block_opening;   /* a statement to follow each BEGIN, or NULL */
    const char *routine_warning; /* the SQLSTATE of warnings that users need not see, or NULL */

    bool checks_client;    /* the server can notice in mid-query that its client has gone */
    bool temporary_tables; /* the role may create them, and they last */
    int64_t deadlock_timeout_ms;
    const char *settings;  /* the statement that applies them */
    bool settings_reset;   /* a user's statement may have undone them */
    bool settings_changed; /* a user's statement may have left a setting on the backend */
    bool unusual_formats;  /* the database or the role has them: see formats.h */
    bool formats_changed;  /* the model may have set such formats */
    /* Behind a pooler, as JSON mappings: what its backends are set to, and what the model has
     * set. */
    const char *pool_settings;
    const char *model_settings;
    const char *block_text; /* the scripts since one began a block, to look for settings in */

    bool in_transaction;
    bool short_lock_timeout;
    bool read_only;
    int64_t lock_failures; /* since a transaction with a short lock timeout last committed */

    /* Temporary deltas: the last one made, and one that the open transaction drops as it
     * commits. */
    char newest_delta[POSTGRES_NAME_LIMIT + 1];
    char delta_to_drop[POSTGRES_NAME_LIMIT + 1];

    /* On a direct connection, the claim's advisory lock, or 0. The claim is in doubt once a user's
     * statement has run, since that could have released the lock. */
    int64_t claim_key;
    bool claim_in_doubt;

    /* Behind a pooler, while a claim is held, the first two statements open and close each
     * transaction. The third gives the lease up. */
    const char *lease_guard;
    const char *lease_check;
    const char *lease_release;
    ingot_scope *lease_scope;

    /* The claimed destination was absent, and nothing has run since that could have made it. */
    bool destination_is_new;
    bool repointing_failed; /* in an attempt at the present promotion: see publish/views.h */

    postgres_publications publications;
    postgres_watch *watch; /* NULL unless the open transaction may have changed a published table */
    uint64_t reloaded; /* the hash of the name of a table that it has truncated and filled, or 0 */

    ingot_map *prepared; /* by statement text */
    int64_t prepared_count;
    ingot_map *types;     /* built-in ones, by identifier and modifier */
    int64_t descriptions; /* how many queries have been described */
    postgres_answer has_domains;
    const char *shadows; /* see syntax/converter.h; NULL until they are looked up */
    postgres_answer has_default_privileges;
    int64_t standby_horizon;       /* see standbys.h; 0 unless a change is waiting */
    ingot_names lasting_snapshots; /* transactions that outlasted a wait for them */

    /* What the last search for old readers found: see readers/old_readers.h. */
    bool saw_old_readers;
    bool saw_dump;
    int64_t dump_seen_ms; /* when a search last found one, by postgres_now_ms, or 0 */
    /* The dumps that had listed their tables when the destination was claimed, and the first
     * transaction that had not ended by then. Both are NULL if there were none. */
    const char *earlier_dumps;
    const char *dump_horizon;
    postgres_dump_risk dump_risk; /* of the open transaction */
} postgres_session;

static inline postgres_session *postgres_session_of(const ingot_connection *connection)
{
    return connection->session;
}

static inline int64_t postgres_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* From now on, logs the server's notices as they arrive. */
void postgres_forward_notices(ingot_connection *connection);
int32_t postgres_notice_level(const ingot_connection *connection, const PGresult *notice);

/* Forgets the notes of a transaction that has ended. */
void postgres_end_watch(postgres_session *session);

/* The server asks an autovacuum to stop only once a wait for its lock has lasted until the deadlock
 * check. This is a lock timeout that is long enough for that. */
static inline int64_t postgres_vacuum_wait_ms(const postgres_session *session)
{
    return session->deadlock_timeout_ms * 5 / 4;
}
