#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

const char *path_join(ingot_scope *scope, const char *directory, const char *name)
{
    if (name[0] == '/' || directory[0] == '\0') {
        return name;
    }
    ingot_buffer path = ingot_new_buffer(scope);
    ingot_append(&path, directory);
    ingot_append(&path, text_ends_with(directory, "/") ? "" : "/");
    ingot_append(&path, name);
    return path.text;
}

const char *path_directory(ingot_scope *scope, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (slash == NULL) {
        return ".";
    }
    return slash == path ? "/" : ingot_copy_bytes(scope, path, (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash == NULL ? path : slash + 1;
}

const char *path_stem(ingot_scope *scope, const char *path)
{
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    return dot == NULL ? name : ingot_copy_bytes(scope, name, (size_t)(dot - name));
}

const char *path_install_prefix(ingot_scope *scope)
{
    char *program = realpath("/proc/self/exe", NULL);
    const char *prefix =
        program == NULL ? "/usr" : path_directory(scope, path_directory(scope, program));
    free(program);
    return prefix;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static ingot_status fail_system(ingot_scope *scope, const char *action, const char *path)
{
    return ingot_fail(scope, "file_error", "cannot %s \"%s\": %m", action, path);
}

static ingot_status read_open_file(ingot_scope *scope, const char *path, int descriptor,
                                   size_t limit, ingot_buffer *bytes)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return fail_system(scope, "read", path);
    }
    if (!S_ISREG(status.st_mode)) {
        return ingot_fail(scope, "file_error", "\"%s\" is not a regular file", path);
    }
    const size_t size = (size_t)status.st_size;
    if (size > limit) {
        ingot_fail(scope, "limit_exceeded", "\"%s\" is larger than %zu MiB", path, limit >> 20);
        return ingot_hint(scope, "split the file, or move its data into a seed");
    }
    *bytes = (ingot_buffer){scope, ingot_allocate(scope, size + 1), 0, size + 1};
    while (bytes->length < size) {
        const ssize_t count = read(descriptor, bytes->text + bytes->length, size - bytes->length);
        if (count == 0) {
            break;
        }
        if (count < 0 && errno != EINTR) {
            return fail_system(scope, "read", path);
        }
        bytes->length += count < 0 ? 0 : (size_t)count;
    }
    return INGOT_OK;
}

ingot_status file_read(ingot_scope *scope, const char *path, size_t limit, ingot_buffer *bytes)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return fail_system(scope, "read", path);
    }
    const ingot_status status = read_open_file(scope, path, descriptor, limit, bytes);
    close(descriptor);
    return status;
}

ingot_status file_make_directories(ingot_scope *scope, const char *path)
{
    if (file_is_directory(path)) {
        return INGOT_OK;
    }
    const char *parent = path_directory(scope, path);
    if (strcmp(parent, path) != 0) {
        INGOT_TRY(file_make_directories(scope, parent));
    }
    if (mkdir(path, 0777) != 0 && !(errno == EEXIST && file_is_directory(path))) {
        return fail_system(scope, "create the folder", path);
    }
    return INGOT_OK;
}

ingot_status file_write(ingot_scope *scope, const char *path, const char *text)
{
    const char *directory = path_directory(scope, path);
    INGOT_TRY(file_make_directories(scope, directory));
    const char *draft = ingot_format(scope, "%s/.draft-%d", directory, (int)gettid());
    FILE *file = fopen(draft, "we");
    if (file == NULL) {
        return fail_system(scope, "write", path);
    }
    const bool written = fputs(text, file) >= 0;
    if (fclose(file) != 0 || !written || rename(draft, path) != 0) {
        const ingot_status status = fail_system(scope, "write", path);
        unlink(draft);
        return status;
    }
    return INGOT_OK;
}

typedef struct listing {
    ingot_scope *scope;
    const char *root;
    ingot_names suffixes;
    bool recursive;
    ingot_names *paths;
} listing;

/* The chain of folders that are being listed, innermost first. It lets the walk notice a symbolic
 * link that leads back to one of them. */
typedef struct ancestor {
    const struct ancestor *parent;
    struct stat status;
} ancestor;

static bool is_leftover(const char *name)
{
    return strchr(".#~", name[0]) != NULL || strcmp(name, "__pycache__") == 0 ||
           strcmp(name, "__MACOSX") == 0;
}

static bool has_suffix(const listing *self, const char *name)
{
    const size_t length = strlen(name);
    for (size_t i = 0; i < self->suffixes.count; i++) {
        const char *suffix = self->suffixes.items[i];
        if (length > strlen(suffix) && strcasecmp(name + length - strlen(suffix), suffix) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_own_ancestor(const ancestor *folder)
{
    for (const ancestor *above = folder->parent; above != NULL; above = above->parent) {
        if (above->status.st_ino == folder->status.st_ino &&
            above->status.st_dev == folder->status.st_dev) {
            return true;
        }
    }
    return false;
}

static ingot_status list_folder(const listing *self, const char *folder, const ancestor *parent)
{
    ingot_scope *scope = self->scope;
    const char *full_path = path_join(scope, self->root, folder);
    DIR *directory = opendir(full_path);
    if (directory == NULL) {
        return errno == ENOENT || errno == ENOTDIR ? INGOT_OK
                                                   : fail_system(scope, "list", full_path);
    }
    ancestor here = {.parent = parent};
    const bool is_new = fstat(dirfd(directory), &here.status) == 0 && !is_own_ancestor(&here);
    ingot_status status = INGOT_OK;
    const struct dirent *entry = NULL;
    while (is_new && status == INGOT_OK && (entry = readdir(directory)) != NULL) {
        if (is_leftover(entry->d_name)) {
            continue;
        }
        const char *path = path_join(scope, folder, ingot_copy(scope, entry->d_name));
        if (entry->d_type != DT_REG && file_is_directory(path_join(scope, self->root, path))) {
            status = self->recursive ? list_folder(self, path, &here) : INGOT_OK;
        } else if (has_suffix(self, entry->d_name)) {
            INGOT_PUSH(scope, *self->paths, path);
        }
    }
    closedir(directory);
    return status;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

ingot_status file_list(ingot_scope *scope, const char *root, const char *folder,
                       const char *suffixes, bool recursive, ingot_names *paths)
{
    const size_t first = paths->count;
    const listing self = {scope, root, text_split(scope, suffixes, ' '), recursive, paths};
    INGOT_TRY(list_folder(&self, folder, NULL));
    if (paths->count > first) {
        qsort(paths->items + first, paths->count - first, sizeof(const char *), compare_paths);
    }
    return INGOT_OK;
}
