/* Who may call the daemon. */
#ifndef SERVER_HTTP_ACCESS_H
#define SERVER_HTTP_ACCESS_H

#include "server/config.h"

/* A request's method and headers; NULL where absent. */
typedef struct {
    const char *method, *host, *origin, *authorization;
} access_headers;

percept_status access_check(const server_config *config, const access_headers *headers, bool is_public,
                            percept_error *error);

bool access_lists_origin(const server_config *config, const char *origin);

#endif
