/* Nearest neighbours in a cloud. Each node is split at the median of its axis of greatest variance. */
#ifndef GEOMETRY_KD_TREE_H
#define GEOMETRY_KD_TREE_H

#include "geometry/cloud.h"

typedef struct {
    point_cloud cloud; /* a copy, in the tree's order */
    vec3 centre;       /* the search works in single precision, from here */
    int depth;
    struct kd_box *boxes; /* the children of node n are 2n and 2n + 1 */
    struct kd_leaf *leaves;
} kd_tree;

/* Of at least one surfel. The tree's memory is the arena's. */
percept_status kd_tree_build(memory_arena *arena, const point_cloud *cloud, kd_tree *tree, percept_error *error);

/* At most `most` of the tree's surfels, spread evenly over the surface. They are in the arena. */
percept_status kd_tree_sample(memory_arena *arena, const kd_tree *tree, int most, point_cloud *sample,
                              percept_error *error);

/* The index in the tree's cloud of the nearest surfel within `max_distance`, or -1. Unless `facing` is NULL, only
 * surfels whose normals are within 60 degrees of it count. `hint` is an earlier answer for a point nearby, or -1. */
int kd_tree_nearest(const kd_tree *tree, vec3 point, const vec3 *facing, double max_distance, int hint);

#endif
