#include "server/routes/documents.h"

#include "server/http/reply.h"
#include "server/routes/routes.h"

#include <string.h>

percept_status document_put_reply(request *req, const percept_file *attachment)
{
    state_document document = {req->names[0],
                               arena_copy(&req->job->arena, req->reply.body, req->reply.size, &req->job->error),
                               attachment ? attachment->bytes : NULL, attachment ? attachment->size : 0};
    bool created;
    TRY(document.text ? state_put(req->server->state, req->route->kind, document, &created, &req->job->error)
                      : job_failure(req->job));
    req->reply.status = created ? 201 : 200;
    return PERCEPT_OK;
}

percept_status document_get(request *req)
{
    const char *text;
    TRY(state_get(req->server->state, req->route->kind, req->names[0], &req->job->arena, &text, &req->job->error));
    return reply_bytes(req, "application/json", text, strlen(text));
}

percept_status document_delete(request *req)
{
    TRY(state_delete(req->server->state, req->route->kind, req->names[0], &req->job->error));
    return reply_empty(req);
}

percept_status document_list(request *req)
{
    const paging_options *page = request_options(req, &paging_table);
    int count = page->limit + 1;
    state_document *documents = job_alloc(req->job, count, sizeof *documents);
    if (!documents)
        return job_failure(req->job);
    TRY(state_list(req->server->state, req->route->kind, page->after ? page->after : "", &req->job->arena, documents,
                   &count, &req->job->error));
    cJSON *json = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(json, strrchr(req->route->path, '/') + 1);
    for (int i = 0; i < MIN(count, page->limit); i++)
        json_add(list, NULL, cJSON_CreateRaw(documents[i].text));
    paging_add_next(json, req->route->path, page, count > page->limit ? documents[page->limit - 1].name : NULL);
    return reply_json(req, 200, json);
}
