/* The [connections] of a project's settings. */
#pragma once

#include "project/project.h"

/* Fills in the project's connections from `declared`, with variables substituted, and picks the one
 * that `target` uses. If `declared` is NULL or empty, that is the private server. */
void connections_read(ingot_scope *scope, project *self, ingot_value *declared,
                      const ingot_value *target, diagnostics *found);
