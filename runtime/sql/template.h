/*
 * Compiled SQL that remembers where each piece came from, and which spots are still open.
 *
 * `text` is always readable SQL: an open spot holds its default, such as a reference's qualified
 * name or a placeholder's `@@@name`. Templates never change once made.
 */
#pragma once

#include <ingot/toolkit.h>

/* The text from `offset` to the next span. */
typedef struct sql_span {
    size_t offset;
    ingot_place place;
    bool verbatim; /* copied from `place` on; otherwise all of it stands for what is at `place` */
} sql_span;

typedef enum hole_kind {
    HOLE_REFERENCE, /* `name` is a model, seed or source */
    HOLE_SUBJECT,   /* in an audit: the rows under audit */
    HOLE_COLUMN,    /* in an audit: the column `name`, as the header spells it */
    HOLE_PLACEHOLDER,
    HOLE_CURSOR_START,
    HOLE_CURSOR_END,
} hole_kind;

typedef struct sql_hole {
    hole_kind kind;
    size_t offset;
    size_t length;
    const char *name;
    const char *alias; /* of a relation: the name that the query knows it by when it gives none */
    ingot_place place;
} sql_hole;

typedef struct sql_template {
    const char *text;
    size_t length;
    INGOT_LIST(sql_span) spans; /* in order */
    INGOT_LIST(sql_hole) holes; /* in order */
} sql_template;

/* Returns the SQL for a hole, or NULL to leave it open. */
typedef const char *(*hole_filler)(void *argument, const sql_template *sql, const sql_hole *hole);

const sql_template *template_fill(ingot_scope *scope, const sql_template *sql, hole_filler fill,
                                  void *argument);

/* What to put in a relation's hole to read `from` (a name, or a query in brackets) in its stead:
 * it adds the hole's alias unless the query gives one, and gives the alias alone before a dot. */
const char *template_stand_in(ingot_scope *scope, const sql_template *sql, const sql_hole *hole,
                              const char *from);

/* The place in the user's file of the byte at `offset`. */
ingot_place template_place(const sql_template *sql, size_t offset);
