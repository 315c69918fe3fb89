/* Help for plain loops over arrays, which the compiler turns into vector code. */
#ifndef CORE_VECTORISED_H
#define CORE_VECTORISED_H

#include "core/common.h"

#include <string.h>

/* Compiles a function for AVX2 too, and the loader chooses. Both versions round alike. Its loops may call only what is
 * inlined. The choice is made before ThreadSanitizer's runtime has started, which that does not survive. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

/* Before a short loop of fixed length, which gcc would otherwise unroll before it looks for vectors. */
#define LOOP_AS_VECTORS _Pragma("GCC unroll 2")

enum { VECTOR_FLOATS = 8 };

/* The sum of products, in an order that suits vectors. `count` is a multiple of VECTOR_FLOATS. */
INLINE float vector_dot(const float *a, const float *b, int count)
{
    float __attribute__((vector_size(VECTOR_FLOATS * sizeof(float)))) sums = {0}, first, second;
    for (int i = 0; i < count; i += VECTOR_FLOATS) {
        memcpy(&first, a + i, sizeof first);
        memcpy(&second, b + i, sizeof second);
        sums += first * second;
    }
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

#endif
