/*
 * A project as it was read: settings, and one definition for each thing that it declares.
 *
 * Ingot's own files and other tools' both end here, and nothing later can tell them apart. It is
 * plain data, so the conformance kit also makes one in memory.
 */
#pragma once

#include <ingot/connection.h>

#include "base/error.h"
#include "project/substitution.h"

typedef enum definition_kind {
    DEFINITION_MODEL,
    DEFINITION_SEED,
    DEFINITION_SOURCE,
    DEFINITION_FUNCTION,
    DEFINITION_GENERIC_AUDIT,
    DEFINITION_SINGULAR_AUDIT,
} definition_kind;

/* Maps a body that was put together from pieces back to its files. The text that starts at `offset`
 * was copied from `place`. */
typedef struct body_mark {
    size_t offset;
    ingot_place place;
} body_mark;

typedef struct definition {
    definition_kind kind;
    const char *name;
    ingot_place place; /* a seed's is its CSV file */
    /* The header or YAML entry, as a mapping without the project's defaults. Its variables are
     * substituted, except in hooks and expressions, which are expanded as SQL later. */
    ingot_value *header;
    const char *body; /* SQL, not yet expanded; a source's stands for its `expression` */
    ingot_place body_place;
    INGOT_LIST(body_mark) marks; /* in order; may be empty */
    ingot_names notes;           /* sentences for `plan` to print under the model */
    bool broken; /* it could not be read, which has been reported: only its name counts */
} definition;

typedef INGOT_LIST(definition *) definition_list;

typedef struct connection_definition {
    const char *name;
    const char *adapter;
    ingot_value *options; /* without `adapter`; NULL for the private server */
    ingot_place place;
    /* Why its options could not be substituted. These count only if the connection is used, so a
     * developer needs no production password. */
    error_list unusable;
} connection_definition;

/* What a target does with the schema that a model, a seed or a function names. */
typedef enum model_schemas { SCHEMAS_KEEP, SCHEMAS_PREFIX, SCHEMAS_REPLACE } model_schemas;

typedef struct project {
    ingot_settings settings;
    const char *file;      /* the file that marks the root */
    ingot_value *document; /* that file as ingot.toml would say it, checked, without connections */
    ingot_value *vars;
    substitution *substitution; /* may be NULL: `vars` alone are then substituted */
    const char *schema;         /* the target's; NULL for the adapter's default */
    model_schemas model_schemas;
    const char *former_schema; /* what release 0.1 took for `schema`, if that was something else */
    int concurrency;
    INGOT_LIST(const connection_definition *) connections;
    const connection_definition *connection; /* the target's */
    definition_list definitions;
    bool incomplete; /* a file of declarations could not be read, so names may be missing */
    ingot_names materialization_files; /* paths from the root */
    ingot_names macro_files;
    bool may_need_python;
} project;

/* What the command line says about which project to read, and how. */
typedef struct project_request {
    const char *directory; /* absolute */
    const char *target;    /* NULL for the default */
    const char *vars;      /* JSON, or NULL */
    const char *run_id;
    const ingot_value *arguments; /* all flags */
} project_request;

/* The two steps of reading Ingot's own files. Commands that need no models take only the first.
 * They report every error to `found`; the first returns NULL if the settings are unusable. */
project *project_read_settings(ingot_scope *scope, const project_request *request,
                               diagnostics *found);
void project_read_definitions(ingot_scope *scope, project *self, diagnostics *found);

/* Takes the first step with documents that have the shape of ingot.toml and ingot.local.toml.
 * `local` may be NULL. */
project *project_from_documents(ingot_scope *scope, const project_request *request,
                                const char *file, const ingot_value *document,
                                const ingot_value *local, diagnostics *found);

/* Merges copies of the entries of `over` into `base`, key by key at any depth. It does nothing
 * unless `over` is a mapping. */
void project_overlay(ingot_scope *scope, ingot_value *base, const ingot_value *over);

#define PROJECT_FILE "ingot.toml"
#define LOCAL_PROJECT_FILE "ingot.local.toml"
