/* The option `pose_format`: poses in and out as a robot's controller writes them. */
#ifndef SERVICE_CONTROLLER_POSES_H
#define SERVICE_CONTROLLER_POSES_H

#include "geometry/pose_format.h"
#include "service/request.h"

/* A row of any of a route's tables, which fills an int. */
// clang-format off
#define POSE_FORMAT_ROW(offset) {"pose_format", OPTION_CHOICE, (offset), \
    "How pose options are written. Each pose in the answer then also has `controller`, such a list.", \
    .choices = pose_format_names}
// clang-format on

/* For routes with no table of their own to put it in. */
extern const option_table pose_format_table;

/* POSE_FORMAT_OWN if none was given. */
int request_pose_format(const request *req);

/* A pose option, in the request's format. A failure gives `name`. */
percept_status request_read_pose(const request *req, const char *name, const option_numbers *numbers, double max_metres,
                                 percept_pose *pose);

/* If a format was given, adds `controller` beside each `position` and `orientation` in a reply. */
void controller_poses_add(const request *req, cJSON *json);

#endif
