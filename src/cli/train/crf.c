/* A grid search for the CRF's widths and weights, by mean IoU. */
#include "cli/cli.h"
#include "cli/datasets/labelled.h"
#include "cli/eval/label_tally.h"
#include "model/segments.h"

#include <stdio.h>
#include <stdlib.h>

enum { ALPHA, BETA, GAMMA, APPEARANCE, SMOOTHNESS, AXES };
enum { SHOWN = 5, MAX_TRIALS = 4096 };

/* The best of many trials on a few images gains a little by luck alone, and the CRF takes longer than the network. */
static const double WORTHWHILE_GAIN = 0.005;

typedef struct {
    const char *split;
    option_numbers axes[AXES];
    bool write;
} tune_options;

typedef struct {
    percept_crf crf;
    label_tally tally;
    double mean_iou;
} trial;

typedef struct {
    labelled_set set;
    trial *trials;
    int count;
    label_tally plain;
} search;

static percept_status list_trials(percept_job *job, const tune_options *options, int iterations, search *grid)
{
    int total = 1;
    for (int axis = 0; axis < AXES; axis++)
        total *= options->axes[axis].count;
    if (total > MAX_TRIALS)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "that is %d settings to try; the most is %d", total, MAX_TRIALS);
    if (!(grid->trials = job_zeroed(job, total, sizeof *grid->trials)))
        return job_failure(job);
    for (int i = 0; i < total; i++) {
        double values[AXES];
        bool repeats = false;
        for (int axis = 0, rest = i; axis < AXES; rest /= options->axes[axis++].count)
            values[axis] = options->axes[axis].values[rest % options->axes[axis].count];
        /* The widths of a kernel that has no weight make no difference. */
        for (int axis = ALPHA; axis <= GAMMA; axis++)
            repeats |=
                values[axis == GAMMA ? SMOOTHNESS : APPEARANCE] == 0 && values[axis] != options->axes[axis].values[0];
        if (!repeats)
            grid->trials[grid->count++].crf = (percept_crf){values[ALPHA],      values[BETA],       values[GAMMA],
                                                            values[APPEARANCE], values[SMOOTHNESS], iterations};
    }
    return PERCEPT_OK;
}

static percept_status score_image(percept_job *job, search *grid, size_t index)
{
    percept_frame frame = {0};
    const uint8_t *truth;
    uint8_t *labels;
    score_grid scores, refined;
    TRY(labelled_read(job, &grid->set, index, &frame.image, &truth));
    TRY(segment_label(job, grid->set.model, &frame, &(percept_segment_options){0}, &scores, &labels));
    percept_box whole = {0, 0, frame.image.width, frame.image.height};
    size_t pixels = (size_t)whole.width * whole.height;
    tally_add(&grid->plain, truth, labels, pixels);
    for (int i = 0; i < grid->count; i++) {
        TRY(scores_refine(job, grid->set.model->network.kernels, &grid->trials[i].crf, &frame.image, &scores,
                          &refined));
        TRY(scores_to_labels(job, &refined, whole, whole.width, labels));
        tally_add(&grid->trials[i].tally, truth, labels, pixels);
        if (refined.values != scores.values)
            job_release(job, refined.values);
        cli_progress("searching", (double)index + (i + 1.0) / grid->count, (double)grid->set.count);
    }
    return PERCEPT_OK;
}

static int best_first(const void *a, const void *b)
{
    double first = ((const trial *)a)->mean_iou, second = ((const trial *)b)->mean_iou;
    return (first < second) - (first > second);
}

static percept_status save(percept_job *job, const char *folder, const percept_crf *crf, bool helps)
{
    const char *path = cli_path(job, folder, "model.json");
    char *setting =
        arena_printf(&job->arena, &job->error,
                     "{\"default\": %s, \"widths\": [%g, %g, %g], \"weights\": [%g, %g], \"iterations\": %d}",
                     helps ? "true" : "false", crf->theta_alpha, crf->theta_beta, crf->theta_gamma, crf->appearance,
                     crf->smoothness, crf->iterations);
    cJSON *json;
    TRY(setting ? cli_read_json(job, path, &json) : job_failure(job));
    cJSON_DeleteItemFromObjectCaseSensitive(json, "crf");
    percept_status status = cli_write_json(job, path, cJSON_AddRawToObject(json, "crf", setting) ? json : NULL);
    cJSON_Delete(json);
    TRY(status);
    printf("Wrote the best setting to %s, with the CRF %s by default.\n", path, helps ? "on" : "off");
    return PERCEPT_OK;
}

