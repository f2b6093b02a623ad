/*
 * The toolkit: memory, errors, text, the SQL builder, values and the lexer.
 *
 * Everything here is reached through a scope, so it works with or without a model at hand.
 *
 * Ownership: a scope owns all that is allocated in it and frees it at once when it closes.
 * Allocation never fails: running out of memory ends the process.
 *
 * Threads: a scope belongs to one thread at a time. Finished values may be read from any thread.
 *
 * Growth: a struct that starts with `size` may gain fields past its present end, and zero in a new
 * field means what its absence did. So the other side's may be longer or shorter than yours:
 *   - Set `size` in each one that you make, also in one that you lend for an answer.
 *   - Keep pointers to the other side's. Copy one with INGOT_CLONE, never with `=`.
 *   - The host lengthens what an older plugin passes to a service or an operation, and what that
 *     gives back. It leaves the columns of `ingot_rows`, and those for an operation that takes no
 *     connection: ask INGOT_HAS before you touch a field of theirs that came after ABI 1.0.
 * The small structs without `size` (lists, places, buffers, tokens, durations) never change.
 *
 * A set of constants may grow too: take an unknown status for INGOT_FAILED, and an unknown kind or
 * family for the "other" one.
 */
#ifndef INGOT_TOOLKIT_H
#define INGOT_TOOLKIT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Since ABI 1.1: stands for the character NUL in a result's text. No UTF-8 has these two bytes. */
#define INGOT_NUL "\xC0\x80"

#define INGOT_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define INGOT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Whether a struct that came from the other side of the ABI is long enough to hold a field. */
#define INGOT_HAS(pointer, field)                                                                  \
    ((pointer)->size > (size_t)((const char *)&(pointer)->field - (const char *)(pointer)))

/* Any status but INGOT_OK comes with an error on the scope. */
typedef int32_t ingot_status;
enum {
    INGOT_OK = 0,
    INGOT_FAILED = 1,
    INGOT_CANCELLED = 2, /* the run was interrupted */
    INGOT_RETRY = 3,     /* a lock time-out, deadlock or conflict: another attempt may work */
    INGOT_LOST = 4,      /* the connection is gone, and its transaction with it */
};

#define INGOT_TRY(call)                                                                            \
    do {                                                                                           \
        const ingot_status ingot_try_status = (call);                                              \
        if (ingot_try_status != INGOT_OK) {                                                        \
            return ingot_try_status;                                                               \
        }                                                                                          \
    } while (0)

/* A growing array; all zeros is empty. Copies of one list share storage, so push to only one. */
#define INGOT_LIST(type)                                                                           \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

#define INGOT_PUSH(scope, list, ...)                                                               \
    do {                                                                                           \
        if ((list).count >= (list).capacity) {                                                     \
            (list).items =                                                                         \
                (scope)->toolkit->grow((scope), (list).items, (list).count,                        \
                                       sizeof(__typeof__(*(list).items)), &(list).capacity);       \
        }                                                                                          \
        (list).items[(list).count] = __VA_ARGS__;                                                  \
        (list).count++;                                                                            \
    } while (0)

typedef INGOT_LIST(const char *) ingot_names;

/* A spot in a user's file. Lines and columns count from 1, in characters; 0 is unknown. */
typedef struct ingot_place {
    const char *file; /* from the project's root; NULL when there is no place */
    int32_t line;
    int32_t column;
    int32_t length;
} ingot_place;

#define INGOT_NOWHERE ((ingot_place){NULL, 0, 0, 0})

/* Only `code` and `message` are always set. */
typedef struct ingot_error {
    size_t size;
    const char *code;    /* a stable snake_case word, such as "audit_failed" */
    const char *message; /* a short lower-case headline that names the object */
    const char *detail;
    const char *hint; /* the remedy */
    ingot_place place;
    const char *sqlstate;
    const char *statement; /* the SQL that the engine refused */
    int64_t position;      /* 1 + the byte offset of the fault in `statement`, or 0 */
} ingot_error;

