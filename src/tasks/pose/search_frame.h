/* A depth frame prepared for one object's search: undistorted, downsampled to what that object needs, and with a role
 * for each pixel. */
#ifndef TASKS_POSE_SEARCH_FRAME_H
#define TASKS_POSE_SEARCH_FRAME_H

#include "geometry/cloud.h"
#include "scene/scene.h"

typedef enum {
    ROLE_OTHER,     /* a hole, the support, outside the mask or roi, or part of an instance already found */
    ROLE_CANDIDATE, /* may be the object */
} pixel_role;

typedef struct {
    const percept_scene *scene;
    depth_view view;
    uint32_t *sources; /* for each pixel, the scene's */
    uint8_t *roles;
    percept_box candidates;
    bool masked, has_table;       /* which is then the first plane */
    plane planes[MAX_PLANES + 1]; /* that the object cannot be part of, from 1 */
    int plane_count;
    uint8_t *plane_of;       /* for each pixel, the one that it lies on, or 0 */
    double range, extent;    /* the candidates' median z, and the diagonal of their box at that z */
    double tolerance_factor; /* a factor on the inlier tolerance, for an object that differs from its mesh */
} search_frame;

/* search_frame.c. With too few candidates to measure, `range` is 0. */
percept_status search_frame_prepare(percept_job *job, const percept_frame *input, double diameter, search_frame *frame);

/* The pixels onto which a sphere can project. */
percept_box search_frame_box_around(const search_frame *frame, vec3 centre, double radius);

/* Removes the planar patches that are wider than the object from the candidates. A real desk has many: boards, books,
 * walls and the floor. */
void search_frame_remove_planes(search_frame *frame, double diameter);

/* sampling.c. The candidates in a box, downsampled to voxels, less those with no usable normal. */
percept_status search_frame_sample(percept_job *job, const search_frame *frame, percept_box box, double diameter,
                                   point_cloud *cloud);

#endif
