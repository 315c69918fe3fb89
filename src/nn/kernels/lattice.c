/* The inner loops of mean-field inference on permutohedral lattices. tasks/segment/lattice.c has the idea. */
#include "nn/kernels/simd.h"

#include <math.h>

typedef uint32_t vec_hash __attribute__((vector_size(LANES * sizeof(float))));

/* Lifts the features onto the plane whose coordinates sum to zero, in units of the lattice's period. */
INLINE void elevate(const float *const *features, int64_t at, int64_t count, const int dimensions, vec *lifted)
{
    vec sum = {0};
    UNROLLED
    for (int axis = dimensions; axis > 0; axis--) {
        vec part = load_some(features[axis - 1] + at, count) * sqrtf(2 / (3.0F * (float)(axis * (axis + 1))));
        lifted[axis] = sum - (float)axis * part;
        sum += part;
    }
    lifted[0] = sum;
}

/* Finds the nearest lattice point whose coordinates are whole periods, what is left over, and its order by size. */
INLINE void find_simplex(const int dimensions, vec *rest, vec_bits *periods, vec_bits *rank)
{
    vec_bits excess = {0};
    UNROLLED
    for (int i = 0; i <= dimensions; i++) {
        vec nearest = (rest[i] + ROUNDER) - ROUNDER;
        periods[i] = __builtin_convertvector(nearest, vec_bits);
        rest[i] -= nearest;
        excess += periods[i];
    }
    UNROLLED
    for (int i = 0; i <= dimensions; i++)
        rank[i] = excess;
    UNROLLED
    for (int i = 0; i < dimensions; i++) {
        UNROLLED
        for (int j = i + 1; j <= dimensions; j++) {
            vec_bits smaller = rest[i] < rest[j]; /* -1 where true */
            rank[i] -= smaller;
            rank[j] += 1 + smaller;
        }
    }
    /* Rounding may have left the plane; the axes that it moved most go back by a period. */
    UNROLLED
    for (int i = 0; i <= dimensions; i++) {
        vec_bits shift = (rank[i] > dimensions) - (rank[i] < 0);
        rank[i] += shift * (dimensions + 1);
        periods[i] += shift;
        rest[i] -= __builtin_convertvector(shift, vec);
    }
}

INLINE void locate(const lattice_points *points, const int dimensions)
{
    for (int64_t at = 0; at < points->count; at += LANES) {
        vec rest[LATTICE_MAX_DIMENSIONS + 1], previous = {0}, smallest = {0};
        vec_bits periods[LATTICE_MAX_DIMENSIONS + 1], rank[LATTICE_MAX_DIMENSIONS + 1];
        vec_hash key[2] = {{0}, {0}};
        elevate(points->features, at, points->count - at, dimensions, rest);
        find_simplex(dimensions, rest, periods, rank);
        UNROLLED
        for (int i = 0; i <= dimensions; i++) {
            key[0] -= (vec_hash)periods[i] * lattice_key_step(0, i, dimensions);
            key[1] -= (vec_hash)periods[i] * lattice_key_step(1, i, dimensions);
        }
        UNROLLED
        for (int corner = 0; corner <= dimensions; corner++) {
            vec sorted = {0};
            memcpy(points->key_halves[0] + corner * points->stride + at, &key[0], sizeof *key);
            memcpy(points->key_halves[1] + corner * points->stride + at, &key[1], sizeof *key);
            UNROLLED
            for (int i = 0; i <= dimensions; i++) {
                vec_bits chosen = rank[i] == dimensions - corner;
                sorted = choose(chosen, rest[i], sorted);
                key[0] += (vec_hash)chosen & lattice_key_step(0, i, dimensions);
                key[1] += (vec_hash)chosen & lattice_key_step(1, i, dimensions);
            }
            if (corner == 0)
                smallest = sorted;
            else
                store(points->weights + corner * points->stride + at, sorted - previous);
            previous = sorted;
        }
        store(points->weights + at, 1 + smallest - previous);
    }
}

void KERNEL(nn_lattice_locate)(const lattice_points *points)
{
    if (points->dimensions == 2)
        locate(points, 2);
    else
        locate(points, LATTICE_MAX_DIMENSIONS);
}

