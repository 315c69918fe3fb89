/* A coarse organised cloud of the whole frame, with its depth edges. */
#ifndef SCENE_EDGES_H
#define SCENE_EDGES_H

#include "scene/noise.h"

/* Cell (i, j) is pixel (step i, step j). */
typedef struct {
    int step, columns, rows;
    double pitch;  /* between neighbouring cells, at z = 1 */
    vec3 *points;  /* z is positive only on a surface */
    bool *is_edge; /* a jump, a crease or a hole lies at the cell or beside it */
} coarse_cloud;

/* Also completes the noise with what only the cloud shows: the ripple between its edges, and their width. */
percept_status coarse_cloud_create(percept_job *job, const depth_view *view, sensor_noise *noise, coarse_cloud *cloud);

#endif
