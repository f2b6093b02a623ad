/* From Arrow to COPY's binary rows. */
#include "arrow/binary.h"

#include "arrow/stream.h"
#include "wire/builtin_types.h"

#define TOO_FINE "a time finer than a microsecond"

/* Types */

static postgres_storage store_integer(const arrow_field *field)
{
    const int32_t width = field->is_unsigned ? field->width * 2 : field->width;
    if (width > 8) {
        return (postgres_storage){field->width == 8 ? "numeric(20,0)" : "numeric(39,0)",
                                  POSTGRES_NUMERIC};
    }
    return width == 8   ? (postgres_storage){"bigint", POSTGRES_INT8}
           : width == 4 ? (postgres_storage){"integer", POSTGRES_INT4}
                        : (postgres_storage){"smallint", POSTGRES_INT2};
}

static postgres_storage store_scalar(ingot_scope *scope, const arrow_field *field)
{
    static const postgres_storage by_family[] = {
        [INGOT_FAMILY_BOOLEAN] = {"boolean", POSTGRES_BOOL},
        [INGOT_FAMILY_FLOAT] = {"double precision", POSTGRES_FLOAT8},
        [INGOT_FAMILY_DECIMAL] = {"numeric", POSTGRES_NUMERIC},
        [INGOT_FAMILY_TEXT] = {"text", POSTGRES_TEXT},
        [INGOT_FAMILY_BYTES] = {"bytea", POSTGRES_BYTEA},
        [INGOT_FAMILY_DATE] = {"date", POSTGRES_DATE},
        [INGOT_FAMILY_TIME] = {"time", POSTGRES_TIME},
        [INGOT_FAMILY_TIMESTAMP] = {"timestamp", POSTGRES_TIMESTAMP},
        [INGOT_FAMILY_TIMESTAMP_TZ] = {"timestamptz", POSTGRES_TIMESTAMPTZ},
        [INGOT_FAMILY_INTERVAL] = {"interval", POSTGRES_INTERVAL},
        [INGOT_FAMILY_UUID] = {"uuid", POSTGRES_UUID},
        /* jsonb would reorder keys and drop repeated ones. */
        [INGOT_FAMILY_JSON] = {"json", POSTGRES_JSON},
    };
    if (field->family == INGOT_FAMILY_INTEGER) {
        return store_integer(field);
    }
    if (field->family == INGOT_FAMILY_FLOAT && field->width == 4) {
        return (postgres_storage){"real", POSTGRES_FLOAT4};
    }
    if (field->family == INGOT_FAMILY_DECIMAL && field->precision > 0) {
        return (postgres_storage){
            ingot_format(scope, "numeric(%d,%d)", field->precision, field->scale),
            POSTGRES_NUMERIC};
    }
    return by_family[field->family];
}

/* A column that left PostgreSQL as one of these travels like another type, and must be told from
 * it on its return. */
static Oid find_variant(const char *type, Oid usual)
{
    static const postgres_storage variants[] = {
        {"character varying", POSTGRES_VARCHAR},
        {"character", POSTGRES_BPCHAR},
        {"bpchar", POSTGRES_BPCHAR},
        {"name", POSTGRES_NAME},
        {"jsonb", POSTGRES_JSONB},
    };
    for (size_t i = 0; i < INGOT_COUNT(variants); i++) {
        if (strncmp(type, variants[i].type, strlen(variants[i].type)) == 0) {
            return variants[i].innermost;
        }
    }
    return usual;
}

postgres_storage postgres_choose_storage(ingot_scope *scope, const arrow_field *field)
{
    postgres_storage storage = store_scalar(scope, arrow_innermost(field));
    if (field->postgres_type != NULL) {
        storage.type = field->postgres_type;
        storage.innermost = find_variant(storage.type, storage.innermost);
    } else if (field->element != NULL) {
        storage.type = ingot_format(scope, "%s[]", storage.type);
    }
    return storage;
}

/* Values */

static inline void store(char *where, int64_t value, size_t width)
{
    const uint64_t bytes = htobe64((uint64_t)value << (64 - 8 * width));
    memcpy(where, &bytes, width);
}

static inline void put_integer(postgres_encoder *encoder, int64_t value, size_t width)
{
    store(arrow_extend(&encoder->output, width), value, width);
}

/* The group of four digits that is `weight` groups to the left of the point. */
static int64_t group_at(const char *digits, int64_t whole, int64_t scale, int64_t weight)
{
    int64_t group = 0;
    for (int64_t i = POSTGRES_NUMERIC_DIGITS - 1; i >= 0; i--) {
        const int64_t power = weight * POSTGRES_NUMERIC_DIGITS + i;
        const bool written = power < whole && power >= -scale;
        group = group * 10 + (written ? digits[whole - power - (power >= 0)] - '0' : 0);
    }
    return group;
}

