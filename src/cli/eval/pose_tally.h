/* The figures of `percept eval pose`. An alternative counts in none of them. */
#ifndef CLI_EVAL_POSE_TALLY_H
#define CLI_EVAL_POSE_TALLY_H

#include "cli/eval/pose_recall.h"

enum { SCORE_BANDS = 6 };

/* The poses whose scores lie in one range. */
typedef struct {
    int count, right;
    double scores;
} score_band;

typedef struct {
    double min_visible; /* of an instance that should be found */
    bool prints_each;
    int requests, instances, right, poses, ambiguous, unflagged_wrong;
    int absent_requests, absent_answered, absent_unflagged;
    double milliseconds;
    pose_recall recall;
    score_band bands[SCORE_BANDS];
    pose_errors *errors; /* for each instance that is right */
    double *scratch;
} pose_tally;

percept_status pose_tally_start(percept_job *job, size_t instances, pose_tally *tally);

/* Matches an answer to one of the frame's instances or, if that is -1, to all of the object's. */
void pose_tally_add(pose_tally *tally, const scored_object *object, const bop_frame *frame, int instance,
                    const percept_instances *found);

void pose_tally_print(const pose_tally *tally);

#endif
