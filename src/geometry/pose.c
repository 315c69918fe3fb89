#include "geometry/pose.h"

#include "core/error.h"
#include "core/json.h"

/* Allows a quaternion typed with two decimals, such as 0.71,0,0,0.71. */
static const double UNIT_TOLERANCE = 0.01;

static vec3 rotate(percept_quaternion q, vec3 point)
{
    vec3 axis = {q.x, q.y, q.z}, doubled = vec3_scale(vec3_cross(axis, point), 2);
    return vec3_step(vec3_step(point, q.w, doubled), 1, vec3_cross(axis, doubled));
}

/* Of q and -q, which are one rotation, gives the one with w >= 0. */
static percept_quaternion normalised(percept_quaternion q)
{
    double factor = copysign(1, q.w) / sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
    return (percept_quaternion){q.x * factor, q.y * factor, q.z * factor, q.w * factor};
}

percept_vector percept_pose_apply(const percept_pose *pose, percept_vector point)
{
    return vec3_step(rotate(pose->orientation, point), 1, pose->position);
}

percept_pose percept_pose_compose(const percept_pose *b_in_a, const percept_pose *c_in_b)
{
    percept_quaternion p = b_in_a->orientation, q = c_in_b->orientation;
    vec3 p_axis = {p.x, p.y, p.z}, q_axis = {q.x, q.y, q.z};
    vec3 axis = vec3_step(vec3_step(vec3_cross(p_axis, q_axis), p.w, q_axis), q.w, p_axis);
    percept_quaternion product = {axis.x, axis.y, axis.z, p.w * q.w - vec3_dot(p_axis, q_axis)};
    return (percept_pose){percept_pose_apply(b_in_a, c_in_b->position), normalised(product)};
}

percept_quaternion quaternion_from_axes(vec3 x, vec3 y, vec3 z)
{
    /* Each row is the quaternion times four of one of its components; the largest is the best conditioned. */
    percept_quaternion rows[] = {
        {1 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y},
        {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
        {x.z + z.x, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
        {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z},
    };
    double diagonal[] = {rows[0].x, rows[1].y, rows[2].z, rows[3].w};
    int best = 0;
    for (int i = 1; i < 4; i++)
        best = diagonal[i] > diagonal[best] ? i : best;
    return normalised(rows[best]);
}

percept_status pose_from_numbers(const double *numbers, int count, double max_metres, percept_pose *pose,
                                 percept_error *error)
{
    pose->position = (vec3){numbers[0], numbers[1], numbers[2]};
    if (!(vec3_length(pose->position) <= max_metres))
        return FAIL(error, PERCEPT_BAD_OPTION, "the position is %.4g m away, over %g; give metres, not millimetres",
                    vec3_length(pose->position), max_metres);
    vec3 axis = {numbers[3], numbers[4], numbers[5]};
    double angle = vec3_length(axis), w;
    if (count == 6) {
        if (!(angle <= 2 * M_PI + UNIT_TOLERANCE))
            return FAIL(error, PERCEPT_BAD_OPTION, "the rotation vector turns by %.4g; give radians, not degrees",
                        angle);
        axis = vec3_scale(axis, angle > 0 ? sin(angle / 2) / angle : 0);
        w = cos(angle / 2);
    } else {
        w = numbers[6];
        if (!(fabs(hypot(angle, w) - 1) <= UNIT_TOLERANCE))
            return FAIL(error, PERCEPT_BAD_OPTION, "the quaternion has length %.4g; give a unit quaternion",
                        hypot(angle, w));
    }
    pose->orientation = normalised((percept_quaternion){axis.x, axis.y, axis.z, w});
    return PERCEPT_OK;
}

static percept_status parse_orientation(const cJSON *json, double xyzw[4], percept_error *error)
{
    static const char *const components[] = {"x", "y", "z", "w", NULL};
    TRY(json_check_keys(json, components, error));
    for (int i = 0; i < 4; i++)
        TRY(json_number(json, components[i], -1e6, 1e6, &xyzw[i], error));
    return PERCEPT_OK;
}

percept_status pose_from_json(const cJSON *json, double max_metres, percept_pose *pose, percept_error *error)
{
    double numbers[7];
    TRY(json_numbers(json, "position", 3, numbers, error));
    TRY(error_within("orientation", parse_orientation(json_field(json, "orientation"), numbers + 3, error), error));
    return pose_from_numbers(numbers, 7, max_metres, pose, error);
}
