/* Steps that copy, map or combine tensors of any strides, element by element. */
#include "nn/ops/ops.h"

#include <string.h>

enum { CHUNK = 2048, SHORT_ROW = 12, BATCHED_ROW = 32, OPERANDS = 3, OUT = 2 };

typedef struct {
    enum { COPY, UNARY, BINARY } kind;
    int function;
    float alpha, beta;
    /* The output's axes in memory order, merged wherever every operand allows. */
    int rank;
    int64_t dims[NN_MAX_RANK], strides[OPERANDS][NN_MAX_RANK];
} strided_loop;

static void merge_axes(strided_loop *loop, const nn_tensor *const operands[OPERANDS])
{
    const nn_tensor *out = operands[OUT];
    nn_order order = order_of(out);
    for (int i = 0; i < out->rank; i++) {
        int axis = order.axes[i];
        if (out->dims[axis] == 1)
            continue;
        bool merges = loop->rank > 0;
        for (int k = 0; merges && k < OPERANDS; k++)
            merges = loop->strides[k][loop->rank - 1] == operands[k]->strides[axis] * out->dims[axis];
        if (!merges)
            loop->dims[loop->rank++] = 1;
        loop->dims[loop->rank - 1] *= out->dims[axis];
        for (int k = 0; k < OPERANDS; k++)
            loop->strides[k][loop->rank - 1] = operands[k]->strides[axis];
    }
    if (loop->rank == 0)
        loop->dims[loop->rank++] = 1;
}

/* Some rows of the two innermost axes. Short rows, such as a pixel's few channels, go many at a time. */
typedef struct {
    int64_t rows, columns;
} chunk_size;

static void copy_chunk(const float *from, const int64_t from_steps[2], float *to, const int64_t to_steps[2],
                       chunk_size size)
{
    if (size.columns < SHORT_ROW) {
        for (int64_t j = 0; j < size.columns; j++) {
            for (int64_t i = 0; i < size.rows; i++)
                to[i * to_steps[0] + j * to_steps[1]] = from[i * from_steps[0] + j * from_steps[1]];
        }
        return;
    }
    for (int64_t i = 0; i < size.rows; i++) {
        if (from_steps[1] == 1 && to_steps[1] == 1) {
            memcpy(to + i * to_steps[0], from + i * from_steps[0], size.columns * sizeof *to);
            continue;
        }
        for (int64_t j = 0; j < size.columns; j++)
            to[i * to_steps[0] + j * to_steps[1]] = from[i * from_steps[0] + j * from_steps[1]];
    }
}

/* Only copies write to views; the other kinds have a dense output. */
static void run_chunk(const nn_call *call, const strided_loop *loop, const int64_t at[OPERANDS], chunk_size size)
{
    const float *in[2] = {call->in[0] + at[0], call->in[1] + at[1]};
    int64_t steps[OPERANDS][2];
    for (int k = 0; k < OPERANDS; k++) {
        steps[k][0] = loop->strides[k][MAX(loop->rank - 2, 0)];
        steps[k][1] = loop->strides[k][loop->rank - 1];
    }
    float *out = call->out + at[OUT];
    if (loop->kind == COPY) {
        copy_chunk(in[0], steps[0], out, steps[OUT], size);
        return;
    }
    for (int64_t k = 0; k < (loop->kind == BINARY ? 2 : 1); k++) {
        bool is_one_run = size.rows == 1 || steps[k][0] == steps[k][1] * size.columns;
        if (!is_one_run || (steps[k][1] != 1 && (steps[k][1] != 0 || loop->kind == UNARY))) {
            copy_chunk(in[k], steps[k], call->scratch + k * CHUNK, (int64_t[]){size.columns, 1}, size);
            in[k] = call->scratch + k * CHUNK;
            steps[k][1] = 1;
        }
    }
    if (loop->kind == UNARY)
        call->kernels->unary(loop->function, loop->alpha, loop->beta, in[0], out, size.rows * size.columns);
    else
        call->kernels->binary(loop->function, in[0], steps[0][1], in[1], steps[1][1], out, size.rows * size.columns);
}

