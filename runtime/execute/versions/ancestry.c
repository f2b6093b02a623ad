#include "execute/versions/ancestry.h"

#include "base/scope.h"
#include "execute/versions/lineage.h"
#include "sql/lexer.h"
#include "state/records.h"

/* A store may hold the records of many targets, so it is read whole only for more than a few. */
enum { MOST_SINGLE_READS = 4 };

/* The records of one connection. Each map leads from a relation's `sql` to its ingot_record. */
typedef struct store {
    bool is_open;
    bool is_unreadable;
    int single_reads;
    ingot_map *destinations; /* NULL until they are read whole */
    ingot_map *functions;
} store;

struct ancestry {
    pthread_mutex_t lock; /* guards the rest; a lineage never changes once it is here */
    ingot_scope *scope;
    const ingot_value **lineages; /* by node index */
    store *stores;                /* by endpoint index */
};

static void close_ancestry(void *argument)
{
    pthread_mutex_destroy(&((ancestry *)argument)->lock);
}

ancestry *ancestry_new(ingot_scope *scope, const compiled_project *compiled)
{
    ancestry *self = INGOT_NEW(scope, ancestry);
    self->scope = scope_open_child(scope);
    self->lineages = ingot_allocate(scope, (compiled->nodes.count + 1) * sizeof(ingot_value *));
    self->stores = ingot_allocate(scope, (compiled->endpoints.count + 1) * sizeof(store));
    pthread_mutex_init(&self->lock, NULL);
    ingot_on_close(scope, close_ancestry, self);
    /* The run opens the state of each connection that it writes to. */
    for (size_t i = 0; i < compiled->nodes.count; i++) {
        const node *next = compiled->nodes.items[i];
        self->stores[next->endpoint->index].is_open |= next->selected && next->kind != NODE_SOURCE;
    }
    return self;
}

/* Reading records, with the lock held */

static ingot_status read_whole(ancestry *shared, ingot_connection *connection, const char *kind,
                               ingot_map **by_relation)
{
    ingot_scope *scope = shared->scope;
    ingot_records records = {0};
    INGOT_TRY(connection->engine->read_records(connection, kind, NULL, &records));
    *by_relation = ingot_new_map(scope);
    for (size_t i = 0; i < records.count; i++) {
        const ingot_record *found = records.items[i];
        const ingot_relation *named = ingot_new_relation(scope, found->schema, found->name);
        ingot_map_put(scope, *by_relation, named->sql,
                      INGOT_MAKE(scope, ingot_record, .kind = kind, .schema = named->schema,
                                 .name = named->name,
                                 .document = ingot_copy(scope, found->document)));
    }
    return INGOT_OK;
}

/* A role that only reads a connection may have no right to its state. */
static ingot_status open_store(ingot_connection *connection, store *records)
{
    const ingot_status status = records->is_open ? INGOT_OK : state_open(connection, false);
    records->is_open = status == INGOT_OK || status == INGOT_FAILED;
    if (status != INGOT_FAILED) {
        return status;
    }
    ingot_connection_log(connection, INGOT_LOG_NOTICE,
                         "cannot tell whether the models of another connection have changed: %s",
                         connection->scope->error->message);
    connection->scope->error = NULL;
    records->is_unreadable = true;
    return INGOT_OK;
}

static ingot_status read_record(job *self, const node *subject, ingot_value **record)
{
    ancestry *shared = self->run->ancestry;
    store *stored = &shared->stores[subject->endpoint->index];
    const bool is_function = subject->kind == NODE_FUNCTION;
    const char *kind = is_function ? RECORD_FUNCTION : RECORD_DESTINATION;
    ingot_map **whole = is_function ? &stored->functions : &stored->destinations;
    ingot_connection *connection = NULL;
    ingot_records records = {0};
    INGOT_TRY(job_connection_to(self, subject->endpoint, &connection));
    INGOT_TRY(open_store(connection, stored));
    if (!stored->is_unreadable && !is_function && stored->single_reads++ < MOST_SINGLE_READS) {
        INGOT_TRY(connection->engine->read_records(connection, NULL, subject->relation, &records));
    } else if (!stored->is_unreadable && *whole == NULL) {
        INGOT_TRY(read_whole(shared, connection, kind, whole));
    }
    const ingot_record *found =
        *whole == NULL ? NULL : ingot_map_get(shared->scope, *whole, subject->relation->sql);
    if (found != NULL) {
        INGOT_PUSH(self->ctx.scope, records, found);
    }
    return state_parse(self->ctx.scope, &records, kind, record);
}

