/* Operators that only look at a tensor in another way. */
#include "nn/ops/ops.h"

percept_status op_identity(nn_planner *planner)
{
    return plan_output(planner, 0, *plan_input(planner, 0));
}

percept_status op_dropout(nn_planner *planner)
{
    return planner->graph->opset < 7 ? REFUSE(planner->error, "it is supported from opset 7") : op_identity(planner);
}

/* Finds strides that give `out` the elements of `in` without moving any: each run of axes that merges
 * or splits must be evenly spaced in memory. */
static bool view_as(const nn_tensor *in, nn_tensor *out)
{
    int from = in->rank - 1;
    int64_t left = 1, stride = 1; /* what remains of the run of input axes being shared out */
    for (int axis = out->rank - 1; axis >= 0; axis--) {
        for (; left % out->dims[axis] != 0; from--) {
            if (left == 1)
                stride = in->strides[from];
            else if (in->dims[from] > 1 && in->strides[from] != stride * left)
                return false;
            left *= in->dims[from];
        }
        out->strides[axis] = stride;
        stride *= out->dims[axis];
        left /= out->dims[axis];
    }
    return true;
}

percept_status plan_reshape(nn_planner *planner, const nn_tensor *in, int rank, const int64_t *dims, nn_tensor *out)
{
    nn_tensor view = *in;
    if (!tensor_shape(&view, rank, dims, order_plain()) || tensor_count(&view) != tensor_count(in))
        return REFUSE(planner->error, "%lld elements do not fit the shape asked for", (long long)tensor_count(in));
    if (tensor_count(in) > 0 && !view_as(in, &view)) {
        TRY(plan_dense(planner, in, order_plain(), &view));
        tensor_shape(&view, rank, dims, order_plain());
    }
    *out = view;
    return PERCEPT_OK;
}

percept_status op_reshape(nn_planner *planner)
{
    nn_tensor tensor = *plan_input(planner, 0);
    nn_ints shape;
    TRY(operand_ints(planner, NULL, 1, &shape));
    int inferred = -1;
    int64_t rest = tensor_count(&tensor);
    for (int axis = 0; axis < shape.count; axis++) {
        if (shape.values[axis] == 0 && axis < tensor.rank && !node_int(planner->node, "allowzero", 0))
            shape.values[axis] = tensor.dims[axis];
        if (shape.values[axis] == -1)
            inferred = axis;
        else if (shape.values[axis] > 0)
            rest /= shape.values[axis];
    }
    if (inferred >= 0)
        shape.values[inferred] = rest;
    TRY(plan_reshape(planner, &tensor, shape.count, shape.values, &tensor));
    return plan_output(planner, 0, tensor);
}

percept_status op_flatten(nn_planner *planner)
{
    nn_tensor tensor = *plan_input(planner, 0);
    int64_t given = node_int(planner->node, "axis", 1), dims[2] = {1, 1};
    int split = tensor.rank;
    if (given != tensor.rank)
        TRY(operand_axis(planner, given, tensor.rank, &split));
    for (int axis = 0; axis < tensor.rank; axis++)
        dims[axis >= split] *= tensor.dims[axis];
    TRY(plan_reshape(planner, &tensor, 2, dims, &tensor));
    return plan_output(planner, 0, tensor);
}

percept_status op_squeeze(nn_planner *planner)
{
    nn_tensor tensor = *plan_input(planner, 0);
    nn_ints axes;
    bool chosen[NN_MAX_RANK];
    TRY(operand_ints(planner, "axes", 1, &axes));
    TRY(operand_axis_set(planner, &axes, tensor.rank, chosen));
    for (int axis = tensor.rank - 1; axis >= 0; axis--) {
        if (chosen[axis] && tensor.dims[axis] != 1)
            return REFUSE(planner->error, "axis %d is not of size 1", axis);
        if (chosen[axis] || (axes.count == 0 && tensor.dims[axis] == 1))
            tensor = tensor_remove_axis(&tensor, axis);
    }
    return plan_output(planner, 0, tensor);
}

percept_status op_unsqueeze(nn_planner *planner)
{
    nn_tensor tensor = *plan_input(planner, 0);
    nn_ints axes;
    bool chosen[NN_MAX_RANK];
    TRY(operand_ints(planner, "axes", 1, &axes));
    TRY(operand_axis_set(planner, &axes, tensor.rank + axes.count, chosen));
    for (int axis = 0; axis < NN_MAX_RANK; axis++) {
        if (chosen[axis])
            tensor = tensor_insert_axis(&tensor, axis);
    }
    return plan_output(planner, 0, tensor);
}

