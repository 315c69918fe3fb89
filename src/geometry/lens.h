/* Where in a picture a lens's distortion model can be trusted. Radii are on the plane z = 1. */
#ifndef GEOMETRY_LENS_H
#define GEOMETRY_LENS_H

#include <percept/camera.h>
#include <percept/error.h>

/* A fit of the rational model often has a pole with a zero just beside it. The pair does next to nothing except on one
 * ring of the picture, which it tears. This divides both out. */
void lens_cancel_poles(percept_camera *camera, int width, int height);

/* Refuses a rational model that has a pole in the picture, or nearly one. */
percept_status lens_check(const percept_camera *camera, int width, int height, percept_error *error);

/* Points farther than this from the axis are out of view, though the model may fold them back into the picture. */
double lens_field_radius(const percept_camera *camera, int width, int height);

#endif
