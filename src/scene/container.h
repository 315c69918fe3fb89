/* The bin that a frame shows: the stored one that it names, or else any that is recognised. Points are in the camera's
 * frame, and lengths in metres. */
#ifndef SCENE_CONTAINER_H
#define SCENE_CONTAINER_H

#include "geometry/rigid.h"
#include "scene/scene.h"

#include <percept/bin.h>

enum { CONTAINER_SIDES = 4 }; /* +x, -x, +y and -y */

typedef struct {
    bool is_found; /* or else the rest means nothing */
    bool is_stored;
    bool is_seen;    /* or else it is a stored one, at its given pose */
    bool fills_view; /* it is recognised, and no table shows beside it: what lies outside is the cell's machinery */
    rigid pose;      /* of the middle of its inner floor, with z up */
    double height, wall;
    double at_floor[2], at_rim[2];  /* half its inner size, along x and y */
    bool has_wall[CONTAINER_SIDES]; /* a recognised one may run out of the view */
    double fill;                    /* the share of its volume */
} container;

/* For the frame's `bin` and `roi`. The scene keeps it. */
percept_status scene_container(percept_job *job, const percept_frame *frame, const container **found);

static inline vec3 container_point(const container *bin, vec3 point)
{
    return rigid_rotate_back(&bin->pose, vec3_subtract(point, bin->pose.origin));
}

/* Half the inner size along x or y, at a height over the floor. */
static inline double container_half_size(const container *bin, int axis, double height)
{
    return bin->at_floor[axis] + (bin->at_rim[axis] - bin->at_floor[axis]) * CLAMP(height / bin->height, 0, 1);
}

/* How far a point in the bin's own frame lies inside its nearest wall, or negative beyond that wall's inner face. */
static inline double container_inset(const container *bin, vec3 local)
{
    return MIN(container_half_size(bin, 0, local.z) - fabs(local.x),
               container_half_size(bin, 1, local.z) - fabs(local.y));
}

/* Whether a point lies in the bin or over it. */
static inline bool container_holds(const container *bin, vec3 point)
{
    vec3 local = container_point(bin, point);
    return container_inset(bin, local) > 0 && local.z > -MAX_FLOOR_ERROR;
}

/* Whether a point is part of a wall or of the rim, give or take the tolerance. */
bool container_is_wall(const container *bin, vec3 point, double tolerance);

/* Whether answers are kept to the bin. */
static inline bool container_confines(const container *bin)
{
    return bin->is_stored || bin->fills_view;
}

/* Whether a pixel shows the inside of the bin, or something over it. A hole does if its ray enters the opening. */
bool container_shows_inside(const container *bin, const depth_view *view, int u, int v);

/* Narrows the frame's mask to the pixels inside its stored bin. */
percept_status container_narrow_mask(percept_job *job, percept_frame *frame);

/* One wall, as a cuboid whose x points out of the bin. Gives its pose, and sets its size. */
rigid container_wall(const container *bin, int side, vec3 *size);

#endif
