#include "model/segmenter.h"

#include "core/job.h"
#include "core/json.h"
#include "model/crf.h"
#include "model/instances.h"
#include "model/scores.h"

#include <stdlib.h>
#include <string.h>

/* For a model that has not been tuned: Krähenbühl and Koltun's kernels, weighted for a network's confident scores. */
static const percept_crf UNTUNED = {60, 10, 3, .appearance = 3, .smoothness = 3, .iterations = 5};

int percept_segment_class_named(const percept_segment_model *model, const char *name)
{
    for (int label = 0; label < model->class_count; label++) {
        if (strcmp(model->classes[label], name) == 0)
            return label;
    }
    return -1;
}

static percept_status read_classes(const cJSON *list, percept_segment_model *model, percept_error *error)
{
    if (!cJSON_IsArray(list) || cJSON_GetArraySize(list) < 2 || cJSON_GetArraySize(list) > MAX_CLASSES)
        return FAIL(error, PERCEPT_BAD_OPTION, "classes: expected 2 to %d names, the background's first", MAX_CLASSES);
    for (const cJSON *item = list->child; item; item = item->next) {
        const char *name = cJSON_GetStringValue(item);
        if (!name || !*name || strlen(name) >= CLASS_NAME_SIZE || percept_segment_class_named(model, name) >= 0)
            return FAIL(error, PERCEPT_BAD_OPTION, "classes: number %d needs a name of its own, of 1 to %d bytes",
                        model->class_count, CLASS_NAME_SIZE - 1);
        memcpy(model->classes[model->class_count++], name, strlen(name) + 1);
    }
    return PERCEPT_OK;
}

static percept_status read_crf(const cJSON *json, percept_segment_options *options, percept_error *error)
{
    double widths[3], weights[2];
    int iterations = UNTUNED.iterations;
    TRY(json_check_keys(json, (const char *[]){"default", "widths", "weights", "iterations", NULL}, error));
    TRY(json_optional_bool(json, "default", &options->refine, error));
    TRY(json_numbers(json, "widths", 3, widths, error));
    TRY(json_numbers(json, "weights", 2, weights, error));
    if (json_field(json, "iterations"))
        TRY(json_integer(json, "iterations", 1, PERCEPT_CRF_MAX_ITERATIONS, &iterations, error));
    options->crf = (percept_crf){widths[0], widths[1], widths[2], weights[0], weights[1], iterations};
    return crf_check(&options->crf, error);
}

static percept_status name_instance_classes(const cJSON *json, percept_segment_model *model, percept_error *error)
{
    static const char *const class_fields[] = {"classes", "background", "scores", "crf"};
    for (size_t i = 0; i < COUNT_OF(class_fields); i++) {
        if (json_field(json, class_fields[i]))
            return FAIL(error, PERCEPT_BAD_OPTION, "%s: the method \"instances\" takes none", class_fields[i]);
    }
    memcpy(model->classes[0], "background", sizeof "background");
    memcpy(model->classes[OBJECT_LABEL], "object", sizeof "object");
    model->class_count = 2;
    return PERCEPT_OK;
}

static percept_status read_details(const cJSON *json, void *context, percept_error *error)
{
    percept_segment_model *model = context;
    int scores = 0;
    model->has_background = true;
    model->defaults = (percept_segment_options){false, UNTUNED, PERCEPT_SEGMENT_DEFAULT_MIN_AREA};
    if (model->network.manifest.finds_instances)
        return name_instance_classes(json, model, error);
    TRY(read_classes(json_field(json, "classes"), model, error));
    TRY(json_optional_bool(json, "background", &model->has_background, error));
    if (json_field(json, "scores"))
        TRY(json_choice(json, "scores", (const char *[]){"logits", "probabilities", NULL}, &scores, error));
    model->gives_probabilities = scores == 1;
    if (json_field(json, "crf"))
        TRY(error_within("crf", read_crf(json_field(json, "crf"), &model->defaults, error), error));
    return PERCEPT_OK;
}

static percept_status try_out(percept_job *job, const void *model, const percept_frame *tiny_frame, percept_box whole)
{
    return scores_compute(job, model, tiny_frame, whole, &(score_grid){0});
}

percept_status segment_model_open(const char *folder, const char *task, const char *kernels,
                                  percept_segment_model *model, percept_error *error)
{
    TRY(network_open(folder, task, NULL, kernels, &model->network, error));
    TRY(manifest_visit(folder, read_details, model, error));
    if (model->network.manifest.finds_instances)
        return instances_try_out(&model->network, error);
    return network_try_out(try_out, model, error);
}

percept_status percept_segment_model_load(const char *folder, const char *kernels, percept_segment_model **model,
                                          percept_error *error)
{
    if (!(*model = calloc(1, sizeof **model)))
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for a model");
    percept_status status = segment_model_open(folder, "segment", kernels, *model, error);
    if (status != PERCEPT_OK) {
        percept_segment_model_destroy(*model);
        *model = NULL;
    }
    return status;
}

void percept_segment_model_destroy(percept_segment_model *model)
{
    if (model)
        network_close(&model->network);
    free(model);
}

int percept_segment_class_count(const percept_segment_model *model)
{
    return model->class_count;
}

const char *percept_segment_class_name(const percept_segment_model *model, int label)
{
    return model->classes[label];
}

bool percept_segment_finds_instances(const percept_segment_model *model)
{
    return model->network.manifest.finds_instances;
}

percept_segment_options percept_segment_defaults(const percept_segment_model *model)
{
    return model->defaults;
}
