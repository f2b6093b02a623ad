#include "report/summary.h"

#include "base/text.h"
#include "report/rows.h"

enum {
    VERDICT_WIDTH = 7,
    ACTION_WIDTH = 18,
    NAME_WIDTH = 28,
    KIND_WIDTH = 17,
    INDENT = 4,
    BAD_CELL_WIDTH = 40
};

const char *summary_duration(ingot_scope *scope, int64_t microseconds)
{
    const long long seconds = microseconds / 1000000;
    if (seconds < 1) {
        return ingot_format(scope, "%lld ms", (long long)microseconds / 1000);
    }
    if (seconds < 60) {
        return ingot_format(scope, "%.1f s", (double)microseconds / 1e6);
    }
    if (seconds < 3600) {
        return ingot_format(scope, "%lld min %lld s", seconds / 60, seconds % 60);
    }
    return ingot_format(scope, "%lld h %lld min", seconds / 3600, seconds / 60 % 60);
}

static int64_t count_audits(const outcome *finished, int32_t wanted)
{
    int64_t count = 0;
    for (size_t i = 0; i < finished->audits.count; i++) {
        count += finished->audits.items[i]->outcome == wanted;
    }
    return count;
}

static bool is_warned_of(const expectation_count *count)
{
    return count->failed_rows > 0 && count->rule->action == INGOT_EXPECT_WARN;
}

bool summary_has_warnings(const outcome *finished)
{
    bool warned = count_audits(finished, INGOT_AUDIT_WARN) > 0;
    for (size_t i = 0; i < finished->log.count; i++) {
        warned |= finished->log.items[i].level == INGOT_LOG_WARNING;
    }
    for (size_t i = 0; i < finished->expectations.count; i++) {
        warned |= is_warned_of(&finished->expectations.items[i]);
    }
    return warned;
}

/* The node's line */

static void append_count(ingot_buffer *facts, int64_t count, const char *noun, const char *verb)
{
    if (count > 0) {
        ingot_separate(facts, ", ");
        ingot_append_format(facts, "%s%s", text_plural(facts->scope, count, noun), verb);
    }
}

static void append_refresh(ingot_buffer *facts, const outcome *finished)
{
    const char *refresh = ingot_get_text(finished->fields, "refresh", NULL);
    const char *reason = ingot_get_text(finished->fields, "reason", NULL);
    if (ingot_equal(refresh, "none")) {
        ingot_append(facts, "up to date");
    } else if (ingot_equal(refresh, "full") && reason != NULL) {
        ingot_append_format(facts, "full refresh (%s)", reason);
    } else if (refresh != NULL) {
        ingot_append_format(facts, "%s refresh", refresh);
    }
}

static const char *describe(ingot_scope *scope, const task *work, const outcome *finished)
{
    if (finished->status == OUTCOME_SKIPPED) {
        return finished->skip_reason != NULL ? finished->skip_reason : "";
    }
    if (work->shows_action) {
        return ingot_get_text(finished->fields, "reason", "");
    }
    ingot_buffer facts = ingot_new_buffer(scope);
    if (finished->status == OUTCOME_SUCCESS) {
        append_refresh(&facts, finished);
    } else if (finished->published) {
        ingot_append(&facts, "data was published");
    }
    if (finished->rows >= 0 && (finished->status == OUTCOME_SUCCESS || finished->published)) {
        ingot_separate(&facts, ", ");
        ingot_append(&facts, text_plural(scope, finished->rows, "row"));
    }
    int64_t dropped = 0;
    for (size_t i = 0; i < finished->expectations.count; i++) {
        const expectation_count *count = &finished->expectations.items[i];
        dropped += count->rule->action == INGOT_EXPECT_DROP ? count->failed_rows : 0;
    }
    append_count(&facts, dropped, "row", " dropped");
    append_count(&facts, count_audits(finished, INGOT_AUDIT_PASS), "audit", " passed");
    append_count(&facts, count_audits(finished, INGOT_AUDIT_WARN), "audit", " warned");
    append_count(&facts, count_audits(finished, INGOT_AUDIT_ERROR), "audit", " failed");
    ingot_separate(&facts, ", ");
    ingot_append(&facts, summary_duration(scope, finished->duration_us));
    return facts.text;
}

