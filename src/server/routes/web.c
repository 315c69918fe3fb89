/* The dashboard's files, which are compiled in. They hold no data, so they need no token. */
#include "server/embedded.h"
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
    const char *name = req->names[0] ? req->names[0] : "index.html";
    const embedded *file = embedded_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    for (size_t i = 0; file->name && i < COUNT_OF(types); i++) {
        if (strcmp(strrchr(name, '.'), types[i][0]) != 0)
            continue;
        TRY(reply_bytes(req, types[i][1], file->text, strlen(file->text)));
        req->reply.is_page = true;
        return PERCEPT_OK;
    }
    return JOB_FAIL(req->job, PERCEPT_NOT_FOUND, "the dashboard has no file \"%s\"", name);
}

const route web_routes[] = {
    {"GET", "/", "getDashboard", "The dashboard.", QUEUE_NONE, send_file, .reply_type = "text/html", .is_public = true},
    {"GET", "/web/{file}", "getDashboardFile", "One of its files.", QUEUE_NONE, send_file, .reply_type = "*/*",
     .is_public = true},
    {0},
};
