/* A signal cannot carry an answer back, so `perceptd --reload PID` asks through a socket in $RUNTIME_DIRECTORY.
 * To connect is to ask, and the reply is the outcome. */
#ifndef SERVER_RELOAD_SOCKET_H
#define SERVER_RELOAD_SOCKET_H

#include "core/error.h"

/* A listening socket, or -1 where there is no such folder. */
int reload_socket_open(void);
void reload_socket_close(int listener);

/* Tells the client that has waited longest. `problem` is NULL after a success. */
void reload_socket_answer(int listener, const char *problem);

/* In the client: has that process reload, and gives its outcome. */
percept_status reload_socket_ask(int pid, percept_error *error);

#endif