typedef struct ingot_toolkit ingot_toolkit;
typedef struct ingot_dialect ingot_dialect; /* dialect.h */

/* An arena, and the last error of the work that uses it. Only the host creates one. */
typedef struct ingot_scope {
    size_t size;
    const ingot_toolkit *toolkit;
    ingot_error *error; /* NULL until something fails */

    /* Since ABI 1.1: what the SQL builder and the lexer follow; NULL for PostgreSQL's. A new scope
     * starts with its parent's. */
    const ingot_dialect *dialect;
} ingot_scope;

/* `text` is always terminated, and moves as it grows. */
typedef struct ingot_buffer {
    ingot_scope *scope;
    char *text;
    size_t length;
    size_t capacity;
} ingot_buffer;

enum {
    INGOT_NULL = 0,
    INGOT_BOOLEAN = 1,
    INGOT_INTEGER = 2,
    INGOT_REAL = 3, /* also an integer beyond 64 bits: `text` keeps every digit */
    INGOT_TEXT = 4,
    INGOT_SEQUENCE = 5,
    INGOT_MAPPING = 6,
    INGOT_CALL = 7, /* a word with arguments, as in `row_count (min 1)` or `__ref("orders")` */
};

/* A piece of a header, or of a TOML, YAML or JSON document. Make one with ingot_new_value. */
typedef struct ingot_value ingot_value;
typedef INGOT_LIST(ingot_value *) ingot_values;
struct ingot_value {
    size_t size;
    int32_t type;
    bool boolean;
    bool quoted;
    int64_t integer;
    double real;        /* set for integers too */
    const char *text;   /* a scalar as written, a call's word; otherwise NULL */
    ingot_values items; /* in order; those of a mapping, and a call's named ones, have a `key` */
    const char *key;
    ingot_place place;
    ingot_place key_place;
};

enum {
    INGOT_TOKEN_END = 0,
    INGOT_TOKEN_SPACE = 1,
    INGOT_TOKEN_COMMENT = 2,
    INGOT_TOKEN_WORD = 3,
    INGOT_TOKEN_QUOTED_NAME = 4,
    INGOT_TOKEN_STRING = 5, /* plain, E'...' or dollar-quoted */
    INGOT_TOKEN_NUMBER = 6,
    INGOT_TOKEN_SYMBOL = 7, /* any other single byte */
};

typedef struct ingot_token {
    int32_t kind;
    bool unterminated;
    const char *start;
    size_t length;
} ingot_token;

/* Months and days stay apart from seconds because their length depends on the calendar. */
typedef struct ingot_duration {
    int64_t months;
    int64_t days;
    int64_t microseconds;
} ingot_duration;

typedef struct ingot_map ingot_map;

/* Append-only. Use the wrappers below, which also say what each function does. */
struct ingot_toolkit {
    size_t size;
    ingot_scope *(*open_scope)(ingot_scope *parent);
    void (*close_scope)(ingot_scope *scope);
    void (*on_close)(ingot_scope *scope, void (*release)(void *), void *argument);
    void *(*allocate)(ingot_scope *scope, size_t size);
    void *(*grow)(ingot_scope *scope, const void *items, size_t count, size_t item_size,
                  size_t *capacity);

    void (*fail)(ingot_scope *scope, ingot_place place, const char *code, const char *message);
    void (*copy_error)(ingot_scope *scope, const ingot_error *error);
    void (*conceal)(ingot_scope *scope, const char *secret);
    const char *(*redact)(ingot_scope *scope, const char *text);
    const char *(*nearest)(ingot_scope *scope, const char *word, const ingot_names *choices);

    void (*append)(ingot_buffer *buffer, const char *bytes, size_t length);
    void (*append_format)(ingot_buffer *buffer, const char *format, va_list arguments);
    void (*append_sql)(ingot_buffer *buffer, const char *format, va_list arguments);
    uint64_t (*hash)(const void *bytes, size_t length);
    const char *(*fit_name)(ingot_scope *scope, const char *stem, const char *suffix, size_t limit);

