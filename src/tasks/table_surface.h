/* A depth frame at a fixed number of metres to the cell, over the table that its tools lie on. */
#ifndef TASKS_TABLE_SURFACE_H
#define TASKS_TABLE_SURFACE_H

#include "geometry/support.h"
#include "image/resample.h"

typedef struct {
    double cell_metres; /* at the median range, unless that would take more than `max_cells` */
    int max_cells;
    bool keeps_edges; /* a cell across a jump in depth takes the nearer side, and not a blend */
    double scale;     /* cells for each pixel, in place of the first two, unless 0 */
} surface_request;

typedef struct {
    resampling how; /* from the frame's roi; its size is the grid's */
    double range;   /* the median z */
    bool has_support;
    support_plane support;
    double step[2]; /* between the rays of neighbouring cells, at z = 1 */
    vec3 *points;   /* z is 0 at a hole. NULL without a support. */
} table_surface;

percept_status surface_reduce(percept_job *job, const percept_frame *frame, const surface_request *request,
                              table_surface *surface);

#endif
