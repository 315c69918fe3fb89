/* What a camera saw, and how to get it from a file's bytes. Pictures are stored row by row with no gaps.
 * Decoded ones belong to the job; a caller may as well fill the structs with memory of its own. */
#ifndef PERCEPT_FRAME_H
#define PERCEPT_FRAME_H

#include <percept/camera.h>
#include <percept/job.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int width, height;
    const uint8_t *rgb;
    bool turned; /* the file's EXIF rotation was applied, so it may no longer match a depth frame or a calibration */
} percept_image;

typedef struct {
    int width, height;
    const float *metres;   /* along z; exactly 0 where nothing was measured */
    double valid_fraction; /* the share of pixels that were measured */
} percept_depth;

typedef struct {
    int width, height;
    const uint8_t *selected; /* 0 or 1 */
} percept_mask;

typedef struct {
    int u, v, width, height;
} percept_box;

typedef struct percept_scene percept_scene;
typedef struct percept_bin percept_bin;

/* A part is absent when it is all zero. */
typedef struct {
    percept_image image;
    percept_depth depth;
    percept_mask mask;
    percept_camera camera;           /* required with depth */
    percept_box roi;                 /* absent: the whole frame */
    const percept_pose *camera_pose; /* in the frame that answers should use; NULL: the camera's own */
    percept_vector up;               /* against gravity, in the answer's frame; absent: see percept_scene_up */
    percept_scene *scene;            /* from percept_scene_attach; NULL: each task makes its own */
    const percept_bin *bin;          /* only what is in it is answered; see bin.h */
} percept_frame;

typedef enum {
    PERCEPT_ENCODED, /* JPEG, PNG, TIFF, PGM or NPY, known by its content */
    PERCEPT_RAW_RGB8,
    PERCEPT_RAW_BGR8,
    PERCEPT_RAW_MONO8,
    PERCEPT_RAW_16UC1, /* little-endian, like the next */
    PERCEPT_RAW_32FC1,
    PERCEPT_RAW_RGBA8,
    PERCEPT_RAW_BGRA8,
    PERCEPT_RAW_MONO16, /* little-endian */
} percept_encoding;

typedef struct {
    const void *bytes;
    size_t size;
    percept_encoding encoding;
    int width, height; /* for the raw encodings */
    int step;          /* and their bytes from row to row; 0: as `size` implies */
} percept_file;

/* Alpha is dropped, and 16 bits become 8, going by how many of them the picture uses. */
percept_status percept_image_decode(percept_job *job, const percept_file *file, percept_image *image);

/* `scale` is metres per count, or 0 if unknown, which only floating-point depth allows. Zero, 65535, NaN,
 * infinity and negative values are holes. A median outside 0.02 to 100 m is refused, as are swapped bytes and
 * normalised values. For point clouds and unaligned depth, see sensor.h. */
percept_status percept_depth_decode(percept_job *job, const percept_file *file, double scale, percept_depth *depth);

/* Selects the pixels that are not black or, in a picture with transparency, those that are opaque. Probabilities count
 * above one half, and a picture without black is refused unless it falls clearly into dark and bright. */
percept_status percept_mask_decode(percept_job *job, const percept_file *file, percept_mask *mask);

/* Checks that the parts fit each other, and gives the frame's extent. Every task calls it. */
percept_status percept_frame_check(percept_job *job, const percept_frame *frame, percept_box *whole);

#ifdef __cplusplus
}
#endif
#endif
