#include "project/yaml.h"

#include <yaml.h>

#include "base/scope.h"
#include "base/text.h"
#include "project/text_file.h"
#include "sql/literal.h"
#include "sql/place.h"

typedef struct reader {
    ingot_scope *scope;
    const char *text;
    ingot_place start;
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    ingot_map *anchors;
    size_t aliased_bytes;
} reader;

static ingot_status read_node(reader *self, int depth, ingot_value **value);

static ingot_place place_of_mark(const reader *self, yaml_mark_t mark)
{
    ingot_place place = self->start;
    place.length = 0;
    if (place.line > 0) {
        place.column = (int32_t)mark.column + (mark.line == 0 ? place.column : 1);
        place.line += (int32_t)mark.line;
    }
    return place;
}

static ingot_status fail_syntax(const reader *self)
{
    const yaml_parser_t *parser = &self->parser;
    const char *problem = must_have((void *)parser->problem);
    const ingot_place place = parser->error == YAML_READER_ERROR
                                  ? place_after(self->start, self->text, parser->problem_offset)
                                  : place_of_mark(self, parser->problem_mark);
    ingot_fail_at(self->scope, place, "yaml_syntax", "invalid syntax: %s", problem);
    if (parser->context != NULL) {
        ingot_detail(self->scope, "%s that starts on line %d", parser->context,
                     place_of_mark(self, parser->context_mark).line);
    }
    return ingot_hint(self->scope, "indent with spaces and not tabs, and quote a value that holds "
                                   "\": \", or a ${name} inside [ ] or { }");
}

static ingot_status next_event(reader *self)
{
    yaml_event_delete(&self->event);
    return yaml_parser_parse(&self->parser, &self->event) ? INGOT_OK : fail_syntax(self);
}

static ingot_status read_scalar(reader *self, ingot_value *value)
{
    const yaml_event_t *event = &self->event;
    const yaml_scalar_style_t style = event->data.scalar.style;
    const size_t length = event->data.scalar.length;
    value->type = INGOT_TEXT;
    value->text = ingot_copy_bytes(self->scope, (const char *)event->data.scalar.value, length);
    value->quoted = style != YAML_PLAIN_SCALAR_STYLE ||
                    ingot_equal((const char *)event->data.scalar.tag, YAML_STR_TAG);
    if (strlen(value->text) != length) {
        return ingot_fail_at(self->scope, value->place, "yaml_syntax", "a string holds a NUL");
    }
    if (event->end_mark.line == event->start_mark.line) {
        value->place.length = (int32_t)(event->end_mark.column - event->start_mark.column);
    } else if (value->place.line > 0 &&
               (style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE)) {
        /* A block's text starts on the line after its indicator. */
        value->place = (ingot_place){value->place.file, value->place.line + 1, 1, 0};
    }
    if (!value->quoted) {
        value->text = length == 0 || strcmp(value->text, "~") == 0 ? "null" : value->text;
        literal_infer_type(value);
    }
    return INGOT_OK;
}

static ingot_status read_alias(reader *self, int depth, ingot_value **value)
{
    const char *name = (const char *)self->event.data.alias.anchor;
    const ingot_place place = (*value)->place;
    const ingot_value *anchored = ingot_map_get(self->scope, self->anchors, name);
    if (anchored == NULL) {
        ingot_fail_at(self->scope, place, "yaml_syntax", "unknown YAML alias \"*%s\"", name);
        return ingot_hint(self->scope, "define &%s before it, or quote the value", name);
    }
    INGOT_TRY(
        literal_weigh(self->scope, anchored, depth, place, "a YAML alias", &self->aliased_bytes));
    *value = ingot_copy_value(self->scope, anchored);
    (*value)->key = NULL;
    return INGOT_OK;
}

