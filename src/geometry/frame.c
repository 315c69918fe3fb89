#include "geometry/frame.h"

#include "core/job.h"
#include "geometry/intrinsics.h"

/* Far is past both of these: beyond any arm, and where a finger is some three pixels wide. */
static const double FAR_METRES = 4, FAR_METRES_PER_PIXEL = 0.005;

percept_status percept_frame_check(percept_job *job, const percept_frame *frame, percept_box *whole)
{
    const percept_image *image = &frame->image;
    const percept_depth *depth = &frame->depth;
    int width = image->rgb ? image->width : depth->width, height = image->rgb ? image->height : depth->height;
    *whole = (percept_box){0, 0, width, height};
    if ((!image->rgb && !depth->metres) || width < 1 || height < 1)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME, "the frame has neither image nor depth");
    bool has_camera = depth->metres || frame->camera.fx != 0;
    if (image->turned && (has_camera || frame->mask.selected))
        return JOB_FAIL(job, PERCEPT_BAD_FRAME,
                        "image: it has an EXIF rotation, which the depth, mask or camera may or may not share; "
                        "save it without that tag, its pixels lying as theirs do");
    if (depth->metres && (depth->width != width || depth->height != height))
        return JOB_FAIL(job, PERCEPT_BAD_FRAME,
                        "depth: it is %dx%d but the image is %dx%d; post depth aligned with the image", depth->width,
                        depth->height, width, height);
    if (frame->mask.selected && (frame->mask.width != width || frame->mask.height != height))
        return JOB_FAIL(job, PERCEPT_BAD_FRAME, "mask: it is %dx%d but the frame is %dx%d; make them the same size",
                        frame->mask.width, frame->mask.height, width, height);
    const percept_box *roi = &frame->roi;
    if ((roi->u || roi->v || roi->width || roi->height) &&
        (roi->u < 0 || roi->v < 0 || roi->width < 1 || roi->height < 1 || roi->width > width - roi->u ||
         roi->height > height - roi->v))
        return JOB_FAIL(job, PERCEPT_BAD_FRAME, "roi: %d,%d,%d,%d (u,v,width,height) must lie inside the %dx%d frame",
                        roi->u, roi->v, roi->width, roi->height, width, height);
    return has_camera ? intrinsics_check(&frame->camera, width, height, &job->error) : PERCEPT_OK;
}

percept_status frame_check_range(percept_job *job, const percept_frame *frame)
{
    enum { STRIDE = 3 };
    const percept_depth *depth = &frame->depth;
    percept_box box = frame->roi.width ? frame->roi : (percept_box){0, 0, depth->width, depth->height};
    double limit = MAX(FAR_METRES, FAR_METRES_PER_PIXEL * frame->camera.fx);
    size_t readings = 0, near = 0, far = 0;
    for (int v = box.v; depth->metres && v < box.v + box.height; v += STRIDE) {
        for (int u = box.u; u < box.u + box.width; u += STRIDE) {
            size_t at = (size_t)v * depth->width + u;
            float z = !frame->mask.selected || frame->mask.selected[at] ? depth->metres[at] : 0;
            readings += z > 0;
            near += z > 0 && z < limit / 2;
            far += z > limit;
        }
    }
    if (far <= readings * 2 / 3 || near > readings / 50)
        return PERCEPT_OK;
    return JOB_FAIL(job, PERCEPT_BAD_FRAME,
                    "depth: the scene is over %.2g m away, too far to show what a gripper holds; depth_scale is likely "
                    "ten times too large. If it is right, give a roi or mask around what is near",
                    limit);
}

percept_status mask_from_box(percept_job *job, int width, int height, percept_box box, percept_mask *mask)
{
    uint8_t *selected = job_zeroed(job, width, height);
    if (!selected)
        return job_failure(job);
    for (int v = MAX(box.v, 0); v < MIN(box.v + box.height, height); v++) {
        for (int u = MAX(box.u, 0); u < MIN(box.u + box.width, width); u++)
            selected[(size_t)v * width + u] = 1;
    }
    *mask = (percept_mask){width, height, selected};
    return PERCEPT_OK;
}
