/* Verifies a hypothesis: renders it into the frame, and measures its cues pixel by pixel. */
#include "geometry/plane_sums.h"
#include "tasks/pose/hypothesis.h"

#include <limits.h>
#include <string.h>

enum { BUFFER_PIXELS = BUFFER_SIDE * BUFFER_SIDE, BORDER = 4, MIN_INLIERS = 20 };
static const double AMPLE_PIXELS = 64;     /* across the object */
static const float MAX_STRAY_EDGES = 0.9F; /* more are print that the mesh may simply lack */
static const double FAR_TOLERANCES = 3, WRONG_NORMAL_COSINE = 0.85, CREASE_COSINE = 0.9;

/* The depth buffer's pixel (i, j) is the search frame's (u + step i, v + step j). */
typedef struct {
    int u, v, step;
    depth_buffer buffer;
} render_view;

/* Counts of the buffer's pixels. An interior one is clear of the model's contours, which sensors misplace and round. */
typedef struct {
    int rendered, out_of_view, unmeasured, occluded, covered, inliers;
    int interior, near_violations, far_violations, just_in_front, border, border_violations;
    int interior_inliers, beyond_noise, wrong_normals, stray_depth_edges;
    int on_planes, in_region, in_mask, on_mask, low[2], high[2];
    double squares, interior_squares, normal_error, stray_colour_edges;
    plane_sums measured, modelled; /* of the interior inliers' inverse depth, in metres at the object's range */
    plane_sums differences;
} pixel_counts;

percept_status pose_workspace_create(percept_job *job, const percept_object *object, search_frame *frame,
                                     pose_workspace *workspace)
{
    *workspace = (pose_workspace){object,
                                  frame,
                                  {.inverse_depth = job_alloc(job, BUFFER_PIXELS, sizeof(float)),
                                   .triangle = job_zeroed(job, BUFFER_PIXELS, sizeof(uint32_t)),
                                   .projected = job_alloc(job, object->shape.vertex_count, sizeof(quad))},
                                  job_alloc(job, BUFFER_PIXELS, sizeof(int)),
                                  .instance_votes = job_zeroed(job, frame->instance_count + 1, sizeof(int))};
    bool allocated = workspace->buffer.inverse_depth && workspace->buffer.triangle && workspace->buffer.projected &&
                     workspace->inliers && workspace->instance_votes;
    return allocated ? PERCEPT_OK : job_failure(job);
}

