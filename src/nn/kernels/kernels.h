/* The inner loops of the executor and the dense CRF. One source is compiled for each instruction set, and
 * nn_kernels_named picks among them at run time. */
#ifndef NN_KERNELS_H
#define NN_KERNELS_H

#include "nn/kernels/lattice.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How a tensor's elements are stored: as floats if this is zeroed, or else as bytes that stand for
 * (byte - zero_point) * scale. Kernels may read up to NN_BYTES_SLACK past the end of bytes. */
typedef struct {
    bool bytes;
    int zero_point;
    float scale, inverse;
} nn_quantiser;

enum { NN_BYTES_SLACK = 64 };

static inline nn_quantiser quantiser_of(float scale, int zero_point)
{
    return (nn_quantiser){true, zero_point, scale, 1 / scale};
}

/* The range is widened to hold 0, which padding needs to be exact. */
static inline nn_quantiser quantiser_for_range(float low, float high)
{
    low = low < 0 ? low : 0;
    float span = (high > 0 ? high : 0) - low, scale = span > 1e-20F ? span / UINT8_MAX : 1, zero = 0.5F - low / scale;
    return quantiser_of(scale, zero < UINT8_MAX ? (int)zero : UINT8_MAX);
}

static inline bool quantiser_equals(nn_quantiser a, nn_quantiser b)
{
    return a.bytes == b.bytes && a.zero_point == b.zero_point && a.scale == b.scale;
}

static inline float quantiser_low(nn_quantiser quantiser)
{
    return (float)-quantiser.zero_point * quantiser.scale;
}

static inline float quantiser_high(nn_quantiser quantiser)
{
    return (float)(UINT8_MAX - quantiser.zero_point) * quantiser.scale;
}

static inline void *element_at(const void *data, nn_quantiser quantiser, int64_t index)
{
    return (char *)data + index * (quantiser.bytes ? 1 : (int64_t)sizeof(float));
}

/* What happens to a sum before it is stored: add bias and residual, scale negatives by slope, clamp, quantise.
 * The clamp keeps within the quantiser's range. */
typedef struct {
    const float *bias;    /* one per column, or NULL */
    const void *residual; /* laid out like the output, or NULL */
    float slope, low, high;
    nn_quantiser residual_quantiser, quantiser;
} nn_finish;

/* Without dot products, x86 adds the products of two neighbouring bytes in 16 bits. Weights whose sum has at most this
 * magnitude cannot saturate that. */
enum { MAX_PAIR_SUM = 128 };

/* A panel of integers starts with two rows of floats: each column's scale, and the sum of its integers. */
enum { PANEL_HEADER_ROWS = 2 };

/* A row that was quantised by itself has this many more words after its bytes, for its quantiser. */
enum { ROW_QUANTISER_WORDS = sizeof(nn_quantiser) / sizeof(float) };

/* c = a x b. A row of `a` is `tap_count` runs of `depth` words, which makes a convolution one product.
 * A word holds one float, two 16-bit integers or four bytes, which are unsigned in `a` and signed in `b`. */
typedef struct {
    const void *a;
    int64_t a_stride; /* elements between rows, as all strides are */
    const int64_t *taps;
    int64_t tap_count, depth;
    const float *b; /* a packed panel: for each word of a row of a, `columns` rounded up to whole vectors */
    void *c;
    int64_t c_stride;
    int64_t rows, columns;
    const nn_finish *finish; /* or NULL */
    const float *upcoming;   /* the panel to fetch into cache meanwhile, or NULL */
    /* For bytes alone. */
    nn_quantiser quantiser; /* of a; zeroed if each row has its own */
    int64_t shares;         /* b is the sum of this many matrices, one after another */
} nn_product;

/* Winograd F(4x4, 3x3) turns a 6x6 patch of input into a 4x4 tile of output with 36 products. */
enum { WINOGRAD_PATCH = 6, WINOGRAD_TILE = 4, WINOGRAD_POINTS = 36 };

typedef struct {
    void *origin;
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
    NN_GELU_QUICK, /* to 0.0006, for results that are about to be quantised */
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
    NN_ROUND,
} nn_unary;

