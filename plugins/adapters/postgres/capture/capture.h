/* Change capture by statement triggers, which needs no extension and no replication slot. */
#pragma once

#include <ingot/capture.h>

extern const ingot_capture postgres_capture;
