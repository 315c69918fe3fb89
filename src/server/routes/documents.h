/* What the routes of cameras, objects and other named documents of state.db share. Each route names its `kind`. */
#ifndef SERVER_ROUTES_DOCUMENTS_H
#define SERVER_ROUTES_DOCUMENTS_H

#include "server/request.h"

/* Stores the reply that has been made, since nothing may fail once a document is stored. */
percept_status document_put_reply(request *req, const percept_file *attachment);

percept_status document_get(request *req);
percept_status document_delete(request *req);

/* For a route with the paging table. The list's key is the last part of the route's path. */
percept_status document_list(request *req);

#endif
