#ifndef TASKS_COLLISION_DRAW_H
#define TASKS_COLLISION_DRAW_H

#include "image/overlay.h"

#include <percept/path.h>

/* Tints the classes, and draws the opening's edge (amber where it is occluded), what is carried as it will be at the
 * door, and the narrowest gap in the verdict's colour. */
percept_status collision_draw(percept_job *job, const percept_frame *frame, const percept_collision *found,
                              overlay *drawing);

/* draw_path.c. The swept volume, green as far as it is free, and rings at the nearest contact and at unseen space. */
percept_status path_draw(percept_job *job, const percept_frame *frame, const percept_path_check *found,
                         overlay *drawing);

/* What the two share. */
enum { RING_SIDES = 24 };
static const double RING_RADIUS = 0.025; /* of the picture's width */
void draw_ring(overlay *drawing, const double centre[2], double radius, uint32_t colour);
uint32_t verdict_colour(percept_verdict verdict);

#endif
