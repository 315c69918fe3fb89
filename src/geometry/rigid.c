#include "geometry/rigid.h"

#include "geometry/eigen.h"
#include "geometry/pose.h"

rigid rigid_compose(const rigid *b_in_a, const rigid *c_in_b)
{
    return (rigid){rigid_rotate(b_in_a, c_in_b->x), rigid_rotate(b_in_a, c_in_b->y), rigid_rotate(b_in_a, c_in_b->z),
                   rigid_apply(b_in_a, c_in_b->origin)};
}

rigid rigid_inverse(const rigid *transform)
{
    return (rigid){{transform->x.x, transform->y.x, transform->z.x},
                   {transform->x.y, transform->y.y, transform->z.y},
                   {transform->x.z, transform->y.z, transform->z.z},
                   vec3_scale(rigid_rotate_back(transform, transform->origin), -1)};
}

rigid rigid_rotation(vec3 rotation, vec3 pivot)
{
    double angle = vec3_length(rotation);
    vec3 axis = vec3_scale(rotation, angle > 0 ? sin(angle / 2) / angle : 0);
    rigid transform = rigid_from_pose(&(percept_pose){.orientation = {axis.x, axis.y, axis.z, cos(angle / 2)}});
    transform.origin = vec3_subtract(pivot, rigid_rotate(&transform, pivot));
    return transform;
}

rigid rigid_along(vec3 x, vec3 origin)
{
    vec3 y = vec3_unit(vec3_cross(x, fabs(x.x) < 0.7 ? (vec3){1, 0, 0} : (vec3){0, 1, 0}));
    return (rigid){x, y, vec3_cross(x, y), origin};
}

/* Horn's closed form: the quaternion is the first eigenvector of a 4x4 matrix. */
bool rigid_best_rotation(const vec3 covariance[3], rigid *transform)
{
    vec3 x = covariance[0], y = covariance[1], z = covariance[2];
    double matrix[EIGEN_MAX][EIGEN_MAX] = {
        {x.x + y.y + z.z, y.z - z.y, z.x - x.z, x.y - y.x},
        {0, x.x - y.y - z.z, x.y + y.x, z.x + x.z},
        {0, 0, y.y - x.x - z.z, y.z + z.y},
        {0, 0, 0, z.z - x.x - y.y},
    };
    eigen_system system = eigen_solve(4, matrix);
    const double *q = system.vectors[0];
    *transform = rigid_from_pose(&(percept_pose){.orientation = {q[1], q[2], q[3], q[0]}});
    return system.values[0] - system.values[1] > 1e-9 * system.values[0];
}

rigid rigid_from_pose(const percept_pose *pose)
{
    percept_pose rotation = {.orientation = pose->orientation};
    return (rigid){percept_pose_apply(&rotation, (vec3){1, 0, 0}), percept_pose_apply(&rotation, (vec3){0, 1, 0}),
                   percept_pose_apply(&rotation, (vec3){0, 0, 1}), pose->position};
}

percept_pose rigid_to_pose(const rigid *transform)
{
    return (percept_pose){transform->origin, quaternion_from_axes(transform->x, transform->y, transform->z)};
}
