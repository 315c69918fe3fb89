/* The one step behind pooling and resizing, and pooling's tables for it. */
#include "nn/ops/ops.h"

enum { MAX_SAMPLES = 1024 };

typedef struct {
    nn_sampling axes[2];
    bool maximum;
} sampling_work;

/* First down, a whole row at a time, and then across. */
static void run_sampling(const nn_call *call)
{
    const sampling_work *work = call->step->detail;
    const nn_sampling *down = &work->axes[0], *across = &work->axes[1];
    const nn_tensor *in = &call->step->in[0];
    int64_t channels = in->dims[1], rows = in->dims[0] * down->size;
    const void *sources[MAX_SAMPLES];
    float weights[MAX_SAMPLES];
    for (int64_t row = part_begin(call->part, rows); row < part_end(call->part, rows); row++) {
        int64_t picture = row / down->size * in->strides[0], first = row % down->size * down->taps, count = 0;
        for (int64_t i = first; i < first + down->taps; i++) {
            weights[count] = down->weights[i];
            sources[count] = input_at(call, 0, picture + down->sources[i] * in->strides[2]);
            count += weights[count] != 0;
        }
        const float *factors = work->maximum ? NULL : weights;
        int64_t length = in->dims[3] * channels, at = row * across->size * channels;
        if (in->quantiser.bytes && work->maximum) {
            call->kernels->pool_bytes(sources, count, length, across, channels, (uint8_t *)call->scratch,
                                      output_at(call, at));
            continue;
        }
        if (in->quantiser.bytes)
            call->kernels->blend_bytes(sources, in->quantiser, factors, count, call->scratch, length);
        else
            call->kernels->blend((const float *const *)sources, factors, count, call->scratch, length);
        nn_finish finish = finish_at(call, 0, at);
        call->kernels->sample(across, work->maximum, call->scratch, channels, output_at(call, at), &finish);
    }
}

percept_status sampling_start(nn_planner *planner, int64_t size, int64_t taps, nn_sampling *axis)
{
    if (size < 1 || size > NN_MAX_ELEMENTS / MAX_SAMPLES || taps > MAX_SAMPLES)
        return REFUSE(planner->error, "its output is empty or too large");
    *axis = (nn_sampling){size, taps, arena_zeroed(planner->arena, size * taps, sizeof(int32_t), planner->error),
                          arena_zeroed(planner->arena, size * taps, sizeof(float), planner->error)};
    return axis->sources && axis->weights ? PERCEPT_OK : failure(planner->error);
}

percept_status plan_sampling(nn_planner *planner, const nn_sampling axes[2], bool maximum)
{
    nn_step step = {run_sampling, .ending = STEP_FINISHES, .finish = NN_NO_FINISH,
                    .depth = 4 * axes[0].taps * axes[1].taps};
    if (axes[0].taps * axes[1].taps > MAX_SAMPLES)
        return REFUSE(planner->error, "windows of over %d pixels are not supported", MAX_SAMPLES);
    nn_order channels_last = order_with_innermost(4, 1);
    TRY(plan_dense(planner, plan_input(planner, 0), channels_last, &step.in[0]));
    int64_t dims[] = {step.in[0].dims[0], step.in[0].dims[1], axes[0].size, axes[1].size};
    TRY(plan_tensor(planner, 4, dims, channels_last, &step.out));
    step.scratch_floats = dims[1] * step.in[0].dims[3] + NN_BYTES_SLACK;
    /* The largest byte is the largest value, and needs no converting. */
    if (maximum && step.in[0].quantiser.bytes) {
        plan_store_as(planner, step.in[0].quantiser, &step.out);
        step.ending = STEP_STORES;
    }
    sampling_work work = {{axes[0], axes[1]}, maximum};
    TRY(plan_step(planner, step, &work, sizeof work));
    return step.ending == STEP_STORES ? plan_output(planner, 0, step.out)
                                      : plan_open_output(planner, step.out, NN_ABSENT);
}

static void tabulate_pool(const nn_window *w, bool count_padding, nn_sampling *axis)
{
    for (int64_t out = 0; out < w->out; out++) {
        int64_t start = out * w->stride - w->before, counted = 0;
        for (int64_t k = 0, at = start; k < w->kernel; k++, at += w->dilation)
            counted += count_padding ? at < w->in + w->after : at >= 0 && at < w->in;
        for (int64_t k = 0, at = start; k < w->kernel; k++, at += w->dilation) {
            if (at >= 0 && at < w->in) {
                axis->sources[out * w->kernel + k] = (int32_t)at;
                axis->weights[out * w->kernel + k] = 1 / (float)counted;
            }
        }
    }
}

percept_status op_pool(nn_planner *planner)
{
    int64_t kernel[2];
    nn_window windows[2];
    nn_sampling axes[2];
    if (!node_attribute(planner->node, "kernel_shape"))
        return REFUSE(planner->error, "it has no kernel_shape");
    TRY(window_pair(planner->node, "kernel_shape", 1, kernel, planner->error));
    TRY(window_read(planner, kernel, false, windows));
    for (int i = 0; i < 2; i++) {
        TRY(sampling_start(planner, windows[i].out, kernel[i], &axes[i]));
        tabulate_pool(&windows[i], node_int(planner->node, "count_include_pad", 0), &axes[i]);
    }
    return plan_sampling(planner, axes, planner->node->op->variant == NN_MAX);
}
