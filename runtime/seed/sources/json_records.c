#include "seed/sources/json_records.h"

enum { DEEPEST_VALUE = 200 };

typedef struct record_reader {
    ingot_scope *scope;
    decoder *source;
    json_conventions *conventions;
    record_visitor visit;
    void *argument;
    ingot_status status;
    json_position position;

    size_t outer_values; /* those at the top of the file */
    bool in_array;       /* of records */
    bool had_array;
    json_position start; /* of the current record */
    int64_t last_line;   /* of the one before it */
    INGOT_LIST(json_token) tokens;
    INGOT_LIST(size_t) open; /* the lists and objects in `tokens` that have yet to end */
    ingot_buffer texts;
} record_reader;

static ingot_place here(const record_reader *self)
{
    return decoder_place(self->source, self->position.line);
}

static const char *read_piece(void *argument, size_t *length)
{
    record_reader *self = argument;
    text_line piece = {0};
    if (self->status == INGOT_OK) {
        self->status = decoder_next_piece(self->source, &piece);
    }
    if (self->status == INGOT_FAILED && ingot_equal(self->scope->error->code, "invalid_encoding")) {
        self->scope->error->place = here(self);
        ingot_hint(self->scope, "save the file as UTF-8");
    }
    if (self->status == INGOT_OK && self->open.count > 0 &&
        self->position.offset - self->start.offset > LONGEST_ROW) {
        ingot_fail_at(self->scope, decoder_place(self->source, self->start.line), "limit_exceeded",
                      "the record is longer than %d MiB", LONGEST_ROW >> 20);
        self->status = ingot_hint(self->scope, "write an array of records, or one on each line");
    }
    *length = piece.length;
    return self->status == INGOT_OK ? piece.text : NULL;
}

/* The buffer may move until the record is complete, so only then are its tokens pointed at it. */
static ingot_status end_record(record_reader *self)
{
    const char *next = self->texts.text;
    for (size_t i = 0; i < self->tokens.count; i++) {
        self->tokens.items[i].text.text = next;
        next += self->tokens.items[i].text.length + 1;
    }
    json_conventions *conventions = self->conventions;
    const size_t size = self->position.offset - self->start.offset;
    conventions->longest_record =
        size > conventions->longest_record ? size : conventions->longest_record;
    conventions->shares_lines |=
        self->start.line == self->last_line || self->start.line != self->position.line;
    self->last_line = self->position.line;
    self->tokens.count = 0;
    self->texts.length = 0;
    return self->visit(self->argument, self->tokens.items);
}

static ingot_status take_in_record(record_reader *self, json_kind kind, csv_field text)
{
    if (kind == JSON_END) {
        const size_t opener = self->open.items[--self->open.count];
        self->tokens.items[opener].span = self->tokens.count - opener;
        return self->open.count == 0 ? end_record(self) : INGOT_OK;
    }
    if (kind == JSON_LIST || kind == JSON_OBJECT) {
        INGOT_PUSH(self->scope, self->open, self->tokens.count);
    }
    if (self->open.count > DEEPEST_VALUE) {
        return ingot_fail_at(self->scope, here(self), "limit_exceeded",
                             "the value is nested more than %d deep", DEEPEST_VALUE);
    }
    ingot_append_bytes(&self->texts, text.text, text.length);
    ingot_append_bytes(&self->texts, "", 1);
    INGOT_PUSH(self->scope, self->tokens, (json_token){kind, {NULL, text.length}, 1, here(self)});
    return INGOT_OK;
}

static ingot_status take_between_records(record_reader *self, json_kind kind)
{
    self->outer_values += !self->in_array;
    if (kind == JSON_OBJECT) {
        self->start = self->position;
        return take_in_record(self, kind, (csv_field){"", 0});
    }
    if (kind == (self->in_array ? JSON_END : JSON_LIST)) {
        self->in_array = !self->in_array;
        self->had_array = true;
        return INGOT_OK;
    }
    ingot_fail_at(self->scope, here(self), "invalid_source", "this record is not an object");
    return ingot_hint(self->scope, "write each row as an object, such as {\"id\": 1}");
}

static bool take(void *argument, json_kind kind, const char *text, size_t length)
{
    record_reader *self = argument;
    if (self->status == INGOT_OK) {
        self->status = self->open.count > 0 ? take_in_record(self, kind, (csv_field){text, length})
                                            : take_between_records(self, kind);
    }
    return self->status == INGOT_OK;
}

ingot_status json_records_read(ingot_scope *scope, const char *root, const char *file,
                               json_conventions *conventions, record_visitor visit, void *argument)
{
    record_reader self = {scope,
                          NULL,
                          conventions,
                          visit,
                          argument,
                          .position = {.line = 1},
                          .texts = ingot_new_buffer(scope)};
    INGOT_TRY(decoder_open(scope, root, file, NULL, &self.source));
    const char *problem = json_walk(&(json_visitor){read_piece, take, &self, &self.position});
    INGOT_TRY(self.status);
    if (problem != NULL) {
        ingot_fail_at(scope, here(&self), "invalid_source", "the file is not valid JSON");
        return ingot_set_detail(scope, problem);
    }
    if (self.outer_values == 0) {
        ingot_fail_at(scope, decoder_place(self.source, 0), "invalid_source", "the file is empty");
        return ingot_hint(scope, "if there are no rows, write []");
    }
    conventions->has_arrays |= self.had_array;
    conventions->has_sequence |= !self.had_array;
    conventions->is_irregular |=
        decoder_has_mark(self.source) || (self.had_array && self.outer_values > 1);
    return INGOT_OK;
}

void json_append_string(ingot_buffer *out, csv_field text)
{
    size_t done = 0;
    ingot_append_bytes(out, "\"", 1);
    for (size_t i = 0; i < text.length; i++) {
        const unsigned char byte = (unsigned char)text.text[i];
        if (byte >= ' ' && byte != '"' && byte != '\\') {
            continue;
        }
        static const char controls[] = "\"\\\b\f\n\r\t";
        const char *control = byte != 0 ? strchr(controls, byte) : NULL;
        ingot_append_bytes(out, text.text + done, i - done);
        ingot_append_format(out, control != NULL ? "\\%c" : "\\u%04X",
                            control != NULL ? "\"\\bfnrt"[control - controls] : byte);
        done = i + 1;
    }
    ingot_append_bytes(out, text.text + done, text.length - done);
    ingot_append_bytes(out, "\"", 1);
}

void json_append_value(ingot_buffer *out, const json_token *value, bool as_strings)
{
    if (value->kind == JSON_LIST || value->kind == JSON_OBJECT) {
        const char *separator = "";
        ingot_append(out, value->kind == JSON_LIST ? "[" : "{");
        for (const json_token *item = value + 1; item < value + value->span; item += item->span) {
            ingot_append(out, separator);
            json_append_value(out, item, as_strings);
            separator = item->kind == JSON_KEY ? ":" : ",";
        }
        ingot_append(out, value->kind == JSON_LIST ? "]" : "}");
    } else if (value->kind == JSON_STRING || value->kind == JSON_KEY ||
               (value->kind == JSON_NUMBER && as_strings)) {
        json_append_string(out, value->text);
    } else {
        ingot_append_bytes(out, value->text.text, value->text.length);
    }
}
