/* Closing a socket with unread data resets it, and a client still sending its upload then loses the refusal
 * that was meant for it. So such a socket is kept, and drained, for a few seconds. */
#ifndef SERVER_HTTP_LINGER_H
#define SERVER_HTTP_LINGER_H

#include <stdbool.h>
#include <sys/queue.h>
#include <uv.h>

/* Starts zeroed. */
typedef struct {
    LIST_HEAD(, lingering_socket) sockets;
    int count;
} linger_set;

/* Keeps a duplicate of the socket, unless too many are kept already. */
void linger_keep(linger_set *set, uv_loop_t *loop, int socket);

/* Closes those whose time is up or, with `all`, every one. */
void linger_expire(linger_set *set, bool all);

#endif
