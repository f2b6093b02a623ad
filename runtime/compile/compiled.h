/* A compiled project: every node checked, expanded and linked. Read-only, so threads share it. */
#pragma once

#include "plugin/endpoint.h"
#include "plugin/functions.h"
#include "plugin/python.h"
#include "project/project.h"
#include "sql/template.h"

typedef struct node node;
typedef INGOT_LIST(const node *) node_list;

typedef enum audit_kind {
    AUDIT_NOT_NULL,
    AUDIT_UNIQUE, /* unique_combination too */
    AUDIT_ACCEPTED_VALUES,
    AUDIT_RELATIONSHIPS,
    AUDIT_EXPRESSION,
    AUDIT_ROW_COUNT,
    AUDIT_QUERY, /* from a file */
} audit_kind;

typedef struct audit {
    audit_kind kind;
    const char *name;
    const char *column; /* as the header spells it; NULL for the whole relation */
    ingot_place place;
    bool blocks;
    bool singular; /* it belongs to every model in `inputs`, not only to its own */
    bool on_delta;
    bool delta_only; /* it audits only the rows being written; `on_delta` is then set too */
    bool deferred; /* it would close a cycle, so it runs when the whole build has been published */
    const ingot_value *arguments; /* checked: `values`, `columns`, `field`, `min`, `max` */
    const node *other;            /* the target of a relationship; it may be the audited node */
    const sql_template *sql;      /* the expression, or the query for bad rows */
    node_list inputs;             /* the other nodes that it reads */
} audit;

typedef template_list hook_list; /* one statement each */

typedef enum node_kind { NODE_MODEL, NODE_SEED, NODE_SOURCE, NODE_FUNCTION } node_kind;
typedef enum grants_mode { GRANTS_MANAGED, GRANTS_ADD, GRANTS_EXACT } grants_mode;

/* What decides a node's stored values, and how they change with its parents'. See versions.h. */
typedef struct node_logic {
    uint64_t setup;  /* a hash of its settings, without the key or any SQL; see logic.h */
    const char *key; /* the unique key, sorted, where it decides which rows stay; otherwise "" */
    node_list reads; /* the relations and functions that its query and expectations name */
    ingot_names secrets; /* those that its SQL may hold */

    bool is_live;        /* a view: it follows its parents without being built */
    bool is_its_query;   /* its rows are those that its query gave when it last ran */
    bool accumulates;    /* it gathers rows over several runs */
    bool is_incremental; /* and may do so along a cursor */
    bool is_followed;    /* an incremental model reads it, at any depth */
    bool is_gathered;    /* a model that accumulates does */
} node_logic;

struct node {
    size_t index; /* in compiled_project.nodes */
    node_kind kind;
    const char *name;
    ingot_place place;
    bool selected;
    node_list parents; /* all that must run first, for its query, audits, hooks and functions */
    node_list children;
    node_list inputs; /* the relations that its query names, each once */

    const ingot_value *header; /* checked, with every default */
    const char *materialized;  /* "seed", "source" or "function" for what is no model */
    /* Set for a selected model, and for a selected source that a loader fills. */
    const ingot_materialization *materialization;
    const char *plugin_file;
    ingot_names secrets;     /* the secrets that a custom plugin is given, and must not store */
    ingot_names sql_secrets; /* the secrets that its query or its hooks may hold */
    bool is_custom;          /* a plugin that is not built in materializes it */
    uint32_t traits;
    bool immediate;
    const char *watermark_column; /* NULL unless its materialization keeps a watermark */

    const endpoint *endpoint; /* where its relation is */
    const endpoint *engine;   /* where its query runs */
    /* It has only a name, and is not inspected. A source with a `query` is not stored, and this
     * gives only its alias. */
    const ingot_relation *relation;
    /* A model's query, a function's expression, or the SELECT of a source's expression or files. */
    const sql_template *query;
    const ingot_function *function;
    node_logic logic;
    const ingot_value *named_models; /* see ingot_staging; NULL if there are none */

    const char *description; /* NULL if it has none */
    ingot_names notes;       /* see `definition` */
    ingot_names tags;
    ingot_columns columns; /* declared */
    bool contract_enforced;
    ingot_names unique_key;
    INGOT_LIST(const audit *) audits;
    ingot_expectations expectations;
    template_list expectation_sql; /* beside `expectations`: their expressions, to be rendered */
    ingot_indexes indexes;         /* `name` is NULL unless the header gives one */
    ingot_grants grants;
    grants_mode grants_mode;
    bool copy_grants;
    hook_list pre_hooks;
    hook_list post_hooks;
};

/* Whether a build writes the node. Of the sources, only those with a loader are written. */
static inline bool node_is_written(const node *candidate)
{
    return candidate->kind != NODE_SOURCE || candidate->materialization != NULL;
}

/* Whether it is a source that is not stored, so that its query is written where it is read. */
static inline bool node_is_inlined(const node *self)
{
    return self->kind == NODE_SOURCE && self->query != NULL;
}

typedef struct compiled_project {
    const project *project;
    const native_functions *functions;
    endpoint_list endpoints;
    const endpoint *endpoint; /* the target's */
    node_list nodes;          /* the enabled ones, parents before children */
    ingot_map *by_name;       /* from name to node; functions have a map of their own */
    ingot_map *functions_by_name;
    ingot_map *disabled; /* from name to definition, for those with `enabled false` */
} compiled_project;

typedef struct compile_request {
    const project *project;
    registry *plugins; /* lists the project's Python materializations, not yet loaded */
    python *interpreter;
    ingot_names select; /* as given to --select; empty for everything */
    ingot_names exclude;
    /* If set, narrows the selection further, before Python is loaded for it. It is asked once about
     * each node that the selectors match, children first. */
    bool (*keep)(void *argument, const node *candidate);
    void *argument;
} compile_request;

/*
 * Touches no database. Reports every error to `found`, and then returns NULL. The sources and
 * functions that a selected model reads are selected with it.
 */
const compiled_project *compile_project(ingot_scope *scope, const compile_request *request,
                                        diagnostics *found);

/* Expands the references, vars and macros of one statement that belongs to no model. */
ingot_status compile_statement(ingot_scope *scope, const compile_request *request,
                               const compiled_project *compiled, const char *text,
                               const sql_template **sql);

/* Fails if the engine cannot hold the name whole. `what` is its kind, such as "column". */
ingot_status endpoint_check_name(ingot_scope *scope, const endpoint *engine, const char *what,
                                 const char *name, ingot_place place);

/* "model", "seed", "source" or "function". */
const char *node_kind_name(node_kind kind);

/* The keys of every model, beside those of its materialization and adapter. */
extern const ingot_option model_options[];
