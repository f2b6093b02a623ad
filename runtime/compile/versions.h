/*
 * What a node's stored values depend on, besides data.
 *
 * Compiling gives each node its own logic, which logic.h hashes. Its version adds the versions of
 * what it reads and, for a seed, the columns of its file. Those come from the database and from the
 * file, so a run works the version out: see execute/versions/lineage.h.
 *
 * No schema, connection or secret goes into a hash. The hashes are stored, so a release that
 * changed what goes into them would make every model look edited.
 */
#pragma once

#include "compile/compiler.h"

/* Sets each node's `logic`. The graph is sorted, and no Python has been loaded for it. */
void versions_hash(const compiler *self);
/* Sets what in `logic` depends on the traits of the selected nodes, once those are loaded. */
void versions_link(const compiler *self);
