/* Scores the first grasp of each frame, found exactly as the daemon would find it with default options. */
#include "cli/datasets/cornell.h"
#include "cli/eval/evaluator.h"

#include <percept/grasp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BOTH, IMAGE_ONLY, DEPTH_ONLY };

typedef struct {
    const char *model, *split, *segmenter;
    int input;
    option_numbers intrinsics;
    double depth_scale, min_quality;
    bool each_frame;
} eval_options;

typedef struct {
    size_t frames, with_depth, unanswered, loose, strict;
} tally;

/* The first of the files that exists, or NULL. */
static const char *existing(percept_job *job, const char *stem, const char *const *suffixes)
{
    for (; *suffixes; suffixes++) {
        const char *path = arena_printf(&job->arena, &job->error, "%s%s", stem, *suffixes);
        if (path && access(path, F_OK) == 0)
            return path;
    }
    return NULL;
}

static percept_status read_frame(percept_job *job, const eval_options *options, const char *stem, percept_frame *frame)
{
    const char *image = existing(job, stem, (const char *[]){"r.png", "r.jpg", "r.jpeg", NULL});
    /* The d.tiff files made from Cornell's clouds hold range from the robot's base, not camera depth. */
    const char *depth = existing(job, stem, (const char *[]){"d.png", NULL});
    percept_file file;
    if (options->input != DEPTH_ONLY) {
        if (!image)
            return JOB_FAIL(job, PERCEPT_NOT_FOUND, "found no r.png or r.jpg");
        TRY(cli_read_image(job, image, &frame->image));
    }
    if (options->input != IMAGE_ONLY && depth) {
        const double *k = options->intrinsics.values;
        frame->camera = (percept_camera){k[0], k[1], k[2], .cy = k[3]};
        TRY(cli_read_file(job, depth, &file));
        TRY(percept_depth_decode(job, &file, options->depth_scale, &frame->depth));
    }
    return PERCEPT_OK;
}

static percept_status score_frame(percept_job *job, const evaluator *eval, const char *stem, tally *counts)
{
    const eval_options *options = eval->call->options;
    percept_frame frame = {0};
    TRY(read_frame(job, options, stem, &frame));
    if (!frame.image.rgb && !frame.depth.metres)
        return PERCEPT_OK;
    cornell_rectangle *labels, first;
    size_t label_count;
    percept_grasps found;
    TRY(cornell_labels(job, stem, &labels, &label_count));
    TRY(evaluator_ask(eval, &grasp_task, job, &frame, "", &found, sizeof found));
    double jaccard = 0;
    if (found.count > 0) {
        memcpy(first.corners, found.grasps[0].rectangle, sizeof first.corners);
        jaccard = cornell_best_jaccard(&first, labels, label_count);
    }
    counts->frames++;
    counts->with_depth += frame.depth.metres != NULL;
    counts->unanswered += found.count == 0;
    counts->loose += jaccard > 0.25;
    counts->strict += jaccard > 0.45;
    if (options->each_frame)
        printf("%s\tquality %.3f\tJaccard %.3f\n", stem, found.count > 0 ? found.grasps[0].quality : 0, jaccard);
    return PERCEPT_OK;
}

static void print_share(const char *label, size_t count, size_t total)
{
    printf("%-22s %4zu  %5.1f%%\n", label, count, 100.0 * (double)count / (double)total);
}

static percept_status score_model(evaluator *eval)
{
    const cli_call *call = eval->call;
    tally counts = {0};
    const eval_options *options = call->options;
    const char **stems;
    size_t count;
    TRY(evaluator_load(eval, &segment_task, options->segmenter));
    TRY(cornell_frames(call->job, call->words[0], strcmp(options->split, "all") == 0 ? NULL : options->split, &stems,
                       &count));
    for (size_t i = 0; i < count; i++) {
        percept_job *job;
        TRY(cli_begin_item(call, &job));
        TRY(cli_end_item(call, job, stems[i], score_frame(job, eval, stems[i], &counts)));
        if (!options->each_frame)
            cli_progress("scoring", (double)i + 1, (double)count);
    }
    if (counts.frames == 0)
        return JOB_FAIL(call->job, PERCEPT_NOT_FOUND, "none of the frames has a d.png");
    printf("%s on %zu frames, %zu of them with depth\n", options->model, counts.frames, counts.with_depth);
    print_share("right at Jaccard 0.25", counts.loose, counts.frames);
    print_share("right at Jaccard 0.45", counts.strict, counts.frames);
    print_share("no answer", counts.unanswered, counts.frames);
    return PERCEPT_OK;
}

static percept_status evaluate(const cli_call *call)
{
    return evaluate_with(call, &grasp_task, ((const eval_options *)call->options)->model, score_model);
}

#define AT(field) offsetof(eval_options, field)

const cli_command eval_grasp_command = {
    "eval grasp",
    "DIR",
    "Score a model's first grasps on a folder in the Cornell layout.",
    1,
    1,
    (const option_row[]){
        CLI_MODEL_ROW(AT(model), "grasp-resnet"),
        SEGMENTER_ROW(AT(segmenter)),
        {"split", OPTION_NAME, AT(split), "Score the frames listed in NAME.txt files, or all.", "test", .form = "NAME"},
        {"input", OPTION_CHOICE, AT(input), "What to use of each frame.", "both",
         .choices = (const char *const[]){"both", "image", "depth", NULL}},
        {"intrinsics", OPTION_NUMBERS, AT(intrinsics), "For the depth frames.", "525,525,319.5,239.5", "fx,fy,cx,cy", 0,
         1e7, 4, .max_count = 4},
        {"depth-scale", OPTION_NUMBER, AT(depth_scale), "Metres per count.", "0.001", .min = 1e-9, .max = 1000},
        {"min-quality", OPTION_NUMBER, AT(min_quality), "Leave out grasps below this quality.",
         AS_TEXT(PERCEPT_GRASP_DEFAULT_MIN_QUALITY), .max = 1},
        {"each-frame", OPTION_SWITCH, AT(each_frame), .meaning = "Print a line for each frame."},
        {0},
    },
    sizeof(eval_options),
    evaluate,
};
