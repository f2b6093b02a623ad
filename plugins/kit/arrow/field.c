#include "arrow/field.h"

#include <stdlib.h>

#include "arrow/bytes.h"
#include "arrow/owner.h"

#define EXTENSION_NAME "ARROW:extension:name"
#define EXTENSION_DETAILS "ARROW:extension:metadata"
#define DECIMAL_AS_TEXT "ingot.decimal_as_text"
#define POSTGRES_TYPE "ingot.postgres_type"

/* A format that ends in a colon takes parameters. */
static const arrow_field formats[] = {
    {.format = "n", .family = INGOT_FAMILY_TEXT},
    {.format = "b", .family = INGOT_FAMILY_BOOLEAN},
    {.format = "c", .family = INGOT_FAMILY_INTEGER, .width = 1},
    {.format = "s", .family = INGOT_FAMILY_INTEGER, .width = 2},
    {.format = "i", .family = INGOT_FAMILY_INTEGER, .width = 4},
    {.format = "l", .family = INGOT_FAMILY_INTEGER, .width = 8},
    {.format = "C", .family = INGOT_FAMILY_INTEGER, .width = 1, .is_unsigned = true},
    {.format = "S", .family = INGOT_FAMILY_INTEGER, .width = 2, .is_unsigned = true},
    {.format = "I", .family = INGOT_FAMILY_INTEGER, .width = 4, .is_unsigned = true},
    {.format = "L", .family = INGOT_FAMILY_INTEGER, .width = 8, .is_unsigned = true},
    {.format = "f", .family = INGOT_FAMILY_FLOAT, .width = 4},
    {.format = "g", .family = INGOT_FAMILY_FLOAT, .width = 8},
    {.format = "d:", .family = INGOT_FAMILY_DECIMAL, .width = 16},
    {.format = "u", .family = INGOT_FAMILY_TEXT},
    {.format = "U", .family = INGOT_FAMILY_TEXT, .large_offsets = true},
    {.format = "z", .family = INGOT_FAMILY_BYTES},
    {.format = "Z", .family = INGOT_FAMILY_BYTES, .large_offsets = true},
    {.format = "w:", .family = INGOT_FAMILY_BYTES},
    {.format = "tdD", .family = INGOT_FAMILY_DATE, .width = 4},
    {.format = "tts", .family = INGOT_FAMILY_TIME, .width = 4, .ticks_per_second = 1},
    {.format = "ttm", .family = INGOT_FAMILY_TIME, .width = 4, .ticks_per_second = 1000},
    {.format = "ttu", .family = INGOT_FAMILY_TIME, .width = 8, .ticks_per_second = 1000000},
    {.format = "ttn", .family = INGOT_FAMILY_TIME, .width = 8, .ticks_per_second = 1000000000},
    {.format = "tss:", .family = INGOT_FAMILY_TIMESTAMP, .width = 8, .ticks_per_second = 1},
    {.format = "tsm:", .family = INGOT_FAMILY_TIMESTAMP, .width = 8, .ticks_per_second = 1000},
    {.format = "tsu:", .family = INGOT_FAMILY_TIMESTAMP, .width = 8, .ticks_per_second = 1000000},
    {.format = "tsn:",
     .family = INGOT_FAMILY_TIMESTAMP,
     .width = 8,
     .ticks_per_second = 1000000000},
    {.format = "tin", .family = INGOT_FAMILY_INTERVAL, .width = 16},
    {.format = "+l", .family = INGOT_FAMILY_LIST},
    {.format = "+L", .family = INGOT_FAMILY_LIST, .large_offsets = true},
    {.format = "+w:", .family = INGOT_FAMILY_LIST},
};

/* Reads "precision,scale[,bits]". */
static bool read_decimal(arrow_field *field, const char *parameters)
{
    char *end = NULL;
    const long precision = strtol(parameters, &end, 10);
    const long scale = *end == ',' ? strtol(end + 1, &end, 10) : -1;
    const long bits = *end == ',' ? strtol(end + 1, &end, 10) : 128;
    if (precision < 1 || precision > ARROW_MOST_DIGITS || scale < 0 || scale > precision ||
        (bits != 32 && bits != 64 && bits != 128)) {
        return false;
    }
    field->precision = (int32_t)precision;
    field->scale = (int32_t)scale;
    field->width = (int32_t)bits / 8;
    return true;
}

static bool read_parameters(arrow_field *field, const char *parameters)
{
    if (field->family == INGOT_FAMILY_DECIMAL) {
        return read_decimal(field, parameters);
    }
    if (field->family == INGOT_FAMILY_TIMESTAMP) {
        field->family = *parameters == '\0' ? INGOT_FAMILY_TIMESTAMP : INGOT_FAMILY_TIMESTAMP_TZ;
        return true;
    }
    field->width = (int32_t)strtol(parameters, NULL, 10);
    return field->width > 0;
}

arrow_field *arrow_new_field(ingot_scope *scope, const char *name, const char *format)
{
    arrow_field *field = INGOT_NEW(scope, arrow_field);
    const char *colon = strchr(format, ':');
    const char *stem =
        colon != NULL ? ingot_copy_bytes(scope, format, (size_t)(colon + 1 - format)) : format;

    for (size_t i = 0; i < INGOT_COUNT(formats); i++) {
        if (ingot_equal(formats[i].format, stem)) {
            *field = formats[i];
            if (colon != NULL && !read_parameters(field, colon + 1)) {
                field->family = INGOT_FAMILY_OTHER;
            }
            break;
        }
    }
    field->name = ingot_copy(scope, name != NULL ? name : "");
    field->format = ingot_copy(scope, format);
    return field;
}

