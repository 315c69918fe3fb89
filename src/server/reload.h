/* SIGHUP loads every model afresh on another thread. Requests keep the catalogue that they began with, and the new one
 * takes over only if it is sound. */
#ifndef SERVER_RELOAD_H
#define SERVER_RELOAD_H

#include "server/server.h"

#include <uv.h>

/* Starts zeroed, but for the server, and outlives the loop's run. */
typedef struct {
    server *server;
    uv_work_t work;
    model_catalogue *fresh;
    percept_error problem;
    int listener; /* for `perceptd --reload`, or -1 */
    uv_poll_t asked;
    bool is_running, is_wanted_again, owes_answer;
} model_reload;

/* Around the loop's run. */
void reload_listen(model_reload *reload, uv_loop_t *loop);
void reload_stop_listening(model_reload *reload);

void reload_start(model_reload *reload, uv_loop_t *loop);

#endif
