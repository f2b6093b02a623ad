/*
 * Expands users' SQL into templates: vars, references, macros, placeholders and audits' arguments.
 *
 * It reports each mistake and goes on, so that one pass finds them all. Main thread only.
 */
#pragma once

#include "compile/expand/macros.h"
#include "compile/names.h"

/* The state that lasts for a whole compilation. */
typedef struct expander {
    ingot_scope *scope;
    diagnostics *found;
    substitution *values;
    name_finder names;
    macros macros;
} expander;

expander expander_new(ingot_scope *scope, const compile_request *request,
                      const compiled_project *compiled, diagnostics *found);

/* A node that some SQL names, and where. */
typedef struct mention {
    const node *named;
    ingot_place place;
} mention;

typedef INGOT_LIST(mention) mention_list;

/* One piece of SQL to expand. Only `text`, `place` and `noun` are always set. */
typedef struct expansion {
    const char *text;
    ingot_place place;
    const char *noun;              /* for messages, such as "the query" */
    const definition *marked;      /* the definition whose body `text` is */
    const node *hooked;            /* in a hook: the node that @@CTX describes */
    const node *audited;           /* in an audit: the node that @relation stands for */
    ingot_place usage;             /* in an audit: where the header lists it */
    const ingot_map *arguments;    /* in an audit: what @name stands for, with `column` */
    const ingot_map *placeholders; /* in a model's query: those of its header */
    bool dry_run; /* checks an unused audit: arguments are NULL, and no macro runs */

    /* The rest are results, which are set even if the expansion fails. */
    mention_list mentions;
    bool holds_secret;
    ingot_place secret_place;
} expansion;

/* The body of a definition, or the text of a scalar in a header. */
expansion expansion_of_body(const definition *source, const char *noun);
expansion expansion_of_value(const ingot_value *scalar, const char *noun);

/* Exactly one statement or expression, without a semicolon; NULL after an error. */
const sql_template *expand_one(expander *self, expansion *piece);
/* Adds any number of statements. */
void expand_many(expander *self, expansion *piece, template_list *statements);

/* Rewrites each reference in the template to its node's current name. A reference to `subject`,
 * which may be NULL, becomes HOLE_SUBJECT. */
const sql_template *expander_relink(const expander *self, const sql_template *sql,
                                    const node *subject);
