#include "compile/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parallel.h"
#include "base/text.h"

/* The file from the project's root; NULL if the node has none. */
static const char *output_path(ingot_scope *scope, const node *written)
{
    if (written->kind != NODE_MODEL && written->kind != NODE_FUNCTION) {
        return NULL;
    }
    const char *folder = written->kind == NODE_MODEL ? "models/" : "functions/";
    const char *file = written->place.file;
    if (file != NULL && text_starts_with(file, folder) && strstr(file, "/../") == NULL &&
        ingot_equal(path_stem(scope, file), written->name)) {
        return path_join(scope, OUTPUT_FOLDER, file);
    }
    /* Another tool's model may share a file with others, and have any character in its name. */
    ingot_buffer path = ingot_new_buffer(scope);
    ingot_append_format(&path, OUTPUT_FOLDER "/%s", folder);
    for (const char *at = written->name; *at != '\0'; at++) {
        ingot_append_format(&path, *at == '/' || *at == '%' ? "%%%02X" : "%c", *at);
    }
    ingot_append(&path, ".sql");
    return path.text;
}

typedef struct rendering {
    ingot_scope *scope;
    const compiled_project *compiled;
} rendering;

/* A source that is not stored is shown as its query, so that the file can be pasted and run. */
static const char *fill_source(void *argument, const sql_template *sql, const sql_hole *hole)
{
    rendering *self = argument;
    const node *input = hole->kind != HOLE_REFERENCE
                            ? NULL
                            : ingot_map_get(self->scope, self->compiled->by_name, hole->name);
    if (input == NULL || !node_is_inlined(input)) {
        return NULL;
    }
    const sql_template *query = template_fill(self->scope, input->query, fill_source, self);
    return template_stand_in(self->scope, sql, hole, ingot_sql(self->scope, "%Q", query->text));
}

static bool write_all(int descriptor, const char *text, size_t length)
{
    for (size_t done = 0; done < length;) {
        const ssize_t count = pwrite(descriptor, text + done, length - done, (off_t)done);
        if (count < 0 && errno != EINTR) {
            return false;
        }
        done += count < 0 ? 0 : (size_t)count;
    }
    return true;
}

/* Whether the open file now holds the text. */
static bool overwrite(ingot_scope *scope, int descriptor, const ingot_buffer *text)
{
    char *present = ingot_allocate(scope, text->length + 1);
    const ssize_t found = read(descriptor, present, text->length + 1);
    if (found < 0) {
        return false;
    }
    if ((size_t)found == text->length && memcmp(present, text->text, text->length) == 0) {
        return true;
    }
    return write_all(descriptor, text->text, text->length) &&
           ((size_t)found <= text->length || ftruncate(descriptor, (off_t)text->length) == 0);
}

/* Writes in place. These files are disposable, and a temporary file and a rename for each would
 * double the cost. */
static ingot_status write_if_changed(ingot_scope *scope, const char *path, const ingot_buffer *text)
{
    const int flags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int descriptor = open(path, flags, 0666);
    if (descriptor < 0 && (errno == ENOENT || errno == ENOTDIR)) {
        INGOT_TRY(file_make_directories(scope, path_directory(scope, path)));
        descriptor = open(path, flags, 0666);
    }
    const ingot_status status =
        descriptor >= 0 && overwrite(scope, descriptor, text)
            ? INGOT_OK
            : ingot_fail(scope, "file_error", "cannot write \"%s\": %m", path);
    if (descriptor >= 0) {
        close(descriptor);
    }
    return status;
}

typedef struct output_file {
    const node *node;
    const char *path;
    const ingot_error *error;
} output_file;

typedef struct output {
    const compiled_project *compiled;
    INGOT_LIST(output_file) files;
} output;

static void write_file(ingot_scope *scope, void *argument, size_t index)
{
    const output *self = argument;
    output_file *file = &self->files.items[index];
    ingot_scope *scratch = ingot_open_scope(scope);
    rendering state = {scratch, self->compiled};
    const sql_template *sql = template_fill(scratch, file->node->query, fill_source, &state);
    ingot_buffer text = ingot_new_buffer(scratch);
    ingot_append(&text, ingot_redact(scratch, sql->text));
    ingot_append(&text, "\n");
    if (write_if_changed(scratch, file->path, &text) != INGOT_OK) {
        file->error = error_copy(scope, scratch->error);
    }
    ingot_close_scope(scratch);
}

/* Follows no link, so it cannot reach the project's own files. */
static void remove_stale(ingot_scope *scope, const char *folder, const ingot_map *current)
{
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *directory = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (directory == NULL) {
        return;
    }
    for (const struct dirent *entry = readdir(directory); entry != NULL;
         entry = readdir(directory)) {
        const char *path = path_join(scope, folder, entry->d_name);
        if (entry->d_name[0] == '.' || ingot_map_get(scope, current, path) != NULL) {
            continue;
        }
        if (!text_ends_with(text_lower(scope, entry->d_name), ".sql") || unlink(path) != 0) {
            remove_stale(scope, path, current);
            rmdir(path);
        }
    }
    closedir(directory);
}

ingot_status output_write(ingot_scope *scope, const compiled_project *compiled)
{
    const char *root = compiled->project->settings.project_directory;
    output self = {compiled};
    ingot_map *current = ingot_new_map(scope);
    for (size_t i = 0; i < compiled->nodes.count; i++) {
        const node *next = compiled->nodes.items[i];
        const char *path = output_path(scope, next);
        if (path == NULL) {
            continue;
        }
        path = path_join(scope, root, path);
        ingot_map_put(scope, current, path, next);
        if (next->selected) {
            INGOT_PUSH(scope, self.files, (output_file){next, path});
        }
    }
    remove_stale(scope, path_join(scope, root, OUTPUT_FOLDER), current);
    parallel_each(scope, self.files.count, write_file, &self);
    for (size_t i = 0; i < self.files.count; i++) {
        if (self.files.items[i].error != NULL) {
            ingot_copy_error(scope, self.files.items[i].error);
            return INGOT_FAILED;
        }
    }
    return INGOT_OK;
}
