/* Hough voting over a frame. Each reference point is paired first with the surfels of its own instance or mask, then
 * with others nearby, and then with those farther off. Each step gives peaks, so a pose is proposed whether the
 * segmenter has split an object, merged it with others, or missed it. */
#ifndef TASKS_POSE_VOTING_H
#define TASKS_POSE_VOTING_H

#include "tasks/pose/ppf.h"
#include "tasks/pose/sampling.h"

/* Each round uses other reference points. */
typedef struct {
    int number;
    double effort; /* a share of the limits on the work */
} search_round;

/* Some peaks may have no votes. They belong to the job. */
percept_status vote_for_poses(percept_job *job, const ppf_table *table, const search_frame *frame,
                              const scene_samples *samples, search_round round, vote_peak **peaks, int *count);

#endif
