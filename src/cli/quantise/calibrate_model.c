/* Measures the ranges that let a model run in int8, and what that costs on frames that were held out. */
#include "cli/quantise/loss.h"
#include "cli/quantise/network_inputs.h"
#include "core/json_write.h"
#include "model/calibration.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Layers are ranked on this many inputs, spread over the frames. */
enum { RANKING_INPUTS = 4 };

typedef struct {
    double max_error;
} calibrate_options;

typedef nn_array network_outputs[NN_MAX_PORTS];

/* Inputs, with what the network makes of them in float32. */
typedef struct {
    input_list inputs;
    network_outputs exact[INPUTS_CAPACITY];
} sample_set;

typedef struct {
    const cli_call *call;
    const char *folder, *graph, *layer;
    picture_network network; /* in float32 */
    nn_model *observer;
    sample_set measured, held_out;
    nn_calibration calibration;
    output_loss losses[NN_MAX_PORTS]; /* of the last comparison */
    double worst_error;
} calibration_run;

static percept_status run_all(const calibration_run *run, nn_model *graph, const input_list *inputs,
                              network_outputs *outputs)
{
    picture_network network = run->network;
    network.graph = graph;
    for (int i = 0; i < inputs->count; i++)
        TRY(network_run_graph(run->call->job, &network, inputs->items[i], outputs[i]));
    return PERCEPT_OK;
}

static percept_status measure_ranges(calibration_run *run)
{
    percept_job *job = run->call->job;
    const model_manifest *manifest = &run->network.manifest;
    /* Recognition's layer lies deeper in the same graph. */
    nn_settings settings = {manifest->recognition.side ? manifest->recognition.layer : run->layer, run->network.kernels,
                            .observes = true};
    TRY(nn_load(run->graph, &settings, &run->observer, &job->error));
    TRY(run_all(run, run->observer, &run->measured.inputs, run->measured.exact));
    TRY(nn_observed_ranges(run->observer, job, &run->calibration));
    TRY(run_all(run, run->network.graph, &run->measured.inputs, run->measured.exact));
    return run_all(run, run->network.graph, &run->held_out.inputs, run->held_out.exact);
}

static percept_status compare_input(calibration_run *run, percept_job *job, const picture_network *quantised,
                                    const sample_set *set, int index)
{
    network_outputs outputs;
    TRY(network_run_graph(job, quantised, set->inputs.items[index], outputs));
    for (int i = 0; i < nn_output_count(quantised->graph); i++)
        loss_add(&run->losses[i], &set->exact[index][i], &outputs[i]);
    return PERCEPT_OK;
}

/* Runs up to `limit` of the inputs with a calibration. */
static percept_status compare(calibration_run *run, const nn_calibration *calibration, const sample_set *set, int limit)
{
    const nn_kernels *kernels = nn_kernels_named(run->call->kernels);
    nn_settings settings = {run->layer, kernels->multiply_bytes ? kernels : nn_kernels_named("portable"),
                            .calibration = calibration};
    picture_network quantised = run->network;
    percept_status status = nn_load(run->graph, &settings, &quantised.graph, &run->call->job->error);
    memset(run->losses, 0, sizeof run->losses);
    for (int i = 0, count = MIN(set->inputs.count, limit); status == PERCEPT_OK && i < count; i++) {
        percept_job *job;
        if ((status = cli_begin_item(run->call, &job)) == PERCEPT_OK)
            status = cli_end_item(run->call, job, "comparing",
                                  compare_input(run, job, &quantised, set, i * set->inputs.count / count));
    }
    nn_destroy(quantised.graph);
    run->worst_error = 0;
    for (int i = 0; i < nn_output_count(run->network.graph); i++)
        run->worst_error = MAX(run->worst_error, loss_error(&run->losses[i]));
    return status;
}

