/* The search frame's candidate pixels, as surfels for Hough voting. */
#ifndef TASKS_POSE_SAMPLING_H
#define TASKS_POSE_SAMPLING_H

#include "geometry/cloud.h"
#include "tasks/pose/search_frame.h"

typedef struct {
    surfel surfel;
    int32_t pixel; /* where its surface was measured */
    /* It stands for the wall that falls away, unseen, at a contour. Pairing the surface with its contours is what
     * places a flat part: Drost and Ilic, "3D Object Detection and Localization Using Multimodal Point Pair Features".
     */
    bool is_contour;
} scene_surfel;

/* In the order of the picture's rows. */
typedef struct {
    scene_surfel *surfels;
    int count;
} scene_samples;

/* One for each voxel of this side and each distinct normal there, or coarser if they would be too many. */
percept_status search_frame_sample(percept_job *job, const search_frame *frame, double spacing, scene_samples *samples);

#endif
