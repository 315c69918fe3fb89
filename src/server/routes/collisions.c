#include "server/answer.h"
#include "server/http/reply.h"
#include "server/posted_frame.h"
#include "server/routes/routes.h"
#include "tasks/collision/draw.h"
#include "tasks/collision/model.h"

#include <math.h>

typedef struct {
    double range, margin;
    option_numbers window;
    const char *model;
    unsigned include;
} collision_request;

#define AT(field) offsetof(collision_request, field)

static const route_options collision_table = {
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
        MODEL_ROW(AT(model)),
        INCLUDE_ROW(AT(include), "overlay", "labels"),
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

static cJSON *findings_of(const percept_collision_model *model, const percept_collision *found)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "verdict", percept_verdict_name(found->verdict));
    cJSON_AddStringToObject(json, "reason", percept_collision_reason_name(found->reason));
    add_measure(json, "clearance", found->clearance, PIXEL_DECIMALS);
    add_measure(json, "probability", found->probability, SCORE_DECIMALS);
    json_add_rounded(json, "margin", found->margin, PIXEL_DECIMALS);
    cJSON *gap = json_add(json, "gap", found->passage ? cJSON_CreateArray() : cJSON_CreateNull());
    for (int end = 0; found->passage && end < 2; end++)
        json_add_numbers(gap, NULL, found->gap[end], 2, PIXEL_DECIMALS);
    answer_add_classes(json, &model->segmenter);
    return json;
}

static percept_status check_collision(request *req)
{
    const collision_request *asked = request_options(req, &collision_table);
    percept_collision_options options = percept_collision_defaults;
    options.range = options_given(&req->options, "range") ? asked->range : options.range;
    options.margin = options_given(&req->options, "margin") ? asked->margin : options.margin;
    for (int end = 0; end < asked->window.count; end++)
        options.range_window[end] = asked->window.values[end];
    const catalogue_entry *entry;
    percept_frame frame;
    percept_collision found;
    TRY(catalogue_find(req->catalogue, "collision", asked->model, &entry, &req->job->error));
    TRY(posted_images_check(req, 1));
    TRY(posted_image_read(req, 0, &frame));
    TRY(percept_check_collision(req->job, entry->model, &frame, &options, &found));
    task_answer answer = {"collision", entry->title, reply_frame_names[FRAME_CAMERA], .include = asked->include};
    TRY(collision_draw(req->job, &frame, &found, &answer.drawing));
    return answer_send(req, &answer, findings_of(entry->model, &found));
}

const route collision_routes[] = {
    {"POST", "/v1/collisions", "checkCollision",
     "Judge whether what is carried will pass through a door. Not safety-rated.", LANE_COLLISION, check_collision,
     .options = {&collision_table, &picture_table, &patience_table},
     .files = (const route_file[]){{"image", .meaning = IMAGE_MEANING}, {0}}, .reply_schema = "CollisionAnswer",
     .task = "collision"},
    {0},
};
