/* Turns another tool's calibration into a camera's JSON, and prints it or stores it in a daemon. */
#include "cli/calibration/calibration_file.h"
#include "cli/client.h"
#include "core/json_write.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    option_numbers size;
    double depth_scale;
    bool rectified, cropped;
    int lens;
    const char *name;
    client_options daemon;
} camera_options;

static percept_status read_camera(const cli_call *call, const char *path, stored_camera *camera)
{
    const camera_options *options = call->options;
    percept_job *job = call->job;
    calibration_hints hints = {options->rectified, options->cropped,
                               options_given(call->given, "distortion-model") ? camera_lens_names[options->lens]
                                                                              : NULL};
    if (hints.rectified && hints.lens_model)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "--distortion-model has no effect with --rectified");
    percept_file file;
    const double *size = options->size.values;
    TRY(cli_read_file(job, path, &file));
    if (file.size > 16 * MEBIBYTE || strlen(file.bytes) != file.size)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "it is not a text of up to 16 MiB; save it as UTF-8, not UTF-16");
    TRY(calibration_file_parse(job, (char *)file.bytes, &hints, camera));
    camera->optics.cropped |= options->cropped;
    bool has_size = camera->width > 0 && camera->height > 0;
    if (!has_size && !options->size.count)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "it does not say for what size of picture it holds; give --size W,H");
    if (has_size && options->size.count && (size[0] != camera->width || size[1] != camera->height))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "it is for %dx%d, and does not hold for another --size", camera->width,
                        camera->height);
    camera->width = has_size ? camera->width : (int)size[0];
    camera->height = has_size ? camera->height : (int)size[1];
    camera->depth_scale = options->depth_scale > 0 ? options->depth_scale : camera->depth_scale;
    return PERCEPT_OK;
}

static percept_status convert(const cli_call *call)
{
    const camera_options *options = call->options;
    percept_job *job = call->job;
    stored_camera camera;
    if (!options->name && client_flags_given(call))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION,
                        "--url, --token-file and --ca-file have no effect without --store NAME");
    TRY(error_within(call->words[0], read_camera(call, call->words[0], &camera), &job->error));
    cJSON *json = camera_document_describe(NULL, &camera);
    char *printed = json_is_whole() ? cJSON_PrintUnformatted(json) : NULL;
    const char *text = printed ? arena_copy(&job->arena, printed, strlen(printed), &job->error) : NULL;
    cJSON_free(printed);
    cJSON_Delete(json);
    if (!text)
        return JOB_FAIL(job, PERCEPT_NO_MEMORY, "out of memory for the camera");
    TRY(error_within(call->words[0], camera_document_parse(text, strlen(text), &camera, &job->error), &job->error));
    if (options->name) {
        client_request request = {"PUT", arena_printf(&job->arena, &job->error, "/v1/cameras/%s", options->name),
                                  "application/json", .body = {text, .size = strlen(text)}};
        TRY(client_send(job, &options->daemon, &request, &text));
    }
    puts(text);
    return PERCEPT_OK;
}

#define AT(field) offsetof(camera_options, field)

const cli_command camera_command = {
    "camera",
    "FILE",
    "Make a camera of ROS or OpenCV YAML, Open3D or BOP JSON, or a 3x3 matrix. Print it, or store it.",
    1,
    1,
    (const option_row[]){
        {"size", OPTION_INTEGERS, AT(size), "Of the pictures, if the file does not say.", NULL, "W,H", 1, UINT16_MAX, 2,
         .max_count = 2},
        {"depth-scale", OPTION_NUMBER, AT(depth_scale), "Metres per count. Default: the file's, if it has one.",
         .min = MIN_DEPTH_SCALE, .max = MAX_DEPTH_SCALE},
        {"rectified", OPTION_SWITCH, AT(rectified), .meaning = "For undistorted pictures, such as ROS's image_rect."},
        {"distortion-model", OPTION_CHOICE, AT(lens), "Of the file's coefficients, if it does not say.",
         .choices = camera_lens_names},
        {"cropped", OPTION_SWITCH, AT(cropped),
         .meaning = "Vouch for a principal point far off centre, or for fx unlike fy."},
        {"store", OPTION_NAME, AT(name), "Store it under this name, in place of any camera there and its mounting.",
         .form = "NAME"},
        CLIENT_ROWS(AT(daemon)),
        {0},
    },
    sizeof(camera_options),
    convert,
};
