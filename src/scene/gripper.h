/* A gripper as solids for a sweep. */
#ifndef SCENE_GRIPPER_H
#define SCENE_GRIPPER_H

#include "geometry/solid.h"

typedef struct {
    solid solids[PERCEPT_MAX_BODY_SOLIDS + 2]; /* in the tool's frame: the two fingers or the cup, and then the body */
    int tip_count, count;
} gripper_shape;

/* Of a checked gripper, fully open. A copy of the struct can be opened differently. Meshes belong to the job. */
percept_status gripper_shape_create(percept_job *job, const percept_gripper *gripper, gripper_shape *shape);

/* Sets the gap between the fingers. A cup stays as it is. */
void gripper_shape_open(gripper_shape *shape, double opening);

#endif
