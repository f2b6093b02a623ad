#include "hashes.h"

/* Up to so many values, each has a hash of its own. */
enum { MOST_SINGLE_VALUES = 100000 };

static bool is_time(const ingot_column *column)
{
    return column->family == INGOT_FAMILY_DATE || column->family == INGOT_FAMILY_TIME ||
           column->family == INGOT_FAMILY_TIMESTAMP || column->family == INGOT_FAMILY_TIMESTAMP_TZ;
}

static row_part describe_part(ingot_scope *scope, const ingot_names *names,
                              const ingot_columns *columns)
{
    row_part part = {.columns = *names, .is_time = true, .hashes = ""};
    ingot_buffer types = ingot_new_buffer(scope);
    for (size_t i = 0; i < names->count; i++) {
        const ingot_column *column = ingot_find_column(columns, names->items[i]);
        ingot_separate(&types, ", ");
        ingot_append(&types, column->type);
        part.is_time &= is_time(column);
    }
    part.types = types.text;
    return part;
}

hashed_rows hashes_lay_out(ingot_scope *scope, const ingot_columns *columns, size_t rows)
{
    const bool is_small = rows * columns->count <= MOST_SINGLE_VALUES;
    hashed_rows layout = {0};
    ingot_names rest = {0};
    for (size_t i = 0; i < columns->count; i++) {
        ingot_names alone = {0};
        if (is_small || i == 0 || is_time(columns->items[i])) {
            INGOT_PUSH(scope, alone, columns->items[i]->name);
            INGOT_PUSH(scope, layout.parts, describe_part(scope, &alone, columns));
        } else {
            INGOT_PUSH(scope, rest, columns->items[i]->name);
        }
    }
    if (rest.count > 0) {
        INGOT_PUSH(scope, layout.parts, describe_part(scope, &rest, columns));
    }
    return layout;
}

hashed_rows hashes_limit(ingot_scope *scope, const hashed_rows *rows, const ingot_columns *columns)
{
    hashed_rows limited = {.count = rows->count};
    for (size_t i = 0; i < rows->parts.count; i++) {
        const row_part part = rows->parts.items[i];
        bool is_whole = true;
        for (size_t j = 0; j < part.columns.count; j++) {
            is_whole &= ingot_find_column(columns, part.columns.items[j]) != NULL;
        }
        if (is_whole) {
            INGOT_PUSH(scope, limited.parts, part);
        }
    }
    return limited;
}

bool hashes_have_same_parts(ingot_scope *scope, const hashed_rows *left, const hashed_rows *right)
{
    bool same = left->parts.count == right->parts.count;
    for (size_t i = 0; same && i < left->parts.count; i++) {
        same = ingot_equal(ingot_sql(scope, "%N", &left->parts.items[i].columns),
                           ingot_sql(scope, "%N", &right->parts.items[i].columns));
    }
    return same;
}

/* A value keeps its text when its column is widened, as from 1 to 1.00, or from a date to a time.
 */
static const char *text_of(ingot_scope *scope, const ingot_column *given,
                           const ingot_column *hashed)
{
    const char *value = ingot_sql(scope, "%I", given->name);
    if (!ingot_equal(given->type, hashed->type)) {
        value = ingot_sql(scope, "CAST(%s AS %s)", value, hashed->type);
    }
    if (hashed->family == INGOT_FAMILY_DATE) {
        value = ingot_sql(scope, "CAST(%s AS %{timestamp})", value);
    }
    value = ingot_sql(scope, "CAST(%s AS %{varchar})", value);
    if (hashed->family != INGOT_FAMILY_DECIMAL && hashed->family != INGOT_FAMILY_FLOAT) {
        return value;
    }
    return ingot_sql(scope,
                     "CASE WHEN %s LIKE '%%.%%' AND %s NOT LIKE '%%e%%'"
                     " THEN %{rtrim}(%{rtrim}(%s, '0'), '.') ELSE %s END",
                     value, value, value, value);
}

static const char *hash_of(ingot_scope *scope, const row_set *set, const ingot_names *names)
{
    ingot_buffer values = ingot_new_buffer(scope);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        ingot_separate(&values, ", ");
        ingot_append(&values, text_of(scope, ingot_find_column(&set->relation->columns, name),
                                      ingot_find_column(&set->columns, name)));
    }
    return ingot_sql(scope, "%{md5}(%{values_text}(%s))", values.text);
}

/* Rows that are alike in every column are numbered, so that some of them can be picked. */
static const char *with_ids(ingot_scope *scope, const row_set *set)
{
    const ingot_names names = ingot_column_names(scope, &set->columns);
    return ingot_sql(scope,
                     "SELECT hashed.*, _ingot_hash\n"
                     "    || CAST(ROW_NUMBER() OVER (PARTITION BY _ingot_hash ORDER BY "
                     "_ingot_hash) AS %{varchar})"
                     " AS _ingot_id\n"
                     "FROM (SELECT source.*, %s AS _ingot_hash FROM %s AS source WHERE %s)"
                     " AS hashed",
                     hash_of(scope, set, &names), set->relation->sql, set->condition);
}

