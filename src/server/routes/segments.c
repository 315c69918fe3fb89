#include "model/segmenter.h"
#include "server/answer.h"
#include "server/http/reply.h"
#include "server/posted_frame.h"
#include "server/routes/routes.h"
#include "tasks/segment/draw.h"

typedef struct {
    bool crf;
    option_numbers widths, weights;
    int min_area;
    const char *model;
    unsigned include;
} segment_request;

#define AT(field) offsetof(segment_request, field)

static const route_options segment_table = {
    (const option_row[]){
        {"crf", OPTION_SWITCH, AT(crf), .meaning = "Refine the labels with the dense CRF. The model sets the default."},
        {"crf_widths", OPTION_NUMBERS, AT(widths), "In place of the model's. The published ones are 5,10,20.",
         .form = "theta_alpha,theta_beta,theta_gamma", .min = PERCEPT_CRF_MIN_WIDTH, .max = PERCEPT_CRF_MAX_WIDTH,
         .min_count = 3, .max_count = 3},
        {"crf_weights", OPTION_NUMBERS, AT(weights), "In place of the model's.", .form = "appearance,smoothness",
         .min = 0, .max = PERCEPT_CRF_MAX_WEIGHT, .min_count = 2, .max_count = 2},
        {"min_area", OPTION_INTEGER, AT(min_area), "List only segments of this many pixels or more.",
         AS_TEXT(PERCEPT_SEGMENT_DEFAULT_MIN_AREA), .min = 1, .max = 1e9},
        MODEL_ROW(AT(model)),
        INCLUDE_ROW(AT(include), "overlay", "labels"),
        {0},
    },
    sizeof(segment_request),
};

static percept_status choose_options(request *req, const percept_segment_model *model, percept_segment_options *options)
{
    const segment_request *asked = request_options(req, &segment_table);
    const double *widths = asked->widths.values, *weights = asked->weights.values;
    percept_crf *crf = &options->crf;
    *options = percept_segment_defaults(model);
    options->min_area = asked->min_area;
    if (options_given(&req->options, "crf"))
        options->refine = asked->crf;
    if (!options->refine && (asked->widths.count || asked->weights.count))
        return JOB_FAIL(req->job, PERCEPT_BAD_OPTION, "%s: it has no effect without crf=true",
                        asked->widths.count ? "crf_widths" : "crf_weights");
    if (asked->widths.count)
        *crf = (percept_crf){widths[0], widths[1], widths[2], crf->appearance, crf->smoothness, crf->iterations};
    if (asked->weights.count) {
        crf->appearance = weights[0];
        crf->smoothness = weights[1];
    }
    return PERCEPT_OK;
}

static cJSON *findings_of(const percept_segment_model *model, const percept_segments *found, bool refined)
{
    cJSON *json = cJSON_CreateObject();
    answer_add_classes(json, model);
    cJSON_AddBoolToObject(json, "crf", refined);
    cJSON *list = cJSON_AddArrayToObject(json, "segments");
    for (const percept_segment *segment = found->segments; segment < found->segments + found->count; segment++) {
        cJSON *item = json_add(list, NULL, cJSON_CreateObject());
        cJSON_AddStringToObject(item, "class", percept_segment_class_name(model, segment->label));
        answer_add_segment(item, segment);
    }
    cJSON_AddNumberToObject(json, "omitted", found->omitted);
    return json;
}

static percept_status find_segments(request *req)
{
    const segment_request *asked = request_options(req, &segment_table);
    const catalogue_entry *entry;
    percept_segment_options options;
    percept_frame frame;
    percept_segments found;
    TRY(catalogue_find(req->catalogue, "segment", asked->model, &entry, &req->job->error));
    TRY(choose_options(req, entry->model, &options));
    TRY(posted_images_check(req, 1));
    TRY(posted_image_read(req, 0, &frame));
    TRY(percept_find_segments(req->job, entry->model, &frame, &options, &found));
    task_answer answer = {"segment", entry->name, reply_frame_names[FRAME_CAMERA], .include = asked->include};
    TRY(segment_draw(req->job, &frame, &found,
                     ((const percept_segment_model *)entry->model)->has_background ? 0 : LABEL_VOID, &answer.drawing));
    return answer_send(req, &answer, findings_of(entry->model, &found, options.refine));
}

const route segment_routes[] = {
    {"POST", "/v1/segments", "findSegments", "Label each pixel of an image with its class.", LANE_SEGMENT,
     find_segments, .options = {&segment_table, &roi_table, &picture_table, &patience_table},
     .files = (const route_file[]){{"image", .meaning = IMAGE_MEANING}, {0}}, .reply_schema = "SegmentAnswer",
     .task = "segment"},
    {0},
};
