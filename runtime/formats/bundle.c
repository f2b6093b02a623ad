#include "formats/bundle.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum { COPY_STEP = 1 << 30 };

static bool copy_into(int descriptor, const char *source)
{
    const int input = open(source, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t count = input < 0 ? -1 : 1;
    while (count > 0) {
        count = sendfile(descriptor, input, NULL, COPY_STEP);
    }
    if (input >= 0) {
        close(input);
    }
    return count == 0;
}

/* Adds the path to `created` as soon as it exists. */
static ingot_status create(ingot_scope *scope, const bundled_file *file, const char *path,
                           ingot_names *created)
{
    INGOT_TRY(file_make_directories(scope, path_directory(scope, path)));
    const int descriptor =
        open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->is_private ? 0600 : 0666);
    bool written = descriptor >= 0;
    if (written) {
        INGOT_PUSH(scope, *created, path);
        written = file->text != NULL ? dprintf(descriptor, "%s", file->text) >= 0
                                     : copy_into(descriptor, file->source);
        written &= close(descriptor) == 0;
    }
    return written ? INGOT_OK : ingot_fail(scope, "file_error", "cannot write \"%s\": %m", path);
}

ingot_status bundle_write(ingot_scope *scope, const bundle *files, const char *folder)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *path = path_join(scope, folder, files->items[i].path);
        struct stat existing;
        if (lstat(path, &existing) == 0) {
            ingot_fail(scope, "file_exists", "\"%s\" already exists", path);
            return ingot_hint(scope, "nothing was written; choose a new or empty folder");
        }
    }
    ingot_names created = {0};
    ingot_status status = INGOT_OK;
    for (size_t i = 0; i < files->count && status == INGOT_OK; i++) {
        status = create(scope, &files->items[i], path_join(scope, folder, files->items[i].path),
                        &created);
    }
    for (size_t i = 0; i < created.count && status != INGOT_OK; i++) {
        unlink(created.items[i]);
    }
    return status;
}
