#include "conform/sweep.h"

#include "base/scope.h"
#include "base/text.h"

enum { QUOTED_CHARACTERS = 100 };

/* What a build without faults does from the same start. Faulty builds are compared with it. */
typedef struct reference {
    bool is_later; /* the build is not the first */
    observation old;
    observation new;
    observation repeated; /* after the same build once more */
} reference;

typedef struct injection {
    fault kind;
    int64_t target; /* the number of the statement to fail */
    int64_t seen;
    ingot_scope *scope;    /* the worker's, while a build runs */
    const char *statement; /* NULL until the target is reached */
} injection;

static fault intercept(void *argument, const char *sql)
{
    injection *self = argument;
    if (++self->seen != self->target) {
        return FAULT_NONE;
    }
    self->statement = ingot_copy(self->scope, sql);
    return self->kind;
}

static ingot_status set_the_scene(harness *self, bool is_later)
{
    INGOT_TRY(harness_reset(self));
    if (!is_later) {
        return INGOT_OK;
    }
    INGOT_TRY(harness_build(self, "the first build"));
    /* A view follows its input by itself, so only a new query makes it differ. */
    return (self->model->traits & INGOT_MAKES_VIEW) != 0
               ? harness_vary(self, (variation){.added_column = true})
               : harness_feed(self, ROWS_SECOND);
}

static ingot_status take_reference(harness *self, reference *clean)
{
    INGOT_TRY(set_the_scene(self, clean->is_later));
    INGOT_TRY(harness_observe(self, &clean->old));
    INGOT_TRY(harness_build(self, "a build without faults"));
    INGOT_TRY(harness_observe(self, &clean->new));
    INGOT_TRY(harness_build(self, "a repeated build without faults"));
    return harness_observe(self, &clean->repeated);
}

static ingot_status check_outcome(harness *self, const reference *clean, const ingot_error *failure)
{
    observation seen;
    INGOT_TRY(harness_observe(self, &seen));
    const bool is_new = ingot_equal(seen.rows, clean->new.rows);
    if (!is_new && !ingot_equal(seen.rows, clean->old.rows)) {
        return harness_fail(self, "the destination was %s",
                            seen.exists ? "neither wholly old nor wholly new" : "gone");
    }
    if (!is_new && failure == NULL) {
        return harness_fail(self, "the build reported success, but published nothing");
    }
    const observation *expected = is_new ? &clean->repeated : &clean->new;
    INGOT_TRY(harness_build(self, "the next build"));
    INGOT_TRY(harness_observe(self, &seen));
    if (!ingot_equal(seen.rows, expected->rows)) {
        return harness_fail(self, "the next build left other rows than it does without a fault");
    }
    if (seen.has_working || seen.relations > clean->repeated.relations) {
        return harness_fail(self, "the next build did not clear the debris");
    }
    return INGOT_OK;
}

static const char *summarize(ingot_scope *scope, const char *sql)
{
    const ingot_names lines = text_split(scope, sql, '\n');
    const ingot_names words = text_split(scope, ingot_join(scope, &lines, " "), ' ');
    const char *line = ingot_join(scope, &words, " ");
    return strlen(line) > QUOTED_CHARACTERS ? ingot_fit_name(scope, line, "...", QUOTED_CHARACTERS)
                                            : line;
}

static ingot_status try_fault(harness *self, const reference *clean, injection *planned)
{
    static const char *const names[] = {[FAULT_ERROR] = "an error",
                                        [FAULT_CANCEL] = "a cancel",
                                        [FAULT_LOST] = "a lost connection"};
    const ingot_error *failure = NULL;
    INGOT_TRY(set_the_scene(self, clean->is_later));
    INGOT_TRY(
        harness_try_build(self, (build_options){.interceptor = {intercept, planned}}, &failure));
    if (planned->statement == NULL) {
        return INGOT_OK;
    }
    const ingot_status status = check_outcome(self, clean, failure);
    if (status == INGOT_FAILED) {
        harness_fail(self, "after %s at statement %lld of %s build, %s; the statement: %s",
                     names[planned->kind], (long long)planned->target,
                     clean->is_later ? "a later" : "the first", self->scope->error->message,
                     summarize(self->scope, planned->statement));
    }
    return status;
}

/* `*reached` says whether the build had a statement of that number. */
static ingot_status try_fault_in_scope(harness *self, const reference *clean, injection planned,
                                       bool *reached)
{
    ingot_scope *outer = self->scope;
    ingot_scope *inner = ingot_open_scope(outer);
    planned.scope = scope_open_child(inner);
    harness_use_scope(self, inner);
    const ingot_status status = try_fault(self, clean, &planned);
    *reached = planned.statement != NULL;
    ingot_copy_error(outer, inner->error);
    harness_use_scope(self, outer);
    ingot_close_scope(inner);
    return status;
}

ingot_status sweep_run(harness *self)
{
    int64_t faults = 0;
    /* The later build is tried first. It has rows to lose, so its failures are the most telling. */
    for (int is_later = 1; is_later >= 0; is_later--) {
        reference clean = {.is_later = is_later};
        INGOT_TRY(take_reference(self, &clean));
        for (fault kind = FAULT_ERROR; kind <= FAULT_LOST; kind++) {
            bool reached = true;
            for (int64_t target = 1; reached; target++) {
                INGOT_TRY(try_fault_in_scope(self, &clean, (injection){kind, target}, &reached));
                faults += reached;
            }
        }
    }
    self->remark = text_plural(self->scope, faults, "fault");
    return INGOT_OK;
}
