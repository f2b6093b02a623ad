#include "checks/conversion.h"

#include <float.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "checks/columns.h"
#include "checks/sizing.h"
#include "sql/fields.h"
#include "sql/loss.h"

typedef struct conversion {
    ingot_scope *scope;
    const ingot_column *given;
    const ingot_column *wanted;
    const char *value;
} conversion;

static const char *cast(const conversion *self, const char *value, const char *type)
{
    return ingot_sql(self->scope, "CAST(%s AS %s)", value, type);
}

static const char *as_text(const conversion *self, const char *value)
{
    return ingot_sql(self->scope, "CAST(%s AS %{varchar})", value);
}

/* Casts to a scalar type, or to lists of it if the wanted type is a list. `scalar` is a format of
 * the SQL builder, so that it can name a type of the dialect. */
static const char *cast_like(const conversion *self, const char *value, const char *scalar)
{
    const char *type = ingot_sql(self->scope, scalar);
    return cast(self, value, column_type_like(self->scope, type, self->wanted));
}

static const char *converted(const conversion *self)
{
    return cast(self, self->value, ingot_base_type(self->wanted));
}

static const char *differ(const conversion *self, const char *left, const char *right)
{
    return ingot_sql(self->scope, "%s IS DISTINCT FROM %s", left, right);
}

static bool is_written(int32_t family)
{
    return family == INGOT_FAMILY_TEXT || family == INGOT_FAMILY_JSON;
}

static bool is_fractional(int32_t family)
{
    return family == INGOT_FAMILY_DECIMAL || family == INGOT_FAMILY_FLOAT;
}

/* This function and those like it below return a SQL condition that is true when the conversion
 * loses the value. They return NULL if it never does. */

static const char *has_fraction(const conversion *self)
{
    static const char exact[] = "DECIMAL(38,18)";
    const int32_t from = ingot_scalar_family(self->given);
    const char *value = self->value;
    if (!is_fractional(from) && !is_written(from)) {
        return NULL;
    }
    if (self->wanted->family == INGOT_FAMILY_LIST) {
        const char *whole = cast_like(self, value, "BIGINT");
        return is_written(from)
                   ? differ(self, cast_like(self, whole, exact), cast_like(self, value, exact))
                   : differ(self, cast(self, whole, ingot_base_type(self->given)), value);
    }
    if (is_fractional(from)) {
        return ingot_sql(self->scope, "%s <> floor(%s)", value, value);
    }
    const char *text = as_text(self, value);
    const char *number = cast(self, text, exact);
    return ingot_sql(self->scope,
                     "CASE WHEN %s LIKE '%%.%%' OR %s LIKE '%%_-%%' THEN %s <> floor(%s) END", text,
                     text, number, number);
}

/* Tests whether an integer field of a nested type would lose a fraction. The other fields are
 * converted alike on both sides of the comparison, so they may round as they are declared to. */
static const char *has_fraction_in_field(const conversion *self)
{
    const char *type = ingot_base_type(self->wanted);
    const char *loose =
        fields_retype_integers(self->scope, type, ingot_sql(self->scope, "%{double_precision}"));
    if (loose == type || strchr(type, '(') == NULL || ingot_equal(self->given->type, type)) {
        return NULL;
    }
    return differ(self, cast(self, converted(self), loose), cast(self, self->value, loose));
}

static const char *time_has_offset(const conversion *self)
{
    const char *text =
        ingot_sql(self->scope, "%{rtrim}(CAST(%s AS %{varchar}), '0: \"}]')", self->value);
    return ingot_sql(self->scope, "%s LIKE '%%:%%+_%%' OR %s LIKE '%%:%%-_%%'", text, text);
}

/* An engine ignores the offset in text that it casts to a timestamp without a zone. That loses
 * nothing if the offset is UTC's or the project's own. Most text passes on a cheap test of its
 * ending. */
