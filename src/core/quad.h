/* Four floats, which every processor that we run on handles as one value. */
#ifndef CORE_QUAD_H
#define CORE_QUAD_H

#include "core/common.h"

#include <string.h>

typedef float quad __attribute__((vector_size(4 * sizeof(float))));
typedef int32_t quad_bits __attribute__((vector_size(4 * sizeof(float))));

INLINE quad quad_of(float value)
{
    return (quad){value, value, value, value};
}

INLINE quad quad_load(const float *values)
{
    quad loaded;
    memcpy(&loaded, values, sizeof loaded);
    return loaded;
}

INLINE quad quad_select(quad_bits condition, quad chosen, quad otherwise)
{
    return (quad)((condition & (quad_bits)chosen) | (~condition & (quad_bits)otherwise));
}

INLINE quad quad_max(quad a, quad b)
{
#ifdef __SSE__
    return __builtin_ia32_maxps(a, b);
#else
    return quad_select(a > b, a, b);
#endif
}

INLINE quad quad_min(quad a, quad b)
{
#ifdef __SSE__
    return __builtin_ia32_minps(a, b);
#else
    return quad_select(a < b, a, b);
#endif
}

#endif
