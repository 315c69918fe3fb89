/* Iterative closest point (ICP): registers a model to measured points. Each point's correspondence is its nearest
 * surfel on the model. */
#ifndef GEOMETRY_ICP_H
#define GEOMETRY_ICP_H

#include "geometry/eigen.h"
#include "geometry/kd_tree.h"

enum { ICP_MAX_POINTS = 4096, ICP_MIN_CORRESPONDENCES = 6 };

typedef struct {
    /* Point-to-plane ICP matches only surfels with similar normals, so the model's hidden side takes no part, and
     * weights residuals by Tukey's biweight. Point-to-point ICP weights all correspondences equally. */
    bool to_plane;
    double max_distance, final_distance; /* of a correspondence, in metres; it shrinks with each iteration */
    double spacing;                      /* of the model's surfels */
    double radius;                       /* of the model, which makes rotations comparable with translations */
    double min_step;                     /* metres; an iteration that moves the model less has converged */
    int max_iterations;
} icp_settings;

typedef struct {
    bool converged;
    int correspondences;
    double rmse;
    /* For point-to-plane ICP, the eigenvectors of the mean Gauss-Newton Hessian, in the model's frame. Each is a
     * rotation about `pivot`, scaled by the radius, and then a translation. A small eigenvalue marks a weakly
     * constrained direction. */
    eigen_system hessian;
    vec3 pivot;
} icp_result;

/* `pose` takes the model to the points, of which there are at most ICP_MAX_POINTS. Returns false, and leaves the pose
 * as it was, if the correspondences are too few or lie along one line. */
bool icp_align(const kd_tree *model, const point_cloud *points, const icp_settings *settings, rigid *pose,
               icp_result *result);

#endif
