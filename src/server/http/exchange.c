#include "server/http/exchange.h"

#include "server/http/access.h"
#include "server/http/connection.h"
#include "server/http/query.h"
#include "server/http/spool.h"
#include "server/routes/routes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Long enough to read what a client sent before it left. */
enum { MIN_UPLOAD_MS = 500 };

/* Everything that can be refused from the headers alone is refused here, before the body takes any memory. */
static percept_status admit(exchange *self, const char *method, const char *path)
{
    request *req = &self->request;
    percept_error *error = &req->job->error, unrouted;
    const server_config *config = &req->server->config;
    percept_status routed =
        router_find(req, method, path, self->allowed_methods, sizeof self->allowed_methods, &unrouted);
    access_headers headers = {method, exchange_header(self, "Host"), exchange_header(self, "Origin"),
                              exchange_header(self, "Authorization")};
    /* Browsers send a preflight without the token. */
    self->is_preflight = strcmp(method, "OPTIONS") == 0 && access_lists_origin(config, headers.origin);
    TRY(access_check(config, &headers, self->is_preflight || (routed == PERCEPT_OK && req->route->is_public), error));
    if (self->http->stop_by_ms > 0)
        return FAIL(error, PERCEPT_STOPPING, "the daemon is shutting down");
    if (self->is_preflight)
        return PERCEPT_OK;
    if (routed != PERCEPT_OK)
        return FAIL(error, routed, "%s", unrouted.detail);
    TRY(request_start_options(req, req->route->options));
    TRY(query_read(self->connection, &req->options));
    const char *encoding = exchange_header(self, "Content-Encoding");
    if (encoding && strcasecmp(encoding, "identity") != 0)
        return FAIL(error, PERCEPT_BAD_REQUEST, "Content-Encoding: send the body uncompressed");
    if (req->route->queue != QUEUE_NONE && !exchange_older_frame(self))
        TRY(queues_check_room(req->server->queues, req));
    const char *length = exchange_header(self, "Transfer-Encoding") ? NULL : exchange_header(self, "Content-Length");
    return req->route->spools_body ? spool_start(req, &self->http->uploads, length, &req->spool)
                                   : upload_start(&self->upload, &self->http->uploads, req, length);
}

static percept_status copy_header(exchange *self, const char *name, const char **copy)
{
    percept_job *job = self->request.job;
    const char *value = exchange_header(self, name);
    return !value || (*copy = arena_copy(&job->arena, value, strlen(value), &job->error)) ? PERCEPT_OK
                                                                                          : job_failure(job);
}

/* Only a plain path passes, so that a link cannot be made to lead to another site. */
static percept_status read_proxy_prefix(exchange *self)
{
    static const char plain[] = "/_.-0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const char *prefix = exchange_header(self, "X-Forwarded-Prefix");
    size_t length = prefix ? strlen(prefix) : 0;
    self->request.link_prefix = "";
    if (length == 0 || length > MAX_LINK_PREFIX || strspn(prefix, plain) < length || prefix[0] != '/' ||
        prefix[length - 1] == '/' || strstr(prefix, "//"))
        return PERCEPT_OK;
    return copy_header(self, "X-Forwarded-Prefix", &self->request.link_prefix);
}

static percept_status dispatch(exchange *self)
{
    request *req = &self->request;
    idlers_mark(&self->http->idlers, self->connection, false);
    upload_finish(&self->upload);
    spool_end_piece(req->spool);
    TRY(req->job->error.status); /* from a chunk that could not be kept */
    if (!req->server->queues)
        return JOB_FAIL(req->job, PERCEPT_STOPPING, "the daemon shut down before the upload ended");
    if (self->is_preflight) {
        reply_empty(req);
        exchange_answer_with_result(self);
        return PERCEPT_OK;
    }
    if (req->route->takes_idempotency_key)
        TRY(copy_header(self, "Idempotency-Key", &req->idempotency_key));
    TRY(copy_header(self, "Last-Event-ID", &req->last_event_id));
    TRY(read_proxy_prefix(self));
    req->catalogue = catalogue_hold(req->server->catalogue);
    req->body = self->upload.bytes;
    req->body_size = self->upload.size;
    TRY(request_read_form(req, exchange_header(self, "Content-Type")));
    const scheduling_options *scheduling = request_options(req, &scheduling_table);
    snprintf(self->tag, sizeof self->tag, "%s", scheduling && scheduling->tag ? scheduling->tag : "");
    TRY(job_end_stage(req->job, "upload"));
    if (req->route->queue == QUEUE_NONE) {
        request_handle(req);
        exchange_answer_with_result(self);
        return PERCEPT_OK;
    }
    return exchange_submit(self);
}

static exchange *begin(http_server *http, struct MHD_Connection *connection)
{
    exchange *self = calloc(1, sizeof *self);
    /* Headers are read off the budget, so that /healthz answers when it is spent. */
    server *owner = http->server;
    percept_resources resources = owner->resources;
    resources.budget = NULL;
    percept_job *job = self ? percept_job_create(&resources) : NULL;
    if (!job) {
        free(self);
        return NULL;
    }
    self->request = (request){job,
                              .server = owner,
                              owner->state,
                              owner->objects,
                              owner->descriptors,
                              owner->maps,
                              owner->history,
                              .finish_spool = spool_finish,
                              .arrived_ms = monotonic_ms()};
    self->http = http;
    self->connection = connection;
    self->deadline.data = self;
    uv_timer_init(http->loop, &self->deadline);
    LIST_INSERT_HEAD(&http->exchanges, self, link);
    http->connected++;
    return self;
}

