/* The two steps of finding a container: its outline in a height map, and the fit of a stored one. */
#ifndef SCENE_CONTAINER_SEARCH_H
#define SCENE_CONTAINER_SEARCH_H

#include "scene/container.h"

typedef struct {
    const percept_scene *scene;
    float (*points)[3]; /* a regular sample of the frame, with the flying pixels, which a thin rim is made of */
    int count;
    vec3 middle;            /* on the surface, in the middle of where to look */
    double cell;            /* of the height map */
    bool must_hold_middle;  /* or else that is only preferred */
    const percept_bin *bin; /* unless NULL, only an outline of this size will do */
} container_search;

static inline vec3 search_point(const container_search *search, int index)
{
    return (vec3){search->points[index][0], search->points[index][1], search->points[index][2]};
}

/* container_outline.c. Finds straight walls round a hollow, for a floor that is square to `up`. */
percept_status container_find_outline(percept_job *job, const container_search *search, vec3 up, container *found);

/* container_fit.c. Moves a bin of known size onto the points. Gives the number of them that then lie on it. */
int container_fit(const container_search *search, container *bin);

/* Shares of the rim's length. */
typedef struct {
    double seen, seen_through;
} rim_evidence;
rim_evidence container_check_rim(const container_search *search, const container *bin);

#endif
