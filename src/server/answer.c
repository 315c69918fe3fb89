#include "server/answer.h"

#include "server/history.h"
#include "server/http/reply.h"
#include "server/posted_frame.h"

#include <stdio.h>

void answer_add_classes(cJSON *json, const percept_segment_model *model)
{
    cJSON *classes = cJSON_AddArrayToObject(json, "classes");
    for (int label = 0; label < percept_segment_class_count(model); label++)
        json_add(classes, NULL, cJSON_CreateString(percept_segment_class_name(model, label)));
}

void answer_add_segment(cJSON *item, const percept_segment *segment)
{
    cJSON_AddNumberToObject(item, "label", segment->label);
    json_add_rounded(item, "score", segment->score, SCORE_DECIMALS);
    json_add_box(item, "box", segment->box);
    cJSON_AddNumberToObject(item, "area", segment->area);
    cJSON *outline = cJSON_AddArrayToObject(item, "outline");
    for (int i = 0; i < segment->corner_count; i++)
        json_add(outline, NULL, cJSON_CreateIntArray((int[]){segment->outline[i].u, segment->outline[i].v}, 2));
}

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

static percept_status make_pictures(percept_job *job, const task_answer *answer, cJSON *pictures)
{
    const probability_maps *probabilities = &answer->drawing.probabilities;
    percept_file file;
    if (answer->include & INCLUDE_OVERLAY) {
        TRY(overlay_render(job, &answer->drawing, &file));
        TRY(add_picture(job, pictures, "overlay_jpeg", &file));
    }
    if (answer->include & INCLUDE_LABELS) {
        TRY(answer_encode_labels(job, &answer->drawing.labels, &file));
        TRY(add_picture(job, pictures, "labels_png", &file));
    }
    cJSON *each =
        answer->include & INCLUDE_PROBABILITIES ? cJSON_AddObjectToObject(pictures, "probabilities_png") : NULL;
    for (int i = 0; each && i < probabilities->count; i++) {
        TRY(answer_encode_probabilities(job, probabilities, i, &file));
        TRY(add_picture(job, each, probabilities->names[i], &file));
    }
    return job_end_stage(job, "pictures");
}

/* Deletes what is left of `from`. */
static void move_fields(cJSON *from, cJSON *to)
{
    while (from && from->child) {
        cJSON *field = cJSON_DetachItemViaPointer(from, from->child);
        json_add(to, field->string, field);
    }
    cJSON_Delete(from);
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
    char path[NAME_SIZE + 64];
    snprintf(path, sizeof path, "/v1/results/%s", id);
    cJSON_AddStringToObject(links, "self", path);
    snprintf(path, sizeof path, "/v1/results/%s/overlay", id);
    cJSON_AddStringToObject(links, "overlay", path);
    snprintf(path, sizeof path, "/v1/results/%s/labels", id);
    if (answer->drawing.labels.runs)
        cJSON_AddStringToObject(links, "labels", path);
    for (int i = 0; i < answer->drawing.probabilities.count; i++) {
        char key[32];
        snprintf(key, sizeof key, "probability_%s", answer->drawing.probabilities.names[i]);
        snprintf(path, sizeof path, "/v1/results/%s/probabilities/%s", id, answer->drawing.probabilities.names[i]);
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

percept_status answer_send(request *req, const task_answer *answer, cJSON *findings)
{
    cJSON *pictures = cJSON_CreateObject();
    if (make_pictures(req->job, answer, pictures) != PERCEPT_OK) {
        cJSON_Delete(pictures);
        cJSON_Delete(findings);
        return job_failure(req->job);
    }
    const char *id = req->result_id;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "id", id);
    answer_add_heading(req, answer, json);
    move_fields(findings, json);
    answer_add_timing(req, json);
    add_links(id, answer, json);

    char *kept = cJSON_PrintUnformatted(json);
    move_fields(pictures, json);
    char *whole = req->is_async && answer->include ? cJSON_PrintUnformatted(json) : NULL;
    percept_status status = reply_json(req, 200, json);
    if (status == PERCEPT_OK)
        history_keep(req->server->history, id, req->is_async,
                     &(kept_result){req->route->task, kept, whole, 200, compact(req, answer->drawing)});
    cJSON_free(whole);
    cJSON_free(kept);
    return status;
}
