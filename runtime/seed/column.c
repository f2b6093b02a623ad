#include "seed/column.h"

#include "sql/dialect.h"

#include <float.h>

#include "base/text.h"
#include "seed/date_order.h"
#include "seed/spelling.h"
#include "seed/versions.h"

enum { LONGEST_QUOTED = 60, SAMPLED_VALUES = 100 };

/* An integer of at most so many digits fits in 32 bits, so its range needs no check. */
enum { SMALL_INTEGER = 9 };

/* The types that the values may still have. Numbers are read with both decimal marks until one
 * fails. */
enum { AS_BOOLEAN = 1, AS_MOMENT = 2, AS_POINTED = 4, AS_COMMAED = 8 };
enum { AS_TIME = 16, AS_ORDERED_DATE = 32 }; /* in a source alone */
enum { AS_NUMBER = AS_POINTED | AS_COMMAED };

typedef enum type_class {
    UNDECLARED,
    OTHER,
    WHOLE,
    FRACTIONAL,
    TEMPORAL,
    CLOCK,
    LOGICAL,
} type_class;

/* All the values, as read with one decimal mark. */
typedef struct number_range {
    int64_t whole_digits;
    int64_t scale;
    bool fractional;
    bool has_mark;
    bool grouped;
    bool punctuated; /* its digits are in groups, as those of an IP address are too */
    bool spaced;     /* or by plain spaces, as those of a telephone number are */
    bool past_integer;
    bool past_bigint;
    bool past_double; /* one has more digits than a double prints */
} number_range;

typedef struct example {
    const char *text;
    ingot_place place;
    bool is_code; /* such as 0042, which nobody expects to be a number */
} example;

struct seed_column {
    ingot_scope *scope;
    const csv_settings *settings;
    ingot_column *column;
    type_class declared;
    unsigned candidates; /* once settled, one or none */
    bool has_values;
    bool has_empties; /* quoted, or of spaces alone */
    bool has_nans;
    bool has_spaces;        /* around a value */
    bool has_other_moments; /* than those of ISO 8601 */
    bool drops_zones;       /* it is declared as a time or a timestamp without a zone */
    bool respelled;         /* some value is not in the standard spelling, whichever the mark */
    number_range pointed;
    number_range commaed;
    unsigned moments;        /* a bit for each moment_kind */
    const char *date_format; /* the stated one, or else the one that its values show */
    date_order order;
    unsigned truths; /* a bit for each of truth_words */
    version_signs versions;
    example version; /* the first value, such as 3.10, that loses a zero as a number */
    example undated; /* the first that needs a date_format */
    example marked;  /* the first value with a point, a comma or groups */
    example misfit;  /* the first value that ruled out the last type but text */
    int sampled;     /* of the first values; and how many of them resemble each kind */
    int like_numbers;
    int like_moments;
    ingot_buffer scratch;
};

static type_class classify(ingot_scope *scope, const char *type)
{
    static const struct {
        const char *names;
        type_class class;
    } classes[] = {
        {" tinyint smallint int integer bigint hugeint int2 int4 int8 ", WHOLE},
        {" decimal numeric real float float4 float8 double ", FRACTIONAL},
        {" date timestamp timestamptz datetime ", TEMPORAL},
        {" time ", CLOCK},
        {" bool boolean ", LOGICAL},
    };
    if (type == NULL) {
        return UNDECLARED;
    }
    const char *lowered = text_lower(scope, type);
    const char *word = ingot_format(scope, " %.*s ", (int)strcspn(lowered, " ("), lowered);
    const bool is_list = text_ends_with(lowered, "]") || text_ends_with(lowered, " array");
    for (size_t i = 0; i < INGOT_COUNT(classes) && !is_list; i++) {
        if (strstr(classes[i].names, word) != NULL) {
            return classes[i].class;
        }
    }
    return OTHER;
}

