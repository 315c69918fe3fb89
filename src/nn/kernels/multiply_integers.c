/* Matrix products of bytes, and of 16-bit integers. The sums are exact, so every instruction set gives the same.
 * With KERNELS_DOT, this is compiled once more for the processor's dot products. */
#if defined(KERNELS_DOT) && defined(__aarch64__)
#pragma GCC target("arch=armv8.2-a+dotprod")
#endif
#include "nn/kernels/tiles.h"

/* Each adds to a lane's sum the products of the integers in that lane of a and of b. */
#if defined(KERNELS_AVX512) && defined(KERNELS_DOT)
#define dot_shorts(sums, a, b) ((vec_bits)_mm512_dpwssd_epi32((__m512i)(sums), (__m512i)(a), (__m512i)(b)))
#define dot_bytes(sums, a, b) ((vec_bits)_mm512_dpbusd_epi32((__m512i)(sums), (__m512i)(a), (__m512i)(b)))
#elif defined(KERNELS_AVX512)
#define dot_shorts(sums, a, b) ((sums) + (vec_bits)_mm512_madd_epi16((__m512i)(a), (__m512i)(b)))
#define dot_bytes(sums, a, b) dot_shorts(sums, _mm512_maddubs_epi16((__m512i)(a), (__m512i)(b)), (vec_shorts){0} + 1)
#elif defined(KERNELS_AVX2) && defined(KERNELS_DOT)
#define dot_shorts(sums, a, b) ((vec_bits)_mm256_dpwssd_avx_epi32((__m256i)(sums), (__m256i)(a), (__m256i)(b)))
#define dot_bytes(sums, a, b) ((vec_bits)_mm256_dpbusd_avx_epi32((__m256i)(sums), (__m256i)(a), (__m256i)(b)))
#elif defined(KERNELS_AVX2)
#define INTEGER_ROWS 4 /* the partial sums need registers too */
#define dot_shorts(sums, a, b) ((sums) + (vec_bits)_mm256_madd_epi16((__m256i)(a), (__m256i)(b)))
#define dot_bytes(sums, a, b) dot_shorts(sums, _mm256_maddubs_epi16((__m256i)(a), (__m256i)(b)), (vec_shorts){0} + 1)
#else
/* The signed integer of `bits` bits that ends `above` bits below the top of each lane. */
#define signed_field(x, above, bits) ((vec_bits)((vec_words)(x) << (above)) >> (32 - (bits)))

INLINE vec_bits dot_shorts(vec_bits sums, vec_bits a, vec_bits b)
{
    return sums + (a >> 16) * (b >> 16) + signed_field(a, 16, 16) * signed_field(b, 16, 16);
}

#if defined(KERNELS_DOT) && defined(__aarch64__)
#include <arm_neon.h>
/* Arm multiplies signed by signed, so the bytes of a are moved down. */
#define BYTE_SHIFT 128
#define dot_bytes(sums, a, b) ((vec_bits)vdotq_s32((int32x4_t)(sums), (int8x16_t)(a) ^ INT8_MIN, (int8x16_t)(b)))
#else
INLINE vec_bits dot_bytes(vec_bits sums, vec_bits a, vec_bits b)
{
    UNROLLED
    for (int i = 0; i < 4; i++)
        sums += (a >> 8 * i & UINT8_MAX) * signed_field(b, 24 - 8 * i, 8);
    return sums;
}
#endif
#endif

#ifndef INTEGER_ROWS
#define INTEGER_ROWS PASS_ROWS
#endif
#ifndef BYTE_SHIFT
#define BYTE_SHIFT 0
#endif
#ifdef KERNELS_DOT
#define MULTIPLY(type) KERNEL(nn_dot_##type)
#else
#define MULTIPLY(type) KERNEL(nn_multiply_##type)
#endif

typedef int32_t loose_word __attribute__((aligned(1), may_alias));

INLINE void accumulate(const char *a, int64_t stride, const float *b, const bool bytes, const int rows,
                       const int vectors, vec_bits sums[TILE_ROWS][PANEL_VECTORS])
{
    vec_bits weights[PANEL_VECTORS];
    UNROLLED
    for (int64_t v = 0; v < vectors; v++)
        weights[v] = (vec_bits)load(b + v * LANES);
    UNROLLED
    for (int r = 0; r < rows; r++) {
        vec_bits word = (vec_bits){0} + *(const loose_word *)(a + r * stride);
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            sums[r][v] = bytes ? dot_bytes(sums[r][v], word, weights[v]) : dot_shorts(sums[r][v], word, weights[v]);
#if defined(KERNELS_AVX2) || defined(KERNELS_AVX512)
            /* Otherwise GCC does all the multiplications first, and runs out of registers. */
            __asm__("" : "+v"(sums[r][v]));
#endif
        }
    }
}

INLINE void integer_tile(const nn_product *p, int64_t first_row, const float *fetch, const bool bytes, const int rows,
                         const int vectors)
{
    const int64_t width = (int64_t)vectors * LANES, size = bytes ? 1 : 2, stride = p->a_stride * size, depth = p->depth;
    const char *first = (const char *)p->a + first_row * stride;
    const float *b = p->b + PANEL_HEADER_ROWS * width;
    vec_bits sums[TILE_ROWS][PANEL_VECTORS] = {0};
    for (int64_t run = 0, tap = 0, runs = bytes ? p->shares * p->tap_count : 1; run < runs; run++) {
        const char *a = first + p->taps[tap] * size;
        for (int64_t k = 0; k < depth; k++, a += sizeof(loose_word), b += width, fetch += LINE_FLOATS) {
            __builtin_prefetch(fetch, 0, 2);
            accumulate(a, stride, b, bytes, rows, vectors, sums);
        }
        tap = tap + 1 < p->tap_count ? tap + 1 : 0;
    }
    vec scaled[TILE_ROWS][PANEL_VECTORS];
    UNROLLED
    for (int r = 0; r < rows; r++) {
        const nn_quantiser *own =
            p->quantiser.bytes ? &p->quantiser : (const void *)(first + r * stride + depth * sizeof(loose_word));
        UNROLLED
        for (int64_t v = 0; v < vectors; v++) {
            vec sum = to_floats(sums[r][v]);
            if (bytes)
                sum = (sum - (float)(own->zero_point - BYTE_SHIFT) * load(p->b + width + v * LANES)) * own->scale;
            scaled[r][v] = sum * load(p->b + v * LANES);
        }
    }
    store_tile(p, first_row, rows, vectors, scaled);
}

#define shorts_tile(product, first_row, fetch, rows, vectors)                                                          \
    integer_tile(product, first_row, fetch, false, rows, vectors)
#define bytes_tile(product, first_row, fetch, rows, vectors)                                                           \
    integer_tile(product, first_row, fetch, true, rows, vectors)
DEFINE_TILES(shorts_tile)
DEFINE_TILES(bytes_tile)

void MULTIPLY(shorts)(const nn_product *product)
{
    run_tiles(product, shorts_tile_table, INTEGER_ROWS, product->depth);
}

void MULTIPLY(bytes)(const nn_product *product)
{
    run_tiles(product, bytes_tile_table, INTEGER_ROWS, product->shares * product->tap_count * product->depth);
}
