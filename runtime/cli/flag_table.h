/* The flags that exist: the program's own, and those that plugins declare. */
#pragma once

#include "cli/command.h"
#include "plugin/registry.h"

/* This type of flag is the program's alone. It collects every value that is given. */
enum { FLAG_LIST = -1 };

typedef struct flag {
    const char *name;
    char letter;       /* 0 if it has no short form */
    int32_t type;      /* INGOT_FLAG_* or FLAG_LIST */
    const char *value; /* what help calls its value; NULL for a switch */
    const char *help;
    uint32_t traits;    /* those of ingot_flag; 0 for the program's own */
    const char *plugin; /* the file that declares it; NULL for the program's own */
} flag;

typedef INGOT_LIST(flag *) flag_table;

#define COMMON_FLAGS "project-dir target vars dialect json verbose quiet no-color help version"

/* Makes a table of the program's own flags. */
flag_table flag_table_new(ingot_scope *scope);
/* Adds the flags of every materialization. Several may share a flag if they agree on its type. */
ingot_status flag_table_add_plugins(ingot_scope *scope, flag_table *self, const registry *plugins);

/* Returns NULL if there is no such flag. */
flag *flag_table_find(const flag_table *self, const char *name);
/* Names the flags that a command takes besides the common ones. `chosen` may be NULL. */
ingot_names flag_table_names(ingot_scope *scope, const flag_table *self, const command *chosen);

/* Gives a plugin's flag the form of the program's own. */
flag *flag_of_plugin(ingot_scope *scope, const ingot_flag *declared, const char *file);
/* Writes the line of help that describes the flag. */
const char *flag_help_line(ingot_scope *scope, const flag *which);
