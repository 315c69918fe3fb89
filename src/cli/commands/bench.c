#include "cli/commands/graph_file.h"
#include "core/pool.h"
#include "core/statistics.h"

#include <stdio.h>
#include <stdlib.h>

/* A new process can take several times as long for its first half second, in a virtual machine above all. */
enum { WARM_UP_MS = 1000 };

typedef struct {
    graph_options graph;
    option_numbers shape;
    int runs;
} bench_options;

static percept_status time_model(const cli_call *call, nn_model *model)
{
    const bench_options *options = call->options;
    percept_job *job = call->job;
    if (nn_input_count(model) != 1)
        return JOB_FAIL(job, PERCEPT_BAD_MODEL, "only a model with one input can be timed");
    nn_array input = {.rank = options->shape.count}, outputs[NN_MAX_PORTS];
    size_t count = 1;
    for (int axis = 0; axis < input.rank; axis++)
        count *= input.dims[axis] = (int64_t)options->shape.values[axis];
    double *times = job_alloc(job, options->runs, sizeof *times);
    if (!times || !(input.data = job_alloc(job, count, sizeof(float))))
        return job_failure(job);
    for (uint64_t i = 0, seed = 1; i < count; i++)
        input.data[i] = (float)(random_next(&seed) >> 40) * 0x1p-23F - 1;
    double warm_ms = monotonic_ms() + WARM_UP_MS;
    for (int run = 0; run < options->runs;) {
        double began = monotonic_ms();
        TRY(nn_run(model, job, NN_PLAIN, &input, outputs));
        times[run] = monotonic_ms() - began;
        run += began >= warm_ms;
        for (int i = 0; i < nn_output_count(model); i++)
            job_release(job, outputs[i].data);
    }
    double typical = median(times, options->runs);
    printf("median %.3f ms, from %.3f to %.3f, over %d runs with %d threads and %s\n", typical,
           quantile(times, options->runs, 0), quantile(times, options->runs, 1), options->runs,
           pool_threads(job->resources.pool),
           options_given(call->given, "provider") ? "ONNX Runtime" : nn_kernels_named(call->kernels)->name);
    return PERCEPT_OK;
}

static percept_status bench(const cli_call *call)
{
    return graph_file_use(call, time_model);
}

const cli_command bench_command = {
    "bench",
    "MODEL.onnx",
    "Time a network on random input.",
    1,
    1,
    (const option_row[]){
        {"shape", OPTION_INTEGERS, offsetof(bench_options, shape), "The input's size.", "1,3,240,320", "N,C,H,W", 1,
         8192, 2, .max_count = 4},
        {"runs", OPTION_INTEGER, offsetof(bench_options, runs), "How many runs to time.", "20", .min = 1,
         .max = 100000},
        GRAPH_LAYER_ROW,
        GRAPH_CALIBRATION_ROW,
        GRAPH_PROVIDER_ROW,
        {0},
    },
    sizeof(bench_options),
    bench,
};
