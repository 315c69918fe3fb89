/* What moves along a path, and how the cameras' own sight of it is kept from counting as an obstacle. */
#ifndef TASKS_COLLISION_CARRIED_H
#define TASKS_COLLISION_CARRIED_H

#include "scene/gripper.h"
#include "scene/sweep.h"

#include <percept/path.h>

enum { CARRIED_MAX_SOLIDS = PERCEPT_MAX_BODY_SOLIDS + 4 };

/* In the tool's frame. The gripper's solids come first, and then the part. */
typedef struct {
    solid solids[CARRIED_MAX_SOLIDS];
    int count, gripper_count;
    int first_sure; /* a solid before this one stands for fingers that may be anywhere within it */
    bool has_jaws;  /* then solids[count] spans the fingers and the gap between them */
} carried_shape;

typedef struct percept_sweep {
    carried_shape carried;
    sweep moving;
    double field_radius; /* of the first view */
} path_sweep;

percept_status carried_create(percept_job *job, const percept_path_options *options, carried_shape *carried);

/* self_filter.c. If a view shows the gripper or the part with the tool at this pose in the camera's frame, clears
 * their points and those of the arm behind them. `tolerance` gets how far from the solids a point was taken for their
 * own, or 0 if neither is seen. */
percept_status self_filter(percept_job *job, const carried_shape *carried, const rigid *tool, double calibration_error,
                           obstacle_map *map, double *tolerance);

#endif
