/*
 * Inlines named queries that are not stored, which other tools call views or joints. Each is a
 * piece, and to fuse it is to write it into the query that reads it. First link every piece, which
 * finds what it reads. Then fuse those that become definitions. The pieces that a query reads go
 * before it in a WITH clause, each once, and keep their files and lines.
 */
#pragma once

#include "formats/mentions.h"
#include "sql/template.h"

typedef struct piece piece;
typedef INGOT_LIST(piece *) piece_list;

/* Sets `found` to the piece that `reader` means by the name, or leaves it NULL. */
typedef ingot_status (*piece_resolver)(void *argument, const piece *reader, const mention *name,
                                       piece **found);

struct piece {
    const char *name; /* in lower case */
    ingot_place place;
    const sql_template *sql; /* NULL for a relation that is only read */
    /* How readers name it, such as __ref("orders"); NULL to be fused into them. */
    const char *reference;
    void *owner;       /* the reader's own */
    piece_list inputs; /* linking adds to them */

    /* The rest serves to link it again, once the engine that it must be translated for is known. */
    const char *dialect; /* NULL if it needs no translation */
    const sql_template *unlinked;
    piece_resolver resolve;
    void *resolver_argument;
};

piece *piece_new(ingot_scope *scope, const char *name, ingot_place place, void *owner);
/* Marks the piece as stored. Readers then name it with `function`, which is __ref, __source or
 * __seed. */
void piece_store(ingot_scope *scope, piece *self, const char *function, const char *name);
ingot_status piece_link(ingot_scope *scope, piece *self, piece_resolver resolve, void *argument);

/* `upstream` gets every piece that the query reads, directly or through fused ones. */
ingot_status piece_fuse(ingot_scope *scope, const piece *self, const sql_template **sql,
                        piece_list *upstream);
/* These are the two steps of piece_fuse. */
ingot_status piece_find_upstream(ingot_scope *scope, const piece *self, piece_list *upstream);
const sql_template *piece_join(ingot_scope *scope, const piece *self, const piece_list *upstream);

/* Makes a template of SQL that stands at `place`. */
const sql_template *fusion_text(ingot_scope *scope, const char *text, ingot_place place);
/* Appends generated SQL. An error anywhere in it points at `place`. */
void fusion_write(template_writer *writer, const char *text, ingot_place place);
/* Joins `before`, the query in brackets, and `after`. An error in the added text points at
 * `place`. */
ingot_status fusion_wrap(ingot_scope *scope, const char *before, const sql_template *query,
                         const char *after, ingot_place place, const sql_template **wrapped);