/* A pixel's classes are too few to fill a wide vector, so these take them in groups of four or eight. */
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define DEFINE_UPDATE(group)                                                                                           \
    INLINE void slice_##group(const field_pixels *pixels, const size_t groups)                                         \
    {                                                                                                                  \
        const group *unary = (const group *)pixels->unary, *messages = (const group *)pixels->messages;                \
        group *beliefs = (group *)pixels->beliefs;                                                                     \
        const field_taps *taps = pixels->taps;                                                                         \
        for (int64_t i = 0; i < pixels->count; i++, taps++, unary += groups, beliefs += groups) {                      \
            quad top = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};                                                   \
            for (size_t c = 0; c < groups; c++) {                                                                      \
                group sums[2] = {unary[c]};                                                                            \
                if (messages) {                                                                                        \
                    UNROLLED                                                                                           \
                    for (int tap = 0; tap < FIELD_TAPS; tap++)                                                         \
                        sums[tap % 2] += taps->weights[tap] * messages[taps->slots[tap] * groups + c];                 \
                }                                                                                                      \
                beliefs[c] = sums[0] += sums[1];                                                                       \
                top = quad_max(top, quad_max(FIRST_QUAD(sums[0]), LAST_QUAD(sums[0])));                                \
            }                                                                                                          \
            top = quad_max(top, __builtin_shufflevector(top, top, 2, 3, 0, 1));                                        \
            top = quad_max(top, __builtin_shufflevector(top, top, 1, 0, 3, 2));                                        \
            for (size_t c = 0; c < groups; c++)                                                                        \
                beliefs[c] -= top[0];                                                                                  \
        }                                                                                                              \
    }                                                                                                                  \
                                                                                                                       \
    INLINE void splat_##group(const field_pixels *pixels, const size_t groups)                                         \
    {                                                                                                                  \
        group *beliefs = (group *)pixels->beliefs, *sums = (group *)pixels->sums;                                      \
        const field_taps *taps = pixels->taps;                                                                         \
        for (int64_t i = 0; i < pixels->count; i++, taps++, beliefs += groups) {                                       \
            quad total = {0};                                                                                          \
            for (size_t c = 0; c < groups * sizeof(group) / sizeof(quad); c++)                                         \
                total += ((const quad *)beliefs)[c];                                                                   \
            total += __builtin_shufflevector(total, total, 2, 3, 0, 1);                                                \
            float scale = 1 / (total[0] + total[1]);                                                                   \
            for (size_t c = 0; c < groups; c++) {                                                                      \
                group belief = beliefs[c] * scale;                                                                     \
                if (!sums) {                                                                                           \
                    beliefs[c] = belief;                                                                               \
                    continue;                                                                                          \
                }                                                                                                      \
                UNROLLED                                                                                               \
                for (int tap = 0; tap < FIELD_TAPS; tap++)                                                             \
                    sums[taps->slots[tap] * groups + c] += taps->weights[tap] * belief;                                \
            }                                                                                                          \
        }                                                                                                              \
    }                                                                                                                  \
                                                                                                                       \
    INLINE void update_##group(const field_pixels *pixels, const size_t groups)                                        \
    {                                                                                                                  \
        slice_##group(pixels, groups);                                                                                 \
        exponentiate(pixels->beliefs, pixels->count * pixels->stride);                                                 \
        splat_##group(pixels, groups);                                                                                 \
    }

#define LAST_LANE(value) (int)(sizeof(value) / sizeof(float) - 1)
#define FIRST_QUAD(value) __builtin_shufflevector(value, value, 0, 1, 2, 3)
#define LAST_QUAD(value)                                                                                               \
    __builtin_shufflevector(value, value, LAST_LANE(value) - 3, LAST_LANE(value) - 2, LAST_LANE(value) - 1,            \
                            LAST_LANE(value))

/* The floor keeps subnormals, which are slow, out of the sums. */
INLINE void exponentiate(float *values, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES)
        store_some(values + i, exponential(maximum(load_some(values + i, count - i), splat(-40))), count - i);
}

typedef float octet __attribute__((vector_size(8 * sizeof(float))));

DEFINE_UPDATE(quad)
DEFINE_UPDATE(octet)
/* NOLINTEND(bugprone-macro-parentheses) */

void KERNEL(nn_field_update)(const field_pixels *pixels)
{
    field_pixels local = *pixels; /* which the stores cannot alias */
    if (local.stride == 4)
        update_quad(&local, 1);
    else if (local.stride == 8)
        update_octet(&local, 1);
    else if (local.stride % 8 == 0)
        update_octet(&local, local.stride / 8);
    else
        update_quad(&local, local.stride / 4);
}
