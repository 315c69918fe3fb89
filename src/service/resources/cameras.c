#include "service/resources/resource.h"
#include "store/resources/camera_document.h"

static percept_status put(request *req)
{
    stored_camera camera;
    TRY(camera_document_parse(req->body, req->body_size, &camera, &req->job->error));
    return document_put(req, camera_document_describe(req->names[0], &camera));
}

const resource_row camera_resource = {"cameras", "Camera", CAMERA_KIND, .put = put};
