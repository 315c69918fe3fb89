/* How libpercept's calls fail. */
#ifndef PERCEPT_ERROR_H
#define PERCEPT_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

/* Each status once: its constant, the `code` that clients see, and its HTTP status. */
#define PERCEPT_STATUSES(X)                                                                                            \
    X(PERCEPT_OK, "ok", 200)                                                                                           \
    X(PERCEPT_BAD_REQUEST, "bad_request", 400)                                                                         \
    X(PERCEPT_BAD_OPTION, "bad_option", 400)                                                                           \
    X(PERCEPT_BAD_FILE, "bad_file", 400)                                                                               \
    X(PERCEPT_BAD_FRAME, "bad_frame", 400)                                                                             \
    X(PERCEPT_STALE_FRAME, "stale_frame", 400)                                                                         \
    X(PERCEPT_CANCELLED, "cancelled", 400)                                                                             \
    X(PERCEPT_UNAUTHORIZED, "unauthorized", 401)                                                                       \
    X(PERCEPT_FORBIDDEN, "forbidden", 403)                                                                             \
    X(PERCEPT_NOT_FOUND, "not_found", 404)                                                                             \
    X(PERCEPT_WRONG_METHOD, "method_not_allowed", 405)                                                                 \
    X(PERCEPT_CONFLICT, "conflict", 409)                                                                               \
    X(PERCEPT_SUPERSEDED, "superseded", 409)                                                                           \
    X(PERCEPT_TOO_LARGE, "too_large", 413)                                                                             \
    X(PERCEPT_INTERNAL, "internal", 500)                                                                               \
    X(PERCEPT_STORAGE, "storage", 500)                                                                                 \
    X(PERCEPT_BUSY, "busy", 503)                                                                                       \
    X(PERCEPT_NO_MEMORY, "out_of_memory", 503)                                                                         \
    X(PERCEPT_BAD_MODEL, "model_unavailable", 503)                                                                     \
    X(PERCEPT_NOT_PULLED, "model_not_pulled", 503)                                                                     \
    X(PERCEPT_BAD_MAP, "map_unavailable", 503)                                                                         \
    X(PERCEPT_STOPPING, "shutting_down", 503)                                                                          \
    X(PERCEPT_DEADLINE, "deadline_exceeded", 504)                                                                      \
    X(PERCEPT_DISK_FULL, "disk_full", 507)

#define PERCEPT_STATUS_CONSTANT(constant, code, http) constant,
typedef enum { PERCEPT_STATUSES(PERCEPT_STATUS_CONSTANT) } percept_status;
#undef PERCEPT_STATUS_CONSTANT

typedef struct {
    percept_status status;
    char detail[512]; /* for a person: the field, the cause and the cure */
} percept_error;

const char *percept_status_code(percept_status status);

#ifdef __cplusplus
}
#endif
#endif
