/* Lets the conformance kit see each statement of a model, and make it fail. */
#pragma once

typedef enum fault {
    FAULT_NONE,
    FAULT_ERROR,  /* the statement is refused */
    FAULT_CANCEL, /* the run is interrupted as the statement starts */
    FAULT_LOST,   /* it runs, and the connection drops before the answer */
} fault;

/* `intercept` may be NULL. It is called on the workers' threads. */
typedef struct interceptor {
    fault (*intercept)(void *argument, const char *sql);
    void *argument;
} interceptor;
