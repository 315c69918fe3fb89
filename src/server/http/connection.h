/* What libmicrohttpd does not tell of a connection. */
#ifndef SERVER_HTTP_CONNECTION_H
#define SERVER_HTTP_CONNECTION_H

#include <microhttpd.h>
#include <poll.h>
#include <stdbool.h>

static inline int connection_socket(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

/* Also true of a client that has closed only its sending side. */
static inline bool connection_has_left(struct MHD_Connection *connection)
{
    struct pollfd watch = {connection_socket(connection), .events = POLLRDHUP};
    return poll(&watch, 1, 0) > 0;
}

/* The library then ends it as it would any broken one. */
static inline void connection_cut(struct MHD_Connection *connection)
{
    shutdown(connection_socket(connection), SHUT_RDWR);
}

#endif
