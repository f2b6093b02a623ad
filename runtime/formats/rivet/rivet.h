/* Rivet: rivet.yaml, a file of profiles, and folders of joints. */
#pragma once

#include "formats/translation.h"

extern const format rivet_format;
