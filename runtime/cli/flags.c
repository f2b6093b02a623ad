#include "cli/flags.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <ingot/cursors.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/commands.h"

static const flag flags[] = {
    {"project-dir", 0, FLAG_TEXT, "DIR", "the project (default: the nearest one upward)"},
    {"target", 0, FLAG_TEXT, "NAME", "the target to use"},
    {"vars", 0, FLAG_TEXT, "JSON", "values for vars, over the project's"},
    {"dialect", 0, FLAG_TEXT, "NAME", "what a Rivet or Lakehouse Plumber project's SQL is in"},
    {"json", 0, FLAG_SWITCH, NULL, "print one JSON document and nothing else"},
    {"verbose", 'v', FLAG_SWITCH, NULL, "also show each statement"},
    {"quiet", 'q', FLAG_SWITCH, NULL, "show only warnings and errors"},
    {"no-color", 0, FLAG_SWITCH, NULL, "use no colour"},
    {"help", 'h', FLAG_SWITCH, NULL, "show help"},
    {"version", 0, FLAG_SWITCH, NULL, "show the version"},

    {"select", 's', FLAG_LIST, "SELECTOR", "only these: name, glob, tag:t, path:p, +x, x+, a~b"},
    {"exclude", 0, FLAG_LIST, "SELECTOR", "leave these out"},
    {"full-refresh", 0, FLAG_SWITCH, NULL, "rebuild incremental models from the start"},
    {"concurrency", 0, FLAG_COUNT, "N", "how many models run at once"},
    {"fail-fast", 0, FLAG_SWITCH, NULL, "cancel the rest at the first failure"},
    {"no-audits", 0, FLAG_SWITCH, NULL, "publish without running audits"},
    {"retry", 0, FLAG_SWITCH, NULL, "only what failed or was skipped in the last build"},
    {"drop-dependents", 0, FLAG_SWITCH, NULL, "drop views that no longer fit a model"},
    {"adopt", 0, FLAG_SWITCH, NULL, "take over what this project and target did not build"},
    {"allow-published-ddl", 0, FLAG_SWITCH, NULL, "confirm that subscribers have the new DDL"},
    {"keep-staging", 0, FLAG_SWITCH, NULL, "keep a failed model's staging tables"},
    {"start-cursor-ts", 0, FLAG_TIME, "TIME", "start of the window for timestamp cursors"},
    {"end-cursor-ts", 0, FLAG_TIME, "TIME", "its end, inclusive"},
    {"start-cursor-int", 0, FLAG_INTEGER, "N", "start of the window for integer cursors"},
    {"end-cursor-int", 0, FLAG_INTEGER, "N", "its end, inclusive"},
    {"max-microbatches", 0, FLAG_COUNT, "N", "the most batches that one model may run"},
    {"allow-snapshot-full-refresh", 0, FLAG_SWITCH, NULL,
     "confirm discarding a snapshot's history"},
    {"allow-snapshot-schema-change", 0, FLAG_SWITCH, NULL, "confirm changing a snapshot's columns"},

    {"format", 0, FLAG_TEXT, "FORMAT", "how to print the result"},
    {"yes", 0, FLAG_SWITCH, NULL, "drop what is listed"},
    {"due", 0, FLAG_SWITCH, NULL, "only the views whose time has come"},
    {"watch", 0, FLAG_SWITCH, NULL, "keep refreshing views as they fall due"},
    {"verify", 0, FLAG_SWITCH, NULL, "compare each view with its query"},
    {"lang", 0, FLAG_TEXT, "c|python", "the language of a new plugin"},
    {"model", 0, FLAG_TEXT, "NAME", "test with this model's header and query"},
    {"to", 0, FLAG_TEXT, "DIR", "where to write the project"},
    {"include-tests", 0, FLAG_SWITCH, NULL, "run Lakehouse Plumber test actions as audits"},
};

enum { OPERAND = 1, FIRST_LONG = 256 };

typedef struct reader {
    invocation *call;
    const command *chosen;
    ingot_names given;     /* the flags' names */
    const flag *open_list; /* the flag before this word, if it takes a list */
} reader;

const flag *flag_find(const char *name)
{
    for (size_t i = 0; i < INGOT_COUNT(flags); i++) {
        if (strcmp(flags[i].name, name) == 0) {
            return &flags[i];
        }
    }
    return NULL;
}

static int code_of(size_t index)
{
    return flags[index].letter != 0 ? flags[index].letter : FIRST_LONG + (int)index;
}

