/* A seed's rows as an Arrow stream, in which every column is text. */
#include "seed/seed.h"

#include <errno.h>
#include <stdatomic.h>

#include "seed/csv/sheet.h"

enum { BATCH_VALUES = 32 << 10, BATCH_BYTES = 512 << 10 };

/* The memory of one schema or batch. A consumer may move a child out of its parent and release it
 * later, on any thread, so it lasts until the parent and every child are released. */
typedef struct chunk {
    ingot_scope *scope;
    atomic_size_t holders;
} chunk;

typedef struct text_array {
    unsigned char *validity;
    int32_t *offsets;
    ingot_buffer bytes;
    int64_t nulls;
} text_array;

static chunk *open_chunk(const sheet *source)
{
    ingot_scope *scope = ingot_open_scope(source->scope);
    chunk *self = INGOT_NEW(scope, chunk);
    self->scope = scope;
    atomic_init(&self->holders, source->table->kept.count + 1);
    return self;
}

static void release_chunk(chunk *self)
{
    if (atomic_fetch_sub(&self->holders, 1) == 1) {
        ingot_close_scope(self->scope);
    }
}

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release != NULL) {
            schema->children[i]->release(schema->children[i]);
        }
    }
    schema->release = NULL;
    release_chunk(schema->private_data);
}

static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i < array->n_children; i++) {
        if (array->children[i]->release != NULL) {
            array->children[i]->release(array->children[i]);
        }
    }
    array->release = NULL;
    release_chunk(array->private_data);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    const sheet *source = stream->private_data;
    const size_t width = source->table->kept.count;
    chunk *memory = open_chunk(source);
    *schema = (struct ArrowSchema){
        .format = "+s",
        .name = "",
        .n_children = (int64_t)width,
        .children = ingot_allocate(memory->scope, width * sizeof(struct ArrowSchema *)),
        .release = release_schema,
        .private_data = memory,
    };
    for (size_t i = 0; i < width; i++) {
        schema->children[i] = INGOT_NEW(memory->scope, struct ArrowSchema);
        *schema->children[i] = (struct ArrowSchema){
            .format = "u",
            .name = ingot_copy(memory->scope, source->table->settled.items[i]->name),
            .flags = ARROW_FLAG_NULLABLE,
            .release = release_schema,
            .private_data = memory,
        };
    }
    return 0;
}

/* Appends the values as row number `row`, and returns how many bytes the batch now holds. */
static size_t append_row(const sheet *source, const csv_field *values, text_array *arrays,
                         size_t row)
{
    size_t size = 0;
    for (size_t i = 0; i < source->table->kept.count; i++) {
        text_array *array = &arrays[i];
        if (seed_column_spell(source->table->kept.items[i]->typing, values[i], &array->bytes)) {
            array->validity[row / 8] |= 1U << row % 8;
        } else {
            array->nulls++;
        }
        array->offsets[row + 1] = (int32_t)array->bytes.length;
        size += array->bytes.length;
    }
    return size;
}

static ingot_status fill(sheet *source, ingot_scope *scope, text_array *arrays, size_t *rows)
{
    const size_t most = BATCH_VALUES / source->table->kept.count + 1;
    for (size_t i = 0; i < source->table->kept.count; i++) {
        arrays[i] = (text_array){.validity = ingot_allocate(scope, most / 8 + 1),
                                 .offsets = ingot_allocate(scope, (most + 1) * sizeof(int32_t)),
                                 .bytes = ingot_new_buffer(scope)};
    }
    csv_field *values = ingot_allocate(scope, source->table->kept.count * sizeof *values);
    for (size_t size = 0; *rows < most && size < BATCH_BYTES; ++*rows) {
        int64_t line = 0;
        INGOT_TRY(sheet_next_kept(source, values, &line));
        if (line == 0) {
            break;
        }
        size = append_row(source, values, arrays, *rows);
    }
    return INGOT_OK;
}

static struct ArrowArray new_array(chunk *memory, size_t rows, size_t buffers)
{
    return (struct ArrowArray){
        .length = (int64_t)rows,
        .n_buffers = (int64_t)buffers,
        .buffers = ingot_allocate(memory->scope, buffers * sizeof(void *)),
        .release = release_array,
        .private_data = memory,
    };
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch)
{
    sheet *source = stream->private_data;
    const size_t width = source->table->kept.count;
    chunk *memory = open_chunk(source);
    text_array *arrays = ingot_allocate(memory->scope, width * sizeof *arrays);
    size_t rows = 0;
    const ingot_status status = fill(source, memory->scope, arrays, &rows);
    if (status != INGOT_OK || rows == 0) {
        ingot_close_scope(memory->scope);
        *batch = (struct ArrowArray){0};
        return status == INGOT_OK ? 0 : EIO;
    }
    *batch = new_array(memory, rows, 1);
    batch->n_children = (int64_t)width;
    batch->children = ingot_allocate(memory->scope, width * sizeof(struct ArrowArray *));
    for (size_t i = 0; i < width; i++) {
        struct ArrowArray *child = INGOT_NEW(memory->scope, struct ArrowArray);
        *child = new_array(memory, rows, 3);
        child->null_count = arrays[i].nulls;
        child->buffers[0] = arrays[i].validity;
        child->buffers[1] = arrays[i].offsets;
        child->buffers[2] = arrays[i].bytes.text;
        batch->children[i] = child;
    }
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    const sheet *source = stream->private_data;
    return source->scope->error != NULL ? source->scope->error->message : NULL;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

ingot_status seed_open(ingot_scope *scope, const char *root, const char *file,
                       const ingot_value *settings, const ingot_columns *declared,
                       seed_contents *contents)
{
    csv_table *table = table_new(scope, csv_settings_from(scope, settings, false), declared);
    sheet *source = INGOT_NEW(scope, sheet);
    ingot_names names = {0};
    INGOT_TRY(sheet_open(scope, table, root, file, source));
    for (size_t i = 0; i < table->columns.count; i++) {
        INGOT_PUSH(scope, names, table->columns.items[i]->name);
    }
    INGOT_TRY(table_require_declared(scope, &table->declared, &names, file));
    INGOT_TRY(sheet_observe(source));
    INGOT_TRY(table_settle(table));
    *contents = (seed_contents){table->settled,
                                {get_schema, get_next, get_last_error, release_stream, source},
                                table->remarks.warnings};
    return sheet_rewind(source);
}
