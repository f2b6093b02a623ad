/* Audits as SQL. Those that judge one row at a time share a single scan. */
#pragma once

#include "compile/compiled.h"

/* An audit made ready for one relation. */
typedef struct audit_probe {
    const audit *audit;
    const char *condition; /* true for a bad row of the subject; NULL if it is not row-wise */
    const char *query;     /* the bad rows */
} audit_probe;

typedef INGOT_LIST(audit_probe) audit_probes;

/* What an audit is run against. */
typedef struct audit_subject {
    const char *from; /* the rows, with an alias */
    const ingot_columns *columns;
    const char *user_sql; /* the audit's own expression or query, rendered */
    const char *other;    /* the relation that a relationship points to */
    ingot_columns other_columns;
} audit_subject;

/* The columns that the audit names in the header. */
ingot_names audit_column_names(ingot_scope *scope, const audit *which);

ingot_status audit_prepare(ingot_scope *scope, const audit *which, const audit_subject *subject,
                           audit_probe *probe);

/* Counts every probe's bad rows in one round trip, and fetches samples of those that have any. */
ingot_status audits_run(ingot_connection *connection, const audit_probes *probes, const char *from,
                        ingot_audit_results *results);

/* Fails if any of the results blocks. */
ingot_status audits_judge(ingot_scope *scope, const char *model,
                          const ingot_audit_results *results);

ingot_audit_result *audit_result_copy(ingot_scope *scope, const ingot_audit_result *result);
