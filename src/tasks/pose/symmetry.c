#include "tasks/pose/object.h"

#include "core/job.h"

/* An angle that is no simple fraction of a turn, which only a round surface survives. */
static const double ODD_ANGLE = 2.4;

/* How far a transform takes the surface off itself, on average, in metres. */
static double asymmetry(const percept_object *object, const rigid *transform)
{
    double mean = 0;
    for (int i = 0; i < object->sparse.count; i++) {
        vec3 point = rigid_apply(transform, object->sparse.surfels[i].point);
        int nearest = kd_tree_nearest(&object->fine, point, NULL, object->diameter, -1);
        double distance = nearest < 0 ? object->diameter
                                      : vec3_length(vec3_subtract(point, object->fine.cloud.surfels[nearest].point));
        mean += distance / object->sparse.count;
    }
    return mean;
}

void symmetry_group_set(const percept_symmetries *symmetries, vec3 centre, symmetry_group *group)
{
    group->transforms[0] = RIGID_IDENTITY;
    group->count = symmetries->discrete_count + 1;
    group->axis_count = symmetries->continuous_count;
    for (int i = 1; i < group->count; i++) {
        group->transforms[i] = rigid_from_pose(&symmetries->discrete[i - 1]);
        group->transforms[i].origin = vec3_subtract(rigid_apply(&group->transforms[i], centre), centre);
    }
    for (int i = 0; i < group->axis_count; i++)
        group->axes[i] = (percept_axis){vec3_unit(symmetries->continuous[i].direction),
                                        vec3_subtract(symmetries->continuous[i].through, centre)};
}

static percept_status check_fit(percept_job *job, const percept_object *object, const rigid *transform,
                                const char *kind, int number)
{
    double mean = asymmetry(object, transform);
    if (!(mean <= MAX_MEAN_ASYMMETRY * object->diameter))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION,
                        "%s number %d moves the surface %.3g m off itself on average; check its axis, and that its "
                        "offset is in the mesh's unit and frame",
                        kind, number, mean);
    return PERCEPT_OK;
}

percept_status symmetries_adopt(percept_job *job, const percept_symmetries *declared, percept_object *object)
{
    symmetry_group *group = &object->symmetries;
    if (declared->discrete_count > PERCEPT_MAX_SYMMETRIES || declared->continuous_count > (int)COUNT_OF(group->axes))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "there are too many");
    object->declared = *declared;
    symmetry_group_set(declared, object->centre, group);
    for (int i = 1; i < group->count; i++)
        TRY(check_fit(job, object, &group->transforms[i], "discrete", i));
    for (int i = 0; i < group->axis_count; i++) {
        if (!(vec3_length(declared->continuous[i].direction) > 0))
            return JOB_FAIL(job, PERCEPT_BAD_OPTION, "continuous number %d has no direction", i + 1);
        rigid transform = rigid_rotation(vec3_scale(group->axes[i].direction, ODD_ANGLE), group->axes[i].through);
        TRY(check_fit(job, object, &transform, "continuous", i + 1));
    }
    return PERCEPT_OK;
}

/* Rotates a surfel about an axis into a fixed plane through that axis. */
static surfel on_meridian(const percept_axis *axis, surfel item)
{
    rigid around = rigid_along(axis->direction, axis->through);
    vec3 local = rigid_rotate_back(&around, vec3_subtract(item.point, axis->through));
    rigid turn = rigid_rotation(vec3_scale(axis->direction, -atan2(local.z, local.y)), axis->through);
    return (surfel){rigid_apply(&turn, item.point), rigid_rotate(&turn, item.normal)};
}

static bool reaches_any(const symmetry_group *group, surfel item, const surfel *kept, int count, double distance)
{
    for (int i = group->axis_count ? 0 : 1; i < group->count; i++) {
        surfel moved = {rigid_apply(&group->transforms[i], item.point),
                        rigid_rotate(&group->transforms[i], item.normal)};
        moved = group->axis_count ? on_meridian(group->axes, moved) : moved;
        for (const surfel *other = kept; other < kept + count; other++) {
            surfel target = group->axis_count ? on_meridian(group->axes, *other) : *other;
            if (vec3_dot(moved.normal, target.normal) > 0.9 &&
                vec3_length(vec3_subtract(moved.point, target.point)) < distance / (1 + group->axis_count))
                return true;
        }
    }
    return false;
}

int symmetries_sort_surfels(const symmetry_group *group, const point_cloud *cloud, double distance)
{
    int kept = 0;
    for (surfel *item = cloud->surfels; item < cloud->surfels + cloud->count; item++) {
        surfel own = *item;
        if (reaches_any(group, own, cloud->surfels, kept, distance))
            continue;
        *item = cloud->surfels[kept];
        cloud->surfels[kept++] = own;
    }
    return kept;
}

/* Rotates the pose about its axis of continuous symmetry until it is nearest to the reference. */
static rigid rotate_about_free_axis(const symmetry_group *group, const rigid *pose, const rigid *reference)
{
    if (group->axis_count == 0)
        return *pose;
    if (group->axis_count > 1)
        return (rigid){reference->x, reference->y, reference->z, pose->origin};
    const percept_axis *axis = group->axes;
    rigid around = rigid_along(axis->direction, axis->through);
    vec3 wanted = rigid_rotate_back(pose, rigid_rotate(reference, around.y));
    rigid rotation = rigid_rotation(vec3_scale(around.x, atan2(vec3_dot(wanted, around.z), vec3_dot(wanted, around.y))),
                                    axis->through);
    return rigid_compose(pose, &rotation);
}

rigid symmetries_nearest(const symmetry_group *group, const rigid *pose, const rigid *reference)
{
    rigid best = *pose;
    double most = -INFINITY;
    for (int i = 0; i < group->count; i++) {
        rigid equivalent = rigid_compose(pose, &group->transforms[i]);
        equivalent = rotate_about_free_axis(group, &equivalent, reference);
        double trace = vec3_dot(equivalent.x, reference->x) + vec3_dot(equivalent.y, reference->y) +
                       vec3_dot(equivalent.z, reference->z);
        best = trace > most ? equivalent : best;
        most = MAX(most, trace);
    }
    return best;
}

double pose_distance(const percept_object *object, const symmetry_group *group, const rigid *a, const rigid *b)
{
    rigid equivalent = symmetries_nearest(group, b, a);
    rigid here = rigid_compose(a, &object->principal), there = rigid_compose(&equivalent, &object->principal);
    const vec3 gaps[] = {vec3_subtract(here.x, there.x), vec3_subtract(here.y, there.y),
                         vec3_subtract(here.z, there.z)};
    vec3 translation = vec3_subtract(here.origin, there.origin);
    double squares = vec3_dot(translation, translation);
    for (int axis = 0; axis < 3; axis++)
        squares += object->variances[axis] * vec3_dot(gaps[axis], gaps[axis]);
    return sqrt(squares);
}

/* A symmetry leaves the centroid where it is, and an axis of revolution on itself. */
bool poses_within(const percept_object *object, const symmetry_group *group, const rigid *a, const rigid *b,
                  double limit)
{
    vec3 gap = vec3_subtract(rigid_apply(a, object->principal.origin), rigid_apply(b, object->principal.origin));
    double left = limit * limit - vec3_dot(gap, gap);
    if (left > 0 && group->axis_count == 1) {
        double cosine = vec3_dot(rigid_rotate(a, group->axes->direction), rigid_rotate(b, group->axes->direction));
        left -= 2 * object->variances[2] * (1 - fabs(cosine));
    }
    return left > 0 && pose_distance(object, group, a, b) < limit;
}
