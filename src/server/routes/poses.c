#include "geometry/pose.h"
#include "geometry/rigid.h"
#include "server/answer.h"
#include "server/http/reply.h"
#include "server/posted_frame.h"
#include "server/routes/findings.h"
#include "server/routes/routes.h"
#include "tasks/pose/draw.h"

#include <percept/segment.h>

/* A mesh's origin may be far from its surface, which magnifies any rounding of the rotation. */
enum { POSE_DECIMALS = 9 };
static const double MAX_PRIOR_METRES = 1e6;

typedef struct {
    const char *object, *model;
    int count, method;
    double min_score;
    option_numbers prior;
    unsigned include;
} pose_request;

static const char *const method_names[] = {"ppf", "pca", NULL};

#define AT(field) offsetof(pose_request, field)

static const route_options pose_table = {
    (const option_row[]){
        {"object", OPTION_NAME, AT(object), .meaning = "Required: the stored object to find."},
        {"count", OPTION_INTEGER, AT(count),
         "The most instances to give. Default: " AS_TEXT(PERCEPT_POSE_DEFAULT_COUNT) ", or 1 with a prior.", .min = 1,
         .max = PERCEPT_POSE_MAX_COUNT},
        {"min_score", OPTION_NUMBER, AT(min_score), "In place of the score that the search would require.", .min = 0.3,
         .max = 1},
        {"method", OPTION_CHOICE, AT(method), "pca is the published method.", "ppf", .choices = method_names},
        {"prior", OPTION_NUMBERS, AT(prior), "Where the object was last, in the answer's frame.",
         .form = "x,y,z,qx,qy,qz,qw or x,y,z,rx,ry,rz", .min = -1e6, .max = 1e6, .min_count = 6, .max_count = 7},
        {"model", OPTION_NAME, AT(model),
         .meaning = "A segmenter with a class of the object's name, to find it in the image."},
        INCLUDE_ROW(AT(include), "overlay"),
        {0},
    },
    sizeof(pose_request),
};

typedef struct {
    request *req;
    const pose_request *asked;
    const percept_object *object;
    percept_pose prior;
    percept_pose_options options;
    percept_frame frame;
    percept_instances found;
    const char *source, *model;
} pose_call;

static void add_scored_pose(cJSON *json, const percept_pose *pose, double score)
{
    rigid m = rigid_from_pose(pose);
    const double matrix[] = {m.x.x, m.y.x, m.z.x, m.origin.x, m.x.y, m.y.y, m.z.y, m.origin.y,
                             m.x.z, m.y.z, m.z.z, m.origin.z, 0,     0,     0,     1};
    json_add_pose(json, pose, POSE_DECIMALS);
    json_add_numbers(json, "matrix", matrix, COUNT_OF(matrix), POSE_DECIMALS);
    json_add_rounded(json, "score", score, SCORE_DECIMALS);
}

static void add_instance(cJSON *list, const char *object, const percept_instance *instance)
{
    cJSON *json = json_add(list, NULL, cJSON_CreateObject());
    cJSON_AddStringToObject(json, "object", object);
    add_scored_pose(json, &instance->pose, instance->score);
    json_add_rounded(json, "rmse", instance->rmse, METRIC_DECIMALS);
    json_add_rounded(json, "visible", instance->visible, SCORE_DECIMALS);
    cJSON_AddBoolToObject(json, "ambiguous", instance->alternative_count > 0);
    cJSON *alternatives = cJSON_AddArrayToObject(json, "alternatives");
    for (int i = 0; i < instance->alternative_count; i++)
        add_scored_pose(json_add(alternatives, NULL, cJSON_CreateObject()), &instance->alternatives[i].pose,
                        instance->alternatives[i].score);
    cJSON_AddStringToObject(json, "stopped", instance->converged ? "converged" : "iteration_limit");
    cJSON *weak = cJSON_AddArrayToObject(json, "weak_directions"),
          *free_axes = cJSON_AddArrayToObject(json, "free_axes");
    for (int i = 0; i < instance->weak_count; i++) {
        cJSON *item = json_add(weak, NULL, cJSON_CreateObject());
        cJSON_AddStringToObject(item, "kind", instance->weak[i].turns ? "rotation" : "translation");
        json_add_point(item, "direction", instance->weak[i].direction);
    }
    for (int i = 0; i < instance->free_axis_count; i++)
        json_add_point(free_axes, NULL, instance->free_axes[i]);
}

void poses_add(cJSON *json, const char *name, const percept_instances *found)
{
    cJSON *list = cJSON_AddArrayToObject(json, "poses");
    for (int i = 0; i < found->count; i++)
        add_instance(list, name, &found->instances[i]);
}

static cJSON *findings_of(const pose_call *call)
{
#define REASON_NAME(constant, name) name,
    static const char *const reasons[] = {PERCEPT_POSE_REASONS(REASON_NAME)};
    cJSON *json = cJSON_CreateObject();
    poses_add(json, call->asked->object, &call->found);
    cJSON_AddStringToObject(json, "reason", reasons[call->found.reason]);
    cJSON_AddStringToObject(json, "method", method_names[call->options.method]);
    cJSON_AddStringToObject(json, "source", call->source);
    cJSON_AddBoolToObject(json, "tracked", call->found.tracked);
    return json;
}

