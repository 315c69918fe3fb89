/* One vector type for the kernels, as wide as the instruction set that this object is compiled for. */
#ifndef NN_KERNELS_SIMD_H
#define NN_KERNELS_SIMD_H

#include "core/common.h"
#include "nn/kernels/kernels.h"

#include <math.h>
#include <string.h>

/* A product keeps up to TILE_ROWS x PANEL_VECTORS sums in registers. AVX-512 and Arm have 32, and the rest 16. */
#define TILE_ROWS 6
#if defined(KERNELS_AVX512)
#include <immintrin.h>
#define LANES 16
#define PANEL_VECTORS 4
#define KERNEL(name) name##_avx512
#elif defined(KERNELS_AVX2)
#include <immintrin.h>
#define LANES 8
#define PANEL_VECTORS 2
#define KERNEL(name) name##_avx2
#else
#define LANES 4
#ifdef __aarch64__
#define PANEL_VECTORS 4
#else
#define PANEL_VECTORS 2
#endif
#define KERNEL(name) name##_portable
#endif

#define UNROLLED _Pragma("GCC unroll 9")

typedef float vec __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t vec_bits __attribute__((vector_size(LANES * sizeof(float))));
typedef uint32_t vec_words __attribute__((vector_size(LANES * sizeof(float))));
typedef int16_t vec_shorts __attribute__((vector_size(LANES * sizeof(float))));
typedef float vec_unaligned __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

INLINE vec splat(float value)
{
    return value - (vec){0};
}

INLINE vec load(const float *from)
{
    return *(const vec_unaligned *)from;
}

INLINE void store(float *to, vec value)
{
    *(vec_unaligned *)to = value;
}

INLINE vec choose(vec_bits condition, vec yes, vec no)
{
    return (vec)((condition & (vec_bits)yes) | (~condition & (vec_bits)no));
}

/* load_some and store_some touch only the first `count` floats, which may be more than a vector.
 * maximum and minimum give b when either is NaN. lanes_above has a bit for each lane where a > b. */
#if defined(KERNELS_AVX512)
#define maximum(a, b) ((vec)_mm512_max_ps(a, b))
#define minimum(a, b) ((vec)_mm512_min_ps(a, b))
#define lanes_above(a, b) ((unsigned)_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ))

INLINE vec load_few(const float *from, int64_t count)
{
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
}

INLINE void store_few(float *to, vec value, int64_t count)
{
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), value);
}
#elif defined(KERNELS_AVX2)
#define maximum(a, b) ((vec)_mm256_max_ps(a, b))
#define minimum(a, b) ((vec)_mm256_min_ps(a, b))
#define lanes_above(a, b) ((unsigned)_mm256_movemask_ps((__m256)((a) > (b))))

