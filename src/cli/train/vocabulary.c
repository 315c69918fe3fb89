/* Trains a vocabulary on a folder of images, and writes a whole place model around it. */
#include "cli/cli.h"
#include "cli/train/vocabulary_learning.h"
#include "core/file.h"
#include "core/json.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Past this, each image gives a sample of its descriptors. */
static const size_t MAX_DESCRIPTOR_BYTES = 1536 * MEBIBYTE;
enum { MIN_IMAGES = 10, MAX_STORED_BYTES = 31400 };

typedef struct {
    const char *model, *output, *layer;
    int levels, dimensions;
    double whitening;
    bool published;
} train_options;

static percept_status sample_image(percept_job *job, const percept_place_model *model, const char *path, size_t count,
                                   float *sample)
{
    percept_image image;
    float *descriptors;
    TRY(cli_read_image(job, path, &image));
    TRY(place_descriptors(job, model, &image, &descriptors));
    size_t cells = (size_t)model->columns * model->rows, channels = model->channels;
    for (uint64_t cell = 0, seed = strlen(path) + image.rgb[0]; cell < cells; cell++) {
        if (random_next(&seed) % (cells - cell) < count)
            memcpy(sample + --count * channels, descriptors + cell * channels, channels * sizeof *sample);
    }
    return PERCEPT_OK;
}

static percept_status gather(const cli_call *call, const percept_place_model *model, descriptor_set *set)
{
    path_list paths;
    TRY(walk_pictures(call->job, call->words[0], &paths));
    size_t size = model->channels * sizeof(float), cells = (size_t)model->columns * model->rows;
    if (paths.count < MIN_IMAGES)
        return JOB_FAIL(call->job, PERCEPT_BAD_FILE,
                        "%s has %zu pictures; a vocabulary needs %d, and hundreds to be good", call->words[0],
                        paths.count, MIN_IMAGES);
    *set = (descriptor_set){.images = paths.count,
                            .per_image = CLAMP(MAX_DESCRIPTOR_BYTES / size / paths.count, 1, cells)};
    if (!(set->descriptors = job_alloc(call->job, set->images * set->per_image, size)))
        return job_failure(call->job);
    for (size_t i = 0; i < paths.count; i++) {
        percept_job *job;
        TRY(cli_begin_item(call, &job));
        float *sample = set->descriptors + i * set->per_image * model->channels;
        TRY(cli_end_item(call, job, paths.paths[i], sample_image(job, model, paths.paths[i], set->per_image, sample)));
        cli_progress("describing", (double)i + 1, (double)paths.count);
    }
    return PERCEPT_OK;
}

static percept_status write_manifest(percept_job *job, const percept_place_model *model, const char *source,
                                     const char *output)
{
    percept_file text;
    cJSON *json;
    char path[PATH_MAX], description[256];
    snprintf(path, sizeof path, "%s/model.json", source);
    TRY(cli_read_file(job, path, &text));
    TRY(json_parse_object(text.bytes, text.size, &json, &job->error));
    const char *layer = model->network.manifest.layer;
    snprintf(description, sizeof description, "a place model with a vocabulary from %u pictures",
             model->vocabulary->header->images);
    cJSON_DeleteItemFromObjectCaseSensitive(json, "default");
    cJSON_DeleteItemFromObjectCaseSensitive(json, "description");
    cJSON_DeleteItemFromObjectCaseSensitive(json, "layer");
    cJSON_DeleteItemFromObjectCaseSensitive(json, "recognition"); /* so that views stay with the source model */
    bool whole = cJSON_AddStringToObject(json, "description", description) &&
                 (!*layer || cJSON_AddStringToObject(json, "layer", layer));
    char *printed = whole ? cJSON_Print(json) : NULL;
    cJSON_Delete(json);
    snprintf(path, sizeof path, "%s/model.json", output);
    percept_status status = printed ? file_write(path, printed, strlen(printed), &job->error)
                                    : JOB_FAIL(job, PERCEPT_NO_MEMORY, "out of memory");
    cJSON_free(printed);
    return status;
}

