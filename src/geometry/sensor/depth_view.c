#include "geometry/sensor/depth_view.h"

percept_status depth_view_allocate(percept_job *job, depth_view *view, bool has_colour)
{
    size_t count = (size_t)view->width * view->height;
    if (count > job->resources.max_pixels || MAX(view->width, view->height) > UINT16_MAX)
        return JOB_FAIL(job, PERCEPT_TOO_LARGE, "its camera's %dx%d is over the limit of %g megapixels and %d a side",
                        view->width, view->height, (double)job->resources.max_pixels / 1e6, UINT16_MAX);
    view->metres = job_zeroed(job, count, sizeof *view->metres);
    view->rgb = has_colour ? job_zeroed(job, count, 3) : NULL;
    return view->metres && (view->rgb || !has_colour) ? PERCEPT_OK : job_failure(job);
}

void depth_view_release(percept_job *job, const depth_view *view)
{
    job_release(job, view->metres);
    job_release(job, view->rgb);
}

percept_depth depth_view_depth(const depth_view *view)
{
    size_t count = (size_t)view->width * view->height, measured = 0;
    for (size_t i = 0; i < count; i++)
        measured += view->metres[i] > 0;
    return (percept_depth){view->width, view->height, view->metres, (double)measured / (double)count};
}

percept_camera camera_resized(const percept_camera *camera, int width, int height, int new_width, int new_height)
{
    double across = (double)new_width / width, down = (double)new_height / height;
    percept_camera resized = *camera;
    resized.fx *= across;
    resized.fy *= down;
    resized.cx = (camera->cx + 0.5) * across - 0.5;
    resized.cy = (camera->cy + 0.5) * down - 0.5;
    return resized;
}
