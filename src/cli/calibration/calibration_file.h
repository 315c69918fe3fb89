/* Cameras from the calibration files of other tools. */
#ifndef CLI_CALIBRATION_CALIBRATION_FILE_H
#define CLI_CALIBRATION_CALIBRATION_FILE_H

#include "core/job.h"
#include "store/resources/camera_document.h"

/* What the user knows and the file may not say. */
typedef struct {
    bool rectified;         /* the camera is that of ROS's rectified pictures */
    bool cropped;           /* as percept_camera's */
    const char *lens_model; /* or NULL */
} calibration_hints;

/* Knows the format by the content. The size stays 0 where the file has none. */
percept_status calibration_file_parse(percept_job *job, char *text, const calibration_hints *hints,
                                      stored_camera *camera);

/* yaml_json.c. The first document of a YAML text, whose scalars become numbers where they can. The caller deletes it.
 */
percept_status yaml_as_json(const char *text, cJSON **json, percept_error *error);

#endif
