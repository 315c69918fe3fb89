/* Shares the cores between jobs, and spreads one job's loops over idle ones.
 * Every function accepts a NULL pool, which has one thread. */
#ifndef CORE_POOL_H
#define CORE_POOL_H

#include <percept/job.h>
#include <stdint.h>

/* One of the equal parts into which a loop is cut. */
typedef struct {
    int index, count;
} pool_part;

enum { POOL_MIN_ROWS = 16 }; /* of a picture, for a part to be worth handing over */

typedef void pool_work(void *context, pool_part part);

/* The first item of `part` out of `total`, and the one after its last. */
static inline int64_t part_begin(pool_part part, int64_t total)
{
    return total * part.index / part.count;
}

static inline int64_t part_end(pool_part part, int64_t total)
{
    return total * (part.index + 1) / part.count;
}

int pool_threads(const percept_pool *pool);

/* Bracket a thread's time at work. Entering waits for a core, and the pool lends only those that nobody is using. */
void pool_enter(percept_pool *pool);
void pool_leave(percept_pool *pool);
/* Where a thread that has entered may pause, for one that has had less time. */
void pool_yield(percept_pool *pool);

/* Calls `work` for each of up to `max_parts` parts, one per free core, and returns when all are done. */
void pool_run(percept_pool *pool, int64_t max_parts, pool_work *work, void *context);

#endif
