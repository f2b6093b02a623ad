#include "formats/lakehouse/name_space.h"

#include <ctype.h>

#include "base/text.h"
#include "sql/place.h"

table_name table_name_of(const ingot_names *parts, ingot_place place)
{
    const size_t count = parts->count;
    return (table_name){count > 2 ? parts->items[0] : NULL,
                        count > 1 ? parts->items[count - 2] : NULL, parts->items[count - 1], place};
}

const char *names_connection(const name_space *self, const char *catalog)
{
    const project *loaded = self->translation->project;
    for (size_t i = 0; catalog != NULL && i < loaded->connections.count; i++) {
        if (strcasecmp(loaded->connections.items[i]->name, catalog) == 0) {
            return loaded->connections.items[i]->name;
        }
    }
    return loaded->connection->name;
}

/* Two catalogs may not share a connection, since tables of the same name in them would collide. */
static ingot_status admit_catalog(name_space *self, const table_name *name)
{
    ingot_scope *scope = self->translation->scope;
    const char *connection = names_connection(self, NULL);
    if (name->catalog == NULL || names_connection(self, name->catalog) != connection) {
        return INGOT_OK;
    }
    if (self->stand_in.catalog == NULL) {
        self->stand_in = *name;
    }
    const table_name *first = &self->stand_in;
    if (strcasecmp(first->catalog, name->catalog) == 0) {
        return INGOT_OK;
    }
    ingot_fail_at(scope, name->place, "unknown_connection",
                  "catalogs \"%s\" and \"%s\" cannot both stand for the target's connection",
                  first->catalog, name->catalog);
    ingot_detail(scope, "\"%s\" is named at %s", first->catalog, place_format(scope, first->place));
    return ingot_hint(scope,
                      "in " PROJECT_FILE ", give one of them a connection of its name, as in "
                      "[connections.%s]",
                      strcasecmp(name->catalog, connection) == 0 ? first->catalog : name->catalog);
}

/* The key for the last `parts` parts of the name. Spark ignores their letter case. */
static const char *table_key(const name_space *self, const table_name *name, size_t parts)
{
    ingot_scope *scope = self->translation->scope;
    const char *schema = name->schema != NULL ? name->schema : self->translation->project->schema;
    return text_lower(scope, ingot_sql(scope, "%L.%L.%L",
                                       parts > 2 ? names_connection(self, name->catalog) : NULL,
                                       parts > 1 && schema == NULL ? ""
                                       : parts > 1                 ? schema
                                                                   : NULL,
                                       name->table));
}

static piece *find_table(const name_space *self, const table_name *name, size_t parts)
{
    ingot_scope *scope = self->translation->scope;
    piece *found = ingot_map_get(scope, self->tables, table_key(self, name, parts));
    if (found == NULL &&
        (ingot_equal(name->schema, "public") || ingot_equal(name->schema, "main"))) {
        /* Where a table with no schema of its own or of the target's is put. */
        const table_name unqualified = {name->catalog, "", name->table};
        found = ingot_map_get(scope, self->tables, table_key(self, &unqualified, parts));
    }
    return found;
}

/* If two tables share a shorter name, it means the first of them. */
static void remember_table(name_space *self, const table_name *name, piece *table, size_t fewest)
{
    ingot_scope *scope = self->translation->scope;
    for (size_t parts = fewest; parts <= 3; parts++) {
        const char *key = table_key(self, name, parts);
        if (ingot_map_get(scope, self->tables, key) == NULL) {
            ingot_map_put(scope, self->tables, key, table);
        }
    }
}

name_space names_open(translation *self)
{
    static const char *const functions[] = {[DEFINITION_MODEL] = "__ref",
                                            [DEFINITION_SEED] = "__seed",
                                            [DEFINITION_SOURCE] = "__source"};
    ingot_scope *scope = self->scope;
    name_space names = {self, ingot_new_map(scope), ingot_new_map(scope), ingot_new_map(scope)};
    for (size_t i = 0; i < self->project->definitions.count; i++) {
        const definition *own = self->project->definitions.items[i];
        const ingot_value *header = own->header;
        ingot_map_put(scope, names.taken, text_lower(scope, own->name), own);
        if (own->kind < INGOT_COUNT(functions)) {
            const table_name name = {
                ingot_get_text(header, "catalog", ingot_get_text(header, "connection", NULL)),
                ingot_get_text(header, "schema", NULL),
                ingot_get_text(header, "table", ingot_get_text(header, "alias", own->name))};
            piece *table = piece_new(scope, own->name, own->place, NULL);
            piece_store(scope, table, functions[own->kind], own->name);
            remember_table(&names, &name, table, 1);
        }
    }
    return names;
}

const char *names_claim(name_space *self, const char *stem)
{
    ingot_scope *scope = self->translation->scope;
    char *plain = text_lower(scope, stem);
    for (char *at = plain; *at != '\0'; at++) {
        *at = (char)(isalnum((unsigned char)*at) || (unsigned char)*at >= 0x80 ? *at : '_');
    }
    const char *name = plain;
    for (int number = 2; ingot_map_get(scope, self->taken, name) != NULL; number++) {
        name = ingot_format(scope, "%s_%d", plain, number);
    }
    ingot_map_put(scope, self->taken, name, name);
    return name;
}

static const char *view_key(ingot_scope *scope, const action *owner, const char *name)
{
    return ingot_sql(scope, "%L.%L", owner->flowgroup->pipeline, name);
}

