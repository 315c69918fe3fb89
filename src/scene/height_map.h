/* A frame's region as a grid of points over its support, at the resolution that a model takes. */
#ifndef SCENE_HEIGHT_MAP_H
#define SCENE_HEIGHT_MAP_H

#include "image/resample.h"
#include "scene/scene.h"

typedef struct {
    double cell_metres; /* at the median range, unless that would take more than `max_cells` */
    int max_cells;
    bool keeps_edges; /* a cell across a jump in depth takes the nearer side, and not a blend */
    double scale;     /* cells for each pixel, in place of the first two, unless 0 */
    percept_box part; /* unless empty, only this part of the region is mapped, over the same support */
} height_map_request;

typedef struct {
    resampling how; /* from the frame's region; its size is the grid's */
    double range;   /* the median z */
    support_plane support;
    double step[2]; /* between the rays of neighbouring cells, at z = 1 */
    vec3 *points;   /* z is 0 at a hole */
} height_map;

percept_status height_map_create(percept_job *job, const percept_frame *frame, const height_map_request *request,
                                 height_map *map);

#endif
