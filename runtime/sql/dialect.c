#include "sql/dialect.h"

#define FIELD(name, postgres)                                                                      \
    {                                                                                              \
#name, offsetof(ingot_dialect, name), postgres                                             \
    }

static const struct {
    const char *name;
    size_t offset;
    const char *postgres;
} fields[] = {
    FIELD(text, "TEXT"),
    FIELD(varchar, "VARCHAR"),
    FIELD(double_precision, "DOUBLE PRECISION"),
    FIELD(numeric, "NUMERIC"),
    FIELD(time, "TIME"),
    FIELD(timestamp, "TIMESTAMP"),
    FIELD(timestamp_tz, "TIMESTAMP WITH TIME ZONE"),
    FIELD(interval, "INTERVAL"),
    FIELD(bytes, "BYTEA"),
    FIELD(uuid, "UUID"),
    FIELD(json, "JSON"),
    FIELD(list, "{1}[]"),
    FIELD(list_mark, "["),

    FIELD(count_where, "count(*) FILTER (WHERE {1})"),
    FIELD(is_true, "({1} IS TRUE)"),
    FIELD(is_not_true, "({1} IS NOT TRUE)"),
    FIELD(greatest, "GREATEST({*})"),
    FIELD(least, "LEAST({*})"),
    /* A string with no type is read as the other side's, without being rounded to its size. */
    FIELD(literal, "{1}"),
    FIELD(row, "ROW({*})"),

    FIELD(ltrim, "ltrim({1}, {2})"),
    FIELD(rtrim, "rtrim({1}, {2})"),
    FIELD(split_part, "split_part({1}, {2}, {3})"),
    FIELD(padded, "concat({1})"),
    FIELD(is_listed, "({1} IN (SELECT unnest(string_to_array({2}, ' '))))"),
    FIELD(md5, "md5({1})"),
    FIELD(values_text, "CAST(ROW({*}) AS VARCHAR)"),
    FIELD(row_text, "CAST({1} AS VARCHAR)"),

    FIELD(instant, "CAST({1} AS TIMESTAMP WITH TIME ZONE)"),
    FIELD(from_utc, "({1} AT TIME ZONE 'UTC')"),
    FIELD(utc_offset, "extract(timezone FROM to_timestamp({1}))"),
    FIELD(date_trunc, "DATE_TRUNC({1}, {2})"),
    FIELD(add_time, "({1} + ({2}) * INTERVAL '1 {3}')"),
    FIELD(shift_time, "({1} + INTERVAL '{2} months {3} days {4} microseconds')"),
    FIELD(move_back, "({1} - ({2} - {3}))"),
    FIELD(days_between, "({1} - {2})"),
    FIELD(epoch, "DATE_PART('epoch', {1})"),

    FIELD(materialized, "AS MATERIALIZED"),
    FIELD(page, "LIMIT {1} OFFSET {2}"),

    FIELD(series, "generate_series({1}, {2}, {3}) AS series ({4})"),
    FIELD(elements, "(SELECT unnest({2}) AS {2} FROM {1} AS lists) AS elements"),
};

const char *dialect_template(const ingot_dialect *dialect, const char *name, size_t length)
{
    for (size_t i = 0; i < INGOT_COUNT(fields); i++) {
        if (strncmp(fields[i].name, name, length) != 0 || fields[i].name[length] != '\0') {
            continue;
        }
        const char *own = NULL;
        if (dialect != NULL && dialect->size > fields[i].offset) {
            memcpy((void *)&own, (const char *)dialect + fields[i].offset, sizeof own);
        }
        return own != NULL ? own : fields[i].postgres;
    }
    return NULL;
}

const char *dialect_type(const ingot_dialect *dialect, const char *type)
{
    for (size_t i = 0; fields[i].offset < offsetof(ingot_dialect, list); i++) {
        if (strcmp(fields[i].postgres, type) == 0) {
            return dialect_template(dialect, fields[i].name, strlen(fields[i].name));
        }
    }
    return type;
}
