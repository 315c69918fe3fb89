/* Operators that build a tensor from copies of pieces of others. */
#include "nn/ops/ops.h"

#include <string.h>

/* Each gathered or mirrored slice is a step of its own. */
enum { MAX_SLICES = 4096 };

percept_status op_concat(nn_planner *planner)
{
    const nn_tensor *first = plan_input(planner, 0), *largest = first;
    int axis, count = planner->node->input_count;
    TRY(operand_axis(planner, node_int(planner->node, "axis", 1), first->rank, &axis));
    nn_tensor out = tensor_slice(first, axis, 0, 0);
    for (int i = 0; i < count; i++) {
        const nn_tensor *piece = plan_input(planner, i);
        for (int other = 0; other < first->rank; other++) {
            if (piece->rank != first->rank || (other != axis && piece->dims[other] != first->dims[other]))
                return REFUSE(planner->error, "the shapes of its inputs differ");
        }
        out.dims[axis] += piece->dims[axis];
        largest = tensor_count(piece) > tensor_count(largest) ? piece : largest;
    }
    TRY(plan_tensor(planner, out.rank, out.dims, order_of(largest), &out));
    out.integer = first->integer;
    for (int64_t i = 0, start = 0; i < count; i++) {
        const nn_tensor *piece = plan_input(planner, (int)i);
        nn_tensor place = tensor_slice(&out, axis, start, piece->dims[axis]);
        TRY(plan_copy(planner, piece, &place));
        start += piece->dims[axis];
    }
    return plan_output(planner, 0, out);
}

static percept_status copy_slice(nn_planner *planner, int axis, const nn_tensor *from, int64_t from_index,
                                 const nn_tensor *to, int64_t to_index)
{
    nn_tensor source = tensor_slice(from, axis, from_index, 1), target = tensor_slice(to, axis, to_index, 1);
    return plan_copy(planner, &source, &target);
}

percept_status op_gather(nn_planner *planner)
{
    const nn_tensor *in = plan_input(planner, 0), *indices = plan_input(planner, 1);
    int axis, rank = 0;
    TRY(operand_axis(planner, node_int(planner->node, "axis", 0), in->rank, &axis));
    if (!indices->integer || tensor_count(indices) > MAX_SLICES)
        return REFUSE(planner->error, "it needs constant indices, at most %d", MAX_SLICES);
    nn_tensor out = tensor_slice(in, axis, 0, tensor_count(indices));
    TRY(plan_tensor(planner, out.rank, out.dims, order_plain(), &out));
    out.integer = in->integer;
    for (int64_t i = 0, size = in->dims[axis]; i < out.dims[axis]; i++) {
        double index = tensor_constant_at(indices, i);
        if (index < (double)-size || index >= (double)size)
            return REFUSE(planner->error, "the index %.0f is out of range", index);
        TRY(copy_slice(planner, axis, in, (int64_t)index + (index < 0 ? size : 0), &out, i));
    }
    int64_t dims[2 * NN_MAX_RANK];
    for (int i = 0; i < in->rank; i++) {
        int added = i == axis ? indices->rank : 1;
        memcpy(dims + rank, i == axis ? indices->dims : &in->dims[i], added * sizeof *dims);
        rank += added;
    }
    TRY(plan_reshape(planner, &out, rank, dims, &out));
    return plan_output(planner, 0, out);
}

/* Copies `in` to the middle of a larger tensor, and leaves the border unset. */
static percept_status plan_enlarged(nn_planner *planner, const nn_tensor *in, const int64_t *before,
                                    const int64_t *after, nn_order order, nn_quantiser quantiser, nn_tensor *out)
{
    int64_t dims[NN_MAX_RANK];
    for (int axis = 0; axis < in->rank; axis++)
        dims[axis] = before[axis] + in->dims[axis] + after[axis];
    TRY(plan_tensor(planner, in->rank, dims, order, out));
    plan_store_as(planner, quantiser, out);
    nn_tensor middle = *out;
    for (int axis = 0; axis < in->rank; axis++)
        middle = tensor_slice(&middle, axis, before[axis], in->dims[axis]);
    return plan_copy(planner, in, &middle);
}

percept_status plan_border(nn_planner *planner, const nn_tensor *in, const int64_t *before, const int64_t *after,
                           float value, nn_order order, nn_quantiser quantiser, nn_tensor *out)
{
    TRY(plan_enlarged(planner, in, before, after, order, quantiser, out));
    nn_tensor scalar;
    TRY(plan_constant(planner, &value, 0, 1, &scalar));
    for (int side = 0; side < 2 * in->rank; side++) {
        int axis = side / 2;
        nn_tensor filler = scalar, strip = side % 2
                                               ? tensor_slice(out, axis, out->dims[axis] - after[axis], after[axis])
                                               : tensor_slice(out, axis, 0, before[axis]);
        tensor_broadcast(&filler, &strip);
        TRY(plan_copy(planner, &filler, &strip));
    }
    return PERCEPT_OK;
}

/* Fills the border one axis after another, so that the corners come from sides already filled. */
static percept_status plan_mirrored_border(nn_planner *planner, const nn_tensor *in, const int64_t *before,
                                           const int64_t *after, bool reflect, nn_tensor *out)
{
    TRY(plan_enlarged(planner, in, before, after, order_of(in), in->quantiser, out));
    for (int axis = 0; axis < in->rank; axis++) {
        int64_t first = before[axis], last = first + in->dims[axis] - 1, widest = MAX(before[axis], after[axis]);
        if (widest > MAX_SLICES || (widest > 0 && in->dims[axis] <= (reflect ? widest : 0)))
            return REFUSE(planner->error, "its pads are too wide for its input");
        for (int64_t i = 1; i <= before[axis]; i++)
            TRY(copy_slice(planner, axis, out, reflect ? first + i : first, out, first - i));
        for (int64_t i = 1; i <= after[axis]; i++)
            TRY(copy_slice(planner, axis, out, reflect ? last - i : last, out, last + i));
    }
    return PERCEPT_OK;
}

percept_status op_pad(nn_planner *planner)
{
    nn_tensor in = *plan_input(planner, 0), out;
    nn_ints pads;
    float value = 0;
    TRY(operand_ints(planner, "pads", 1, &pads));
    TRY(operand_float(planner, "value", 2, &value));
    if (pads.count != 2 * in.rank)
        return REFUSE(planner->error, "it needs two pads for each axis");
    bool constant = node_string_is(planner->node, "mode", "constant", true);
    bool reflect = node_string_is(planner->node, "mode", "reflect", false);
    if (!constant && !reflect && !node_string_is(planner->node, "mode", "edge", false))
        return REFUSE(planner->error, "its mode must be constant, reflect or edge");
    int64_t *before = pads.values, *after = pads.values + in.rank;
    for (int axis = 0; axis < in.rank; axis++) {
        int64_t cut_before = MAX(-before[axis], 0), cut_after = MAX(-after[axis], 0);
        if (cut_before + cut_after > in.dims[axis])
            return REFUSE(planner->error, "its negative pads remove more than there is");
        in = tensor_slice(&in, axis, cut_before, in.dims[axis] - cut_before - cut_after);
        before[axis] += cut_before;
        after[axis] += cut_after;
    }
    TRY(constant ? plan_border(planner, &in, before, after, value, order_of(&in), in.quantiser, &out)
                 : plan_mirrored_border(planner, &in, before, after, reflect, &out));
    return plan_output(planner, 0, out);
}
