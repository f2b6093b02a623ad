/* Lakehouse Plumber: lhp.yaml, and flowgroups that write materialized views. */
#pragma once

#include "formats/translation.h"

extern const format lakehouse_format;
