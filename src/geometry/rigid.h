/* Rigid transforms as matrices, for loops that apply them to many points. */
#ifndef GEOMETRY_RIGID_H
#define GEOMETRY_RIGID_H

#include "geometry/vector.h"

typedef struct {
    vec3 x, y, z; /* the child's axes in the parent, which are the rotation's columns */
    vec3 origin;
} rigid;

#define RIGID_IDENTITY ((rigid){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}})

static inline vec3 rigid_rotate(const rigid *transform, vec3 direction)
{
    return vec3_step(vec3_step(vec3_scale(transform->x, direction.x), direction.y, transform->y), direction.z,
                     transform->z);
}

static inline vec3 rigid_apply(const rigid *transform, vec3 point)
{
    return vec3_step(rigid_rotate(transform, point), 1, transform->origin);
}

static inline vec3 rigid_rotate_back(const rigid *transform, vec3 direction)
{
    return (vec3){vec3_dot(transform->x, direction), vec3_dot(transform->y, direction),
                  vec3_dot(transform->z, direction)};
}

/* c in a, from b in a and c in b. */
rigid rigid_compose(const rigid *b_in_a, const rigid *c_in_b);
rigid rigid_inverse(const rigid *transform);

/* The rotation by a rotation vector (the axis times the angle in radians) about a line through `pivot`. */
rigid rigid_rotation(vec3 rotation, vec3 pivot);
/* A frame at the origin whose x is this unit vector. */
rigid rigid_along(vec3 x, vec3 origin);

/* The least-squares rotation from one set of vectors to another, given the rows of their cross-covariance. False if it
 * is not unique. */
bool rigid_best_rotation(const vec3 covariance[3], rigid *transform);

rigid rigid_from_pose(const percept_pose *pose);
percept_pose rigid_to_pose(const rigid *transform);

#endif
