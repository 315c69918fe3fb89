/* "This object", said with a box or a point in place of a mask. docs/reference/frames.md gives the rules. */
#ifndef PERCEPT_TARGET_H
#define PERCEPT_TARGET_H

#include <percept/segment.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each chooses among the frame's instances, and makes the frame's mask the pixels of its choice, which belong to the
 * job. With nothing there, `*found` is false and the mask selects no pixel, so that no task answers for another object.
 * The model must find instances. A box may reach past the frame, as long as its centre is inside. */
percept_status percept_target_box(percept_job *job, const percept_segment_model *model, percept_frame *frame,
                                  percept_box box, bool *found);
percept_status percept_target_point(percept_job *job, const percept_segment_model *model, percept_frame *frame,
                                    percept_pixel point, bool *found);

#ifdef __cplusplus
}
#endif
#endif