    ingot_map *(*new_map)(ingot_scope *scope);
    void *(*map_get)(const ingot_map *map, const char *key);
    void (*map_put)(ingot_map *map, const char *key, const void *value);

    ingot_value *(*new_value)(ingot_scope *scope, int32_t type);
    ingot_value *(*copy_value)(ingot_scope *scope, const ingot_value *value);
    void (*put)(ingot_scope *scope, ingot_value *mapping, const char *key,
                const ingot_value *value);
    const char *(*to_json)(ingot_scope *scope, const ingot_value *value);
    ingot_status (*from_json)(ingot_scope *scope, const char *text, ingot_value **value);

    ingot_token (*next_token)(const char *sql);
    bool (*parse_duration)(const char *text, ingot_duration *duration);

    /* Since ABI 1.1 */
    ingot_token (*next_token_in)(const ingot_dialect *dialect, const char *sql);
};

/* Memory */

/* A scope for shorter or longer work. It does not close with `parent`: close it yourself. */
static inline ingot_scope *ingot_open_scope(ingot_scope *parent)
{
    return parent->toolkit->open_scope(parent);
}

static inline void ingot_close_scope(ingot_scope *scope)
{
    scope->toolkit->close_scope(scope);
}

/* Ties something that the scope did not allocate to its lifetime. Released newest first. */
static inline void ingot_on_close(ingot_scope *scope, void (*release)(void *), void *argument)
{
    scope->toolkit->on_close(scope, release, argument);
}

/* Zeroed, and aligned for any type. */
__attribute__((returns_nonnull)) static inline void *ingot_allocate(ingot_scope *scope, size_t size)
{
    return scope->toolkit->allocate(scope, size);
}

#define INGOT_NEW(scope, type) ((type *)ingot_allocate((scope), sizeof(type)))

/* A new struct of the kind that starts with its size: INGOT_MAKE(scope, ingot_column, .name = n) */
#define INGOT_MAKE(scope, type, ...)                                                               \
    ((type *)memcpy(INGOT_NEW(scope, type), &(type){.size = sizeof(type), __VA_ARGS__},            \
                    sizeof(type)))

static inline void *ingot_clone_struct(ingot_scope *scope, const void *original, size_t known_size)
{
    const size_t size = *(const size_t *)original;
    const size_t room = size > known_size ? size : known_size;
    size_t *clone = (size_t *)memcpy(ingot_allocate(scope, room), original, size);
    *clone = room;
    return clone;
}

/* A shallow copy that you may change, with every field that either side of the ABI knows. */
#define INGOT_CLONE(scope, type, original)                                                         \
    ((type *)ingot_clone_struct((scope), 1 ? (original) : (const type *)NULL, sizeof(type)))

/* Text */

static inline bool ingot_equal(const char *left, const char *right)
{
    return left == right || (left != NULL && right != NULL && strcmp(left, right) == 0);
}

static inline char *ingot_copy_bytes(ingot_scope *scope, const char *bytes, size_t length)
{
    return (char *)memcpy(ingot_allocate(scope, length + 1), bytes, length);
}

static inline char *ingot_copy(ingot_scope *scope, const char *text)
{
    return text == NULL ? NULL : ingot_copy_bytes(scope, text, strlen(text));
}

static inline ingot_buffer ingot_new_buffer(ingot_scope *scope)
{
    const ingot_buffer buffer = {scope, (char *)"", 0, 0};
    return buffer;
}

static inline void ingot_append_bytes(ingot_buffer *buffer, const char *bytes, size_t length)
{
    buffer->scope->toolkit->append(buffer, bytes, length);
}

static inline void ingot_append(ingot_buffer *buffer, const char *text)
{
    ingot_append_bytes(buffer, text, strlen(text));
}

