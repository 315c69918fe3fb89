/* Gives a frame its depth picture, along z and in the image's pixels. */
#include "geometry/intrinsics.h"
#include "geometry/sensor/reproject.h"

static percept_status from_depth_camera(percept_job *job, const percept_depth_camera *second,
                                        const percept_depth *depth, depth_view *source)
{
    if (depth->width != second->width || depth->height != second->height)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME,
                        "depth: it is %dx%d but the camera's depth_camera is for %dx%d; if it is already aligned, "
                        "store a camera without depth_camera",
                        depth->width, depth->height, second->width, second->height);
    source->camera = second->optics;
    return error_within("depth_camera", intrinsics_check(&second->optics, second->width, second->height, &job->error),
                        &job->error);
}

/* Two sizes of one view have one shape, to within the rounding of the smaller. */
static percept_status from_same_camera(percept_job *job, const depth_view *target, depth_view *source)
{
    double shapes = (double)source->width * target->height / ((double)source->height * target->width);
    int shortest = MIN(MIN(source->width, source->height), MIN(target->width, target->height));
    if (fabs(shapes - 1) > MAX(1.0 / shortest, 0.007)) /* 848x480 is 0.6% from 1280x720 */
        return JOB_FAIL(job, PERCEPT_BAD_FRAME,
                        "depth: it is %dx%d but the image is %dx%d, another shape and so another view; post depth "
                        "aligned with the image, or store a camera with a depth_camera",
                        source->width, source->height, target->width, target->height);
    source->camera = camera_resized(&target->camera, target->width, target->height, source->width, source->height);
    return PERCEPT_OK;
}

percept_status percept_frame_set_depth(percept_job *job, percept_frame *frame, const percept_depth *depth,
                                       const percept_sensor *sensor)
{
    const percept_sensor plain = {0};
    sensor = sensor ? sensor : &plain;
    const percept_depth_camera *second = sensor->depth_camera.width ? &sensor->depth_camera : NULL;
    depth_view source = {depth->width, depth->height, .metres = (float *)depth->metres};
    depth_view target = {depth->width, depth->height, .camera = frame->camera};
    if (frame->image.rgb || (second && sensor->width)) {
        target.width = frame->image.rgb ? frame->image.width : sensor->width;
        target.height = frame->image.rgb ? frame->image.height : sensor->height;
    }
    bool is_aligned = !second && source.width == target.width && source.height == target.height;
    frame->depth = *depth;
    /* A turned image is left to percept_frame_check, which names the real cause. */
    if ((is_aligned && !sensor->radial) || frame->image.turned)
        return PERCEPT_OK;
    TRY(second ? from_depth_camera(job, second, depth, &source) : from_same_camera(job, &target, &source));
    TRY(intrinsics_check(&target.camera, target.width, target.height, &job->error));
    if (sensor->radial)
        TRY(depth_from_ranges(job, depth->metres, &source));
    if (!second) {
        /* The lens is the same on both sides, and so drops out. */
        source.camera = (percept_camera){source.camera.fx, source.camera.fy, source.camera.cx, .cy = source.camera.cy};
        target.camera = (percept_camera){target.camera.fx, target.camera.fy, target.camera.cx, .cy = target.camera.cy};
    }
    rigid pose = second ? rigid_from_pose(&second->pose) : RIGID_IDENTITY;
    if (!is_aligned)
        TRY(depth_reproject(job, &source, &pose, &target));
    frame->depth = depth_view_depth(is_aligned ? &source : &target);
    return PERCEPT_OK;
}
