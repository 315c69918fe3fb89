/* ONNX Runtime as a back end, for operators that the executor lacks, and for GPUs. */
#include "core/job.h"
#include "nn/back_end.h"
#include "nn/runtime_library.h"

#include <stdlib.h>
#include <string.h>

enum { LOG_FATAL = 4 };

typedef struct {
    nn_model common;
    const runtime_library *ort;
    ort_session *session;
    const char *input_names[NN_MAX_PORTS];
    memory_arena names;
} runtime_model;

#define CALL(function, ...) TRY(runtime_check(model->ort, model->ort->function(__VA_ARGS__), error))

static size_t count_of(const nn_array *array)
{
    size_t count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        count *= array->dims[axis];
    return count;
}

/* Copies an array into the job, from one layout to another. */
static percept_status copy_array(percept_job *job, nn_layout from, nn_layout to, nn_array *array)
{
    size_t count = count_of(array);
    const float *in = array->data;
    float *out = array->data = job_alloc(job, count, sizeof *out);
    if (!out)
        return job_failure(job);
    if (count == 0)
        return PERCEPT_OK;
    size_t plane = from != to && array->rank > 2 ? count / array->dims[0] : count;
    size_t channels = from != to && array->rank > 2 ? (size_t)array->dims[1] : 1;
    size_t rows = to == NN_PLAIN ? channels : plane / channels, columns = plane / rows;
    for (const float *end = in + count; in < end; in += plane) {
        for (size_t row = 0; row < rows; row++) {
            for (size_t column = 0; column < columns; column++)
                *out++ = in[column * rows + row];
        }
    }
    return PERCEPT_OK;
}

static percept_status read_shape(const runtime_model *model, const ort_shape *shape, nn_array *array,
                                 percept_error *error)
{
    int type;
    size_t rank;
    CALL(element_type, shape, &type);
    CALL(rank, shape, &rank);
    if (type != ORT_FLOAT32 || rank > NN_MAX_RANK)
        return FAIL(error, PERCEPT_BAD_MODEL, "an output is not a float32 tensor of at most %d axes", NN_MAX_RANK);
    array->rank = (int)rank;
    CALL(dimensions, shape, array->dims, rank);
    return PERCEPT_OK;
}

static percept_status run_session(const runtime_model *model, percept_job *job, nn_layout layout,
                                  const nn_array *inputs, nn_array *outputs, ort_value **given, ort_value **made)
{
    percept_error *error = &job->error;
    for (int i = 0; i < model->common.input_count; i++) {
        nn_array input = inputs[i];
        if (layout != NN_PLAIN)
            TRY(copy_array(job, layout, NN_PLAIN, &input));
        CALL(wrap_tensor, model->ort->cpu_memory, input.data, count_of(&input) * sizeof(float), input.dims, input.rank,
             ORT_FLOAT32, &given[i]);
    }
    TRY(job_check(job));
    CALL(run, model->session, NULL, model->input_names, (const ort_value *const *)given, model->common.input_count,
         model->common.output_names, model->common.output_count, made);
    for (int i = 0; i < model->common.output_count; i++) {
        ort_shape *shape;
        CALL(shape_of, made[i], &shape);
        percept_status status = read_shape(model, shape, &outputs[i], error);
        model->ort->release_shape(shape);
        TRY(status);
        CALL(tensor_data, made[i], (void **)&outputs[i].data);
        TRY(copy_array(job, NN_PLAIN, layout, &outputs[i]));
    }
    return PERCEPT_OK;
}

static percept_status run(nn_model *common, percept_job *job, nn_layout layout, const nn_array *inputs,
                          nn_array *outputs)
{
    const runtime_model *model = (runtime_model *)common;
    ort_value *values[2 * NN_MAX_PORTS] = {0};
    percept_status status = run_session(model, job, layout, inputs, outputs, values, values + NN_MAX_PORTS);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        model->ort->release_value(values[i]);
    return status;
}

static void destroy(nn_model *common)
{
    runtime_model *model = (runtime_model *)common;
    if (model->session)
        model->ort->release_session(model->session);
    arena_clear(&model->names);
    free(model);
}

static percept_status read_names(runtime_model *model, bool of_inputs, const char **names, int *count,
                                 percept_error *error)
{
    const runtime_library *ort = model->ort;
    size_t total;
    TRY(runtime_check(ort, (of_inputs ? ort->input_count : ort->output_count)(model->session, &total), error));
    if (total > NN_MAX_PORTS)
        return FAIL(error, PERCEPT_BAD_MODEL, "it has more than %d inputs or outputs", NN_MAX_PORTS);
    for (*count = 0; *count < (int)total; ++*count) {
        char *name;
        TRY(runtime_check(
            ort, (of_inputs ? ort->input_name : ort->output_name)(model->session, *count, ort->allocator, &name),
            error));
        names[*count] = arena_copy(&model->names, name, strlen(name), error);
        CALL(free, ort->allocator, name);
        TRY(names[*count] ? PERCEPT_OK : failure(error));
    }
    return PERCEPT_OK;
}

static percept_status keep_one_output(nn_model *common, const char *layer, percept_error *error)
{
    for (int i = 0; i < common->output_count; i++) {
        if (strcmp(common->output_names[i], layer) == 0) {
            common->output_names[0] = common->output_names[i];
            common->output_count = 1;
            return PERCEPT_OK;
        }
    }
    return FAIL(error, PERCEPT_BAD_MODEL, "on ONNX Runtime, the layer \"%.80s\" must be an output of the graph", layer);
}

static percept_status open_session(runtime_model *model, ort_options *options, const char *path,
                                   const nn_settings *settings, percept_error *error)
{
    CALL(set_threads, options, MAX(settings->threads, 1));
    CALL(set_log_severity, options, LOG_FATAL); /* errors come back to us, and are logged once */
    CALL(configure, options, "session.intra_op.allow_spinning", "0");
    TRY(runtime_add_provider(model->ort, options, settings->provider, error));
    CALL(create_session, model->ort->environment, path, options, &model->session);
    TRY(read_names(model, true, model->input_names, &model->common.input_count, error));
    TRY(read_names(model, false, model->common.output_names, &model->common.output_count, error));
    return settings->layer ? keep_one_output(&model->common, settings->layer, error) : PERCEPT_OK;
}

percept_status runtime_load(const char *path, const nn_settings *settings, nn_model **loaded, percept_error *error)
{
    runtime_model *model = calloc(1, sizeof *model);
    if (!model)
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for a model");
    *loaded = &model->common;
    model->common = (nn_model){run, .destroy = destroy};
    ort_options *options;
    TRY(runtime_library_open(&model->ort, error));
    CALL(create_options, &options);
    percept_status status = open_session(model, options, path, settings, error);
    model->ort->release_options(options);
    return status;
}
