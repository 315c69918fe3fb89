/* The inner loops of the executor and the dense CRF. One source is compiled for each instruction set, and
 * nn_kernels_named picks among them at run time. */
#ifndef NN_KERNELS_H
#define NN_KERNELS_H

#include "nn/kernels/lattice.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What happens to a sum before it is stored: add bias and residual, scale negatives by slope, clamp. */
typedef struct {
    const float *bias;     /* one per column, or NULL */
    const float *residual; /* laid out like the output, or NULL */
    float slope, low, high;
} nn_finish;

/* c = a x b. A row of `a` is `tap_count` runs of `depth` floats, which makes a convolution one product. */
typedef struct {
    const float *a;
    int64_t a_stride; /* floats between rows, as all strides are */
    const int64_t *taps;
    int64_t tap_count, depth;
    const float *b; /* a packed panel: for each float of a row of a, `columns` rounded up to whole vectors */
    float *c;
    int64_t c_stride;
    int64_t rows, columns;
    const nn_finish *finish; /* or NULL */
    const float *upcoming;   /* the panel to fetch into cache meanwhile, or NULL */
} nn_product;

/* Winograd F(4x4, 3x3) turns a 6x6 patch of input into a 4x4 tile of output with 36 products. */
enum { WINOGRAD_PATCH = 6, WINOGRAD_TILE = 4, WINOGRAD_POINTS = 36 };

typedef struct {
    float *origin;
    int64_t row_stride, column_stride;
    int rows, columns; /* fewer than 4 at the picture's edge */
} nn_tile;

/* For each pixel along one axis of an output, the input pixels that make it. A weight of 0 leaves one out. */
typedef struct {
    int64_t size, taps;
    int32_t *sources; /* size x taps */
    float *weights;   /* likewise */
} nn_sampling;

typedef enum {
    NN_CLAMP,        /* to alpha..beta */
    NN_LEAKY_RELU,   /* slope alpha */
    NN_HARD_SIGMOID, /* alpha x + beta, clamped to 0..1 */
    NN_HARD_SWISH,
    NN_SIGMOID,
    NN_TANH,
    NN_ERF,
    NN_GELU,
    NN_GELU_TANH,
    NN_EXP,
    NN_SCALED_EXP, /* e^(alpha x), quickly, for exponents from -87 to 88 */
    NN_LOG,
    NN_SQRT,
    NN_RECIPROCAL,
    NN_NEGATE,
    NN_ABSOLUTE,
    NN_FLOOR,
    NN_CEIL,
    NN_TRUNCATE,
} nn_unary;

typedef enum { NN_ADD, NN_SUBTRACT, NN_MULTIPLY, NN_DIVIDE, NN_MAX, NN_MIN, NN_PRELU, NN_POWER } nn_binary;

typedef struct {
    const char *name;
    int lanes;       /* floats in a vector */
    int panel_width; /* the most columns that `multiply` takes */

    void (*multiply)(const nn_product *product);
    /* Like multiply, but column j of c sees only column j of a, and there is no limit on columns. */
    void (*depthwise)(const nn_product *product);

    /* `pixels` holds the patch's 36 addresses. Point p goes to points + p * stride, in whole vectors. */
    void (*winograd_input)(const float *const *pixels, int64_t channels, float *points, int64_t stride);
    void (*winograd_output)(const float *points, int64_t stride, int64_t channels, const nn_tile *tile,
                            const nn_finish *finish);

    void (*unary)(nn_unary function, float alpha, float beta, const float *in, float *out, int64_t count);
    /* An operand's step is 1, or 0 to repeat one value. */
    void (*binary)(nn_binary function, const float *a, int64_t a_step, const float *b, int64_t b_step, float *out,
                   int64_t count);
    /* The weighted sum of several rows or, with NULL weights, their maximum. */
    void (*blend)(const float *const *rows, const float *weights, int64_t row_count, float *out, int64_t count);
    /* The same along one row of pixels. */
    void (*sample)(const nn_sampling *axis, bool by_maximum, const float *in, int64_t channels, float *out);
    /* NN_ADD, NN_MAX or NN_MIN over one row. */
    float (*reduce)(nn_binary function, const float *in, int64_t count);
    /* Lists the places of the values over a threshold, and gives their number. */
    int (*find_above)(const float *in, int count, float threshold, int *places);
    void (*softmax)(const float *in, float *out, int64_t count);
    /* To zero mean and unit deviation. */
    void (*standardise)(const float *in, float *out, int64_t count, float epsilon);

    void (*lattice_locate)(const lattice_points *points);
    void (*field_update)(const field_pixels *pixels);
} nn_kernels;

/* Ends with NULL. The first, "auto", is the fastest set that this processor runs. */
extern const char *const nn_kernel_names[];

/* NULL if this processor cannot run it. */
const nn_kernels *nn_kernels_named(const char *name);

int64_t packed_floats(const nn_kernels *kernels, int64_t depth, int64_t columns);
/* Cuts a depth x columns matrix into panels. The panel that starts at column j starts at packed + j * depth. */
void pack_panels(const nn_kernels *kernels, const float *matrix, int64_t depth_stride, int64_t column_stride,
                 int64_t depth, int64_t columns, float *packed);
/* c = a x the packed matrix, both dense, on the calling thread. */
void multiply_packed(const nn_kernels *kernels, const float *a, const float *packed, int64_t rows, int64_t depth,
                     int64_t columns, float *c);

#endif
