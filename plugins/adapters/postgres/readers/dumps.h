/*
 * Keeps pg_dump whole.
 *
 * It lists objects by its snapshot, and only later locks tables by name and has the server describe
 * objects as they are by then. If one has gone in between, it fails, or leaves out an index without
 * a word. So a transaction that takes away what a dump may have listed looks for one just before
 * its COMMIT, and ends in INGOT_RETRY if it finds it.
 *
 * A dump that had listed its tables when the destination was claimed cannot know of a working
 * relation made since. Such a relation can go as usual, so a long dump leaves few behind.
 */
#pragma once

#include "wire/session.h"

/* Notes the dumps that are already running at a claim, from the rows of
 * postgres_queue_old_readers. */
ingot_status postgres_note_earlier_dumps(ingot_connection *connection,
                                         const ingot_rows *reader_rows);

/* Call this when the open transaction drops or renames the relation, so that its commit checks for
 * dumps. NULL stands for any other object, or a column. */
void postgres_protect_dumps(ingot_connection *connection, const ingot_relation *relation);

/* Queues the check for dumps that goes before a COMMIT, if the transaction needs one. */
void postgres_confirm_dumps_safe(ingot_connection *connection);

/* Whether a working relation can be dropped now, without the risk of a failed commit. */
ingot_status postgres_may_discard(ingot_connection *connection, const ingot_relation *working,
                                  bool *allowed);
