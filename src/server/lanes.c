#include "server/lanes.h"

#include "core/pool.h"
#include "server/http/reply.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

TAILQ_HEAD(request_queue, request);

const char *const lane_names[] = {"loop",    "write", "read",       "files",     "grasp", "place",
                                  "segment", "pose",  "affordance", "collision", "pick",  NULL};

typedef struct {
    work_lanes *all;
    bool computes; /* its workers count as busy cores */
    struct request_queue waiting, working;
    int load; /* requests waiting or being worked on */
    pthread_cond_t wake;
    pthread_t *workers;
    int worker_count;
    bool stopping;
} lane;

struct work_lanes {
    const server *owner;
    void (*done)(request *req);
    uv_async_t answered;
    pthread_mutex_t lock;
    lane lanes[LANE_COUNT];
    struct request_queue finished;
};

static void enqueue(work_lanes *all, request *req, lane_id id)
{
    lane *to = &all->lanes[req->lane = id];
    to->load++;
    req->is_queued = true;
    TAILQ_INSERT_TAIL(&to->waiting, req, link);
    pthread_cond_signal(&to->wake);
}

/* The first request in the queue, and those right behind it that can share its commit. */
static int take_batch(lane *own, request **batch)
{
    int count = 0;
    for (request *req; count < REQUEST_MAX_BATCH && (req = TAILQ_FIRST(&own->waiting));) {
        if (count > 0 &&
            !(req->is_committing && req->route == batch[0]->route && strcmp(req->names[0], batch[0]->names[0]) == 0))
            break;
        TAILQ_REMOVE(&own->waiting, req, link);
        TAILQ_INSERT_TAIL(&own->working, req, link);
        req->is_queued = false;
        req->still_ticks = 0;
        batch[count++] = req;
    }
    return count;
}

