/* Verifies a hypothesis: renders it into the measured depth, and counts inliers, free-space violations, and occluded
 * and unexplained pixels. */
#include "tasks/pose/hypothesis.h"

#include "core/job.h"

#include <string.h>

enum { BUFFER_PIXELS = BUFFER_SIDE * BUFFER_SIDE, BORDER = 2 };
enum { CLOSED, OPEN, INLIER }; /* an open pixel is a candidate that the flood fill may enter */

/* The depth buffer's pixel (i, j) is the search frame's (u + step i, v + step j). */
typedef struct {
    int u, v, step;
    depth_buffer buffer;
} render_view;

percept_status pose_workspace_create(percept_job *job, const percept_object *object, search_frame *frame,
                                     const point_cloud *cloud, pose_workspace *workspace)
{
    *workspace = (pose_workspace){object,
                                  frame,
                                  cloud,
                                  {.inverse_depth = job_alloc(job, BUFFER_PIXELS, sizeof(float)),
                                   .triangle = job_zeroed(job, BUFFER_PIXELS, sizeof(uint32_t)),
                                   .projected = job_alloc(job, object->shape.vertex_count, sizeof(quad))},
                                  job_alloc(job, BUFFER_PIXELS, 1),
                                  job_alloc(job, BUFFER_PIXELS, sizeof(float)),
                                  job_alloc(job, BUFFER_PIXELS, sizeof(int)),
                                  job_alloc(job, BUFFER_PIXELS, sizeof(int)),
                                  job_alloc(job, ICP_MAX_POINTS, sizeof(surfel))};
    bool allocated = workspace->buffer.inverse_depth && workspace->buffer.triangle && workspace->buffer.projected &&
                     workspace->states && workspace->measured && workspace->queue && workspace->seeds &&
                     workspace->nearby;
    return allocated ? PERCEPT_OK : job_failure(job);
}

/* How far behind a model point the measurement is, in tolerances. A pixel with no evidence counts as an occluder. */
static double depth_residual(const pose_workspace *workspace, vec3 point, double tolerance)
{
    ptrdiff_t at = view_pixel(&workspace->frame->view, point);
    if (at < 0 || workspace->frame->view.z[at] == 0)
        return -INFINITY;
    double residual = (workspace->frame->view.z[at] - point.z) / tolerance;
    return residual > 1 || workspace->frame->roles[at] == ROLE_CANDIDATE ? residual : -INFINITY;
}

double pose_coarse_score(const pose_workspace *workspace, const rigid *pose)
{
    const point_cloud *sparse = &workspace->object->sparse;
    vec3 towards = vec3_unit(rigid_rotate_back(pose, pose->origin));
    double diameter = workspace->object->diameter,
           tolerance = 0.04 * diameter + inlier_tolerance(workspace, pose->origin.z);
    double sum = 0, facing = 1, continued = 0, silhouette = 1;
    for (const surfel *item = sparse->surfels; item < sparse->surfels + sparse->count; item++) {
        double cosine = vec3_dot(item->normal, towards);
        if (cosine < -0.25) {
            double residual = depth_residual(workspace, rigid_apply(pose, item->point), tolerance);
            sum += residual > 1 ? -0.7 : residual > -1 ? 1 - residual * residual : 0;
            facing++;
        } else if (cosine < 0.4) {
            /* The measured surface should end at the silhouette. It does not around a pose that is embedded in a wall.
             */
            continued +=
                fabs(depth_residual(workspace, rigid_apply(pose, vec3_step(item->point, 0.12 * diameter, item->normal)),
                                    diameter / 4)) < 1;
            silhouette++;
        }
    }
    return sum / facing - 0.4 * continued / silhouette - support_contact_of(workspace, pose).penetration;
}

