/* Fetches pretrained weights from their hub into a model's folder, where its graph points into them. */
#include "cli/cli.h"
#include "cli/datasets/walk.h"
#include "core/file.h"
#include "model/manifest.h"

#include <curl/curl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { MAX_IDLE_ATTEMPTS = 3, CONNECT_SECONDS = 20, STALL_SECONDS = 300 };

typedef struct {
    bool all;
} pull_options;

typedef struct {
    CURL *curl;
    const hub_weights *weights;
    const char *name, *url, *part_path;
    FILE *part;
    size_t size; /* of what the part holds */
    bool resuming;
    char complaint[CURL_ERROR_SIZE];
} download;

static bool start_over(download *d)
{
    d->size = 0;
    return fflush(d->part) == 0 && ftruncate(fileno(d->part), 0) == 0;
}

static size_t receive(char *bytes, size_t one, size_t count, void *context)
{
    download *d = context;
    long status = 0;
    curl_easy_getinfo(d->curl, CURLINFO_RESPONSE_CODE, &status);
    /* A server may ignore the range and send the whole file. */
    if (d->resuming && status != 206 && !start_over(d))
        return 0;
    d->resuming = false;
    size_t taken = fwrite(bytes, 1, MIN(count, d->weights->bytes - d->size), d->part);
    d->size += taken;
    cli_progress(d->name, (double)d->size, (double)d->weights->bytes);
    return taken;
}

static CURLcode attempt(download *d)
{
    char range[32];
    snprintf(range, sizeof range, "%zu-", d->size);
    d->resuming = d->size > 0;
    curl_easy_setopt(d->curl, CURLOPT_URL, d->url);
    curl_easy_setopt(d->curl, CURLOPT_RANGE, d->resuming ? range : NULL);
    curl_easy_setopt(d->curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(d->curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(d->curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(d->curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(d->curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(d->curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(d->curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(d->curl, CURLOPT_USERAGENT, "percept/" PACKAGE_VERSION);
    curl_easy_setopt(d->curl, CURLOPT_ERRORBUFFER, d->complaint);
    curl_easy_setopt(d->curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(d->curl, CURLOPT_WRITEDATA, d);
    return curl_easy_perform(d->curl);
}

/* Goes on after a broken connection for as long as the file keeps growing. */
static percept_status transfer(download *d, const char *path, percept_error *error)
{
    if (flock(fileno(d->part), LOCK_EX | LOCK_NB) != 0)
        return FAIL(error, PERCEPT_BUSY, "another `percept pull` is fetching %s", path);
    fseeko(d->part, 0, SEEK_END);
    if ((d->size = (size_t)ftello(d->part)) > d->weights->bytes && !start_over(d))
        return file_unwritable(d->part_path, error);
    CURLcode code = CURLE_OK;
    size_t most = d->size;
    for (int idle = 0; d->size < d->weights->bytes && idle < MAX_IDLE_ATTEMPTS && code != CURLE_HTTP_RETURNED_ERROR;) {
        code = attempt(d);
        if (ferror(d->part) || fflush(d->part) != 0)
            return file_unwritable(d->part_path, error);
        idle = d->size > most ? 0 : idle + 1;
        most = MAX(most, d->size);
    }
    if (d->size < d->weights->bytes && code != CURLE_OK)
        return FAIL(error, PERCEPT_NOT_PULLED,
                    "cannot fetch %s: %s. Run this again to resume. If this machine is offline, set "
                    "HF_ENDPOINT to a mirror, or copy that file to %s",
                    d->url, d->complaint, path);
    char digest[DIGEST_SIZE];
    TRY(digest_file(d->part_path, digest, error));
    if (strcmp(digest, d->weights->sha256) == 0)
        return file_move(d->part_path, path, error);
    unlink(d->part_path);
    return FAIL(error, PERCEPT_BAD_FILE,
                "what came from %s does not have the pinned SHA-256, and was thrown away; try again", d->url);
}

static percept_status pull_weights(percept_job *job, const char *folder, const hub_weights *weights)
{
    percept_error *error = &job->error;
    const char *hub = getenv("HF_ENDPOINT");
    hub = hub && *hub ? hub : "https://huggingface.co";
    int hub_length = (int)strlen(hub) - (hub[strlen(hub) - 1] == '/');
    const char *path = arena_printf(&job->arena, error, "%s/%s", folder, weights->file);
    download d = {.weights = weights, .name = weights->repository};
    d.url = arena_printf(&job->arena, error, "%.*s/%s/resolve/%s/%s", hub_length, hub, weights->repository,
                         weights->revision, weights->file);
    if (!path || !d.url || !(d.part_path = arena_printf(&job->arena, error, "%s.part", path)))
        return job_failure(job);
    char digest[DIGEST_SIZE];
    if (digest_file(path, digest, error) != PERCEPT_OK || strcmp(digest, weights->sha256) != 0) {
        printf("fetching %s, %.0f MB\n", weights->repository, (double)weights->bytes / 1e6);
        fflush(stdout);
        if (!(d.part = fopen(d.part_path, "abe")))
            return file_unwritable(d.part_path, error);
        percept_status status = (d.curl = curl_easy_init()) ? transfer(&d, path, error)
                                                            : FAIL(error, PERCEPT_NO_MEMORY, "cannot start libcurl");
        curl_easy_cleanup(d.curl);
        fclose(d.part);
        TRY(status);
    }
    printf("%s is in place, with the right SHA-256\n", path);
    return PERCEPT_OK;
}

static percept_status pull_shipped(percept_job *job, bool all)
{
    char shipped[PATH_MAX];
    path_list manifests;
    manifest_shipped_folder(shipped, sizeof shipped);
    TRY(walk_folder(job, shipped, "model.json", &manifests));
    for (size_t i = 0; i < manifests.count; i++) {
        const char *folder = dirname((char *)manifests.paths[i]);
        model_manifest manifest;
        TRY(manifest_read(folder, &manifest, &job->error));
        if (*manifest.weights.repository && (all || manifest.is_default))
            TRY(pull_weights(job, folder, &manifest.weights));
    }
    return PERCEPT_OK;
}

static percept_status pull(const cli_call *call)
{
    bool all = ((const pull_options *)call->options)->all;
    if (call->word_count == 0)
        return pull_shipped(call->job, all);
    if (all)
        return JOB_FAIL(call->job, PERCEPT_BAD_OPTION, "give --all or some models, not both");
    for (int i = 0; i < call->word_count; i++) {
        const char *folder;
        model_manifest manifest;
        TRY(cli_model_folder(call->job, call->words[i], &folder));
        TRY(manifest_read(folder, &manifest, &call->job->error));
        if (*manifest.weights.repository)
            TRY(pull_weights(call->job, folder, &manifest.weights));
        else
            printf("%s holds its own weights\n", folder);
    }
    return PERCEPT_OK;
}

const cli_command pull_command = {
    "pull",
    "[MODEL]...",
    "Fetch the pretrained weights of the default models, or of those named. HF_ENDPOINT names a mirror.",
    0,
    INT_MAX,
    (const option_row[]){
        {"all", OPTION_SWITCH, offsetof(pull_options, all), .meaning = "Fetch for every shipped model."},
        {0},
    },
    sizeof(pull_options),
    pull,
};
