/* What a keyframe with depth keeps: its camera, its keypoints with their depths, and a coarse depth picture.
 * docs/reference/stored-data.md gives the bytes. */
#ifndef TASKS_PLACE_LANDMARKS_H
#define TASKS_PLACE_LANDMARKS_H

#include "geometry/rigid.h"
#include "tasks/place/local/sift.h"

enum { MAX_LANDMARKS = 1000 };

/* Its memory belongs to the job. */
typedef struct {
    percept_camera camera; /* in shares of the width and the height */
    rigid mounting;        /* the camera in the keyframe's frame */
    keypoint_set keypoints;
    vec3 *points; /* for each keypoint, in the camera's frame */
    const float *coarse_depth;
} landmark_set;

percept_status landmarks_make(percept_job *job, const nn_kernels *kernels, const percept_frame *frame,
                              percept_file *bytes);

/* Whether bytes from anywhere are safe to read, which landmarks_read takes for granted. */
bool landmarks_are_sound(const percept_file *bytes);
percept_status landmarks_read(percept_job *job, const percept_file *bytes, landmark_set *set);

/* The point that any part of the picture shows, roughly. False at holes and where depth jumps. */
bool landmarks_lift(const landmark_set *set, picture_point at, vec3 *point);

/* The depth that a frame measured at shares of its width and height, or 0 at holes and where depth jumps. */
float steady_depth(const percept_depth *depth, float u, float v);

/* The frame's camera, for shares of its width and height in place of pixels. */
percept_camera camera_in_shares(const percept_frame *frame);

#endif