INLINE __m256i first_lanes(int64_t count)
{
    return (__m256i)((vec_bits){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count);
}

INLINE vec load_few(const float *from, int64_t count)
{
    return _mm256_maskload_ps(from, first_lanes(count));
}

INLINE void store_few(float *to, vec value, int64_t count)
{
    _mm256_maskstore_ps(to, first_lanes(count), value);
}
#else
INLINE vec maximum(vec a, vec b)
{
    return choose(a > b, a, b);
}

INLINE unsigned lanes_above(vec a, vec b)
{
    vec_bits bits = (a > b) & (vec_bits){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
}

INLINE vec minimum(vec a, vec b)
{
    return choose(a < b, a, b);
}

INLINE vec load_few(const float *from, int64_t count)
{
    return (vec){from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

INLINE void store_few(float *to, vec value, int64_t count)
{
    to[0] = value[0];
    if (count > 1)
        to[1] = value[1];
    if (count > 2)
        to[2] = value[2];
}
#endif

INLINE vec load_some(const float *from, int64_t count)
{
    return count >= LANES ? load(from) : load_few(from, count);
}

INLINE void store_some(float *to, vec value, int64_t count)
{
    if (count >= LANES)
        store(to, value);
    else
        store_few(to, value, count);
}

/* 1.5 * 2^23: adding it leaves the nearest integer in the low bits. */
#define ROUNDER 12582912.0F

INLINE vec absolute(vec x)
{
    return (vec)((vec_bits)x & INT32_MAX);
}

INLINE vec to_floats(vec_bits x)
{
    return __builtin_convertvector(x, vec);
}

/* For magnitudes under 2^22. Ties go to the even one. */
INLINE vec_bits nearest_integers(vec x)
{
    return (vec_bits)(x + ROUNDER) - (vec_bits)splat(ROUNDER);
}

INLINE vec clamp(vec x, float low, float high)
{
    return minimum(splat(high), maximum(splat(low), x));
}

INLINE vec combine(nn_binary function, vec a, vec b)
{
    return function == NN_ADD ? a + b : function == NN_MAX ? maximum(a, b) : minimum(a, b);
}

/* Combines the lanes in pairs, and those in pairs. */
INLINE float combine_lanes(const nn_binary function, vec x)
{
    UNROLLED
    for (int distance = LANES / 2; distance > 0; distance /= 2) {
        vec partner;
        _Pragma("GCC unroll 16") for (int lane = 0; lane < LANES; lane++) partner[lane] = x[lane ^ distance];
        x = combine(function, x, partner);
    }
    return x[0];
}

/* Like load_some, with `filler` in the other lanes. */
INLINE vec load_filled(const float *from, int64_t count, float filler)
{
    static const int32_t lanes[16]
        __attribute__((aligned(64))) = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return count >= LANES ? load(from)
                          : choose(*(const vec_bits *)lanes < (int32_t)count, load_few(from, count), splat(filler));
}

/* e^x = 2^n e^r with |r| <= ln(2) / 2, and e^r by its series to r^6: relative error under 3e-7.
 * Arguments are held to -87..88, where the result is a normal float. */
INLINE vec exponential(vec x)
{
    x = clamp(x, -87, 88);
    vec shifted = x * (float)M_LOG2E + ROUNDER, n = shifted - ROUNDER;
    vec r = x - n * 0.693359375F + n * 2.12194440e-4F; /* ln(2) in two parts, the first exact */
    vec series = 1 + r * (1 + r * (1 / 2.0F + r * (1 / 6.0F + r * (1 / 24.0F + r * (1 / 120.0F + r * (1 / 720.0F))))));
    return series * (vec)((((vec_bits)shifted + 127) & 0xff) << 23);
}

void KERNEL(nn_multiply)(const nn_product *product);
void KERNEL(nn_multiply_shorts)(const nn_product *product);
void KERNEL(nn_multiply_bytes)(const nn_product *product);
/* The same two, with the processor's dot products. */
void KERNEL(nn_dot_shorts)(const nn_product *product);
void KERNEL(nn_dot_bytes)(const nn_product *product);
void KERNEL(nn_finish_tile)(const nn_product *product, int64_t first_row, int rows, vec sums[][PANEL_VECTORS]);
void KERNEL(nn_depthwise)(const nn_product *product);
void KERNEL(nn_winograd_input)(const void *const *pixels, int64_t channels, float *points, int64_t stride);
void KERNEL(nn_winograd_input_bytes)(const void *const *pixels, int zero_point, int64_t channels, float *points,
                                     int64_t stride);
void KERNEL(nn_winograd_output)(const float *points, int64_t stride, int64_t channels, const nn_tile *tile,
                                const nn_finish *finish);
void KERNEL(nn_convert)(const void *in, nn_quantiser from, void *out, nn_quantiser to, int64_t count);
void KERNEL(nn_quantise_row)(const float *in, int64_t count, void *out);
void KERNEL(nn_quantise_panel)(const float *in, int64_t depth, int64_t columns, const float *scales, int64_t shares,
                               float *out);
void KERNEL(nn_apply_unary)(nn_unary function, float alpha, float beta, const float *in, float *out, int64_t count);
void KERNEL(nn_apply_binary)(nn_binary function, const float *a, int64_t a_step, const float *b, int64_t b_step,
                             float *out, int64_t count);
void KERNEL(nn_blend)(const float *const *rows, const float *weights, int64_t row_count, float *out, int64_t count);
void KERNEL(nn_blend_bytes)(const void *const *rows, nn_quantiser quantiser, const float *weights, int64_t row_count,
                            float *out, int64_t count);
void KERNEL(nn_sample)(const nn_sampling *axis, bool by_maximum, const float *in, int64_t channels, void *out,
                       const nn_finish *finish);
void KERNEL(nn_pool_bytes)(const void *const *rows, int64_t row_count, int64_t count, const nn_sampling *axis,
                           int64_t channels, uint8_t *scratch, uint8_t *out);
float KERNEL(nn_reduce)(nn_binary function, const float *in, int64_t count);
int KERNEL(nn_find_above)(const float *in, int count, float threshold, int *places);
void KERNEL(nn_softmax)(const float *in, float *out, int64_t count);
void KERNEL(nn_softmax_bytes)(const float *in, int64_t count, void *out);
void KERNEL(nn_standardise)(const float *in, float *out, int64_t count, float epsilon);
void KERNEL(nn_lattice_locate)(const lattice_points *points);
void KERNEL(nn_field_update)(const field_pixels *pixels);

#endif
