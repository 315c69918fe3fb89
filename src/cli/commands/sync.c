/* Copies what one replica has stored, apart from its maps, to the others behind etc/haproxy.cfg. */
#include "cli/client.h"
#include "core/file.h"
#include "core/json.h"
#include "core/log.h"
#include "core/text.h"

#include <string.h>

typedef struct {
    client_options proxy;
    bool delete_others;
} sync_options;

static percept_status check_nodes(percept_job *job, const cJSON *nodes, const char *source)
{
    char names[256] = "";
    bool has_source = false;
    for (const cJSON *node = cJSON_IsArray(nodes) ? nodes->child : NULL; node; node = node->next) {
        if (!cJSON_IsString(node) || !text_is_name(node->valuestring))
            return JOB_FAIL(job, PERCEPT_BAD_FILE, "the proxy's GET /nodes gives something other than names");
        text_append_item(names, sizeof names, node->valuestring);
        has_source |= strcmp(node->valuestring, source) == 0;
    }
    return has_source ? PERCEPT_OK
                      : JOB_FAIL(job, PERCEPT_BAD_OPTION, "no node is named \"%s\"; the proxy has: %s", source, names);
}

static percept_status send_to(percept_job *job, const sync_options *options, const char *node, FILE *state)
{
    const char *text, *path = arena_printf(&job->arena, &job->error, "/nodes/%s/v1/state?delete=%s", node,
                                           options->delete_others ? "true" : "false");
    TRY(client_send(job, &options->proxy, &(client_request){"PUT", path, .upload = state}, &text));
    cJSON *reply;
    int copied, others;
    TRY(json_parse_object(text, strlen(text), &reply, &job->error));
    percept_status status = json_integer(reply, "copied", 0, INT32_MAX, &copied, &job->error);
    if (status == PERCEPT_OK)
        status = json_integer(reply, "others", 0, INT32_MAX, &others, &job->error);
    cJSON_Delete(reply);
    TRY(status);
    if (options->delete_others || others == 0)
        printf("%s: stored %d, deleted %d\n", node, copied, others);
    else
        printf("%s: stored %d, and kept %d more; `percept sync %s` copies those, and --delete would delete them\n",
               node, copied, others, node);
    return PERCEPT_OK;
}

/* One node that is down does not keep the data from the rest. */
static percept_status copy_to_all(const cli_call *call, const cJSON *nodes, FILE *state)
{
    const sync_options *options = call->options;
    percept_job *job = call->job;
    const char *source = call->words[0];
    TRY(check_nodes(job, nodes, source));
    const char *path = arena_printf(&job->arena, &job->error, "/nodes/%s/v1/state", source);
    TRY(error_within(source, client_send(job, &options->proxy, &(client_request){"GET", path, .download = state}, NULL),
                     &job->error));
    if (fflush(state) != 0)
        return file_unwritable("a temporary file", &job->error);
    char failed[256] = "";
    for (const cJSON *node = nodes->child; node; node = node->next) {
        if (strcmp(node->valuestring, source) == 0 || send_to(job, options, node->valuestring, state) == PERCEPT_OK)
            continue;
        log_line("%s: %s", node->valuestring, job->error.detail);
        text_append_item(failed, sizeof failed, node->valuestring);
    }
    return *failed ? JOB_FAIL(job, PERCEPT_BUSY, "run this again once these nodes can take it: %s", failed)
                   : PERCEPT_OK;
}

static percept_status sync_nodes(const cli_call *call)
{
    const client_options *proxy = &((const sync_options *)call->options)->proxy;
    percept_job *job = call->job;
    const char *text;
    cJSON *reply;
    percept_status status = client_send(job, proxy, &(client_request){"GET", .path = "/nodes"}, &text);
    if (status == PERCEPT_NOT_FOUND)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION,
                        "%s lists no nodes; --url must be a proxy that runs today's haproxy.cfg", proxy->url);
    TRY(status);
    TRY(error_within("the proxy's GET /nodes", json_parse_object(text, strlen(text), &reply, &job->error),
                     &job->error));
    FILE *state = tmpfile();
    status =
        state ? copy_to_all(call, json_field(reply, "nodes"), state) : file_unwritable("a temporary file", &job->error);
    if (state)
        fclose(state);
    cJSON_Delete(reply);
    return status;
}

const cli_command sync_command = {
    "sync",
    "NODE",
    "Copy all that a replica has stored, apart from its maps, to the others behind the proxy.",
    1,
    1,
    (const option_row[]){
        CLIENT_ROWS_AT(offsetof(sync_options, proxy), "The proxy.", "http://127.0.0.1:8480"),
        {"delete", OPTION_SWITCH, offsetof(sync_options, delete_others),
         .meaning = "Also delete from the others whatever this node does not have."},
        {0},
    },
    sizeof(sync_options),
    sync_nodes,
};
