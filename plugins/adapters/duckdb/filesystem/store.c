#include "filesystem/store.h"

#include <sys/stat.h>
#include <unistd.h>

#include "catalog/catalog.h"
#include "filesystem/exchange.h"
#include "session/project_folder.h"
#include "session/statement.h"

#define WORKSPACE_PREFIX "work-"

/* Sessions */

/* Nothing is shared but the options. Loading the library here reports a missing one early. */
ingot_status store_open(ingot_scope *scope, const ingot_settings *settings,
                        const ingot_value *options, void **database)
{
    duckdb_database *unused = NULL;

    INGOT_TRY(duckdb_new_database(scope, settings, options, NULL, &unused));
    duckdb_close(unused);
    *database = ingot_copy_value(scope, options);
    return duckdb_enter_project(scope, settings);
}

void store_close(void *database)
{
    (void)database;
}

static const char *private_path(ingot_scope *scope, const store_session *self, const char *name)
{
    return ingot_format(scope, "%s/" DATASET_PRIVATE_FOLDER "/%s", self->root, name);
}

ingot_status store_connect(ingot_connection *connection)
{
    const ingot_settings *settings = connection->settings;
    const ingot_value *options = connection->database;
    ingot_scope *scope = ingot_open_scope(connection->scope);
    store_session *self = INGOT_NEW(scope, store_session);

    if (duckdb_new_database(scope, settings, options, NULL, &self->engine.database) != INGOT_OK) {
        ingot_copy_error(connection->scope, scope->error);
        ingot_close_scope(scope);
        return INGOT_FAILED;
    }
    const uint64_t unique = ingot_hash(
        scope, ingot_format(scope, "%s %d %p", settings->run_id, (int)getpid(), (void *)self));
    self->engine.scope = scope;
    self->root = duckdb_project_path(scope, settings, ingot_get_text(options, "path", ""));
    self->format = ingot_get_text(options, "format", "parquet");
    self->workspace = private_path(
        scope, self, ingot_format(scope, WORKSPACE_PREFIX "%016llx", (unsigned long long)unique));
    self->workspace_lock = self->claim_lock = -1;
    ingot_put_text(scope, self->engine.database->options, "temp_directory",
                   ingot_format(scope, "%s/spill", self->workspace));
    return duckdb_start_session(connection, &self->engine);
}

static void unlock(int *descriptor)
{
    if (*descriptor >= 0) {
        close(*descriptor);
    }
    *descriptor = -1;
}

static void forget_changes(store_session *self)
{
    if (self->pending != NULL) {
        tree_remove(ingot_format(self->pending->scope, "%s/written", self->workspace));
        ingot_close_scope(self->pending->scope);
    }
    self->pending = NULL;
}

static ingot_status remove_workspace(ingot_scope *scope, const store_session *self,
                                     const char *path)
{
    INGOT_TRY(exchange_finish(scope, self->root, path));
    tree_remove(path);
    return INGOT_OK;
}

void store_disconnect(ingot_connection *connection)
{
    store_session *self = store_of(connection);

    forget_changes(self);
    duckdb_end_session(&self->engine);
    duckdb_close(self->engine.database);
    remove_workspace(self->engine.scope, self, self->workspace); /* or the next run does */
    unlock(&self->workspace_lock);
    store_release(connection);
    ingot_close_scope(self->engine.scope);
}

/* The workspace */

/* A workspace that can be locked is that of a dead run. */
static ingot_status sweep_workspaces(ingot_scope *scope, const store_session *self)
{
    ingot_names names = {0};

    INGOT_TRY(tree_entries(scope, private_path(scope, self, ""), &names));
    for (size_t i = 0; i < names.count; i++) {
        const char *path = private_path(scope, self, names.items[i]);
        int lock = -1;
        if (strncmp(names.items[i], WORKSPACE_PREFIX, strlen(WORKSPACE_PREFIX)) == 0 &&
            tree_lock(scope, path, false, &lock) == INGOT_OK) {
            const ingot_status status = remove_workspace(scope, self, path);
            unlock(&lock);
            INGOT_TRY(status);
        }
    }
    return INGOT_OK;
}

