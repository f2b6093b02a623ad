#include "arrow/receiver.h"

#include "arrow/binary.h"
#include "wire/copy.h"

#include <pthread.h>

enum { CHUNK_ROWS = 2048, CHUNK_BYTES = 4 << 20 };

/* About what the server sends in the time that DuckDB takes to compress a row group. */
enum { MOST_WAITING_BYTES = 8 << 20 };

typedef struct notice {
    int32_t level;
    const char *message;
} notice;

typedef struct entry {
    postgres_chunk chunk;
    INGOT_LIST(notice) notices;
    struct entry *next;
} entry;

struct postgres_receiver {
    ingot_connection *connection;
    ingot_scope *scope; /* holds nothing but this */
    pthread_t thread;
    bool has_thread; /* if none can start, each chunk is received as it is taken */

    /* The thread's own. */
    entry *filling;
    size_t last_length;
    bool past_header;

    /* Shared, under the lock. At most one of the two threads waits. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    entry *oldest;
    entry *newest;
    size_t waiting_bytes;
};

/* The receiving thread */

static void keep_notice(void *argument, const PGresult *result)
{
    const postgres_receiver *self = argument;
    ingot_scope *scope = self->filling->chunk.rows.scope;
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (message != NULL) {
        INGOT_PUSH(
            scope, self->filling->notices,
            (notice){postgres_notice_level(self->connection, result), ingot_copy(scope, message)});
    }
}

/* The server sends a message for each row. The header comes with the first, and the trailer, which
 * is a count of -1, in place of a row. */
static void keep_message(postgres_receiver *self, const char *message, size_t length)
{
    postgres_chunk *chunk = &self->filling->chunk;
    const size_t header = self->past_header ? 0 : sizeof POSTGRES_COPY_HEADER - 1;
    self->past_header = true;
    if (length > header + 2) {
        arrow_put(&chunk->rows, message + header, length - header);
        chunk->row_count++;
    }
}

static entry *fill(postgres_receiver *self)
{
    PGconn *link = postgres_session_of(self->connection)->link;
    ingot_scope *scope = ingot_open_scope(self->scope);
    const size_t expected = self->last_length + self->last_length / 8;
    self->filling = INGOT_NEW(scope, entry);

    postgres_chunk *chunk = &self->filling->chunk;
    chunk->rows = arrow_new_bytes(scope, expected);
    while (!chunk->is_last && chunk->row_count < CHUNK_ROWS && chunk->rows.length < CHUNK_BYTES) {
        char *message = NULL;
        const int length = PQgetCopyData(link, &message, 0);
        chunk->is_last = length < 0;
        if (!chunk->is_last) {
            keep_message(self, message, (size_t)length);
            PQfreemem(message);
        }
    }
    self->last_length = chunk->rows.length;
    return self->filling;
}

static void hand_over(postgres_receiver *self, entry *filled)
{
    pthread_mutex_lock(&self->lock);
    *(self->oldest == NULL ? &self->oldest : &self->newest->next) = filled;
    self->newest = filled;
    self->waiting_bytes += filled->chunk.rows.length;
    pthread_cond_signal(&self->changed);
    while (self->waiting_bytes >= MOST_WAITING_BYTES) {
        pthread_cond_wait(&self->changed, &self->lock);
    }
    pthread_mutex_unlock(&self->lock);
}

static void *receive(void *argument)
{
    postgres_receiver *self = argument;
    for (bool ended = false; !ended;) {
        entry *filled = fill(self);
        ended = filled->chunk.is_last;
        hand_over(self, filled);
    }
    return NULL;
}

/* The connection's thread */

static void end(postgres_receiver *self)
{
    if (self->has_thread) {
        pthread_join(self->thread, NULL);
    }
    postgres_forward_notices(self->connection);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    ingot_close_scope(self->scope);
}

postgres_receiver *postgres_start_receiver(ingot_connection *connection)
{
    PGconn *link = postgres_session_of(connection)->link;
    ingot_scope *scope = ingot_open_scope(connection->scope);
    postgres_receiver *self = INGOT_NEW(scope, postgres_receiver);
    *self = (postgres_receiver){.connection = connection, .scope = scope};
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    PQsetNoticeReceiver(link, keep_notice, self);
    self->has_thread = pthread_create(&self->thread, NULL, receive, self) == 0;
    return self;
}

static entry *await_oldest(postgres_receiver *self)
{
    pthread_mutex_lock(&self->lock);
    while (self->oldest == NULL) {
        pthread_cond_wait(&self->changed, &self->lock);
    }
    entry *taken = self->oldest;
    self->oldest = taken->next;
    self->waiting_bytes -= taken->chunk.rows.length;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return taken;
}

postgres_chunk *postgres_take_chunk(postgres_receiver *receiver)
{
    entry *taken = receiver->has_thread ? await_oldest(receiver) : fill(receiver);
    ingot_connection *connection = receiver->connection;
    for (size_t i = 0; i < taken->notices.count; i++) {
        const notice *kept = &taken->notices.items[i];
        connection->services->log(connection, kept->level, kept->message);
    }
    if (taken->chunk.is_last) {
        end(receiver);
    }
    return &taken->chunk;
}

/* The protocol has no way to decline the remaining rows, other than cancelling the statement. */
void postgres_abandon_receiver(postgres_receiver *receiver)
{
    const postgres_session *session = postgres_session_of(receiver->connection);
    char ignored[256];
    PQcancel(session->canceller, ignored, sizeof ignored);
    for (bool ended = false; !ended;) {
        const postgres_chunk *chunk = postgres_take_chunk(receiver);
        ended = chunk->is_last;
        ingot_close_scope(chunk->rows.scope);
    }
    postgres_discard_results(session->link);
}
