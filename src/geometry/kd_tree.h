/* Nearest neighbours in a cloud. The surfels are ordered by splitting them again and again across their widest axis.
 * Runs of that order are the leaves, and each node holds the boxes of eight children, which one vector tests. */
#ifndef GEOMETRY_KD_TREE_H
#define GEOMETRY_KD_TREE_H

#include "geometry/cloud.h"
#include "geometry/float_vector.h"

enum { KD_MAX_LEVELS = 10 };

typedef struct {
    point_cloud cloud; /* a copy, in the tree's order */
    vec3 centre;       /* the search works in single precision, from here */
    int level_count;
    struct kd_node *levels[KD_MAX_LEVELS]; /* from the leaves' parents up; the children of node n are 8n to 8n + 7 */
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

/* What the last search for a moving point showed. It starts zeroed, but for `found`, which is a hint. */
typedef struct {
    int found;
    vec3f point, facing;
    float clearance; /* from there to every other surfel that might count */
} kd_track;

/* Sets `found` to what kd_tree_nearest gives, and searches only once the point has moved enough to change that. */
void kd_tree_follow(const kd_tree *tree, vec3 point, const vec3 *facing, double max_distance, kd_track *track);

#endif
