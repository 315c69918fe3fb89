#include "tasks/place/model.h"

#include "core/file.h"

#include <cblas.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static percept_status run_network(percept_job *job, const percept_place_model *model, const percept_image *image,
                                  nn_array *map)
{
    resampling how = network_stretch(&model->network, image);
    nn_array outputs[NN_MAX_PORTS];
    TRY(network_run(job, &model->network, image, &how, outputs));
    *map = outputs[0];
    return PERCEPT_OK;
}

percept_status place_descriptors(percept_job *job, const percept_place_model *model, const percept_image *image,
                                 float **descriptors)
{
    nn_array map;
    TRY(run_network(job, model, image, &map));
    *descriptors = map.data;
    const nn_kernels *kernels = model->network.kernels;
    size_t count = (size_t)model->columns * model->rows * model->channels;
    for (float *cell = map.data; cell < map.data + count; cell += model->channels)
        kernels->standardise(cell, cell, model->channels, 1e-6F);
    if (!isfinite(kernels->reduce(NN_ADD, map.data, (int64_t)count)))
        return JOB_FAIL(job, PERCEPT_BAD_MODEL, "the model gave descriptors that are not finite");
    return PERCEPT_OK;
}

/* One run tells the size of the map, and refuses a model that cannot work before a robot's first frame does. */
static percept_status measure_map(percept_place_model *model, percept_error *error)
{
    percept_job *job = percept_job_create(NULL);
    if (!job)
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for a job");
    nn_array map = {0};
    percept_status status = run_network(job, model, &(percept_image){1, 1, .rgb = (const uint8_t[3]){0}}, &map);
    *error = job->error;
    percept_job_destroy(job);
    TRY(status);
    if (map.rank != 4 || map.dims[0] != 1 || map.dims[1] < 1 || map.dims[1] > VOCABULARY_MAX_CHANNELS ||
        map.dims[2] * map.dims[3] < 1 || map.dims[2] * map.dims[3] > VOCABULARY_MAX_CELLS)
        return FAIL(error, PERCEPT_BAD_MODEL,
                    "the layer must be a map of at most %d cells and %d channels; choose a later "
                    "one, or a smaller input",
                    VOCABULARY_MAX_CELLS, VOCABULARY_MAX_CHANNELS);
    model->channels = (int)map.dims[1];
    model->rows = (int)map.dims[2];
    model->columns = (int)map.dims[3];
    return PERCEPT_OK;
}

/* Maps record this hash, so neither its recipe nor a shipped model's files may ever change. */
static percept_status compute_hash(const char *folder, percept_place_model *model, percept_error *error)
{
    const model_manifest *m = &model->network.manifest;
    char path[PATH_MAX], graph[DIGEST_SIZE], recipe[1024];
    snprintf(path, sizeof path, "%s/model.onnx", folder);
    TRY(digest_file(path, graph, error));
    int length = snprintf(recipe, sizeof recipe, "%s %s %s %d %d", graph, m->weights.sha256, m->layer, m->input_width,
                          m->input_height);
    for (int c = 0; c < 3; c++)
        length += snprintf(recipe + length, sizeof recipe - length, " %ld %ld", lround(m->mean[c] * 1e6),
                           lround(m->deviation[c] * 1e6));
    length += snprintf(recipe + length, sizeof recipe - length, "%s", m->is_bgr ? " bgr" : "");
    digest_bytes(recipe, length, model->hash);
    return PERCEPT_OK;
}

static percept_status keep_unless_failed(percept_status status, percept_place_model **model)
{
    if (status != PERCEPT_OK) {
        percept_place_model_destroy(*model);
        *model = NULL;
    }
    return status;
}

static percept_status open_network(const char *folder, const char *layer, const char *kernels,
                                   percept_place_model *model, percept_error *error)
{
    openblas_set_num_threads(1); /* its own threads would spin beside the pool's */
    TRY(network_open(folder, "place", layer, kernels, &model->network, error));
    TRY(measure_map(model, error));
    if (model->network.manifest.recognition.side)
        TRY(recogniser_create(folder, &model->network, &model->recogniser, error));
    return compute_hash(folder, model, error);
}

percept_status place_model_open(const char *folder, const char *layer, const char *kernels, percept_place_model **model,
                                percept_error *error)
{
    if (!(*model = calloc(1, sizeof **model)))
        return FAIL(error, PERCEPT_NO_MEMORY, "out of memory for a model");
    return keep_unless_failed(open_network(folder, layer, kernels, *model, error), model);
}

percept_status place_check_vocabulary(const percept_place_model *model, const percept_vocabulary *vocabulary,
                                      percept_error *error)
{
    const vocabulary_header *header = vocabulary->header;
    if (strcmp(header->model_hash, model->hash) != 0 || (int)header->columns != model->columns ||
        (int)header->rows != model->rows || (int)header->channels != model->channels)
        return FAIL(error, PERCEPT_BAD_MODEL, "the vocabulary was trained for another network, layer or input size");
    return PERCEPT_OK;
}

static percept_status read_vocabulary(const char *folder, percept_place_model *model, percept_error *error)
{
    memory_arena arena = {0};
    char path[PATH_MAX], *bytes;
    size_t size;
    snprintf(path, sizeof path, "%s/" VOCABULARY_FILE, folder);
    percept_status status = file_read(&arena, path, VOCABULARY_MAX_BYTES, &bytes, &size, error);
    if (status == PERCEPT_OK)
        status = error_within(path, percept_vocabulary_open(bytes, size, &model->vocabulary, error), error);
    arena_clear(&arena);
    TRY(status);
    return error_within(path, place_check_vocabulary(model, model->vocabulary, error), error);
}

percept_status percept_place_model_load(const char *folder, const char *kernels, percept_place_model **model,
                                        percept_error *error)
{
    TRY(place_model_open(folder, NULL, kernels, model, error));
    return keep_unless_failed(read_vocabulary(folder, *model, error), model);
}

void percept_place_model_destroy(percept_place_model *model)
{
    if (!model)
        return;
    percept_vocabulary_destroy(model->vocabulary);
    recogniser_destroy(model->recogniser);
    network_close(&model->network);
    free(model);
}

const char *percept_place_model_hash(const percept_place_model *model)
{
    return model->hash;
}

const percept_recogniser *percept_place_model_recogniser(const percept_place_model *model)
{
    return model->recogniser;
}

const percept_vocabulary *percept_place_model_vocabulary(const percept_place_model *model)
{
    return model->vocabulary;
}
