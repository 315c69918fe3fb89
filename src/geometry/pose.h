#ifndef GEOMETRY_POSE_H
#define GEOMETRY_POSE_H

#include "geometry/vector.h"

#include <cJSON.h>
#include <percept/error.h>

/* The rotation that takes the unit axes to these, which are orthonormal and right-handed. */
percept_quaternion quaternion_from_axes(vec3 x, vec3 y, vec3 z);

/* From x,y,z,qx,qy,qz,qw, or x,y,z and a rotation vector. Refuses what cannot be a rotation, and a
 * position farther than `max_metres`, which usually means millimetres. */
percept_status pose_from_numbers(const double *numbers, int count, double max_metres, percept_pose *pose,
                                 percept_error *error);
/* The same, from an object's `position` and `orientation`. */
percept_status pose_from_json(const cJSON *json, double max_metres, percept_pose *pose, percept_error *error);

#endif
