/* Tells systemd that the daemon lives, for as long as the loop turns and every busy worker makes progress. */
#ifndef SERVER_WATCHDOG_H
#define SERVER_WATCHDOG_H

#include "server/server.h"

#include <uv.h>

/* Always makes the timer, which the caller closes. It runs only under a watchdog, and never keeps the loop alive. */
void watchdog_start(uv_timer_t *timer, server *owner, uv_loop_t *loop);

#endif
