/* The table of services on every ctx. */
#pragma once

#include <ingot/materialization.h>

extern const ingot_services context_services;
