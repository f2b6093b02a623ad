#include "plugin/descriptors.h"

typedef struct requirement {
    const char *field;
    bool met;
} requirement;

#define REQUIRE_IF(condition, field) ((requirement){#field, !(condition) || self->field})
#define REQUIRE(field) REQUIRE_IF(true, field)

static const char *find_unmet(ingot_scope *scope, const requirement *requirements, size_t count)
{
    ingot_names unmet = {0};
    for (size_t i = 0; i < count; i++) {
        if (!requirements[i].met) {
            INGOT_PUSH(scope, unmet, requirements[i].field);
        }
    }
    return unmet.count == 0 ? NULL
                            : ingot_format(scope, "lacks: %s", ingot_join(scope, &unmet, ", "));
}

/* It steps by each entry's own `size`, since a plugin's entries may be shorter than the host's. */
static const char *find_flawed_option(ingot_scope *scope, const ingot_option *table)
{
    for (const ingot_option *entry = table; entry != NULL && entry->name != NULL;
         entry = (const ingot_option *)((const char *)entry + entry->size)) {
        if (!INGOT_HAS(entry, required) || entry->type < 0 || entry->type > INGOT_OPTION_ANY) {
            return ingot_format(scope, "has an option \"%s\" that INGOT_OPTION did not make",
                                entry->name);
        }
    }
    return NULL;
}

static const ingot_flag *next_flag(const ingot_flag *entry)
{
    return (const ingot_flag *)((const char *)entry + entry->size);
}

static const char *find_flawed_flag(ingot_scope *scope, const ingot_flag *table)
{
    for (const ingot_flag *entry = table; entry != NULL && entry->name != NULL;
         entry = next_flag(entry)) {
        const char *name = entry->name;
        const char *flaw = NULL;
        if (!INGOT_HAS(entry, help) || entry->type < 0 || entry->type > INGOT_FLAG_INTEGER) {
            flaw = "that INGOT_FLAG did not make";
        } else if (name[0] < 'a' ||
                   name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")] != '\0') {
            flaw = "that is not a lower-case letter followed by letters, digits and hyphens";
        } else if ((entry->traits & (INGOT_FOR_BUILD | INGOT_FOR_REFRESH)) == 0) {
            flaw = "with neither INGOT_FOR_BUILD nor INGOT_FOR_REFRESH";
        }
        if (flaw != NULL) {
            return ingot_format(scope, "has a flag \"%s\" %s", name, flaw);
        }
    }
    return NULL;
}

declared_flags descriptor_list_flags(ingot_scope *scope, const ingot_materialization *self)
{
    declared_flags flags = {0};
    for (const ingot_flag *entry = self->flags; entry != NULL && entry->name != NULL;
         entry = next_flag(entry)) {
        INGOT_PUSH(scope, flags, INGOT_CLONE(scope, ingot_flag, entry));
    }
    return flags;
}

static const char *check_materialization(ingot_scope *scope, const ingot_materialization *self)
{
    const char *flaw = find_unmet(scope, &REQUIRE(materialize), 1);
    flaw = flaw != NULL ? flaw : find_flawed_flag(scope, self->flags);
    return flaw != NULL ? flaw : find_flawed_option(scope, self->options);
}

static const char *check_adapter(ingot_scope *scope, const ingot_adapter *self)
{
    const requirement requirements[] = {
        REQUIRE(dialect),
        REQUIRE(default_schema),
        REQUIRE(name_limit),
        REQUIRE(open),
        REQUIRE(close),
        REQUIRE(connect),
        REQUIRE(disconnect),
        REQUIRE(cancel),
        REQUIRE(execute),
        REQUIRE(begin),
        REQUIRE(commit),
        REQUIRE(rollback),
        REQUIRE(open_state),
        REQUIRE(read_records),
        REQUIRE(write_record),
        REQUIRE(claim),
        REQUIRE(release),
        REQUIRE(find_blockers),
        REQUIRE(describe),
        REQUIRE(inspect),
        REQUIRE(resolve),
        REQUIRE(list_dependents),
        REQUIRE(widen),
        REQUIRE(match_nulls),
        REQUIRE(ensure_schema),
        REQUIRE(stage),
        REQUIRE(publish),
        REQUIRE(fit),
        REQUIRE(write),
        REQUIRE(drop),
        REQUIRE(rename),
        REQUIRE(export_rows),
        REQUIRE(import_rows),
        REQUIRE_IF(self->capabilities & INGOT_CAN_READ_FILES, read_files),
        REQUIRE_IF(self->capabilities & INGOT_CAN_NATIVE_VIEW, refresh_native_view),
        REQUIRE_IF(self->capabilities & INGOT_CAN_CAPTURE, capture),
    };
    const char *flaw = find_unmet(scope, requirements, INGOT_COUNT(requirements));
    flaw = flaw != NULL ? flaw : find_flawed_option(scope, self->connection_options);
    return flaw != NULL ? flaw : find_flawed_option(scope, self->header_options);
}

static const char *check_language(ingot_scope *scope, const ingot_language *self)
{
    const requirement requirements[] = {REQUIRE(start), REQUIRE(stop),
                                        REQUIRE(load_materialization), REQUIRE(call)};
    return find_unmet(scope, requirements, INGOT_COUNT(requirements));
}

static const char *check_function(ingot_scope *scope, const ingot_native_function *self)
{
    const requirement requirements[] = {REQUIRE(signature), REQUIRE(address)};
    return find_unmet(scope, requirements, INGOT_COUNT(requirements));
}

const char *descriptor_find_flaw(ingot_scope *scope, component_kind kind, const void *descriptor)
{
    switch (kind) {
    case COMPONENT_MATERIALIZATION:
        return check_materialization(scope, descriptor);
    case COMPONENT_ADAPTER:
        return check_adapter(scope, descriptor);
    case COMPONENT_LANGUAGE:
        return check_language(scope, descriptor);
    case COMPONENT_FUNCTION:
        break;
    }
    return check_function(scope, descriptor);
}