/* The manifest comes last, since it is what makes the folder a model. */
static percept_status write_folder(percept_job *job, const percept_place_model *model, const char *source,
                                   const char *output)
{
    char from[PATH_MAX], to[PATH_MAX], absolute[PATH_MAX];
    percept_file graph;
    snprintf(from, sizeof from, "%s/model.onnx", source);
    snprintf(to, sizeof to, "%s/model.onnx", output);
    TRY(cli_read_file(job, from, &graph));
    TRY(file_write(to, graph.bytes, graph.size, &job->error));
    snprintf(to, sizeof to, "%s/" VOCABULARY_FILE, output);
    TRY(file_write(to, model->vocabulary->header, model->vocabulary->size, &job->error));
    const hub_weights *weights = &model->network.manifest.weights;
    snprintf(from, sizeof from, "%s/%s", source, weights->file);
    snprintf(to, sizeof to, "%s/%s", output, weights->file);
    if (*weights->repository && (!realpath(from, absolute) || (symlink(absolute, to) != 0 && errno != EEXIST)))
        return file_unwritable(to, &job->error);
    return write_manifest(job, model, source, output);
}

static percept_status train_with(const cli_call *call, percept_place_model *model, const char *source)
{
    const train_options *options = call->options;
    percept_job *job = call->job;
    descriptor_set set;
    TRY(gather(call, model, &set));
    int dimensions = options->published ? model->channels : MIN(options->dimensions, model->channels);
    int stored = 2 * MIN(model->channels / 2, MAX_STORED_BYTES / (model->columns * model->rows));
    vocabulary_header header = {.columns = model->columns,
                                .rows = model->rows,
                                .channels = model->channels,
                                .dimensions = dimensions,
                                .stored_dimensions = stored,
                                .unit_length = !options->published,
                                .levels = options->levels,
                                .images = set.images};
    memcpy(header.model_hash, model->hash, sizeof model->hash);
    TRY(vocabulary_create(header, &model->vocabulary, &job->error));
    TRY(vocabulary_learn(job, &set, options->published ? 0 : options->whitening, model->vocabulary));
    TRY(write_folder(job, model, source, options->output));
    printf("wrote %s: up to %u words, from %zu descriptors of %zu pictures\n", options->output,
           model->vocabulary->word_count, set.images * set.per_image, set.images);
    return PERCEPT_OK;
}

static percept_status train(const cli_call *call)
{
    const train_options *options = call->options;
    percept_job *job = call->job;
    if (options->published && (options_given(call->given, "dimensions") || options_given(call->given, "whitening")))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION,
                        "--published neither reduces nor whitens; leave out --dimensions and --whitening");
    const char *source, *manifest = arena_printf(&job->arena, &job->error, "%s/model.json", options->output);
    if (manifest && access(manifest, F_OK) == 0)
        return JOB_FAIL(job, PERCEPT_CONFLICT, "%s is a model already; name another --output", options->output);
    TRY(manifest ? cli_model_folder(job, options->model, &source) : job_failure(job));
    TRY(file_make_folders(options->output, 0777, &job->error));
    percept_place_model *model;
    TRY(place_model_open(source, options->layer, call->kernels, &model, &job->error));
    percept_status status = train_with(call, model, source);
    percept_place_model_destroy(model);
    return status;
}

#define AT(field) offsetof(train_options, field)

const cli_command train_vocabulary_command = {
    "train vocabulary",
    "DIR",
    "Learn a place vocabulary from the pictures under a folder, and write a model folder with it.",
    1,
    1,
    (const option_row[]){
        {"model", OPTION_TEXT, AT(model), "The network: a shipped model's name, or a model folder's path.",
         DEFAULT_PLACE_MODEL, "MODEL", .max = 3000},
        {"output", OPTION_TEXT, AT(output), "The model folder to write.", "my-models/my-places", "DIR", .max = 3000},
        {"layer", OPTION_TEXT, AT(layer), "The layer to describe with, in place of the model's.", .form = "NAME",
         .max = 127},
        {"levels", OPTION_INTEGER, AT(levels), "The tree's depth, which gives 10^N words.", "4", .min = 1,
         .max = VOCABULARY_MAX_LEVELS},
        {"dimensions", OPTION_INTEGER, AT(dimensions), "Principal components for the tree to use.", "96", .min = 4,
         .max = VOCABULARY_MAX_CHANNELS},
        {"whitening", OPTION_NUMBER, AT(whitening), "From 0 for none to 1 for components of equal variance.", "1",
         .max = 1},
        {"published", OPTION_SWITCH, AT(published),
         .meaning = "Cluster the standardised descriptors as they are, as the paper does."},
        {0},
    },
    sizeof(train_options),
    train,
};
