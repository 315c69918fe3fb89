#include "geometry/pose_format.h"

#include "core/common.h"
#include "core/error.h"
#include "geometry/pose.h"
#include "geometry/rigid.h"

#define DEGREE (M_PI / 180)

enum { X, Y, Z };
static const double MAX_ARM_METRES = 20, MIN_ARM_METRES = 0.005;
/* The sine of the angle to gimbal lock, below which a quaternion's rounding would decide the angles. */
static const double LOCKED = 1e-5;

typedef struct {
    const char *form;
    double metres, radians; /* in one of its units */
    enum { ROTATION_VECTOR, QUATERNION_W_FIRST, EULER_ANGLES } kind;
    int axes[3];      /* the rotation is the product of one about each, from left to right */
    bool is_reversed; /* the angles are listed from right to left */
} controller_format;

const char *const pose_format_names[] = {"ur",         "rpy",     "abb",      "kuka",   "fanuc", "yaskawa",
                                         "mitsubishi", "staubli", "kawasaki", "doosan", NULL};
static const controller_format formats[COUNT_OF(pose_format_names) - 1] = {
    {"x,y,z in metres and a rotation vector in radians", 1, 1, .kind = ROTATION_VECTOR},
    {"x,y,z in metres and roll,pitch,yaw in radians", 1, 1, EULER_ANGLES, {Z, Y, X}, true},
    {"x,y,z in millimetres and q1,q2,q3,q4", 0.001, 1, .kind = QUATERNION_W_FIRST},
    {"X,Y,Z in millimetres and A,B,C in degrees", 0.001, DEGREE, EULER_ANGLES, {Z, Y, X}, false},
    {"X,Y,Z in millimetres and W,P,R in degrees", 0.001, DEGREE, EULER_ANGLES, {Z, Y, X}, true},
    {"X,Y,Z in millimetres and Rx,Ry,Rz in degrees", 0.001, DEGREE, EULER_ANGLES, {Z, Y, X}, true},
    {"X,Y,Z in millimetres and A,B,C in degrees", 0.001, DEGREE, EULER_ANGLES, {Z, Y, X}, true},
    {"x,y,z in millimetres and rx,ry,rz in degrees", 0.001, DEGREE, EULER_ANGLES, {X, Y, Z}, false},
    {"X,Y,Z in millimetres and O,A,T in degrees", 0.001, DEGREE, EULER_ANGLES, {Z, Y, Z}, false},
    {"X,Y,Z in millimetres and A,B,C in degrees", 0.001, DEGREE, EULER_ANGLES, {Z, Y, Z}, false},
};

double pose_format_metres(int format)
{
    return format == POSE_FORMAT_OWN ? 1 : formats[format].metres;
}

const char *pose_format_form(int format)
{
    return format == POSE_FORMAT_OWN ? "x,y,z,qx,qy,qz,qw or x,y,z,rx,ry,rz" : formats[format].form;
}

static percept_pose rotation_about(int axis, double angle)
{
    double sine = sin(angle / 2);
    return (percept_pose){.orientation = {sine * (axis == X), sine * (axis == Y), sine * (axis == Z), cos(angle / 2)}};
}

percept_status pose_format_read(int format, const double *numbers, int count, double max_metres, percept_pose *pose,
                                percept_error *error)
{
    if (format == POSE_FORMAT_OWN)
        return pose_from_numbers(numbers, count, max_metres, pose, error);
    const controller_format *spec = &formats[format];
    bool is_sound = count == (spec->kind == QUATERNION_W_FIRST ? 7 : 6);
    percept_pose product = {.orientation.w = 1};
    for (int i = 0; is_sound && spec->kind == EULER_ANGLES && i < 3; i++) {
        double angle = numbers[spec->is_reversed ? 5 - i : 3 + i] * spec->radians;
        percept_pose next = rotation_about(spec->axes[i], angle);
        product = percept_pose_compose(&product, &next);
        is_sound = fabs(angle) <= 2 * M_PI + 0.01;
    }
    double own[POSE_MAX_NUMBERS] = {numbers[0] * spec->metres, numbers[1] * spec->metres, numbers[2] * spec->metres};
    if (!is_sound || !(vec3_length(vec3_from(own)) <= max_metres))
        return FAIL(error, PERCEPT_BAD_OPTION, "a pose in the format %s is %s, within %g m and a whole turn",
                    pose_format_names[format], spec->form, max_metres);
    percept_quaternion q = spec->kind == EULER_ANGLES ? product.orientation
                           : spec->kind == ROTATION_VECTOR
                               ? (percept_quaternion){numbers[3], numbers[4], numbers[5], 0}
                               : (percept_quaternion){numbers[4], numbers[5], numbers[6], numbers[3]};
    return pose_from_numbers((double[]){own[0], own[1], own[2], q.x, q.y, q.z, q.w},
                             spec->kind == ROTATION_VECTOR ? 6 : 7, max_metres, pose, error);
}

