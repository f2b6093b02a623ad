#include "project/toml.h"

#include <ctype.h>

#include "base/text.h"
#include "project/credentials.h"
#include "project/text_file.h"
#include "project/toml_parser.h"
#include "sql/literal.h"
#include "sql/place.h"

#define MOMENT_CHARACTERS "0123456789-+:.TtZz"

typedef struct reader {
    ingot_scope *scope;
    const char *file;
    INGOT_LIST(const char *) lines;
    toml_position position; /* of `at`, the last spot that was looked up */
    const char *at;
    ingot_value *document;
} reader;

/* The end of the string that opens at `at`. */
static const char *skip_string(const char *at)
{
    const char *const opening = at;
    const size_t marks = at[1] == at[0] && at[2] == at[0] ? 3 : 1;
    for (at += marks; *at != '\0' && (marks == 3 || *at != '\n'); at++) {
        if (strncmp(at, opening, marks) == 0) {
            return marks == 1 ? at + 1 : at + strspn(at, *opening == '"' ? "\"" : "'");
        }
        at += *opening == '"' && at[0] == '\\' && at[1] != '\0';
    }
    return at;
}

/* toml++ recurses once for each part of a dotted key, without a limit of its own. */
static ingot_status check_depth(ingot_scope *scope, const char *text, const char *file)
{
    int brackets = 0;
    int dots = 0;
    for (const char *at = text; *at != '\0';) {
        brackets += (*at == '[' || *at == '{') - (brackets > 0 && (*at == ']' || *at == '}'));
        dots = strchr("\n,=", *at) != NULL ? 0 : dots + (*at == '.');
        if (brackets > NESTING_LIMIT || dots > NESTING_LIMIT) {
            return literal_fail_nesting(
                scope, place_after(place_of_file(file), text, (size_t)(at - text)));
        }
        at = *at == '"' || *at == '\'' ? skip_string(at)
             : *at == '#'              ? strchrnul(at, '\n')
                                       : at + 1;
    }
    return INGOT_OK;
}

static ingot_place place_at(const reader *self, toml_position start, size_t length)
{
    return (ingot_place){self->file, (int32_t)start.line, (int32_t)start.column, (int32_t)length};
}

static const char *text_at(reader *self, toml_position wanted)
{
    if (wanted.line != self->position.line || wanted.column < self->position.column) {
        self->position = (toml_position){wanted.line, 1};
        self->at = wanted.line - 1 < self->lines.count ? self->lines.items[wanted.line - 1] : "";
    }
    for (; self->position.column < wanted.column && *self->at != '\0'; self->position.column++) {
        do {
            self->at++;
        } while ((*self->at & 0xC0) == 0x80);
    }
    return self->at;
}

/* A float keeps the digits that were written: in SQL, 1.50 is not 1.5. */
static const char *float_as_written(reader *self, toml_position start)
{
    ingot_buffer digits = ingot_new_buffer(self->scope);
    const char *at = text_at(self, start);
    for (at += *at == '+'; *at != '\0' && strchr("+-._0123456789eEinfa", *at) != NULL; at++) {
        ingot_append_bytes(&digits, at, *at == '_' ? 0 : 1);
    }
    return digits.text;
}

static const char *moment_as_written(reader *self, toml_position start)
{
    const char *at = text_at(self, start);
    size_t length = strspn(at, MOMENT_CHARACTERS);
    if (at[length] == ' ' && isdigit((unsigned char)at[length + 1])) {
        length += 1 + strspn(at + length + 1, MOMENT_CHARACTERS);
    }
    return ingot_copy_bytes(self->scope, at, length);
}

static ingot_value *make_value(reader *self, const toml_item *item)
{
    ingot_scope *scope = self->scope;
    switch (item->kind) {
    case TOML_KIND_TABLE:
        return ingot_new_value(scope, INGOT_MAPPING);
    case TOML_KIND_ARRAY:
        return ingot_new_value(scope, INGOT_SEQUENCE);
    case TOML_KIND_STRING:
        return INGOT_MAKE(scope, ingot_value, .type = INGOT_TEXT, .quoted = true,
                          .text = ingot_copy_bytes(scope, item->text, item->length));
    case TOML_KIND_INTEGER:
        return ingot_new_integer(scope, item->integer);
    case TOML_KIND_FLOAT:
        return INGOT_MAKE(scope, ingot_value, .type = INGOT_REAL, .real = item->real,
                          .text = float_as_written(self, item->start));
    case TOML_KIND_BOOLEAN:
        return ingot_new_boolean(scope, item->integer != 0);
    default:
        return ingot_new_text(scope, moment_as_written(self, item->start));
    }
}

static void *visit(void *argument, void *parent, int depth, const toml_item *item)
{
    reader *self = argument;
    ingot_value *value = make_value(self, item);
    const bool on_one_line = item->end.line == item->start.line;
    value->place =
        place_at(self, item->start, on_one_line ? item->end.column - item->start.column : 0);
    if (item->key != NULL) {
        value->key = ingot_copy_bytes(self->scope, item->key, item->key_length);
        value->key_place =
            place_at(self, item->key_start, text_count_characters(item->key, item->key_length));
    }
    if (depth > NESTING_LIMIT) {
        literal_fail_nesting(self->scope, value->place);
        return NULL;
    }
    if ((item->text != NULL && strlen(value->text) != item->length) ||
        (item->key != NULL && strlen(value->key) != item->key_length)) {
        ingot_fail_at(self->scope, value->place, "toml_syntax", "a string holds a NUL");
        return NULL;
    }
    if (parent == NULL) {
        self->document = value;
    } else {
        INGOT_PUSH(self->scope, ((ingot_value *)parent)->items, value);
    }
    return value;
}

static void refuse(void *argument, toml_position position, const char *problem, size_t length)
{
    const reader *self = argument;
    const char *reason = ingot_copy_bytes(self->scope, problem, length);
    if (text_starts_with(reason, "Error while ")) {
        reason += strlen("Error ");
    }
    ingot_fail_at(self->scope, place_at(self, position, 0), "toml_syntax", "invalid TOML %s",
                  reason);
    ingot_hint(self->scope, "text needs straight quotes; write a backslash as \\\\ or use 'single "
                            "quotes'; each key and table may appear once");
}

ingot_status toml_parse(ingot_scope *scope, const char *text, const char *file,
                        ingot_value **document)
{
    reader self = {.scope = scope, .file = file};
    INGOT_PUSH(scope, self.lines, text);
    for (const char *end = strchr(text, '\n'); end != NULL; end = strchr(end + 1, '\n')) {
        INGOT_PUSH(scope, self.lines, end + 1);
    }
    const toml_visitor visitor = {visit, refuse, &self};
    if (check_depth(scope, text, file) != INGOT_OK || !toml_walk(text, &visitor)) {
        credentials_conceal_in_text(scope, text);
        return text_file_explain(scope, text);
    }
    self.document->place = place_of_file(file);
    credentials_conceal(scope, self.document);
    *document = self.document;
    return INGOT_OK;
}

ingot_status toml_read(ingot_scope *scope, const char *root, const char *file,
                       ingot_value **document)
{
    const char *text = NULL;
    const ingot_status status = text_file_read(scope, root, file, &text);
    if (status != INGOT_OK) {
        /* The error loses its line number, so that it cannot quote a line that holds a password. */
        const ingot_place place = scope->error->place;
        scope->error->place = (ingot_place){.file = file};
        return place.line == 0
                   ? status
                   : ingot_detail(scope, "at line %d, column %d", place.line, place.column);
    }
    return toml_parse(scope, text, file, document);
}
