#include "model/manifest.h"

#include "core/common.h"
#include "core/error.h"
#include "core/file.h"
#include "core/json.h"
#include "nn/nn.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { FORMAT = 1, MAX_MANIFEST_BYTES = 65536 };

#define COMMON_FIELDS                                                                                                  \
    "format", "task", "description", "default", "demonstration", "layer", "weights", "runtime", "input"
#define SEGMENT_FIELDS COMMON_FIELDS, "classes", "background", "scores", "crf"

static const char *const *fields_for(const char *task)
{
    static const char *const common[] = {COMMON_FIELDS, NULL}, *const segment[] = {SEGMENT_FIELDS, "method", NULL};
    static const char *const collision[] = {SEGMENT_FIELDS, "caveat", "cell", "familiar", "classifier", NULL};
    static const char *const affordance[] = {COMMON_FIELDS, "method", NULL};
    static const char *const place[] = {COMMON_FIELDS, "recognition", NULL};
    if (strcmp(task, "place") == 0)
        return place;
    if (strcmp(task, "affordance") == 0)
        return affordance;
    return strcmp(task, "segment") == 0 ? segment : strcmp(task, "collision") == 0 ? collision : common;
}

static percept_status read_conventions(const cJSON *input, model_manifest *manifest, percept_error *error)
{
    int channels = 0, layout = 0;
    if (json_field(input, "channels"))
        TRY(json_choice(input, "channels", (const char *[]){"rgb", "bgr", NULL}, &channels, error));
    if (json_field(input, "layout"))
        TRY(json_choice(input, "layout", (const char *[]){"nchw", "nhwc", NULL}, &layout, error));
    manifest->is_bgr = channels == 1;
    manifest->is_channels_last = layout == 1;
    return PERCEPT_OK;
}

static percept_status read_input(const cJSON *input, model_manifest *manifest, percept_error *error)
{
    bool fixed =
        strcmp(manifest->task, "place") == 0 || (strcmp(manifest->task, "segment") == 0 && json_field(input, "width"));
    const char *keys[] = {fixed ? "width" : "pixels",
                          fixed ? "height" : "multiple",
                          "mean",
                          "deviation",
                          "channels",
                          "layout",
                          strcmp(manifest->task, "grasp") == 0        ? "depth"
                          : strcmp(manifest->task, "affordance") == 0 ? "max_cell_metres"
                                                                      : NULL,
                          NULL};
    TRY(json_check_keys(input, keys, error));
    if (fixed) {
        TRY(json_integer(input, "width", 16, 2048, &manifest->input_width, error));
        TRY(json_integer(input, "height", 16, 2048, &manifest->input_height, error));
    } else {
        TRY(json_integer(input, "pixels", 32 * 32, 2048 * 2048, &manifest->input_pixels, error));
        TRY(json_integer(input, "multiple", 1, 256, &manifest->input_multiple, error));
    }
    TRY(json_optional_bool(input, "depth", &manifest->takes_depth, error));
    if (json_field(input, "max_cell_metres"))
        TRY(json_number(input, "max_cell_metres", 0.002, 0.02, &manifest->max_cell_metres, error));
    TRY(read_conventions(input, manifest, error));
    TRY(json_numbers(input, "mean", 3, manifest->mean, error));
    TRY(json_numbers(input, "deviation", 3, manifest->deviation, error));
    if (MIN(MIN(manifest->deviation[0], manifest->deviation[1]), manifest->deviation[2]) < 1e-6)
        return FAIL(error, PERCEPT_BAD_OPTION, "deviation: expected positive numbers");
    return PERCEPT_OK;
}

static percept_status copy_string(const cJSON *json, const char *key, char *field, size_t size, percept_error *error)
{
    const char *text;
    TRY(json_string(json, key, &text, error));
    if (snprintf(field, size, "%s", text) >= (int)size)
        return FAIL(error, PERCEPT_BAD_OPTION, "%s: expected at most %zu bytes", key, size - 1);
    return PERCEPT_OK;
}

static percept_status read_weights(const cJSON *json, hub_weights *weights, percept_error *error)
{
    double bytes;
    TRY(json_check_keys(json, (const char *[]){"repository", "revision", "file", "sha256", "bytes", NULL}, error));
    TRY(copy_string(json, "repository", weights->repository, sizeof weights->repository, error));
    TRY(copy_string(json, "revision", weights->revision, sizeof weights->revision, error));
    TRY(copy_string(json, "file", weights->file, sizeof weights->file, error));
    TRY(copy_string(json, "sha256", weights->sha256, sizeof weights->sha256, error));
    TRY(json_number(json, "bytes", 1, 1e12, &bytes, error));
    weights->bytes = (size_t)bytes;
    /* These become parts of a URL and of a path. */
    char owner[sizeof weights->repository], *name = memcpy(owner, weights->repository, sizeof owner);
    strsep(&name, "/");
    if (!name || !text_is_name(owner) || !text_is_name(name) || !text_is_name(weights->revision) ||
        !text_is_name(weights->file))
        return FAIL(error, PERCEPT_BAD_OPTION,
                    "repository is owner/name, and those, revision and file match " NAME_PATTERN);
    return PERCEPT_OK;
}