ingot_status hashes_read(ingot_ctx *ctx, const row_set *set, const hashed_rows *layout,
                         hashed_rows *rows)
{
    ingot_scope *scope = ctx->scope;
    ingot_buffer sql = ingot_new_buffer(scope);
    const ingot_rows *found = NULL;
    ingot_append(&sql, set->needs_ids ? "SELECT _ingot_id" : "SELECT NULL");
    for (size_t i = 0; i < layout->parts.count; i++) {
        ingot_append_sql(&sql, ",\n    substr(%s, 1, %D)",
                         hash_of(scope, set, &layout->parts.items[i].columns),
                         (int64_t)HASH_LENGTH);
    }
    if (set->needs_ids) {
        ingot_append_sql(&sql, "\nFROM %Q AS numbered", with_ids(scope, set));
    } else {
        ingot_append_sql(&sql, "\nFROM %s AS source WHERE %s", set->relation->sql, set->condition);
    }
    INGOT_TRY(ingot_query(ctx->adapter, sql.text, &found));

    hashed_rows read = {.count = found->count};
    for (size_t row = 0; set->needs_ids && row < found->count; row++) {
        INGOT_PUSH(scope, read.ids, ingot_cell(found, row, 0));
    }
    for (size_t i = 0; i < layout->parts.count; i++) {
        row_part part = describe_part(scope, &layout->parts.items[i].columns, &set->columns);
        char *hashes = ingot_allocate(scope, found->count * HASH_LENGTH + 1);
        for (size_t row = 0; row < found->count; row++) {
            memcpy(hashes + row * HASH_LENGTH, ingot_cell(found, row, i + 1), HASH_LENGTH);
        }
        part.hashes = hashes;
        INGOT_PUSH(scope, read.parts, part);
    }
    *rows = read;
    return INGOT_OK;
}

/* A sum does not depend on the order of the rows. Engines share no cast from hexadecimal. */
const char *hashes_checksum(ingot_scope *scope, const row_set *set)
{
    const ingot_names names = ingot_column_names(scope, &set->columns);
    return ingot_sql(scope,
                     "SUM(CASE WHEN %s THEN"
                     " CAST(translate(substr(%s, 1, 18), 'abcdef', '012345') AS BIGINT) END)",
                     set->condition, hash_of(scope, set, &names));
}

const char *hashes_select(ingot_scope *scope, const row_set *set, const ingot_names *ids)
{
    const ingot_names names = ingot_column_names(scope, &set->relation->columns);
    return ingot_sql(scope,
                     "SELECT %N FROM %Q AS numbered\n"
                     "WHERE %{is_listed}(_ingot_id, %L)",
                     &names, with_ids(scope, set), ingot_join(scope, ids, " "));
}

void hashes_add(ingot_scope *scope, hashed_rows *rows, const hashed_rows *others,
                const bool *left_out)
{
    for (size_t i = 0; i < rows->parts.count; i++) {
        ingot_buffer hashes = ingot_new_buffer(scope);
        ingot_append(&hashes, rows->parts.items[i].hashes);
        for (size_t row = 0; row < others->count; row++) {
            if (!left_out[row]) {
                ingot_append_bytes(&hashes, hash_at(&others->parts.items[i], row), HASH_LENGTH);
            }
        }
        rows->parts.items[i].hashes = hashes.text;
    }
    for (size_t row = 0; row < others->count; row++) {
        rows->count += !left_out[row];
    }
}

/* A part that is the same in all rows is stored once. */
ingot_value *hashes_to_state(ingot_scope *scope, const hashed_rows *rows)
{
    ingot_value *state = ingot_new_value(scope, INGOT_MAPPING);
    ingot_value *parts = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; rows->count > 0 && i < rows->parts.count; i++) {
        const row_part *part = &rows->parts.items[i];
        const bool is_constant =
            memcmp(part->hashes, hash_at(part, 1), (rows->count - 1) * HASH_LENGTH) == 0;
        ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
        ingot_put(scope, entry, "columns", ingot_new_names(scope, &part->columns));
        ingot_put_text(scope, entry, "types", part->types);
        ingot_put_text(scope, entry, "hashes", hash_at(part, is_constant ? rows->count - 1 : 0));
        INGOT_PUSH(scope, parts->items, entry);
    }
    ingot_put(scope, state, "count", ingot_new_integer(scope, (int64_t)rows->count));
    ingot_put(scope, state, "parts", parts);
    return state;
}

hashed_rows hashes_from_state(ingot_scope *scope, const ingot_value *state)
{
    const ingot_value *parts = ingot_get(state, "parts");
    hashed_rows rows = {.count = (size_t)ingot_get_integer(state, "count", 0)};
    for (size_t i = 0; parts != NULL && i < parts->items.count; i++) {
        const ingot_value *entry = parts->items.items[i];
        const char *stored = ingot_get_text(entry, "hashes", "");
        const size_t copies = strlen(stored) == HASH_LENGTH ? rows.count : 1;
        ingot_buffer hashes = ingot_new_buffer(scope);
        for (size_t copy = 0; copy < copies; copy++) {
            ingot_append(&hashes, stored);
        }
        if (hashes.length == rows.count * HASH_LENGTH) {
            INGOT_PUSH(scope, rows.parts,
                       (row_part){.columns = ingot_get_names(scope, entry, "columns"),
                                  .types = ingot_get_text(entry, "types", ""),
                                  .hashes = hashes.text});
        }
    }
    return rows;
}
