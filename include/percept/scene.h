/* What every task needs to know of a depth frame: its points, noise, planes and support. docs/methods/scene.md explains
 * them. Tasks make a scene by themselves; these calls let several of them share one. */
#ifndef PERCEPT_SCENE_H
#define PERCEPT_SCENE_H

#include <percept/frame.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Checks a frame and, if it has depth and no scene yet, gives it one. Tasks that get the frame or a copy of it, with
 * any mask or roi, then compute each part of the scene once between them. The scene belongs to the job. Set `scene` to
 * NULL if the frame's depth, camera, camera_pose or up changes. */
percept_status percept_scene_attach(percept_job *job, percept_frame *frame);

/* A unit vector in the answer's frame: the frame's own `up`, or else +z if it has a camera_pose, or else the normal of
 * the support or, with no support, the way to the camera. The frame needs depth. */
percept_status percept_scene_up(percept_job *job, const percept_frame *frame, percept_vector *up);

#ifdef __cplusplus
}
#endif
#endif
