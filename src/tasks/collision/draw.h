#ifndef TASKS_COLLISION_DRAW_H
#define TASKS_COLLISION_DRAW_H

#include "image/overlay.h"

#include <percept/collision.h>

/* Tints the classes, and draws the opening's edge (amber where it is occluded), what is carried as it will be at the
 * door, and the narrowest gap in the verdict's colour. */
percept_status collision_draw(percept_job *job, const percept_frame *frame, const percept_collision *found,
                              overlay *drawing);

#endif
