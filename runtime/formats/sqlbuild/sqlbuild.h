/* SQLBuild, whose folders are laid out as Ingot's are. Only its settings differ. */
#pragma once

#include "formats/translation.h"

extern const format sqlbuild_format;
