/* A file's samples as stored, before they are taken to be colour, depth or a mask. */
#ifndef IMAGE_RASTER_H
#define IMAGE_RASTER_H

#include "core/job.h"

#include <percept/frame.h>

typedef enum { SAMPLE_UNSIGNED, SAMPLE_SIGNED, SAMPLE_FLOAT } sample_kind;

typedef struct {
    const char *format;
    int width, height;
    int channels; /* grey, grey and alpha, RGB, or RGB and alpha; or a cloud's 3, 4 or 6 */
    sample_kind kind;
    int sample_bytes;
    void *samples;   /* in the processor's byte order; they belong to the job */
    int orientation; /* EXIF's: 2 to 8 call for a flip or a turn */
    int white;       /* the brightest value, if the file says; else 0 */
} raster;

percept_status raster_decode(percept_job *job, const percept_file *file, raster *picture);

/* `count` samples, from the one numbered `first`. */
void raster_read(const raster *picture, size_t first, size_t count, float *values);

/* Makes one channel of three equal ones, and drops their alpha. Leaves any other picture as it is. */
void raster_merge_equal_channels(raster *picture);

percept_status raster_require_upright(percept_job *job, const raster *picture);

/* For the decoders. Checks the size against the job's limit, and only then takes memory for the samples. */
percept_status raster_allocate(percept_job *job, uint64_t width, uint64_t height, raster *picture);
percept_status points_check_count(percept_job *job, double count);
size_t raster_bytes(const raster *picture);
void raster_swap_bytes(raster *picture);

percept_status raw_decode(percept_job *job, const percept_file *file, raster *picture);
percept_status jpeg_decode(percept_job *job, const percept_file *file, raster *picture);
percept_status png_decode(percept_job *job, const percept_file *file, raster *picture);
percept_status tiff_decode(percept_job *job, const percept_file *file, raster *picture);
percept_status pgm_decode(percept_job *job, const percept_file *file, raster *picture);
percept_status npy_decode(percept_job *job, const percept_file *file, raster *picture);

/* From a JPEG file, or an EXIF block with its "Exif" header. 0 if there is none. */
int exif_orientation(const void *bytes, size_t size);

#endif
