#include "session/tokens.h"

#include <ctype.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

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

const char *duckdb_fold(ingot_scope *scope, const char *name)
{
    char *folded = ingot_copy(scope, name);
    for (char *letter = folded; *letter != '\0'; letter++) {
        *letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter);
    }
    return folded;
}

const char *duckdb_relation_key(ingot_scope *scope, const ingot_relation *relation)
{
    return duckdb_fold(scope, ingot_sql(scope, "%L.%L", relation->schema, relation->name));
}

uint64_t duckdb_hash_name(ingot_scope *scope, const ingot_relation *relation)
{
    return ingot_hash(scope, duckdb_relation_key(scope, relation)) | 1;
}

/* lower() is the quicker, but would make one name of "É" and "é". */
static const char *match_name(ingot_scope *scope, const char *column, const char *name)
{
    const char *folded = duckdb_fold(scope, name);
    while (*name != '\0' && isascii(*name)) {
        name++;
    }
    return *name == '\0' ? ingot_sql(scope, "lower(%s) = %L", column, folded)
                         : ingot_sql(scope, "translate(%s, %L, %L) = %L", column, CAPITALS,
                                     duckdb_fold(scope, CAPITALS), folded);
}

const char *duckdb_match_relation(ingot_scope *scope, const char *schema, const char *name)
{
    return ingot_sql(scope, "%s AND %s", match_name(scope, "schema_name", schema),
                     match_name(scope, "relation_name", name));
}
