/* Pixels with no header, as cameras' drivers and ROS's messages hold them. */
#include "image/raster.h"

#include <string.h>

typedef struct {
    int channels, sample_bytes;
    bool is_bgr;
} raw_layout;

static const raw_layout layouts[] = {
    [PERCEPT_RAW_RGB8] = {3, 1, false},  [PERCEPT_RAW_BGR8] = {3, 1, true},    [PERCEPT_RAW_MONO8] = {1, 1, false},
    [PERCEPT_RAW_16UC1] = {1, 2, false}, [PERCEPT_RAW_32FC1] = {1, 4, false},  [PERCEPT_RAW_RGBA8] = {4, 1, false},
    [PERCEPT_RAW_BGRA8] = {4, 1, true},  [PERCEPT_RAW_MONO16] = {1, 2, false},
};

/* The file's size tells how its rows are padded. But more than alignment explains, or a whole number of bytes for each
 * pixel, is likelier a wrong size or format. 0 then. */
static size_t implied_step(const percept_file *file, size_t row_bytes)
{
    enum { MAX_PADDING = 128, MAX_ALIGNMENT = 1024 };
    size_t step = file->size / file->height;
    if (file->size % file->height != 0 || step < row_bytes || (step > row_bytes && step % file->width == 0))
        return 0;
    size_t alignment = MIN(step & -step, MAX_ALIGNMENT);
    return step - row_bytes <= MAX(MAX_PADDING, alignment - 1) ? step : 0;
}

percept_status raw_decode(percept_job *job, const percept_file *file, raster *picture)
{
    if ((size_t)file->encoding >= COUNT_OF(layouts))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "its encoding is not one of percept_encoding");
    raw_layout layout = layouts[file->encoding];
    *picture = (raster){"raw frame", .channels = layout.channels, .sample_bytes = layout.sample_bytes,
                        .kind = file->encoding == PERCEPT_RAW_32FC1 ? SAMPLE_FLOAT : SAMPLE_UNSIGNED};
    TRY(raster_allocate(job, MAX(file->width, 0), MAX(file->height, 0), picture));
    size_t size = raster_bytes(picture), row_bytes = size / file->height;
    size_t step = file->step > 0 ? (size_t)file->step : implied_step(file, row_bytes);
    if (file->step > 0 &&
        (step < row_bytes || file->size > step * file->height || file->size < step * (file->height - 1) + row_bytes))
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "it has %zu bytes, which are not %d rows of %zu bytes with a step of %zu; check the size",
                        file->size, file->height, row_bytes, step);
    if (step == 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "it has %zu bytes, but %dx%d in this format takes %zu; check the size and the format or, if "
                        "its rows are padded, give their step",
                        file->size, file->width, file->height, size);
    uint8_t *samples = picture->samples;
    for (int v = 0; v < file->height; v++)
        memcpy(samples + v * row_bytes, (const char *)file->bytes + v * step, row_bytes);
    for (size_t i = 0; layout.is_bgr && i < size; i += layout.channels) {
        uint8_t blue = samples[i];
        samples[i] = samples[i + 2];
        samples[i + 2] = blue;
    }
    return PERCEPT_OK;
}
