/* The table of services on every ctx. */
#pragma once

#include <ingot/materialization.h>

extern const ingot_services context_services;

ingot_status services_run_audits(ingot_ctx *ctx, const ingot_relation *relation,
                                 ingot_audit_results *results);
