/* Projective ICP. The surface and the contours, in depth and in colour, each add to one Gauss-Newton step, so a flat
 * part that its surface would let slide is held by its outline. */
#include "geometry/cholesky.h"
#include "tasks/pose/correspondence.h"
#include "tasks/pose/hypothesis.h"

enum { MIN_CORRESPONDENCES = 6 };
static const double DISTANCE_DECAY = 0.6, DAMPING = 2e-3;
static const float MIN_NORMAL_COSINE = 0.5F;
static const double EDGE_ERROR = 0.8; /* pixels by which even a sharp edge is misplaced */

typedef struct {
    int surface_points, contour_points, iterations;
    double max_distance, min_step; /* diameters */
    bool uses_colour;
} icp_stage;

/* Each residual runs from a point to what its pixel measured, along its normal. Gives their number. */
VECTORISED static int add_surface(const pose_workspace *workspace, const rigid *pose, int most, float max_distance,
                                  normal_equations *system)
{
    const search_frame *frame = workspace->frame;
    const percept_camera *camera = &frame->view.camera;
    const float cx = (float)camera->cx, cy = (float)camera->cy, per_fx = (float)(1 / camera->fx),
                per_fy = (float)(1 / camera->fy);
    projections all;
    surface_samples samples;
    residual_batch residuals;
    project_points(frame, workspace->object->templates, pose, TEMPLATE_SURFACE, most, 0, &all);
    sample_surface(frame, &all, &samples);
    int correspondences = 0;
    for (int i = 0; i < all.count; i++) {
        vec3f point = VEC3F_AT(all.point, i),
              ray = {((float)(int)all.u[i] - cx) * per_fx, ((float)(int)all.v[i] - cy) * per_fy, 1};
        int corresponds = all.seen[i] & !(samples.flags[i] & PIXEL_CLAIMED) &
                          (fabsf(samples.z[i] - point.z) <= 2 * max_distance) &
                          (samples.cosine[i] >= MIN_NORMAL_COSINE);
        residuals.values[i] = vec3f_dot(vec3f_subtract(vec3f_scale(ray, samples.z[i]), point), VEC3F_AT(all.normal, i));
        residuals.weights[i] = (float)corresponds * biweight(residuals.values[i], max_distance);
        correspondences += corresponds;
    }
    normal_equations_add(system, all.point, all.normal, &residuals, all.count);
    return correspondences;
}

VECTORISED static void add_edges(const search_frame *frame, search_lines *lines, const line_edges *edges, int reach,
                                 float weight, normal_equations *system)
{
    projections *all = &lines->points;
    float per_fx = (float)(1 / frame->view.camera.fx);
    residual_batch residuals;
    for (int i = 0; i < all->count; i++) {
        residuals.values[i] = edges->offset[i] * all->point[2][i] * per_fx;
        residuals.weights[i] = weight * edges->strength[i] * biweight(edges->offset[i], (float)reach + 1.5F);
    }
    normal_equations_add(system, all->point, all->normal, &residuals, all->count);
}

static void add_contours(const pose_workspace *workspace, const rigid *pose, const icp_stage *stage,
                         double max_distance, double weight, normal_equations *system)
{
    const search_frame *frame = workspace->frame;
    int reach = pixels_for(frame, max_distance / frame->diameter, pose->origin.z, 3);
    search_lines lines;
    line_edges edges;
    project_points(frame, workspace->object->templates, pose, TEMPLATE_CONTOUR, stage->contour_points, reach + 2,
                   &lines.points);
    make_search_lines(frame, 1.5 * max_distance, &lines);
    find_depth_edges(frame, &lines, reach, 2.5 * max_distance, &edges);
    add_edges(frame, &lines, &edges, reach, (float)weight, system);
    if (!stage->uses_colour)
        return;
    find_colour_edges(frame, &lines, 0, reach, &edges);
    add_edges(frame, &lines, &edges, reach, (float)(COLOUR_EDGE_WEIGHT * weight), system);
}

/* Gives how far the step moves the object, or a negative number if there is none. */
static double take_step(const normal_equations *system, rigid *pose)
{
    double hessian[CHOLESKY_MAX][CHOLESKY_MAX], step[EIGEN_MAX];
    for (int i = 0; i < EIGEN_MAX; i++) {
        for (int j = 0; j <= i; j++)
            hessian[i][j] = system->hessian[i][j] + (i == j) * DAMPING * system->weight;
        step[i] = system->gradient[i];
    }
    if (!cholesky_solve(EIGEN_MAX, hessian, step))
        return -1;
    rigid update = normal_equations_motion(system, step);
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
        normal_equations system = {pose.origin, .radius = workspace->object->radius};
        if (add_surface(workspace, &pose, stage->surface_points, (float)max_distance, &system) < MIN_CORRESPONDENCES)
            return false;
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
    normal_equations system = {.radius = workspace->object->radius};
    for (int i = 0; i < INLIER_SAMPLES; i++) {
        int at = hypothesis->inlier_samples[i];
        system.pivot = vec3_step(system.pivot, 1.0 / INLIER_SAMPLES,
                                 view_point(&frame->view, at % frame->view.width, at / frame->view.width));
    }
    add_surface(workspace, &hypothesis->pose, SURFACE_POINTS,
                (float)(1.2 * inlier_tolerance(frame, hypothesis->pose.origin.z)), &system);
    for (int i = 0; i < EIGEN_MAX * EIGEN_MAX; i++)
        system.hessian[i / EIGEN_MAX][i % EIGEN_MAX] /= MAX(system.weight, 1e-9);
    return (pose_constraints){eigen_solve(EIGEN_MAX, system.hessian), system.pivot};
}
