/*
 * ${name}, ${ENV:NAME} and ${secret:scope/key}, in settings, YAML and headers. SQL has more forms
 * and needs a lexer, so the compiler expands it, and asks here for the values. Main thread only.
 */
#pragma once

#include "base/error.h"

typedef struct substitution substitution;

/* Values and errors go to `scope`. */
substitution *substitution_new(ingot_scope *scope);

/* Adds the entries of `vars` (which may be NULL) over those already defined. Unless `literal`,
 * they may refer to the environment, to secrets and to each other. */
void substitution_define(substitution *self, const ingot_value *vars, bool literal);
void substitution_set_secrets_directory(substitution *self, const char *directory);
/* Every var, resolved, as a mapping. */
ingot_value *substitution_vars(substitution *self, diagnostics *found);

bool substitution_has_var(const substitution *self, const char *name);
/* The value of what stands between the braces. A secret is concealed as it is read. */
ingot_status substitution_lookup(substitution *self, const char *name, ingot_place place,
                                 const ingot_value **value);
/* Lists the value of each ${secret:...} that has been read, except those read for a connection. */
ingot_names substitution_secrets(const substitution *self);
/* Whether the text, which may be NULL, holds one of those. */
bool substitution_holds_secret(const substitution *self, const char *text);

/* Whether a substitution in some scalar has given exactly this text. */
bool substitution_gave(const substitution *self, const char *text);

/* Substitutes in every scalar of a tree, in place. `$${` gives `${`. A scalar that is one
 * substitution and nothing else takes the var's type, and may become a list or a map. */
bool substitution_apply(substitution *self, ingot_value *value, diagnostics *found);
/* Does the same for a connection's options. Their secrets are masked but not listed by
 * substitution_secrets, since a password may be a common word. */
bool substitution_apply_to_connection(substitution *self, ingot_value *options, diagnostics *found);
/* The same for a model's header or a source's entry. It leaves hooks and expressions alone, which
 * are SQL and are expanded as such. */
bool substitution_apply_to_header(substitution *self, ingot_value *header, diagnostics *found);

/* As substitution_lookup, but gives a copy. */
ingot_status substitution_copy(substitution *self, const char *name, ingot_place place,
                               ingot_value **value);
/* Returns how many bytes the last substitution_apply or substitution_copy added. The limit holds
 * for each call alone, so a caller that makes many for one file must add them up. */
size_t substitution_added(const substitution *self);
