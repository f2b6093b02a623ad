/*
 * Relations, and what is attached to them, as adapters and materializations describe them.
 */
#ifndef INGOT_RELATION_H
#define INGOT_RELATION_H

#include <ingot/toolkit.h>
#include <strings.h>

/* What a type is in any engine. */
enum {
    INGOT_FAMILY_OTHER = 0,
    INGOT_FAMILY_BOOLEAN = 1,
    INGOT_FAMILY_INTEGER = 2,
    INGOT_FAMILY_FLOAT = 3,
    INGOT_FAMILY_DECIMAL = 4,
    INGOT_FAMILY_TEXT = 5,
    INGOT_FAMILY_BYTES = 6,
    INGOT_FAMILY_DATE = 7,
    INGOT_FAMILY_TIME = 8,
    INGOT_FAMILY_TIMESTAMP = 9,
    INGOT_FAMILY_TIMESTAMP_TZ = 10,
    INGOT_FAMILY_INTERVAL = 11,
    INGOT_FAMILY_UUID = 12,
    INGOT_FAMILY_JSON = 13,
    INGOT_FAMILY_LIST = 14,
};

typedef struct ingot_column {
    size_t size;
    const char *name;
    /* As the engine spells it, with lengths, ready for a CAST. Declared: as written, or NULL. */
    const char *type;
    int32_t family;
    int32_t element_family; /* of a list's innermost elements */
    bool not_null;
    bool lacks_equality; /* the engine cannot group or join on it: compare it as text */
    bool seekable;       /* of an inspected table: an index finds the least value past any bound */
    const char *comment;
    ingot_place place; /* of a declared column */

    /* Since ABI 1.1. Read them with the functions below. */
    const char *base_type; /* the type beneath a domain, or beneath a list of one; may be NULL */
    const char *equality;  /* the operator that compares two values, where `=` may mean another */
} ingot_column;

/* The type that stores the column's values: `type` itself, unless that is a domain. */
static inline const char *ingot_base_type(const ingot_column *column)
{
    return INGOT_HAS(column, base_type) && column->base_type != NULL ? column->base_type
                                                                     : column->type;
}

/* What to write between two of the column's values, for their type's own equality. */
static inline const char *ingot_equality(const ingot_column *column)
{
    return INGOT_HAS(column, equality) && column->equality != NULL ? column->equality : "=";
}

/* The family of the column's values, or of the innermost elements of its lists. */
static inline int32_t ingot_scalar_family(const ingot_column *column)
{
    return column->family == INGOT_FAMILY_LIST ? column->element_family : column->family;
}

typedef INGOT_LIST(const ingot_column *) ingot_columns;

typedef struct ingot_grant {
    size_t size;
    const char *privilege; /* in lower case */
    const char *role;      /* NULL for PUBLIC */
    const char *column;    /* NULL for the whole relation */

    /* Since ABI 1.1 */
    const char *grantor; /* NULL for the relation's owner */
    bool grantable;      /* the role may pass it on */
    bool lacks_usage;    /* of an inspected relation: the role may not use its schema */
} ingot_grant;

typedef INGOT_LIST(const ingot_grant *) ingot_grants;

typedef struct ingot_index {
    size_t size;
    const char *name;
    ingot_names columns;
    bool unique;
    const char *method;     /* NULL for the engine's default */
    const char *predicate;  /* NULL for all rows */
    ingot_place place;      /* of a declared index */
    bool name_is_generated; /* so another table's index of that name may be renamed */
} ingot_index;

typedef INGOT_LIST(const ingot_index *) ingot_indexes;

enum {
    INGOT_ABSENT = 0, /* also a relation that has been named and not inspected */
    INGOT_TABLE = 1,
    INGOT_VIEW = 2,
    INGOT_NATIVE_VIEW = 3, /* the engine's own materialized view */
    INGOT_QUERY = 4,       /* not stored: `query` in brackets, which needs an alias */
    INGOT_OTHER_RELATION = 5,
};

