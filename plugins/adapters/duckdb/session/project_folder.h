/* Relative paths, in settings and in SQL, start at the project's root. */
#pragma once

#include <ingot/connection.h>

/* Makes the project's root the working folder until `scope` closes. */
ingot_status duckdb_enter_project(ingot_scope *scope, const ingot_settings *settings);

/* A path from the project's settings, made absolute. */
const char *duckdb_project_path(ingot_scope *scope, const ingot_settings *settings,
                                const char *path);
