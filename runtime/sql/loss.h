/*
 * Making a statement fail on a value that would not survive its conversion.
 *
 * The check is a part of the statement that converts, so it costs no scan and sees the very rows
 * that are written. Standard SQL cannot raise an error, so the complaint is cast to an integer.
 * Every engine then quotes it in an error of its own, from which loss_explain takes it.
 */
#pragma once

#include <ingot/relation.h>

/* `value`, as an expression that fails instead where `violation` is true. */
const char *loss_guard(ingot_scope *scope, const char *value, const char *violation,
                       const ingot_column *wanted);

/* If the scope's error came from such a guard, replaces it by the complaint. */
void loss_explain(ingot_scope *scope);

/* Fails as a guard would have. */
ingot_status loss_refuse(ingot_scope *scope, const ingot_column *wanted, const char *value);
