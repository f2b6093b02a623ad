/*
 * The grammar in this file is an allow-list. Whatever it takes gives the same values in both
 * dialects, or fails on the engine. It leaves out `/`, `^`, array indexes, most casts and most
 * functions, and everything that nobody has thought of.
 *
 * Each rule consumes what it takes and never backs up, so a failure stands at the doubtful token.
 */
#include "formats/dialect/portable.h"

#include <ingot/tokens.h>

#include "base/text.h"

enum { DEEPEST = 200 };

typedef struct conventions {
    const char *dialect;
    bool nulls_first_ascending;
    bool nulls_first_descending;
    /* Double quotes make a name, a backslash in a string is text, a cast to an integer rounds, and
     * a date plus an interval is a timestamp. */
    bool is_like_postgres;
} conventions;

static const conventions known_conventions[] = {
    {"duckdb", false, false, true},
    {"postgres", false, true, true},
    {"spark", true, false, false},
};

/* These end a clause or mean something in some dialect, so none is a name or a bare alias. */
static const char reserved[] =
    "all and anti any array as asc asof between both by case cast collate cross current_catalog "
    "current_role current_schema current_time current_user default desc distinct else end escape "
    "except fetch for from full group having ilike in inner intersect into is isnull join lateral "
    "leading left like limit localtime localtimestamp minus natural not notnull offset on only or "
    "order outer over pivot positional qualify right select semi session_user some system_user "
    "table tablesample then trailing union unpivot user using values when where window with";

static const char functions_of_one[] =
    "abs avg bool_and bool_or ceil ceiling count cume_dist dense_rank first_value floor last_value "
    "length lower max min now ntile percent_rank random rank row_number sum trim upper";
static const char functions_of_many[] = "coalesce greatest lag lead least nullif replace";

typedef struct reader {
    ingot_scanner scanner;
    const conventions *from;
    const conventions *to;
    bool are_alike; /* both are like PostgreSQL */
    int depth;
} reader;

typedef bool (*rule)(reader *self);

static bool query(reader *self);
static bool expression(reader *self);

static bool at(const reader *self, const char *choices)
{
    return ingot_at(&self->scanner, choices);
}

static bool take_if(reader *self, bool fits)
{
    if (fits) {
        ingot_advance(&self->scanner);
    }
    return fits;
}

static bool take(reader *self, const char *choices)
{
    return ingot_accept(&self->scanner, choices);
}

static bool holds(ingot_token token, char byte)
{
    return memchr(token.start, byte, token.length) != NULL;
}

static bool list_of(reader *self, rule item)
{
    bool fits = item(self);
    while (fits && take(self, ",")) {
        fits = item(self);
    }
    return fits;
}

static bool nested(reader *self, rule inner)
{
    const bool fits = ++self->depth <= DEEPEST && inner(self);
    self->depth--;
    return fits;
}

static bool bracketed(reader *self, rule inner)
{
    return take(self, "(") && nested(self, inner) && take(self, ")");
}

/* After a dot or AS, a keyword is a name too. */
static bool is_label(const reader *self)
{
    return self->scanner.token.kind == INGOT_TOKEN_WORD ||
           (self->scanner.token.kind == INGOT_TOKEN_QUOTED_NAME && self->are_alike);
}

static bool is_name(const reader *self)
{
    return is_label(self) && !at(self, reserved);
}

static bool name(reader *self)
{
    return take_if(self, is_name(self));
}

static bool names(reader *self)
{
    return list_of(self, name);
}

static bool path(reader *self)
{
    bool fits = name(self);
    while (fits && take(self, ".")) {
        fits = take(self, "*") || take_if(self, is_label(self));
    }
    return fits;
}

static bool alias(reader *self)
{
    return take(self, "as") ? take_if(self, is_label(self)) : !is_name(self) || name(self);
}

/* An exponent, or a letter after the digits, gives a number another type. */
static bool number(reader *self)
{
    const ingot_token token = self->scanner.token;
    return take_if(self, token.kind == INGOT_TOKEN_NUMBER && !holds(token, 'e') &&
                             !holds(token, 'E') &&
                             ingot_next_token(self->scanner.scope, ingot_token_end(token)).kind !=
                                 INGOT_TOKEN_WORD);
}

static bool numbers(reader *self)
{
    return list_of(self, number);
}

/* Spark reads two quotes in a row as the end of one string and the start of the next. */
static bool string(reader *self)
{
    const ingot_token token = self->scanner.token;
    if (token.kind != INGOT_TOKEN_STRING || token.start[0] != '\'' || token.unterminated) {
        return false;
    }
    return take_if(self, self->are_alike ||
                             (!holds(token, '\\') &&
                              strchr(token.start + 1, '\'') + 1 == ingot_token_end(token)));
}

static bool type(reader *self)
{
    if (at(self, "decimal numeric") && ingot_token_in(ingot_peek(&self->scanner), "(")) {
        return take(self, "decimal numeric") && bracketed(self, numbers);
    }
    return take(self, self->are_alike ? "date timestamp smallint int integer bigint" : "date");
}

