#ifndef GEOMETRY_FRAME_H
#define GEOMETRY_FRAME_H

#include <percept/frame.h>

/* For tasks that look at things the size of a hand. Refuses a checked frame whose depth is nearly all too far away to
 * show them, which is how a scale ten times too large looks. */
percept_status frame_check_range(percept_job *job, const percept_frame *frame);

/* A mask of this size that selects what the box has of it. It belongs to the job. */
percept_status mask_from_box(percept_job *job, int width, int height, percept_box box, percept_mask *mask);

#endif
