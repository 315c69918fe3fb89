#include "server/answer.h"

#include "server/history.h"
#include "server/posted_frame.h"
#include "server/reply.h"

#include <stdio.h>

void answer_add_classes(cJSON *json, const percept_segment_model *model)
{
    cJSON *classes = cJSON_AddArrayToObject(json, "classes");
    for (int label = 0; label < percept_segment_class_count(model); label++)
        json_add(classes, NULL, cJSON_CreateString(percept_segment_class_name(model, label)));
}

percept_status answer_encode_labels(percept_job *job, const label_runs *labels, percept_file *png)
{
    label_picture picture;
    TRY(label_runs_paint(job, labels, &picture));
    return label_png_encode(job, &picture, png);
}

static percept_status finish_pictures(percept_job *job, const task_answer *answer, const char **overlay_text,
                                      const char **labels_text)
{
    percept_file file;
    if (answer->include & INCLUDE_OVERLAY) {
        TRY(overlay_render(job, &answer->drawing, &file));
        TRY(reply_base64(job, &file, overlay_text));
    }
    if (answer->include & INCLUDE_LABELS) {
        TRY(answer_encode_labels(job, &answer->drawing.labels, &file));
        TRY(reply_base64(job, &file, labels_text));
    }
    return job_end_stage(job, "pictures");
}

void answer_add_heading(const request *req, const task_answer *answer, cJSON *json)
{
    const patience_options *patience = request_options(req, &patience_table);
    const picture_options *picture = request_options(req, &picture_table);
    cJSON_AddStringToObject(json, "task", answer->task);
    cJSON_AddStringToObject(json, "model", answer->model);
    cJSON_AddStringToObject(json, "frame", answer->frame_name);
    if (patience->tag)
        cJSON_AddStringToObject(json, "tag", patience->tag);
    if (picture->captured_at)
        cJSON_AddStringToObject(json, "captured_at", picture->captured_at);
    if (answer->depth)
        json_add_rounded(json, "valid_fraction", answer->depth->valid_fraction, SCORE_DECIMALS);
}

void answer_add_timing(const request *req, cJSON *json)
{
    cJSON *timing = cJSON_AddObjectToObject(json, "timing_ms");
    for (int i = 0; i < req->job->stage_count; i++)
        json_add_rounded(timing, req->job->stages[i].name, req->job->stages[i].milliseconds, 2);
    json_add_rounded(timing, "total", monotonic_ms() - req->arrived_ms, 2);
}

static void add_links(const char *id, const task_answer *answer, cJSON *json)
{
    cJSON *links = cJSON_AddObjectToObject(json, "links");
    char path[RESULT_ID_SIZE + 32];
    snprintf(path, sizeof path, "/v1/results/%s", id);
    cJSON_AddStringToObject(links, "self", path);
    snprintf(path, sizeof path, "/v1/results/%s/overlay", id);
    cJSON_AddStringToObject(links, "overlay", path);
    snprintf(path, sizeof path, "/v1/results/%s/labels", id);
    if (answer->drawing.labels.runs)
        cJSON_AddStringToObject(links, "labels", path);
}

percept_status answer_send(request *req, const task_answer *answer, cJSON *findings)
{
    const char *overlay_text = NULL, *labels_text = NULL;
    if (finish_pictures(req->job, answer, &overlay_text, &labels_text) != PERCEPT_OK) {
        cJSON_Delete(findings);
        return job_failure(req->job);
    }
    char id[RESULT_ID_SIZE];
    history_new_id(req->server->history, id);
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "id", id);
    answer_add_heading(req, answer, json);
    while (findings && findings->child) {
        cJSON *field = cJSON_DetachItemViaPointer(findings, findings->child);
        json_add(json, field->string, field);
    }
    cJSON_Delete(findings);
    answer_add_timing(req, json);
    add_links(id, answer, json);

    char *kept = cJSON_PrintUnformatted(json);
    if (overlay_text)
        cJSON_AddStringToObject(json, "overlay_jpeg", overlay_text);
    if (labels_text)
        cJSON_AddStringToObject(json, "labels_png", labels_text);
    percept_status status = reply_json(req, 200, json);
    if (status == PERCEPT_OK)
        history_keep(req->server->history, id, &(kept_result){kept, answer->drawing});
    cJSON_free(kept);
    return status;
}
