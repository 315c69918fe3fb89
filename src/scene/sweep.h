/* The one test of moving solids against a scene: for a gripper on its way to a grasp, and for a path.
 *
 * All poses are in one frame, in which each view's `camera` is given. Queries allocate nothing and change nothing, so
 * any number may run at once. */
#ifndef SCENE_SWEEP_H
#define SCENE_SWEEP_H

#include "geometry/solid.h"
#include "scene/obstacles.h"

typedef struct {
    const obstacle_map *views; /* a point in any is an obstacle, and space that any sees through is free */
    int view_count;
    const solid *walls; /* cuboids that are obstacles whether seen or not */
    int wall_count;
    percept_job *job; /* unless NULL, a long query ends early once it is cancelled; call job_check after it */
} sweep_scene;

typedef struct {
    const solid *solids; /* in the tool's frame */
    int solid_count;
    const rigid *path; /* two or more poses of the tool, joined by straight moves and even turns */
    int pose_count;
} sweep;

/* What must be free. All zero is the strictest, with no margins. */
typedef struct {
    double margin;           /* round the solids, from points and from unseen space */
    double wall_margin;      /* and from walls */
    bool ignores_hidden;     /* space behind surfaces counts as free */
    bool ignores_unmeasured; /* so do holes, and all that is out of view */
    /* Unless NULL, a label for each pixel of the first view. The shadow of `target` is free, and so are its points if
     * ignores_target is set. */
    const uint16_t *labels;
    uint16_t target;
    bool ignores_target;
    /* Solids where they stand now. In a view that sees them, space within `start_margin` needs no measurement. */
    const solid *start;
    int start_count;
    double start_margin;
} sweep_rules;

typedef enum { SWEEP_FREE, SWEEP_WALL, SWEEP_POINT, SWEEP_HIDDEN, SWEEP_UNMEASURED, SWEEP_OUT_OF_VIEW } sweep_blocker;

typedef struct {
    sweep_blocker blocker;
    int solid;       /* the index of the one that was stopped */
    vec3 point;      /* on the obstacle, or in the unseen space */
    double distance; /* to a wall or a point; negative for an overlap */
} sweep_hit;

/* Yes or no: ends at the first thing that it finds, trying walls, then points, then unseen space. */
sweep_hit sweep_test(const sweep_scene *scene, const sweep *moving, const sweep_rules *rules);

/* The nearest wall or point, or SWEEP_FREE if none is within `limit`. Of the rules, only the target counts. */
sweep_hit sweep_nearest(const sweep_scene *scene, const sweep *moving, const sweep_rules *rules, double limit);

/* What the solids meet first, and the metres that the tool's origin travels before that, or in all. */
sweep_hit sweep_first(const sweep_scene *scene, const sweep *moving, const sweep_rules *rules, double *free_until);

/* The rotation vector from one pose to the next, the shorter way round. */
vec3 sweep_rotation(const rigid *from, const rigid *to);
/* The tool's pose at a share of the way from one pose to the next. */
rigid sweep_interpolate(const rigid *from, const rigid *to, double share);

#endif
