/* Scores the label and probability pictures that the daemon would return. */
#include "cli/datasets/umd.h"
#include "cli/eval/evaluator.h"
#include "cli/eval/label_tally.h"
#include "cli/eval/plot.h"
#include "cli/eval/weighted_f.h"

#include <percept/affordance.h>
#include <stdio.h>
#include <string.h>

enum { LEVELS = 256, FROM_LABELS = 0, FROM_PROBABILITIES };

typedef struct {
    const char *model, *segmenter, *split, *plot;
    double focal;
    bool colour;
} eval_options;

typedef struct {
    int frames;
    double f_sums[2];
    double pixels[2][LEVELS]; /* outside the class and inside it, by probability */
} class_tally;

typedef struct {
    const eval_options *options;
    const evaluator *eval;
    class_tally classes[PERCEPT_AFFORDANCES + 1];
    label_tally labels;
} evaluation;

static percept_status score_class(percept_job *job, const percept_affordances *found, const label_picture *truth,
                                  int label, class_tally *tally)
{
    size_t pixels = (size_t)truth->width * truth->height;
    const uint8_t *probability;
    TRY(percept_affordance_probability(job, found, label, &probability));
    for (size_t i = 0; i < pixels; i++)
        tally->pixels[truth->labels[i] == label][probability[i]]++;
    if (!memchr(truth->labels, label, pixels))
        return PERCEPT_OK;
    f_reference reference;
    uint8_t *chosen = job_alloc(job, pixels, 1);
    TRY(chosen ? f_reference_create(job, truth, label, &reference) : job_failure(job));
    for (size_t i = 0; i < pixels; i++)
        chosen[i] = found->labels[i] == label ? LEVELS - 1 : 0;
    tally->frames++;
    tally->f_sums[FROM_LABELS] += weighted_f(&reference, chosen);
    tally->f_sums[FROM_PROBABILITIES] += weighted_f(&reference, probability);
    return PERCEPT_OK;
}

static percept_status score_frame(percept_job *job, evaluation *run, const char *stem)
{
    percept_frame frame;
    label_picture truth;
    percept_affordances found;
    TRY(umd_read(job, stem, run->options->focal, run->options->colour, &frame, &truth));
    TRY(evaluator_ask(run->eval, &affordance_task, job, &frame, "", &found, sizeof found));
    tally_add(&run->labels, truth.labels, found.labels, (size_t)truth.width * truth.height);
    for (int label = 1; label <= PERCEPT_AFFORDANCES; label++)
        TRY(score_class(job, &found, &truth, label, &run->classes[label]));
    return PERCEPT_OK;
}

static void print_table(const evaluation *run)
{
    double sums[3] = {0}, present = 0;
    printf("%-12s %6s %22s %22s %8s\n", "", "frames", "weighted F of labels", "of probabilities", "IoU");
    for (int label = 1; label <= PERCEPT_AFFORDANCES; label++) {
        const class_tally *tally = &run->classes[label];
        if (tally->frames == 0)
            continue;
        const double figures[] = {tally->f_sums[FROM_LABELS] / tally->frames,
                                  tally->f_sums[FROM_PROBABILITIES] / tally->frames, tally_iou(&run->labels, label)};
        printf("%-12s %6d %22.4f %22.4f %8.4f\n", percept_affordance_name(label), tally->frames, figures[0], figures[1],
               figures[2]);
        for (size_t i = 0; i < COUNT_OF(sums); i++)
            sums[i] += figures[i];
        present++;
    }
    if (present > 0)
        printf("%-19s %22.4f %22.4f %8.4f\n", "mean", sums[0] / present, sums[1] / present, sums[2] / present);
}

static percept_status plot_curves(percept_job *job, const evaluation *run)
{
    double recalls[PERCEPT_AFFORDANCES][LEVELS], precisions[PERCEPT_AFFORDANCES][LEVELS];
    plot_line lines[PERCEPT_AFFORDANCES];
    for (int index = 0; index < PERCEPT_AFFORDANCES; index++) {
        const class_tally *tally = &run->classes[index + 1];
        double wrong = 0, right = 0;
        plot_line *line = &lines[index];
        *line = (plot_line){percept_affordance_name(index + 1), index, false, recalls[index], precisions[index], 0};
        for (int level = LEVELS - 1; level > 0; level--) {
            wrong += tally->pixels[0][level];
            right += tally->pixels[1][level];
            recalls[index][line->count] = right / MAX((double)run->labels.truth[index + 1], 1);
            precisions[index][line->count] = right / MAX(right + wrong, 1);
            line->count += tally->pixels[1][level] > 0;
        }
    }
    return plot_save(&(plot){basename(run->options->model), "recall", "precision", 1, lines, PERCEPT_AFFORDANCES},
                     run->options->plot, &job->error);
}

static percept_status score_model(evaluator *eval)
{
    const cli_call *call = eval->call;
    evaluation run = {call->options, .eval = eval};
    path_list stems;
    TRY(evaluator_load(eval, &segment_task, run.options->segmenter));
    TRY(umd_stems(call->job, call->words[0], run.options->split, &stems));
    for (size_t i = 0; i < stems.count; i++) {
        percept_job *job;
        TRY(cli_begin_item(call, &job));
        TRY(cli_end_item(call, job, stems.paths[i], score_frame(job, &run, stems.paths[i])));
        cli_progress("scoring", (double)i + 1, (double)stems.count);
    }
    printf("%s on %zu frames\n\n", run.options->model, stems.count);
    print_table(&run);
    return run.options->plot ? plot_curves(call->job, &run) : PERCEPT_OK;
}

static percept_status evaluate(const cli_call *call)
{
    return evaluate_with(call, &affordance_task, ((const eval_options *)call->options)->model, score_model);
}

#define AT(field) offsetof(eval_options, field)

const cli_command eval_affordance_command = {
    "eval affordance",
    "DIR",
    "Score a model on a folder in the layout of the UMD Part Affordance Dataset.",
    1,
    1,
    (const option_row[]){
        CLI_MODEL_ROW(AT(model), "affordance-resnet"),
        SEGMENTER_ROW(AT(segmenter)),
        {"split", OPTION_NAME, AT(split), "Score the frames listed in NAME.txt, or all.", "test", .form = "NAME"},
        UMD_FOCAL_ROW(AT(focal)),
        {"colour", OPTION_SWITCH, AT(colour), "Use each frame's image, or --colour=false.", .fallback = "true"},
        {"plot", OPTION_TEXT, AT(plot), "Draw each class's precision against recall, as SVG.", .form = "FILE",
         .max = 4000},
        {0},
    },
    sizeof(eval_options),
    evaluate,
};
