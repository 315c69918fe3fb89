/* Constant weights, packed for the product kernels as floats or as bytes. */
#ifndef NN_OPS_MATRIX_H
#define NN_OPS_MATRIX_H

#include "nn/ops/ops.h"

/* A row of the other operand is `runs` runs of `run` elements. */
typedef struct {
    const float *values;
    int64_t depth_stride, column_stride;
    int64_t runs, run, columns;
    const float *scales; /* for each column, if the weights were rounded to keep within MAX_PAIR_SUM; or NULL */
} matrix_view;

typedef struct {
    bool bytes;
    int64_t runs, run, columns, shares;
    float *panels;
} packed_matrix;

/* Whether a product of this size gains from bytes, and its sums fit 32 bits. */
bool matrix_suits_bytes(int64_t depth, int64_t columns);

/* Whether a product of `input` with these weights runs on bytes. Without a calibration it does only if the graph has
 * quantised both, since nothing may then be rounded that ONNX does not round. */
bool matrix_takes_bytes(const nn_graph *graph, int input, const matrix_view *weights);

percept_status matrix_pack(nn_graph *graph, const matrix_view *weights, bool bytes, packed_matrix *matrix,
                           percept_error *error);

/* Packs and quantises one panel, for a matrix that is known only at the run. `floats` is working space for it. */
void matrix_quantise_panel(const nn_kernels *kernels, const matrix_view *panel, int64_t shares, float *floats,
                           float *quantised);

/* The rows of floats, or of words, that a panel takes. */
int64_t matrix_panel_rows(const packed_matrix *matrix);

/* Multiplies by the panel that starts at `column`. It fills in what `product` needs to know of the matrix. */
void matrix_multiply(const nn_kernels *kernels, const packed_matrix *matrix, int64_t column, nn_product *product);

/* matmul.c: `in` and `out` are dense, with the matrix's depth and columns innermost. */
percept_status plan_packed_product(nn_planner *planner, const nn_tensor *in, const packed_matrix *matrix,
                                   const float *bias, const nn_tensor *out);

#endif
