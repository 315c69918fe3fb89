/* Exact distances to a mesh, from a bounding volume hierarchy over its triangles. */
#ifndef GEOMETRY_MESH_TRIANGLE_TREE_H
#define GEOMETRY_MESH_TRIANGLE_TREE_H

#include "geometry/mesh/mesh.h"

typedef struct {
    percept_mesh mesh; /* with the triangles in the tree's order */
    uint32_t leaf_count;
    struct triangle_box *boxes; /* the children of node n are 2n and 2n + 1 */
} triangle_tree;

/* Of at least one triangle, within `radius` of the origin. The tree is the job's, and borrows the vertices. */
percept_status triangle_tree_build(percept_job *job, const percept_mesh *mesh, double radius, triangle_tree *tree);

/* The distance to the nearest triangle, or `limit` if none is nearer. The search ends at one within `enough`.
 * `triangle` comes in as a guess, such as the last answer, and goes out as the nearest. */
double triangle_tree_distance(const triangle_tree *tree, vec3 point, double enough, double limit, uint32_t *triangle);

/* The same for a segment. It is 0 for one that crosses a triangle. */
double triangle_tree_segment_distance(const triangle_tree *tree, vec3 start, vec3 end, double enough, double limit,
                                      uint32_t *triangle);

#endif
