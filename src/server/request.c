#include "server/request.h"

#include "server/http/multipart.h"

#include <string.h>

enum { MAX_FIELD_BYTES = 65536 };

percept_status request_take_part(void *context, const char *name, const char *bytes, size_t size)
{
    request *req = context;
    percept_job *job = req->job;
    char file_names[128] = "";
    for (const input_row *file = req->route->files; file->name; file++) {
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
        return multipart_parse(content_type, req->body, req->body_size, request_take_part, req, &req->job->error);
    req->files[req->file_count++] = (request_file){NULL, req->body, req->body_size};
    return PERCEPT_OK;
}
