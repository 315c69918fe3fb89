#include "cli/quantise/network_inputs.h"

#include "cli/datasets/clutter.h"
#include "cli/eval/evaluator.h"
#include "tasks/place/model.h"

#include <string.h>
#include <unistd.h>

#define DEPTH_SUFFIX "_depth.png"

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

percept_status inputs_open(percept_job *job, const char *folder, input_source *source)
{
    path_list all;
    TRY(walk_pictures(job, folder, &all));
    source->pictures = (path_list){0};
    for (size_t i = 0; i < all.count; i++) {
        if (!ends_with(all.paths[i], DEPTH_SUFFIX) && !ends_with(all.paths[i], CLUTTER_MASK_SUFFIX))
            TRY(path_list_add(job, &source->pictures, all.paths[i]));
    }
    return PERCEPT_OK;
}

static percept_status run_task(percept_job *job, const evaluator *eval, const percept_frame *frame)
{
    const task_row *task = eval->catalogue->entries->task;
    if (task == &place_task)
        return place_descriptors(job, eval->model, &frame->image, &(float *){NULL});
    /* A collision's verdict needs a range, but what its network sees does not depend on it. */
    return evaluator_ask(eval, task, job, frame, task == &collision_task ? "range=1" : "", &(char){0}, 0);
}

static percept_status run_frame(percept_job *job, const evaluator *eval, const char *path)
{
    const model_manifest *manifest = &eval->catalogue->entries->manifest;
    bool needs_depth = eval->catalogue->entries->task == &affordance_task;
    bool uses_depth = needs_depth || manifest->takes_depth || manifest->finds_instances;
    percept_frame frame = {0};
    TRY(cli_read_image(job, path, &frame.image));
    const char *stem = arena_printf(&job->arena, &job->error, "%.*s", (int)(strrchr(path, '.') - path), path);
    const char *depth = stem ? arena_printf(&job->arena, &job->error, "%s" DEPTH_SUFFIX, stem) : NULL;
    if (!depth)
        return job_failure(job);
    if (!needs_depth)
        TRY(run_task(job, eval, &frame));
    if (!needs_depth && (!uses_depth || access(depth, F_OK) != 0))
        return PERCEPT_OK;
    TRY(clutter_read_depth(job, stem, &frame));
    TRY(run_task(job, eval, &frame));
    frame.image = (percept_image){0};
    return run_task(job, eval, &frame);
}

typedef struct {
    input_source *source;
    bool (*chooses)(size_t frame);
    const char *task;
} visit_plan;

static percept_status watch(void *context, percept_job *job, const picture_network *network, const nn_array *input)
{
    const visit_plan *plan = context;
    return strcmp(network->manifest.task, plan->task) == 0
               ? plan->source->visit(plan->source->context, job, network, input)
               : PERCEPT_OK;
}

static percept_status run_frames(evaluator *eval)
{
    const visit_plan *plan = eval->call->options;
    input_source *source = plan->source;
    /* These tasks look where the segmenter finds objects. */
    if (eval->catalogue->entries->task == &grasp_task || eval->catalogue->entries->task == &affordance_task)
        TRY(evaluator_load(eval, &segment_task, "objects"));
    percept_status status = PERCEPT_OK;
    network_watch(watch, (void *)plan);
    for (source->frame = 0; status == PERCEPT_OK && source->frame < source->pictures.count; source->frame++) {
        const char *path = source->pictures.paths[source->frame];
        percept_job *job;
        if (plan->chooses(source->frame) && (status = cli_begin_item(eval->call, &job)) == PERCEPT_OK)
            status = cli_end_item(eval->call, job, path, run_frame(job, eval, path));
        cli_progress("running", (double)source->frame + 1, (double)source->pictures.count);
    }
    network_watch(NULL, NULL);
    return status;
}

percept_status inputs_visit(const cli_call *call, const char *model_folder, const model_manifest *manifest,
                            input_source *source, bool (*chooses)(size_t frame))
{
    cli_call own = *call;
    own.options = &(visit_plan){source, chooses, manifest->task};
    own.kernels = "float32";
    for (const task_row *const *task = service_tasks; *task; task++) {
        if ((*task)->loader && strcmp((*task)->name, manifest->task) == 0)
            return evaluate_with(&own, *task, model_folder, run_frames);
    }
    return JOB_FAIL(call->job, PERCEPT_BAD_MODEL, "there is no task \"%s\"", manifest->task);
}
