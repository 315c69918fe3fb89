#include "server/reply.h"
#include "server/routes/documents.h"
#include "server/routes/routes.h"
#include "store/camera_document.h"

static percept_status put_camera(request *req)
{
    stored_camera camera;
    TRY(camera_document_parse(req->body, req->body_size, &camera, &req->job->error));
    TRY(reply_json(req, 200, camera_document_describe(req->names[0], &camera)));
    return document_put_reply(req, CAMERA_KIND, NULL);
}

static percept_status get_camera(request *req)
{
    return document_get(req, CAMERA_KIND);
}

static percept_status delete_camera(request *req)
{
    return document_delete(req, CAMERA_KIND);
}

static percept_status list_cameras(request *req)
{
    return document_list(req, CAMERA_KIND);
}

const route camera_routes[] = {
    {"GET", "/v1/cameras", "listCameras", "List the stored cameras, by name.", LANE_READ, list_cameras,
     .options = {&paging_table}, .reply_schema = "CameraPage"},
    {"PUT", "/v1/cameras/{name}", "putCamera", "Store or replace a camera.", LANE_WRITE, put_camera,
     .body_schema = "Camera", .reply_schema = "Camera", .creates = true},
    {"GET", "/v1/cameras/{name}", "getCamera", "Read a stored camera.", LANE_READ, get_camera,
     .reply_schema = "Camera"},
    {"DELETE", "/v1/cameras/{name}", "deleteCamera", "Delete a stored camera.", LANE_WRITE, .handle = delete_camera},
    {0},
};
