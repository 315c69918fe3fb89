/* One solid over a stretch of path that turns so little that, seen from the solid, each point of the scene moves along
 * a straight segment. A sweep is a series of these. */
#ifndef SCENE_STROKE_H
#define SCENE_STROKE_H

#include "scene/sweep.h"

typedef struct {
    const solid *shape;
    rigid start, end; /* from the frame of what is tested to the solid's own */
    double turn;      /* radians */
    uint32_t hint;
} stroke;

typedef struct {
    vec3 centre, axes[3]; /* each axis reaches from the centre to a face */
} oriented_box;

/* `from` and `to` are the tool's poses, and `frame` is where that of the tested points lies. */
stroke stroke_create(const solid *shape, const rigid *from, const rigid *to, double turn, const rigid *frame);

/* No point of the box comes nearer than this. The bound is only made as good as it takes to reach `limit`. */
double stroke_box_distance(stroke *moving, const oriented_box *box, double limit);

/* As solid_segment_distance. */
static inline double stroke_point_distance(stroke *moving, vec3 point, double enough, double limit)
{
    return solid_segment_distance(moving->shape, rigid_apply(&moving->start, point), rigid_apply(&moving->end, point),
                                  enough, limit, &moving->hint);
}

static inline double box_radius(const oriented_box *box)
{
    const vec3 *axes = box->axes;
    return sqrt(vec3_dot(axes[0], axes[0]) + vec3_dot(axes[1], axes[1]) + vec3_dot(axes[2], axes[2]));
}

oriented_box box_of_cuboid(const rigid *pose, vec3 half);
oriented_box box_transform(const rigid *transform, const oriented_box *box);
/* Across its longest axis. */
void box_split(const oriented_box *box, oriented_box halves[2]);

/* A branch-and-bound search for the nearest obstacle, which goes on from stroke to stroke. */
typedef struct {
    const sweep_rules *rules;
    sweep_hit nearest;  /* its distance starts at the limit */
    bool wants_any;     /* ends at the first that is within the limit */
    bool is_greedy;     /* follows only the most promising branch, to find a good bound soon */
    int overlap_visits; /* what is left for refining the depth of an overlap */
} obstacle_search;

/* sweep_points.c. Each lowers search->nearest if it can. The stroke's frame is the camera's, or for a wall the
 * query's. */
void search_points(obstacle_search *search, stroke *moving, const obstacle_map *map, bool is_labelled);
void search_wall(obstacle_search *search, stroke *moving, const solid *wall);

/* sweep_unseen.c. Any space within the margin that no view saw to be free. The stroke's frame is the query's. */
sweep_hit find_unseen(const sweep_scene *scene, const sweep_rules *rules, stroke *moving);

#endif
