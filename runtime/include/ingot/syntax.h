/*
 * A query as a tree that is the same for every engine, which an adapter's `parse` makes with its
 * engine's own parser. The tree says what the query means only as far as the table below goes.
 *
 * The root is a mapping. Its facts about the engine are false where they are missing.
 *
 *   query           the node of the whole query
 *   zone            a name that means the session's time zone in AT TIME ZONE, if there is one
 *   zones_dates     a function of timestamps takes a date for one with a time zone
 *   merges_first    `*` gives the columns of USING first, and not where the left side has them
 *   reads_aliases   a name in PARTITION BY or DISTINCT ON may stand for an item of the select list
 *
 * A node is a mapping with a `kind`, and with those of its entries that apply:
 *
 *   Queries. Each may have `with`, a list of cte.
 *     select    items, from, distinct_on. A GROUP BY must leave each item that holds no aggregate
 *               the same for all rows of a group, so it needs no entry.
 *     union     branches, which are matched by position
 *     cte       name, query, columns; recursive, if every cte of its list is in its sight
 *
 *   What follows FROM. Each may have an `alias`, and `columns` that rename its own in order.
 *     table     name; qualified, if it has a schema
 *     subquery  query
 *     join      left, right, using, natural; type: inner, left, right, full, semi or asof. The last
 *               two match each row of the left side by itself, and semi has no other's columns.
 *
 *   Expressions. An item of a select list has `as`, the name of its column, if that is known.
 *     star      table; exclude, a list of names; replace, a list of items
 *     many      an item that may stand for any number of columns
 *     column    name, table
 *     integer, text, interval    value; that of an interval is its text, such as "2 hours"
 *     cast      operand; type and family, if the type is built in and a failure is an error
 *     call      name, arguments; built_in, if it is certainly the engine's own date_trunc,
 *               timezone, min, max, + or -; opaque, if it may hold a window or read any table
 *     window    partition
 *
 *   other       anything else, in any of these places
 *
 * Two entries go with any kind:
 *
 *   construct   what else the node does that may make one row depend on another, as a user would
 *               name it: "LIMIT or OFFSET"
 *   inside      the nodes in the rest of its text. With these, every table, query, window and call
 *               of the text is in the tree.
 */
#ifndef INGOT_SYNTAX_H
#define INGOT_SYNTAX_H

#include <ingot/tokens.h>

static inline ingot_value *ingot_new_node(ingot_scope *scope, const char *kind)
{
    ingot_value *node = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, node, "kind", kind);
    return node;
}

/* The items of a list entry; none if it is missing. */
static inline ingot_values ingot_get_items(const ingot_value *mapping, const char *key)
{
    const ingot_value *list = ingot_get(mapping, key);
    const ingot_values none = {NULL, 0, 0};
    return list != NULL ? list->items : none;
}

/* Adds to a list entry, which it makes if that is missing. */
static inline void ingot_add_item(ingot_scope *scope, ingot_value *mapping, const char *key,
                                  ingot_value *item)
{
    if (ingot_get(mapping, key) == NULL) {
        ingot_put(scope, mapping, key, ingot_new_value(scope, INGOT_SEQUENCE));
    }
    ingot_value *list = (ingot_value *)ingot_get(mapping, key);
    INGOT_PUSH(scope, list->items, item);
}

/* Sets an entry that is true, and leaves out one that is false. */
static inline void ingot_put_flag(ingot_scope *scope, ingot_value *mapping, const char *key,
                                  bool holds)
{
    ingot_put(scope, mapping, key, holds ? ingot_new_boolean(scope, true) : NULL);
}

#endif
