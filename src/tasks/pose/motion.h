/* The motions that a measured surface hardly resists. */
#ifndef TASKS_POSE_MOTION_H
#define TASKS_POSE_MOTION_H

#include "tasks/pose/hypothesis.h"

/* In the camera's frame: a rotation about the constraints' pivot, scaled by the object's radius, and a translation. */
typedef struct {
    vec3 rotation, translation;
} twist;

static inline bool twist_rotates(twist motion)
{
    return vec3_length(motion.rotation) > 0.5 * vec3_length(motion.translation);
}

/* Leaves out rotations about an axis of symmetry. Gives their number. */
int weak_directions(const percept_object *object, const rigid *pose, const pose_constraints *constraints,
                    twist directions[EIGEN_MAX]);

/* The pose after following a twist until the surface has travelled about this far, in metres. */
rigid twist_follow(const percept_object *object, const rigid *pose, vec3 pivot, twist motion, double distance);

#endif
