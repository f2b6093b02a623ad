/* The [connections] of a project's settings. */
#pragma once

#include "project/project.h"

/* Substitutes `declared`, which may be NULL, into the project's connections, and picks the one that
 * `target` uses. With none declared, that is the private server. */
void connections_read(ingot_scope *scope, project *self, ingot_value *declared,
                      const ingot_value *target, diagnostics *found);
