/* The bounded work queues. One set of workers serves those of all the tasks, and each of the others has a thread.
 * Every function is called on the loop thread. */
#ifndef SERVICE_QUEUES_H
#define SERVICE_QUEUES_H

#include "service/request.h"

#include <uv.h>

typedef struct work_queues work_queues;

/* `length` requests may wait in each. `done` is called on the loop thread for each request that a worker has answered.
 */
percept_status queues_start(uv_loop_t *loop, percept_pool *pool, int length, void (*done)(request *req),
                            work_queues **queues, percept_error *error);

/* Waits for the workers and hands over their last answers. The memory goes once the loop has run again. */
void queues_stop(work_queues *queues);

/* Fails with PERCEPT_BUSY while the request's queue is full. */
percept_status queues_check_room(work_queues *queues, request *req);
/* Puts it last in its queue or, if `replaced` still waits there, next to that one, which the caller then cancels. */
void queues_submit(work_queues *queues, request *req, request *replaced);
bool queues_is_waiting(work_queues *queues, const request *req);

typedef struct {
    int waiting, working;
} queue_load;
void queues_count(work_queues *queues, queue_load loads[QUEUE_COUNT]);

/* A queue with a worker that has made no progress during this many calls, or QUEUE_NONE. */
queue_id queues_find_stall(work_queues *queues, int calls);

typedef enum {
    CANCEL_WITHDRAWN, /* it had not begun, and is the caller's again */
    CANCEL_STOPPING,  /* its worker will stop soon, and hand it over as usual */
    CANCEL_TOO_LATE,  /* a write that has begun is seen through, so that its reply tells the truth about the disk */
} cancel_outcome;

cancel_outcome queues_cancel(work_queues *queues, request *req);

#endif
