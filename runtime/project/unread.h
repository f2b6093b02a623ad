/* Files that look meant for Ingot, but lie where it does not read their kind. */
#pragma once

#include "project/project.h"

/* Warns once of each kind. A file that the definitions or the settings name is in use. */
void unread_report(ingot_scope *scope, const project *self, diagnostics *found);