/* Metadata is a count, then keys and values, each after its length. */
static int32_t take_count(const char **metadata)
{
    int32_t count = 0;
    memcpy(&count, *metadata, sizeof count);
    *metadata += sizeof count;
    return count;
}

static const char *take_text(ingot_scope *scope, const char **metadata)
{
    const size_t length = (size_t)take_count(metadata);
    *metadata += length;
    return ingot_copy_bytes(scope, *metadata - length, length);
}

static const ingot_value *read_metadata(ingot_scope *scope, const char *metadata)
{
    if (metadata == NULL) {
        return NULL;
    }
    ingot_value *entries = ingot_new_value(scope, INGOT_MAPPING);
    for (int32_t left = take_count(&metadata); left > 0; left--) {
        const char *key = take_text(scope, &metadata);
        ingot_put_text(scope, entries, key, take_text(scope, &metadata));
    }
    return entries;
}

/* An opaque type means nothing without its vendor, except that DuckDB's 128-bit integers, which
 * any sum of integers gives, are plain two's complement. */
static void read_opaque(arrow_field *field, const char *details)
{
    field->is_unsigned = strstr(details, "\"uhugeint\"") != NULL;
    const bool integer = field->is_unsigned || strstr(details, "\"hugeint\"") != NULL;
    field->family = integer && field->width == 16 ? INGOT_FAMILY_INTEGER : INGOT_FAMILY_OTHER;
}

static void read_extension(arrow_field *field, const ingot_value *metadata)
{
    const bool text = field->family == INGOT_FAMILY_TEXT;
    if (text && ingot_get(metadata, DECIMAL_AS_TEXT) != NULL) {
        field->family = INGOT_FAMILY_DECIMAL;
    } else if (text && ingot_is(metadata, EXTENSION_NAME, "arrow.json")) {
        field->family = INGOT_FAMILY_JSON;
    } else if (field->width == 16 && ingot_is(metadata, EXTENSION_NAME, "arrow.uuid")) {
        field->family = INGOT_FAMILY_UUID;
    } else if (field->width == 1 && ingot_is(metadata, EXTENSION_NAME, "arrow.bool8")) {
        field->family = INGOT_FAMILY_BOOLEAN;
    } else if (ingot_is(metadata, EXTENSION_NAME, "arrow.opaque")) {
        read_opaque(field, ingot_get_text(metadata, EXTENSION_DETAILS, ""));
    }
}

static arrow_field *read_field(ingot_scope *scope, const struct ArrowSchema *schema)
{
    arrow_field *field = arrow_new_field(scope, schema->name, schema->format);
    const ingot_value *metadata = read_metadata(scope, schema->metadata);

    field->postgres_type = ingot_get_text(metadata, POSTGRES_TYPE, NULL);
    if (field->family == INGOT_FAMILY_LIST) {
        field->element = read_field(scope, schema->children[0]);
    } else if (schema->dictionary != NULL) {
        field->family = INGOT_FAMILY_OTHER;
    } else {
        read_extension(field, metadata);
    }
    return field;
}

arrow_fields arrow_read_schema(ingot_scope *scope, const struct ArrowSchema *schema)
{
    arrow_fields fields = {0};
    for (int64_t i = 0; i < schema->n_children; i++) {
        INGOT_PUSH(scope, fields, read_field(scope, schema->children[i]));
    }
    return fields;
}

static const char *write_metadata(ingot_scope *scope, const arrow_field *field)
{
    const char *const entries[][2] = {
        {EXTENSION_NAME, field->family == INGOT_FAMILY_UUID ? "arrow.uuid" : NULL},
        {EXTENSION_NAME, field->family == INGOT_FAMILY_JSON ? "arrow.json" : NULL},
        {DECIMAL_AS_TEXT, arrow_is_loose_decimal(field) ? "true" : NULL},
        {POSTGRES_TYPE, field->postgres_type},
    };
    int32_t count = 0;
    arrow_bytes metadata = arrow_new_bytes(scope, sizeof count);

    arrow_extend(&metadata, sizeof count);
    for (size_t i = 0; i < INGOT_COUNT(entries); i++) {
        for (size_t part = 0; part < 2 && entries[i][1] != NULL; part++) {
            const int32_t length = (int32_t)strlen(entries[i][part]);
            arrow_put(&metadata, &length, sizeof length);
            arrow_put(&metadata, entries[i][part], (size_t)length);
        }
        count += entries[i][1] != NULL;
    }
    return count == 0 ? NULL : memcpy(metadata.data, &count, sizeof count);
}

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release != NULL) {
            schema->children[i]->release(schema->children[i]);
        }
    }
    schema->release = NULL;
    arrow_let_go(schema->private_data);
}

static void write_field(arrow_owner *owner, const arrow_field *field, arrow_field *const *children,
                        size_t count, struct ArrowSchema *schema)
{
    ingot_scope *scope = owner->scope;
    *schema = (struct ArrowSchema){
        .format = ingot_copy(scope, field->format),
        .name = ingot_copy(scope, field->name),
        .metadata = write_metadata(scope, field),
        .flags = ARROW_FLAG_NULLABLE,
        .n_children = (int64_t)count,
        .children = ingot_allocate(scope, count * sizeof(struct ArrowSchema *)),
        .release = release_schema,
        .private_data = arrow_hold(owner),
    };
    for (size_t i = 0; i < count; i++) {
        schema->children[i] = INGOT_NEW(scope, struct ArrowSchema);
        write_field(owner, children[i], &children[i]->element, children[i]->element != NULL,
                    schema->children[i]);
    }
}

void arrow_write_schema(ingot_scope *parent, const arrow_fields *fields, struct ArrowSchema *schema)
{
    const arrow_field record = {.name = "", .format = "+s"};
    write_field(arrow_new_owner(ingot_open_scope(parent)), &record, fields->items, fields->count,
                schema);
}
