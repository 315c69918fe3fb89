/* Folders in the layout of the BOP benchmark. */
#ifndef CLI_DATASETS_BOP_H
#define CLI_DATASETS_BOP_H

#include "core/job.h"

#include <percept/frame.h>

#define BOP_OBJECT_NAME "obj_%06d"
#define BOP_UNIT 0.001 /* metres */

typedef struct {
    int object;
    percept_pose pose; /* in the camera's frame, metres */
    double visible;    /* the share of it; 1 with no scene_gt_info.json */
} bop_instance;

typedef struct {
    const char *scene; /* its folder */
    int scene_number, number;
    percept_camera camera;
    double depth_scale; /* metres per count */
    bop_instance *instances;
    int instance_count;
} bop_frame;

/* `folder` is one scene, one split, or the dataset that holds `split`. The frames belong to the job. */
percept_status bop_frames(percept_job *job, const char *folder, const char *split, bop_frame **frames, size_t *count);

/* These give NULL on failure. A picture may be a PNG, JPEG or TIFF; `part` is "rgb" or "depth". */
const char *bop_picture_path(percept_job *job, const bop_frame *frame, const char *part);
const char *bop_mask_path(percept_job *job, const bop_frame *frame, int instance);

/* The pixels where an instance is visible. */
percept_status bop_mask_read(percept_job *job, const bop_frame *frame, int instance, percept_mask *mask);

/* The box round a mask, with this many pixels to spare. It may reach outside the picture. */
percept_box bop_mask_box(const percept_mask *mask, int spare);

#endif
