#include "server/reply.h"

#include <math.h>
#include <microhttpd.h>
#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Thread_local bool allocation_failed;

static void *watched_malloc(size_t size)
{
    void *memory = malloc(size);
    allocation_failed |= !memory;
    return memory;
}

void reply_init(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){watched_malloc, free});
}

void reply_begin(void)
{
    allocation_failed = false;
}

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
    char *text = allocation_failed ? NULL : cJSON_PrintUnformatted(json);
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
    reply_begin();
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "type", "about:blank");
    cJSON_AddStringToObject(json, "title", MHD_get_reason_phrase_for(status));
    cJSON_AddNumberToObject(json, "status", status);
    cJSON_AddStringToObject(json, "code", percept_status_code(problem.status));
    cJSON_AddStringToObject(json, "detail", problem.detail);
    replace(answer, printed(status, "application/problem+json", json));
}

percept_status reply_base64(percept_job *job, const percept_file *file, const char **text)
{
    char *encoded = job_zeroed(job, BASE64_ENCODE_RAW_LENGTH(file->size) + 1, 1);
    if (!(*text = encoded))
        return job_failure(job);
    base64_encode_raw(encoded, file->size, file->bytes);
    return PERCEPT_OK;
}

cJSON *json_add(cJSON *parent, const char *key, cJSON *item)
{
    if (key ? cJSON_AddItemToObject(parent, key, item) : cJSON_AddItemToArray(parent, item))
        return item;
    cJSON_Delete(item);
    return NULL;
}

void json_add_rounded(cJSON *parent, const char *key, double value, int decimals)
{
    double factor = pow(10, decimals);
    /* Adding 0 turns -0 into 0. */
    json_add(parent, key, cJSON_CreateNumber(round(value * factor) / factor + 0.0));
}

void json_add_numbers(cJSON *parent, const char *key, const double *values, int count, int decimals)
{
    cJSON *list = json_add(parent, key, cJSON_CreateArray());
    for (int i = 0; i < count; i++)
        json_add_rounded(list, NULL, values[i], decimals);
}

void json_add_point(cJSON *parent, const char *key, percept_vector point)
{
    json_add_numbers(parent, key, (double[]){point.x, point.y, point.z}, 3, METRIC_DECIMALS);
}

void json_add_box(cJSON *parent, const char *key, percept_box box)
{
    json_add(parent, key, cJSON_CreateIntArray((int[]){box.u, box.v, box.width, box.height}, 4));
}

void json_add_pose(cJSON *object, const percept_pose *pose, int decimals)
{
    json_add_numbers(object, "position", (double[]){pose->position.x, pose->position.y, pose->position.z}, 3, decimals);
    cJSON *orientation = cJSON_AddObjectToObject(object, "orientation");
    json_add_rounded(orientation, "x", pose->orientation.x, decimals);
    json_add_rounded(orientation, "y", pose->orientation.y, decimals);
    json_add_rounded(orientation, "z", pose->orientation.z, decimals);
    json_add_rounded(orientation, "w", pose->orientation.w, decimals);
}