static const flag *flag_of(int code)
{
    for (size_t i = 0; i < INGOT_COUNT(flags); i++) {
        if (code_of(i) == code) {
            return &flags[i];
        }
    }
    return NULL;
}

static const char *key_of(ingot_scope *scope, const flag *which)
{
    char *key = ingot_format(scope, "%s", which->name);
    for (char *dash = strchr(key, '-'); dash != NULL; dash = strchr(dash, '-')) {
        *dash = '_';
    }
    return key;
}

static ingot_status read_number(ingot_scope *scope, const flag *which, const char *text,
                                ingot_value **value)
{
    char *end = NULL;
    errno = 0;
    const long long number = strtoll(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0' || (which->kind == FLAG_COUNT && number < 1)) {
        return ingot_fail(scope, "usage", "--%s takes a whole number%s, not \"%s\"", which->name,
                          which->kind == FLAG_COUNT ? " above 0" : "", text);
    }
    *value = ingot_new_integer(scope, number);
    return INGOT_OK;
}

static ingot_status check_time(ingot_scope *scope, const flag *which, const char *text)
{
    if (ingot_is_cursor_value(text, INGOT_CURSOR_TIMESTAMP)) {
        return INGOT_OK;
    }
    ingot_fail(scope, "usage", "--%s takes a date or a time, not \"%s\"", which->name, text);
    return ingot_hint(scope, "write it as 2026-04-01 or \"2026-04-01 09:30:00\"");
}

static ingot_status take_flag(reader *self, const flag *which, const char *text)
{
    ingot_scope *scope = self->call->scope;
    const char *key = key_of(scope, which);
    ingot_value *value = ingot_new_text(scope, text);
    if (which->kind == FLAG_SWITCH) {
        value = ingot_new_boolean(scope, true);
    } else if (which->kind == FLAG_LIST) {
        ingot_names items = ingot_get_names(scope, self->call->arguments, key);
        INGOT_PUSH(scope, items, text);
        value = ingot_new_names(scope, &items);
    } else if (which->kind == FLAG_TIME) {
        INGOT_TRY(check_time(scope, which, text));
    } else if (which->kind != FLAG_TEXT) {
        INGOT_TRY(read_number(scope, which, text, &value));
    }
    ingot_put(scope, self->call->arguments, key, value);
    INGOT_PUSH(scope, self->given, which->name);
    self->open_list = which->kind == FLAG_LIST ? which : NULL;
    return INGOT_OK;
}

static ingot_status refuse_command(ingot_scope *scope, const char *word)
{
    /* What other tools call a command is nothing like a misspelling of ours. */
    static const char *const synonyms[][2] = {
        {"run", "build"},  {"seed", "build"}, {"snapshot", "build"}, {"apply", "build"},
        {"test", "audit"}, {"list", "ls"},    {"docs", "report"},    {"validate", "check"},
    };
    const ingot_names names = command_names(scope);
    const char *meant = word;
    for (size_t i = 0; i < INGOT_COUNT(synonyms); i++) {
        meant = ingot_equal(word, synonyms[i][0]) ? synonyms[i][1] : meant;
    }
    ingot_fail(scope, "usage", "unknown command \"%s\"", word);
    return ingot_suggest(scope, meant, &names);
}

/* In `build -s a b`, the word b is one more selector. */
static ingot_status take_word(reader *self, const char *word)
{
    ingot_scope *scope = self->call->scope;
    const bool names_command = self->chosen == NULL && command_find(word) != NULL;
    if (self->open_list != NULL && !names_command) {
        return take_flag(self, self->open_list, word);
    }
    self->open_list = NULL;
    if (names_command) {
        self->chosen = command_find(word);
    } else if (self->chosen != NULL) {
        INGOT_PUSH(scope, self->call->operands, word);
    } else if (strcmp(word, "help") == 0) {
        return take_flag(self, flag_find("help"), word);
    } else {
        return refuse_command(scope, word);
    }
    return INGOT_OK;
}

/* `chosen` may be NULL. */
static ingot_names flags_of(ingot_scope *scope, const command *chosen)
{
    const char *own = chosen != NULL && chosen->flags != NULL ? chosen->flags : "";
    return text_split(scope, ingot_format(scope, COMMON_FLAGS " %s", own), ' ');
}

