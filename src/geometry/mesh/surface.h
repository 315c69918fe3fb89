/* From a mesh of any quality to what a depth camera can see of it. */
#ifndef GEOMETRY_MESH_SURFACE_H
#define GEOMETRY_MESH_SURFACE_H

#include "geometry/cloud.h"

#include <percept/object.h>

#define GOLDEN_ANGLE (M_PI * (3 - sqrt(5))) /* whose multiples spread evenly round a circle */

/* One of `count` unit vectors that spiral evenly over a sphere. */
vec3 sphere_direction(int index, int count);

/* A camera at this distance from the origin, which it looks at along a unit vector. */
rigid camera_looking_along(vec3 direction, double distance);

/* Surfels on all that can be seen from outside, whatever lies within and however the triangles face. The mesh lies
 * within `radius` of its origin. */
percept_status surface_sample(percept_job *job, const percept_mesh *mesh, double radius, double spacing,
                              point_cloud *cloud);

#endif
