/* What a header attaches to its relation: indexes and grants. */
#pragma once

#include "compile/compiler.h"

void attachments_read(compiler *self, draft *made);