static void run_loop(const nn_call *call)
{
    const strided_loop *loop = call->step->detail;
    int64_t total = tensor_count(&call->step->out), position[NN_MAX_RANK] = {0};
    int64_t next = part_begin(call->part, total), end = part_end(call->part, total), rest = next;
    int last = loop->rank - 1;
    for (int axis = last; axis >= 0; axis--) {
        position[axis] = rest % loop->dims[axis];
        rest /= loop->dims[axis];
    }
    while (next < end) {
        int64_t at[OPERANDS] = {0}, room = MIN(end - next, CHUNK);
        chunk_size size = {1, MIN(room, loop->dims[last] - position[last])};
        if (last > 0 && size.columns == loop->dims[last] && size.columns < BATCHED_ROW)
            size.rows = MIN(room / size.columns, loop->dims[last - 1] - position[last - 1]);
        for (int axis = 0; axis <= last; axis++) {
            for (int k = 0; k < OPERANDS; k++)
                at[k] += position[axis] * loop->strides[k][axis];
        }
        run_chunk(call, loop, at, size);
        next += size.rows * size.columns;
        position[last] += size.columns;
        position[MAX(last - 1, 0)] += size.rows - 1;
        for (int axis = last; axis > 0 && position[axis] == loop->dims[axis]; axis--) {
            position[axis] = 0;
            position[axis - 1]++;
        }
    }
}

static percept_status plan_loop(nn_planner *planner, strided_loop loop, const nn_tensor *a, const nn_tensor *b,
                                const nn_tensor *out)
{
    merge_axes(&loop, (const nn_tensor *[]){a, b, out});
    nn_step step = {run_loop, {*a, *b}, *out, .scratch_floats = (int64_t)2 * CHUNK};
    return plan_step(planner, step, &loop, sizeof loop);
}

percept_status plan_copy(nn_planner *planner, const nn_tensor *from, const nn_tensor *to)
{
    return plan_loop(planner, (strided_loop){.kind = COPY}, from, from, to);
}

/* A result of constants is a constant, even inside a node that also has work to do at run time. */
static percept_status plan_result(nn_planner *planner, bool constant, const nn_tensor *like, nn_order order,
                                  nn_tensor *out)
{
    bool folding = planner->folding, integer = like->integer;
    planner->folding = constant;
    percept_status status = plan_tensor(planner, like->rank, like->dims, order, out);
    planner->folding = folding;
    out->integer = integer;
    return status;
}

percept_status plan_dense(nn_planner *planner, const nn_tensor *tensor, nn_order order, nn_tensor *dense)
{
    nn_tensor from = *tensor;
    *dense = from;
    if (tensor_is_dense(&from, order)) {
        tensor_shape(dense, from.rank, from.dims, order); /* axes of size 1 get their proper strides */
        return PERCEPT_OK;
    }
    TRY(plan_result(planner, from.constant, &from, order, dense));
    return plan_copy(planner, &from, dense);
}

percept_status plan_constant(nn_planner *planner, const float *values, int rank, int64_t count, nn_tensor *tensor)
{
    *tensor = (nn_tensor){.rank = rank, .dims = {count}, .strides = {1}};
    tensor->constant = arena_copy(planner->arena, values, count * sizeof *values, planner->error);
    return tensor->constant ? PERCEPT_OK : failure(planner->error);
}

percept_status plan_unary(nn_planner *planner, nn_unary function, float alpha, float beta, nn_tensor in, nn_tensor *out)
{
    TRY(plan_result(planner, in.constant, &in, order_of(&in), out));
    return plan_loop(planner, (strided_loop){UNARY, function, alpha, .beta = beta}, &in, &in, out);
}

percept_status plan_binary(nn_planner *planner, nn_binary function, nn_tensor a, nn_tensor b, nn_tensor *out)
{
    const nn_tensor *larger = tensor_count(&b) > tensor_count(&a) ? &b : &a;
    if (!tensor_broadcast(&a, &b))
        return REFUSE(planner->error, "the shapes of its inputs do not broadcast");
    TRY(plan_result(planner, a.constant && b.constant, &a, order_of(larger), out));
    return plan_loop(planner, (strided_loop){BINARY, .function = function}, &a, &b, out);
}

percept_status plan_scale(nn_planner *planner, float factor, nn_tensor *tensor)
{
    if (factor == 1)
        return PERCEPT_OK;
    nn_tensor scalar;
    TRY(plan_constant(planner, &factor, 0, 1, &scalar));
    return plan_binary(planner, NN_MULTIPLY, *tensor, scalar, tensor);
}
