/* Rasters as depth in metres. A wrong unit here would move a robot, so doubtful input is refused. */
#include "image/raster.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const float NEAREST_MEDIAN = 0.02F, FARTHEST_MEDIAN = 100;

/* Beyond these, a single reading is a driver's mark for "nothing" and not a distance. */
static const float NEAREST_READING = 1e-3F, FARTHEST_READING = 1e4F;

static bool is_reading(float count)
{
    return (count > 0) & (count < INFINITY) & (count != UINT16_MAX);
}

/* Real depth is smooth, so neighbours differ far less in the right byte order than in the wrong one. */
static bool has_swapped_bytes(const raster *picture)
{
    const uint16_t *samples = picture->samples;
    size_t count = (size_t)picture->width * picture->height;
    int64_t smoother_as_is = 0, smoother_swapped = 0;
    for (size_t i = 1; i < count; i += 7) {
        if (samples[i] == 0 || samples[i - 1] == 0)
            continue; /* a hole is a jump in either order */
        int as_is = abs(samples[i] - samples[i - 1]);
        int swapped = abs(__builtin_bswap16(samples[i]) - __builtin_bswap16(samples[i - 1]));
        smoother_as_is += as_is < swapped;
        smoother_swapped += swapped * 100 < as_is;
    }
    return smoother_swapped > 8 * smoother_as_is + (int64_t)count / 200;
}

static percept_status check_kind(percept_job *job, const raster *picture, double scale)
{
    if (picture->channels != 1 || picture->sample_bytes == 1)
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "this %s is %s, so it is a picture of depth and not the measurement; "
                        "post the sensor's own 16-bit or float values",
                        picture->format, picture->sample_bytes == 1 ? "8-bit or coloured" : "coloured");
    TRY(raster_require_upright(job, picture));
    if (scale == 0 && picture->kind != SAMPLE_FLOAT)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION,
                        "integer depth carries no unit; give depth_scale in metres per count, "
                        "such as 0.001 for millimetres");
    bool order_is_assumed = strcmp(picture->format, "PGM") == 0 || strcmp(picture->format, "raw frame") == 0;
    if (order_is_assumed && picture->sample_bytes == 2 && has_swapped_bytes(picture))
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "its values have the wrong byte order; PGM is big-endian and 16UC1 little-endian");
    return PERCEPT_OK;
}

static percept_status refuse_scale(percept_job *job, const float *counts, size_t total, double scale)
{
    double logs = 0, readings = 0;
    for (size_t i = 0; i < total; i++) {
        logs += is_reading(counts[i]) ? log10f(counts[i]) : 0;
        readings += is_reading(counts[i]);
    }
    double typical = pow(10, logs / readings);
    double likely = typical >= 100 && typical <= 10000 ? 0.001
                    : typical >= 0.1 && typical <= 10  ? 1
                                                       : pow(10, -round(logs / readings));
    return JOB_FAIL(job, PERCEPT_BAD_FRAME,
                    "with depth_scale %g the scene is about %.3g m away, outside %g to %g m; "
                    "the likely depth_scale is %g",
                    scale, typical * scale, NEAREST_MEDIAN, FARTHEST_MEDIAN, likely);
}

static percept_status depth_from_raster(percept_job *job, const raster *picture, double scale, percept_depth *depth)
{
    TRY(check_kind(job, picture, scale));
    scale = scale == 0 ? 1 : scale;
    size_t total = (size_t)picture->width * picture->height;
    float *values = job_alloc(job, total, sizeof *values), factor = (float)scale;
    if (!values)
        return job_failure(job);
    raster_read(picture, 0, total, values);
    job_release(job, picture->samples);

    uint32_t readings = 0, near = 0, far = 0, kept = 0;
    for (size_t i = 0; i < total; i++) {
        bool reading = is_reading(values[i]);
        readings += reading;
        near += reading & (values[i] * factor < NEAREST_MEDIAN);
        far += reading & (values[i] * factor > FARTHEST_MEDIAN);
    }
    if (MAX(near, far) > readings / 2)
        return refuse_scale(job, values, total, scale);
    for (size_t i = 0; i < total; i++) {
        float metres = values[i] * factor;
        bool keep = is_reading(values[i]) & (metres >= NEAREST_READING) & (metres <= FARTHEST_READING);
        values[i] = keep ? metres : 0;
        kept += keep;
    }
    *depth = (percept_depth){picture->width, picture->height, values, kept / (double)total};
    return PERCEPT_OK;
}

percept_status percept_depth_decode(percept_job *job, const percept_file *file, double scale, percept_depth *depth)
{
    raster picture;
    TRY(raster_decode(job, file, &picture));
    return depth_from_raster(job, &picture, scale, depth);
}
