/* Who may use a folder or a file: its owner, its group, its mode and its access control lists. */
#pragma once

#include <ingot/toolkit.h>

/* Gives `to` the access and the extended attributes of `from`. Where this process may not give
 * all of them, `*whole` becomes false, and `to` is open to nobody else who could not use `from`. */
ingot_status access_copy(ingot_scope *scope, const char *from, const char *to, bool *whole);

/* Makes a folder like its parent, or as the parent's default access control list asks. */
ingot_status access_make_folder(ingot_scope *scope, const char *folder);

/* Gives `file` the access of one that is created in `folder`. It is closed to those who cannot
 * enter the folder, if that `is_faithful` to its original, and as private as `replaced` is. */
ingot_status access_fit_file(ingot_scope *scope, const char *file, const char *folder,
                             const char *replaced, bool is_faithful);