/* Lineages, with the lock held */

static ingot_status find(job *self, const node *subject, const ingot_value **lineage);

static ingot_status trace_file(job *self, const node *subject, ingot_value **lineage)
{
    *lineage = lineage_of_file(self->ctx.scope, subject);
    for (size_t i = 0; i < subject->logic.reads.count; i++) {
        const ingot_value *above = NULL;
        INGOT_TRY(find(self, subject->logic.reads.items[i], &above));
        lineage_add_parent(self->ctx.scope, *lineage, subject->logic.reads.items[i], above);
    }
    /* A Python model's traits are not known while it is not selected, so its record must tell. */
    ingot_value *upstream = (ingot_value *)ingot_get(*lineage, "upstream");
    if (upstream != NULL && subject->logic.accumulates && !subject->logic.is_incremental) {
        upstream->items.count = 0;
    }
    lineage_seal(self->ctx.scope, *lineage, NULL);
    return INGOT_OK;
}

/* Fills in a record that has no version from the node's file. If the stored fingerprint differs
 * from the file's, the record's own fingerprint and SQL are used as its logic. */
static ingot_status assume_from_file(job *self, const node *subject, ingot_value *record)
{
    ingot_scope *scope = self->ctx.scope;
    const char *fingerprint = ingot_get_text(record, "fingerprint", NULL);
    ingot_relation *table =
        ingot_new_relation(scope, subject->relation->schema, subject->relation->name);
    ingot_value *lineage = NULL;
    INGOT_TRY(trace_file(self, subject, &lineage));
    if (subject->kind == NODE_SEED) {
        ingot_connection *connection = NULL;
        INGOT_TRY(job_connection_to(self, subject->endpoint, &connection));
        INGOT_TRY(connection->engine->inspect(connection, &(ingot_relations){&table, 1, 0}));
    } else if (fingerprint != NULL && subject->query != NULL &&
               !ingot_equal(fingerprint, lexer_fingerprint(scope, subject->query->text))) {
        ingot_put_text(scope, lineage, "logic", fingerprint);
        ingot_put(scope, lineage, "sql", ingot_get(record, "sql"));
    }
    lineage_seal(scope, lineage, &table->columns);
    lineage_record(scope, record, subject, lineage);
    return INGOT_OK;
}

/* Computes a lineage from the record's stored logic, and the present versions of the parents that
 * the record lists. */
static ingot_status trace_record(job *self, const node *subject, const ingot_value *record,
                                 ingot_value **lineage)
{
    ingot_scope *scope = self->ctx.scope;
    const ingot_value *parents = ingot_get(record, "parents");
    *lineage = ingot_copy_value(scope, record);
    ingot_put(scope, *lineage, "open", NULL);
    ingot_put(scope, *lineage, "upstream",
              subject->logic.is_followed ? ingot_new_value(scope, INGOT_MAPPING) : NULL);
    for (size_t i = 0; parents != NULL && i < parents->items.count; i++) {
        const node *parent = lineage_node(scope, self->run->compiled, parents->items.items[i]->key);
        const ingot_value *above = NULL;
        if (parent != NULL) {
            INGOT_TRY(find(self, parent, &above));
            lineage_add_parent(scope, *lineage, parent, above);
        }
    }
    lineage_seal(scope, *lineage, NULL);
    return INGOT_OK;
}

static void keep(ancestry *shared, const node *subject, const ingot_value *record)
{
    shared->lineages[subject->index] = lineage_of_record(shared->scope, subject, record);
}

static ingot_status bring_up_to_date(job *self, const node *subject, ingot_value *record)
{
    const bool is_live = ingot_get_boolean(record, "live", false);
    const bool lacks_upstream = subject->logic.is_followed && ingot_get(record, "upstream") == NULL;
    ingot_value *lineage = NULL;
    if (ingot_get(record, "version") == NULL) {
        return assume_from_file(self, subject, record);
    }
    if (!is_live && !lacks_upstream) {
        return INGOT_OK;
    }
    INGOT_TRY(trace_record(self, subject, record, &lineage));
    if (is_live) {
        lineage_record(self->ctx.scope, record, subject, lineage);
    } else {
        ingot_put(self->ctx.scope, record, "upstream", ingot_get(lineage, "upstream"));
    }
    return INGOT_OK;
}

