#include "geometry/render.h"

#include "core/common.h"

#include <string.h>

static const float MIN_Z = 1e-6F, EDGE_SLACK = -1e-5F;

/* Each corner is u, v and 1 / z, which is linear across the image. */
static inline void fill_triangle(const depth_buffer *buffer, quad a, quad b, quad c, uint32_t triangle)
{
    quad low = quad_min(a, quad_min(b, c)), limit = {(float)buffer->width, (float)buffer->height};
    if (low[2] <= 0)
        return;
    quad_bits first = __builtin_convertvector(quad_min(quad_max(low + 0.999F, (quad){0}), limit), quad_bits);
    quad_bits end =
        __builtin_convertvector(quad_max(quad_min(quad_max(a, quad_max(b, c)) + 1, limit), (quad){0}), quad_bits);
    b -= a;
    c -= a;
    float area = b[0] * c[1] - b[1] * c[0];
    if (first[0] >= end[0] || first[1] >= end[1] || area == 0)
        return;
    float per_area = 1 / area;
    for (int v = first[1]; v < end[1]; v++) {
        for (int u = first[0]; u < end[0]; u++) {
            float x = (float)u - a[0], y = (float)v - a[1];
            float to_b = (x * c[1] - y * c[0]) * per_area, to_c = (y * b[0] - x * b[1]) * per_area;
            float inverse_depth = a[2] + to_b * b[2] + to_c * c[2];
            size_t at = (size_t)v * buffer->width + u;
            bool is_nearest = (to_b >= EDGE_SLACK) & (to_c >= EDGE_SLACK) & (1 - to_b - to_c >= EDGE_SLACK) &
                              (inverse_depth > buffer->inverse_depth[at]);
            buffer->inverse_depth[at] = is_nearest ? inverse_depth : buffer->inverse_depth[at];
            buffer->triangle[at] = is_nearest ? triangle : buffer->triangle[at];
        }
    }
}

static quad column(const percept_camera *camera, vec3 axis)
{
    return (quad){(float)(camera->fx * axis.x + camera->cx * axis.z),
                  (float)(camera->fy * axis.y + camera->cy * axis.z), (float)axis.z};
}

void render_depth(const percept_mesh *mesh, const rigid *pose, const depth_buffer *buffer)
{
    const depth_buffer own = *buffer; /* which the stores cannot alias */
    memset(own.inverse_depth, 0, (size_t)own.width * own.height * sizeof *own.inverse_depth);
    quad x = column(&own.camera, pose->x), y = column(&own.camera, pose->y), z = column(&own.camera, pose->z),
         origin = column(&own.camera, pose->origin);
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        quad point = x * mesh->vertices[i][0] + y * mesh->vertices[i][1] + z * mesh->vertices[i][2] + origin;
        own.projected[i] = point[2] > MIN_Z ? (quad){point[0], point[1], 1} / point[2] : (quad){0};
    }
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i];
        fill_triangle(&own, own.projected[corners[0]], own.projected[corners[1]], own.projected[corners[2]], i);
    }
}
