/* One request's life on the loop thread. exchange.c admits it and receives its body, waiting.c follows it through its
 * queue, and respond.c sends the reply. */
#ifndef SERVER_HTTP_EXCHANGE_H
#define SERVER_HTTP_EXCHANGE_H

#include "server/http/http.h"
#include "server/http/upload.h"

typedef struct exchange {
    request request; /* first, so that a request leads back to its exchange */
    http_server *http;
    struct MHD_Connection *connection; /* NULL once it is gone */
    LIST_ENTRY(exchange) link;
    enum { RECEIVING, SPOOLING, WAITING, ANSWERED } phase; /* the middle two suspend the connection */
    upload upload;
    uv_timer_t deadline;
    reply reply; /* apart from the request's own, which a worker may be writing after the deadline */
    char allowed_methods[48];
    char summary[200], tag[260]; /* for the log: the method and the path; the client's mark */
    bool is_preflight, left_body_unread, in_queue, is_spooling;
    bool owes_result; /* the client was told 202, and no outcome has been kept yet */
    bool is_logged;
} exchange;

static inline const char *exchange_header(const exchange *self, const char *name)
{
    return MHD_lookup_connection_value(self->connection, MHD_HEADER_KIND, name);
}

/* exchange.c: libmicrohttpd's callbacks. */
enum MHD_Result exchange_advance(void *http, struct MHD_Connection *connection, const char *path, const char *method,
                                 const char *version, const char *chunk, size_t *chunk_size, void **state);
void exchange_end(void *http, struct MHD_Connection *connection, void **state, enum MHD_RequestTerminationCode why);

/* Drops stalled uploads and work whose client has left. With `all`, gives up on everything that may be dropped. */
void exchange_sweep(http_server *http, bool all);

/* waiting.c. The waiting request whose place a newer frame of its stream may take, or NULL. */
exchange *exchange_older_frame(const exchange *self);
percept_status exchange_submit(exchange *self);
void exchange_give_up(exchange *self, percept_status status, const char *detail);
void exchange_answered(request *req);

/* respond.c. These set the reply, and wake the connection if it waits. */
void exchange_answer_with_problem(exchange *self, const percept_error *error);
void exchange_answer_with_result(exchange *self);
enum MHD_Result exchange_send(exchange *self);
/* Once for each request, with a status of 0 if it was never answered. */
void exchange_record(exchange *self);

/* The last of the connection and the queue to let go ends the exchange. */
void exchange_release_if_unused(exchange *self);

/* An RFC 9457 problem document. */
reply exchange_problem(const percept_error *error);

#endif
