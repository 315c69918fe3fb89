/* The flat patches of a frame: tables, floors, walls, and the larger faces of objects. */
#ifndef SCENE_PLANES_H
#define SCENE_PLANES_H

#include "scene/edges.h"
#include "scene/tuning.h"

enum { MAX_PLANES = 255 };

typedef struct {
    vec3 normal;   /* of unit length, on the camera's side */
    double offset; /* the camera's height above the plane */
} plane;

static inline double height_above(const plane *surface, vec3 point)
{
    return vec3_dot(surface->normal, point) + surface->offset;
}

/* From the a, b and c of plane_sums, fitted to x / z, y / z and 1 / z. */
static inline plane plane_from_inverse_depth(vec3 abc)
{
    return (plane){vec3_scale(vec3_unit(abc), -1), 1 / vec3_length(abc)};
}

/* How far from a plane a point at this z may be measured and still lie on it. */
static inline double plane_tolerance(const sensor_noise *noise, double z)
{
    return MAX(PLANE_DEVIATIONS * noise_total(noise, z), MIN_PLANE_TOLERANCE * z);
}

typedef struct {
    plane plane;
    percept_box box;
    double area, extent; /* in square metres, and the metres between its far ends */
} planar_patch;

typedef struct {
    planar_patch patches[MAX_PLANES + 1]; /* from 1 */
    int count;
    uint8_t *labels; /* for each cell of the coarse cloud, its patch or 0 */
} plane_set;

percept_status planes_find(percept_job *job, const coarse_cloud *cloud, const sensor_noise *noise, plane_set *planes);

/* The patches of the four cells around a pixel, on any of which it may lie. */
static inline void planes_around(const coarse_cloud *cloud, const plane_set *planes, int u, int v, uint8_t labels[4])
{
    for (int i = 0, column = u / cloud->step, row = v / cloud->step; i < 4; i++)
        labels[i] =
            planes
                ->labels[MIN(row + i / 2, cloud->rows - 1) * cloud->columns + MIN(column + i % 2, cloud->columns - 1)];
}

#endif
