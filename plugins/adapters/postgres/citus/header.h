/* The keys of a model's header that say how Citus distributes its table. */
#pragma once

#include "catalog/catalog.h"

extern const ingot_option citus_header_options[];

ingot_status citus_check_header(ingot_scope *scope, const ingot_value *header);

static inline bool citus_is_on_workers(const postgres_distribution *distribution)
{
    return distribution->replicated || distribution->column != NULL;
}

/* The header's `colocate_with` is left out, since it names a model and not a table. */
postgres_distribution citus_declared_distribution(const ingot_value *header);
