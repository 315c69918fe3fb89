/* Between floats and bytes. */
#include "nn/kernels/elements.h"

INLINE void convert_vector(const void *in, nn_quantiser from, void *out, nn_quantiser to, int64_t at, int64_t count)
{
    vec x = load_elements(in, from, at, count);
    store_elements(out, to, at, to.bytes ? clamp(x, quantiser_low(to), quantiser_high(to)) : x, count);
}

INLINE void convert(const void *in, nn_quantiser from, void *out, nn_quantiser to, int64_t count)
{
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        convert_vector(in, from, out, to, i, LANES);
    if (i < count)
        convert_vector(in, from, out, to, i, count - i);
}

void KERNEL(nn_convert)(const void *in, nn_quantiser from, void *out, nn_quantiser to, int64_t count)
{
    convert(in, from, out, to, count);
}

INLINE void end_row(void *row, int64_t count, nn_quantiser quantiser)
{
    memcpy((char *)row + round_up(count, sizeof(float)), &quantiser, sizeof quantiser);
}

void KERNEL(nn_quantise_row)(const float *in, int64_t count, void *out)
{
    vec low[2] = {0}, high[2] = {0};
    for (int64_t i = 0; i < count; i += (int64_t)2 * LANES) {
        UNROLLED
        for (int64_t chain = 0; chain < 2; chain++) {
            vec x = i + chain * LANES < count ? load_some(in + i + chain * LANES, count - i - chain * LANES) : (vec){0};
            low[chain] = minimum(low[chain], x);
            high[chain] = maximum(high[chain], x);
        }
    }
    nn_quantiser quantiser = quantiser_for_range(combine_lanes(NN_MIN, minimum(low[0], low[1])),
                                                 combine_lanes(NN_MAX, maximum(high[0], high[1])));
    convert(in, (nn_quantiser){0}, out, quantiser, count);
    end_row(out, count, quantiser);
}

/* 255 * 2^x for x <= 0, to 1.4e-4. */
INLINE vec byte_exponential(vec x)
{
    x = maximum(x, splat(-30));
    vec shifted = x + ROUNDER, r = x - (shifted - ROUNDER);
    vec series = 254.987F + r * (176.780F + r * (61.778F + r * 14.032F));
    return (vec)((vec_bits)series + (vec_bits)((vec_words)shifted << 23));
}

void KERNEL(nn_softmax_bytes)(const float *in, int64_t count, void *out)
{
    float peak = KERNEL(nn_reduce)(NN_MAX, in, count) * (float)M_LOG2E;
    vec total = {0};
    for (int64_t i = 0; i < count; i += LANES) {
        vec x = byte_exponential(load_filled(in + i, count - i, -INFINITY) * (float)M_LOG2E - peak);
        total += x;
        store_elements(out, quantiser_of(1, 0), i, x, count - i);
    }
    end_row(out, count, quantiser_of(1 / combine_lanes(NN_ADD, total), 0));
}

INLINE vec fitting_scales(const float *in, int64_t depth, int64_t width)
{
    vec peak = splat(1e-20F);
    for (int64_t k = 0; k < depth; k += 2) {
        vec a = load(in + k * width), b = load(in + (k + 1) * width);
        peak = maximum(peak, maximum(absolute(a + b), maximum(absolute(a), absolute(b))));
    }
    return peak / (MAX_PAIR_SUM - 1); /* rounding can add 1 */
}

/* The shares floor((q + i) / n), for i from 0 to n - 1, add up to q. */
INLINE vec_bits share_of(vec_bits integers, int64_t share, int64_t shares)
{
    return nearest_integers((to_floats(integers) + ((float)share + 0.5F)) / (float)shares - 0.5F);
}

void KERNEL(nn_quantise_panel)(const float *in, int64_t depth, int64_t columns, const float *scales, int64_t shares,
                               float *out)
{
    int64_t width = round_up(columns, LANES);
    for (int64_t column = 0; column < width; column += LANES, in += LANES) {
        vec scale = scales ? load_filled(scales + column, columns - column, 1) : fitting_scales(in, depth, width),
            inverse = 1 / scale;
        vec_words total = {0};
        float *row = out + PANEL_HEADER_ROWS * width + column;
        for (int64_t share = 0; share < shares; share++) {
            for (int64_t k = 0; k < depth; k += 4, row += width) {
                vec_words word = {0};
                UNROLLED
                for (int i = 0; i < 4; i++) {
                    vec_bits integers = nearest_integers(load(in + (k + i) * width) * inverse);
                    vec_words own = (vec_words)(shares > 1 ? share_of(integers, share, shares) : integers);
                    total += own;
                    word |= (own & UINT8_MAX) << 8 * i;
                }
                store(row, (vec)word);
            }
        }
        store(out + column, scale);
        store(out + width + column, to_floats((vec_bits)total));
    }
}
