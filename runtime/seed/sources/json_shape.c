#include "seed/sources/json_shape.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "seed/spelling.h"
#include "seed/table.h"
#include "sql/fields.h"

/* An inner object with more keys than this is a dictionary, whose keys are data. */
enum { MOST_FIELDS = 200, MOST_COLUMNS = 10000, BIGINT_DIGITS = 18 };

/* The types that a string may still turn out to have. */
enum { AS_UUID = 1, AS_TIME = 2 };

json_inference *json_inference_new(ingot_scope *scope, const ingot_columns *declared, bool in_utc)
{
    json_inference *self = INGOT_NEW(scope, json_inference);
    *self = (json_inference){scope,
                             declared,
                             in_utc,
                             {.is_source = true, .decimal = '.'},
                             .scratch = ingot_new_buffer(scope)};
    return self;
}

/* Fields */

json_shape *json_inference_find(json_inference *self, const json_shape *object, const char *key,
                                size_t position)
{
    if (position < object->fields.count && strcmp(object->fields.items[position]->key, key) == 0) {
        return object->fields.items[position];
    }
    self->scratch.length = 0;
    ingot_append(&self->scratch, key);
    for (size_t i = 0; i < self->scratch.length; i++) {
        char *letter = &self->scratch.text[i];
        *letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter);
    }
    return object->by_key != NULL ? ingot_map_get(self->scope, object->by_key, self->scratch.text)
                                  : NULL;
}

static json_form declared_form(ingot_scope *scope, const char *type)
{
    const char *lowered = text_lower(scope, type);
    if (ingot_equal(lowered, "json")) {
        return FORM_JSON;
    }
    const bool is_nested = text_ends_with(lowered, "]") || text_ends_with(lowered, " array") ||
                           text_starts_with(lowered, "struct") || text_starts_with(lowered, "map");
    return is_nested ? FORM_NESTED : FORM_SCALAR;
}

static json_shape *add_field(json_inference *self, json_shape *object, const char *key)
{
    ingot_scope *scope = self->scope;
    json_shape *field = INGOT_NEW(scope, json_shape);
    field->key = ingot_copy(scope, key);
    field->name =
        *key != '\0' ? field->key : ingot_format(scope, "column%zu", object->fields.count + 1);
    object->by_key = object->by_key != NULL ? object->by_key : ingot_new_map(scope);
    ingot_map_put(scope, object->by_key, text_lower(scope, key), field);
    INGOT_PUSH(scope, object->fields, field);

    const ingot_column *declared =
        object == &self->root ? table_find_declared(self->declared, field->name) : NULL;
    if (declared != NULL && declared->type != NULL) {
        field->declared = declared;
        field->form = declared_form(scope, declared->type);
        field->typing = field->form == FORM_SCALAR
                            ? seed_column_new(scope, field->name, declared, &self->settings)
                            : NULL;
    }
    return field;
}

/* Observing */

/* Copies the significant digits, and returns how many there are without trailing zeros. */
static int take_significant(const char *text, char digits[DBL_DECIMAL_DIG])
{
    int count = 0;
    int significant = 0;
    for (; *text != '\0' && *text != 'e' && *text != 'E' && significant <= DBL_DECIMAL_DIG;
         text++) {
        if (isdigit((unsigned char)*text) && (count > 0 || *text != '0')) {
            if (count < DBL_DECIMAL_DIG) {
                digits[count] = *text;
            }
            count++;
            significant = *text != '0' ? count : significant;
        }
    }
    return significant;
}

/* Whether the number keeps its digits when it is read as a double and printed again. */
static bool survives_double(const char *text)
{
    char written[DBL_DECIMAL_DIG] = {0};
    char printed[DBL_DECIMAL_DIG] = {0};
    char spelled[2 * DBL_DECIMAL_DIG];
    const int count = take_significant(text, written);
    if (count <= DBL_DIG || count > DBL_DECIMAL_DIG) {
        return count <= DBL_DIG;
    }
    snprintf(spelled, sizeof spelled, "%.*e", count - 1, strtod(text, NULL));
    take_significant(spelled, printed);
    return memcmp(written, printed, (size_t)count) == 0;
}

