/* Poses as robot controllers write them: a position, and then a rotation. */
#ifndef GEOMETRY_POSE_FORMAT_H
#define GEOMETRY_POSE_FORMAT_H

#include <percept/camera.h>
#include <percept/error.h>

/* A format is an index into these, which end with NULL, or else perceptd's own, that of pose_from_numbers. */
extern const char *const pose_format_names[];
enum { POSE_FORMAT_OWN = -1, POSE_MAX_NUMBERS = 7 };

/* Refuses what pose_from_numbers does, and a list of another length. */
percept_status pose_format_read(int format, const double *numbers, int count, double max_metres, percept_pose *pose,
                                percept_error *error);

/* For an arm's pose in its base, which is never a few millimetres or many metres from it. */
percept_status pose_format_read_arm(int format, const double *numbers, int count, percept_pose *pose,
                                    percept_error *error);

/* The metres in one unit of its positions. */
double pose_format_metres(int format);
/* Its list in words, for a refusal. */
const char *pose_format_form(int format);

/* In a controller's format. Gives the count. In gimbal lock, the last of the three rotations is 0. */
int pose_format_write(int format, const percept_pose *pose, double numbers[POSE_MAX_NUMBERS]);

#endif
