/* A depth frame made ready for one object: undistorted, no finer than that object needs, and sorted by role. */
#ifndef TASKS_POSE_SCENE_H
#define TASKS_POSE_SCENE_H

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
    uint8_t *plane_of;    /* for each pixel, the one that it lies on, or 0 */
    double range, extent; /* the candidates' median z, and the diagonal of their box at that z */
    double noise;         /* their deviation from local planes at a z of 1 m; it grows with z squared */
    double leniency;      /* a factor on how far the object may differ from its mesh */
} pose_scene;

static inline vec3 scene_point(const pose_scene *scene, int u, int v)
{
    return vec3_scale(pinhole_ray(&scene->camera, u, v), scene->z[(size_t)v * scene->width + u]);
}

/* The index of the pixel that shows a point, or -1. */
static inline ptrdiff_t scene_pixel(const pose_scene *scene, vec3 point)
{
    double u = scene->camera.fx * point.x / point.z + scene->camera.cx + 0.5;
    double v = scene->camera.fy * point.y / point.z + scene->camera.cy + 0.5;
    bool inside = point.z > 0 && u >= 0 && v >= 0 && u < scene->width && v < scene->height;
    return inside ? (ptrdiff_t)v * scene->width + (ptrdiff_t)u : -1;
}

/* scene.c. With too few candidates to measure, `range` is 0. */
percept_status scene_prepare(percept_job *job, const percept_frame *frame, double diameter, pose_scene *scene);

/* The pixels that can show a ball. */
percept_box scene_box_around(const pose_scene *scene, vec3 centre, double radius);

/* planes.c. Dismisses the flat patches that are wider than the object. Needs the noise. */
percept_status scene_dismiss_planes(percept_job *job, pose_scene *scene, double diameter);

/* normals.c */
double scene_measure_noise(const pose_scene *scene, percept_box box);

/* The candidates in a box, evenly spaced, less those with no usable normal. */
percept_status scene_sample(percept_job *job, const pose_scene *scene, percept_box box, double diameter,
                            point_cloud *cloud);

#endif
