/* Writes a project that has been translated as Ingot's own files. */
#pragma once

#include "formats/translation.h"

/* `has_own_folders` says that files in Ingot's own format were read too. Those are copied. */
ingot_status import_write(translation *self, const format *origin, bool has_own_folders,
                          const char *destination, ingot_names *written);
