/* Change capture by statement triggers, which needs no extension and no replication slot. */
#pragma once

#include <ingot/capture.h>

/* How the name of every such trigger starts. Promotion sheds them with the old table. */
#define POSTGRES_CAPTURE_TRIGGER "ingot_capture_"

extern const ingot_capture postgres_capture;
