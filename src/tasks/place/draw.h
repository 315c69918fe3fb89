#ifndef TASKS_PLACE_DRAW_H
#define TASKS_PLACE_DRAW_H

#include "image/overlay.h"

#include <percept/place.h>

/* The query beside the first candidate's image, which may be absent. The inlier correspondences are dotted on both, and
 * a few joined: in green for a match, and otherwise in amber. */
percept_status place_draw(percept_job *job, const percept_image *query, const percept_image *keyframe,
                          const percept_places *found, overlay *drawing);

#endif
