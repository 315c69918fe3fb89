#include "scene/scene.h"

#include "scene/filter.h"
#include "scene/support.h"
#include "scene/up.h"

static percept_status create(percept_job *job, const percept_frame *frame, percept_scene **scene)
{
    if (has_up(frame) && !isnormal(vec3_length(frame->up)))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "up: expected a direction, as x,y,z");
    if (!(*scene = job_zeroed(job, 1, sizeof **scene)))
        return job_failure(job);
    rigid camera = frame->camera_pose ? rigid_from_pose(frame->camera_pose) : RIGID_IDENTITY;
    (*scene)->given_up = rigid_rotate_back(&camera, stated_up(frame));
    (*scene)->trusts_up = has_up(frame);
    return PERCEPT_OK;
}

static percept_status compute(percept_job *job, const percept_frame *frame, scene_part part, percept_scene *scene)
{
    switch (part) {
    case SCENE_POINTS:
        TRY(view_create(job, frame, &scene->view));
        filter_close_gaps(&scene->view);
        scene->noise = noise_measure_white(&scene->view);
        return filter_flying_pixels(job, &scene->noise, &scene->view);
    case SCENE_NOISE:
        return coarse_cloud_create(job, &scene->view, &scene->noise, &scene->cloud);
    case SCENE_PLANES:
        return planes_find(job, &scene->cloud, &scene->noise, &scene->planes);
    default:
        return support_find(job, scene, &scene->support);
    }
}

percept_status scene_of(percept_job *job, const percept_frame *frame, scene_part part, const percept_scene **scene)
{
    percept_scene *own = frame->scene;
    if (!own)
        TRY(create(job, frame, &own));
    *scene = own;
    if (own->computed >= part)
        return PERCEPT_OK;
    for (; own->computed < part; own->computed++)
        TRY(compute(job, frame, own->computed + 1, own));
    return job_end_stage(job, "scene");
}

percept_status percept_scene_attach(percept_job *job, percept_frame *frame)
{
    TRY(percept_frame_check(job, frame, &(percept_box){0}));
    return frame->depth.metres && !frame->scene ? create(job, frame, &frame->scene) : PERCEPT_OK;
}
