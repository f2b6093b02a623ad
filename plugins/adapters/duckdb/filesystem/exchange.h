/*
 * Changing many files of a folder in one step, while other programs use the folder.
 *
 * The folder is copied with hard links. The copy is changed, and exchanged with the folder in one
 * rename. What others did to the old folder meanwhile is then carried over. A journal, written
 * before the exchange, lists the entries that may be deleted from the old folder, so the next run
 * can finish after a kill.
 */
#pragma once

#include "filesystem/tree.h"

typedef struct exchange_change {
    const char *root;
    const char *folder; /* below `root` */
    const char *ending; /* of the files that readers must never miss, with its dot */
    ingot_names removed;
    tree_file_list added;
} exchange_change;

/* `workspace` is a folder of the same file system, which no other thread or process uses. */
ingot_status exchange_apply(ingot_scope *scope, const exchange_change *change,
                            const char *workspace);

/* Moves back other programs' files that an exchange has left in the workspace. Until this has
 * succeeded, the workspace must not be removed. */
ingot_status exchange_finish(ingot_scope *scope, const char *root, const char *workspace);
