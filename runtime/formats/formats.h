/* Finds a project's root, and reads it with the reader for the tool that it was written for. */
#pragma once

#include "plugin/python.h"
#include "project/project.h"

/* `given` is --project-dir; with NULL, the nearest root at or above the working directory. */
ingot_status formats_find_root(ingot_scope *scope, const char *given, const char **directory);

/* As project_read_settings and project_read_definitions, for a project of any format. */
project *formats_read_settings(ingot_scope *scope, const project_request *request,
                               diagnostics *found);
void formats_read_definitions(ingot_scope *scope, const project_request *request, project *self,
                              python *interpreter, const registry *plugins, diagnostics *found);

/* In place of formats_read_definitions: writes another tool's project under `destination` as
 * Ingot's own files, and lists them. If any of them exists, none is written. */
bool formats_import(ingot_scope *scope, const project_request *request, project *self,
                    python *interpreter, const registry *plugins, const char *destination,
                    ingot_names *written, diagnostics *found);
