/* A depth picture with the camera that it is for. */
#ifndef GEOMETRY_SENSOR_DEPTH_VIEW_H
#define GEOMETRY_SENSOR_DEPTH_VIEW_H

#include "core/job.h"

#include <percept/sensor.h>

typedef struct {
    int width, height;
    percept_camera camera;
    float *metres;
    uint8_t *rgb; /* or NULL */
} depth_view;

/* Gives a view that has its size an empty picture. */
percept_status depth_view_allocate(percept_job *job, depth_view *view, bool has_colour);
void depth_view_release(percept_job *job, const depth_view *view);

percept_depth depth_view_depth(const depth_view *view);

/* The same view at another size. */
percept_camera camera_resized(const percept_camera *camera, int width, int height, int new_width, int new_height);

/* Whether two depths are of one surface, if they are a pixel apart: it may be seen at 80 degrees, and be noisy. */
static inline bool is_one_surface(const depth_view *view, float a, float b)
{
    return MAX(a, b) - MIN(a, b) < MIN(a, b) * MAX(0.02, 6 / view->camera.fx);
}

#endif
