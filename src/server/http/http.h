/* libmicrohttpd, driven by the libuv loop. */
#ifndef SERVER_HTTP_HTTP_H
#define SERVER_HTTP_HTTP_H

#include "server/http/idlers.h"
#include "server/http/linger.h"
#include "server/http/listeners.h"
#include "server/http/upload.h"

#include <microhttpd.h>

typedef struct {
    server *server;
    uv_loop_t *loop;
    listener_set listeners;
    struct MHD_Daemon *daemons[MAX_LISTENERS]; /* one for each, since TLS is all or nothing to a daemon */
    uv_poll_t ready[MAX_LISTENERS];
    uv_idle_t more_to_do;
    uv_idle_cb run_again;
    uv_timer_t sweep;
    LIST_HEAD(, exchange) exchanges; /* those that have a connection, or work in a queue */
    int connected;                   /* how many have the first */
    idler_list idlers;
    upload_list uploads;
    linger_set lingering;
    double stop_by_ms; /* 0 while serving */
} http_server;

/* Whether the key and the certificate, if there are any, can be served. */
percept_status http_check_tls(const server_config *config, percept_error *error);

/* `http` starts zeroed, and outlives the loop's run. */
percept_status http_start(http_server *http, server *owner, uv_loop_t *loop, percept_error *error);

/* Stops listening. Once every waiting client is answered, or after `grace_s`, it closes all its handles. */
void http_stop(http_server *http, double grace_s);

/* Has libmicrohttpd run again soon, since resuming a connection does not wake it. An idle handle does so, because a
 * timer that re-arms itself at 0 ms starves the rest of the loop. */
static inline void http_nudge(http_server *http)
{
    if (!uv_is_closing((uv_handle_t *)&http->more_to_do))
        uv_idle_start(&http->more_to_do, http->run_again);
}

#endif
