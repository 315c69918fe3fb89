#include "scene/view.h"

#include <string.h>

enum { RAYS_PER_RADIAN = 40 }; /* keeps a strong lens's error under a twentieth of a pixel */

static void clear_block(depth_view *view, int u0, int v0, int reach)
{
    for (int v = MAX(v0 - reach, 0); v < MIN(v0 + reach, view->height); v++) {
        for (int u = MAX(u0 - reach, 0); u < MIN(u0 + reach, view->width); u++)
            view->z[(size_t)v * view->width + u] = 0;
    }
}

percept_status view_create(percept_job *job, const percept_frame *frame, depth_view *view)
{
    size_t pixels = (size_t)frame->depth.width * frame->depth.height;
    *view = (depth_view){frame->camera, frame->depth.width, frame->depth.height,
                         .z = job_alloc(job, pixels, sizeof(float))};
    if (!view->z)
        return job_failure(job);
    memcpy(view->z, frame->depth.metres, pixels * sizeof(float));
    if (frame->camera.lens == PERCEPT_LENS_IDEAL)
        return PERCEPT_OK;
    int step = view->ray_step = (int)MAX(MIN(frame->camera.fx, view->width) / RAYS_PER_RADIAN, 1);
    int columns = view->ray_columns = (view->width - 1) / step + 2, rows = (view->height - 1) / step + 2;
    if (!(view->rays = job_zeroed(job, (size_t)columns * rows, sizeof *view->rays)))
        return job_failure(job);
    for (int row = 0, at = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++, at++) {
            vec3 ray;
            if (percept_camera_ray(&view->camera, column * step, row * step, &ray))
                memcpy(view->rays[at], (float[]){(float)ray.x, (float)ray.y}, sizeof *view->rays);
            else
                clear_block(view, column * step, row * step, step + 1);
        }
    }
    return PERCEPT_OK;
}

bool view_sample(const depth_view *view, double u, double v, vec3 *point)
{
    if (!(u >= -0.5 && v >= -0.5 && u + 0.5 < view->width && v + 0.5 < view->height))
        return false;
    *point = view_point(view, (int)(u + 0.5), (int)(v + 0.5));
    return point->z > 0;
}

/* It sees at least to the middle of each of the picture's sides. */
static depth_view ideal_view(const depth_view *view, int step)
{
    const percept_camera *real = &view->camera;
    double size[] = {view->width, view->height}, centre[] = {real->cx, real->cy}, before[2] = {0}, after[2] = {0};
    double middle[] = {CLAMP(real->cx, 0, size[0] - 1), CLAMP(real->cy, 0, size[1] - 1)};
    for (int axis = 0; view->rays && axis < 2; axis++) {
        double last = size[axis] - 1, focal = axis ? real->fy : real->fx;
        double low = axis ? view_ray(view, middle[0], 0).y : view_ray(view, 0, middle[1]).x;
        double high = axis ? view_ray(view, middle[0], last).y : view_ray(view, last, middle[1]).x;
        before[axis] = CLAMP(-focal * low - centre[axis], 0, size[axis] / 2);
        after[axis] = CLAMP(focal * high + centre[axis] - last, 0, size[axis] / 2);
    }
    return (depth_view){{real->fx / step, real->fy / step, (real->cx + floor(before[0])) / step,
                         .cy = (real->cy + floor(before[1])) / step},
                        (int)((size[0] + before[0] + after[0] - 1) / step) + 1,
                        .height = (int)((size[1] + before[1] + after[1] - 1) / step) + 1};
}

/* Takes the nearest measurement, since a blend across an edge would invent a surface. */
percept_status view_rectify(percept_job *job, const depth_view *view, int step, depth_view *rectified,
                            uint32_t **sources)
{
    *rectified = ideal_view(view, step);
    size_t pixels = (size_t)rectified->width * rectified->height;
    rectified->z = job_alloc(job, pixels, sizeof *rectified->z);
    if (!rectified->z || !(*sources = job_alloc(job, pixels, sizeof **sources)))
        return job_failure(job);
    for (int v = 0, at = 0; v < rectified->height; v++) {
        for (int u = 0; u < rectified->width; u++, at++) {
            ptrdiff_t source =
                view->rays ? view_pixel(view, view_ray(rectified, u, v)) : ((ptrdiff_t)v * view->width + u) * step;
            rectified->z[at] = source < 0 ? 0 : MAX(view->z[source], 0);
            (*sources)[at] = (uint32_t)MAX(source, 0);
        }
    }
    return PERCEPT_OK;
}
