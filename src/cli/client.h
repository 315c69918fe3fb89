/* Requests to a daemon, for the commands that store in one or fetch from one. */
#ifndef CLI_CLIENT_H
#define CLI_CLIENT_H

#include "cli/cli.h"

#include <stdio.h>

typedef struct {
    const char *url, *token_file, *authority;
} client_options;

/* --url, --token-file and --ca-file, for the client_options at this offset in a command's options. */
// clang-format off
#define CLIENT_ROWS(offset)                                                                                            \
    CLIENT_ROWS_AT(offset, "The daemon: http://HOST:PORT, https://HOST:PORT or unix:PATH.", "http://127.0.0.1:8470")
#define CLIENT_ROWS_AT(offset, meaning, default_url)                                                                   \
    {"url", OPTION_TEXT, (offset) + offsetof(client_options, url), meaning, default_url, "URL", .max = 4000},          \
    {"token-file", OPTION_TEXT, (offset) + offsetof(client_options, token_file),                                       \
     "Its token.", .form = "FILE", .max = 4000},                                                                       \
    {"ca-file", OPTION_TEXT, (offset) + offsetof(client_options, authority),                                           \
     "The certificate to trust, for HTTPS.", .form = "FILE", .max = 4000}
// clang-format on

typedef struct {
    const char *method;
    const char *path; /* with its query, escaped; NULL is taken as the job's failure */
    const char *content_type;
    percept_file body;
    FILE *upload;   /* or, in place of `body`, a regular file to send whole */
    FILE *download; /* unless NULL, takes the body of a successful reply */
} client_request;

/* Whether any of CLIENT_ROWS was typed. */
bool client_flags_given(const cli_call *call);

/* Succeeds on a 2xx reply, whose text (at most 1 MiB) belongs to the job; `reply` may be NULL. A refusal fails with
 * the daemon's own status and detail. */
percept_status client_send(percept_job *job, const client_options *daemon, const client_request *request,
                           const char **reply);

/* As a value in a query. It belongs to the job, and is NULL on failure. */
const char *client_escape(percept_job *job, const char *text);

#endif
