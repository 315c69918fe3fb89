#include "service/tasks/path.h"
#include "service/tasks/posted_views.h"
#include "service/tasks/shared.h"
#include "tasks/collision/draw.h"
#include "tasks/collision/model.h"

#include <math.h>

typedef struct {
    task_options common;
    double range, margin;
    option_numbers window;
} collision_request;

/* The first, so that it is what `percept eval` gets. */
typedef struct {
    percept_collision picture;
    percept_path_check path;
} collision_found;

#define AT(field) offsetof(collision_request, field)

static const option_table collision_table = {
    (const option_row[]){
        {"range", OPTION_NUMBER, AT(range), "The distance sensor's reading. Without it the verdict is unknown.",
         .min = -1e12, .max = 1e12},
        {"range_window", OPTION_NUMBERS, AT(window),
         "The readings that mean the checking position. Default: " AS_TEXT(
             PERCEPT_COLLISION_DEFAULT_MIN_RANGE) "," AS_TEXT(PERCEPT_COLLISION_DEFAULT_MAX_RANGE) ".",
         .form = "min,max", .min = 0, .max = PERCEPT_COLLISION_MAX_RANGE, .min_count = 2, .max_count = 2},
        {"margin", OPTION_NUMBER, AT(margin),
         "The least clearance that is clear, in pixels. The model sets the default, as a share of the width.", .min = 0,
         .max = 1e6},
        MODEL_ROW("For a picture with no depth: a cell's model, other than the default."),
        INCLUDE_ROW("overlay", "labels"),
        {0},
    },
    sizeof(collision_request),
};

static void to_json(const task_call *call, cJSON *json)
{
    const collision_found *both = call->found;
    const percept_collision *found = &both->picture;
    if (call->frame.depth.metres) {
        path_to_json(call->req, &both->path, json);
        return;
    }
    cJSON_AddStringToObject(json, "verdict", percept_verdict_name(found->verdict));
    cJSON_AddStringToObject(json, "reason", percept_collision_reason_name(found->reason));
    json_add_rounded(json, "clearance", found->clearance, PIXEL_DECIMALS);
    json_add_rounded(json, "probability", found->probability, SCORE_DECIMALS);
    json_add_rounded(json, "margin", found->margin, PIXEL_DECIMALS);
    cJSON *gap = json_add(json, "gap", found->passage ? cJSON_CreateArray() : cJSON_CreateNull());
    for (int end = 0; found->passage && end < 2; end++)
        json_add_numbers(gap, NULL, found->gap[end], 2, PIXEL_DECIMALS);
    segments_add_classes(json, &((const percept_collision_model *)call->model)->segmenter);
}

static percept_status read_picture(task_call *call)
{
    request *req = call->req;
    const catalogue_entry *entry;
    TRY(path_refuse_options(req));
    TRY(catalogue_find(req->catalogue, "collision", ((const task_options *)call->options)->model, &entry,
                       &call->job->error));
    call->model = entry->model;
    call->model_name = entry->title;
    if (call->frame.image.rgb)
        return PERCEPT_OK;
    TRY(posted_views_keep_one(req));
    TRY(posted_images_check(req, 1));
    return posted_image_read(req, 0, &call->frame);
}

static percept_status run_path(task_call *call, percept_path_check *found)
{
    for (const option_row *row = collision_table.rows; row->name; row++) {
        if (row->type != OPTION_CHOICES && options_given(&call->req->options, row->name))
            return JOB_FAIL(call->job, PERCEPT_BAD_OPTION, "%s: it has no effect with depth and a path", row->name);
    }
    if (((const task_options *)call->options)->include & INCLUDE_LABELS)
        return JOB_FAIL(call->job, PERCEPT_BAD_OPTION, "include: a verdict from depth has no labels");
    return path_run(call, found);
}

static percept_status run(task_call *call)
{
    const collision_request *asked = call->options;
    collision_found *found = call->found;
    if (request_find_file(call->req, "depth") || options_given(&call->req->options, "path"))
        return run_path(call, &found->path);
    TRY(read_picture(call));
    percept_collision_options options = percept_collision_defaults;
    options.range = options_given(&call->req->options, "range") ? asked->range : options.range;
    options.margin = options_given(&call->req->options, "margin") ? asked->margin : options.margin;
    for (int end = 0; end < asked->window.count; end++)
        options.range_window[end] = asked->window.values[end];
    return percept_check_collision(call->job, call->model, &call->frame, &options, &found->picture);
}

static percept_status draw(const task_call *call, overlay *drawing)
{
    const collision_found *found = call->found;
    return call->frame.depth.metres ? path_draw(call->job, &call->frame, &found->path, drawing)
                                    : collision_draw(call->job, &call->frame, &found->picture, drawing);
}

DEFINE_LOADER(collision);

const task_row collision_task = {
    "collision",
    "collisions",
    "checkCollision",
    "Judge whether what is carried can follow a path, from depth, or pass through a door, from a picture. Not "
    "safety-rated.",
    "CollisionAnswer",
    .inputs = (const input_row[]){{"depth", DEPTH_MEANING " Up to 8 views.", .repeats = true},
                                  {"image", .meaning = IMAGE_MEANING},
                                  {0}},
    .options = {&collision_table, &path_table, &views_table, &picture_table, &geometry_table, &bin_table},
    .loader = &loader,
    .found_size = sizeof(collision_found),
    .run = run,
    .to_json = to_json,
    .draw = draw};
