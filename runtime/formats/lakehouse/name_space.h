/* What a name in a flowgroup's SQL stands for: a view, a table of the project, or a source. */
#pragma once

#include "formats/lakehouse/action.h"

typedef struct table_name {
    const char *catalog; /* these two may be NULL */
    const char *schema;
    const char *table;
    ingot_place place;
} table_name;

typedef struct name_space {
    translation *translation;
    ingot_map *views;    /* by pipeline and name */
    ingot_map *tables;   /* by name with its connection and schema, with its schema, and alone */
    ingot_map *taken;    /* the names of definitions */
    table_name stand_in; /* the first whose catalog stands for the target's connection */
} name_space;

/* `parts` has one to three. */
table_name table_name_of(const ingot_names *parts, ingot_place place);

/* Starts with what Ingot's own files beside the flowgroups define. */
name_space names_open(translation *self);
/* The connection that has a catalog's name, or else the target's. `catalog` may be NULL. */
const char *names_connection(const name_space *self, const char *catalog);
ingot_status names_add_view(name_space *self, piece *view);
/* Stores the piece as the model that writes the table, and names that model. */
ingot_status names_add_table(name_space *self, const table_name *name, piece *writer,
                             const char **model);
/* Gives a model's header the table's connection, schema and name. */
void names_place_model(const name_space *self, const table_name *name, definition *model);

/* Makes a free name from `stem`. It has only letters, digits and underscores, and a number if the
 * name is taken. */
const char *names_claim(name_space *self, const char *stem);

/* Links a piece whose owner is an action. */
ingot_status names_link(name_space *self, piece *reader);
/* The view of this name that the action sees, or NULL. */
piece *names_view(const name_space *self, const action *reader, const char *name);
