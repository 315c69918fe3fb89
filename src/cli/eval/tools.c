/* Affordances and picks in wide views, whose masks show objects but not their parts. */
#include "cli/datasets/clutter.h"
#include "cli/eval/evaluator.h"
#include "core/file.h"

#include <math.h>
#include <percept/pick.h>
#include <percept/scene.h>
#include <stdio.h>
#include <string.h>

enum { STRAY_PIXELS = 5, CUT = 2 };

typedef struct {
    const char *model, *segmenter, *split, *bladed, *overlays;
} eval_options;

typedef struct {
    const eval_options *options;
    const evaluator *eval;
    clutter_set set;
    path_list classes;
    double labelled, stray;
    int objects[2], with_blade[2]; /* of the other classes, and of those that have blades */
    int picked, uncertain;
} evaluation;

static bool has_blade(const evaluation *run, size_t label)
{
    const char *word = run->options->bladed;
    for (size_t length; label < run->classes.count && (length = strcspn(word, ",")) > 0;
         word += length + (word[length] == ',')) {
        if (strncmp(run->classes.paths[label], word, length) == 0)
            return true;
    }
    return false;
}

static bool is_near_object(const label_picture *truth, int u, int v)
{
    for (int y = MAX(v - STRAY_PIXELS, 0); y <= MIN(v + STRAY_PIXELS, truth->height - 1); y++) {
        for (int x = MAX(u - STRAY_PIXELS, 0); x <= MIN(u + STRAY_PIXELS, truth->width - 1); x++) {
            if (truth->labels[(size_t)y * truth->width + x] && hypot(x - u, y - v) <= STRAY_PIXELS)
                return true;
        }
    }
    return false;
}

static percept_status save_overlay(percept_job *job, const evaluation *run, const task_row *task, task_call call,
                                   const char *scene, const char *subject)
{
    if (!run->options->overlays)
        return PERCEPT_OK;
    overlay drawing = {0};
    percept_file jpeg;
    const char *path = arena_printf(&job->arena, &job->error, "%s/%s-%s.jpg", run->options->overlays, scene, subject);
    TRY(path ? task->draw(&call, &drawing) : job_failure(job));
    TRY(overlay_render(job, &drawing, &jpeg));
    return file_write(path, jpeg.bytes, jpeg.size, &job->error);
}

static percept_status pick_class(percept_job *job, evaluation *run, const clutter_frame *item, const char *scene,
                                 int label)
{
    const label_picture *truth = &item->classes;
    uint8_t *selected = job_alloc(job, truth->width, truth->height);
    if (!selected)
        return job_failure(job);
    for (size_t i = 0; i < (size_t)truth->width * truth->height; i++)
        selected[i] = truth->labels[i] == label;
    percept_frame frame = item->frame;
    frame.mask = (percept_mask){truth->width, truth->height, selected};
    percept_picks found;
    TRY(evaluator_ask(run->eval, &pick_task, job, &frame, "avoid=cut", &found, sizeof found));
    run->picked += found.grasps.count > 0;
    run->uncertain += found.reason == PERCEPT_PICK_UNCERTAIN_BLADE;
    printf("%-24s %-18s", scene, run->classes.paths[label]);
    for (int i = 0; i < found.grasps.count; i++)
        printf(" %.0f,%.0f", found.grasps.grasps[i].center[0], found.grasps.grasps[i].center[1]);
#define REASON_NAME(constant, name) name,
    printf(" %s\n", (const char *[]){PERCEPT_PICK_REASONS(REASON_NAME)}[found.reason]);
    return save_overlay(job, run, &pick_task, (task_call){.job = job, .frame = frame, .found = &found}, scene,
                        run->classes.paths[label]);
}

