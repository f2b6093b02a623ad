/* The services behind <ingot/writes.h>. */
#pragma once

#include <ingot/writes.h>

extern const ingot_write_services write_services;
