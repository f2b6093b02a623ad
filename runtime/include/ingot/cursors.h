#ifndef INGOT_CURSORS_H
#define INGOT_CURSORS_H

#include <ingot/materialization.h>

#endif
