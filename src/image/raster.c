#include "image/raster.h"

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

#define READ_AS(type)                                                                                                  \
    for (size_t i = 0; i < count; i++)                                                                                 \
        values[i] = (float)((const type *)picture->samples)[first + i];                                                \
    return

void raster_read(const raster *picture, size_t first, size_t count, float *values)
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

static percept_status raw_decode(percept_job *job, const percept_file *file, raster *picture)
{
    percept_encoding encoding = file->encoding;
    picture->format = "raw frame";
    picture->channels = encoding == PERCEPT_RAW_RGB8 || encoding == PERCEPT_RAW_BGR8 ? 3 : 1;
    picture->kind = encoding == PERCEPT_RAW_32FC1 ? SAMPLE_FLOAT : SAMPLE_UNSIGNED;
    picture->sample_bytes = encoding == PERCEPT_RAW_32FC1 ? 4 : encoding == PERCEPT_RAW_16UC1 ? 2 : 1;
    TRY(raster_allocate(job, MAX(file->width, 0), MAX(file->height, 0), picture));
    if (file->size != raster_bytes(picture))
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "it has %zu bytes, but %dx%d in this format takes %zu; check the size, "
                        "and leave out any padding of rows",
                        file->size, file->width, file->height, raster_bytes(picture));
    memcpy(picture->samples, file->bytes, file->size);
    uint8_t *samples = picture->samples;
    for (size_t i = 0; encoding == PERCEPT_RAW_BGR8 && i < file->size; i += 3) {
        uint8_t blue = samples[i];
        samples[i] = samples[i + 2];
        samples[i + 2] = blue;
    }
    return PERCEPT_OK;
}

#define MAGIC(text) text, sizeof(text) - 1

percept_status raster_decode(percept_job *job, const percept_file *file, raster *picture)
{
    /* Those with no decoder are here to be refused by name. */
    static const struct {
        const char *name, *magic;
        size_t magic_size;
        percept_status (*decode)(percept_job *job, const percept_file *file, raster *picture);
    } formats[] = {
        {"JPEG", MAGIC("\xff\xd8\xff"), jpeg_decode},
        {"PNG", MAGIC("\x89PNG"), png_decode},
        {"TIFF", MAGIC("II*\0"), tiff_decode},
        {"TIFF", MAGIC("MM\0*"), tiff_decode},
        {"TIFF", MAGIC("II+\0"), tiff_decode},
        {"TIFF", MAGIC("MM\0+"), tiff_decode},
        {"PGM", MAGIC("P5"), pgm_decode},
        {"NPY", MAGIC("\x93NUMPY"), npy_decode},
        {"OpenEXR", MAGIC("v/1\x01"), NULL},
        {"GIF", MAGIC("GIF8"), NULL},
        {"BMP", MAGIC("BM"), NULL},
        {"WebP", MAGIC("RIFF"), NULL},
        {"ASCII PGM", MAGIC("P2"), NULL},
        {"PPM", MAGIC("P6"), NULL},
        {"ZIP or NPZ", MAGIC("PK\3\4"), NULL},
    };
    *picture = (raster){.channels = 1, .sample_bytes = 1};
    if (file->size == 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the file is empty");
    if (file->encoding != PERCEPT_ENCODED)
        return raw_decode(job, file, picture);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (file->size < formats[i].magic_size || memcmp(file->bytes, formats[i].magic, formats[i].magic_size) != 0)
            continue;
        picture->format = formats[i].name;
        errno = 0;
        if (formats[i].decode)
            return error_unless_starved(formats[i].decode(job, file, picture), &job->error);
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "%s is not supported; save it as PNG or TIFF", picture->format);
    }
    return JOB_FAIL(job, PERCEPT_BAD_FILE,
                    "these %zu bytes are not JPEG, PNG, TIFF, PGM or NPY; raw pixels need their "
                    "format and size, and curl sends a file's content only after @",
                    file->size);
}
