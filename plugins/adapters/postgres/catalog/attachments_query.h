/* The statement behind a survey. */
#pragma once

#include "catalog/attachments.h"

/* Takes a schema, a name, and the digest to insist on or NULL. No rows: no such relation. */
const char *postgres_attachments_query(ingot_scope *scope, postgres_attachment_parts parts);

enum { POSTGRES_FACT_KIND, POSTGRES_FACT_JSON, POSTGRES_FACT_DIGEST };
