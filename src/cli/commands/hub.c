#include "cli/commands/hub.h"

#include "cli/cli.h"
#include "core/file.h"
#include "core/text.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Each is counted since the file last grew. */
enum { MAX_BROKEN_ATTEMPTS = 3, MAX_BUSY_ATTEMPTS = 6 };
enum { CONNECT_SECONDS = 20, STALL_SECONDS = 300, MAX_WAIT_SECONDS = 300 };

typedef struct {
    CURL *curl;
    const hub_weights *weights;
    const char *url, *shown_url; /* the second has no password */
    const char *token, *path, *part_path;
    FILE *part;
    size_t size; /* of what the part holds */

    /* Of the last reply. */
    CURLcode code;
    long status;
    size_t position; /* in the file, of its next byte */
    bool has_begun, is_another_file;
    char complaint[CURL_ERROR_SIZE];
} download;

static bool cut_back(download *d, size_t size)
{
    d->size = size;
    return fflush(d->part) == 0 && ftruncate(fileno(d->part), (off_t)size) == 0;
}

/* Whether the headers fit the file, and where in it the body starts. A server may ignore the range and send it all. */
static bool locate_body(download *d)
{
    curl_off_t length = -1;
    const char *type = NULL;
    struct curl_header *range;
    curl_easy_getinfo(d->curl, CURLINFO_RESPONSE_CODE, &d->status);
    curl_easy_getinfo(d->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    curl_easy_getinfo(d->curl, CURLINFO_CONTENT_TYPE, &type);
    d->position = d->status == 206 ? d->size : 0;
    if (d->status == 206 && curl_easy_header(d->curl, "Content-Range", 0, CURLH_HEADER, -1, &range) == CURLHE_OK) {
        const char *total = strchrnul(range->value, '/'); /* bytes FIRST-LAST/TOTAL */
        d->position = strtoull(range->value + strcspn(range->value, "0123456789"), NULL, 10);
        return d->position <= d->size && *total &&
               (total[1] == '*' || strtoull(total + 1, NULL, 10) == d->weights->bytes);
    }
    return length >= 0 ? d->position + (size_t)length == d->weights->bytes : !type || !strcasestr(type, "html");
}

/* Only ever appends, so that no reply can cost what was fetched before. */
static size_t receive(char *bytes, size_t one, size_t count, void *context)
{
    download *d = context;
    d->is_another_file = (!d->has_begun && !locate_body(d)) || count > d->weights->bytes - d->position;
    d->has_begun = true;
    if (d->is_another_file)
        return 0;
    size_t known = MIN(count, d->size - d->position), written = fwrite(bytes + known, 1, count - known, d->part);
    d->size += written;
    d->position += known + written;
    cli_progress(d->weights->repository, (double)d->size, (double)d->weights->bytes);
    return known + written;
}

static void configure(download *d)
{
    curl_easy_setopt(d->curl, CURLOPT_URL, d->url);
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
    if (d->token) {
        /* libcurl keeps it from a redirect to another host, port or scheme. */
        curl_easy_setopt(d->curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(d->curl, CURLOPT_XOAUTH2_BEARER, d->token);
    }
}

static percept_status attempt(download *d, percept_error *error)
{
    size_t held = d->size;
    char range[32];
    snprintf(range, sizeof range, "%zu-", held);
    curl_easy_setopt(d->curl, CURLOPT_RANGE, held > 0 ? range : NULL);
    d->has_begun = d->is_another_file = false;
    d->code = curl_easy_perform(d->curl);
    curl_easy_getinfo(d->curl, CURLINFO_RESPONSE_CODE, &d->status);
    /* A page of unannounced length shows itself only by ending early. */
    d->is_another_file |= d->code == CURLE_OK && d->size < d->weights->bytes && (d->status != 206 || d->size == held);
    if (ferror(d->part) || fflush(d->part) != 0 || (d->is_another_file && !cut_back(d, held)))
        return file_unwritable(d->part_path, error);
    return PERCEPT_OK;
}

static bool hub_is_busy(const download *d)
{
    return d->code == CURLE_HTTP_RETURNED_ERROR && (d->status == 408 || d->status == 429 || d->status >= 500);
}

/* Seconds, as the reply asks or else doubling from 1. */
static long wait_before_retry(const download *d, int failures)
{
    curl_off_t asked = 0;
    curl_easy_getinfo(d->curl, CURLINFO_RETRY_AFTER, &asked);
    return asked > 0 ? (long)asked : 1L << MAX(failures - 1, 0);
}

static percept_status advise(const download *d, int failures, percept_error *error)
{
    const char *url = d->shown_url;
    if (d->is_another_file)
        return FAIL(error, PERCEPT_NOT_PULLED,
                    "%s answered with something that is not the file, such as a login page. Sign in to this network "
                    "or check HF_ENDPOINT, and run this again",
                    url);
    if (hub_is_busy(d))
        return FAIL(error, PERCEPT_NOT_PULLED, "%s is busy or down (HTTP %ld). Run this again in %ld s to resume%s",
                    url, d->status, wait_before_retry(d, failures),
                    d->status == 429 && !d->token ? ", or set HF_TOKEN for a higher rate limit" : "");
    if (d->code != CURLE_HTTP_RETURNED_ERROR)
        return FAIL(error, PERCEPT_NOT_PULLED,
                    "cannot fetch %s: %s. Run this again to resume. If this machine is offline, set "
                    "HF_ENDPOINT to a mirror, or copy that file to %s",
                    url, *d->complaint ? d->complaint : curl_easy_strerror(d->code), d->path);
    /* The hub answers 401 for a repository that does not exist too, so as not to give private ones away. */
    if (d->status == 401 || d->status == 403)
        return FAIL(error, PERCEPT_NOT_PULLED,
                    "access to %s is denied (HTTP %ld). %s that may read this repository, that its terms are accepted "
                    "if it is gated, and that model.json spells it right",
                    url, d->status,
                    d->token ? "Check that HF_TOKEN is a valid token" : "Check that HF_TOKEN is set to a token");
    return FAIL(error, PERCEPT_NOT_PULLED,
                "%s %s (HTTP %ld). Check HF_ENDPOINT, and the repository, revision and file in model.json", url,
                d->status == 404 ? "does not exist" : "was refused", d->status);
}

/* Goes on after a broken connection or a busy hub for as long as the file keeps growing. */
static percept_status transfer(download *d, percept_error *error)
{
    for (int failures = 0;;) {
        size_t held = d->size;
        TRY(attempt(d, error));
        if (d->size == d->weights->bytes)
            return PERCEPT_OK;
        failures = d->size > held ? 0 : failures + 1;
        if (hub_is_busy(d) && failures < MAX_BUSY_ATTEMPTS && wait_before_retry(d, failures) <= MAX_WAIT_SECONDS) {
            fprintf(stderr, "HTTP %ld; trying again in %ld s\n", d->status, wait_before_retry(d, failures));
            sleep((unsigned)wait_before_retry(d, failures));
        } else if (d->is_another_file || d->code == CURLE_HTTP_RETURNED_ERROR || failures >= MAX_BROKEN_ATTEMPTS) {
            return advise(d, failures, error);
        }
    }
}

static percept_status complete_part(download *d, percept_error *error)
{
    if (flock(fileno(d->part), LOCK_EX | LOCK_NB) != 0)
        return FAIL(error, PERCEPT_BUSY, "another `percept pull` is fetching %s", d->path);
    fseeko(d->part, 0, SEEK_END);
    if ((d->size = (size_t)ftello(d->part)) > d->weights->bytes && !cut_back(d, 0))
        return file_unwritable(d->part_path, error);
    configure(d);
    if (d->size < d->weights->bytes && transfer(d, error) != PERCEPT_OK) {
        if (d->size == 0)
            unlink(d->part_path);
        return failure(error);
    }
    char digest[DIGEST_SIZE];
    TRY(digest_file(d->part_path, digest, error));
    if (strcmp(digest, d->weights->sha256) == 0)
        return file_move(d->part_path, d->path, error);
    unlink(d->part_path);
    return FAIL(error, PERCEPT_BAD_FILE,
                "what came from %s does not have the pinned SHA-256, and was thrown away; try again", d->shown_url);
}

static percept_status read_token(percept_job *job, const char **token)
{
    const char *given = getenv("HF_TOKEN");
    char *copy = arena_printf(&job->arena, &job->error, "%s", given ? given : "");
    if (!copy)
        return job_failure(job);
    copy = text_trim(copy);
    if (strpbrk(copy, " \t\r\n"))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "HF_TOKEN holds a space or a line break; set it to the token alone");
    *token = *copy ? copy : NULL;
    return PERCEPT_OK;
}

static percept_status locate_file(percept_job *job, download *d)
{
    const char *hub = getenv("HF_ENDPOINT");
    hub = hub && *hub ? hub : "https://huggingface.co";
    int hub_length = (int)strlen(hub) - (hub[strlen(hub) - 1] == '/');
    if (!(d->url = arena_printf(&job->arena, &job->error, "%.*s/%s/resolve/%s/%s", hub_length, hub,
                                d->weights->repository, d->weights->revision, d->weights->file)))
        return job_failure(job);
    const char *login_end = memrchr(d->url, '@', hub_length);
    d->shown_url = login_end ? login_end + 1 : d->url;
    return PERCEPT_OK;
}

percept_status hub_download(percept_job *job, const hub_weights *weights, const char *path)
{
    percept_error *error = &job->error;
    download d = {.weights = weights, .path = path, .part_path = arena_printf(&job->arena, error, "%s.part", path)};
    TRY(d.part_path ? locate_file(job, &d) : job_failure(job));
    TRY(read_token(job, &d.token));
    if (!(d.part = fopen(d.part_path, "abe")))
        return file_unwritable(d.part_path, error);
    percept_status status =
        (d.curl = curl_easy_init()) ? complete_part(&d, error) : FAIL(error, PERCEPT_NO_MEMORY, "cannot start libcurl");
    curl_easy_cleanup(d.curl);
    fclose(d.part);
    return status;
}
