#include "server/http/reply.h"

#include <microhttpd.h>
#include <nettle/base64.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void reply_clear(reply *answer)
{
    free(answer->body);
    if (answer->file)
        close(answer->file);
    answer->body = NULL;
    answer->file = 0;
}

static void replace(reply *answer, reply with)
{
    reply_clear(answer);
    *answer = with;
}

/* Ends with a line break, for whoever reads it in a terminal. Gives an empty body when out of memory. */
static reply printed(unsigned status, const char *type, cJSON *json)
{
    char *text = json_is_whole() ? cJSON_PrintUnformatted(json) : NULL;
    cJSON_Delete(json);
    size_t size = text ? strlen(text) + 1 : 0;
    if (text)
        text[size - 1] = '\n';
    return (reply){status, type, text, .size = size};
}

percept_status reply_json(request *req, unsigned status, cJSON *json)
{
    replace(&req->reply, printed(status, "application/json", json));
    return req->reply.body ? PERCEPT_OK : JOB_FAIL(req->job, PERCEPT_NO_MEMORY, "out of memory for the reply");
}

percept_status reply_bytes(request *req, const char *type, const void *bytes, size_t size)
{
    char *copy = malloc(size + 1);
    if (!copy)
        return JOB_FAIL(req->job, PERCEPT_NO_MEMORY, "out of memory for the reply");
    replace(&req->reply, (reply){MHD_HTTP_OK, type, memcpy(copy, bytes, size), .size = size});
    return PERCEPT_OK;
}

percept_status reply_empty(request *req)
{
    replace(&req->reply, (reply){.status = MHD_HTTP_NO_CONTENT});
    return PERCEPT_OK;
}

void reply_problem(reply *answer, const percept_error *error)
{
#define HTTP_STATUS(constant, code, http) http,
    static const unsigned http_statuses[] = {PERCEPT_STATUSES(HTTP_STATUS)};
    percept_error problem = *error;
    problem.status = failure(error);
    text_repair_utf8(problem.detail); /* it may quote the client, or be cut inside a character */
    unsigned status = http_statuses[problem.status];
    json_begin();
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "type", "about:blank");
    cJSON_AddStringToObject(json, "title", MHD_get_reason_phrase_for(status));
    cJSON_AddNumberToObject(json, "status", status);
    cJSON_AddStringToObject(json, "code", percept_status_code(problem.status));
    cJSON_AddStringToObject(json, "detail", problem.detail);
    replace(answer, printed(status, "application/problem+json", json));
    answer->problem = problem;
}

percept_status reply_pending(request *req, const char *id, const char *task)
{
    char path[NAME_SIZE + 16];
    snprintf(path, sizeof path, "/v1/results/%s", id);
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "id", id);
    cJSON_AddStringToObject(json, "task", task);
    cJSON_AddStringToObject(json, "status", "pending");
    cJSON_AddStringToObject(cJSON_AddObjectToObject(json, "links"), "self", path);
    return reply_json(req, MHD_HTTP_ACCEPTED, json);
}

percept_status reply_base64(percept_job *job, const percept_file *file, const char **text)
{
    char *encoded = job_zeroed(job, BASE64_ENCODE_RAW_LENGTH(file->size) + 1, 1);
    if (!(*text = encoded))
        return job_failure(job);
    base64_encode_raw(encoded, file->size, file->bytes);
    return PERCEPT_OK;
}
