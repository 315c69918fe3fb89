/* Scores the label pictures that the daemon would return. */
#include "cli/cli.h"
#include "cli/datasets/labelled.h"
#include "cli/eval/label_tally.h"

#include <stdio.h>

typedef struct {
    const char *model, *split;
    bool crf;
} eval_options;

static percept_status score_picture(percept_job *job, const labelled_set *set, size_t index,
                                    const percept_segment_options *options, label_tally *tally)
{
    percept_frame frame = {0};
    const uint8_t *truth;
    percept_segments found;
    TRY(labelled_read(job, set, index, &frame.image, &truth));
    TRY(percept_find_segments(job, set->model, &frame, options, &found));
    tally_add(tally, truth, found.labels, (size_t)found.width * found.height);
    return PERCEPT_OK;
}

static percept_status score_model(const cli_call *call, const percept_segment_model *model)
{
    const eval_options *asked = call->options;
    percept_segment_options options = percept_segment_defaults(model);
    if (options_given(call->given, "crf"))
        options.refine = asked->crf;
    labelled_set set;
    label_tally tally = {0};
    TRY(labelled_open(call->job, call->words[0], asked->split, model, &set));
    for (size_t i = 0; i < set.count; i++) {
        percept_job *job;
        TRY(cli_begin_item(call, &job));
        TRY(cli_end_item(call, job, "scoring", score_picture(job, &set, i, &options, &tally)));
        cli_progress("scoring", (double)i + 1, (double)set.count);
    }
    printf("%s on %zu pictures, %s the CRF\n\n", asked->model, set.count, options.refine ? "with" : "without");
    tally_print(&tally, model);
    return PERCEPT_OK;
}

static percept_status evaluate(const cli_call *call)
{
    const char *folder;
    percept_segment_model *model;
    TRY(cli_model_folder(call->job, ((const eval_options *)call->options)->model, &folder));
    TRY(percept_segment_model_load(folder, call->kernels, &model, &call->job->error));
    percept_status status = score_model(call, model);
    percept_segment_model_destroy(model);
    return status;
}

#define AT(field) offsetof(eval_options, field)

const cli_command eval_segment_command = {
    "eval segment",
    "DIR",
    "Score a segmenter on a folder in the PASCAL VOC or BOP layout.",
    1,
    1,
    (const option_row[]){
        CLI_MODEL_ROW(AT(model), "lmo"),
        {"split", OPTION_NAME, AT(split), LABELLED_SPLIT_MEANING, .form = "NAME"},
        {"crf", OPTION_SWITCH, AT(crf), .meaning = "Refine with the CRF, or --crf=false. Default: as the model says."},
        {0},
    },
    sizeof(eval_options),
    evaluate,
};
