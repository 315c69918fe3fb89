/* The operators. Each turns its node into views and steps; table.c lists them. */
#ifndef NN_OPS_H
#define NN_OPS_H

#include "nn/plan.h"

#include <limits.h>
#include <math.h>

enum { NN_ANY_COUNT = INT_MAX };
/* An operator that does not take bytes has them turned into floats first. One that passes them is as well served by
 * bytes if its own readers are. */
enum { NN_TAKES_INTEGERS = 1, NN_TAKES_BYTES = 2, NN_PASSES_BYTES = 4 };

typedef struct nn_operator {
    const char *name;
    percept_status (*plan)(nn_planner *planner);
    int min_inputs, max_inputs;
    /* Any other is refused. Each is name:type, with f, i, s, t for float, int, string, tensor, and F, I for lists. */
    const char *attributes;
    int variant; /* tells apart the operators that share a plan function */
    int traits;
    percept_status (*prepare)(nn_graph *graph, nn_node *node, percept_error *error); /* at load, or NULL */
} nn_operator;

const nn_operator *operator_named(const char *name);

/* node_inputs.c: for prepare functions, which give up the weights that they have packed. */
const nn_tensor *prepare_constant(const nn_graph *graph, const nn_node *node, int input);
void prepare_drop_input(nn_graph *graph, nn_node *node, int input);
void prepare_drop_node(nn_graph *graph, nn_node *node);

/* operands.c: the small integer arguments of a node. */
enum { NN_MAX_INTS = 64 };
typedef struct {
    int count; /* 0 if absent */
    int64_t values[NN_MAX_INTS];
} nn_ints;

/* From the attribute or else the input, since ONNX has moved many from one to the other. Either may be
 * left out, as NULL or NN_ABSENT. Values are held within NN_MAX_ELEMENTS of zero. */
percept_status operand_ints(const nn_planner *planner, const char *attribute, int input, nn_ints *ints);
/* Leaves `value` as it is if both are absent. */
percept_status operand_float(const nn_planner *planner, const char *attribute, int input, float *value);
/* Turns an axis that may count from the end into 0..rank-1. */
percept_status operand_axis(const nn_planner *planner, int64_t given, int rank, int *axis);
percept_status operand_axis_set(const nn_planner *planner, const nn_ints *given, int rank, bool chosen[NN_MAX_RANK]);

/* elementwise.c */
percept_status plan_copy(nn_planner *planner, const nn_tensor *from, const nn_tensor *to);
/* The tensor itself if it is dense in that order, or else a copy that is. */
percept_status plan_dense(nn_planner *planner, const nn_tensor *tensor, nn_order order, nn_tensor *dense);
/* The same, stored as the quantiser says. */
percept_status plan_stored(nn_planner *planner, const nn_tensor *tensor, nn_order order, nn_quantiser quantiser,
                           nn_tensor *stored);
percept_status plan_floats(nn_planner *planner, nn_tensor *tensor);
percept_status plan_constant(nn_planner *planner, const float *values, int rank, int64_t count, nn_tensor *tensor);
percept_status plan_unary(nn_planner *planner, nn_unary function, float alpha, float beta, nn_tensor in,
                          nn_tensor *out);
percept_status plan_binary(nn_planner *planner, nn_binary function, nn_tensor a, nn_tensor b, nn_tensor *out);
percept_status plan_scale(nn_planner *planner, float factor, nn_tensor *tensor);

/* layout.c */
percept_status plan_reshape(nn_planner *planner, const nn_tensor *in, int rank, const int64_t *dims, nn_tensor *out);

/* assemble.c: surrounds a tensor with a constant. Pads are not negative. */
percept_status plan_border(nn_planner *planner, const nn_tensor *in, const int64_t *before, const int64_t *after,
                           float value, nn_order order, nn_quantiser quantiser, nn_tensor *out);

/* quantise.c */
/* Has the last step store the open value as bytes. */
void plan_quantise_open_value(nn_planner *planner, nn_quantiser quantiser);
/* Quantises each row, whose floats are adjacent, by itself. The result's rows are the words that quantise_row writes.
 */
percept_status plan_quantised_rows(nn_planner *planner, nn_tensor *tensor);
/* Has each run widen the graph's observed range of a value. */
percept_status plan_observation(nn_planner *planner, int value);

/* window.c: how a kernel slides along the height or the width. */
typedef struct {
    int64_t in, out, kernel, stride, dilation, before, after;
} nn_window;

/* Reads an attribute with one value for each of height and width. */
percept_status window_pair(const nn_node *node, const char *name, int64_t fallback, int64_t pair[2],
                           percept_error *error);
percept_status window_read(const nn_planner *planner, const int64_t kernel[2], bool transposed, nn_window axes[2]);

/* sample.c: each output pixel is a weighted sum, or the maximum, of a grid of input pixels. */
percept_status sampling_start(nn_planner *planner, int64_t size, int64_t taps, nn_sampling *axis);
percept_status plan_sampling(nn_planner *planner, const nn_sampling axes[2], bool maximum);

/* normalise.c */
bool batch_normalization_infers(const nn_graph *graph, const nn_node *node);

/* reduce.c: a variant is an nn_binary, or one of these. */
enum { REDUCE_MEAN = 100, REDUCE_L2 };

typedef percept_status nn_plan_function(nn_planner *planner);
nn_plan_function op_activation, op_arithmetic, op_batch_normalization, op_cast, op_clip, op_concat, op_constant,
    op_constant_of_shape, op_conv, op_dequantise, op_dropout, op_expand, op_flatten, op_gather, op_gemm, op_global_pool,
    op_identity, op_layer_normalization, op_matmul, op_pad, op_pool, op_quantise, op_reduce, op_reshape, op_resize,
    op_shape, op_slice, op_softmax, op_split, op_squeeze, op_transpose, op_unsqueeze;
percept_status prepare_conv(nn_graph *graph, nn_node *node, percept_error *error);
percept_status prepare_matmul(nn_graph *graph, nn_node *node, percept_error *error);

#endif
