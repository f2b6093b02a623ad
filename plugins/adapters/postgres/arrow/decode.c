/* From COPY's binary rows to Arrow. */
#include "arrow/binary.h"

#include "arrow/stream.h"

#define MALFORMED "a value in a form that is not understood"

static postgres_reader take_bytes(postgres_reader *reader, size_t length)
{
    if (length > reader->left) {
        *reader = (postgres_reader){reader->next, 0, true};
        return *reader;
    }
    reader->next += length;
    reader->left -= length;
    return (postgres_reader){reader->next - length, length, false};
}

/* A signed integer of 2, 4 or 8 bytes. */
static inline int64_t take_integer(postgres_reader *reader, size_t width)
{
    const postgres_reader bytes = take_bytes(reader, width);
    uint64_t value = 0;
    if (!bytes.overrun) {
        memcpy(&value, bytes.next, width);
    }
    return (int64_t)be64toh(value) >> (64 - 8 * width);
}

static void add_integer(arrow_column *column, int64_t value)
{
    if (column->field->width == 2) {
        arrow_add_value(column, &(int16_t){(int16_t)value}, 2);
    } else if (column->field->width == 4) {
        arrow_add_value(column, &(int32_t){(int32_t)value}, 4);
    } else {
        arrow_add_value(column, &value, 8);
    }
}

static const char *decode_moment(postgres_reader *value, arrow_column *column)
{
    const bool date = column->field->family == INGOT_FAMILY_DATE;
    const int64_t greatest = date ? INT32_MAX : INT64_MAX;
    const int64_t epoch = date ? POSTGRES_EPOCH_DAYS : POSTGRES_EPOCH_MICROSECONDS;
    const int64_t moment = date ? take_integer(value, 4) : take_integer(value, 8);

    if (moment == greatest || moment == -greatest - 1) {
        add_integer(column, moment > 0 ? greatest : -greatest);
    } else if (moment < greatest - epoch) {
        add_integer(column, moment + epoch);
    } else {
        return "a time after the year 294246";
    }
    return NULL;
}

static const char *decode_interval(postgres_reader *value, arrow_column *column)
{
    arrow_interval interval = {0};
    if (__builtin_mul_overflow(take_integer(value, 8), 1000, &interval.nanoseconds)) {
        return "an interval that is infinite, or of more than 2,562,047 hours";
    }
    interval.days = (int32_t)take_integer(value, 4);
    interval.months = (int32_t)take_integer(value, 4);
    arrow_add_value(column, &interval, sizeof interval);
    return NULL;
}

/* The column's type bounds the digits, so they fit. */
static const char *decode_decimal(postgres_reader *value, arrow_column *column)
{
    static const uint16_t powers[] = {1, 10, 100, 1000, 10000};
    const int64_t count = take_integer(value, 2);
    const int64_t weight = take_integer(value, 2);
    const uint16_t sign = (uint16_t)take_integer(value, 2);
    unsigned __int128 scaled = 0;

    take_integer(value, 2); /* the scale to display */
    if (sign != 0 && sign != POSTGRES_NUMERIC_NEGATIVE) {
        return "NaN in a decimal of fixed scale";
    }
    int64_t wanted = (weight + 1) * POSTGRES_NUMERIC_DIGITS + column->field->scale;
    for (int64_t i = 0; wanted > 0; i++, wanted -= POSTGRES_NUMERIC_DIGITS) {
        const uint16_t group = i < count ? (uint16_t)take_integer(value, 2) : 0;
        const int64_t used = wanted < POSTGRES_NUMERIC_DIGITS ? wanted : POSTGRES_NUMERIC_DIGITS;
        scaled = scaled * powers[used] + group / powers[POSTGRES_NUMERIC_DIGITS - used];
    }
    scaled = sign == 0 ? scaled : -scaled;
    arrow_add_value(column, &scaled, sizeof scaled);
    return NULL;
}

static const char *decode_value(postgres_reader *reader, arrow_column *column);