static const char *verdict(const task *work, const outcome *finished, style *look)
{
    if (finished->status != OUTCOME_SUCCESS) {
        *look = finished->status == OUTCOME_FAILED ? STYLE_BAD : STYLE_FAINT;
        return finished->status == OUTCOME_FAILED ? "failed" : "skipped";
    }
    if (work->shows_action) {
        *look = STYLE_ACCENT;
        return ingot_get_text(finished->fields, "action",
                              finished->node->kind == NODE_SOURCE ? "audit" : "unknown");
    }
    *look = summary_has_warnings(finished) ? STYLE_WARNING : STYLE_GOOD;
    return *look == STYLE_WARNING ? "warned" : "ok";
}

static void append_cell(const terminal *stream, ingot_buffer *output, style look, const char *text,
                        size_t width)
{
    text = terminal_clean_line(output->scope, text);
    terminal_append(stream, output, look, text);
    if (width > 0) {
        terminal_pad(output, terminal_width(text), width);
        ingot_append(output, "  ");
    }
}

static void append_line(const summary_printer *self, const terminal *stream, ingot_buffer *output,
                        const outcome *finished)
{
    ingot_scope *scope = output->scope;
    const node *subject = finished->node;
    const char *facts = describe(scope, self->task, finished);
    style look = STYLE_PLAIN;
    const char *word = verdict(self->task, finished, &look);
    if (self->told != NULL) {
        facts = ingot_format(scope, "after its deferred audits: %s", facts);
    }
    if (!self->task->shows_action) {
        const char *total = ingot_format(scope, "%zu", self->total);
        append_cell(stream, output, STYLE_FAINT,
                    ingot_format(scope, "%*zu/%s", (int)strlen(total), self->position, total), 1);
    }
    append_cell(stream, output, look, word,
                self->task->shows_action ? ACTION_WIDTH : VERDICT_WIDTH);
    append_cell(stream, output, STYLE_STRONG, subject->name, NAME_WIDTH);
    append_cell(stream, output, STYLE_FAINT, subject->materialized, *facts ? KIND_WIDTH : 0);
    append_cell(stream, output, STYLE_PLAIN, facts, 0);
    ingot_append(output, "\n");
}

/* A plan's facts */

/* A nested value gives empty text. It is meant for programs, and `changes` says the same in
 * words. */
static const char *field_text(ingot_scope *scope, const ingot_value *value)
{
    ingot_buffer text = ingot_new_buffer(scope);
    for (size_t i = 0; i < value->items.count; i++) {
        const ingot_value *item = value->items.items[i];
        const bool keyed = value->type == INGOT_MAPPING;
        if (item->text != NULL) {
            ingot_separate(&text, ", ");
            ingot_append_format(&text, "%s%s%s", keyed ? item->key : "", keyed ? " " : "",
                                item->text);
        }
    }
    return value->text != NULL ? value->text : text.text;
}

static void append_field(const terminal *stream, ingot_buffer *output, const ingot_value *field)
{
    ingot_scope *scope = output->scope;
    const char *text = field_text(scope, field);
    char *label = ingot_copy(scope, field->key);
    for (char *gap = strchr(label, '_'); gap != NULL; gap = strchr(gap, '_')) {
        *gap = ' ';
    }
    if (*text != '\0') {
        terminal_append_lines(stream, output, STYLE_PLAIN, INDENT,
                              ingot_format(scope, "%s: %s", label, text));
    }
}

