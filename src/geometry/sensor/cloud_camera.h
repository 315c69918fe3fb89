/* The camera that took a cloud, from the directions of a sample of its points. */
#ifndef GEOMETRY_SENSOR_CLOUD_CAMERA_H
#define GEOMETRY_SENSOR_CLOUD_CAMERA_H

#include "geometry/sensor/depth_view.h"

#include <math.h>

/* Of x / z and y / z: 70 degrees off the axis, which is past the widest depth camera. */
#define CLOUD_MAX_SLOPE 2.75F

static inline bool point_is_measured(const float point[3])
{
    return isfinite(point[0] + point[1] + point[2]) && (point[0] != 0 || point[1] != 0 || point[2] != 0);
}

static inline bool point_is_in_view(const float point[3])
{
    float limit = CLOUD_MAX_SLOPE * point[2];
    return fabsf(point[0]) < limit && fabsf(point[1]) < limit && limit < INFINITY;
}

typedef struct {
    double ray[2], z; /* the first is x / z and y / z */
    int pixel[2];     /* the point's column and row in the cloud */
} cloud_sample;

typedef struct {
    size_t measured, in_view, negative; /* points; the last have z below 0 */
    double low[2], high[2];             /* the bounds of the rays in view */
    cloud_sample *samples;              /* spread over those in view */
    int sample_count;
    double *scratch; /* a number for each sample */
} cloud_survey;

percept_status cloud_survey_make(percept_job *job, const percept_point_cloud *cloud, cloud_survey *survey);

/* Whether the points lie at the centres of this camera's pixels, as they do if it took them. */
bool cloud_is_from_camera(const cloud_survey *survey, const percept_camera *camera);

/* The camera whose pixels are an organised cloud's rows and columns. False if none is. A focal length is negative if
 * they run against their axis. */
bool cloud_fit_camera(const percept_point_cloud *cloud, const cloud_survey *survey, percept_camera *camera);

/* Gives `view` the size and camera of a pinhole picture that holds the whole cloud. True if the points were found to
 * lie on a lattice, which its pixels then follow; else each pixel gets between one point and two. */
bool cloud_choose_view(const cloud_survey *survey, size_t max_pixels, depth_view *view);

#endif