/* The server itself strips zeros from both ends. */
static const char *encode_numeric(postgres_encoder *encoder, const char *text)
{
    const bool negative = *text == '-';
    const char *digits = text + negative;
    const int64_t whole = (int64_t)strspn(digits, "0123456789");
    const int64_t scale =
        digits[whole] == '.' ? (int64_t)strspn(digits + whole + 1, "0123456789") : 0;
    const int64_t above = (whole + POSTGRES_NUMERIC_DIGITS - 1) / POSTGRES_NUMERIC_DIGITS;
    const int64_t below = (scale + POSTGRES_NUMERIC_DIGITS - 1) / POSTGRES_NUMERIC_DIGITS;
    int64_t sign = negative ? POSTGRES_NUMERIC_NEGATIVE : 0;

    if (whole == 0 && strcmp(digits, "Infinity") == 0) {
        sign = negative ? POSTGRES_NUMERIC_MINUS_INFINITY : POSTGRES_NUMERIC_INFINITY;
    } else if (whole == 0 && strcmp(digits, "NaN") == 0) {
        sign = POSTGRES_NUMERIC_NAN;
    } else if (whole == 0 || digits[whole + scale + (scale > 0)] != '\0') {
        return "a decimal that is not written in plain digits";
    }
    put_integer(encoder, above + below, 2);
    put_integer(encoder, above - 1, 2);
    put_integer(encoder, sign, 2);
    put_integer(encoder, scale, 2);
    for (int64_t weight = above - 1; weight >= -below; weight--) {
        put_integer(encoder, group_at(digits, whole, scale, weight), 2);
    }
    return NULL;
}

static const char *encode_time(postgres_encoder *encoder, const arrow_field *field, int64_t ticks)
{
    const int64_t epoch = field->family == INGOT_FAMILY_TIME ? 0 : POSTGRES_EPOCH_MICROSECONDS;
    int64_t per_second = field->ticks_per_second;

    if (arrow_infinity(field, ticks) != 0) {
        put_integer(encoder, ticks > 0 ? INT64_MAX : INT64_MIN, 8);
        return NULL;
    }
    if (per_second > ARROW_MICROSECONDS) {
        if (ticks % 1000 != 0) {
            return TOO_FINE;
        }
        ticks /= 1000;
        per_second /= 1000;
    }
    if (__builtin_mul_overflow(ticks, ARROW_MICROSECONDS / per_second, &ticks) ||
        __builtin_sub_overflow(ticks, epoch, &ticks) || ticks == INT64_MIN) {
        return "a time outside PostgreSQL's range";
    }
    put_integer(encoder, ticks, 8);
    return NULL;
}

static const char *encode_date(postgres_encoder *encoder, const arrow_field *field, int64_t days)
{
    if (arrow_infinity(field, days) != 0) {
        put_integer(encoder, days > 0 ? INT32_MAX : INT32_MIN, 4);
        return NULL;
    }
    put_integer(encoder, days - POSTGRES_EPOCH_DAYS, 4);
    return days - POSTGRES_EPOCH_DAYS > INT32_MIN ? NULL : "a date outside PostgreSQL's range";
}

static const char *encode_interval(postgres_encoder *encoder, arrow_interval interval)
{
    put_integer(encoder, interval.nanoseconds / 1000, 8);
    put_integer(encoder, interval.days, 4);
    put_integer(encoder, interval.months, 4);
    return interval.nanoseconds % 1000 == 0 ? NULL : TOO_FINE;
}

static const char *encode_scalar(postgres_encoder *encoder, const arrow_field *field, Oid type,
                                 const struct ArrowArray *array, int64_t row)
{
    switch (type) {
    case POSTGRES_BOOL:
        put_integer(encoder, arrow_boolean(field, array, row), 1);
        return NULL;
    case POSTGRES_INT2:
        put_integer(encoder, arrow_integer(field, array, row), 2);
        return NULL;
    case POSTGRES_INT4:
    case POSTGRES_FLOAT4:
        put_integer(encoder, arrow_integer(field, array, row), 4);
        return NULL;
    case POSTGRES_INT8:
    case POSTGRES_FLOAT8:
        put_integer(encoder, arrow_integer(field, array, row), 8);
        return NULL;
    case POSTGRES_NUMERIC:
        encoder->digits.length = 0;
        arrow_append_text(&encoder->digits, field, array, row);
        return encode_numeric(encoder, encoder->digits.text);
    case POSTGRES_DATE:
        return encode_date(encoder, field, arrow_integer(field, array, row));
    case POSTGRES_TIME:
    case POSTGRES_TIMESTAMP:
    case POSTGRES_TIMESTAMPTZ:
        return encode_time(encoder, field, arrow_integer(field, array, row));
    case POSTGRES_INTERVAL:
        return encode_interval(encoder, arrow_interval_of(field, array, row));
    case POSTGRES_JSONB:
        put_integer(encoder, 1, 1); /* the format's version */
        break;
    default:
        break;
    }
    size_t length = 0;
    const char *bytes = arrow_bytes_of(field, array, row, &length);
    arrow_put(&encoder->output, bytes, length);
    return NULL;
}

