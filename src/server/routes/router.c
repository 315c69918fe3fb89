#include "server/routes/routes.h"
#include "service/answer.h"
#include "service/resources/resource.h"
#include "service/target.h"

#include <string.h>

typedef struct {
    server *owner;
    percept_error *error;
} route_maker;

#define TEXT(...) arena_printf(&maker->owner->config.arena, maker->error, __VA_ARGS__)

/* Takes the place of any with the same method and path. A failure stays in the maker's error. */
static void add(route_maker *maker, route added)
{
    route *at = maker->owner->routes;
    if (maker->error->status != PERCEPT_OK)
        return;
    while (at->method && (strcmp(at->method, added.method) != 0 || strcmp(at->path, added.path) != 0))
        at++;
    if (at == maker->owner->routes + MAX_ROUTES)
        error_set(maker->error, PERCEPT_INTERNAL, "there are more than MAX_ROUTES routes");
    else
        *at = added;
}

static void add_all(route_maker *maker, const route *table)
{
    for (; table && table->method; table++)
        add(maker, *table);
}

static void add_task(route_maker *maker, const task_row *task, queue_id queue)
{
    route made = {"POST",
                  TEXT("/v1/%s", task->address),
                  task->operation,
                  task->summary,
                  queue,
                  answer_task,
                  .files = task->inputs,
                  .reply_schema = task->schema,
                  .task = task};
    int group = 0;
    for (; task->options[group] && group < OPTION_MAX_GROUPS - 2; group++)
        made.options[group] = task->options[group];
    for (const input_row *input = task->inputs; input->name; input++) {
        if (strcmp(input->name, "mask") == 0)
            made.options[group++] = &target_table;
    }
    made.options[group] = &scheduling_table;
    add(maker, made);
}

static void add_documents(route_maker *maker, const resource_row *row)
{
    const char *kind = row->kind, *schema = row->schema, *item = TEXT("/v1/%s/{name}", row->plural);
    add(maker, (route){"GET", TEXT("/v1/%s", row->plural), TEXT("list%c%s", *schema, row->plural + 1),
                       TEXT("List the stored %s, by name.", row->plural), QUEUE_READ, document_list,
                       .options = {&paging_table}, .reply_schema = TEXT("%sPage", schema), .kind = kind});
    if (row->put)
        add(maker, (route){"PUT", item, TEXT("put%s", schema), TEXT("Store or replace a %s.", kind), QUEUE_WRITE,
                           row->put, .body_schema = schema, .reply_schema = schema, .kind = kind, .creates = true});
    add(maker, (route){"GET", item, TEXT("get%s", schema), TEXT("Read a stored %s.", kind), QUEUE_READ, document_get,
                       .reply_schema = schema, .kind = kind});
    add(maker, (route){"DELETE", item, TEXT("delete%s", schema), TEXT("Delete a stored %s.", kind), QUEUE_WRITE,
                       document_delete, .kind = kind});
}

percept_status router_start(server *owner, percept_error *error)
{
    route_maker maker = {owner, .error = error};
    error->status = PERCEPT_OK;
    for (int i = 0; service_tasks[i]; i++)
        add_task(&maker, service_tasks[i], QUEUE_FIRST_TASK + i);
    for (const resource_row *const *row = service_resources; *row; row++) {
        if ((*row)->kind)
            add_documents(&maker, *row);
        add_all(&maker, (*row)->routes);
    }
    add_all(&maker, backup_routes);
    add_all(&maker, result_routes);
    add_all(&maker, saved_result_routes);
    add_all(&maker, operating_routes);
    add_all(&maker, web_routes);
    return error->status;
}

typedef struct {
    const char *start;
    size_t length;
} path_segment;

static bool matches(const char *pattern, const char *path, path_segment names[REQUEST_MAX_NAMES])
{
    for (int count = 0; *pattern;) {
        if (*pattern == '{') {
            names[count] = (path_segment){path, strcspn(path, "/")};
            if (names[count].length == 0)
                return false;
            path += names[count++].length;
            pattern += strcspn(pattern, "/");
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return !*path;
}

static percept_status take_names(request *req, const path_segment names[REQUEST_MAX_NAMES], percept_error *error)
{
    for (int i = 0; i < REQUEST_MAX_NAMES && names[i].start; i++) {
        if (!(req->names[i] = arena_copy(&req->job->arena, names[i].start, names[i].length, error)))
            return failure(error);
        if (!text_is_name(req->names[i]))
            return FAIL(error, PERCEPT_BAD_REQUEST, "the name \"%.80s\" does not match " NAME_PATTERN, req->names[i]);
    }
    return PERCEPT_OK;
}

percept_status router_find(request *req, const char *method, const char *path, char *allowed, size_t allowed_size,
                           percept_error *error)
{
    /* libmicrohttpd leaves out the body. */
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    for (const route *candidate = req->server->routes; candidate->method; candidate++) {
        path_segment names[REQUEST_MAX_NAMES] = {0};
        if (!matches(candidate->path, path, names))
            continue;
        if (strcmp(candidate->method, wanted) == 0) {
            req->route = candidate;
            return take_names(req, names, error);
        }
        text_append_item(allowed, allowed_size, candidate->method);
    }
    if (*allowed)
        return FAIL(error, PERCEPT_WRONG_METHOD, "%.120s takes %s, not %.16s", path, allowed, method);
    return FAIL(error, PERCEPT_NOT_FOUND, "there is no route %.120s; GET /openapi.json lists them", path);
}
