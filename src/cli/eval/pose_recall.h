/* BOP's average recall (Hodaň et al., "BOP Challenge 2020 on 6D Object Localization"): the share of instances that are
 * right by each of three errors, averaged over ten thresholds. */
#ifndef CLI_EVAL_POSE_RECALL_H
#define CLI_EVAL_POSE_RECALL_H

#include "cli/datasets/bop.h"
#include "cli/eval/pose_errors.h"

enum { RECALL_VSD, RECALL_MSSD, RECALL_MSPD, RECALL_KINDS };

typedef struct {
    int targets;
    double recalled[RECALL_KINDS];
} pose_recall;

/* Scores an answer on one of the frame's instances or, if that is -1, on all of the object's. As in BOP, instances
 * count from a tenth visible, and only as many poses as there are such instances. */
percept_status pose_recall_add(percept_job *job, pose_recall *recall, const scored_object *object,
                               const bop_frame *truth, int instance, const percept_frame *frame,
                               const percept_instances *found);

#endif
