#ifndef TASKS_SEGMENT_CUBOIDS_H
#define TASKS_SEGMENT_CUBOIDS_H

#include <percept/segment.h>

/* Fills in the cuboid of each segment that has enough depth. The frame has been checked, and has depth. */
percept_status cuboids_fit(percept_job *job, const percept_frame *frame, percept_segments *found);

#endif
