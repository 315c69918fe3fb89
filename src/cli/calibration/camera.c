/* Turns another tool's calibration into a camera's JSON, and prints it or stores it in a daemon. */
#include "cli/calibration/calibration_file.h"
#include "cli/cli.h"
#include "core/json_write.h"
#include "core/text.h"

#include <curl/curl.h>
#include <stdio.h>
#include <string.h>

enum { TIMEOUT_SECONDS = 30 };

typedef struct {
    option_numbers size;
    double depth_scale;
    bool rectified;
    const char *name, *url, *token_file, *authority;
} camera_options;

static percept_status read_camera(percept_job *job, const camera_options *options, const char *path,
                                  stored_camera *camera)
{
    percept_file file;
    const double *size = options->size.values;
    TRY(cli_read_file(job, path, &file));
    if (file.size > 16 * MEBIBYTE || strlen(file.bytes) != file.size)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "it is not a text of up to 16 MiB; save it as UTF-8, not UTF-16");
    TRY(calibration_file_parse(job, (char *)file.bytes, options->rectified, camera));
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

/* The daemon's reply goes to standard output. */
static percept_status store(percept_job *job, const camera_options *options, const char *text)
{
    percept_file token = {0};
    if (options->token_file)
        TRY(cli_read_file(job, options->token_file, &token));
    int length = (int)strlen(options->url) - (*options->url && options->url[strlen(options->url) - 1] == '/');
    const char *url = arena_printf(&job->arena, &job->error, "%.*s/v1/cameras/%s", length, options->url, options->name);
    CURL *curl = url ? curl_easy_init() : NULL;
    if (!curl)
        return JOB_FAIL(job, PERCEPT_NO_MEMORY, "out of memory for a request");
    long status = 0;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, "PUT");
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, text);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token.bytes ? text_trim((char *)token.bytes) : NULL);
    if (options->authority)
        curl_easy_setopt(curl, CURLOPT_CAINFO, options->authority);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    if (code != CURLE_OK)
        return JOB_FAIL(job, PERCEPT_NOT_FOUND, "cannot reach %s: %s", url, curl_easy_strerror(code));
    return status / 100 == 2 ? PERCEPT_OK
                             : JOB_FAIL(job, PERCEPT_BAD_REQUEST, "%s answered %ld, and stored nothing", url, status);
}

static percept_status convert(const cli_call *call)
{
    const camera_options *options = call->options;
    percept_job *job = call->job;
    stored_camera camera;
    if (!options->name && (options_given(call->given, "url") || options->token_file || options->authority))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION,
                        "--url, --token-file and --ca-file have no effect without --store NAME");
    TRY(error_within(call->words[0], read_camera(job, options, call->words[0], &camera), &job->error));
    cJSON *json = camera_document_describe(NULL, &camera);
    char *printed = json_is_whole() ? cJSON_PrintUnformatted(json) : NULL;
    const char *text = printed ? arena_copy(&job->arena, printed, strlen(printed), &job->error) : NULL;
    cJSON_free(printed);
    cJSON_Delete(json);
    if (!text)
        return JOB_FAIL(job, PERCEPT_NO_MEMORY, "out of memory for the camera");
    TRY(error_within(call->words[0], camera_document_parse(text, strlen(text), &camera, &job->error), &job->error));
    if (options->name)
        return store(job, options, text);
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
        {"store", OPTION_NAME, AT(name), "Store it under this name, in place of any camera there and its mounting.",
         .form = "NAME"},
        {"url", OPTION_TEXT, AT(url), "The daemon.", "http://127.0.0.1:8470", "URL", .max = 4000},
        {"token-file", OPTION_TEXT, AT(token_file), "Its token.", .form = "FILE", .max = 4000},
        {"ca-file", OPTION_TEXT, AT(authority), "The certificate to trust, for HTTPS.", .form = "FILE", .max = 4000},
        {0},
    },
    sizeof(camera_options),
    convert,
};
