/* What a back end puts behind nn.h. Its own struct starts with an nn_model. */
#ifndef NN_BACK_END_H
#define NN_BACK_END_H

#include "nn/nn.h"

struct nn_model {
    percept_status (*run)(nn_model *model, percept_job *job, nn_layout layout, const nn_array *inputs,
                          nn_array *outputs);
    void (*destroy)(nn_model *model);
    int input_count, output_count;
    const char *output_names[NN_MAX_PORTS];
};

/* After a failure too, a model that is not NULL must be destroyed. */
percept_status executor_load(const char *path, const nn_settings *settings, nn_model **model, percept_error *error);
percept_status runtime_load(const char *path, const nn_settings *settings, nn_model **model, percept_error *error);

#endif
