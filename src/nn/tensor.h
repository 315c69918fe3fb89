/* A tensor is a strided view, so transposing, slicing and broadcasting move no data, and
 * channels-last is just another set of strides. */
#ifndef NN_TENSOR_H
#define NN_TENSOR_H

#include "nn/nn.h"

/* Keeps every product of sizes and strides far inside 64 bits. */
#define NN_MAX_ELEMENTS ((int64_t)1 << 30)

typedef struct {
    int rank;
    int64_t dims[NN_MAX_RANK], strides[NN_MAX_RANK];
    const float *constant; /* an arena block, when the values are known before the run */
    int buffer;            /* otherwise the plan's buffer that holds them, counted from 1; 0 for no tensor */
    int64_t offset;
    bool integer; /* shapes, indices and quantised weights: always constant, and held as floats */
    int type;     /* ONNX's, of a tensor as it was read */
    nn_quantiser quantiser;
} nn_tensor;

/* Axes from the outermost in memory to the innermost. */
typedef struct {
    int axes[NN_MAX_RANK];
} nn_order;

nn_order order_plain(void);
nn_order order_with_innermost(int rank, int axis);
nn_order order_of(const nn_tensor *tensor);

/* Gives dense strides. False if a size is negative or there are too many elements. */
bool tensor_shape(nn_tensor *tensor, int rank, const int64_t *dims, nn_order order);

int64_t tensor_count(const nn_tensor *tensor);
bool tensor_is_dense(const nn_tensor *tensor, nn_order order);
bool tensor_same_layout(const nn_tensor *a, const nn_tensor *b);

/* Where the element with this row-major index lies, from the tensor's start. */
int64_t tensor_locate(const nn_tensor *tensor, int64_t index);
float tensor_constant_at(const nn_tensor *tensor, int64_t index);

nn_tensor tensor_slice(const nn_tensor *tensor, int axis, int64_t start, int64_t length);
nn_tensor tensor_permute(const nn_tensor *tensor, nn_order order);
/* Adds an axis of size 1, to a tensor below NN_MAX_RANK. */
nn_tensor tensor_insert_axis(const nn_tensor *tensor, int axis);
nn_tensor tensor_remove_axis(const nn_tensor *tensor, int axis);
/* Broadcasts both ways, as NumPy does. False if the shapes do not fit. */
bool tensor_broadcast(nn_tensor *a, nn_tensor *b);

#endif
