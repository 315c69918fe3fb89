/* An object's model, prepared for the search. Its frame has the mesh's axes, in metres, with the origin at the centre
 * of the mesh's bounding box. */
#ifndef TASKS_POSE_OBJECT_H
#define TASKS_POSE_OBJECT_H

#include "geometry/kd_tree.h"
#include "geometry/render.h"
#include "tasks/pose/ppf.h"
#include "tasks/pose/templates.h"
#include "tasks/pose/tuning.h"

#include <percept/pose.h>

enum { MAX_NEAR_SYMMETRIES = 16 };

typedef struct {
    rigid transforms[PERCEPT_MAX_SYMMETRIES + 1]; /* the identity first */
    int count;
    percept_axis axes[3]; /* of revolution; more than one makes a ball */
    int axis_count;
} symmetry_group;

struct percept_object {
    memory_arena arena;
    vec3 centre; /* in the mesh's frame */
    vec3 size;
    double diameter, radius;
    percept_mesh shape; /* few enough triangles to render often */
    vec3 *face_normals; /* of its triangles, of unit length, facing either way */
    kd_tree fine, coarse;
    uint8_t (*colours)[3]; /* for each coarse surfel; NULL if the mesh has none */
    bool is_printed;       /* they vary */
    point_cloud sparse;    /* a few hundred surfels */
    ppf_table ppf;
    template_set *templates;
    rigid principal; /* its surface's centroid and axes */
    double variances[3];

    percept_symmetries declared;     /* in the mesh's frame, unlike the rest */
    symmetry_group symmetries;       /* the same: poses that differ by one of these are one answer */
    symmetry_group shape_symmetries; /* those that were found, which the user may have left out */
    rigid near_symmetries[MAX_NEAR_SYMMETRIES];
    int near_symmetry_count;
};

static inline bool object_is_thin(const percept_object *object)
{
    return object->templates->feature_width < THIN_FEATURE_WIDTH;
}

/* percept_object_create for an object that is stored already, and so is not refused for its size. */
percept_status object_restore(percept_job *job, const percept_mesh *mesh, double unit,
                              const percept_symmetries *symmetries, percept_object **object);

/* symmetry.c. Copies the symmetries into the object, and refuses one that does not map the surface onto itself. */
percept_status symmetries_adopt(percept_job *job, const percept_symmetries *declared, percept_object *object);

/* From symmetries in the mesh's frame. */
void symmetry_group_set(const percept_symmetries *symmetries, vec3 centre, symmetry_group *group);

/* Moves to the front a set of surfels from which the symmetries reach all the others, to within a distance. Gives their
 * number. */
int symmetries_sort_surfels(const symmetry_group *group, const point_cloud *cloud, double distance);

/* Of the poses that are equivalent to `pose` by symmetry, the one whose rotation is nearest to that of `reference`. */
rigid symmetries_nearest(const symmetry_group *group, const rigid *pose, const rigid *reference);

/* The root mean square distance between the surface at one pose and at the nearest equivalent of the other. */
double pose_distance(const percept_object *object, const symmetry_group *group, const rigid *a, const rigid *b);

/* Whether that is under a limit. It is quicker. */
bool poses_within(const percept_object *object, const symmetry_group *group, const rigid *a, const rigid *b,
                  double limit);

/* colours.c, for a mesh that has them and is in the object's frame. */
percept_status object_keep_colours(percept_job *job, const percept_mesh *mesh, percept_object *object);

/* near_symmetries.c */
percept_status object_find_near_symmetries(percept_job *job, percept_object *object);

#endif
