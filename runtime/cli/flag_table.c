#include "cli/flag_table.h"

#include "base/text.h"
#include "plugin/descriptors.h"

static const flag own_flags[] = {
    {"project-dir", 0, INGOT_FLAG_TEXT, "DIR", "the project (default: the nearest one upward)"},
    {"target", 0, INGOT_FLAG_TEXT, "NAME", "the target to use"},
    {"vars", 0, INGOT_FLAG_TEXT, "JSON", "values for vars, over the project's"},
    {"dialect", 0, INGOT_FLAG_TEXT, "NAME",
     "what a Rivet or Lakehouse Plumber project's SQL is in"},
    {"json", 0, INGOT_FLAG_SWITCH, NULL, "print one JSON document and nothing else"},
    {"verbose", 'v', INGOT_FLAG_SWITCH, NULL, "also show each statement"},
    {"quiet", 'q', INGOT_FLAG_SWITCH, NULL, "show only warnings and errors"},
    {"no-color", 0, INGOT_FLAG_SWITCH, NULL, "use no colour"},
    {"help", 'h', INGOT_FLAG_SWITCH, NULL, "show help"},
    {"version", 0, INGOT_FLAG_SWITCH, NULL, "show the version"},

    {"select", 's', FLAG_LIST, "SELECTOR", "only these: name, glob, tag:t, path:p, +x, x+, a~b"},
    {"exclude", 0, FLAG_LIST, "SELECTOR", "leave these out"},
    {"full-refresh", 0, INGOT_FLAG_SWITCH, NULL, "rebuild incremental models from the start"},
    {"concurrency", 0, INGOT_FLAG_COUNT, "N", "how many models run at once"},
    {"fail-fast", 0, INGOT_FLAG_SWITCH, NULL, "cancel the rest at the first failure"},
    {"no-audits", 0, INGOT_FLAG_SWITCH, NULL, "publish without running audits"},
    {"retry", 0, INGOT_FLAG_SWITCH, NULL, "only what failed or was skipped in the last build"},
    {"drop-dependents", 0, INGOT_FLAG_SWITCH, NULL, "drop views that no longer fit a model"},
    {"adopt", 0, INGOT_FLAG_SWITCH, NULL, "take over what this project and target did not build"},
    {"allow-published-ddl", 0, INGOT_FLAG_SWITCH, NULL,
     "confirm that subscribers have the new DDL"},
    {"keep-staging", 0, INGOT_FLAG_SWITCH, NULL, "keep a failed model's staging tables"},
    /* The host reads these for any materialization that uses its cursors or keeps history. */
    {"start-cursor-ts", 0, INGOT_FLAG_TIME, "TIME", "start of the window for timestamp cursors"},
    {"end-cursor-ts", 0, INGOT_FLAG_TIME, "TIME", "its end, inclusive"},
    {"start-cursor-int", 0, INGOT_FLAG_INTEGER, "N", "start of the window for integer cursors"},
    {"end-cursor-int", 0, INGOT_FLAG_INTEGER, "N", "its end, inclusive"},
    {"allow-snapshot-full-refresh", 0, INGOT_FLAG_SWITCH, NULL,
     "confirm discarding a snapshot's history"},

    {"format", 0, INGOT_FLAG_TEXT, "FORMAT", "how to print the result"},
    {"yes", 0, INGOT_FLAG_SWITCH, NULL, "drop what is listed"},
    {"due", 0, INGOT_FLAG_SWITCH, NULL, "only the views whose time has come"},
    {"watch", 0, INGOT_FLAG_SWITCH, NULL, "keep refreshing views as they fall due"},
    {"lang", 0, INGOT_FLAG_TEXT, "c|python", "the language of a new plugin"},
    {"model", 0, INGOT_FLAG_TEXT, "NAME", "test with this model's header and query"},
    {"to", 0, INGOT_FLAG_TEXT, "DIR", "where to write the project"},
    {"include-tests", 0, INGOT_FLAG_SWITCH, NULL, "run Lakehouse Plumber test actions as audits"},
};

flag_table flag_table_new(ingot_scope *scope)
{
    flag_table self = {0};
    flag *copies = memcpy(ingot_allocate(scope, sizeof own_flags), own_flags, sizeof own_flags);
    for (size_t i = 0; i < INGOT_COUNT(own_flags); i++) {
        INGOT_PUSH(scope, self, &copies[i]);
    }
    return self;
}

flag *flag_table_find(const flag_table *self, const char *name)
{
    for (size_t i = 0; i < self->count; i++) {
        if (strcmp(self->items[i]->name, name) == 0) {
            return self->items[i];
        }
    }
    return NULL;
}

flag *flag_of_plugin(ingot_scope *scope, const ingot_flag *declared, const char *file)
{
    flag *made = INGOT_NEW(scope, flag);
    *made = (flag){.name = declared->name,
                   .type = declared->type,
                   .help = declared->help != NULL ? declared->help : "",
                   .traits = declared->traits,
                   .plugin = file};
    if (declared->type != INGOT_FLAG_SWITCH) {
        made->value = declared->value != NULL ? declared->value : "VALUE";
    }
    return made;
}

static ingot_status add_flag(ingot_scope *scope, flag_table *self, flag *added)
{
    flag *taken = flag_table_find(self, added->name);
    if (taken == NULL) {
        INGOT_PUSH(scope, *self, added);
        return INGOT_OK;
    }
    if (taken->plugin != NULL && taken->type == added->type) {
        taken->traits |= added->traits;
        return INGOT_OK;
    }
    ingot_fail(scope, "invalid_plugin", "plugin \"%s\" declares --%s, which is taken",
               added->plugin, added->name);
    if (taken->plugin != NULL) {
        ingot_detail(scope, "%s gives it another type", taken->plugin);
    }
    return ingot_hint(scope, "rename the flag, and build the plugin again");
}

ingot_status flag_table_add_plugins(ingot_scope *scope, flag_table *self, const registry *plugins)
{
    for (size_t i = 0; i < plugins->components.count; i++) {
        const component *each = plugins->components.items[i];
        if (each->kind != COMPONENT_MATERIALIZATION || each->descriptor == NULL) {
            continue;
        }
        const declared_flags declared = descriptor_list_flags(scope, each->descriptor);
        for (size_t j = 0; j < declared.count; j++) {
            INGOT_TRY(add_flag(scope, self, flag_of_plugin(scope, declared.items[j], each->file)));
        }
    }
    return INGOT_OK;
}

ingot_names flag_table_names(ingot_scope *scope, const flag_table *self, const command *chosen)
{
    ingot_names names = text_split(scope, chosen != NULL ? chosen->flags : NULL, ' ');
    for (size_t i = 0; chosen != NULL && i < self->count; i++) {
        if ((self->items[i]->traits & chosen->plugin_flags) != 0) {
            INGOT_PUSH(scope, names, self->items[i]->name);
        }
    }
    return names;
}

const char *flag_help_line(ingot_scope *scope, const flag *which)
{
    const char *letter = which->letter != 0 ? ingot_format(scope, "-%c,", which->letter) : "   ";
    const char *form = ingot_format(scope, "%s --%s %s", letter, which->name,
                                    which->value != NULL ? which->value : "");
    return ingot_format(scope, "  %-35s %s", form, which->help);
}
