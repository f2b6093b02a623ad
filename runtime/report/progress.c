#include "report/progress.h"

#include "base/clock.h"
#include "base/text.h"
#include "report/summary.h"

enum { BAR_WIDTH = 20, MOST_NAMES_IN_SUMMARY = 10 };

typedef struct activity {
    const node *node;
    int64_t started_us;
    ingot_buffer message;
    int64_t done;
    int64_t total;
    /* The first count that was reported, and when: a resumed model does not start from 0. */
    int64_t first_done;
    int64_t first_us;
    struct activity *next;
} activity;

typedef struct progress {
    ingot_scope *scope;
    summary_printer printer;
    int64_t begun_us;
    const outcome **told; /* by node index; grown as needed */
    size_t told_capacity;
    activity *running; /* oldest first */
    activity *spare;
} progress;

static void on_begun(void *argument, size_t total)
{
    progress *self = argument;
    self->printer.total = total;
    self->begun_us = clock_monotonic();
}

/* Returns the list's link to the node's activity, or the list's last link if the node has none. */
static activity **find_activity(progress *self, const node *wanted)
{
    activity **link = &self->running;
    while (*link != NULL && (*link)->node != wanted) {
        link = &(*link)->next;
    }
    return link;
}

static void on_started(void *argument, const node *started)
{
    progress *self = argument;
    activity **link = find_activity(self, started);
    if (*link != NULL) {
        return;
    }
    *link = self->spare != NULL ? self->spare : INGOT_NEW(self->scope, activity);
    self->spare = (*link)->next;
    **link = (activity){
        .node = started, .started_us = clock_monotonic(), .message = ingot_new_buffer(self->scope)};
}

static void on_progressed(void *argument, const node *running, const char *message, int64_t done,
                          int64_t total)
{
    activity *current = *find_activity(argument, running);
    if (current == NULL) {
        return;
    }
    if (total != current->total || done < current->done) {
        current->first_done = done;
        current->first_us = clock_monotonic();
    }
    current->done = done;
    current->total = total;
    current->message.length = 0;
    ingot_append(&current->message, message != NULL ? message : "");
}

static const outcome **told_of(progress *self, const node *subject)
{
    while (subject->index >= self->told_capacity) {
        self->told = self->scope->toolkit->grow(self->scope, self->told, self->told_capacity,
                                                sizeof *self->told, &self->told_capacity);
    }
    return &self->told[subject->index];
}

static void on_finished(void *argument, const outcome *finished)
{
    progress *self = argument;
    activity **link = find_activity(self, finished->node);
    activity *ended = *link;
    if (ended != NULL) {
        *link = ended->next;
        ended->next = self->spare;
        self->spare = ended;
    }

    const outcome **told = told_of(self, finished->node);
    self->printer.told = *told;
    self->printer.position += *told == NULL;
    *told = memcpy(INGOT_NEW(self->scope, outcome), finished, sizeof *finished);

    ingot_scope *scope = ingot_open_scope(self->scope);
    summary_print(scope, &self->printer, finished);
    ingot_close_scope(scope);
}

static const char *describe_activity(ingot_scope *scope, const activity *current, int64_t now)
{
    ingot_buffer line = ingot_new_buffer(scope);
    ingot_append_format(&line, "  %s  %s", current->node->name,
                        summary_duration(scope, now - current->started_us));
    if (current->message.length > 0) {
        ingot_append_format(&line, "  %s", current->message.text);
    }
    if (current->total > 0) {
        ingot_append_format(&line, "  %lld/%lld", (long long)current->done,
                            (long long)current->total);
    }
    if (current->done > current->first_done && current->done < current->total) {
        const double each =
            (double)(now - current->first_us) / (double)(current->done - current->first_done);
        const double left = each * (double)(current->total - current->done);
        if (left < (double)INT64_MAX) {
            ingot_append_format(&line, ", %s left", summary_duration(scope, (int64_t)left));
        }
    }
    return line.text;
}

static const char *describe_run(ingot_scope *scope, const progress *self, int64_t now)
{
    const summary_printer *run = &self->printer;
    const size_t filled = run->total > 0 ? BAR_WIDTH * run->position / run->total : 0;
    ingot_buffer line = ingot_new_buffer(scope);
    ingot_append(&line, "[");
    for (size_t i = 0; i < BAR_WIDTH; i++) {
        ingot_append(&line, i < filled ? "=" : " ");
    }
    ingot_append_format(&line, "] %zu/%zu  %s", run->position, run->total,
                        summary_duration(scope, now - self->begun_us));
    return line.text;
}

