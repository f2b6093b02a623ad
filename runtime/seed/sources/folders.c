#include "seed/sources/folders.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "seed/spelling.h"
#include "seed/table.h"

enum { BIGINT_DIGITS = 18 };

typedef struct folder_key {
    const char *name;
    bool has_values;
    bool all_integers;
    unsigned moments; /* a bit for each moment_kind */
} folder_key;

typedef INGOT_LIST(folder_key) folder_keys;

static csv_field decode(ingot_scope *scope, const char *text)
{
    ingot_buffer decoded = ingot_new_buffer(scope);
    for (; *text != '\0'; text++) {
        char byte = *text;
        if (byte == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2])) {
            byte = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        }
        ingot_append_bytes(&decoded, &byte, 1);
    }
    return (csv_field){decoded.text, decoded.length};
}

static void observe(ingot_scope *scope, folder_keys *keys, const char *name, const char *value)
{
    size_t at = 0;
    while (at < keys->count && !ingot_equal(keys->items[at].name, name)) {
        at++;
    }
    if (at == keys->count) {
        INGOT_PUSH(scope, *keys, (folder_key){name, .all_integers = true});
    }
    if (ingot_equal(value, "__HIVE_DEFAULT_PARTITION__")) {
        return;
    }
    folder_key *key = &keys->items[at];
    const csv_field field = decode(scope, value);
    numeral number;
    key->has_values = true;
    key->moments |= 1U << moment_read(field);
    key->all_integers &= numeral_read(field, '.', &number) && number.integral && !number.grouped &&
                         !number.like_code && number.whole_digits <= BIGINT_DIGITS;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const folder_key *)left)->name, ((const folder_key *)right)->name);
}

static const char *choose_type(const folder_key *key, const ingot_columns *declared)
{
    const ingot_column *column = table_find_declared(declared, key->name);
    if (!key->has_values || (column != NULL && column->type != NULL)) {
        return NULL;
    }
    return key->all_integers ? "BIGINT" : moment_type(key->moments);
}

ingot_value *folders_analyse(ingot_scope *scope, const data_files *given)
{
    folder_keys keys = {0};
    for (size_t i = 0; i < given->files.count; i++) {
        const ingot_names parts =
            text_split(scope, path_directory(scope, given->files.items[i]), '/');
        for (size_t j = 0; j < parts.count; j++) {
            const char *part = parts.items[j];
            const size_t length = strcspn(part, "=");
            if (length > 0 && part[length] == '=') {
                observe(scope, &keys, ingot_copy_bytes(scope, part, length), part + length + 1);
            }
        }
    }
    ingot_value *folders = ingot_new_value(scope, INGOT_SEQUENCE);
    if (keys.count > 0) {
        qsort(keys.items, keys.count, sizeof *keys.items, by_name);
    }
    for (size_t i = 0; i < keys.count; i++) {
        ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
        ingot_put_text(scope, entry, "name", keys.items[i].name);
        ingot_put_text(scope, entry, "type", choose_type(&keys.items[i], given->declared));
        INGOT_PUSH(scope, folders->items, entry);
    }
    return folders;
}
