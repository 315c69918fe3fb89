/* Connections that wait for their client: silent ones, and those whose headers or body come a byte at a time, which
 * libmicrohttpd never times out. Everything here runs on the loop thread. */
#ifndef SERVER_HTTP_IDLERS_H
#define SERVER_HTTP_IDLERS_H

#include <microhttpd.h>
#include <stdbool.h>
#include <sys/queue.h>

/* Needs TAILQ_INIT. The longest idle is first. */
typedef TAILQ_HEAD(idler_list, idler) idler_list;

/* For libmicrohttpd's notices of a connection's start and end, with their state. */
void idlers_open(idler_list *list, struct MHD_Connection *connection, void **state);
void idlers_close(idler_list *list, void **state);

void idlers_mark(idler_list *list, struct MHD_Connection *connection, bool is_idle);
/* Enough bytes of a body start its idleness afresh. */
void idlers_count_bytes(idler_list *list, struct MHD_Connection *connection, size_t size);

/* Cuts up to `most` of one daemon's connections that have been idle for longer than this. */
void idlers_cut(idler_list *list, const struct MHD_Daemon *daemon, double idle_ms, int most);

#endif
