/* The input and output transforms of Winograd F(4x4, 3x3), at the points 0, 1, -1, 2, -2 and infinity
 * (Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks"). A vector holds adjacent channels. */
#include "nn/kernels/elements.h"

/* Applies the input transform's matrix to six vectors of floats or of 16-bit integers. */
#define SPREAD(d, out)                                                                                                 \
    do {                                                                                                               \
        __auto_type even_1 = (d)[4] - 4 * (d)[2];                                                                      \
        __auto_type odd_1 = (d)[3] - 4 * (d)[1];                                                                       \
        __auto_type even_2 = (d)[4] - (d)[2];                                                                          \
        __auto_type odd_2 = (d)[3] - (d)[1];                                                                           \
        (out)[0] = even_2 + 4 * ((d)[0] - (d)[2]);                                                                     \
        (out)[1] = even_1 + odd_1;                                                                                     \
        (out)[2] = even_1 - odd_1;                                                                                     \
        (out)[3] = even_2 + 2 * odd_2;                                                                                 \
        (out)[4] = even_2 - 2 * odd_2;                                                                                 \
        (out)[5] = (d)[5] - (d)[3] - 4 * odd_2;                                                                        \
    } while (0)

INLINE void spread(const vec d[WINOGRAD_PATCH], vec out[WINOGRAD_PATCH], const bool shorts)
{
    if (!shorts) {
        SPREAD(d, out);
        return;
    }
    vec_shorts line[WINOGRAD_PATCH], result[WINOGRAD_PATCH];
    UNROLLED
    for (int i = 0; i < WINOGRAD_PATCH; i++)
        line[i] = (vec_shorts)d[i];
    SPREAD(line, result);
    UNROLLED
    for (int i = 0; i < WINOGRAD_PATCH; i++)
        out[i] = (vec)result[i];
}

INLINE void gather(const vec m[WINOGRAD_PATCH], vec out[WINOGRAD_TILE])
{
    vec sum_1 = m[1] + m[2], difference_1 = m[1] - m[2];
    vec sum_2 = m[3] + m[4], difference_2 = m[3] - m[4];
    out[0] = m[0] + sum_1 + sum_2;
    out[1] = difference_1 + 2 * difference_2;
    out[2] = sum_1 + 4 * sum_2;
    out[3] = difference_1 + 8 * difference_2 + m[5];
}

/* From bytes, a vector holds twice the channels, as 16-bit integers. */
INLINE void transform_input(const void *const *pixels, const bool bytes, int64_t channel, int64_t count, float *points,
                            int64_t stride)
{
    vec columns[WINOGRAD_PATCH][WINOGRAD_PATCH], line[WINOGRAD_PATCH], result[WINOGRAD_PATCH];
    UNROLLED
    for (int x = 0; x < WINOGRAD_PATCH; x++) {
        UNROLLED
        for (int y = 0; y < WINOGRAD_PATCH; y++) {
            const void *pixel = pixels[y * WINOGRAD_PATCH + x];
            line[y] = bytes ? (vec)load_as_shorts((const uint8_t *)pixel + channel)
                            : load_some((const float *)pixel + channel, count);
        }
        spread(line, columns[x], bytes);
    }
    UNROLLED
    for (int y = 0; y < WINOGRAD_PATCH; y++) {
        UNROLLED
        for (int x = 0; x < WINOGRAD_PATCH; x++)
            line[x] = columns[x][y];
        spread(line, result, bytes);
        UNROLLED
        for (int x = 0; x < WINOGRAD_PATCH; x++, points += stride)
            store(points, result[x]);
    }
}

void KERNEL(nn_winograd_input)(const void *const *pixels, int64_t channels, float *points, int64_t stride)
{
    int64_t channel = 0;
    for (; channel + LANES <= channels; channel += LANES)
        transform_input(pixels, false, channel, LANES, points + channel, stride);
    if (channel < channels)
        transform_input(pixels, false, channel, channels - channel, points + channel, stride);
}

void KERNEL(nn_winograd_input_bytes)(const void *const *pixels, int zero_point, int64_t channels, float *points,
                                     int64_t stride)
{
    for (int64_t channel = 0; channel < channels; channel += (int64_t)2 * LANES, points += LANES) {
        transform_input(pixels, true, channel, 0, points, stride);
        /* A constant shows only at the point (1, 1), 36 times as large. */
        float *constant = points + (WINOGRAD_PATCH + 1) * stride;
        store(constant, (vec)((vec_shorts)load(constant) - (int16_t)(36 * zero_point)));
    }
}

INLINE void transform_output(const float *points, int64_t stride, int64_t channel, int64_t count, const nn_tile *tile,
                             const nn_finish *finish)
{
    vec columns[WINOGRAD_PATCH][WINOGRAD_TILE], line[WINOGRAD_PATCH], result[WINOGRAD_TILE];
    UNROLLED
    for (int x = 0; x < WINOGRAD_PATCH; x++) {
        UNROLLED
        for (int y = 0; y < WINOGRAD_PATCH; y++)
            line[y] = load(points + (y * WINOGRAD_PATCH + x) * stride + channel);
        gather(line, columns[x]);
    }
    vec bias = load_bias(finish, channel, count);
    UNROLLED
    for (int y = 0; y < WINOGRAD_TILE; y++) {
        UNROLLED
        for (int x = 0; x < WINOGRAD_PATCH; x++)
            line[x] = columns[x][y];
        gather(line, result);
        UNROLLED
        for (int x = 0; x < WINOGRAD_TILE; x++) {
            int64_t at = y * tile->row_stride + x * tile->column_stride + channel;
            if (y < tile->rows && x < tile->columns)
                finish_and_store(finish, tile->origin, at, result[x] + bias, count);
        }
    }
}

INLINE void transform_whole_tile(const float *points, int64_t stride, int64_t channels, nn_tile tile,
                                 const nn_finish finish)
{
    tile.rows = tile.columns = WINOGRAD_TILE;
    for (int64_t channel = 0; channel < channels; channel += LANES)
        transform_output(points, stride, channel, LANES, &tile, &finish);
}

void KERNEL(nn_winograd_output)(const float *points, int64_t stride, int64_t channels, const nn_tile *tile,
                                const nn_finish *finish)
{
    if (tile->rows == WINOGRAD_TILE && tile->columns == WINOGRAD_TILE && channels % LANES == 0) {
        WITH_FINISH(transform_whole_tile, finish, points, stride, channels, *tile);
        return;
    }
    /* Local copies: the stores could otherwise alias them. */
    const nn_tile place = *tile;
    const nn_finish last_touch = *finish;
    for (int64_t channel = 0; channel < channels; channel += LANES)
        transform_output(points, stride, channel, channels - channel, &place, &last_touch);
}