/* Poses at one place share a step and a grid, so that their counts compare. */
static bool render_window(const pose_workspace *workspace, const rigid *pose, render_view *view)
{
    const search_frame *frame = workspace->frame;
    const percept_camera *camera = &frame->view.camera;
    const percept_object *object = workspace->object;
    if (!(pose->origin.z > 0.05 * object->diameter))
        return false;
    double pixels = camera->fx * object->diameter / pose->origin.z, low[] = {INFINITY, INFINITY},
           high[] = {-INFINITY, -INFINITY};
    const double size[] = {frame->view.width, frame->view.height};
    for (int i = 0; i < object->sparse.count; i++) {
        vec3 point = rigid_apply(pose, object->sparse.surfels[i].point);
        double near = 1 / MAX(point.z, 1e-6),
               at[] = {camera->fx * point.x * near + camera->cx, camera->fy * point.y * near + camera->cy};
        for (int axis = 0; axis < 2; axis++) {
            low[axis] = MIN(low[axis], at[axis]);
            high[axis] = MAX(high[axis], at[axis]);
        }
    }
    for (int axis = 0; axis < 2; axis++) {
        low[axis] = CLAMP(low[axis] - 2 * COARSE_SPACING * pixels, -size[axis], 2 * size[axis]);
        high[axis] = CLAMP(high[axis] + 2 * COARSE_SPACING * pixels, -size[axis], 2 * size[axis]);
    }
    double longest = MAX(high[0] - low[0], high[1] - low[1]);
    int step = view->step = (int)MAX(MIN(pixels / (RENDERED_SHARE * wanted_pixels(frame)) + 0.7, longest),
                                     longest / (BUFFER_SIDE - 2 * BORDER - 3) + 1);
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

/* Whether the model's depth jumps within `reach` pixels. The second difference is blind to a plane's slope. */
static bool is_at_contour(const depth_buffer *buffer, int at, ptrdiff_t reach, float jump)
{
    const float *near = buffer->inverse_depth + at;
    ptrdiff_t rows = reach * buffer->width;
    return MAX(fabsf(near[-reach] + near[reach] - 2 * *near), fabsf(near[-rows] + near[rows] - 2 * *near)) >
           jump * *near * *near;
}

static bool is_at_crease(const pose_workspace *workspace, const depth_buffer *buffer, int at, ptrdiff_t reach)
{
    const vec3 *normals = workspace->object->face_normals;
    const uint32_t *near = buffer->triangle + at;
    ptrdiff_t rows = reach * buffer->width;
    return fabs(vec3_dot(normals[near[-reach]], normals[near[reach]])) < CREASE_COSINE ||
           fabs(vec3_dot(normals[near[-rows]], normals[near[rows]])) < CREASE_COSINE;
}

static void count_inlier(pose_workspace *workspace, int u, int v, double residual, pixel_counts *counts)
{
    const search_frame *frame = workspace->frame;
    int pixel = v * frame->view.width + u;
    workspace->inliers[counts->inliers++] = pixel;
    counts->squares += residual * residual;
    counts->on_planes += frame->plane_of[pixel] != 0;
    counts->in_region += (frame->flags[pixel] & PIXEL_IN_REGION) != 0;
    counts->in_mask += (frame->flags[pixel] & PIXEL_IN_MASK) != 0;
    if (frame->colours)
        workspace->own_colours[colour_bin(frame->colours[pixel])]++;
}

static void count_shown(const search_frame *frame, int u, int v, pixel_counts *counts)
{
    counts->on_mask += (frame->flags[v * frame->view.width + u] & PIXEL_IN_MASK) != 0;
    counts->low[0] = MIN(counts->low[0], u);
    counts->low[1] = MIN(counts->low[1], v);
    counts->high[0] = MAX(counts->high[0], u);
    counts->high[1] = MAX(counts->high[1], v);
}

static void count_pixels(pose_workspace *workspace, const rigid *pose, const render_view *view, pixel_counts *counts)
{
    const search_frame *frame = workspace->frame;
    const depth_buffer *buffer = &view->buffer;
    const double range = pose->origin.z, tolerance = inlier_tolerance(frame, range),
                 noise = MAX(2.5 * noise_total(&frame->scene->noise, range), tolerance / 4);
    const int reach = (int)MIN(divide_up(frame->edge_reach, view->step), BORDER);
    for (int j = BORDER; j < buffer->height - BORDER; j++) {
        for (int i = BORDER, at = j * buffer->width + BORDER; i < buffer->width - BORDER; i++, at++) {
            if (buffer->inverse_depth[at] == 0)
                continue;
            int u = view->u + i * view->step, v = view->v + j * view->step, pixel = v * frame->view.width + u;
            counts->rendered++;
            if (u < 0 || v < 0 || u >= frame->view.width || v >= frame->view.height) {
                counts->out_of_view++;
                continue;
            }
            double z = frame->view.z[pixel];
            if (z == 0) {
                counts->unmeasured++;
                counts->on_mask += (frame->flags[pixel] & PIXEL_IN_MASK) != 0;
                continue;
            }
            vec3 normal = rigid_rotate(pose, workspace->object->face_normals[buffer->triangle[at]]);
            double facing = vec3_dot(normal, pinhole_ray(&buffer->camera, i, j)),
                   gap = z - 1 / buffer->inverse_depth[at];
            double residual = gap * CLAMP(fabs(facing), MIN_INCIDENCE_COSINE, 1);
            bool is_interior =
                fabs(facing) > MIN_INCIDENCE_COSINE && !is_at_contour(buffer, at, reach, (float)tolerance);
            counts->covered += is_interior && residual < -1.5 * tolerance && gap > -frame->diameter;
            if (residual < -FAR_TOLERANCES * tolerance) {
                counts->occluded++;
                continue;
            }
            bool is_inlier = fabs(residual) < tolerance;
            if (residual > -tolerance)
                count_shown(frame, u, v, counts);
            if (is_inlier)
                count_inlier(workspace, u, v, residual, counts);
            if (!is_interior) {
                counts->border++;
                counts->border_violations += residual >= tolerance;
                continue;
            }
            counts->interior++;
            counts->just_in_front += residual <= -tolerance;
            counts->near_violations += residual >= tolerance;
            counts->far_violations += residual >= FAR_TOLERANCES * tolerance;
            if (!is_inlier)
                continue;
            double cosine = vec3_dot(normal, search_frame_normal(frame, pixel)) * (facing > 0 ? -1 : 1);
            double measured = range - range * range / z, modelled = range - range * range * buffer->inverse_depth[at];
            counts->interior_inliers++;
            counts->interior_squares += residual * residual;
            counts->beyond_noise += fabs(residual) > noise;
            counts->normal_error += 1 - MAX(cosine, 0.5);
            counts->wrong_normals += cosine < WRONG_NORMAL_COSINE;
            counts->stray_depth_edges += (frame->depth_edges[pixel].u | frame->depth_edges[pixel].v) != 0;
            plane_sums_add(&counts->measured, i, j, measured);
            plane_sums_add(&counts->modelled, i, j, modelled);
            plane_sums_add(&counts->differences, i, j, measured - modelled);
            edge_direction edge = frame->colour_edges ? frame->colour_edges[pixel] : (edge_direction){0};
            if ((edge.u | edge.v) && !is_at_crease(workspace, buffer, at, reach))
                counts->stray_colour_edges += sqrtf((float)(edge.u * edge.u + edge.v * edge.v)) / UNIT_BYTE;
        }
    }
}

static double deviation_from_plane(const plane_sums *sums)
{
    vec3 slopes;
    double deviation;
    return plane_sums_solve(sums, &slopes, &deviation) ? deviation : 0;
}

static float root_share(double count, double total)
{
    return (float)sqrt(count / (total + 10));
}

/* A ratio's logarithm, scaled and bounded so that it is about as large as a share. */
static float log_ratio(double value, double base)
{
    return (float)CLAMP(log(MAX(value, 1e-12) / base) / 4, -1, 1);
}

static void set_surface_cues(const pose_workspace *workspace, const pixel_counts *counts, int step,
                             pose_hypothesis *hypothesis)
{
    const search_frame *frame = workspace->frame;
    double z = hypothesis->pose.origin.z, tolerance = inlier_tolerance(frame, z),
           across = frame->view.camera.fx * frame->diameter / z;
    double noise = hypot(noise_total(&frame->scene->noise, z), 0.002 * frame->diameter),
           inliers = counts->interior_inliers;
    double rmse = sqrt((counts->interior_squares + 3 * tolerance * tolerance) / (inliers + 10));
    double measured = deviation_from_plane(&counts->measured), modelled = deviation_from_plane(&counts->modelled),
           difference = deviation_from_plane(&counts->differences);
    float *cues = hypothesis->cues, rendered = (float)counts->rendered;
    cues[CUE_INLIERS] = (float)counts->inliers / rendered;
    cues[CUE_INLIER_AREA] = log_ratio(counts->inliers * step * step, 0.2 * across * across);
    cues[CUE_OCCLUDED] = (float)counts->occluded / rendered;
    cues[CUE_UNMEASURED] = (float)counts->unmeasured / rendered;
    cues[CUE_OUT_OF_VIEW] = (float)counts->out_of_view / rendered;
    cues[CUE_NEAR_VIOLATIONS] = root_share(counts->near_violations, counts->interior);
    cues[CUE_FAR_VIOLATIONS] = root_share(counts->far_violations, counts->interior);
    cues[CUE_BORDER_VIOLATIONS] = root_share(counts->border_violations, counts->border);
    cues[CUE_JUST_IN_FRONT] = root_share(counts->just_in_front, counts->interior);
    cues[CUE_RESIDUAL] = (float)(rmse / tolerance);
    cues[CUE_RESIDUAL_OVER_NOISE] = log_ratio(rmse, noise);
    cues[CUE_BEYOND_NOISE] = root_share(counts->beyond_noise + 3, inliers);
    cues[CUE_NORMAL_ERROR] = root_share(counts->normal_error + 1, inliers);
    cues[CUE_WRONG_NORMALS] = root_share(counts->wrong_normals + 1, inliers);
    cues[CUE_STRAY_DEPTH_EDGES] = root_share(counts->stray_depth_edges * across / 10, inliers);
    cues[CUE_STRAY_COLOUR_EDGES] = MIN(root_share(counts->stray_colour_edges * across / 10, inliers), MAX_STRAY_EDGES);
    cues[CUE_GAIN_OVER_PLANE] = log_ratio(hypot(measured, noise / 2), hypot(difference, noise / 2));
    cues[CUE_RELIEF_CORRELATION] = (float)((measured * measured + modelled * modelled - difference * difference) /
                                           (2 * measured * modelled + noise * noise));
    cues[CUE_RELIEF] = log_ratio(modelled + noise, tolerance);
    cues[CUE_ON_PLANES] = (float)counts->on_planes / (float)counts->inliers;
    cues[CUE_NOISE] = log_ratio(noise, 0.01 * frame->diameter);
    cues[CUE_RESOLUTION] = log_ratio(MIN(across, AMPLE_PIXELS), AMPLE_PIXELS);
    cues[CUE_EDGE_WIDTH] = log_ratio(frame->scene->noise.edge_width / frame->step, 0.03 * across);
}

static void set_shape_cues(const pose_workspace *workspace, pose_hypothesis *hypothesis)
{
    const double *variances = workspace->object->variances;
    pose_constraints constraints = hypothesis_constraints(workspace, hypothesis);
    hypothesis->cues[CUE_WEAKEST_CONSTRAINT] = (float)sqrt(MAX(constraints.hessian.values[EIGEN_MAX - 1], 0));
    hypothesis->cues[CUE_THIRD_WEAKEST_CONSTRAINT] = (float)sqrt(MAX(constraints.hessian.values[EIGEN_MAX - 3], 0));
    hypothesis->cues[CUE_FLATNESS] = (float)sqrt(MAX(variances[2], 0) / variances[0]);
    hypothesis->cues[CUE_SLENDERNESS] = (float)sqrt(MAX(variances[1], 0) / variances[0]);
}

static void set_instance_cues(const pose_workspace *workspace, int inliers, int step, float *cues)
{
    const search_frame *frame = workspace->frame;
    int *votes = workspace->instance_votes, best = 0, most = 0;
    for (int i = 0; i < inliers; i++) {
        int number = frame->instance_of[workspace->inliers[i]];
        if (++votes[number] > most && number)
            most = votes[best = number];
    }
    cues[CUE_HAS_INSTANCES] = 1;
    cues[CUE_IN_ONE_INSTANCE] = (float)most / (float)inliers;
    cues[CUE_FILLS_INSTANCE] = MIN((float)(most * step * step) / (float)MAX(frame->instance_areas[best], 1), 1);
    cues[CUE_ON_BACKGROUND] = (float)votes[0] / (float)inliers;
    for (int i = 0; i < inliers; i++)
        votes[frame->instance_of[workspace->inliers[i]]] = 0;
}

static void set_mask_cues(const search_frame *frame, const pixel_counts *counts, int step, pose_hypothesis *hypothesis)
{
    const percept_box *box = &frame->mask_box;
    double width = MIN(counts->high[0] + step, box->u + box->width) - MAX(counts->low[0], box->u),
           height = MIN(counts->high[1] + step, box->v + box->height) - MAX(counts->low[1], box->v);
    double shared = MAX(width, 0) * MAX(height, 0), mask = MAX((double)box->width * box->height, 1);
    double own = (double)(counts->high[0] + step - counts->low[0]) * (counts->high[1] + step - counts->low[1]);
    hypothesis->in_mask = (double)counts->in_mask / counts->inliers;
    hypothesis->of_mask = MIN((double)counts->on_mask * step * step / MAX(frame->mask_area, 1), 1);
    hypothesis->mask_box_overlap = shared / (own + mask - shared);
    hypothesis->cues[CUE_HAS_MASK] = 1;
    hypothesis->cues[CUE_MASK_OVERLAP] = (float)(hypothesis->in_mask * hypothesis->of_mask);
    hypothesis->cues[CUE_MASK_BOX_OVERLAP] = (float)hypothesis->mask_box_overlap;
    hypothesis->cues[CUE_MASK_FILLS_BOX] = (float)(frame->mask_area / mask);
}

void hypothesis_verify(pose_workspace *workspace, pose_hypothesis *hypothesis)
{
    const search_frame *frame = workspace->frame;
    pixel_counts counts = {.low = {INT_MAX, INT_MAX}};
    render_view view;
    memset(hypothesis->cues, 0, sizeof hypothesis->cues);
    memset(workspace->own_colours, 0, sizeof workspace->own_colours);
    if (render_window(workspace, &hypothesis->pose, &view))
        count_pixels(workspace, &hypothesis->pose, &view, &counts);
    hypothesis->is_verified = true;
    if ((hypothesis->is_discarded = counts.inliers < MIN_INLIERS))
        return;
    for (int i = 0; i < INLIER_SAMPLES; i++)
        hypothesis->inlier_samples[i] = workspace->inliers[(2 * i + 1) * counts.inliers / (2 * INLIER_SAMPLES)];
    for (int bin = 0; bin < COLOUR_BINS; bin++)
        workspace->own_colours[bin] /= (float)counts.inliers;
    hypothesis->visible = (double)counts.inliers / counts.rendered;
    hypothesis->covered = (double)counts.covered / counts.rendered;
    hypothesis->rmse = sqrt(counts.squares / counts.inliers);
    hypothesis->in_region = (double)counts.in_region / counts.inliers;
    set_surface_cues(workspace, &counts, view.step, hypothesis);
    set_shape_cues(workspace, hypothesis);
    if (frame->instance_of)
        set_instance_cues(workspace, counts.inliers, view.step, hypothesis->cues);
    if (frame->masked)
        set_mask_cues(frame, &counts, view.step, hypothesis);
    measure_contour_cues(workspace, hypothesis);
    measure_print_cues(workspace, hypothesis);
    measure_support_cues(workspace, hypothesis);
    hypothesis_weigh(frame, hypothesis);
}

void hypothesis_weigh(const search_frame *frame, pose_hypothesis *hypothesis)
{
    hypothesis->cues[CUE_SURE_COPIES] = (float)frame->sure_copies / (float)(frame->sure_copies + 3);
    verifier_outputs outputs = verifier_run(hypothesis->cues);
    hypothesis->rank = outputs.rank;
    double share = (frame->masked ? MASKED_SHARE : 1) * (1 - hypothesis->cues[CUE_SURE_COPIES]) *
                   CLAMP((hypothesis->visible - BARELY_VISIBLE) / (VOUCHING_VISIBLE - BARELY_VISIBLE), 0, 1);
    hypothesis->logit = outputs.logit + REAL_FRAME_LOGIT * share;
}

void hypothesis_claim_inliers(const pose_workspace *workspace, const pose_hypothesis *hypothesis)
{
    search_frame *frame = workspace->frame;
    render_view view;
    if (!render_window(workspace, &hypothesis->pose, &view))
        return;
    const depth_buffer *buffer = &view.buffer;
    double max_distance = 1.5 * inlier_tolerance(frame, hypothesis->pose.origin.z);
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
                    frame->flags[at] = (frame->flags[at] & ~PIXEL_CANDIDATE) | (i == 0 ? PIXEL_CLAIMED : 0);
            }
        }
    }
}