static bool expressions(reader *self)
{
    return list_of(self, expression);
}

static bool sort_key(reader *self)
{
    if (!expression(self)) {
        return false;
    }
    const bool agree = at(self, "desc")
                           ? self->from->nulls_first_descending == self->to->nulls_first_descending
                           : self->from->nulls_first_ascending == self->to->nulls_first_ascending;
    take(self, "asc desc");
    return take(self, "nulls") ? take(self, "first last") : agree;
}

/* If the two dialects put NULLs in different places, the whole clause is not portable. */
static bool order_by(reader *self)
{
    const ingot_scanner start = self->scanner;
    if (!take(self, "order") || (take(self, "by") && list_of(self, sort_key))) {
        return true;
    }
    self->scanner = start;
    return false;
}

static bool window(reader *self)
{
    if ((take(self, "partition") && !(take(self, "by") && expressions(self))) || !order_by(self)) {
        return false;
    }
    bool in_frame = take(self, "rows range");
    while (in_frame) {
        in_frame =
            take(self, "between and unbounded preceding following current row") || number(self);
    }
    return true;
}

static bool where(reader *self)
{
    return !take(self, "where") || expression(self);
}

static bool one_argument(reader *self)
{
    take(self, "distinct");
    return at(self, ")") || take(self, "*") || expression(self);
}

static bool cast_arguments(reader *self)
{
    return expression(self) && take(self, "as") && type(self);
}

static bool extract_arguments(reader *self)
{
    return take(self, "year quarter month day hour minute") && take(self, "from") &&
           expression(self);
}

/* The dialects agree only when the start is 1 or more. */
static bool substring_arguments(reader *self)
{
    return expression(self) && take(self, ",") && self->scanner.token.start[0] != '0' &&
           numbers(self);
}

/* NULL for a function that is not known to be the same. */
static rule arguments_of(const reader *self)
{
    const ingot_token called = self->scanner.token;
    if (ingot_token_in(called, functions_of_many)) {
        return expressions;
    }
    return ingot_token_in(called, functions_of_one)     ? one_argument
           : ingot_token_in(called, "cast")             ? cast_arguments
           : ingot_token_in(called, "extract")          ? extract_arguments
           : ingot_token_in(called, "substr substring") ? substring_arguments
           : ingot_token_in(called, "exists")           ? query
                                                        : NULL;
}

static bool call(reader *self)
{
    const rule arguments = arguments_of(self);
    return take_if(self, arguments != NULL) && bracketed(self, arguments) &&
           (!take(self, "filter") || bracketed(self, where)) &&
           (!take(self, "over") || bracketed(self, window));
}

static bool case_branches(reader *self)
{
    bool fits = at(self, "when") || expression(self);
    while (fits && take(self, "when")) {
        fits = expression(self) && take(self, "then") && expression(self);
    }
    return fits && (!take(self, "else") || expression(self)) && take(self, "end");
}

static bool query_or_expressions(reader *self)
{
    return at(self, "select with") ? query(self) : expressions(self);
}

static bool query_or_expression(reader *self)
{
    return at(self, "select with") ? query(self) : expression(self);
}

static bool primary(reader *self)
{
    if (at(self, "(")) {
        return bracketed(self, query_or_expression);
    }
    if (take(self, "case")) {
        return nested(self, case_branches);
    }
    if (self->scanner.token.kind == INGOT_TOKEN_WORD &&
        ingot_token_in(ingot_peek(&self->scanner), "(")) {
        return call(self);
    }
    if (self->scanner.token.kind == INGOT_TOKEN_WORD &&
        ingot_peek(&self->scanner).kind == INGOT_TOKEN_STRING) {
        /* PostgreSQL would take the unit in INTERVAL '1' WEEK for an alias. */
        return take(self, self->are_alike ? "date timestamp interval" : "date timestamp") &&
               string(self) && !is_name(self);
    }
    return number(self) || string(self) || path(self);
}

/* The lexer gives an operator byte by byte. */
static bool take_symbols(reader *self, const char *symbols)
{
    const bool fits = text_starts_with(self->scanner.token.start, symbols);
    for (size_t i = 0; fits && symbols[i] != '\0'; i++) {
        ingot_advance(&self->scanner);
    }
    return fits;
}

static bool operand(reader *self)
{
    bool has_prefix = true;
    while (has_prefix) {
        has_prefix = take(self, "not - +");
    }
    bool fits = primary(self);
    while (fits && take_symbols(self, "::")) {
        fits = type(self);
    }
    return fits;
}

/* Without ESCAPE, a backslash escapes in some dialects and not in others. */
static bool like(reader *self)
{
    const ingot_token pattern = ingot_peek(&self->scanner);
    const bool is_plain = pattern.kind == INGOT_TOKEN_STRING && !holds(pattern, '\\') &&
                          !ingot_token_in(ingot_token_after(self->scanner.scope, pattern), "|");
    return take_if(self, is_plain) && string(self);
}

