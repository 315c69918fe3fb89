#include "server/http/linger.h"

#include "core/common.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { LINGER_MS = 5000, MAX_SOCKETS = 256, DISCARD_BYTES = 1 << 18 };

struct lingering_socket {
    uv_poll_t poll;
    LIST_ENTRY(lingering_socket) link;
    linger_set *set;
    int socket;
    double until_ms;
};

static void free_socket(uv_handle_t *poll)
{
    struct lingering_socket *kept = poll->data;
    close(kept->socket);
    free(kept);
}

static void let_go(struct lingering_socket *kept)
{
    LIST_REMOVE(kept, link);
    kept->set->count--;
    uv_close((uv_handle_t *)&kept->poll, free_socket);
}

static void drain(uv_poll_t *poll, int status, int events)
{
    static char discarded[DISCARD_BYTES];
    struct lingering_socket *kept = poll->data;
    ssize_t count = status == 0 ? recv(kept->socket, discarded, sizeof discarded, MSG_DONTWAIT) : 0;
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        let_go(kept);
}

void linger_keep(linger_set *set, uv_loop_t *loop, int socket)
{
    struct lingering_socket *kept = set->count < MAX_SOCKETS ? malloc(sizeof *kept) : NULL;
    if (!kept)
        return;
    *kept = (struct lingering_socket){
        .set = set, .socket = fcntl(socket, F_DUPFD_CLOEXEC, 0), .until_ms = monotonic_ms() + LINGER_MS};
    kept->poll.data = kept;
    if (kept->socket < 0 || uv_poll_init(loop, &kept->poll, kept->socket) != 0) {
        free_socket((uv_handle_t *)&kept->poll);
        return;
    }
    LIST_INSERT_HEAD(&set->sockets, kept, link);
    set->count++;
    uv_poll_start(&kept->poll, UV_READABLE, drain);
}

void linger_expire(linger_set *set, bool all)
{
    double now = monotonic_ms();
    for (struct lingering_socket *kept = LIST_FIRST(&set->sockets), *next; kept; kept = next) {
        next = LIST_NEXT(kept, link);
        if (all || now > kept->until_ms)
            let_go(kept);
    }
}