/* Takes ranges off the list, those that do most harm alone first, until the error is small enough. */
static percept_status spare_sensitive_layers(calibration_run *run, double max_error)
{
    nn_calibration *all = &run->calibration;
    TRY(compare(run, all, &run->measured, INPUTS_CAPACITY));
    if (run->worst_error <= max_error)
        return PERCEPT_OK;
    double *harms = job_alloc(run->call->job, all->count, sizeof *harms);
    if (!harms)
        return job_failure(run->call->job);
    for (int i = 0; i < all->count; i++) {
        TRY(compare(run, &(nn_calibration){&all->ranges[i], 1}, &run->measured, RANKING_INPUTS));
        harms[i] = run->worst_error;
        cli_progress("ranking layers", i + 1, all->count);
    }
    do {
        int worst = 0;
        for (int i = 1; i < all->count; i++)
            worst = harms[i] > harms[worst] ? i : worst;
        printf("\"%s\" stays in float32: alone it costs %.1f%%.\n", all->ranges[worst].name, 100 * harms[worst]);
        size_t after = --all->count - worst;
        memmove(&all->ranges[worst], &all->ranges[worst + 1], after * sizeof *all->ranges);
        memmove(&harms[worst], &harms[worst + 1], after * sizeof *harms);
        TRY(compare(run, all, &run->measured, INPUTS_CAPACITY));
    } while (all->count > 0 && run->worst_error > max_error);
    return PERCEPT_OK;
}

static void report(const calibration_run *run)
{
    const model_manifest *manifest = &run->network.manifest;
    bool gives_classes =
        strcmp(manifest->task, "grasp") != 0 && strcmp(manifest->task, "place") != 0 && !manifest->finds_instances;
    printf("%d ranges from %d frames. On %d other frames, int8 differs from float32 by:\n\n", run->calibration.count,
           run->measured.inputs.frames, run->held_out.inputs.frames);
    for (int i = 0; i < nn_output_count(run->network.graph); i++) {
        printf("%-16s %.1f%% of its standard deviation", nn_output_name(run->network.graph, i),
               100 * loss_error(&run->losses[i]));
        if (gives_classes && i == 0)
            printf("; its labels have a mean IoU of %.3f with float32's", loss_mean_iou(&run->losses[i]));
        putchar('\n');
    }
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
    model_manifest manifest;
    TRY(manifest_read(run->folder, &manifest, &job->error));
    if (manifest.is_sparse_crf || manifest.provider)
        return JOB_FAIL(job, PERCEPT_BAD_MODEL, "%s has no network that perceptd runs itself", run->folder);
    if (!(run->graph = cli_path(job, run->folder, "model.onnx")))
        return job_failure(job);
    TRY(inputs_collect(run->call, run->folder, &manifest, run->call->words[1], &run->measured.inputs,
                       &run->held_out.inputs));
    TRY(network_open(run->folder, manifest.task, NULL, "float32", &run->network, &job->error));
    run->layer = *manifest.layer ? run->network.manifest.layer : NULL;
    TRY(measure_ranges(run));
    if (run->calibration.count > 0)
        TRY(spare_sensitive_layers(run, ((const calibrate_options *)run->call->options)->max_error));
    if (run->calibration.count == 0)
        return JOB_FAIL(job, PERCEPT_BAD_MODEL, "no layer gains from int8 within --max-error, so nothing was written");
    TRY(compare(run, &run->calibration, &run->held_out, INPUTS_CAPACITY));
    report(run);
    return write_file(run);
}

static percept_status calibrate_model(const cli_call *call)
{
    calibration_run *run = job_zeroed(call->job, 1, sizeof *run);
    if (!run)
        return job_failure(call->job);
    run->call = call;
    percept_status status = calibrate(run);
    nn_destroy(run->observer);
    network_close(&run->network);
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
         "Keep layers in float32 until no output changes by more than this share of its standard deviation.", "0.1",
         .max = 100},
        {0},
    },
    sizeof(calibrate_options),
    calibrate_model,
};
