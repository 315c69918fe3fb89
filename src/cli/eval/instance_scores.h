/* The measures of Xie, Xiang, Mousavian and Fox, "Unseen Object Instance Segmentation for Robotic Environments".
 * Segments and true objects are paired one to one for the greatest sum of F, and then pixels are counted. */
#ifndef CLI_EVAL_INSTANCE_SCORES_H
#define CLI_EVAL_INSTANCE_SCORES_H

#include "core/job.h"

typedef struct {
    const uint16_t *numbers; /* 0 for the background, or 1 to `count` */
    int count;
} numbered_mask;

typedef struct {
    double precision, recall, f;
} f_measure;

typedef struct {
    f_measure overlap, boundary;
    int objects, segments;
    int well_found; /* objects whose segment has an overlap F over 0.75 */
} instance_scores;

percept_status instance_scores_compute(percept_job *job, int width, int height, numbered_mask truth,
                                       numbered_mask found, instance_scores *scores);

#endif
