/* A folder of pictures, each perhaps with NAME_depth.png, and poses.txt: a line for each with its name, x y z qx qy qz
 * qw. */
#ifndef CLI_DATASETS_ROOMS_H
#define CLI_DATASETS_ROOMS_H

#include "core/job.h"
#include "store/resources/camera_document.h"

typedef struct {
    const char *stem;  /* its path without a suffix */
    percept_pose pose; /* of the camera */
} room_frame;

typedef struct {
    room_frame *frames;
    size_t count;
} room_frames;

bool room_has_poses(percept_job *job, const char *folder);
percept_status room_list(percept_job *job, const char *folder, room_frames *list);

/* With its depth, if that is wanted and there is any. */
percept_status room_read(percept_job *job, const room_frame *listed, const stored_camera *camera, bool with_depth,
                         percept_frame *frame);

#endif
