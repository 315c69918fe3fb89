/* What the routes of cameras, objects and other named documents of state.db share. */
#ifndef SERVER_ROUTES_DOCUMENTS_H
#define SERVER_ROUTES_DOCUMENTS_H

#include "server/request.h"

/* Stores the reply that has been made, since nothing may fail once a document is stored. */
percept_status document_put_reply(request *req, const char *kind, const percept_file *attachment);

percept_status document_get(request *req, const char *kind);
percept_status document_delete(request *req, const char *kind);

/* For a route with the paging table. The list's key is the last part of the route's path. */
percept_status document_list(request *req, const char *kind);

#endif