percept_status op_transpose(nn_planner *planner)
{
    const nn_tensor *in = plan_input(planner, 0);
    nn_ints given;
    bool chosen[NN_MAX_RANK];
    TRY(operand_ints(planner, "perm", NN_ABSENT, &given));
    TRY(operand_axis_set(planner, &given, in->rank, chosen));
    if (given.count != 0 && given.count != in->rank)
        return REFUSE(planner->error, "perm must name each axis");
    nn_order order = order_plain();
    for (int axis = 0; axis < in->rank; axis++)
        TRY(operand_axis(planner, given.count ? given.values[axis] : -1 - axis, in->rank, &order.axes[axis]));
    return plan_output(planner, 0, tensor_permute(in, order));
}

percept_status op_expand(nn_planner *planner)
{
    nn_tensor tensor = *plan_input(planner, 0), target = {0};
    nn_ints shape;
    TRY(operand_ints(planner, NULL, 1, &shape));
    if (!tensor_shape(&target, shape.count, shape.values, order_plain()) || !tensor_broadcast(&tensor, &target))
        return REFUSE(planner->error, "its input does not broadcast to the shape asked for");
    return plan_output(planner, 0, tensor);
}

static nn_tensor slice_axis(const nn_tensor *tensor, int axis, int64_t start, int64_t end, int64_t step)
{
    int64_t size = tensor->dims[axis];
    start += start < 0 ? size : 0;
    end += end < 0 ? size : 0;
    start = CLAMP(start, 0, step > 0 ? size : size - 1);
    end = step > 0 ? CLAMP(end, 0, size) : CLAMP(end, -1, size - 1);
    int64_t length = step > 0 ? divide_up(MAX(end - start, 0), step) : divide_up(MAX(start - end, 0), -step);
    nn_tensor slice = tensor_slice(tensor, axis, length > 0 ? start : 0, length);
    slice.strides[axis] *= length > 1 ? step : 1;
    return slice;
}

/* Whether a slice that starts here, and goes forwards, holds only channels that the caller left at 0. */
static bool is_blank_from(const nn_planner *planner, int axis, int64_t start)
{
    return planner->blank_channels > 0 && planner->node->inputs[0] == planner->graph->inputs[0].value && axis == 1 &&
           start >= plan_input(planner, 0)->dims[1] - planner->blank_channels;
}

percept_status op_slice(nn_planner *planner)
{
    bool blank = false;
    nn_tensor tensor = *plan_input(planner, 0);
    nn_ints starts, ends, axes, steps;
    TRY(operand_ints(planner, "starts", 1, &starts));
    TRY(operand_ints(planner, "ends", 2, &ends));
    TRY(operand_ints(planner, "axes", 3, &axes));
    TRY(operand_ints(planner, NULL, 4, &steps));
    if (ends.count != starts.count || (axes.count && axes.count != starts.count))
        return REFUSE(planner->error, "starts, ends and axes differ in length");
    for (int i = 0; i < starts.count; i++) {
        int axis;
        TRY(operand_axis(planner, axes.count ? axes.values[i] : i, tensor.rank, &axis));
        int64_t step = steps.count ? steps.values[i] : 1;
        if (step == 0)
            return REFUSE(planner->error, "a step is 0 or missing");
        tensor = slice_axis(&tensor, axis, starts.values[i], ends.values[i], step);
        blank |= step > 0 && is_blank_from(planner, axis, starts.values[i]);
    }
    if (blank) {
        nn_tensor shape = tensor;
        TRY(plan_constant(planner, &(float){0}, 0, 1, &tensor));
        tensor_broadcast(&tensor, &shape);
    }
    return plan_output(planner, 0, tensor);
}

percept_status op_split(nn_planner *planner)
{
    const nn_tensor *in = plan_input(planner, 0);
    int axis, pieces = planner->node->output_count;
    nn_ints sizes;
    TRY(operand_axis(planner, node_int(planner->node, "axis", 0), in->rank, &axis));
    TRY(operand_ints(planner, "split", 1, &sizes));
    if (sizes.count != 0 && sizes.count != pieces)
        return REFUSE(planner->error, "it has %d sizes for %d outputs", sizes.count, pieces);
    int64_t start = 0, total = in->dims[axis];
    for (int i = 0; i < pieces; i++) {
        int64_t size = sizes.count ? sizes.values[i] : MIN(divide_up(total, pieces), total - start);
        if (size < 0 || size > total - start || (i + 1 == pieces && size != total - start))
            return REFUSE(planner->error, "its sizes do not add up to %lld", (long long)total);
        TRY(plan_output(planner, i, tensor_slice(in, axis, start, size)));
        start += size;
    }
    return PERCEPT_OK;
}
