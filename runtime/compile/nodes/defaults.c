#include "compile/nodes/defaults.h"

#include <strings.h>

#include "base/file.h"
#include "base/text.h"
#include "compile/nodes/accumulation.h"
#include "compile/nodes/columns.h"
#include "compile/nodes/model_keys.h"
#include "sql/literal.h"

#define MODELS_FOLDER "models/"

typedef struct preparation {
    compiler *compiler;
    option_list known; /* the keys of every materialization and adapter */
    bool complete;     /* false if Python materializations may take more */
} preparation;

static preparation find_known_keys(compiler *self)
{
    preparation state = {.compiler = self, .complete = true};
    options_add(self->scope, &state.known, model_options);
    options_add(self->scope, &state.known, expectation_options);
    for (size_t i = 0; i < self->request->plugins->components.count; i++) {
        const component *next = self->request->plugins->components.items[i];
        const ingot_materialization *materialization = next->descriptor;
        const ingot_adapter *adapter = next->descriptor;
        if (next->kind == COMPONENT_MATERIALIZATION && materialization == NULL) {
            state.complete = false;
        } else if (next->kind == COMPONENT_MATERIALIZATION) {
            options_add(self->scope, &state.known, materialization->options);
        } else if (next->kind == COMPONENT_ADAPTER) {
            options_add(self->scope, &state.known, adapter->header_options);
        }
    }
    return state;
}

static void report_unknown(const preparation *self, const ingot_value *entry, const char *section)
{
    ingot_scope *scope = self->compiler->scope;
    const ingot_names names = options_names(scope, &self->known);
    const bool looks_misspelt = text_nearest(scope, entry->key, &names) != NULL;
    if (self->complete || looks_misspelt) {
        ingot_fail_at(scope, entry->key_place, "unknown_key", "unknown key \"%s\" for [%s]",
                      entry->key, section);
        ingot_suggest(scope, entry->key, &names);
    }
    if (self->complete) {
        compiler_check(self->compiler, INGOT_FAILED);
    } else if (looks_misspelt) {
        diagnostics_warn(self->compiler->found, scope);
    }
}

static void add_folder(const preparation *self, const char *parent, const ingot_value *table);

/* `folder` is "" for [defaults]. In a folder's table, a table of an unknown name is a subfolder. */
static void add_layer(const preparation *self, const char *folder, const ingot_value *table)
{
    ingot_scope *scope = self->compiler->scope;
    ingot_value *layer = ingot_map_get(scope, self->compiler->folder_defaults, folder);
    if (layer == NULL) {
        layer = ingot_new_value(scope, INGOT_MAPPING);
        ingot_map_put(scope, self->compiler->folder_defaults, folder, layer);
    }
    for (size_t i = 0; i < table->items.count; i++) {
        const ingot_value *entry = table->items.items[i];
        /* [defaults] has nothing above it to inherit from. */
        const bool is_known = ingot_equal(entry->key, "inherit")
                                  ? folder[0] != '\0' && entry->type == INGOT_BOOLEAN
                                  : options_find(&self->known, entry->key) != NULL;
        if (!is_known && folder[0] != '\0' && entry->type == INGOT_MAPPING) {
            add_folder(self, folder, entry);
            continue;
        }
        if (!is_known && !diagnostics_is_full(self->compiler->found, entry->place.file)) {
            report_unknown(self, entry, folder[0] == '\0' ? "defaults" : "path_defaults");
        }
        ingot_value *copy = ingot_copy_value(scope, entry);
        copy->key = text_lower(scope, entry->key);
        INGOT_PUSH(scope, layer->items, copy);
    }
}

static void add_folder(const preparation *self, const char *parent, const ingot_value *table)
{
    ingot_scope *scope = self->compiler->scope;
    if (table->type != INGOT_MAPPING) {
        ingot_fail_at(scope, table->key_place, "invalid_option",
                      "\"%s\" under [path_defaults] must be a table", table->key);
        compiler_check(self->compiler, ingot_hint(scope, "put keys under [path_defaults.FOLDER]"));
        return;
    }
    const ingot_names parts = text_split(scope, path_join(scope, parent, table->key), '/');
    const char *folder = ingot_join(scope, &parts, "/");
    const char *models =
        path_join(scope, self->compiler->project->settings.project_directory, MODELS_FOLDER);
    if (!file_is_directory(path_join(scope, models, folder))) {
        ingot_fail_at(scope, table->key_place, "unused_defaults",
                      "[path_defaults] names \"%s\", which is no folder under models/", folder);
        diagnostics_warn(self->compiler->found, scope);
    }
    add_layer(self, folder, table);
}

void defaults_prepare(compiler *self)
{
    const ingot_value *defaults = ingot_get(self->project->document, "defaults");
    const ingot_value *folders = ingot_get(self->project->document, "path_defaults");
    const preparation state = find_known_keys(self);
    self->folder_defaults = ingot_new_map(self->scope);
    if (defaults != NULL) {
        add_layer(&state, "", defaults);
    }
    for (size_t i = 0; folders != NULL && i < folders->items.count; i++) {
        add_folder(&state, "", folders->items.items[i]);
    }
}

