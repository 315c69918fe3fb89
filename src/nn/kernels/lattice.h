/* What the dense CRF hands to its kernels. */
#ifndef NN_KERNELS_LATTICE_H
#define NN_KERNELS_LATTICE_H

#include "core/quad.h"

enum { LATTICE_MAX_DIMENSIONS = 5, FIELD_TAPS = 9, LATTICE_ROW_MULTIPLE = 16 };

/* A lattice point's key is a linear hash of its coordinates, in two halves. So a step along an axis adds a constant,
 * and two points share a key with a chance of about 2^-64. The steps along all axes together go nowhere. */
static inline __attribute__((always_inline)) uint32_t lattice_key_step(int half, int axis, int dimensions)
{
    static const uint32_t marks[2][LATTICE_MAX_DIMENSIONS + 1] = {
        {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0},
        {0x082efa98, 0xec4e6c89, 0x452821e6, 0x38d01377, 0xbe5466cf, 0x34e90c6c},
    };
    return marks[half][axis] - marks[half][axis < dimensions ? axis + 1 : 0];
}

/* Points in feature space, and the corners of the simplex around each. Corner k of point i is at k * stride + i. */
typedef struct {
    int dimensions;                                /* 2 or LATTICE_MAX_DIMENSIONS */
    const float *features[LATTICE_MAX_DIMENSIONS]; /* in kernel widths */
    int64_t count, stride;                         /* the count, rounded up to LATTICE_ROW_MULTIPLE */
    uint32_t *key_halves[2];
    float *weights; /* barycentric */
} lattice_points;

/* Where one pixel touches the lattices: six corners for appearance, then three for smoothness. */
typedef struct {
    uint32_t slots[FIELD_TAPS];
    float weights[FIELD_TAPS];
} field_taps;

/* beliefs = softmax(unary + the messages at the pixel's taps), which are then added to the sums at the same taps. */
typedef struct {
    const field_taps *taps;
    int64_t count;
    int stride;                    /* floats for each pixel and each slot, a multiple of 4 */
    const float *unary, *messages; /* messages may be NULL */
    float *beliefs, *sums;         /* sums may be NULL */
} field_pixels;

#endif
