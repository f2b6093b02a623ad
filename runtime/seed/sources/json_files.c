/* Analyses the JSON files of a source. Their copy writes every scalar as a string, so that no
 * reader rounds it to a double. */
#include "seed/sources/copy.h"
#include "seed/sources/json_shape.h"

typedef struct json_files {
    file_analysis *analysis;
    json_inference *inference;
    json_conventions conventions;
    row_copy *copy; /* NULL if the files are read in place */
    const char *path;
    ingot_buffer spelled;
} json_files;

static csv_field field_of(const char *text)
{
    return (csv_field){text, strlen(text)};
}

static void copy_value(json_files *self, const json_shape *shape, const json_token *value);

static void copy_members(json_files *self, const json_shape *shape, const json_token *object)
{
    ingot_buffer *out = &self->copy->text;
    size_t position = 0;
    for (const json_token *key = object + 1; key < object + object->span; key += 1 + key[1].span) {
        const json_shape *field =
            json_inference_find(self->inference, shape, key->text.text, position);
        if (field != NULL) {
            ingot_append(out, position++ > 0 ? "," : "");
            json_append_string(out, field_of(field->name));
            ingot_append(out, ":");
            copy_value(self, field, key + 1);
        }
    }
}

static void copy_leaf(json_files *self, const json_shape *shape, const json_token *value)
{
    ingot_buffer *spelled = &self->spelled;
    spelled->length = 0;
    if (shape->form == FORM_JSON || value->kind == JSON_LIST || value->kind == JSON_OBJECT) {
        json_append_value(spelled, value, false);
    } else if (shape->typing == NULL) {
        ingot_append_bytes(spelled, value->text.text, value->text.length);
    } else if (!seed_column_spell(shape->typing, value->text, spelled)) {
        ingot_append(&self->copy->text, "null");
        return;
    }
    json_append_string(&self->copy->text, (csv_field){spelled->text, spelled->length});
}

static void copy_value(json_files *self, const json_shape *shape, const json_token *value)
{
    ingot_buffer *out = &self->copy->text;
    if (value->kind == JSON_NULL || shape->form == FORM_NESTED) {
        /* Where the declared type has JSON inside it, a number must stay one. */
        json_append_value(out, value, shape->type != NULL && !strcasestr(shape->type, "json"));
    } else if (shape->form == FORM_OBJECT) {
        ingot_append(out, "{");
        copy_members(self, shape, value);
        ingot_append(out, "}");
    } else if (shape->form == FORM_LIST) {
        ingot_append(out, "[");
        for (const json_token *item = value + 1; item < value + value->span; item += item->span) {
            ingot_append(out, item > value + 1 ? "," : "");
            copy_value(self, shape->element, item);
        }
        ingot_append(out, "]");
    } else {
        copy_leaf(self, shape, value);
    }
}

static ingot_status take_record(void *argument, const json_token *record)
{
    json_files *self = argument;
    if (self->copy == NULL) {
        return json_inference_observe(self->inference, record);
    }
    ingot_buffer *out = &self->copy->text;
    ingot_append(out, "{");
    copy_members(self, &self->inference->root, record);
    if (self->copy->names_files) {
        ingot_append_format(out, "%s\"" INGOT_FILE_COLUMN "\":", record->span > 1 ? "," : "");
        json_append_string(out, field_of(self->path));
    }
    ingot_append(out, "}");
    return copy_end_row(self->copy);
}

static ingot_status read_file(void *argument, ingot_scope *scope, const char *path)
{
    json_files *self = argument;
    self->path = path;
    return json_records_read(scope, self->analysis->given->root, path, &self->conventions,
                             take_record, self);
}

static ingot_value *describe(const json_files *self, const json_shape *shape);

static ingot_value *describe_fields(const json_files *self, const json_shape *shape)
{
    ingot_value *fields = ingot_new_value(self->analysis->scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < shape->fields.count; i++) {
        INGOT_PUSH(self->analysis->scope, fields->items, describe(self, shape->fields.items[i]));
    }
    return fields;
}

static ingot_value *describe(const json_files *self, const json_shape *shape)
{
    ingot_scope *scope = self->analysis->scope;
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "name", shape->name);
    ingot_put_text(scope, entry, "type", shape->type);
    file_analysis_put_flag(self->analysis, entry, "declared", shape->declared != NULL);
    file_analysis_put_flag(self->analysis, entry, "zoned", shape->drops_zone);
    file_analysis_put_flag(self->analysis, entry, "native",
                           shape->form == FORM_NESTED ||
                               (shape->form == FORM_JSON && self->copy == NULL));
    if (shape->form == FORM_OBJECT) {
        ingot_put(scope, entry, "fields", describe_fields(self, shape));
    } else if (shape->form == FORM_LIST) {
        ingot_put(scope, entry, "element", describe(self, shape->element));
    }
    return entry;
}

ingot_status json_files_analyse(file_analysis *self)
{
    ingot_scope *scope = self->scope;
    json_files files = {self, json_inference_new(scope, self->given->declared, self->given->in_utc),
                        .spelled = ingot_new_buffer(scope)};
    const json_conventions *conventions = &files.conventions;
    INGOT_TRY(file_analysis_visit_files(self, read_file, &files));
    INGOT_TRY(json_inference_settle(files.inference));
    if (files.inference->root.fields.count == 0) {
        ingot_fail_at(scope, (ingot_place){.file = self->given->files.items[0]}, "invalid_source",
                      "no record names a column");
        return ingot_hint(scope, "declare the source's `columns`, so that it may have no rows");
    }
    ingot_put(scope, self->layout, "longest_row",
              ingot_new_integer(scope, (int64_t)conventions->longest_record));
    const char *records = conventions->has_arrays     ? "array"
                          : conventions->shares_lines ? "sequence"
                                                      : "lines";
    if (files.inference->needs_copy || conventions->is_irregular ||
        file_analysis_has_odd_packing(self) ||
        (conventions->has_arrays && conventions->has_sequence)) {
        INGOT_TRY(copy_open(self, &files.copy));
        INGOT_TRY(file_analysis_visit_files(self, read_file, &files));
        INGOT_TRY(copy_finish(files.copy));
        records = "lines";
    }
    ingot_put_text(scope, self->layout, "records", records);
    ingot_put(scope, self->layout, "columns", describe_fields(&files, &files.inference->root));
    file_analysis_put_flag(self, self->layout, "by_name", files.copy == NULL);
    return INGOT_OK;
}
