/* A URL's query, as a request's options. */
#ifndef SERVER_HTTP_QUERY_H
#define SERVER_HTTP_QUERY_H

#include "core/option.h"

#include <microhttpd.h>

/* A list is `a=1,2`, or `a=1&a=2`, which is how many HTTP libraries and generated clients write one. */
percept_status query_read(struct MHD_Connection *connection, option_set *options);

#endif
