#include "service/tasks/shared.h"
#include "tasks/grasp/draw.h"

#include <string.h>

typedef struct {
    task_options common;
    grasp_choices choices;
} grasp_request;

static const option_table grasp_table = {
    (const option_row[]){
        GRASP_ROWS(offsetof(grasp_request, choices), PERCEPT_GRASP_DEFAULT_MIN_QUALITY),
        MODEL_ROW(MODEL_MEANING),
        INCLUDE_ROW("overlay"),
        {0},
    },
    sizeof(grasp_request),
};

static void add_fingers(cJSON *json, cJSON *pixel, const percept_grasp *grasp, bool metric)
{
    cJSON *rectangle = cJSON_AddArrayToObject(json, "rectangle");
    json_add_rounded(pixel, "angle", grasp->angle, METRIC_DECIMALS);
    json_add_rounded(pixel, "width", grasp->width, PIXEL_DECIMALS);
    for (int corner = 0; corner < 4; corner++)
        json_add_numbers(rectangle, NULL, grasp->rectangle[corner], 2, PIXEL_DECIMALS);
    if (!metric)
        return;
    json_add_rounded(json, "opening", grasp->opening, METRIC_DECIMALS);
    json_add_rounded(json, "object_width", grasp->object_width, METRIC_DECIMALS);
    cJSON *fingertips = cJSON_AddArrayToObject(json, "fingertips");
    for (int i = 0; i < 2; i++)
        json_add_point(fingertips, NULL, grasp->fingertips[i]);
}

static void add_grasp(cJSON *list, const percept_grasp *grasp, bool metric)
{
    cJSON *json = json_add(list, NULL, cJSON_CreateObject());
    json_add_rounded(json, "quality", grasp->quality, SCORE_DECIMALS);
    cJSON_AddNumberToObject(json, "instance", grasp->instance);
    if (metric) {
        json_add_pose(json, &grasp->pose, METRIC_DECIMALS);
        json_add_pose(cJSON_AddObjectToObject(json, "pregrasp"), &grasp->pregrasp, METRIC_DECIMALS);
    }
    cJSON *pixel = cJSON_AddObjectToObject(json, "pixel");
    json_add_numbers(pixel, "center", grasp->center, 2, PIXEL_DECIMALS);
    if (grasp->is_suction)
        json_add_rounded(json, "seal", grasp->seal, SCORE_DECIMALS);
    else
        add_fingers(json, pixel, grasp, metric);
}

void grasps_add(const task_call *call, const grasp_choices *asked, const percept_grasps *found, cJSON *json)
{
#define REJECTION_NAME(constant, name) name,
    static const char *const reasons[] = {PERCEPT_GRASP_REJECTIONS(REJECTION_NAME)};
    cJSON *list = cJSON_AddArrayToObject(json, "grasps"), *rejected = cJSON_AddObjectToObject(json, "rejected");
    for (int i = 0; i < found->count; i++)
        add_grasp(list, &found->grasps[i], call->frame.depth.metres);
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        cJSON_AddNumberToObject(rejected, reasons[i], found->rejected[i]);
    cJSON *examples = asked->list_rejected ? cJSON_AddArrayToObject(json, "rejected_grasps") : NULL;
    for (const percept_rejected_grasp *one = found->examples; examples && one < found->examples + found->example_count;
         one++) {
        cJSON *item = json_add(examples, NULL, cJSON_CreateObject());
        json_add_pose(item, &one->pose, METRIC_DECIMALS);
        json_add_rounded(item, "opening", one->opening, METRIC_DECIMALS);
        cJSON_AddStringToObject(item, "reason", reasons[one->why]);
    }
}

percept_status grasps_choose_options(const task_call *call, const grasp_choices *asked, percept_grasp_options *options)
{
    bool has_tilt = options_given(&call->req->options, "max_tilt");
    options->count = asked->count;
    options->per_object = asked->per_object;
    options->min_quality = asked->min_quality;
    options->max_tilt = has_tilt ? asked->max_tilt : options->max_tilt;
    options->segmenter = affordances_segmenter(call->req);
    TRY(gripper_load(call->req, asked->gripper, &options->gripper));
    if ((asked->gripper || has_tilt) && !call->frame.depth.metres)
        return JOB_FAIL(call->job, PERCEPT_BAD_OPTION, "%s: it has no effect without depth",
                        has_tilt ? "max_tilt" : "gripper");
    return PERCEPT_OK;
}

static percept_status run(task_call *call)
{
    percept_grasp_options options = percept_grasp_defaults;
    TRY(grasps_choose_options(call, &((const grasp_request *)call->options)->choices, &options));
    return percept_find_grasps(call->job, call->model, &call->frame, &options, call->found);
}

static void to_json(const task_call *call, cJSON *json)
{
#define REASON_NAME(constant, name) name,
    static const char *const reasons[] = {PERCEPT_GRASP_REASONS(REASON_NAME)};
    const percept_grasps *found = call->found;
    grasps_add(call, &((const grasp_request *)call->options)->choices, found, json);
    cJSON_AddStringToObject(json, "reason", reasons[found->reason]);
}

static percept_status draw(const task_call *call, overlay *drawing)
{
    return grasp_draw(call->job, &call->frame, call->found, drawing);
}

DEFINE_LOADER(grasp);

const task_row grasp_task = {
    "grasp",
    "grasps",
    "findGrasps",
    "Find grasps for two fingers or a suction cup in an image, a depth frame or both.",
    "GraspAnswer",
    .inputs =
        (const input_row[]){
            {"image", .meaning = IMAGE_MEANING},
            {"depth", .meaning = DEPTH_MEANING},
            {"mask", .meaning = "A picture of the frame's size. Grasps are centred where it is not black."},
            {0},
        },
    .options = {&grasp_table, &geometry_table, &roi_table, &bin_table, &picture_table},
    .model_kind = "grasp",
    .loader = &loader,
    .found_size = sizeof(percept_grasps),
    .run = run,
    .to_json = to_json,
    .draw = draw};
