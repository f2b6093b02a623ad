#include "base/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/scope.h"

enum { SIGNAL_STACK_SIZE = 128 * 1024 };

static atomic_int deferrals;
static atomic_int noted_interrupt;
static struct sigaction previous_actions[NSIG];
static _Thread_local const char *crash_message;
static _Thread_local stack_t previous_stack;

static void on_interrupt(int number)
{
    if (atomic_exchange(&noted_interrupt, number) != 0 || deferrals == 0) {
        _exit(128 + number);
    }
}

static void on_crash(int number)
{
    if (crash_message != NULL && write(STDERR_FILENO, crash_message, strlen(crash_message)) >= 0) {
        crash_message = NULL;
    }
    sigaction(number, &previous_actions[number], NULL);
    raise(number);
}

/* Unlike SIG_IGN, a handler is not inherited by child processes. */
static void on_broken_pipe(int number)
{
    (void)number;
}

static void handle(int number, void (*handler)(int))
{
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_ONSTACK};
    sigaction(number, &action, &previous_actions[number]);
}

void signals_install(void)
{
    handle(SIGINT, on_interrupt);
    handle(SIGTERM, on_interrupt);
    handle(SIGPIPE, on_broken_pipe);
    const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    for (size_t i = 0; i < INGOT_COUNT(crashes); i++) {
        handle(crashes[i], on_crash);
    }
}

void signals_defer(bool deferred)
{
    deferrals += deferred ? 1 : -1;
}

int signals_interrupt(void)
{
    return noted_interrupt;
}

void signals_guard_thread(void)
{
    const stack_t stack = {.ss_sp = must_have(malloc(SIGNAL_STACK_SIZE)),
                           .ss_size = SIGNAL_STACK_SIZE};
    sigaltstack(&stack, &previous_stack);
}

void signals_unguard_thread(void)
{
    stack_t ours;
    if (sigaltstack(&previous_stack, &ours) == 0) {
        free(ours.ss_sp);
    }
}

void signals_set_crash_message(const char *words)
{
    crash_message = words;
}
