/* Rasters as colour pictures and as masks. */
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

static percept_status image_from_raster(percept_job *job, const raster *picture, percept_image *image)
{
    if (picture->kind != SAMPLE_UNSIGNED || picture->sample_bytes > 2 || strcmp(picture->format, "NPY") == 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "this %s is no 8-bit or 16-bit photograph; if it is depth, post it as depth", picture->format);
    bool swaps = is_turned(picture) && picture->orientation >= 5;
    *image = (percept_image){swaps ? picture->height : picture->width, swaps ? picture->width : picture->height,
                             picture->samples, is_turned(picture)};
    if (picture->channels == 3 && picture->sample_bytes == 1 && !image->turned)
        return PERCEPT_OK;
    uint8_t *rgb = job_alloc(job, (size_t)image->width * image->height, 3);
    if (!(image->rgb = rgb))
        return job_failure(job);
    /* The last byte of a little-endian sample is its highest. */
    size_t size = picture->sample_bytes, channel_step = picture->channels >= 3 ? size : 0;
    for (int v = 0; v < image->height; v++) {
        for (int u = 0; u < image->width; u++) {
            const uint8_t *pixel =
                (const uint8_t *)picture->samples + stored_index(picture, u, v) * picture->channels * size;
            for (int c = 0; c < 3; c++)
                *rgb++ = pixel[c * channel_step + size - 1];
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

percept_status percept_mask_decode(percept_job *job, const percept_file *file, percept_mask *mask)
{
    enum { LIT = 1, OPAQUE = 2 };
    raster picture;
    TRY(raster_decode(job, file, &picture));
    TRY(raster_require_upright(job, &picture));
    size_t count = (size_t)picture.width * picture.height;
    uint8_t *flags = job_alloc(job, count, 1), seen = 0;
    if (!flags)
        return job_failure(job);
    /* JPEG leaves faint ripples around every edge. */
    float black = strcmp(picture.format, "JPEG") == 0 ? 127 : 0;
    bool has_alpha = picture.channels % 2 == 0;
    for (size_t i = 0; i < count; i++) {
        float pixel[4] = {0};
        raster_read(&picture, i * picture.channels, picture.channels, pixel);
        bool lit = pixel[0] > black || (picture.channels >= 3 && (pixel[1] > black || pixel[2] > black));
        flags[i] = (lit ? LIT : 0) | (!has_alpha || pixel[picture.channels - 1] > 0 ? OPAQUE : 0);
        seen |= flags[i] & OPAQUE ? 1 : 2;
    }
    int deciding = seen == 3 ? OPAQUE : LIT;
    for (size_t i = 0; i < count; i++)
        flags[i] = (flags[i] & deciding) != 0;
    job_release(job, picture.samples);
    *mask = (percept_mask){picture.width, picture.height, flags};
    return PERCEPT_OK;
}
