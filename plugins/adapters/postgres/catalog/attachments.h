/*
 * Everything that is attached to a relation, and so must survive its replacement.
 *
 * The attachments are read without a lock, so that the slow work can be done while readers go on.
 * Their digest then lets the server confirm, under the lock and without a round trip, that they
 * have not changed.
 */
#pragma once

#include "wire/session.h"

/* A view that reads the relation, directly or through others. */
typedef struct postgres_view {
    ingot_relation *relation; /* with its `kind` and `identity` */
    ingot_names sources;      /* what it reads, of the relation and these views, by identity */
    bool direct;
    ingot_names columns; /* the columns of the relation that it names */
    bool replaceable;    /* a plain view, that our role may define anew */
    int64_t height;      /* of the longest chain of views that read this one */
} postgres_view;

typedef INGOT_LIST(postgres_view *) postgres_views;

/* Most of the query's time goes into finding nothing, so a part that is likely empty can be left
 * out. */
typedef struct postgres_attachment_parts {
    bool attachments; /* every list below but `views` */
    bool views;
} postgres_attachment_parts;

/* Each item of the lists is a mapping, called a fact, with the keys given here. Its `columns` are
 * the columns that it cannot exist without. */
typedef struct postgres_attachments {
    ingot_relation *relation; /* with its `kind`, `identity` and `comment`; it may be absent */
    const char *owner;        /* NULL if that is our role */
    bool hides_rows;          /* row security applies to our role */
    bool checks_reader;       /* a view that reads with its reader's rights */
    const char *reader_check; /* what makes a granted view depend on its reader, as current_user */
    const char *digest;
    postgres_attachment_parts parts; /* those that were read; the others are empty */

    /* `name`, `unique`, `definition` (from USING on), `constraint`, `options`, `tablespace` */
    ingot_values indexes;
    /* A `clause` of ALTER TABLE, the one to `undo` it, and the `name` of what it makes. One for
     * a `column` also has its `action`, from SET on. */
    ingot_values settings;
    /* `sql` that gives a privilege back, and its `grantor` if that is not the owner. */
    ingot_values grants;
    /* `sql` that restores a comment or a mark; some belong to an `index`, or need a `table`. */
    ingot_values comments;
    /* What cannot be moved to another relation, such as a trigger or a foreign key. Each has a
     * `name` for a message, and its `catalog`. One that is `broad`, such as a publication of the
     * schema, would cover any table here, and so does not forbid a change of kind. */
    ingot_values unmovable;
    /* Each view comes before the views that it reads. All promotions agree on the order, and lock
     * in it. */
    postgres_views views;
} postgres_attachments;

/* The first queues the query, and the second reads its rows after a flush. The third does both. */
const ingot_rows *postgres_queue_attachments(ingot_connection *connection,
                                             const ingot_relation *relation);
ingot_status postgres_read_attachments(ingot_scope *scope, const ingot_relation *relation,
                                       const ingot_rows *rows, postgres_attachments *attached);

ingot_status postgres_fetch_attachments(ingot_connection *connection,
                                        const ingot_relation *relation,
                                        postgres_attachments *attached);

/* These ask only for the parts that an earlier inspection makes likely. The second goes back to the
 * server if that has left anything out. */
const ingot_rows *postgres_queue_likely_attachments(ingot_connection *connection,
                                                    const ingot_relation *inspected);
ingot_status postgres_finish_likely_attachments(ingot_connection *connection,
                                                const ingot_relation *inspected,
                                                const ingot_rows *rows,
                                                postgres_attachments *attached);

/* Queues a statement that fails with INGOT_RETRY if the attachments have changed. */
void postgres_confirm_attachments(ingot_connection *connection,
                                  const postgres_attachments *attached);
/* Queues a statement that fails with INGOT_RETRY if the destination exists. */
void postgres_confirm_absence(ingot_connection *connection, const ingot_relation *destination);

/* Returns the names of the unmovable objects, joined by commas, or NULL if there are none. */
const char *postgres_name_unmovable(ingot_scope *scope, const postgres_attachments *attached,
                                    bool broad_too);

/* Whether a table must be refilled, because no other could take its place. */
bool postgres_must_stay(const postgres_attachments *attached);

/* Fails if another relation cannot take this one's place without a loss. */
ingot_status postgres_check_replaceable(ingot_scope *scope, const postgres_attachments *attached);

/* Fails if a table in this view's place would show its grantees rows that the view hides from
 * them. */
ingot_status postgres_check_storable(ingot_scope *scope, const postgres_attachments *attached);

/* The first of the fact's columns that is not among `columns`; NULL if all are. */
const char *postgres_lost_column(const ingot_value *fact, const ingot_names *columns);

ingot_status postgres_list_dependents(ingot_connection *connection, const ingot_relation *relation,
                                      ingot_relations *views);

/* The rest is shared only among the files that implement the above. */

/* The query takes a schema, a name, and the digest to insist on or NULL. It returns no rows if
 * there is no such relation. */
const char *postgres_attachments_query(ingot_scope *scope, postgres_attachment_parts parts);
enum { POSTGRES_FACT_KIND, POSTGRES_FACT_JSON, POSTGRES_FACT_DIGEST };

/* Sets `reader_check`, if the relation is a view with grants. */
ingot_status postgres_find_reader_check(ingot_connection *connection,
                                        postgres_attachments *attached);