static percept_status score_scene(percept_job *job, evaluation *run, size_t index)
{
    const char *scene = basename(run->set.stems.paths[index]);
    clutter_frame item;
    percept_affordances found;
    TRY(clutter_read(job, &run->set, index, &item));
    TRY(percept_scene_attach(job, &item.frame));
    TRY(evaluator_ask(run->eval, &affordance_task, job, &item.frame, "", &found, sizeof found));
    TRY(save_overlay(job, run, &affordance_task, (task_call){.job = job, .frame = item.frame, .found = &found}, scene,
                     "parts"));
    int areas[LABEL_VOID + 1] = {0}, blades[LABEL_VOID + 1] = {0};
    for (int v = 0, at = 0; v < found.height; v++) {
        for (int u = 0; u < found.width; u++, at++) {
            int label = item.classes.labels[at];
            areas[label]++;
            blades[label] += found.labels[at] == CUT;
            run->labelled += found.labels[at] > 0;
            run->stray += found.labels[at] > 0 && !label && !is_near_object(&item.classes, u, v);
        }
    }
    for (int label = 1; label < LABEL_VOID; label++) {
        bool is_bladed = has_blade(run, label);
        run->objects[is_bladed] += areas[label] > 0;
        run->with_blade[is_bladed] += 20 * blades[label] > areas[label];
        if (is_bladed && areas[label] > 0)
            TRY(pick_class(job, run, &item, scene, label));
    }
    return PERCEPT_OK;
}

static percept_status score_model(evaluator *eval)
{
    const cli_call *call = eval->call;
    evaluation run = {call->options, .eval = eval};
    TRY(clutter_open(call->job, call->words[0], run.options->split, &run.set));
    if (!run.set.is_voc || !run.set.has_depth)
        return JOB_FAIL(call->job, PERCEPT_BAD_OPTION, "%s: expected a VOC folder with Depth", call->words[0]);
    TRY(cli_read_lines(call->job, cli_path(call->job, call->words[0], "class_names.txt"), &run.classes));
    if (run.options->overlays)
        TRY(file_make_folders(run.options->overlays, 0777, &call->job->error));
    TRY(evaluator_load(eval, &grasp_task, "grasp-resnet"));
    TRY(evaluator_load(eval, &segment_task, run.options->segmenter));
    for (size_t i = 0; i < run.set.stems.count; i++) {
        percept_job *job;
        TRY(cli_begin_item(call, &job));
        TRY(cli_end_item(call, job, run.set.stems.paths[i], score_scene(job, &run, i)));
    }
    printf("\n%s on %zu scenes\n\n", run.options->model, run.set.stems.count);
    printf("%.2f%% of the pixels with an affordance lie more than %d pixels from an object\n",
           100 * run.stray / MAX(run.labelled, 1), STRAY_PIXELS);
    printf("a twentieth or more is labelled cut on %d of %d objects with a blade, and on %d of %d others\n",
           run.with_blade[1], run.objects[1], run.with_blade[0], run.objects[0]);
    printf("given their masks, %d of the %d are picked, and %d are refused for an uncertain blade\n", run.picked,
           run.objects[1], run.uncertain);
    return PERCEPT_OK;
}

static percept_status evaluate(const cli_call *call)
{
    return evaluate_with(call, &affordance_task, ((const eval_options *)call->options)->model, score_model);
}

#define AT(field) offsetof(eval_options, field)

const cli_command eval_tools_command = {
    "eval tools",
    "DIR",
    "Score affordances, and list picks on tools with blades, in a VOC folder with depth.",
    1,
    1,
    (const option_row[]){
        CLI_MODEL_ROW(AT(model), "affordance-resnet"),
        SEGMENTER_ROW(AT(segmenter)),
        {"split", OPTION_NAME, AT(split), "Score only the scenes of this list.", .form = "NAME"},
        {"bladed", OPTION_TEXT, AT(bladed), "How the names of the classes with blades start.", "knife,scissors",
         .form = "LIST", .max = 400},
        {"overlays", OPTION_TEXT, AT(overlays), "Save each answer's overlay here, to see where the picks lie.",
         .form = "DIR", .max = 4000},
        {0},
    },
    sizeof(eval_options),
    evaluate,
};
