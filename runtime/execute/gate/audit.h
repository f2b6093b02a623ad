/* Running a model's audits, and keeping their results for the report. */
#pragma once

#include "checks/audits.h"
#include "execute/job.h"
#include "execute/query/render.h"

typedef enum audit_moment {
    AUDITS_FINAL,
    AUDITS_DELTA,
    AUDITS_DEFERRED, /* those that had to wait for the end of the run */
    AUDITS_SINGULAR, /* those that the outcome lists as due */
    AUDITS_ALL,
} audit_moment;

/* Runs the audits of `model`, which need not be the job's own, on the rows of `request->subject`.
 */
ingot_status run_audits_at(job *self, const node *model, audit_moment moment,
                           const render_request *request, ingot_audit_results *results);

/* Audits the job's own rows, and keeps the results for the report. */
ingot_status audit_collect(job *self, audit_moment moment, const char *rows,
                           ingot_audit_results *results);
/* The same, but it fails if an audit that blocks does. */
ingot_status audit_require(job *self, audit_moment moment, const char *rows);

/* Clears the recorded failure of each audit that has now passed in `results`. */
void audit_clear_failures(job *self, const ingot_audit_results *results);

/* Builds the SQL of one audit. `request` gives the rows to audit and their columns. */
ingot_status audit_make_probe(job *self, const node *model, const audit *which,
                              const render_request *request, audit_probe *probe);

/* Returns a request to render SQL for the destination's engine, with `rows` as the rows to
 * audit. */
render_request audit_request(const job *self, const char *rows);
