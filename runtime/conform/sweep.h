/*
 * The fault sweep. For each statement of a first and of a later build, in turn, it injects an
 * error, a cancel and a lost connection. Each time the destination must be wholly old or wholly
 * new, and the next build must succeed, give the right rows and leave nothing behind.
 */
#pragma once

#include "conform/harness.h"

ingot_status sweep_run(harness *self);
