/* QuantizeLinear and DequantizeLinear, and the steps that quantise rows and measure ranges. */
#include "nn/ops/ops.h"

void plan_quantise_open_value(nn_planner *planner, nn_quantiser quantiser)
{
    nn_step *last = &planner->plan.steps[planner->plan.step_count - 1];
    plan_store_as(planner, quantiser, &last->out);
    planner->values[planner->open_value].quantiser = last->finish.quantiser = quantiser;
    last->finish.low = CLAMP(last->finish.low, quantiser_low(quantiser), quantiser_high(quantiser));
    last->finish.high = CLAMP(last->finish.high, quantiser_low(quantiser), quantiser_high(quantiser));
    planner->open_value = NN_ABSENT;
}

/* The scale or the zero point of constants, lying along the node's axis. An absent one is 0. */
static percept_status read_operand(nn_planner *planner, int input, nn_tensor *operand)
{
    const nn_tensor *data = plan_input(planner, 0);
    if (!plan_input(planner, input))
        return plan_constant(planner, &(float){0}, 0, 1, operand);
    *operand = *plan_input(planner, input);
    if (tensor_count(operand) == 1) {
        operand->rank = 0;
        return PERCEPT_OK;
    }
    int axis;
    TRY(operand_axis(planner, node_int(planner->node, "axis", 1), data->rank, &axis));
    if (operand->rank != 1 || operand->dims[0] != data->dims[axis])
        return REFUSE(planner->error, "it needs one scale and zero point, or one for each place along its axis");
    while (operand->rank < data->rank - axis)
        *operand = tensor_insert_axis(operand, 1);
    return PERCEPT_OK;
}

static percept_status quantise_constant(nn_planner *planner)
{
    nn_tensor tensor = *plan_input(planner, 0), scale, zero;
    TRY(read_operand(planner, 1, &scale));
    TRY(read_operand(planner, 2, &zero));
    bool is_signed = zero.type == ONNX__TENSOR_PROTO__DATA_TYPE__INT8;
    if (plan_input(planner, 2) && !is_signed && zero.type != ONNX__TENSOR_PROTO__DATA_TYPE__UINT8)
        return REFUSE(planner->error, "its zero point must be int8 or uint8");
    nn_tensor stages[3];
    TRY(plan_binary(planner, NN_DIVIDE, tensor, scale, &stages[0]));
    TRY(plan_unary(planner, NN_ROUND, 0, 0, stages[0], &stages[1]));
    TRY(plan_binary(planner, NN_ADD, stages[1], zero, &stages[2]));
    TRY(plan_unary(planner, NN_CLAMP, is_signed ? INT8_MIN : 0, is_signed ? INT8_MAX : UINT8_MAX, stages[2], &tensor));
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        plan_drop_constant(planner, &stages[i]);
    tensor.integer = true;
    return plan_output(planner, 0, tensor);
}

percept_status op_quantise(nn_planner *planner)
{
    if (planner->folding)
        return quantise_constant(planner);
    int input = planner->node->inputs[0];
    nn_quantiser quantiser = planner->graph->values[planner->node->outputs[0]].quantiser;
    if (input == planner->open_value && planner->graph->values[input].readers == 1)
        plan_quantise_open_value(planner, quantiser);
    nn_tensor tensor = *plan_input(planner, 0);
    if (!quantiser_equals(tensor.quantiser, quantiser))
        TRY(plan_stored(planner, &tensor, order_of(&tensor), quantiser, &tensor));
    return plan_output(planner, 0, tensor);
}

percept_status op_dequantise(nn_planner *planner)
{
    if (!planner->folding)
        return op_identity(planner);
    nn_tensor shifted, tensor, scale, zero;
    TRY(read_operand(planner, 1, &scale));
    TRY(read_operand(planner, 2, &zero));
    TRY(plan_binary(planner, NN_SUBTRACT, *plan_input(planner, 0), zero, &shifted));
    TRY(plan_binary(planner, NN_MULTIPLY, shifted, scale, &tensor));
    plan_drop_constant(planner, &shifted);
    tensor.integer = false;
    return plan_output(planner, 0, tensor);
}

static void run_quantised_rows(const nn_call *call)
{
    nn_tensor starts = call->step->in[0];
    int64_t length = starts.dims[--starts.rank], words = call->step->out.dims[starts.rank],
            rows = tensor_count(&starts);
    bool softmax = *(const bool *)call->step->detail;
    for (int64_t row = part_begin(call->part, rows); row < part_end(call->part, rows); row++)
        (softmax ? call->kernels->softmax_bytes : call->kernels->quantise_row)(
            call->in[0] + tensor_locate(&starts, row), length, call->out + row * words);
}

/* Takes back a softmax that only this product reads, and gives its input. */
static bool take_over_softmax(nn_planner *planner, nn_tensor *tensor)
{
    int value = planner->node->inputs[0];
    if (value != planner->row_softmax || planner->graph->values[value].readers != 1)
        return false;
    const nn_step *last = &planner->plan.steps[planner->plan.step_count - 1];
    if (!tensor_same_layout(tensor, &last->out)) /* as when Gemm turns it */
        return false;
    *tensor = last->in[0];
    planner->plan.buffers[last->out.buffer].floats = 0;
    planner->plan.step_count--;
    return true;
}

percept_status plan_quantised_rows(nn_planner *planner, nn_tensor *tensor)
{
    /* Attention's three projections share theirs. */
    const nn_tensor *last = &planner->unquantised_rows;
    if (!tensor->buffer || tensor->buffer != last->buffer || tensor->offset != last->offset ||
        !tensor_same_layout(tensor, last)) {
        nn_step step = {run_quantised_rows, {*tensor}, *tensor, .depth = 32};
        int64_t *words = &step.out.dims[tensor->rank - 1];
        *words = divide_up(*words, sizeof(float)) + ROW_QUANTISER_WORDS;
        bool softmax = take_over_softmax(planner, &step.in[0]);
        TRY(plan_tensor(planner, tensor->rank, step.out.dims, order_plain(), &step.out));
        TRY(plan_step(planner, step, &softmax, sizeof softmax));
        planner->unquantised_rows = *tensor;
        planner->quantised_rows = step.out;
    }
    *tensor = planner->quantised_rows;
    return PERCEPT_OK;
}

static void run_observation(const nn_call *call)
{
    nn_range *range = *(nn_range *const *)call->step->detail;
    int64_t count = tensor_count(&call->step->out);
    if (call->part.index == 0) {
        range->low = fminf(range->low, call->kernels->reduce(NN_MIN, call->out, count));
        range->high = fmaxf(range->high, call->kernels->reduce(NN_MAX, call->out, count));
    }
}

percept_status plan_observation(nn_planner *planner, int value)
{
    nn_range *range = &planner->graph->observed[value];
    range->name = planner->graph->values[value].name;
    nn_step step = {.run = run_observation};
    TRY(plan_dense(planner, &planner->values[value], order_of(&planner->values[value]), &step.out));
    return plan_step(planner, step, &range, sizeof(nn_range *));
}
