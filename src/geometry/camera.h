#ifndef GEOMETRY_CAMERA_H
#define GEOMETRY_CAMERA_H

#include "geometry/vector.h"

#include <percept/frame.h>

/* For a camera with no distortion: the point at z = 1 that a pixel shows. */
static inline vec3 pinhole_ray(const percept_camera *camera, double u, double v)
{
    return (vec3){(u - camera->cx) / camera->fx, (v - camera->cy) / camera->fy, 1};
}

/* The point measured at the pixel nearest (u, v), in the camera's frame. False at a hole or outside the frame. */
bool frame_point(const percept_frame *frame, double u, double v, vec3 *point);

#endif
