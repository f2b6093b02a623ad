/*
 * Declared options. One table of them both checks what users write and prints `plugin describe`.
 */
#ifndef INGOT_OPTION_H
#define INGOT_OPTION_H

#include <ingot/toolkit.h>

enum {
    INGOT_OPTION_TEXT = 0, /* any scalar; read its `text` */
    INGOT_OPTION_BOOLEAN = 1,
    INGOT_OPTION_INTEGER = 2,
    INGOT_OPTION_NUMBER = 3,
    INGOT_OPTION_DURATION = 4,
    INGOT_OPTION_NAMES = 5, /* one word or a list of them; read it with ingot_get_names */
    INGOT_OPTION_SEQUENCE = 6,
    INGOT_OPTION_MAPPING = 7,
    INGOT_OPTION_ANY = 8, /* the plugin checks it itself */
};

/* Flags of an option. */
enum {
    /* A materialization's key says only when, where or how fast rows are written, and cannot change
     * their values. It is then no part of the model's version. */
    INGOT_NOT_LOGIC = 1U << 0,
};

typedef struct ingot_option {
    size_t size;
    const char *name;
    int32_t type;
    const char *help;
    const char *fallback; /* the default, as a user would write it; NULL for none */
    const char *choices;  /* the allowed words, separated by spaces; NULL for any */
    bool required;
    uint64_t flags; /* since ABI 1.1 */
} ingot_option;

/*
 * A table is an array of these that ends with INGOT_END_OF_OPTIONS:
 *
 *     INGOT_OPTION("mode", INGOT_OPTION_TEXT, .help = "How to write.", .choices = "fast safe"),
 */
#define INGOT_OPTION(option_name, option_type, ...)                                                \
    {                                                                                              \
        .size = sizeof(ingot_option), .name = (option_name), .type = (option_type), __VA_ARGS__    \
    }
#define INGOT_END_OF_OPTIONS                                                                       \
    {                                                                                              \
        .size = sizeof(ingot_option)                                                               \
    }

#endif
