#include "image/probability_maps.h"
#include "server/answer.h"
#include "server/http/reply.h"
#include "server/posted_frame.h"
#include "server/routes/findings.h"
#include "server/routes/routes.h"
#include "tasks/segment/draw.h"

typedef struct {
    double min_score;
    const char *model;
    unsigned include;
} affordance_request;

#define AT(field) offsetof(affordance_request, field)

static const route_options affordance_table = {
    (const option_row[]){
        {"min_score", OPTION_NUMBER, AT(min_score), "List only parts with this score or more.",
         AS_TEXT(PERCEPT_AFFORDANCE_DEFAULT_MIN_SCORE), .min = 0, .max = 1},
        MODEL_ROW(AT(model)),
        INCLUDE_ROW(AT(include), "overlay", "labels", "probabilities"),
        {0},
    },
    sizeof(affordance_request),
};

void affordances_add_classes(cJSON *json)
{
    cJSON *classes = cJSON_AddArrayToObject(json, "classes");
    for (int label = 0; label <= PERCEPT_AFFORDANCES; label++)
        json_add(classes, NULL, cJSON_CreateString(percept_affordance_name(label)));
}

void affordances_describe(cJSON *item, const percept_part *part)
{
    cJSON_AddStringToObject(item, "affordance", percept_affordance_name(part->segment.label));
    answer_add_segment(item, &part->segment);
    json_add_point(item, "position", part->position);
}

static cJSON *findings_of(const percept_affordances *found)
{
    cJSON *json = cJSON_CreateObject();
    affordances_add_classes(json);
    cJSON *list = cJSON_AddArrayToObject(json, "parts");
    for (int i = 0; i < found->count; i++)
        affordances_describe(json_add(list, NULL, cJSON_CreateObject()), &found->parts[i]);
    cJSON_AddBoolToObject(json, "support_found", found->has_support);
    return json;
}

static percept_status draw(percept_job *job, const percept_frame *frame, const percept_affordances *found,
                           overlay *drawing)
{
    percept_segments outlined = {found->width,  found->height,
                                 found->labels, job_alloc(job, found->count, sizeof(percept_segment)),
                                 found->count,  0};
    if (!outlined.segments)
        return job_failure(job);
    for (int i = 0; i < found->count; i++)
        outlined.segments[i] = found->parts[i].segment;
    TRY(segment_draw(job, frame, &outlined, 0, drawing));
    drawing->probabilities = *found->probabilities;
    return PERCEPT_OK;
}

static percept_status find_affordances(request *req)
{
    const affordance_request *asked = request_options(req, &affordance_table);
    const catalogue_entry *entry;
    percept_frame frame;
    percept_affordances found;
    TRY(catalogue_find(req->catalogue, "affordance", asked->model, &entry, &req->job->error));
    TRY(posted_frame_read(req, &frame));
    TRY(percept_find_affordances(req->job, entry->model, &frame, &(percept_affordance_options){asked->min_score},
                                 &found));
    task_answer answer = {"affordance", entry->name, reply_frame_names[frame.camera_pose ? FRAME_ROBOT : FRAME_CAMERA],
                          &frame.depth, .include = asked->include};
    TRY(draw(req->job, &frame, &found, &answer.drawing));
    return answer_send(req, &answer, findings_of(&found));
}

const route affordance_routes[] = {
    {"POST", "/v1/affordances", "findAffordances", "Find what each part of the tools on a table is for.",
     LANE_AFFORDANCE, find_affordances,
     .options = {&affordance_table, &geometry_table, &roi_table, &picture_table, &patience_table},
     .files = (const route_file[]){{"depth", .meaning = DEPTH_MEANING}, {"image", .meaning = IMAGE_MEANING}, {0}},
     .reply_schema = "AffordanceAnswer", .task = "affordance"},
    {0},
};
