/* Scores the segmentation masks that the daemon would return. */
#include "cli/datasets/labelled.h"
#include "cli/eval/evaluator.h"
#include "cli/eval/instances.h"
#include "cli/eval/label_tally.h"

#include <stdio.h>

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
    const segment_eval_options *asked = call->options;
    if (percept_segment_finds_instances(eval->model))
        return instances_evaluate(eval);
    if (asked->input != INPUT_BOTH || asked->measured_only)
        return JOB_FAIL(call->job, PERCEPT_BAD_OPTION, "--%s: it has no effect on a segmenter of classes",
                        asked->measured_only ? "measured-only" : "input");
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
    return evaluate_with(call, &segment_task, ((const segment_eval_options *)call->options)->model, score_model);
}

#define AT(field) offsetof(segment_eval_options, field)

const cli_command eval_segment_command = {
    "eval segment",
    "DIR",
    "Score a segmenter on frames with true masks of objects or of classes.",
    1,
    1,
    (const option_row[]){
        CLI_MODEL_ROW(AT(model), "objects"),
        {"split", OPTION_NAME, AT(split), LABELLED_SPLIT_MEANING " For instances, all frames.", .form = "NAME"},
        {"crf", OPTION_SWITCH, AT(crf), .meaning = "Refine with the CRF, or --crf=false. Default: as the model says."},
        {"input", OPTION_CHOICE, AT(input), "What to use of each frame, for instances.", "both",
         .choices = (const char *const[]){"both", "image", "depth", NULL}},
        {"measured-only", OPTION_SWITCH, AT(measured_only), .meaning = "Score instances only where there is depth."},
        {0},
    },
    sizeof(segment_eval_options),
    evaluate,
};
