#include "geometry/symmetry/fit.h"

#include "geometry/mesh/simplify.h"
#include "geometry/mesh/surface.h"

enum { ICP_SURFELS = 1000, ICP_ITERATIONS = 30, SOME = 1500, HULL_DIRECTIONS = 100 };
/* In diameters. */
static const double FIRST_ICP_DISTANCE = 0.06, SURFEL_SPACING = 0.01, MIN_ICP_STEP = 5e-5, EXACT = 1e-4;

static bool is_cad(const percept_mesh *mesh, double diameter)
{
    double area = 0, long_area = 0;
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        double longest = 0, own = vec3_length(mesh_normal(mesh, i));
        for (int k = 0; k < 3; k++)
            longest = fmax(longest, vec3_length(vec3_subtract(mesh_vertex(mesh, mesh->triangles[i][k]),
                                                              mesh_vertex(mesh, mesh->triangles[i][(k + 1) % 3]))));
        area += own;
        long_area += longest > CAD_EDGE * diameter ? own : 0;
    }
    return long_area > CAD_AREA_SHARE * area;
}

percept_status symmetry_fit_prepare(percept_job *job, const percept_mesh *mesh, const kd_tree *surfels, double diameter,
                                    symmetry_fit *fit)
{
    percept_mesh merged;
    double variances[3];
    TRY(mesh_simplify(job, mesh, 1, FLAT_ERROR * diameter, &job->arena, &merged));
    *fit = (symmetry_fit){job,
                          surfels,
                          .diameter = diameter,
                          .principal = cloud_principal_axes(&surfels->cloud, variances),
                          .limits = is_cad(&merged, diameter) ? CAD_LIMITS : SCAN_LIMITS,
                          .distances = job_alloc(job, surfels->cloud.count, sizeof *fit->distances)};
    TRY(fit->distances ? kd_tree_sample(&job->arena, surfels, ICP_SURFELS, &fit->sparse, &job->error)
                       : job_failure(job));
    return triangle_tree_build(job, merged.triangle_count > 0 ? &merged : mesh, diameter, &fit->triangles);
}

bool symmetry_refine(const symmetry_fit *fit, rigid *transform, icp_result *result)
{
    double diameter = fit->diameter;
    icp_settings settings = {.to_plane = true,
                             .max_distance = FIRST_ICP_DISTANCE * diameter,
                             .final_distance = fit->limits.icp_distance * diameter,
                             .spacing = SURFEL_SPACING * diameter,
                             .radius = diameter / 2,
                             .min_step = MIN_ICP_STEP * diameter,
                             .max_iterations = ICP_ITERATIONS};
    return icp_align(fit->surfels, &fit->sparse, &settings, transform, result);
}

/* The most that the surface's extent changes in any of many directions, in diameters. */
static double hull_change(const symmetry_fit *fit, const rigid *transform)
{
    const point_cloud *cloud = &fit->surfels->cloud;
    double change = 0;
    for (int k = 0; k < HULL_DIRECTIONS; k++) {
        vec3 direction = sphere_direction(k, HULL_DIRECTIONS), before = rigid_rotate_back(transform, direction);
        double extent = -INFINITY, moved = -INFINITY;
        for (const surfel *sample = cloud->surfels; sample < cloud->surfels + cloud->count; sample++) {
            extent = MAX(extent, vec3_dot(sample->point, direction));
            moved = MAX(moved, vec3_dot(sample->point, before));
        }
        change = MAX(change, fabs(moved + vec3_dot(transform->origin, direction) - extent));
    }
    return change / fit->diameter;
}

static bool is_scanning_error(const symmetry_fit *fit, const rigid *transform, int count, double largest)
{
    int comparable = 0;
    for (int i = 0; i < count; i++)
        comparable += MAX_MEDIANS * fit->distances[i] >= largest;
    return 2 * comparable >= count && hull_change(fit, transform) <= MAX_HULL_CHANGE;
}

symmetry_residual symmetry_measure(const symmetry_fit *fit, const rigid *transform, symmetry_sampling sampling)
{
    const symmetry_residual none = {INFINITY, INFINITY};
    const point_cloud *cloud = &fit->surfels->cloud;
    int count = sampling == EVERY_SURFEL ? cloud->count : MIN(cloud->count, SOME);
    double mean_angle = 0, limit = fit->limits.max_distance * fit->diameter;
    symmetry_residual residual = {0};
    uint32_t nearest = 0;
    for (int i = 0; i < count; i++) {
        const surfel *sample = &cloud->surfels[(int64_t)i * cloud->count / count];
        double distance = triangle_tree_distance(&fit->triangles, rigid_apply(transform, sample->point),
                                                 EXACT * fit->diameter, limit, &nearest);
        vec3 normal = mesh_normal(&fit->triangles.mesh, nearest), moved = rigid_rotate(transform, sample->normal);
        fit->distances[i] = (float)(distance / fit->diameter);
        residual.largest = MAX(residual.largest, fit->distances[i]);
        residual.mean += distance / fit->diameter / count;
        mean_angle += atan2(vec3_length(vec3_cross(normal, moved)), fabs(vec3_dot(normal, moved))) / count;
        if (distance >= limit || residual.mean > fit->limits.max_mean || mean_angle > fit->limits.max_mean_angle)
            return none;
    }
    return residual.largest <= INLIER_DISTANCE || is_scanning_error(fit, transform, count, residual.largest) ? residual
                                                                                                             : none;
}
