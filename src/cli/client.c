#include "cli/client.h"

#include "core/file.h"
#include "core/json.h"
#include "core/text.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define UNIX_SCHEME "unix:"

/* Seconds. The daemon is silent for as long as it copies or checks a large store. */
enum { CONNECTING_S = 10, SILENCE_S = 30, SILENCE_OVER_FILES_S = 3600 };
enum { MAX_REPLY_BYTES = 1 << 20 };

typedef struct {
    const client_request *request;
    CURL *curl;
    struct curl_slist *headers;
    char *text;
    size_t size;
    int download_errno;
    char complaint[CURL_ERROR_SIZE];
} transfer;

bool client_flags_given(const cli_call *call)
{
    return options_given(call->given, "url") || options_given(call->given, "token-file") ||
           options_given(call->given, "ca-file");
}

const char *client_escape(percept_job *job, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    const char *copy = escaped ? arena_copy(&job->arena, escaped, strlen(escaped), &job->error) : NULL;
    curl_free(escaped);
    if (!copy)
        error_set(&job->error, PERCEPT_NO_MEMORY, "out of memory for a request");
    return copy;
}

static long http_status(const transfer *self)
{
    long status = 0;
    curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t receive(char *bytes, size_t one, size_t size, void *context)
{
    transfer *self = context;
    if (self->request->download && http_status(self) / 100 == 2) {
        size_t written = fwrite(bytes, 1, size, self->request->download);
        self->download_errno = written < size ? errno : 0;
        return written;
    }
    if (size > MAX_REPLY_BYTES - self->size)
        return 0;
    memcpy(self->text + self->size, bytes, size);
    self->size += size;
    return size;
}

static percept_status set_address(percept_job *job, const client_options *daemon, const transfer *self)
{
    const char *base = daemon->url, *unproxied = getenv("no_proxy") ? getenv("no_proxy") : getenv("NO_PROXY");
    if (strncmp(base, UNIX_SCHEME, strlen(UNIX_SCHEME)) == 0) {
        curl_easy_setopt(self->curl, CURLOPT_UNIX_SOCKET_PATH, base + strlen(UNIX_SCHEME));
        base = "http://localhost";
    }
    int length = (int)strlen(base) - (*base && base[strlen(base) - 1] == '/');
    const char *url = arena_printf(&job->arena, &job->error, "%.*s%s", length, base, self->request->path);
    /* A proxy cannot reach this machine's daemon, and must not be shown its token. */
    if (!unproxied || strcmp(unproxied, "*") != 0)
        unproxied = arena_printf(&job->arena, &job->error, "localhost,127.0.0.1,::1,%s", unproxied ? unproxied : "");
    if (!url || !unproxied)
        return job_failure(job);
    curl_easy_setopt(self->curl, CURLOPT_URL, url);
    curl_easy_setopt(self->curl, CURLOPT_NOPROXY, unproxied);
    curl_easy_setopt(self->curl, CURLOPT_PROTOCOLS_STR, "http,https");
    if (daemon->authority)
        curl_easy_setopt(self->curl, CURLOPT_CAINFO, daemon->authority);
    return PERCEPT_OK;
}

static percept_status set_token(percept_job *job, const char *path, CURL *curl)
{
    percept_file file;
    TRY(cli_read_file(job, path, &file));
    const char *token = text_trim((char *)file.bytes);
    if (!*token || strpbrk(token, "\r\n"))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "token-file: %s must hold the token alone, on one line", path);
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token);
    return PERCEPT_OK;
}

static percept_status set_body(percept_job *job, transfer *self)
{
    const client_request *request = self->request;
    if (request->upload) {
        struct stat facts;
        if (fstat(fileno(request->upload), &facts) != 0 || fseek(request->upload, 0, SEEK_SET) != 0)
            return file_unreadable("the file to send", &job->error);
        curl_easy_setopt(self->curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(self->curl, CURLOPT_READDATA, request->upload);
        curl_easy_setopt(self->curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)facts.st_size);
    } else if (request->body.bytes) {
        curl_easy_setopt(self->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(self->curl, CURLOPT_POSTFIELDS, request->body.bytes);
    }
    /* With no value, it takes away libcurl's own, which is a form's. */
    const char *header =
        arena_printf(&job->arena, &job->error, "Content-Type: %s", request->content_type ? request->content_type : "");
    if (!header || !(self->headers = curl_slist_append(NULL, header)))
        return JOB_FAIL(job, PERCEPT_NO_MEMORY, "out of memory for a request");
    curl_easy_setopt(self->curl, CURLOPT_HTTPHEADER, self->headers);
    return PERCEPT_OK;
}

static percept_status status_named(const char *code)
{
#define STATUS_ROW(constant, name, http) constant,
    static const percept_status all[] = {PERCEPT_STATUSES(STATUS_ROW)};
    for (size_t i = 1; code && i < COUNT_OF(all); i++) {
        if (strcmp(percept_status_code(all[i]), code) == 0)
            return all[i];
    }
    return PERCEPT_BAD_REQUEST;
}

static percept_status refusal(percept_job *job, const char *url, const transfer *self)
{
    cJSON *problem = cJSON_ParseWithLength(self->text, self->size);
    percept_status status = status_named(cJSON_GetStringValue(json_field(problem, "code")));
    const char *detail = cJSON_GetStringValue(json_field(problem, "detail"));
    if (status == PERCEPT_UNAUTHORIZED)
        detail = "the token is missing or wrong; give --token-file";
    error_set(&job->error, status, "%s answered %ld: %s", url, http_status(self),
              detail ? detail : "that is not perceptd's reply; check --url");
    cJSON_Delete(problem);
    return status;
}

static percept_status perform(percept_job *job, const client_options *daemon, transfer *self)
{
    const client_request *request = self->request;
    TRY(set_address(job, daemon, self));
    if (daemon->token_file)
        TRY(set_token(job, daemon->token_file, self->curl));
    TRY(set_body(job, self));
    bool is_large = request->upload || request->download || request->body.size > MAX_REPLY_BYTES;
    curl_easy_setopt(self->curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(self->curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECTING_S);
    curl_easy_setopt(self->curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(self->curl, CURLOPT_LOW_SPEED_TIME, (long)(is_large ? SILENCE_OVER_FILES_S : SILENCE_S));
    curl_easy_setopt(self->curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(self->curl, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(self->curl, CURLOPT_ERRORBUFFER, self->complaint);
    CURLcode code = curl_easy_perform(self->curl);
    if ((errno = self->download_errno))
        return file_unwritable("the download", &job->error);
    if (http_status(self) >= 300)
        return refusal(job, daemon->url, self);
    if (code == CURLE_OK)
        return PERCEPT_OK;
    return JOB_FAIL(job, PERCEPT_INTERNAL, "no whole answer from %s: %s%s", daemon->url,
                    *self->complaint ? self->complaint : curl_easy_strerror(code),
                    code == CURLE_PEER_FAILED_VERIFICATION ? "; give its certificate with --ca-file" : "");
}

percept_status client_send(percept_job *job, const client_options *daemon, const client_request *request,
                           const char **reply)
{
    transfer self = {request, .text = request->path ? job_zeroed(job, MAX_REPLY_BYTES + 1, 1) : NULL};
    if (!self.text)
        return job_failure(job);
    if (!(self.curl = curl_easy_init()))
        return JOB_FAIL(job, PERCEPT_NO_MEMORY, "out of memory for a request");
    percept_status status = perform(job, daemon, &self);
    curl_easy_cleanup(self.curl);
    curl_slist_free_all(self.headers);
    if (reply)
        *reply = self.text;
    return status;
}