static percept_status read_runtime(const cJSON *json, model_manifest *manifest, percept_error *error)
{
    TRY(json_check_keys(json, (const char *[]){"name", "provider", "threads", NULL}, error));
    TRY(json_choice(json, "name", (const char *[]){"onnxruntime", NULL}, &(int){0}, error));
    TRY(json_choice(json, "provider", nn_provider_names, &manifest->provider, error));
    manifest->provider++;
    return json_field(json, "threads") ? json_integer(json, "threads", 1, 64, &manifest->runtime_threads, error)
                                       : PERCEPT_OK;
}

static percept_status read_recognition(const cJSON *json, recognition_settings *settings, percept_error *error)
{
    TRY(json_check_keys(
        json, (const char *[]){"layer", "channels", "side", "colour_weight", "min_similarity", "min_margin", NULL},
        error));
    TRY(copy_string(json, "layer", settings->layer, sizeof settings->layer, error));
    TRY(json_integer(json, "channels", 1, 4096, &settings->channels, error));
    TRY(json_integer(json, "side", 16, 1024, &settings->side, error));
    TRY(json_number(json, "colour_weight", 0, 1, &settings->colour_weight, error));
    TRY(json_number(json, "min_similarity", 0, 1, &settings->min_similarity, error));
    return json_number(json, "min_margin", 0, 1, &settings->min_margin, error);
}

static percept_status read_fields(const cJSON *json, void *context, percept_error *error)
{
    model_manifest *manifest = context;
    int format;
    TRY(json_integer(json, "format", 1, INT_MAX, &format, error));
    if (format > FORMAT)
        return FAIL(error, PERCEPT_BAD_MODEL, "format %d needs a newer perceptd", format);
    TRY(copy_string(json, "task", manifest->task, sizeof manifest->task, error));
    TRY(json_check_keys(json, fields_for(manifest->task), error));
    if (json_field(json, "description"))
        TRY(copy_string(json, "description", manifest->description, sizeof manifest->description, error));
    if (json_field(json, "caveat"))
        TRY(copy_string(json, "caveat", manifest->caveat, sizeof manifest->caveat, error));
    if (json_field(json, "layer"))
        TRY(copy_string(json, "layer", manifest->layer, sizeof manifest->layer, error));
    if (json_field(json, "weights"))
        TRY(error_within("weights", read_weights(json_field(json, "weights"), &manifest->weights, error), error));
    if (json_field(json, "runtime"))
        TRY(error_within("runtime", read_runtime(json_field(json, "runtime"), manifest, error), error));
    if (json_field(json, "recognition"))
        TRY(error_within("recognition",
                         read_recognition(json_field(json, "recognition"), &manifest->recognition, error), error));
    TRY(json_optional_bool(json, "default", &manifest->is_default, error));
    TRY(json_optional_bool(json, "demonstration", &manifest->is_demonstration, error));
    int method = 0;
    bool segments = strcmp(manifest->task, "segment") == 0;
    const char *methods[] = {segments ? "classes" : "network", segments ? "instances" : "sparse-crf", NULL};
    if (json_field(json, "method"))
        TRY(json_choice(json, "method", methods, &method, error));
    manifest->finds_instances = segments && method == 1;
    if ((manifest->is_sparse_crf = !segments && method == 1))
        return PERCEPT_OK;
    return error_within("input", read_input(json_field(json, "input"), manifest, error), error);
}

percept_status manifest_visit(const char *folder, manifest_visitor *visit, void *context, percept_error *error)
{
    memory_arena arena = {0};
    char *path = arena_printf(&arena, error, "%s/model.json", folder), *text;
    size_t size;
    cJSON *json = NULL;
    percept_status status = path ? file_read(&arena, path, MAX_MANIFEST_BYTES, &text, &size, error) : failure(error);
    if (status == PERCEPT_OK &&
        (json_parse_object(text, size, &json, error) != PERCEPT_OK || visit(json, context, error) != PERCEPT_OK)) {
        status = error->status = PERCEPT_BAD_MODEL;
        error_prefix(error, "%s", path);
    }
    cJSON_Delete(json);
    arena_clear(&arena);
    return status;
}

percept_status manifest_read(const char *folder, model_manifest *manifest, percept_error *error)
{
    *manifest = (model_manifest){0};
    return manifest_visit(folder, read_fields, manifest, error);
}

void manifest_shipped_folder(char *path, size_t size)
{
    file_shipped_path("models", PERCEPT_DATA_DIR, path, size);
}