/* The remainder of a division by zero is NULL in some dialects, and an error in others. */
static bool remainder_by_literal(reader *self)
{
    const ingot_token divisor = ingot_peek(&self->scanner);
    return take_if(self, divisor.kind == INGOT_TOKEN_NUMBER &&
                             strspn(divisor.start, "0.") < divisor.length) &&
           number(self);
}

static bool infix_operator(reader *self)
{
    static const char *const symbols[] = {"<=", ">=", "<>", "!=", "||"};
    for (size_t i = 0; i < INGOT_COUNT(symbols); i++) {
        if (take_symbols(self, symbols[i])) {
            return true;
        }
    }
    return take(self, "= < > + - * and or between");
}

/* An expression is read as a flat chain. Precedence is the same in all, except that Spark's `||`
 * binds as tightly as `+`. */
static bool expression(reader *self)
{
    bool fits = operand(self);
    bool has_joined = false;
    while (fits) {
        if (has_joined && !self->are_alike && at(self, "+ -")) {
            return false;
        }
        has_joined |= at(self, "|");
        take_if(self, at(self, "not") &&
                          ingot_token_in(ingot_peek(&self->scanner), "in like ilike between"));
        if (take(self, "is")) {
            take(self, "not");
            fits = take(self, "null true false") ||
                   (take(self, "distinct") && take(self, "from") && operand(self));
        } else if (take(self, "in")) {
            fits = bracketed(self, query_or_expressions);
        } else if (at(self, "like ilike")) {
            fits = like(self);
        } else if (at(self, "%")) {
            fits = remainder_by_literal(self);
        } else if (infix_operator(self)) {
            fits = operand(self);
        } else {
            return true;
        }
    }
    return false;
}

static bool select_item(reader *self)
{
    return take(self, "*") || (expression(self) && alias(self));
}

static bool column_names(reader *self)
{
    return !at(self, "(") || bracketed(self, names);
}

static bool table(reader *self)
{
    if (at(self, "(")) {
        /* PostgreSQL before 16 needs the alias, and each dialect has its own names for VALUES. */
        const bool is_values = ingot_token_in(ingot_peek(&self->scanner), "values");
        return bracketed(self, query) && (at(self, "as") || is_name(self)) && alias(self) &&
               (is_values ? bracketed(self, names) : column_names(self));
    }
    return !ingot_token_in(ingot_peek(&self->scanner), "(") && path(self) && alias(self) &&
           column_names(self);
}

static bool joined_tables(reader *self)
{
    bool fits = table(self);
    while (fits && at(self, "join inner left right full cross")) {
        take(self, "inner left right full cross");
        take(self, "outer");
        fits = take(self, "join") && table(self) && (!take(self, "on") || expression(self)) &&
               (!take(self, "using") || bracketed(self, names));
    }
    return fits;
}

static bool row(reader *self)
{
    return bracketed(self, expressions);
}

static bool query_term(reader *self)
{
    if (at(self, "(")) {
        return bracketed(self, query);
    }
    if (take(self, "values")) {
        return list_of(self, row);
    }
    if (!take(self, "select")) {
        return false;
    }
    take(self, "distinct");
    return list_of(self, select_item) && (!take(self, "from") || list_of(self, joined_tables)) &&
           where(self) && (!take(self, "group") || (take(self, "by") && expressions(self))) &&
           (!take(self, "having") || expression(self));
}

static bool named_query(reader *self)
{
    return name(self) && column_names(self) && take(self, "as") && bracketed(self, query);
}

static bool query(reader *self)
{
    bool fits = true;
    if (take(self, "with")) {
        take(self, "recursive");
        fits = list_of(self, named_query);
    }
    fits = fits && query_term(self);
    while (fits && take(self, "union intersect except")) {
        take(self, "all distinct");
        fits = query_term(self);
    }
    return fits && order_by(self) && (!take(self, "limit") || number(self)) &&
           (!take(self, "offset") || number(self));
}

static const conventions *conventions_of(const char *dialect)
{
    for (size_t i = 0; i < INGOT_COUNT(known_conventions); i++) {
        if (ingot_equal(known_conventions[i].dialect, dialect)) {
            return &known_conventions[i];
        }
    }
    return NULL;
}

bool portable_check(ingot_scope *scope, dialect_pair dialects, sql_form form, const char *sql,
                    ingot_token *doubt)
{
    reader self = {ingot_scan(scope, sql), conventions_of(dialects.from),
                   conventions_of(dialects.to)};
    bool fits = self.from != NULL && self.to != NULL;
    self.are_alike = fits && self.from->is_like_postgres && self.to->is_like_postgres;
    fits = fits && (form == FORM_QUERY ? query(&self) : list_of(&self, select_item));
    *doubt = self.scanner.token;
    /* A second statement is for the caller to refuse. */
    return fits && (self.scanner.token.kind == INGOT_TOKEN_END ||
                    (form == FORM_QUERY && ingot_token_in(self.scanner.token, ";")));
}
