/* `box` and `point`, which become the frame's mask before a task runs. */
#ifndef SERVICE_TARGET_H
#define SERVICE_TARGET_H

#include "service/request.h"

#include <percept/segment.h>

/* Every route that takes a mask has it. */
extern const option_table target_table;

/* The default segmenter or, where that one knows classes, another that finds instances. */
percept_status target_find_segmenter(request *req, const percept_segment_model **model);

/* The same, or NULL if none is loaded. */
const percept_segment_model *target_segmenter_if_any(const request *req);

/* Does nothing unless the route has the target table and one of the two is given. `*missed` is set when it lies on no
 * object, and the mask then selects nothing. */
percept_status target_apply(request *req, percept_frame *frame, bool *missed);

/* After target_apply, for a task that finds the object by itself: puts the box or the point as it was given in place of
 * the segmenter's mask. */
percept_status target_take_as_given(request *req, percept_frame *frame, bool *missed);

#endif
