#include "formats/translation.h"

#include "base/file.h"
#include "base/text.h"
#include "project/toml.h"
#include "project/yaml.h"

bool translation_check(translation *self, ingot_status status)
{
    return diagnostics_collect(self->found, self->scope, status);
}

bool translation_check_options(translation *self, const ingot_option *table, const char *owner,
                               ingot_value *mapping)
{
    return options_check_table(self->scope, table, owner, mapping, self->found);
}

bool translation_read_toml(translation *self, const char *file, ingot_value **document)
{
    return !translation_has_file(self, file) ||
           translation_check(self,
                             toml_read(self->scope, self->request->directory, file, document));
}

bool translation_read_yaml(translation *self, const char *file, ingot_value **value)
{
    return translation_check(self,
                             yaml_read_value(self->scope, self->request->directory, file, value));
}

bool translation_has_file(const translation *self, const char *path)
{
    return file_exists(path_join(self->scope, self->request->directory, path));
}

const char *translation_find_yaml(const translation *self, const char *folder, const char *stem)
{
    static const char *const extensions[] = {"yaml", "yml"};
    for (size_t i = 0; i < INGOT_COUNT(extensions); i++) {
        const char *file =
            path_join(self->scope, folder, ingot_format(self->scope, "%s.%s", stem, extensions[i]));
        if (translation_has_file(self, file)) {
            return file;
        }
    }
    return NULL;
}

static const char *setting(const translation *self, const char *key, const char *fallback)
{
    return ingot_get_text(self->local, key, ingot_get_text(self->document, key, fallback));
}

const char *translation_target(const translation *self)
{
    return self->request->target != NULL ? self->request->target
                                         : setting(self, "default_target", NULL);
}

const char *translation_adapter(const translation *self, const ingot_value *connection)
{
    return ingot_get_text(connection, "adapter", setting(self, "adapter", "postgres"));
}

ingot_names translation_list(translation *self, const char *folder, const char *suffixes)
{
    ingot_names paths = {0};
    translation_check(
        self, file_list(self->scope, self->request->directory, folder, suffixes, true, &paths));
    return paths;
}

ingot_status translation_refuse(translation *self, ingot_place place, const char *feature,
                                const char *hint)
{
    ingot_fail_at(self->scope, place, "unsupported_feature", "Ingot does not support %s", feature);
    return ingot_set_hint(self->scope, hint != NULL ? hint
                                                    : "it could change the data, so it is not "
                                                      "ignored; remove it to build without it");
}

void translation_ignore(translation *self, ingot_place place, const char *feature)
{
    if (!ingot_contains(&self->reported, feature)) {
        INGOT_PUSH(self->scope, self->reported, feature);
        ingot_fail_at(self->scope, place, "ignored_feature", "ignored: %s", feature);
        diagnostics_warn(self->found, self->scope);
    }
}

bool translation_screen(translation *self, ingot_value *mapping, const char *ignored,
                        const char *refused)
{
    if (mapping == NULL || mapping->type != INGOT_MAPPING) {
        return true;
    }
    ingot_scope *scope = self->scope;
    const ingot_names ignored_keys = text_split(scope, ignored, ' ');
    const ingot_names refused_keys = text_split(scope, refused, ' ');
    ingot_values kept = {0};
    bool passed = true;
    for (size_t i = 0; i < mapping->items.count; i++) {
        ingot_value *entry = mapping->items.items[i];
        const ingot_place place = entry->key_place.file != NULL ? entry->key_place : entry->place;
        if (ingot_contains(&ignored_keys, entry->key)) {
            translation_ignore(self, place, ingot_format(scope, "\"%s\"", entry->key));
        } else if (!ingot_contains(&refused_keys, entry->key)) {
            INGOT_PUSH(scope, kept, entry);
        } else if (entry->type != INGOT_NULL && (entry->type != INGOT_BOOLEAN || entry->boolean)) {
            const char *feature = ingot_format(scope, "\"%s\"", entry->key);
            passed &= translation_check(self, translation_refuse(self, place, feature, NULL));
        }
    }
    mapping->items = kept;
    return passed;
}

definition *translation_define(translation *self, definition_kind kind, const char *name,
                               ingot_place place, const sql_template *body)
{
    definition *made = INGOT_NEW(self->scope, definition);
    *made = (definition){.kind = kind,
                         .name = name,
                         .place = place,
                         .header = tree_new(self->scope, INGOT_MAPPING, place)};
    if (body != NULL) {
        made->body = body->text;
        made->body_place = template_place(body, 0);
        for (size_t i = 0; i < body->spans.count; i++) {
            const sql_span *span = &body->spans.items[i];
            INGOT_PUSH(self->scope, made->marks, (body_mark){span->offset, span->place});
        }
    }
    INGOT_PUSH(self->scope, self->made, made);
    INGOT_PUSH(self->scope, self->project->definitions, made);
    return made;
}
