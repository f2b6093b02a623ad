/*
 * The private server of a project that names no connection.
 *
 * It is created on first use, listens only on a socket in a closed folder, and stops when its last
 * user ends, unless `ingot db start` asked it to stay. Processes agree through file locks, which a
 * kill or a reboot releases, so nothing is ever left to repair:
 *
 *     control.lock   held while starting or stopping the server, or deciding to
 *     users.lock     shared by every process that uses it
 *     data/          held by the server's own processes, for as long as any of them lives
 */
#pragma once

#include <ingot/connection.h>

/* Starts the server if need be, and uses it until `scope` closes. `options` holds its `url`. */
ingot_status postgres_server_acquire(ingot_scope *scope, const ingot_settings *settings,
                                     const ingot_value **options);

/* The adapter's `manage_server`. */
ingot_status postgres_server_manage(ingot_scope *scope, const ingot_settings *settings,
                                    const char *action, ingot_value **answer);
