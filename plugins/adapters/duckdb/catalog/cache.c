#include "catalog/cache.h"

#include "session/names.h"
#include "session/rewrite.h"
#include "session/session.h"

#define DEFINING_VERBS "create drop alter comment"
#define HARMLESS_VERBS                                                                             \
    DUCKDB_QUERY_VERBS " insert update delete merge truncate copy begin start commit end abort "   \
                       "rollback set reset load attach detach checkpoint vacuum analyze"

/* Moments are counts of the statements that have defined something. The survey's is 0. */
struct duckdb_recollection {
    duckdb_entry entry;
    const char *key;
    int64_t moment;
    const duckdb_recollection *earlier; /* of the same transaction */
};

/* What is known of a name, in whichever schema. */
typedef struct mention {
    int64_t defined; /* the last moment at which a statement did that */
} mention;

struct duckdb_memory {
    pthread_mutex_t lock; /* guards the rest */
    ingot_scope *scope;
    bool surveyed;
    ingot_map *recollections; /* by duckdb_relation_key */
    ingot_map *mentions;      /* by duckdb_fold */
    ingot_relations views;    /* the surveyed ones */
    ingot_relations macros;   /* all that there have been, once `has_macros` */
    bool has_macros;
    int64_t now;
    int64_t forgotten; /* the last moment at which anything may have changed */
};

duckdb_memory *duckdb_new_memory(ingot_scope *parent)
{
    ingot_scope *scope = ingot_open_scope(parent);
    duckdb_memory *self = INGOT_NEW(scope, duckdb_memory);

    self->scope = scope;
    self->recollections = ingot_new_map(scope);
    self->mentions = ingot_new_map(scope);
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

void duckdb_close_memory(duckdb_memory *self)
{
    pthread_mutex_destroy(&self->lock);
    ingot_close_scope(self->scope);
}

static duckdb_memory *memory_of(const ingot_connection *connection)
{
    return duckdb_session_of(connection)->database->memory;
}

static mention *mention_of(duckdb_memory *self, ingot_scope *scratch, const char *name)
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
static void note_macro(duckdb_memory *self, ingot_scope *scope, ingot_token token, const char *sql)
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
static void note_definition(duckdb_memory *self, ingot_scope *scope, ingot_token verb)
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
            self->forgotten = self->now;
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
    duckdb_memory *self = memory_of(connection);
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
        self->forgotten = ++self->now;
    }
    pthread_mutex_unlock(&self->lock);
}

/* The survey */

/* It may come at any moment, since it is believed only about what no statement has named. */
static ingot_status take_survey(duckdb_memory *self, ingot_connection *connection)
{
    duckdb_entries entries = {0};

    INGOT_TRY(duckdb_survey(connection, self->scope, NULL, &entries));
    for (size_t i = 0; i < entries.count; i++) {
        duckdb_recollection *kept = INGOT_NEW(self->scope, duckdb_recollection);
        kept->entry = *entries.items[i];
        kept->key = duckdb_relation_key(self->scope, kept->entry.relation);
        if (ingot_map_get(self->scope, self->recollections, kept->key) == NULL) {
            ingot_map_put(self->scope, self->recollections, kept->key, kept);
        }
        if (kept->entry.relation->kind == INGOT_VIEW) {
            INGOT_PUSH(self->scope, self->views, kept->entry.relation);
        }
    }
    self->surveyed = true;
    return INGOT_OK;
}

/* Holds the lock if it succeeds. Queued statements go first, since they would need it. */
static ingot_status consult(duckdb_memory *self, ingot_connection *connection)
{
    INGOT_TRY(ingot_flush(connection));
    pthread_mutex_lock(&self->lock);
    const ingot_status status =
        self->surveyed || self->forgotten > 0 ? INGOT_OK : take_survey(self, connection);
    if (status != INGOT_OK) {
        pthread_mutex_unlock(&self->lock);
    }
    return status;
}

/* Recalling */

