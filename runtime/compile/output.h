/* Writes compiled SQL under target/compiled, for people to read. Nothing reads it back. */
#pragma once

#include "compile/compiled.h"

#define OUTPUT_FOLDER "target/compiled"

/* Writes each selected model and function, with secrets masked, and removes the files of those that
 * no longer exist. A file that would not change is left alone. */
ingot_status output_write(ingot_scope *scope, const compiled_project *compiled);
