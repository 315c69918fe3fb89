/* multipart/form-data (RFC 7578), read in place. libmicrohttpd's reader copies every part, and reports
 * success for a form that it has not understood. */
#ifndef SERVER_HTTP_MULTIPART_H
#define SERVER_HTTP_MULTIPART_H

#include <percept/error.h>
#include <stdbool.h>
#include <stddef.h>

typedef percept_status multipart_visitor(void *context, const char *name, const char *bytes, size_t size);

/* `content_type` may be NULL. */
bool multipart_is_form(const char *content_type);

percept_status multipart_parse(const char *content_type, const char *body, size_t size, multipart_visitor *visit,
                               void *context, percept_error *error);

#endif
