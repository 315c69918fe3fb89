/* Makes a cell's model of its segmenter: learns what its images are like, and fits the classifier to its verdicts. */
#include "cli/cli.h"
#include "cli/datasets/verdicts.h"
#include "core/file.h"
#include "core/statistics.h"
#include "tasks/collision/model.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum { MIN_OF_EACH = 10, STEPS = 1500 };
static const double LEARNING_RATE = 0.02, ADAM_BETA1 = 0.9, ADAM_BETA2 = 0.999;
static const double WEIGHT_DECAY = 0.15; /* against the sum of the losses, so that few photographs give mild answers */
static const double OUTLYING_SHARE = 0.005;

/* How far past the photographs' own range an image statistic may go, as factors on its lowest and highest values. */
static const double RANGE_FACTORS[STATISTIC_COUNT][2] = {
    [STATISTIC_BRIGHTNESS] = {0.6, 1.3}, [STATISTIC_SHARPNESS] = {0.9, 2}, [STATISTIC_WORKPIECE] = {0.6, 1.5},
    [STATISTIC_GRIPPER] = {0.6, 1.5},    [STATISTIC_OPENING] = {0.5, 1.5}, [STATISTIC_OCCLUDER] = {0, 1.5},
    [STATISTIC_UNCERTAIN] = {0, 1.2},
};

typedef struct {
    option_numbers carried_depth;
    double sensor_depth, range, margin, workpiece_log_odds;
} train_options;

typedef struct {
    collision_evidence evidence; /* its images are gone */
    bool collides;
} example;

static percept_status gather(percept_job *job, const percept_collision_model *model, const verdict_table *table,
                             size_t index, example *made)
{
    percept_frame frame;
    made->collides = table->rows[index].collides;
    TRY(verdicts_read_frame(job, table, index, &frame));
    return evidence_gather(job, model, &frame, table->rows[index].range, &made->evidence);
}

static percept_status learn_statistic_ranges(percept_job *job, const example *examples, int count,
                                             percept_collision_model *model)
{
    double *values = job_alloc(job, count, sizeof *values);
    if (!values)
        return job_failure(job);
    for (int statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        for (int i = 0; i < count; i++)
            values[i] = examples[i].evidence.statistics[statistic];
        model->in_distribution[statistic][0] = RANGE_FACTORS[statistic][0] * quantile(values, count, OUTLYING_SHARE);
        model->in_distribution[statistic][1] =
            RANGE_FACTORS[statistic][1] * quantile(values, count, 1 - OUTLYING_SHARE);
    }
    return PERCEPT_OK;
}

/* Adam, on all of the examples at once. */
static void learn_classifier(const example *examples, int count, double *weights)
{
    double mean[CLASSIFIER_WEIGHTS] = {0}, square[CLASSIFIER_WEIGHTS] = {0};
    uint64_t seed = 1;
    for (int w = 0; w < CLASSIFIER_WEIGHTS; w++)
        weights[w] = (double)(random_next(&seed) % 1000) / 1000 - 0.5;
    for (int step = 1; step <= STEPS; step++) {
        double gradient[CLASSIFIER_WEIGHTS] = {0};
        for (int i = 0; i < count; i++)
            classifier_run(weights, examples[i].evidence.features, examples[i].collides, gradient);
        double rate =
            LEARNING_RATE * (1 - (double)step / STEPS) * sqrt(1 - pow(ADAM_BETA2, step)) / (1 - pow(ADAM_BETA1, step));
        for (int w = 0; w < CLASSIFIER_WEIGHTS; w++) {
            double total_gradient = gradient[w] + WEIGHT_DECAY * weights[w];
            mean[w] += (1 - ADAM_BETA1) * (total_gradient - mean[w]);
            square[w] += (1 - ADAM_BETA2) * (total_gradient * total_gradient - square[w]);
            weights[w] -= rate * mean[w] / (sqrt(square[w]) + 1e-8);
        }
    }
}

static bool add_numbers(cJSON *parent, const char *key, const double *values, int count)
{
    cJSON *list = cJSON_AddArrayToObject(parent, key);
    bool whole = list;
    for (int i = 0; whole && i < count; i++)
        whole = cJSON_AddItemToArray(list, cJSON_CreateNumber(round(values[i] * 1e6) / 1e6));
    return whole;
}

static bool describe(cJSON *json, const percept_collision_model *model, int count)
{
    char description[64];
    snprintf(description, sizeof description, "a cell, learnt from %d verdicts", count);
    cJSON_DeleteItemFromObjectCaseSensitive(json, "default");
    cJSON_DeleteItemFromObjectCaseSensitive(json, "description");
    bool whole = cJSON_SetValuestring(cJSON_GetObjectItemCaseSensitive(json, "task"), "collision") &&
                 cJSON_AddStringToObject(json, "description", description);
    cJSON *cell = cJSON_AddObjectToObject(json, "cell"), *in_distribution = cJSON_AddObjectToObject(json, "familiar");
    if (model->has_depths)
        whole = whole && add_numbers(cell, "carried_depth", model->carried_depth, 2) &&
                cJSON_AddNumberToObject(cell, "sensor_depth", model->sensor_depth);
    for (int statistic = 0; statistic < STATISTIC_COUNT; statistic++)
        whole = whole && add_numbers(in_distribution, statistic_names[statistic], model->in_distribution[statistic], 2);
    return whole && cJSON_AddNumberToObject(cell, "margin", model->margin) &&
           cJSON_AddNumberToObject(cell, "workpiece_log_odds", model->workpiece_log_odds) &&
           add_numbers(json, "classifier", model->weights, CLASSIFIER_WEIGHTS);
}