static void append_diff(const terminal *stream, ingot_buffer *output, const char *diff)
{
    const ingot_names lines = text_split(output->scope, ingot_redact(output->scope, diff), '\n');
    for (size_t i = 0; i < lines.count; i++) {
        const char mark = lines.items[i][0];
        const style look = mark == '+' ? STYLE_GOOD : mark == '-' ? STYLE_BAD : STYLE_FAINT;
        terminal_append_lines(stream, output, look, INDENT + 2, lines.items[i]);
    }
}

static void append_filters(const terminal *stream, ingot_buffer *output, const ingot_value *filters)
{
    for (size_t i = 0; filters != NULL && i < filters->items.count; i++) {
        const ingot_value *filter = filters->items.items[i];
        terminal_append_lines(
            stream, output, STYLE_PLAIN, INDENT,
            ingot_format(output->scope, "input \"%s\" is %s: %s",
                         ingot_get_text(filter, "input", ""),
                         ingot_get_boolean(filter, "filtered", false) ? "filtered" : "read whole",
                         ingot_get_text(filter, "reason", "")));
    }
}

static void append_plan(const terminal *stream, ingot_buffer *output, const ingot_value *fields)
{
    const ingot_names changes = ingot_get_names(output->scope, fields, "changes");
    const ingot_names shown_apart = text_split(
        output->scope, "action refresh reason changes outside_views notes diff older_version", ' ');
    for (size_t i = 0; i < changes.count; i++) {
        terminal_append_lines(stream, output, STYLE_PLAIN, INDENT, changes.items[i]);
    }
    for (size_t i = 0; fields != NULL && i < fields->items.count; i++) {
        if (!ingot_contains(&shown_apart, fields->items.items[i]->key)) {
            append_field(stream, output, fields->items.items[i]);
        }
    }
    if (ingot_get_boolean(fields, "older_version", false)) {
        terminal_append_lines(stream, output, STYLE_WARNING, INDENT,
                              "the table holds rows of an older version, until it is rebuilt");
    }
    append_filters(stream, output, ingot_get(fields, "input_filters"));
    append_diff(stream, output, ingot_get_text(fields, "diff", NULL));
}

/* What follows the line */

static void warn(const summary_printer *self, ingot_place place, const char *message,
                 const char *detail)
{
    console_warning(self->console, &(ingot_error){.size = sizeof(ingot_error),
                                                  .message = message,
                                                  .detail = detail,
                                                  .place = place});
}

static void print_log_line(ingot_scope *scope, const summary_printer *self, const node *subject,
                           const log_line *line)
{
    const char *named = ingot_format(scope, "%s: %s", subject->name, line->text);
    if (line->level == INGOT_LOG_NOTICE) {
        if (ingot_map_get(scope, self->notices, line->text) == NULL) {
            ingot_map_put(scope, self->notices, ingot_copy(self->run_scope, line->text), subject);
            warn(self, INGOT_NOWHERE, line->text, NULL);
        }
        return;
    }
    if (line->level == INGOT_LOG_WARNING) {
        warn(self, INGOT_NOWHERE, named, NULL);
        return;
    }
    if (line->level == INGOT_LOG_ERROR) {
        console_error(self->console, INGOT_MAKE(scope, ingot_error, .message = named));
        return;
    }
    const bool said =
        line->level == INGOT_LOG_INFO && console_stream(self->console, CHANNEL_COMMENTARY) != NULL;
    const channel to = said ? CHANNEL_COMMENTARY : CHANNEL_DEBUG;
    const terminal *stream = console_stream(self->console, to);
    if (stream != NULL) {
        ingot_buffer output = ingot_new_buffer(scope);
        terminal_append_lines(stream, &output, said ? STYLE_PLAIN : STYLE_FAINT, INDENT,
                              said ? line->text : named);
        console_send(self->console, to, output.text);
    }
}