/* Adds the entries of the mappings after `<<` that `mapping` does not have itself. */
static ingot_status merge(ingot_scope *scope, ingot_value *mapping, const ingot_values *bases)
{
    ingot_map *present = ingot_new_map(scope);
    for (size_t i = 0; i < mapping->items.count; i++) {
        ingot_map_put(scope, present, mapping->items.items[i]->key, mapping);
    }
    for (size_t i = 0; i < bases->count; i++) {
        const ingot_value *base = bases->items[i];
        if (base->type != INGOT_MAPPING) {
            return ingot_fail_at(scope, base->place, "yaml_syntax", "\"<<\" can merge only maps");
        }
        for (size_t j = 0; j < base->items.count; j++) {
            ingot_value *entry = base->items.items[j];
            if (ingot_map_get(scope, present, entry->key) == NULL) {
                ingot_map_put(scope, present, entry->key, mapping);
                INGOT_PUSH(scope, mapping->items, entry);
            }
        }
    }
    return INGOT_OK;
}

static ingot_status read_mapping(reader *self, int depth, ingot_value *mapping)
{
    ingot_scope *scope = self->scope;
    ingot_values bases = {0};
    mapping->type = INGOT_MAPPING;
    INGOT_TRY(next_event(self));
    while (self->event.type != YAML_MAPPING_END_EVENT) {
        ingot_value *key = NULL;
        ingot_value *entry = NULL;
        INGOT_TRY(read_node(self, depth + 1, &key));
        if (!literal_is_scalar(key)) {
            ingot_fail_at(scope, key->place, "yaml_syntax", "a key must be text, not %s",
                          literal_describe(scope, key));
            return ingot_hint(scope, "quote it, and quote a value that starts with \"{{\"");
        }
        INGOT_TRY(read_node(self, depth + 1, &entry));
        if (key->quoted || strcmp(key->text, "<<") != 0) {
            entry->key = key->text;
            entry->key_place = key->place;
            INGOT_PUSH(scope, mapping->items, entry);
        } else if (entry->type == INGOT_SEQUENCE) {
            for (size_t i = 0; i < entry->items.count; i++) {
                INGOT_PUSH(scope, bases, entry->items.items[i]);
            }
        } else {
            INGOT_PUSH(scope, bases, entry);
        }
    }
    INGOT_TRY(literal_check_keys(scope, mapping));
    return bases.count == 0 ? INGOT_OK : merge(scope, mapping, &bases);
}

static ingot_status read_sequence(reader *self, int depth, ingot_value *sequence)
{
    sequence->type = INGOT_SEQUENCE;
    INGOT_TRY(next_event(self));
    while (self->event.type != YAML_SEQUENCE_END_EVENT) {
        ingot_value *item = NULL;
        INGOT_TRY(read_node(self, depth + 1, &item));
        INGOT_PUSH(self->scope, sequence->items, item);
    }
    return INGOT_OK;
}

/* Reads the node that the current event starts, and moves to the event after it. */
static ingot_status read_node(reader *self, int depth, ingot_value **value)
{
    const yaml_event_t *event = &self->event;
    *value = INGOT_MAKE(self->scope, ingot_value, .place = place_of_mark(self, event->start_mark));
    if (depth > NESTING_LIMIT) {
        return literal_fail_nesting(self->scope, (*value)->place);
    }
    const char *anchor = NULL;
    if (event->type == YAML_ALIAS_EVENT) {
        INGOT_TRY(read_alias(self, depth, value));
    } else if (event->type == YAML_SCALAR_EVENT) {
        anchor = ingot_copy(self->scope, (const char *)event->data.scalar.anchor);
        INGOT_TRY(read_scalar(self, *value));
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = ingot_copy(self->scope, (const char *)event->data.sequence_start.anchor);
        INGOT_TRY(read_sequence(self, depth, *value));
    } else {
        anchor = ingot_copy(self->scope, (const char *)event->data.mapping_start.anchor);
        INGOT_TRY(read_mapping(self, depth, *value));
    }
    if (anchor != NULL) {
        ingot_map_put(self->scope, self->anchors, anchor, *value);
    }
    return next_event(self);
}