static bool is_local_timestamp(ingot_scope *scope, const char *type)
{
    const char *lowered = text_lower(scope, type);
    return strstr(lowered, "time") != NULL && strstr(lowered, "tz") == NULL &&
           strstr(lowered, "with ") == NULL;
}

seed_column *seed_column_new(ingot_scope *scope, const char *name, const ingot_column *declared,
                             const csv_settings *settings)
{
    seed_column *self = INGOT_NEW(scope, seed_column);
    *self = (seed_column){.scope = scope,
                          .settings = settings,
                          .date_format = settings->date_format,
                          .column = INGOT_NEW(scope, ingot_column),
                          .scratch = ingot_new_buffer(scope)};
    *self->column = *declared;
    self->column->name = name;
    const unsigned numbers = settings->decimal == '.'   ? AS_POINTED
                             : settings->decimal == ',' ? AS_COMMAED
                                                        : AS_NUMBER;
    const unsigned moments =
        AS_MOMENT | (settings->is_source && settings->date_format == NULL ? AS_ORDERED_DATE : 0);
    const unsigned candidates[] = {
        [UNDECLARED] = AS_BOOLEAN | moments | numbers | (settings->is_source ? AS_TIME : 0),
        [OTHER] = 0,
        [WHOLE] = numbers,
        [FRACTIONAL] = numbers,
        [TEMPORAL] = moments,
        [CLOCK] = 0,
        [LOGICAL] = 0,
    };
    self->declared = classify(scope, self->column->type);
    self->candidates = candidates[self->declared];
    self->drops_zones = (self->declared == TEMPORAL || self->declared == CLOCK) &&
                        is_local_timestamp(scope, declared->type);
    return self;
}

static const char *excerpt(ingot_scope *scope, csv_field field)
{
    return ingot_fit_name(scope, ingot_copy_bytes(scope, field.text, field.length), "",
                          LONGEST_QUOTED);
}

/* Whether a plain integer is beyond `limit`, which is its type's greatest value, written in
 * digits. */
static bool exceeds(csv_field field, const numeral *number, const char *limit)
{
    const int64_t width = (int64_t)strlen(limit);
    if (number->whole_digits != width || !number->integral) {
        return number->whole_digits > width;
    }
    return number->grouped || memcmp(field.text + field.length - width, limit, (size_t)width) > 0;
}

static bool exceeds_double(csv_field field, const numeral *number)
{
    int digits = 0;
    for (size_t i = 0; field.length > DBL_DIG && i < field.length; i++) {
        const char byte = field.text[i];
        if (byte == 'e' || byte == 'E') {
            break;
        }
        digits += byte <= '9' && byte >= (digits > 0 ? '0' : '1');
    }
    return digits > (number->integral ? DBL_DIG : DBL_DECIMAL_DIG);
}

static void widen(number_range *range, csv_field field, const numeral *number)
{
    if (number->whole_digits >= range->whole_digits) {
        range->whole_digits = number->whole_digits;
        range->past_integer |= exceeds(field, number, "2147483647");
        range->past_bigint |= exceeds(field, number, "9223372036854775807");
    }
    range->scale = number->scale > range->scale ? number->scale : range->scale;
    range->fractional |= !number->integral;
    range->past_double |= exceeds_double(field, number);
    range->has_mark |= number->has_mark;
    range->grouped |= number->grouped;
    range->punctuated |= number->group_mark != 0;
    range->spaced |= number->group_mark == ' ';
}

static bool fits(const seed_column *self, const numeral *number)
{
    if (self->declared == WHOLE) {
        return !number->has_fraction && !number->has_exponent;
    }
    return self->declared == FRACTIONAL || !number->like_code;
}

