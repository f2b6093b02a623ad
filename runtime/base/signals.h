/* Interrupts and crashes. Signals belong to the process, so this module alone has global state. */
#pragma once

#include <ingot/toolkit.h>

/* Call first, before a library can take the signals. SIGINT and SIGTERM then end the process with
 * 128 plus their number, unless they are deferred. */
void signals_install(void);

/* While they are deferred, the first interrupt is only noted; a second still ends the process.
 * Deferrals nest. */
void signals_defer(bool deferred);
/* The interrupt that was noted, or 0. */
int signals_interrupt(void);

/* Lets the calling thread report even a stack overflow. Undo it before the thread ends. */
void signals_guard_thread(void);
void signals_unguard_thread(void);
/* Sets what is printed if the calling thread crashes, or nothing for NULL. The text is not
 * copied. */
void signals_set_crash_message(const char *words);
