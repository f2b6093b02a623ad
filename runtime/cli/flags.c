/*
 * Plugins declare flags, but other flags say where the plugins are. So a command line is first read
 * with the program's own flags. If it has any other, it is read again with those of the installed
 * plugins, and if need be once more with those of the project's.
 *
 * --help never loads the project's plugins: shell completion calls it, and must run no code of a
 * project.
 */
#include "cli/flags.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <ingot/cursors.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/workspace.h"

enum { OPERAND = 1, FIRST_LONG = 256 };

typedef struct reader {
    invocation *call;
    flag_table known;
    bool skips_unknown; /* an unknown flag is only noted, since a plugin may declare it */
    bool met_unknown;
    const command *chosen;
    ingot_names given;     /* the flags' names */
    const flag *open_list; /* the flag before this word, if it takes a list */
} reader;

/* The number by which getopt_long reports a flag. */
static int code_of(const flag_table *known, size_t index)
{
    const char letter = known->items[index]->letter;
    return letter != 0 ? letter : FIRST_LONG + (int)index;
}

static const flag *flag_of(const flag_table *known, int code)
{
    for (size_t i = 0; i < known->count; i++) {
        if (code_of(known, i) == code) {
            return known->items[i];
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
    if (errno != 0 || end == text || *end != '\0' ||
        (which->type == INGOT_FLAG_COUNT && number < 1)) {
        return ingot_fail(scope, "usage", "--%s takes a whole number%s, not \"%s\"", which->name,
                          which->type == INGOT_FLAG_COUNT ? " above 0" : "", text);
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
    if (which->type == INGOT_FLAG_SWITCH) {
        value = ingot_new_boolean(scope, true);
    } else if (which->type == FLAG_LIST) {
        ingot_names items = ingot_get_names(scope, self->call->arguments, key);
        INGOT_PUSH(scope, items, text);
        value = ingot_new_names(scope, &items);
    } else if (which->type == INGOT_FLAG_TIME) {
        INGOT_TRY(check_time(scope, which, text));
    } else if (which->type != INGOT_FLAG_TEXT) {
        INGOT_TRY(read_number(scope, which, text, &value));
    }
    ingot_put(scope, self->call->arguments, key, value);
    INGOT_PUSH(scope, self->given, which->name);
    if ((which->traits & INGOT_CHOOSES_ROWS) != 0) {
        INGOT_PUSH(scope, self->call->row_flags, key);
    }
    self->open_list = which->type == FLAG_LIST ? which : NULL;
    return INGOT_OK;
}

static ingot_status refuse_command(ingot_scope *scope, const char *word)
{
    /* Other tools' names for our commands are too far from ours to be found as misspellings. */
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
        return take_flag(self, flag_table_find(&self->known, "help"), word);
    } else {
        return refuse_command(scope, word);
    }
    return INGOT_OK;
}

/* Names every flag that the chosen command takes. */
static ingot_names flags_taken(const reader *self)
{
    ingot_scope *scope = self->call->scope;
    ingot_names names = text_split(scope, COMMON_FLAGS, ' ');
    const ingot_names own = flag_table_names(scope, &self->known, self->chosen);
    for (size_t i = 0; i < own.count; i++) {
        INGOT_PUSH(scope, names, own.items[i]);
    }
    return names;
}

static ingot_status refuse_flag(reader *self, const char *word, int count, char **words)
{
    ingot_scope *scope = self->call->scope;
    for (int i = optind; self->chosen == NULL && i < count; i++) {
        self->chosen = command_find(words[i]);
    }
    ingot_names names = flags_taken(self);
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

/* A negative number starts with a hyphen too, and so does SQL that opens with a comment. */
static bool only_looks_like_flag(const char *word)
{
    return word[0] == '-' &&
           (isdigit((unsigned char)word[1]) || (word[1] == '-' && isspace((unsigned char)word[2])));
}

/* getopt would accept any unambiguous prefix, which a later flag could make ambiguous. */
static bool is_unknown_long_flag(const reader *self, const char *word)
{
    if (!text_starts_with(word, "--") || word[2] == '\0') {
        return false;
    }
    const char *name = ingot_copy_bytes(self->call->scope, word + 2, strcspn(word + 2, "="));
    return flag_table_find(&self->known, name) == NULL;
}

static struct option *getopt_table(const flag_table *known, ingot_buffer *letters)
{
    struct option *options = ingot_allocate(letters->scope, (known->count + 1) * sizeof *options);
    ingot_append(letters, "-:");
    for (size_t i = 0; i < known->count; i++) {
        const flag *each = known->items[i];
        const bool takes_value = each->type != INGOT_FLAG_SWITCH;
        options[i] = (struct option){each->name, takes_value, NULL, code_of(known, i)};
        if (each->letter != 0) {
            ingot_append_format(letters, "%c%s", each->letter, takes_value ? ":" : "");
        }
    }
    return options;
}

/* Takes what getopt_long found in `word`. */
static ingot_status take_code(reader *self, int code, const char *word, int count, char **words)
{
    const flag *which = flag_of(&self->known, code);
    if (code == OPERAND) {
        return take_word(self, optarg);
    }
    if (code == ':') {
        return ingot_fail(self->call->scope, "usage", "%s needs a value", word);
    }
    return which != NULL ? take_flag(self, which, optarg) : refuse_flag(self, word, count, words);
}

static ingot_status read_words(reader *self, int count, char **words)
{
    ingot_buffer letters = ingot_new_buffer(self->call->scope);
    const struct option *options = getopt_table(&self->known, &letters);
    bool has_flags = true; /* until the word "--" */
    for (optind = 1; optind < count;) {
        const char *word = words[optind];
        ingot_status status = INGOT_OK;
        if (!has_flags || only_looks_like_flag(word)) {
            status = take_word(self, words[optind++]);
        } else if (strcmp(word, "--") == 0) {
            has_flags = false;
            optind++;
        } else if (is_unknown_long_flag(self, word)) {
            self->met_unknown = true;
            optind++;
            status = self->skips_unknown ? INGOT_OK : refuse_flag(self, word, count, words);
        } else {
            const int code = getopt_long(count, words, letters.text, options, NULL);
            status = take_code(self, code, word, count, words);
        }
        /* What looks like a mistake after an unknown flag may be that flag's value. */
        if (status != INGOT_OK && !(self->skips_unknown && self->met_unknown)) {
            return status;
        }
    }
    return INGOT_OK;
}

/* Reads the whole line afresh, with the flags that are known by now. */
static ingot_status read_line(reader *self, bool skips_unknown, int count, char **words)
{
    invocation *call = self->call;
    *self = (reader){.call = call, .known = self->known, .skips_unknown = skips_unknown};
    *call = (invocation){.scope = call->scope,
                         .arguments = ingot_new_value(call->scope, INGOT_MAPPING)};
    call->scope->error = NULL;
    return read_words(self, count, words);
}

/* Learns the flags of the installed plugins, and of the project's too if asked. Returns what went
 * wrong, or NULL. The flags of the plugins that did load are known either way. */
static const ingot_error *learn_plugin_flags(reader *self, bool of_project)
{
    ingot_scope *scope = self->call->scope;
    registry *plugins = registry_new(scope);
    diagnostics found = {0};
    const ingot_names folders =
        of_project ? workspace_find_plugin_folders(self->call, &found) : (ingot_names){0};
    diagnostics_collect(&found, scope, registry_discover(plugins, &folders));
    self->known = flag_table_new(scope);
    diagnostics_collect(&found, scope, flag_table_add_plugins(scope, &self->known, plugins));
    return found.errors.count > 0 ? found.errors.items[0] : NULL;
}

static ingot_status read_with_plugins(reader *self, int count, char **words)
{
    INGOT_TRY(read_line(self, true, count, words));
    const bool asks_help = command_has(self->call, "help");
    if (!self->met_unknown && !asks_help) {
        return INGOT_OK;
    }
    const ingot_error *obstacle = learn_plugin_flags(self, false);
    INGOT_TRY(read_line(self, true, count, words));
    if (!self->met_unknown) {
        return INGOT_OK;
    }
    if (!asks_help && self->chosen != NULL && self->chosen->plugin_flags != 0) {
        obstacle = learn_plugin_flags(self, true);
    }
    const ingot_status status = read_line(self, false, count, words);
    if (self->met_unknown && obstacle != NULL) {
        ingot_detail(self->call->scope, "the flags of some plugins could not be read: %s",
                     obstacle->message);
    }
    return status;
}

static ingot_status check_against_command(const reader *self)
{
    ingot_scope *scope = self->call->scope;
    const command *chosen = self->chosen;
    const ingot_names taken = flags_taken(self);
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

ingot_status flags_read(invocation *call, int count, char **words, flag_table *known)
{
    reader self = {.call = call, .known = flag_table_new(call->scope)};
    const ingot_status status = read_with_plugins(&self, count, words);
    /* A usage error is printed as JSON even if --json comes after the mistake. */
    for (int i = optind; status != INGOT_OK && i < count; i++) {
        if (strcmp(words[i], "--json") == 0) {
            ingot_put(call->scope, call->arguments, "json", ingot_new_boolean(call->scope, true));
        }
    }
    call->command = self.chosen;
    *known = self.known;
    INGOT_TRY(status);
    return self.chosen == NULL ? INGOT_OK : check_against_command(&self);
}