static ingot_status read_stream(reader *self, ingot_values *documents)
{
    INGOT_TRY(next_event(self));
    INGOT_TRY(next_event(self));
    while (self->event.type == YAML_DOCUMENT_START_EVENT) {
        ingot_value *document = NULL;
        INGOT_TRY(next_event(self));
        INGOT_TRY(read_node(self, 0, &document));
        if (document->type != INGOT_NULL) {
            INGOT_PUSH(self->scope, *documents, document);
        }
        INGOT_TRY(next_event(self));
    }
    return INGOT_OK;
}

ingot_status yaml_parse_documents(ingot_scope *scope, const char *text, ingot_place start,
                                  ingot_values *documents)
{
    reader self = {.scope = scope, .text = text, .start = start, .anchors = ingot_new_map(scope)};
    must_have(yaml_parser_initialize(&self.parser) ? &self : NULL);
    yaml_parser_set_input_string(&self.parser, (const unsigned char *)text, strlen(text));
    const ingot_status status = read_stream(&self, documents);
    yaml_event_delete(&self.event);
    yaml_parser_delete(&self.parser);
    return status;
}

static ingot_status only_document(ingot_scope *scope, const ingot_values *documents,
                                  ingot_place start, ingot_value **value)
{
    if (documents->count > 1) {
        ingot_fail_at(scope, documents->items[1]->place, "yaml_syntax",
                      "a second YAML document is not allowed here");
        return ingot_hint(scope, "remove the \"---\" before it");
    }
    *value = documents->count == 1 ? documents->items[0]
                                   : INGOT_MAKE(scope, ingot_value, .place = start);
    return INGOT_OK;
}

ingot_status yaml_parse_value(ingot_scope *scope, const char *text, ingot_place start,
                              ingot_value **value)
{
    ingot_values documents = {0};
    INGOT_TRY(yaml_parse_documents(scope, text, start, &documents));
    return only_document(scope, &documents, start, value);
}

static ingot_status place_in_file(ingot_scope *scope, ingot_value *value, const char *file,
                                  int depth)
{
    value->place = value->key_place = (ingot_place){.file = file};
    value->quoted = value->type == INGOT_TEXT;
    if (depth > NESTING_LIMIT) {
        return literal_fail_nesting(scope, value->place);
    }
    for (size_t i = 0; i < value->items.count; i++) {
        INGOT_TRY(place_in_file(scope, value->items.items[i], file, depth + 1));
    }
    return literal_check_keys(scope, value);
}

/* The YAML parser reads nearly all JSON, and gives places. What it refuses, such as an escaped
 * surrogate pair or a tab before the first bracket, gets a second chance without them. */
static ingot_status retry_as_json(ingot_scope *scope, const char *text, const char *file,
                                  ingot_values *documents)
{
    ingot_error *refusal = scope->error;
    ingot_value *document = NULL;
    if (!ingot_equal(refusal->code, "yaml_syntax")) {
        return INGOT_FAILED;
    }
    if (ingot_from_json(scope, text, &document) != INGOT_OK) {
        refusal->code = "invalid_json";
        refusal->hint = "look for a missing comma, quote or bracket; JSON has no comments";
        scope->error = refusal;
        return INGOT_FAILED;
    }
    scope->error = NULL;
    INGOT_PUSH(scope, *documents, document);
    return place_in_file(scope, document, file, 0);
}

ingot_status yaml_read_documents(ingot_scope *scope, const char *root, const char *file,
                                 ingot_values *documents)
{
    const char *text = NULL;
    INGOT_TRY(text_file_read(scope, root, file, &text));
    if (yaml_parse_documents(scope, text, place_of_file(file), documents) == INGOT_OK ||
        (text_ends_with(text_lower(scope, file), ".json") &&
         retry_as_json(scope, text, file, documents) == INGOT_OK)) {
        return INGOT_OK;
    }
    return text_file_explain(scope, text);
}

ingot_status yaml_read_value(ingot_scope *scope, const char *root, const char *file,
                             ingot_value **value)
{
    ingot_values documents = {0};
    INGOT_TRY(yaml_read_documents(scope, root, file, &documents));
    return only_document(scope, &documents, place_of_file(file), value);
}
