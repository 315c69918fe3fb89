/* From a request's files and options to a frame. An option that would have no effect is refused. */
#ifndef SERVICE_POSTED_FRAME_H
#define SERVICE_POSTED_FRAME_H

#include "service/request.h"

#define IMAGE_MEANING "JPEG, PNG or TIFF, or raw pixels with image_format and image_size."
#define DEPTH_MEANING                                                                                                  \
    "Distance along z as 16-bit PNG or PGM, TIFF, NPY or raw; or a point cloud as PCD, PLY, NPY or TIFF."

typedef enum { FRAME_CAMERA, FRAME_ROBOT } reply_frame;

/* For every route that takes a picture. */
typedef struct {
    int image_format, image_step;
    option_numbers image_size;
    const char *camera, *captured_at;
    double max_age_ms;
} picture_options;
extern const option_table picture_table;

/* For the routes that also measure. */
typedef struct {
    int depth_format, depth_step, frame, pose_format;
    bool cropped;
    option_numbers depth_size, intrinsics, robot_pose, up;
    double depth_scale;
} geometry_options;
extern const option_table geometry_table;

/* For the routes of a map, in its place. Its `frame` is the option pose_of. */
extern const option_table map_view_table;

/* For the routes that can look in a part of the frame. It fills one option_numbers. */
extern const option_table roi_table;

/* For the routes that can keep to a stored bin. It fills one name. */
extern const option_table bin_table;

/* Needs the first three tables. The frame belongs to the request's job. */
percept_status posted_frame_read(request *req, percept_frame *frame);

/* For routes that take images, with the picture table: check once, then read each. With the map view table too, the
 * last may have depth. */
percept_status posted_images_check(request *req, int max_count);
int posted_images_count(const request *req);
percept_status posted_image_read(request *req, int index, percept_frame *frame);

#endif
