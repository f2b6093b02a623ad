/*
 * Receives the rows of a binary COPY on a thread of its own, a bounded distance ahead of their use.
 * A socket holds too little to keep the server busy while a destination compresses what it has.
 *
 * Threads: the link is the receiver's from the start until its last chunk has been taken.
 */
#pragma once

#include "arrow/bytes.h"
#include "wire/session.h"

typedef struct postgres_receiver postgres_receiver;

/* Closing the scope of `rows` frees the chunk. */
typedef struct postgres_chunk {
    arrow_bytes rows; /* without the header and the trailer */
    size_t row_count;
    bool is_last; /* the result of the COPY comes next */
} postgres_chunk;

/* The link must have begun a COPY TO STDOUT. */
postgres_receiver *postgres_start_receiver(ingot_connection *connection);

/* Waits for the next chunk, and logs the notices that came with it. The last ends the receiver. */
postgres_chunk *postgres_take_chunk(postgres_receiver *receiver);

/* Ends the receiver before its last chunk, and leaves the link idle. */
void postgres_abandon_receiver(postgres_receiver *receiver);
