#ifndef GEOMETRY_INTRINSICS_H
#define GEOMETRY_INTRINSICS_H

#include <percept/camera.h>
#include <percept/error.h>

/* Refuses a camera that cannot belong to a picture of this size and, unless it is `cropped`, one that looks like a
 * slip. */
percept_status intrinsics_check(const percept_camera *camera, int width, int height, percept_error *error);

/* Whether only `cropped` makes them acceptable. */
bool intrinsics_are_unusual(const percept_camera *camera, int width, int height);

#endif