static ingot_status refuse_flag(ingot_scope *scope, const command *chosen, const char *word)
{
    ingot_names names = flags_of(scope, chosen);
    for (size_t i = 0; i < names.count; i++) {
        names.items[i] = ingot_format(scope, "--%s", names.items[i]);
    }
    const char *name = ingot_copy_bytes(scope, word, strcspn(word, "="));
    if (ingot_contains(&names, name)) {
        return ingot_fail(scope, "usage", "%s takes no value", name);
    }
    ingot_fail(scope, "usage", "unknown flag \"%s\"", name);
    ingot_hint(scope, "add --help to see the flags");
    return ingot_suggest(scope, name, &names);
}

/* A negative number, or SQL that opens with a comment. */
static bool only_looks_like_flag(const char *word)
{
    return word[0] == '-' &&
           (isdigit((unsigned char)word[1]) || (word[1] == '-' && isspace((unsigned char)word[2])));
}

/* getopt would accept any unambiguous prefix, which a later flag could make ambiguous. */
static bool is_abbreviated(const char *word, const flag *which)
{
    return text_starts_with(word, "--") && strcspn(word + 2, "=") != strlen(which->name);
}

static ingot_status read_words(reader *self, int count, char **words)
{
    ingot_scope *scope = self->call->scope;
    struct option *options = ingot_allocate(scope, (INGOT_COUNT(flags) + 1) * sizeof *options);
    ingot_buffer letters = ingot_new_buffer(scope);
    ingot_append(&letters, "-:");
    for (size_t i = 0; i < INGOT_COUNT(flags); i++) {
        const bool takes_value = flags[i].kind != FLAG_SWITCH;
        options[i] = (struct option){flags[i].name, takes_value, NULL, code_of(i)};
        if (flags[i].letter != 0) {
            ingot_append_format(&letters, "%c%s", flags[i].letter, takes_value ? ":" : "");
        }
    }

    while (optind < count) {
        const char *word = words[optind];
        if (only_looks_like_flag(word)) {
            INGOT_TRY(take_word(self, words[optind++]));
            continue;
        }
        const int code = getopt_long(count, words, letters.text, options, NULL);
        const flag *which = flag_of(code);
        if (code == -1) {
            break;
        }
        if (code == OPERAND) {
            INGOT_TRY(take_word(self, optarg));
        } else if (code == ':') {
            return ingot_fail(scope, "usage", "%s needs a value", word);
        } else if (which == NULL || is_abbreviated(word, which)) {
            for (int i = optind; self->chosen == NULL && i < count; i++) {
                self->chosen = command_find(words[i]);
            }
            return refuse_flag(scope, self->chosen, word);
        } else {
            INGOT_TRY(take_flag(self, which, optarg));
        }
    }
    while (optind < count) {
        INGOT_TRY(take_word(self, words[optind++]));
    }
    return INGOT_OK;
}

static ingot_status check_against_command(const reader *self)
{
    ingot_scope *scope = self->call->scope;
    const command *chosen = self->chosen;
    const ingot_names taken = flags_of(scope, chosen);
    const bool selects = ingot_contains(&taken, "select");
    for (size_t i = 0; i < self->given.count; i++) {
        const char *name = self->given.items[i];
        if (!ingot_contains(&taken, name)) {
            ingot_fail(scope, "usage", "\"ingot %s\" does not take --%s", chosen->name, name);
            return ingot_hint(scope, "see \"ingot %s --help\"", chosen->name);
        }
    }
    if (chosen->operands == NULL && self->call->operands.count > 0) {
        const char *word = self->call->operands.items[0];
        ingot_fail(scope, "usage", "unexpected argument \"%s\"", word);
        return selects ? ingot_hint(scope, "to choose models, write --select %s", word)
                       : ingot_hint(scope, "see \"ingot %s --help\"", chosen->name);
    }
    return INGOT_OK;
}

ingot_status flags_read(invocation *call, int count, char **words, const command **chosen)
{
    reader self = {.call = call};
    const ingot_status status = read_words(&self, count, words);
    /* A usage error is a document too, wherever --json stands. */
    for (int i = optind; status != INGOT_OK && i < count; i++) {
        if (strcmp(words[i], "--json") == 0) {
            ingot_put(call->scope, call->arguments, "json", ingot_new_boolean(call->scope, true));
        }
    }
    call->command = self.chosen;
    INGOT_TRY(status);
    *chosen = self.chosen;
    return self.chosen == NULL ? INGOT_OK : check_against_command(&self);
}
