#include "server/routes/routes.h"

#include <string.h>

const route *const route_tables[] = {grasp_routes,    pick_routes,      affordance_routes, segment_routes,
                                     pose_routes,     collision_routes, object_routes,     place_routes,
                                     keyframe_routes, map_routes,       camera_routes,     gripper_routes,
                                     result_routes,   operating_routes, web_routes,        NULL};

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
    for (const route *const *table = route_tables; *table; table++) {
        for (const route *candidate = *table; candidate->method; candidate++) {
            path_segment names[REQUEST_MAX_NAMES] = {0};
            if (!matches(candidate->path, path, names))
                continue;
            if (strcmp(candidate->method, wanted) == 0) {
                req->route = candidate;
                return take_names(req, names, error);
            }
            text_append_item(allowed, allowed_size, candidate->method);
        }
    }
    if (*allowed)
        return FAIL(error, PERCEPT_WRONG_METHOD, "%.120s takes %s, not %.16s", path, allowed, method);
    return FAIL(error, PERCEPT_NOT_FOUND, "there is no route %.120s; GET /openapi.json lists them", path);
}
