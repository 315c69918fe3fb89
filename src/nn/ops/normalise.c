/* Softmax, layer normalisation, and the batch normalisation that no convolution absorbed. */
#include "nn/ops/ops.h"

typedef struct {
    int64_t length;
    float epsilon;
} row_work;

static void run_softmax(const nn_call *call)
{
    int64_t length = ((const row_work *)call->step->detail)->length, rows = tensor_count(&call->step->out) / length;
    for (int64_t row = part_begin(call->part, rows); row < part_end(call->part, rows); row++)
        call->kernels->softmax(call->in[0] + row * length, call->out + row * length, length);
}

static int64_t count_from(const nn_tensor *tensor, int first_axis)
{
    int64_t count = 1;
    for (int axis = first_axis; axis < tensor->rank; axis++)
        count *= tensor->dims[axis];
    return count;
}

percept_status op_softmax(nn_planner *planner)
{
    /* Before opset 13 it spans every axis from the named one on. */
    bool one_axis = planner->graph->opset >= 13;
    nn_tensor in = *plan_input(planner, 0), out;
    int axis;
    TRY(operand_axis(planner, node_int(planner->node, "axis", one_axis ? -1 : 1), in.rank, &axis));
    nn_order order = one_axis ? order_with_innermost(in.rank, axis) : order_plain();
    row_work work = {.length = one_axis ? in.dims[axis] : count_from(&in, axis)};
    TRY(plan_dense(planner, &in, order, &in));
    TRY(plan_tensor(planner, in.rank, in.dims, order, &out));
    TRY(plan_step(planner, (nn_step){run_softmax, {in}, out, .depth = 16}, &work, sizeof work));
    if (axis == in.rank - 1 && out.buffer && tensor_count(&out) > 0)
        planner->row_softmax = planner->node->outputs[0];
    return plan_output(planner, 0, out);
}

static void run_layer_normalization(const nn_call *call)
{
    const row_work *work = call->step->detail;
    int64_t rows = tensor_count(&call->step->out) / work->length;
    for (int64_t row = part_begin(call->part, rows); row < part_end(call->part, rows); row++) {
        float *out = call->out + row * work->length;
        call->kernels->standardise(call->in[0] + row * work->length, out, work->length, work->epsilon);
        call->kernels->binary(NN_MULTIPLY, out, 1, call->in[1], 1, out, work->length);
        if (call->in[2])
            call->kernels->binary(NN_ADD, out, 1, call->in[2], 1, out, work->length);
    }
}

percept_status op_layer_normalization(nn_planner *planner)
{
    const nn_tensor *in = plan_input(planner, 0);
    int axis;
    TRY(operand_axis(planner, node_int(planner->node, "axis", -1), in->rank, &axis));
    row_work work = {count_from(in, axis), node_float(planner->node, "epsilon", 1e-5F)};
    nn_step step = {run_layer_normalization, .depth = 8};
    for (int i = 0; i < STEP_INPUTS && plan_input(planner, i); i++) {
        const nn_tensor *operand = plan_input(planner, i);
        if (i > 0 && (tensor_count(operand) != work.length || operand->rank != in->rank - axis))
            return REFUSE(planner->error, "its scale and bias must have the normalised shape");
        TRY(plan_dense(planner, operand, order_plain(), &step.in[i]));
    }
    TRY(plan_tensor(planner, in->rank, in->dims, order_plain(), &step.out));
    TRY(plan_step(planner, step, &work, sizeof work));
    return plan_output(planner, 0, step.out);
}

percept_status op_batch_normalization(nn_planner *planner)
{
    const nn_node *node = planner->node;
    if (!batch_normalization_infers(planner->graph, node))
        return REFUSE(planner->error, "training mode is not supported");
    nn_tensor data = *plan_input(planner, 0), operands[4], epsilon, factor, shift;
    for (int i = 0; i < 4; i++) {
        operands[i] = *plan_input(planner, i + 1);
        if (data.rank < 2 || operands[i].rank != 1 || operands[i].dims[0] != data.dims[1])
            return REFUSE(planner->error, "it needs one scale, bias, mean and variance for each channel");
        while (operands[i].rank < data.rank - 1)
            operands[i] = tensor_insert_axis(&operands[i], 1);
    }
    enum { SCALE, BIAS, MEAN, VARIANCE };
    TRY(plan_constant(planner, &(float){node_float(node, "epsilon", 1e-5F)}, 0, 1, &epsilon));
    TRY(plan_binary(planner, NN_ADD, operands[VARIANCE], epsilon, &factor));
    TRY(plan_unary(planner, NN_SQRT, 0, 0, factor, &factor));
    TRY(plan_binary(planner, NN_DIVIDE, operands[SCALE], factor, &factor));
    TRY(plan_binary(planner, NN_MULTIPLY, operands[MEAN], factor, &shift));
    TRY(plan_binary(planner, NN_SUBTRACT, operands[BIAS], shift, &shift));
    TRY(plan_binary(planner, NN_MULTIPLY, data, factor, &data));
    TRY(plan_binary(planner, NN_ADD, data, shift, &data));
    return plan_output(planner, 0, data);
}

bool batch_normalization_infers(const nn_graph *graph, const nn_node *node)
{
    return node->output_count == 1 && !node_int(node, "training_mode", 0) &&
           node_int(node, "is_test", graph->opset >= 7);
}