/* The named segmenter or, unasked, the default one if it knows the object. Otherwise NULL. */
static percept_status choose_segmenter(const pose_call *call, const catalogue_entry **entry, int *label)
{
    percept_job *job = call->req->job;
    const char *named = call->asked->model;
    *entry = NULL;
    if (call->frame.mask.selected || !call->frame.image.rgb)
        return named ? JOB_FAIL(job, PERCEPT_BAD_OPTION,
                                "model: a segmenter has an effect only with an image and no mask")
                     : PERCEPT_OK;
    percept_error problem;
    percept_status status = catalogue_find(call->req->catalogue, "segment", named, entry, &problem);
    if (status != PERCEPT_OK && named)
        return JOB_FAIL(job, status, "%s", problem.detail);
    *label = status == PERCEPT_OK ? percept_segment_class_named((*entry)->model, call->asked->object) : -1;
    *entry = *label < 0 ? NULL : *entry;
    if (!*entry && named)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION,
                        "model: %s has no class \"%s\"; store the object under its class's name", named,
                        call->asked->object);
    return PERCEPT_OK;
}

static percept_status locate(pose_call *call)
{
    percept_job *job = call->req->job;
    const catalogue_entry *segmenter;
    int label = 0;
    TRY(choose_segmenter(call, &segmenter, &label));
    if (segmenter) {
        percept_frame segmented = call->frame;
        call->source = "segmenter";
        call->model = segmenter->name;
        TRY(percept_segment_mask(job, segmenter->model, &call->frame, label, &segmented.mask));
        TRY(percept_find_poses(job, call->object, &segmented, &call->options, &call->found));
        /* A class of the default segmenter may share the object's name by chance, as BOP's all do. */
        if (call->found.count > 0 || call->asked->model)
            return PERCEPT_OK;
    }
    call->source = call->frame.mask.selected ? "mask" : "scene";
    call->model = method_names[call->options.method];
    return percept_find_poses(job, call->object, &call->frame, &call->options, &call->found);
}

percept_status poses_locate(request *req, const char *name, const percept_object *object, const percept_frame *frame,
                            percept_instances *found)
{
    pose_call call = {req, &(pose_request){.object = name}, object, .options = percept_pose_defaults, *frame};
    TRY(locate(&call));
    *found = call.found;
    return PERCEPT_OK;
}

percept_status poses_borrow_object(request *req, const char *name, const percept_object **object)
{
    percept_error *error = &req->job->error;
    percept_status status =
        error_within("object", object_borrow(req->server->objects, req->server->state, req->job, name, object), error);
    return status == PERCEPT_NOT_FOUND ? error->status = PERCEPT_BAD_OPTION : status;
}

static percept_status answer_call(pose_call *call)
{
    TRY(posted_frame_read(call->req, &call->frame));
    TRY(locate(call));
    task_answer answer = {"pose", call->model, reply_frame_names[call->frame.camera_pose ? FRAME_ROBOT : FRAME_CAMERA],
                          &call->frame.depth, .include = call->asked->include};
    TRY(pose_draw(call->req->job, call->object, &call->frame, &call->found, &answer.drawing));
    return answer_send(call->req, &answer, findings_of(call));
}

static percept_status find_poses(request *req)
{
    const pose_request *asked = request_options(req, &pose_table);
    percept_error *error = &req->job->error;
    pose_call call = {req, asked,
                      .options = {asked->method, .count = asked->prior.count ? 1 : PERCEPT_POSE_DEFAULT_COUNT}};
    call.options.min_score = asked->min_score;
    if (asked->count)
        call.options.count = asked->count;
    if (!asked->object)
        return FAIL(error, PERCEPT_BAD_OPTION, "object: required; name one that GET /v1/objects lists");
    if (asked->prior.count) {
        TRY(error_within(
            "prior", pose_from_numbers(asked->prior.values, asked->prior.count, MAX_PRIOR_METRES, &call.prior, error),
            error));
        call.options.prior = &call.prior;
    }
    TRY(poses_borrow_object(req, asked->object, &call.object));
    percept_status status = answer_call(&call);
    object_return(req->server->objects, call.object);
    return status;
}

const route pose_routes[] = {
    {"POST", "/v1/poses", "findPoses", "Find where a stored object lies in a depth frame.", LANE_POSE, find_poses,
     .options = {&pose_table, &geometry_table, &roi_table, &picture_table, &patience_table},
     .files =
         (const route_file[]){
             {"depth", .meaning = DEPTH_MEANING},
             {"image", .meaning = IMAGE_MEANING " For a segmenter, and for the overlay."},
             {"mask", .meaning = "A picture of the frame's size. The object is looked for where it is not black."},
             {0},
         },
     .reply_schema = "PoseAnswer", .task = "pose"},
    {0},
};
