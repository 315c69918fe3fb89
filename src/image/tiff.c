#include "image/raster.h"

#include <stdio.h>
#include <string.h>
#include <tiffio.h>

enum { ALL_PLANES = -1 };

typedef struct {
    const percept_file *file;
    uint64_t position;
    char complaint[200]; /* the library's first */
} tiff_source;

static tmsize_t read_source(thandle_t handle, void *into, tmsize_t wanted)
{
    tiff_source *source = handle;
    if (wanted <= 0 || source->position >= source->file->size)
        return 0;
    size_t count = MIN((size_t)wanted, source->file->size - source->position);
    memcpy(into, (const char *)source->file->bytes + source->position, count);
    source->position += count;
    return (tmsize_t)count;
}

static toff_t source_size(thandle_t handle)
{
    return ((tiff_source *)handle)->file->size;
}

static toff_t seek_source(thandle_t handle, toff_t offset, int whence)
{
    tiff_source *source = handle;
    return source->position = offset + (whence == SEEK_CUR   ? source->position
                                        : whence == SEEK_END ? source_size(handle)
                                                             : 0);
}

static int close_source(thandle_t handle)
{
    return 0;
}

__attribute__((format(printf, 4, 0))) static int note_complaint(TIFF *tiff, void *handle, const char *module,
                                                                const char *format, va_list arguments)
{
    tiff_source *source = handle;
    if (source && !*source->complaint)
        vsnprintf(source->complaint, sizeof source->complaint, format, arguments);
    return 1;
}

static percept_status damaged(percept_job *job, const tiff_source *source)
{
    return JOB_FAIL(job, PERCEPT_BAD_FILE, "the TIFF is damaged, cut short or of an unsupported kind: %s",
                    source->complaint);
}

/* One row of a block, which holds whole pixels or else only the channel `plane`. */
static void place_row(const char *row, size_t first_pixel, size_t count, int plane, raster *picture)
{
    size_t size = picture->sample_bytes, pixel = picture->channels * size;
    char *into = (char *)picture->samples + first_pixel * pixel;
    if (plane == ALL_PLANES)
        memcpy(into, row, count * pixel);
    for (size_t i = 0; plane != ALL_PLANES && i < count; i++)
        memcpy(into + i * pixel + plane * size, row + i * size, size);
}

/* A strip is a tile as wide as the picture. */
static percept_status read_blocks(TIFF *tiff, percept_job *job, const tiff_source *source, int plane, raster *picture)
{
    uint32_t block_width = picture->width, block_height = 0;
    bool tiled = TIFFIsTiled(tiff);
    if (tiled)
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &block_width);
    TIFFGetFieldDefaulted(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &block_height);
    block_height = tiled ? block_height : MIN(block_height, (uint32_t)picture->height);
    if (block_width == 0 || block_height == 0 || (uint64_t)block_width * block_height > job->resources.max_pixels)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the TIFF's tiles are empty or too large");
    size_t row_bytes = (size_t)block_width * picture->sample_bytes * (plane == ALL_PLANES ? picture->channels : 1);
    char *block = job_alloc(job, block_height, row_bytes);
    if (!block)
        return job_failure(job);
    uint32_t index = MAX(plane, 0) * divide_up(picture->width, block_width) * divide_up(picture->height, block_height);
    for (uint32_t top = 0; top < (uint32_t)picture->height; top += block_height) {
        TRY(job_check(job));
        size_t rows = MIN(block_height, picture->height - top);
        for (uint32_t left = 0; left < (uint32_t)picture->width; left += block_width, index++) {
            tmsize_t size = (tmsize_t)(rows * row_bytes);
            if ((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, index, block, size) != size)
                return damaged(job, source);
            for (size_t row = 0; row < rows; row++)
                place_row(block + row * row_bytes, (top + row) * picture->width + left,
                          MIN(block_width, picture->width - left), plane, picture);
        }
    }
    job_release(job, block);
    return PERCEPT_OK;
}

/* Some tools give x, y and z a page each, and the first would pass for depth. A smaller page is a preview. */
static percept_status check_one_page(TIFF *tiff, percept_job *job, const raster *picture)
{
    uint32_t width = 0;
    if (picture->kind == SAMPLE_UNSIGNED || TIFFLastDirectory(tiff) || !TIFFReadDirectory(tiff) ||
        !TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width) || width != (uint32_t)picture->width)
        return PERCEPT_OK;
    return JOB_FAIL(job, PERCEPT_BAD_FILE,
                    "the TIFF has several pages; save one, with depth as its channel or x, y and z as three");
}

static percept_status decode_with(TIFF *tiff, percept_job *job, const tiff_source *source, raster *picture)
{
    uint32_t width = 0, height = 0;
    uint16_t channels, bits, format, planes, orientation, colours = PHOTOMETRIC_MINISBLACK;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &colours);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &channels);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &planes);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_ORIENTATION, &orientation);
    picture->orientation = orientation;
    bool is_float = format == SAMPLEFORMAT_IEEEFP;
    if ((colours == PHOTOMETRIC_MINISBLACK || colours == PHOTOMETRIC_RGB) && channels >= 1 && channels <= 4 &&
        (bits == 32 || bits == 64 || (!is_float && (bits == 8 || bits == 16)))) {
        picture->channels = channels;
        picture->sample_bytes = bits / 8;
        picture->kind = is_float ? SAMPLE_FLOAT : format == SAMPLEFORMAT_INT ? SAMPLE_SIGNED : SAMPLE_UNSIGNED;
        TRY(raster_allocate(job, width, height, picture));
        bool is_planar = planes == PLANARCONFIG_SEPARATE && channels > 1;
        for (int plane = 0; plane < (is_planar ? channels : 1); plane++)
            TRY(read_blocks(tiff, job, source, is_planar ? plane : ALL_PLANES, picture));
        return check_one_page(tiff, job, picture);
    }
    if (is_float)
        return JOB_FAIL(
            job, PERCEPT_BAD_FILE,
            "this kind of float TIFF is not supported; save it uncompressed, with one float32 channel or three");
    /* Palettes, inks and YCbCr. Asking for the file's own orientation leaves the rows as stored. */
    picture->channels = 4;
    TRY(raster_allocate(job, width, height, picture));
    return TIFFReadRGBAImageOriented(tiff, width, height, picture->samples, orientation, 1) ? PERCEPT_OK
                                                                                            : damaged(job, source);
}

percept_status tiff_decode(percept_job *job, const percept_file *file, raster *picture)
{
    tiff_source source = {.file = file};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return JOB_FAIL(job, PERCEPT_NO_MEMORY, "out of memory for a TIFF decoder");
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)(4 * job->resources.max_pixels + file->size));
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_complaint, &source);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_complaint, NULL);
    /* The library wants a function to write with, and never calls it in this mode. */
    TIFF *tiff = TIFFClientOpenExt("upload", "rm", &source, read_source, read_source, seek_source, close_source,
                                   source_size, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    if (!tiff)
        return damaged(job, &source);
    percept_status status = decode_with(tiff, job, &source, picture);
    TIFFClose(tiff);
    return status;
}
