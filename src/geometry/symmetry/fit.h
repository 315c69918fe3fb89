/* How well a transform maps a surface onto itself. */
#ifndef GEOMETRY_SYMMETRY_FIT_H
#define GEOMETRY_SYMMETRY_FIT_H

#include "core/job.h"
#include "geometry/icp.h"
#include "geometry/mesh/triangle_tree.h"
#include "geometry/symmetry/tuning.h"

typedef struct {
    percept_job *job;
    const kd_tree *surfels;
    point_cloud sparse; /* for ICP */
    triangle_tree triangles;
    double diameter;
    rigid principal; /* the surface's centroid, which every symmetry leaves in place, and its axes */
    symmetry_limits limits;
    float *distances; /* working space */
} symmetry_fit;

/* Every surfel is needed to notice a small hole or notch. */
typedef enum { SOME_SURFELS, EVERY_SURFEL } symmetry_sampling;

percept_status symmetry_fit_prepare(percept_job *job, const percept_mesh *mesh, const kd_tree *surfels, double diameter,
                                    symmetry_fit *fit);

/* Moves the transform by ICP to where the surface fits itself best. False if it is nowhere near such a place. */
bool symmetry_refine(const symmetry_fit *fit, rigid *transform, icp_result *result);

/* Distances from the moved surface to the mesh, in diameters. Both are infinite for what is no symmetry. */
typedef struct {
    double mean, largest;
} symmetry_residual;

symmetry_residual symmetry_measure(const symmetry_fit *fit, const rigid *transform, symmetry_sampling sampling);

/* Whether a symmetry may stand beside the best one, whose mean residual shows how rough the mesh is. */
static inline bool symmetry_is_comparable(symmetry_residual residual, double best_mean)
{
    return residual.mean <= MAX(MAX_ROUGHNESSES * best_mean, NEGLIGIBLE_MEAN) && residual.largest <= INLIER_DISTANCE;
}

#endif
