#include "tasks/pose/correspondence.h"

#include <limits.h>

static const float EDGE_COSINE = 0.82F; /* of 35 degrees, within which two edges run the same way */

VECTORISED void project_points(const search_frame *frame, const template_set *templates, const rigid *pose,
                               template_part part, int most, int margin, projections *restrict all)
{
    const view_template *view = all->view = template_for(templates, pose);
    const percept_camera *camera = &frame->view.camera;
    const rigidf transform = rigid_narrow(pose);
    const int first = template_first(part), listed = all->listed = MIN(most, view->counts[part]),
              count = all->count = (int)round_up(listed, VECTOR_FLOATS), width = frame->view.width;
    const float fx = (float)camera->fx, fy = (float)camera->fy, cx = (float)camera->cx + 0.5F,
                cy = (float)camera->cy + 0.5F, least = (float)margin + 0.5F, right = (float)width - least,
                bottom = (float)frame->view.height - least;
    for (int i = 0; i < count; i++) {
        vec3f point = rigidf_apply(&transform, VEC3F_AT(view->point, first + i));
        float near = 1 / point.z, u = fx * point.x * near + cx, v = fy * point.y * near + cy;
        int seen = all->seen[i] = (i < listed) & (near > 0) & (u >= least) & (v >= least) & (u < right) & (v < bottom);
        VEC3F_STORE(all->point, i, point);
        VEC3F_STORE(all->normal, i, rigidf_rotate(&transform, VEC3F_AT(view->normal, first + i)));
        all->u[i] = seen ? u : 0;
        all->v[i] = seen ? v : 0;
    }
    for (int i = 0; i < count; i++)
        all->pixel[i] = (int)all->v[i] * width + (int)all->u[i];
}

/* One of the bytes that were copied into a word, with its sign. */
INLINE float signed_byte(uint32_t word, int index)
{
    return (float)((int32_t)(word << (24 - 8 * index)) >> 24);
}

VECTORISED void sample_surface(const search_frame *frame, const projections *all, surface_samples *restrict samples)
{
    uint32_t normals[SURFACE_POINTS];
    const int count = all->count;
    for (int i = 0; i < count; i++) {
        samples->z[i] = frame->view.z[all->pixel[i]];
        samples->flags[i] = frame->flags[all->pixel[i]];
        memcpy(&normals[i], frame->normals[all->pixel[i]], sizeof *normals);
    }
    for (int i = 0; i < count; i++) {
        vec3f normal = {signed_byte(normals[i], 0), signed_byte(normals[i], 1), signed_byte(normals[i], 2)};
        samples->z[i] *= (float)all->seen[i];
        samples->cosine[i] = vec3f_dot(normal, VEC3F_AT(all->normal, i)) * (1.0F / UNIT_BYTE);
    }
}

/* Reads the z, the edges or both, this many pixels along each line. */
INLINE void read_lines(const search_frame *frame, const search_lines *lines, int pixels, float *restrict z,
                       const edge_direction *edges, uint32_t *restrict directions)
{
    int at[CONTOUR_POINTS], count = lines->points.count;
    for (int i = 0; i < count; i++)
        at[i] = line_pixel(frame, lines, i, pixels);
#pragma GCC unroll 8
    for (int i = 0; i < count; i++) {
        uint16_t direction;
        if (z)
            z[i] = frame->view.z[at[i]];
        if (directions) {
            memcpy(&direction, &edges[at[i]], sizeof direction);
            directions[i] = direction;
        }
    }
}

VECTORISED void make_search_lines(const search_frame *frame, double tolerance, search_lines *restrict lines)
{
    projections *all = &lines->points;
    const int count = all->count;
    for (int i = 0; i < count; i++) {
        vec3f point = VEC3F_AT(all->point, i), normal = VEC3F_AT(all->normal, i);
        float du = normal.x * point.z - normal.z * point.x, dv = normal.y * point.z - normal.z * point.y,
              scale = 1 / sqrtf(du * du + dv * dv + 1e-20F);
        lines->du[i] = all->seen[i] ? du * scale : 0;
        lines->dv[i] = all->seen[i] ? dv * scale : 0;
    }
    float inside[CONTOUR_POINTS], outside[CONTOUR_POINTS];
    read_lines(frame, lines, -1, inside, NULL, NULL);
    read_lines(frame, lines, 1, outside, NULL, NULL);
    for (int i = 0; i < count; i++)
        all->seen[i] &=
            !((MIN(inside[i], outside[i]) > 0) & (MAX(inside[i], outside[i]) < all->point[2][i] - (float)tolerance));
}

