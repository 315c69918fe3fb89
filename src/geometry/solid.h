/* Cuboids, cylinders and meshes, ready for distance queries. */
#ifndef GEOMETRY_SOLID_H
#define GEOMETRY_SOLID_H

#include "geometry/mesh/triangle_tree.h"
#include "geometry/rigid.h"

#include <percept/gripper.h>

typedef struct {
    percept_solid_kind kind;
    rigid pose;                /* of its centre */
    vec3 half;                 /* the sides of its bounding cuboid */
    const triangle_tree *tree; /* of a mesh, about that centre */
} solid;

static inline solid solid_cuboid(rigid pose, vec3 size)
{
    return (solid){PERCEPT_CUBOID, pose, .half = vec3_scale(size, 0.5)};
}

percept_status solid_check(const percept_solid *described, percept_error *error);

/* Of a checked one. A mesh's tree belongs to the job. */
percept_status solid_create(percept_job *job, const percept_solid *described, solid *made);

/* For a mesh that is placed by its own frame, and not by its centre. */
percept_status solid_from_mesh(percept_job *job, const percept_mesh *mesh, const rigid *pose, solid *made);

/* One of the 8 corners of a cuboid at the origin. */
static inline vec3 cuboid_corner(vec3 half, int index)
{
    return (vec3){index & 1 ? half.x : -half.x, index & 2 ? half.y : -half.y, index & 4 ? half.z : -half.z};
}

/* Widens an axis-aligned box until it holds a cuboid at a pose. */
void cuboid_extend_bounds(const rigid *pose, vec3 half, vec3 *low, vec3 *high);

/* The next two take points in the solid's own frame. `hint` is a triangle, kept from call to call; start it at 0. */

/* Whether a point is inside, or within `margin` of it. A negative margin asks for that depth. */
bool solid_is_near(const solid *shape, vec3 point, double margin, uint32_t *hint);

/* The least signed distance along a segment, or at least `limit`. The search may end at one under `enough`. A segment
 * must cross a mesh's surface to count as inside it, and its depth there is sampled. */
double solid_segment_distance(const solid *shape, vec3 start, vec3 end, double enough, double limit, uint32_t *hint);

#endif