/* Appends the separator unless the buffer is empty: call it before each item of a list. */
static inline void ingot_separate(ingot_buffer *buffer, const char *separator)
{
    if (buffer->length > 0) {
        ingot_append(buffer, separator);
    }
}

INGOT_PRINTF(2)
static inline void ingot_append_format(ingot_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer->scope->toolkit->append_format(buffer, format, arguments);
    va_end(arguments);
}

__attribute__((returns_nonnull))
INGOT_PRINTF(2) static inline char *ingot_format(ingot_scope *scope, const char *format, ...)
{
    ingot_buffer buffer = ingot_new_buffer(scope);
    va_list arguments;
    va_start(arguments, format);
    scope->toolkit->append_format(&buffer, format, arguments);
    va_end(arguments);
    return buffer.text;
}

static inline bool ingot_contains(const ingot_names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++) {
        if (ingot_equal(names->items[i], name)) {
            return true;
        }
    }
    return false;
}

static inline const char *ingot_join(ingot_scope *scope, const ingot_names *names,
                                     const char *separator)
{
    ingot_buffer joined = ingot_new_buffer(scope);
    for (size_t i = 0; i < names->count; i++) {
        ingot_append(&joined, i == 0 ? "" : separator);
        ingot_append(&joined, names->items[i]);
    }
    return joined.text;
}

/* The same on every machine and in every release, so it may be stored. */
static inline uint64_t ingot_hash(ingot_scope *scope, const char *text)
{
    return scope->toolkit->hash(text, strlen(text));
}

/* That hash in 16 hexadecimal digits. */
static inline const char *ingot_digest(ingot_scope *scope, const char *text)
{
    return ingot_format(scope, "%016llx", (unsigned long long)ingot_hash(scope, text));
}

/* `stem` then `suffix` in at most `limit` bytes: the stem is cut, between characters. */
static inline const char *ingot_fit_name(ingot_scope *scope, const char *stem, const char *suffix,
                                         size_t limit)
{
    return scope->toolkit->fit_name(scope, stem, suffix, limit);
}

/*
 * The SQL builder. It quotes as the scope's dialect does.
 *
 *   %s  SQL, as it is                     %I  a name, quoted
 *   %Q  a user's SQL, in brackets that    %N  an `ingot_names *`, quoted, with commas
 *       a trailing comment cannot hide    %L  a text value, quoted; NULL gives NULL
 *   %D  an int64_t                        %%  a percent sign
 *
 * Since ABI 1.1, %{name} and %{name}(argument, ...) write a template of the dialect (dialect.h).
 */
static inline void ingot_append_sql(ingot_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer->scope->toolkit->append_sql(buffer, format, arguments);
    va_end(arguments);
}

__attribute__((returns_nonnull)) static inline char *ingot_sql(ingot_scope *scope,
                                                               const char *format, ...)
{
    ingot_buffer buffer = ingot_new_buffer(scope);
    va_list arguments;
    va_start(arguments, format);
    scope->toolkit->append_sql(&buffer, format, arguments);
    va_end(arguments);
    return buffer.text;
}

/* The token at the start of `sql`. The next one starts at `token.start + token.length`. */
static inline ingot_token ingot_next_token(ingot_scope *scope, const char *sql)
{
    return scope->toolkit->next_token_in(scope->dialect, sql);
}

/* Reads a chain of y, mo, w, d, h, m, s and ms, such as "1d12h". False if it is not one. */
static inline bool ingot_parse_duration(ingot_scope *scope, const char *text,
                                        ingot_duration *duration)
{
    return scope->toolkit->parse_duration(text, duration);
}

/*
 * Errors. Each of these returns INGOT_FAILED, so the last can follow `return`:
 *
 *     ingot_fail(scope, "unknown_column", "column \"%s\" does not exist", name);
 *     return ingot_hint(scope, "add it to the query");
 *
 * A detail or a hint needs an error to be there. The ingot_set_ forms keep the text that they are
 * given, so it must live as long as the scope. To recover from an error, set `scope->error` to
 * NULL.
 */
