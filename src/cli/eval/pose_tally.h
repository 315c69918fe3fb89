/* The figures of `percept eval pose`. */
#ifndef CLI_EVAL_POSE_TALLY_H
#define CLI_EVAL_POSE_TALLY_H

#include "cli/datasets/bop.h"
#include "cli/eval/pose_errors.h"

typedef struct {
    int requests, instances, first_right, right, ambiguous, unflagged_wrong;
    int absent_requests, absent_answered;
    double milliseconds;
    pose_errors *errors; /* for each instance that is right, those of its right pose */
    double *scratch;
} pose_tally;

percept_status pose_tally_start(percept_job *job, size_t instances, pose_tally *tally);

/* Matches an answer to one of the frame's instances or, if that is -1, to all of the object's. */
void pose_tally_add(pose_tally *tally, const scored_object *object, const bop_frame *frame, int instance,
                    const percept_instances *found, bool print_each);

void pose_tally_print(const pose_tally *tally);

#endif
