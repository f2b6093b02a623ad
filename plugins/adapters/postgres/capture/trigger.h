/* The triggers that fill a change log: putting them in place, and taking them away. */
#pragma once

#include <ingot/capture.h>

ingot_status postgres_install_capture(ingot_connection *connection, const ingot_change_log *log);
ingot_status postgres_remove_capture(ingot_connection *connection, const ingot_change_log *log);
