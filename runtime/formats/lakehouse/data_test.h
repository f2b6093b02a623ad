/* Test actions, as audits. */
#pragma once

#include "formats/lakehouse/name_space.h"

/* Turns a test into an audit. A test of views audits the tables that its flowgroup writes, so call
 * this before they are defined. Any other test audits the last model in the graph that it reads. */
void data_test_define(name_space *names, action *test);
