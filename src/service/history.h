/* Recent answers, in memory and bounded in bytes. The oldest go first, and lose their pictures long before their text.
 * Their requests have room of their own. Safe from any thread. */
#ifndef SERVICE_HISTORY_H
#define SERVICE_HISTORY_H

#include "core/text.h"
#include "image/overlay.h"

typedef struct result_history result_history;

typedef struct {
    const char *name; /* NULL for a bare body */
    const char *bytes;
    size_t size;
} request_file;

/* See kept_request.h. The parts are in the order in which the JSON lists them, and copies have no names. */
typedef struct {
    const char *json; /* NULL if it is not kept */
    const request_file *parts;
    int part_count;
} kept_request;

typedef struct {
    const char *task; /* a static string */
    const char *json; /* for lists and events */
    /* What a client that did not wait would have been sent, where that differs: a problem, or inline pictures. */
    const char *reply;
    unsigned status; /* 202 while it is only promised */
    overlay drawing; /* with its strokes NULL, there are no pictures */
    kept_request request;
} kept_result;

/* `node` must outlive the history. Unless `request_bytes` is 0, the newest request is kept even if it is larger. */
result_history *history_create(size_t capacity_bytes, size_t request_bytes, const char *node);
void history_destroy(result_history *history);
size_t history_bytes(result_history *history);

/* The node's name, a mark of this run of the daemon, and a number. */
void history_new_id(result_history *history, char id[NAME_SIZE]);

/* Notes that a result is on its way. */
percept_status history_promise(result_history *history, const char *id, const char *task, percept_error *error);

/* Copies the result. If memory is short it is not kept, as if it had expired. A promise is kept only once. */
void history_keep(result_history *history, const char *id, bool was_promised, const kept_result *result);

typedef enum { FETCH_TEXT, FETCH_PICTURES, FETCH_REQUEST, FETCH_REQUEST_AND_PARTS } history_part;

/* Copies the result's text into the job, with one more part, which must not have expired. */
percept_status history_fetch(result_history *history, const char *id, history_part part, percept_job *job,
                             kept_result *result);

/* A place among the results, which are in the order in which they were finished. */
typedef struct {
    const char *task;     /* a static string, or NULL for all */
    uint64_t position;    /* of the last one passed */
    char last[NAME_SIZE]; /* its id, or empty */
    bool missed;          /* some may have expired before they were read */
} history_cursor;

/* Puts a cursor after an id or, for NULL, before the newest `newest` results of its task. */
void history_seek(result_history *history, const char *after, size_t newest, history_cursor *cursor);

/* Shows the results after the cursor, and moves it, until the reader returns false for one that it has no room for.
 * The history is locked meanwhile. */
typedef bool history_reader(void *context, const char *id, const kept_result *result);
void history_read(result_history *history, history_cursor *cursor, history_reader *read, void *context);

#endif
