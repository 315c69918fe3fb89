/* Prints, for each round, each vector kernel's name, the core's FMA peak, and the matrix kernel's speed on three
 * products, all in GFLOP/s. */
#include "core/common.h"
#include "nn/kernels/kernels.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 7, CHAINS = 12, STEPS = 10000000, MAX_FLOATS = 1 << 20 };
static const double WORK_FLOPS = 1e10;

#ifdef __x86_64__
#include <immintrin.h>

/* Independent chains of multiply-adds, which touch no memory. */
#define DEFINE_PEAK(name, features, type, prefix)                                                                      \
    __attribute__((target(features))) static double name(void)                                                         \
    {                                                                                                                  \
        volatile float seed = 0.5F;                                                                                    \
        type sums[CHAINS], factor = prefix##_set1_ps(seed), addend = prefix##_set1_ps(seed);                           \
        for (int i = 0; i < CHAINS; i++)                                                                               \
            sums[i] = prefix##_set1_ps(seed);                                                                          \
        double began = monotonic_ms();                                                                                 \
        for (int step = 0; step < STEPS; step++) {                                                                     \
            _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) sums[i] =                                        \
                prefix##_fmadd_ps(sums[i], factor, addend);                                                            \
        }                                                                                                              \
        for (int i = 0; i < CHAINS; i++)                                                                               \
            seed += sums[i][0];                                                                                        \
        return 2.0 * STEPS * CHAINS * sizeof(type) / sizeof(float) / (monotonic_ms() - began) / 1e6;                   \
    }

DEFINE_PEAK(peak_avx2, "avx2,fma", __m256, _mm256)
DEFINE_PEAK(peak_avx512, "avx512f", __m512, _mm512)
#endif

static double product_speed(const nn_kernels *kernels, const int64_t size[3])
{
    static _Alignas(64) float a[MAX_FLOATS], packed[MAX_FLOATS], c[MAX_FLOATS];
    for (uint64_t i = 0, seed = 1; i < MAX_FLOATS; i++)
        a[i] = packed[i] = (float)(random_next(&seed) >> 40) * 0x1p-23F - 1;
    double flops = 2.0 * (double)(size[0] * size[1] * size[2]), began = monotonic_ms();
    int runs = (int)(WORK_FLOPS / flops);
    for (int run = 0; run < runs; run++)
        multiply_packed(kernels, a, packed, size[0], size[1], size[2], c);
    return flops * runs / (monotonic_ms() - began) / 1e6;
}

int main(void)
{
    /* Rows, depth and columns: a Winograd block, and the two products of DINOv2's feed-forward layer. */
    static const int64_t sizes[][3] = {{66, 256, 256}, {281, 384, 1536}, {281, 1536, 384}};
    static const struct {
        const char *name;
        double (*peak)(void);
    } sets[] = {
#ifdef __x86_64__
        {"avx512", peak_avx512},
        {"avx2", peak_avx2},
#endif
        {0},
    };
    for (int set = 0; sets[set].name; set++) {
        const nn_kernels *kernels = nn_kernels_named(sets[set].name);
        for (int round = 0; kernels && round < ROUNDS; round++) {
            printf("%s %f", kernels->name, sets[set].peak());
            for (size_t i = 0; i < COUNT_OF(sizes); i++)
                printf(" %f", product_speed(kernels, sizes[i]));
            putchar('\n');
        }
    }
    return EXIT_SUCCESS;
}
