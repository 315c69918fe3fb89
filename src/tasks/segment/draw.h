#ifndef TASKS_SEGMENT_DRAW_H
#define TASKS_SEGMENT_DRAW_H

#include "image/overlay.h"

#include <percept/segment.h>

/* Tints each class but the background in its colour, and outlines the listed segments. */
percept_status segment_draw(percept_job *job, const percept_frame *frame, const percept_segments *found, int background,
                            overlay *drawing);

/* The same for a segmenter that finds instances: each has a colour of its own. */
percept_status object_segments_draw(percept_job *job, const percept_frame *frame, const percept_segments *found,
                                    overlay *drawing);

#endif
