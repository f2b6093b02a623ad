/* The filesystem adapter: folders of Parquet, CSV or JSON files, as destinations of sinks. */
#pragma once

#include <ingot/adapter.h>

extern const ingot_adapter filesystem_adapter;
