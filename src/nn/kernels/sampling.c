/* Weighted sums and maxima of rows and of pixels, for pooling and resizing. */
#include "nn/kernels/elements.h"

INLINE void blend(const void *const *rows, nn_quantiser quantiser, const float *weights, int64_t row_count, float *out,
                  int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES) {
        vec result = splat(weights ? 0 : -INFINITY);
        for (int64_t row = 0; row < row_count; row++) {
            vec x = load_elements(rows[row], quantiser, i, count - i);
            result = weights ? result + x * weights[row] : maximum(result, x);
        }
        store_some(out + i, result, count - i);
    }
}

void KERNEL(nn_blend)(const float *const *rows, const float *weights, int64_t row_count, float *out, int64_t count)
{
    blend((const void *const *)rows, (nn_quantiser){0}, weights, row_count, out, count);
}

void KERNEL(nn_blend_bytes)(const void *const *rows, nn_quantiser quantiser, const float *weights, int64_t row_count,
                            float *out, int64_t count)
{
    quantiser.bytes = true;
    if (weights || row_count == 0) {
        blend(rows, quantiser, weights, row_count, out, count);
        return;
    }
    /* The largest byte is the largest value, so only that one is converted. */
    enum { RUN = NN_BYTES_SLACK };
    for (int64_t i = 0; i < count; i += RUN) {
        uint8_t largest[RUN] = {0};
        for (int64_t row = 0; row < row_count; row++) {
            for (int k = 0; k < RUN; k++)
                largest[k] = MAX(largest[k], ((const uint8_t *)rows[row])[i + k]);
        }
        for (int64_t k = 0; k < MIN(RUN, count - i); k += LANES)
            store_some(out + i + k, load_elements(largest, quantiser, k, LANES), count - i - k);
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

void KERNEL(nn_sample)(const nn_sampling *axis, bool by_maximum, const float *in, int64_t channels, void *out,
                       const nn_finish *finish)
{
    if (by_maximum)
        WITH_FINISH(sample, finish, *axis, true, in, channels, out);
    else
        WITH_FINISH(sample, finish, *axis, false, in, channels, out);
}
