#include "server/answer.h"
#include "server/http/reply.h"
#include "server/posted_frame.h"
#include "server/routes/findings.h"
#include "server/routes/routes.h"
#include "store/resources/gripper_document.h"
#include "tasks/grasp/draw.h"

#include <string.h>

typedef struct {
    int count;
    double min_quality;
    const char *model, *gripper;
    unsigned include;
} grasp_request;

static const route_options grasp_table = {
    (const option_row[]){
        GRASP_COUNT_ROW(offsetof(grasp_request, count)),
        MIN_QUALITY_ROW(offsetof(grasp_request, min_quality), PERCEPT_GRASP_DEFAULT_MIN_QUALITY),
        GRIPPER_ROW(offsetof(grasp_request, gripper)),
        MODEL_ROW(offsetof(grasp_request, model)),
        INCLUDE_ROW(offsetof(grasp_request, include), "overlay"),
        {0},
    },
    sizeof(grasp_request),
};

static void add_grasp(cJSON *list, const percept_grasp *grasp, bool metric)
{
    cJSON *json = json_add(list, NULL, cJSON_CreateObject());
    json_add_rounded(json, "quality", grasp->quality, SCORE_DECIMALS);
    cJSON *pixel = cJSON_AddObjectToObject(json, "pixel"), *rectangle = cJSON_AddArrayToObject(json, "rectangle");
    json_add_numbers(pixel, "center", grasp->center, 2, PIXEL_DECIMALS);
    json_add_rounded(pixel, "angle", grasp->angle, METRIC_DECIMALS);
    json_add_rounded(pixel, "width", grasp->width, PIXEL_DECIMALS);
    for (int corner = 0; corner < 4; corner++)
        json_add_numbers(rectangle, NULL, grasp->rectangle[corner], 2, PIXEL_DECIMALS);
    if (!metric)
        return;
    json_add_pose(json, &grasp->pose, METRIC_DECIMALS);
    json_add_pose(cJSON_AddObjectToObject(json, "pregrasp"), &grasp->pregrasp, METRIC_DECIMALS);
    json_add_rounded(json, "opening", grasp->opening, METRIC_DECIMALS);
    json_add_rounded(json, "object_width", grasp->object_width, METRIC_DECIMALS);
    cJSON *fingertips = cJSON_AddArrayToObject(json, "fingertips");
    for (int i = 0; i < 2; i++)
        json_add_point(fingertips, NULL, grasp->fingertips[i]);
}

cJSON *grasps_findings(const percept_grasps *found, bool metric)
{
#define REJECTION_NAME(constant, name) name,
    static const char *const reasons[] = {PERCEPT_GRASP_REJECTIONS(REJECTION_NAME)};
    cJSON *json = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(json, "grasps"), *rejected = cJSON_AddObjectToObject(json, "rejected");
    for (int i = 0; i < found->count; i++)
        add_grasp(list, &found->grasps[i], metric);
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        cJSON_AddNumberToObject(rejected, reasons[i], found->rejected[i]);
    return json;
}

percept_status grasps_load_gripper(request *req, const char *name, percept_gripper *gripper)
{
    const char *text;
    if (!name)
        return PERCEPT_OK;
    TRY(request_named_document(req, GRIPPER_KIND, name, &text));
    return gripper_document_parse(text, strlen(text), gripper, &req->job->error);
}

static percept_status find_grasps(request *req)
{
    const grasp_request *asked = request_options(req, &grasp_table);
    percept_grasp_options options = percept_grasp_defaults;
    options.count = asked->count;
    options.min_quality = asked->min_quality;
    const catalogue_entry *entry;
    percept_frame frame;
    percept_grasps found;
    TRY(catalogue_find(req->catalogue, "grasp", asked->model, &entry, &req->job->error));
    TRY(grasps_load_gripper(req, asked->gripper, &options.gripper));
    TRY(posted_frame_read(req, &frame));
    if (asked->gripper && !frame.depth.metres)
        return JOB_FAIL(req->job, PERCEPT_BAD_OPTION, "gripper: it has no effect without depth");
    TRY(percept_find_grasps(req->job, entry->model, &frame, &options, &found));
    task_answer answer = {"grasp", entry->name, reply_frame_names[frame.camera_pose ? FRAME_ROBOT : FRAME_CAMERA],
                          frame.depth.metres ? &frame.depth : NULL, .include = asked->include};
    TRY(grasp_draw(req->job, &frame, &found, &answer.drawing));
    return answer_send(req, &answer, grasps_findings(&found, frame.depth.metres));
}

const route grasp_routes[] = {
    {"POST", "/v1/grasps", "findGrasps", "Find two-finger grasps in an image, a depth frame or both.", LANE_GRASP,
     find_grasps, .options = {&grasp_table, &geometry_table, &roi_table, &picture_table, &patience_table},
     .files =
         (const route_file[]){
             {"image", .meaning = IMAGE_MEANING},
             {"depth", .meaning = DEPTH_MEANING},
             {"mask", .meaning = "A picture of the frame's size. Grasps are centred where it is not black."},
             {0},
         },
     .reply_schema = "GraspAnswer", .task = "grasp"},
    {0},
};
