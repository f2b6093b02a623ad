/* A Rivet project's manifest, and the catalogs and engines of its chosen profile. */
#pragma once

#include "formats/translation.h"

typedef struct rivet_profile {
    const char *name;
    ingot_value *manifest;
    /* By name. Each has its `type`, with its options beside that and not under `options`. */
    ingot_value *catalogs;
    ingot_value *engines;
    const ingot_value *default_engine;
} rivet_profile;

bool rivet_profile_read(translation *self, rivet_profile *profile);
/* Makes a connection of each catalog, and of each engine that is not one of the catalogs. */
void rivet_profile_translate(translation *self, const rivet_profile *profile);

/* A folder that the manifest names, or else the one of the key's own name. */
const char *rivet_profile_folder(const rivet_profile *profile, const char *key);

/* The catalog or engine that a joint names; one of a type that Ingot lacks is refused. */
ingot_status rivet_profile_catalog(translation *self, const rivet_profile *profile,
                                   const ingot_value *name, const ingot_value **catalog);
ingot_status rivet_profile_engine(translation *self, const rivet_profile *profile,
                                  const ingot_value *name, const ingot_value **engine);

/* The connection where the engine runs a query. It is `preferred` (a catalog's name, or NULL) if
 * that is a database of the engine's own kind, since the rows then need not move. */
const char *rivet_engine_connection(ingot_scope *scope, const rivet_profile *profile,
                                    const ingot_value *engine, const char *preferred);
/* The DuckDB connection that reads the files of filesystem catalogs. */
const char *rivet_file_connection(ingot_scope *scope, const rivet_profile *profile);
