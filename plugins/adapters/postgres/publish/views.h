/*
 * Keeps the views that read a relation while that relation is replaced or its columns change.
 *
 * The server ties a view to the object that it reads, not to its name. So the definitions are read
 * before the change and issued again after it. The caller holds the locks (locks.h).
 */
#pragma once

#include "catalog/attachments.h"

/* What is to take the view's place; NULL if there is none. */
const ingot_relation *postgres_find_replacement(const ingot_dependents *dependents,
                                                const ingot_relation *view);

/* The reason, for a message, why a view is not `replaceable`. */
const char *postgres_why_irreplaceable(const postgres_view *view);

/* Whether the views cannot simply be repointed: one names a changed column, cannot be replaced, or
 * has a new definition waiting. */
bool postgres_views_need_rebinding(const postgres_attachments *attached,
                                   const ingot_names *changed_columns,
                                   const ingot_dependents *dependents);

/* These repoint views that should still fit, without a round trip. Call the first before the locks,
 * the second before the change and the third after it. If a view does not keep its meaning, the
 * third fails with INGOT_RETRY, and sets the session's `repointing_failed`. */
void postgres_warm_up_views(ingot_connection *connection, const postgres_attachments *attached);
void postgres_remember_views(ingot_connection *connection, const postgres_attachments *attached);
void postgres_repoint_views(ingot_connection *connection, const postgres_attachments *attached);

typedef struct postgres_rebinding postgres_rebinding;

/* Starts to rebind views that may no longer fit, which is done one view at a time.
 * `changed_columns` is NULL when the relation is about to be replaced. Otherwise the relation
 * stays, and the views that name those columns are detached from it for now. */
ingot_status postgres_start_rebinding(ingot_connection *connection,
                                      const postgres_attachments *attached,
                                      const ingot_names *changed_columns,
                                      ingot_dependents *dependents, postgres_rebinding **rebinding);

/* Defines the views again, so that none reads the old relation. Adds a warning for each that it
 * drops. */
ingot_status postgres_finish_rebinding(postgres_rebinding *rebinding, ingot_names *warnings);

/* Queues the renaming of a relation out of the way, and returns it under its new name. */
const ingot_relation *postgres_set_aside(ingot_connection *connection,
                                         const ingot_relation *relation);

/* Creates a view in the place of a relation that was set aside, with its owner, grants and
 * comments. */
ingot_status postgres_create_view_in_place(ingot_connection *connection,
                                           const postgres_attachments *attached, const char *query,
                                           bool copy_grants, ingot_names *warnings);

/* Whether CREATE OR REPLACE VIEW has just failed where a new view might not. */
bool postgres_view_must_be_recreated(const ingot_connection *connection);
