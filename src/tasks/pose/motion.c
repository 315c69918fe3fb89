#include "tasks/pose/motion.h"

static bool is_about_free_axis(const symmetry_group *group, vec3 rotation)
{
    return group->axis_count > 1 ||
           (group->axis_count == 1 && fabs(vec3_dot(vec3_unit(rotation), group->axes[0].direction)) > 0.95);
}

int weak_directions(const percept_object *object, const rigid *pose, const pose_constraints *constraints,
                    twist directions[EIGEN_MAX])
{
    const eigen_system *hessian = &constraints->hessian;
    int weak = 0, count = 0;
    while (weak < EIGEN_MAX && hessian->values[EIGEN_MAX - 1 - weak] < WEAK_EIGENVALUE)
        weak++;
    /* Eigenvectors with equal eigenvalues come mixed. Diagonalising their rotational parts separates the rotations from
     * the pure translations. */
    const double(*vectors)[EIGEN_MAX] = hessian->vectors + EIGEN_MAX - weak;
    double rotational[EIGEN_MAX][EIGEN_MAX] = {{0}};
    for (int i = 0; i < weak; i++) {
        for (int j = i; j < weak; j++)
            rotational[i][j] = vec3_dot(vec3_from(vectors[i]), vec3_from(vectors[j]));
    }
    eigen_system separated = eigen_solve(weak, rotational);
    for (int k = 0; k < weak; k++) {
        twist motion = {0};
        for (int i = 0; i < weak; i++) {
            motion.rotation = vec3_step(motion.rotation, separated.vectors[k][i], vec3_from(vectors[i]));
            motion.translation = vec3_step(motion.translation, separated.vectors[k][i], vec3_from(vectors[i] + 3));
        }
        if (!twist_rotates(motion) ||
            !is_about_free_axis(&object->symmetries, rigid_rotate_back(pose, motion.rotation)))
            directions[count++] = motion;
    }
    return count;
}

rigid twist_follow(const percept_object *object, const rigid *pose, vec3 pivot, twist motion, double distance)
{
    if (!twist_rotates(motion))
        return (rigid){pose->x, pose->y, pose->z, vec3_step(pose->origin, distance, vec3_unit(motion.translation))};
    /* A rotation and a translation across its axis make one rotation about a parallel axis. */
    vec3 rotation = vec3_scale(motion.rotation, 1 / object->radius);
    vec3 through = vec3_step(pivot, 1 / vec3_dot(rotation, rotation), vec3_cross(rotation, motion.translation));
    rigid radian = rigid_rotation(vec3_unit(rotation), through), moved = rigid_compose(&radian, pose);
    double per_radian = MAX(pose_distance(object, &object->symmetries, pose, &moved), 1e-9);
    rigid turn =
        rigid_rotation(vec3_scale(vec3_unit(rotation), CLAMP(distance / per_radian, -M_PI_2, M_PI_2)), through);
    return rigid_compose(&turn, pose);
}
