/*
 * Fields: an Arrow schema, read into the families of relation.h, and written from them.
 *
 * Arrow has no infinite date or timestamp, so the greatest integer of the type and its negative
 * stand for them, as they do in DuckDB.
 */
#pragma once

#include <ingot/arrow.h>
#include <ingot/relation.h>

enum { ARROW_MOST_DIGITS = 38 }; /* of a 128-bit decimal */

typedef struct arrow_field {
    const char *name;
    const char *format;
    int32_t family; /* INGOT_FAMILY_OTHER for a type that cannot be read */
    /* The bytes of a value, or the items of a fixed list. 0 for bits, and where offsets say. */
    int32_t width;
    bool large_offsets;
    bool is_unsigned;
    /* A decimal of no fixed scale, or of too many digits, travels as text and has no `width`. */
    int32_t precision;
    int32_t scale;
    int64_t ticks_per_second;  /* of a time or a timestamp */
    const char *postgres_type; /* what the column was, if it left PostgreSQL; otherwise NULL */
    struct arrow_field *element;
} arrow_field;

typedef INGOT_LIST(arrow_field *) arrow_fields;

/* A field of the family that `format` implies. Change the family for a UUID, JSON or a decimal
 * that travels as text; give a list its `element`. */
arrow_field *arrow_new_field(ingot_scope *scope, const char *name, const char *format);

/* The columns of a record batch's schema, which may be released afterwards. */
arrow_fields arrow_read_schema(ingot_scope *scope, const struct ArrowSchema *schema);

/* Writes the fields as a schema. That owns its memory, and outlives `parent`. */
void arrow_write_schema(ingot_scope *parent, const arrow_fields *fields,
                        struct ArrowSchema *schema);

/* The field itself, or the elements at the bottom of a list. */
static inline const arrow_field *arrow_innermost(const arrow_field *field)
{
    while (field->element != NULL) {
        field = field->element;
    }
    return field;
}

static inline bool arrow_is_loose_decimal(const arrow_field *field)
{
    return field->family == INGOT_FAMILY_DECIMAL && field->width == 0;
}