static void resume_spooling(exchange *self)
{
    if (self->phase == SPOOLING) {
        self->phase = RECEIVING;
        idlers_mark(&self->http->idlers, self->connection, true);
        MHD_resume_connection(self->connection);
        http_nudge(self->http);
    }
}

static void on_spooled(request *req)
{
    exchange *self = (exchange *)req;
    self->is_spooling = false;
    req->arrived_ms = monotonic_ms(); /* a large file is timed by its progress, not as a whole */
    resume_spooling(self);
    if (!self->connection)
        exchange_release_if_unused(self);
}

/* Leaves in `size` what could not be taken yet. False to drop the connection. */
static bool receive(exchange *self, const char *chunk, size_t *size)
{
    body_spool *spool = self->request.spool;
    idlers_count_bytes(&self->http->idlers, self->connection, *size);
    if (!spool) {
        bool go_on = upload_append(&self->upload, chunk, *size);
        *size = 0;
        return go_on;
    }
    if (!self->http->server->queues)
        return false; /* shutting down, when no connection may be suspended */
    if ((*size -= spool_append(spool, chunk, *size)) > 0) {
        self->phase = SPOOLING;
        self->is_spooling = true;
        idlers_mark(&self->http->idlers, self->connection, false);
        MHD_suspend_connection(self->connection);
        spool_write_behind(spool, self->http->loop, on_spooled);
        return true;
    }
    return !spool_is_hopeless(spool);
}

/* What a client typed stays one word, so that it cannot pass for a field of the log. */
static void summarise(exchange *self, const char *method, const char *path)
{
    int start = snprintf(self->summary, sizeof self->summary, "%.16s ", method);
    snprintf(self->summary + start, sizeof self->summary - start, "%s", path);
    for (char *c = self->summary + start; (c = strpbrk(c, " \"")); c++)
        *c = '?';
}

static bool announces_body(const exchange *self)
{
    const char *length = exchange_header(self, "Content-Length");
    return exchange_header(self, "Transfer-Encoding") || (length && strcmp(length, "0") != 0);
}

enum MHD_Result exchange_advance(void *http, struct MHD_Connection *connection, const char *path, const char *method,
                                 const char *version, const char *chunk, size_t *chunk_size, void **state)
{
    exchange *self = *state;
    if (!self) {
        if (!(*state = self = begin(http, connection)))
            return MHD_NO;
        summarise(self, method, path);
        bool is_admitted = admit(self, method, path) == PERCEPT_OK;
        idlers_mark(&self->http->idlers, connection, is_admitted); /* until its body has come */
        if (is_admitted)
            return MHD_YES;
        exchange_answer_with_problem(self, &self->request.job->error);
        /* Answering now spares the upload but closes the connection, so a request with no body waits a call. */
        self->left_body_unread = announces_body(self);
        return self->left_body_unread ? exchange_send(self) : MHD_YES;
    }
    if (*chunk_size > 0)
        return receive(self, chunk, chunk_size) ? MHD_YES : MHD_NO;
    if (self->phase == RECEIVING && dispatch(self) != PERCEPT_OK)
        exchange_answer_with_problem(self, &self->request.job->error);
    return self->phase == ANSWERED ? exchange_send(self) : MHD_YES;
}

void exchange_end(void *http, struct MHD_Connection *connection, void **state, enum MHD_RequestTerminationCode why)
{
    exchange *self = *state;
    if (!self)
        return;
    if (self->left_body_unread)
        linger_keep(&self->http->lingering, self->http->loop, connection_socket(connection));
    exchange_record(self);
    self->http->connected--;
    idlers_mark(&self->http->idlers, connection, true);
    *state = self->connection = NULL;
    exchange_release_if_unused(self);
}

void exchange_sweep(http_server *http, bool all)
{
    double now = monotonic_ms();
    for (exchange *self = LIST_FIRST(&http->exchanges), *next; self; self = next) {
        double age_ms = now - self->request.arrived_ms;
        next = LIST_NEXT(self, link);
        if (self->phase == SPOOLING && all)
            resume_spooling(self);
        else if ((self->phase == WAITING || self->owes_result) && all)
            exchange_give_up(self, PERCEPT_STOPPING, "the daemon shut down before the answer was ready");
        else if (self->phase == WAITING && connection_has_left(self->connection))
            exchange_give_up(self, PERCEPT_CANCELLED,
                             "the client closed its side of the connection, so the work was dropped");
        /* libmicrohttpd misses a close that arrives with the last bytes, and times only silence. */
        else if (self->phase == RECEIVING && self->connection &&
                 (age_ms > http->server->config.client_timeout_s * 1000 ||
                  (age_ms > MIN_UPLOAD_MS && connection_has_left(self->connection))))
            connection_cut(self->connection);
    }
}
