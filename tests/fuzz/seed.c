/* Any bytes are refused with an error or load in full: what the survey took never fails later,
 * and a column that became an integer holds nothing else. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugin/toolkit.h"
#include "seed/seed.h"

static void check_integers(const struct ArrowArray *column)
{
    const int32_t *offsets = column->buffers[1];
    const char *bytes = column->buffers[2];
    for (int64_t row = 0; row < column->length; row++) {
        for (int32_t at = offsets[row]; at < offsets[row + 1]; at++) {
            if (strchr(at == offsets[row] ? "+-0123456789" : "0123456789", bytes[at]) == NULL) {
                abort();
            }
        }
    }
}

static void drain(seed_contents *seed)
{
    for (;;) {
        struct ArrowArray batch;
        if (seed->rows.get_next(&seed->rows, &batch) != 0) {
            abort();
        }
        if (batch.release == NULL) {
            seed->rows.release(&seed->rows);
            return;
        }
        for (size_t i = 0; i < seed->columns.count; i++) {
            if (ingot_equal(seed->columns.items[i]->type, "INTEGER")) {
                check_integers(batch.children[i]);
            }
        }
        batch.release(&batch);
    }
}

/* The first byte picks the settings and the declared type of a column `v`, and the rest is the
 * file. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const settings[] = {
        "{}",
        "{\"decimal\": \",\", \"na_values\": [\"NA\", \"\"]}",
        "{\"delimiter\": \" \", \"quotechar\": \"'\", \"skip_rows\": 1}",
        "{\"date_format\": \"%d/%m/%Y %H:%M%z\", \"encoding\": \"shift_jis\"}",
    };
    if (size == 0) {
        return 0;
    }
    ingot_scope *scope = toolkit_open_root();
    const int file = memfd_create("seed", 0);
    ingot_value *chosen = NULL;
    if (write(file, data + 1, size - 1) != (ssize_t)(size - 1) ||
        ingot_from_json(scope, settings[data[0] % INGOT_COUNT(settings)], &chosen) != INGOT_OK) {
        abort();
    }
    static const char *const types[] = {NULL, "INTEGER", "DECIMAL(9,2)", "TIMESTAMP"};
    const char *type = types[data[0] / INGOT_COUNT(settings) % INGOT_COUNT(types)];
    ingot_columns declared = {0};
    if (type != NULL) {
        INGOT_PUSH(scope, declared, INGOT_MAKE(scope, ingot_column, .name = "v", .type = type));
    }
    seed_contents seed;
    if (seed_open(scope, "/proc/self/fd", ingot_format(scope, "%d", file), chosen, &declared,
                  &seed) == INGOT_OK) {
        drain(&seed);
    } else if (scope->error == NULL) {
        abort();
    }
    close(file);
    ingot_close_scope(scope);
    return 0;
}