static void observe_number(seed_column *self, csv_field field, ingot_place place)
{
    numeral number = {0};
    bool read = false;
    if (self->candidates & AS_POINTED) {
        read = numeral_read(field, '.', &number) && fits(self, &number);
        self->candidates &= read ? ~0U : ~(unsigned)AS_POINTED;
        widen(&self->pointed, field, &number);
        if (read && versions_observe(&self->versions, field, &number) &&
            self->version.text == NULL) {
            self->version = (example){excerpt(self->scope, field), place};
        }
    }
    const bool is_plain = read && !number.has_mark && !number.grouped;
    if (self->candidates & AS_COMMAED) {
        read = is_plain || (numeral_read(field, ',', &number) && fits(self, &number));
        self->candidates &= read ? ~0U : ~(unsigned)AS_COMMAED;
        widen(&self->commaed, field, &number);
    }
    self->respelled |= field.length > 0 && (unsigned char)field.text[0] >= 0x80;
    if (!is_plain && self->marked.text == NULL) {
        self->marked = (example){excerpt(self->scope, field), place};
    }
}

/* Leaves the standard spelling in `field`. */
static moment_kind read_moment(seed_column *self, csv_field *field)
{
    const char *format = self->date_format;
    moment_kind kind =
        format != NULL ? moment_convert(*field, format, &self->scratch) : MOMENT_NONE;
    if (kind == MOMENT_NONE && (self->settings->is_source || self->declared != UNDECLARED)) {
        kind = moment_convert_slashed(*field, &self->scratch);
    }
    if (kind == MOMENT_NONE) {
        return moment_read(*field);
    }
    self->has_other_moments = true;
    *field = (csv_field){self->scratch.text, self->scratch.length};
    return kind;
}

ingot_status seed_column_refuse(const seed_column *self, csv_field field, ingot_place place)
{
    ingot_scope *scope = self->scope;
    ingot_fail_at(scope, place, "invalid_seed", "cannot read \"%s\" in column \"%s\" as %s",
                  excerpt(scope, field), self->column->name, self->column->type);
    if (self->declared == TEMPORAL) {
        return ingot_hint(scope, "write dates as 2024-01-31, or say how they are written in "
                                 "csv_settings.date_format, such as \"%%d/%%m/%%Y\"");
    }
    return ingot_hint(scope, "correct the value, or list it in csv_settings.na_values if it stands "
                             "for NULL; csv_settings.decimal sets the decimal mark");
}

static bool is_special_float(const seed_column *self, csv_field field)
{
    if (self->declared != FRACTIONAL) {
        return false;
    }
    if (field.length > 0 && (field.text[0] == '-' || field.text[0] == '+')) {
        field = (csv_field){field.text + 1, field.length - 1};
    }
    return csv_field_is(field, "nan") || csv_field_is(field, "inf") ||
           csv_field_is(field, "infinity");
}

static void sample(seed_column *self, csv_field field)
{
    self->sampled++;
    if (field.length <= LONGEST_QUOTED) {
        self->like_numbers += numeral_resembles(field);
        self->like_moments += moment_resembles(field, &self->scratch);
    }
}

/* This is the fast path for the commonest value, a small integer in a column of numbers. */
static bool observe_small_integer(seed_column *self, csv_field field)
{
    if ((self->candidates & ~(unsigned)AS_NUMBER) != 0 || field.length > SMALL_INTEGER ||
        field.text[0] == '0') {
        return false;
    }
    for (size_t i = 0; i < field.length; i++) {
        if (field.text[i] < '0' || field.text[i] > '9') {
            return false;
        }
    }
    const int64_t digits = (int64_t)field.length;
    self->pointed.whole_digits =
        digits > self->pointed.whole_digits ? digits : self->pointed.whole_digits;
    self->commaed.whole_digits =
        digits > self->commaed.whole_digits ? digits : self->commaed.whole_digits;
    return true;
}

/* A seed accepts only the first two words. A source accepts all of them. */
static const char *const truth_words[] = {"true", "false", "yes", "no", "t", "f"};
enum { PLAIN_TRUTHS = 0x7, LETTER_TRUTHS = 0x30 };

static void observe_boolean(seed_column *self, csv_field field)
{
    const size_t count = self->settings->is_source ? INGOT_COUNT(truth_words) : 2;
    for (size_t i = 0; i < count; i++) {
        if (csv_field_is(field, truth_words[i])) {
            self->truths |= 1U << i;
            return;
        }
    }
    self->candidates &= ~(unsigned)AS_BOOLEAN;
}