static const char *timestamp_has_offset(const conversion *self)
{
    static const char zoned[] = "%{timestamp_tz}";
    const char *local = cast_like(self, self->value, "%{timestamp}");
    const char *instant = cast_like(self, self->value, zoned);
    const char *differs = differ(self, instant, cast_like(self, local, zoned));
    if (self->wanted->family == INGOT_FAMILY_LIST) {
        return differs;
    }
    return ingot_sql(self->scope,
                     "CASE WHEN %{ltrim}(substr(CAST(%s AS %{varchar}), 12), '0123456789:. ')\n"
                     "    NOT IN ('', 'Z', '+00', '+00:00')\n"
                     "    THEN %s AND %s <> %{from_utc}(%s) END",
                     self->value, differs, instant, local);
}

static const char *drops_offset(const conversion *self)
{
    const int32_t from = ingot_scalar_family(self->given);
    const int32_t to = ingot_scalar_family(self->wanted);
    if (to == INGOT_FAMILY_TIME && (is_written(from) || from == INGOT_FAMILY_OTHER)) {
        return time_has_offset(self);
    }
    return to == INGOT_FAMILY_TIMESTAMP && is_written(from) ? timestamp_has_offset(self) : NULL;
}

/* Tests whether the cast shortens the text, because an engine cuts off spaces without an error. The
 * spaces with which a type of fixed length pads its values do not count as a difference. */
static const char *is_cut(const conversion *self)
{
    const char *text = cast_like(self, self->value, "%{varchar}");
    const char *stored = cast(self, text, ingot_base_type(self->wanted));
    if (self->wanted->family == INGOT_FAMILY_LIST) {
        return differ(self, cast_like(self, stored, "%{varchar}"), text);
    }
    return ingot_sql(self->scope, "%s NOT IN (%s, %{padded}(%s))", text, as_text(self, stored),
                     stored);
}

/* Tests whether parsing the text loses precision. One value has many spellings, so both sides are
 * compared in the most precise type of their kind, and not as text. */
static const char *is_parsed_coarsely(const conversion *self)
{
    static const char *const precise[] = {
        [INGOT_FAMILY_FLOAT] = "%{double_precision}",
        [INGOT_FAMILY_DECIMAL] = "%{double_precision}",
        [INGOT_FAMILY_DATE] = "%{timestamp}",
        [INGOT_FAMILY_TIME] = "%{time}",
        [INGOT_FAMILY_TIMESTAMP] = "%{timestamp_tz}",
        [INGOT_FAMILY_TIMESTAMP_TZ] = "%{timestamp_tz}",
        [INGOT_FAMILY_INTERVAL] = "%{interval}",
    };
    const size_t to = (size_t)ingot_scalar_family(self->wanted);
    if (to >= INGOT_COUNT(precise) || precise[to] == NULL) {
        return NULL;
    }
    if (to == INGOT_FAMILY_DECIMAL && strchr(ingot_base_type(self->wanted), '(') == NULL) {
        return NULL;
    }
    const char *stored = cast_like(self, converted(self), "%{varchar}");
    const char *differs = differ(self, cast_like(self, stored, precise[to]),
                                 cast_like(self, self->value, precise[to]));
    if (to == INGOT_FAMILY_TIME) {
        return ingot_sql(self->scope, "%s OR %s", differs, time_has_offset(self));
    }
    if (self->wanted->family != INGOT_FAMILY_DECIMAL) {
        return differs;
    }
    /* A decimal may have more digits than a float can compare. */
    const char *text = as_text(self, self->value);
    return ingot_sql(self->scope,
                     "(%s) OR (lower(%s) NOT LIKE '%%e%%'\n"
                     "    AND length(%{rtrim}(%{split_part}(%s, '.', 2), '0 \"'))\n"
                     "        > length(%{split_part}(%s, '.', 2)))",
                     differs, text, text, stored);
}

/* Tests whether the value differs once it is converted and converted back. A float counts as the
 * decimal that it prints as, so 19.99 passes in both directions. */
