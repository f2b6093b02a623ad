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

typedef INGOT_LIST(const sql_template *) template_list;

/* The statements of `sql`, without the semicolons and the comments that end them. Fails on a
 * string, comment or bracket that is left open, which could swallow the SQL put around it. */
ingot_status template_split(ingot_scope *scope, const sql_template *sql, template_list *statements);

/* Making one. Start with template_start, and end with template_finish. */
typedef struct template_writer {
    ingot_buffer text;
    sql_template made;
} template_writer;

template_writer template_start(ingot_scope *scope);
/* `place` and `verbatim` are as in sql_span. */
void template_write(template_writer *writer, const char *bytes, size_t length, ingot_place place,
                    bool verbatim);
/* Sets the hole's `offset` and `length`. `text` is its default. */
void template_write_hole(template_writer *writer, sql_hole hole, const char *text);
/* Copies the bytes from `start` to `end`, with their places and holes. */
void template_write_part(template_writer *writer, const sql_template *sql, size_t start,
                         size_t end);
const sql_template *template_finish(template_writer *writer);

/* A template without holes, all of which stands for what is at `place`. */
const sql_template *template_of_text(ingot_scope *scope, const char *text, ingot_place place);
