/* Holds a SQL function's result to its declared type, as staging does a model's columns. */
#pragma once

#include "execute/job.h"

/* Sets the rendered function's `check`, if the cast to its result's type could lose a value. */
ingot_status function_results_check(job *self, ingot_function *function);
