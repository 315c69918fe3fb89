#include "nn/ops/ops.h"

#include <string.h>

#define WINDOW "auto_pad:s dilations:I kernel_shape:I pads:I strides:I "
#define REDUCE "axes:I keepdims:i noop_with_empty_axes:i"
#define RESIZE                                                                                                         \
    "antialias:i coordinate_transformation_mode:s cubic_coeff_a:f exclude_outside:i extrapolation_value:f "            \
    "keep_aspect_ratio_policy:s mode:s nearest_mode:s"
#define INTEGERS .traits = NN_TAKES_INTEGERS
#define BYTES .traits = NN_TAKES_BYTES
#define BOTH .traits = (NN_TAKES_INTEGERS | NN_TAKES_BYTES)
#define PASSES(others) .traits = (NN_TAKES_BYTES | NN_PASSES_BYTES | (others))

/* Keep docs/reference/executor.md in step: a test compares the two. */
static const nn_operator operators[] = {
    {"Abs", op_activation, 1, 1, "", .variant = NN_ABSOLUTE, INTEGERS},
    {"Add", op_arithmetic, 2, 2, "", .variant = NN_ADD, PASSES(NN_TAKES_INTEGERS)},
    {"AveragePool", op_pool, 1, 1, WINDOW "ceil_mode:i count_include_pad:i", .variant = NN_ADD, BYTES},
    {"BatchNormalization", op_batch_normalization, 5, 5,
     .attributes = "epsilon:f is_test:i momentum:f training_mode:i"},
    {"Cast", op_cast, 1, 1, "saturate:i to:i", INTEGERS},
    {"Ceil", op_activation, 1, 1, "", .variant = NN_CEIL},
    {"Clip", op_clip, 1, 3, .attributes = "max:f min:f", PASSES(0)},
    {"Concat", op_concat, 1, NN_ANY_COUNT, "axis:i", BOTH},
    {"Constant", op_constant, 0, 0, "value:t value_float:f value_floats:F value_int:i value_ints:I", INTEGERS},
    {"ConstantOfShape", op_constant_of_shape, 1, 1, "value:t", INTEGERS},
    {"Conv", op_conv, 2, 3, WINDOW "group:i", .variant = false, .prepare = prepare_conv, BYTES},
    {"ConvTranspose", op_conv, 2, 3, WINDOW "group:i output_padding:I", .variant = true, .prepare = prepare_conv,
     BYTES},
    {"DequantizeLinear", op_dequantise, 2, 3, "axis:i", BOTH},
    {"Div", op_arithmetic, 2, 2, "", .variant = NN_DIVIDE, INTEGERS},
    {"Dropout", op_dropout, 1, 2, .attributes = "ratio:f seed:i"},
    {"Erf", op_activation, 1, 1, "", .variant = NN_ERF},
    {"Exp", op_activation, 1, 1, "", .variant = NN_EXP},
    {"Expand", op_expand, 2, 2, "", INTEGERS},
    {"Flatten", op_flatten, 1, 1, "axis:i", INTEGERS},
    {"Floor", op_activation, 1, 1, "", .variant = NN_FLOOR},
    {"Gather", op_gather, 2, 2, "axis:i", INTEGERS},
    {"Gelu", op_activation, 1, 1, "approximate:s", .variant = NN_GELU, BYTES},
    {"Gemm", op_gemm, 2, 3, "alpha:f beta:f broadcast:i transA:i transB:i", .prepare = prepare_matmul, BYTES},
    {"GlobalAveragePool", op_global_pool, 1, 1, "", .variant = REDUCE_MEAN},
    {"GlobalMaxPool", op_global_pool, 1, 1, "", .variant = NN_MAX},
    {"HardSigmoid", op_activation, 1, 1, "alpha:f beta:f", .variant = NN_HARD_SIGMOID, BYTES},
    {"HardSwish", op_activation, 1, 1, "", .variant = NN_HARD_SWISH, BYTES},
    {"Identity", op_identity, 1, 1, "", BOTH},
    {"LayerNormalization", op_layer_normalization, 2, 3, .attributes = "axis:i epsilon:f stash_type:i"},
    {"LeakyRelu", op_activation, 1, 1, "alpha:f", .variant = NN_LEAKY_RELU, PASSES(0)},
    {"Log", op_activation, 1, 1, "", .variant = NN_LOG},
    {"MatMul", op_matmul, 2, 2, "", .prepare = prepare_matmul, BYTES},
    {"Max", op_arithmetic, 1, NN_ANY_COUNT, "", .variant = NN_MAX, INTEGERS},
    {"MaxPool", op_pool, 1, 1, WINDOW "ceil_mode:i storage_order:i", .variant = NN_MAX, PASSES(0)},
    {"Min", op_arithmetic, 1, NN_ANY_COUNT, "", .variant = NN_MIN, INTEGERS},
    {"Mul", op_arithmetic, 2, 2, "", .variant = NN_MULTIPLY, BOTH},
    {"Neg", op_activation, 1, 1, "", .variant = NN_NEGATE, INTEGERS},
    {"PRelu", op_arithmetic, 2, 2, "", .variant = NN_PRELU},
    {"Pad", op_pad, 1, 3, .attributes = "mode:s pads:I value:f"},
    {"Pow", op_arithmetic, 2, 2, "", .variant = NN_POWER},
    {"QuantizeLinear", op_quantise, 2, 3, "axis:i saturate:i", BYTES},
    {"Reciprocal", op_activation, 1, 1, "", .variant = NN_RECIPROCAL},
    {"ReduceL2", op_reduce, 1, 2, REDUCE, .variant = REDUCE_L2},
    {"ReduceMax", op_reduce, 1, 2, REDUCE, .variant = NN_MAX},
    {"ReduceMean", op_reduce, 1, 2, REDUCE, .variant = REDUCE_MEAN},
    {"ReduceMin", op_reduce, 1, 2, REDUCE, .variant = NN_MIN},
    {"ReduceSum", op_reduce, 1, 2, REDUCE, .variant = NN_ADD},
    {"Relu", op_clip, 1, 1, "", .variant = true, PASSES(0)},
    {"Reshape", op_reshape, 2, 2, "allowzero:i", BOTH},
    {"Resize", op_resize, 1, 4, .attributes = RESIZE, PASSES(0)},
    {"Shape", op_shape, 1, 1, "end:i start:i", BOTH},
    {"Sigmoid", op_activation, 1, 1, "", .variant = NN_SIGMOID, BYTES},
    {"Slice", op_slice, 1, 5, "axes:I ends:I starts:I", BOTH},
    {"Softmax", op_softmax, 1, 1, .attributes = "axis:i"},
    {"Split", op_split, 1, 2, "axis:i num_outputs:i split:I", INTEGERS},
    {"Sqrt", op_activation, 1, 1, "", .variant = NN_SQRT},
    {"Squeeze", op_squeeze, 1, 2, "axes:I", INTEGERS},
    {"Sub", op_arithmetic, 2, 2, "", .variant = NN_SUBTRACT, INTEGERS},
    {"Sum", op_arithmetic, 1, NN_ANY_COUNT, "", .variant = NN_ADD},
    {"Tanh", op_activation, 1, 1, "", .variant = NN_TANH, BYTES},
    {"Transpose", op_transpose, 1, 1, "perm:I", BOTH},
    {"Unsqueeze", op_unsqueeze, 1, 2, "axes:I", INTEGERS},
};

const nn_operator *operator_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (strcmp(operators[i].name, name) == 0)
            return &operators[i];
    }
    return NULL;
}
