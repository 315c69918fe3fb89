/* Finds what the frame has at a template's points, by projecting them into it. */
#ifndef TASKS_POSE_CORRESPONDENCE_H
#define TASKS_POSE_CORRESPONDENCE_H

#include "tasks/pose/search_frame.h"
#include "tasks/pose/templates.h"

static const float EDGE_COSINE = 0.82F; /* of 35 degrees, within which two edges run the same way */

typedef struct {
    vec3 point, normal; /* in the camera's frame */
    float u, v;
    ptrdiff_t at;
} projection;

/* False if it is within `margin` pixels of the picture's border, or beyond it. */
INLINE bool project_point(const search_frame *frame, const rigid *pose, const template_point *item, int margin,
                          projection *seen)
{
    const depth_view *view = &frame->view;
    seen->point = rigid_apply(pose, template_vector(item->point));
    double near = 1 / seen->point.z, u = view->camera.fx * seen->point.x * near + view->camera.cx,
           v = view->camera.fy * seen->point.y * near + view->camera.cy;
    if (!(near > 0 && u >= margin && v >= margin && u < view->width - 1 - margin && v < view->height - 1 - margin))
        return false;
    seen->normal = rigid_rotate(pose, template_vector(item->normal));
    seen->u = (float)u;
    seen->v = (float)v;
    seen->at = (ptrdiff_t)(v + 0.5) * view->width + (ptrdiff_t)(u + 0.5);
    return true;
}

/* From a point of the surface to what its pixel measured, along its normal: negative where the sensor saw past it. */
INLINE double surface_residual(const search_frame *frame, const projection *seen)
{
    const percept_camera *camera = &frame->view.camera;
    double z = frame->view.z[seen->at];
    vec3 measured = {((int)(seen->u + 0.5F) - camera->cx) * z / camera->fx,
                     ((int)(seen->v + 0.5F) - camera->cy) * z / camera->fy, z};
    return vec3_dot(vec3_subtract(measured, seen->point), seen->normal);
}

/* The line through a contour's point, along its normal in the picture. */
typedef struct {
    float u, v, du, dv; /* the last two of unit length */
} search_line;

INLINE search_line line_through(const projection *seen)
{
    float du = (float)(seen->normal.x * seen->point.z - seen->normal.z * seen->point.x),
          dv = (float)(seen->normal.y * seen->point.z - seen->normal.z * seen->point.y);
    float scale = 1 / sqrtf(du * du + dv * dv + 1e-20F);
    return (search_line){seen->u + 0.5F, seen->v + 0.5F, du * scale, dv * scale};
}

INLINE ptrdiff_t line_pixel(const search_frame *frame, const search_line *line, int pixels)
{
    return (ptrdiff_t)(line->v + (float)pixels * line->dv) * frame->view.width +
           (ptrdiff_t)(line->u + (float)pixels * line->du);
}

/* From the line's point to the middle of one of its pixels. */
INLINE float line_offset(const search_line *line, int pixels)
{
    return ((float)(int)(line->u + (float)pixels * line->du) + 0.5F - line->u) * line->du +
           ((float)(int)(line->v + (float)pixels * line->dv) + 0.5F - line->v) * line->dv;
}

/* The nearest edge within `reach` pixels that falls away outwards from about this z. Needs a margin of reach + 1. */
INLINE bool find_depth_edge(const search_frame *frame, const search_line *line, int reach, double z, double tolerance,
                            float *offset)
{
    for (int i = 0; i <= 2 * reach; i++) {
        int pixels = i & 1 ? -(i + 1) / 2 : i / 2;
        edge_direction edge = frame->depth_edges[line_pixel(frame, line, pixels)];
        if ((float)edge.u * line->du + (float)edge.v * line->dv < EDGE_COSINE * UNIT_BYTE)
            continue;
        float inside = frame->view.z[line_pixel(frame, line, MAX(pixels - frame->edge_reach, -reach - 1))];
        if (inside > 0 && fabs(inside - z) > tolerance)
            continue;
        *offset = line_offset(line, pixels);
        return true;
    }
    return false;
}

/* The strength, from 0 to 1, of the best edge in colour within `reach` pixels. A nearer one is better. */
INLINE float find_colour_edge(const search_frame *frame, const search_line *line, int reach, float *offset)
{
    float best = 0, falloff = 1 / (float)((reach + 1) * (reach + 1));
    int chosen = 0;
    for (int pixels = -reach; pixels <= reach; pixels++) {
        edge_direction edge = frame->colour_edges[line_pixel(frame, line, pixels)];
        if (!(edge.u | edge.v))
            continue;
        float along = fabsf((float)edge.u * line->du + (float)edge.v * line->dv),
              strength = along * (1 - falloff * (float)(pixels * pixels));
        if (strength > best && along * along > EDGE_COSINE * EDGE_COSINE * (float)(edge.u * edge.u + edge.v * edge.v)) {
            best = strength;
            chosen = pixels;
        }
    }
    *offset = line_offset(line, chosen);
    return best / UNIT_BYTE;
}

/* Whether something stands in front of a contour's point. Needs a margin of edge_reach. */
INLINE bool is_contour_hidden(const search_frame *frame, const search_line *line, double z, double tolerance)
{
    float inside = frame->view.z[line_pixel(frame, line, -1)], outside = frame->view.z[line_pixel(frame, line, 1)];
    return inside > 0 && outside > 0 && MAX(inside, outside) < z - tolerance;
}

/* Pixels for a length in diameters, at this z. */
static inline int pixels_for(const search_frame *frame, double diameters, double z, int least)
{
    return (int)CLAMP(diameters * frame->diameter * frame->view.camera.fx / MAX(z, 1e-6) + 0.5, least, 40);
}

#endif