/* Poses at one place share a step and a grid, so that their counts compare. */
static bool render_window(const pose_workspace *workspace, const rigid *pose, double margin, render_view *view)
{
    const search_frame *frame = workspace->frame;
    const percept_camera *camera = &frame->view.camera;
    const percept_object *object = workspace->object;
    if (!(pose->origin.z > 0.05 * object->diameter))
        return false;
    double pixels = camera->fx * object->diameter / pose->origin.z, low[] = {INFINITY, INFINITY},
           high[] = {-INFINITY, -INFINITY};
    const double size[] = {frame->view.width, frame->view.height};
    for (int i = 0; i < object->coarse.cloud.count; i++) {
        vec3 point = rigid_apply(pose, object->coarse.cloud.surfels[i].point);
        double near = 1 / MAX(point.z, 1e-6),
               at[] = {camera->fx * point.x * near + camera->cx, camera->fy * point.y * near + camera->cy};
        for (int axis = 0; axis < 2; axis++) {
            low[axis] = MIN(low[axis], at[axis]);
            high[axis] = MAX(high[axis], at[axis]);
        }
    }
    for (int axis = 0; axis < 2; axis++) {
        low[axis] = CLAMP(low[axis] - (margin + COARSE_SPACING) * pixels, -size[axis], 2 * size[axis]);
        high[axis] = CLAMP(high[axis] + (margin + COARSE_SPACING) * pixels, -size[axis], 2 * size[axis]);
    }
    double longest = MAX(high[0] - low[0], high[1] - low[1]);
    int step = view->step =
        (int)MAX(MIN(pixels / RENDERED_DIAMETER + 0.7, longest), longest / (BUFFER_SIDE - 2 * BORDER - 3) + 1);
    view->u = step * (int)floor(low[0] / step - BORDER);
    view->v = step * (int)floor(low[1] / step - BORDER);
    view->buffer = workspace->buffer;
    view->buffer.camera = (percept_camera){camera->fx / step, camera->fy / step, (camera->cx - view->u) / step,
                                           .cy = (camera->cy - view->v) / step};
    view->buffer.width = (int)(high[0] - view->u) / step + BORDER + 2;
    view->buffer.height = (int)(high[1] - view->v) / step + BORDER + 2;
    render_depth(&object->shape, pose, &view->buffer);
    return true;
}

/* Sensors misplace edges by a pixel or two, which is no evidence against a pose. */
static bool is_at_edge(const render_view *view, int at, float jump)
{
    const float *near = view->buffer.inverse_depth + at;
    float lowest = *near;
    for (ptrdiff_t i = 1, width = view->buffer.width; i <= (view->step == 1 ? BORDER : 1); i++)
        lowest = MIN(lowest, MIN(MIN(near[-i], near[i]), MIN(near[-i * width], near[i * width])));
    return lowest * (1 / *near + jump) < 1;
}

static double incidence_at(const pose_workspace *workspace, const rigid *pose, const depth_buffer *buffer, int at,
                           vec3 ray)
{
    vec3 normal = mesh_normal(&workspace->object->shape, buffer->triangle[at]);
    return fabs(vec3_dot(normal, rigid_rotate_back(pose, ray))) / MAX(vec3_length(normal), 1e-30);
}

