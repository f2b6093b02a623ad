#include "filesystem/exchange.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "filesystem/access.h"

/* A program that has the old folder open can add to it until it is removed. */
enum { MOST_PASSES = 100 };

typedef struct exchanger {
    ingot_scope *scope;
    const char *folder;  /* the one that readers see */
    const char *aside;   /* the copy; after the exchange, the old folder */
    const char *journal; /* a line for each of `known`, and then the folder's path from the root */
    ingot_map *known;    /* the entries that Ingot accounts for, by `stamp` */
    ingot_buffer stamps;
    ingot_map *removed; /* by name */
    ingot_names linked; /* the files that stay */
    const char *ending;
    bool is_exact_copy; /* it has all of the folder's files, and its access */
} exchanger;

static exchanger new_exchanger(ingot_scope *scope, const char *workspace)
{
    return (exchanger){.scope = scope,
                       .aside = tree_path(scope, workspace, "aside"),
                       .journal = tree_path(scope, workspace, "journal"),
                       .known = ingot_new_map(scope),
                       .removed = ingot_new_map(scope),
                       .stamps = ingot_new_buffer(scope),
                       .is_exact_copy = true};
}

/* The journal */

/* A hash of an entry's name, size and time, which tells it from a later file of that name. NULL if
 * the folder `top` has no such entry. */
