/* Help, written from the commands' and the flags' own declarations. */
#pragma once

#include "cli/flag_table.h"

/* For one command, or with NULL for the program. */
const char *help_text(ingot_scope *scope, const flag_table *known, const command *chosen);
