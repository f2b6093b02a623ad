#include "session/names.h"

#include <ctype.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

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
