/* The interface of a reader for another tool's projects, and the helpers that such readers
 * share. */
#pragma once

#include "formats/tree.h"
#include "plugin/options.h"
#include "plugin/python.h"
#include "project/project.h"
#include "sql/template.h"

typedef struct translation {
    ingot_scope *scope;
    const project_request *request;
    diagnostics *found;
    bool importing; /* every target will be written out, not only the chosen one */

    /* The settings as ingot.toml and ingot.local.toml would say them, not yet substituted. */
    ingot_value *document;
    ingot_value *local;
    bool needs_python;

    project *project; /* made from those, before definitions are read */
    python *interpreter;
    const registry *plugins;
    definition_list made; /* the definitions that no file in Ingot's own format holds */
    ingot_names left_out; /* files in Ingot's own folders that are no part of the project */
    ingot_names reported; /* the features reported as ignored */
} translation;

typedef struct format {
    const char *tool;
    const char *marker;     /* the file at the root of its projects */
    bool uses_own_settings; /* an ingot.toml beside the marker belongs to the project */
    bool uses_own_folders;  /* models/, seeds/ and the rest are read as Ingot's */
    /* Both report to `found`. The first fills `document`, and the second adds to `project`. */
    void (*read_settings)(translation *self);
    void (*read_definitions)(translation *self);
    /* Optional. It rewrites the header of a model under models/ into one that Ingot takes. */
    void (*adapt_header)(translation *self, ingot_value *header);
} format;

/* Moves a failure's error to `found`. Returns true on a success. */
bool translation_check(translation *self, ingot_status status);
/* Checks a mapping against one of the reader's tables. `owner` ends the messages. */
bool translation_check_options(translation *self, const ingot_option *table, const char *owner,
                               ingot_value *mapping);
/* Leaves `document` as it is if there is no such file. */
bool translation_read_toml(translation *self, const char *file, ingot_value **document);
bool translation_read_yaml(translation *self, const char *file, ingot_value **value);
bool translation_has_file(const translation *self, const char *path);
/* The path of <folder>/<stem>.yaml or .yml, or NULL. */
const char *translation_find_yaml(const translation *self, const char *folder, const char *stem);
/* The target that the command line or the settings name, or NULL. */
const char *translation_target(const translation *self);
/* The adapter of one of the settings' connections. */
const char *translation_adapter(const translation *self, const ingot_value *connection);
/* The files under a folder, at any depth; see file_list. */
ingot_names translation_list(translation *self, const char *folder, const char *suffixes);

/* Fails for a feature that Ingot lacks. `hint` may be NULL. */
ingot_status translation_refuse(translation *self, ingot_place place, const char *feature,
                                const char *hint);
/* Warns, once a project, of a feature that cannot change the data. */
void translation_ignore(translation *self, ingot_place place, const char *feature);
/* Takes keys out of `mapping`, which may be NULL or no mapping, and reports each. The lists are
 * separated by spaces. False if a key was refused. */
bool translation_screen(translation *self, ingot_value *mapping, const char *ignored,
                        const char *refused);

/* Adds a definition with an empty header. `body` may be NULL. */
definition *translation_define(translation *self, definition_kind kind, const char *name,
                               ingot_place place, const sql_template *body);