piece *names_view(const name_space *self, const action *reader, const char *name)
{
    ingot_scope *scope = self->translation->scope;
    name = text_lower(scope, name);
    const action_list *siblings = &reader->flowgroup->actions;
    for (size_t i = 0; i < siblings->count; i++) {
        const action *sibling = siblings->items[i];
        if (sibling->kind <= ACTION_QUALITY && ingot_equal(sibling->piece->name, name)) {
            return sibling->piece;
        }
    }
    return ingot_map_get(scope, self->views, view_key(scope, reader, name));
}

ingot_status names_add_view(name_space *self, piece *view)
{
    ingot_scope *scope = self->translation->scope;
    const piece *first = names_view(self, view->owner, view->name);
    if (first != view) {
        ingot_fail_at(scope, view->place, "duplicate_name", "two actions make the view \"%s\"",
                      view->name);
        return ingot_hint(scope, "rename this one's target, or that of the one at %s",
                          place_format(scope, first->place));
    }
    ingot_map_put(scope, self->views, view_key(scope, view->owner, view->name), view);
    return INGOT_OK;
}

ingot_status names_add_table(name_space *self, const table_name *name, piece *writer,
                             const char **model)
{
    ingot_scope *scope = self->translation->scope;
    INGOT_TRY(admit_catalog(self, name));
    const char *key = table_key(self, name, 3);
    const piece *first = ingot_map_get(scope, self->tables, key);
    if (first != NULL) {
        ingot_fail_at(scope, name->place, "duplicate_name", "table \"%s\" is defined twice",
                      name->table);
        return ingot_hint(scope, "it is also at %s; one query can read both with UNION ALL",
                          place_format(scope, first->place));
    }
    if (strstr(key, "${") != NULL) {
        ingot_fail_at(scope, name->place, "unknown_var", "a table's name still holds a token");
        return ingot_hint(scope, "a name can hold no secret, and no key that is not configured");
    }
    const bool is_taken = ingot_map_get(scope, self->taken, text_lower(scope, name->table)) != NULL;
    *model = names_claim(self, is_taken && name->schema != NULL
                                   ? ingot_format(scope, "%s_%s", name->schema, name->table)
                                   : name->table);
    piece_store(scope, writer, "__ref", *model);
    remember_table(self, name, writer, 1);
    return INGOT_OK;
}

static void put_connection(const name_space *self, const table_name *name, ingot_value *header,
                           const char *key)
{
    const char *connection = names_connection(self, name->catalog);
    if (connection != names_connection(self, NULL)) {
        tree_put_text(self->translation->scope, header, key, connection, name->place);
    }
}

void names_place_model(const name_space *self, const table_name *name, definition *model)
{
    ingot_scope *scope = self->translation->scope;
    put_connection(self, name, model->header, "connection");
    /* The names are put in lower case, so that SQL finds them without quotes, as it did on
     * Spark. */
    if (name->schema != NULL) {
        tree_put_text(scope, model->header, "schema", text_lower(scope, name->schema), name->place);
    }
    const char *table = text_lower(scope, name->table);
    tree_put_text(scope, model->header, "alias", ingot_equal(table, model->name) ? NULL : table,
                  name->place);
}

/* Declares a source for a table that has a catalog, and that nothing in the project writes. */
static piece *add_source(name_space *self, const table_name *name)
{
    ingot_scope *scope = self->translation->scope;
    const char *source =
        names_claim(self, ingot_format(scope, "%s__%s", name->schema, name->table));
    ingot_value *header =
        translation_define(self->translation, DEFINITION_SOURCE, source, name->place, NULL)->header;
    put_connection(self, name, header, "catalog");
    tree_put_text(scope, header, "schema", name->schema, name->place);
    tree_put_text(scope, header, "table", name->table, name->place);
    piece *table = piece_new(scope, source, name->place, NULL);
    piece_store(scope, table, "__source", source);
    remember_table(self, name, table, 3);
    return table;
}

/* A flowgroup often reads `orders` to write gold.orders, and does not mean that table. */
static bool is_own_output(const piece *reader, const piece *table)
{
    const action *owner = reader->owner;
    const action *writer = action_of(table, ACTION_WRITE);
    return table == reader || (writer != NULL && writer->flowgroup == owner->flowgroup &&
                               ingot_is(owner->fields, "type", "load"));
}

static ingot_status resolve(void *argument, const piece *reader, const mention *name, piece **found)
{
    name_space *self = argument;
    const size_t count = name->parts.count;
    if (name->is_call || count > 3) {
        return INGOT_OK;
    }
    *found = count == 1 ? names_view(self, reader->owner, name->parts.items[0]) : NULL;
    if (*found != NULL && *found != reader) {
        return INGOT_OK;
    }
    const table_name table = table_name_of(&name->parts, template_place(reader->sql, name->offset));
    INGOT_TRY(admit_catalog(self, &table));
    /* If several catalogs have schema.table, the name means that of the target. */
    *found = count == 2 ? find_table(self, &table, 3) : NULL;
    *found = *found != NULL ? *found : find_table(self, &table, count);
    if (count == 1 && *found != NULL && is_own_output(reader, *found)) {
        *found = NULL;
    }
    if (*found == NULL && count == 3) {
        *found = add_source(self, &table);
    }
    return INGOT_OK;
}

ingot_status names_link(name_space *self, piece *reader)
{
    return piece_link(self->translation->scope, reader, resolve, self);
}