static const char *does_not_return(const conversion *self)
{
    const int32_t from = ingot_scalar_family(self->given);
    const int32_t to = ingot_scalar_family(self->wanted);
    const char *stored = converted(self);
    if (is_fractional(from) && is_fractional(to) && from != to) {
        stored = cast_like(self, stored, "%{varchar}");
    }
    const char *returned = cast(self, stored, ingot_base_type(self->given));
    return self->given->lacks_equality
               ? differ(self, as_text(self, returned), as_text(self, self->value))
               : differ(self, returned, cast(self, self->value, ingot_base_type(self->given)));
}

static bool holds(ingot_connection *connection, const ingot_column *wanted,
                  const ingot_column *given)
{
    return ingot_equal(given->type, wanted->type) ||
           ingot_equal(connection->engine->widen(connection->scope, wanted, given), wanted->type);
}

/* Whether the conversion drops the date or the zone. Dropping a timestamp's zone loses nothing if
 * the project's time zone is UTC. */
static bool drops_a_part(const ingot_connection *connection, int32_t from, int32_t to)
{
    const bool zoned = from == INGOT_FAMILY_TIMESTAMP_TZ;
    return to == INGOT_FAMILY_TIME ? zoned || from == INGOT_FAMILY_TIMESTAMP
                                   : zoned && to == INGOT_FAMILY_TIMESTAMP &&
                                         strcasecmp(connection->settings->timezone, "UTC") != 0;
}

static const char *find_loss(ingot_connection *connection, const conversion *self)
{
    const int32_t from = ingot_scalar_family(self->given);
    const int32_t to = ingot_scalar_family(self->wanted);
    if (to == INGOT_FAMILY_TEXT) {
        const ingot_column *any_text =
            INGOT_MAKE(self->scope, ingot_column, .family = self->wanted->family,
                       .element_family = self->wanted->element_family,
                       .type = column_type_like(
                           self->scope, text_lower(self->scope, ingot_sql(self->scope, "%{text}")),
                           self->wanted));
        return holds(connection, self->wanted, any_text) ? NULL : is_cut(self);
    }
    /* An integer that is out of range is an error to the engine itself. */
    if (to == INGOT_FAMILY_INTEGER) {
        return has_fraction(self);
    }
    if (is_written(from)) {
        return is_parsed_coarsely(self);
    }
    if (to == INGOT_FAMILY_JSON || (from == INGOT_FAMILY_INTEGER && to == INGOT_FAMILY_OTHER)) {
        return NULL;
    }
    if (drops_a_part(connection, from, to)) {
        return ingot_sql(self->scope, "%s IS NOT NULL", self->value);
    }
    /* Rounding up may add a digit that the given type has no room for. */
    if (self->wanted->family == INGOT_FAMILY_DECIMAL && from == INGOT_FAMILY_DECIMAL) {
        return differ(self, converted(self), self->value);
    }
    return does_not_return(self);
}

static const char *guard(const conversion *self, const char *violation)
{
    return violation == NULL ? self->value
                             : loss_guard(self->scope, self->value, violation, self->wanted);
}

/* An engine may cast a float to a decimal with only FLT_DIG or DBL_DIG digits, while the float's
 * text has them all. So the cast goes through text where that would show: always for a decimal with
 * no scale, and for any other once the value is large enough. */
static const char *keep_float_digits(const conversion *self, bool names_type)
{
    const char *type = ingot_base_type(self->wanted);
    const char *text = cast_like(self, self->value, "%{varchar}");
    if (strchr(type, '(') == NULL) {
        return text;
    }
    if (!names_type || self->wanted->family == INGOT_FAMILY_LIST) {
        return self->value;
    }
    const int64_t scale = strchr(type, ',') != NULL ? strtoll(strchr(type, ',') + 1, NULL, 10) : 0;
    const int64_t digits =
        strcasecmp(ingot_base_type(self->given), "real") == 0 ? FLT_DIG : DBL_DIG;
    return ingot_format(self->scope, "CASE WHEN abs(%s) >= 1e%lld THEN %s ELSE %s END", self->value,
                        (long long)(digits - scale), cast(self, text, type), converted(self));
}

