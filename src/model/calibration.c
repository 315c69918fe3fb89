#include "model/calibration.h"

#include "core/common.h"
#include "core/error.h"
#include "core/file.h"
#include "core/json.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { MAX_RANGES = 4096 };
static const double MAX_MAGNITUDE = 1e15;

static percept_status read_range(memory_arena *arena, const cJSON *item, nn_range *range, percept_error *error)
{
    double ends[2];
    TRY(json_array_numbers(item, 2, ends, error));
    if (!(-MAX_MAGNITUDE <= ends[0] && ends[0] <= ends[1] && ends[1] <= MAX_MAGNITUDE))
        return FAIL(error, PERCEPT_BAD_MODEL, "expected the lowest value, and then the highest");
    *range = (nn_range){arena_copy(arena, item->string, strlen(item->string), error), (float)ends[0], (float)ends[1]};
    return range->name ? PERCEPT_OK : failure(error);
}

static percept_status read_fields(memory_arena *arena, const cJSON *json, calibration_file *file, percept_error *error)
{
    int format;
    const char *digest;
    TRY(json_integer(json, "format", 1, INT_MAX, &format, error));
    if (format > CALIBRATION_FORMAT)
        return FAIL(error, PERCEPT_BAD_MODEL, "format %d needs a newer perceptd", format);
    TRY(json_check_keys(json, (const char *[]){"format", "graph_sha256", "ranges", NULL}, error));
    TRY(json_string(json, "graph_sha256", &digest, error));
    snprintf(file->graph_sha256, sizeof file->graph_sha256, "%s", digest);
    const cJSON *ranges = json_field(json, "ranges");
    if (!cJSON_IsObject(ranges) || cJSON_GetArraySize(ranges) > MAX_RANGES)
        return FAIL(error, PERCEPT_BAD_MODEL, "ranges: expected an object of at most %d values", MAX_RANGES);
    nn_calibration *calibration = &file->calibration;
    *calibration = (nn_calibration){.ranges = arena_alloc(arena, cJSON_GetArraySize(ranges), sizeof(nn_range), error)};
    if (!calibration->ranges)
        return failure(error);
    for (const cJSON *item = ranges->child; item; item = item->next)
        TRY(error_within(item->string, read_range(arena, item, &calibration->ranges[calibration->count++], error),
                         error));
    return PERCEPT_OK;
}

percept_status calibration_read(memory_arena *arena, const char *path, calibration_file *file, percept_error *error)
{
    char *text;
    size_t size;
    cJSON *json = NULL;
    TRY(file_read(arena, path, MEBIBYTE, &text, &size, error));
    bool read = json_parse_object(text, size, &json, error) == PERCEPT_OK &&
                read_fields(arena, json, file, error) == PERCEPT_OK;
    cJSON_Delete(json);
    if (read)
        return PERCEPT_OK;
    error->status = PERCEPT_BAD_MODEL;
    error_prefix(error, "%s", path);
    return failure(error);
}

percept_status calibration_of_folder(memory_arena *arena, const char *folder, const nn_calibration **calibration,
                                     percept_error *error)
{
    char path[PATH_MAX], digest[DIGEST_SIZE];
    calibration_file *file = arena_alloc(arena, 1, sizeof *file, error);
    *calibration = NULL;
    snprintf(path, sizeof path, "%s/" CALIBRATION_FILE, folder);
    percept_status status = file ? calibration_read(arena, path, file, error) : failure(error);
    if (status != PERCEPT_OK)
        return status == PERCEPT_NOT_FOUND ? PERCEPT_OK : status;
    /* Another graph's ranges would clip this one's values, whereas float32 is only slower. */
    snprintf(path, sizeof path, "%s/model.onnx", folder);
    TRY(digest_file(path, digest, error));
    if (strcmp(digest, file->graph_sha256) == 0)
        *calibration = &file->calibration;
    return PERCEPT_OK;
}

bool calibration_exists(const char *folder)
{
    memory_arena arena = {0};
    const nn_calibration *calibration;
    bool exists = calibration_of_folder(&arena, folder, &calibration, &(percept_error){0}) == PERCEPT_OK && calibration;
    arena_clear(&arena);
    return exists;
}
