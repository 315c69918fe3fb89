/* Which way is up, as far as the request says. */
#ifndef SCENE_UP_H
#define SCENE_UP_H

#include "geometry/rigid.h"

#include <percept/frame.h>

static inline bool has_up(const percept_frame *frame)
{
    return frame->up.x != 0 || frame->up.y != 0 || frame->up.z != 0;
}

static inline vec3 stated_up(const percept_frame *frame)
{
    return has_up(frame) ? vec3_unit(frame->up) : (vec3){0, 0, frame->camera_pose != NULL};
}

#endif
