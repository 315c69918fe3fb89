#include "core/error.h"
#include "nn/back_end.h"

percept_status nn_load(const char *path, const nn_settings *settings, nn_model **model, percept_error *error)
{
    *model = NULL;
    if ((settings->provider ? runtime_load : executor_load)(path, settings, model, error) == PERCEPT_OK)
        return PERCEPT_OK;
    nn_destroy(*model);
    *model = NULL;
    error_prefix(error, "cannot load %s", path);
    return failure(error);
}

void nn_destroy(nn_model *model)
{
    if (model)
        model->destroy(model);
}

int nn_input_count(const nn_model *model)
{
    return model->input_count;
}

int nn_output_count(const nn_model *model)
{
    return model->output_count;
}

const char *nn_output_name(const nn_model *model, int index)
{
    return model->output_names[index];
}

percept_status nn_run(nn_model *model, percept_job *job, nn_layout layout, const nn_array *inputs, nn_array *outputs)
{
    return model->run(model, job, layout, inputs, outputs);
}
