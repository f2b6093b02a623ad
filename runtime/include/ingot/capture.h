#ifndef INGOT_CAPTURE_H
#define INGOT_CAPTURE_H

#include <ingot/materialization.h>

#endif
