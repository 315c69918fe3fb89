#include "server/routes/routes.h"
#include "service/answer.h"

#include <stdio.h>
#include <string.h>

enum { MAX_PAGE_BYTES = 4 << 20 };

typedef struct {
    int task, limit;
    const char *after;
    bool newest;
} watch_options;

#define TASK_NAMES (queue_names + QUEUE_FIRST_TASK)

static const option_table watch_table = {
    (const option_row[]){
        {"task", OPTION_CHOICE, offsetof(watch_options, task), "Only this task's.", .choices = TASK_NAMES},
        {"after", OPTION_NAME, offsetof(watch_options, after),
         .meaning = "Start with the result that was finished after the one with this id."},
        {0},
    },
    sizeof(watch_options),
};

static const option_table page_table = {
    (const option_row[]){
        {"limit", OPTION_INTEGER, offsetof(watch_options, limit), "The most results on a page.", "100", .min = 1,
         .max = 1000},
        {"newest", OPTION_SWITCH, offsetof(watch_options, newest), .meaning = "Give the last page, not the first."},
        {0},
    },
    sizeof(watch_options),
};

static history_cursor cursor_for(const request *req, const char *after, size_t newest)
{
    const watch_options *asked = request_options(req, &watch_table);
    history_cursor cursor = {.task = options_given(&req->options, "task") ? TASK_NAMES[asked->task] : NULL};
    history_seek(req->history, after ? after : asked->after, newest, &cursor);
    return cursor;
}

typedef struct {
    cJSON *list;
    int room;
    size_t bytes;
} result_page;

static bool add_to_page(void *context, const char *id, const kept_result *result)
{
    result_page *page = context;
    if (page->room-- == 0 || page->bytes > MAX_PAGE_BYTES)
        return false;
    page->bytes += strlen(result->json);
    json_add(page->list, NULL, cJSON_CreateRaw(result->json));
    return true;
}

static percept_status list_results(request *req)
{
    const watch_options *asked = request_options(req, &page_table);
    if (asked->newest && options_given(&req->options, "after"))
        return JOB_FAIL(req->job, PERCEPT_BAD_OPTION, "newest: it has no effect with after");
    history_cursor cursor = cursor_for(req, NULL, asked->newest ? (size_t)asked->limit : SIZE_MAX);
    cJSON *json = cJSON_CreateObject();
    history_read(req->history, &cursor, add_to_page,
                 &(result_page){cJSON_AddArrayToObject(json, "results"), .room = asked->limit});
    char next[256 + MAX_LINK_PREFIX];
    snprintf(next, sizeof next, "%s/v1/results?limit=%d%s%s%s%s", req->link_prefix, asked->limit,
             cursor.task ? "&task=" : "", cursor.task ? cursor.task : "", *cursor.last ? "&after=" : "", cursor.last);
    cJSON_AddStringToObject(json, "next", next);
    cJSON_AddBoolToObject(json, "missed", cursor.missed);
    return reply_json(req, 200, json);
}

static percept_status watch_results(request *req)
{
    const server_config *config = &req->server->config;
    if (req->server->viewers.count >= MIN(config->max_viewers, config->max_connections / 2))
        return JOB_FAIL(req->job, PERCEPT_BUSY, "the event stream has max-viewers clients already; poll /v1/results");
    history_cursor cursor = cursor_for(req, req->last_event_id && *req->last_event_id ? req->last_event_id : NULL, 0);
    req->reply = (reply){200, "text/event-stream",
                         .events = arena_copy(&req->job->arena, &cursor, sizeof cursor, &req->job->error)};
    return req->reply.events ? PERCEPT_OK : job_failure(req->job);
}

static percept_status get_result(request *req)
{
    kept_result result;
    TRY(history_fetch(req->history, req->names[0], false, req->job, &result));
    if (!result.json)
        return reply_pending(req, req->names[0], result.task);
    const char *body = result.reply ? result.reply : result.json;
    TRY(reply_bytes(req, result.status == 200 ? "application/json" : "application/problem+json", body, strlen(body)));
    req->reply.status = result.status;
    return PERCEPT_OK;
}

static percept_status get_overlay(request *req)
{
    kept_result result;
    percept_file jpeg;
    TRY(history_fetch(req->history, req->names[0], true, req->job, &result));
    TRY(overlay_render(req->job, &result.drawing, &jpeg));
    return reply_bytes(req, "image/jpeg", jpeg.bytes, jpeg.size);
}

static percept_status get_labels(request *req)
{
    kept_result result;
    percept_file png;
    TRY(history_fetch(req->history, req->names[0], true, req->job, &result));
    if (!result.drawing.labels.runs)
        return JOB_FAIL(req->job, PERCEPT_NOT_FOUND, "this result has no label picture; its links show what it has");
    TRY(answer_encode_labels(req->job, &result.drawing.labels, &png));
    return reply_bytes(req, "image/png", png.bytes, png.size);
}

static percept_status get_probability(request *req)
{
    kept_result result;
    percept_file png;
    TRY(history_fetch(req->history, req->names[0], true, req->job, &result));
    for (int i = 0; i < result.drawing.probabilities.count; i++) {
        if (strcmp(result.drawing.probabilities.names[i], req->names[1]) == 0) {
            TRY(answer_encode_probabilities(req->job, &result.drawing.probabilities, i, &png));
            return reply_bytes(req, "image/png", png.bytes, png.size);
        }
    }
    return JOB_FAIL(req->job, PERCEPT_NOT_FOUND, "this result has no probability of \"%s\"; its links show what it has",
                    req->names[1]);
}

const route result_routes[] = {
    {"GET", "/v1/results", "listResults", "Recent results, in the order in which they were finished.", QUEUE_READ,
     list_results, .options = {&watch_table, &page_table}, .reply_schema = "ResultPage"},
    {"GET", "/v1/events", "watchResults", "Each new result, as a Server-Sent Event.", QUEUE_NONE, watch_results,
     .options = {&watch_table}, .reply_type = "text/event-stream"},
    {"GET", "/v1/results/{id}", "getResult", "Read a recent answer again.", QUEUE_READ, get_result,
     .reply_schema = "Answer", .may_be_pending = true},
    {"GET", "/v1/results/{id}/overlay", "getOverlay", "A recent answer, drawn over its frame.", QUEUE_READ, get_overlay,
     .reply_type = "image/jpeg"},
    {"GET", "/v1/results/{id}/labels", "getLabels", "A recent answer's label picture.", QUEUE_READ, get_labels,
     .reply_type = "image/png"},
    {"GET", "/v1/results/{id}/probabilities/{affordance}", "getProbability", "One affordance's probability picture.",
     QUEUE_READ, get_probability, .reply_type = "image/png"},
    {0},
};