static const char *stamp(const exchanger *self, const char *top, const char *name)
{
    ingot_scope *scope = self->scope;
    struct stat status;

    if (lstat(tree_path(scope, top, name), &status) != 0) {
        return NULL;
    }
    const char *facts =
        S_ISDIR(status.st_mode)
            ? name
            : ingot_format(scope, "%s/%lld %lld.%ld", name, (long long)status.st_size,
                           (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    return ingot_format(scope, "%016llx", (unsigned long long)ingot_hash(scope, facts));
}

static bool is_known(const exchanger *self, const char *top, const char *name)
{
    const char *key = stamp(self, top, name);
    return key != NULL && ingot_map_get(self->scope, self->known, key) != NULL;
}

static void note(exchanger *self, const char *top, const char *name)
{
    const char *key = stamp(self, top, name);
    if (key != NULL) {
        ingot_map_put(self->scope, self->known, key, self);
        ingot_append_format(&self->stamps, "%s\n", key);
    }
}

static ingot_status write_journal(const exchanger *self, const char *root)
{
    ingot_scope *scope = self->scope;
    const char *unfinished = ingot_format(scope, "%s.unfinished", self->journal);

    INGOT_TRY(
        tree_write(scope, unfinished,
                   ingot_format(scope, "%s%s", self->stamps.text, self->folder + strlen(root))));
    if (rename(unfinished, self->journal) != 0) {
        return tree_fail(scope, "write", self->journal);
    }
    return tree_sync(scope, tree_parent(scope, self->journal));
}

static void read_journal(exchanger *self, const char *root, const char *text)
{
    for (; *text != '/' && strchr(text, '\n') != NULL; text = strchr(text, '\n') + 1) {
        ingot_map_put(self->scope, self->known,
                      ingot_copy_bytes(self->scope, text, strcspn(text, "\n")), self);
    }
    self->folder = ingot_format(self->scope, "%s%s", root, text);
}

/* Making the copy */

static ingot_status link_file(exchanger *self, const char *name)
{
    const char *file = tree_path(self->scope, self->folder, name);

    if (link(file, tree_path(self->scope, self->aside, name)) == 0) {
        note(self, self->aside, name);
        INGOT_PUSH(self->scope, self->linked, name);
        return INGOT_OK;
    }
    /* Linux refuses a link to a file that another user owns and this one may not write. */
    if (errno == EPERM && !ingot_equal(strrchr(name, '.'), self->ending)) {
        self->is_exact_copy = false;
        return INGOT_OK;
    }
    return errno == ENOENT ? INGOT_OK : tree_fail(self->scope, "make a hard link to", file);
}

static ingot_status mirror(exchanger *self, const char *name)
{
    ingot_scope *scope = self->scope;
    const char *from = tree_path(scope, self->folder, name);
    const char *to = tree_path(scope, self->aside, name);
    ingot_names entries = {0};

    if (!tree_is_folder(from)) {
        return ingot_map_get(scope, self->removed, name) != NULL ? INGOT_OK : link_file(self, name);
    }
    if (mkdir(to, S_IRWXU) != 0) {
        return tree_fail(scope, "create", to);
    }
    note(self, self->aside, name);
    INGOT_TRY(tree_entries(scope, from, &entries));
    for (size_t i = 0; i < entries.count; i++) {
        INGOT_TRY(mirror(self, tree_path(scope, name, entries.items[i])));
    }
    ingot_error *earlier = scope->error;
    if (access_copy(scope, from, to, &self->is_exact_copy) != INGOT_OK) {
        if (tree_is_folder(from)) {
            return INGOT_FAILED;
        }
        scope->error = earlier; /* another program has just removed it */
    }
    return INGOT_OK;
}

/* `is_first` is false when the file has been given its access already. */
static ingot_status add_file(exchanger *self, tree_file file, bool is_first)
{
    ingot_scope *scope = self->scope;
    const char *path = tree_path(scope, self->aside, file.name);
    const char *parent = tree_parent(scope, path);

    INGOT_TRY(access_make_folder(scope, parent));
    if (is_first) {
        /* The manifest follows its folder, since everyone who builds there must read it. */
        INGOT_TRY(
            access_fit_file(scope, file.location, parent,
                            *file.name == '.' ? NULL : tree_path(scope, self->folder, file.name),
                            self->is_exact_copy));
        INGOT_TRY(tree_sync(scope, file.location));
    }
    if (link(file.location, path) != 0) {
        return tree_fail(scope, "write", tree_path(scope, self->folder, file.name));
    }
    for (const char *name = file.name; !ingot_equal(name, "."); name = tree_parent(scope, name)) {
        note(self, self->aside, name);
    }
    return INGOT_OK;
}

static ingot_status sync_folders(ingot_scope *scope, const char *folder)
{
    ingot_names names = {0};

    if (!tree_is_folder(folder)) {
        return INGOT_OK;
    }
    INGOT_TRY(tree_entries(scope, folder, &names));
    for (size_t i = 0; i < names.count; i++) {
        INGOT_TRY(sync_folders(scope, tree_path(scope, folder, names.items[i])));
    }
    return tree_sync(scope, folder);
}

/* Makes the change in the folder that is aside. A partition that it empties goes too. */
static ingot_status edit(exchanger *self, const exchange_change *change, bool is_first)
{
    ingot_scope *scope = self->scope;

    for (size_t i = 0; i < change->removed.count; i++) {
        const char *path = tree_path(scope, self->aside, change->removed.items[i]);
        if (is_known(self, self->aside, change->removed.items[i]) && unlink(path) != 0) {
            return tree_fail(scope, "remove", path);
        }
    }
    for (size_t i = 0; i < change->added.count; i++) {
        INGOT_TRY(add_file(self, change->added.items[i], is_first));
    }
    for (size_t i = 0; i < change->removed.count; i++) {
        const char *name = tree_parent(scope, change->removed.items[i]);
        while (!ingot_equal(name, ".") && rmdir(tree_path(scope, self->aside, name)) == 0) {
            name = tree_parent(scope, name);
        }
    }
    return sync_folders(scope, self->aside);
}

/* A file that this process may not remove must stop the change while nothing has happened yet. */
static ingot_status note_removals(exchanger *self, const exchange_change *change)
{
    ingot_scope *scope = self->scope;

    for (size_t i = 0; i < change->removed.count; i++) {
        const char *path = tree_path(scope, self->folder, change->removed.items[i]);
        if (access(tree_parent(scope, path), W_OK) != 0 && errno != ENOENT) {
            return tree_fail(scope, "remove", path);
        }
        ingot_map_put(scope, self->removed, change->removed.items[i], self);
        note(self, self->folder, change->removed.items[i]);
    }
    return INGOT_OK;
}

/* Carrying over */

static bool is_same_file(const char *left, const char *right)
{
    struct stat one;
    struct stat other;
    return lstat(left, &one) == 0 && lstat(right, &other) == 0 && one.st_ino == other.st_ino;
}

static bool move(const char *from, const char *to)
{
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0;
}

/* Moves a file that another program wrote in the old folder to the new one. It replaces its own
 * earlier version. If another file has its name, both are kept. If its parent is missing there, it
 * stays, and moves with that parent. */
static void move_file_back(const exchanger *self, const char *name)
{
    const char *from = tree_path(self->scope, self->aside, name);
    const char *to = tree_path(self->scope, self->folder, name);

    if (is_known(self, self->aside, name) || is_same_file(from, to)) {
        unlink(from);
    } else if (ingot_contains(&self->linked, name) && is_known(self, self->folder, name)) {
        rename(from, to);
    } else {
        const char *place = to;
        for (int number = 1; !move(from, place) && errno == EEXIST; number++) {
            place = ingot_format(self->scope, "%s.kept-%d", to, number);
        }
    }
}

static ingot_status move_back(const exchanger *self, const char *name)
{
    ingot_scope *scope = self->scope;
    const char *from = tree_path(scope, self->aside, name);
    const char *to = tree_path(scope, self->folder, name);
    ingot_names entries = {0};

    if (!tree_is_folder(from)) {
        move_file_back(self, name);
        return INGOT_OK;
    }
    if (!is_known(self, self->aside, name) && move(from, to)) {
        return INGOT_OK;
    }
    tree_allow_writing(from);
    INGOT_TRY(tree_entries(scope, from, &entries));
    for (size_t i = 0; i < entries.count; i++) {
        INGOT_TRY(move_back(self, tree_path(scope, name, entries.items[i])));
    }
    if (rmdir(from) != 0) {
        move(from, to);
    }
    return INGOT_OK;
}

static ingot_status empty_aside(const exchanger *self)
{
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        INGOT_TRY(move_back(self, ""));
        if (!tree_is_folder(self->aside)) {
            unlink(self->journal);
            return INGOT_OK;
        }
    }
    ingot_fail(self->scope, "file_error", "cannot move the files in \"%s\" back to \"%s\"",
               self->aside, self->folder);
    return ingot_hint(self->scope, "move those that you need yourself, and remove the rest");
}

/* Removes the files that others removed or renamed in the folder that has just been set aside. */
static void follow_removals(const exchanger *self)
{
    for (size_t i = 0; i < self->linked.count; i++) {
        const char *name = self->linked.items[i];
        if (stamp(self, self->aside, name) == NULL && is_known(self, self->folder, name)) {
            unlink(tree_path(self->scope, self->folder, name));
        }
    }
}

/* Exchanging */

static ingot_status swap(const exchanger *self)
{
    if (renameat2(AT_FDCWD, self->aside, AT_FDCWD, self->folder, RENAME_EXCHANGE) == 0) {
        follow_removals(self);
        return tree_sync(self->scope, tree_parent(self->scope, self->folder));
    }
    const bool unsupported = errno == EINVAL || errno == ENOSYS || errno == EXDEV;
    tree_fail(self->scope, "replace", self->folder);
    return unsupported ? ingot_hint(self->scope, "keep the connection's whole `path` on one file "
                                                 "system that can exchange folders; NFS cannot")
                       : INGOT_FAILED;
}

/* A new folder is made in its place, empty, so that it inherits what any folder there would. */
static ingot_status ensure_folder(ingot_scope *scope, const char *folder)
{
    const char *above = tree_parent(scope, tree_parent(scope, folder));

    if (tree_is_folder(folder)) {
        return INGOT_OK;
    }
    if (lstat(folder, &(struct stat){0}) == 0) {
        ingot_fail(scope, "file_error", "\"%s\" is a file or a link, and not a folder", folder);
        return ingot_hint(scope, "move it away, or give the sink another `table`");
    }
    INGOT_TRY(tree_make_folders(scope, folder));
    /* The schema's folder may be as new as the table's. */
    return access(above, R_OK) == 0 ? tree_sync(scope, above) : INGOT_OK;
}

static ingot_status publish(exchanger *self, const exchange_change *change)
{
    INGOT_TRY(note_removals(self, change));
    INGOT_TRY(mirror(self, ""));
    INGOT_TRY(edit(self, change, true));
    INGOT_TRY(write_journal(self, change->root));
    return swap(self);
}

/* The change is published, so a failure from here on is left for exchange_finish to report. */
static void conclude(exchanger *self, const exchange_change *change)
{
    ingot_error *earlier = self->scope->error;

    /* The copy may differ from the folder, as when only root could give it the same owner. Then the
     * old folder is changed too, and exchanged back. */
    if (!self->is_exact_copy && edit(self, change, false) == INGOT_OK) {
        swap(self);
    }
    empty_aside(self);
    self->scope->error = earlier;
}

ingot_status exchange_apply(ingot_scope *scope, const exchange_change *change,
                            const char *workspace)
{
    exchanger self = new_exchanger(scope, workspace);

    self.folder = change->folder;
    self.ending = change->ending;
    INGOT_TRY(exchange_finish(scope, change->root, workspace));
    INGOT_TRY(ensure_folder(scope, self.folder));
    const ingot_status status = publish(&self, change);
    if (status == INGOT_OK) {
        conclude(&self, change);
    }
    rmdir(self.folder); /* if nothing is in it */
    return status;
}

ingot_status exchange_finish(ingot_scope *scope, const char *root, const char *workspace)
{
    exchanger self = new_exchanger(scope, workspace);
    const char *text = NULL;

    INGOT_TRY(tree_read(scope, self.journal, &text));
    if (text == NULL) {
        tree_remove(self.aside); /* a copy that was never exchanged */
        return INGOT_OK;
    }
    read_journal(&self, root, text);
    return empty_aside(&self);
}
