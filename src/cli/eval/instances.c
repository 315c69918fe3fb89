#include "cli/eval/instances.h"

#include "cli/datasets/clutter.h"
#include "cli/eval/instance_scores.h"

#include <percept/segment.h>
#include <stdio.h>

typedef struct {
    const segment_eval_options *asked;
    const evaluator *eval;
    clutter_set set;
    instance_scores sums;
} evaluation;

static void add_measure(f_measure *sum, f_measure one)
{
    *sum = (f_measure){sum->precision + one.precision, sum->recall + one.recall, sum->f + one.f};
}

static percept_status score_frame(percept_job *job, evaluation *run, size_t index)
{
    clutter_frame item;
    TRY(clutter_read(job, &run->set, index, &item));
    percept_frame given = item.frame;
    if (run->asked->input == INPUT_IMAGE)
        given.depth = (percept_depth){0};
    if (run->asked->input == INPUT_DEPTH)
        given.image = (percept_image){0};
    percept_segments found;
    TRY(evaluator_ask(run->eval, &segment_task, job, &given, "", &found, sizeof found));
    size_t pixels = (size_t)found.width * found.height;
    uint16_t *numbers = job_alloc(job, pixels, sizeof *numbers);
    if (!numbers)
        return job_failure(job);
    for (size_t i = 0; i < pixels; i++) {
        bool counts =
            item.truth[i] != CLUTTER_UNLABELLED && (!run->asked->measured_only || item.frame.depth.metres[i] > 0);
        numbers[i] = counts ? found.instances[i] : 0;
        item.truth[i] = counts ? item.truth[i] : 0;
    }
    instance_scores scores;
    TRY(instance_scores_compute(job, found.width, found.height, (numbered_mask){item.truth, item.count},
                                (numbered_mask){numbers, found.count}, &scores));
    add_measure(&run->sums.overlap, scores.overlap);
    add_measure(&run->sums.boundary, scores.boundary);
    run->sums.objects += scores.objects;
    run->sums.segments += scores.segments;
    run->sums.well_found += scores.well_found;
    return PERCEPT_OK;
}

static void print_mean(const char *name, f_measure sum, double frames)
{
    printf("%-8s  %9.3f  %6.3f  %5.3f\n", name, sum.precision / frames, sum.recall / frames, sum.f / frames);
}

percept_status instances_evaluate(const evaluator *eval)
{
    const cli_call *call = eval->call;
    const segment_eval_options *asked = call->options;
    evaluation run = {asked, .eval = eval};
    TRY(clutter_open(call->job, call->words[0], asked->split, &run.set));
    if (!run.set.has_depth && (asked->input == INPUT_DEPTH || asked->measured_only))
        return JOB_FAIL(call->job, PERCEPT_BAD_OPTION, "%s: %s has no depth",
                        asked->measured_only ? "--measured-only" : "--input", call->words[0]);
    size_t count = run.set.stems.count;
    for (size_t i = 0; i < count; i++) {
        percept_job *job;
        TRY(cli_begin_item(call, &job));
        TRY(cli_end_item(call, job, run.set.stems.paths[i], score_frame(job, &run, i)));
        cli_progress("scoring", (double)i + 1, (double)count);
    }
    static const char *const inputs[] = {"image and depth", "the image alone", "depth alone"};
    printf("%s on %zu frames, from %s\n\n", asked->model, count,
           inputs[run.set.has_depth ? asked->input : INPUT_IMAGE]);
    printf("%-8s  %9s  %6s  %5s\n", "", "precision", "recall", "F");
    print_mean("overlap", run.sums.overlap, (double)count);
    print_mean("boundary", run.sums.boundary, (double)count);
    printf("\n%d segments for %d objects, of which %d have an overlap F over 0.75\n", run.sums.segments,
           run.sums.objects, run.sums.well_found);
    return PERCEPT_OK;
}
