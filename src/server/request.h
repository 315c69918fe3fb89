/* One HTTP request as its route sees it, and the table row that describes a route. */
#ifndef SERVER_REQUEST_H
#define SERVER_REQUEST_H

#include "core/job.h"
#include "server/server.h"

#include <cJSON.h>
#include <percept/frame.h>
#include <sys/queue.h>

enum { REQUEST_MAX_NAMES = 2, REQUEST_MAX_FILES = 32, REQUEST_MAX_BATCH = 64 };

typedef struct request request;

typedef struct {
    const option_row *rows;
    size_t size; /* of the struct that the rows fill */
} route_options;

typedef struct {
    const char *name; /* NULL ends a list */
    const char *meaning;
    bool repeats;
} route_file;

typedef struct {
    const char *method; /* NULL ends a table */
    const char *path;   /* each {segment} is a name */
    const char *operation, *summary;
    lane_id lane;
    percept_status (*handle)(request *req);
    /* Unless NULL, runs on the writing thread once `handle` has succeeded, and concludes each request. It gets
     * together those that wait there with the same first name, so that one sync of the disk serves them all. */
    void (*commit)(request *const *batch, int count);
    const route_options *options[OPTION_MAX_GROUPS];
    const route_file *files; /* taken as multipart parts, or one as the bare body */
    /* Names in schemas.json. With no reply schema or type, success is a 204. */
    const char *body_schema, *reply_schema, *reply_type;
    const char *task; /* if its answers are kept as results, which lets a client go without waiting */
    const char *kind; /* of the stored documents that it serves */
    bool spools_body; /* the body is a file of any size, which goes to disk */
    bool takes_idempotency_key;
    bool creates;        /* may answer 201 */
    bool may_be_pending; /* may answer 202, though it has no task */
    bool is_public;      /* needs no token, so that a load balancer can probe it */
} route;

/* For routes whose work may be dropped when it is no longer wanted. */
typedef struct {
    double deadline_ms;
    const char *tag, *stream;
} patience_options;
extern const route_options patience_table;

typedef struct {
    const char *name; /* NULL for a bare body */
    const char *bytes;
    size_t size;
} request_file;

typedef struct {
    unsigned status;
    const char *type;
    char *body; /* from malloc */
    size_t size;
    int file;                     /* unless 0, a descriptor to send in place of a body */
    const history_cursor *events; /* or, unless NULL, the results to stream; it belongs to the job */
    percept_error problem;        /* that the body tells of, for the log */
    bool is_page;
} reply;

struct request {
    server *server;
    percept_job *job; /* owns all of the request's memory but the reply's body */
    const route *route;
    model_catalogue *catalogue; /* from when its body has arrived */
    const char *names[REQUEST_MAX_NAMES];
    option_set options;
    char *body;
    size_t body_size;
    request_file files[REQUEST_MAX_FILES];
    int file_count;
    percept_file image_file; /* what was decoded into image_pixels */
    const uint8_t *image_pixels;
    struct body_spool *spool;
    const char *idempotency_key, *last_event_id;
    char result_id[NAME_SIZE]; /* for a route with a task */
    bool is_async;
    void *prepared; /* from `handle`, for `commit` */
    double arrived_ms;
    reply reply;

    /* Guarded by the lanes' lock. */
    TAILQ_ENTRY(request) link;
    lane_id lane;
    bool is_queued, is_committing;
    int still_ticks; /* of the watchdog, since its job last made progress */
};

/* request.c. Reads the form, if the route takes one. Query options are assigned before. */
percept_status request_start_options(request *req);
percept_status request_read_form(request *req, const char *content_type);

/* The struct that a table has filled, or NULL if the route lacks that table. */
const void *request_options(const request *req, const route_options *table);
const request_file *request_find_file(const request *req, const char *name);

/* The stored document that an option of the same name as its kind names. The text belongs to the job. */
percept_status request_named_document(request *req, const char *kind, const char *name, const char **text);

/* Runs the route's handler. True if that went well and the route's commit is to follow. */
bool request_handle(request *req);

/* After a failure, turns the job's error into the reply. */
void request_conclude(request *req, percept_status status);

#endif