#define ingot_fail(scope, code, ...) ingot_fail_at(scope, INGOT_NOWHERE, code, __VA_ARGS__)
#define ingot_fail_at(scope, place, code, ...)                                                     \
    ingot_set_error(scope, place, code, ingot_format(scope, __VA_ARGS__))
#define ingot_detail(scope, ...) ingot_set_detail(scope, ingot_format(scope, __VA_ARGS__))
#define ingot_hint(scope, ...) ingot_set_hint(scope, ingot_format(scope, __VA_ARGS__))

static inline ingot_status ingot_set_error(ingot_scope *scope, ingot_place place, const char *code,
                                           const char *message)
{
    scope->toolkit->fail(scope, place, code, message);
    return INGOT_FAILED;
}

static inline ingot_status ingot_set_detail(ingot_scope *scope, const char *detail)
{
    scope->error->detail = detail;
    return INGOT_FAILED;
}

static inline ingot_status ingot_set_hint(ingot_scope *scope, const char *hint)
{
    scope->error->hint = hint;
    return INGOT_FAILED;
}

/* Hints at the nearest of `choices`, or lists them when none is near. */
static inline ingot_status ingot_suggest(ingot_scope *scope, const char *word,
                                         const ingot_names *choices)
{
    const char *nearest = scope->toolkit->nearest(scope, word, choices);
    if (nearest != NULL) {
        return ingot_hint(scope, "did you mean \"%s\"?", nearest);
    }
    if (choices->count > 0 && choices->count <= 24) {
        return ingot_hint(scope, "choose from: %s", ingot_join(scope, choices, ", "));
    }
    return INGOT_FAILED;
}

/* Makes a copy of `error` the scope's own, for when the scope that holds it is about to close. */
static inline void ingot_copy_error(ingot_scope *scope, const ingot_error *error)
{
    scope->toolkit->copy_error(scope, error);
}

/* From now on the host masks `secret`, plain or encoded, in all that it prints or stores. */
static inline void ingot_conceal(ingot_scope *scope, const char *secret)
{
    scope->toolkit->conceal(scope, secret);
}

/* `text` with every concealed secret masked; the same pointer when it holds none. */
static inline const char *ingot_redact(ingot_scope *scope, const char *text)
{
    return scope->toolkit->redact(scope, text);
}

/* Maps from text to pointers. A key is not copied, and must live as long as the map. */

static inline ingot_map *ingot_new_map(ingot_scope *scope)
{
    return scope->toolkit->new_map(scope);
}

static inline void *ingot_map_get(const ingot_scope *scope, const ingot_map *map, const char *key)
{
    return scope->toolkit->map_get(map, key);
}

static inline void ingot_map_put(ingot_scope *scope, ingot_map *map, const char *key,
                                 const void *value)
{
    scope->toolkit->map_put(map, key, value);
}

/* Values. The getters take a NULL mapping, and treat a null entry as a missing one. */

static inline const ingot_value *ingot_get(const ingot_value *mapping, const char *key)
{
    for (size_t i = 0; mapping != NULL && i < mapping->items.count; i++) {
        const ingot_value *entry = mapping->items.items[i];
        if (ingot_equal(entry->key, key)) {
            return entry->type == INGOT_NULL ? NULL : entry;
        }
    }
    return NULL;
}

static inline const char *ingot_get_text(const ingot_value *mapping, const char *key,
                                         const char *fallback)
{
    const ingot_value *entry = ingot_get(mapping, key);
    return entry != NULL && entry->text != NULL ? entry->text : fallback;
}

static inline int64_t ingot_get_integer(const ingot_value *mapping, const char *key,
                                        int64_t fallback)
{
    const ingot_value *entry = ingot_get(mapping, key);
    return entry != NULL && entry->type == INGOT_INTEGER ? entry->integer : fallback;
}