static ingot_status open_workspace(ingot_scope *scope, store_session *self)
{
    int turn = -1; /* so that none is swept between being made and being locked */

    if (self->workspace_lock >= 0) {
        return INGOT_OK;
    }
    INGOT_TRY(tree_lock(scope, private_path(scope, self, ""), true, &turn));
    ingot_status status = sweep_workspaces(scope, self);
    if (status == INGOT_OK) {
        status = tree_lock(scope, self->workspace, true, &self->workspace_lock);
    }
    /* The rows in it may be meant for a folder that few can read. */
    if (status == INGOT_OK && fchmod(self->workspace_lock, S_IRWXU) != 0) {
        status = tree_fail(scope, "set the mode of", self->workspace);
    }
    unlock(&turn);
    return status;
}

ingot_status store_new_folder(ingot_connection *connection, const char **folder)
{
    store_session *self = store_of(connection);
    *folder = ingot_format(connection->scope, "%s/written/%lld", self->workspace,
                           (long long)++self->serial);
    return tree_make_folders(connection->scope, *folder);
}

/* Datasets */

ingot_status store_pass_on(ingot_connection *connection, const dataset *from, ingot_status status)
{
    if (status != INGOT_OK) {
        ingot_copy_error(connection->scope, from->scope->error);
    }
    return status;
}

static bool is_pending(const store_session *self, const ingot_relation *named)
{
    return self->pending != NULL && ingot_equal(self->pending->relation->schema, named->schema) &&
           ingot_equal(self->pending->relation->name, named->name);
}

static ingot_status load(ingot_scope *scope, const store_session *self, const ingot_relation *named,
                         dataset **found)
{
    INGOT_TRY(dataset_open(scope, self->root, named, self->format, found));
    INGOT_TRY(dataset_list_files(*found));
    if (!(*found)->has_manifest && self->claimed != NULL &&
        ingot_equal(self->claimed->folder, (*found)->folder)) {
        dataset_mark_newcomers(*found, self->claimed);
    }
    return INGOT_OK;
}

ingot_status store_read(ingot_connection *connection, const ingot_relation *named, dataset **found)
{
    const store_session *self = store_of(connection);
    *found = self->pending;
    return is_pending(self, named) ? INGOT_OK : load(connection->scope, self, named, found);
}

ingot_status store_edit(ingot_connection *connection, const ingot_relation *named, dataset **found)
{
    store_session *self = store_of(connection);

    if (!is_pending(self, named)) {
        if (self->pending != NULL) {
            return ingot_fail(connection->scope, "not_supported",
                              "a transaction can change the files of only one destination");
        }
        INGOT_TRY(open_workspace(connection->scope, self));
        const ingot_status status =
            load(ingot_open_scope(connection->scope), self, named, &self->pending);
        if (store_pass_on(connection, self->pending, status) != INGOT_OK) {
            forget_changes(self);
            return status;
        }
    }
    *found = self->pending;
    return INGOT_OK;
}

/* Transactions */

ingot_status store_begin(ingot_connection *connection, uint32_t flags)
{
    store_of(connection)->transient = (flags & INGOT_TRANSIENT) != 0;
    return duckdb_begin(connection, 0);
}

ingot_status store_commit(ingot_connection *connection)
{
    INGOT_TRY(duckdb_commit(connection));
    ingot_scope *scope = connection->scope;
    store_session *self = store_of(connection);
    ingot_relation *saved = NULL;
    ingot_status status = INGOT_OK;

    if (self->pending != NULL && self->pending->changed) {
        saved = ingot_new_relation(scope, self->pending->relation->schema,
                                   self->pending->relation->name);
        status = dataset_save(self->pending, self->workspace);
        store_pass_on(connection, self->pending, status);
    }
    forget_changes(self);
    if (status == INGOT_OK && saved != NULL && *saved->name != '\0') {
        /* The dataset's view reads files that have now moved. The commit holds even if this
         * fails. */
        ingot_error *earlier = scope->error;
        connection->engine->inspect(connection, &(ingot_relations){&saved, 1, 0});
        scope->error = earlier;
    }
    return status;
}

