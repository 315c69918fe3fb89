/* Weighted sums and maxima of rows and of pixels, for pooling and resizing. */
#include "nn/kernels/elements.h"

enum { BLEND_VECTORS = 4 };

/* `vectors` is a constant at each call. With several, no sum waits for the one before. */
INLINE void blend_vectors(const void *const *rows, nn_quantiser quantiser, const float *weights, int64_t row_count,
                          float *out, int64_t at, int64_t count, const int vectors)
{
    vec results[BLEND_VECTORS];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        results[v] = splat(weights ? 0 : -INFINITY);
    for (int64_t row = 0; row < row_count; row++) {
        UNROLLED
        for (int64_t v = 0; v < vectors; v++) {
            vec x = load_elements(rows[row], quantiser, at + v * LANES, count);
            results[v] = weights ? results[v] + x * weights[row] : maximum(results[v], x);
        }
    }
    UNROLLED
    for (int64_t v = 0; v < vectors; v++)
        store_some(out + at + v * LANES, results[v], count);
}

INLINE void blend(const void *const *rows, nn_quantiser quantiser, const float *weights, int64_t row_count, float *out,
                  int64_t count)
{
    int64_t i = 0;
    for (; i + (int64_t)BLEND_VECTORS * LANES <= count; i += (int64_t)BLEND_VECTORS * LANES)
        blend_vectors(rows, quantiser, weights, row_count, out, i, LANES, BLEND_VECTORS);
    for (; i < count; i += LANES)
        blend_vectors(rows, quantiser, weights, row_count, out, i, count - i, 1);
}

void KERNEL(nn_blend)(const float *const *rows, const float *weights, int64_t row_count, float *out, int64_t count)
{
    blend((const void *const *)rows, (nn_quantiser){0}, weights, row_count, out, count);
}

void KERNEL(nn_blend_bytes)(const void *const *rows, nn_quantiser quantiser, const float *weights, int64_t row_count,
                            float *out, int64_t count)
{
    quantiser.bytes = true;
    blend(rows, quantiser, weights, row_count, out, count);
}

void KERNEL(nn_pool_bytes)(const void *const *rows, int64_t row_count, int64_t count, const nn_sampling *axis,
                           int64_t channels, uint8_t *scratch, uint8_t *out)
{
    for (int64_t i = 0; i < count; i += sizeof(vec)) {
        vec_bytes largest = {0};
        for (int64_t row = 0; row < row_count; row++)
            largest = largest_bytes(largest, *(const vec_bytes *)((const uint8_t *)rows[row] + i));
        *(vec_bytes *)(scratch + i) = largest;
    }
    const nn_sampling own = *axis; /* the stores could otherwise alias it */
    for (int64_t first = 0; first < own.size * own.taps; first += own.taps, out += channels) {
        for (int64_t c = 0; c < channels; c += sizeof(vec)) {
            vec_bytes largest = {0};
            for (int64_t tap = first; tap < first + own.taps; tap++) {
                if (own.weights[tap] != 0)
                    largest = largest_bytes(largest, *(const vec_bytes *)(scratch + own.sources[tap] * channels + c));
            }
            if (channels - c >= (int64_t)sizeof(vec))
                *(vec_bytes *)(out + c) = largest;
            else
                memcpy(out + c, &(vec_bytes[]){largest}, channels - c);
        }
    }
}

/* `vectors` is a constant at each call. Several at a time share the work of finding the taps. */
INLINE void sample_channels(const nn_sampling *axis, const bool by_maximum, const float *in, int64_t channels,
                            int64_t channel, const int vectors, vec results[PANEL_VECTORS])
{
    UNROLLED
    for (int v = 0; v < vectors; v++)
        results[v] = splat(by_maximum ? -INFINITY : 0);
    for (int64_t tap = 0; tap < axis->taps; tap++) {
        if (axis->weights[tap] == 0)
            continue;
        const float *pixel = in + axis->sources[tap] * channels + channel;
        UNROLLED
        for (int64_t v = 0; v < vectors; v++) {
            vec value = load_some(pixel + v * LANES, vectors > 1 ? LANES : channels - channel);
            results[v] = by_maximum ? maximum(results[v], value) : results[v] + value * axis->weights[tap];
        }
    }
}

INLINE void sample(nn_sampling axis, const bool by_maximum, const float *in, int64_t channels, void *out,
                   const nn_finish finish)
{
    for (int64_t x = 0; x < axis.size; x++, axis.sources += axis.taps, axis.weights += axis.taps) {
        vec results[PANEL_VECTORS];
        int64_t c = 0;
        for (; c + (int64_t)PANEL_VECTORS * LANES <= channels; c += (int64_t)PANEL_VECTORS * LANES) {
            sample_channels(&axis, by_maximum, in, channels, c, PANEL_VECTORS, results);
            UNROLLED
            for (int64_t v = 0; v < PANEL_VECTORS; v++)
                finish_and_store(&finish, out, x * channels + c + v * LANES, results[v], LANES);
        }
        for (; c < channels; c += LANES) {
            sample_channels(&axis, by_maximum, in, channels, c, 1, results);
            finish_and_store(&finish, out, x * channels + c, results[0], channels - c);
        }
    }
}

/* With one channel, a vector holds neighbouring pixels. */
static void sample_plane(const nn_sampling *axis, const float *in, void *out, const nn_finish *finish)
{
    for (int64_t first = 0; first < axis->size; first += LANES) {
        float sums[LANES] = {0};
        for (int64_t lane = 0, tap = first * axis->taps; lane < MIN(axis->size - first, LANES); lane++) {
            float sum = 0;
            for (int64_t end = tap + axis->taps; tap < end; tap++)
                sum += axis->weights[tap] != 0 ? in[axis->sources[tap]] * axis->weights[tap] : 0;
            sums[lane] = sum;
        }
        finish_and_store(finish, out, first, load(sums), axis->size - first);
    }
}

void KERNEL(nn_sample)(const nn_sampling *axis, bool by_maximum, const float *in, int64_t channels, void *out,
                       const nn_finish *finish)
{
    if (by_maximum)
        WITH_FINISH(sample, finish, *axis, true, in, channels, out);
    else if (channels == 1)
        sample_plane(axis, in, out, finish);
    else
        WITH_FINISH(sample, finish, *axis, false, in, channels, out);
}
