#include "server/http/reply.h"
#include "server/routes/documents.h"
#include "server/routes/routes.h"
#include "store/resources/camera_document.h"

static percept_status put_camera(request *req)
{
    stored_camera camera;
    TRY(camera_document_parse(req->body, req->body_size, &camera, &req->job->error));
    TRY(reply_json(req, 200, camera_document_describe(req->names[0], &camera)));
    return document_put_reply(req, NULL);
}

const route camera_routes[] = {
    {"GET", "/v1/cameras", "listCameras", "List the stored cameras, by name.", LANE_READ, document_list,
     .options = {&paging_table}, .reply_schema = "CameraPage", .kind = CAMERA_KIND},
    {"PUT", "/v1/cameras/{name}", "putCamera", "Store or replace a camera.", LANE_WRITE, put_camera,
     .body_schema = "Camera", .reply_schema = "Camera", .kind = CAMERA_KIND, .creates = true},
    {"GET", "/v1/cameras/{name}", "getCamera", "Read a stored camera.", LANE_READ, document_get,
     .reply_schema = "Camera", .kind = CAMERA_KIND},
    {"DELETE", "/v1/cameras/{name}", "deleteCamera", "Delete a stored camera.", LANE_WRITE, document_delete,
     .kind = CAMERA_KIND},
    {0},
};
