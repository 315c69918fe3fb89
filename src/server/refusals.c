#include "server/refusals.h"

#include "core/json_write.h"
#include "service/task.h"

#include <stdio.h>
#include <string.h>

/* A stream's superseded frames are routine. */
static bool is_news(const char *summary, const reply *sent)
{
    return sent->problem.status != PERCEPT_OK && sent->problem.status != PERCEPT_SUPERSEDED && sent->body &&
           strncmp(summary, "GET ", 4) != 0 && strncmp(summary, "HEAD ", 5) != 0;
}

void refusals_note(const request *req, const char *summary, const char *tag, const reply *sent)
{
    char id[NAME_SIZE], asked[256], moment[32];
    struct tm now;
    if (!is_news(summary, sent))
        return;
    history_new_id(req->server->refusals, id);
    snprintf(asked, sizeof asked, "%s", summary);
    text_repair_utf8(asked);
    strftime(moment, sizeof moment, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &now));
    json_begin();
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "id", id);
    cJSON_AddStringToObject(json, "refused_at", moment);
    cJSON_AddStringToObject(json, "request", asked);
    if (req->route && req->route->task)
        cJSON_AddStringToObject(json, "task", req->route->task->name);
    if (*tag)
        cJSON_AddStringToObject(json, "tag", tag);
    json_add(json, "problem", cJSON_ParseWithLength(sent->body, sent->size));
    char *text = json_is_whole() ? cJSON_PrintUnformatted(json) : NULL;
    history_keep(req->server->refusals, id, false, &(kept_result){"refusal", text, .status = sent->status});
    cJSON_free(text);
    cJSON_Delete(json);
}
