/*
 * Puts an action's Spark SQL into its engine's dialect. This comes before linking, since Ingot's
 * lexer cannot read Spark's quotes, and before Ingot writes SQL of its own around the user's.
 */
#pragma once

#include "formats/dialect/dialect.h"
#include "formats/lakehouse/name_space.h"

/* Chooses the action's `dialects`, and translates its query and its rules. */
ingot_status spark_translate(const name_space *names, action *subject);
/* For SQL that is made later: a test's query, and expressions that will run with the action. */
ingot_status spark_translate_query(translation *self, action *subject);
ingot_status spark_translate_items(translation *self, action *subject, ingot_place place,
                                   const char **text);

/* Fails if SQL that was translated for one kind of engine would run on another, when the linked
 * `reader` is fused. */
ingot_status spark_check_engines(ingot_scope *scope, const action *reader);
