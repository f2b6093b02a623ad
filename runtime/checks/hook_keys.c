/* This file only splits a hook's statement into parts. The adapter decides whether two definitions
 * are equal. */
#include "checks/hook_keys.h"

#include <ingot/tokens.h>

/* A name that may have dots, as it is written. */
static const char *read_written_name(ingot_scanner *self)
{
    ingot_buffer name = ingot_new_buffer(self->scope);
    do {
        ingot_separate(&name, ".");
        ingot_append_bytes(&name, self->token.start, self->token.length);
        ingot_advance(self);
    } while (ingot_accept(self, "."));
    return name.text;
}

static void skip_condition(ingot_scanner *self)
{
    if (ingot_accept(self, "if")) {
        ingot_accept(self, "not");
        ingot_accept(self, "exists");
    }
}

/* CREATE [UNIQUE] INDEX [CONCURRENTLY] [[IF NOT EXISTS] name] ON [ONLY] table definition */
static ingot_status find_index(ingot_connection *connection, ingot_scanner *self, bool *present)
{
    ingot_key key = {.size = sizeof key, .is_index = true, .unique = ingot_accept(self, "unique")};
    if (!ingot_accept(self, "index")) {
        return INGOT_OK;
    }
    ingot_accept(self, "concurrently");
    skip_condition(self);
    key.name = ingot_at(self, "on") ? NULL : read_written_name(self);
    if (!ingot_accept(self, "on")) {
        return INGOT_OK;
    }
    ingot_accept(self, "only");
    key.table = read_written_name(self);
    key.definition = self->token.start;
    return connection->engine->has_key(connection, &key, present);
}

/* ADD [CONSTRAINT name] definition, or any other action, which is never present. */
static ingot_status find_constraint(ingot_connection *connection, ingot_scanner *self,
                                    const char *table, bool *present)
{
    ingot_key key = {.size = sizeof key, .table = table};
    const bool adds = ingot_accept(self, "add");
    key.name = adds && ingot_accept(self, "constraint") ? read_written_name(self) : NULL;
    const ingot_token first = self->token;
    ingot_skip_to(self, ",");
    key.definition = ingot_text_since(self, first.start);
    return adds && ingot_token_in(first, "primary unique foreign exclude check")
               ? connection->engine->has_key(connection, &key, present)
               : INGOT_OK;
}

/* ALTER TABLE [IF EXISTS] [ONLY] table action [, action]... */
static ingot_status trim_alteration(ingot_connection *connection, ingot_scanner *self,
                                    const char *sql, const char **rest)
{
    skip_condition(self);
    ingot_accept(self, "only");
    const char *table = read_written_name(self);
    const char *opening = ingot_text_since(self, sql);
    ingot_names wanted = {0};
    bool omits = false;
    do {
        /* A statement that drops something is left whole, since it may drop the very key that it
         * then adds. */
        if (ingot_at(self, "drop")) {
            return INGOT_OK;
        }
        const char *start = self->token.start;
        bool present = false;
        INGOT_TRY(find_constraint(connection, self, table, &present));
        omits |= present;
        if (!present) {
            INGOT_PUSH(self->scope, wanted, ingot_text_since(self, start));
        }
    } while (ingot_accept(self, ","));

    if (omits) {
        *rest = wanted.count == 0 ? NULL
                                  : ingot_format(self->scope, "%s%s", opening,
                                                 ingot_join(self->scope, &wanted, ", "));
    }
    return INGOT_OK;
}

ingot_status hook_keys_omit_present(ingot_connection *connection, const char *sql,
                                    const char **rest)
{
    ingot_scanner self = ingot_scan(connection->scope, sql);
    *rest = sql;
    if (connection->engine->has_key == NULL) {
        return INGOT_OK;
    }
    if (ingot_accept(&self, "create")) {
        bool present = false;
        INGOT_TRY(find_index(connection, &self, &present));
        *rest = present ? NULL : sql;
    } else if (ingot_accept(&self, "alter") && ingot_accept(&self, "table")) {
        return trim_alteration(connection, &self, sql, rest);
    }
    return INGOT_OK;
}