static const char *audit_headline(ingot_scope *scope, const node *subject,
                                  const ingot_audit_result *result)
{
    const char *column =
        result->column != NULL ? ingot_format(scope, " on column \"%s\"", result->column) : "";
    return ingot_format(scope, "audit \"%s\"%s found %s in \"%s\"", result->name, column,
                        text_plural(scope, result->row_count, "bad row"), subject->name);
}

/* The node's error may already name a failed audit, which then needs no headline of its own. */
static bool is_told_by_error(const outcome *finished)
{
    return count_audits(finished, INGOT_AUDIT_ERROR) == 1 && finished->errors.count == 1 &&
           ingot_equal(finished->errors.items[0]->code, "audit_failed");
}

static void print_audit(ingot_scope *scope, const summary_printer *self, const outcome *finished,
                        const ingot_audit_result *result)
{
    const terminal *stream = console_stream(self->console, CHANNEL_PROBLEM);
    const char *headline = audit_headline(scope, finished->node, result);
    const int64_t shown = result->sample != NULL ? (int64_t)result->sample->count : 0;
    ingot_buffer output = ingot_new_buffer(scope);
    if (result->outcome == INGOT_AUDIT_WARN) {
        warn(self, result->place, headline, NULL);
    } else if (!is_told_by_error(finished)) {
        terminal_append_lines(stream, &output, STYLE_STRONG, 2, headline);
    }
    if (shown > 0) {
        rows_append_table(stream, &output, result->sample, INDENT, BAD_CELL_WIDTH);
    }
    if (shown > 0 && shown < result->row_count) {
        terminal_append_lines(
            stream, &output, STYLE_FAINT, INDENT,
            ingot_format(scope, "and %lld more", (long long)(result->row_count - shown)));
    }
    console_send(self->console, CHANNEL_PROBLEM, output.text);
}

static void print_audits(ingot_scope *scope, const summary_printer *self, const outcome *finished,
                         int32_t wanted)
{
    for (size_t i = self->told ? self->told->audits.count : 0; i < finished->audits.count; i++) {
        if (finished->audits.items[i]->outcome == wanted) {
            print_audit(scope, self, finished, finished->audits.items[i]);
        }
    }
}

static void print_expectations(ingot_scope *scope, const summary_printer *self,
                               const outcome *finished)
{
    for (size_t i = 0; self->told == NULL && i < finished->expectations.count; i++) {
        const expectation_count *count = &finished->expectations.items[i];
        if (is_warned_of(count)) {
            warn(self, count->rule->place,
                 ingot_format(scope, "expectation \"%s\" of %s does not hold for %s",
                              count->rule->name, finished->node->name,
                              text_plural(scope, count->failed_rows, "row")),
                 count->rule->message);
        }
    }
}

void summary_print(ingot_scope *scope, const summary_printer *self, const outcome *finished)
{
    const channel to = self->task->shows_action ? CHANNEL_RESULT : CHANNEL_COMMENTARY;
    const terminal *stream = console_stream(self->console, to);
    const bool has_news = self->told == NULL || self->told->status != finished->status ||
                          self->told->audits.count != finished->audits.count;
    if (stream != NULL && has_news) {
        ingot_buffer output = ingot_new_buffer(scope);
        append_line(self, stream, &output, finished);
        if (self->task->shows_action) {
            append_plan(stream, &output, finished->fields);
        }
        console_send(self->console, to, output.text);
    }
    for (size_t i = self->told ? self->told->log.count : 0; i < finished->log.count; i++) {
        print_log_line(scope, self, finished->node, &finished->log.items[i]);
    }
    print_expectations(scope, self, finished);
    print_audits(scope, self, finished, INGOT_AUDIT_WARN);
    for (size_t i = self->told ? self->told->errors.count : 0; i < finished->errors.count; i++) {
        ingot_error *error = error_copy(scope, finished->errors.items[i]);
        if (error->place.file == NULL) {
            error->place.file = finished->node->place.file;
        }
        console_error(self->console, error);
    }
    print_audits(scope, self, finished, INGOT_AUDIT_ERROR);
}
