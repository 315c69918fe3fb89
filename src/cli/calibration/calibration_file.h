/* Cameras from the calibration files of other tools. */
#ifndef CLI_CALIBRATION_CALIBRATION_FILE_H
#define CLI_CALIBRATION_CALIBRATION_FILE_H

#include "core/job.h"
#include "store/resources/camera_document.h"

/* Knows the format by the content. The size stays 0 where the file has none. With `rectified`, the camera is that of
 * ROS's rectified pictures. */
percept_status calibration_file_parse(percept_job *job, char *text, bool rectified, stored_camera *camera);

/* yaml_json.c. The first document of a YAML text, whose scalars become numbers where they can. The caller deletes it.
 */
percept_status yaml_as_json(const char *text, cJSON **json, percept_error *error);

#endif
