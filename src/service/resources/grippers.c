#include "service/resources/grippers.h"

#include "service/resources/resource.h"
#include "store/resources/gripper_document.h"
#include "tasks/pose/object.h"

#include <string.h>

static percept_status as_body(percept_status status, percept_error *error)
{
    return error_within("body", status, error) == PERCEPT_NOT_FOUND ? error->status = PERCEPT_BAD_OPTION : status;
}

static percept_status check_object(request *req, const char *name)
{
    percept_error *error = &req->job->error;
    const char *text;
    bool lacks_mesh;
    TRY(state_get(req->state, OBJECT_KIND, name, &req->job->arena, &text, error));
    TRY(object_record_lacks_mesh(text, &lacks_mesh, error));
    return lacks_mesh ? FAIL(error, PERCEPT_BAD_OPTION, "the object %s has only views; store its mesh", name)
                      : PERCEPT_OK;
}

static percept_status put(request *req)
{
    stored_gripper stored;
    TRY(gripper_document_parse(req->body, req->body_size, &stored, &req->job->error));
    for (int i = 0; i < stored.gripper.body_count; i++) {
        if (stored.objects[i][0])
            TRY(as_body(check_object(req, stored.objects[i]), &req->job->error));
    }
    return document_put(req, gripper_document_describe(req->names[0], &stored));
}

/* A copy, since a request keeps only one object borrowed. */
static percept_status load_mesh(request *req, const char *name, percept_solid *part)
{
    percept_job *job = req->job;
    const percept_object *object;
    TRY(object_borrow(req->objects, req->state, job, name, &object));
    percept_mesh mesh = object->shape;
    mesh.vertices = arena_copy(&job->arena, mesh.vertices, mesh.vertex_count * sizeof *mesh.vertices, &job->error);
    mesh.triangles = arena_copy(&job->arena, mesh.triangles, mesh.triangle_count * sizeof *mesh.triangles, &job->error);
    mesh.colours = NULL;
    object_return(req->objects, object);
    part->kind = PERCEPT_MESH;
    part->mesh = arena_copy(&job->arena, &mesh, sizeof mesh, &job->error);
    return mesh.vertices && mesh.triangles && part->mesh ? PERCEPT_OK : job_failure(job);
}

percept_status gripper_load(request *req, const char *name, percept_gripper *gripper)
{
    percept_error *error = &req->job->error;
    const char *text;
    if (!name)
        return PERCEPT_OK;
    TRY(request_named_document(req, GRIPPER_KIND, name, &text));
    stored_gripper *stored = job_alloc(req->job, 1, sizeof *stored);
    TRY(stored ? gripper_document_parse(text, strlen(text), stored, error) : job_failure(req->job));
    for (int i = 0; i < stored->gripper.body_count; i++) {
        if (stored->objects[i][0])
            TRY(error_within("gripper", as_body(load_mesh(req, stored->objects[i], &stored->body[i]), error), error));
    }
    *gripper = stored->gripper;
    return PERCEPT_OK;
}

const resource_row gripper_resource = {"grippers", "Gripper", GRIPPER_KIND, .put = put};
