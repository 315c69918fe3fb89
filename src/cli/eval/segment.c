/* Scores the label pictures that the daemon would return. */
#include "cli/datasets/labelled.h"
#include "cli/eval/evaluator.h"
#include "cli/eval/label_tally.h"

#include <stdio.h>

typedef struct {
    const char *model, *split;
    bool crf;
} eval_options;

static percept_status score_picture(percept_job *job, const evaluator *eval, const labelled_set *set, size_t index,
                                    label_tally *tally)
{
    percept_frame frame = {0};
    const uint8_t *truth;
    percept_segments found;
    TRY(labelled_read(job, set, index, &frame.image, &truth));
    TRY(evaluator_ask(eval, &segment_task, job, &frame, "", &found, sizeof found));
    tally_add(tally, truth, found.labels, (size_t)found.width * found.height);
    return PERCEPT_OK;
}

static percept_status score_model(evaluator *eval)
{
    const cli_call *call = eval->call;
    const eval_options *asked = call->options;
    bool refines = options_given(call->given, "crf") ? asked->crf : percept_segment_defaults(eval->model).refine;
    labelled_set set;
    label_tally tally = {0};
    TRY(labelled_open(call->job, call->words[0], asked->split, eval->model, &set));
    for (size_t i = 0; i < set.count; i++) {
        percept_job *job;
        TRY(cli_begin_item(call, &job));
        TRY(cli_end_item(call, job, "scoring", score_picture(job, eval, &set, i, &tally)));
        cli_progress("scoring", (double)i + 1, (double)set.count);
    }
    printf("%s on %zu pictures, %s the CRF\n\n", asked->model, set.count, refines ? "with" : "without");
    tally_print(&tally, eval->model);
    return PERCEPT_OK;
}

static percept_status evaluate(const cli_call *call)
{
    return evaluate_with(call, &segment_task, ((const eval_options *)call->options)->model, score_model);
}

#define AT(field) offsetof(eval_options, field)

const cli_command eval_segment_command = {
    "eval segment",
    "DIR",
    "Score a segmenter on a folder in the PASCAL VOC or BOP layout.",
    1,
    1,
    (const option_row[]){
        CLI_MODEL_ROW(AT(model), NULL),
        {"split", OPTION_NAME, AT(split), LABELLED_SPLIT_MEANING, .form = "NAME"},
        {"crf", OPTION_SWITCH, AT(crf), .meaning = "Refine with the CRF, or --crf=false. Default: as the model says."},
        {0},
    },
    sizeof(eval_options),
    evaluate,
};
