/* The dashboard's files, which are compiled in. They hold no data, so they need no token. */
#include "server/embedded.h"
#include "server/http/reply.h"
#include "server/routes/routes.h"

#include <string.h>

static percept_status send_file(request *req)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    const char *name = req->names[0] ? req->names[0] : "index.html", *content = embedded_file(name);
    for (size_t i = 0; content && i < COUNT_OF(types); i++) {
        if (strcmp(strrchr(name, '.'), types[i][0]) != 0)
            continue;
        TRY(reply_bytes(req, types[i][1], content, strlen(content)));
        req->reply.is_page = true;
        return PERCEPT_OK;
    }
    return JOB_FAIL(req->job, PERCEPT_NOT_FOUND, "the dashboard has no file \"%s\"", name);
}

const route web_routes[] = {
    {"GET", "/", "getDashboard", "The dashboard.", LANE_LOOP, send_file, .reply_type = "text/html", .is_public = true},
    {"GET", "/web/{file}", "getDashboardFile", "One of its files.", LANE_LOOP, send_file, .reply_type = "*/*",
     .is_public = true},
    {0},
};
