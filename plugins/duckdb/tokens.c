#include "tokens.h"

#include <ctype.h>

ingot_token duckdb_first_token(ingot_scope *scope, const char *sql)
{
    ingot_token token = ingot_next_token(scope, sql);
    while (token.kind == INGOT_TOKEN_SPACE || token.kind == INGOT_TOKEN_COMMENT) {
        token = ingot_next_token(scope, token.start + token.length);
    }
    return token;
}

ingot_token duckdb_token_after(ingot_scope *scope, ingot_token token)
{
    return duckdb_first_token(scope, token.start + token.length);
}

bool duckdb_token_in(ingot_token token, const char *choices)
{
    while (*choices != '\0') {
        const size_t length = strcspn(choices, " ");
        if (length == token.length && strncasecmp(choices, token.start, length) == 0) {
            return true;
        }
        choices += length + (choices[length] == ' ');
    }
    return false;
}

const char *duckdb_token_name(ingot_scope *scope, ingot_token token)
{
    if (token.kind == INGOT_TOKEN_WORD) {
        return ingot_copy_bytes(scope, token.start, token.length);
    }
    if (token.kind != INGOT_TOKEN_QUOTED_NAME) {
        return NULL;
    }
    char *name = ingot_allocate(scope, token.length);
    for (size_t from = 1, to = 0; from + 1 < token.length; from++) {
        name[to++] = token.start[from];
        from += token.start[from] == '"';
    }
    return name;
}

ingot_names duckdb_read_name(ingot_scope *scope, ingot_token *token)
{
    ingot_names parts = {0};
    for (const char *part = NULL; (part = duckdb_token_name(scope, *token)) != NULL;) {
        INGOT_PUSH(scope, parts, part);
        *token = duckdb_token_after(scope, *token);
        if (!duckdb_token_in(*token, ".")) {
            break;
        }
        *token = duckdb_token_after(scope, *token);
    }
    return parts;
}

duckdb_pieces duckdb_split(ingot_scope *scope, const char *sql)
{
    duckdb_pieces pieces = {0};
    bool has_code = false;

    for (ingot_token token = duckdb_first_token(scope, sql);;
         token = duckdb_token_after(scope, token)) {
        if (token.kind != INGOT_TOKEN_END && !duckdb_token_in(token, ";")) {
            has_code = true;
            continue;
        }
        if (has_code) {
            INGOT_PUSH(scope, pieces,
                       (ingot_token){.start = sql, .length = (size_t)(token.start - sql)});
        }
        if (token.kind == INGOT_TOKEN_END) {
            return pieces;
        }
        sql = token.start + token.length;
        has_code = false;
    }
}

uint64_t duckdb_hash_name(ingot_scope *scope, const ingot_relation *relation)
{
    char *name = ingot_sql(scope, "%L.%L", relation->schema, relation->name);
    for (char *letter = name; *letter != '\0'; letter++) {
        *letter = (char)(isascii(*letter) ? tolower(*letter) : *letter);
    }
    return ingot_hash(scope, name) | 1;
}
