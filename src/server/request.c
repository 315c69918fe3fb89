#include "server/request.h"

#include "server/http/multipart.h"
#include "server/http/reply.h"

#include <string.h>

enum { MAX_FIELD_BYTES = 65536 };

const route_options patience_table = {
    (const option_row[]){
        {"deadline_ms", OPTION_NUMBER, offsetof(patience_options, deadline_ms),
         "Give up, with 504, this long after the request began to arrive.", .min = 1, .max = 3600000},
        {"tag", OPTION_TEXT, offsetof(patience_options, tag), "The client's own mark, echoed in the answer.",
         .max = 256},
        {"stream", OPTION_NAME, offsetof(patience_options, stream),
         .meaning =
             "A name for your camera's frames. This one takes the place of one that still waits, which gets 409."},
        {0},
    },
    sizeof(patience_options),
};

percept_status request_start_options(request *req)
{
    req->options = (option_set){.arena = &req->job->arena, .error = &req->job->error};
    for (int i = 0; i < OPTION_MAX_GROUPS && req->route->options[i]; i++) {
        void *values = job_zeroed(req->job, 1, req->route->options[i]->size);
        TRY(values ? options_add(&req->options, req->route->options[i]->rows, values) : job_failure(req->job));
    }
    return PERCEPT_OK;
}

const void *request_options(const request *req, const route_options *table)
{
    for (int i = 0; i < req->options.group_count; i++) {
        if (req->options.groups[i].rows == table->rows)
            return req->options.groups[i].values;
    }
    return NULL;
}

const request_file *request_find_file(const request *req, const char *name)
{
    for (const request_file *file = req->files; file < req->files + req->file_count; file++) {
        if (file->name && name ? strcmp(file->name, name) == 0 : file->name == name)
            return file;
    }
    return NULL;
}

static percept_status take_part(void *context, const char *name, const char *bytes, size_t size)
{
    request *req = context;
    percept_job *job = req->job;
    char file_names[128] = "";
    for (const route_file *file = req->route->files; file->name; file++) {
        text_append_item(file_names, sizeof file_names, file->name);
        if (strcmp(file->name, name) != 0)
            continue;
        if (req->file_count == REQUEST_MAX_FILES || (!file->repeats && request_find_file(req, name)))
            return JOB_FAIL(job, PERCEPT_BAD_REQUEST, "%s: given too many times", name);
        req->files[req->file_count++] = (request_file){file->name, bytes, size};
        return PERCEPT_OK;
    }
    if (size > MAX_FIELD_BYTES || memchr(bytes, '\0', size))
        return JOB_FAIL(job, PERCEPT_BAD_REQUEST, "%s: this part is not an option's text, and files go in: %s", name,
                        file_names);
    char *text = arena_copy(&job->arena, bytes, size, &job->error);
    return text ? options_assign(&req->options, name, text) : job_failure(job);
}

percept_status request_read_form(request *req, const char *content_type)
{
    if (!req->route->files || req->body_size == 0)
        return PERCEPT_OK;
    if (multipart_is_form(content_type))
        return multipart_parse(content_type, req->body, req->body_size, take_part, req, &req->job->error);
    req->files[req->file_count++] = (request_file){NULL, req->body, req->body_size};
    return PERCEPT_OK;
}

percept_status request_named_document(request *req, const char *kind, const char *name, const char **text)
{
    percept_error *error = &req->job->error;
    percept_status status =
        error_within(kind, state_get(req->server->state, kind, name, &req->job->arena, text, error), error);
    return status == PERCEPT_NOT_FOUND ? error->status = PERCEPT_BAD_OPTION : status;
}

void request_conclude(request *req, percept_status status)
{
    if (status != PERCEPT_OK)
        reply_problem(&req->reply, &req->job->error);
}

bool request_handle(request *req)
{
    json_begin();
    percept_status status = job_end_stage(req->job, "queue");
    if (status == PERCEPT_OK)
        status = req->route->handle(req);
    request_conclude(req, status);
    return status == PERCEPT_OK && req->route->commit;
}
