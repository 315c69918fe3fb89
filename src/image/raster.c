#include "image/raster.h"

#include "core/vectorised.h"

#include <string.h>

enum { MAX_SIDE = 65535 };

size_t raster_bytes(const raster *picture)
{
    return (size_t)picture->width * picture->height * picture->channels * picture->sample_bytes;
}

percept_status raster_allocate(percept_job *job, uint64_t width, uint64_t height, raster *picture)
{
    if (width == 0 || height == 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the %s has no pixels", picture->format);
    if (width > MAX_SIDE || height > MAX_SIDE || width * height > job->resources.max_pixels)
        return JOB_FAIL(job, PERCEPT_TOO_LARGE, "%llux%llu is over the limit of %g megapixels and %d a side; reduce it",
                        (unsigned long long)width, (unsigned long long)height, (double)job->resources.max_pixels / 1e6,
                        MAX_SIDE);
    picture->width = (int)width;
    picture->height = (int)height;
    picture->samples = job_alloc(job, raster_bytes(picture), 1);
    return picture->samples ? PERCEPT_OK : job_failure(job);
}

percept_status points_check_count(percept_job *job, double count)
{
    if (count == 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the cloud has no points");
    if (count > (double)MIN(job->resources.max_pixels, INT32_MAX))
        return JOB_FAIL(job, PERCEPT_TOO_LARGE, "%.0f points are over the limit of %g million; downsample the cloud",
                        count, (double)job->resources.max_pixels / 1e6);
    return PERCEPT_OK;
}

void raster_swap_bytes(raster *picture)
{
    uint8_t *sample = picture->samples, *end = sample + raster_bytes(picture);
    for (int size = picture->sample_bytes; sample < end; sample += size) {
        for (int i = 0; i < size / 2; i++) {
            uint8_t low = sample[i];
            sample[i] = sample[size - 1 - i];
            sample[size - 1 - i] = low;
        }
    }
}

void raster_merge_equal_channels(raster *picture)
{
    char *samples = picture->samples;
    size_t count = (size_t)picture->width * picture->height, size = picture->sample_bytes;
    size_t pixel = picture->channels * size;
    for (size_t i = 0; picture->channels >= 3 && i < count; i++) {
        if (memcmp(samples + i * pixel, samples + i * pixel + size, 2 * size) != 0)
            return;
    }
    for (size_t i = 1; picture->channels > 1 && i < count; i++)
        memcpy(samples + i * size, samples + i * pixel, size);
    picture->channels = 1;
}

#define READ_AS(type)                                                                                                  \
    for (size_t i = 0; i < count; i++)                                                                                 \
        values[i] = (float)((const type *)picture->samples)[first + i];                                                \
    return

VECTORISED static void read_samples(const raster *picture, size_t first, size_t count, float *values)
{
    switch (picture->kind * 10 + picture->sample_bytes) {
    case SAMPLE_UNSIGNED * 10 + 1:
        READ_AS(uint8_t);
    case SAMPLE_UNSIGNED * 10 + 2:
        READ_AS(uint16_t);
    case SAMPLE_UNSIGNED * 10 + 4:
        READ_AS(uint32_t);
    case SAMPLE_UNSIGNED * 10 + 8:
        READ_AS(uint64_t);
    case SAMPLE_SIGNED * 10 + 1:
        READ_AS(int8_t);
    case SAMPLE_SIGNED * 10 + 2:
        READ_AS(int16_t);
    case SAMPLE_SIGNED * 10 + 4:
        READ_AS(int32_t);
    case SAMPLE_SIGNED * 10 + 8:
        READ_AS(int64_t);
    case SAMPLE_FLOAT * 10 + 4:
        READ_AS(float);
    default:
        READ_AS(double);
    }
}

void raster_read(const raster *picture, size_t first, size_t count, float *values)
{
    read_samples(picture, first, count, values);
}
