#include "service/reply.h"

#include <fcntl.h>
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

reply reply_printed(unsigned status, const char *type, cJSON *json)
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
    replace(&req->reply, reply_printed(status, "application/json", json));
    return req->reply.body ? PERCEPT_OK : JOB_FAIL(req->job, PERCEPT_NO_MEMORY, "out of memory for the reply");
}

percept_status reply_bytes(request *req, const char *type, const void *bytes, size_t size)
{
    char *copy = malloc(size + 1);
    if (!copy)
        return JOB_FAIL(req->job, PERCEPT_NO_MEMORY, "out of memory for the reply");
    replace(&req->reply, (reply){200, type, memcpy(copy, bytes, size), .size = size});
    return PERCEPT_OK;
}

percept_status reply_scratch_file(request *req, percept_status written, const char *path, const char *type)
{
    int descriptor = written == PERCEPT_OK ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0)
        replace(&req->reply, (reply){200, type, .size = (size_t)lseek(descriptor, 0, SEEK_END), .file = descriptor});
    else if (written == PERCEPT_OK)
        written = JOB_FAIL(req->job, PERCEPT_STORAGE, "cannot open the copy: %m");
    database_discard(path);
    return written;
}

percept_status reply_empty(request *req)
{
    replace(&req->reply, (reply){.status = 204});
    return PERCEPT_OK;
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
    return reply_json(req, 202, json);
}

percept_status reply_base64(percept_job *job, const percept_file *file, const char **text)
{
    char *encoded = job_zeroed(job, BASE64_ENCODE_RAW_LENGTH(file->size) + 1, 1);
    if (!(*text = encoded))
        return job_failure(job);
    base64_encode_raw(encoded, file->size, file->bytes);
    return PERCEPT_OK;
}

void json_move_fields(cJSON *from, cJSON *to)
{
    while (from && from->child) {
        cJSON *field = cJSON_DetachItemViaPointer(from, from->child);
        json_add(to, field->string, field);
    }
    cJSON_Delete(from);
}
