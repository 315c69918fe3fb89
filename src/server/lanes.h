/* Bounded queues with their worker threads. Every function is called on the loop thread. */
#ifndef SERVER_LANES_H
#define SERVER_LANES_H

#include "server/request.h"

#include <uv.h>

typedef struct work_lanes work_lanes;

/* `done` is called on the loop thread for each request that a worker has answered. */
percept_status lanes_start(uv_loop_t *loop, const server *owner, void (*done)(request *req), work_lanes **lanes,
                           percept_error *error);

/* Waits for the workers and hands over their last answers. The memory goes once the loop has run again. */
void lanes_stop(work_lanes *lanes);

/* Fails with PERCEPT_BUSY while the request's lane is full. */
percept_status lanes_check_room(work_lanes *lanes, request *req);
/* Puts it last in its queue or, if `replaced` still waits there, next to that one, which the caller then cancels. */
void lanes_submit(work_lanes *lanes, request *req, request *replaced);
bool lanes_is_waiting(work_lanes *lanes, const request *req);

typedef struct {
    int waiting, working;
} lane_load;
void lanes_count(work_lanes *lanes, lane_load loads[LANE_COUNT]);

/* The name of a lane with a worker that has made no progress during this many calls, or NULL. */
const char *lanes_find_stall(work_lanes *lanes, int calls);

typedef enum {
    LANES_WITHDRAWN, /* it had not begun, and is the caller's again */
    LANES_STOPPING,  /* its worker will stop soon, and hand it over as usual */
    LANES_TOO_LATE,  /* a write that has begun is seen through, so that its reply tells the truth about the disk */
} lanes_outcome;

lanes_outcome lanes_cancel(work_lanes *lanes, request *req);

#endif
