/* Depth as sensors give it: at another size than the image, from a second camera, along the ray, or as a point cloud.
 * These calls turn it into a frame's one aligned depth picture, which is all that tasks know.
 * docs/reference/frames.md gives the formats and limits. */
#ifndef PERCEPT_SENSOR_H
#define PERCEPT_SENSOR_H

#include <percept/frame.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int width, height;  /* an unorganised cloud has a height of 1 */
    const float *xyz;   /* metres, in the camera's optical frame; 0, 0, 0 or NaN where nothing was measured */
    const uint8_t *rgb; /* or NULL */
} percept_point_cloud;

typedef struct {
    int width, height;
    percept_camera optics;
    percept_pose pose; /* of its optical frame in the colour camera's */
} percept_depth_camera;

/* What a frame's camera does not say. A part is absent when it is all zero. */
typedef struct {
    int width, height; /* of the picture that the frame's camera describes, for when there is no image */
    bool radial;       /* a depth picture's values run along each ray, and not along z */
    percept_depth_camera depth_camera; /* for depth that is not aligned */
} percept_sensor;

/* As percept_depth_decode, but also takes PCD, PLY, and NPY or TIFF with x, y and z. Fills one of the two results, and
 * zeroes the other. */
percept_status percept_depth_or_cloud_decode(percept_job *job, const percept_file *file, double scale,
                                             percept_depth *depth, percept_point_cloud *cloud);

/* Gives depth to a frame that already has its camera and any image. `sensor` may be NULL. The frame may borrow the
 * depth's memory. */
percept_status percept_frame_set_depth(percept_job *job, percept_frame *frame, const percept_depth *depth,
                                       const percept_sensor *sensor);

/* Likewise for a cloud, whose colours become the image if there is none. A frame without a camera gets the one that
 * took the cloud or, if that cannot be told, one at the origin that shows it whole. Set any mask and roi first. */
percept_status percept_frame_set_cloud(percept_job *job, percept_frame *frame, const percept_point_cloud *cloud,
                                       const percept_sensor *sensor);

#ifdef __cplusplus
}
#endif
#endif
