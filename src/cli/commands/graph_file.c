#include "cli/commands/graph_file.h"

#include "core/pool.h"
#include "model/calibration.h"

percept_status graph_file_use(const cli_call *call, percept_status (*use)(const cli_call *call, nn_model *model))
{
    const graph_options *options = call->options;
    nn_settings settings = {options->layer, nn_kernels_named(call->kernels),
                            options_given(call->given, "provider") ? options->provider + 1 : 0,
                            .threads = pool_threads(call->job->resources.pool)};
    calibration_file file;
    if (options->calibration) {
        TRY(calibration_read(&call->job->arena, options->calibration, &file, &call->job->error));
        settings.calibration = &file.calibration;
    }
    nn_model *model;
    TRY(nn_load(call->words[0], &settings, &model, &call->job->error));
    percept_status status = use(call, model);
    nn_destroy(model);
    return status;
}
