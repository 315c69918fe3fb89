/* Runs any ONNX file on the daemon's executor, to check a model against the runtime that it came from. */
#include "cli/commands/graph_file.h"
#include "image/npy.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    graph_options graph;
    const char *output;
} infer_options;

static percept_status read_input(percept_job *job, const char *path, nn_array *input)
{
    percept_file file;
    npy_array array;
    TRY(cli_read_file(job, path, &file));
    TRY(error_within(path, npy_parse(&file, &array, &job->error), &job->error));
    if (array.kind != SAMPLE_FLOAT || array.sample_bytes != sizeof(float) || array.big_endian || array.fortran_order)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "%s: save it as numpy.ascontiguousarray(x, \"float32\")", path);
    size_t size = sizeof(float);
    for (input->rank = 0; input->rank < array.rank; input->rank++)
        size *= input->dims[input->rank] = array.dims[input->rank];
    input->data = arena_copy(&job->arena, array.data, size, &job->error);
    return input->data ? PERCEPT_OK : job_failure(job);
}

static percept_status run_model(const cli_call *call, nn_model *model)
{
    const infer_options *options = call->options;
    percept_job *job = call->job;
    nn_array inputs[NN_MAX_PORTS] = {0}, outputs[NN_MAX_PORTS];
    if (call->word_count - 1 != nn_input_count(model))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "the model takes %d inputs, not %d", nn_input_count(model),
                        call->word_count - 1);
    for (int i = 0; i < nn_input_count(model); i++)
        TRY(read_input(job, call->words[1 + i], &inputs[i]));
    TRY(nn_run(model, job, NN_PLAIN, inputs, outputs));
    for (int i = 0; i < nn_output_count(model); i++) {
        const char *path = arena_printf(&job->arena, &job->error, "%s%d.npy", options->output, i);
        TRY(path ? npy_save_floats(path, outputs[i].rank, outputs[i].dims, outputs[i].data, &job->error)
                 : job_failure(job));
        puts(path);
    }
    return PERCEPT_OK;
}

static percept_status infer(const cli_call *call)
{
    return graph_file_use(call, run_model);
}

const cli_command infer_command = {
    "infer",
    "MODEL.onnx INPUT.npy...",
    "Run a network on float32 arrays, and save its outputs in their order.",
    1,
    1 + NN_MAX_PORTS,
    (const option_row[]){
        {"output", OPTION_TEXT, offsetof(infer_options, output), "Outputs go to PREFIX0.npy, PREFIX1.npy and so on.",
         "output", "PREFIX", .max = 4000},
        GRAPH_LAYER_ROW,
        GRAPH_CALIBRATION_ROW,
        GRAPH_PROVIDER_ROW,
        {0},
    },
    sizeof(infer_options),
    infer,
};
