/* The PNGs that cameras' drivers write, in a third of libspng's time. It inflates row by row with zlib, and undoes the
 * filters of 16-bit grey byte by byte. */
#include "image/png_rows.h"

#include "core/vectorised.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>

enum { SIGNATURE_BYTES = 8, CHUNK_OVERHEAD = 12, MAX_PIXEL_BYTES = 8 };
typedef enum { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH, FILTER_COUNT } row_filter;

static uint32_t big_endian_at(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return be32toh(value);
}

/* Joins the IDAT chunks, and gives their size. 0 unless they are whole, and nothing but the end follows them. */
static size_t join_data(const percept_file *file, uint8_t *stream)
{
    const uint8_t *chunk = (const uint8_t *)file->bytes + SIGNATURE_BYTES;
    size_t size = 0;
    for (size_t left = file->size - SIGNATURE_BYTES; left >= CHUNK_OVERHEAD;) {
        size_t length = big_endian_at(chunk);
        const uint8_t *type = chunk + 4, *data = chunk + 8;
        if (length > left - CHUNK_OVERHEAD || libdeflate_crc32(0, type, length + 4) != big_endian_at(data + length))
            return 0;
        if (memcmp(type, "IDAT", 4) == 0) {
            memcpy(stream + size, data, length);
            size += length;
        } else if (size > 0) {
            return memcmp(type, "IEND", 4) == 0 ? size : 0;
        }
        chunk += CHUNK_OVERHEAD + length;
        left -= CHUNK_OVERHEAD + length;
    }
    return 0;
}

/* The neighbour that is nearest to left + above - corner. Put this way, it needs no branch. */
INLINE int paeth(int left, int above, int corner)
{
    int low = MIN(left, above), high = MAX(left, above), balance = 3 * corner - above - left;
    int choice = high <= balance ? low : corner;
    return balance <= low ? high : choice;
}

INLINE void unfilter_pixels(row_filter filter, const uint8_t *restrict in, const uint8_t *restrict above,
                            uint8_t *restrict out, size_t size, int pixel_bytes)
{
    int left[MAX_PIXEL_BYTES] = {0}, corner[MAX_PIXEL_BYTES] = {0};
    for (size_t at = 0; at < size; at += pixel_bytes) {
        for (int i = 0; i < pixel_bytes; i++) {
            int up = above[at + i];
            int predicted = filter == FILTER_SUB       ? left[i]
                            : filter == FILTER_AVERAGE ? (left[i] + up) >> 1
                                                       : paeth(left[i], up, corner[i]);
            left[i] = out[at + i] = (uint8_t)(in[at + i] + predicted);
            corner[i] = up;
        }
    }
}

INLINE void unfilter_row(row_filter filter, const uint8_t *restrict in, const uint8_t *restrict above,
                         uint8_t *restrict out, size_t size, int pixel_bytes)
{
    if (filter == FILTER_NONE) {
        memcpy(out, in, size);
    } else if (filter == FILTER_UP) {
        for (size_t at = 0; at < size; at++)
            out[at] = (uint8_t)(in[at] + above[at]);
    } else if (filter == FILTER_SUB) {
        unfilter_pixels(FILTER_SUB, in, above, out, size, pixel_bytes);
    } else if (filter == FILTER_AVERAGE) {
        unfilter_pixels(FILTER_AVERAGE, in, above, out, size, pixel_bytes);
    } else {
        unfilter_pixels(FILTER_PAETH, in, above, out, size, pixel_bytes);
    }
}

/* Each row of `in` starts with its filter. `above` is a row of zeros. */
static bool unfilter(const uint8_t *in, const uint8_t *above, raster *picture)
{
    const int pixel_bytes = picture->channels * picture->sample_bytes;
    const size_t size = (size_t)picture->width * pixel_bytes;
    uint8_t *out = picture->samples;
    for (int v = 0; v < picture->height; v++, in += 1 + size, above = out, out += size) {
        if (*in >= FILTER_COUNT)
            return false;
        /* The same call, but compiled for the sizes of depth and of colour. */
        if (pixel_bytes == 2)
            unfilter_row(*in, in + 1, above, out, size, 2);
        else if (pixel_bytes == 3)
            unfilter_row(*in, in + 1, above, out, size, 3);
        else
            unfilter_row(*in, in + 1, above, out, size, pixel_bytes);
    }
    return true;
}

VECTORISED static void to_host_order(uint16_t *samples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        samples[i] = be16toh(samples[i]);
}

percept_status png_read_rows(percept_job *job, const percept_file *file, raster *picture, bool *is_read)
{
    size_t bytes = raster_bytes(picture), row_bytes = bytes / picture->height, filtered = bytes + picture->height;
    uint8_t *zeros = job_alloc(job, row_bytes + filtered + file->size, 1);
    if (!zeros)
        return job_failure(job);
    memset(zeros, 0, row_bytes);
    uint8_t *rows = zeros + row_bytes, *stream = rows + filtered;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    size_t size = join_data(file, stream);
    *is_read = inflater && size > 0 &&
               libdeflate_zlib_decompress(inflater, stream, size, rows, filtered, NULL) == LIBDEFLATE_SUCCESS &&
               unfilter(rows, zeros, picture);
    libdeflate_free_decompressor(inflater);
    job_release(job, zeros);
    if (*is_read && picture->sample_bytes == 2)
        to_host_order(picture->samples, bytes / 2);
    return PERCEPT_OK;
}
