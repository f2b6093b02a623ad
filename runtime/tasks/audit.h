/* Audits a node's relation as it stands, outside a build of it. */
#pragma once

#include "execute/gate/audit.h"

ingot_status audit_what_exists(job *self, audit_moment moment);