static void observe_number(json_numbers *self, csv_field text)
{
    numeral number;
    if (!numeral_read(text, '.', &number)) {
        self->is_unbounded = self->has_fractions = self->may_change = true;
        return;
    }
    self->whole_digits =
        number.whole_digits > self->whole_digits ? number.whole_digits : self->whole_digits;
    self->scale = number.scale > self->scale ? number.scale : self->scale;
    if (number.whole_digits + number.scale > DBL_DIG) {
        self->outgrows_double |= !survives_double(text.text);
    }
    if (!number.integral) {
        /* The search for "0.00000" finds numbers so small that a double would print them with an
         * exponent. */
        self->has_fractions = true;
        self->may_change |= number.whole_digits + number.scale > DBL_DIG || number.has_exponent ||
                            strstr(text.text, "0.00000") != NULL;
    } else if (number.whole_digits > BIGINT_DIGITS) {
        errno = 0;
        (void)strtoll(text.text, NULL, 10);
        self->past_bigint |= errno == ERANGE;
        self->may_change |= errno == ERANGE;
    }
}

static bool is_uuid(csv_field text)
{
    static const char mask[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    bool fits = text.length == strlen(mask);
    for (size_t i = 0; fits && i < text.length; i++) {
        const unsigned char byte = (unsigned char)text.text[i];
        fits = mask[i] == 'x' ? isxdigit(byte) && !isupper(byte) : byte == '-';
    }
    return fits;
}

static void observe_string(json_shape *shape, csv_field text)
{
    if ((shape->moments & 1U << MOMENT_NONE) == 0) {
        shape->moments |= 1U << moment_read(text);
    }
    shape->misfits |= (is_uuid(text) ? 0 : AS_UUID) | (moment_is_time(text) ? 0 : AS_TIME);
}

static ingot_status observe_declared(json_inference *self, json_shape *shape,
                                     const json_token *value)
{
    ingot_scope *scope = self->scope;
    if (shape->typing == NULL || value->span > 1 || value->kind == JSON_NULL) {
        return INGOT_OK;
    }
    /* JSON has no setting that would say whether a comma in "1,234" groups thousands. */
    const bool has_comma = memchr(value->text.text, ',', value->text.length) != NULL;
    if (seed_column_observe(shape->typing, value->text, value->place) == INGOT_OK &&
        !(has_comma && seed_column_is_numeric(shape->typing))) {
        return INGOT_OK;
    }
    seed_column_refuse(shape->typing, value->text, value->place);
    return ingot_hint(scope, "correct the value, or declare the column as TEXT and convert it in a "
                             "model");
}

static ingot_status observe(json_inference *self, json_shape *shape, const json_token *value);

static ingot_status fail_key(const json_inference *self, const json_token *key,
                             const json_shape *field)
{
    ingot_scope *scope = self->scope;
    if (field == NULL) {
        ingot_fail_at(scope, key->place, "invalid_source", "the key \"%s\" cannot be a column",
                      key->text.text);
        return ingot_hint(scope, "a source has at most %d columns, and no NUL in their names",
                          MOST_COLUMNS);
    }
    ingot_fail_at(scope, key->place, "invalid_source", "the key \"%s\" %s \"%s\"", key->text.text,
                  ingot_equal(field->key, key->text.text) ? "repeats, in one record,"
                                                          : "differs only in letter case from",
                  field->key);
    return ingot_hint(scope, "rename one of them");
}

static ingot_status observe_object(json_inference *self, json_shape *shape,
                                   const json_token *object)
{
    const bool is_record = shape == &self->root;
    const size_t serial = ++self->objects;
    size_t position = 0;
    for (const json_token *key = object + 1; key < object + object->span && !shape->is_loose;
         key += 1 + key[1].span) {
        const char *text = key->text.text;
        const bool may_name = strlen(text) == key->text.length && (is_record || *text != '\0');
        json_shape *field = may_name ? json_inference_find(self, shape, text, position++) : NULL;
        if (field == NULL && may_name &&
            shape->fields.count < (is_record ? MOST_COLUMNS : MOST_FIELDS)) {
            field = add_field(self, shape, text);
        }
        if (field == NULL || field->last_seen == serial || strcmp(field->key, text) != 0) {
            shape->is_loose = true;
            return is_record ? fail_key(self, key, field) : INGOT_OK;
        }
        field->last_seen = serial;
        INGOT_TRY(observe(self, field, key + 1));
    }
    return INGOT_OK;
}

static ingot_status observe(json_inference *self, json_shape *shape, const json_token *value)
{
    shape->kinds |= 1U << value->kind;
    for (const json_token *token = value; token < value + value->span; token++) {
        if (token->kind == JSON_NUMBER) {
            observe_number(&shape->numbers, token->text);
        }
    }
    if (shape->declared != NULL) {
        return observe_declared(self, shape, value);
    }
    if (value->kind == JSON_STRING) {
        observe_string(shape, value->text);
    }
    if (value->kind == JSON_LIST) {
        shape->element =
            shape->element != NULL ? shape->element : INGOT_NEW(self->scope, json_shape);
        for (const json_token *item = value + 1; item < value + value->span; item += item->span) {
            INGOT_TRY(observe(self, shape->element, item));
        }
    }
    return value->kind == JSON_OBJECT ? observe_object(self, shape, value) : INGOT_OK;
}

ingot_status json_inference_observe(json_inference *self, const json_token *record)
{
    return observe_object(self, &self->root, record);
}

/* Settling */

/* A column can be widened later, but a struct's field cannot. So an inner number gets a type that
 * new rows seldom outgrow. */
static const char *number_type(ingot_scope *scope, const json_numbers *numbers, bool is_inner)
{
    if (!numbers->has_fractions && !numbers->past_bigint) {
        return "BIGINT";
    }
    const char *decimal = numbers->is_unbounded || (is_inner && !numbers->outgrows_double)
                              ? NULL
                              : numeral_decimal_type(scope, numbers->whole_digits, numbers->scale);
    return decimal != NULL || numbers->outgrows_double ? decimal : "DOUBLE PRECISION";
}

/* If the project is in UTC, a timestamp without a zone still names the same instant. */
static const char *string_type(const json_inference *self, json_shape *shape)
{
    if (shape->misfits != (AS_UUID | AS_TIME)) {
        return shape->misfits == AS_TIME ? "UUID" : "TIME";
    }
    shape->drops_zone = self->in_utc && shape->moments == 1U << MOMENT_ZONED;
    return shape->drops_zone ? "TIMESTAMP" : moment_type(shape->moments);
}

static ingot_status settle_declared(json_inference *self, json_shape *shape)
{
    const ingot_column *settled = NULL;
    const seed_column *typing = shape->typing;
    if (typing != NULL) {
        INGOT_TRY(seed_column_settle(shape->typing, (mark_evidence){0}, &settled));
        self->needs_copy |= !seed_column_is_standard(typing) || seed_column_has_empty_nulls(typing);
    }
    shape->type = typing == NULL || seed_column_is_checked(typing) ? shape->declared->type : NULL;
    /* The engine's reader would round a fraction. From text, the host casts with a check. */
    if (shape->form == FORM_NESTED && shape->numbers.has_fractions) {
        shape->type = fields_retype_integers(self->scope, shape->type, "VARCHAR");
    }
    /* Only as a number is 1.10 the same as 1.1. */
    self->needs_copy |=
        shape->numbers.has_fractions && (typing == NULL || !seed_column_is_numeric(typing));
    return INGOT_OK;
}

static ingot_status settle(json_inference *self, json_shape *shape, bool is_inner)
{
    const unsigned kinds = shape->kinds & ~(1U << JSON_NULL);
    self->needs_copy |= shape->numbers.may_change || (shape->key != NULL && *shape->key == '\0');
    if (shape->declared != NULL) {
        return settle_declared(self, shape);
    }
    if (kinds == 1U << JSON_LIST) {
        shape->form = FORM_LIST;
        return settle(self, shape->element, true);
    }
    if (kinds == 1U << JSON_OBJECT && !shape->is_loose && shape->fields.count > 0) {
        shape->form = FORM_OBJECT;
        for (size_t i = 0; i < shape->fields.count; i++) {
            INGOT_TRY(settle(self, shape->fields.items[i], true));
        }
    } else if (kinds == 1U << JSON_NUMBER) {
        shape->type = number_type(self->scope, &shape->numbers, is_inner);
    } else if (kinds == 1U << JSON_STRING) {
        shape->type = string_type(self, shape);
    } else if (kinds == 1U << JSON_BOOLEAN) {
        shape->type = "BOOLEAN";
    } else {
        shape->form = FORM_JSON;
        shape->type = "JSON";
    }
    return INGOT_OK;
}

ingot_status json_inference_settle(json_inference *self)
{
    /* Without a record, only the declaration can name the columns. */
    for (size_t i = 0; self->objects == 0 && i < self->declared->count; i++) {
        add_field(self, &self->root, self->declared->items[i]->name);
    }
    self->root.form = FORM_OBJECT;
    for (size_t i = 0; i < self->root.fields.count; i++) {
        INGOT_TRY(settle(self, self->root.fields.items[i], false));
    }
    return INGOT_OK;
}
