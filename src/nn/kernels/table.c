#include "nn/kernels/simd.h"

const nn_kernels KERNEL(nn_kernels) = {
    .name = KERNELS_NAME,
    .lanes = LANES,
    .panel_width = LANES * PANEL_VECTORS,
    .multiply = KERNEL(nn_multiply),
    .depthwise = KERNEL(nn_depthwise),
    .winograd_input = KERNEL(nn_winograd_input),
    .winograd_output = KERNEL(nn_winograd_output),
    .unary = KERNEL(nn_apply_unary),
    .binary = KERNEL(nn_apply_binary),
    .blend = KERNEL(nn_blend),
    .sample = KERNEL(nn_sample),
    .reduce = KERNEL(nn_reduce),
    .find_above = KERNEL(nn_find_above),
    .softmax = KERNEL(nn_softmax),
    .standardise = KERNEL(nn_standardise),
    .lattice_locate = KERNEL(nn_lattice_locate),
    .field_update = KERNEL(nn_field_update),
};
