/* A depth frame prepared for one object's search: undistorted, downsampled to what that object needs, and with a role
 * for each pixel. */
#ifndef TASKS_POSE_SEARCH_FRAME_H
#define TASKS_POSE_SEARCH_FRAME_H

#include "geometry/cloud.h"
#include "geometry/plane_sums.h"
#include "geometry/support.h"

enum { MAX_PLANES = 63 };

typedef enum {
    ROLE_OTHER,     /* a hole, the support, outside the mask or roi, or part of an instance already found */
    ROLE_CANDIDATE, /* may be the object */
} pixel_role;

typedef struct {
    percept_camera camera;
    int width, height;
    float *z; /* 0 at a hole */
    uint8_t *roles;
    percept_box candidates;
    bool masked, has_table;               /* which is then the first plane */
    support_plane planes[MAX_PLANES + 1]; /* that the object cannot be part of, from 1 */
    int plane_count;
    uint8_t *plane_of;       /* for each pixel, the one that it lies on, or 0 */
    double range, extent;    /* the candidates' median z, and the diagonal of their box at that z */
    double noise;            /* their deviation from local planes at a z of 1 m; it grows with z squared */
    double tolerance_factor; /* a factor on the inlier tolerance, for an object that differs from its mesh */
} search_frame;

static inline vec3 search_frame_point(const search_frame *frame, int u, int v)
{
    return vec3_scale(pinhole_ray(&frame->camera, u, v), frame->z[(size_t)v * frame->width + u]);
}

/* The index of the pixel that shows a point, or -1. */
static inline ptrdiff_t search_frame_pixel(const search_frame *frame, vec3 point)
{
    double u = frame->camera.fx * point.x / point.z + frame->camera.cx + 0.5;
    double v = frame->camera.fy * point.y / point.z + frame->camera.cy + 0.5;
    bool inside = point.z > 0 && u >= 0 && v >= 0 && u < frame->width && v < frame->height;
    return inside ? (ptrdiff_t)v * frame->width + (ptrdiff_t)u : -1;
}

/* search_frame.c. With too few candidates to measure, `range` is 0. */
percept_status search_frame_prepare(percept_job *job, const percept_frame *input, double diameter, search_frame *frame);

/* The pixels onto which a sphere can project. */
percept_box search_frame_box_around(const search_frame *frame, vec3 centre, double radius);

/* planes.c. Removes the planar patches that are wider than the object from the candidates. Needs the noise. */
percept_status search_frame_remove_planes(percept_job *job, search_frame *frame, double diameter);

/* normals.c */
double search_frame_noise(const search_frame *frame, percept_box box);

/* The candidates in a box, downsampled to voxels, less those with no usable normal. */
percept_status search_frame_sample(percept_job *job, const search_frame *frame, percept_box box, double diameter,
                                   point_cloud *cloud);

#endif