percept_status pose_format_read_arm(int format, const double *numbers, int count, percept_pose *pose,
                                    percept_error *error)
{
    TRY(pose_format_read(format, numbers, count, MAX_ARM_METRES, pose, error));
    double distance = vec3_length(pose->position);
    if (format != POSE_FORMAT_OWN && formats[format].metres < 1 && distance > 0 && distance < MIN_ARM_METRES)
        return FAIL(error, PERCEPT_BAD_OPTION,
                    "the position is %.3g mm from the base; the format %s is in millimetres, not metres",
                    1000 * distance, pose_format_names[format]);
    return PERCEPT_OK;
}

static double entry(const rigid *rotation, int row, int column)
{
    vec3 axis = column == X ? rotation->x : column == Y ? rotation->y : rotation->z;
    return row == X ? axis.x : row == Y ? axis.y : axis.z;
}

/* Takes the last rotation out before it reads the other two. Near gimbal lock they then make up for any error in it. */
static void euler_angles(const percept_pose *pose, const int axes[3], double angles[3])
{
    int i = axes[0], j = axes[1], k = 3 - i - j;
    double parity = j == (i + 1) % 3 ? 1 : -1;
    rigid whole = rigid_from_pose(pose);
    double sine = axes[2] == k ? -parity * entry(&whole, i, j) : entry(&whole, i, j);
    double cosine = axes[2] == k ? entry(&whole, i, i) : parity * entry(&whole, i, k);
    angles[2] = hypot(sine, cosine) < LOCKED ? 0 : atan2(sine, cosine);
    percept_pose back = rotation_about(axes[2], -angles[2]), first_two = percept_pose_compose(pose, &back);
    rigid rest = rigid_from_pose(&first_two);
    angles[0] = atan2(parity * entry(&rest, k, j), entry(&rest, j, j));
    double middle_sine = parity * entry(&rest, i, k), middle_cosine = entry(&rest, i, i);
    /* Controllers want the middle angle from -90 to 90 degrees or, with a repeated axis, from 0 to 180. */
    angles[1] = axes[2] == k ? atan2(middle_sine, fabs(middle_cosine)) : atan2(fabs(middle_sine), middle_cosine);
}

int pose_format_write(int format, const percept_pose *pose, double numbers[POSE_MAX_NUMBERS])
{
    const controller_format *spec = &formats[format];
    percept_pose unit = percept_pose_compose(&(percept_pose){.orientation.w = 1}, pose);
    percept_quaternion q = unit.orientation;
    const double position[] = {unit.position.x, unit.position.y, unit.position.z}, axis[] = {q.x, q.y, q.z};
    double length = vec3_length(vec3_from(axis)), angles[3] = {0};
    if (spec->kind == EULER_ANGLES)
        euler_angles(&unit, spec->axes, angles);
    numbers[3] = q.w;
    for (int i = 0; i < 3; i++) {
        numbers[i] = position[i] / spec->metres;
        if (spec->kind == QUATERNION_W_FIRST)
            numbers[4 + i] = axis[i];
        else if (spec->kind == ROTATION_VECTOR)
            numbers[3 + i] = length > 0 ? axis[i] / length * 2 * atan2(length, q.w) : 0;
        else
            numbers[3 + i] = angles[spec->is_reversed ? 2 - i : i] / spec->radians;
    }
    return spec->kind == QUATERNION_W_FIRST ? 7 : 6;
}
