/* Rasters as depth in metres, and clouds in metres. A wrong unit here would move a robot, so doubtful input is refused.
 */
#include "core/vectorised.h"
#include "image/cloud_file.h"

#include <math.h>
#include <percept/sensor.h>
#include <stdlib.h>
#include <string.h>

static const float NEAREST_MEDIAN = 0.02F, FARTHEST_MEDIAN = 100;
static const double COARSE_SCALE = 0.008; /* metres per count; the coarsest in common use is 1/256 */

/* Beyond these, a single reading is a driver's mark for "nothing" and not a distance. */
static const float NEAREST_READING = 1e-3F, FARTHEST_READING = 1e4F;

INLINE bool is_reading(float count)
{
    return (count > 0) & (count < INFINITY) & (count != UINT16_MAX);
}

INLINE bool is_distance(float count, float scale)
{
    return is_reading(count) & (count * scale >= NEAREST_READING) & (count * scale <= FARTHEST_READING);
}

static bool is_16_bit(float count)
{
    return count >= 1 && count < UINT16_MAX && count == (float)(int)count;
}

/* Real depth is smooth, so neighbours differ far less in the right byte order than in the wrong one. */
static bool has_swapped_bytes(const float *counts, size_t total)
{
    int64_t pairs = 0, smoother_as_is = 0, smoother_swapped = 0;
    for (size_t i = 1; i < total; i += (total >> 14) | 7) {
        if (!is_16_bit(counts[i]) || !is_16_bit(counts[i - 1]))
            continue; /* a hole is a jump in either order */
        uint16_t here = (uint16_t)counts[i], left = (uint16_t)counts[i - 1];
        int as_is = abs(here - left), swapped = abs(__builtin_bswap16(here) - __builtin_bswap16(left));
        pairs++;
        smoother_as_is += as_is < swapped;
        smoother_swapped += swapped * 100 < as_is;
    }
    return smoother_swapped > 8 * smoother_as_is + pairs / 200 + 8;
}

/* Normalised depth ends at exactly 1, or 255. So does real depth that was cut off at a metre, but that stays clear of
 * zero, and either piles up at the cut or keeps the sensor's round steps. */
static bool is_stretched(const float *values, size_t total, double scale)
{
    const double steps_per_metre = 40000; /* 1, 0.25, 0.2, 0.125 and 0.1 mm are all whole numbers of these */
    float lowest = INFINITY, highest = 0;
    for (size_t i = 0; i < total && highest <= UINT8_MAX; i++) {
        lowest = is_reading(values[i]) ? MIN(lowest, values[i]) : lowest;
        highest = is_reading(values[i]) ? MAX(highest, values[i]) : highest;
    }
    bool ends_at_one = fabsf(highest - 1) < 3e-7F;
    if ((ends_at_one || highest == UINT8_MAX) && lowest < highest / 20)
        return true;
    size_t readings = 0, at_end = 0, at_next = 0, uneven = 0;
    float next = 0; /* the second highest */
    for (size_t i = 0; ends_at_one && scale == 1 && i < total; i++) {
        double steps = is_reading(values[i]) ? values[i] * steps_per_metre : 0;
        readings += steps > 0;
        uneven += fabs(steps - round(steps)) > 0.02;
        at_end += values[i] == highest;
        if (values[i] > next && values[i] < highest) {
            next = values[i];
            at_next = 0;
        }
        at_next += values[i] == next;
    }
    return at_end <= 2 * at_next && uneven > readings / 10;
}

static percept_status require_unit(percept_job *job, bool is_integer, double scale)
{
    if (scale == 0 && is_integer)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION,
                        "integer depth carries no unit; give depth_scale in metres per count, "
                        "such as 0.001 for millimetres");
    return PERCEPT_OK;
}

static percept_status check_kind(percept_job *job, const raster *picture, double scale)
{
    if (picture->channels != 1 || picture->sample_bytes == 1)
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "this %s is %s, so it is a picture of depth and not the measurement; "
                        "post the sensor's own 16-bit or float values",
                        picture->format, picture->sample_bytes == 1 ? "8-bit or coloured" : "coloured");
    TRY(raster_require_upright(job, picture));
    return require_unit(job, picture->kind != SAMPLE_FLOAT, scale);
}

static percept_status check_values(percept_job *job, const float *counts, size_t total, double scale)
{
    if (has_swapped_bytes(counts, total))
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "its values have the wrong byte order, since neighbours differ by multiples of 256; swap the "
                        "two bytes of each. PNG and PGM are big-endian, and 16UC1 is little-endian");
    if (is_stretched(counts, total, scale))
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "its values were stretched (normalised) to end at exactly 1 or 255, so they are no longer "
                        "distances; post the sensor's own values");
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

