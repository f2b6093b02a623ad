/*
 * A plugin that was built for an earlier ABI makes shorter structs. The host brings each to full
 * size where it comes in, so that neither the host nor another plugin has to ask INGOT_HAS.
 */
#pragma once

#include <ingot/plugin.h>

/* Which of a struct's fields lead to other structs that start with `size`. */
typedef struct struct_layout struct_layout;

#define SIZED_STRUCTS(X)                                                                           \
    X(ingot_adapter)                                                                               \
    X(ingot_alteration)                                                                            \
    X(ingot_binding)                                                                               \
    X(ingot_change_log)                                                                            \
    X(ingot_claim)                                                                                 \
    X(ingot_column)                                                                                \
    X(ingot_cursor)                                                                                \
    X(ingot_dependents)                                                                            \
    X(ingot_dml)                                                                                   \
    X(ingot_fittings)                                                                              \
    X(ingot_function)                                                                              \
    X(ingot_history)                                                                               \
    X(ingot_position)                                                                              \
    X(ingot_publication)                                                                           \
    X(ingot_record)                                                                                \
    X(ingot_relation)                                                                              \
    X(ingot_rendering)                                                                             \
    X(ingot_staging)                                                                               \
    X(ingot_window)                                                                                \
    X(ingot_write)

#define DECLARE_LAYOUT(type) extern const struct_layout type##_layout;
SIZED_STRUCTS(DECLARE_LAYOUT)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot stand in brackets. */
#define LAYOUT_CASE(type) , type : &type##_layout
#define LAYOUT_OF(pointer) _Generic(*(pointer)SIZED_STRUCTS(LAYOUT_CASE))

/* Returns the struct itself if it and all that it points to have full size. Otherwise returns a
 * copy in `scope`, in which the missing fields are zero. NULL gives NULL. */
#define FULL_SIZE(scope, given) ((__typeof__(given))full_size(scope, LAYOUT_OF(given), given))

/* Does the same to each item of a list. The list gets new storage if any item changes. */
#define FULL_SIZE_ITEMS(scope, list) full_size_items(scope, LAYOUT_OF(*(list)->items), list)

/* Copies results back to a caller's struct, after a callee has filled in `full`, which came from
 * FULL_SIZE(given). `given` gets the fields that it has room for, and the structs that they point
 * to are brought to full size. */
#define TAKE_ANSWER(scope, given, full) full_size_answer(scope, LAYOUT_OF(given), given, full)

void *full_size(ingot_scope *scope, const struct_layout *layout, const void *given);
void full_size_items(ingot_scope *scope, const struct_layout *layout, void *list);
void full_size_answer(ingot_scope *scope, const struct_layout *layout, void *given, void *full);
