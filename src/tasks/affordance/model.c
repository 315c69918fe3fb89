#include "tasks/affordance/model.h"

#include "core/job.h"
#include "tasks/affordance/crops.h"

#include <stdlib.h>

const char *const affordance_names[] = {"background", "grasp",   "cut",        "scoop", "contain",
                                        "pound",      "support", "wrap-grasp", NULL};

const char *percept_affordance_name(int label)
{
    return affordance_names[label];
}

static percept_status open_model(const char *folder, const char *kernels, percept_affordance_model *model,
                                 percept_error *error)
{
    TRY(manifest_read(folder, &model->network.manifest, error));
    if (!(model->is_sparse = model->network.manifest.is_sparse_crf)) {
        TRY(network_open(folder, "affordance", NULL, kernels, &model->network, error));
        return crops_try_out(&model->network, error);
    }
    const char *path = arena_printf(&model->arena, error, "%s/" SPARSE_CRF_FILE, folder);
    return path ? sparse_crf_load(path, &model->arena, &model->sparse, error) : failure(error);
}

percept_status percept_affordance_model_load(const char *folder, const char *kernels, percept_affordance_model **model,
                                             percept_error *error)
{
    if (!(*model = calloc(1, sizeof **model)))
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for a model");
    percept_status status = open_model(folder, kernels, *model, error);
    if (status != PERCEPT_OK) {
        percept_affordance_model_destroy(*model);
        *model = NULL;
    }
    return status;
}

void percept_affordance_model_destroy(percept_affordance_model *model)
{
    if (model) {
        network_close(&model->network);
        arena_clear(&model->arena);
    }
    free(model);
}