static void *work(void *argument)
{
    lane *own = argument;
    work_lanes *all = own->all;
    percept_pool *pool = own->computes ? all->owner->resources.pool : NULL;
    pthread_mutex_lock(&all->lock);
    while (!own->stopping || !TAILQ_EMPTY(&own->waiting)) {
        request *batch[REQUEST_MAX_BATCH];
        int count = take_batch(own, batch);
        if (count == 0) {
            pthread_cond_wait(&own->wake, &all->lock);
            continue;
        }
        pthread_mutex_unlock(&all->lock);

        bool to_commit = false;
        pool_enter(pool);
        json_begin();
        if (batch[0]->is_committing)
            batch[0]->route->commit(batch, count);
        else
            to_commit = request_handle(batch[0]);
        pool_leave(pool);

        pthread_mutex_lock(&all->lock);
        own->load -= count;
        for (int i = 0; i < count; i++)
            TAILQ_REMOVE(&own->working, batch[i], link);
        /* Jobs are cancelled under this lock, so a client that was told "dropped" never has its work stored. */
        if (to_commit && !batch[0]->job->cancelled) {
            batch[0]->is_committing = true;
            enqueue(all, batch[0], LANE_WRITE);
            continue;
        }
        for (int i = 0; i < count; i++)
            TAILQ_INSERT_TAIL(&all->finished, batch[i], link);
        uv_async_send(&all->answered);
    }
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

static void hand_over(uv_async_t *answered)
{
    work_lanes *all = answered->data;
    for (;;) {
        pthread_mutex_lock(&all->lock);
        request *req = TAILQ_FIRST(&all->finished);
        if (req)
            TAILQ_REMOVE(&all->finished, req, link);
        pthread_mutex_unlock(&all->lock);
        if (!req)
            return;
        all->done(req);
    }
}

static bool start_workers(lane *own, int count)
{
    if (!(own->workers = calloc(count, sizeof *own->workers)))
        return false;
    while (own->worker_count < count && pthread_create(&own->workers[own->worker_count], NULL, work, own) == 0)
        own->worker_count++;
    return own->worker_count == count;
}

percept_status lanes_start(uv_loop_t *loop, const server *owner, void (*done)(request *req), work_lanes **lanes,
                           percept_error *error)
{
    work_lanes *all = calloc(1, sizeof *all);
    if (!all || uv_async_init(loop, &all->answered, hand_over) != 0) {
        free(all);
        return FAIL(error, PERCEPT_NO_MEMORY, "cannot create the work queues");
    }
    all->owner = owner;
    all->done = done;
    all->answered.data = all;
    pthread_mutex_init(&all->lock, NULL);
    TAILQ_INIT(&all->finished);
    bool started = true;
    for (int id = LANE_WRITE; id < LANE_COUNT; id++) {
        lane *own = &all->lanes[id];
        *own = (lane){all, .computes = id >= LANE_GRASP};
        TAILQ_INIT(&own->waiting);
        TAILQ_INIT(&own->working);
        pthread_cond_init(&own->wake, NULL);
        started = started && start_workers(own, own->computes ? owner->config.threads : 1);
    }
    if (!started) {
        lanes_stop(all);
        return FAIL(error, PERCEPT_NO_MEMORY, "cannot start the worker threads");
    }
    *lanes = all;
    return PERCEPT_OK;
}

static void free_lanes(uv_handle_t *answered)
{
    work_lanes *all = answered->data;
    pthread_mutex_destroy(&all->lock);
    free(all);
}

void lanes_stop(work_lanes *all)
{
    /* The writer goes last, since the others hand work to it. */
    for (lane *own = all->lanes + LANE_COUNT - 1; own >= all->lanes + LANE_WRITE; own--) {
        pthread_mutex_lock(&all->lock);
        own->stopping = true;
        pthread_mutex_unlock(&all->lock);
        pthread_cond_broadcast(&own->wake);
        for (int i = 0; i < own->worker_count; i++)
            pthread_join(own->workers[i], NULL);
        pthread_cond_destroy(&own->wake);
        free(own->workers);
    }
    hand_over(&all->answered);
    uv_close((uv_handle_t *)&all->answered, free_lanes);
}

percept_status lanes_check_room(work_lanes *all, request *req)
{
    const lane *own = &all->lanes[req->route->lane];
    pthread_mutex_lock(&all->lock);
    int load = own->load + (req->route->commit ? all->lanes[LANE_WRITE].load : 0);
    bool full = load >= own->worker_count + all->owner->config.queue_length;
    pthread_mutex_unlock(&all->lock);
    return full ? JOB_FAIL(req->job, PERCEPT_BUSY, "the queue for %s is full; try again shortly", req->route->path)
                : PERCEPT_OK;
}

static bool is_waiting(const request *req)
{
    return req->is_queued && !req->is_committing;
}

void lanes_submit(work_lanes *all, request *req, request *replaced)
{
    pthread_mutex_lock(&all->lock);
    enqueue(all, req, req->route->lane);
    if (replaced && is_waiting(replaced)) {
        TAILQ_REMOVE(&all->lanes[req->lane].waiting, req, link);
        TAILQ_INSERT_BEFORE(replaced, req, link);
    }
    pthread_mutex_unlock(&all->lock);
}

bool lanes_is_waiting(work_lanes *all, const request *req)
{
    pthread_mutex_lock(&all->lock);
    bool waits = is_waiting(req);
    pthread_mutex_unlock(&all->lock);
    return waits;
}

void lanes_count(work_lanes *all, lane_load loads[LANE_COUNT])
{
    pthread_mutex_lock(&all->lock);
    for (int id = LANE_WRITE; id < LANE_COUNT; id++) {
        loads[id] = (lane_load){.waiting = all->lanes[id].load};
        for (const request *req = TAILQ_FIRST(&all->lanes[id].working); req; req = TAILQ_NEXT(req, link))
            loads[id] = (lane_load){loads[id].waiting - 1, loads[id].working + 1};
    }
    pthread_mutex_unlock(&all->lock);
}

const char *lanes_find_stall(work_lanes *all, int calls)
{
    const char *stalled = NULL;
    pthread_mutex_lock(&all->lock);
    for (int id = LANE_WRITE; id < LANE_COUNT; id++) {
        /* SQLite may take minutes over one step of a large file's export. */
        for (request *req = id == LANE_FILES ? NULL : TAILQ_FIRST(&all->lanes[id].working); req;
             req = TAILQ_NEXT(req, link)) {
            req->still_ticks = atomic_exchange(&req->job->has_progressed, false) ? 0 : req->still_ticks + 1;
            stalled = req->still_ticks >= calls ? lane_names[id] : stalled;
        }
    }
    pthread_mutex_unlock(&all->lock);
    return stalled;
}

lanes_outcome lanes_cancel(work_lanes *all, request *req)
{
    pthread_mutex_lock(&all->lock);
    lanes_outcome outcome = req->is_queued            ? LANES_WITHDRAWN
                            : req->lane == LANE_WRITE ? LANES_TOO_LATE
                                                      : LANES_STOPPING;
    if (outcome == LANES_WITHDRAWN) {
        TAILQ_REMOVE(&all->lanes[req->lane].waiting, req, link);
        all->lanes[req->lane].load--;
        req->is_queued = false;
    } else if (outcome == LANES_STOPPING) {
        percept_job_cancel(req->job);
    }
    pthread_mutex_unlock(&all->lock);
    return outcome;
}
