/* A depth picture with its camera: the one way from pixels to points and back. Points are in the camera's frame. */
#ifndef SCENE_VIEW_H
#define SCENE_VIEW_H

#include "core/job.h"
#include "geometry/camera.h"

typedef struct {
    percept_camera camera;
    int width, height;
    /* Metres, and 0 at a hole. A flying pixel is negated: it is part of no surface, but still an obstacle, since a
     * cable looks the same. */
    float *z;
    /* Undoing a lens is slow, so rays are exact at every `ray_step`th pixel and interpolated. NULL for an ideal lens.
     */
    float (*rays)[2];
    int ray_step, ray_columns;
} depth_view;

/* Copies the frame's depth. A pixel for which the lens model has no ray becomes a hole. */
percept_status view_create(percept_job *job, const percept_frame *frame, depth_view *view);

/* The surfaces that a camera with no distortion and 1 / `step` of the resolution would see. `sources` gives the index
 * in `view` of each pixel that is no hole. */
percept_status view_rectify(percept_job *job, const depth_view *view, int step, depth_view *rectified,
                            uint32_t **sources);

/* The point at z = 1 that a place inside the picture shows. */
INLINE vec3 view_ray(const depth_view *view, double u, double v)
{
    if (!view->rays)
        return pinhole_ray(&view->camera, u, v);
    double x = u / view->ray_step, y = v / view->ray_step, ray[2];
    float(*top)[2] = view->rays + (size_t)y * view->ray_columns + (size_t)x, (*bottom)[2] = top + view->ray_columns;
    x -= (int)x;
    y -= (int)y;
    for (int k = 0; k < 2; k++)
        ray[k] = (1 - y) * (top[0][k] + x * (top[1][k] - top[0][k])) +
                 y * (bottom[0][k] + x * (bottom[1][k] - bottom[0][k]));
    return (vec3){ray[0], ray[1], 1};
}

/* Its z is positive only on a surface. */
INLINE vec3 view_point(const depth_view *view, int u, int v)
{
    return vec3_scale(view_ray(view, u, v), view->z[(size_t)v * view->width + u]);
}

/* The surface point at the pixel nearest (u, v). False if there is none, or outside the picture. */
bool view_sample(const depth_view *view, double u, double v, vec3 *point);

/* The index of the pixel that shows a point, or -1. */
INLINE ptrdiff_t view_pixel(const depth_view *view, vec3 point)
{
    double u = view->camera.fx * point.x / point.z + view->camera.cx;
    double v = view->camera.fy * point.y / point.z + view->camera.cy;
    if (view->rays)
        percept_camera_project(&view->camera, point, &u, &v);
    bool inside = point.z > 0 && u >= -0.5 && v >= -0.5 && u + 0.5 < view->width && v + 0.5 < view->height;
    return inside ? (ptrdiff_t)(v + 0.5) * view->width + (ptrdiff_t)(u + 0.5) : -1;
}

/* How far behind a point the camera measured something, along z. NAN if it measured nothing on that ray. */
INLINE double view_residual(const depth_view *view, vec3 point)
{
    ptrdiff_t at = view_pixel(view, point);
    return at < 0 || view->z[at] == 0 ? NAN : fabsf(view->z[at]) - point.z;
}

typedef enum { SPACE_UNMEASURED, SPACE_OCCLUDED, SPACE_SURFACE, SPACE_FREE } visibility;

INLINE visibility view_visibility(const depth_view *view, vec3 point, double tolerance)
{
    double residual = view_residual(view, point);
    if (isnan(residual))
        return SPACE_UNMEASURED;
    return residual < -tolerance ? SPACE_OCCLUDED : residual > tolerance ? SPACE_FREE : SPACE_SURFACE;
}

#endif
