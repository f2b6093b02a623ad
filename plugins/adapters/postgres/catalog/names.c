#include "catalog/names.h"

/* This leaves room for a shard's number. A cluster can deadlock with itself if it must shorten a
 * name. */
enum { INTERIM_NAME_LIMIT = 48 };

const char *postgres_interim_name(ingot_scope *scope, const char *stem, const char *purpose)
{
    const uint64_t hash = ingot_hash(scope, ingot_sql(scope, "%I %s", stem, purpose));
    return ingot_fit_name(scope, stem, ingot_format(scope, "_%016llx", (unsigned long long)hash),
                          INTERIM_NAME_LIMIT);
}
