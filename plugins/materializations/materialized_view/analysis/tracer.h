/* What lineage.c calls on its way through a query: tracer.c, from.c and select.c. */
#pragma once

#include "analysis/lineage.h"
#include "analysis/syntax.h"

typedef struct tracer {
    ingot_scope *scope;
    const ingot_capture *capture;
    const ingot_binding *binding;
    lineage *result;
    field_list fields; /* by number; NULL where the number is a stage's */
    size_t widenings;
} tracer;

/* The text that is being traced, and the CTEs that are in sight there, as a chain. */
typedef struct context {
    const char *query;
    const ingot_value *cte; /* may be NULL */
    const struct context *outer;
} context;

typedef struct source {
    const char *name;
    const stage *stage;
    size_t component; /* sources that traced conditions connect share one */
} source;

/* One SELECT's FROM clause, and so the names that its expressions can use. */
typedef struct from_clause {
    tracer *tracer;
    const context *context;
    INGOT_LIST(source) sources;
    field_list merged;                     /* by USING, innermost first */
    INGOT_LIST(field_list) untraced_links; /* the fields of each condition that was left out */
} from_clause;

#define tracer_refuse(self, ...) ingot_fail((self)->scope, "not_incremental", __VA_ARGS__)

stage *tracer_open_stage(tracer *self, stage_kind kind);
void tracer_close_stage(tracer *self, stage *closed);
field *tracer_add_field(tracer *self, stage *owner, const char *name, key_rank rank);
void rename_fields(const stage *renamed, ingot_values names);

/* Adds the output fields of a SELECT whose FROM clause is finished. */
ingot_status select_trace_outputs(const from_clause *from, const ingot_value *select, stage *made);

/* The caller traces the two sides of a join between these calls. */
stage *from_open_join(from_clause *self, const ingot_value *syntax);
void from_close_join(from_clause *self, const ingot_value *syntax, stage *join);
/* Makes a table, subquery or function known by its name or alias. */
void from_add_source(from_clause *self, const ingot_value *syntax, const stage *read);
/* Adds one of the items that commas separate to the input of `select`. */
void from_add_item(from_clause *self, stage *select, const stage *item);
/* Sets the conditions of `select` from WHERE. It fails if two tables are left unconnected. */
ingot_status from_finish(from_clause *self, const ingot_value *statement, stage *select);
/* The field that an expression names, if it is no more than a column; otherwise NULL. */
field *from_find_field(const from_clause *self, const ingot_value *expression);
/* The part of `tree` that lies in `text`, as a term. False if it uses an untraced field, and then
 * `inputs` is still set. */
bool from_make_term(const from_clause *self, const ingot_value *tree, span text, term *made);
/* Whether computing on these fields could tell apart values that were merged as equal. */
bool from_is_ambiguous(const from_clause *self, const field_list *inputs);