VECTORISED static percept_status check_scale(percept_job *job, const float *counts, size_t total, double scale)
{
    uint32_t readings = 0, outside = 0, far_and_whole = 0;
    for (size_t i = 0; i < total; i++) {
        bool reading = is_reading(counts[i]);
        float metres = counts[i] * (float)scale;
        readings += reading;
        outside += reading & ((metres < NEAREST_MEDIAN) | (metres > FARTHEST_MEDIAN));
    }
    if (outside > readings / 2)
        return refuse_scale(job, counts, total, scale);
    for (size_t i = 0; scale >= COARSE_SCALE && i < total; i++)
        far_and_whole += is_16_bit(counts[i]) && counts[i] > UINT8_MAX;
    if (far_and_whole > readings / 2)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME,
                        "depth_scale %g makes each count %g mm, which is coarser than depth cameras measure; the "
                        "likely depth_scale is 0.001. If it is right, post the depth as floats, in metres",
                        scale, 1000 * scale);
    return PERCEPT_OK;
}

VECTORISED static percept_status depth_from_raster(percept_job *job, const raster *picture, double scale,
                                                   percept_depth *depth)
{
    TRY(check_kind(job, picture, scale));
    scale = scale == 0 ? 1 : scale;
    size_t total = (size_t)picture->width * picture->height;
    float *values = job_alloc(job, total, sizeof *values), factor = (float)scale;
    if (!values)
        return job_failure(job);
    raster_read(picture, 0, total, values);
    job_release(job, picture->samples);

    TRY(check_values(job, values, total, scale));
    TRY(check_scale(job, values, total, scale));
    uint32_t kept = 0;
    for (size_t i = 0; i < total; i++) {
        bool keep = is_distance(values[i], factor);
        values[i] = keep ? (float)(values[i] * scale) : 0; /* rounded once, so that every unit gives the same metres */
        kept += keep;
    }
    *depth = (percept_depth){picture->width, picture->height, values, kept / (double)total};
    return PERCEPT_OK;
}

static percept_status scale_cloud(percept_job *job, const stored_cloud *stored, double scale,
                                  percept_point_cloud *cloud)
{
    TRY(require_unit(job, stored->is_integer, scale));
    scale = scale == 0 ? 1 : scale;
    size_t total = (size_t)stored->width * stored->height;
    /* The largest coordinate tells the unit, in whatever frame the cloud is. */
    float *sizes = job_alloc(job, total, sizeof *sizes), factor = (float)scale;
    if (!sizes)
        return job_failure(job);
    for (size_t i = 0; i < total; i++) {
        float *point = stored->xyz + 3 * i;
        bool is_finite = isfinite(point[0] + point[1] + point[2]);
        sizes[i] = is_finite ? MAX(fabsf(point[0]), MAX(fabsf(point[1]), fabsf(point[2]))) : 0;
        for (int k = 0; k < 3; k++)
            point[k] = is_distance(sizes[i], factor) ? point[k] * factor : 0;
    }
    TRY(check_scale(job, sizes, total, scale));
    job_release(job, sizes);
    *cloud = (percept_point_cloud){stored->width, stored->height, stored->xyz, stored->rgb};
    return PERCEPT_OK;
}

percept_status percept_depth_or_cloud_decode(percept_job *job, const percept_file *file, double scale,
                                             percept_depth *depth, percept_point_cloud *cloud)
{
    stored_cloud stored;
    raster picture;
    *depth = (percept_depth){0};
    *cloud = (percept_point_cloud){0};
    TRY(cloud_file_decode(job, file, &stored));
    if (stored.xyz)
        return scale_cloud(job, &stored, scale, cloud);
    TRY(raster_decode(job, file, &picture));
    raster_merge_equal_channels(&picture);
    if (!raster_is_cloud(&picture))
        return depth_from_raster(job, &picture, scale, depth);
    TRY(cloud_from_raster(job, &picture, &stored));
    return scale_cloud(job, &stored, scale, cloud);
}

percept_status percept_depth_decode(percept_job *job, const percept_file *file, double scale, percept_depth *depth)
{
    percept_point_cloud cloud;
    TRY(percept_depth_or_cloud_decode(job, file, scale, depth, &cloud));
    return cloud.xyz ? JOB_FAIL(job, PERCEPT_BAD_FILE, "it is a point cloud, where a depth picture is needed")
                     : PERCEPT_OK;
}
