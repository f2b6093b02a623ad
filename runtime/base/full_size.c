#include "base/full_size.h"

typedef enum member_kind {
    MEMBER_POINTER,
    MEMBER_LIST,
    MEMBER_LENT, /* a pointer to a struct that the callee also fills in */
} member_kind;

typedef struct member {
    member_kind kind;
    size_t offset;
    const struct_layout *layout;
} member;

struct struct_layout {
    size_t size;
    const member *members; /* ends with one that has no layout */
};

#define LAYOUT(type, ...)                                                                          \
    const struct_layout type##_layout = {sizeof(type), (const member[]){__VA_ARGS__}}
#define MEMBER(kind, type, field, target)                                                          \
    {                                                                                              \
        kind, offsetof(type, field), &target##_layout                                              \
    }
#define POINTER(...) MEMBER(MEMBER_POINTER, __VA_ARGS__)
#define LIST(...) MEMBER(MEMBER_LIST, __VA_ARGS__)
#define LENT(...) MEMBER(MEMBER_LENT, __VA_ARGS__)

/* clang-format off */
static LAYOUT(ingot_capture, {0});
static LAYOUT(ingot_cursor_input, {0});
static LAYOUT(ingot_file_reader, {0});
static LAYOUT(ingot_grant, {0});
static LAYOUT(ingot_index, {0});
static LAYOUT(ingot_dependency, POINTER(ingot_dependency, relation, ingot_relation), {0});

LAYOUT(ingot_dependents,
       LIST(ingot_dependents, replacements, ingot_relation),
       LIST(ingot_dependents, unfit, ingot_relation), {0});
LAYOUT(ingot_column, {0});
LAYOUT(ingot_record, {0});
LAYOUT(ingot_rendering, {0});
LAYOUT(ingot_window, {0});
LAYOUT(ingot_adapter,
       POINTER(ingot_adapter, capture, ingot_capture),
       POINTER(ingot_adapter, files, ingot_file_reader), {0});
LAYOUT(ingot_alteration,
       POINTER(ingot_alteration, table, ingot_relation),
       LIST(ingot_alteration, add, ingot_column),
       LIST(ingot_alteration, retype, ingot_column),
       LENT(ingot_alteration, dependents, ingot_dependents), {0});
LAYOUT(ingot_binding,
       LIST(ingot_binding, columns, ingot_column),
       LIST(ingot_binding, dependencies, ingot_dependency), {0});
LAYOUT(ingot_change_log,
       POINTER(ingot_change_log, view, ingot_relation),
       POINTER(ingot_change_log, table, ingot_relation),
       POINTER(ingot_change_log, entries, ingot_relation), {0});
LAYOUT(ingot_claim,
       LENT(ingot_claim, destination, ingot_relation),
       LIST(ingot_claim, records, ingot_record), {0});
LAYOUT(ingot_cursor, LIST(ingot_cursor, inputs, ingot_cursor_input), {0});
LAYOUT(ingot_dml,
       POINTER(ingot_dml, target, ingot_relation),
       POINTER(ingot_dml, source, ingot_relation), {0});
LAYOUT(ingot_fittings,
       LIST(ingot_fittings, create_indexes, ingot_index),
       LIST(ingot_fittings, revoke, ingot_grant),
       LIST(ingot_fittings, grant, ingot_grant),
       LIST(ingot_fittings, column_comments, ingot_column),
       LIST(ingot_fittings, usage, ingot_grant), {0});
LAYOUT(ingot_function,
       POINTER(ingot_function, name, ingot_relation),
       LIST(ingot_function, arguments, ingot_column), {0});
LAYOUT(ingot_history,
       POINTER(ingot_history, target, ingot_relation),
       POINTER(ingot_history, source, ingot_relation), {0});
LAYOUT(ingot_position, POINTER(ingot_position, target, ingot_relation), {0});
LAYOUT(ingot_publication,
       POINTER(ingot_publication, destination, ingot_relation),
       POINTER(ingot_publication, staged, ingot_relation),
       LIST(ingot_publication, indexes, ingot_index),
       LENT(ingot_publication, dependents, ingot_dependents), {0});
