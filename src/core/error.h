#ifndef CORE_ERROR_H
#define CORE_ERROR_H

#include <errno.h>
#include <percept/error.h>

void error_set(percept_error *error, percept_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts "<context>: " before the detail, as a failure travels up to code that knows more. */
void error_prefix(percept_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Records a failure and gives its status. A macro, so that the analyser sees which. */
#define FAIL(error, status, ...) (error_set(error, status, __VA_ARGS__), (percept_status)(status))

/* The status of a failure that a call has recorded already. */
static inline percept_status failure(const percept_error *error)
{
    return error->status != PERCEPT_OK ? error->status : PERCEPT_INTERNAL;
}

/* Some libraries take a failed allocation for bad input, or for nothing. Clear errno before the call, and pass its
 * outcome through this. */
static inline percept_status error_unless_starved(percept_status status, percept_error *error)
{
    return errno == ENOMEM ? FAIL(error, PERCEPT_NO_MEMORY, "the system refused memory; try again shortly") : status;
}

/* Passes a call's status on, and names the field that it was reading if it failed. */
static inline percept_status error_within(const char *field, percept_status status, percept_error *error)
{
    if (status != PERCEPT_OK)
        error_prefix(error, "%s", field);
    return status;
}

/* Returns early on failure. For functions whose memory belongs to an arena, with nothing to undo. */
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        percept_status tried = (call);                                                                                 \
        if (tried != PERCEPT_OK)                                                                                       \
            return tried;                                                                                              \
    } while (0)

#endif
