/* Projective ICP. The surface and the contours, in depth and in colour, each add to one Gauss-Newton step, so a flat
 * part that its surface would let slide is held by its outline. */
#include "geometry/cholesky.h"
#include "tasks/pose/correspondence.h"
#include "tasks/pose/hypothesis.h"

enum { MIN_CORRESPONDENCES = 6, ROW = 8 };
static const double DISTANCE_DECAY = 0.6, DAMPING = 2e-3, MIN_NORMAL_COSINE = 0.5;
static const double EDGE_ERROR = 0.8; /* pixels by which even a sharp edge is misplaced */

typedef struct {
    int surface_points, contour_points, iterations;
    double max_distance, min_step; /* diameters */
    bool uses_colour;
} icp_stage;

/* Each row of sums is a row of the Hessian, and then the gradient. */
typedef struct {
    vec3 pivot;
    double per_radius, weight;
    int correspondences;
    float sums[EIGEN_MAX][ROW];
} normal_equations;

static inline void add_residual(normal_equations *system, const projection *seen, double residual, double weight)
{
    vec3 torque = vec3_scale(vec3_cross(vec3_subtract(seen->point, system->pivot), seen->normal), system->per_radius);
    const float row[ROW] = {(float)torque.x,       (float)torque.y,       (float)torque.z, (float)seen->normal.x,
                            (float)seen->normal.y, (float)seen->normal.z, (float)residual};
    for (int i = 0; i < EIGEN_MAX; i++) {
        float factor = (float)weight * row[i];
        for (int j = 0; j < ROW; j++)
            system->sums[i][j] += factor * row[j];
    }
    system->weight += weight;
}

static inline double biweight(double residual, double max_distance)
{
    double inside = MAX(1 - residual * residual / (max_distance * max_distance), 0);
    return inside * inside;
}

static void add_surface(const pose_workspace *workspace, const rigid *pose, int count, double max_distance,
                        normal_equations *system)
{
    const search_frame *frame = workspace->frame;
    const view_template *view = template_for(workspace->object->templates, pose);
    projection seen;
    for (int i = 0; i < MIN(count, view->surface_count); i++) {
        if (!project_point(frame, pose, &view->surface[i], 0, &seen) || (frame->flags[seen.at] & PIXEL_CLAIMED) ||
            fabs(frame->view.z[seen.at] - seen.point.z) > 2 * max_distance ||
            vec3_dot(search_frame_normal(frame, seen.at), seen.normal) < MIN_NORMAL_COSINE)
            continue;
        double residual = surface_residual(frame, &seen);
        add_residual(system, &seen, residual, biweight(residual, max_distance));
        system->correspondences++;
    }
}

static void add_contours(const pose_workspace *workspace, const rigid *pose, const icp_stage *stage,
                         double max_distance, double weight, normal_equations *system)
{
    const search_frame *frame = workspace->frame;
    const view_template *view = template_for(workspace->object->templates, pose);
    int reach = pixels_for(frame, max_distance / frame->diameter, pose->origin.z, 3);
    projection seen;
    for (int i = 0; i < MIN(stage->contour_points, view->contour_count); i++) {
        if (!project_point(frame, pose, &view->contour[i], reach + 2, &seen))
            continue;
        search_line line = line_through(&seen);
        double pixel = seen.point.z / frame->view.camera.fx;
        float offset;
        if (is_contour_hidden(frame, &line, seen.point.z, 1.5 * max_distance))
            continue;
        if (find_depth_edge(frame, &line, reach, seen.point.z, 2.5 * max_distance, &offset))
            add_residual(system, &seen, offset * pixel, weight * biweight(offset, reach + 1.5));
        float strength = stage->uses_colour && frame->colour_edges ? find_colour_edge(frame, &line, reach, &offset) : 0;
        if (strength > 0)
            add_residual(system, &seen, offset * pixel,
                         COLOUR_EDGE_WEIGHT * weight * strength * biweight(offset, reach + 1.5));
    }
}

