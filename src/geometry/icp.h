/* Iterative closest points: moves a model onto measured points, each of which finds its partner on the model. */
#ifndef GEOMETRY_ICP_H
#define GEOMETRY_ICP_H

#include "geometry/eigen.h"
#include "geometry/kd_tree.h"

enum { ICP_MAX_POINTS = 4096, ICP_MIN_PAIRS = 6 };

typedef struct {
    /* Point to plane pairs only surfaces that face alike, so the model's hidden side takes no part, and weighs pairs
     * by Tukey's biweight. Otherwise every pair counts alike, and the error is the distance between points. */
    bool to_plane;
    double reach, final_reach; /* pairs are at most this far apart; it shrinks with each round */
    double spacing;            /* of the model's surfels */
    double radius;             /* of the model, which makes turns comparable with shifts */
    double at_rest;            /* a round that moves the model less than this is the last */
    int max_rounds;
} icp_settings;

typedef struct {
    bool converged;
    int pairs;
    double rmse;
    /* For point to plane, the mean resistance of the pairs to each move in the model's frame. A vector is a turn about
     * `pivot`, in radii of arc, and then a shift. */
    eigen_system stiffness;
    vec3 pivot;
} icp_outcome;

/* `pose` takes the model to the points, of which there are at most ICP_MAX_POINTS. With fewer than ICP_MIN_PAIRS pairs,
 * or pairs along one line, the answer is false and the pose means nothing. */
bool icp_align(const kd_tree *model, const point_cloud *points, const icp_settings *settings, rigid *pose,
               icp_outcome *outcome);

#endif
