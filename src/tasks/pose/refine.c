/* Coarse and fine point-to-plane ICP for a hypothesis, and the weakly constrained directions of its Hessian. */
#include "tasks/pose/hypothesis.h"

#include "core/common.h"

/* At most `most` of the measured points, evenly chosen from those in the object's bounding box. */
static point_cloud points_near(const pose_workspace *workspace, const rigid *pose, double margin, int most)
{
    vec3 half = vec3_step((vec3){margin, margin, margin}, 0.5, workspace->object->size);
    double max_squared = (workspace->object->radius + margin) * (workspace->object->radius + margin);
    int count = 0, step = 1, inside = 0;
    for (const surfel *item = workspace->cloud->surfels; item < workspace->cloud->surfels + workspace->cloud->count;
         item++) {
        vec3 gap = vec3_subtract(item->point, pose->origin);
        if (vec3_dot(gap, gap) > max_squared)
            continue;
        gap = rigid_rotate_back(pose, gap);
        if (fabs(gap.x) > half.x || fabs(gap.y) > half.y || fabs(gap.z) > half.z || (inside++ & (step - 1)))
            continue;
        workspace->nearby[count++] = *item;
        if (count < ICP_MAX_POINTS)
            continue;
        for (count = 0, step *= 2; count < ICP_MAX_POINTS / 2; count++)
            workspace->nearby[count] = workspace->nearby[2 * count];
    }
    for (int i = 0; count > most && i < most; i++)
        workspace->nearby[i] = workspace->nearby[(int64_t)i * count / most];
    return (point_cloud){workspace->nearby, MIN(count, most)};
}

bool hypothesis_coarse_icp(const pose_workspace *workspace, pose_hypothesis *hypothesis)
{
    const percept_object *object = workspace->object;
    double tolerance = inlier_tolerance(workspace, hypothesis->pose.origin.z),
           max_distance = MAX(COARSE_ICP_DISTANCE * object->diameter, 2 * tolerance);
    icp_settings settings = {true,           max_distance,    1.4 * tolerance,      COARSE_SPACING * object->diameter,
                             object->radius, 0.1 * tolerance, COARSE_ICP_ITERATIONS};
    point_cloud points = points_near(workspace, &hypothesis->pose, max_distance,
                                     workspace->frame->masked ? COARSE_ICP_POINTS : 2 * COARSE_ICP_POINTS);
    return icp_align(&object->coarse, &points, &settings, &hypothesis->pose, &hypothesis->icp);
}

bool hypothesis_fine_icp(const pose_workspace *workspace, pose_hypothesis *hypothesis)
{
    const percept_object *object = workspace->object;
    double tolerance = inlier_tolerance(workspace, hypothesis->pose.origin.z);
    icp_settings settings = {true,           1.6 * tolerance,  1.2 * tolerance,    FINE_SPACING * object->diameter,
                             object->radius, 0.03 * tolerance, FINE_ICP_ITERATIONS};
    point_cloud points = points_near(workspace, &hypothesis->pose, settings.max_distance, FINE_ICP_POINTS);
    return icp_align(&object->fine, &points, &settings, &hypothesis->pose, &hypothesis->icp);
}

static bool is_about_free_axis(const percept_object *object, vec3 rotation)
{
    return object->free_axis_count > 1 ||
           (object->free_axis_count == 1 && fabs(vec3_dot(vec3_unit(rotation), object->free_axes[0].direction)) > 0.95);
}

int hypothesis_weak_directions(const percept_object *object, const pose_hypothesis *hypothesis,
                               twist directions[EIGEN_MAX])
{
    const eigen_system *hessian = &hypothesis->icp.hessian;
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
        if (!twist_rotates(motion) || !is_about_free_axis(object, motion.rotation))
            directions[count++] = motion;
    }
    return count;
}

rigid twist_follow(const percept_object *object, const pose_hypothesis *hypothesis, twist motion, double distance)
{
    if (!twist_rotates(motion))
        return (rigid){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, vec3_scale(vec3_unit(motion.translation), distance)};
    /* A rotation and a translation across its axis make one rotation about a parallel axis. */
    vec3 rotation = vec3_scale(motion.rotation, 1 / object->radius);
    vec3 through =
        vec3_step(hypothesis->icp.pivot, 1 / vec3_dot(rotation, rotation), vec3_cross(rotation, motion.translation));
    rigid radian = rigid_rotation(vec3_unit(rotation), through), identity = RIGID_IDENTITY;
    double per_radian = MAX(pose_distance(object, &identity, &radian), 1e-9);
    return rigid_rotation(vec3_scale(vec3_unit(rotation), CLAMP(distance / per_radian, -M_PI_2, M_PI_2)), through);
}
