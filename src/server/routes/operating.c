/* What operators and load balancers ask. */
#include "server/metrics.h"
#include "server/routes/routes.h"

#include <stdlib.h>

static percept_status report_alive(request *req)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "status", "ok");
    return reply_json(req, 200, json);
}

/* The reason is left to /v1/models, since this route needs no token. */
static percept_status report_ready(request *req)
{
    if (catalogue_check(req->catalogue, &req->job->error) != PERCEPT_OK)
        return JOB_FAIL(req->job, PERCEPT_BAD_MODEL, "a model is damaged, or none is loaded; see GET /v1/models");
    return report_alive(req);
}

static percept_status list_models(request *req)
{
    const model_catalogue *catalogue = req->catalogue;
    cJSON *json = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(json, "models");
    for (const catalogue_entry *entry = catalogue->entries; entry < catalogue->entries + catalogue->count; entry++) {
        cJSON *model = json_add(list, NULL, cJSON_CreateObject());
        cJSON_AddStringToObject(model, "name", entry->name);
        json_add(model, "task", entry->task ? cJSON_CreateString(entry->manifest.task) : cJSON_CreateNull());
        cJSON_AddStringToObject(model, "description", entry->manifest.description);
        cJSON_AddBoolToObject(model, "default", entry->is_default);
        cJSON_AddBoolToObject(model, "loaded", entry->model != NULL);
        cJSON_AddBoolToObject(model, "calibrated", entry->is_calibrated);
        if (!entry->model) {
            percept_error problem = entry->problem;
            text_repair_utf8(problem.detail);
            cJSON_AddStringToObject(model, "problem", problem.detail);
        }
    }
    cJSON_AddStringToObject(json, "kernels", nn_kernels_named(nn_kernel_names[req->server->config.kernels])->name);
    cJSON_AddStringToObject(json, "node", req->server->config.node);
    cJSON_AddNumberToObject(json, "threads", req->server->config.threads);
    return reply_json(req, 200, json);
}

static percept_status report_metrics(request *req)
{
    req->reply = (reply){200, .type = "text/plain; version=0.0.4; charset=utf-8"};
    FILE *text = open_memstream(&req->reply.body, &req->reply.size);
    if (text)
        metrics_print(req->server, text);
    if (!text || ferror(text) | fclose(text))
        return JOB_FAIL(req->job, PERCEPT_NO_MEMORY, "out of memory for the metrics");
    return PERCEPT_OK;
}

const route operating_routes[] = {
    {"GET", "/healthz", "checkHealth", "Whether the daemon is alive.", QUEUE_NONE, report_alive,
     .reply_schema = "Status", .is_public = true},
    {"GET", "/readyz", "checkReadiness", "Whether its models are sound and it is taking work.", QUEUE_NONE,
     report_ready, .reply_schema = "Status", .is_public = true},
    {"GET", "/v1/models", "listModels", "List the models, and the vector code that runs them.", QUEUE_NONE, list_models,
     .reply_schema = "ModelList"},
    {"GET", "/metrics", "getMetrics", "Counters and timings, for Prometheus.", QUEUE_NONE, report_metrics,
     .reply_type = "text/plain"},
    {"GET", "/openapi.json", "describeApi", "This description.", QUEUE_READ, handle_openapi,
     .reply_type = "application/json"},
    {0},
};
