/* How strongly a picture changes in each of four directions, whatever its contrast, on a coarse grid of cells. */
#ifndef TASKS_PLACE_LOCAL_GRADIENT_FIELD_H
#define TASKS_PLACE_LOCAL_GRADIENT_FIELD_H

#include "tasks/place/local/grey.h"
#include "tasks/place/local/matches.h"

enum { FIELD_DIRECTIONS = 4, FIELD_CELL = 3 }; /* 45 degrees apart, from u towards v; pixels */

/* Its memory belongs to the job. */
typedef struct {
    int width, height, side; /* cells; the picture's longer side, in pixels */
    picture_extent extent;
    float *values;  /* a plane for each direction */
    float *corners; /* if asked for: Shi and Tomasi's response, or 0 along an edge */
} gradient_field;

percept_status gradient_field_create(percept_job *job, const nn_kernels *kernels, const grey_image *grey,
                                     bool with_corners, gradient_field *field);

/* `offset` is in cells. */
picture_point gradient_field_point(const gradient_field *field, int cell, float complex offset);

#endif
