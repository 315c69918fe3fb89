/* The sets of kernels of one instruction set: with floats alone, with integers too, and with dot products. */
#include "nn/kernels/simd.h"

#define COMMON                                                                                                         \
    .lanes = LANES, .panel_width = LANES * PANEL_VECTORS, .multiply = KERNEL(nn_multiply),                             \
    .depthwise = KERNEL(nn_depthwise), .winograd_input = KERNEL(nn_winograd_input),                                    \
    .winograd_input_bytes = KERNEL(nn_winograd_input_bytes), .winograd_output = KERNEL(nn_winograd_output),            \
    .convert = KERNEL(nn_convert), .quantise_row = KERNEL(nn_quantise_row),                                            \
    .quantise_panel = KERNEL(nn_quantise_panel), .unary = KERNEL(nn_apply_unary), .binary = KERNEL(nn_apply_binary),   \
    .blend = KERNEL(nn_blend), .blend_bytes = KERNEL(nn_blend_bytes), .sample = KERNEL(nn_sample),                     \
    .pool_bytes = KERNEL(nn_pool_bytes), .softmax_bytes = KERNEL(nn_softmax_bytes), .reduce = KERNEL(nn_reduce),       \
    .find_above = KERNEL(nn_find_above), .softmax = KERNEL(nn_softmax), .standardise = KERNEL(nn_standardise),         \
    .lattice_locate = KERNEL(nn_lattice_locate), .field_update = KERNEL(nn_field_update)
#define PLAIN_INTEGERS .multiply_shorts = KERNEL(nn_multiply_shorts), .multiply_bytes = KERNEL(nn_multiply_bytes)
#define DOT_PRODUCTS                                                                                                   \
    .multiply_shorts = KERNEL(nn_dot_shorts), .multiply_bytes = KERNEL(nn_dot_bytes), .min_weight = INT8_MIN,          \
    .max_weight = INT8_MAX

const nn_kernels KERNEL(nn_floats) = {"float32", COMMON};

#if defined(KERNELS_AVX512) || defined(KERNELS_AVX2)
#if defined(KERNELS_AVX512)
#define NAME "avx512"
#else
#define NAME "avx2"
#endif
const nn_kernels KERNEL(nn_kernels) = {
    NAME, COMMON, PLAIN_INTEGERS, .min_weight = -64, .max_weight = 64, .winograd_pays = true};
const nn_kernels KERNEL(nn_dot_kernels) = {NAME "-vnni", COMMON, DOT_PRODUCTS, .winograd_pays = true};
#else
const nn_kernels KERNEL(nn_kernels) = {
    "portable", COMMON, PLAIN_INTEGERS, .min_weight = INT8_MIN, .max_weight = INT8_MAX, .winograd_pays = true};
#ifdef __aarch64__
const nn_kernels KERNEL(nn_dot_kernels) = {"arm-dot", COMMON, DOT_PRODUCTS};
#endif
#endif
