/* Tells speckles of missing depth from things that give none, such as a black rod or a pane of glass. */
#ifndef SCENE_SPECKLES_H
#define SCENE_SPECKLES_H

#include "scene/view.h"

/* Gives how far along z each pixel's ray is free: to its point, not at all in a hole, and in a speckle as far as the
 * pixels round it. Gaps that the scene closed are opened again in `points` if a rod could fill them. */
void speckles_fill(const percept_depth *measured, depth_view *points, float *free_to);

#endif
