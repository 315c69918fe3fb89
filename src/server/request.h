/* A request as the daemon sees it. */
#ifndef SERVER_REQUEST_H
#define SERVER_REQUEST_H

#include "server/server.h"

/* Reads the form, if the route takes one. Query options are assigned before. */
percept_status request_read_form(request *req, const char *content_type);

/* One part of a form: a file, which must outlive the request, or an option. */
percept_status request_take_part(void *context, const char *name, const char *bytes, size_t size);

#endif
