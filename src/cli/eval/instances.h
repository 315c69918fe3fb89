/* `percept eval segment`, for a segmenter that finds instances. */
#ifndef CLI_EVAL_INSTANCES_H
#define CLI_EVAL_INSTANCES_H

#include "cli/eval/evaluator.h"

typedef enum { INPUT_BOTH, INPUT_IMAGE, INPUT_DEPTH } eval_input;

typedef struct {
    const char *model, *split;
    bool crf;
    int input;
    bool measured_only;
} segment_eval_options;

percept_status instances_evaluate(const evaluator *eval);

#endif
