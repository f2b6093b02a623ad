/* The state of one compilation, shared by the steps that compile.c runs in turn. */
#pragma once

#include "compile/expand/expander.h"
#include "plugin/options.h"

/* An audit that reads other nodes. It is kept here until it is known whether that closes a
 * cycle. */
typedef struct cross_audit {
    audit *audit;
    mention_list mentions;
} cross_audit;

/* A node while it is being compiled. Until the graph is sorted, `node.index` is its place in
 * `compiler.drafts`. */
typedef struct draft {
    node node; /* first, so that a node leads back to its draft */
    const definition *definition;
    ingot_value *header;        /* `node.header`, for changing */
    bool is_skipped;            /* its file has been reported, and only its name counts */
    bool valid;                 /* every value of the header has its declared type */
    component *component;       /* a model's materialization; NULL if that is unknown */
    bool awaits_python;         /* its Python is not loaded, so only the common keys are checked */
    uint64_t needs;             /* of the destination's adapter */
    ingot_values column_audits; /* for each of `node.columns`, its list of audits or NULL */
    mention_list parents;
    mention_list reads; /* the mentions in its query and its expectations */
    INGOT_LIST(cross_audit) cross_audits;
    bool holds_secret; /* in its query or its expectations */
    ingot_place secret_place;
    size_t inlined_length; /* what inlined sources add to its query, and how deeply they nest */
    int inlined_depth;
    const struct draft *last_reader; /* to list each input once without searching */
} draft;

typedef struct model_keys model_keys;

typedef struct compiler {
    ingot_scope *scope;
    const compile_request *request;
    const project *project;
    diagnostics *found;
    compiled_project *compiled;
    expander expander;
    INGOT_LIST(draft *) drafts;
    ingot_map *folder_defaults; /* from a folder under models/ to a mapping */
    ingot_map *generic_audits;
    ingot_names generic_audit_names;
    ingot_map *unloadable; /* Python materializations whose failure has been reported */
    INGOT_LIST(const model_keys *) model_keys;
} compiler;

static inline draft *draft_of(const node *made)
{
    return (draft *)made;
}

/* Moves the scope's error to the diagnostics if `status` is a failure. Returns true on a
 * success. */
static inline bool compiler_check(const compiler *self, ingot_status status)
{
    return diagnostics_collect(self->found, self->scope, status);
}

/* Names the node for a message, as in: model "orders". */
const char *draft_title(const compiler *self, const draft *made);

/* Returns a header's entry if it has this type, or else NULL. A wrong type has been reported
 * already. */
ingot_value *draft_entry(const draft *made, const char *key, int32_t type);

/* Names the node's relation in its endpoint. An argument that is NULL is taken from the header or
 * the defaults. */
void draft_place(const compiler *self, draft *made, const char *schema, const char *name);

/* Adds the nodes that `piece` mentions to the parents of `made`, except `made` itself. */
void draft_follow(const compiler *self, draft *made, const expansion *piece);

/* Notes the first place at which a secret reaches the node's SQL. */
void draft_hold_secret(draft *made, ingot_place place);

/* Expands the node's query, and notes its inputs and parents. */
void draft_expand_query(compiler *self, draft *made, expansion *piece);

/* The mapping's `description`, or NULL. It becomes a comment, so a secret in it is reported. */
const char *compiler_read_description(const compiler *self, const ingot_value *mapping);
/* Fails because a secret would be stored where others can read it. `holder` names that place, such
 * as "a view". */
ingot_status compiler_fail_secret(const compiler *self, const char *holder, ingot_place place);
ingot_status compiler_fail_duplicate(const compiler *self, const definition *first,
                                     const definition *second);
