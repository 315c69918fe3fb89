#include "cli/commands/graph_file.h"

#include "core/pool.h"

percept_status graph_file_use(const cli_call *call, percept_status (*use)(const cli_call *call, nn_model *model))
{
    const graph_options *options = call->options;
    nn_settings settings = {options->layer, nn_kernels_named(call->kernels),
                            options_given(call->given, "provider") ? options->provider + 1 : 0,
                            pool_threads(call->job->resources.pool)};
    nn_model *model;
    TRY(nn_load(call->words[0], &settings, &model, &call->job->error));
    percept_status status = use(call, model);
    nn_destroy(model);
    return status;
}
