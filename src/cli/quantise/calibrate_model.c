/* Measures the ranges that let a model run in int8, and what that costs on frames that were held out. */
#include "cli/quantise/loss.h"
#include "cli/quantise/network_inputs.h"
#include "core/json_write.h"
#include "model/calibration.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HOLD_OUT_EVERY = 4, MIN_FRAMES = 8 };

typedef struct {
    double max_error;
} calibrate_options;

typedef struct {
    const cli_call *call;
    const char *folder, *graph;
    model_manifest manifest;
    input_source source;
    nn_model *observer, *quantised;
    nn_calibration calibration;
    output_loss losses[NN_MAX_PORTS];
    int runs;
} calibration_run;

static bool is_held_out(size_t frame)
{
    return frame % HOLD_OUT_EVERY == HOLD_OUT_EVERY - 1;
}

static bool is_measured(size_t frame)
{
    return !is_held_out(frame);
}

static percept_status observe(void *context, percept_job *job, const picture_network *network, const nn_array *input)
{
    picture_network observing = *network;
    observing.graph = ((calibration_run *)context)->observer;
    return network_run_graph(job, &observing, *input, (nn_array[NN_MAX_PORTS]){0});
}

static percept_status compare(void *context, percept_job *job, const picture_network *network, const nn_array *input)
{
    calibration_run *run = context;
    picture_network quantised = *network;
    quantised.graph = run->quantised;
    nn_array exact[NN_MAX_PORTS], rounded[NN_MAX_PORTS];
    TRY(network_run_graph(job, network, *input, exact));
    TRY(network_run_graph(job, &quantised, *input, rounded));
    for (int i = 0; i < nn_output_count(run->quantised); i++)
        loss_add(&run->losses[i], &exact[i], &rounded[i]);
    run->runs++;
    return PERCEPT_OK;
}

static percept_status visit(calibration_run *run, network_watcher *watcher, bool (*chooses)(size_t frame))
{
    run->source.visit = watcher;
    run->source.context = run;
    return inputs_visit(run->call, run->folder, &run->manifest, &run->source, chooses);
}

static percept_status measure(calibration_run *run)
{
    percept_job *job = run->call->job;
    const model_manifest *manifest = &run->manifest;
    /* Recognition's layer lies deeper in the same graph. */
    const char *layer = *manifest->layer ? manifest->layer : NULL;
    const char *deepest = manifest->recognition.side ? manifest->recognition.layer : layer;
    TRY(nn_load(run->graph, &(nn_settings){deepest, nn_kernels_named("float32"), .observes = true}, &run->observer,
                &job->error));
    TRY(visit(run, observe, is_measured));
    TRY(nn_observed_ranges(run->observer, job, &run->calibration));

    const nn_kernels *kernels = nn_kernels_named(run->call->kernels);
    nn_settings settings = {layer, kernels->multiply_bytes ? kernels : nn_kernels_named("portable"),
                            .calibration = &run->calibration};
    TRY(nn_load(run->graph, &settings, &run->quantised, &job->error));
    TRY(visit(run, compare, is_held_out));
    if (run->calibration.count == 0 || run->runs == 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "the frames made the network run too seldom, or no layer of it suits int8");
    return PERCEPT_OK;
}

static percept_status report(const calibration_run *run)
{
    const char *task = run->manifest.task;
    bool gives_classes = strcmp(task, "grasp") != 0 && strcmp(task, "place") != 0 && !run->manifest.finds_instances;
    size_t held_out = run->source.pictures.count / HOLD_OUT_EVERY;
    printf("%d ranges from %zu frames. On %zu other frames, int8 differs from float32 by:\n\n", run->calibration.count,
           run->source.pictures.count - held_out, held_out);
    double worst = 0;
    for (int i = 0; i < nn_output_count(run->quantised); i++) {
        double error = loss_error(&run->losses[i]);
        printf("%-16s %.1f%% of its standard deviation", nn_output_name(run->quantised, i), 100 * error);
        if (gives_classes && i == 0)
            printf("; its labels have a mean IoU of %.3f with float32's", loss_mean_iou(&run->losses[i]));
        putchar('\n');
        worst = error <= worst ? worst : error;
    }
    if (!(worst <= ((const calibrate_options *)run->call->options)->max_error))
        return JOB_FAIL(run->call->job, PERCEPT_BAD_MODEL, "that is more than --max-error, so nothing was written");
    return PERCEPT_OK;
}

/* Four digits are finer than a byte, and keep the file readable. */
static double shortened(float value)
{
    char text[32];
    snprintf(text, sizeof text, "%.4g", value);
    return strtod(text, NULL);
}

static percept_status write_file(const calibration_run *run)
{
    percept_job *job = run->call->job;
    char digest[DIGEST_SIZE];
    TRY(digest_file(run->graph, digest, &job->error));
    json_begin();
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "format", CALIBRATION_FORMAT);
    cJSON_AddStringToObject(json, "graph_sha256", digest);
    cJSON *ranges = cJSON_AddObjectToObject(json, "ranges");
    for (const nn_range *range = run->calibration.ranges; range < run->calibration.ranges + run->calibration.count;
         range++)
        json_add(ranges, range->name,
                 cJSON_CreateDoubleArray((double[]){shortened(range->low), shortened(range->high)}, 2));
    const char *path = cli_path(job, run->folder, CALIBRATION_FILE);
    percept_status status = cli_write_json(job, path, json);
    cJSON_Delete(json);
    if (status == PERCEPT_OK)
        printf("\nWrote %s. To see the task's own accuracy, run `percept eval` with and without --kernels float32.\n",
               path);
    return status;
}

static percept_status calibrate(calibration_run *run)
{
    percept_job *job = run->call->job;
    TRY(cli_model_folder(job, run->call->words[0], &run->folder));
    TRY(manifest_read(run->folder, &run->manifest, &job->error));
    if (run->manifest.is_sparse_crf || run->manifest.provider)
        return JOB_FAIL(job, PERCEPT_BAD_MODEL, "%s has no network that perceptd runs itself", run->folder);
    if (!(run->graph = cli_path(job, run->folder, "model.onnx")))
        return job_failure(job);
    TRY(inputs_open(job, run->call->words[1], &run->source));
    if (run->source.pictures.count < MIN_FRAMES)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "%s has %zu frames; give at least %d, and better some dozens",
                        run->call->words[1], run->source.pictures.count, MIN_FRAMES);
    TRY(measure(run));
    TRY(report(run));
    return write_file(run);
}

static percept_status calibrate_model(const cli_call *call)
{
    calibration_run run = {.call = call};
    percept_status status = calibrate(&run);
    nn_destroy(run.observer);
    nn_destroy(run.quantised);
    return status;
}

const cli_command calibrate_model_command = {
    "calibrate model",
    "MODEL FRAMES",
    "Measure a network on typical frames so that it can run in int8, and report what that loses.",
    2,
    2,
    (const option_row[]){
        {"max-error", OPTION_NUMBER, offsetof(calibrate_options, max_error),
         "Write nothing if an output changes by more than this share of its standard deviation.", "0.15", .max = 100},
        {0},
    },
    sizeof(calibrate_options),
    calibrate_model,
};
