/* Every command. The build lists the files of commands/, so a new one needs no entry here. */
#pragma once

#include "cli/command.h"

/* NULL if there is no such command. */
const command *command_find(const char *name);
ingot_names command_names(ingot_scope *scope);
