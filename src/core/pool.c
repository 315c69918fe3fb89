#include "core/pool.h"

#include "core/common.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>

/* A network's layers follow each other within microseconds, far less than waking a thread takes. */
static const double SPIN_MS = 0.2;

/* The time slice, and how long a thread may keep others waiting without a pause. After that it is taken to be in a
 * library's call, or behind a paused thread's lock, and its core goes to the next. */
enum { SLICE_MS = 3, OVERDUE_MS = 50 };

/* More threads may enter than there are cores. They then share them by fair queuing: the least virtual time is next. */
typedef struct time_share {
    TAILQ_ENTRY(time_share) link;
    double virtual_ms, since_ms;
    bool has_entered;
    atomic_bool has_core;
} time_share;

static _Thread_local time_share own;

struct percept_pool {
    int helper_count;
    pthread_t *helpers;

    pthread_mutex_t share_lock;
    pthread_cond_t core_changed;
    TAILQ_HEAD(, time_share) working, paused; /* by since_ms; by virtual_ms */
    atomic_int working_threads, paused_threads;
    double virtual_ms; /* what an equal share has come to */

    pthread_mutex_t owner; /* held by the thread whose loop is running */
    cpu_set_t cores;       /* that the pool's maker may use */
    int avoided_core;
    pool_work *work;
    void *context;
    int part_count;
    atomic_int unclaimed, unfinished;

    pthread_mutex_t sleep_lock;
    pthread_cond_t wake;
    bool stopping;
};

/* Runs one part of the current loop, if any is left. A claimed part keeps the loop's fields in place. */
static bool run_one_part(percept_pool *pool)
{
    int left = atomic_load(&pool->unclaimed);
    do {
        if (left == 0)
            return false;
    } while (!atomic_compare_exchange_weak(&pool->unclaimed, &left, left - 1));
    pool->work(pool->context, (pool_part){pool->part_count - left, pool->part_count});
    atomic_fetch_sub(&pool->unfinished, 1);
    return true;
}

static void *help(void *argument)
{
    percept_pool *pool = argument;
    for (bool stopping = false; !stopping;) {
        for (double last_work = monotonic_ms(); monotonic_ms() - last_work < SPIN_MS;) {
            if (run_one_part(pool))
                last_work = monotonic_ms();
            else
                sched_yield();
        }
        pthread_mutex_lock(&pool->sleep_lock);
        while (!pool->stopping && atomic_load(&pool->unclaimed) == 0)
            pthread_cond_wait(&pool->wake, &pool->sleep_lock);
        stopping = pool->stopping;
        pthread_mutex_unlock(&pool->sleep_lock);
    }
    return NULL;
}

percept_pool *percept_pool_create(int threads)
{
    percept_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->avoided_core = -1;
    sched_getaffinity(0, sizeof pool->cores, &pool->cores);
    TAILQ_INIT(&pool->working);
    TAILQ_INIT(&pool->paused);
    pthread_mutex_init(&pool->share_lock, NULL);
    pthread_cond_init(&pool->core_changed, NULL);
    pthread_mutex_init(&pool->owner, NULL);
    pthread_mutex_init(&pool->sleep_lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
    pool->helpers = calloc(MAX(threads, 1), sizeof *pool->helpers);
    for (; pool->helper_count < threads - 1; pool->helper_count++) {
        if (!pool->helpers || pthread_create(&pool->helpers[pool->helper_count], NULL, help, pool) != 0) {
            percept_pool_destroy(pool);
            return NULL;
        }
    }
    return pool;
}

void percept_pool_destroy(percept_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->sleep_lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->sleep_lock);
    for (int i = 0; i < pool->helper_count; i++)
        pthread_join(pool->helpers[i], NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->sleep_lock);
    pthread_mutex_destroy(&pool->owner);
    pthread_cond_destroy(&pool->core_changed);
    pthread_mutex_destroy(&pool->share_lock);
    free(pool->helpers);
    free(pool);
}

int pool_threads(const percept_pool *pool)
{
    return pool ? pool->helper_count + 1 : 1;
}