/* `names_type` says that the SQL may name the wanted type, because that type belongs to this engine
 * and will not change. */
static const char *to_declared(const conversion *self, bool names_type)
{
    const int32_t to = ingot_scalar_family(self->wanted);
    if (to == INGOT_FAMILY_DECIMAL && ingot_scalar_family(self->given) == INGOT_FAMILY_FLOAT) {
        return keep_float_digits(self, names_type);
    }
    return guard(self, to == INGOT_FAMILY_INTEGER               ? has_fraction(self)
                       : to == INGOT_FAMILY_OTHER && names_type ? has_fraction_in_field(self)
                                                                : drops_offset(self));
}

const char *conversion_to_declared(ingot_scope *scope, const ingot_column *given,
                                   const ingot_column *wanted, const char *value)
{
    return to_declared(&(conversion){scope, given, wanted, value}, true);
}

/* Tests whether the text is longer than the type `written` allows. A type such as CHAR(3) pads with
 * spaces, so its trailing spaces do not count. */
static const char *is_too_long(const conversion *self, const char *written)
{
    const char *length = strchr(written, '(');
    if (length == NULL || self->wanted->family != INGOT_FAMILY_TEXT) {
        return NULL;
    }
    const bool pads = strcasestr(written, "var") == NULL;
    return ingot_sql(self->scope, "length(%s(CAST(%s AS %{varchar}))) > %D", pads ? "rtrim" : "",
                     self->value, (int64_t)strtoll(length + 1, NULL, 10));
}

const char *conversion_to_result(ingot_scope *scope, const ingot_column *given,
                                 const ingot_column *written, const ingot_column *wanted,
                                 const char *value)
{
    ingot_column *named = INGOT_CLONE(scope, ingot_column, wanted);
    named->base_type = ingot_base_type(wanted);
    named->type = written->type;
    const conversion self = {scope, given, named, value};
    return wanted->family == INGOT_FAMILY_TEXT
               ? guard(&self, is_too_long(&self, written->type))
               : to_declared(&self, !sizing_applies(written, wanted));
}

const char *conversion_to_undeclared(ingot_connection *connection, const ingot_column *given,
                                     const ingot_column *wanted, const char *value)
{
    const conversion self = {connection->scope, given, wanted, value};
    return guard(&self, holds(connection, wanted, given) ? NULL : find_loss(connection, &self));
}

/* An adapter refuses text that is too long, but an engine may first cut spaces off its end. */
static const char *loses_spaces(const conversion *self)
{
    const char *length = strchr(ingot_base_type(self->wanted), '(');
    if (self->wanted->family != INGOT_FAMILY_TEXT || self->given->family != INGOT_FAMILY_TEXT ||
        length == NULL || ingot_equal(self->given->type, self->wanted->type)) {
        return NULL;
    }
    const char *text = as_text(self, self->value);
    return ingot_sql(self->scope, "%s LIKE '%% ' AND length(%s) > %s", text, text, length);
}

const char *conversion_guard_query(ingot_scope *scope, const char *query,
                                   const ingot_columns *given, const ingot_columns *written,
                                   const ingot_columns *declared)
{
    ingot_buffer outputs = ingot_new_buffer(scope);
    bool guards = false;
    for (size_t i = 0; i < given->count; i++) {
        const char *name = ingot_sql(scope, "%I", given->items[i]->name);
        const conversion self = {scope, given->items[i], declared->items[i], name};
        const bool names_type = written != NULL && i < written->count &&
                                !sizing_applies(written->items[i], self.wanted);
        const char *value = self.wanted->family == INGOT_FAMILY_TEXT
                                ? guard(&self, loses_spaces(&self))
                                : to_declared(&self, names_type);
        guards |= value != name;
        ingot_separate(&outputs, ", ");
        ingot_append_sql(&outputs, value != name ? "%s AS %s" : "%s", value, name);
    }
    return guards ? ingot_sql(scope, "SELECT %s\nFROM %Q AS query", outputs.text, query) : query;
}
