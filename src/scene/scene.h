/* One frame as every task sees it. It is always of the whole frame: a roi or a mask says where answers may lie, and
 * hides neither an obstacle nor the floor. Each part is computed when it is first asked for. */
#ifndef SCENE_SCENE_H
#define SCENE_SCENE_H

#include "scene/planes.h"

#include <percept/scene.h>

/* Each needs those before it. */
typedef enum { SCENE_NOTHING, SCENE_POINTS, SCENE_NOISE, SCENE_PLANES, SCENE_SUPPORT } scene_part;

/* Unless it is seen, the support's plane is square to `up` and goes through the lowest points. */
typedef enum {
    SUPPORT_NONE,   /* most of the frame is holes, as in depth that was cut out round an object */
    SUPPORT_HIDDEN, /* things cover it, as in a full bin */
    SUPPORT_SEEN,
} support_kind;

/* The surface that things stand on. */
typedef struct {
    plane plane;
    double white, ripple; /* standard deviations of the heights of the points on it, in metres */
    support_kind kind;
} support_plane;

static inline double support_noise(const support_plane *support)
{
    return hypot(support->white, support->ripple);
}

struct percept_scene {
    scene_part computed;
    vec3 given_up;      /* in the camera's frame, or all 0 */
    bool trusts_up;     /* the caller said it; a robot's +z is only likely */
    depth_view view;    /* SCENE_POINTS */
    sensor_noise noise; /* SCENE_NOISE, like the next */
    coarse_cloud cloud;
    plane_set planes;                 /* SCENE_PLANES */
    support_plane support;            /* SCENE_SUPPORT */
    struct kept_instances *instances; /* model/instances.c fills it, so that the scene needs no model */
    struct kept_container *container; /* scene_container fills it */
};

/* The scene of a checked frame with depth, computed at least as far as `part`. It is the frame's own, if it has one. */
percept_status scene_of(percept_job *job, const percept_frame *frame, scene_part part, const percept_scene **scene);

/* Where answers may lie: the roi, or the whole of a frame with depth. */
static inline percept_box frame_region(const percept_frame *frame)
{
    return frame->roi.width > 0 ? frame->roi : (percept_box){0, 0, frame->depth.width, frame->depth.height};
}

#endif