static const char *encode_value(postgres_encoder *encoder, const arrow_field *field, Oid type,
                                const struct ArrowArray *array, int64_t row);

#define RAGGED "nested lists that are uneven, empty or NULL, which no PostgreSQL array can be"

/* `lengths` are those that this list, and each one below it, must have. */
static const char *encode_elements(postgres_encoder *encoder, const arrow_field *list, Oid type,
                                   const struct ArrowArray *array, int64_t row,
                                   const int64_t *lengths)
{
    const arrow_span span = arrow_extent(list, array, row);
    const struct ArrowArray *elements = array->children[0];
    const char *problem = arrow_is_null(array, row) || span.length != *lengths ? RAGGED : NULL;

    for (int64_t i = span.start; problem == NULL && i < span.start + span.length; i++) {
        problem = list->element->element != NULL
                      ? encode_elements(encoder, list->element, type, elements, i, lengths + 1)
                      : encode_value(encoder, list->element, type, elements, i);
    }
    return problem;
}

static const char *encode_array(postgres_encoder *encoder, const arrow_field *field, Oid type,
                                const struct ArrowArray *array, int64_t row)
{
    int64_t lengths[POSTGRES_MOST_DIMENSIONS] = {0};
    int64_t dimensions = 0;
    const struct ArrowArray *level = array;
    arrow_span first = {row, 1};

    for (const arrow_field *list = field; list->element != NULL; list = list->element) {
        if (dimensions == POSTGRES_MOST_DIMENSIONS) {
            return "lists nested more than six deep";
        }
        first = arrow_extent(list, level, first.start);
        if (first.length == 0 && dimensions > 0) {
            return RAGGED;
        }
        if (first.length == 0) {
            break;
        }
        lengths[dimensions++] = first.length;
        level = level->children[0];
    }
    put_integer(encoder, dimensions, 4);
    put_integer(encoder, 0, 4); /* the server finds the NULLs for itself */
    put_integer(encoder, type, 4);
    for (int64_t i = 0; i < dimensions; i++) {
        put_integer(encoder, lengths[i], 4);
        put_integer(encoder, 1, 4);
    }
    return encode_elements(encoder, field, type, array, row, lengths);
}

static const char *encode_value(postgres_encoder *encoder, const arrow_field *field, Oid type,
                                const struct ArrowArray *array, int64_t row)
{
    put_integer(encoder, -1, 4);
    if (arrow_is_null(array, row)) {
        return NULL;
    }
    const size_t start = encoder->output.length;
    const char *problem = field->element != NULL ? encode_array(encoder, field, type, array, row)
                                                 : encode_scalar(encoder, field, type, array, row);
    const size_t length = encoder->output.length - start;
    store(encoder->output.data + start - 4, (int64_t)length, 4);
    return length < 1U << 30 ? problem : "a value of a gigabyte or more";
}

/* Rows */

void postgres_encode_header(postgres_encoder *encoder)
{
    arrow_put(&encoder->output, POSTGRES_COPY_HEADER, sizeof POSTGRES_COPY_HEADER - 1);
}

ingot_status postgres_encode_row(postgres_encoder *encoder, const struct ArrowArray *batch,
                                 int64_t row)
{
    put_integer(encoder, (int64_t)encoder->fields.count, 2);
    for (size_t i = 0; i < encoder->fields.count; i++) {
        const arrow_field *field = encoder->fields.items[i];
        const char *problem = encode_value(encoder, field, encoder->types.items[i],
                                           batch->children[i], batch->offset + row);
        if (problem != NULL) {
            return arrow_refuse_value(encoder->output.scope, field->name, problem);
        }
    }
    return INGOT_OK;
}

void postgres_encode_trailer(postgres_encoder *encoder)
{
    put_integer(encoder, -1, 2);
}
