/* Functions applied along rows of floats. */
#include "nn/kernels/simd.h"

INLINE vec sigmoid(vec x)
{
    return 1 / (1 + exponential(-x));
}

/* Abramowitz and Stegun, formula 7.1.26: absolute error about 1.5e-7. */
INLINE vec error_function(vec x)
{
    vec t = 1 / (1 + 0.3275911F * absolute(x));
    vec series = t * (0.254829592F + t * (-0.284496736F + t * (1.421413741F + t * (-1.453152027F + t * 1.061405429F))));
    vec magnitude = 1 - series * exponential(-x * x);
    return choose(x < 0, -magnitude, magnitude);
}

/* A minimax polynomial for the normal distribution function, which reaches 0 and 1 where it is clamped. */
INLINE vec quick_gelu(vec x)
{
    vec t = clamp(x, -3.75F, 3.75F), s = t * t;
    vec series = 0.3963037F + s * (-0.062384092F +
                                   s * (0.007772323F + s * (-6.0525679e-4F + s * (2.6011598e-5F - s * 4.6688904e-7F))));
    return x * (0.5F + t * series);
}

#define MAP_VECTORS(expression)                                                                                        \
    for (int64_t i = 0; i < count; i += LANES) {                                                                       \
        vec x = load_some(in + i, count - i);                                                                          \
        store_some(out + i, expression, count - i);                                                                    \
    }                                                                                                                  \
    return

static void map_floats(float (*function)(float), const float *in, float *out, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        out[i] = function(in[i]);
}

void KERNEL(nn_apply_unary)(nn_unary function, float alpha, float beta, const float *in, float *out, int64_t count)
{
    static float (*const from_libm[])(float) = {
        [NN_EXP] = expf,   [NN_LOG] = logf,        [NN_SQRT] = sqrtf,      [NN_FLOOR] = floorf,
        [NN_CEIL] = ceilf, [NN_TRUNCATE] = truncf, [NN_ROUND] = nearbyintf};
    switch (function) {
    case NN_CLAMP:
        MAP_VECTORS(clamp(x, alpha, beta));
    case NN_LEAKY_RELU:
        MAP_VECTORS(choose(x < 0, x * alpha, x));
    case NN_HARD_SIGMOID:
        MAP_VECTORS(clamp(x * alpha + beta, 0, 1));
    case NN_HARD_SWISH:
        MAP_VECTORS(x * clamp(x * (1 / 6.0F) + 0.5F, 0, 1));
    case NN_SIGMOID:
        MAP_VECTORS(sigmoid(x));
    case NN_TANH:
        MAP_VECTORS(2 * sigmoid(2 * x) - 1);
    case NN_ERF:
        MAP_VECTORS(error_function(x));
    case NN_GELU:
        MAP_VECTORS(0.5F * x * (1 + error_function(x * (float)M_SQRT1_2)));
    case NN_GELU_TANH:
        MAP_VECTORS(x * sigmoid((float)(M_2_SQRTPI * M_SQRT2) * (x + 0.044715F * x * x * x)));
    case NN_GELU_QUICK:
        MAP_VECTORS(quick_gelu(x));
    case NN_SCALED_EXP:
        MAP_VECTORS(exponential(alpha * x));
    case NN_RECIPROCAL:
        MAP_VECTORS(1 / x);
    case NN_NEGATE:
        MAP_VECTORS(-x);
    case NN_ABSOLUTE:
        MAP_VECTORS(absolute(x));
    default:
        map_floats(from_libm[function], in, out, count);
    }
}

#define ZIP_VECTORS(expression)                                                                                        \
    for (int64_t i = 0; i < count; i += LANES) {                                                                       \
        vec x = a_step ? load_some(a + i, count - i) : splat(*a);                                                      \
        vec y = b_step ? load_some(b + i, count - i) : splat(*b);                                                      \
        store_some(out + i, expression, count - i);                                                                    \
    }                                                                                                                  \
    return

void KERNEL(nn_apply_binary)(nn_binary function, const float *a, int64_t a_step, const float *b, int64_t b_step,
                             float *out, int64_t count)
{
    switch (function) {
    case NN_ADD:
        ZIP_VECTORS(x + y);
    case NN_SUBTRACT:
        ZIP_VECTORS(x - y);
    case NN_MULTIPLY:
        ZIP_VECTORS(x * y);
    case NN_DIVIDE:
        ZIP_VECTORS(x / y);
    case NN_MAX:
        ZIP_VECTORS(maximum(x, y));
    case NN_MIN:
        ZIP_VECTORS(minimum(x, y));
    case NN_PRELU:
        ZIP_VECTORS(choose(x < 0, x * y, x));
    case NN_POWER:
        for (int64_t i = 0; i < count; i++) {
            float base = a[i * a_step], exponent = b[i * b_step];
            out[i] = exponent == 2 ? base * base : powf(base, exponent);
        }
    }
}

INLINE float reduce(const nn_binary function, const float *in, int64_t count, float identity)
{
    /* Two chains, so that each step need not wait for the one before. */
    vec even = splat(identity), odd = even;
    int64_t i = 0;
    for (; i + LANES < count; i += (int64_t)2 * LANES) {
        even = combine(function, even, load(in + i));
        odd = combine(function, odd, load_filled(in + i + LANES, count - i - LANES, identity));
    }
    if (i < count)
        even = combine(function, even, load_filled(in + i, count - i, identity));
    return combine_lanes(function, combine(function, even, odd));
}

float KERNEL(nn_reduce)(nn_binary function, const float *in, int64_t count)
{
    if (function == NN_ADD)
        return reduce(NN_ADD, in, count, 0);
    return function == NN_MAX ? reduce(NN_MAX, in, count, -INFINITY) : reduce(NN_MIN, in, count, INFINITY);
}

int KERNEL(nn_find_above)(const float *in, int count, float threshold, int *places)
{
    int found = 0;
    for (int i = 0; i < count; i += LANES) {
        unsigned present = (1U << MIN(count - i, LANES)) - 1;
        for (unsigned bits = lanes_above(load_some(in + i, count - i), splat(threshold)) & present; bits;
             bits &= bits - 1)
            places[found++] = i + __builtin_ctz(bits);
    }
    return found;
}

static void exponentiate(const float *in, float shift, float *out, int64_t count)
{
    /* Flushing the tail to 0 keeps subnormals, which are slow, out of later products. */
    MAP_VECTORS(choose(x - shift < -60, (vec){0}, exponential(x - shift)));
}

void KERNEL(nn_softmax)(const float *in, float *out, int64_t count)
{
    exponentiate(in, reduce(NN_MAX, in, count, -INFINITY), out, count);
    float scale = 1 / reduce(NN_ADD, out, count, 0);
    KERNEL(nn_apply_binary)(NN_MULTIPLY, out, 1, &scale, 0, out, count);
}

void KERNEL(nn_standardise)(const float *in, float *out, int64_t count, float epsilon)
{
    float mean = reduce(NN_ADD, in, count, 0) / (float)count;
    KERNEL(nn_apply_binary)(NN_SUBTRACT, in, 1, &mean, 0, out, count);
    vec partial = {0};
    for (int64_t i = 0; i < count; i += LANES) {
        vec x = load_some(out + i, count - i);
        partial += x * x;
    }
    float scale = 1 / sqrtf(combine_lanes(NN_ADD, partial) / (float)count + epsilon);
    KERNEL(nn_apply_binary)(NN_MULTIPLY, out, 1, &scale, 0, out, count);
}
