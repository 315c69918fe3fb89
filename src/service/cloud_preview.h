#ifndef SERVICE_CLOUD_PREVIEW_H
#define SERVICE_CLOUD_PREVIEW_H

#include "core/job.h"

#include <percept/frame.h>

/* A frame's depth as binary PLY, downsampled for viewing and in the answer's frame. Each point has its colour, and its
 * pixel as `s` and `t`. Comments give the frame's `size`, its `focal` lengths and the `camera` as x y z qx qy qz qw. */
percept_status cloud_preview_write(percept_job *job, const percept_frame *frame, percept_file *ply);

#endif
