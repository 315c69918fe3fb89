/* Runs a segmenter, and turns whatever kind of scores it gives into finite log-probabilities. */
#include "model/scores.h"

#include "core/job.h"
#include "model/crf.h"

#include <float.h>
#include <math.h>

static const float MIN_PROBABILITY = 1e-5F, PROBABILITY_SLACK = 1e-3F, MAX_LOGIT = 1e4F;
/* A class that is everywhere 200 times less likely than the best one is dropped, which spares the CRF most of a
 * large model's classes. */
static const float PRUNING_LOG_RATIO = -5.3F;
static const float NEGLIGIBLE_LOG_RATIO = -16;

static percept_status check_values(percept_job *job, score_format format, const float *values, size_t count)
{
    float low = format.gives_probabilities ? -PROBABILITY_SLACK : -FLT_MAX;
    float high = format.gives_probabilities ? 1 + PROBABILITY_SLACK : FLT_MAX;
    for (size_t i = 0; i < count; i++) {
        if (values[i] >= low && values[i] <= high)
            continue;
        return JOB_FAIL(job, PERCEPT_BAD_MODEL, "the model gave a score of %g, which is %s", values[i],
                        isfinite(values[i]) ? "no probability; check `scores` in its model.json" : "not finite");
    }
    return PERCEPT_OK;
}

/* Gives the largest. One channel is the second class's score against the first. */
static float read_logits(score_format format, const float *cell, int64_t channels, float *logits)
{
    float top = -INFINITY, pair[] = {format.gives_probabilities ? 1 - cell[0] : 0, cell[0]};
    for (int label = 0; label < format.class_count; label++) {
        float value = channels == 1 ? pair[label > 0] : cell[label];
        logits[label] =
            format.gives_probabilities ? logf(MAX(value, MIN_PROBABILITY)) : CLAMP(value, -MAX_LOGIT, MAX_LOGIT);
        top = MAX(top, logits[label]);
    }
    return top;
}

static percept_status fill_grid(percept_job *job, score_format format, const nn_array *output, score_grid *grid)
{
    size_t cells = (size_t)grid->columns * grid->rows;
    int64_t channels = output->dims[1];
    float logits[MAX_CLASSES];
    bool kept[MAX_CLASSES] = {0};
    for (size_t i = 0; i < cells; i++) {
        float top = read_logits(format, output->data + i * channels, channels, logits);
        for (int label = 0; label < format.class_count; label++)
            kept[label] |= logits[label] - top > PRUNING_LOG_RATIO;
    }
    for (int label = 0; label < format.class_count; label++) {
        if (kept[label])
            grid->labels[grid->count++] = (uint8_t)label;
    }
    grid->stride = (int)round_up(grid->count, 4);
    if (!(grid->values = job_alloc(job, cells, grid->stride * sizeof(float))))
        return job_failure(job);
    for (size_t i = 0; i < cells; i++) {
        float top = read_logits(format, output->data + i * channels, channels, logits), total = 0;
        for (int label = 0; label < format.class_count; label++)
            total += logits[label] - top > NEGLIGIBLE_LOG_RATIO ? expf(logits[label] - top) : 0;
        float shift = top + logf(total), *cell = grid->values + i * grid->stride;
        for (int k = 0; k < grid->stride; k++)
            cell[k] = k < grid->count ? logits[grid->labels[k]] - shift : CRF_IMPOSSIBLE;
    }
    return PERCEPT_OK;
}

percept_status scores_read(percept_job *job, score_format format, const nn_array *output, const resampling *how,
                           score_grid *grid)
{
    const int64_t *dims = output->dims;
    if (output->rank != 4 || dims[0] != 1 || MAX(dims[1], 2) != format.class_count || dims[1] * dims[2] * dims[3] < 1)
        return JOB_FAIL(job, PERCEPT_BAD_MODEL,
                        "the model's first output must be a map with a channel for each of its %d classes",
                        format.class_count);
    *grid = (score_grid){*how, how->scale_u * (double)dims[3] / how->width,
                         how->scale_v * (double)dims[2] / how->height, (int)dims[3], .rows = (int)dims[2]};
    TRY(check_values(job, format, output->data, dims[1] * dims[2] * dims[3]));
    TRY(fill_grid(job, format, output, grid));
    job_release(job, output->data);
    return job_end_stage(job, "labels");
}

percept_status scores_compute(percept_job *job, const percept_segment_model *model, const percept_frame *frame,
                              percept_box whole, score_grid *grid)
{
    const picture_network *network = &model->network;
    /* A roi is never magnified, since the network knows its objects at the sizes that a whole frame gives them. */
    percept_box area = frame->roi.width > 0 ? frame->roi : whole;
    resampling how = network->manifest.input_width ? network_stretch(network, &frame->image)
                                                   : network_fit(network, area, network_scale(network, whole, area, 1));
    nn_array outputs[NN_MAX_PORTS];
    TRY(network_run(job, network, &frame->image, &how, outputs));
    return scores_read(job, (score_format){model->class_count, model->gives_probabilities}, &outputs[0], &how, grid);
}
