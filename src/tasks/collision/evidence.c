/* Segments a picture, and measures all that the verdict rests on. */
#include "tasks/collision/model.h"

#include "core/job.h"
#include "model/scores.h"

#include <math.h>

static const float SURE_LOG_PROBABILITY = -0.22F; /* 80% */
static const float WARY_LOG_ODDS[] = {[PART_OPENING] = -1.2F, [PART_CARRIED] = 0.3F};
/* A limb of an unfamiliar part can pass for the opening, so a thousandth of a chance joins it to the workpiece. */
static const float WARY_WORKPIECE_LOG_ODDS = 7.3F;
static const double GAP_FEATURE_SCALE = 6; /* network pixels */

static void measure_traits(const percept_collision_model *model, const score_grid *grid, const label_runs *runs,
                           double *traits)
{
    double areas[LABEL_VOID + 1] = {0}, pixels = (double)runs->width * runs->height;
    for (const label_run *run = runs->runs; run < runs->runs + runs->count; run++) {
        areas[run->label] += run->length / pixels;
        traits[TRAIT_COVER] += model->part_of_label[run->label] == PART_COVER ? run->length / pixels : 0;
    }
    traits[TRAIT_WORKPIECE] = areas[model->workpiece];
    traits[TRAIT_GRIPPER] = model->gripper < 0 ? 0 : areas[model->gripper];
    traits[TRAIT_OPENING] = areas[model->opening];
    size_t cells = (size_t)grid->columns * grid->rows;
    for (const float *cell = grid->values; cell < grid->values + cells * grid->stride; cell += grid->stride) {
        bool sure = false;
        for (int k = 0; k < grid->count; k++)
            sure |= cell[k] > SURE_LOG_PROBABILITY;
        traits[TRAIT_DOUBT] += !sure / (double)cells;
    }
}

/* The share of the carried outline that lies on visible frame, once scaled. It owes nothing to the completed edge. */
static double share_on_frame(const passage *outlines, double scale)
{
    int count = 0;
    for (const flat_point *point = outlines->carried; point < outlines->carried + outlines->carried_count; point++)
        count += view_part(&outlines->view, (flat_point){scale * point->x, scale * point->y}) == PART_FRAME;
    return (double)count / outlines->carried_count;
}

static double gap_feature(double distance)
{
    return 2 * tanh(distance / (2 * GAP_FEATURE_SCALE));
}

/* The clearance to those stretches of the edge that had to be completed. */
static double gap_to_hidden(const passage *outlines)
{
    double reach[RAYS];
    for (int ray = 0; ray < RAYS; ray++)
        reach[ray] = outlines->seen[ray] ? outlines->view.parts.width / outlines->view.unit : outlines->least[ray];
    return passage_clearance(outlines, reach, outlines->scales[0], outlines->scales[1]).distance;
}

/* The clearance if every doubt of the network's went against it. Uses up the grid. */
static percept_status measure_warily(percept_job *job, const percept_collision_model *model, score_grid *grid,
                                     const passage *usual, double *gap)
{
    const label_picture *size = &usual->view.parts;
    for (int k = 0; k < grid->count; k++) {
        int label = grid->labels[k];
        float odds = label == model->workpiece ? WARY_WORKPIECE_LOG_ODDS : WARY_LOG_ODDS[model->part_of_label[label]];
        for (size_t cell = 0; cell < (size_t)grid->columns * grid->rows; cell++)
            grid->values[cell * grid->stride + k] += odds;
    }
    uint8_t *labels = job_alloc(job, size->width, size->height);
    passage *wary = job_zeroed(job, 1, sizeof *wary);
    bool has_opening;
    TRY(labels && wary ? scores_to_labels(job, grid, grid->input.source, size->width, labels) : job_failure(job));
    wary->view = usual->view;
    TRY(passage_start(job, model->part_of_label, &(label_picture){size->width, size->height, labels}, usual, wary,
                      &has_opening));
    *gap = has_opening && passage_trace_opening(wary)
               ? passage_clearance(wary, wary->likely, usual->scales[0], usual->scales[1]).distance
               : -INFINITY;
    return PERCEPT_OK;
}

static percept_status measure_gaps(percept_job *job, const percept_collision_model *model, score_grid *grid,
                                   double range, collision_evidence *evidence)
{
    passage *outlines = evidence->outlines;
    /* Without the cell's depths, what is carried may be anywhere between the camera and the door. */
    for (int end = 0; end < 2; end++)
        outlines->scales[end] =
            model->has_depths ? MIN(model->carried_depth[end] / (model->sensor_depth + range), 1) : end;
    double near = outlines->scales[0], far = outlines->scales[1];
    evidence->gap = passage_clearance(outlines, outlines->likely, near, far);
    TRY(measure_warily(job, model, grid, outlines, &evidence->wary_gap));
    evidence->hidden_gap = gap_to_hidden(outlines);
    const double features[FEATURES] = {
        gap_feature(evidence->gap.distance),
        gap_feature(passage_clearance(outlines, outlines->least, near, far).distance),
        gap_feature(passage_clearance(outlines, outlines->likely, near, near).distance),
        gap_feature(passage_clearance(outlines, outlines->likely, (near + far) / 2, (near + far) / 2).distance),
        outlines->seen[evidence->gap.ray] ? -0.5 : 0.5,
        2 * sqrt(share_on_frame(outlines, far)),
        2 * sqrt(share_on_frame(outlines, 1.05)),
        tanh(5 * range) - 0.5,
    };
    for (int i = 0; i < FEATURES; i++)
        evidence->features[i] = features[i];
    evidence->is_measured = true;
    return PERCEPT_OK;
}

percept_status evidence_gather(percept_job *job, const percept_collision_model *model, const percept_frame *frame,
                               double range, collision_evidence *evidence)
{
    percept_frame plain = {frame->image, .camera = frame->camera};
    percept_segment_options options = model->segmenter.defaults;
    options.refine = true;
    percept_box whole;
    score_grid grid;
    uint8_t *labels;
    TRY(percept_frame_check(job, &plain, &whole));
    TRY(segment_label(job, &model->segmenter, &plain, &options, &grid, &labels));
    *evidence = (collision_evidence){labels, .outlines = job_zeroed(job, 1, sizeof(passage))};
    if (!evidence->outlines)
        return job_failure(job);
    label_picture picture = {whole.width, whole.height, labels};
    label_runs runs;
    TRY(label_runs_find(job, &picture, LABEL_VOID, &runs));
    measure_traits(model, &grid, &runs, evidence->traits);
    TRY(picture_quality(job, &frame->image, grid.input.scale_u, &evidence->traits[TRAIT_BRIGHTNESS],
                        &evidence->traits[TRAIT_SHARPNESS]));
    /* With no distortion, the focal length cancels out. */
    percept_camera centred = {whole.width, whole.width, (whole.width - 1) / 2.0, .cy = (whole.height - 1) / 2.0};
    evidence->outlines->view =
        (passage_view){.camera = frame->camera.fx > 0 ? frame->camera : centred, 1 / grid.input.scale_u};
    TRY(passage_start(job, model->part_of_label, &picture, NULL, evidence->outlines, &evidence->has_door));
    evidence->has_door = evidence->has_door && passage_trace_opening(evidence->outlines);
    if (evidence->has_door && evidence->outlines->carried_count > 0 && range >= 0)
        TRY(measure_gaps(job, model, &grid, range, evidence));
    return job_end_stage(job, "measure");
}
