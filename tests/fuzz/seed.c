/* Any bytes are refused with an error or load in full: what the survey took never fails later. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/toolkit.h"
#include "project/seed.h"

static void drain(struct ArrowArrayStream *stream)
{
    for (;;) {
        struct ArrowArray batch;
        if (stream->get_next(stream, &batch) != 0) {
            abort();
        }
        if (batch.release == NULL) {
            stream->release(stream);
            return;
        }
        batch.release(&batch);
    }
}

/* The first byte picks the settings, and the rest is the file. */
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
    ingot_columns columns = {0};
    struct ArrowArrayStream stream;
    if (seed_open(scope, "/proc/self/fd", ingot_format(scope, "%d", file), chosen, NULL, &columns,
                  &stream) == INGOT_OK) {
        drain(&stream);
    } else if (scope->error == NULL) {
        abort();
    }
    close(file);
    ingot_close_scope(scope);
    return 0;
}
