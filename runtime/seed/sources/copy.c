#include "seed/sources/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define COPY_FOLDER ".ingot/sources"

enum { WRITTEN_AT_ONCE = 256 << 10 };

static void release(void *argument)
{
    const row_copy *self = argument;
    close(self->descriptor);
    if (self->draft != NULL) {
        unlink(self->draft);
    }
}

static ingot_status fail_to_write(const row_copy *self)
{
    return ingot_fail(self->analysis->scope, "file_error", "cannot write \"%s\": %s", self->path,
                      strerror(errno));
}

/* Targets that read the same files in the same way share a copy, and no others do. */
static const char *choose_name(ingot_scope *scope, const data_files *given)
{
    ingot_buffer facts = ingot_new_buffer(scope);
    const ingot_value *settings = ingot_get(given->source, "csv_settings");
    ingot_append_sql(&facts, "%L %L %s", ingot_get_text(given->source, "path", ""), given->format,
                     settings != NULL ? ingot_to_json(scope, settings) : "");
    for (size_t i = 0; i < given->declared->count; i++) {
        const ingot_column *column = given->declared->items[i];
        ingot_append_sql(&facts, " %L %L", column->name, column->type);
    }
    return ingot_format(scope, COPY_FOLDER "/%s.rows", ingot_digest(scope, facts.text));
}

/* Others may read the copy only if everybody may read each of the files. */
static mode_t choose_mode(ingot_scope *scope, const data_files *given)
{
    const mode_t shared = S_IRGRP | S_IROTH;
    for (size_t i = 0; i < given->files.count; i++) {
        struct stat status;
        if (stat(path_join(scope, given->root, given->files.items[i]), &status) != 0 ||
            (status.st_mode & shared) != shared) {
            return S_IRUSR | S_IWUSR;
        }
    }
    return S_IRUSR | S_IWUSR | shared;
}

ingot_status copy_open(const file_analysis *analysis, row_copy **opened)
{
    ingot_scope *scope = analysis->scope;
    row_copy *self = INGOT_NEW(scope, row_copy);
    *self = (row_copy){
        .analysis = analysis,
        .text = ingot_new_buffer(scope),
        .names_files = ingot_get(analysis->layout, "folders")->items.count > 0,
        .path = path_join(scope, analysis->given->root, choose_name(scope, analysis->given))};
    *opened = self;
    INGOT_TRY(file_make_directories(scope, path_directory(scope, self->path)));
    self->draft = ingot_format(scope, "%s.XXXXXX", self->path);
    self->descriptor = mkostemp(self->draft, O_CLOEXEC);
    if (self->descriptor < 0) {
        return fail_to_write(self);
    }
    ingot_on_close(scope, release, self);
    return INGOT_OK;
}

static ingot_status flush(row_copy *self)
{
    for (size_t done = 0; done < self->text.length;) {
        const ssize_t count =
            write(self->descriptor, self->text.text + done, self->text.length - done);
        if (count < 0 && errno != EINTR) {
            return fail_to_write(self);
        }
        done += count < 0 ? 0 : (size_t)count;
    }
    self->text.length = 0;
    return INGOT_OK;
}

ingot_status copy_end_row(row_copy *self)
{
    ingot_append_bytes(&self->text, "\n", 1);
    const size_t length = self->text.length - self->row_start;
    self->longest_row = length > self->longest_row ? length : self->longest_row;
    const ingot_status status = self->text.length >= WRITTEN_AT_ONCE ? flush(self) : INGOT_OK;
    self->row_start = self->text.length;
    return status;
}

ingot_status copy_finish(row_copy *self)
{
    ingot_scope *scope = self->analysis->scope;
    ingot_value *layout = self->analysis->layout;
    INGOT_TRY(flush(self));
    if (fchmod(self->descriptor, choose_mode(scope, self->analysis->given)) != 0 ||
        rename(self->draft, self->path) != 0) {
        return fail_to_write(self);
    }
    self->draft = NULL;
    ingot_put_text(scope, layout, "copy", self->path);
    ingot_put(scope, layout, "longest_row", ingot_new_integer(scope, (int64_t)self->longest_row));
    return INGOT_OK;
}
