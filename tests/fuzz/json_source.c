/* Any bytes are refused with an error, or are judged as JSON and given a layout with columns. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugin/toolkit.h"
#include "seed/sources/data_files.h"

/* Where the copy of the rows goes, when the judge makes one. */
static const char *scratch_root(void)
{
    static char template[] = "/tmp/ingot-fuzz-XXXXXX";
    static const char *root;
    root = root != NULL ? root : mkdtemp(template);
    return root;
}

/* The first byte picks the declared type of a column `v`, and the rest is the file. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const types[] = {NULL, "INTEGER", "TEXT", "JSON", "DECIMAL(9,2)[]"};
    if (size == 0) {
        return 0;
    }
    ingot_scope *scope = toolkit_open_root();
    const int file = memfd_create("source", 0);
    if (write(file, data + 1, size - 1) != (ssize_t)(size - 1)) {
        abort();
    }
    ingot_columns declared = {0};
    const char *type = types[data[0] % INGOT_COUNT(types)];
    INGOT_PUSH(scope, declared, INGOT_MAKE(scope, ingot_column, .name = "v", .type = type));
    data_files given = {
        scratch_root(), "json", {0}, ingot_new_value(scope, INGOT_MAPPING), &declared};
    INGOT_PUSH(scope, given.files, ingot_format(scope, "/proc/self/fd/%d", file));

    ingot_value *layout = NULL;
    const bool judged = data_files_analyse(scope, &given, &layout, &(diagnostics){0}) == INGOT_OK;
    if (judged ? ingot_get(layout, "columns")->items.count == 0 : scope->error == NULL) {
        abort();
    }
    close(file);
    ingot_close_scope(scope);
    return 0;
}
