#include "cli/describe.h"

#include "base/text.h"
#include "cli/flag_table.h"
#include "plugin/descriptors.h"
#include "plugin/options.h"

static const char *summary_of(const component *provided)
{
    if (provided->descriptor == NULL || provided->kind == COMPONENT_LANGUAGE) {
        return NULL;
    }
    return provided->kind == COMPONENT_MATERIALIZATION
               ? ((const ingot_materialization *)provided->descriptor)->summary
           : provided->kind == COMPONENT_ADAPTER
               ? ((const ingot_adapter *)provided->descriptor)->summary
               : ((const ingot_native_function *)provided->descriptor)->signature;
}

static ingot_value *component_document(ingot_scope *scope, const component *provided)
{
    ingot_value *document = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, document, "name", provided->name);
    ingot_put_text(scope, document, "kind", component_kind_name(provided->kind));
    ingot_put_text(scope, document, "language",
                   text_ends_with(provided->file, ".so") ? "c" : "python");
    ingot_put_text(scope, document, "file", provided->file);
    ingot_put_text(scope, document, "plugin_version", provided->version);
    ingot_put_text(scope, document, "summary", summary_of(provided));
    return document;
}

int describe_all(invocation *call, const workspace *here)
{
    const registry *plugins = here->compilation.plugins;
    ingot_value *components = ingot_new_value(call->scope, INGOT_SEQUENCE);
    for (component_kind kind = COMPONENT_MATERIALIZATION; kind <= COMPONENT_FUNCTION; kind++) {
        for (size_t i = 0; i < plugins->components.count; i++) {
            const component *provided = plugins->components.items[i];
            if (provided->kind == kind) {
                INGOT_PUSH(call->scope, components->items,
                           component_document(call->scope, provided));
                console_print(call->console, "%-16s %-20s %s", component_kind_name(kind),
                              provided->name, provided->file);
            }
        }
    }
    ingot_value *document = command_document(call);
    ingot_put(call->scope, document, "plugins", components);
    return command_answer(call, document, EXIT_DONE);
}

static ingot_value *option_document(ingot_scope *scope, const ingot_option *option)
{
    const ingot_names choices = text_split(scope, option->choices, ' ');
    ingot_value *document = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, document, "name", option->name);
    ingot_put_text(scope, document, "type", option_type_name(option->type));
    ingot_put(scope, document, "required", ingot_new_boolean(scope, option->required));
    ingot_put_text(scope, document, "default", option->fallback);
    ingot_put(scope, document, "choices",
              choices.count > 0 ? ingot_new_names(scope, &choices) : NULL);
    ingot_put_text(scope, document, "help", option->help);
    return document;
}

static void add_options(invocation *call, ingot_value *document, const char *key, const char *title,
                        const ingot_option *table)
{
    ingot_scope *scope = call->scope;
    option_list options = {0};
    ingot_value *listed = ingot_new_value(scope, INGOT_SEQUENCE);
    options_add(scope, &options, table);
    console_print(call->console, "\n%s:%s", title, options.count == 0 ? " none" : "");
    for (size_t i = 0; i < options.count; i++) {
        const ingot_option *option = options.items[i];
        const ingot_names choices = text_split(scope, option->choices, ' ');
        console_print(
            call->console, "  %s: %s%s%s", option->name,
            choices.count > 0 ? ingot_join(scope, &choices, " | ") : option_type_name(option->type),
            option->required ? " (required)" : "",
            option->fallback != NULL ? ingot_format(scope, " (default: %s)", option->fallback)
                                     : "");
        if (option->help != NULL) {
            console_print(call->console, "      %s", option->help);
        }
        INGOT_PUSH(scope, listed->items, option_document(scope, option));
    }
    ingot_put(scope, document, key, listed);
}

static void add_flags(invocation *call, ingot_value *document, const component *found)
{
    ingot_scope *scope = call->scope;
    const declared_flags declared = descriptor_list_flags(scope, found->descriptor);
    ingot_value *listed = ingot_new_value(scope, INGOT_SEQUENCE);
    if (declared.count > 0) {
        console_print(call->console, "\nFlags of its own:");
    }
    for (size_t i = 0; i < declared.count; i++) {
        const flag *each = flag_of_plugin(scope, declared.items[i], found->file);
        ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
        ingot_put_text(scope, entry, "name", each->name);
        ingot_put_text(scope, entry, "value", each->value);
        ingot_put_text(scope, entry, "help", each->help);
        INGOT_PUSH(scope, listed->items, entry);
        console_print(call->console, "%s", flag_help_line(scope, each));
    }
    ingot_put(scope, document, "flags", listed);
}

static ingot_status find_component(ingot_scope *scope, const workspace *here, const char *name,
                                   component *found)
{
    const registry *plugins = here->compilation.plugins;
    ingot_names names = {0};
    for (size_t i = 0; i < plugins->components.count; i++) {
        *found = *plugins->components.items[i];
        INGOT_PUSH(scope, names, found->name);
        if (strcmp(found->name, name) != 0) {
            continue;
        }
        const ingot_materialization *loaded = NULL;
        if (found->descriptor == NULL) {
            INGOT_TRY(python_load_materialization(here->compilation.interpreter, scope, name,
                                                  found->file, &loaded));
            found->descriptor = loaded;
        }
        return INGOT_OK;
    }
    ingot_fail(scope, "unknown_plugin", "no plugin offers \"%s\"", name);
    ingot_suggest(scope, name, &names);
    return INGOT_FAILED;
}

int describe_one(invocation *call, const workspace *here, const char *name)
{
    component found;
    if (find_component(call->scope, here, name, &found) != INGOT_OK) {
        return command_refuse(call);
    }
    ingot_value *document = command_document(call);
    const ingot_value *facts = component_document(call->scope, &found);
    for (size_t i = 0; i < facts->items.count; i++) {
        INGOT_PUSH(call->scope, document->items, facts->items.items[i]);
    }
    console_print(call->console, "%s %s%s%s, from %s", component_kind_name(found.kind), name,
                  found.version != NULL ? " " : "", found.version != NULL ? found.version : "",
                  found.file);
    if (summary_of(&found) != NULL) {
        console_print(call->console, "%s", summary_of(&found));
    }
    if (found.kind == COMPONENT_MATERIALIZATION) {
        const ingot_materialization *policy = found.descriptor;
        add_options(call, document, "options", "Header keys of its own", policy->options);
        add_flags(call, document, &found);
    } else if (found.kind == COMPONENT_ADAPTER) {
        const ingot_adapter *adapter = found.descriptor;
        add_options(call, document, "options", "Header keys of its own", adapter->header_options);
        if (adapter->connection_options != NULL) {
            add_options(call, document, "connection_options", "Keys of a connection",
                        adapter->connection_options);
        }
    }
    return command_answer(call, document, EXIT_DONE);
}
