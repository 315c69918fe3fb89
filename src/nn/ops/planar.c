/* Convolutions with a few channels, which would leave most lanes of a product idle. With each channel as a plane of its
 * own, a row of output is a weighted sum of rows of input. */
#include "nn/ops/conv.h"

typedef struct {
    const conv_weights *conv;
    int64_t taps[MAX_PLANAR_DEPTH], depth; /* offsets in the padded input, in the order of the weights */
    int64_t row_step;
} planar_work;

static void run_planar(const nn_call *call)
{
    const planar_work *work = call->step->detail;
    const nn_tensor *out = &call->step->out;
    int64_t rows = out->dims[0] * out->dims[2], width = out->dims[3];
    const float *sources[MAX_PLANAR_DEPTH];
    for (int64_t row = part_begin(call->part, rows); row < part_end(call->part, rows); row++) {
        int64_t picture = row / out->dims[2], y = row % out->dims[2];
        for (int64_t k = 0; k < work->depth; k++)
            sources[k] = call->in[0] + picture * call->step->in[0].strides[0] + y * work->row_step + work->taps[k];
        for (int64_t channel = 0; channel < out->dims[1]; channel++) {
            float *sums = call->out + picture * out->strides[0] + channel * out->strides[1] + y * width;
            call->kernels->blend(sources, work->conv->phases->panels + channel * work->depth, work->depth, sums, width);
            call->kernels->binary(NN_ADD, sums, 1, &work->conv->bias[channel], 0, sums, width);
        }
    }
}

percept_status plan_planar(nn_planner *planner, const conv_weights *conv, const nn_window axes[2], nn_step step)
{
    int64_t before[4] = {0, 0, axes[0].before, axes[1].before}, after[4] = {0, 0, axes[0].after, axes[1].after};
    if (before[2] + before[3] + after[2] + after[3] > 0)
        TRY(plan_border(planner, plan_input(planner, 0), before, after, 0, order_plain(), conv->quantiser,
                        &step.in[0]));
    else
        TRY(plan_stored(planner, plan_input(planner, 0), order_plain(), conv->quantiser, &step.in[0]));
    const int64_t *strides = step.in[0].strides;
    planar_work work = {conv, .row_step = axes[0].stride * strides[2]};
    for (int64_t y = 0; y < conv->kernel[0]; y++) {
        for (int64_t x = 0; x < conv->kernel[1]; x++) {
            for (int64_t input = 0; input < conv->inputs; input++)
                work.taps[work.depth++] = input * strides[1] + y * axes[0].dilation * strides[2] + x * axes[1].dilation;
        }
    }
    step.run = run_planar;
    step.ending = STEP_STORES;
    TRY(plan_step(planner, step, &work, sizeof work));
    return plan_output(planner, 0, step.out);
}
