#include "tasks/collision/model.h"

#include "core/common.h"
#include "core/error.h"
#include "core/json.h"

#include <stdlib.h>

const char *const statistic_names[] = {"brightness", "sharpness", "workpiece", "gripper",
                                       "opening",    "cover",     "doubt",     NULL};

static percept_status find_classes(percept_collision_model *model, percept_error *error)
{
    int frame = percept_segment_class_named(&model->segmenter, "frame");
    model->opening = percept_segment_class_named(&model->segmenter, "opening");
    model->workpiece = percept_segment_class_named(&model->segmenter, "workpiece");
    model->gripper = percept_segment_class_named(&model->segmenter, "gripper");
    if (model->segmenter.network.manifest.input_width)
        return FAIL(error, PERCEPT_BAD_MODEL, "a cell's segmenter must take pictures of any size");
    if (MIN(frame, MIN(model->opening, model->workpiece)) < 0)
        return FAIL(error, PERCEPT_BAD_MODEL,
                    "a cell's segmenter needs the classes frame, opening and workpiece, spelt so");
    model->part_of_label[frame] = PART_FRAME;
    int leaf = percept_segment_class_named(&model->segmenter, "leaf");
    int obstacle = percept_segment_class_named(&model->segmenter, "obstacle");
    model->part_of_label[leaf < 0 ? frame : leaf] = PART_FRAME;
    if (obstacle >= 0)
        model->part_of_label[obstacle] = PART_OBSTACLE;
    model->part_of_label[model->opening] = PART_OPENING;
    model->part_of_label[model->workpiece] =
        model->part_of_label[model->gripper < 0 ? model->workpiece : model->gripper] = PART_CARRIED;
    /* The arm, an occluder, is never checked for collision, so a misspelt gripper must not pass for one. */
    for (int label = 1; label < model->segmenter.class_count; label++) {
        if (model->part_of_label[label] == PART_OCCLUDER)
            return FAIL(error, PERCEPT_BAD_MODEL,
                        "the class \"%s\" means nothing to a cell, which has background, frame, opening, workpiece, "
                        "gripper, leaf and obstacle",
                        model->segmenter.classes[label]);
    }
    return PERCEPT_OK;
}

static percept_status read_cell(const cJSON *json, percept_collision_model *model, percept_error *error)
{
    TRY(json_check_keys(json, (const char *[]){"carried_depth", "sensor_depth", "margin", "workpiece_log_odds", NULL},
                        error));
    TRY(json_number(json, "margin", 0, 1, &model->margin, error));
    model->workpiece_log_odds = CONSERVATIVE_WORKPIECE_LOG_ODDS;
    if (json_field(json, "workpiece_log_odds"))
        TRY(json_number(json, "workpiece_log_odds", 0, MAX_LOG_ODDS, &model->workpiece_log_odds, error));
    if (!(model->has_depths = json_field(json, "carried_depth") || json_field(json, "sensor_depth")))
        return PERCEPT_OK;
    TRY(json_numbers(json, "carried_depth", 2, model->carried_depth, error));
    TRY(json_number(json, "sensor_depth", 0, MAX_CELL_DEPTH, &model->sensor_depth, error));
    if (!(model->carried_depth[0] > 0 && model->carried_depth[0] <= model->carried_depth[1] &&
          model->carried_depth[1] <= MAX_CELL_DEPTH))
        return FAIL(error, PERCEPT_BAD_OPTION, "carried_depth: expected the nearest and the farthest, in metres");
    return PERCEPT_OK;
}

static percept_status read_details(const cJSON *json, void *context, percept_error *error)
{
    percept_collision_model *model = context;
    const cJSON *in_distribution = json_field(json, "familiar");
    TRY(error_within("cell", read_cell(json_field(json, "cell"), model, error), error));
    TRY(error_within("familiar", json_check_keys(in_distribution, statistic_names, error), error));
    for (int statistic = 0; statistic < STATISTIC_COUNT; statistic++)
        TRY(error_within(
            "familiar",
            json_numbers(in_distribution, statistic_names[statistic], 2, model->in_distribution[statistic], error),
            error));
    return json_numbers(json, "classifier", CLASSIFIER_WEIGHTS, model->weights, error);
}

static percept_status open_model(const char *folder, bool whole, const char *kernels, percept_collision_model **model,
                                 percept_error *error)
{
    if (!(*model = calloc(1, sizeof **model)))
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for a model");
    percept_status status =
        segment_model_open(folder, whole ? "collision" : "segment", kernels, &(*model)->segmenter, error);
    if (status == PERCEPT_OK)
        status = error_within(folder, find_classes(*model, error), error);
    if (status == PERCEPT_OK && whole)
        status = manifest_visit(folder, read_details, *model, error);
    if (status != PERCEPT_OK) {
        percept_collision_model_destroy(*model);
        *model = NULL;
    }
    return status;
}

percept_status collision_model_from_segmenter(const char *folder, const char *kernels, percept_collision_model **model,
                                              percept_error *error)
{
    return open_model(folder, false, kernels, model, error);
}

percept_status percept_collision_model_load(const char *folder, const char *kernels, percept_collision_model **model,
                                            percept_error *error)
{
    return open_model(folder, true, kernels, model, error);
}

void percept_collision_model_destroy(percept_collision_model *model)
{
    if (model)
        network_close(&model->segmenter.network);
    free(model);
}
