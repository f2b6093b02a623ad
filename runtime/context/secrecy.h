/* Keeps a model's secrets out of what its materialization has the engine store for others to read.
 * Each function gives the error to fail with, in the ctx's scope, or NULL. */
#pragma once

#include "context/job.h"

const ingot_error *secrecy_check_statement(job *self, const char *sql);
const ingot_error *secrecy_check_view(job *self, const char *query);
const ingot_error *secrecy_check_state(job *self, const ingot_value *state);
