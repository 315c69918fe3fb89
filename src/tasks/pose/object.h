/* An object as the search uses it. Its own frame has the mesh's axes, in metres, from the middle of the mesh's box. */
#ifndef TASKS_POSE_OBJECT_H
#define TASKS_POSE_OBJECT_H

#include "geometry/kd_tree.h"
#include "geometry/render.h"
#include "tasks/pose/pairs.h"

/* Spacings of surfels, in diameters. */
#define FINE_SPACING (1 / 100.0)
#define COARSE_SPACING (1 / 32.0)

struct percept_object {
    memory_arena arena;
    vec3 centre; /* in the mesh's frame */
    vec3 size;
    double diameter, radius;
    percept_mesh shape; /* few enough triangles to render often */
    kd_tree fine, coarse;
    point_cloud sparse; /* a few hundred, for a first look at a pose */
    pair_table pairs;
    rigid principal; /* its surface's centroid and axes */
    double variances[3];
    bool is_plain;

    rigid symmetries[PERCEPT_MAX_SYMMETRIES + 1]; /* the identity first */
    int symmetry_count;
    percept_axis free_axes[3];
    int free_axis_count;
};

/* surface.c. Surfels on all that can be seen from outside, whatever lies within and however the triangles face. */
percept_status surface_sample(percept_job *job, const percept_mesh *mesh, double radius, double spacing,
                              point_cloud *cloud);

/* Merges the vertices in each cube of this side. The result is in the arena. */
percept_status surface_simplify(percept_job *job, const percept_mesh *mesh, double side, memory_arena *arena,
                                percept_mesh *simple);

/* symmetry.c. Takes over the symmetries, and refuses one that does not map the surface onto itself. */
percept_status symmetries_adopt(percept_job *job, const percept_symmetries *declared, percept_object *object);

/* Whether it fits itself when turned over, as boxes, tins and most other clutter do. */
bool shape_is_plain(const percept_object *object);

/* Of the poses that look the same as `pose`, the one turned most like `reference`. */
rigid symmetries_nearest(const percept_object *object, const rigid *pose, const rigid *reference);

/* The root mean square distance between the surface at one pose and at the nearest equivalent of the other. */
double pose_distance(const percept_object *object, const rigid *a, const rigid *b);

#endif
