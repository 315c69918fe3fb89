#include "service/answer.h"

#include "service/controller_poses.h"
#include "service/kept_request.h"
#include "service/reply.h"
#include "store/resources/bin_document.h"

#include <stdio.h>

percept_status answer_encode_labels(percept_job *job, const label_runs *labels, percept_file *png)
{
    label_picture picture;
    TRY(label_runs_paint(job, labels, &picture));
    return label_png_encode(job, &picture, png);
}

percept_status answer_encode_probabilities(percept_job *job, const probability_maps *probabilities, int index,
                                           percept_file *png)
{
    label_picture picture;
    TRY(probability_map_paint(job, probabilities, index, &picture));
    TRY(label_png_encode(job, &picture, png));
    job_release(job, picture.labels);
    return PERCEPT_OK;
}

static percept_status add_picture(percept_job *job, cJSON *parent, const char *key, const percept_file *file)
{
    const char *text;
    TRY(reply_base64(job, file, &text));
    json_add(parent, key, cJSON_CreateStringReference(text));
    return PERCEPT_OK;
}

static percept_status make_pictures(const task_call *call, const overlay *drawing, unsigned include, cJSON *pictures)
{
    percept_job *job = call->job;
    const probability_maps *probabilities = &drawing->probabilities;
    percept_file file;
    if (include & INCLUDE_OVERLAY) {
        TRY(overlay_render(job, drawing, &file));
        TRY(add_picture(job, pictures, "overlay_jpeg", &file));
    }
    if (include & INCLUDE_LABELS) {
        TRY(answer_encode_labels(job, &drawing->labels, &file));
        TRY(add_picture(job, pictures, "labels_png", &file));
    }
    if (call->instances && include & INCLUDE_INSTANCES) {
        TRY(instance_png_encode(job, drawing->labels.width, drawing->labels.height, call->instances, &file));
        TRY(add_picture(job, pictures, "instances_png", &file));
    }
    cJSON *each = !call->instances && include & INCLUDE_PROBABILITIES
                      ? cJSON_AddObjectToObject(pictures, "probabilities_png")
                      : NULL;
    for (int i = 0; each && i < probabilities->count; i++) {
        TRY(answer_encode_probabilities(job, probabilities, i, &file));
        TRY(add_picture(job, each, probabilities->names[i], &file));
    }
    return job_end_stage(job, "pictures");
}

void answer_add_heading(const char *task, const task_call *call, cJSON *json)
{
    const request *req = call->req;
    const scheduling_options *scheduling = request_options(req, &scheduling_table);
    const picture_options *picture = request_options(req, &picture_table);
    cJSON_AddStringToObject(json, "task", task);
    cJSON_AddStringToObject(json, "model", call->model_name);
    cJSON_AddStringToObject(json, "frame", call->frame_name);
    if (scheduling->tag)
        cJSON_AddStringToObject(json, "tag", scheduling->tag);
    if (picture->captured_at)
        cJSON_AddStringToObject(json, "captured_at", picture->captured_at);
    if (!call->frame.depth.metres)
        return;
    json_add_rounded(json, "valid_fraction", call->frame.depth.valid_fraction, SCORE_DECIMALS);
    json_add_point(json, "up", call->up);
    const char *const *bin_name = request_options(req, &bin_table);
    if (!bin_name)
        return;
    const percept_found_bin *found = &call->bin;
    cJSON *bin = json_add(json, "bin",
                          found->bin.has_pose ? bin_document_describe(*bin_name, &found->bin, METRIC_DECIMALS)
                                              : cJSON_CreateNull());
    if (found->bin.has_pose) {
        cJSON_AddBoolToObject(bin, "seen", found->is_seen);
        json_add_rounded(bin, "fill", found->fill, SCORE_DECIMALS);
    }
}

void answer_add_timing(const request *req, cJSON *json)
{
    cJSON *timing = cJSON_AddObjectToObject(json, "timing_ms");
    for (int i = 0; i < req->job->stage_count; i++)
        json_add_rounded(timing, req->job->stages[i].name, req->job->stages[i].milliseconds, 2);
    json_add_rounded(timing, "total", monotonic_ms() - req->arrived_ms, 2);
}

static void add_links(const char *id, const overlay *drawing, cJSON *json)
{
    cJSON *links = cJSON_AddObjectToObject(json, "links");
    char path[NAME_SIZE + 64];
    snprintf(path, sizeof path, "/v1/results/%s", id);
    cJSON_AddStringToObject(links, "self", path);
    snprintf(path, sizeof path, "/v1/results/%s/overlay", id);
    cJSON_AddStringToObject(links, "overlay", path);
    snprintf(path, sizeof path, "/v1/results/%s/file", id);
    cJSON_AddStringToObject(links, "file", path);
    snprintf(path, sizeof path, "/v1/results/%s/labels", id);
    if (drawing->labels.runs)
        cJSON_AddStringToObject(links, "labels", path);
    for (int i = 0; i < drawing->probabilities.count; i++) {
        char key[32];
        snprintf(key, sizeof key, "probability_%s", drawing->probabilities.names[i]);
        snprintf(path, sizeof path, "/v1/results/%s/probabilities/%s", id, drawing->probabilities.names[i]);
        cJSON_AddStringToObject(links, key, path);
    }
}

/* A posted JPEG is a small fraction of its pixels, so the history holds many more. */
static overlay compact(const request *req, overlay drawing)
{
    percept_image *backdrop = &drawing.backdrop;
    if (backdrop->rgb == req->image_pixels && req->image_file.size < (size_t)2 * backdrop->width * backdrop->height) {
        drawing.backdrop_file = req->image_file;
        backdrop->rgb = NULL;
    }
    return drawing;
}

percept_status answer_task(request *req)
{
    const task_row *task = req->route->task;
    task_call call;
    overlay drawing = {0};
    read_log reads = {.arena = &req->job->arena};
    read_log_start(&reads);
    percept_status status = task_run(task, req, NULL, &call);
    read_log_start(NULL);
    TRY(status);
    TRY(task->draw(&call, &drawing));
    unsigned include = ((const task_options *)call.options)->include;
    cJSON *pictures = cJSON_CreateObject();
    if (make_pictures(&call, &drawing, include, pictures) != PERCEPT_OK) {
        cJSON_Delete(pictures);
        return job_failure(req->job);
    }
    const char *id = req->result_id;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "id", id);
    answer_add_heading(task->name, &call, json);
    task->to_json(&call, json);
    if (call.missed_target) {
        cJSON_DeleteItemFromObjectCaseSensitive(json, "reason");
        cJSON_AddStringToObject(json, "reason", "no_object");
    }
    controller_poses_add(req, json);
    answer_add_timing(req, json);
    add_links(id, &drawing, json);

    char *kept = cJSON_PrintUnformatted(json);
    json_move_fields(pictures, json);
    char *whole = req->is_async && include ? cJSON_PrintUnformatted(json) : NULL;
    status = reply_json(req, 200, json);
    if (status == PERCEPT_OK)
        history_keep(
            req->history, id, req->is_async,
            &(kept_result){task->name, kept, whole, 200, compact(req, drawing), kept_request_make(req, &reads)});
    cJSON_free(whole);
    cJSON_free(kept);
    return status;
}
