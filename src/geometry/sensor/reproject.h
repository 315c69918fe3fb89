/* Depth as another camera would have seen it. */
#ifndef GEOMETRY_SENSOR_REPROJECT_H
#define GEOMETRY_SENSOR_REPROJECT_H

#include "geometry/rigid.h"
#include "geometry/sensor/depth_view.h"

/* Fills `target`, which has its size and camera. No depth is invented between two surfaces, or in a hole. */
percept_status depth_reproject(percept_job *job, const depth_view *source, const rigid *source_in_target,
                               depth_view *target);

/* Fills `view`, which has its size and camera, from distances along each pixel's ray. */
percept_status depth_from_ranges(percept_job *job, const float *ranges, depth_view *view);

#endif