/* Gives how far the step moves the object, or a negative number if there is none. */
static double take_step(const normal_equations *system, rigid *pose)
{
    double hessian[CHOLESKY_MAX][CHOLESKY_MAX], step[EIGEN_MAX];
    for (int i = 0; i < EIGEN_MAX; i++) {
        for (int j = 0; j <= i; j++)
            hessian[i][j] = system->sums[i][j] + (i == j) * DAMPING * system->weight;
        step[i] = system->sums[i][EIGEN_MAX];
    }
    if (system->correspondences < MIN_CORRESPONDENCES || !cholesky_solve(EIGEN_MAX, hessian, step))
        return -1;
    rigid update = rigid_rotation(vec3_scale(vec3_from(step), system->per_radius), system->pivot);
    update.origin = vec3_step(update.origin, 1, vec3_from(step + 3));
    *pose = rigid_compose(&update, pose);
    return vec3_length(vec3_from(step)) + vec3_length(vec3_from(step + 3));
}

static bool run_icp(const pose_workspace *workspace, const icp_stage *stage, pose_hypothesis *hypothesis)
{
    const search_frame *frame = workspace->frame;
    rigid pose = hypothesis->pose;
    double z = pose.origin.z, final_distance = 1.2 * inlier_tolerance(frame, z),
           max_distance = MAX(stage->max_distance * frame->diameter, 1.5 * final_distance);
    /* In the end, an edge counts for less than a surface that is measured more exactly. */
    double final_weight =
        CLAMP(pow(noise_total(&frame->scene->noise, z) * frame->view.camera.fx / (EDGE_ERROR * z), 2), 0.1, 1);
    hypothesis->converged = false;
    for (int iteration = 0; iteration < stage->iterations && !hypothesis->converged; iteration++) {
        bool is_final = max_distance <= final_distance;
        normal_equations system = {pose.origin, .per_radius = 1 / workspace->object->radius};
        add_surface(workspace, &pose, stage->surface_points, max_distance, &system);
        add_contours(workspace, &pose, stage, max_distance, is_final ? final_weight : 1, &system);
        double moved = take_step(&system, &pose);
        if (moved < 0)
            return false;
        hypothesis->converged = is_final && moved < stage->min_step * frame->diameter;
        max_distance = MAX(max_distance * DISTANCE_DECAY, final_distance);
    }
    hypothesis->pose = pose;
    return true;
}

bool hypothesis_coarse_icp(const pose_workspace *workspace, pose_hypothesis *hypothesis)
{
    return run_icp(workspace, &(icp_stage){56, 32, 5, COARSE_ICP_DISTANCE, 0.01, false}, hypothesis);
}

bool hypothesis_fine_icp(const pose_workspace *workspace, pose_hypothesis *hypothesis)
{
    return run_icp(workspace, &(icp_stage){SURFACE_POINTS, CONTOUR_POINTS, 9, FINE_ICP_DISTANCE, 0.003, true},
                   hypothesis);
}

pose_constraints hypothesis_constraints(const pose_workspace *workspace, const pose_hypothesis *hypothesis)
{
    const search_frame *frame = workspace->frame;
    normal_equations system = {.per_radius = 1 / workspace->object->radius};
    for (int i = 0; i < INLIER_SAMPLES; i++) {
        int at = hypothesis->inlier_samples[i];
        system.pivot = vec3_step(system.pivot, 1.0 / INLIER_SAMPLES,
                                 view_point(&frame->view, at % frame->view.width, at / frame->view.width));
    }
    add_surface(workspace, &hypothesis->pose, SURFACE_POINTS, 1.2 * inlier_tolerance(frame, hypothesis->pose.origin.z),
                &system);
    double hessian[EIGEN_MAX][EIGEN_MAX];
    for (int i = 0; i < EIGEN_MAX * EIGEN_MAX; i++)
        hessian[i / EIGEN_MAX][i % EIGEN_MAX] = system.sums[i / EIGEN_MAX][i % EIGEN_MAX] / MAX(system.weight, 1e-9);
    return (pose_constraints){eigen_solve(EIGEN_MAX, hessian), system.pivot};
}
