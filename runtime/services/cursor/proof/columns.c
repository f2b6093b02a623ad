/* Lists of columns, some of whose names, or whose number, may not be known. */
#include <ctype.h>

#include "services/cursor/proof/tracer.h"

traced_columns columns_unknown(tracer *self)
{
    traced_columns list = {0};
    INGOT_PUSH(self->scope, list, (traced_column){0});
    return list;
}

void columns_add(tracer *self, traced_columns *list, const traced_columns *more)
{
    for (size_t i = 0; i < more->count; i++) {
        INGOT_PUSH(self->scope, *list, more->items[i]);
    }
}

traced_columns columns_obstruct(tracer *self, const traced_columns *list, const char *obstacle)
{
    traced_columns obstructed = {0};
    columns_add(self, &obstructed, list);
    for (size_t i = 0; obstacle != NULL && i < list->count; i++) {
        if (list->items[i].origin != NULL) {
            obstructed.items[i].origin = origin_pass(self->scope, list->items[i].origin, obstacle);
        }
    }
    return obstructed;
}

static bool ends_in_number(const char *name)
{
    const char *suffix = strrchr(name, '_');
    return suffix != NULL && isdigit((unsigned char)suffix[1]);
}

static bool repeats_earlier(const tracer *self, const traced_columns *list, size_t at)
{
    for (size_t i = 0; i < at; i++) {
        if (tracer_same_name(self, list->items[i].name, list->items[at].name)) {
            return true;
        }
    }
    return false;
}

/* An engine may let the first of two columns keep their name, and call the second `name_1`. So a
 * name says nothing after one that is not known, nor one with a number after one that repeats. */
traced_columns columns_expose(tracer *self, const traced_columns *list, ingot_values names)
{
    traced_columns exposed = columns_obstruct(self, list, NULL);
    bool counted = true;
    bool named = true;
    bool repeated = false;
    for (size_t i = 0; i < exposed.count; i++) {
        traced_column *column = &exposed.items[i];
        counted &= column->origin != NULL;
        if (counted && i < names.count) {
            column->name = names.items[i]->text;
        }
        named &= column->name != NULL && !(repeated && ends_in_number(column->name));
        if (!named) {
            column->name = NULL;
        } else if (*column->name == '\0' || repeats_earlier(self, &exposed, i)) {
            column->name = "";
            repeated = true;
        }
    }
    return exposed;
}

bool columns_are_named(const traced_columns *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].name == NULL || *list->items[i].name == '\0') {
            return false;
        }
    }
    return true;
}

traced_column *columns_find(const tracer *self, const traced_columns *list, const char *name)
{
    traced_column *found = NULL;
    for (size_t i = 0; i < list->count; i++) {
        if (tracer_same_name(self, list->items[i].name, name)) {
            if (found != NULL || *name == '\0') {
                return NULL;
            }
            found = &list->items[i];
        }
    }
    return found;
}

origin *columns_at(tracer *self, const traced_columns *list, size_t position)
{
    for (size_t i = 0; i < list->count && list->items[i].origin != NULL; i++) {
        if (i == position) {
            return list->items[i].origin;
        }
    }
    return columns_unresolved(self, NULL);
}

const traced_columns *columns_of_table(const tracer *self, const traced_from *from,
                                       const char *name)
{
    const traced_columns *found = NULL;
    for (size_t i = 0; i < from->tables.count; i++) {
        if (tracer_same_name(self, from->tables.items[i].name, name)) {
            if (found != NULL) {
                return NULL;
            }
            found = &from->tables.items[i].columns;
        }
    }
    return found;
}

origin *columns_unresolved(tracer *self, const char *name)
{
    origin *made = origin_unknown(
        self->scope,
        name == NULL ? "it is not certain which column the cursor comes from"
                     : ingot_format(self->scope, "it is not certain which column \"%s\" is", name));
    made->unresolved = true;
    return made;
}