ingot_status store_rollback(ingot_connection *connection)
{
    forget_changes(store_of(connection));
    return duckdb_rollback(connection);
}

/* Records and claims */

ingot_status store_open_state(ingot_connection *connection, bool create)
{
    return create ? open_workspace(connection->scope, store_of(connection)) : INGOT_OK;
}

static void add_records(ingot_scope *scope, const dataset *from, const char *kind,
                        ingot_records *records)
{
    for (size_t i = 0; i < from->records->items.count; i++) {
        const ingot_value *entry = from->records->items.items[i];
        if (kind == NULL || ingot_equal(kind, entry->key)) {
            INGOT_PUSH(scope, *records,
                       INGOT_MAKE(scope, ingot_record, .kind = entry->key,
                                  .schema = from->relation->schema, .name = from->relation->name,
                                  .document = entry->text != NULL ? entry->text : ""));
        }
    }
}

ingot_status store_read_records(ingot_connection *connection, const char *kind,
                                const ingot_relation *destination, ingot_records *records)
{
    ingot_scope *scope = connection->scope;
    const store_session *self = store_of(connection);
    datasets found = {0};

    if (destination != NULL) {
        INGOT_PUSH(scope, found, NULL);
        INGOT_TRY(dataset_open(scope, self->root, destination, self->format, &found.items[0]));
    } else {
        INGOT_TRY(dataset_open_all(scope, self->root, &found));
    }
    *records = (ingot_records){0};
    for (size_t i = 0; i < found.count; i++) {
        add_records(scope, found.items[i], kind, records);
    }
    return INGOT_OK;
}

ingot_status store_write_record(ingot_connection *connection, const ingot_record *record)
{
    const ingot_relation named = {.schema = record->schema, .name = record->name};
    dataset *edited = NULL;

    /* Such a record lists working relations, which end with this process, so it is not stored. */
    if (store_of(connection)->transient && record->document != NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(store_edit(connection, &named, &edited));
    edited->changed |= !ingot_is(edited->records, record->kind, record->document);
    ingot_put_text(edited->scope, edited->records, ingot_copy(edited->scope, record->kind),
                   record->document);
    return INGOT_OK;
}

/* The host judges a folder without a manifest by the files that are in it now. */
static ingot_status note_claimed(ingot_connection *connection, const ingot_relation *named)
{
    store_session *self = store_of(connection);
    dataset *found = NULL;

    const ingot_status status = load(ingot_open_scope(connection->scope), self, named, &found);
    self->claimed = found;
    return store_pass_on(connection, found, status);
}

ingot_status store_claim(ingot_connection *connection, ingot_claim *claim)
{
    ingot_scope *scope = connection->scope;
    store_session *self = store_of(connection);
    const unsigned long long key = ingot_hash(scope, claim->destination->sql);

    store_release(connection);
    INGOT_TRY(open_workspace(scope, self));
    ingot_status status =
        tree_lock(scope, private_path(scope, self, ingot_format(scope, "claim-%016llx", key)),
                  false, &self->claim_lock);
    if (status == INGOT_RETRY) {
        ingot_fail(scope, "claimed", "\"%s\" is being written by another run or worker",
                   ingot_display(scope, claim->destination));
    }
    if (status == INGOT_OK) {
        status = note_claimed(connection, claim->destination);
    }
    if (status == INGOT_OK) {
        /* The host makes a schema once for all workers, but each stages in a database of its own.
         */
        status = duckdb_ensure_schema(connection, claim->destination->schema);
    }
    if (status == INGOT_OK) {
        status =
            connection->engine->inspect(connection, &(ingot_relations){&claim->destination, 1, 0});
    }
    if (status == INGOT_OK) {
        status = store_read_records(connection, NULL, claim->destination, &claim->records);
    }
    if (status != INGOT_OK) {
        store_release(connection);
    }
    return status;
}

ingot_status store_release(ingot_connection *connection)
{
    store_session *self = store_of(connection);

    if (self != NULL) {
        unlock(&self->claim_lock);
        if (self->claimed != NULL) {
            ingot_close_scope(self->claimed->scope);
        }
        self->claimed = NULL;
    }
    return INGOT_OK;
}
