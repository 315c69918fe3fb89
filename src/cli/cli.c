#include "cli/cli.h"

#include "core/file.h"
#include "core/json.h"
#include "core/json_write.h"
#include "core/text.h"
#include "model/manifest.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const char *cli_path(percept_job *job, const char *folder, const char *name)
{
    return arena_printf(&job->arena, &job->error, "%s/%s", folder, name);
}

const char *cli_picture_path(percept_job *job, const char *stem)
{
    static const char *const suffixes[] = {"png", "jpg", "jpeg", "tif", "tiff", "PNG", "JPG", "JPEG"};
    for (size_t i = 0; stem && i < COUNT_OF(suffixes); i++) {
        const char *path = arena_printf(&job->arena, &job->error, "%s.%s", stem, suffixes[i]);
        if (!path || access(path, F_OK) == 0)
            return path;
    }
    if (stem)
        error_set(&job->error, PERCEPT_NOT_FOUND, "there is no %s.png, .jpg or .tif", stem);
    return NULL;
}

percept_status cli_read_lines(percept_job *job, const char *path, path_list *lines)
{
    percept_file file;
    *lines = (path_list){0};
    TRY(cli_read_file(job, path, &file));
    if (strlen(file.bytes) != file.size || !text_is_utf8(file.bytes))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "%s is not UTF-8 text; save it as UTF-8", path);
    for (char *rest = (char *)file.bytes; rest;) {
        char *line = text_trim(strsep(&rest, "\r\n"));
        if (*line)
            TRY(path_list_add(job, lines, line));
    }
    return PERCEPT_OK;
}

percept_status cli_read_json(percept_job *job, const char *path, cJSON **object)
{
    percept_file file;
    TRY(cli_read_file(job, path, &file));
    TRY(error_within(path, json_parse_object(file.bytes, file.size, object, &job->error), &job->error));
    job_release(job, file.bytes);
    return PERCEPT_OK;
}

percept_status cli_write_json(percept_job *job, const char *path, const cJSON *object)
{
    char *printed = object && json_is_whole() ? cJSON_Print(object) : NULL;
    const char *text = printed ? arena_printf(&job->arena, &job->error, "%s\n", printed) : NULL;
    const char *draft = path ? arena_printf(&job->arena, &job->error, "%s.part", path) : NULL;
    cJSON_free(printed);
    if (!text || !draft)
        return JOB_FAIL(job, PERCEPT_NO_MEMORY, "out of memory for a JSON file");
    TRY(file_write(draft, text, strlen(text), &job->error));
    return file_move(draft, path, &job->error);
}

percept_status cli_read_file(percept_job *job, const char *path, percept_file *file)
{
    char *bytes;
    *file = (percept_file){0};
    TRY(path ? file_read(&job->arena, path, INT32_MAX, &bytes, &file->size, &job->error) : job_failure(job));
    file->bytes = bytes;
    return PERCEPT_OK;
}

percept_status cli_read_image(percept_job *job, const char *path, percept_image *image)
{
    percept_file file;
    TRY(cli_read_file(job, path, &file));
    return percept_image_decode(job, &file, image);
}

percept_status cli_begin_item(const cli_call *call, percept_job **job)
{
    *job = percept_job_create(&call->job->resources);
    return *job ? PERCEPT_OK : JOB_FAIL(call->job, PERCEPT_NO_MEMORY, "out of memory for a job");
}

percept_status cli_end_item(const cli_call *call, percept_job *job, const char *name, percept_status status)
{
    if (status != PERCEPT_OK)
        error_set(&call->job->error, status, "%s: %s", name, job->error.detail);
    percept_job_destroy(job);
    return status;
}

percept_status cli_model_folder(percept_job *job, const char *model, const char **folder)
{
    char shipped[PATH_MAX];
    manifest_shipped_folder(shipped, sizeof shipped);
    *folder = strchr(model, '/') ? model : arena_printf(&job->arena, &job->error, "%s/%s", shipped, model);
    if (*folder && access(*folder, F_OK) != 0)
        return JOB_FAIL(job, PERCEPT_NOT_FOUND, "there is no model %s; give a shipped model's name, or a path with a /",
                        *folder);
    return *folder ? PERCEPT_OK : job_failure(job);
}

void cli_progress(const char *what, double done, double total)
{
    static const char full[] = "##############################";
    enum { WIDTH = sizeof full - 1 };
    static double shown_ms;
    bool terminal = isatty(STDERR_FILENO);
    double now = monotonic_ms(), share = total > 0 ? MIN(done / total, 1) : 0;
    shown_ms = shown_ms > 0 ? shown_ms : now;
    if (now - shown_ms < (terminal ? 100 : 10000) && !(terminal && share == 1))
        return;
    shown_ms = now;
    fprintf(stderr, "%s [%-*.*s] %3.0f%%%c", what, WIDTH, (int)(share * WIDTH), full, 100 * share,
            terminal && share < 1 ? '\r' : '\n');
}

percept_status cli_spell_flags(const cli_call *call, percept_status status)
{
    for (char *start = call->job->error.detail; status != PERCEPT_OK && (start = strchr(start, '`')); start++) {
        char flag[NAME_SIZE] = "";
        size_t length = strspn(start + 1, "abcdefghijklmnopqrstuvwxyz_");
        for (size_t i = 0; i < length && length < sizeof flag; i++)
            flag[i] = (char)(start[i + 1] == '_' ? '-' : start[i + 1]);
        if (start[length + 1] == '`' && options_find(call->given, flag)) {
            start[0] = start[1] = '-';
            memcpy(start + 2, flag, length);
        }
    }
    return status;
}
