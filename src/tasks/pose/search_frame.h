/* A frame prepared for one object's search: undistorted, cropped to where the object may be, and downsampled to what it
 * needs, with normals, edges and labels for each pixel. */
#ifndef TASKS_POSE_SEARCH_FRAME_H
#define TASKS_POSE_SEARCH_FRAME_H

#include "scene/scene.h"
#include "tasks/pose/object.h"

enum {
    PIXEL_IN_REGION = 1, /* inside the roi and the stored bin */
    PIXEL_IN_MASK = 2,
    PIXEL_CANDIDATE = 4, /* may be the object: measured, in the region, on no large plane, and not claimed */
    PIXEL_CLAIMED = 8,   /* by an instance that has been accepted */
};

enum { UNIT_BYTE = 127 };

/* Across an edge, in the picture. It is 0 where there is none. */
typedef struct {
    int8_t u, v;
} edge_direction;

typedef struct {
    const percept_scene *scene;
    depth_view view;
    double diameter,
        range;         /* the object's, and the median z of the mask or the region; 0 if next to none is measured */
    bool is_thin;      /* the object is */
    int step;          /* the scene's pixels to one of these */
    uint32_t *sources; /* for each pixel, the scene's */
    uint8_t *flags;

    int sure_copies; /* instances of the object that have been accepted, and are well seen */

    bool masked;
    percept_box mask_box;
    int mask_area;

    bool has_table;               /* which is then the first plane */
    plane planes[MAX_PLANES + 1]; /* that are too large to be the object's, from 1 */
    int plane_count;
    uint8_t *plane_of; /* for each pixel, the one that it lies on, or 0 */

    uint16_t *instance_of; /* for each pixel, its number from a segmenter, or 0; NULL with no segmenter */
    int *instance_areas, instance_count;

    int8_t (*normals)[4];          /* of length UNIT_BYTE, or 0 at a hole */
    uint8_t (*colours)[4];         /* smoothed; NULL with no image, like colour_edges */
    uint8_t (*blurred_colours)[4]; /* enough to forgive a few pixels between image and depth */
    edge_direction *depth_edges;   /* of length UNIT_BYTE, from the near side to the far one */
    edge_direction *colour_edges;  /* either way, and longer for more contrast */
    int edge_reach;                /* pixels from the middle of a depth edge to clear of its rounding */
} search_frame;

/* From a segmenter: for each of the input's pixels, 0 or a number up to `count`. */
typedef struct {
    const uint16_t *numbers;
    int count;
} frame_instances;

/* search_frame.c. `near` is a point in the camera's frame around which to crop, or NULL. `instances` may be NULL. */
percept_status search_frame_prepare(percept_job *job, const percept_frame *input, const frame_instances *instances,
                                    const percept_object *object, const vec3 *near, search_frame *frame);

/* gradients.c. Adds the normals, colours and edges. */
percept_status search_frame_differentiate(percept_job *job, const percept_image *image, search_frame *frame);

static inline vec3 search_frame_normal(const search_frame *frame, ptrdiff_t at)
{
    return vec3_scale((vec3){frame->normals[at][0], frame->normals[at][1], frame->normals[at][2]}, 1.0 / UNIT_BYTE);
}

/* Between the normals of two pixels. */
static inline double search_frame_cosine(const search_frame *frame, ptrdiff_t one, ptrdiff_t other)
{
    const int8_t *a = frame->normals[one], *b = frame->normals[other];
    return (a[0] * b[0] + a[1] * b[1] + a[2] * b[2]) * (1.0 / (UNIT_BYTE * UNIT_BYTE));
}

/* How many pixels the object should be across. */
static inline double wanted_pixels(const search_frame *frame)
{
    return frame->is_thin ? THIN_OBJECT_PIXELS : OBJECT_PIXELS;
}

/* How far from the surface a measurement at this z may lie and still be an inlier, in metres. */
static inline double inlier_tolerance(const search_frame *frame, double z)
{
    const sensor_noise *noise = &frame->scene->noise;
    return MAX(MIN_INLIER_TOLERANCE * frame->diameter,
               MAX(INLIER_DEVIATIONS * noise_white(noise, z), INLIER_RIPPLE_DEVIATIONS * noise_total(noise, z)));
}

#endif
