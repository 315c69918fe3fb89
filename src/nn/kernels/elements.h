/* Loading and storing a tensor's elements, which are floats or quantised bytes. */
#ifndef NN_KERNELS_ELEMENTS_H
#define NN_KERNELS_ELEMENTS_H

#include "nn/kernels/simd.h"

typedef uint8_t lane_bytes __attribute__((vector_size(LANES), aligned(1), may_alias));
typedef uint8_t vec_bytes __attribute__((vector_size(sizeof(vec)), aligned(1), may_alias));
typedef uint8_t short_bytes __attribute__((vector_size(2 * LANES), aligned(1), may_alias));

/* The compiler's own conversions take several instructions where x86 needs one. `narrow` keeps the low bytes. */
#if defined(KERNELS_AVX512)
#define widen(bytes) ((vec_bits)_mm512_cvtepu8_epi32((__m128i)(bytes)))
#define widen_to_shorts(bytes) ((vec_shorts)_mm512_cvtepu8_epi16((__m256i)(bytes)))
#define largest_bytes(a, b) ((vec_bytes)_mm512_max_epu8((__m512i)(a), (__m512i)(b)))
#define narrow(integers) ((lane_bytes)_mm512_cvtepi32_epi8((__m512i)(integers)))
#elif defined(KERNELS_AVX2)
#define widen(bytes) ((vec_bits)_mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)(bytes))))
#define widen_to_shorts(bytes) ((vec_shorts)_mm256_cvtepu8_epi16((__m128i)(bytes)))
#define largest_bytes(a, b) ((vec_bytes)_mm256_max_epu8((__m256i)(a), (__m256i)(b)))

INLINE lane_bytes narrow(vec_bits integers)
{
    __m256i halves = _mm256_shuffle_epi8((__m256i)integers, _mm256_set1_epi32(0x0c080400));
    return (lane_bytes)_mm_cvtsi128_si64(
        _mm_unpacklo_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)));
}
#else
#define widen(bytes) __builtin_convertvector(bytes, vec_bits)
#define widen_to_shorts(bytes) __builtin_convertvector(bytes, vec_shorts)
#define largest_bytes(a, b) ((b) + (((a) - (b)) & (vec_bytes)((a) > (b))))
#define narrow(integers) __builtin_convertvector(integers, lane_bytes)
#endif

INLINE vec_shorts load_as_shorts(const uint8_t *from)
{
    return widen_to_shorts(*(const short_bytes *)from);
}

INLINE vec load_elements(const void *from, nn_quantiser quantiser, int64_t at, int64_t count)
{
    if (!quantiser.bytes)
        return load_some((const float *)from + at, count);
    return to_floats(widen(*(const lane_bytes *)((const uint8_t *)from + at)) - quantiser.zero_point) * quantiser.scale;
}

/* The values lie within the quantiser's range. */
INLINE void store_elements(void *to, nn_quantiser quantiser, int64_t at, vec values, int64_t count)
{
    if (!quantiser.bytes) {
        store_some((float *)to + at, values, count);
        return;
    }
    lane_bytes bytes = narrow((vec_bits)(values * quantiser.inverse + ROUNDER) + quantiser.zero_point);
    if (count >= LANES) {
        *(lane_bytes *)((uint8_t *)to + at) = bytes;
        return;
    }
    memcpy((uint8_t *)to + at, (uint8_t *)(lane_bytes[]){bytes}, count);
}

/* Finishes and stores the sums for c[at], whose bias has been added. */
INLINE void finish_and_store(const nn_finish *finish, void *c, int64_t at, vec sum, int64_t count)
{
    if (finish->residual)
        sum += load_elements(finish->residual, finish->residual_quantiser, at, count);
    if (finish->slope != 1)
        sum = choose(sum < 0, sum * finish->slope, sum);
    store_elements(c, finish->quantiser, at, clamp(sum, finish->low, finish->high), count);
}

INLINE vec load_bias(const nn_finish *finish, int64_t column, int64_t count)
{
    return finish->bias ? load_some(finish->bias + column, count) : (vec){0};
}

/* Calls an INLINE function with a copy of the finish as its last argument. The usual kinds of finish get code of their
 * own, in which the compiler knows how finish_and_store's tests come out. */
#define WITH_FINISH(function, given, ...)                                                                              \
    do {                                                                                                               \
        nn_finish own = *(given);                                                                                      \
        bool usual = own.slope == 1 && own.quantiser.bytes;                                                            \
        if (usual && !own.residual)                                                                                    \
            function(__VA_ARGS__, known_finish(own, NULL));                                                            \
        else if (usual && own.residual_quantiser.bytes)                                                                \
            function(__VA_ARGS__, known_finish(own, own.residual));                                                    \
        else                                                                                                           \
            function(__VA_ARGS__, own);                                                                                \
    } while (0)

INLINE nn_finish known_finish(nn_finish finish, const void *residual)
{
    finish.slope = 1;
    finish.residual = residual;
    finish.quantiser.bytes = finish.residual_quantiser.bytes = true;
    return finish;
}

#endif
