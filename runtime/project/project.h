/*
 * A project as it was read: settings, and one definition for each thing that it declares.
 *
 * Ingot's own files and other tools' both end here, and nothing later can tell them apart. It is
 * plain data, so the conformance kit also makes one in memory.
 */
#pragma once

#include <ingot/connection.h>

#include "base/error.h"

typedef enum definition_kind {
    DEFINITION_MODEL,
    DEFINITION_SEED,
    DEFINITION_SOURCE,
    DEFINITION_FUNCTION,
    DEFINITION_GENERIC_AUDIT,
    DEFINITION_SINGULAR_AUDIT,
} definition_kind;

typedef struct definition {
    definition_kind kind;
    const char *name;
    ingot_place place; /* a seed's is its CSV file */
    /* A mapping: the header or YAML entry, substituted, and without the project's defaults. */
    ingot_value *header;
    const char *body; /* SQL, not yet expanded; NULL for a seed or source */
    ingot_place body_place;
} definition;

typedef INGOT_LIST(definition *) definition_list;

typedef struct connection_definition {
    const char *name;
    const char *adapter;
    ingot_value *options; /* without `adapter`; NULL for the private server */
    ingot_place place;
} connection_definition;

typedef struct project {
    ingot_settings settings;
    const char *file;      /* the file that marks the root */
    ingot_value *document; /* that file as ingot.toml would say it, checked, without connections */
    ingot_value *vars;
    const char *schema; /* the target's; NULL for the adapter's default */
    int concurrency;
    INGOT_LIST(const connection_definition *) connections;
    const connection_definition *connection; /* the target's */
    definition_list definitions;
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
