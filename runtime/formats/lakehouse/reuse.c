#include "formats/lakehouse/reuse.h"

#include "sql/literal.h"

static const ingot_option template_options[] = {
    INGOT_OPTION("name", INGOT_OPTION_TEXT),
    INGOT_OPTION("version", INGOT_OPTION_TEXT),
    INGOT_OPTION("description", INGOT_OPTION_TEXT),
    INGOT_OPTION("presets", INGOT_OPTION_NAMES),
    INGOT_OPTION("parameters", INGOT_OPTION_SEQUENCE),
    INGOT_OPTION("actions", INGOT_OPTION_SEQUENCE),
    INGOT_END_OF_OPTIONS,
};

static bool read_named(translation *self, const char *folder, const ingot_value *name,
                       ingot_value **document)
{
    const char *file = translation_find_yaml(self, folder, name->text);
    if (file != NULL) {
        return translation_read_yaml(self, file, document);
    }
    translation_check(self, ingot_fail_at(self->scope, name->place, "unknown_reference",
                                          "there is no %s/%s.yaml", folder, name->text));
    return false;
}

static bool has_jinja(const char *text)
{
    return text != NULL &&
           (strstr(text, "{{") != NULL || strstr(text, "{%") != NULL || strstr(text, "{#") != NULL);
}

static ingot_status call_jinja(translation *self, const used_template *used, const char *function,
                               const char *text, ingot_place place, ingot_value **result)
{
    ingot_scope *scope = self->scope;
    ingot_value *arguments = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, arguments, "text", text);
    ingot_put_text(scope, arguments, "file", place.file);
    ingot_put(scope, arguments, "line", ingot_new_integer(scope, place.line));
    ingot_put(scope, arguments, "parameters", used->parameters);
    return error_locate(
        scope, python_call(self->interpreter, scope, "_jinja", function, arguments, result), place);
}

ingot_status reuse_render(translation *self, const used_template *used, const char **text,
                          ingot_place place)
{
    if (has_jinja(*text)) {
        ingot_value *rendered = NULL;
        INGOT_TRY(call_jinja(self, used, "render_text", *text, place, &rendered));
        *text = rendered->text;
    }
    return INGOT_OK;
}

static ingot_status render_tree(translation *self, const used_template *used, ingot_value *value)
{
    for (size_t i = 0; i < value->items.count; i++) {
        INGOT_TRY(render_tree(self, used, value->items.items[i]));
    }
    if (has_jinja(value->text)) {
        ingot_value *rendered = NULL;
        INGOT_TRY(call_jinja(self, used, "render_value", value->text, value->place, &rendered));
        tree_place_all(rendered, value->place);
        rendered->key = value->key;
        rendered->key_place = value->key_place;
        *value = *rendered;
    }
    return INGOT_OK;
}

static ingot_status bind_parameters(ingot_scope *scope, const ingot_value *flowgroup,
                                    used_template *used)
{
    used->parameters = ingot_new_value(scope, INGOT_MAPPING);
    project_overlay(scope, used->parameters, ingot_get(flowgroup, "template_parameters"));
    const ingot_values declared = tree_items(scope, ingot_get(used->document, "parameters"));
    for (size_t i = 0; i < declared.count; i++) {
        const char *name = ingot_get_text(declared.items[i], "name", NULL);
        if (name == NULL) {
            return ingot_fail_at(scope, declared.items[i]->place, "missing_key",
                                 "a template's parameter needs a \"name\"");
        }
        if (ingot_get(used->parameters, name) != NULL) {
            continue;
        }
        if (ingot_get_boolean(declared.items[i], "required", false)) {
            ingot_fail_at(scope, ingot_place_of(flowgroup, "use_template"), "missing_key",
                          "the template needs the parameter \"%s\"", name);
            return ingot_hint(scope, "give it under \"template_parameters\"");
        }
        const ingot_value *fallback = ingot_get(declared.items[i], "default");
        ingot_put(scope, used->parameters, name,
                  fallback != NULL ? fallback : ingot_new_value(scope, INGOT_NULL));
    }
    return INGOT_OK;
}

bool reuse_read_template(translation *self, const ingot_value *flowgroup, used_template *used)
{
    if (!read_named(self, "templates", ingot_get(flowgroup, "use_template"), &used->document) ||
        !translation_check_options(self, template_options, "a template", used->document) ||
        !translation_check(self, bind_parameters(self->scope, flowgroup, used))) {
        return false;
    }
    ingot_value *actions = tree_ensure(self->scope, used->document, "actions", INGOT_SEQUENCE);
    return translation_check(self, render_tree(self, used, actions));
}

static bool add_preset(translation *self, const ingot_value *name, int depth, ingot_value *defaults)
{
    if (depth > NESTING_LIMIT) {
        return translation_check(self, ingot_fail_at(self->scope, name->place, "cycle",
                                                     "preset \"%s\" extends itself", name->text));
    }
    ingot_value *preset = NULL;
    if (!read_named(self, "presets", name, &preset) ||
        (ingot_get_text(preset, "extends", NULL) != NULL &&
         !add_preset(self, ingot_get(preset, "extends"), depth + 1, defaults))) {
        return false;
    }
    project_overlay(self->scope, defaults, ingot_get(preset, "defaults"));
    return true;
}

bool reuse_add_presets(translation *self, const ingot_value *owner, ingot_value *defaults)
{
    const ingot_values names = tree_items(self->scope, ingot_get(owner, "presets"));
    bool valid = true;
    for (size_t i = 0; i < names.count; i++) {
        valid &= add_preset(self, names.items[i], 0, defaults);
    }
    return valid;
}

static void underlay(ingot_scope *scope, const ingot_value *by_kind, const char *kind_key,
                     ingot_value *value)
{
    const ingot_value *defaults = ingot_get(by_kind, ingot_get_text(value, kind_key, ""));
    if (defaults != NULL && value != NULL) {
        ingot_value *merged = ingot_new_value(scope, INGOT_MAPPING);
        project_overlay(scope, merged, defaults);
        project_overlay(scope, merged, value);
        value->items = merged->items;
    }
}

void reuse_apply_presets(ingot_scope *scope, const ingot_value *defaults, ingot_value *action)
{
    ingot_value *target = options_entry(action, "write_target");
    underlay(scope, ingot_get(defaults, "load_actions"), "type", options_entry(action, "source"));
    underlay(scope, ingot_get(defaults, "transform_actions"), "transform_type", action);
    underlay(scope, ingot_get(defaults, "write_actions"), "type", target);

    const char *suffix = ingot_get_text(target, "schema_suffix", NULL);
    ingot_value *schema = options_entry(target, "schema");
    if (suffix != NULL && schema != NULL && schema->text != NULL) {
        schema->text = ingot_format(scope, "%s%s", schema->text, suffix);
        ingot_put(scope, target, "schema_suffix", NULL);
    }
}