/* Leaves the inliers in the queue. The buffer's border stays closed, so that every other pixel has neighbours. */
static void classify_pixels(const pose_workspace *workspace, pose_hypothesis *hypothesis, const render_view *view,
                            double tolerance)
{
    const search_frame *frame = workspace->frame;
    const depth_buffer *buffer = &view->buffer;
    pixel_counts *counts = &hypothesis->counts;
    /* Points no higher than the object's base belong to its support. */
    support_contact contact = support_contact_of(workspace, &hypothesis->pose);
    double base = contact.lowest + tolerance;
    hypothesis->penetration = contact.penetration;
    memset(workspace->states, CLOSED, (size_t)buffer->width * buffer->height);
    for (int j = BORDER; j < buffer->height - BORDER; j++) {
        for (int i = BORDER, at = j * buffer->width + BORDER; i < buffer->width - BORDER; i++, at++) {
            int u = view->u + i * view->step, v = view->v + j * view->step;
            bool inside = u >= 0 && v >= 0 && u < frame->view.width && v < frame->view.height;
            bool candidate = inside && frame->roles[(size_t)v * frame->view.width + u] == ROLE_CANDIDATE;
            double z = workspace->measured[at] = inside ? frame->view.z[(size_t)v * frame->view.width + u] : 0;
            if (!candidate && buffer->inverse_depth[at] == 0)
                continue;
            vec3 ray = pinhole_ray(&buffer->camera, i, j);
            workspace->states[at] =
                candidate && height_above(&contact.plane, vec3_scale(ray, z)) > base ? OPEN : CLOSED;
            if (buffer->inverse_depth[at] == 0)
                continue;
            double incidence = incidence_at(workspace, &hypothesis->pose, buffer, at, ray);
            double residual =
                z > 0 ? (z - 1 / buffer->inverse_depth[at]) * MAX(incidence, MIN_INCIDENCE_COSINE) : -INFINITY;
            counts->rendered++;
            if (candidate && fabs(residual) < tolerance) {
                workspace->states[at] = INLIER;
                workspace->queue[counts->inliers++] = at;
                counts->fit += 1 - residual * residual / (tolerance * tolerance);
                counts->squares += residual * residual;
            } else if (residual >= tolerance && incidence > MIN_INCIDENCE_COSINE &&
                       !is_at_edge(view, at, (float)(3 * tolerance))) {
                workspace->states[at] = CLOSED;
                counts->free_space_violations++;
            } else {
                counts->occluded++;
            }
        }
    }
}

static vec3 measured_point(const pose_workspace *workspace, const depth_buffer *buffer, int at)
{
    int row = at / buffer->width;
    return vec3_scale(pinhole_ray(&buffer->camera, at % buffer->width, row), workspace->measured[at]);
}

/* Objects that touch meet in a concave crease: seen from one, the other rises steeply out of its surface. */
static bool is_past_crease(const pose_workspace *workspace, const rigid *pose, const depth_buffer *buffer, int seed,
                           int at)
{
    vec3 from = measured_point(workspace, buffer, seed),
         gap = vec3_subtract(measured_point(workspace, buffer, at), from);
    vec3 normal = rigid_rotate(pose, mesh_normal(&workspace->object->shape, buffer->triangle[seed]));
    double rise = vec3_dot(normal, gap) * (vec3_dot(normal, from) > 0 ? -1 : 1);
    return rise > CREASE_SINE * vec3_length(normal) * vec3_length(gap);
}

/* Flood-fills from the inliers over small steps in depth, and counts the pixels reached. The first rings are not
 * counted, since sensors misplace edges. */
static int count_unexplained(const pose_workspace *workspace, const pose_hypothesis *hypothesis,
                             const render_view *view, int rings, float max_step)
{
    const depth_buffer *buffer = &view->buffer;
    int uncertain = (int)divide_up(EDGE_UNCERTAINTY, view->step);
    const int neighbours[] = {-1, 1, -buffer->width, buffer->width};
    int begin = 0, end = hypothesis->counts.inliers, count = 0;
    for (int ring = 0; ring < rings && begin < end; ring++) {
        for (int last = end; begin < last; begin++) {
            for (int way = 0, from = workspace->queue[begin]; way < 4; way++) {
                int to = from + neighbours[way];
                if (workspace->states[to] != OPEN ||
                    fabsf(workspace->measured[to] - workspace->measured[from]) >= max_step)
                    continue;
                workspace->states[to] = CLOSED;
                workspace->seeds[end] = ring == 0 ? from : workspace->seeds[begin];
                bool apart = ring >= uncertain && !workspace->frame->masked &&
                             is_past_crease(workspace, &hypothesis->pose, buffer, workspace->seeds[end], to);
                count += ring >= uncertain && !apart;
                workspace->queue[end] = to;
                end += !apart;
            }
        }
    }
    return count;
}

