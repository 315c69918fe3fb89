#include "server/watchdog.h"

#include "core/log.h"

#include <systemd/sd-daemon.h>

enum { TICKS_A_PERIOD = 4, STALLED_TICKS = 2 };

static void tick(uv_timer_t *timer)
{
    const server *owner = timer->data;
    queue_id stalled = owner->queues ? queues_find_stall(owner->queues, STALLED_TICKS) : QUEUE_NONE;
    if (stalled != QUEUE_NONE)
        log_at(LOG_ERR, "a worker for %s makes no progress, so the watchdog is not fed", queue_names[stalled]);
    else
        sd_notify(false, "WATCHDOG=1");
}

void watchdog_start(uv_timer_t *timer, server *owner, uv_loop_t *loop)
{
    uint64_t microseconds;
    uv_timer_init(loop, timer);
    uv_unref((uv_handle_t *)timer);
    timer->data = owner;
    if (sd_watchdog_enabled(false, &microseconds) > 0)
        uv_timer_start(timer, tick, 0, microseconds / 1000 / TICKS_A_PERIOD + 1);
}
