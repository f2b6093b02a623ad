/* The texts that must appear in no output. Any thread may add one or redact with them. */
#pragma once

#include "base/scope.h"

/* What stands for a secret in a redacted text. */
#define SECRETS_MASK "*****"

/* Opens a root scope that has no secrets yet. */
ingot_scope *secrets_open_root(const ingot_toolkit *toolkit);
void secrets_conceal(ingot_scope *scope, const char *secret);
const char *secrets_redact(ingot_scope *scope, const char *text);

/* How many bytes at the start of `text` spell the secret, in any letter case and however it is
 * escaped; 0 if none do. */
size_t secrets_match(const char *text, const char *secret);
/* Returns the first place in `text` at which secrets_match finds the secret, or NULL. */
const char *secrets_find(const char *text, const char *secret);
