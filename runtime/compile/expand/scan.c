#include "compile/expand/scan.h"

#include "sql/literal.h"

/* The next mark at or before `at` that the scan has not passed, or NULL. */
static const body_mark *due_mark(const scan *self, const char *at)
{
    const definition *marked = self->nested ? NULL : self->piece->marked;
    if (marked == NULL || self->next_mark == marked->marks.count) {
        return NULL;
    }
    const body_mark *mark = &marked->marks.items[self->next_mark];
    return mark->offset <= (size_t)(at - self->text) ? mark : NULL;
}

static ingot_place place_at(scan *self, const char *at, size_t length)
{
    return self->generated ? self->origin : place_track(&self->places, at, length);
}

static void write_pending(scan *self, const char *end)
{
    if (end > self->pending) {
        template_write(&self->output->writer, self->pending, (size_t)(end - self->pending),
                       place_at(self, self->pending, 0), !self->generated);
        self->pending = end;
    }
}

ingot_place scan_replace(scan *self, const char *start, const char *end)
{
    for (const body_mark *mark = due_mark(self, start); mark != NULL;
         mark = due_mark(self, start)) {
        write_pending(self, self->text + mark->offset);
        self->places = (place_tracker){self->text + mark->offset, mark->place};
        self->next_mark++;
    }
    write_pending(self, start);
    self->pending = end;
    return place_at(self, start, (size_t)(end - start));
}

void scan_check(scan *self, ingot_status status)
{
    self->output->failed |=
        !diagnostics_collect(self->expander->found, self->expander->scope, status);
}

bool scan_goes_on(const scan *self)
{
    return self->output->inserted <= TEXT_LIMIT &&
           self->expander->found->errors.count < self->output->earlier_errors + MOST_MISTAKES;
}

bool scan_count_inserted(scan *self, size_t length, ingot_place place)
{
    self->output->inserted += length;
    if (self->output->inserted > TEXT_LIMIT) {
        scan_check(self, literal_fail_expansion(self->expander->scope, place, self->piece->noun));
        return false;
    }
    return true;
}

bool scan_admit(scan *self, const char *text, ingot_place place)
{
    if (!scan_count_inserted(self, strlen(text), place)) {
        return false;
    }
    if (!self->piece->holds_secret && substitution_holds_secret(self->expander->values, text)) {
        self->piece->holds_secret = true;
        self->piece->secret_place = place;
    }
    return true;
}

bool scan_follows_value(const scan *self)
{
    static const char *const keywords[] = {
        "and",    "as",     "between", "by",       "case",   "distinct", "else", "from",
        "having", "ilike",  "in",      "interval", "is",     "join",     "like", "limit",
        "not",    "offset", "on",      "or",       "select", "then",     "when", "where",
    };
    const ingot_token previous = self->previous;
    if (previous.kind == INGOT_TOKEN_SYMBOL) {
        return *previous.start == ')' || *previous.start == ']';
    }
    for (size_t i = 0; previous.kind == INGOT_TOKEN_WORD && i < INGOT_COUNT(keywords); i++) {
        if (token_is(previous, keywords[i])) {
            return false;
        }
    }
    return previous.kind != INGOT_TOKEN_END;
}
