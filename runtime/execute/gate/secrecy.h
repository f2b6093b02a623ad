/* Keeps a model's secrets out of what its materialization has the engine store for others to read.
 * The first three functions give the error to fail with, in the ctx's scope, or NULL. */
#pragma once

#include "execute/job.h"

const ingot_error *secrecy_check_statement(job *self, const char *sql);
const ingot_error *secrecy_check_view(job *self, const char *query);
const ingot_error *secrecy_check_state(job *self, const ingot_value *state);

/* An engine may name a column after its expression. These fail if a table that is made from the
 * query, or by one of the statements, would have a secret in such a name. */
ingot_status secrecy_check_columns(job *self, ingot_connection *connection, const char *query);
ingot_status secrecy_check_tables(job *self, const char *sql);
