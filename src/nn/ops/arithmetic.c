/* Activations and arithmetic. Where one follows a product, it joins that product's finish and costs no pass. */
#include "nn/ops/ops.h"

static percept_status plan_activation(nn_planner *planner, nn_unary function, float alpha, float beta)
{
    nn_tensor tensor = *plan_input(planner, 0);
    nn_step *open = plan_open_step(planner, 0);
    if (open && !step_has_activation(open) && (function == NN_CLAMP || function == NN_LEAKY_RELU)) {
        if (function == NN_CLAMP) {
            open->finish.low = alpha;
            open->finish.high = beta;
        } else {
            open->finish.slope = alpha;
        }
        return plan_open_output(planner, tensor, planner->column_axis);
    }
    TRY(plan_unary(planner, function, alpha, beta, tensor, &tensor));
    return plan_output(planner, 0, tensor);
}

percept_status op_activation(nn_planner *planner)
{
    const nn_node *node = planner->node;
    nn_unary function = node_string_is(node, "approximate", "tanh", false) ? NN_GELU_TANH : node->op->variant;
    if (function == NN_GELU && planner->graph->calibrated)
        function = NN_GELU_QUICK;
    float alpha = node_float(node, "alpha", function == NN_LEAKY_RELU ? 0.01F : 0.2F);
    return plan_activation(planner, function, alpha, node_float(node, "beta", 0.5F));
}

percept_status op_clip(nn_planner *planner)
{
    bool is_relu = planner->node->op->variant;
    float low = is_relu ? 0 : -INFINITY, high = INFINITY;
    TRY(operand_float(planner, "min", 1, &low));
    TRY(operand_float(planner, "max", 2, &high));
    return plan_activation(planner, NN_CLAMP, low, high);
}

static bool is_bias_for(const nn_tensor *addend, const nn_tensor *sum, int column_axis)
{
    int axis = column_axis - (sum->rank - addend->rank);
    return addend->constant && addend->rank <= sum->rank && column_axis != NN_ABSENT && axis >= 0 &&
           addend->strides[axis] == 1 && addend->dims[axis] == sum->dims[column_axis] &&
           tensor_count(addend) == addend->dims[axis];
}

static bool fuse_addend(nn_planner *planner, int product_input)
{
    nn_step *open = plan_open_step(planner, product_input);
    if (!open || step_has_activation(open))
        return false;
    const nn_tensor *sum = plan_input(planner, product_input), *addend = plan_input(planner, 1 - product_input);
    nn_tensor *residual = &open->in[STEP_RESIDUAL];
    if (!open->finish.bias && is_bias_for(addend, sum, planner->column_axis)) {
        open->in[STEP_BIAS] = *addend;
        open->finish.bias = addend->constant + addend->offset;
    } else if (!residual->buffer && !residual->constant && tensor_same_layout(sum, addend)) {
        *residual = *addend;
    } else {
        return false;
    }
    return true;
}

percept_status op_arithmetic(nn_planner *planner)
{
    const nn_node *node = planner->node;
    nn_binary function = node->op->variant;
    for (int i = 0; i < 2 && function == NN_ADD && node->input_count == 2; i++) {
        if (fuse_addend(planner, i))
            return plan_open_output(planner, *plan_input(planner, i), planner->column_axis);
    }
    if (function == NN_PRELU && planner->graph->opset < 7)
        return REFUSE(planner->error, "it is supported from opset 7");
    nn_tensor result = *plan_input(planner, 0);
    for (int i = 1; i < node->input_count; i++)
        TRY(plan_binary(planner, function, result, *plan_input(planner, i), &result));
    if (function == NN_DIVIDE && result.integer)
        TRY(plan_unary(planner, NN_TRUNCATE, 0, 0, result, &result));
    return plan_output(planner, 0, result);
}

percept_status op_cast(nn_planner *planner)
{
    nn_tensor tensor = *plan_input(planner, 0);
    int64_t to = node_int(planner->node, "to", 0);
    bool integer = to == ONNX__TENSOR_PROTO__DATA_TYPE__INT32 || to == ONNX__TENSOR_PROTO__DATA_TYPE__INT64;
    if (!integer && to != ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT)
        return REFUSE(planner->error, "it is supported to float32, int32 and int64 only");
    if (integer && !tensor.integer)
        TRY(plan_unary(planner, NN_TRUNCATE, 0, 0, tensor, &tensor));
    tensor.integer = integer;
    return plan_output(planner, 0, tensor);
}
