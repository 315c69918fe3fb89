/* Cameras and poses, in metres and radians.
 *
 * Pixels are (u right, v down), with (0, 0) at the centre of the first pixel, before any undistortion.
 * The camera's frame is x right, y down, z forward. */
#ifndef PERCEPT_CAMERA_H
#define PERCEPT_CAMERA_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    double x, y, z;
} percept_vector;

typedef struct {
    double x, y, z, w;
} percept_quaternion;

/* Of a child frame in its parent: it takes the child's coordinates to the parent's. */
typedef struct {
    percept_vector position;
    percept_quaternion orientation; /* of unit length */
} percept_pose;

/* ROS's models, with their coefficients in ROS's order. */
typedef enum {
    PERCEPT_LENS_IDEAL,
    PERCEPT_LENS_PLUMB_BOB,           /* k1, k2, p1, p2, k3 */
    PERCEPT_LENS_RATIONAL_POLYNOMIAL, /* k1, k2, p1, p2, k3, k4, k5, k6 */
    PERCEPT_LENS_EQUIDISTANT,         /* k1, k2, k3, k4 */
} percept_lens;

typedef struct {
    double fx, fy, cx, cy; /* pixels */
    percept_lens lens;
    double distortion[8]; /* 0 where the model has no more */
    bool cropped;         /* vouches for a principal point far off centre, or fx unlike fy, which are else refused */
} percept_camera;

/* The pixel that shows a point in front of the camera. */
void percept_camera_project(const percept_camera *camera, percept_vector point, double *u, double *v);

/* The point at z = 1 that a pixel shows. False where the lens model folds back and gives no single answer. */
bool percept_camera_ray(const percept_camera *camera, double u, double v, percept_vector *ray);

percept_vector percept_pose_apply(const percept_pose *pose, percept_vector point);

/* The pose of c in a, from those of b in a and c in b. */
percept_pose percept_pose_compose(const percept_pose *b_in_a, const percept_pose *c_in_b);

#ifdef __cplusplus
}
#endif
#endif