/* From a line's point to the middle of one of its pixels. */
INLINE float line_offset(const search_lines *lines, int line, float pixels)
{
    float u = lines->points.u[line], v = lines->points.v[line], du = lines->du[line], dv = lines->dv[line];
    return ((float)(int)(u + pixels * du) + 0.5F - u) * du + ((float)(int)(v + pixels * dv) + 0.5F - v) * dv;
}

VECTORISED void find_depth_edges(const search_frame *frame, const search_lines *lines, int reach, double tolerance,
                                 line_edges *restrict edges)
{
    const int count = lines->points.count;
    float z[2 * MAX_REACH + 3][CONTOUR_POINTS];
    uint32_t directions[2 * MAX_REACH + 3][CONTOUR_POINTS];
    int nearest[CONTOUR_POINTS]; /* 0, -1, 1, -2 and so on are numbered 0, 1, 2, 3 */
    reach = MIN(reach, MAX_REACH);
    /* NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): it loses count of the rows that were read */
    for (int row = 0; row <= 2 * reach + 1; row++)
        read_lines(frame, lines, row - reach - 1, z[row], frame->depth_edges, directions[row]);
    for (int i = 0; i < count; i++)
        nearest[i] = INT_MAX;
    for (int pixels = -reach; pixels <= reach; pixels++) {
        const int row = pixels + reach + 1, number = pixels < 0 ? -2 * pixels - 1 : 2 * pixels;
        const float *inside = z[MAX(row - frame->edge_reach, 0)];
        for (int i = 0; i < count; i++) {
            float along =
                signed_byte(directions[row][i], 0) * lines->du[i] + signed_byte(directions[row][i], 1) * lines->dv[i];
            int fits = (along >= EDGE_COSINE * UNIT_BYTE) &
                       ((inside[i] == 0) | (fabsf(inside[i] - lines->points.point[2][i]) <= (float)tolerance));
            nearest[i] = MIN(nearest[i], number | (INT_MAX & (fits - 1)));
        }
    }
    /* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult) */
    for (int i = 0; i < count; i++) {
        int found = lines->points.seen[i] & (nearest[i] < INT_MAX), number = nearest[i] * found;
        edges->strength[i] = (float)found;
        edges->offset[i] = line_offset(lines, i, (float)(number >> 1 ^ -(number & 1)));
    }
}

VECTORISED void find_colour_edges(const search_frame *frame, const search_lines *lines, int middle, int reach,
                                  line_edges *restrict edges)
{
    const int count = lines->points.count;
    float best[CONTOUR_POINTS] = {0}, chosen[CONTOUR_POINTS] = {0}, falloff = 1 / (float)((reach + 1) * (reach + 1));
    uint32_t directions[CONTOUR_POINTS];
    for (int pixels = -reach; pixels <= reach && frame->colour_edges; pixels++) {
        read_lines(frame, lines, middle + pixels, NULL, frame->colour_edges, directions);
        for (int i = 0; i < count; i++) {
            float u = signed_byte(directions[i], 0), v = signed_byte(directions[i], 1),
                  along = fabsf(u * lines->du[i] + v * lines->dv[i]),
                  strength = along * (1 - falloff * (float)(pixels * pixels));
            strength = along * along > EDGE_COSINE * EDGE_COSINE * (u * u + v * v) ? strength : 0;
            chosen[i] += (strength > best[i] ? 1.0F : 0.0F) * ((float)(middle + pixels) - chosen[i]);
            best[i] = MAX(best[i], strength);
        }
    }
    for (int i = 0; i < count; i++) {
        edges->strength[i] = (float)lines->points.seen[i] * best[i] * (1.0F / UNIT_BYTE);
        edges->offset[i] = line_offset(lines, i, chosen[i]);
    }
}