static void append_status(const terminal *stream, ingot_buffer *output, style look,
                          const char *line)
{
    ingot_scope *scope = output->scope;
    line = terminal_clean_line(scope, line);
    terminal_append_lines(stream, output, look, 0,
                          terminal_cut(scope, line, terminal_columns(stream) - 1));
}

static void on_ticked(void *argument)
{
    const progress *self = argument;
    const terminal *stream = console_stream(self->printer.console, CHANNEL_STATUS);
    if (stream == NULL) {
        return;
    }
    ingot_scope *scope = ingot_open_scope(self->scope);
    ingot_buffer output = ingot_new_buffer(scope);
    const int64_t now = clock_monotonic();
    append_status(stream, &output, STYLE_ACCENT, describe_run(scope, self, now));
    /* Lines that scroll off the top could not be erased. */
    size_t room = terminal_rows(stream) / 2;
    for (const activity *each = self->running; each != NULL && room > 0; each = each->next) {
        append_status(stream, &output, STYLE_PLAIN, describe_activity(scope, each, now));
        room--;
    }
    console_send(self->printer.console, CHANNEL_STATUS, output.text);
    ingot_close_scope(scope);
}

run_observer progress_observe(ingot_scope *scope, console *output, const task *work)
{
    progress *self = INGOT_NEW(scope, progress);
    self->scope = scope;
    self->printer = (summary_printer){
        .console = output, .task = work, .notices = ingot_new_map(scope), .run_scope = scope};
    return (run_observer){self, on_begun, on_started, on_progressed, on_finished, on_ticked};
}

static const char *summarize(ingot_scope *scope, const run_result *result)
{
    size_t succeeded = 0;
    size_t audited = 0;
    size_t warned = 0;
    size_t skipped = 0;
    ingot_names failed = {0};
    for (size_t i = 0; i < result->outcomes.count; i++) {
        const outcome *each = result->outcomes.items[i];
        const bool only_audited = result->task->builds && !each->node->selected;
        succeeded += each->status == OUTCOME_SUCCESS && !only_audited;
        audited += each->status == OUTCOME_SUCCESS && only_audited;
        warned += each->status == OUTCOME_SUCCESS && summary_has_warnings(each);
        skipped += each->status == OUTCOME_SKIPPED;
        if (each->status == OUTCOME_FAILED) {
            INGOT_PUSH(scope, failed, each->node->name);
        }
    }

    ingot_buffer text = ingot_new_buffer(scope);
    ingot_append_format(&text, "%zu %s", succeeded, result->task->verb);
    if (audited > 0) {
        ingot_append_format(&text, ", %zu only audited", audited);
    }
    if (warned > 0) {
        ingot_append_format(&text, " (%zu with warnings)", warned);
    }
    if (failed.count > 0) {
        ingot_append_format(&text, ", %zu failed", failed.count);
    }
    if (failed.count > 0 && failed.count <= MOST_NAMES_IN_SUMMARY) {
        ingot_append_format(&text, " (%s)", ingot_join(scope, &failed, ", "));
    }
    if (skipped > 0) {
        ingot_append_format(&text, ", %zu skipped", skipped);
    }
    ingot_append_format(&text, " in %s", summary_duration(scope, result->duration_us));
    return text.text;
}

void progress_finish(const run_observer *observer, const run_result *result)
{
    const progress *self = observer->argument;
    console *output = self->printer.console;
    const terminal *stream = console_stream(output, CHANNEL_COMMENTARY);
    console_send(output, CHANNEL_STATUS, "");
    if (stream == NULL) {
        return;
    }
    const bool good = !result->failed && !result->interrupted;
    ingot_buffer text = ingot_new_buffer(self->scope);
    ingot_append(&text, result->outcomes.count > 0 ? "\n" : "");
    terminal_append(stream, &text, good ? STYLE_GOOD : STYLE_BAD,
                    good                  ? "Done: "
                    : result->interrupted ? "Interrupted: "
                                          : "Failed: ");
    terminal_append_lines(stream, &text, STYLE_PLAIN, 0, summarize(self->scope, result));
    console_send(output, CHANNEL_COMMENTARY, text.text);
}