static percept_status write_model(percept_job *job, const char *segmenter, const char *output,
                                  const percept_collision_model *model, int count)
{
    const char *graph = cli_path(job, output, "model.onnx");
    percept_file file;
    cJSON *json;
    TRY(graph ? cli_read_file(job, cli_path(job, segmenter, "model.onnx"), &file) : job_failure(job));
    TRY(file_make_folders(output, 0777, &job->error));
    TRY(file_write(graph, file.bytes, file.size, &job->error));
    TRY(cli_read_json(job, cli_path(job, segmenter, "model.json"), &json));
    percept_status status =
        cli_write_json(job, cli_path(job, output, "model.json"), describe(json, model, count) ? json : NULL);
    cJSON_Delete(json);
    return status;
}

static percept_status take_depths(const cli_call *call, percept_collision_model *model)
{
    const train_options *options = call->options;
    const double *depths = options->carried_depth.values;
    model->has_depths = options->carried_depth.count > 0;
    if (model->has_depths != options_given(call->given, "sensor-depth") || depths[0] > depths[1])
        return JOB_FAIL(call->job, PERCEPT_BAD_OPTION,
                        "give both --carried-depth NEAREST,FARTHEST and --sensor-depth, or neither");
    model->carried_depth[0] = depths[0];
    model->carried_depth[1] = depths[1];
    model->sensor_depth = options->sensor_depth;
    model->margin = options->margin;
    model->workpiece_log_odds = options->workpiece_log_odds;
    return PERCEPT_OK;
}

static percept_status train_model(const cli_call *call, const char *segmenter, percept_collision_model *model)
{
    verdict_table table;
    TRY(take_depths(call, model));
    TRY(verdicts_read(call->job, call->words[1], ((const train_options *)call->options)->range, &table));
    example *examples = job_zeroed(call->job, table.count, sizeof *examples);
    if (!examples)
        return job_failure(call->job);
    int count = 0, colliding = 0;
    for (size_t i = 0; i < table.count; i++) {
        percept_job *job;
        TRY(cli_begin_item(call, &job));
        TRY(cli_end_item(call, job, table.rows[i].name, gather(job, model, &table, i, &examples[count])));
        /* The classifier sees only the opening's edge, which does not explain a collision with an obstacle. */
        const collision_evidence *evidence = &examples[count].evidence;
        bool is_near = evidence->is_obstructed || evidence->obstacle_gap.distance < evidence->gap.distance;
        bool is_kept = evidence->is_measured && !(examples[count].collides && is_near);
        colliding += is_kept && examples[count].collides;
        count += is_kept;
        cli_progress("measuring", (double)i + 1, (double)table.count);
    }
    if (MIN(colliding, count - colliding) < MIN_OF_EACH)
        return JOB_FAIL(call->job, PERCEPT_BAD_FILE,
                        "the door and the workpiece were found in %d clear and %d colliding photographs of %zu; "
                        "each kind needs %d or more",
                        count - colliding, colliding, table.count, MIN_OF_EACH);
    TRY(learn_statistic_ranges(call->job, examples, count, model));
    learn_classifier(examples, count, model->weights);
    TRY(write_model(call->job, segmenter, call->words[2], model, count));
    printf(
        "Learnt from %d of %zu photographs, and wrote %s.\nBefore using it, run `percept eval collision` on others.\n",
        count, table.count, call->words[2]);
    return PERCEPT_OK;
}

static percept_status train(const cli_call *call)
{
    const char *segmenter, *existing = cli_path(call->job, call->words[2], "model.json");
    if (existing && access(existing, F_OK) == 0)
        return JOB_FAIL(call->job, PERCEPT_CONFLICT, "%s holds a model already; name a new folder", call->words[2]);
    percept_collision_model *model;
    TRY(cli_model_folder(call->job, call->words[0], &segmenter));
    TRY(collision_model_from_segmenter(segmenter, call->kernels, &model, &call->job->error));
    percept_status status = train_model(call, segmenter, model);
    percept_collision_model_destroy(model);
    return status;
}

#define AT(field) offsetof(train_options, field)

const cli_command train_collision_command = {
    "train collision",
    "SEGMENTER DIR OUTPUT",
    "Make a cell's model from its segmenter and photographs with verdicts.",
    3,
    3,
    (const option_row[]){
        {"carried-depth", OPTION_NUMBERS, AT(carried_depth),
         "Metres along the camera's axis to the gripper and workpiece.", .form = "NEAREST,FARTHEST", .min = 1e-3,
         .max = MAX_CELL_DEPTH, .min_count = 2, .max_count = 2},
        {"sensor-depth", OPTION_NUMBER, AT(sensor_depth),
         "Metres along that axis to where the distance sensor reads 0.", .max = MAX_CELL_DEPTH},
        VERDICTS_RANGE_ROW(AT(range)),
        {"margin", OPTION_NUMBER, AT(margin), "The default margin, as a share of the picture's width.", "0.02",
         .max = 1},
        {"workpiece-log-odds", OPTION_NUMBER, AT(workpiece_log_odds),
         "How readily a doubtful pixel counts as the workpiece. Less gives more `clear` answers, and more risk.",
         AS_TEXT(CONSERVATIVE_WORKPIECE_LOG_ODDS), .max = MAX_LOG_ODDS},
        {0},
    },
    sizeof(train_options),
    train,
};
