/* The routes of the service's tasks and resources, and the daemon's own. */
#ifndef SERVER_ROUTES_H
#define SERVER_ROUTES_H

#include "server/server.h"
#include "service/reply.h"

extern const route backup_routes[], result_routes[], saved_result_routes[], operating_routes[], web_routes[];

/* Fills the server's routes. Their text lasts as long as its settings. */
percept_status router_start(server *owner, percept_error *error);

/* Sets the request's route and names. If the path exists under other methods only, lists them in `allowed`. */
percept_status router_find(request *req, const char *method, const char *path, char *allowed, size_t allowed_size,
                           percept_error *error);

/* openapi.c */
percept_status handle_openapi(request *req);

#endif
