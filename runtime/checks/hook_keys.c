/* The statement is only taken apart here. Whether two definitions are equal is the engine's to say.
 */
#include "checks/hook_keys.h"

#include <ingot/tokens.h>

typedef struct reader {
    ingot_scope *scope;
    ingot_token token;
} reader;

static void advance(reader *self)
{
    self->token = ingot_token_after(self->scope, self->token);
}

static bool accept(reader *self, const char *choices)
{
    const bool found = ingot_token_in(self->token, choices);
    if (found) {
        advance(self);
    }
    return found;
}

static const char *text_since(const reader *self, const char *start)
{
    return ingot_copy_bytes(self->scope, start, (size_t)(self->token.start - start));
}

/* A name that may have dots, as it is written. */
static const char *read_name(reader *self)
{
    ingot_buffer name = ingot_new_buffer(self->scope);
    do {
        ingot_separate(&name, ".");
        ingot_append_bytes(&name, self->token.start, self->token.length);
        advance(self);
    } while (accept(self, "."));
    return name.text;
}

static void skip_condition(reader *self)
{
    if (accept(self, "if")) {
        accept(self, "not");
        accept(self, "exists");
    }
}

/* Moves to the comma that ends an action of ALTER TABLE, or to the end of the statement. */
static void skip_action(reader *self)
{
    for (int depth = 0;
         self->token.kind != INGOT_TOKEN_END && (depth > 0 || !ingot_token_in(self->token, ","));
         advance(self)) {
        depth += ingot_token_in(self->token, "( [") - ingot_token_in(self->token, ") ]");
    }
}

/* CREATE [UNIQUE] INDEX [CONCURRENTLY] [[IF NOT EXISTS] name] ON [ONLY] table definition */
static ingot_status find_index(ingot_connection *connection, reader *self, bool *present)
{
    ingot_key key = {.size = sizeof key, .is_index = true, .unique = accept(self, "unique")};
    if (!accept(self, "index")) {
        return INGOT_OK;
    }
    accept(self, "concurrently");
    skip_condition(self);
    key.name = ingot_token_in(self->token, "on") ? NULL : read_name(self);
    if (!accept(self, "on")) {
        return INGOT_OK;
    }
    accept(self, "only");
    key.table = read_name(self);
    key.definition = self->token.start;
    return connection->engine->has_key(connection, &key, present);
}

/* ADD [CONSTRAINT name] definition, or any other action, which is never present. */
static ingot_status find_constraint(ingot_connection *connection, reader *self, const char *table,
                                    bool *present)
{
    ingot_key key = {.size = sizeof key, .table = table};
    const bool adds = accept(self, "add");
    key.name = adds && accept(self, "constraint") ? read_name(self) : NULL;
    const ingot_token first = self->token;
    skip_action(self);
    key.definition = text_since(self, first.start);
    return adds && ingot_token_in(first, "primary unique foreign exclude check")
               ? connection->engine->has_key(connection, &key, present)
               : INGOT_OK;
}

/* ALTER TABLE [IF EXISTS] [ONLY] table action [, action]... */
static ingot_status trim_alteration(ingot_connection *connection, reader *self, const char *sql,
                                    const char **rest)
{
    skip_condition(self);
    accept(self, "only");
    const char *table = read_name(self);
    const char *opening = text_since(self, sql);
    ingot_names wanted = {0};
    bool omits = false;
    do {
        /* What is there now may be what this statement drops. */
        if (ingot_token_in(self->token, "drop")) {
            return INGOT_OK;
        }
        const char *start = self->token.start;
        bool present = false;
        INGOT_TRY(find_constraint(connection, self, table, &present));
        omits |= present;
        if (!present) {
            INGOT_PUSH(self->scope, wanted, text_since(self, start));
        }
    } while (accept(self, ","));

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
    reader self = {connection->scope, ingot_first_token(connection->scope, sql)};
    *rest = sql;
    if (connection->engine->has_key == NULL) {
        return INGOT_OK;
    }
    if (accept(&self, "create")) {
        bool present = false;
        INGOT_TRY(find_index(connection, &self, &present));
        *rest = present ? NULL : sql;
    } else if (accept(&self, "alter") && accept(&self, "table")) {
        return trim_alteration(connection, &self, sql, rest);
    }
    return INGOT_OK;
}
