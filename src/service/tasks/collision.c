#include "service/tasks/shared.h"
#include "tasks/collision/draw.h"
#include "tasks/collision/model.h"

#include <math.h>

typedef struct {
    task_options common;
    double range, margin;
    option_numbers window;
} collision_request;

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
        MODEL_ROW(MODEL_MEANING),
        INCLUDE_ROW("overlay", "labels"),
        {0},
    },
    sizeof(collision_request),
};

static void add_measure(cJSON *json, const char *key, double value, int decimals)
{
    if (isnan(value))
        cJSON_AddNullToObject(json, key);
    else
        json_add_rounded(json, key, value, decimals);
}

static void to_json(const task_call *call, cJSON *json)
{
    const percept_collision *found = call->found;
    cJSON_AddStringToObject(json, "verdict", percept_verdict_name(found->verdict));
    cJSON_AddStringToObject(json, "reason", percept_collision_reason_name(found->reason));
    add_measure(json, "clearance", found->clearance, PIXEL_DECIMALS);
    add_measure(json, "probability", found->probability, SCORE_DECIMALS);
    json_add_rounded(json, "margin", found->margin, PIXEL_DECIMALS);
    cJSON *gap = json_add(json, "gap", found->passage ? cJSON_CreateArray() : cJSON_CreateNull());
    for (int end = 0; found->passage && end < 2; end++)
        json_add_numbers(gap, NULL, found->gap[end], 2, PIXEL_DECIMALS);
    segments_add_classes(json, &((const percept_collision_model *)call->model)->segmenter);
}

static percept_status run(task_call *call)
{
    const collision_request *asked = call->options;
    percept_collision_options options = percept_collision_defaults;
    options.range = options_given(&call->req->options, "range") ? asked->range : options.range;
    options.margin = options_given(&call->req->options, "margin") ? asked->margin : options.margin;
    for (int end = 0; end < asked->window.count; end++)
        options.range_window[end] = asked->window.values[end];
    return percept_check_collision(call->job, call->model, &call->frame, &options, call->found);
}

static percept_status draw(const task_call *call, overlay *drawing)
{
    return collision_draw(call->job, &call->frame, call->found, drawing);
}

DEFINE_LOADER(collision);

const task_row collision_task = {"collision",
                                 "collisions",
                                 "checkCollision",
                                 "Judge whether what is carried will pass through a door. Not safety-rated.",
                                 "CollisionAnswer",
                                 .inputs = (const input_row[]){{"image", .meaning = IMAGE_MEANING}, {0}},
                                 .options = {&collision_table, &picture_table},
                                 .model_kind = "collision",
                                 .loader = &loader,
                                 .found_size = sizeof(percept_collision),
                                 .run = run,
                                 .to_json = to_json,
                                 .draw = draw};
