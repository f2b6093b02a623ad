#include "catalog/cache.h"

#include "session/names.h"
#include "session/rewrite.h"
#include "session/session.h"

#define DEFINING_VERBS "create drop alter comment"
#define HARMLESS_VERBS                                                                             \
    DUCKDB_QUERY_VERBS " insert update delete merge truncate copy begin start commit end abort "   \
                       "rollback set reset load attach detach checkpoint vacuum analyze"

/* A generation is the number of DDL statements that had run at some time. Entries from the first
 * reading of the catalog have generation 0. */
struct duckdb_cached {
    duckdb_entry entry;
    const char *key;
    int64_t generation;
    const duckdb_cached *earlier; /* of the same transaction */
};

/* What is known of a name, in whichever schema. */
typedef struct mention {
    int64_t defined; /* the last generation in which DDL had the name */
} mention;

struct duckdb_cache {
    pthread_mutex_t lock; /* guards the rest */
    ingot_scope *scope;
    bool is_filled;
    ingot_map *entries;     /* by duckdb_relation_key */
    ingot_map *mentions;    /* by duckdb_fold */
    ingot_relations views;  /* from the first reading */
    ingot_relations macros; /* with dropped ones; complete once `has_macros` */
    bool has_macros;
    int64_t now;
    int64_t valid_from; /* no entry of an earlier generation is valid */
};

