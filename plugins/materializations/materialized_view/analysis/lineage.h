/*
 * A query, with its views and CTEs unfolded, as a tree that says where each column comes from.
 *
 * A field is *traced* when its value can be computed from the rows of the tables one by one, which
 * an aggregate or a window function cannot. Only traced fields can say which rows a change touches.
 */
#pragma once

#include <ingot/capture.h>

typedef struct field field;
typedef INGOT_LIST(field *) field_list;

/* SQL over the aliases of some traced fields. */
typedef struct term {
    const char *sql;
    field_list inputs;
} term;

typedef INGOT_LIST(term) term_list;

/* How good a key a field makes, from worst to best. */
typedef enum key_rank {
    RANK_UNTRACED,
    RANK_CONSTANT,
    RANK_WIDENED, /* a filter on it cannot be applied before a window function */
    RANK_COMPUTED,
    RANK_PLAIN,
    RANK_INDEXED,
    RANK_UNIQUE,
} key_rank;

struct field {
    size_t number;     /* fields and stages are numbered together, a subtree's in one run */
    const char *name;  /* in the query */
    const char *alias; /* in generated SQL, where no two fields share one */
    /* Of a table: `sql` is the column's own name. Of a set operation: `inputs` has both sides. */
    term value;
    key_rank rank;
    bool identifies; /* few rows share a value, so it makes a key by itself */
    bool merged;     /* it stands for all the equal values of a group or partition */
    bool widened;    /* it varies within a window's partition, all of which a change touches */
};

typedef enum stage_kind {
    STAGE_TABLE,
    STAGE_OPAQUE, /* a function or VALUES: it reads no table, and none of its fields is traced */
    STAGE_SELECT,
    STAGE_JOIN,
    STAGE_SET, /* UNION, INTERSECT or EXCEPT */
} stage_kind;

typedef struct stage stage;
typedef INGOT_LIST(const stage *) stage_list;

struct stage {
    stage_kind kind;
    size_t first; /* the numbers of this subtree, up to `end` */
    size_t end;
    field_list fields; /* a join has only those that USING merges, and passes on its sides' */
    const stage *left; /* a SELECT's input; NULL without FROM */
    const stage *right;
    const ingot_dependency *table;
    term_list conditions; /* the traced conjuncts of WHERE or ON */
    bool complete;        /* no conjunct was left out */
    bool row_for_row;     /* its traced fields and conditions give exactly its rows */
    bool keeps_left;      /* an outer join keeps that side's unmatched rows */
    bool keeps_right;
    term partition; /* of a SELECT with widened fields */
    int64_t rows;   /* of the largest table below; -1 if there is none */
};

typedef struct lineage {
    const stage *root;
    stage_list tables; /* one for each time that a table is read */
    bool joins;        /* following a change to its keys may read tables */
} lineage;

static inline bool stage_holds(const stage *self, size_t number)
{
    return number >= self->first && number < self->end;
}

static inline void field_list_add(ingot_scope *scope, field_list *list, field *added)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == added) {
            return;
        }
    }
    INGOT_PUSH(scope, *list, added);
}

/* Fails when the query's shape rules incremental refresh out. The error's message then says why,
 * and what to change. */
ingot_status lineage_trace(ingot_scope *scope, const ingot_capture *capture,
                           const ingot_binding *binding, lineage *traced);
