/*
 * Named queries that are not stored, and the one query that each reader makes of them.
 *
 * Link every piece, which finds what it reads; then fuse those that become definitions. The pieces
 * that a query reads go before it in a WITH clause, each once, and keep their files and lines.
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

    /* To link it again, once it is known which engine it must be translated for. */
    const char *dialect; /* NULL if it needs no translation */
    const sql_template *unlinked;
    piece_resolver resolve;
    void *resolver_argument;
};

piece *piece_new(ingot_scope *scope, const char *name, ingot_place place, void *owner);
/* Has readers name it with `function`, which is __ref, __source or __seed. */
void piece_store(ingot_scope *scope, piece *self, const char *function, const char *name);
ingot_status piece_link(ingot_scope *scope, piece *self, piece_resolver resolve, void *argument);

/* `reached` gets every piece that the query reads, directly or through fused ones. */
ingot_status piece_fuse(ingot_scope *scope, const piece *self, const sql_template **sql,
                        piece_list *reached);
/* The two halves of that. */
ingot_status piece_reach(ingot_scope *scope, const piece *self, piece_list *reached);
const sql_template *piece_join(ingot_scope *scope, const piece *self, const piece_list *reached);

/* SQL that is written at `place`. */
const sql_template *fusion_text(ingot_scope *scope, const char *text, ingot_place place);
/* Writes SQL that we made, all of which stands for what is at `place`. */
void fusion_write(template_writer *writer, const char *text, ingot_place place);
/* `before`, the query in brackets, and `after`; the two stand for what is at `place`. */
ingot_status fusion_wrap(ingot_scope *scope, const char *before, const sql_template *query,
                         const char *after, ingot_place place, const sql_template **wrapped);