duckdb_cache *duckdb_new_cache(ingot_scope *parent)
{
    ingot_scope *scope = ingot_open_scope(parent);
    duckdb_cache *self = INGOT_NEW(scope, duckdb_cache);

    self->scope = scope;
    self->entries = ingot_new_map(scope);
    self->mentions = ingot_new_map(scope);
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

void duckdb_close_cache(duckdb_cache *self)
{
    pthread_mutex_destroy(&self->lock);
    ingot_close_scope(self->scope);
}

static duckdb_cache *cache_of(const ingot_connection *connection)
{
    return duckdb_session_of(connection)->database->cache;
}

static mention *mention_of(duckdb_cache *self, ingot_scope *scratch, const char *name)
{
    const char *key = duckdb_fold(scratch, name);
    mention *found = ingot_map_get(scratch, self->mentions, key);
    if (found == NULL) {
        found = INGOT_NEW(self->scope, mention);
        ingot_map_put(scratch, self->mentions, ingot_copy(self->scope, key), found);
    }
    return found;
}

/* Statements */

/* `token` is the word before the macro's name. */
static void note_macro(duckdb_cache *self, ingot_scope *scope, ingot_token token, const char *sql)
{
    const char *name = NULL;

    for (; token.kind != INGOT_TOKEN_END && !ingot_token_in(token, "(");
         token = ingot_token_after(scope, token)) {
        name = ingot_token_name(scope, token);
    }
    if (name != NULL) {
        ingot_relation *macro = ingot_new_relation(self->scope, NULL, name);
        macro->kind = INGOT_QUERY;
        macro->query = ingot_copy(self->scope, sql);
        INGOT_PUSH(self->scope, self->macros, macro);
    }
}

/* Takes every word for a name, up to the query that follows AS. */
static void note_definition(duckdb_cache *self, ingot_scope *scope, ingot_token verb)
{
    const bool creates = ingot_token_in(verb, "create");

    self->now++;
    for (ingot_scanner at = ingot_scan(scope, ingot_token_end(verb)); ingot_scanning(&at);
         ingot_advance(&at)) {
        const char *name = ingot_token_name(scope, at.token);
        const bool is_outer = at.depth == 0;
        /* Text in single quotes can be a name too. */
        if (ingot_at(&at, "cascade") ||
            (at.token.kind == INGOT_TOKEN_STRING && is_outer && !ingot_token_in(verb, "comment"))) {
            self->valid_from = self->now;
        } else if (creates && is_outer && ingot_at(&at, "as")) {
            return;
        } else if (name != NULL) {
            mention_of(self, scope, name)->defined = self->now;
        }
        if (creates && is_outer && ingot_at(&at, "macro function")) {
            note_macro(self, scope, at.token, verb.start);
        }
    }
}

void duckdb_note_statement(ingot_connection *connection, const char *sql)
{
    ingot_scope *scope = connection->scope;
    duckdb_cache *self = cache_of(connection);
    const ingot_token verb = ingot_first_token(scope, sql);
    const bool copies_database =
        ingot_token_in(verb, "copy") && ingot_token_in(ingot_token_after(scope, verb), "from");

    if (ingot_token_in(verb, HARMLESS_VERBS) && !copies_database) {
        return;
    }
    pthread_mutex_lock(&self->lock);
    if (ingot_token_in(verb, DEFINING_VERBS)) {
        note_definition(self, scope, verb);
    } else {
        self->valid_from = ++self->now;
    }
    pthread_mutex_unlock(&self->lock);
}

/* Filling */

/* This may run after DDL, since its entries count only for names that no DDL has had. */
static ingot_status fill(duckdb_cache *self, ingot_connection *connection)
{
    duckdb_entries entries = {0};

    INGOT_TRY(duckdb_read_catalog(connection, self->scope, NULL, &entries));
    for (size_t i = 0; i < entries.count; i++) {
        duckdb_cached *kept = INGOT_NEW(self->scope, duckdb_cached);
        kept->entry = *entries.items[i];
        kept->key = duckdb_relation_key(self->scope, kept->entry.relation);
        if (ingot_map_get(self->scope, self->entries, kept->key) == NULL) {
            ingot_map_put(self->scope, self->entries, kept->key, kept);
        }
        if (kept->entry.relation->kind == INGOT_VIEW) {
            INGOT_PUSH(self->scope, self->views, kept->entry.relation);
        }
    }
    self->is_filled = true;
    return INGOT_OK;
}

/* Holds the lock if it succeeds. Queued statements go first, since they would need it. */
static ingot_status lock_and_fill(duckdb_cache *self, ingot_connection *connection)
{
    INGOT_TRY(ingot_flush(connection));
    pthread_mutex_lock(&self->lock);
    const ingot_status status =
        self->is_filled || self->valid_from > 0 ? INGOT_OK : fill(self, connection);
    if (status != INGOT_OK) {
        pthread_mutex_unlock(&self->lock);
    }
    return status;
}

/* Looking up */

/* DROP INDEX does not name its table, and a foreign key ends with a statement about another. */
static bool is_valid(duckdb_cache *self, ingot_scope *scope, const duckdb_entry *entry,
                     int64_t generation)
{
    const ingot_relation *relation = entry->relation;
    bool holds = generation >= self->valid_from && entry->attached.constraints.count == 0 &&
                 generation >= mention_of(self, scope, relation->name)->defined;

    for (size_t i = 0; i < relation->indexes.count; i++) {
        holds &= generation >= mention_of(self, scope, relation->indexes.items[i])->defined;
    }
    return holds;
}

ingot_status duckdb_cache_get(ingot_connection *connection, const ingot_relation *named,
                              const duckdb_entry **entry)
{
    ingot_scope *scope = connection->scope;
    duckdb_cache *self = cache_of(connection);
    const char *key = duckdb_relation_key(scope, named);

    INGOT_TRY(lock_and_fill(self, connection));
    const duckdb_cached *found = duckdb_session_of(connection)->uncommitted;
    while (found != NULL && !ingot_equal(found->key, key)) {
        found = found->earlier;
    }
    found = found != NULL ? found : ingot_map_get(scope, self->entries, key);
    *entry = found != NULL ? &found->entry : duckdb_absent_entry(scope, named);
    if (!is_valid(self, scope, *entry, found != NULL ? found->generation : 0)) {
        *entry = NULL;
    }
    pthread_mutex_unlock(&self->lock);
    return INGOT_OK;
}

static void add_all(ingot_scope *scope, const ingot_relations *from, ingot_relations *to)
{
    for (size_t i = 0; i < from->count; i++) {
        INGOT_PUSH(scope, *to, from->items[i]);
    }
}

ingot_status duckdb_cache_get_stored_queries(ingot_connection *connection, ingot_relations *stored)
{
    ingot_scope *scope = connection->scope;
    duckdb_cache *self = cache_of(connection);
    ingot_status status = INGOT_OK;

    INGOT_TRY(lock_and_fill(self, connection));
    const bool knows_views = self->now == 0;
    const bool knows_macros = self->valid_from == 0;
    if (knows_macros && !self->has_macros) {
        status = duckdb_read_stored_queries(connection, self->scope, INGOT_QUERY, &self->macros);
        self->has_macros = status == INGOT_OK;
    }
    *stored = (ingot_relations){0};
    add_all(scope, knows_macros ? &self->macros : &(ingot_relations){0}, stored);
    add_all(scope, knows_views ? &self->views : &(ingot_relations){0}, stored);
    pthread_mutex_unlock(&self->lock);

    INGOT_TRY(status);
    if (!knows_macros) {
        INGOT_TRY(duckdb_read_stored_queries(connection, scope, INGOT_QUERY, stored));
    }
    return knows_views ? INGOT_OK
                       : duckdb_read_stored_queries(connection, scope, INGOT_VIEW, stored);
}

/* Adding */

void duckdb_copy_inspected(ingot_scope *scope, const ingot_relation *from, ingot_relation *to)
{
    to->kind = from->kind;
    to->rows = from->rows;
    to->comment = ingot_copy(scope, from->comment);
    to->columns = (ingot_columns){0};
    to->indexes = (ingot_names){0};
    for (size_t i = 0; i < from->columns.count; i++) {
        ingot_column *column = INGOT_CLONE(scope, ingot_column, from->columns.items[i]);
        column->name = ingot_copy(scope, column->name);
        column->type = ingot_copy(scope, column->type);
        column->comment = ingot_copy(scope, column->comment);
        INGOT_PUSH(scope, to->columns, column);
    }
    for (size_t i = 0; i < from->indexes.count; i++) {
        INGOT_PUSH(scope, to->indexes, ingot_copy(scope, from->indexes.items[i]));
    }
}

ingot_status duckdb_cache_put(ingot_connection *connection, const ingot_relation *relation)
{
    duckdb_session *session = duckdb_session_of(connection);
    duckdb_cache *self = cache_of(connection);

    INGOT_TRY(ingot_flush(connection));
    if (relation->schema == NULL) {
        return INGOT_OK; /* other sessions have temporary tables of their own */
    }
    pthread_mutex_lock(&self->lock);
    duckdb_cached *kept = INGOT_NEW(self->scope, duckdb_cached);
    kept->entry.relation = ingot_new_relation(self->scope, relation->schema, relation->name);
    duckdb_copy_inspected(self->scope, relation, kept->entry.relation);
    kept->key = duckdb_relation_key(self->scope, relation);
    kept->generation = self->now;
    kept->earlier = session->uncommitted;
    session->uncommitted = kept;
    pthread_mutex_unlock(&self->lock);
    return INGOT_OK;
}

void duckdb_cache_commit(duckdb_cache *self, const duckdb_cached *latest)
{
    pthread_mutex_lock(&self->lock);
    for (; latest != NULL; latest = latest->earlier) {
        const duckdb_cached *shared = ingot_map_get(self->scope, self->entries, latest->key);
        if (shared == NULL || shared->generation < latest->generation) {
            ingot_map_put(self->scope, self->entries, latest->key, latest);
        }
    }
    pthread_mutex_unlock(&self->lock);
}