static ingot_status refuse_offset(const seed_column *self, csv_field field, ingot_place place)
{
    seed_column_refuse(self, field, place);
    return ingot_hint(self->scope,
                      "that type would lose the offset: declare %s WITH TIME ZONE, or TEXT",
                      self->declared == CLOCK ? "TIME" : "TIMESTAMP");
}

static ingot_status observe_moment(seed_column *self, csv_field field, ingot_place place)
{
    csv_field standard = field;
    const moment_kind kind = read_moment(self, &standard);
    self->moments |= 1U << kind;
    if (self->drops_zones && moment_has_offset(standard)) {
        return refuse_offset(self, field, place);
    }
    /* The engine may read other spellings of a declared date, but not guess at its month. */
    const bool is_for_engine = self->declared == TEMPORAL && !moment_needs_format(field);
    if (kind == MOMENT_NONE && !is_for_engine) {
        self->candidates &= ~(unsigned)AS_MOMENT;
        self->undated = (example){excerpt(self->scope, field), place};
    }
    return INGOT_OK;
}

static ingot_status observe_closely(seed_column *self, csv_field field, ingot_place place)
{
    if (self->candidates & AS_BOOLEAN) {
        observe_boolean(self, field);
    }
    const bool is_nan =
        self->settings->is_source && self->declared == UNDECLARED && csv_field_is(field, "nan");
    self->has_nans |= is_nan;
    if ((self->candidates & AS_NUMBER) && !is_nan && !is_special_float(self, field)) {
        observe_number(self, field, place);
    }
    if ((self->candidates & AS_TIME) && !moment_is_time(field)) {
        self->candidates &= ~(unsigned)AS_TIME;
    }
    if ((self->candidates & AS_ORDERED_DATE) &&
        !date_order_observe(&self->order, field, &self->scratch)) {
        self->candidates &= ~(unsigned)AS_ORDERED_DATE;
    }
    if (self->candidates & AS_MOMENT) {
        INGOT_TRY(observe_moment(self, field, place));
    }
    if (self->candidates != 0) {
        return INGOT_OK;
    }
    numeral number;
    self->misfit = (example){excerpt(self->scope, field), place,
                             numeral_read(field, '.', &number) && number.like_code};
    return self->declared != UNDECLARED ? seed_column_refuse(self, field, place) : INGOT_OK;
}

ingot_status seed_column_observe(seed_column *self, csv_field field, ingot_place place)
{
    const size_t written = field.length;
    field = csv_field_trim(field);
    self->has_spaces |= field.length < written;
    if (field.length == 0) {
        self->has_empties = true;
        /* A seed's undeclared column keeps the empty text apart from NULL. */
        if (!self->settings->is_source && self->declared == UNDECLARED && self->candidates != 0) {
            self->candidates = 0;
            self->misfit = (example){"", place};
        }
        return INGOT_OK;
    }
    if (self->sampled < SAMPLED_VALUES) {
        sample(self, field);
    }
    if (self->candidates == 0) {
        return self->drops_zones && moment_has_offset(field) ? refuse_offset(self, field, place)
                                                             : INGOT_OK;
    }
    self->has_values = true;
    return observe_small_integer(self, field) ? INGOT_OK : observe_closely(self, field, place);
}

/* In a comma-separated file, "1,2" is as likely a list as a number. */
static bool may_guess_commas(const seed_column *self, mark_evidence evidence)
{
    return self->declared != UNDECLARED || !evidence.between_commas;
}

char seed_column_proven_mark(const seed_column *self, mark_evidence evidence)
{
    if (self->candidates == AS_COMMAED && self->commaed.has_mark &&
        may_guess_commas(self, evidence)) {
        return ',';
    }
    return self->candidates == AS_POINTED && self->pointed.has_mark ? '.' : 0;
}

