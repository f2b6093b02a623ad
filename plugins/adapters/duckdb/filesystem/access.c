#include "filesystem/access.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "filesystem/tree.h"

#define ACCESS_LIST "system.posix_acl_access"
#define DEFAULT_LIST "system.posix_acl_default"

static bool has_attribute(const char *path, const char *name)
{
    return getxattr(path, name, NULL, 0) > 0;
}

static bool copy_attribute(ingot_scope *scope, const char *from, const char *to, const char *name)
{
    const ssize_t room = getxattr(from, name, NULL, 0);
    if (room < 0) {
        return false;
    }
    char *value = ingot_allocate(scope, (size_t)room + 1);
    const ssize_t size = getxattr(from, name, value, (size_t)room);
    return size >= 0 && setxattr(to, name, value, (size_t)size, 0) == 0;
}

static bool copy_attributes(ingot_scope *scope, const char *from, const char *to)
{
    const ssize_t room = listxattr(from, NULL, 0);
    char *names = ingot_allocate(scope, room > 0 ? (size_t)room : 1);
    const ssize_t size = room > 0 ? listxattr(from, names, (size_t)room) : 0;
    bool whole = size >= 0;

    /* These may have been inherited from the place where `to` was made. */
    removexattr(to, ACCESS_LIST);
    removexattr(to, DEFAULT_LIST);
    for (const char *name = names; name < names + size; name += strlen(name) + 1) {
        whole &= copy_attribute(scope, from, to, name);
    }
    return whole;
}

ingot_status access_copy(ingot_scope *scope, const char *from, const char *to, bool *whole)
{
    struct stat wanted;

    if (stat(from, &wanted) != 0) {
        return tree_fail(scope, "read", from);
    }
    mode_t mode = wanted.st_mode & ALLPERMS;
    const bool has_group = chown(to, (uid_t)-1, wanted.st_gid) == 0;
    const bool has_attributes = copy_attributes(scope, from, to);
    if (!has_group || has_attribute(from, ACCESS_LIST) != has_attribute(to, ACCESS_LIST)) {
        /* The group's bits now apply to other people, so they get no more than everyone has. */
        mode &= (mode_t)~S_IRWXG | (mode & S_IRWXO) << 3U;
    }
    if (chmod(to, mode) != 0) {
        return tree_fail(scope, "set the mode of", to);
    }
    *whole &= chown(to, wanted.st_uid, (gid_t)-1) == 0 && has_group && has_attributes;
    return INGOT_OK;
}

ingot_status access_make_folder(ingot_scope *scope, const char *folder)
{
    const char *parent = tree_parent(scope, folder);

    if (access(folder, F_OK) == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(access_make_folder(scope, parent));
    const bool inherits = has_attribute(parent, DEFAULT_LIST);
    if (mkdir(folder, inherits ? ACCESSPERMS : S_IRWXU) != 0) {
        return tree_fail(scope, "create", folder);
    }
    return inherits ? INGOT_OK : access_copy(scope, parent, folder, &(bool){true});
}

/* The kernel knows what the umask, a default list and a folder's group give a new file, so an
 * empty one is made there to be copied from. */
static ingot_status inherit(ingot_scope *scope, const char *file, const char *folder)
{
    const char *sample = ingot_format(scope, "%s/.ingot.sample", folder);
    const int descriptor = open(sample, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);

    if (descriptor < 0) {
        return tree_fail(scope, "create", sample);
    }
    close(descriptor);
    const ingot_status status = access_copy(scope, sample, file, &(bool){true});
    unlink(sample);
    return status;
}

/* The mode bits of those who can enter the folder. Clearing the other bits locks nobody out,
 * provided that the file has the folder's owner and group. So this gives it those. */
static mode_t reachable_bits(const char *file, const char *folder)
{
    struct stat outer;

    if (stat(folder, &outer) != 0 || (outer.st_mode & S_IXOTH) != 0 ||
        has_attribute(folder, ACCESS_LIST) || has_attribute(folder, DEFAULT_LIST) ||
        chown(file, outer.st_uid, outer.st_gid) != 0) {
        return ALLPERMS;
    }
    return (outer.st_mode & S_IXGRP) != 0 ? S_IRWXU | S_IRWXG : S_IRWXU;
}

ingot_status access_fit_file(ingot_scope *scope, const char *file, const char *folder,
                             const char *replaced, bool is_exact_copy)
{
    struct stat status;

    INGOT_TRY(inherit(scope, file, folder));
    mode_t allowed = is_exact_copy ? reachable_bits(file, folder) : ALLPERMS;
    if (replaced != NULL && stat(replaced, &status) == 0 && (status.st_mode & S_IROTH) == 0) {
        allowed &= status.st_mode;
        if (chown(file, status.st_uid, status.st_gid) != 0 &&
            chown(file, (uid_t)-1, status.st_gid) != 0) {
            allowed &= S_IRWXU;
        }
    }
    return stat(file, &status) == 0 && chmod(file, status.st_mode & allowed & ALLPERMS) == 0
               ? INGOT_OK
               : tree_fail(scope, "set the mode of", file);
}
