/* `ingot plugin list` and `describe`: what plugins offer, from their own declarations. */
#pragma once

#include "cli/workspace.h"

int describe_all(invocation *call, const workspace *here);
int describe_one(invocation *call, const workspace *here, const char *name);
