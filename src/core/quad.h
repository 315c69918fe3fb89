/* Four floats, which every processor that we run on handles as one value. */
#ifndef CORE_QUAD_H
#define CORE_QUAD_H

#include <stdint.h>

typedef float quad __attribute__((vector_size(4 * sizeof(float))));
typedef int32_t quad_bits __attribute__((vector_size(4 * sizeof(float))));

static inline quad quad_max(quad a, quad b)
{
#ifdef __SSE__
    return __builtin_ia32_maxps(a, b);
#else
    quad_bits first = a > b;
    return (quad)((first & (quad_bits)a) | (~first & (quad_bits)b));
#endif
}

static inline quad quad_min(quad a, quad b)
{
    return -quad_max(-a, -b);
}

#endif