bool seed_column_is_declared(const seed_column *self)
{
    return self->declared != UNDECLARED;
}

bool seed_column_is_numeric(const seed_column *self)
{
    return self->has_values && (self->candidates & AS_NUMBER) != 0;
}

bool seed_column_is_typed(const seed_column *self)
{
    return self->declared == UNDECLARED && self->has_values && self->candidates != 0;
}

/* Chooses the decimal mark when the values cannot tell, because all look like 1,234 or 1.234. */
static ingot_status choose_between_marks(seed_column *self, mark_evidence evidence)
{
    /* Spreadsheets write semicolons in exactly those countries where a point separates
     * thousands. */
    const bool points_may_group =
        evidence.proven == ',' || (evidence.proven == 0 && evidence.between_semicolons);
    if (!self->commaed.has_mark && !(self->pointed.has_mark && points_may_group)) {
        self->candidates = AS_POINTED;
    } else if (!self->pointed.has_mark && evidence.proven == ',') {
        self->candidates = AS_COMMAED;
    } else if (!may_guess_commas(self, evidence)) {
        self->candidates = 0;
    } else {
        ingot_fail_at(self->scope, self->marked.place, "ambiguous_seed",
                      "\"%s\" in column \"%s\" could have a decimal mark or a thousands separator",
                      self->marked.text, self->column->name);
        return ingot_hint(self->scope, "set csv_settings.decimal to \",\" or \".\", or declare the "
                                       "column as TEXT");
    }
    return INGOT_OK;
}

static const number_range *range_of(const seed_column *self)
{
    return self->candidates == AS_COMMAED ? &self->commaed : &self->pointed;
}

static ingot_status settle_mark(seed_column *self, mark_evidence evidence)
{
    if (self->candidates == AS_NUMBER) {
        INGOT_TRY(choose_between_marks(self, evidence));
    }
    /* Groups with no decimal mark anywhere may be an address or a list: 192.168.100.200. */
    const number_range *range = range_of(self);
    const bool is_guess = self->settings->decimal == 0;
    const bool doubtful =
        ((is_guess ? range->punctuated : range->spaced) && !range->has_mark) ||
        (is_guess && self->candidates == AS_COMMAED && !may_guess_commas(self, evidence));
    if (self->declared == UNDECLARED && doubtful) {
        self->candidates = 0;
    }
    return INGOT_OK;
}

static const char *number_type(const seed_column *self)
{
    const number_range *range = range_of(self);
    if (!range->fractional && !range->past_bigint && !self->has_nans) {
        return range->past_integer ? "BIGINT" : "INTEGER";
    }
    const char *decimal =
        self->has_nans ? NULL
                       : numeral_decimal_type(self->scope, range->whole_digits, range->scale);
    const bool has_doubles =
        self->settings->is_source && !range->past_double && range->whole_digits + range->scale > 0;
    return decimal == NULL && has_doubles ? "DOUBLE PRECISION" : decimal;
}

static const char *guess_type(const seed_column *self)
{
    if (self->candidates & AS_NUMBER) {
        return number_type(self);
    }
    if (self->candidates == AS_BOOLEAN) {
        /* On their own, NO may be Norway, and F a grade. */
        const bool is_plain =
            (self->truths & PLAIN_TRUTHS) != 0 || (self->truths & LETTER_TRUTHS) == LETTER_TRUTHS;
        return is_plain ? "BOOLEAN" : NULL;
    }
    if (self->candidates != AS_MOMENT) {
        return self->candidates == AS_TIME ? "TIME" : NULL;
    }
    return moment_type(self->moments);
}

/* The column is then read as if its format had been stated. */
static ingot_status settle_order(seed_column *self)
{
    self->date_format = date_order_format(&self->order);
    if (self->date_format != NULL) {
        self->candidates = AS_MOMENT;
        self->moments = 1U << (strchr(self->date_format, ':') ? MOMENT_LOCAL : MOMENT_DATE);
        self->has_other_moments = true;
        return INGOT_OK;
    }
    self->candidates = 0;
    self->misfit = self->undated;
    const csv_field first = {self->undated.text, strlen(self->undated.text)};
    return self->declared != UNDECLARED ? seed_column_refuse(self, first, self->undated.place)
                                        : INGOT_OK;
}

