/* The sockets that the daemon serves on: those of the settings, or those that systemd passed. */
#ifndef SERVER_HTTP_LISTENERS_H
#define SERVER_HTTP_LISTENERS_H

#include "server/config.h"

typedef struct {
    int socket; /* -1 once another owns it */
    bool has_tls;
    const char *path; /* of a Unix socket that this process made, or NULL */
    char url[128];
} listener;

typedef struct {
    listener all[MAX_LISTENERS];
    int count;
} listener_set;

/* Call listeners_close whatever the outcome. */
percept_status listeners_open(const server_config *config, listener_set *set, percept_error *error);
void listeners_close(listener_set *set);

#endif
