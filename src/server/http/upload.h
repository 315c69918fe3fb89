/* A request's body, gathered within its limit and charged to the budget before it is stored. */
#ifndef SERVER_HTTP_UPLOAD_H
#define SERVER_HTTP_UPLOAD_H

#include "server/request.h"

/* Starts zeroed, which takes no body at all. */
typedef struct {
    char *bytes;
    size_t size, capacity, limit;
    size_t discarded;
    percept_budget *budget;
} upload;

/* `content_length` is NULL when the size is not known in advance. */
percept_status upload_start(upload *body, const request *req, const char *content_length, percept_error *error);

/* No reply can be sent in the middle of a body, so after a failure the rest is discarded and the error
 * waits. False once so much has been discarded that the connection should be dropped. */
bool upload_append(upload *body, const char *bytes, size_t size, percept_error *error);

void upload_clear(upload *body);

#endif
