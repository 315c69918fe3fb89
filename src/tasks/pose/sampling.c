#include "tasks/pose/sampling.h"

enum { MAX_SAMPLES = 60000, MAX_PER_PIXEL = 7, LABEL_RADIUS = 3 };
static const double MIN_INCIDENCE = 0.25, SAME_WALL_COSINE = 0.93;

typedef struct {
    const search_frame *frame;
    double per_metre;
    key_table voxels;
    scene_samples *samples;
} sampler;

/* Normals are told apart by the nearest of a cube's faces and edges. */
static void add_surfel(sampler *state, surfel item, ptrdiff_t pixel, bool is_contour)
{
    const double parts[] = {item.normal.x, item.normal.y, item.normal.z};
    uint64_t kind = is_contour;
    for (int axis = 0; axis < 2; axis++)
        kind = 3 * kind + (parts[axis] > 0.45) + (parts[axis] > -0.45);
    uint32_t known = state->voxels.count;
    if (key_table_number(&state->voxels, voxel_key(item.point, state->per_metre) ^ random_next(&kind)) > known)
        state->samples->surfels[state->samples->count++] = (scene_surfel){item, (int32_t)pixel, is_contour};
}

/* Extends the surface from a little inside the contour, where the sensor has not rounded it. The wall is either along
 * the ray, as on a round thing, or square to the surface, as on a machined one. */
static void add_contour(sampler *state, int u, int v, vec3 outwards)
{
    const search_frame *frame = state->frame;
    int inner_u = (int)lround(u - frame->edge_reach * outwards.x),
        inner_v = (int)lround(v - frame->edge_reach * outwards.y);
    ptrdiff_t inner = (ptrdiff_t)inner_v * frame->view.width + inner_u;
    if (!(frame->flags[inner] & PIXEL_CANDIDATE))
        return;
    vec3 ray = view_ray(&frame->view, u, v), inside = view_point(&frame->view, inner_u, inner_v),
         normal = search_frame_normal(frame, inner), tangent = vec3_cross(outwards, (vec3){0, 0, 1});
    vec3 point = vec3_scale(ray, inside.z), round = vec3_unit(vec3_cross(ray, tangent));
    add_surfel(state, (surfel){point, round}, inner, true);
    if (vec3_dot(normal, ray) > -0.5)
        return;
    vec3 square = vec3_unit(vec3_cross(vec3_cross(normal, round), normal));
    if (vec3_dot(square, round) < SAME_WALL_COSINE)
        add_surfel(state, (surfel){point, square}, inner, true);
}

static int label_at(const search_frame *frame, ptrdiff_t at, bool of_mask)
{
    return of_mask ? frame->flags[at] & PIXEL_IN_MASK : frame->instance_of[at];
}

/* At the border of an instance or of the mask, unless what lies beyond it is in front. */
static void add_label_contour(sampler *state, int u, int v, bool of_mask)
{
    const search_frame *frame = state->frame;
    ptrdiff_t width = frame->view.width, at = v * width + u;
    int own = label_at(frame, at, of_mask);
    if (!own || (label_at(frame, at - 1, of_mask) == own && label_at(frame, at + 1, of_mask) == own &&
                 label_at(frame, at - width, of_mask) == own && label_at(frame, at + width, of_mask) == own))
        return;
    vec3 sum = {0};
    for (int j = -LABEL_RADIUS; j <= LABEL_RADIUS; j++) {
        for (int i = -LABEL_RADIUS; i <= LABEL_RADIUS; i++)
            sum = vec3_step(sum, label_at(frame, at + j * width + i, of_mask) != own, (vec3){i, j, 0});
    }
    if (vec3_length(sum) < 4 * LABEL_RADIUS)
        return;
    vec3 outwards = vec3_unit(sum);
    ptrdiff_t across = lround(frame->edge_reach * outwards.y) * width + lround(frame->edge_reach * outwards.x);
    float inner = frame->view.z[at - across], outer = frame->view.z[at + across];
    if (outer == 0 || outer > inner - inlier_tolerance(frame, inner))
        add_contour(state, u, v, outwards);
}

static void add_pixel(sampler *state, int u, int v, bool with_surface)
{
    const search_frame *frame = state->frame;
    ptrdiff_t at = (ptrdiff_t)v * frame->view.width + u;
    int margin = MAX(frame->edge_reach, LABEL_RADIUS);
    if (with_surface && (frame->flags[at] & PIXEL_CANDIDATE)) {
        surfel item = {view_point(&frame->view, u, v), search_frame_normal(frame, at)};
        if (vec3_dot(item.normal, item.point) < -MIN_INCIDENCE * item.point.z &&
            frame->diameter * frame->view.camera.fx * frame->step > MIN_DIAMETER_PIXELS * item.point.z)
            add_surfel(state, (surfel){item.point, vec3_unit(item.normal)}, at, false);
    }
    if (u < margin || v < margin || u >= frame->view.width - margin || v >= frame->view.height - margin)
        return;
    edge_direction edge = frame->depth_edges[at];
    if (edge.u || edge.v)
        add_contour(state, u, v, vec3_unit((vec3){edge.u, edge.v, 0}));
    if (frame->instance_of)
        add_label_contour(state, u, v, false);
    if (frame->masked)
        add_label_contour(state, u, v, true);
}

percept_status search_frame_sample(percept_job *job, const search_frame *frame, double spacing, scene_samples *samples)
{
    const depth_view *view = &frame->view;
    size_t room = MIN((size_t)view->width * view->height * MAX_PER_PIXEL, MAX_SAMPLES) + MAX_PER_PIXEL;
    if (!(samples->surfels = job_alloc(job, room, sizeof *samples->surfels)))
        return job_failure(job);
    for (bool full = true; full; spacing *= 1.4) {
        sampler state = {frame, 1 / spacing, {&job->arena, .error = &job->error}, samples};
        int stride = (int)CLAMP(0.4 * spacing * view->camera.fx / frame->range, 1, 16);
        samples->count = 0;
        full = false;
        for (int v = 0; v < view->height && !full; v++) {
            TRY(key_table_reserve(&state.voxels, (size_t)MAX_PER_PIXEL * view->width));
            for (int u = 0, next = v % stride ? view->width : 0; u < view->width && !full; u++) {
                add_pixel(&state, u, v, u == next);
                next += u == next ? stride : 0;
                full = samples->count >= MAX_SAMPLES;
            }
        }
        key_table_release(&state.voxels);
        TRY(job_check(job));
    }
    return PERCEPT_OK;
}
