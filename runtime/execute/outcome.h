/* What happened to one node. Its worker fills it; once reported as finished, it never changes. */
#pragma once

#include "compile/compiled.h"

typedef enum outcome_status { OUTCOME_SKIPPED, OUTCOME_SUCCESS, OUTCOME_FAILED } outcome_status;

typedef struct expectation_count {
    const ingot_expectation *rule;
    int64_t failed_rows;
} expectation_count;

typedef struct log_line {
    int32_t level;
    const char *text;
} log_line;

/* No text here is redacted yet. */
typedef struct outcome {
    const node *node;
    outcome_status status;
    int worker;         /* from 0; -1 if it never started */
    int64_t started_us; /* since the run began */
    int64_t duration_us;
    int64_t rows;        /* inserted, updated or deleted at the destination; -1 if not counted */
    int64_t round_trips; /* to its engines */
    const char *version; /* NULL if the task does not work it out */
    bool published;      /* some of its writes were committed, even if it then failed */
    ingot_value
        *fields; /* a mapping of what was reported: `action`, `refresh`, `write_path`, ... */
    /* Its singular audits that name other nodes too, and that this run should not go without. */
    INGOT_LIST(const audit *) due;
    ingot_audit_results audits;
    INGOT_LIST(expectation_count) expectations;
    INGOT_LIST(log_line) log;
    error_list errors;        /* one for a failed build; `check` may find several */
    const char *skip_reason;  /* such as: "orders" failed */
    const ingot_rows *answer; /* of a statement that belongs to no model */
} outcome;

/* NULL if the audit has not run. A result borrows its name and place from its audit. */
static inline const ingot_audit_result *outcome_find_audit(const outcome *self, const audit *which)
{
    for (size_t i = 0; i < self->audits.count; i++) {
        const ingot_audit_result *result = self->audits.items[i];
        if (result->name == which->name && result->place.line == which->place.line &&
            result->place.column == which->place.column) {
            return result;
        }
    }
    return NULL;
}

static inline bool outcome_has_due(const outcome *self, const audit *which)
{
    for (size_t i = 0; i < self->due.count; i++) {
        if (self->due.items[i] == which) {
            return true;
        }
    }
    return false;
}
