#include "store/resources/taught_grasps.h"

#include "service/resources/resource.h"
#include "store/resources/gripper_document.h"

static percept_status put_grasps(request *req)
{
    percept_job *job = req->job;
    const char *object = req->names[0], *text;
    stored_grasps list;
    bool lacks_mesh;
    TRY(taught_grasps_parse(job, req->body, req->body_size, &list));
    TRY(state_get(req->state, OBJECT_KIND, object, &job->arena, &text, &job->error));
    TRY(object_record_lacks_mesh(text, &lacks_mesh, &job->error));
    if (lacks_mesh)
        return JOB_FAIL(job, PERCEPT_CONFLICT, "%s has no mesh to teach grasps on; store one with PUT /v1/objects/%s",
                        object, object);
    for (int i = 0; i < list.count; i++) {
        if (list.grasps[i].gripper)
            TRY(request_named_document(req, GRIPPER_KIND, list.grasps[i].gripper, &text));
    }
    TRY(reply_json(req, 200, taught_grasps_describe(&list)));
    if (!(text = arena_copy(&job->arena, req->reply.body, req->reply.size, &job->error)))
        return job_failure(job);
    return taught_grasps_write(req->state, object, list.count ? text : NULL, &job->error);
}

static percept_status get_grasps(request *req)
{
    stored_grasps list;
    TRY(taught_grasps_read(req->state, req->job, req->names[0], &list));
    return reply_json(req, 200, taught_grasps_describe(&list));
}

static percept_status delete_grasps(request *req)
{
    TRY(state_get(req->state, OBJECT_KIND, req->names[0], &req->job->arena, &(const char *){0}, &req->job->error));
    TRY(taught_grasps_write(req->state, req->names[0], NULL, &req->job->error));
    return reply_empty(req);
}

static const route routes[] = {
    {"PUT", "/v1/objects/{name}/grasps", "putObjectGrasps",
     "Store or replace the grasps that are taught on an object's mesh.", QUEUE_WRITE, put_grasps,
     .body_schema = "TaughtGrasps", .reply_schema = "TaughtGrasps"},
    {"GET", "/v1/objects/{name}/grasps", "getObjectGrasps", "The grasps that are taught on an object.", QUEUE_READ,
     get_grasps, .reply_schema = "TaughtGrasps"},
    {"DELETE", "/v1/objects/{name}/grasps", "deleteObjectGrasps", "Delete the grasps that are taught on an object.",
     QUEUE_WRITE, .handle = delete_grasps},
    {0},
};

const resource_row taught_grasp_resource = {.routes = routes};