ingot_values defaults_layers(const compiler *self, const definition *model)
{
    ingot_scope *scope = self->scope;
    const char *file = model->place.file;
    const char *path =
        file != NULL && text_starts_with(file, MODELS_FOLDER) ? file + strlen(MODELS_FOLDER) : "";
    ingot_values layers = {0};
    size_t from_defaults = 0;
    for (const char *end = path; end != NULL; end = *end == '\0' ? NULL : strchr(end + 1, '/')) {
        ingot_value *layer = ingot_map_get(scope, self->folder_defaults,
                                           ingot_copy_bytes(scope, path, (size_t)(end - path)));
        if (layer != NULL) {
            layers.count = ingot_get_boolean(layer, "inherit", true) ? layers.count : from_defaults;
            INGOT_PUSH(scope, layers, layer);
            from_defaults += end == path;
        }
    }
    INGOT_PUSH(scope, layers,
               model->header != NULL ? model->header : ingot_new_value(scope, INGOT_MAPPING));
    return layers;
}

/* Unlike ingot_get, this also finds a null, which a header uses to cancel a default. */
static const ingot_value *find_highest(const ingot_values *layers, const char *key)
{
    const ingot_value *entry = NULL;
    for (size_t i = layers->count; entry == NULL && i-- > 0;) {
        entry = literal_find(layers->items[i], key);
    }
    return entry;
}

const ingot_value *defaults_get(const ingot_values *layers, const char *key)
{
    const ingot_value *entry = find_highest(layers, key);
    return entry == NULL || entry->type == INGOT_NULL ? NULL : entry;
}

static ingot_value *join_tags(ingot_scope *scope, const ingot_values *layers,
                              const ingot_value *highest)
{
    ingot_value *joined = INGOT_MAKE(scope, ingot_value, .type = INGOT_SEQUENCE, .key = "tags",
                                     .place = highest->place, .key_place = highest->key_place);
    ingot_map *seen = ingot_new_map(scope);
    for (size_t i = 0; i < layers->count; i++) {
        ingot_value *tags = options_entry(layers->items[i], "tags");
        const ingot_values items = tags == NULL                   ? (ingot_values){0}
                                   : tags->type == INGOT_SEQUENCE ? tags->items
                                                                  : (ingot_values){&tags, 1, 1};
        for (size_t j = 0; j < items.count; j++) {
            const char *tag = items.items[j]->text == NULL ? "" : items.items[j]->text;
            if (ingot_map_get(scope, seen, tag) == NULL) {
                ingot_map_put(scope, seen, tag, joined);
                INGOT_PUSH(scope, joined->items, items.items[j]);
            }
        }
    }
    return joined;
}

/* The header has not been checked yet, so a value that came from a variable is still text. */
static bool inherits(const ingot_value *header)
{
    const ingot_value *entry = literal_find(header, "inherit");
    return entry == NULL || !literal_is_scalar(entry) ||
           (strcasecmp(entry->text, "false") != 0 && strcasecmp(entry->text, "no") != 0 &&
            strcasecmp(entry->text, "off") != 0);
}

/* `highest` is the entry of the highest layer that has its key. */
static ingot_value *combine(const compiler *self, const ingot_values *layers, ingot_value *highest,
                            bool takes_defaults)
{
    const ingot_value *settings = ingot_get(self->project->document, "settings");
    if (strcmp(highest->key, "tags") == 0 && highest->type != INGOT_NULL) {
        return join_tags(self->scope, layers, highest);
    }
    const bool adds = takes_defaults && accumulation_applies(highest->key) &&
                      !ingot_is(settings, "defaults_mode", "replace");
    if (!adds) {
        return highest;
    }
    return strcasecmp(highest->key, "columns") == 0
               ? columns_merge(self->scope, layers, highest)
               : accumulation_sum(self->scope, layers, highest);
}

ingot_value *defaults_merge(const compiler *self, const ingot_values *layers,
                            const option_list *options, bool complete)
{
    const ingot_value *own = layers->items[layers->count - 1];
    ingot_value *merged =
        INGOT_MAKE(self->scope, ingot_value, .type = INGOT_MAPPING, .place = own->place);
    for (size_t i = 0; i < layers->count; i++) {
        const ingot_value *layer = layers->items[i];
        for (size_t j = 0; j < layer->items.count; j++) {
            ingot_value *entry = layer->items.items[j];
            const bool is_known = options_find(options, entry->key) != NULL;
            const bool takes_defaults = is_known && strcasecmp(entry->key, "inherit") != 0 &&
                                        (!accumulation_applies(entry->key) || inherits(own));
            if (layer == own ? complete || is_known
                             : takes_defaults && find_highest(layers, entry->key) == entry) {
                INGOT_PUSH(self->scope, merged->items,
                           combine(self, layers, entry, takes_defaults));
            }
        }
    }
    return merged;
}
