/* What operators plan with: tensors, steps, and the fusing of one node into the step before it. */
#include "nn/ops/ops.h"

#include <string.h>

enum { SLACK_FLOATS = NN_BYTES_SLACK / sizeof(float) };

/* Makes room for one more item. Arrays start at 16 items and double. */
static void *grown(nn_planner *planner, void *items, int count, size_t size)
{
    if (items && (count < 16 || (count & (count - 1)) != 0))
        return items;
    void *larger = arena_zeroed(planner->arena, MAX(16, 2 * (size_t)count), size, planner->error);
    if (larger && items) {
        memcpy(larger, items, count * size);
        arena_release(planner->arena, items);
    }
    return larger;
}

const nn_tensor *plan_input(const nn_planner *planner, int index)
{
    const nn_node *node = planner->node;
    return index < node->input_count && node->inputs[index] != NN_ABSENT ? &planner->values[node->inputs[index]] : NULL;
}

percept_status plan_output(nn_planner *planner, int index, nn_tensor tensor)
{
    if (tensor.integer && !tensor.constant)
        return REFUSE(planner->error, "integers are supported for shapes only, not as data");
    if (planner->node->outputs[index] != NN_ABSENT)
        planner->values[planner->node->outputs[index]] = tensor;
    return PERCEPT_OK;
}

percept_status plan_tensor(nn_planner *planner, int rank, const int64_t *dims, nn_order order, nn_tensor *tensor)
{
    nn_tensor made = {0};
    if (!tensor_shape(&made, rank, dims, order))
        return REFUSE(planner->error, "a tensor would have a negative size, too many elements or over %d axes",
                      NN_MAX_RANK);
    nn_plan *plan = &planner->plan;
    if (planner->folding) {
        if (!(made.constant =
                  arena_alloc(planner->arena, tensor_count(&made) + SLACK_FLOATS, sizeof(float), planner->error)))
            return failure(planner->error);
        if (!(planner->constants = grown(planner, planner->constants, planner->constant_count, sizeof(float *))))
            return failure(planner->error);
        planner->constants[planner->constant_count++] = made.constant;
    } else {
        if (!(plan->buffers = grown(planner, plan->buffers, plan->buffer_count, sizeof *plan->buffers)))
            return failure(planner->error);
        made.buffer = plan->buffer_count++;
        plan->buffers[made.buffer] = (nn_buffer){.floats = tensor_count(&made), .first_step = plan->step_count};
    }
    *tensor = made;
    return PERCEPT_OK;
}

void plan_store_as(nn_planner *planner, nn_quantiser quantiser, nn_tensor *tensor)
{
    tensor->quantiser = quantiser;
    if (quantiser.bytes && tensor->buffer)
        planner->plan.buffers[tensor->buffer].floats = divide_up(tensor_count(tensor), sizeof(float)) + SLACK_FLOATS;
}

static percept_status run_now(nn_planner *planner, const nn_step *step)
{
    nn_call call = {step, planner->graph->kernels, .part = {0, 1}};
    call.out_data = element_at(step->out.constant, step->out.quantiser, step->out.offset);
    for (int i = 0; i < STEP_INPUTS; i++) {
        const nn_tensor *in = &step->in[i];
        call.in_data[i] = in->constant ? element_at(in->constant, in->quantiser, in->offset) : NULL;
    }
    if (!(call.scratch = arena_alloc(planner->arena, step->scratch_floats, sizeof(float), planner->error)))
        return failure(planner->error);
    step->run(&call);
    arena_release(planner->arena, call.scratch);
    return PERCEPT_OK;
}

percept_status plan_step(nn_planner *planner, nn_step step, const void *detail, size_t detail_size)
{
    step.detail = detail;
    if (step.out.constant)
        return tensor_count(&step.out) > 0 ? run_now(planner, &step) : PERCEPT_OK;
    planner->open_value = planner->row_softmax = NN_ABSENT;
    if (tensor_count(&step.out) == 0)
        return PERCEPT_OK;
    nn_plan *plan = &planner->plan;
    if (!(step.detail = arena_copy(planner->arena, detail, detail_size, planner->error)) ||
        !(plan->steps = grown(planner, plan->steps, plan->step_count, sizeof *plan->steps)))
        return failure(planner->error);
    plan->steps[plan->step_count++] = step;
    plan->scratch_floats = MAX(plan->scratch_floats, round_up(step.scratch_floats, 16));
    return PERCEPT_OK;
}

percept_status plan_open_output(nn_planner *planner, nn_tensor tensor, int column_axis)
{
    if (!tensor.constant && tensor_count(&tensor) > 0) {
        planner->open_value = planner->node->outputs[0];
        planner->column_axis = column_axis;
    }
    return plan_output(planner, 0, tensor);
}

nn_step *plan_open_step(const nn_planner *planner, int input)
{
    int value = planner->node->inputs[input];
    if (value != planner->open_value || planner->graph->values[value].readers != 1)
        return NULL;
    nn_step *last = &planner->plan.steps[planner->plan.step_count - 1];
    return last->ending == STEP_FINISHES ? last : NULL;
}

percept_status planner_start(nn_planner *planner, const nn_graph *graph, memory_arena *arena, percept_error *error)
{
    *planner =
        (nn_planner){graph, arena, error, .plan.buffer_count = 1, .open_value = NN_ABSENT, .row_softmax = NN_ABSENT};
    if (!(planner->values = arena_alloc(arena, graph->value_count, sizeof *planner->values, error)))
        return failure(error);
    for (int value = 0; value < graph->value_count; value++)
        planner->values[value] = graph->values[value].tensor;
    return PERCEPT_OK;
}

void plan_drop_constant(nn_planner *planner, const nn_tensor *tensor)
{
    for (int i = 0; i < planner->constant_count; i++) {
        if (planner->constants[i] == tensor->constant)
            planner->constants[i] = NULL;
    }
    arena_release(planner->arena, tensor->constant);
}

void planner_drop_unused_constants(nn_planner *planner)
{
    const nn_plan *plan = &planner->plan;
    for (int i = 0; i < planner->constant_count; i++) {
        bool used = false;
        for (int at = 0; !used && at < plan->step_count * STEP_INPUTS; at++)
            used = plan->steps[at / STEP_INPUTS].in[at % STEP_INPUTS].constant == planner->constants[i];
        if (!used)
            arena_release(planner->arena, planner->constants[i]);
    }
}