typedef struct ingot_relation {
    size_t size;
    const char *schema; /* NULL for a temporary table or a query */
    const char *name;
    const char *sql; /* what to write after FROM */
    int32_t kind;
    const char *query; /* the SELECT behind a staged query or a staged native view */
    int64_t rows;      /* exact for a table just staged; otherwise an estimate, or -1 */
    bool slow_to_drop; /* set by the adapter that stages it: its drop should not hold up a commit */

    /* Filled by an inspection. */
    ingot_columns columns;
    ingot_grants grants; /* without the owner's own */
    ingot_names indexes;
    const char *comment;
    /* Changes when the relation is dropped and made again; NULL if the engine cannot tell. */
    const char *identity;
    void *adapter_data; /* whatever else the adapter learned; it lives as long as the relation */

    /* Since ABI 1.1: other databases may follow this table's changes. For their sake, a `write` may
     * empty the table and fill it again. */
    bool may_be_replicated;
} ingot_relation;

typedef INGOT_LIST(ingot_relation *) ingot_relations;

static inline ingot_relation *ingot_new_relation(ingot_scope *scope, const char *schema,
                                                 const char *name)
{
    ingot_relation *relation = INGOT_NEW(scope, ingot_relation);
    relation->size = sizeof *relation;
    relation->schema = ingot_copy(scope, schema);
    relation->name = ingot_copy(scope, name);
    relation->sql =
        schema == NULL ? ingot_sql(scope, "%I", name) : ingot_sql(scope, "%I.%I", schema, name);
    relation->rows = -1;
    return relation;
}

/* The relation's name for a message: schema.name, unquoted. */
static inline const char *ingot_display(ingot_scope *scope, const ingot_relation *relation)
{
    return relation->schema == NULL
               ? relation->name
               : ingot_format(scope, "%s.%s", relation->schema, relation->name);
}

/* The column of exactly this name, or else the only one that matches ignoring case, or NULL. */
static inline const ingot_column *ingot_find_column(const ingot_columns *columns, const char *name)
{
    const ingot_column *loose = NULL;
    size_t loose_count = 0;
    for (size_t i = 0; i < columns->count; i++) {
        if (strcasecmp(columns->items[i]->name, name) == 0) {
            if (strcmp(columns->items[i]->name, name) == 0) {
                return columns->items[i];
            }
            loose = columns->items[i];
            loose_count++;
        }
    }
    return loose_count == 1 ? loose : NULL;
}

static inline ingot_names ingot_column_names(ingot_scope *scope, const ingot_columns *columns)
{
    ingot_names names = {NULL, 0, 0};
    for (size_t i = 0; i < columns->count; i++) {
        INGOT_PUSH(scope, names, columns->items[i]->name);
    }
    return names;
}

/* Finds a column that the user named at `place`, or fails with the nearest spelling. */
static inline ingot_status ingot_require_column(ingot_scope *scope, const ingot_columns *columns,
                                                const char *name, const char *role,
                                                ingot_place place, const ingot_column **column)
{
    const ingot_column *found = ingot_find_column(columns, name);
    if (found == NULL) {
        const ingot_names names = ingot_column_names(scope, columns);
        ingot_fail_at(scope, place, "unknown_column", "%s column \"%s\" does not exist", role,
                      name);
        ingot_hint(scope, "add it to the query, or correct its name");
        ingot_suggest(scope, name, &names);
        return INGOT_FAILED;
    }
    if (column != NULL) {
        *column = found;
    }
    return INGOT_OK;
}

/* Checks each column that the option `key` names. */
static inline ingot_status ingot_require_columns(ingot_scope *scope, const ingot_columns *columns,
                                                 const ingot_value *options, const char *key)
{
    const ingot_names names = ingot_get_names(scope, options, key);
    for (size_t i = 0; i < names.count; i++) {
        INGOT_TRY(ingot_require_column(scope, columns, names.items[i], key,
                                       ingot_place_of(options, key), NULL));
    }
    return INGOT_OK;
}

#endif
