/* The services of <ingot/changes.h>. */
#pragma once

#include <ingot/changes.h>

extern const ingot_change_services change_services;
