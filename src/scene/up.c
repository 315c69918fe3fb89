#include "scene/up.h"

#include "scene/container.h"

percept_status percept_scene_up(percept_job *job, const percept_frame *frame, percept_vector *up)
{
    percept_frame own = *frame;
    const percept_scene *scene;
    if (!frame->depth.metres)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME, "depth: up needs it");
    TRY(percept_scene_attach(job, &own));
    *up = stated_up(frame);
    if (vec3_length(*up) > 0)
        return PERCEPT_OK;
    TRY(scene_of(job, &own, SCENE_SUPPORT, &scene));
    const container *bin = NULL;
    if (frame->bin || scene->support.kind != SUPPORT_SEEN)
        TRY(scene_container(job, &own, &bin));
    *up = bin && bin->is_found ? bin->pose.z : scene->support.plane.normal;
    return PERCEPT_OK;
}
