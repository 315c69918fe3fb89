#include "geometry/render.h"

#include "core/vectorised.h"

#include <string.h>

static const float MIN_Z = 1e-6F, EDGE_SLACK = -1e-5F;

enum { BATCH = 128 }; /* triangles */

/* Each corner is u, v and 1 / z, which is linear across the image. The second and third are measured from the first. */
typedef struct {
    quad a, b, c;
    quad_bits first, end; /* of its box of pixels */
    uint32_t index;
} flat_triangle;

/* False if it covers no pixel, as many small ones do not. */
INLINE bool flatten(const depth_buffer *buffer, const uint32_t corners[3], flat_triangle *flat)
{
    quad a = buffer->projected[corners[0]], b = buffer->projected[corners[1]], c = buffer->projected[corners[2]];
    quad low = quad_min(a, quad_min(b, c)), limit = {(float)buffer->width, (float)buffer->height};
    flat->first = __builtin_convertvector(quad_min(quad_max(low + 0.999F, (quad){0}), limit), quad_bits);
    flat->end =
        __builtin_convertvector(quad_max(quad_min(quad_max(a, quad_max(b, c)) + 1, limit), (quad){0}), quad_bits);
    flat->a = a;
    flat->b = b -= a;
    flat->c = c -= a;
    return (low[2] > 0) & (flat->first[0] < flat->end[0]) & (flat->first[1] < flat->end[1]) &
           (b[0] * c[1] != b[1] * c[0]);
}

/* Four pixels of a row at a time. */
INLINE void fill_triangle(const depth_buffer *buffer, const flat_triangle *flat)
{
    const quad a = flat->a, b = flat->b, c = flat->c;
    const float per_area = 1 / (b[0] * c[1] - b[1] * c[0]);
    for (int left = flat->first[0]; left < flat->end[0]; left += 4) {
        int u = MIN(left, buffer->width - 4);
        quad_bits columns = u + (quad_bits){0, 1, 2, 3}, in_box = (columns >= left) & (columns < flat->end[0]),
                  triangles;
        quad x = __builtin_convertvector(columns, quad) - a[0];
        for (int v = flat->first[1]; v < flat->end[1]; v++) {
            size_t at = (size_t)v * buffer->width + u;
            float y = (float)v - a[1];
            quad to_b = (x * c[1] - y * c[0]) * per_area, to_c = (y * b[0] - x * b[1]) * per_area;
            quad inverse_depth = a[2] + to_b * b[2] + to_c * c[2], nearest = quad_load(buffer->inverse_depth + at);
            quad_bits is_nearest =
                in_box & (quad_min(quad_min(to_b, to_c), 1 - to_b - to_c) >= EDGE_SLACK) & (inverse_depth > nearest);
            nearest = quad_select(is_nearest, inverse_depth, nearest);
            memcpy(buffer->inverse_depth + at, &nearest, sizeof nearest);
            memcpy(&triangles, buffer->triangle + at, sizeof triangles);
            triangles = (is_nearest & (int32_t)flat->index) | (~is_nearest & triangles);
            memcpy(buffer->triangle + at, &triangles, sizeof triangles);
        }
    }
}

static quad column(const percept_camera *camera, vec3 axis)
{
    return (quad){(float)(camera->fx * axis.x + camera->cx * axis.z),
                  (float)(camera->fy * axis.y + camera->cy * axis.z), (float)axis.z};
}

VECTORISED void render_depth(const percept_mesh *mesh, const rigid *pose, const depth_buffer *buffer)
{
    const depth_buffer own = *buffer; /* which the stores cannot alias */
    memset(own.inverse_depth, 0, (size_t)own.width * own.height * sizeof *own.inverse_depth);
    quad x = column(&own.camera, pose->x), y = column(&own.camera, pose->y), z = column(&own.camera, pose->z),
         origin = column(&own.camera, pose->origin);
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        quad point = x * mesh->vertices[i][0] + y * mesh->vertices[i][1] + z * mesh->vertices[i][2] + origin;
        own.projected[i] = point[2] > MIN_Z ? (quad){point[0], point[1], 1} / point[2] : (quad){0};
    }
    for (uint32_t i = 0; i < mesh->triangle_count && own.width >= 4;) {
        flat_triangle batch[BATCH];
        int count = 0;
        for (; i < mesh->triangle_count && count < BATCH; i++) {
            batch[count].index = i;
            count += flatten(&own, mesh->triangles[i], &batch[count]);
        }
        for (int k = 0; k < count; k++)
            fill_triangle(&own, &batch[k]);
    }
}
