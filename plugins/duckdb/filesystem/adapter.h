/* The filesystem adapter: folders of Parquet, CSV or JSON files, as destinations of sinks. */
#ifndef FILESYSTEM_ADAPTER_H
#define FILESYSTEM_ADAPTER_H

#include <ingot/adapter.h>

extern const ingot_adapter filesystem_adapter;

#endif