void hypothesis_verify(const pose_workspace *workspace, pose_hypothesis *hypothesis)
{
    double band = workspace->frame->masked ? MASKED_BAND : UNMASKED_BAND,
           tolerance = inlier_tolerance(workspace, hypothesis->pose.origin.z);
    pixel_counts *counts = &hypothesis->counts;
    render_view view;
    *counts = (pixel_counts){0};
    hypothesis->score = 0;
    if (!render_window(workspace, &hypothesis->pose, band, &view))
        return;
    classify_pixels(workspace, hypothesis, &view, tolerance);
    if (counts->inliers == 0)
        return;
    for (int i = 0; i < INLIER_SAMPLES; i++)
        hypothesis->inlier_samples[i] = measured_point(
            workspace, &view.buffer, workspace->queue[(2 * i + 1) * counts->inliers / (2 * INLIER_SAMPLES)]);
    double pixel = hypothesis->pose.origin.z / view.buffer.camera.fx;
    int rings = (int)MIN(band * workspace->object->diameter / pixel + 1, BUFFER_SIDE);
    counts->unexplained = count_unexplained(workspace, hypothesis, &view, rings, (float)(tolerance / 2 + 1.5 * pixel));
    hypothesis->pixels = counts->inliers * view.step * view.step;
    hypothesis->patches = counts->inliers * pixel * pixel / (tolerance * tolerance);
    double penalty = VIOLATION_WEIGHT * counts->free_space_violations +
                     UNEXPLAINED_WEIGHT / band * counts->unexplained + OCCLUSION_WEIGHT * counts->occluded +
                     PENETRATION_WEIGHT * hypothesis->penetration * counts->rendered;
    hypothesis->score = counts->fit / (counts->inliers + penalty);
    hypothesis->visible_score = counts->fit / (counts->inliers + penalty - OCCLUSION_WEIGHT * counts->occluded);
}

static bool lies_on(const pose_workspace *workspace, const rigid *to_object, vec3 point, double max_distance)
{
    return kd_tree_nearest(&workspace->object->coarse, rigid_apply(to_object, point), NULL, max_distance, -1) >= 0;
}

void hypothesis_remove_inliers(const pose_workspace *workspace, const pose_hypothesis *hypothesis)
{
    search_frame *frame = workspace->frame;
    render_view view;
    if (!render_window(workspace, &hypothesis->pose, 0, &view))
        return;
    const depth_buffer *buffer = &view.buffer;
    double max_distance = 2 * inlier_tolerance(workspace, hypothesis->pose.origin.z);
    for (int v = MAX(view.v + view.step, 0); v < MIN(view.v + (buffer->height - 1) * view.step, frame->view.height);
         v++) {
        for (int u = MAX(view.u + view.step, 0); u < MIN(view.u + (buffer->width - 1) * view.step, frame->view.width);
             u++) {
            const float *near =
                buffer->inverse_depth + (v - view.v) / view.step * buffer->width + (u - view.u) / view.step;
            const float around[] = {near[0], near[-1], near[1], near[-buffer->width], near[buffer->width]};
            size_t at = (size_t)v * frame->view.width + u;
            for (size_t i = 0; i < COUNT_OF(around); i++) {
                if (fabsf(frame->view.z[at] * around[i] - 1) < max_distance * around[i])
                    frame->roles[at] = ROLE_OTHER;
            }
        }
    }
}

bool hypotheses_overlap(const pose_workspace *workspace, const pose_hypothesis *hypothesis,
                        const pose_hypothesis *other)
{
    rigid to_object = rigid_inverse(&hypothesis->pose);
    double max_distance =
        inlier_tolerance(workspace, hypothesis->pose.origin.z) + COARSE_SPACING * workspace->object->diameter / 2;
    int shared = 0;
    for (int i = 0; i < INLIER_SAMPLES && other->counts.inliers > 0; i++)
        shared += lies_on(workspace, &to_object, other->inlier_samples[i], max_distance);
    return 3 * shared > INLIER_SAMPLES;
}
