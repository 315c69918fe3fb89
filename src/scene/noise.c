/* White noise is the median deviation from small planes all over the frame. The nearer and the farther half of them
 * tell how it grows with range: with its square for triangulation, and hardly at all for time of flight. */
#include "scene/noise.h"

#include "core/statistics.h"
#include "scene/normals.h"

enum { GRID = 20, SPARSE_GRID = 120, MAX_SAMPLES = GRID * GRID, MIN_SAMPLES = 20, USUAL_WIDTH = 640 };
static const double MAX_TAP_JUMP = 0.03; /* of the range */
static const double MIN_SPREAD = 1.5;    /* between the halves' squared ranges, to tell the growth */

typedef struct {
    double z[MAX_SAMPLES], deviation[MAX_SAMPLES];
    int count;
} noise_samples;

static void sample(const depth_view *view, int grid, noise_samples *samples)
{
    samples->count = 0;
    for (int cell = 0; cell < grid * grid && samples->count < MAX_SAMPLES; cell++) {
        int u = (2 * (cell % grid) + 1) * view->width / (2 * grid),
            v = (2 * (cell / grid) + 1) * view->height / (2 * grid);
        double z = samples->z[samples->count] = view->z[(size_t)v * view->width + u];
        normal_window window = {MAX(view->width / USUAL_WIDTH, 1), .max_jump = MAX_TAP_JUMP * z};
        samples->count += z > 0 && view_normal(view, u, v, &window, &(vec3){0}, &samples->deviation[samples->count]);
    }
}

/* The median deviation of the samples from `near` to `far`, and their median z. */
static double median_between(const noise_samples *samples, double near, double far, double *range)
{
    noise_samples kept = {.count = 0};
    for (int i = 0; i < samples->count; i++) {
        kept.z[kept.count] = samples->z[i];
        kept.deviation[kept.count] = samples->deviation[i];
        kept.count += samples->z[i] >= near && samples->z[i] <= far;
    }
    *range = median(kept.z, kept.count);
    return median(kept.deviation, kept.count);
}

sensor_noise noise_measure_white(const depth_view *view)
{
    sensor_noise noise = {.range = 1, .growth = 1, .edge_width = 1};
    noise_samples samples;
    sample(view, GRID, &samples);
    if (samples.count < MIN_SAMPLES)
        sample(view, SPARSE_GRID, &samples);
    if (samples.count == 0)
        return noise;
    median_between(&samples, 0, INFINITY, &noise.range);
    double near, far, low = median_between(&samples, 0, noise.range, &near),
                      high = median_between(&samples, noise.range, INFINITY, &far);
    if (far * far > MIN_SPREAD * near * near && high > 0) {
        double slope = (high - low) / (far * far - near * near), square = noise.range * noise.range;
        noise.growth = CLAMP(slope * square / (low + slope * (square - near * near)), 0, 1);
        noise.growth = isnan(noise.growth) ? 1 : noise.growth;
    }
    for (int i = 0; i < samples.count; i++)
        samples.deviation[i] /= noise_factor(&noise, samples.z[i]);
    noise.white = median(samples.deviation, samples.count);
    return noise;
}
