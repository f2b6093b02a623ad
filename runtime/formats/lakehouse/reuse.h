/* What flowgroups share: Jinja templates of actions, and presets of defaults. */
#pragma once

#include "formats/translation.h"

typedef struct used_template {
    ingot_value *document;   /* with its actions rendered */
    ingot_value *parameters; /* given or default; null for one that is declared and has neither */
} used_template;

/* The template that the flowgroup names under `use_template`. */
bool reuse_read_template(translation *self, const ingot_value *flowgroup, used_template *used);
/* Renders text that starts at `place`, if it holds any Jinja. */
ingot_status reuse_render(translation *self, const used_template *used, const char **text,
                          ingot_place place);

/* Lays the `defaults` of each preset that `owner` lists over `defaults`, in order. */
bool reuse_add_presets(translation *self, const ingot_value *owner, ingot_value *defaults);
/* Fills in the keys that the action lacks from the defaults for its kind. */
void reuse_apply_presets(ingot_scope *scope, const ingot_value *defaults, ingot_value *action);