static ingot_status find(job *self, const node *subject, const ingot_value **lineage)
{
    ancestry *shared = self->run->ancestry;
    if (shared->lineages[subject->index] == NULL) {
        ingot_value *record = ingot_new_value(self->ctx.scope, INGOT_MAPPING);
        if (subject->kind != NODE_SOURCE) {
            INGOT_TRY(read_record(self, subject, &record));
        }
        /* A shared table's record has the lineage of whichever model wrote last. */
        if ((subject->traits & INGOT_SHARES_DESTINATION) != 0 &&
            !ingot_is(record, "model", subject->name)) {
            record = ingot_new_value(self->ctx.scope, INGOT_MAPPING);
        }
        /* The record is cached before its parents are traced. That ends the recursion if stored
         * parents and those of edited files together make a cycle. */
        keep(shared, subject, record);
        const ingot_status status = bring_up_to_date(self, subject, record);
        keep(shared, subject, record);
        if (status != INGOT_OK) {
            shared->lineages[subject->index] = NULL;
            return status;
        }
    }
    *lineage = shared->lineages[subject->index];
    return INGOT_OK;
}

/* One job */

ingot_status ancestry_get(job *self, const node *ancestor, const ingot_value **lineage)
{
    pthread_mutex_lock(&self->run->ancestry->lock);
    const ingot_status status = find(self, ancestor, lineage);
    pthread_mutex_unlock(&self->run->ancestry->lock);
    return status;
}

ingot_status ancestry_trace(job *self)
{
    pthread_mutex_lock(&self->run->ancestry->lock);
    const ingot_status status = trace_file(self, self->node, &self->lineage);
    pthread_mutex_unlock(&self->run->ancestry->lock);
    self->ctx.version = ingot_get_text(self->lineage, "version", NULL);
    if (self->node->kind == NODE_MODEL) {
        self->outcome->version = ingot_copy(self->results, self->ctx.version);
    }
    return status;
}

static void count_rebuild(const job *self, ingot_scope *scope, ingot_value *record)
{
    /* The number is at least the run's start time, so that it still grows if the record was
     * lost. */
    const int64_t next = ingot_get_integer(record, "built", 0) + 1;
    const int64_t now = self->ctx.started_at;
    ingot_value *writes = (ingot_value *)ingot_get(record, "writes");
    ingot_put(scope, record, "built", ingot_new_integer(scope, next > now ? next : now));
    if (writes != NULL) {
        ingot_put(scope, writes, "log", NULL);
        ingot_put(scope, writes, "moves", NULL);
    }
}

static void record_lineage(job *self, ingot_scope *scope, ingot_value *record,
                           const ingot_columns *columns)
{
    if (self->node->kind == NODE_SEED) {
        lineage_seal(self->lasting, self->lineage, columns);
    }
    lineage_record(scope, record, self->node, self->lineage);
    if (self->rebuilds && self->node->logic.is_incremental) {
        count_rebuild(self, scope, record);
    }
}

void ancestry_publish(job *self, ingot_scope *scope, ingot_value *record)
{
    record_lineage(self, scope, record, &self->columns);
    if (self->amendment.apply != NULL) {
        self->amendment.apply(self->amendment.argument, scope, record);
    }
}

void ancestry_share(job *self, const ingot_value *record)
{
    pthread_mutex_lock(&self->run->ancestry->lock);
    keep(self->run->ancestry, self->node, record);
    pthread_mutex_unlock(&self->run->ancestry->lock);
    self->outcome->version = ingot_copy(self->results, ingot_get_text(record, "version", NULL));
}

void ancestry_foresee(job *self, const ingot_columns *columns, bool rebuilds)
{
    ingot_scope *scope = self->ctx.scope;
    ingot_value *record = ingot_copy_value(scope, self->ledger->record);
    self->rebuilds = rebuilds;
    record_lineage(self, scope, record, columns);
    ancestry_share(self, record);
}

ingot_status ancestry_trace_function(job *self, bool *is_recorded, const ingot_value **next)
{
    ingot_scope *scope = self->ctx.scope;
    ingot_value *record = NULL;
    INGOT_TRY(ancestry_trace(self));
    pthread_mutex_lock(&self->run->ancestry->lock);
    const ingot_status status = read_record(self, self->node, &record);
    pthread_mutex_unlock(&self->run->ancestry->lock);
    INGOT_TRY(status);
    *is_recorded = record->items.count > 0;
    const char *stored = ingot_to_json(scope, record);
    lineage_record(scope, record, self->node, self->lineage);
    *next = ingot_equal(stored, ingot_to_json(scope, record)) ? NULL : record;
    /* If the definition then fails, its callers are skipped. */
    ancestry_share(self, record);
    return INGOT_OK;
}
