#include "server/answer.h"
#include "server/history.h"
#include "server/reply.h"
#include "server/routes/routes.h"

#include <string.h>

static percept_status get_result(request *req)
{
    kept_result result;
    TRY(history_fetch(req->server->history, req->names[0], req->job, &result));
    return reply_bytes(req, "application/json", result.json, strlen(result.json));
}

static percept_status get_overlay(request *req)
{
    kept_result result;
    percept_file jpeg;
    TRY(history_fetch(req->server->history, req->names[0], req->job, &result));
    TRY(overlay_render(req->job, &result.drawing, &jpeg));
    return reply_bytes(req, "image/jpeg", jpeg.bytes, jpeg.size);
}

static percept_status get_labels(request *req)
{
    kept_result result;
    percept_file png;
    TRY(history_fetch(req->server->history, req->names[0], req->job, &result));
    if (!result.drawing.labels.runs)
        return JOB_FAIL(req->job, PERCEPT_NOT_FOUND, "this result has no label picture; its links show what it has");
    TRY(answer_encode_labels(req->job, &result.drawing.labels, &png));
    return reply_bytes(req, "image/png", png.bytes, png.size);
}

static percept_status get_probability(request *req)
{
    kept_result result;
    percept_file png;
    TRY(history_fetch(req->server->history, req->names[0], req->job, &result));
    for (int i = 0; i < result.drawing.chances.count; i++) {
        if (strcmp(result.drawing.chances.names[i], req->names[1]) == 0) {
            TRY(answer_encode_chances(req->job, &result.drawing.chances, i, &png));
            return reply_bytes(req, "image/png", png.bytes, png.size);
        }
    }
    return JOB_FAIL(req->job, PERCEPT_NOT_FOUND, "this result has no probability of \"%s\"; its links show what it has",
                    req->names[1]);
}

const route result_routes[] = {
    {"GET", "/v1/results/{id}", "getResult", "Read a recent answer again.", LANE_READ, get_result,
     .reply_schema = "Answer"},
    {"GET", "/v1/results/{id}/overlay", "getOverlay", "A recent answer, drawn over its frame.", LANE_READ, get_overlay,
     .reply_type = "image/jpeg"},
    {"GET", "/v1/results/{id}/labels", "getLabels", "A recent answer's label picture.", LANE_READ, get_labels,
     .reply_type = "image/png"},
    {"GET", "/v1/results/{id}/probabilities/{affordance}", "getProbability", "One affordance's probability picture.",
     LANE_READ, get_probability, .reply_type = "image/png"},
    {0},
};