static percept_status tune_model(const cli_call *call, const char *folder, const percept_segment_model *model)
{
    const tune_options *options = call->options;
    search grid = {0};
    TRY(labelled_open(call->job, call->words[1], options->split, model, &grid.set));
    TRY(list_trials(call->job, options, model->defaults.crf.iterations, &grid));
    for (size_t i = 0; i < grid.set.count; i++) {
        percept_job *job;
        TRY(cli_begin_item(call, &job));
        TRY(cli_end_item(call, job, "searching", score_image(job, &grid, i)));
    }
    for (int i = 0; i < grid.count; i++)
        grid.trials[i].mean_iou = tally_mean_iou(&grid.trials[i].tally);
    qsort(grid.trials, grid.count, sizeof *grid.trials, best_first);
    double plain = tally_mean_iou(&grid.plain), gain = grid.trials[0].mean_iou - plain;
    printf("%d settings on %zu pictures\n\nmean IoU\n%.4f    no CRF\n", grid.count, grid.set.count, plain);
    for (const trial *best = grid.trials; best < grid.trials + MIN(grid.count, SHOWN); best++)
        printf("%.4f    crf_widths=%g,%g,%g crf_weights=%g,%g\n", best->mean_iou, best->crf.theta_alpha,
               best->crf.theta_beta, best->crf.theta_gamma, best->crf.appearance, best->crf.smoothness);
    printf("\nThe CRF %s: %+.4f.\n", gain >= WORTHWHILE_GAIN ? "helps" : "is not worth its time", gain);
    if (options->write)
        return save(call->job, folder, &grid.trials[0].crf, gain >= WORTHWHILE_GAIN);
    puts("Add --write to save this in the model.");
    return PERCEPT_OK;
}

static percept_status tune(const cli_call *call)
{
    const char *folder;
    TRY(cli_model_folder(call->job, call->words[0], &folder));
    percept_segment_model *model;
    TRY(percept_segment_model_load(folder, call->kernels, &model, &call->job->error));
    percept_status status = tune_model(call, folder, model);
    percept_segment_model_destroy(model);
    return status;
}

#define AT(field) offsetof(tune_options, field)
#define VALUES "A,B,...", .min_count = 1, .max_count = OPTION_MAX_NUMBERS
#define WIDTHS VALUES, .min = PERCEPT_CRF_MIN_WIDTH, .max = PERCEPT_CRF_MAX_WIDTH
#define WEIGHTS VALUES, .max = PERCEPT_CRF_MAX_WEIGHT

const cli_command tune_crf_command = {
    "tune crf",
    "MODEL DIR",
    "Find a segmenter's best CRF setting, on labelled pictures that it was not trained on.",
    2,
    2,
    (const option_row[]){
        {"split", OPTION_NAME, AT(split), LABELLED_SPLIT_MEANING, .form = "NAME"},
        {"alpha", OPTION_NUMBERS, AT(axes[ALPHA]), "Appearance widths to try, in pixels.", "60,20,5", WIDTHS},
        {"beta", OPTION_NUMBERS, AT(axes[BETA]), "Appearance widths, in colour levels.", "20,10,5", WIDTHS},
        {"gamma", OPTION_NUMBERS, AT(axes[GAMMA]), "Smoothness widths, in pixels.", "3,20", WIDTHS},
        {"appearance", OPTION_NUMBERS, AT(axes[APPEARANCE]), "Appearance weights.", "1,2,5", WEIGHTS},
        {"smoothness", OPTION_NUMBERS, AT(axes[SMOOTHNESS]), "Smoothness weights.", "0,2", WEIGHTS},
        {"write", OPTION_SWITCH, AT(write), .meaning = "Save the best in model.json, as the default if it helps."},
        {0},
    },
    sizeof(tune_options),
    tune,
};
