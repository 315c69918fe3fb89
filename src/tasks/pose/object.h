/* An object's model, prepared for the search. Its frame has the mesh's axes, in metres, with the origin at the centre
 * of the mesh's bounding box. */
#ifndef TASKS_POSE_OBJECT_H
#define TASKS_POSE_OBJECT_H

#include "geometry/kd_tree.h"
#include "geometry/render.h"
#include "tasks/pose/ppf.h"
#include "tasks/pose/tuning.h"

#include <percept/pose.h>

struct percept_object {
    memory_arena arena;
    vec3 centre; /* in the mesh's frame */
    vec3 size;
    double diameter, radius;
    percept_mesh shape; /* few enough triangles to render often */
    kd_tree fine, coarse;
    point_cloud sparse; /* a few hundred surfels, for the coarse score */
    ppf_table ppf;
    rigid principal; /* its surface's centroid and axes */
    double variances[3];
    bool is_self_similar;

    percept_symmetries declared;                  /* in the mesh's frame, unlike the rest */
    rigid symmetries[PERCEPT_MAX_SYMMETRIES + 1]; /* the identity first */
    int symmetry_count;
    percept_axis free_axes[3];
    int free_axis_count;
};

/* percept_object_create for an object that is stored already, and so is not refused for its size. */
percept_status object_restore(percept_job *job, const percept_mesh *mesh, double unit,
                              const percept_symmetries *symmetries, percept_object **object);

/* symmetry.c. Copies the symmetries into the object, and refuses one that does not map the surface onto itself. */
percept_status symmetries_adopt(percept_job *job, const percept_symmetries *declared, percept_object *object);

/* Whether a half turn about a principal axis maps it onto itself, as with boxes, cans and most other clutter. */
bool shape_is_self_similar(const percept_object *object);

/* Of the poses that are equivalent to `pose` by symmetry, the one whose rotation is nearest to that of `reference`. */
rigid symmetries_nearest(const percept_object *object, const rigid *pose, const rigid *reference);

/* The root mean square distance between the surface at one pose and at the nearest equivalent of the other. */
double pose_distance(const percept_object *object, const rigid *a, const rigid *b);

#endif