LAYOUT(ingot_relation,
       LIST(ingot_relation, columns, ingot_column),
       LIST(ingot_relation, grants, ingot_grant), {0});
LAYOUT(ingot_staging,
       LENT(ingot_staging, relation, ingot_relation),
       LIST(ingot_staging, columns, ingot_column),
       POINTER(ingot_staging, destination, ingot_relation), {0});
LAYOUT(ingot_write,
       POINTER(ingot_write, target, ingot_relation),
       POINTER(ingot_write, source, ingot_relation), {0});
/* clang-format on */

typedef INGOT_LIST(void *) pointer_list;

/* Fields are read and written as bytes, since their real types differ. */
static void *load_pointer(const void *field)
{
    void *pointer = NULL;
    memcpy(&pointer, field, sizeof pointer);
    return pointer;
}

static pointer_list load_list(const void *field)
{
    pointer_list list;
    memcpy(&list, field, sizeof list);
    return list;
}

static size_t size_of(const void *given)
{
    return *(const size_t *)given;
}

static bool is_short(const struct_layout *layout, const void *given);

static bool has_short_item(const struct_layout *layout, const void *field)
{
    const pointer_list list = load_list(field);
    for (size_t i = 0; i < list.count; i++) {
        if (is_short(layout, load_pointer(&list.items[i]))) {
            return true;
        }
    }
    return false;
}

static bool is_short(const struct_layout *layout, const void *given)
{
    if (given == NULL || size_of(given) < layout->size) {
        return given != NULL;
    }
    for (const member *each = layout->members; each->layout != NULL; each++) {
        const char *field = (const char *)given + each->offset;
        if (each->kind == MEMBER_LIST ? has_short_item(each->layout, field)
                                      : is_short(each->layout, load_pointer(field))) {
            return true;
        }
    }
    return false;
}

void full_size_items(ingot_scope *scope, const struct_layout *layout, void *list)
{
    if (!has_short_item(layout, list)) {
        return;
    }
    const pointer_list given = load_list(list);
    pointer_list full = {0};
    for (size_t i = 0; i < given.count; i++) {
        INGOT_PUSH(scope, full, full_size(scope, layout, load_pointer(&given.items[i])));
    }
    memcpy(list, &full, sizeof full);
}

static void fill_member(ingot_scope *scope, const member *which, char *owner)
{
    char *field = owner + which->offset;
    if (which->kind == MEMBER_LIST) {
        full_size_items(scope, which->layout, field);
    } else if (is_short(which->layout, load_pointer(field))) {
        const void *full = full_size(scope, which->layout, load_pointer(field));
        memcpy(field, &full, sizeof full);
    }
}

void *full_size(ingot_scope *scope, const struct_layout *layout, const void *given)
{
    if (!is_short(layout, given)) {
        return (void *)given;
    }
    char *copy = ingot_clone_struct(scope, given, layout->size);
    for (const member *each = layout->members; each->layout != NULL; each++) {
        fill_member(scope, each, copy);
    }
    return copy;
}

void full_size_answer(ingot_scope *scope, const struct_layout *layout, void *given, void *full)
{
    const size_t size = size_of(given);
    for (const member *each = layout->members; each->layout != NULL; each++) {
        char *field = (char *)full + each->offset;
        void *own = each->kind != MEMBER_LIST && each->offset < size
                        ? load_pointer((char *)given + each->offset)
                        : NULL;
        if (own != NULL && each->kind == MEMBER_LENT) {
            full_size_answer(scope, each->layout, own, load_pointer(field));
        }
        /* The caller keeps its own pointers, since it may go on to change what they lead to. */
        if (own != NULL && given != full) {
            memcpy(field, &own, sizeof own);
        } else {
            fill_member(scope, each, full);
        }
    }
    if (given != full) {
        memcpy((char *)given + sizeof size, (char *)full + sizeof size, size - sizeof size);
    }
}
