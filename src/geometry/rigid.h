/* Poses as matrices, for loops that apply them to many points. */
#ifndef GEOMETRY_RIGID_H
#define GEOMETRY_RIGID_H

#include "geometry/vector.h"

typedef struct {
    vec3 x, y, z; /* the child's axes in the parent, which are the rotation's columns */
    vec3 origin;
} rigid;

#define RIGID_IDENTITY ((rigid){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}})

static inline vec3 rigid_rotate(const rigid *move, vec3 direction)
{
    return vec3_step(vec3_step(vec3_scale(move->x, direction.x), direction.y, move->y), direction.z, move->z);
}

static inline vec3 rigid_apply(const rigid *move, vec3 point)
{
    return vec3_step(rigid_rotate(move, point), 1, move->origin);
}

static inline vec3 rigid_rotate_back(const rigid *move, vec3 direction)
{
    return (vec3){vec3_dot(move->x, direction), vec3_dot(move->y, direction), vec3_dot(move->z, direction)};
}

/* c in a, from b in a and c in b. */
rigid rigid_compose(const rigid *b_in_a, const rigid *c_in_b);
rigid rigid_inverse(const rigid *move);

/* Turns by the vector's length about its direction, through `pivot`. */
rigid rigid_rotation(vec3 turn, vec3 pivot);
/* A frame at the origin whose x is this unit vector. */
rigid rigid_along(vec3 x, vec3 origin);

/* The turn that best takes vectors to their partners, from the sums of the partners weighted by each vector's x, y and
 * z. False if more than one does. */
bool rigid_best_rotation(const vec3 products[3], rigid *move);

rigid rigid_from_pose(const percept_pose *pose);
percept_pose rigid_to_pose(const rigid *move);

#endif
