/* From an image to its segmentation mask, and from that to a list of connected segments. */
#ifndef MODEL_SEGMENTS_H
#define MODEL_SEGMENTS_H

#include "model/scores.h"

/* The segmentation mask of a frame that has been checked, and the network's scores. */
percept_status segment_label(percept_job *job, const percept_segment_model *model, const percept_frame *frame,
                             const percept_segment_options *options, score_grid *grid, uint8_t **labels);

/* Fills in the segments of a segmentation mask that came from this grid. */
percept_status segments_list(percept_job *job, const score_grid *grid, int background, int min_area,
                             percept_segments *found);

#endif
