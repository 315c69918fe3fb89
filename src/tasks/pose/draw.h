#ifndef TASKS_POSE_DRAW_H
#define TASKS_POSE_DRAW_H

#include "image/overlay.h"

#include <percept/pose.h>

/* Each instance's outline, green or, if it is ambiguous, amber; and its x, y and z axes in red, green and blue. */
percept_status pose_draw(percept_job *job, const percept_object *object, const percept_frame *frame,
                         const percept_instances *found, overlay *drawing);

#endif