ingot_status seed_column_settle(seed_column *self, mark_evidence evidence,
                                const ingot_column **settled)
{
    if (!self->has_values) {
        self->candidates = 0;
    }
    /* Under a date_format such as %Y%m%d, a date is a number too. */
    if (self->candidates & AS_MOMENT) {
        self->candidates = AS_MOMENT;
    }
    if (self->candidates == AS_ORDERED_DATE) {
        INGOT_TRY(settle_order(self));
    }
    if (self->declared == UNDECLARED && (self->candidates & AS_NUMBER) &&
        versions_are_likely(&self->versions)) {
        self->candidates = 0;
        self->misfit = self->version;
    }
    if (self->candidates & AS_NUMBER) {
        INGOT_TRY(settle_mark(self, evidence));
    }
    if (self->declared == UNDECLARED) {
        const char *type = guess_type(self);
        self->column->type = dialect_type(self->scope->dialect, type != NULL ? type : "TEXT");
        self->candidates = type != NULL ? self->candidates : 0;
    }
    const number_range *range = range_of(self);
    self->respelled |=
        range->grouped ||
        (range->has_mark && (self->candidates == AS_COMMAED || self->declared == WHOLE));
    *settled = self->column;
    return INGOT_OK;
}

void seed_column_explain(const seed_column *self, diagnostics *found)
{
    const example *cause = self->misfit.text != NULL ? &self->misfit : &self->marked;
    const bool has_moments = 2 * self->like_moments > self->sampled;
    if (self->declared != UNDECLARED || self->candidates != 0 || cause->text == NULL ||
        cause->is_code || (!has_moments && 2 * self->like_numbers <= self->sampled)) {
        return;
    }
    ingot_fail_at(self->scope, cause->place, "seed_column_is_text",
                  "column \"%s\" is loaded as text because of \"%s\"", self->column->name,
                  cause->text);
    ingot_hint(self->scope, "declare its type, or set csv_settings.%s or csv_settings.na_values",
               has_moments ? "date_format" : "decimal");
    diagnostics_warn(found, self->scope);
}

bool seed_column_is_checked(const seed_column *self)
{
    return self->candidates == AS_MOMENT ? (self->moments & 1U << MOMENT_NONE) == 0
                                         : self->candidates != 0;
}

bool seed_column_is_standard(const seed_column *self)
{
    if (seed_column_has_empty_nulls(self) && self->has_spaces) {
        return false;
    }
    return self->candidates == 0 ||
           (!self->has_spaces && !((self->candidates & AS_NUMBER) && self->respelled) &&
            !(self->candidates == AS_MOMENT && self->has_other_moments));
}

bool seed_column_has_empty_nulls(const seed_column *self)
{
    return self->has_empties &&
           (self->candidates != 0 || (self->declared != UNDECLARED && self->declared != OTHER));
}

bool seed_column_keeps_spaces(const seed_column *self)
{
    return self->has_spaces && self->candidates == 0 && self->declared <= OTHER;
}

bool seed_column_spell(seed_column *self, csv_field field, ingot_buffer *out)
{
    if (field.text == NULL ||
        (seed_column_has_empty_nulls(self) && csv_field_trim(field).length == 0)) {
        return false;
    }
    if (self->candidates != 0) {
        field = csv_field_trim(field);
    }
    if ((self->candidates & AS_NUMBER) && self->respelled) {
        numeral_spell(field, self->candidates == AS_COMMAED ? ',' : '.', self->declared == WHOLE,
                      out);
        return true;
    }
    if (self->candidates == AS_MOMENT && self->has_other_moments) {
        read_moment(self, &field);
    }
    ingot_append_bytes(out, field.text, field.length);
    return true;
}