/* DROP INDEX does not name its table, and a foreign key ends with a statement about another. */
static bool still_holds(duckdb_memory *self, ingot_scope *scope, const duckdb_entry *entry,
                        int64_t moment)
{
    const ingot_relation *relation = entry->relation;
    bool holds = moment >= self->forgotten && entry->attached.constraints.count == 0 &&
                 moment >= mention_of(self, scope, relation->name)->defined;

    for (size_t i = 0; i < relation->indexes.count; i++) {
        holds &= moment >= mention_of(self, scope, relation->indexes.items[i])->defined;
    }
    return holds;
}

ingot_status duckdb_recall(ingot_connection *connection, const ingot_relation *named,
                           const duckdb_entry **entry)
{
    ingot_scope *scope = connection->scope;
    duckdb_memory *self = memory_of(connection);
    const char *key = duckdb_relation_key(scope, named);

    INGOT_TRY(consult(self, connection));
    const duckdb_recollection *found = duckdb_session_of(connection)->remembered;
    while (found != NULL && !ingot_equal(found->key, key)) {
        found = found->earlier;
    }
    found = found != NULL ? found : ingot_map_get(scope, self->recollections, key);
    *entry = found != NULL ? &found->entry : duckdb_absent_entry(scope, named);
    if (!still_holds(self, scope, *entry, found != NULL ? found->moment : 0)) {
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

ingot_status duckdb_recall_stored_queries(ingot_connection *connection, ingot_relations *stored)
{
    ingot_scope *scope = connection->scope;
    duckdb_memory *self = memory_of(connection);
    ingot_status status = INGOT_OK;

    INGOT_TRY(consult(self, connection));
    const bool knows_views = self->now == 0;
    const bool knows_macros = self->forgotten == 0;
    if (knows_macros && !self->has_macros) {
        status = duckdb_survey_queries(connection, self->scope, INGOT_QUERY, &self->macros);
        self->has_macros = status == INGOT_OK;
    }
    *stored = (ingot_relations){0};
    add_all(scope, knows_macros ? &self->macros : &(ingot_relations){0}, stored);
    add_all(scope, knows_views ? &self->views : &(ingot_relations){0}, stored);
    pthread_mutex_unlock(&self->lock);

    INGOT_TRY(status);
    if (!knows_macros) {
        INGOT_TRY(duckdb_survey_queries(connection, scope, INGOT_QUERY, stored));
    }
    return knows_views ? INGOT_OK : duckdb_survey_queries(connection, scope, INGOT_VIEW, stored);
}

/* Remembering */

void duckdb_copy_findings(ingot_scope *scope, const ingot_relation *from, ingot_relation *to)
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

ingot_status duckdb_remember(ingot_connection *connection, const ingot_relation *relation)
{
    duckdb_session *session = duckdb_session_of(connection);
    duckdb_memory *self = memory_of(connection);

    INGOT_TRY(ingot_flush(connection));
    if (relation->schema == NULL) {
        return INGOT_OK; /* other sessions have temporary tables of their own */
    }
    pthread_mutex_lock(&self->lock);
    duckdb_recollection *kept = INGOT_NEW(self->scope, duckdb_recollection);
    kept->entry.relation = ingot_new_relation(self->scope, relation->schema, relation->name);
    duckdb_copy_findings(self->scope, relation, kept->entry.relation);
    kept->key = duckdb_relation_key(self->scope, relation);
    kept->moment = self->now;
    kept->earlier = session->remembered;
    session->remembered = kept;
    pthread_mutex_unlock(&self->lock);
    return INGOT_OK;
}

void duckdb_share(duckdb_memory *self, const duckdb_recollection *latest)
{
    pthread_mutex_lock(&self->lock);
    for (; latest != NULL; latest = latest->earlier) {
        const duckdb_recollection *shared =
            ingot_map_get(self->scope, self->recollections, latest->key);
        if (shared == NULL || shared->moment < latest->moment) {
            ingot_map_put(self->scope, self->recollections, latest->key, latest);
        }
    }
    pthread_mutex_unlock(&self->lock);
}