typedef enum { NN_ADD, NN_SUBTRACT, NN_MULTIPLY, NN_DIVIDE, NN_MAX, NN_MIN, NN_PRELU, NN_POWER } nn_binary;

typedef struct {
    const char *name;
    int lanes;       /* floats in a vector */
    int panel_width; /* the most columns that `multiply` takes */

    /* The integers that one share of a panel of bytes may hold, so that no sum saturates. */
    int min_weight, max_weight;
    bool winograd_pays; /* whether 16-bit Winograd beats a direct product of bytes */

    void (*multiply)(const nn_product *product);
    /* Both are NULL in a set that keeps to float32. Shorts take no finish, and give floats. */
    void (*multiply_shorts)(const nn_product *product);
    void (*multiply_bytes)(const nn_product *product);
    /* Like multiply, but column j of c sees only column j of a, and there is no limit on columns. */
    void (*depthwise)(const nn_product *product);

    /* `pixels` holds the patch's 36 addresses. Point p goes to points + p * stride, in whole vectors. */
    void (*winograd_input)(const void *const *pixels, int64_t channels, float *points, int64_t stride);
    /* The same from bytes, exactly, to 16-bit integers. The stride is in words. */
    void (*winograd_input_bytes)(const void *const *pixels, int zero_point, int64_t channels, float *points,
                                 int64_t stride);
    void (*winograd_output)(const float *points, int64_t stride, int64_t channels, const nn_tile *tile,
                            const nn_finish *finish);

    void (*convert)(const void *in, nn_quantiser from, void *out, nn_quantiser to, int64_t count);
    /* Writes the bytes, in whole words, and then the quantiser that fits them. */
    void (*quantise_row)(const float *in, int64_t count, void *out);
    /* Turns a panel of floats, whose depth is a multiple of 4, into one of bytes. Weights that were quantised before
     * come with each column's scale, and keep their integers. With NULL, the scales are chosen and one share is enough.
     */
    void (*quantise_panel)(const float *in, int64_t depth, int64_t columns, const float *scales, int64_t shares,
                           float *out);

    void (*unary)(nn_unary function, float alpha, float beta, const float *in, float *out, int64_t count);
    /* An operand's step is 1, or 0 to repeat one value. */
    void (*binary)(nn_binary function, const float *a, int64_t a_step, const float *b, int64_t b_step, float *out,
                   int64_t count);
    /* The weighted sum of several rows or, with NULL weights, their maximum. */
    void (*blend)(const float *const *rows, const float *weights, int64_t row_count, float *out, int64_t count);
    void (*blend_bytes)(const void *const *rows, nn_quantiser quantiser, const float *weights, int64_t row_count,
                        float *out, int64_t count); /* only with weights */
    /* The same along one row of pixels. */
    void (*sample)(const nn_sampling *axis, bool by_maximum, const float *in, int64_t channels, void *out,
                   const nn_finish *finish);
    /* The maximum of several rows of `count` bytes, and then along that row. `scratch` holds one, and the slack. */
    void (*pool_bytes)(const void *const *rows, int64_t row_count, int64_t count, const nn_sampling *axis,
                       int64_t channels, uint8_t *scratch, uint8_t *out);
    /* NN_ADD, NN_MAX or NN_MIN over one row. */
    float (*reduce)(nn_binary function, const float *in, int64_t count);
    /* Lists the places of the values over a threshold, and gives their number. */
    int (*find_above)(const float *in, int count, float threshold, int *places);
    void (*softmax)(const float *in, float *out, int64_t count);
    /* The same, written as quantise_row would. */
    void (*softmax_bytes)(const float *in, int64_t count, void *out);
    /* To zero mean and unit deviation. */
    void (*standardise)(const float *in, float *out, int64_t count, float epsilon);

    void (*lattice_locate)(const lattice_points *points);
    void (*field_update)(const field_pixels *pixels);
} nn_kernels;

/* Ends with NULL. "auto" is the fastest set that this processor runs, and "float32" is that without integers. */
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
