#include "server/http/idlers.h"

#include "core/common.h"
#include "server/http/connection.h"

#include <stdlib.h>

/* A body that brings less than this is as good as silent. */
enum { PROGRESS_BYTES = 16 * 1024 };

struct idler {
    TAILQ_ENTRY(idler) link;
    struct MHD_Connection *connection;
    double since_ms;
    size_t received; /* since then */
    bool is_idle;
};

static void set_idle(idler_list *list, struct idler *own, bool is_idle)
{
    if (!own)
        return;
    if (own->is_idle)
        TAILQ_REMOVE(list, own, link);
    if ((own->is_idle = is_idle))
        TAILQ_INSERT_TAIL(list, own, link);
    own->since_ms = monotonic_ms();
    own->received = 0;
}

static struct idler *idler_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void idlers_open(idler_list *list, struct MHD_Connection *connection, void **state)
{
    struct idler *own = *state = calloc(1, sizeof *own);
    if (own)
        own->connection = connection;
    else
        connection_cut(connection);
    set_idle(list, own, true);
}

void idlers_close(idler_list *list, void **state)
{
    set_idle(list, *state, false);
    free(*state);
}

void idlers_mark(idler_list *list, struct MHD_Connection *connection, bool is_idle)
{
    set_idle(list, idler_of(connection), is_idle);
}

void idlers_count_bytes(idler_list *list, struct MHD_Connection *connection, size_t size)
{
    struct idler *own = idler_of(connection);
    if (own && own->is_idle && (own->received += size) >= PROGRESS_BYTES)
        set_idle(list, own, true);
}

void idlers_cut(idler_list *list, const struct MHD_Daemon *daemon, double idle_ms, int most)
{
    double latest = monotonic_ms() - idle_ms;
    for (struct idler *own = TAILQ_FIRST(list), *next; own && own->since_ms < latest && most > 0; own = next) {
        next = TAILQ_NEXT(own, link);
        if (MHD_get_connection_info(own->connection, MHD_CONNECTION_INFO_DAEMON)->daemon != daemon)
            continue;
        connection_cut(own->connection);
        set_idle(list, own, false);
        most--;
    }
}
