/* A request as the daemon sees it. */
#ifndef SERVER_REQUEST_H
#define SERVER_REQUEST_H

#include "server/server.h"

/* Reads the form, if the route takes one. Query options are assigned before. */
percept_status request_read_form(request *req, const char *content_type);

#endif
