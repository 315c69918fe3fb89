/* Rasters as colour pictures. */
#include "image/raster.h"

#include <string.h>

static bool is_turned(const raster *picture)
{
    return picture->orientation >= 2 && picture->orientation <= 8;
}

/* EXIF's orientations 5 to 8 swap the axes; then the stored columns, rows or both may run backwards. */
static size_t stored_index(const raster *picture, int u, int v)
{
    int orientation = is_turned(picture) ? picture->orientation : 1;
    int column = orientation >= 5 ? v : u, row = orientation >= 5 ? u : v;
    if (orientation == 2 || orientation == 3 || orientation >= 7)
        column = picture->width - 1 - column;
    if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7)
        row = picture->height - 1 - row;
    return (size_t)row * picture->width + column;
}

static unsigned sample_at(const raster *picture, size_t index)
{
    return picture->sample_bytes == 1 ? ((const uint8_t *)picture->samples)[index]
                                      : ((const uint16_t *)picture->samples)[index];
}

/* Sensors put 8, 10, 12 or 14 bits in 16 and do not say so. Takes the fewest that hold all but glints. */
static unsigned white_level(const raster *picture)
{
    if (picture->white || picture->sample_bytes == 1)
        return picture->white ? picture->white : UINT8_MAX;
    size_t pixels = (size_t)picture->width * picture->height, colours = picture->channels >= 3 ? 3 : 1;
    size_t by_top_byte[256] = {0};
    bool is_widened = true; /* from 8 bits, by 256 or 257 */
    for (size_t i = 0; i < pixels; i++) {
        for (size_t c = 0; c < colours; c++) {
            unsigned value = sample_at(picture, i * picture->channels + c);
            by_top_byte[value >> 8]++;
            is_widened &= value % 256 == 0 || value % 257 == 0;
        }
    }
    unsigned top = 255, levels = 256;
    for (size_t above = by_top_byte[top]; top > 0 && above <= pixels * colours / 1000;)
        above += by_top_byte[--top];
    while (levels <= top << 8)
        levels *= 4;
    return is_widened ? UINT16_MAX : levels - 1;
}

static percept_status image_from_raster(percept_job *job, const raster *picture, percept_image *image)
{
    if (picture->kind != SAMPLE_UNSIGNED || picture->sample_bytes > 2 || strcmp(picture->format, "NPY") == 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "this %s is no 8-bit or 16-bit photograph; if it is depth, post it as depth", picture->format);
    bool swaps = is_turned(picture) && picture->orientation >= 5;
    *image = (percept_image){swaps ? picture->height : picture->width, swaps ? picture->width : picture->height,
                             picture->samples, is_turned(picture)};
    unsigned white = white_level(picture);
    if (picture->channels == 3 && picture->sample_bytes == 1 && !image->turned)
        return PERCEPT_OK;
    uint8_t *rgb = job_alloc(job, (size_t)image->width * image->height, 3);
    if (!(image->rgb = rgb))
        return job_failure(job);
    size_t channel_step = picture->channels >= 3;
    uint32_t gain = (256U << 16) / (white + 1);
    for (int v = 0; v < image->height; v++) {
        for (int u = 0; u < image->width; u++) {
            size_t pixel = stored_index(picture, u, v) * picture->channels;
            for (int c = 0; c < 3; c++)
                *rgb++ = (uint8_t)(MIN(sample_at(picture, pixel + c * channel_step), white) * gain >> 16);
        }
    }
    job_release(job, picture->samples);
    return PERCEPT_OK;
}

percept_status percept_image_decode(percept_job *job, const percept_file *file, percept_image *image)
{
    raster picture;
    TRY(raster_decode(job, file, &picture));
    return image_from_raster(job, &picture, image);
}

percept_status raster_require_upright(percept_job *job, const raster *picture)
{
    if (is_turned(picture))
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "it has an EXIF rotation, which is ambiguous here; save it without that tag");
    return PERCEPT_OK;
}
