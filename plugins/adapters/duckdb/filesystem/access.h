/* Who may use a folder or a file: its owner, its group, its mode and its access control lists. */
#pragma once

#include <ingot/toolkit.h>

/* Gives `to` the access and the extended attributes of `from`. If this process may not set all of
 * them, `*whole` becomes false. `to` is then still closed to everyone else who could not use
 * `from`. */
ingot_status access_copy(ingot_scope *scope, const char *from, const char *to, bool *whole);

/* Makes a folder like its parent, or as the parent's default access control list asks. */
ingot_status access_make_folder(ingot_scope *scope, const char *folder);

/* Gives `file` the access that a new file in `folder` would get, and no more than `replaced`
 * allows. `is_exact_copy` says that the folder has the access of the one that it stands in for. The
 * file is then also closed to those who cannot enter it. */
ingot_status access_fit_file(ingot_scope *scope, const char *file, const char *folder,
                             const char *replaced, bool is_exact_copy);