/* `bounds` holds a length and a lower bound for this dimension and each one below it. */
static const char *decode_dimension(postgres_reader bounds, postgres_reader *elements,
                                    arrow_column *column)
{
    const int64_t length = take_integer(&bounds, 4);
    if (take_integer(&bounds, 4) != 1) {
        return "an array whose subscripts do not start at 1";
    }
    if (length < 1 || (size_t)length > elements->left) {
        return MALFORMED;
    }
    if ((bounds.left > 0) != (column->element->element != NULL)) {
        return "arrays with different numbers of dimensions";
    }
    for (int64_t i = 0; i < length; i++) {
        const char *problem = bounds.left > 0 ? decode_dimension(bounds, elements, column->element)
                                              : decode_value(elements, column->element);
        if (problem != NULL) {
            return problem;
        }
    }
    arrow_add_list(column);
    return NULL;
}

static const char *decode_array(postgres_reader *value, arrow_column *column)
{
    const size_t dimensions = (uint32_t)take_integer(value, 4);

    take_bytes(value, 8); /* whether it has NULLs, and its element type */
    if (dimensions == 0) {
        arrow_add_list(column);
        return NULL;
    }
    return decode_dimension(take_bytes(value, dimensions * 8), value, column);
}

static const char *decode_present(postgres_reader *value, arrow_column *column)
{
    const size_t width = (size_t)column->field->width;

    switch (arrow_is_loose_decimal(column->field) ? INGOT_FAMILY_TEXT : column->field->family) {
    case INGOT_FAMILY_BOOLEAN: {
        const postgres_reader byte = take_bytes(value, 1);
        arrow_add_boolean(column, !byte.overrun && *byte.next != 0);
        return NULL;
    }
    case INGOT_FAMILY_INTEGER:
    case INGOT_FAMILY_FLOAT:
    case INGOT_FAMILY_TIME:
        add_integer(column, width == 8   ? take_integer(value, 8)
                            : width == 4 ? take_integer(value, 4)
                                         : take_integer(value, 2));
        return NULL;
    case INGOT_FAMILY_DECIMAL:
        return decode_decimal(value, column);
    case INGOT_FAMILY_DATE:
    case INGOT_FAMILY_TIMESTAMP:
    case INGOT_FAMILY_TIMESTAMP_TZ:
        return decode_moment(value, column);
    case INGOT_FAMILY_INTERVAL:
        return decode_interval(value, column);
    case INGOT_FAMILY_LIST:
        return decode_array(value, column);
    default:
        arrow_add_value(column, value->next, value->left);
        take_bytes(value, width == 0 ? value->left : width);
        return NULL;
    }
}

static const char *decode_value(postgres_reader *reader, arrow_column *column)
{
    const int64_t length = take_integer(reader, 4);
    if (length < 0) {
        arrow_add_null(column);
        return NULL;
    }
    postgres_reader value = take_bytes(reader, (size_t)length);
    const char *problem = decode_present(&value, column);
    /* Bytes that are left over belong to a wider type than the one that was read. */
    return reader->overrun || value.overrun || (problem == NULL && value.left > 0) ? MALFORMED
                                                                                   : problem;
}

ingot_status postgres_decode_row(ingot_scope *scope, postgres_reader *rows, arrow_batch *batch)
{
    const bool fits = take_integer(rows, 2) == (int64_t)batch->count;
    for (size_t i = 0; i < batch->count; i++) {
        const char *problem = fits ? decode_value(rows, &batch->columns[i]) : MALFORMED;
        if (problem != NULL) {
            return arrow_refuse_value(scope, batch->columns[i].field->name, problem);
        }
    }
    return INGOT_OK;
}

static void deepen(ingot_scope *scope, arrow_field *list, int64_t dimensions)
{
    for (; dimensions > 1; dimensions--, list = list->element) {
        if (list->element->element == NULL) {
            arrow_field *inner = arrow_new_field(scope, "item", "+l");
            inner->element = list->element;
            list->element = inner;
        }
    }
}

void postgres_note_dimensions(ingot_scope *scope, postgres_reader *rows, arrow_fields *fields)
{
    take_integer(rows, 2);
    for (size_t i = 0; i < fields->count; i++) {
        const int64_t length = take_integer(rows, 4);
        postgres_reader value = take_bytes(rows, length < 0 ? 0 : (size_t)length);
        const int64_t dimensions = take_integer(&value, 4);
        if (fields->items[i]->element != NULL && dimensions <= POSTGRES_MOST_DIMENSIONS) {
            deepen(scope, fields->items[i], dimensions);
        }
    }
}
