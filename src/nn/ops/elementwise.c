/* Steps that copy, map or combine tensors of any strides, element by element. */
#include "nn/ops/ops.h"

#include <string.h>

enum { CHUNK = 2048, SHORT_ROW = 12, BATCHED_ROW = 32, OPERANDS = 3, OUT = 2 };
/* The scratch memory has a chunk for each operand, and then these. */
enum { GATHERED = OPERANDS, CONVERTED, SCRATCH_CHUNKS };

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

/* A chunk in memory. Its steps are in elements, by row and by column. */
typedef struct {
    void *data;
    nn_quantiser quantiser;
    int64_t steps[2];
} chunk_view;

/* `bytes`, the size of an element, is a constant at each call. */
INLINE void move_elements(chunk_view from, chunk_view to, chunk_size size, const int64_t bytes)
{
    const char *in = from.data;
    char *out = to.data;
    if (size.columns < SHORT_ROW) {
        for (int64_t j = 0; j < size.columns; j++) {
            for (int64_t i = 0; i < size.rows; i++)
                memcpy(out + (i * to.steps[0] + j * to.steps[1]) * bytes,
                       in + (i * from.steps[0] + j * from.steps[1]) * bytes, bytes);
        }
        return;
    }
    for (int64_t i = 0; i < size.rows; i++, in += from.steps[0] * bytes, out += to.steps[0] * bytes) {
        if (from.steps[1] == 1 && to.steps[1] == 1) {
            memcpy(out, in, size.columns * bytes);
            continue;
        }
        for (int64_t j = 0; j < size.columns; j++)
            memcpy(out + j * to.steps[1] * bytes, in + j * from.steps[1] * bytes, bytes);
    }
}

static void move_chunk(chunk_view from, chunk_view to, chunk_size size)
{
    if (from.quantiser.bytes)
        move_elements(from, to, size, 1);
    else
        move_elements(from, to, size, sizeof(float));
}

static bool has_step(chunk_view view, chunk_size size, int64_t step)
{
    return view.steps[1] == step && (size.rows == 1 || view.steps[0] == step * size.columns);
}

static chunk_view in_scratch(const nn_call *call, int64_t place, nn_quantiser quantiser, chunk_size size)
{
    return (chunk_view){call->scratch + place * CHUNK, quantiser, {size.columns, 1}};
}

/* Copies between any strides and any ways of storing. */
static void copy_chunk(const nn_call *call, chunk_view from, chunk_view to, chunk_size size)
{
    if (quantiser_equals(from.quantiser, to.quantiser)) {
        move_chunk(from, to, size);
        return;
    }
    chunk_view gathered = has_step(from, size, 1) ? from : in_scratch(call, GATHERED, from.quantiser, size);
    chunk_view converted = has_step(to, size, 1) ? to : in_scratch(call, CONVERTED, to.quantiser, size);
    if (gathered.data != from.data)
        move_chunk(from, gathered, size);
    call->kernels->convert(gathered.data, from.quantiser, converted.data, to.quantiser, size.rows * size.columns);
    if (converted.data != to.data)
        move_chunk(converted, to, size);
}

/* Only copies write to views; the other kinds have a dense output. */
static void run_chunk(const nn_call *call, const strided_loop *loop, const int64_t at[OPERANDS], chunk_size size)
{
    chunk_view views[OPERANDS];
    for (int k = 0; k < OPERANDS; k++) {
        views[k] = (chunk_view){k == OUT ? output_at(call, at[k]) : input_at(call, k, at[k]),
                                (k == OUT ? &call->step->out : &call->step->in[k])->quantiser,
                                {loop->strides[k][MAX(loop->rank - 2, 0)], loop->strides[k][loop->rank - 1]}};
    }
    if (loop->kind == COPY) {
        copy_chunk(call, views[0], views[OUT], size);
        return;
    }
    for (int64_t k = 0; k < (loop->kind == BINARY ? 2 : 1); k++) {
        bool usable = has_step(views[k], size, 1) || (has_step(views[k], size, 0) && loop->kind == BINARY);
        if (!usable || views[k].quantiser.bytes) {
            chunk_view floats = in_scratch(call, k, (nn_quantiser){0}, size);
            copy_chunk(call, views[k], floats, size);
            views[k] = floats;
        }
    }
    chunk_view out = views[OUT].quantiser.bytes ? in_scratch(call, OUT, (nn_quantiser){0}, size) : views[OUT];
    if (loop->kind == UNARY)
        call->kernels->unary(loop->function, loop->alpha, loop->beta, views[0].data, out.data,
                             size.rows * size.columns);
    else
        call->kernels->binary(loop->function, views[0].data, views[0].steps[1], views[1].data, views[1].steps[1],
                              out.data, size.rows * size.columns);
    if (views[OUT].quantiser.bytes)
        copy_chunk(call, out, views[OUT], size);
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
    nn_step step = {
        run_loop, {*a, *b}, *out, .ending = STEP_QUANTISES, .scratch_floats = (int64_t)SCRATCH_CHUNKS * CHUNK};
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

percept_status plan_stored(nn_planner *planner, const nn_tensor *tensor, nn_order order, nn_quantiser quantiser,
                           nn_tensor *stored)
{
    nn_tensor from = *tensor;
    *stored = from;
    if (tensor_is_dense(&from, order) && quantiser_equals(from.quantiser, quantiser)) {
        tensor_shape(stored, from.rank, from.dims, order); /* axes of size 1 get their proper strides */
        return PERCEPT_OK;
    }
    TRY(plan_result(planner, from.constant, &from, order, stored));
    plan_store_as(planner, quantiser, stored);
    return plan_copy(planner, &from, stored);
}

percept_status plan_dense(nn_planner *planner, const nn_tensor *tensor, nn_order order, nn_tensor *dense)
{
    return plan_stored(planner, tensor, order, tensor->quantiser, dense);
}

percept_status plan_floats(nn_planner *planner, nn_tensor *tensor)
{
    return tensor->quantiser.bytes ? plan_stored(planner, tensor, order_of(tensor), (nn_quantiser){0}, tensor)
                                   : PERCEPT_OK;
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
