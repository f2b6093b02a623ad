#include "filesystem/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16 };

ingot_status tree_fail(ingot_scope *scope, const char *verb, const char *path)
{
    return ingot_fail(scope, "file_error", "cannot %s \"%s\": %s", verb, path, strerror(errno));
}

const char *tree_parent(ingot_scope *scope, const char *path)
{
    return dirname(ingot_copy(scope, path));
}

const char *tree_path(ingot_scope *scope, const char *folder, const char *name)
{
    return ingot_format(scope, "%s%s%s", folder, *folder != '\0' && *name != '\0' ? "/" : "", name);
}

bool tree_is_folder(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

ingot_status tree_entries(ingot_scope *scope, const char *folder, ingot_names *names)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, versionsort);

    *names = (ingot_names){0};
    if (count < 0) {
        return errno == ENOENT || errno == ENOTDIR ? INGOT_OK : tree_fail(scope, "list", folder);
    }
    for (int i = 0; i < count; i++) {
        if (!ingot_equal(entries[i]->d_name, ".") && !ingot_equal(entries[i]->d_name, "..")) {
            INGOT_PUSH(scope, *names, ingot_copy(scope, entries[i]->d_name));
        }
        free(entries[i]);
    }
    free(entries);
    return INGOT_OK;
}

static ingot_status add_files(ingot_scope *scope, const char *root, const char *prefix,
                              ingot_names *paths)
{
    ingot_names names = {0};

    INGOT_TRY(tree_entries(scope, ingot_format(scope, "%s/%s", root, prefix), &names));
    for (size_t i = 0; i < names.count; i++) {
        const char *path = ingot_format(scope, "%s%s", prefix, names.items[i]);
        if (tree_is_folder(tree_path(scope, root, path))) {
            INGOT_TRY(add_files(scope, root, ingot_format(scope, "%s/", path), paths));
        } else {
            INGOT_PUSH(scope, *paths, path);
        }
    }
    return INGOT_OK;
}

ingot_status tree_files(ingot_scope *scope, const char *folder, ingot_names *paths)
{
    *paths = (ingot_names){0};
    return add_files(scope, folder, "", paths);
}

ingot_status tree_make_folders(ingot_scope *scope, const char *folder)
{
    if (access(folder, F_OK) == 0) {
        return INGOT_OK;
    }
    if (errno == ENOENT) {
        INGOT_TRY(tree_make_folders(scope, tree_parent(scope, folder)));
    }
    return mkdir(folder, ACCESSPERMS) == 0 || errno == EEXIST ? INGOT_OK
                                                              : tree_fail(scope, "create", folder);
}

void tree_allow_writing(const char *folder)
{
    struct stat status;
    if (access(folder, W_OK) != 0 && lstat(folder, &status) == 0) {
        chmod(folder, (status.st_mode & ALLPERMS) | S_IRWXU);
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    remove(path);
    return 0;
}

void tree_remove(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

ingot_status tree_read(ingot_scope *scope, const char *path, const char **text)
{
    FILE *file = fopen(path, "re");
    struct stat status;

    *text = NULL;
    if (file == NULL) {
        return errno == ENOENT || errno == ENOTDIR ? INGOT_OK : tree_fail(scope, "read", path);
    }
    if (fstat(fileno(file), &status) == 0) {
        const size_t size = (size_t)status.st_size;
        char *bytes = ingot_allocate(scope, size + 1);
        *text = fread(bytes, 1, size, file) == size ? bytes : NULL;
    }
    const ingot_status result = *text != NULL ? INGOT_OK : tree_fail(scope, "read", path);
    fclose(file);
    return result;
}

ingot_status tree_write(ingot_scope *scope, const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    if (file == NULL) {
        return tree_fail(scope, "write", path);
    }
    const bool written = fputs(text, file) >= 0;
    return fclose(file) == 0 && written ? tree_sync(scope, path) : tree_fail(scope, "write", path);
}

ingot_status tree_sync(ingot_scope *scope, const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return tree_fail(scope, "open", path);
    }
    const ingot_status status = fsync(descriptor) == 0 ? INGOT_OK : tree_fail(scope, "write", path);
    close(descriptor);
    return status;
}

ingot_status tree_lock(ingot_scope *scope, const char *folder, bool wait, int *descriptor)
{
    INGOT_TRY(tree_make_folders(scope, folder));
    *descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*descriptor < 0) {
        return tree_fail(scope, "open", folder);
    }
    if (flock(*descriptor, wait ? LOCK_EX : LOCK_EX | LOCK_NB) == 0) {
        return INGOT_OK;
    }
    const ingot_status status =
        errno == EWOULDBLOCK ? INGOT_RETRY : tree_fail(scope, "lock", folder);
    close(*descriptor);
    *descriptor = -1;
    return status;
}