static inline bool ingot_get_boolean(const ingot_value *mapping, const char *key, bool fallback)
{
    const ingot_value *entry = ingot_get(mapping, key);
    return entry != NULL && entry->type == INGOT_BOOLEAN ? entry->boolean : fallback;
}

/* Whether the entry is the given word. */
static inline bool ingot_is(const ingot_value *mapping, const char *key, const char *word)
{
    return ingot_equal(ingot_get_text(mapping, key, NULL), word);
}

/* The entry's items as text; a single word counts as a list of one. */
static inline ingot_names ingot_get_names(ingot_scope *scope, const ingot_value *mapping,
                                          const char *key)
{
    const ingot_value *entry = ingot_get(mapping, key);
    ingot_names names = {NULL, 0, 0};
    if (entry != NULL && entry->text != NULL) {
        INGOT_PUSH(scope, names, entry->text);
        return names;
    }
    for (size_t i = 0; entry != NULL && i < entry->items.count; i++) {
        INGOT_PUSH(scope, names, entry->items.items[i]->text);
    }
    return names;
}

/* Where the entry's value stands; failing that, where the mapping does. */
static inline ingot_place ingot_place_of(const ingot_value *mapping, const char *key)
{
    const ingot_value *entry = ingot_get(mapping, key);
    if (entry != NULL && entry->place.file != NULL) {
        return entry->place;
    }
    return mapping != NULL ? mapping->place : INGOT_NOWHERE;
}

static inline ingot_value *ingot_new_value(ingot_scope *scope, int32_t type)
{
    return scope->toolkit->new_value(scope, type);
}

/* NULL gives a null value. */
static inline ingot_value *ingot_new_text(ingot_scope *scope, const char *text)
{
    ingot_value *value = ingot_new_value(scope, text == NULL ? INGOT_NULL : INGOT_TEXT);
    value->text = ingot_copy(scope, text);
    return value;
}

static inline ingot_value *ingot_new_integer(ingot_scope *scope, int64_t integer)
{
    ingot_value *value = ingot_new_value(scope, INGOT_INTEGER);
    value->integer = integer;
    value->real = (double)integer;
    value->text = ingot_format(scope, "%lld", (long long)integer);
    return value;
}

static inline ingot_value *ingot_new_boolean(ingot_scope *scope, bool boolean)
{
    ingot_value *value = ingot_new_value(scope, INGOT_BOOLEAN);
    value->boolean = boolean;
    value->text = boolean ? "true" : "false";
    return value;
}

static inline ingot_value *ingot_new_names(ingot_scope *scope, const ingot_names *names)
{
    ingot_value *value = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < names->count; i++) {
        INGOT_PUSH(scope, value->items, ingot_new_text(scope, names->items[i]));
    }
    return value;
}

/* A deep copy; NULL gives NULL. */
static inline ingot_value *ingot_copy_value(ingot_scope *scope, const ingot_value *value)
{
    return scope->toolkit->copy_value(scope, value);
}

/* Sets an entry to a shallow copy of `value`, so fill that first. NULL removes the entry. */
static inline void ingot_put(ingot_scope *scope, ingot_value *mapping, const char *key,
                             const ingot_value *value)
{
    scope->toolkit->put(scope, mapping, key, value);
}

/* NULL removes the entry. */
static inline void ingot_put_text(ingot_scope *scope, ingot_value *mapping, const char *key,
                                  const char *text)
{
    ingot_put(scope, mapping, key, text == NULL ? NULL : ingot_new_text(scope, text));
}

/* Numbers keep every digit, in both directions. */
static inline const char *ingot_to_json(ingot_scope *scope, const ingot_value *value)
{
    return scope->toolkit->to_json(scope, value);
}

static inline ingot_status ingot_from_json(ingot_scope *scope, const char *text,
                                           ingot_value **value)
{
    return scope->toolkit->from_json(scope, text, value);
}

#endif
