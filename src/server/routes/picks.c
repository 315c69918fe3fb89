#include "server/answer.h"
#include "server/http/reply.h"
#include "server/posted_frame.h"
#include "server/routes/findings.h"
#include "server/routes/routes.h"
#include "tasks/grasp/draw.h"

#include <percept/pick.h>

typedef struct {
    int count;
    double min_quality;
    unsigned hold, avoid, include;
    const char *object, *gripper, *model, *affordance_model;
} pick_request;

#define AT(field) offsetof(pick_request, field)
#define AFFORDANCES_AND(word)                                                                                          \
    .choices = (const char *const[])                                                                                   \
    {                                                                                                                  \
        "grasp", "cut", "scoop", "contain", "pound", "support", "wrap-grasp", word, NULL                               \
    }
enum { EMPTY_SET = 1U << PERCEPT_AFFORDANCES }; /* the bit of that last word */

static const route_options pick_table = {
    (const option_row[]){
        {"hold", OPTION_CHOICES, AT(hold), "Close on one of these. Default: grasp,wrap-grasp; with an object, any.",
         AFFORDANCES_AND("any")},
        {"avoid", OPTION_CHOICES, AT(avoid), "Keep off these. Default: cut, unless hold names it.",
         AFFORDANCES_AND("none")},
        {"object", OPTION_NAME, AT(object), .meaning = "A stored object. Only it is picked."},
        GRIPPER_ROW(AT(gripper)),
        GRASP_COUNT_ROW(AT(count)),
        MIN_QUALITY_ROW(AT(min_quality), PERCEPT_PICK_DEFAULT_MIN_QUALITY),
        {"model", OPTION_NAME, AT(model), .meaning = "A grasp model other than the default."},
        {"affordance_model", OPTION_NAME, AT(affordance_model), .meaning = "Likewise, for the parts."},
        INCLUDE_ROW(AT(include), "overlay", "labels"),
        {0},
    },
    sizeof(pick_request),
};

static percept_status choose_options(request *req, const pick_request *asked, percept_pick_options *options)
{
    *options = percept_pick_defaults;
    options->grasp.count = asked->count;
    options->grasp.min_quality = asked->min_quality;
    if (asked->hold > EMPTY_SET || asked->avoid > EMPTY_SET)
        return JOB_FAIL(req->job, PERCEPT_BAD_OPTION, "%s goes alone",
                        asked->hold > EMPTY_SET ? "hold: any" : "avoid: none");
    options->avoid = asked->avoid ? asked->avoid % EMPTY_SET : options->avoid & ~asked->hold;
    options->hold = asked->hold || asked->object ? asked->hold % EMPTY_SET : options->hold & ~options->avoid;
    return grasps_load_gripper(req, asked->gripper, &options->grasp.gripper);
}

/* The frame's mask becomes the pixels that show the object. */
static percept_status narrow_to_object(request *req, const char *name, percept_frame *frame, percept_instances *found)
{
    const percept_object *object;
    TRY(poses_borrow_object(req, name, &object));
    percept_status status = poses_locate(req, name, object, frame, found);
    if (status == PERCEPT_OK)
        status = percept_instances_mask(req->job, object, frame, found, &frame->mask);
    object_return(req->server->objects, object);
    return status;
}

static cJSON *findings_of(const percept_picks *found, const char *object, const percept_instances *instances)
{
#define REASON_NAME(constant, name) name,
    static const char *const reasons[] = {PERCEPT_PICK_REASONS(REASON_NAME)};
    cJSON *json = grasps_findings(&found->grasps, true), *rejected = cJSON_GetObjectItemCaseSensitive(json, "rejected");
    for (int i = 0; i < found->grasps.count; i++) {
        cJSON *grasp = cJSON_GetArrayItem(cJSON_GetObjectItemCaseSensitive(json, "grasps"), i);
        cJSON *part = json_add(grasp, "part", found->held[i] ? cJSON_CreateObject() : cJSON_CreateNull());
        if (found->held[i])
            affordances_describe(part, found->held[i]);
    }
    cJSON_AddNumberToObject(rejected, "off_part", found->off_part);
    cJSON_AddNumberToObject(rejected, "near_avoided", found->near_avoided);
    cJSON_AddStringToObject(json, "reason", object && !instances->count ? "no_object" : reasons[found->reason]);
    affordances_add_classes(json);
    if (object)
        poses_add(json, object, instances);
    return json;
}

static percept_status find_picks(request *req)
{
    const pick_request *asked = request_options(req, &pick_table);
    const model_catalogue *catalogue = req->catalogue;
    const catalogue_entry *grasps, *parts;
    percept_job *job = req->job;
    percept_pick_options options;
    percept_frame frame;
    percept_instances instances = {0};
    percept_picks found;
    TRY(choose_options(req, asked, &options));
    TRY(catalogue_find(catalogue, "grasp", asked->model, &grasps, &job->error));
    TRY(catalogue_find(catalogue, "affordance", asked->affordance_model, &parts, &job->error));
    TRY(posted_frame_read(req, &frame));
    if (asked->object)
        TRY(narrow_to_object(req, asked->object, &frame, &instances));
    TRY(percept_find_picks(job, grasps->model, parts->model, &frame, &options, &found));
    task_answer answer = {"pick", grasps->name, reply_frame_names[frame.camera_pose ? FRAME_ROBOT : FRAME_CAMERA],
                          &frame.depth, .include = asked->include};
    label_picture labels = {frame.depth.width, frame.depth.height, found.affordances.labels};
    TRY(grasp_draw(job, &frame, &found.grasps, &answer.drawing));
    TRY(label_runs_find(job, &labels, 0, &answer.drawing.labels));
    return answer_send(req, &answer, findings_of(&found, asked->object, &instances));
}

const route pick_routes[] = {
    {"POST", "/v1/picks", "findPicks", "Find grasps that hold the right part of a tool, or of a stored object.",
     LANE_PICK, find_picks, .options = {&pick_table, &geometry_table, &roi_table, &picture_table, &patience_table},
     .files =
         (const route_file[]){
             {"image", .meaning = IMAGE_MEANING},
             {"depth", .meaning = DEPTH_MEANING},
             {"mask", .meaning = "A picture of the frame's size. The fingers close on what is not black there."},
             {0},
         },
     .reply_schema = "PickAnswer", .task = "pick"},
    {0},
};
