/* From a cloud's points to the pixels of a view, which has its size and camera. */
#ifndef GEOMETRY_SENSOR_PROJECT_CLOUD_H
#define GEOMETRY_SENSOR_PROJECT_CLOUD_H

#include "geometry/sensor/depth_view.h"

/* For an organised cloud whose rows and columns are the view's. */
percept_status cloud_copy(percept_job *job, const percept_point_cloud *cloud, depth_view *view);

/* Each pixel gets the mean of its points on the nearest surface. `hidden` counts those that lie well inside the
 * shadow of another surface, where a camera at the origin could not have seen them. */
percept_status cloud_project(percept_job *job, const percept_point_cloud *cloud, depth_view *view, size_t *hidden);

/* Closes the gaps of a pixel or two that scattered points leave within a surface. */
percept_status view_close_gaps(percept_job *job, depth_view *view);

/* Paints the holes that have no colour from what lies beside them, since networks take black patches for things. */
percept_status view_fill_colour(percept_job *job, depth_view *view);

#endif
