#include "server/http/listeners.h"

#include "core/error.h"
#include "core/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>
#include <uv.h>

static socklen_t size_of(const socket_address *address)
{
    sa_family_t family = address->any.sa_family;
    return family == AF_UNIX ? sizeof address->local : family == AF_INET6 ? sizeof address->v6 : sizeof address->v4;
}

/* A killed daemon leaves its socket's file behind. One that still answers, and any other file, is left alone. */
static void remove_if_stale(const socket_address *address)
{
    struct stat facts;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (lstat(address->local.sun_path, &facts) == 0 && S_ISSOCK(facts.st_mode) &&
        connect(probe, &address->any, size_of(address)) != 0 && errno == ECONNREFUSED)
        unlink(address->local.sun_path);
    close(probe);
}

static void describe(const socket_address *address, listener *own)
{
    char host[INET6_ADDRSTRLEN];
    bool v6 = address->any.sa_family == AF_INET6;
    if (address->any.sa_family == AF_UNIX) {
        snprintf(own->url, sizeof own->url, "unix:%.108s", address->local.sun_path);
        return;
    }
    uv_ip_name(&address->any, host, sizeof host);
    snprintf(own->url, sizeof own->url, v6 ? "%s://[%s]:%d" : "%s://%s:%d", own->has_tls ? "https" : "http", host,
             ntohs(v6 ? address->v6.sin6_port : address->v4.sin_port));
}

static percept_status bind_to(const socket_address *address, listener *own, percept_error *error)
{
    bool is_local = address->any.sa_family == AF_UNIX;
    describe(address, own);
    if (is_local)
        remove_if_stale(address);
    own->socket = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool is_bound = own->socket >= 0 &&
                    setsockopt(own->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                    bind(own->socket, &address->any, size_of(address)) == 0;
    own->path = is_bound && is_local ? address->local.sun_path : NULL;
    /* Nobody can connect before listen(), so the mode is set in time. */
    if (!is_bound || (own->path && chmod(own->path, 0660) != 0) || listen(own->socket, SOMAXCONN) != 0)
        return FAIL(error, PERCEPT_BUSY, "listen: cannot serve on %s: %m", own->url);
    return PERCEPT_OK;
}

static percept_status adopt(const server_config *config, listener *own, percept_error *error)
{
    socket_address address = {0};
    socklen_t size = sizeof address;
    if (sd_is_socket(own->socket, AF_UNSPEC, SOCK_STREAM, 1) <= 0 ||
        getsockname(own->socket, &address.any, &size) != 0 || fcntl(own->socket, F_SETFL, O_NONBLOCK) != 0)
        return FAIL(error, PERCEPT_BAD_OPTION, "systemd passed no listening stream; use ListenStream with Accept=no");
    own->has_tls = config->tls_key && address.any.sa_family != AF_UNIX;
    describe(&address, own);
    return config_check_exposure(config, &address, own->url, error);
}

percept_status listeners_open(const server_config *config, listener_set *set, percept_error *error)
{
    int passed = sd_listen_fds(true);
    if (passed < 0 || passed > MAX_LISTENERS)
        return FAIL(error, PERCEPT_BAD_OPTION, "systemd may pass at most %d sockets", MAX_LISTENERS);
    if (passed > 0)
        log_line("the sockets are systemd's, so the setting `listen` does not count");
    for (int i = 0; i < (passed ? passed : config->address_count); i++) {
        listener *own = &set->all[set->count++];
        *own = (listener){.socket = passed ? SD_LISTEN_FDS_START + i : -1};
        if (!passed)
            TRY(bind_to(&config->addresses[i], own, error));
        TRY(adopt(config, own, error));
    }
    return PERCEPT_OK;
}

void listeners_close(listener_set *set)
{
    for (; set->count > 0; set->count--) {
        const listener *own = &set->all[set->count - 1];
        if (own->socket >= 0)
            close(own->socket);
        if (own->path)
            unlink(own->path);
    }
}
