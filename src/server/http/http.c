#include "server/http/http.h"

#include "server/http/exchange.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { SWEEP_MS = 100, CROWDED_IDLE_MS = 1000 };

/* Larger takes uploads no faster, and each kept-alive connection holds all of it. */
static const size_t CONNECTION_BYTES = (size_t)128 * 1024;

static void run_daemons(http_server *http)
{
    for (int i = 0; i < http->listeners.count; i++) {
        MHD_UNSIGNED_LONG_LONG wait_ms;
        MHD_run(http->daemons[i]);
        if (MHD_get_timeout(http->daemons[i], &wait_ms) == MHD_YES && wait_ms == 0)
            http_nudge(http);
    }
}

static void stop_daemons(http_server *http)
{
    for (int i = 0; i < MAX_LISTENERS && http->daemons[i]; i++)
        MHD_stop_daemon(http->daemons[i]);
    listeners_close(&http->listeners);
}

static void finish(http_server *http)
{
    exchange_sweep(http, true);
    queues_stop(http->server->queues);
    http->server->queues = NULL;
    run_daemons(http); /* sends the last replies; stopping with a connection still suspended would abort */
    for (int i = 0; i < http->listeners.count; i++)
        uv_close((uv_handle_t *)&http->ready[i], NULL);
    uv_close((uv_handle_t *)&http->more_to_do, NULL);
    uv_close((uv_handle_t *)&http->sweep, NULL);
    stop_daemons(http);
    linger_expire(&http->lingering, true);
}

static void run(http_server *http)
{
    uv_idle_stop(&http->more_to_do);
    run_daemons(http);
    if (http->stop_by_ms > 0 && (http->connected == 0 || monotonic_ms() > http->stop_by_ms))
        finish(http);
}

static void on_ready(uv_poll_t *ready, int status, int events)
{
    run(ready->data);
}

static void on_idle(uv_idle_t *more_to_do)
{
    run(more_to_do->data);
}

/* At the limit, idle connections give way to the clients that wait to be accepted. */
static void cut_idlers(http_server *http, struct MHD_Daemon *daemon)
{
    const server_config *config = &http->server->config;
    idlers_cut(&http->idlers, daemon, config->client_timeout_s * 1000, config->max_connections);
    if (http->stop_by_ms > 0)
        return;
    struct pollfd waiting = {MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_LISTEN_FD)->listen_fd, .events = POLLIN};
    if ((int)MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections >=
            config->max_connections &&
        poll(&waiting, 1, 0) > 0)
        idlers_cut(&http->idlers, daemon, CROWDED_IDLE_MS, 1 + config->max_connections / 8);
}

/* Running here also serves libmicrohttpd's own timeouts, which are whole seconds. */
static void on_sweep(uv_timer_t *sweep)
{
    http_server *http = sweep->data;
    exchange_sweep(http, false);
    for (int i = 0; i < http->listeners.count; i++)
        cut_idlers(http, http->daemons[i]);
    viewers_wake(&http->server->viewers);
    linger_expire(&http->lingering, false);
    run(http);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode event)
{
    http_server *http = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        idlers_open(&http->idlers, connection, state);
        return;
    }
    idlers_close(&http->idlers, state);
    http_nudge(http); /* at the limit, the listener is taken up again only at the start of the next run */
}

/* The usual decoder would let %00 cut a path or value short. Left as typed, it fails like any other bad text. */
static size_t unescape(void *context, struct MHD_Connection *connection, char *text)
{
    return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

/* `socket` may be -1, to try the settings out. */
static struct MHD_Daemon *start_daemon(http_server *http, const server_config *config, int socket, bool has_tls)
{
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)config->tls_certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)config->tls_key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (has_tls ? MHD_USE_TLS : 0) |
                     (socket < 0 ? MHD_USE_NO_LISTEN_SOCKET : 0);
    // clang-format off
    return MHD_start_daemon(flags, 0, NULL, NULL, exchange_advance, http,
        MHD_OPTION_ARRAY, has_tls ? tls : &tls[COUNT_OF(tls) - 1],
        MHD_OPTION_NOTIFY_COMPLETED, exchange_end, http,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, http,
        MHD_OPTION_UNESCAPE_CALLBACK, unescape, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)config->max_connections,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)config->client_timeout_s,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES,
        socket < 0 ? MHD_OPTION_END : MHD_OPTION_LISTEN_SOCKET, socket,
        MHD_OPTION_END);
    // clang-format on
}

percept_status http_check_tls(const server_config *config, percept_error *error)
{
    struct MHD_Daemon *probe = config->tls_key ? start_daemon(NULL, config, -1, true) : NULL;
    if (config->tls_key && !probe)
        return FAIL(error, PERCEPT_BAD_OPTION,
                    "tls-certificate and tls-key: expected a PEM certificate, and its own PEM key with no passphrase");
    if (probe)
        MHD_stop_daemon(probe);
    return PERCEPT_OK;
}

static percept_status start_daemons(http_server *http, percept_error *error)
{
    TRY(listeners_open(&http->server->config, &http->listeners, error));
    for (int i = 0; i < http->listeners.count; i++) {
        listener *own = &http->listeners.all[i];
        if (!(http->daemons[i] = start_daemon(http, &http->server->config, own->socket, own->has_tls)))
            return FAIL(error, PERCEPT_INTERNAL, "cannot start libmicrohttpd on %s", own->url);
        own->socket = -1;
    }
    return queues_start(http->loop, http->server->resources.pool, http->server->config.queue_length, exchange_answered,
                        &http->server->queues, error);
}

percept_status http_start(http_server *http, server *owner, uv_loop_t *loop, percept_error *error)
{
    http->server = owner;
    http->loop = loop;
    http->run_again = on_idle;
    TAILQ_INIT(&http->idlers);
    if (start_daemons(http, error) != PERCEPT_OK) {
        stop_daemons(http);
        return failure(error);
    }
    http->more_to_do.data = http->sweep.data = http;
    uv_idle_init(loop, &http->more_to_do);
    uv_timer_init(loop, &http->sweep);
    uv_timer_start(&http->sweep, on_sweep, 0, SWEEP_MS);
    for (int i = 0; i < http->listeners.count; i++) {
        http->ready[i].data = http;
        uv_poll_init(loop, &http->ready[i], MHD_get_daemon_info(http->daemons[i], MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
        uv_poll_start(&http->ready[i], UV_READABLE, on_ready);
    }
    return PERCEPT_OK;
}

void http_stop(http_server *http, double grace_s)
{
    if (!http->server->queues)
        return;
    if (http->stop_by_ms == 0) {
        run_daemons(http); /* takes in the clients that have connected already */
        run_daemons(http);
        for (int i = 0; i < http->listeners.count; i++)
            close(MHD_quiesce_daemon(http->daemons[i]));
        viewers_close(&http->server->viewers);
    }
    http->stop_by_ms = monotonic_ms() + grace_s * 1000;
    http_nudge(http);
}
