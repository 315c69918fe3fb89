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

bool shape_is_self_similar(const percept_object *object)
{
    const vec3 axes[] = {object->principal.x, object->principal.y, object->principal.z};
    bool is_self_similar = false;
    for (int i = 0; i < 3; i++) {
        rigid half_rotation = rigid_rotation(vec3_scale(axes[i], M_PI), object->principal.origin);
        is_self_similar |= asymmetry(object, &half_rotation) < SELF_SIMILAR_ASYMMETRY * object->diameter;
    }
    return is_self_similar;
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
    if (declared->discrete_count > PERCEPT_MAX_SYMMETRIES ||
        declared->continuous_count > (int)COUNT_OF(object->free_axes))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "there are too many");
    object->declared = *declared;
    object->symmetries[0] = RIGID_IDENTITY;
    object->symmetry_count = 1;
    object->free_axis_count = 0;
    for (int i = 0; i < declared->discrete_count; i++) {
        rigid *transform = &object->symmetries[object->symmetry_count++];
        *transform = rigid_from_pose(&declared->discrete[i]);
        transform->origin = vec3_subtract(rigid_apply(transform, object->centre), object->centre);
        TRY(check_fit(job, object, transform, "discrete", i + 1));
    }
    for (int i = 0; i < declared->continuous_count; i++) {
        percept_axis *axis = &object->free_axes[object->free_axis_count++];
        if (!(vec3_length(declared->continuous[i].direction) > 0))
            return JOB_FAIL(job, PERCEPT_BAD_OPTION, "continuous number %d has no direction", i + 1);
        *axis = (percept_axis){vec3_unit(declared->continuous[i].direction),
                               vec3_subtract(declared->continuous[i].through, object->centre)};
        rigid transform = rigid_rotation(vec3_scale(axis->direction, ODD_ANGLE), axis->through);
        TRY(check_fit(job, object, &transform, "continuous", i + 1));
    }
    return PERCEPT_OK;
}

/* Rotates the pose about its axis of continuous symmetry until it is nearest to the reference. */
static rigid rotate_about_free_axis(const percept_object *object, const rigid *pose, const rigid *reference)
{
    if (object->free_axis_count == 0)
        return *pose;
    if (object->free_axis_count > 1)
        return (rigid){reference->x, reference->y, reference->z, pose->origin};
    const percept_axis *axis = object->free_axes;
    rigid around = rigid_along(axis->direction, axis->through);
    vec3 wanted = rigid_rotate_back(pose, rigid_rotate(reference, around.y));
    rigid rotation = rigid_rotation(vec3_scale(around.x, atan2(vec3_dot(wanted, around.z), vec3_dot(wanted, around.y))),
                                    axis->through);
    return rigid_compose(pose, &rotation);
}

rigid symmetries_nearest(const percept_object *object, const rigid *pose, const rigid *reference)
{
    rigid best = *pose;
    double most = -INFINITY;
    for (int i = 0; i < object->symmetry_count; i++) {
        rigid equivalent = rigid_compose(pose, &object->symmetries[i]);
        equivalent = rotate_about_free_axis(object, &equivalent, reference);
        double trace = vec3_dot(equivalent.x, reference->x) + vec3_dot(equivalent.y, reference->y) +
                       vec3_dot(equivalent.z, reference->z);
        best = trace > most ? equivalent : best;
        most = MAX(most, trace);
    }
    return best;
}

double pose_distance(const percept_object *object, const rigid *a, const rigid *b)
{
    rigid equivalent = symmetries_nearest(object, b, a);
    rigid here = rigid_compose(a, &object->principal), there = rigid_compose(&equivalent, &object->principal);
    const vec3 gaps[] = {vec3_subtract(here.x, there.x), vec3_subtract(here.y, there.y),
                         vec3_subtract(here.z, there.z)};
    vec3 translation = vec3_subtract(here.origin, there.origin);
    double squares = vec3_dot(translation, translation);
    for (int axis = 0; axis < 3; axis++)
        squares += object->variances[axis] * vec3_dot(gaps[axis], gaps[axis]);
    return sqrt(squares);
}
