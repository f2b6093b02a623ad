/*
 * A dialect: how an engine's SQL differs from PostgreSQL's. Since ABI 1.1.
 *
 * It is plain data, and zero in any field means PostgreSQL's way. An adapter points to one with
 * `sql_dialect`. Every scope carries one, which the SQL builder and the lexer follow:
 *
 *     ingot_sql(scope, "SELECT %{count_where}(%I < %{greatest}(0, %D))", name, limit)
 *
 * A template is SQL in which {1} to {9} stand for the arguments, and {*} for all of them with
 * commas. One that gives an expression must be safe beside any operator, so put it in brackets.
 *
 * Ownership: a dialect lives as long as its adapter, and never changes.
 */
#ifndef INGOT_DIALECT_H
#define INGOT_DIALECT_H

#include <ingot/relation.h>

enum {
    INGOT_BACKTICK_NAMES = 1U << 0,    /* `x` is a name, and "x" is a string */
    INGOT_BACKSLASH_ESCAPES = 1U << 1, /* in every string; a quote is written \' */
    INGOT_RAW_STRINGS = 1U << 2,       /* r'...' has no escapes */
    INGOT_NO_ESCAPE_STRINGS = 1U << 3, /* E'...' is a word and then a string */
    INGOT_NO_DOLLAR_QUOTES = 1U << 4,
    INGOT_FLAT_COMMENTS = 1U << 5,  /* block comments do not nest */
    INGOT_SLASH_COMMENTS = 1U << 6, /* two slashes start a comment */
    INGOT_FINITE_TIMES = 1U << 7,   /* no date or timestamp is 'infinity' */
};

/* Each comment gives the arguments, and what a template must keep to. */
struct ingot_dialect {
    size_t size;
    uint64_t flags;

    /* Types. BOOLEAN, INTEGER, BIGINT, DECIMAL(p,s) and DATE are the same everywhere. */

    const char *text;    /* of any length, for a column */
    const char *varchar; /* of any length, for a cast */
    const char *double_precision;
    const char *numeric; /* a decimal of no stated size */
    const char *time;
    const char *timestamp; /* without a zone, to the microsecond */
    const char *timestamp_tz;
    const char *interval;
    const char *bytes;
    const char *uuid;
    const char *json;
    const char *list;      /* (type of an element) */
    const char *list_mark; /* what a type's name has once for each level of list */

    /* Conditions and values */

    const char *count_where; /* (condition): an aggregate */
    const char *is_true;     /* (condition): never NULL */
    const char *is_not_true; /* (condition): never NULL */
    const char *greatest;    /* (two or more values): skips NULLs */
    const char *least;       /* (two or more values): skips NULLs */
    const char *literal;     /* (string, type): to compare with a value of a type other than text */
    const char *row;         /* (values): one value that can be grouped and ordered */

    /* Text */

    const char *ltrim;       /* (text, characters) */
    const char *rtrim;       /* (text, characters) */
    const char *split_part;  /* (text, separator, number): '' past the last part */
    const char *padded;      /* (text): keeps the spaces that a type of fixed length pads with */
    const char *is_listed;   /* (text, string): whether it is one of the string's words */
    const char *md5;         /* (text): in lower-case hexadecimal */
    const char *values_text; /* (texts): differs if any of them does, and tells NULL from '' */
    const char *row_text;    /* (a table's alias): likewise, for all of its columns */

    /* Time. The session is in the project's zone. A date that is moved gives a timestamp. */

    const char *instant;      /* (string in ISO 8601, with a T and a Z) */
    const char *from_utc;     /* (timestamp): the instant at which UTC's clocks show it */
    const char *utc_offset;   /* (seconds since 1970): the zone's offset then, in seconds */
    const char *date_trunc;   /* (string that names a unit, timestamp): weeks start on Monday */
    const char *add_time;     /* (time, count, bare word from "second" to "year") */
    const char *shift_time;   /* (time, months, days, microseconds): three signed numerals */
    const char *move_back;    /* (time, later, earlier): by the time between those two */
    const char *days_between; /* (later date, earlier date) */
    const char *epoch;        /* (time): seconds since 1970 */

    /* Parts of a query */

    const char *materialized; /* after a name in WITH: AS, and what has it computed only once */
    const char *page;         /* (count, rows to skip): ends a query */

    /* What to write after FROM */

    const char *series;   /* (first, last, step, column): integers, up to and with the last */
    const char *elements; /* (query, column): a row for each element of that column's lists */
};

static inline bool ingot_dialect_has(const ingot_dialect *dialect, uint64_t rule)
{
    return dialect != NULL && (dialect->flags & rule) != 0;
}

/*
 * Makes the scope follow another dialect, and returns the one to put back. Only a sink needs it:
 * `ctx->scope` follows the destination, and the query may run on another engine.
 */
static inline const ingot_dialect *ingot_use_dialect(ingot_scope *scope,
                                                     const ingot_dialect *dialect)
{
    const ingot_dialect *previous = scope->dialect;
    scope->dialect = dialect;
    return previous;
}

/* A value, given as the engine prints it, to compare with the column. It is never cut short. */
static inline const char *ingot_literal(ingot_scope *scope, const ingot_column *column,
                                        const char *text)
{
    return column->family == INGOT_FAMILY_TEXT || column->type == NULL
               ? ingot_sql(scope, "%L", text)
               : ingot_sql(scope, "%{literal}(%L, %s)", text, ingot_base_type(column));
}

#endif
