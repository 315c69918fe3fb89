#include "service/tasks/shared.h"
#include "service/taught.h"
#include "tasks/grasp/draw.h"

#include <percept/pick.h>

typedef struct {
    task_options common;
    int count;
    double min_quality;
    unsigned hold, avoid;
    const char *object, *gripper, *affordance_model;
} pick_request;

#define AT(field) offsetof(pick_request, field)
#define AFFORDANCES "grasp", "cut", "scoop", "contain", "pound", "support", "wrap-grasp"
static const char *const hold_names[] = {AFFORDANCES, "any", NULL}, *const avoid_names[] = {AFFORDANCES, "none", NULL};
enum { EMPTY_SET = 1U << PERCEPT_AFFORDANCES }; /* the bit of that last word */

static const option_table pick_table = {
    (const option_row[]){
        {"hold", OPTION_CHOICES, AT(hold), "Close on one of these. Default: grasp,wrap-grasp; with an object, any.",
         .choices = hold_names},
        {"avoid", OPTION_CHOICES, AT(avoid), "Keep off these. Default: cut, unless hold names it.",
         .choices = avoid_names},
        {"object", OPTION_NAME, AT(object), .meaning = "A stored object. Only it is picked."},
        GRIPPER_ROW(AT(gripper)),
        GRASP_COUNT_ROW(AT(count)),
        MIN_QUALITY_ROW(AT(min_quality), PERCEPT_PICK_DEFAULT_MIN_QUALITY),
        MODEL_ROW("A grasp model other than the default."),
        {"affordance_model", OPTION_NAME, AT(affordance_model), .meaning = "Likewise, for the parts."},
        INCLUDE_ROW("overlay", "labels"),
        {0},
    },
    sizeof(pick_request),
};

static percept_status choose_options(request *req, const pick_request *asked, percept_pick_options *options)
{
    *options = percept_pick_defaults;
    options->segmenter = affordances_segmenter(req);
    options->grasp.count = asked->count;
    options->grasp.min_quality = asked->min_quality;
    if (asked->hold > EMPTY_SET || asked->avoid > EMPTY_SET)
        return JOB_FAIL(req->job, PERCEPT_BAD_OPTION, "%s goes alone",
                        asked->hold > EMPTY_SET ? "hold: any" : "avoid: none");
    options->avoid = asked->avoid ? asked->avoid % EMPTY_SET : options->avoid & ~asked->hold;
    options->hold = asked->hold || asked->object ? asked->hold % EMPTY_SET : options->hold & ~options->avoid;
    return gripper_load(req, asked->gripper, &options->grasp.gripper);
}

static percept_status run(task_call *call)
{
    const pick_request *asked = call->options;
    const catalogue_entry *parts;
    percept_pick_options options;
    TRY(choose_options(call->req, asked, &options));
    TRY(catalogue_find(call->req->catalogue, "affordance", asked->affordance_model, &parts, &call->job->error));
    bool has_only_views = false;
    if (asked->object)
        TRY(taught_has_only_views(call->req, asked->object, &has_only_views));
    if (has_only_views) {
        TRY(taught_narrow_to_object(call->req, asked->object, &call->frame, &call->missed_target));
    } else if (asked->object) {
        TRY(request_borrow_object(call->req, asked->object));
        TRY(class_hint_choose(call, asked->object, NULL, &options.hint, &(const char *){NULL}));
        options.object = call->req->object;
    }
    return percept_find_picks(call->job, call->model, parts->model, &call->frame, &options, call->found);
}

static void to_json(const task_call *call, cJSON *json)
{
#define REASON_NAME(constant, name) name,
    static const char *const reasons[] = {PERCEPT_PICK_REASONS(REASON_NAME)};
    const char *object = ((const pick_request *)call->options)->object;
    const percept_picks *found = call->found;
    grasps_add(json, &found->grasps, true);
    cJSON *rejected = cJSON_GetObjectItemCaseSensitive(json, "rejected");
    for (int i = 0; i < found->grasps.count; i++) {
        cJSON *grasp = cJSON_GetArrayItem(cJSON_GetObjectItemCaseSensitive(json, "grasps"), i);
        cJSON *part = json_add(grasp, "part", found->held[i] ? cJSON_CreateObject() : cJSON_CreateNull());
        if (found->held[i])
            affordances_describe(part, found->held[i]);
    }
    cJSON_AddNumberToObject(rejected, "off_part", found->off_part);
    cJSON_AddNumberToObject(rejected, "near_avoided", found->near_avoided);
    cJSON_AddStringToObject(json, "reason", reasons[found->reason]);
    affordances_add_classes(json);
    if (call->req->object)
        poses_add(json, object, &found->instances);
}

static percept_status draw(const task_call *call, overlay *drawing)
{
    const percept_picks *found = call->found;
    label_picture labels = {call->frame.depth.width, call->frame.depth.height, found->affordances.labels};
    TRY(grasp_draw(call->job, &call->frame, &found->grasps, drawing));
    TRY(label_runs_find(call->job, &labels, 0, &drawing->labels));
    affordances_explain_colours(drawing);
    return PERCEPT_OK;
}

const task_row pick_task = {
    "pick",
    "picks",
    "findPicks",
    "Find grasps that hold the right part of a tool, or of a stored object.",
    "PickAnswer",
    .inputs =
        (const input_row[]){
            {"image", .meaning = IMAGE_MEANING},
            {"depth", .meaning = DEPTH_MEANING},
            {"mask", .meaning = "A picture of the frame's size. The fingers close on what is not black there."},
            {0},
        },
    .options = {&pick_table, &geometry_table, &roi_table, &bin_table, &picture_table},
    .model_kind = "grasp",
    .found_size = sizeof(percept_picks),
    .run = run,
    .to_json = to_json,
    .draw = draw};
