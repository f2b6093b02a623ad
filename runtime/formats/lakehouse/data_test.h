/* Test actions, as audits. */
#pragma once

#include "formats/lakehouse/name_space.h"

/* A test of views gates the tables that its flowgroup writes, so it comes before they are defined.
 * Any other gates the most downstream model that it reads. */
void data_test_define(name_space *names, action *test);
