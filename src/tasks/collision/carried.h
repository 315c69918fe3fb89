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

/* self_shadow.c. Frees what it can of the holes beside the first `count` of the cleared pixels. The rest are their
 * fringe, which casts no shadow. */
percept_status excuse_self_shadow(percept_job *job, const uint32_t *carried, size_t count, size_t cleared_count,
                                  obstacle_map *map);

/* Gives how many of the 8 are in the picture. */
static inline int pixel_neighbours(const depth_view *points, size_t at, size_t around[8])
{
    int count = 0, own_u = (int)(at % points->width), own_v = (int)(at / points->width);
    for (int v = MAX(own_v - 1, 0); v <= MIN(own_v + 1, points->height - 1); v++) {
        for (int u = MAX(own_u - 1, 0); u <= MIN(own_u + 1, points->width - 1); u++) {
            if (u != own_u || v != own_v)
                around[count++] = (size_t)v * points->width + u;
        }
    }
    return count;
}

#endif