static void release_core(percept_pool *pool, time_share *holder)
{
    double used_ms = MIN(monotonic_ms() - holder->since_ms, OVERDUE_MS);
    holder->virtual_ms += used_ms;
    holder->has_core = false;
    pool->virtual_ms += used_ms / (pool->working_threads-- + pool->paused_threads);
    TAILQ_REMOVE(&pool->working, holder, link);
    pthread_cond_broadcast(&pool->core_changed);
}

static void acquire_core(percept_pool *pool)
{
    time_share *later = TAILQ_FIRST(&pool->paused);
    while (later && later->virtual_ms <= own.virtual_ms)
        later = TAILQ_NEXT(later, link);
    if (later)
        TAILQ_INSERT_BEFORE(later, &own, link);
    else
        TAILQ_INSERT_TAIL(&pool->paused, &own, link);
    pool->paused_threads++;
    while (pool->working_threads == pool_threads(pool) || TAILQ_FIRST(&pool->paused) != &own) {
        double until_ms = monotonic_ms() + OVERDUE_MS;
        struct timespec until = {(time_t)(until_ms / 1000), (long)((int64_t)until_ms % 1000 * 1000000)};
        if (pthread_cond_clockwait(&pool->core_changed, &pool->share_lock, CLOCK_MONOTONIC, &until) != 0 &&
            pool->working_threads == pool_threads(pool) && TAILQ_FIRST(&pool->paused) == &own)
            release_core(pool, TAILQ_FIRST(&pool->working));
    }
    TAILQ_REMOVE(&pool->paused, &own, link);
    TAILQ_INSERT_TAIL(&pool->working, &own, link);
    pool->paused_threads--;
    pool->working_threads++;
    own.since_ms = monotonic_ms();
    own.has_core = true;
    pthread_cond_broadcast(&pool->core_changed);
}

static void change_share(percept_pool *pool, bool wants_core)
{
    pthread_mutex_lock(&pool->share_lock);
    if (own.has_core)
        release_core(pool, &own);
    if (!own.has_entered)
        own.virtual_ms = pool->virtual_ms;
    if ((own.has_entered = wants_core))
        acquire_core(pool);
    pthread_mutex_unlock(&pool->share_lock);
}

void pool_enter(percept_pool *pool)
{
    if (pool)
        change_share(pool, true);
}

void pool_leave(percept_pool *pool)
{
    if (pool)
        change_share(pool, false);
}

void pool_yield(percept_pool *pool)
{
    if (pool && own.has_entered &&
        (!own.has_core || (pool->paused_threads > 0 && monotonic_ms() - own.since_ms > SLICE_MS)))
        change_share(pool, true);
}

/* After a pause, Linux at times wakes a helper on its waker's core, and leaves both there for a whole request. */
static void keep_helpers_off_this_core(percept_pool *pool)
{
    int core = sched_getcpu();
    if (core == pool->avoided_core || core < 0)
        return;
    pool->avoided_core = core;
    cpu_set_t others = pool->cores;
    CPU_CLR(core, &others);
    for (int i = 0; CPU_COUNT(&others) > 0 && i < pool->helper_count; i++)
        pthread_setaffinity_np(pool->helpers[i], sizeof others, &others);
}

void pool_run(percept_pool *pool, int64_t max_parts, pool_work *work, void *context)
{
    int working = pool ? atomic_load(&pool->working_threads) : 1;
    int parts = (int)MIN(max_parts, pool_threads(pool) - MAX(working - 1, 0));
    if (parts < 2 || pthread_mutex_trylock(&pool->owner) != 0) {
        work(context, (pool_part){0, 1});
        return;
    }
    keep_helpers_off_this_core(pool);
    pool->work = work;
    pool->context = context;
    pool->part_count = parts;
    atomic_store(&pool->unfinished, parts);
    atomic_store(&pool->unclaimed, parts);
    pthread_mutex_lock(&pool->sleep_lock);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->sleep_lock);
    while (atomic_load(&pool->unfinished) > 0) {
        if (!run_one_part(pool))
            sched_yield();
    }
    pthread_mutex_unlock(&pool->owner);
}
