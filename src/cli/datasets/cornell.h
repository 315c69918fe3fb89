/* Folders in the layout of the Cornell Grasping Dataset, and its rectangle metric. */
#ifndef CLI_DATASETS_CORNELL_H
#define CLI_DATASETS_CORNELL_H

#include "core/job.h"

typedef struct {
    double corners[4][2]; /* the jaws close along the edge from the first to the second */
} cornell_rectangle;

/* Gives each frame's path without its suffix, such as DIR/01/pcd0100. With a `split`, those that any file
 * named <split>.txt under the folder lists; with NULL, every labelled frame. */
percept_status cornell_frames(percept_job *job, const char *folder, const char *split, const char ***stems,
                              size_t *count);

/* The frame's good grasps. Those with NaN corners, which the dataset has, are left out. */
percept_status cornell_labels(percept_job *job, const char *stem, cornell_rectangle **labels, size_t *count);

/* The largest Jaccard index against a label within 30 degrees, or 0. */
double cornell_best_jaccard(const cornell_rectangle *found, const cornell_rectangle *labels, size_t count);

#endif
