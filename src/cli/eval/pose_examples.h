/* Examples from which `percept-train-verifier` learns: the cues of each hypothesis that the search weighed, and its
 * distance from the truth. */
#ifndef CLI_EVAL_POSE_EXAMPLES_H
#define CLI_EVAL_POSE_EXAMPLES_H

#include "cli/datasets/bop.h"
#include "cli/eval/pose_errors.h"

#include <stdio.h>

typedef struct {
    FILE *file; /* of tab-separated values */
    const scored_object *objects;
    int object_count;
    const percept_segment_model *segmenter;
    int detections;
} pose_examples;

/* The names of the columns, and then each cue's sign. */
void pose_examples_begin(const pose_examples *examples);

/* Asks as users might: with and without the image and the segmenter, for objects that are there and are not, and with
 * exact, loose, partial and misplaced masks. */
percept_status pose_examples_add(percept_job *job, pose_examples *examples, const bop_frame *truth,
                                 const percept_frame *frame);

#endif
